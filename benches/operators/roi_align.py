"""Rows for RoIAlign, on a level of a feature pyramid for two 1333x800 images."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torchvision import ops

import inbounds

from .. import workloads
from ..row import Row, Sweep, Trial, upload, verify

IMAGES, HEIGHT, WIDTH = 2, 800, 1344
# Both sides round the samples' places in f32, and differently.
TOLERANCE = 1e-3


@dataclass
class Shape:
    rois: int = 1_000
    channels: int = 256
    stride: int = 4
    bins: int = 7
    ratio: int = 2
    dtype: torch.dtype = torch.float32
    layout: torch.memory_format = torch.contiguous_format

    def inputs(self, device):
        corners = workloads.detections(self.rois)[0].clip(0, np.float32([1333, 800] * 2))
        images = np.sort(np.arange(self.rois, dtype=np.float32) % IMAGES)
        (boxes,) = upload(device, np.column_stack([images, corners]))
        features = self.noise(device, IMAGES, HEIGHT // self.stride, WIDTH // self.stride)
        return features.contiguous(memory_format=self.layout), boxes

    def noise(self, device, count, height, width):
        generator = torch.Generator(device).manual_seed(count)
        shape = count, self.channels, height, width
        return torch.randn(shape, generator=generator, device=device).to(self.dtype)

    def call(self, function, features, boxes):
        return partial(function, features, boxes, self.bins, 1 / self.stride, self.ratio, True)

    def verify(self, ours, expected, atol=TOLERANCE):
        verify(ours.float(), expected, rtol=torch.finfo(self.dtype).eps, atol=atol)


def _unsampled_bytes(shape, features, boxes):
    """A pixel that no sample touches has no gradient."""
    plane = features[:, :1].detach().float().requires_grad_()
    (weights,) = torch.autograd.grad(shape.call(ops.roi_align, plane, boxes)().sum(), plane)
    return int((weights == 0).sum()) * shape.channels * features.element_size()


def _forward(shape, device):
    features, boxes = shape.inputs(device)
    ours = shape.call(inbounds.roi_align, features, boxes)
    shape.verify(ours(), shape.call(ops.roi_align, features.float(), boxes)())
    peer = shape.call(ops.roi_align, features, boxes.to(shape.dtype))
    unread = _unsampled_bytes(shape, features, boxes)
    return Trial(ours, "torchvision", {"torchvision": peer}, unread_bytes=unread)


def _backward(shape, device):
    features, boxes = shape.inputs(device)
    grad_out, scale = shape.noise(device, shape.rois, shape.bins, shape.bins), 1 / shape.stride
    ours = partial(
        inbounds.roi_align_backward, grad_out, boxes, features.shape, scale, shape.ratio, True
    )

    def peer(dtype):
        sizes = shape.bins, shape.bins, *features.shape
        arguments = grad_out.to(dtype), boxes.to(dtype), scale, *sizes, shape.ratio, True
        return partial(torch.ops.torchvision._roi_align_backward, *arguments)

    # A pixel under thousands of samples sums their rounding, so the peer itself is less exact.
    expected = peer(torch.float32)()
    peer_error = float((expected - peer(torch.float64)()).abs().max())
    shape.verify(ours(), expected, max(TOLERANCE, peer_error))
    return Trial(ours, "torchvision", {"torchvision": peer(shape.dtype)})


def _autograd(shape, device):
    features, boxes = shape.inputs(device)
    grad_out = shape.noise(device, shape.rois, shape.bins, shape.bins)

    def through_autograd(function, features, boxes):
        source = features.detach().requires_grad_()
        out = shape.call(function, source, boxes)()
        return partial(torch.autograd.grad, out, source, grad_out.to(out.dtype), retain_graph=True)

    ours = through_autograd(inbounds.roi_align, features, boxes)
    shape.verify(ours()[0], through_autograd(ops.roi_align, features.float(), boxes)()[0])
    peer = through_autograd(ops.roi_align, features, boxes.to(shape.dtype))
    # The forward pass's output and input only name the graph.
    unread = grad_out.nbytes + features.nbytes
    return Trial(ours, "torchvision", {"torchvision": peer}, unread_bytes=unread)


def _varying(direction, name, size, device):
    return direction(Shape(**{name: size}), device)


def _rows(name, shape, forward=None, backward=None, small=False):
    return [
        Row(f"roi_align {name}", partial(_forward, shape), forward, small=small),
        Row(f"roi_align backward {name}", partial(_backward, shape), backward, small=small),
    ]


_CHANNELS_LAST, _FEW = Shape(layout=torch.channels_last), Shape(rois=10, stride=16)

ROWS = [
    *_rows("1_000 boxes", Shape(), 2.5, 4),
    Row("roi_align autograd 1_000 boxes", partial(_autograd, Shape())),
    Row("roi_align channels-last", partial(_forward, _CHANNELS_LAST), 6),
    Row("roi_align autograd channels-last", partial(_autograd, _CHANNELS_LAST)),
    *_rows("f16", Shape(dtype=torch.float16)),
    *_rows("adaptive", Shape(ratio=0)),
    *_rows("14x14", Shape(bins=14)),
    *_rows("stride 32", Shape(stride=32)),
    *_rows("10 boxes", _FEW, small=True),
    Row("roi_align autograd 10 boxes", partial(_autograd, _FEW)),
    *_rows("1 channel 28x28", Shape(rois=200, channels=1, stride=1, bins=28, ratio=0)),
]

SWEEPS = [
    Sweep(f"{work} N {name}", partial(_varying, direction, name), 1, most)
    for work, direction in (("roi_align", _forward), ("roi_align backward", _backward))
    for name, most in (("rois", 10_000), ("channels", 600), ("bins", 28))
]
