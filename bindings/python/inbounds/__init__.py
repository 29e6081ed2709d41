"""GPU operators for detection, point clouds and image warping.

Operators take NumPy arrays, PyTorch tensors, CuPy arrays and other DLPack producers, with any
strides, and return the same kind on the same device, on its current stream. Every misuse raises
`Error`.
"""

from . import _native
from ._box_iou import box_iou, box_iou_rotated
from ._cluster import aggregate, aggregate_lists, cluster, cluster_centres, cluster_lists, neighbors
from ._error import Error, Status
from ._focal_loss import sigmoid_focal_loss, sigmoid_focal_loss_backward
from ._image import pyr_down, pyr_up, resize
from ._letterbox import letterbox
from ._library import preload, report, trim
from ._nms import nms, nms_batch, nms_rotated
from ._roi_align import roi_align, roi_align_backward
from ._scannet import SCANNET_RADII, SCANNET_SIZES
from ._scatter import Grouping, group_points, scatter, scatter_backward
from ._segments import segment_reduce, segment_reduce_backward, segment_select
from ._soft_nms import soft_nms
from ._voxels import voxel_coords, voxelize
from ._warp import (
    remap,
    rotate,
    warp_affine,
    warp_affine_maps,
    warp_perspective,
    warp_perspective_maps,
)

__version__ = _native.version()

__all__ = [
    "SCANNET_RADII",
    "SCANNET_SIZES",
    "Error",
    "Grouping",
    "Status",
    "aggregate",
    "aggregate_lists",
    "box_iou",
    "box_iou_rotated",
    "cluster",
    "cluster_centres",
    "cluster_lists",
    "group_points",
    "letterbox",
    "neighbors",
    "nms",
    "nms_batch",
    "nms_rotated",
    "preload",
    "remap",
    "report",
    "pyr_down",
    "pyr_up",
    "resize",
    "roi_align",
    "roi_align_backward",
    "rotate",
    "scatter",
    "scatter_backward",
    "segment_reduce",
    "segment_reduce_backward",
    "segment_select",
    "sigmoid_focal_loss",
    "sigmoid_focal_loss_backward",
    "soft_nms",
    "trim",
    "voxel_coords",
    "voxelize",
    "warp_affine",
    "warp_affine_maps",
    "warp_perspective",
    "warp_perspective_maps",
]
