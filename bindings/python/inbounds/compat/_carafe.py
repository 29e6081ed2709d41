"""CARAFE in mmcv and mmdetection 1.x. The tensors that start with r are upstream's scratch."""

from __future__ import annotations

from typing import Any

import inbounds

from ._derivatives import gradient
from ._fallback import Uncovered, by_name
from ._outputs import check_shape, store
from ._upstream import Tensor


def _check(features: Tensor, masks: Tensor, side: int, groups: int, scale: int) -> None:
    """The library takes the groups and the scale from the shapes."""
    if list(masks.shape[1:]) != [groups * side * side, *(scale * it for it in features.shape[2:])]:
        raise Uncovered("for masks that do not match its sizes")


def reassemble(
    features: Tensor, masks: Tensor, side: int, groups: int, scale: int, *_: Any
) -> Tensor:
    _check(features, masks, side, groups, scale)
    return inbounds.carafe(features, masks.to(features.dtype), side)


def carafe_naive_forward(
    features: Tensor,
    masks: Tensor,
    output: Tensor,
    kernel_size: int,
    group_size: int,
    scale_factor: int,
) -> None:
    store("output", output, reassemble(features, masks, kernel_size, group_size, scale_factor))


@gradient("top_grad", "features", "masks", into="bottom_grad")
def carafe_naive_backward(
    top_grad: Tensor,
    features: Tensor,
    masks: Tensor,
    bottom_grad: Tensor,
    mask_grad: Tensor,
    kernel_size: int,
    group_size: int,
    scale_factor: int,
) -> None:
    _check(features, masks, kernel_size, group_size, scale_factor)
    check_shape("mask_grad", mask_grad, masks.shape)
    of_features, of_masks = inbounds.carafe_backward(features, masks, top_grad, kernel_size)
    store("bottom_grad", bottom_grad, of_features)
    mask_grad.copy_(of_masks)


def carafe_forward(
    features: Tensor,
    masks: Tensor,
    rfeatures: Tensor,
    routput: Tensor,
    rmasks: Tensor,
    output: Tensor,
    kernel_size: int,
    group_size: int,
    scale_factor: int,
) -> None:
    """The backward pass gets the features only through `rfeatures`."""
    check_shape("rfeatures", rfeatures, features.shape)
    carafe_naive_forward(features, masks, output, kernel_size, group_size, scale_factor)
    rfeatures.copy_(features)


@gradient("top_grad", "rfeatures", "masks", into="bottom_grad")
def carafe_backward(
    top_grad: Tensor,
    rfeatures: Tensor,
    masks: Tensor,
    rtop_grad: Tensor,
    rbottom_grad_hs: Tensor,
    rbottom_grad: Tensor,
    rmask_grad: Tensor,
    bottom_grad: Tensor,
    mask_grad: Tensor,
    kernel_size: int,
    group_size: int,
    scale_factor: int,
) -> None:
    sizes = kernel_size, group_size, scale_factor
    carafe_naive_backward(top_grad, rfeatures, masks, bottom_grad, mask_grad, *sizes)


FUNCTIONS = by_name(carafe_naive_forward, carafe_naive_backward, carafe_forward, carafe_backward)
