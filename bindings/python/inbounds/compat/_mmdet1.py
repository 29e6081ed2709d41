"""mmdetection 1.x's `nms_cuda`, `nms_cpu` and `roi_align_cuda`."""

from __future__ import annotations

from .._roi_align import sampling_of
from ._fallback import by_name
from ._shared import Tensor, pixel_nms, roi_backward, roi_forward

_SUCCESS = 1


def nms(dets: Tensor, threshold: float) -> Tensor:
    dets = dets.reshape(0, 5) if dets.numel() == 0 else dets
    return pixel_nms(dets[:, :4], dets[:, 4], threshold)


def forward(
    features: Tensor,
    rois: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int,
    output: Tensor,
) -> int:
    roi_forward(features, rois, sampling_of(spatial_scale, sample_num, False, True), output)
    return _SUCCESS


def backward(
    top_grad: Tensor,
    rois: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int,
    bottom_grad: Tensor,
) -> int:
    roi_backward(top_grad, rois, sampling_of(spatial_scale, sample_num, False, True), bottom_grad)
    return _SUCCESS


FUNCTIONS = {
    "mmdet.ops.nms.nms_cuda": by_name(nms),
    "mmdet.ops.nms.nms_cpu": by_name(nms),
    "mmdet.ops.roi_align.roi_align_cuda": by_name(forward, backward),
}
