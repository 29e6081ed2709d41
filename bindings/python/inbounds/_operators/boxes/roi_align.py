"""RoIAlign and its gradient."""

from __future__ import annotations

import operator
import sys
from typing import Any, Sequence, Tuple

from ... import _native
from ..._arguments import checked_lengths, flag, real
from ..._arrays import Adapter, Array, HiddenBatch, adapter_for
from ..._dispatch import dispatched, is_recorded
from ..._error import Error, Status
from ..._generated import calls
from ..._types import (
    Boxes,
    Square,
)

__all__ = ["roi_align", "roi_align_backward"]

# The scale, the ratio and the variant.
Sampling = Tuple[float, int, str]
_GREATEST_RATIO = 2**31 - 1


@dispatched
def roi_align(
    input: Array,
    boxes: Boxes[Array],
    output_size: Square,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    mmdet1: bool = False,
) -> Array:
    """Pools each box into a grid of bins, as torchvision does. On a GPU it only queues the work.

    A box on image -1 is padding, and gives zeros. One that is not finite gives NaN.

    Args:
        input: Real [N, C, H, W]. Its gradient has the same bits on every run.
        boxes: [K, 5] as image, x1, y1, x2, y2, or a list with one [L, 4] for each image. Any real
            dtype. The arithmetic is float64 if they or `input` are. They must not require grad.
        output_size: The number of bins down and across, or one number for both.
        spatial_scale: Pixels of `input` for each unit of `boxes`.
        sampling_ratio: Samples along each side of a bin. Zero or less means the side's length in
            pixels, rounded up.
        aligned: Puts pixel centres at half-integers, and lets a box be less than a pixel long.
        mmdet1: Follows mmdetection 1.x, where x2 and y2 are inclusive. Not with `aligned`.

    Returns:
        A packed [K, C, *output_size] with the dtype of `input`.
    """
    arrays = adapter_for("input", input)
    rois = joined_rois(arrays, boxes, input.shape)
    if arrays.is_tracked(input):
        return arrays.recorded(roi_align)(
            input=input,
            boxes=rois,
            output_size=output_size,
            spatial_scale=spatial_scale,
            sampling_ratio=sampling_ratio,
            aligned=aligned,
            mmdet1=mmdet1,
        )
    scale, ratio, variant = sampling_of(spatial_scale, sampling_ratio, aligned, mmdet1)
    return calls.roi_align(input, rois, output_size, scale, ratio, variant)


@dispatched
def roi_align_backward(
    grad_out: Array,
    boxes: Boxes[Array],
    input_shape: Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    mmdet1: bool = False,
    channels_last: bool = False,
) -> Array:
    """The gradient of `roi_align`'s input, for callers without autograd.

    Args:
        grad_out: The gradient of the result, [K, C, PH, PW].
        input_shape: N, C, H and W.
        channels_last: Lays the gradient out in memory as [N, H, W, C].

    The other arguments are those that `roi_align` had.
    """
    arrays = adapter_for("grad_out", grad_out)
    shape = checked_lengths("input_shape", input_shape, 4)
    rois = joined_rois(arrays, boxes, shape)
    if arrays.is_tracked(grad_out):
        return arrays.recorded(roi_align_backward)(
            grad_out=grad_out,
            boxes=rois,
            input_shape=shape,
            spatial_scale=spatial_scale,
            sampling_ratio=sampling_ratio,
            aligned=aligned,
            mmdet1=mmdet1,
            channels_last=channels_last,
        )
    sampling = sampling_of(spatial_scale, sampling_ratio, aligned, mmdet1)
    return calls.roi_align_backward(
        grad_out, rois, shape, *sampling, flag("channels_last", channels_last)
    )


def pool(features: Any, boxes: Any, bins: Any, sampling: Sampling) -> Any:
    scale, ratio, variant = sampling
    return roi_align(
        features, boxes, bins, scale, ratio, variant == "half_pixel", mmdet1=variant == "mmdet1"
    )


