"""Replacements for the compiled extensions of torchvision, mmcv, spconv and others.

Set INBOUNDS_COMPAT=1, run `python -m inbounds.compat script.py`, or call `install()` before
importing those.
"""

from ._hooks import install
from ._tally import calls

__all__ = ["calls", "install"]
