"""The overlaps of two sets of boxes."""

from __future__ import annotations

from typing import Callable

from . import _native
from ._arguments import choice, flag, integer
from ._arrays import Array, adapter_for, matrix_shape
from ._dispatch import dispatched

_MODES = {"iou": _native.IOU, "iof": _native.IOF}


@dispatched
def box_iou(
    a: Array, b: Array, *, mode: str = "iou", aligned: bool = False, offset: int = 0
) -> Array:
    """The overlap of each box of `a` with each box of `b`, with torchvision's arithmetic.

    Args:
        a: Floating-point [N, 4], as x1, y1, x2, y2. There is no gradient, so neither set of boxes
            may require one.
        b: Floating-point [M, 4].
        mode: "iou" divides the shared area by the union's, and "iof" by that of the box of `a`.
        aligned: Pairs each box only with the one in the same row of the other set.
        offset: 0 or 1, which is added to every width and height.

    Returns:
        [N, M], or [N] if aligned: float64 if either input is, and otherwise float32.
    """
    return _overlaps(_native.box_iou, a, b, mode, aligned, integer("offset", offset, 1))


@dispatched
def box_iou_rotated(
    a: Array, b: Array, *, mode: str = "iou", aligned: bool = False, clockwise: bool = True
) -> Array:
    """The overlap of each rotated box of `a` with each one of `b`.

    Args:
        a: Floating-point [N, 5], as cx, cy, w, h, radians. There is no gradient, so neither set of
            boxes may require one.
        b: Floating-point [M, 5].
        mode: As for `box_iou`.
        aligned: As for `box_iou`.
        clockwise: Whether a positive angle turns the x axis towards the y axis, which is clockwise
            in an image.

    Returns:
        As for `box_iou`. Values are from 0 to 1, 0 for an empty box, and NaN for one that is
        not finite.
    """
    return _overlaps(_native.box_iou_rotated, a, b, mode, aligned, not flag("clockwise", clockwise))


def _overlaps(
    operator: Callable[..., None], a: Array, b: Array, mode: str, aligned: bool, own_option: int
) -> Array:
    code = choice("mode", mode, _MODES)
    arrays = adapter_for("a", a)
    described_a, described_b = arrays.describe("a", a), arrays.describe("b", b)
    arrays.refuse_gradient("a", a)
    arrays.refuse_gradient("b", b)
    rows, columns = matrix_shape("a", described_a)[0], matrix_shape("b", described_b)[0]
    if described_a[1] == _native.F64:
        dtype = a.dtype
    else:
        dtype = b.dtype if described_b[1] == _native.F64 else arrays.float32
    out = arrays.empty(a, (rows,) if flag("aligned", aligned) else (rows, columns), dtype)
    described_out = arrays.describe("out", out)
    operator(described_a, described_b, code, aligned, own_option, described_out, arrays.stream(a))
    return out
