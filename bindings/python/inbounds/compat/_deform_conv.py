"""Deformable convolution as mmcv, detectron2, maskrcnn-benchmark and mmdetection 1.x have it.

They all descend from one extension. The first version passes its sizes as width and then height.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import torch
from torch.nn.modules.utils import _pair

import inbounds

from ._derivatives import gradient
from ._fallback import Uncovered, by_name, is_eager
from ._outputs import store
from ._upstream import Tensor


class Geometry(NamedTuple):
    stride: Any
    padding: Any
    dilation: Any
    groups: int
    offset_groups: int

    def check(self, input: Tensor, weight: Tensor) -> None:
        """The library takes the groups from the shapes."""
        if input.ndim != 4 or weight.ndim != 4 or input.shape[1] != self.groups * weight.shape[1]:
            raise Uncovered("for shapes that do not match its groups")

    def samples_shape(self, input: Tensor, weight: Tensor, steps: int) -> tuple[int, ...]:
        axes = zip(input.shape[2:], weight.shape[2:], *map(_pair, self[:3]))
        sides = [(n + 2 * pad - gap * (k - 1) - 1) // step + 1 for n, k, step, pad, gap in axes]
        if min(sides) < 1:
            raise Uncovered("for an input that is smaller than the kernel")
        return (
            input.shape[0],
            steps * self.offset_groups * weight.shape[2] * weight.shape[3],
            *sides,
        )


def _leading(samples: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The second version reads each image's first elements in any shape, as DyHead needs."""
    if samples.shape == shape:
        return samples
    count = shape[1] * shape[2] * shape[3]
    if len(samples) < shape[0] or samples.flatten(1).shape[1] < count:
        raise RuntimeError(
            f"offsets or a mask of shape {list(samples.shape)} must be {list(shape)}"
        )
    return samples.flatten(1)[: shape[0], :count].view(shape)


