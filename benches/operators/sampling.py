"""Rows for deformable convolution, the RoI family and CARAFE, on two 1333x800 images."""

from functools import partial

import torch
from torchvision import ops

import inbounds

from ..row import Row, Sweep, Trial, against_cpu, noise, verify
from .roi_align import Shape

# The channels and sides of ResNet-50's deformable layers, and of a head's.
LAYERS = (128, 100, 168), (256, 50, 84), (512, 25, 42), (256, 100, 168)
DTYPES = {"f32": torch.float32, "f16": torch.float16}
STRIDES = 4, 8, 16, 32
ALIGNED = {"bins": "half_pixel", "sampling_ratio": 2}


def _verify(ours, exact):
    slack = max(4 * torch.finfo(ours.dtype).eps, 1e-4) * float(exact.abs().max())
    verify(ours.float(), exact.float(), atol=slack)


def _gradients_of(function, sources, upstream):
    tracked = [it.detach().requires_grad_() for it in sources]
    out = function(*tracked)
    return partial(torch.autograd.grad, out, tracked, upstream.to(out.dtype), retain_graph=True)


def _theirs(input, offsets, weight, mask):
    return ops.deform_conv2d(input, offsets, weight, padding=1, mask=mask)


def convolution_inputs(layer, dtype, device):
    """The input, the offsets, the weight and the mask."""
    drawn, (channels, *sides) = partial(noise, device, dtype=dtype), layer
    weight, mask = drawn(channels, channels, 3, 3) / 20, drawn(2, 9, *sides).sigmoid()
    return drawn(2, *layer), drawn(2, 18, *sides) * 1.5, weight, mask


def turned(boxes):
    low, high, angles = boxes[:, 1:3], boxes[:, 3:], noise(boxes.device, len(boxes), 1)
    return torch.cat([boxes[:, :1], (low + high) / 2, high - low, angles], 1)


def _convolution(layer, dtype, is_backward, device):
    given = convolution_inputs(layer, dtype, device)
    wide = [it.float() for it in given]
    if not is_backward:
        ours = partial(inbounds.deform_conv, *given, padding=1)
        _verify(ours(), _theirs(*wide))
        return Trial(ours, "torchvision", {"torchvision": partial(_theirs, *given)})
    upstream = given[0].cos()
    ours = partial(inbounds.deform_conv_backward, *given[:3], upstream, given[3], padding=1)
    for found, exact in zip(ours(), _gradients_of(_theirs, wide, upstream)()):
        _verify(found, exact)
    return Trial(ours, "torchvision", {"torchvision": _gradients_of(_theirs, given, upstream)})


def _roi_pool(is_backward, device):
    features, boxes = Shape().inputs(device)
    ours = partial(inbounds.roi_pool, features, boxes, 7, 0.25)
    theirs = partial(ops.roi_pool, boxes=boxes, output_size=7, spatial_scale=0.25)
    if not is_backward:
        verify(ours(), theirs(features))
        return Trial(ours, "torchvision", {"torchvision": partial(theirs, features)})
    out, argmax = ours(return_argmax=True)
    ours = partial(inbounds.roi_pool_backward, out, boxes, features.shape, 0.25, argmax=argmax)
    peer = _gradients_of(theirs, [features], out)
    _verify(ours(), peer()[0])
    return Trial(ours, "torchvision", {"torchvision": peer})


def _samples(kind, is_backward, device, rois=1_000):
    features, boxes = Shape(rois).inputs(device)
    options = {"mode": "max" if kind == "maximum" else "mean", **ALIGNED}
    if kind == "rotated":
        boxes, options["rotation"] = turned(boxes), "clockwise"
    if kind == "deformable":
        options["offsets"] = noise(device, rois, 2, 7, 7)
    ours = partial(inbounds.roi_pool, features, boxes, 7, 0.25, **options)
    if is_backward:
        out, argmax = ours(return_argmax=True)
        options["argmax"] = argmax if kind == "maximum" else None
        ours = partial(inbounds.roi_pool_backward, out, boxes, features.shape, 0.25, **options)
    return against_cpu(ours)


def _pyramid(device):
    maps, (_, rois) = [Shape(stride=it).inputs(device)[0] for it in STRIDES], Shape().inputs(device)
    ours = partial(inbounds.roi_align_pyramid, maps, rois, 7, [1 / it for it in STRIDES], 2)
    boxes = [rois[rois[:, 0] == image, 1:] for image in range(2)]
    given = dict(zip("abcd", maps)), boxes, [(800, 1344)] * 2
    peer = partial(ops.MultiScaleRoIAlign(list("abcd"), 7, 2), *given)
    verify(ours(), peer(), atol=1e-3)
    return Trial(ours, "torchvision", {"MultiScaleRoIAlign": peer})


def _carafe(is_backward, device):
    given = noise(device, 2, 256, 100, 168), noise(device, 2, 25, 200, 336).softmax(1)
    if is_backward:
        return against_cpu(partial(inbounds.carafe_backward, *given, inbounds.carafe(*given, 5), 5))
    return against_cpu(partial(inbounds.carafe, *given, 5))


ROWS = [Row("roi_align_pyramid 1_000 boxes", _pyramid)]
for suffix, is_backward in ("", False), (" gradients", True):
    ROWS += [
        Row(
            f"deform_conv{suffix} {'x'.join(map(str, layer))} {name}",
            partial(_convolution, layer, dtype, is_backward),
        )
        for layer in LAYERS
        for name, dtype in DTYPES.items()
    ]
    ROWS.append(Row(f"roi_pool{suffix} windows", partial(_roi_pool, is_backward)))
    ROWS += [
        Row(f"roi_pool{suffix} {kind}", partial(_samples, kind, is_backward))
        for kind in ("maximum", "rotated", "deformable")
    ]
    ROWS.append(Row(f"carafe{suffix}", partial(_carafe, is_backward)))

SWEEPS = [
    Sweep(
        "deform_conv N channels",
        lambda n, device: _convolution((n, 50, 84), torch.float16, False, device),
        8,
        512,
    ),
    Sweep(
        "roi_pool N rotated boxes", lambda n, device: _samples("rotated", False, device, n), 8, 4096
    ),
]
