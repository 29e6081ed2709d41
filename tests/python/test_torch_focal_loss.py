"""Sigmoid focal loss on PyTorch tensors, on the device that INBOUNDS_TEST_BACKEND names."""

import os
from functools import partial

import pytest
import torch
from torchvision import ops

import inbounds

DEVICE = torch.device("cuda:0" if os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu" else "cpu")
each_convention = pytest.mark.parametrize("labels", ["zero_based", "one_based"])


def classified(rows, classes, dtype, labels="zero_based"):
    torch.manual_seed(0)
    logits = (torch.randn(rows, classes) * 4).to(DEVICE, dtype).requires_grad_()
    return logits, torch.randint(-(labels == "one_based"), classes + 1, (rows,), device=DEVICE)


def of_torchvision(logits, targets, gamma, alpha, labels):
    one_based = labels == "one_based"
    one_hot = targets[:, None] == torch.arange(logits.shape[1], device=DEVICE) + one_based
    loss = ops.sigmoid_focal_loss(logits, one_hot.double(), alpha, gamma)
    return loss * (targets >= 0)[:, None] if one_based else loss


@each_convention
@pytest.mark.parametrize(("gamma", "alpha"), [(2, 0.25), (1.5, 0.6), (0, 0.5)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("summed", [False, True])
def test_loss_and_gradient_agree_with_torchvision(dtype, gamma, alpha, labels, summed):
    logits, targets = classified(301, 13, dtype, labels)
    wide = logits.detach().double().requires_grad_()
    ours = inbounds.sigmoid_focal_loss(logits, targets, gamma, alpha, labels=labels)
    expected = of_torchvision(wide, targets, gamma, alpha, labels)
    upstream = torch.randn_like(ours)
    for loss in (ours, expected):
        (loss if summed else loss * upstream).sum().backward()

    assert ours.dtype == logits.grad.dtype == dtype
    # torchvision loses small values to cancellation, and half precision to underflow.
    rtol, atol = (
        (1e-12, 1e-13) if dtype == torch.float64 else (max(torch.finfo(dtype).eps, 1e-5), 1e-7)
    )
    torch.testing.assert_close(ours.double(), expected, rtol=rtol, atol=atol)
    torch.testing.assert_close(logits.grad.double(), wide.grad, rtol=rtol, atol=atol)


@each_convention
@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_gradcheck(labels, gamma):
    logits, targets = classified(8, 3, torch.float64, labels)
    weight = torch.rand(3, device=DEVICE)
    loss = partial(inbounds.sigmoid_focal_loss, targets=targets, weight=weight, labels=labels)
    assert torch.autograd.gradcheck(partial(loss, gamma=gamma), logits, atol=1e-8, rtol=1e-6)


def test_targets_that_change_before_the_backward_pass_are_noticed():
    logits, targets = classified(4, 3, torch.float32)
    loss = inbounds.sigmoid_focal_loss(logits, targets).sum()
    targets.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_misuse_under_autograd():
    logits, targets = classified(4, 3, torch.float32)
    with pytest.raises(inbounds.Error, match="targets is a list"):
        inbounds.sigmoid_focal_loss(logits, targets.tolist())
    with pytest.raises(inbounds.Error, match="weight requires grad"):
        inbounds.sigmoid_focal_loss(logits, targets, weight=logits[0])
