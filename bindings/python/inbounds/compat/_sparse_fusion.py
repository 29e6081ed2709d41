"""Runs a convolution, an inference batch norm and a ReLU as one kernel, where nothing can tell.

The kernel reads the norm's own tensors in each call, so it follows every edit of them.
"""

from __future__ import annotations

import inspect
from typing import Any

import torch
from torch import nn
from torch.nn.modules import module as hooks

from inbounds import SparseMap

from .._dispatch import is_recorded
from .._generated.calls import sparse_conv_batch_norm
from .._operators.sparse.conv import narrowed
from .._pytorch.autograd import is_any_tracked
from ._fallback import Uncovered, count
from ._upstream import Tensor

# `is_inference` has seen to the routing.
_conv_batch_norm = inspect.unwrap(sparse_conv_batch_norm)


def is_unobserved(module: Any) -> bool:
    """Whether calling it would only run its class's `forward`."""
    state = module.__dict__
    return not (
        state["_forward_hooks"]
        or state["_forward_pre_hooks"]
        or "forward" in state
        or type(module).__call__ is not nn.Module.__call__
        or hooks._global_forward_hooks
        or hooks._global_forward_pre_hooks
    )


def is_fixed_norm(module: Any) -> bool:
    return (
        type(module) is nn.BatchNorm1d
        and not module.training
        and module._buffers.get("running_mean") is not None
        and is_unobserved(module)
    )


def is_relu(module: Any) -> bool:
    return type(module) is nn.ReLU and is_unobserved(module)


def is_inference(norm: Any, features: Tensor, weight: Tensor) -> bool:
    """Pruning and replicas keep a norm's parameters elsewhere."""
    own = norm._parameters
    return (
        "weight" in own
        and "bias" in own
        and not is_any_tracked(features, weight, own["weight"], own["bias"])
        and not is_recorded(torch)
    )


def convolve(
    made: SparseMap[Tensor],
    features: Tensor,
    weight: Tensor,
    norm: Any,
    residual: Tensor,
    has_relu: bool,
) -> Tensor:
    if (features.shape[0], weight.shape[1:-1]) != (made.input_rows, made.kernel):
        raise Uncovered
    count("spconv.SparseConvolution.forward, with its batch norm")
    own, statistics = norm._parameters, norm._buffers
    return _conv_batch_norm(
        narrowed(features),
        weight.flatten(1, -2),
        made.links,
        statistics["running_mean"],
        statistics["running_var"],
        norm.eps,
        made.order,
        own["weight"],
        own["bias"],
        residual,
        has_relu,
    )
