"""The layers of spconv 2.2 and later, as methods for its classes or for ours.

Their weights are [O, *kernel, I], and each layer's output has its own `indice_dict`.
"""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

import torch

from .._error import Error
from .._pytorch.layers import weight_and_bias
from . import _sparse_fusion, _sparse_pool, _sparse_tensor, _upstream
from ._fallback import METHODS, Function, Uncovered, raise_unless_refusal, replace_method
from ._sparse_layer import LayerMap
from ._sparse_tensor import Place, copied, move, place_of, row_count
from ._upstream import Tensor

MOST_ROWS = "max_num_voxels_during_training"
# The `_conv_forward` of a real spconv.
_REAL_STEPS: set[Function] = set()


def replace_feature(self: Any, feature: Tensor) -> Any:
    out = copied(self)
    state = out.__dict__
    state["_features"], state["spatial_shape"] = feature, list(state["spatial_shape"])
    return out


def _features_of(x: Any) -> Tensor:
    features = x.__dict__.get("_features")
    if not isinstance(features, torch.Tensor) or features.is_quantized or x.benchmark:
        raise Uncovered("for quantized tensors, benchmark=True or torch.fx")
    return features


def _overrides_steps(layer: Any) -> bool:
    """Whether a subclass has its own version of what upstream's `forward` would call."""
    own = getattr(type(layer), "_conv_forward", None)
    return own is not None and own not in _REAL_STEPS


def _check_reuse(layer: Any, x: Any, found: LayerMap) -> None:
    key = layer.indice_key
    if not (layer.subm if found.is_subm else layer.inverse):
        raise AssertionError(
            f"indice_key {key!r} is taken. Submanifold layers may share one, and an inverse layer "
            "takes that of a strided one"
        )
    theirs = found.ksize, list(found.out_spatial_shape)
    own = layer.kernel_size, list(x.spatial_shape)
    if own != theirs:
        raise ValueError(f"indice_key {key!r} has the kernel and the shape {theirs}, not {own}")
    if place_of(x).cells is not found.new.cells and row_count(x) != len(found.new.cells):
        raise ValueError(f"indice_key {key!r} has {len(found.new.cells)} rows, not {row_count(x)}")
    if layer.subm and layer.dilation != found.dilation:
        raise ValueError(f"indice_key {key!r} has dilation {found.dilation}, not {layer.dilation}")


def _new_map(layer: Any, x: Any, keyed: dict[Any, Any]) -> LayerMap:
    found = LayerMap(layer, x)
    if layer.indice_key is not None:
        keyed[layer.indice_key] = found
    most_rows = layer._buffers.get(MOST_ROWS)
    if most_rows is not None:
        most_rows.clamp_(min=len(found.new.cells))
    return found


def _output(x: Any, features: Tensor, place: Place, shape: Any, keyed: dict[Any, Any]) -> Any:
    out = copied(x)
    state = out.__dict__
    state["_features"], state["indice_dict"] = features, keyed
    move(out, place, list(shape))
    return out


def _activation(layer: Any) -> Any:
    """A program sets `act_type`, one of cumm's enumeration, to fuse a layer for inference.

    Its member for no activation is true, but has the number 0.
    """
    kind = layer.__dict__.get("act_type")
    return kind if kind and int(kind) else None


def _activated(layer: Any, features: Tensor) -> Tensor:
    kind = _activation(layer)
    if kind is None:
        return features
    if kind.name == "LeakyReLU":
        return torch.nn.functional.leaky_relu(features, layer.act_alpha)
    return getattr(torch, kind.name.lower())(features)


def _step(layer: Any, x: Any) -> tuple[Any, Place, Any, dict[Any, Any]]:
    """A convolution's map, and its output's place, shape and `indice_dict`."""
    keyed = x.indice_dict.copy()
    found = keyed.get(layer.indice_key)
    if found is None:
        if layer.inverse:
            raise AssertionError(f"no earlier layer has the indice_key {layer.indice_key!r}")
        found = _new_map(layer, x, keyed)
    elif isinstance(found, LayerMap):
        _check_reuse(layer, x, found)
    else:
        raise Uncovered("for pairs that another layer has stored")
    if layer.inverse:
        made, place, shape = found.map.inverse(), found.old, found.spatial_shape
    else:
        made, place, shape = found.map, found.new, found.out_spatial_shape
    return made, place, shape, keyed


