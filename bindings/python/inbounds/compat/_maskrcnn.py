"""`maskrcnn_benchmark._C`."""

from __future__ import annotations

import inbounds

from ._fallback import by_name
from ._shared import Tensor, pixel_nms, require_poolable


def roi_align_forward(
    input: Tensor, rois: Tensor, spatial_scale: float, height: int, width: int, sampling_ratio: int
) -> Tensor:
    require_poolable(input)
    return inbounds.roi_align(input, rois, (height, width), spatial_scale, sampling_ratio)


def roi_align_backward(
    grad: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    batch_size: int,
    channels: int,
    height: int,
    width: int,
    sampling_ratio: int,
) -> Tensor:
    require_poolable(grad)
    shape = batch_size, channels, height, width
    return inbounds.roi_align_backward(grad, rois, shape, spatial_scale, sampling_ratio)


def sigmoid_focalloss_forward(
    logits: Tensor, targets: Tensor, num_classes: int, gamma: float, alpha: float
) -> Tensor:
    return inbounds.sigmoid_focal_loss(logits, targets, gamma, alpha, labels="one_based")


def sigmoid_focalloss_backward(
    logits: Tensor, targets: Tensor, d_losses: Tensor, num_classes: int, gamma: float, alpha: float
) -> Tensor:
    # Under autocast, the loss was wider than the logits.
    gradient = inbounds.sigmoid_focal_loss_backward(
        logits.to(d_losses.dtype), targets, d_losses, gamma, alpha, labels="one_based"
    )
    return gradient.to(logits.dtype)


FUNCTIONS = {
    "maskrcnn_benchmark._C": {
        "nms": pixel_nms,
        **by_name(roi_align_forward, roi_align_backward),
        **by_name(sigmoid_focalloss_forward, sigmoid_focalloss_backward),
    }
}
