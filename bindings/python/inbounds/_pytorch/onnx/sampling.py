"""RoIAlign, and the deformable operators as plain gathers, which every runtime has."""

from __future__ import annotations

import math
from typing import Any

import torch

from ..._error import Error
from .node import affine, node, widened


def roi_align(
    input: Any,
    boxes: Any,
    output_size: Any,
    spatial_scale: Any,
    sampling_ratio: int,
    aligned: bool,
    mmdet1: bool,
) -> Any:
    if aligned and mmdet1:
        raise Error("aligned and mmdet1 are both set; they are different conventions")
    scale, ratio = spatial_scale, max(int(sampling_ratio), 0)
    (maps, boxes), (height, width) = widened(input, boxes), map(int, output_size)
    images, corners = boxes[:, 0].long(), affine(boxes[:, 1:], scale)
    is_lost = ~(corners.abs() < math.inf).all(1, keepdim=True)
    if mmdet1:
        ends = torch.maximum(affine(boxes[:, 3:] + 1, scale), corners[:, :2])
        corners = torch.cat([corners[:, :2], ends], 1) + 0.5
    is_centred, is_empty = bool(aligned or mmdet1), (images == -1)[:, None]
    if is_centred and ratio == 0:
        # An inverted box has no samples, and ONNX Runtime would overflow on their number.
        is_empty = is_empty | ((corners[:, 2:] < corners[:, :2]).any(1, keepdim=True) & ~is_lost)

    def compute(maps: Any, corners: Any, images: Any) -> Any:
        rois = torch.cat([images[:, None].to(corners.dtype), corners], 1)
        return torch.ops.inbounds.roi_align(
            maps.detach(), rois.detach(), [height, width], 1.0, ratio, is_centred
        )

    attributes = {
        "coordinate_transformation_mode": "half_pixel" if is_centred else "output_half_pixel",
        "output_height": height,
        "output_width": width,
        "sampling_ratio": ratio,
    }
    inputs = maps, corners.masked_fill(is_lost | is_empty, 0), images.masked_fill(images == -1, 0)
    out = node("RoiAlign", inputs, attributes, compute).masked_fill(
        is_lost[..., None, None], math.nan
    )
    return out.masked_fill(is_empty[..., None, None], 0).to(input.dtype)


def _sampled(
    rows: Any, starts: Any, sides: Any, place: Any, weights: Any, open_border: bool
) -> Any:
    """Weighted bilinear samples of maps whose pixels are `rows`, with the channels as a last axis.

    `sides` and `place` are down, and then across. They and the others broadcast together.
    """
    is_near = (place[0] > -1) & (place[0] < sides[0]) & (place[1] > -1) & (place[1] < sides[1])
    # No runtime defines what an infinity or a NaN becomes as an index.
    lows = [at.masked_fill(~(at.abs() < 2**30), -2).floor().long() for at in place]
    fractions = [at - at.floor() for at in place]
    # A corner outside its map reads this row, so that no NaN elsewhere can reach it.
    rows, terms = torch.nn.functional.pad(rows, (0, 0, 1, 0)), []
    for down, across in (0, 0), (0, 1), (1, 0), (1, 1):
        y, x = affine(lows[0], term=down), affine(lows[1], term=across)
        is_inside = (y >= 0) & (y < sides[0]) & (x >= 0) & (x < sides[1])
        factor = fractions[0] if down else 1 - fractions[0]
        factor = factor * (fractions[1] if across else 1 - fractions[1])
        factor = factor if weights is None else factor * weights
        factor = factor.masked_fill(~is_near, 0) if open_border else factor
        pixels = torch.nn.functional.embedding((1 + starts + y * sides[1] + x) * is_inside, rows)
        terms.append(pixels * factor[..., None])
    return sum(terms[1:], terms[0])


def _counting(length: Any, like: Any) -> Any:
    return torch.arange(length, device=like.device)


def deform_attention(
    values: Any, shapes: Any, starts: Any, locations: Any, weights: Any, open_border: bool
) -> Any:
    (wide, locations, weights), (items, pixels, heads, _) = (
        widened(values, locations, weights),
        values.shape,
    )
    planes = _counting(items, wide)[:, None, None] * heads + _counting(heads, wide)
    sides = shapes[:, :1].long(), shapes[:, 1:].long()
    place = locations[..., 1] * sides[0] - 0.5, locations[..., 0] * sides[1] - 0.5
    firsts = planes[..., None, None] * pixels + starts.long()[:, None]
    samples = _sampled(
        wide.transpose(1, 2).flatten(0, 2), firsts, sides, place, weights, open_border
    )
    return samples.sum((3, 4)).to(values.dtype)


def deform_conv(
    input: Any,
    offsets: Any,
    weight: Any,
    mask: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    open_border: bool,
) -> Any:
    (maps, offsets, weight), (items, channels, *sides) = (
        widened(input, offsets, weight),
        input.shape,
    )
    (_, each, *kernel), grid = map(int, weight.shape), offsets.shape[2:]
    groups, place = int(offsets.shape[1]) // (2 * kernel[0] * kernel[1]), []
    offsets = offsets.reshape(items, groups, *kernel, 2, *grid)
    for axis in range(2):
        taps = _counting(kernel[axis], maps).view(-1, *[1] * (3 - axis))
        pixels = _counting(grid[axis], maps).view(-1, *[1] * (1 - axis))
        usual = affine(taps, dilation[axis]) + affine(pixels, stride[axis], -padding[axis])
        place.append(offsets[:, :, :, :, axis] + usual)
    planes = affine(items, groups)
    rows = maps.reshape(planes, int(channels) // groups, -1).transpose(1, 2).flatten(0, 1)
    firsts = (_counting(planes, maps) * (sides[0] * sides[1])).view(-1, groups, 1, 1, 1, 1)
    weights = None if mask is None else mask.to(maps.dtype).reshape_as(place[0])
    columns = _sampled(rows, firsts, sides, place, weights, open_border).permute(
        0, 1, 6, 2, 3, 4, 5
    )
    out = torch.nn.functional.conv2d(
        columns.reshape(items, int(channels) * kernel[0] * kernel[1], *grid),
        weight.flatten(1)[..., None, None],
        None if bias is None else bias.to(maps.dtype),
        groups=int(channels) // each,
    )
    return out.to(input.dtype)
