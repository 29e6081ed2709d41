"""Deformable attention that upstream composes of `grid_sample`, in transformers and in mmcv."""

from __future__ import annotations

import functools
import inspect
from types import ModuleType
from typing import Any, Callable

import torch

import inbounds

from .._arrays.torch import context, under_autocast
from .._dispatch import is_recorded
from .._pytorch.autograd import is_in_forward_mode
from . import _wrappers
from ._fallback import Function, Uncovered, replace_method
from ._upstream import Tensor


@functools.lru_cache(maxsize=64)
def _tables(shapes: tuple[tuple[int, int], ...], device: Any, _: Any) -> tuple[Tensor, Tensor]:
    """One copy for each context, so that its upload, use and eviction are all in order."""
    table = torch.tensor(shapes, dtype=torch.int64, device="cpu").reshape(-1, 2)
    sizes = table.prod(1)
    return table.to(device), (sizes.cumsum(0) - sizes).to(device)


class _Attention(torch.autograd.Function):  # type: ignore[misc]
    """`theirs(values, locations, weights)` serves a second derivative, which we do not have."""

    @staticmethod
    def forward(ctx: Any, theirs: Function, tables: Any, values: Tensor, *samples: Tensor) -> Any:
        ctx.theirs, ctx.tables = theirs, tables
        ctx.save_for_backward(values, *samples)
        return inbounds.deform_attention(values, *tables, *samples)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (values, *samples), needs = ctx.saved_tensors, ctx.needs_input_grad[2:]
        if not torch.is_grad_enabled():
            given: Any = [values, *ctx.tables, *samples, grad, False, *needs]
            return None, None, *inbounds.deform_attention_backward(*given)
        # Views keep each gradient from also reaching its input through another input.
        inputs = [each.view_as(each) for each in (values, *samples)]
        dtype = torch.promote_types(values.dtype, samples[0].dtype)
        out = ctx.theirs(*[each.to(dtype) for each in inputs])
        wanted = [each for each, need in zip(inputs, needs) if need]
        found = iter(torch.autograd.grad(out, wanted, grad.flatten(2).to(dtype), create_graph=True))
        return None, None, *[next(found) if need else None for need in needs]


def _attend(
    theirs: Function, values: Tensor, shapes: Any, locations: Tensor, weights: Tensor
) -> Any:
    """The levels follow each other. A compiler or a graph is left with upstream's own steps."""
    if is_recorded(torch) or is_in_forward_mode() or not (values.is_cuda or values.is_cpu):
        raise Uncovered
    place = context(values)
    listed = shapes.tolist() if hasattr(shapes, "tolist") else shapes
    sides = tuple([(int(height), int(width)) for height, width in listed])
    if isinstance(place, str) or sum([h * w for h, w in sides]) != values.shape[1]:
        raise Uncovered
    out = _Attention.apply(theirs, _tables(sides, values.device, place), values, locations, weights)
    # Autocast runs `grid_sample` in float32.
    out = under_autocast(out.flatten(2))
    return out.to(torch.promote_types(out.dtype, weights.dtype))


def _of_function(theirs: Function) -> Function:
    def ours(
        value: Tensor,
        value_spatial_shapes: Any,
        sampling_locations: Tensor,
        attention_weights: Tensor,
    ) -> Any:
        def again(values: Tensor, *samples: Tensor) -> Any:
            return theirs(values, value_spatial_shapes, *samples)

        return _attend(again, value, value_spatial_shapes, sampling_locations, attention_weights)

    return ours


def _of_method(theirs: Function) -> Function:
    def ours(
        self: Any,
        value: Tensor,
        value_spatial_shapes: Tensor,
        value_spatial_shapes_list: Any,
        level_start_index: Tensor,
        sampling_locations: Tensor,
        attention_weights: Tensor,
        im2col_step: int,
    ) -> Any:
        def again(values: Tensor, *samples: Tensor) -> Any:
            levels = value_spatial_shapes, value_spatial_shapes_list, level_start_index
            return theirs(self, values, *levels, *samples, im2col_step)

        return _attend(
            again, value, value_spatial_shapes_list, sampling_locations, attention_weights
        )

    return ours


def _replace(owner: Any, name: str, make: Callable[[Function], Function]) -> None:
    """Only a release whose function has the parameters of ours."""
    theirs = getattr(owner, name, None)
    if theirs is None or hasattr(theirs, "is_inbounds_replacement"):
        return
    ours = make(theirs)
    if list(inspect.signature(theirs).parameters) == list(inspect.signature(ours).parameters):
        replace_method(owner, name, ours)


def patch(module: ModuleType) -> None:
    if module.__name__.startswith("mmcv."):
        _wrappers.patch(module)
        _replace(module, "multi_scale_deformable_attn_pytorch", _of_function)
    else:
        _replace(module, "multi_scale_deformable_attention", _of_function)
        _replace(getattr(module, "MultiScaleDeformableAttention", None), "forward", _of_method)
