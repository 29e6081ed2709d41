"""RoIPool and its relatives."""

from __future__ import annotations

import sys
from typing import Any

from ..._arguments import checked_sides
from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched, is_recorded
from ..._generated import calls
from ..._types import Length, Square

__all__ = ["roi_pool"]


def roi_pool(
    input: Array,
    boxes: Array,
    output_size: Square,
    spatial_scale: float = 1.0,
    mode: str = "max",
    bins: str = "rounded",
    sampling_ratio: int = 0,
    groups: Square = (1, 1),
    rotation: str = "upright",
    offset_scale: float = 0.1,
    quirks: bool = False,
    offsets: Array | None = None,
    return_argmax: bool = False,
) -> Any:
    """Cuts each box into bins, and takes the maximum or the mean of each.

    The defaults are torchvision's RoIPool. The other arguments make it the position-sensitive pair,
    rotated RoIAlign, RoIAlign's maximum mode or deformable RoI pooling. A box on image -1 is
    padding, and gives zeros. So does a bin with no sample. One that is not finite gives NaN.

    Args:
        input: Real [N, C, H, W]. Its gradient has the same bits on every run.
        boxes: [K, 5] as image, x1, y1, x2, y2. With a `rotation`, [K, 6] as image, centre x, centre
            y, width, height and radians. They may be float64 only if `input` is.
        output_size: The number of bins down and across, or one number for both.
        spatial_scale: Pixels of `input` for each unit of `boxes`.
        mode: "max" or "mean".
        bins: "rounded", "rounded_open" and "unrounded" give windows of whole pixels. "unaligned"
            and "half_pixel" give the samples of RoIAlign, and "rfcn" those of deformable R-FCN.
        sampling_ratio: Samples along each side of a bin, up to 64. Zero or less means the side's
            length, rounded up.
        groups: For position-sensitive pooling, the groups over the bins, down and across. Output
            channel c of a bin in group g reads input channel c * groups + g.
        rotation: "upright", or the way in which an angle turns a box in the image: "clockwise" or
            "counter_clockwise".
        offset_scale: An offset of 1 moves a bin by this part of the box's side.
        quirks: As upstream, a maximum skips NaN, and the offsets' gradient is mmcv's.
        offsets: [K, 2, *output_size], with each bin's step across and then down. They have a
            gradient, and need the mean of upright samples.
        return_argmax: Also returns the int32 argmax that `roi_pool_backward` takes.

    Returns:
        [K, C / groups, *output_size] with the dtype of `input`.
    """
    is_pair = isinstance(output_size, (list, tuple)) and len(output_size) == 2
    rows, columns = output_size if is_pair else checked_sides("output_size", output_size, 2)  # type: ignore[misc]
    keeps_argmax = return_argmax or (mode == "max" and _may_need_gradient(input))
    out, argmax = pool_rois(
        input,
        boxes,
        rows,
        columns,
        spatial_scale,
        mode,
        bins,
        sampling_ratio,
        groups,
        rotation,
        offset_scale,
        quirks,
        offsets,
        keeps_argmax,
    )
    return (out, argmax) if return_argmax else out


def _may_need_gradient(input: Any) -> bool:
    """A recorded call may be replayed on a tensor that needs one, and a transform hides that."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(input, torch.Tensor):
        return False
    return bool(is_recorded(torch) or adapter_for("input", input).is_tracked(input))


@dispatched
def pool_rois(
    input: Array,
    boxes: Array,
    pooled_height: Length,
    pooled_width: Length,
    spatial_scale: float,
    mode: str,
    bins: str,
    sampling_ratio: int,
    groups: Square,
    rotation: str,
    offset_scale: float,
    quirks: bool,
    offsets: Array | None,
    with_argmax: bool,
) -> tuple[Array, Any]:
    """`roi_pool`, with both of its results."""
    given = dict(locals())
    arrays = adapter_for("input", input)
    if arrays.is_any_tracked(input, offsets):
        return arrays.recorded(pool_rois)(**given)
    return calls.roi_pool(**given)


def frozen(*values: Any) -> list[Any]:
    """Arguments that the caller cannot change before a backward pass."""
    return [tuple(value) if isinstance(value, list) else value for value in values]
