"""Writing to the outputs that an extension's caller has allocated, and checking its indices."""

from __future__ import annotations

from .._error import Error, Status
from ._upstream import Tensor


def check_shape(name: str, out: Tensor, shape: tuple[int, ...]) -> None:
    if out.shape != shape:
        raise Error(f"{name} has shape {list(out.shape)}; it must be {list(shape)}", Status.SHAPE)


def store(name: str, out: Tensor, values: Tensor) -> None:
    check_shape(name, out, values.shape)
    out.copy_(values)


def store_rows(**outputs: tuple[Tensor, Tensor]) -> None:
    """Fills the first rows of each output, or of none if one is too short."""
    for name, (out, values) in outputs.items():
        if out.shape[1:] != values.shape[1:] or len(out) < len(values):
            message = f"{name} has shape {list(out.shape)}; it must hold {list(values.shape)}"
            raise Error(message, Status.TOO_SMALL)
    for out, values in outputs.values():
        out[: len(values)] = values


def resize_to(out: Tensor, values: Tensor) -> None:
    out.resize_(values.shape).copy_(values)


def check_indices(name: str, indices: Tensor, end: int) -> None:
    """PyTorch would answer a wrong one with an assertion that ends the CUDA context."""
    if ((indices < 0) | (indices >= end)).any():
        raise Error(f"{name} holds an index outside 0 to {end - 1}", Status.OUT_OF_RANGE)
