"""What `torch.onnx.export` sees of a function, in operators that ONNX has.

Each form takes its function's arguments by name. A function without one stays a registered
operator, which both of PyTorch's exporters refuse by its name.
"""

from __future__ import annotations

from typing import Any, Callable

from .boxes import box_iou, nms, nms_batch
from .sampling import deform_attention, deform_conv, roi_align

FORMS: dict[str, Callable[..., Any]] = {
    form.__name__: form
    for form in (nms, nms_batch, box_iou, roi_align, deform_conv, deform_attention)
}
# The numbers that a form also takes as a tensor.
MAY_VARY = "spatial_scale", "iou_threshold", "score_threshold"
