"""`maskrcnn_benchmark._C`."""

from __future__ import annotations

from . import _deform_conv, _focal_loss, _nms, _roi_align, _roi_extensions

FUNCTIONS = {
    "maskrcnn_benchmark._C": {
        "nms": _nms.pixel_nms,
        "roi_align_forward": _roi_align.pool,
        "roi_align_backward": _roi_align.pool_backward,
        "sigmoid_focalloss_forward": _focal_loss.loss,
        "sigmoid_focalloss_backward": _focal_loss.loss_backward,
        **_roi_extensions.OF_MASKRCNN,
        **_deform_conv.FUNCTIONS,
    }
}
