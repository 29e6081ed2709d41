"""Convolution layers. They differ only in how they find their map."""

from __future__ import annotations

import math
from typing import Hashable

import torch

from .._error import Error
from .._operators.sparse.geometry import along_axes, checked_length, dense_grid
from .._operators.sparse.map import PerAxis
from .._pytorch.layers import weight_and_bias
from ._module import Module, check_input, checked_kernel, described
from ._strided import Step, Strided
from ._tensor import SparseTensor, if_same_rows, placed

FUSED_PARTS = (
    "a convolution was fused with the layers after it, so they cannot run apart; "
    "call their whole Sequential, or do not fuse this part of the model"
)


class Convolution(Module):
    """Its state is `weight`, [O, *kernel, I], and maybe `bias`, [O]. That is a stored format."""

    # Whether `Sequential.fused` has given it the work of the layers after it.
    _is_fused = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        bias: bool,
        axes: int | None,
    ) -> None:
        super().__init__()
        self.in_channels = checked_length("in_channels", in_channels, 1)
        self.out_channels = checked_length("out_channels", out_channels, 1)
        self.kernel_size = checked_kernel(kernel_size, axes)
        shape = self.out_channels, *self.kernel_size, self.in_channels
        self.weight = torch.nn.Parameter(torch.empty(shape))
        self.register_parameter("bias", torch.nn.Parameter(torch.empty(shape[0])) if bias else None)
        # `Sequential.fused` sets these.
        self.register_buffer("scale", None)
        self.relu = False
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """With the distribution that a dense convolution starts from."""
        bound = (self.in_channels * math.prod(self.kernel_size)) ** -0.5
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                torch.nn.init.uniform_(parameter, -bound, bound)

    def forward(
        self, x: SparseTensor, residual: SparseTensor | None = None, *, _is_in_chain: bool = False
    ) -> SparseTensor:
        """`residual` has the output's cells, and is added within the same kernel."""
        if self._is_fused and not _is_in_chain:
            raise Error(FUSED_PARTS)
        check_input(x, len(self.kernel_size))
        links, sites, keyed = self._step(x)
        added = None
        if residual is not None:
            check_input(residual)
            added = if_same_rows(residual.padded_features, sites, residual.sites)
        weight, bias = weight_and_bias(self)
        features = links.conv(
            self._features_of(x),
            weight,
            scale=self._buffers["scale"],
            bias=bias,
            residual=added,
            relu=self.relu,
        )
        return placed(features, sites, keyed)

    def _features_of(self, x: SparseTensor) -> torch.Tensor:
        return x.padded_features

    def extra_repr(self) -> str:
        names = "kernel_size", "stride", "padding", "dilation", "output_padding", "key", "capacity"
        ending = ", bias=False" * (self.bias is None) + ", relu=True" * self.relu
        return f"{self.in_channels}, {self.out_channels}, {described(self, *names)}{ending}"


class SubmanifoldConv(Convolution):
    """A convolution whose window is centred on each input row, and whose output has those rows."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        *,
        dilation: PerAxis = 1,
        bias: bool = True,
        axes: int | None = None,
    ) -> None:
        """The kernel's sizes must be odd. The arguments are otherwise as for `Conv`."""
        super().__init__(in_channels, out_channels, kernel_size, bias, axes)
        if not all(size % 2 for size in self.kernel_size):
            raise Error(f"kernel_size is {kernel_size!r}; it must be odd, to have a centre")
        self.dilation = along_axes("dilation", dilation, len(self.kernel_size))

    def _step(self, x: SparseTensor) -> Step:
        sites, links = x.sites.owned_with_submanifold(self.kernel_size, self.dilation)
        return links, sites, x.keyed


class Conv(Strided, Convolution):
    """A dense convolution, at the cells whose window holds an input row."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        *,
        bias: bool = True,
        axes: int | None = None,
        key: Hashable = None,
        capacity: int | None = None,
    ) -> None:
        """The first arguments are those of `torch.nn.Conv3d`.

        Args:
            axes: 1 to 4. By default, the length of `kernel_size`, or 3 if that is a number.
            key: Names the layer, for an `InverseConv`.
            capacity: Pads the output to this many rows, so that the layer does not wait.
        """
        super().__init__(in_channels, out_channels, kernel_size, bias, axes)
        self._set_window(stride, padding, dilation, key, capacity)


class TransposedConv(Strided, Convolution):
    """A dense transposed convolution, at every cell that an input row reaches."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        *,
        output_padding: PerAxis = 0,
        bias: bool = True,
        axes: int | None = None,
        key: Hashable = None,
        capacity: int | None = None,
    ) -> None:
        """As for `Conv`. `output_padding` lengthens the output's grid."""
        super().__init__(in_channels, out_channels, kernel_size, bias, axes)
        self._set_window(stride, padding, dilation, key, capacity)
        self.output_padding = along_axes("output_padding", output_padding, len(self.stride), 0)

    def _step(self, x: SparseTensor) -> Step:
        grid = dense_grid(x.grid, self.kernel_size, self.stride, self.padding, self.dilation, True)
        longer = [length + more for length, more in zip(grid, self.output_padding)]
        return self._step_to(x, True, along_axes("the output's grid", longer, len(grid)))


class InverseConv(Convolution):
    """Goes back over the links of the earlier layer that has `key`, to that layer's input rows."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        *,
        key: Hashable,
        bias: bool = True,
        axes: int | None = None,
    ) -> None:
        """`kernel_size` must be that layer's. The arguments are otherwise as for `Conv`."""
        super().__init__(in_channels, out_channels, kernel_size, bias, axes)
        self.key = key

    def _step(self, x: SparseTensor) -> Step:
        if self.key not in x.keyed:
            raise Error(f"key is {self.key!r}, but the input has passed only {list(x.keyed)}")
        links, old_sites, _ = x.keyed[self.key]
        if links.kernel != self.kernel_size:
            theirs = f"the layer with key {self.key!r} has {links.kernel}"
            raise Error(f"kernel_size is {self.kernel_size}, but {theirs}")
        return links.inverse(), old_sites, x.keyed

    def _features_of(self, x: SparseTensor) -> torch.Tensor:
        rule = f"the input must have the rows that the layer with key {self.key!r} gave"
        return if_same_rows(x.padded_features, x.sites, x.keyed[self.key][2], rule)
