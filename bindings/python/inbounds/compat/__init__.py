"""Replacements for the compiled extensions of torchvision, mmcv, maskrcnn-benchmark and HAIS.

Call `install()` before importing those, or run `python -m inbounds.compat script.py`.
"""

from ._hooks import install

__all__ = ["install"]
