"""Reductions over segments of rows."""

from __future__ import annotations

from typing import NoReturn

from ..._arguments import choice
from ..._arrays import Adapter, Array, adapter_for
from ..._dispatch import dispatched
from ..._error import Error
from ..._generated import calls

__all__ = ["segment_reduce", "segment_select"]

SELECTIONS = {word: calls.REDUCE[word] for word in ("max", "min")}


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
        if choice("reduce", reduce, calls.REDUCE) in SELECTIONS.values():
            return segment_select(values, offsets, reduce, members=members)[0]
        _refuse_gradient_through(members, arrays, values)
        return arrays.recorded(segment_reduce)(
            values=values, offsets=offsets, reduce=reduce, members=members
        )
    return calls.segment_reduce(values, offsets, reduce, members)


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
    choice("reduce", reduce, SELECTIONS)
    return calls.segment_select(values, offsets, reduce, members)


def refuse_members() -> NoReturn:
    raise Error(
        "values requires grad, but there is no gradient through members; pass values[members], or "
        "use Grouping.reduce"
    ) from None


def _refuse_gradient_through(members: Array | None, arrays: Adapter, values: Array) -> None:
    if members is not None:
        try:
            arrays.refuse_gradient("values", values)
        except Error:
            refuse_members()