def _samples(
    input: Tensor, offset: Tensor, mask: Tensor, weight: Tensor, geometry: Geometry
) -> tuple[Tensor, Tensor]:
    geometry.check(input, weight)
    shape = geometry.samples_shape(input, weight, 2)
    if mask is not None:
        return _leading(offset, shape), _leading(mask, (shape[0], shape[1] // 2, *shape[2:]))
    if offset.shape != shape:
        raise RuntimeError(f"offset has shape {list(offset.shape)}; it must be {list(shape)}")
    return offset, None


def _convolve(
    input: Tensor, offset: Tensor, mask: Tensor, weight: Tensor, bias: Tensor, geometry: Geometry
) -> Tensor:
    """mmcv casts every tensor to the offsets' dtype. The library rounds the weight itself."""
    dtype = offset.dtype
    if weight.dtype == torch.float64 != dtype:
        weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    offset, mask = _samples(
        input, offset, None if mask is None else mask.to(dtype), weight, geometry
    )
    return inbounds.deform_conv(input.to(dtype), offset, weight, mask, bias, *geometry[:3], True)


def first_version(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    offset_groups: int = 1,
    im2col_step: Any = None,
) -> Tensor:
    """Upstream refuses a batch that the step does not divide. We need no step."""
    geometry = Geometry(stride, padding, dilation, groups, offset_groups)
    return _convolve(input, offset, None, weight, None, geometry)


def first_version_of_mmcv(*arguments: Any) -> Tensor:
    """Its ninth argument is a bias, which must be False."""
    if arguments[8:9] and arguments[8] is not False:
        raise Uncovered
    return first_version(*arguments[:8], *arguments[9:])


def second_version(
    input: Tensor,
    offset: Tensor,
    mask: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    offset_groups: int = 1,
) -> Tensor:
    geometry = Geometry(stride, padding, dilation, groups, offset_groups)
    return _convolve(input, offset, mask, weight, bias, geometry)


def with_own_samples(self: Any, x: Tensor) -> Tensor:
    """For mmcv's layer, which copies the offsets that it predicts. The library takes a view."""
    if not is_eager():
        raise Uncovered
    predicted = self.conv_offset(x)
    offset, logits = predicted.split(2 * -(-predicted.shape[1] // 3), 1)
    geometry = self.stride, self.padding, self.dilation, self.groups, self.deform_groups
    # A user may have changed this function.
    convolve = sys.modules["mmcv.ops.modulated_deform_conv"].modulated_deform_conv2d
    return convolve(x, offset, logits.sigmoid(), self.weight, self.bias, *geometry)


def _gradients(
    input: Tensor,
    offset: Tensor,
    mask: Tensor,
    weight: Tensor,
    grad: Tensor,
    geometry: Geometry,
    *wanted: bool,
) -> Any:
    offset, mask = _samples(input, offset, mask, weight, geometry)
    given: Any = [input, offset, weight, grad, mask, *geometry[:3], True, *wanted]
    return inbounds.deform_conv_backward(*given)


def deform_conv_forward(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    output: Tensor,
    columns: Tensor,
    ones: Tensor,
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    dilationW: int,
    dilationH: int,
    group: int,
    deformable_group: int,
    im2col_step: int,
) -> None:
    geometry = Geometry((dH, dW), (padH, padW), (dilationH, dilationW), group, deformable_group)
    store("output", output, _convolve(input, offset, None, weight, None, geometry))


@gradient("input", "offset", "gradOutput", "weight", into="gradInput")
def deform_conv_backward_input(
    input: Tensor,
    offset: Tensor,
    gradOutput: Tensor,
    gradInput: Tensor,
    gradOffset: Tensor,
    weight: Tensor,
    columns: Tensor,
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    dilationW: int,
    dilationH: int,
    group: int,
    deformable_group: int,
    im2col_step: int,
) -> None:
    geometry = Geometry((dH, dW), (padH, padW), (dilationH, dilationW), group, deformable_group)
    wanted = True, True, False, False, False
    found = _gradients(input, offset, None, weight, gradOutput, geometry, *wanted)
    store("gradOffset", gradOffset, found[1])
    gradInput.add_(found[0])


@gradient("input", "offset", "gradOutput", into="gradWeight")
def deform_conv_backward_parameters(
    input: Tensor,
    offset: Tensor,
    gradOutput: Tensor,
    gradWeight: Tensor,
    columns: Tensor,
    ones: Tensor,
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    dilationW: int,
    dilationH: int,
    group: int,
    deformable_group: int,
    scale: float,
    im2col_step: int,
) -> None:
    """This gradient does not depend on the weight, so any tensor of its shape stands for that."""
    geometry = Geometry((dH, dW), (padH, padW), (dilationH, dilationW), group, deformable_group)
    wanted = False, False, True, False, False
    found = _gradients(input, offset, None, gradWeight, gradOutput, geometry, *wanted)
    gradWeight.add_(found[2], alpha=scale)


def modulated_deform_conv_forward(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    ones: Tensor,
    offset: Tensor,
    mask: Tensor,
    output: Tensor,
    columns: Tensor,
    kernel_h: int,
    kernel_w: int,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    group: int,
    deformable_group: int,
    with_bias: bool,
) -> None:
    steps = (stride_h, stride_w), (pad_h, pad_w), (dilation_h, dilation_w)
    geometry, bias = Geometry(*steps, group, deformable_group), bias if with_bias else None
    store("output", output, _convolve(input, offset, mask, weight, bias, geometry))


@gradient("input", "weight", "offset", "mask", "grad_output", into="grad_input")
def modulated_deform_conv_backward(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    ones: Tensor,
    offset: Tensor,
    mask: Tensor,
    columns: Tensor,
    grad_input: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    grad_offset: Tensor,
    grad_mask: Tensor,
    grad_output: Tensor,
    kernel_h: int,
    kernel_w: int,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    group: int,
    deformable_group: int,
    with_bias: bool,
) -> None:
    """Upstream overwrites the gradients of the offsets and the mask, and adds to the others."""
    steps = (stride_h, stride_w), (pad_h, pad_w), (dilation_h, dilation_w)
    geometry, wanted = Geometry(*steps, group, deformable_group), [True] * 4 + [bool(with_bias)]
    of_input, of_offset, of_weight, of_mask, of_bias = _gradients(
        input, offset, mask, weight, grad_output, geometry, *wanted
    )
    for out, found in (grad_offset, of_offset), (grad_mask, of_mask):
        # A tensor of another shape must be packed, or its leading elements would be a copy.
        own = out if out.shape == found.shape else _leading(out.view(len(out), -1), found.shape)
        own.copy_(found)
    grad_input.add_(of_input)
    grad_weight.add_(of_weight)
    if with_bias:
        grad_bias.add_(of_bias)


FUNCTIONS = by_name(
    deform_conv_forward,
    deform_conv_backward_input,
    deform_conv_backward_parameters,
    modulated_deform_conv_forward,
    modulated_deform_conv_backward,
)
