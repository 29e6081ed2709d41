"""GPU operators for detection, point clouds and image warping.

Operators take NumPy arrays or PyTorch tensors, with any strides, and return the same kind on the
same device, on its current stream. Every misuse raises `Error`.
"""

from . import _native
from ._error import Error, Status
from ._image import resize
from ._library import preload, report, trim
from ._nms import nms, nms_batch, nms_rotated
from ._points import aggregate, cluster, scatter, voxel_coords

__version__ = _native.version()

__all__ = [
    "Error",
    "Status",
    "aggregate",
    "cluster",
    "nms",
    "nms_batch",
    "nms_rotated",
    "preload",
    "report",
    "resize",
    "scatter",
    "trim",
    "voxel_coords",
]
