"""Reductions over segments of rows."""

from __future__ import annotations

from functools import partial
from typing import Callable

from . import _native
from ._arguments import choice, integer
from ._arrays import Adapter, Array, Descriptor, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._error import Error, Status

SELECTIONS = {"max": _native.MAX, "min": _native.MIN}
REDUCTIONS = {"sum": _native.SUM, "mean": _native.MEAN, **SELECTIONS}


@dispatched
def segment_reduce(
    values: Array, offsets: Array, reduce: str, *, members: Array | None = None
) -> Array:
    """Reduces each segment of rows, as HAIS's sec_mean, sec_min, sec_max and roipool do.

    Args:
        values: Floating-point [N, C]. It has a gradient, unless `members` is given.
        offsets: int32 or int64 [P + 1]. Segment p is rows offsets[p] up to offsets[p + 1]. Offsets
            are clamped to the rows; if they then fall anywhere, every segment is empty.
        reduce: "sum", "mean", "max" or "min". An empty segment gives 0, 0, -inf or inf. The last
            two skip NaN, and their gradient goes to the first row that has the result.
        members: int32 or int64 [S], to reduce `values[members]` without making it.

    Returns:
        [P, C], with the dtype of `values`.
    """
    arrays = adapter_for("values", values)
    if members is not None and wants_gradient(values):
        try:
            arrays.refuse_gradient("values", values)
        except Error:
            raise Error(
                "values requires grad, but there is no gradient through members; pass "
                "values[members], or use Grouping.reduce"
            ) from None

    def backward(gradient: Array, offsets: Array, winners: Array | None = None) -> Array:
        return segment_reduce_backward(gradient, offsets, reduce, rows, winners=winners)

    rows = matrix_shape("values", arrays.describe("values", values))[0]
    return reduce_with_gradient("values", values, offsets, members, reduce, backward, offsets)


@dispatched
def segment_select(
    values: Array, offsets: Array, reduce: str, *, members: Array | None = None
) -> tuple[Array, Array]:
    """`segment_reduce` for "max" or "min", for use without autograd.

    Returns:
        The result, which has no gradient, and its winners, int32 [P, C]: each segment's first row
        that has the result, or -1 if the segment is empty or all NaN.
    """
    arrays = adapter_for("values", values)
    inputs, shape = _describe(arrays, "values", values, offsets, members)
    code, winners = choice("reduce", reduce, SELECTIONS), arrays.empty(values, shape, arrays.int32)
    return _launch(arrays, values, inputs, shape, code, winners), winners


@dispatched
def segment_reduce_backward(
    grad_reduced: Array, offsets: Array, reduce: str, rows: int, *, winners: Array | None = None
) -> Array:
    """The gradient, [rows, C], of the values of `segment_reduce`, for use without autograd.

    "max" and "min" need the `winners` from `segment_select`. The result has no gradient.
    """
    arrays = adapter_for("grad_reduced", grad_reduced)
    upstream = arrays.describe("grad_reduced", grad_reduced)
    shape = integer("rows", rows, _native.MAX_LENGTH), matrix_shape("grad_reduced", upstream)[1]
    out = arrays.empty(grad_reduced, shape, grad_reduced.dtype)
    _native.segment_reduce_backward(
        upstream,
        arrays.describe("offsets", offsets),
        None if winners is None else arrays.describe("winners", winners),
        choice("reduce", reduce, REDUCTIONS),
        arrays.describe("out", out),
        arrays.lender(grad_reduced),
    )
    return out


def wants_gradient(array: object) -> bool:
    return getattr(array, "requires_grad", False)


def vector_length(name: str, descriptor: Descriptor, least: int = 0) -> int:
    """The length of an input that sizes the outputs, checked before they are allocated."""
    shape = descriptor[3]
    if len(shape) != 1 or shape[0] < least:
        raise Error(f"{name} has shape {list(shape)}; it must be [at least {least}]", Status.SHAPE)
    if shape[0] > _native.MAX_LENGTH:
        message = f"{name} has {shape[0]} entries; the limit is {_native.MAX_LENGTH}"
        raise Error(message, Status.TOO_LARGE)
    return shape[0]


def reduce_with_gradient(
    name: str,
    values: Array,
    offsets: Array,
    members: Array | None,
    reduce: str,
    backward: Callable[..., Array],
    *saved: Array,
) -> Array:
    """The gradient of `values` is `backward(the result's, *saved)`, with any winners last."""
    arrays = adapter_for(name, values)
    inputs, shape = _describe(arrays, name, values, offsets, members)
    code, winners = choice("reduce", reduce, REDUCTIONS), None
    if reduce in SELECTIONS and wants_gradient(values):
        winners = arrays.empty(values, shape, arrays.int32)
        saved = (*saved, winners)
    forward = partial(_launch, arrays, values, inputs, shape, code, winners)
    return arrays.with_gradient(values, forward, backward, *saved)


def _describe(
    arrays: Adapter, name: str, values: Array, offsets: Array, members: Array | None
) -> tuple[tuple[Descriptor, Descriptor, Descriptor | None], tuple[int, int]]:
    """The inputs, and the shape of the result."""
    rows, bounds = arrays.describe(name, values), arrays.describe("offsets", offsets)
    listed = None if members is None else arrays.describe("members", members)
    shape = vector_length("offsets", bounds, 1) - 1, matrix_shape(name, rows)[1]
    return (rows, bounds, listed), shape


def _launch(
    arrays: Adapter,
    values: Array,
    inputs: tuple[Descriptor, Descriptor, Descriptor | None],
    shape: tuple[int, int],
    reduce: int,
    winners: Array | None,
) -> Array:
    reduced = arrays.empty(values, shape, values.dtype)
    _native.segment_reduce(
        *inputs,
        reduce,
        arrays.describe("reduced", reduced),
        None if winners is None else arrays.describe("winners", winners),
        arrays.lender(values),
    )
    return reduced
