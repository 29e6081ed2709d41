"""Which of upstream's kernels a call would have reached, and the numbers that it would have had."""

from __future__ import annotations

import functools
import math
import re
import sys
from typing import Any, Callable

Tensor = Any

_FLOAT32_DIGITS, _FLOAT32_LEAST_EXPONENT = 24, -149
_FLOAT32_GREATEST = float.fromhex("0x1.fffffep127")


def is_on_gpu(tensor: Tensor) -> Any:
    """Upstream's CPU and GPU kernels disagree in places. Every choice between them asks this."""
    return tensor.is_cuda


def is_older(package: str, release: tuple[int, ...]) -> bool:
    """Whether an imported package is from before a release. One without a version is not."""
    numbers = _numbers_in(str(getattr(sys.modules.get(package), "__version__", "")))
    return bool(numbers) and numbers < release


@functools.lru_cache(maxsize=None)
def _numbers_in(version: str) -> tuple[int, ...]:
    leading = re.match(r"\d+(\.\d+)*", version)
    return (*map(int, leading[0].split(".")), 0, 0) if leading else ()


def as_float32(value: float, rounding: Callable[[float], int] = round) -> float:
    """`value` as a C++ `float` parameter receives it. `torch.compile` can follow these steps."""
    # The addition refuses a string, which `float` would parse.
    value = float(value + 0)
    if not abs(value) <= _FLOAT32_GREATEST:
        return value * math.inf
    step = 2.0 ** max(math.frexp(value)[1] - _FLOAT32_DIGITS, _FLOAT32_LEAST_EXPONENT)
    return rounding(value / step) * step
