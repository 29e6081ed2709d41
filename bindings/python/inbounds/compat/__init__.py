"""Replacements for the compiled extensions of torchvision, mmcv, spconv and others.

Call `install()` before importing those, or run `python -m inbounds.compat script.py`.
"""

from ._hooks import install

__all__ = ["install"]
