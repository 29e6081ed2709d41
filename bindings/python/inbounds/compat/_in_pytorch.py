"""The minor functions of `mmcv._ext`, in PyTorch. mmcv passes some arguments by these names."""

from __future__ import annotations

import torch

from ._derivatives import gradient
from ._fallback import by_name
from ._outputs import check_indices, store
from ._upstream import Tensor


def masked_im2col_forward(
    im: Tensor,
    mask_h_idx: Tensor,
    mask_w_idx: Tensor,
    col: Tensor,
    kernel_h: int,
    kernel_w: int,
    pad_h: int,
    pad_w: int,
) -> None:
    """A tap outside the image reads the border of zeros around it."""

    def taps(places: Tensor, kernel: int, pad: int, length: int) -> Tensor:
        steps = torch.arange(1 - pad, 1 - pad + kernel, device=places.device)
        return (steps[:, None] + places).clamp(0, length + 1)

    rows = taps(mask_h_idx, kernel_h, pad_h, im.shape[2])
    columns = taps(mask_w_idx, kernel_w, pad_w, im.shape[3])
    bordered = torch.nn.functional.pad(im[0], (1, 1, 1, 1))
    store("col", col, bordered[:, rows[:, None], columns].flatten(0, 2))


def masked_col2im_forward(
    col: Tensor,
    mask_h_idx: Tensor,
    mask_w_idx: Tensor,
    im: Tensor,
    height: int,
    width: int,
    channels: int,
) -> None:
    check_indices("mask_h_idx", mask_h_idx, height)
    check_indices("mask_w_idx", mask_w_idx, width)
    im.view(channels, height, width)[:, mask_h_idx, mask_w_idx] = col.to(im.dtype)


def _of_targets(softmax: Tensor, target: Tensor, weight: Tensor, alpha: float) -> Tensor:
    """Each row's class, its probability and logarithm, and its factor. A negative class is 0."""
    classes = target.clamp(min=0)
    check_indices("target", classes, softmax.shape[1])
    wide = torch.promote_types(softmax.dtype, torch.float32)
    chance = softmax.gather(1, classes[:, None])[:, 0].to(wide)
    factor = alpha * weight[classes].to(wide) if weight.numel() else alpha
    return classes, chance, chance.clamp(min=torch.finfo(torch.float32).tiny).log(), factor


def softmax_focal_loss_forward(
    input: Tensor, target: Tensor, weight: Tensor, output: Tensor, gamma: float, alpha: float
) -> None:
    """`input` holds probabilities."""
    _, chance, logarithm, factor = _of_targets(input, target, weight, alpha)
    store(
        "output", output, (-factor * (1 - chance) ** gamma * logarithm).masked_fill(target < 0, 0)
    )


@gradient("input", "weight", into="grad_input")
def softmax_focal_loss_backward(
    input: Tensor,
    target: Tensor,
    weight: Tensor,
    buff: Tensor,
    grad_input: Tensor,
    gamma: float,
    alpha: float,
) -> None:
    """The gradient of the logits."""
    classes, chance, logarithm, factor = _of_targets(input, target, weight, alpha)
    slope = gamma * (1 - chance) ** (gamma - 1) * chance * logarithm - (1 - chance) ** gamma
    store("buff", buff, (factor * slope).masked_fill(target < 0, 0))
    is_target = torch.arange(input.shape[1], device=input.device) == classes[:, None]
    found = (factor * slope)[:, None] * (is_target.to(input.dtype) - input)
    store("grad_input", grad_input, found.masked_fill(target[:, None] < 0, 0))


# Batch norm's tensors are [N, C, pixels], and its statistics float32 [C].
_OVER = 0, 2


def sync_bn_forward_mean(input: Tensor, mean: Tensor) -> None:
    store("mean", mean, input.float().mean(_OVER))


def sync_bn_forward_var(input: Tensor, mean: Tensor, var: Tensor) -> None:
    store("var", var, (input - mean[:, None]).square().mean(_OVER))


def sync_bn_forward_output(
    input: Tensor,
    mean: Tensor,
    var: Tensor,
    weight: Tensor,
    bias: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    norm: Tensor,
    std: Tensor,
    output: Tensor,
    eps: float,
    momentum: float,
    group_size: int,
) -> None:
    store("std", std, (var + eps).sqrt())
    store("norm", norm, (input - mean[:, None]) / std[:, None])
    store("output", output, norm * weight[:, None] + bias[:, None] if weight.numel() else norm)
    if running_mean.numel():
        count, momentum = len(input) * input.shape[2] * group_size, float(momentum)
        running_mean.lerp_(mean, momentum)
        running_var.lerp_(var * count / (count - 1) if count > 1 else var, momentum)


@gradient("grad_output", "norm", into="grad_weight")
def sync_bn_backward_param(
    grad_output: Tensor, norm: Tensor, grad_weight: Tensor, grad_bias: Tensor
) -> None:
    store("grad_weight", grad_weight, (grad_output * norm).sum(_OVER))
    store("grad_bias", grad_bias, grad_output.float().sum(_OVER))


@gradient("grad_output", "weight", "norm", into="grad_input")
def sync_bn_backward_data(
    grad_output: Tensor,
    weight: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    norm: Tensor,
    std: Tensor,
    grad_input: Tensor,
) -> None:
    shared = (grad_weight[:, None] * norm + grad_bias[:, None]) / (len(norm) * norm.shape[2])
    store("grad_input", grad_input, (weight / std)[:, None] * (grad_output - shared))


FUNCTIONS = by_name(
    masked_im2col_forward,
    masked_col2im_forward,
    softmax_focal_loss_forward,
    softmax_focal_loss_backward,
    sync_bn_forward_mean,
    sync_bn_forward_var,
    sync_bn_forward_output,
    sync_bn_backward_param,
    sync_bn_backward_data,
)
