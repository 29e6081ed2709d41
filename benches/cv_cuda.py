"""CV-CUDA's resize and warps of packed batches, as peers. There are none if it is not installed."""

from __future__ import annotations

import importlib.util
from functools import partial
from typing import Any, Callable

import torch

Peers = dict[str, Callable[[], object]]


def _can_run(images: torch.Tensor) -> bool:
    is_usual = images.is_cuda and images.is_contiguous() and images.dtype != torch.float16
    return is_usual and importlib.util.find_spec("cvcuda") is not None


def _bind(name: str, images: torch.Tensor, out: torch.Tensor, *more: Any, **options: Any) -> Any:
    import cvcuda

    tensors = [cvcuda.as_tensor(it, "NHWC") for it in (torch.empty_like(out), images)]
    stream = cvcuda.as_stream(torch.cuda.current_stream())
    return partial(getattr(cvcuda, name), *tensors, *more, stream=stream, **options)


def resize(images: torch.Tensor, out: torch.Tensor, interpolation: str, antialias: bool) -> Peers:
    if not _can_run(images):
        return {}
    import cvcuda

    method = getattr(cvcuda.Interp, interpolation.upper())
    peers = {}
    if not antialias and interpolation != "lanczos":
        peers["CV-CUDA"] = _bind("resize_into", images, out, method)
    if interpolation != "area":
        how = {"interpolation": method, "antialias": antialias}
        peers["CV-CUDA, HQ"] = _bind("hq_resize_into", images, out, **how)
    if antialias:
        layout = cvcuda.Format.RGB8 if images.dtype == torch.uint8 else cvcuda.Format.RGBf32
        peers["CV-CUDA, Pillow"] = _bind("pillowresize_into", images, out, layout, method)
    return peers


def warp_affine(images: torch.Tensor, matrix: Any, interpolation: str) -> Peers:
    if not _can_run(images):
        return {}
    import cvcuda

    method = getattr(cvcuda.Interp, interpolation.upper())
    return {"CV-CUDA": _bind("warp_affine_into", images, images, matrix.astype("f"), method)}
