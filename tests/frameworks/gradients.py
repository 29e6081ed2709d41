"""Compares two functions by their results and gradients."""

import torch
from torch.testing import assert_close


def normal(device, *shape, dtype=torch.float64):
    return torch.randn(shape).to(device, dtype).requires_grad_()


def with_gradients(function, *arguments):
    out = function(*arguments)
    sources = [it for it in arguments if getattr(it, "requires_grad", False)]
    upstream = torch.arange(out.numel(), device=out.device).cos().view_as(out).to(out.dtype)
    return out, torch.autograd.grad(out, sources, upstream)


def assert_same(ours, theirs, *arguments, **tolerance):
    expected = with_gradients(theirs, *arguments)
    assert_close(with_gradients(ours, *arguments), expected, equal_nan=True, **tolerance)
