"""PyTorch modules for sparse convolution, and the tensor that they pass along."""

from ._convolutions import Conv, InverseConv, SubmanifoldConv, TransposedConv
from ._module import Module
from ._norm import BatchNorm
from ._pools import AvgPool, MaxPool
from ._sequential import Sequential
from ._sites import Sites
from ._tensor import SparseTensor

__all__ = [
    "AvgPool",
    "BatchNorm",
    "Conv",
    "InverseConv",
    "MaxPool",
    "Module",
    "Sequential",
    "Sites",
    "SparseTensor",
    "SubmanifoldConv",
    "TransposedConv",
]

# A pickle names the module of a class, so that is this one, which will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
