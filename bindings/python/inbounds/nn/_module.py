"""The base of the sparse layers."""

from __future__ import annotations

from typing import Any

import torch

from .._arguments import integer
from .._error import Error
from .._operators.sparse.geometry import MOST_AXES, along_axes, is_sequence
from ._tensor import SparseTensor

_USUAL_AXES = 3


class Module(torch.nn.Module):  # type: ignore[misc]
    """`Sequential` gives a module of this class the `SparseTensor`, and any other its features."""


def checked_kernel(kernel_size: Any, axes: int | None) -> tuple[int, ...]:
    if axes is None:
        axes = len(kernel_size) if is_sequence(kernel_size) else _USUAL_AXES
    return along_axes("kernel_size", kernel_size, integer("axes", axes, MOST_AXES, 1))


def check_input(x: SparseTensor, axes: int | None = None) -> None:
    if not isinstance(x, SparseTensor):
        raise Error(f"the input is a {type(x).__name__}; it must be a SparseTensor")
    if axes is not None and len(x.grid) != axes:
        raise Error(f"the input's grid is {x.grid}, but the layer has {axes} axes")


def described(module: Module, *names: str) -> str:
    values = {name: getattr(module, name, None) for name in names}
    return ", ".join(f"{name}={value!r}" for name, value in values.items() if value is not None)
