"""A call's floor: its bytes at the device's copy bandwidth, and its share of a launch and wait."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Iterator

import torch

from . import timing
from .row import Trial

# Far more than any cache holds.
COPIED_BYTES = 1 << 29


@dataclass
class Ceilings:
    bytes_per_us: float
    """Read and written, by a copy."""
    launch_us: float
    """A kernel that does next to nothing, and the wait for it."""

    @classmethod
    def measure(cls, device: torch.device) -> Ceilings:
        source, target = torch.rand(2, COPIED_BYTES // 4, device=device)
        copy_us = timing.median_time(lambda: target.copy_(source), 10, device)
        return cls(2 * COPIED_BYTES / copy_us, timing.median_time(target[:4].zero_, 1, device))

    def floor_us(self, trial: Trial) -> float:
        return moved_bytes(trial) / self.bytes_per_us + self.launch_us / trial.calls_per_wait


def moved_bytes(trial: Trial) -> int:
    """Counts each tensor that the call takes or returns once."""
    call = trial.ours
    operands = call.args, list(call.keywords.values()), call()
    sizes = {(tensor.data_ptr(), distinct_bytes(tensor)) for tensor in _tensors(operands)}
    return sum(size for _, size in sizes) - trial.unread_bytes


def distinct_bytes(tensor: torch.Tensor) -> int:
    """A broadcast dimension repeats its bytes."""
    lengths = (n if stride else min(n, 1) for n, stride in zip(tensor.shape, tensor.stride()))
    return math.prod(lengths) * tensor.element_size()


def _tensors(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _tensors(item)
