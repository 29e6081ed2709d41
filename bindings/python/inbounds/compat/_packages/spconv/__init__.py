"""Stands in for spconv. The layers here are those of 1.x, and `spconv.pytorch` has those of 2.x."""

from inbounds.compat._stand_ins import asked_spconv

from . import constants, utils  # noqa: F401
from .core import ConvAlgo  # noqa: F401

if asked_spconv() != "1":
    # Only 2.x has a version, and that is how programs tell.
    __version__ = "2.3.8"
    SPCONV_VERSION_NUMBERS = [2, 3, 8]

if asked_spconv() != "2":
    from ._shared import Identity  # noqa: F401
    from .conv import *  # noqa: F403
    from .modules import *  # noqa: F403
    from .pool import *  # noqa: F403
