"""Rows for sigmoid focal loss, on the anchors that RetinaNet has for two 1333x800 images."""

from functools import partial

import torch
from torchvision import ops

import inbounds

from ..row import Row, Sweep, Trial, verify

ANCHORS = 403_200
ALPHA = 0.25
CALLS_PER_WAIT = 5
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def _inputs(rows, classes, dtype, foreground, device):
    generator = torch.Generator(device).manual_seed(0)
    random = {"generator": generator, "device": device}
    logits = (torch.randn(rows, classes, **random) * 2 - 4).to(dtype)
    targets = torch.randint(classes, (rows,), **random)
    targets[torch.rand(rows, **random) >= foreground] = classes
    return logits, targets, (targets[:, None] == torch.arange(classes, device=device)).to(dtype)


def _verify(ours, expected):
    verify(ours.double(), expected, rtol=max(torch.finfo(ours.dtype).eps, 1e-5), atol=1e-7)


def _forward(rows, classes, dtype, gamma, foreground, device):
    logits, targets, one_hot = _inputs(rows, classes, dtype, foreground, device)
    ours = partial(inbounds.sigmoid_focal_loss, logits, targets, gamma, ALPHA)
    _verify(ours(), ops.sigmoid_focal_loss(logits.double(), one_hot.double(), ALPHA, gamma))
    peer = partial(ops.sigmoid_focal_loss, logits, one_hot, ALPHA, gamma)
    return Trial(ours, "torchvision in f64", {"torchvision": peer}, CALLS_PER_WAIT)


def _backward(rows, classes, dtype, gamma, foreground, device):
    logits, targets, one_hot = _inputs(rows, classes, dtype, foreground, device)
    # As from a sum.
    upstream = logits.new_ones(()).expand_as(logits)

    def peer_in(dtype):
        tracked = logits.to(dtype).detach().requires_grad_()
        loss = ops.sigmoid_focal_loss(tracked, one_hot.to(dtype), ALPHA, gamma, "sum")
        return partial(torch.autograd.grad, loss, tracked, retain_graph=True)

    ours = partial(inbounds.sigmoid_focal_loss_backward, logits, targets, upstream, gamma, ALPHA)
    _verify(ours(), peer_in(torch.float64)()[0])
    return Trial(ours, "torchvision in f64", {"torchvision": peer_in(dtype)}, CALLS_PER_WAIT)


def _classes(count, device):
    return _forward(100_000, count, torch.float32, 2, 0.002, device)


def _rows(rows, classes, dtype, gamma=2, foreground=0.002, small=False):
    work = f"{dtype} {rows:_} x {classes}, gamma {gamma}, {foreground:.1%} foreground"
    arguments = rows, classes, DTYPES[dtype], gamma, foreground
    return [
        Row(f"focal loss {work}", partial(_forward, *arguments), small=small),
        Row(f"focal loss backward {work}", partial(_backward, *arguments), small=small),
    ]


ROWS = [
    *_rows(ANCHORS, 80, "f32"),
    *_rows(ANCHORS, 80, "f16"),
    *_rows(ANCHORS, 80, "bf16"),
    *_rows(ANCHORS, 91, "f32", gamma=1.5, foreground=1),
    *_rows(10_000, 80, "f32", small=True),
]

SWEEPS = [Sweep("focal loss f32 100_000 x N", _classes, 1, 1_300)]
