"""GPU operators for detection, point clouds and image warping.

Operators take NumPy arrays, PyTorch tensors, CuPy arrays and other DLPack producers, with any
strides, and return the same kind on the same device, on its current stream. Every misuse raises
`Error`.
"""

import sys

from . import _native
from ._error import Error, Status
from ._generated import catalog
from ._generated.catalog import *  # noqa: F403
from ._library import preload, report, set_threads, trim

__version__ = _native.version()
__all__ = ["Error", "Status", "preload", "report", "set_threads", "trim"]
__all__ += catalog.__all__

# A pickle names the module of a class or function. So that is this one, which will not move, and
# the modules that saved files name already are other names for it.
for _value in map(globals().get, __all__):
    if callable(_value):
        _value.__module__ = __name__
_PICKLED = (
    "box_iou cluster focal_loss image letterbox nms roi_align scatter segments soft_nms voxels warp"
)
sys.modules.update({f"{__name__}._{name}": sys.modules[__name__] for name in _PICKLED.split()})
del catalog, sys
