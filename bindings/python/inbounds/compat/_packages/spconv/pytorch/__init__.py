"""The layers of spconv 2.x."""

from inbounds.compat._stand_ins import asked_spconv

from .._shared import Identity  # noqa: F401
from ..core import ConvAlgo  # noqa: F401
from . import functional  # noqa: F401
from .conv import *  # noqa: F403
from .core import SparseConvTensor  # noqa: F401
from .modules import *  # noqa: F403
from .pool import *  # noqa: F403
from .tables import AddTable, ConcatTable, JoinTable  # noqa: F401

if asked_spconv() == "1":
    raise ModuleNotFoundError("spconv 1.x, which INBOUNDS_SPCONV asks for, has no spconv.pytorch")
