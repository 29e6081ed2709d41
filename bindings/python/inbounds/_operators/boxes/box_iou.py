"""The overlaps of rotated boxes."""

from __future__ import annotations

from ..._arguments import flag
from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._generated import calls

__all__ = ["box_iou_rotated"]


@dispatched
def box_iou_rotated(
    a: Array,
    b: Array,
    *,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
    quirks: bool = False,
) -> Array:
    """The overlap of each rotated box of `a` with each one of `b`.

    Args:
        a: Floating-point [N, 5], as cx, cy, w, h, radians.
        b: Floating-point [M, 5].
        mode: As for `box_iou`.
        aligned: As for `box_iou`.
        clockwise: Whether a positive angle turns the x axis towards the y axis, which is clockwise
            in an image.
        quirks: As for `box_iou_3d`.

    Returns:
        As for `box_iou`. Values are from 0 to 1, 0 for an empty box, and NaN for one that is
        not finite.
    """
    arrays = adapter_for("a", a)
    if arrays.is_tracked(a) or arrays.is_tracked(b):
        return arrays.recorded(box_iou_rotated)(
            a=a, b=b, mode=mode, aligned=aligned, clockwise=clockwise, quirks=quirks
        )
    return calls.box_iou_rotated(a, b, mode, aligned, not flag("clockwise", clockwise), quirks)
