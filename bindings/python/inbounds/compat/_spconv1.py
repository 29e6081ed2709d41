"""The layers of spconv 1.x, and of mmcv's copy of it, as methods for their classes or for ours.

Their weights are [*kernel, I, O], and all tensors of a pass share one `indice_dict`.
"""

from __future__ import annotations

import math
import warnings
from types import ModuleType
from typing import Any

import torch

from . import _sparse_pool, _sparse_tensor
from ._fallback import Uncovered, replace_method
from ._sparse_layer import LayerMap, output_shape
from ._sparse_pairs import by_tap, convolve, has_centre, with_identity
from ._sparse_tensor import Place, copied, lengths, move, row_count
from ._upstream import Tensor


def _output(x: Any, features: Tensor, place: Place, spatial_shape: Any) -> Any:
    out = copied(x)
    out.features = features
    move(out, place, spatial_shape)
    return out


def _new_map(layer: Any, x: Any) -> LayerMap:
    return LayerMap(layer, x, not layer.subm or has_centre(layer.kernel_size, layer.dilation))


def _weight_for(layer: Any, found: LayerMap) -> Tensor:
    """A key is reused whatever the kernel, and the weights of trained models depend on that."""
    if layer.kernel_size == found.ksize or list(layer.kernel_size) == list(found.ksize):
        return layer.weight.movedim(-1, 0)
    taps, own_taps = math.prod(found.ksize), math.prod(layer.kernel_size)
    clash = f"indice_key {layer.indice_key!r} has kernels of {found.ksize} and {layer.kernel_size}"
    if layer.inverse and own_taps != taps:
        raise AssertionError(clash)
    if own_taps < taps:
        raise IndexError(clash)
    warnings.warn(f"{clash}; as upstream, the second uses the first's {taps} taps", stacklevel=2)
    return by_tap(layer.weight, taps)


def convolution(self: Any, input: Any) -> Any:
    if self.conv1x1:
        out = copied(input)
        out.features = torch.mm(input.features, self.weight.flatten(0, -2))
        if self.bias is not None:
            out.features += self.bias
        return out
    key = self.indice_key
    found = None if key is None else input.indice_dict.get(key)
    if found is None:
        if self.inverse:
            raise AssertionError(f"no earlier layer has the indice_key {key!r}")
        found = _new_map(self, input)
        if self.subm and not has_centre(self.kernel_size, self.dilation):
            found.map = with_identity(found.map)
        if key is not None:
            input.indice_dict[key] = found
        shape = found.out_spatial_shape
    elif not isinstance(found, LayerMap):
        raise Uncovered("for pairs that another layer has stored")
    elif self.subm:
        shape = input.spatial_shape
    elif self.inverse:
        shape = found.spatial_shape
    else:
        shape = output_shape(self, lengths(input.spatial_shape))
    made, place = (found.map.inverse(), found.old) if self.inverse else (found.map, found.new)
    features = convolve(made, input.features, _weight_for(self, found), self.bias)
    return _output(input, features, place, shape)


def max_pool(self: Any, input: Any) -> Any:
    found = _new_map(self, input)
    features = _sparse_pool.maximum(input.features, found.map)
    return _output(input, features, found.new, found.out_spatial_shape)


def sparity(x: Any) -> Any:
    return row_count(x) / math.prod(lengths(x.spatial_shape)) / x.batch_size


def sequence(self: Any, input: Any, sparse_module: Any, sparse_tensor: Any) -> Any:
    for name, module in self._modules.items():
        if isinstance(module, sparse_module):
            # The tables of spconv 1.2 pass lists of tensors.
            if isinstance(input, sparse_tensor):
                self._sparity_dict[name] = sparity(input)
            input = module(input)
        elif not isinstance(input, sparse_tensor):
            input = module(input)
        elif row_count(input):
            input.features = module(input.features)
    return input


def _their_convolution(self: Any, input: Any) -> Any:
    """Releases disagree on these layers, so each keeps its own."""
    is_off_centre = self.subm and not has_centre(self.kernel_size, self.dilation)
    if self.conv1x1 or is_off_centre or self.__dict__.get("fused_bn"):
        raise Uncovered
    return convolution(self, input)


def patch_classes(tensor: Any, modules: ModuleType, conv: ModuleType, pool: ModuleType) -> None:
    """Changes the classes of a real package."""
    tensor.indices = _sparse_tensor.indices
    replace_method(tensor, "dense", _sparse_tensor.dense)
    replace_method(conv.SparseConvolution, "forward", _their_convolution)
    replace_method(pool.SparseMaxPool, "forward", max_pool)
    replace_method(
        modules.SparseSequential,
        "forward",
        lambda self, input: sequence(self, input, modules.SparseModule, tensor),
    )


def patch(ops: ModuleType) -> None:
    """Spares the layers of `mmcv.ops` the trip through pairs, and its waits for the GPU."""
    # Early releases have no sparse layers.
    if hasattr(ops, "sparse_conv"):
        patch_classes(ops.SparseConvTensor, ops.sparse_modules, ops.sparse_conv, ops.sparse_pool)
