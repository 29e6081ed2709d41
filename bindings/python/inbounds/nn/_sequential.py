"""A chain of sparse layers and of PyTorch's own."""

from __future__ import annotations

import copy
from typing import Any

import torch
from torch import nn

from .._error import Error
from ._convolutions import FUSED_PARTS, Convolution
from ._module import Module, check_input
from ._norm import BatchNorm
from ._row_wise import uses_batch_statistics
from ._tensor import SparseTensor

_NORMS = BatchNorm, nn.BatchNorm1d, nn.SyncBatchNorm


class Sequential(Module, nn.Sequential):  # type: ignore[misc]
    """`torch.nn.Sequential`. A child that is no `inbounds.nn.Module` is applied to the features."""

    def forward(self, x: SparseTensor) -> SparseTensor:
        check_input(x)
        for child in self:
            if child is None:
                continue
            # `torch.compile` wraps a module in one of another class.
            inner = child._modules.get("_orig_mod", child)
            if not isinstance(inner, Module):
                x = x.apply(child)
            elif isinstance(inner, Convolution) and inner._is_fused:
                x = child(x, _is_in_chain=True)
            else:
                x = child(x)
        return x

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and any(getattr(it, "_is_fused", False) for it in self):
            children, kept = list(self), range(len(self))[index]
            # A None stands for a layer that the convolution before it has taken over.
            for after in range(1, len(children)):
                if children[after] is None and (after in kept) != (after - 1 in kept):
                    raise Error(FUSED_PARTS)
        return super().__getitem__(index)

    def fused(self) -> Sequential:
        """A copy for inference, in which each convolution's kernel also does the batch norm and the
        ReLU that follow it in a `Sequential`. Later changes to this model do not reach the copy.
        """
        model = copy.deepcopy(self)
        for chain in [it for it in model.modules() if type(it).forward is Sequential.forward]:
            _fuse(chain._modules)
        return model


def _fuse(children: dict[str, Any]) -> None:
    """Leaves None in the place of a layer that a convolution has taken over.

    Layers with hooks stay apart, since the hooks would see other values, or none.
    """
    last = None
    for name, child in list(children.items()):
        if child is None:
            continue
        if _has_hooks(child):
            last = None
        elif isinstance(child, Convolution) and type(child).forward is Convolution.forward:
            # The same layer may also stand elsewhere, before other layers.
            last = children[name] = copy.deepcopy(child)
        elif last is None or last.relu:
            last = None
        elif type(child) is nn.ReLU:
            last.relu = last._is_fused = True
            children[name] = None
        elif type(child) in _NORMS:
            _absorb(last, child)
            last._is_fused = True
            children[name] = None
        else:
            last = None


def _has_hooks(module: nn.Module) -> bool:
    kinds = "forward", "forward_pre", "backward", "backward_pre"
    return any(getattr(module, f"_{kind}_hooks", None) for kind in kinds)


def _absorb(layer: Convolution, norm: nn.BatchNorm1d) -> None:
    if uses_batch_statistics(norm):
        raise Error("a batch norm uses each batch's statistics, so it cannot be fused; call eval()")
    if norm.num_features != layer.out_channels:
        raise Error(f"a batch norm of {norm.num_features} channels follows {layer}")
    dtype = torch.promote_types(layer.weight.dtype, torch.float32)

    def wide(values: Any, unless: float) -> Any:
        return unless if values is None else values.detach().to(dtype)

    factor = wide(norm.weight, 1) * torch.rsqrt(wide(norm.running_var, 1) + norm.eps)
    bias = (wide(layer.bias, 0) - wide(norm.running_mean, 0)) * factor + wide(norm.bias, 0)
    layer.scale = wide(layer.scale, 1) * factor
    layer.bias = nn.Parameter(bias, layer.weight.requires_grad)
