"""What the benchmark's rows and sweeps consist of."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Callable

import torch


@dataclass
class Trial:
    """Calls to time, on inputs for which our answer has been verified."""

    ours: partial[object]
    """Its arguments and results are the bytes that the floor counts."""
    verified_against: str
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    calls_per_wait: int = 1
    unread_bytes: int = 0
    """The part of the arguments that the answer does not need."""


@dataclass
class Row:
    work: str
    prepare: Callable[[torch.device], Trial]
    """Makes the inputs, and raises if our answer is wrong."""
    target_ratio: float | None = None
    """The least time of the fastest peer over ours."""
    target_us: float | None = None
    """Our greatest time on an H100, where the target's peer is not run."""
    small: bool = False
    """Quick enough for the CPU."""


@dataclass
class Sweep:
    work: str
    prepare: Callable[[int, torch.device], Trial]
    """As for a row, at a size N."""
    least: int
    most: int


def upload(device, *arrays):
    return [torch.from_numpy(array).to(device) for array in arrays]


def verify(ours, expected, rtol=0, atol=0):
    expected = torch.as_tensor(expected, device=ours.device)
    torch.testing.assert_close(ours, expected, rtol=rtol, atol=atol, check_dtype=False)


def noise(device, *shape, dtype=torch.float32):
    generator = torch.Generator(device).manual_seed(sum(shape))
    return torch.randn(shape, generator=generator, device=device).to(dtype)


def against_cpu(ours):
    def moved(value):
        return value.cpu() if isinstance(value, torch.Tensor) else value

    on_cpu = ours.func(*map(moved, ours.args), **{k: moved(it) for k, it in ours.keywords.items()})
    found, expected = (it if isinstance(it, tuple) else [it] for it in (ours(), on_cpu))
    for own, other in zip(found, expected):
        if own is not None:
            verify(own, other)
    return Trial(ours, "the CPU path")