def unpool(pooled: Any, boxes: Any, map_shape: Any, sampling: Sampling, channels_last: bool) -> Any:
    scale, ratio, variant = sampling
    # A training step is bound by the host, so it skips the routing that does not apply.
    if not (
        adapter_for("grad_out", pooled).is_tracked(pooled) or is_recorded(sys.modules["torch"])
    ):
        try:
            return calls.roi_align_backward(
                pooled, boxes, map_shape, scale, ratio, variant, channels_last
            )
        except HiddenBatch:
            pass
    aligned, mmdet1 = variant == "half_pixel", variant == "mmdet1"
    return roi_align_backward(
        pooled, boxes, map_shape, scale, ratio, aligned, mmdet1=mmdet1, channels_last=channels_last
    )


def sampling_of(scale: Any, ratio: Any, aligned: Any, mmdet1: Any) -> Sampling:
    if type(aligned) is not bool or type(mmdet1) is not bool:
        aligned, mmdet1 = flag("aligned", aligned), flag("mmdet1", mmdet1)
    if aligned and mmdet1:
        raise Error("aligned and mmdet1 are both set; they are different conventions")
    try:
        ratio = min(max(operator.index(ratio), 0), _GREATEST_RATIO)
    except (TypeError, RuntimeError):
        raise Error(f"sampling_ratio is {ratio!r}; it must be an integer") from None
    unaligned = "mmdet1" if mmdet1 else "unaligned"
    return real("spatial_scale", scale), ratio, "half_pixel" if aligned else unaligned


def roi_align_before_tracing(given: dict[str, Any]) -> None:
    _check_list_length(given["boxes"], given["input"].shape[0])


def roi_align_backward_before_tracing(given: dict[str, Any]) -> None:
    _check_list_length(given["boxes"], given["input_shape"][0])


def _check_list_length(boxes: Any, images: int) -> None:
    if isinstance(boxes, (list, tuple)) and len(boxes) > images:
        message = f"roi_align: boxes has {len(boxes)} lists, but there are {images} images"
        raise Error(message, Status.OUT_OF_RANGE)


def joined_rois(arrays: Adapter, boxes: Any, map_shape: Sequence[int]) -> Any:
    """[K, 5], from that or from a list."""
    if not isinstance(boxes, (list, tuple)):
        arrays.refuse_gradient("boxes", boxes)
        return boxes
    if not boxes:
        raise Error("boxes is an empty list; it needs one [L, 4] for each image", Status.SHAPE)
    if len(map_shape) == 4:
        _check_list_length(boxes, map_shape[0])
    named = {f"boxes[{image}]": own for image, own in enumerate(boxes)}
    for name, own in named.items():
        arrays.refuse_gradient(name, own)
    if arrays.is_tracked(boxes[0]):
        return arrays.recorded(_joined)(**named, arrays=arrays)
    return _joined(arrays, **named)


def _joined(arrays: Adapter, **lists: Any) -> Any:
    dtype = arrays.float32
    for name, own in lists.items():
        _, code, _, shape, *_ = arrays.describe(name, own)
        if code not in (_native.F16, _native.BF16, _native.F32, _native.F64):
            raise Error(f"{name} has dtype {own.dtype}; it must be real", Status.DTYPE)
        if len(shape) != 2 or shape[1] != 4:
            raise Error(f"{name} has shape {list(shape)}; it must be [L, 4]", Status.SHAPE)
        if code == _native.F64:
            dtype = own.dtype
    boxes = list(lists.values())
    with arrays.using_device_of(boxes[0]):
        corners = arrays.concatenate(boxes)
        rois = arrays.empty(corners, (len(corners), 5), dtype)
        rois[:, 1:] = corners
        start = 0
        for image, own in enumerate(boxes):
            rois[start : start + len(own), 0] = image
            start += len(own)
    return rois
