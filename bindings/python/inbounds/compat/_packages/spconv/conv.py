"""The convolutions of spconv 1.x."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import nn

from inbounds.compat import _spconv1
from inbounds.compat._fallback import method

from ._shared import Window, for_axes, per_axis
from .modules import SparseModule

__all__ = [
    "SparseConv2d",
    "SparseConv3d",
    "SparseConvTranspose2d",
    "SparseConvTranspose3d",
    "SparseInverseConv2d",
    "SparseInverseConv3d",
    "SubMConv2d",
    "SubMConv3d",
]


class SparseConvolution(Window, SparseModule):
    def __init__(
        self,
        ndim: int,
        in_channels: int,
        out_channels: int,
        kernel_size: Any = 3,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        subm: bool = False,
        output_padding: Any = 0,
        transposed: bool = False,
        inverse: bool = False,
        indice_key: Any = None,
        fused_bn: bool = False,
        use_hash: bool = False,
        algo: Any = None,
    ) -> None:
        super().__init__()
        if groups != 1:
            raise AssertionError(f"groups is {groups}; it must be 1")
        self._set_window(ndim, kernel_size, stride, padding, dilation)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.subm, self.transposed, self.inverse = subm, transposed, inverse
        self.output_padding, self.indice_key = per_axis(ndim, output_padding), indice_key
        self.fused_bn, self.use_hash, self.algo = fused_bn, use_hash, algo
        self.conv1x1 = math.prod(self.kernel_size) == 1
        self.weight = nn.Parameter(torch.empty(*self.kernel_size, in_channels, out_channels))
        self.register_parameter("bias", nn.Parameter(torch.empty(out_channels)) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        # As upstream, this takes the weight's second axis for its input channels.
        nn.init.kaiming_uniform_(self.weight, a=math.sqrt(5))
        if self.bias is not None:
            bound = 1 / math.sqrt(self.in_channels * math.prod(self.kernel_size))
            nn.init.uniform_(self.bias, -bound, bound)

    forward = method("spconv.SparseConvolution.forward", _spconv1.convolution)


class _Strided(SparseConvolution):
    _kind: dict[str, Any] = {}

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        indice_key: Any = None,
        use_hash: bool = False,
        algo: Any = None,
    ) -> None:
        layer = in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias
        super().__init__(
            self._axes, *layer, indice_key=indice_key, use_hash=use_hash, algo=algo, **self._kind
        )


class _Submanifold(_Strided):
    _kind = {"subm": True}


class _Transposed(_Strided):
    _kind = {"transposed": True}


class _Inverse(SparseConvolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        indice_key: Any,
        bias: bool = True,
        algo: Any = None,
    ) -> None:
        layer = self._axes, in_channels, out_channels, kernel_size
        super().__init__(*layer, bias=bias, inverse=True, indice_key=indice_key, algo=algo)


SparseConv2d, SparseConv3d = for_axes(_Strided, "SparseConv", (2, 3))
SubMConv2d, SubMConv3d = for_axes(_Submanifold, "SubMConv", (2, 3))
SparseConvTranspose2d, SparseConvTranspose3d = for_axes(_Transposed, "SparseConvTranspose", (2, 3))
SparseInverseConv2d, SparseInverseConv3d = for_axes(_Inverse, "SparseInverseConv", (2, 3))
