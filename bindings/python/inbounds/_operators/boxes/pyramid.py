"""RoIAlign over a feature pyramid."""

from __future__ import annotations

import math
from typing import Any, Sequence

from ... import _native
from ..._arguments import checked_sides, choice, flag, reals
from ..._arrays import Array, adapter_for, checked_shape
from ..._dispatch import dispatched
from ..._error import Error, Status
from ..._generated import calls
from ..._types import Square
from .roi_align import sampling_of

__all__ = ["roi_align_pyramid"]

MOST_MAPS = 8
# In the FPN paper, a box takes the last map on which it is at least this many pixels a side.
_USUAL_SIDE = 14


def roi_align_pyramid(
    maps: Sequence[Array],
    boxes: Array,
    output_size: Square,
    scales: Sequence[float],
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    levels: Array | None = None,
    least_areas: Sequence[float] | None = None,
    counts_last_pixel: bool = False,
    mmdet1: bool = False,
    return_levels: bool = False,
) -> Any:
    """`roi_align` with each box pooled from the map of its level. It never waits for the device.

    Args:
        maps: One to eight [N, C, H, W], with one dtype, N and C. Each has a gradient.
        boxes: [K, 5] as image, x1, y1, x2, y2.
        scales: Each map's `spatial_scale`.
        levels: Integer [K]: each box's map, or -1 for zeros. Any other is out of range.
        least_areas: Without `levels`, a box takes the last map whose entry its area reaches, or
            none. By default that is the last on which it covers 14 x 14 pixels, or else the first.
        counts_last_pixel: For that area, a side is x2 - x1 + 1.
        return_levels: Also returns each box's level, for `roi_align_level_backward`.

    The other arguments are those of `roi_align`.

    Returns:
        A packed [K, C, *output_size] with the dtype of the maps.
    """
    if not isinstance(maps, (list, tuple)) or not 1 <= len(maps) <= MOST_MAPS:
        raise Error(f"maps must be a list of 1 to {MOST_MAPS} arrays", Status.SHAPE)
    if least_areas is None:
        sides = [_USUAL_SIDE / (scale or math.nan) for scale in reals("scales", scales, len(maps))]
        if levels is None and any(0 < after < before for before, after in zip(sides, sides[1:])):
            raise Error("scales must not rise, unless levels or least_areas is given")
        least_areas = [-math.inf, *[side * side for side in sides[1:]]]
    _, ratio, variant = sampling_of(1.0, sampling_ratio, aligned, mmdet1)
    results = pool_levels(
        boxes, levels, output_size, scales, least_areas, counts_last_pixel, ratio, variant, *maps
    )
    return results if return_levels else results[0]


@dispatched
def pool_levels(
    boxes: Array,
    levels: Array | None,
    output_size: Square,
    scales: Sequence[float],
    least_areas: Sequence[float],
    counts_last_pixel: bool,
    sampling_ratio: int,
    variant: str,
    map0: Array,
    map1: Array | None = None,
    map2: Array | None = None,
    map3: Array | None = None,
    map4: Array | None = None,
    map5: Array | None = None,
    map6: Array | None = None,
    map7: Array | None = None,
) -> tuple[Array, Array]:
    """`roi_align_pyramid` with a parameter for each map, as autograd knows its inputs by name."""
    given = dict(locals())
    maps = [it for it in (map0, map1, map2, map3, map4, map5, map6, map7) if it is not None]
    arrays = adapter_for("maps", map0)
    if arrays.is_any_tracked(*maps):
        return arrays.recorded(pool_levels)(**given)
    arrays.refuse_gradient("boxes", boxes)
    views = tuple([arrays.describe("maps", it) for it in maps])
    boxes_view, unused = arrays.describe("boxes", boxes), [0.0] * (MOST_MAPS - len(maps))
    count = checked_shape("boxes", boxes_view, "[K, 5]", 2)[0]
    channels = checked_shape("maps", views[0], "[N, C, H, W]", 4)[1]
    shape = count, channels, *checked_sides("output_size", output_size, 2)
    out, chosen = arrays.empty(map0, shape, map0.dtype), arrays.empty(map0, (count,), arrays.int32)
    _native.roi_align_pyramid(
        views,
        boxes_view,
        None if levels is None else arrays.describe("levels", levels),
        sampling_ratio,
        choice("variant", variant, calls.ROI_VARIANT),
        reals("scales", scales, len(maps)) + unused,
        reals("least_areas", least_areas, len(maps)) + unused,
        flag("counts_last_pixel", counts_last_pixel),
        (arrays.address(out), views[0][1], views[0][2], shape),
        (arrays.address(chosen), _native.I32, views[0][2], (count,)),
        arrays.stream(map0),
    )
    return out, chosen


def pool_levels_shapes(arrays: Any, *, boxes: Any, output_size: Any, map0: Any, **_: Any) -> Any:
    out = arrays.empty(map0, (boxes.shape[0], map0.shape[1], *output_size), map0.dtype)
    return out, arrays.empty(map0, (boxes.shape[0],), arrays.int32)


def layouts_of(scales: Any, *maps: Any) -> list[tuple[Any, float, bool]]:
    """Each map's shape and scale, and whether its channels are last."""
    return [(it.shape, float(scale), bool(it.stride(1) == 1)) for it, scale in zip(maps, scales)]


def unpool_level(
    grad: Any, boxes: Any, chosen: Any, level: int, layouts: Any, sampling: Any
) -> Any:
    (shape, scale, channels_last), (ratio, variant) = layouts[level], sampling
    return calls.roi_align_level_backward(
        grad, boxes, chosen, level, shape, scale, ratio, variant, channels_last
    )