def convolution(self: Any, input: Any, add_input: Any = None) -> Any:
    features, (weight, bias) = _features_of(input), weight_and_bias(self)
    if _overrides_steps(self):
        raise Uncovered("for a subclass with its own _conv_forward")
    if features.shape[1] != self.in_channels:
        raise AssertionError(f"the input has {features.shape[1]} channels, not {self.in_channels}")
    if self.conv1x1:
        # Upstream reads these [O, I] numbers as [I, O], and trained weights depend on that.
        features = torch.mm(features, weight.reshape(self.in_channels, self.out_channels))
        if bias is not None:
            features += bias
        return replace_feature(input, features)
    made, place, shape, keyed = _step(self, input)
    features = _activated(self, made.conv(features, weight, bias=bias))
    if add_input is not None:
        features = _activated(self, features + add_input.features)
    return _output(input, features, place, shape, keyed)


def _pool(layer: Any, x: Any, reduce: Function) -> Any:
    features, keyed = _features_of(x), x.indice_dict.copy()
    if layer.indice_key in keyed:
        kind = AssertionError if _upstream.is_on_gpu(features) else ValueError
        raise kind(f"indice_key {layer.indice_key!r} is taken")
    found = _new_map(layer, x, keyed)
    return _output(x, reduce(features, found.map), found.new, found.out_spatial_shape, keyed)


def max_pool(self: Any, input: Any) -> Any:
    return _pool(self, input, _sparse_pool.maximum)


def average_pool(self: Any, input: Any) -> Any:
    return _pool(self, input, lambda features, made: made.pool(features, "mean"))


def is_plain_convolution(module: Any) -> bool:
    return (
        METHODS.get(type(module).forward) is convolution
        and not (module.conv1x1 or _activation(module))
        and not _overrides_steps(module)
        and _sparse_fusion.is_unobserved(module)
    )


def with_norm(layer: Any, x: Any, norm: Any, has_relu: bool, residual: Tensor = None) -> Any:
    """A convolution and the layers after it as one, or None if they must run apart."""
    weight, bias = weight_and_bias(layer)
    if bias is not None:
        return None
    try:
        features = _features_of(x)
        if not _sparse_fusion.is_inference(norm, features, weight):
            return None
        made, place, shape, keyed = _step(layer, x)
        features = _sparse_fusion.convolve(made, features, weight, norm, residual, has_relu)
    except (Uncovered, Error) as failure:
        # The separate layers then give upstream's exception, or its answer.
        raise_unless_refusal(failure)
        return None
    return _output(x, features, place, shape, keyed)


def sequence(self: Any, input: Any, is_sparse_module: Function, sparse_tensor: Any) -> Any:
    modules: list[Any] = [*self._modules.values(), None, None]
    position = 0
    while position < len(modules) - 2:
        module = modules[position]
        position += 1
        if not isinstance(input, sparse_tensor):
            input = module(input)
        elif is_sparse_module(module):
            fused, norm = None, modules[position]
            if _sparse_fusion.is_fixed_norm(norm) and is_plain_convolution(module):
                has_relu = _sparse_fusion.is_relu(modules[position + 1])
                fused = with_norm(module, input, norm, has_relu)
            if fused is None:
                input = module(input)
            else:
                input, position = fused, position + 1 + has_relu
        elif row_count(input):
            input = input.replace_feature(module(input._features))
    return input


def _hiding_our_maps(theirs: Function, position: int) -> Function:
    """For a real method whose argument at `position` is a tensor. It builds its own pairs."""

    @functools.wraps(theirs)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = list(args) if len(args) > position else [*args, kwargs.pop("input")]
        x = given[position]
        keyed = vars(x).get("indice_dict", {})
        foreign = {key: found for key, found in keyed.items() if not isinstance(found, LayerMap)}
        if len(foreign) == len(keyed):
            return theirs(*given, **kwargs)
        given[position] = copied(x)
        given[position].indice_dict = foreign
        out = theirs(*given, **kwargs)
        out.indice_dict = {**keyed, **out.indice_dict}
        return out

    return call


def patch_classes(real: ModuleType) -> None:
    """Changes the classes of a real `spconv.pytorch`."""
    tensor = real.SparseConvTensor
    if tensor.replace_feature is replace_feature:
        return
    tensor.indices, tensor.replace_feature = _sparse_tensor.indices, replace_feature
    replace_method(tensor, "dense", _sparse_tensor.dense)
    replace_method(
        real.SparseSequential,
        "forward",
        lambda self, input: sequence(self, input, real.modules.is_spconv_module, tensor),
    )
    for layer, forward in (
        (real.conv.SparseConvolution, convolution),
        (real.pool.SparseMaxPool, max_pool),
        (real.pool.SparseAvgPool, average_pool),
    ):
        layer.forward = _hiding_our_maps(layer.forward, 1)
        replace_method(layer, "forward", forward)
    # The layers of `spconv.pytorch.quantization` call this themselves.
    base: Any = getattr(real.conv, "SparseConvolutionBase", None)
    if hasattr(base, "_conv_forward"):
        base._conv_forward = _hiding_our_maps(base._conv_forward, 2)
        _REAL_STEPS.add(base._conv_forward)
