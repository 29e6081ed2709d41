"""Where spconv 2.x defines `Identity`."""

from .._shared import Identity

__all__ = ["Identity"]
