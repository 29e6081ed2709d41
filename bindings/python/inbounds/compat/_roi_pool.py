"""RoIPool and its relatives as the frameworks' autograd wrappers take them, with their quirks."""

from __future__ import annotations

from typing import Any, Dict

import numpy as np
import torch

import inbounds

from ._fallback import Uncovered, is_exporting
from ._upstream import Tensor, as_float32

Options = Dict[str, Any]


def options_of(bins: str, scale: float, **more: Any) -> Options:
    return {"spatial_scale": as_float32(scale), "bins": bins, "quirks": True, **more}


def samples(scale: float, ratio: int, aligned: Any, mode: str = "mean", **more: Any) -> Options:
    bins = "half_pixel" if aligned else "unaligned"
    return options_of(bins, scale, mode=mode, sampling_ratio=int(ratio), **more)


def turned(scale: float, ratio: int, aligned: Any, clockwise: Any) -> Options:
    rotation = "clockwise" if clockwise else "counter_clockwise"
    return samples(scale, ratio, aligned, rotation=rotation)


def moved(scale: float, ratio: int, gamma: float, offset: Tensor) -> Options:
    offsets = None if offset is None or offset.numel() == 0 else offset
    return samples(scale, ratio, True, offsets=offsets, offset_scale=as_float32(gamma))


def pool(input: Tensor, rois: Tensor, size: Any, options: Options) -> Tensor:
    """The boxes get no gradient, but upstream's result still requires one for them."""
    if rois.requires_grad:
        if torch.is_grad_enabled() and not input.requires_grad:
            raise Uncovered
        rois = rois.detach()
    return inbounds.roi_pool(input, rois, size, **options)


def of_mmcv(input: Tensor, rois: Tensor, size: Any, scale: float = 1.0) -> Tensor:
    return pool(input, rois, size, options_of("unrounded", scale))


def of_maskrcnn(input: Tensor, rois: Tensor, size: Any, scale: float) -> Tensor:
    return pool(input, rois, size, options_of("rounded", scale))


def greatest_sample(
    input: Tensor,
    rois: Tensor,
    size: Any,
    scale: float = 1.0,
    ratio: int = 0,
    pool_mode: str = "avg",
    aligned: Any = True,
) -> Tensor:
    if pool_mode == "avg" and is_exporting():
        # The extension writes to its caller's tensor, which the exporter cannot follow.
        return inbounds.roi_align(input, rois.detach(), size, scale, ratio, bool(aligned))
    if pool_mode != "max":
        raise Uncovered
    return pool(input, rois, size, samples(scale, ratio, aligned, "max"))


def rotated(
    input: Tensor,
    rois: Tensor,
    size: Any,
    scale: float,
    ratio: int = 0,
    aligned: Any = True,
    clockwise: Any = False,
) -> Tensor:
    return pool(input, rois, size, turned(scale, ratio, aligned, clockwise))


def deformable(
    input: Tensor,
    rois: Tensor,
    offset: Tensor,
    size: Any,
    scale: float = 1.0,
    ratio: int = 0,
    gamma: float = 0.1,
) -> Tensor:
    return pool(input, rois, size, moved(scale, ratio, gamma, offset))


def _by_bin(offsets: Tensor, size: int, parts: int) -> Tensor:
    """Bins share the offsets of their part, which upstream finds with rounding errors."""
    real: Any = np.float64 if offsets.dtype == torch.float64 else np.float32
    own = np.floor(np.arange(size, dtype=real) / real(size) * real(parts)).astype(int).tolist()
    offsets = offsets.reshape(len(offsets), offsets.shape[1], parts, parts)
    return offsets if own == list(range(parts)) else offsets[:, :, own][:, :, :, own]


def deformable_rfcn(
    data: Tensor,
    rois: Tensor,
    offset: Tensor,
    scale: float,
    size: Any,
    channels: int,
    no_trans: Any,
    group_size: int = 1,
    part_size: int | None = None,
    sample_per_part: int = 4,
    trans_std: float = 0.0,
) -> Tensor:
    """Each pair of the offsets' channels moves the bins of one class of output channels."""
    if not isinstance(size, int):
        size, *others = set(size)
        if others:
            raise Uncovered
    moves = [None] if no_trans else _by_bin(offset, size, part_size or size).split(2, 1)
    each = channels // len(moves) * group_size**2
    if channels % len(moves) or each * len(moves) > data.shape[1]:
        raise RuntimeError(
            f"{data.shape[1]} channels do not give {channels} in {len(moves)} classes"
        )
    options = options_of("rfcn", scale, mode="mean", sampling_ratio=sample_per_part)
    options.update(groups=(group_size, group_size), offset_scale=as_float32(trans_std))
    inputs = [data] if each == data.shape[1] else data.split(each, 1)
    classes = [pool(it, rois, size, {**options, "offsets": own}) for it, own in zip(inputs, moves)]
    return classes[0] if len(classes) == 1 else torch.cat(classes, 1)
