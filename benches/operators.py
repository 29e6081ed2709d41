"""Every operator's rows and sweeps, in the order of the manual."""

from . import (
    box_iou,
    cluster,
    focal_loss,
    images,
    nms,
    roi_align,
    scatter,
    soft_nms,
    voxelize,
    warp,
)

_MODULES = nms, soft_nms, box_iou, roi_align, focal_loss, voxelize, scatter, cluster, images, warp

ROWS = [row for module in _MODULES for row in module.ROWS]
SWEEPS = [sweep for module in _MODULES for sweep in module.SWEEPS]
