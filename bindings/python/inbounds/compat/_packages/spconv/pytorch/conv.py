"""The convolutions of spconv 2.x."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import nn

from inbounds.compat import _spconv2
from inbounds.compat._fallback import method

from .._shared import for_axes, per_axis
from ._layer import AXES, Layer


class SparseConvolution(Layer):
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
        algo: Any = None,
        fp32_accum: bool | None = None,
        record_voxel_count: bool = False,
        act_type: Any = None,
        act_alpha: float = 0,
        act_beta: float = 0,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name)
        if groups != 1:
            raise AssertionError(f"groups is {groups}; it must be 1")
        self._set_window(ndim, kernel_size, stride, padding, dilation)
        self._set_options(subm, indice_key, algo, record_voxel_count and not inverse)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.transposed, self.inverse = transposed, inverse
        self.output_padding, self.fp32_accum = per_axis(ndim, output_padding), fp32_accum
        self.act_type, self.act_alpha, self.act_beta = act_type, act_alpha, act_beta
        self.conv1x1 = math.prod(self.kernel_size) == 1 and (subm or math.prod(self.stride) == 1)
        if self.conv1x1 and not subm and any(self.padding):
            raise AssertionError(f"padding is {padding}; with one tap and no stride it must be 0")
        self.weight_shape = [out_channels, *self.kernel_size, in_channels]
        self.weight = nn.Parameter(torch.empty(self.weight_shape, device=device, dtype=dtype))
        added = nn.Parameter(self.weight.new_empty(out_channels)) if bias else None
        self.register_parameter("bias", added)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(self.in_channels * math.prod(self.kernel_size))
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                nn.init.uniform_(parameter, -bound, bound)

    def is_inverseable(self) -> bool:
        return self.indice_key is not None and not self.subm

    forward = method("spconv.SparseConvolution.forward", _spconv2.convolution)


class _Strided(SparseConvolution):
    _is_transposed = False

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
        algo: Any = None,
        fp32_accum: bool | None = None,
        record_voxel_count: bool = False,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
    ) -> None:
        layer = in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias
        super().__init__(
            self._axes,
            *layer,
            transposed=self._is_transposed,
            indice_key=indice_key,
            algo=algo,
            fp32_accum=fp32_accum,
            record_voxel_count=record_voxel_count,
            name=name,
        )


class _Transposed(_Strided):
    _is_transposed = True


class _Submanifold(SparseConvolution):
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
        algo: Any = None,
        fp32_accum: bool | None = None,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
    ) -> None:
        layer = in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias
        options = {"indice_key": indice_key, "algo": algo, "fp32_accum": fp32_accum, "name": name}
        super().__init__(self._axes, *layer, subm=True, **options)


class _Inverse(SparseConvolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        indice_key: Any,
        bias: bool = True,
        algo: Any = None,
        fp32_accum: bool | None = None,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
    ) -> None:
        layer = self._axes, in_channels, out_channels, kernel_size
        options = {"indice_key": indice_key, "algo": algo, "fp32_accum": fp32_accum, "name": name}
        super().__init__(*layer, bias=bias, inverse=True, **options)


SparseConv1d, SparseConv2d, SparseConv3d, SparseConv4d = for_axes(_Strided, "SparseConv", AXES)
SubMConv1d, SubMConv2d, SubMConv3d, SubMConv4d = for_axes(_Submanifold, "SubMConv", AXES)
SparseConvTranspose1d, SparseConvTranspose2d, SparseConvTranspose3d, SparseConvTranspose4d = (
    for_axes(_Transposed, "SparseConvTranspose", AXES)
)
SparseInverseConv1d, SparseInverseConv2d, SparseInverseConv3d, SparseInverseConv4d = for_axes(
    _Inverse, "SparseInverseConv", AXES
)

__all__ = [name for name in dir() if name.startswith(("Sparse", "SubM")) and name.endswith("d")]
