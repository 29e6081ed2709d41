"""Reductions over segments of rows."""

from __future__ import annotations

from . import _native
from ._arguments import choice, integer
from ._arrays import Adapter, Array, Descriptor, adapter_for, matrix_shape
from ._dispatch import dispatched
from ._error import Error, Status

SELECTIONS = {"max": _native.MAX, "min": _native.MIN}
REDUCTIONS = {"sum": _native.SUM, "mean": _native.MEAN, **SELECTIONS}
NO_GRADIENT_THROUGH_MEMBERS = (
    "values requires grad, but there is no gradient through members; pass values[members], or use "
    "Grouping.reduce"
)


@dispatched
def segment_reduce(
    values: Array, offsets: Array, reduce: str, *, members: Array | None = None
) -> Array:
    """Reduces each segment of rows, as HAIS's sec_mean, sec_min, sec_max and roipool do.

    Args:
        values: Floating-point [N, C]. It has a gradient, unless `members` is given.
        offsets: int32 or int64 [P + 1]. Segment p is rows offsets[p] up to offsets[p + 1]. They
            must not fall, and must be from 0 to N.
        reduce: "sum", "mean", "max" or "min". An empty segment gives 0, 0, -inf or inf. The last
            two give NaN if a row has one, and their gradient goes to the first row that has the
            result.
        members: int32 or int64 [S], to reduce `values[members]` without making it.

    Returns:
        [P, C], with the dtype of `values`.
    """
    arrays = adapter_for("values", values)
    if arrays.is_tracked(values):
        if choice("reduce", reduce, REDUCTIONS) in SELECTIONS.values():
            return segment_select(values, offsets, reduce, members=members)[0]
        _refuse_gradient_through(members, arrays, values)
        return arrays.recorded(segment_reduce)(
            values=values, offsets=offsets, reduce=reduce, members=members
        )
    return reduce_rows("values", values, offsets, members, reduce)


@dispatched
def segment_select(
    values: Array, offsets: Array, reduce: str, *, members: Array | None = None
) -> tuple[Array, Array]:
    """`segment_reduce` for "max" or "min", with the row that each result came from.

    Returns:
        The result, and its winners, int32 [P, C]: each segment's first row that has the result, or
        -1 if the segment is empty.
    """
    arrays = adapter_for("values", values)
    if arrays.is_tracked(values):
        _refuse_gradient_through(members, arrays, values)
        return arrays.recorded(segment_select)(
            values=values, offsets=offsets, reduce=reduce, members=members
        )
    return select_rows("values", values, offsets, members, reduce)


@dispatched
def segment_reduce_backward(
    grad_reduced: Array, offsets: Array, reduce: str, rows: int, *, winners: Array | None = None
) -> Array:
    """The gradient, [rows, C], of the values of `segment_reduce`, for use without autograd.

    "max" and "min" need the `winners` from `segment_select`.
    """
    arrays = adapter_for("grad_reduced", grad_reduced)
    if arrays.is_tracked(grad_reduced):
        return arrays.recorded(segment_reduce_backward)(
            grad_reduced=grad_reduced,
            offsets=offsets,
            reduce=reduce,
            rows=rows,
            winners=winners,
        )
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


def _refuse_gradient_through(members: Array | None, arrays: Adapter, values: Array) -> None:
    if members is not None:
        try:
            arrays.refuse_gradient("values", values)
        except Error:
            raise Error(NO_GRADIENT_THROUGH_MEMBERS) from None


def vector_length(name: str, descriptor: Descriptor, least: int = 0) -> int:
    """The length of an input that sizes the outputs, checked before they are allocated."""
    shape = descriptor[3]
    if len(shape) != 1 or shape[0] < least:
        raise Error(f"{name} has shape {list(shape)}; it must be [at least {least}]", Status.SHAPE)
    if shape[0] > _native.MAX_LENGTH:
        message = f"{name} has {shape[0]} entries; the limit is {_native.MAX_LENGTH}"
        raise Error(message, Status.TOO_LARGE)
    return shape[0]


def reduce_rows(
    name: str, values: Array, offsets: Array, members: Array | None, reduce: str
) -> Array:
    arrays = adapter_for(name, values)
    inputs, shape = _describe(arrays, name, values, offsets, members)
    return _launch(arrays, values, inputs, shape, choice("reduce", reduce, REDUCTIONS), None)


def select_rows(
    name: str, values: Array, offsets: Array, members: Array | None, reduce: str
) -> tuple[Array, Array]:
    arrays = adapter_for(name, values)
    inputs, shape = _describe(arrays, name, values, offsets, members)
    code, winners = choice("reduce", reduce, SELECTIONS), arrays.empty(values, shape, arrays.int32)
    return _launch(arrays, values, inputs, shape, code, winners), winners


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
