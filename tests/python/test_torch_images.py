"""Resizing of PyTorch tensors, against `interpolate`. On a GPU too, if there is one."""

import random
from functools import partial

import pytest
import torch
from torch.nn.functional import interpolate, pad

import inbounds

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
MODES = {"linear": "bilinear", "cubic": "bicubic", "nearest_exact": "nearest-exact"}
each_device = pytest.mark.parametrize("device", DEVICES)


def cases():
    """Seeded noise and sizes, as [1, 3, H, W]."""
    rng = random.Random(0)
    torch.manual_seed(0)
    for most in [8] * 30 + [60] * 60 + [400] * 10:
        height, width, *size = (rng.randint(2, most) for _ in range(4))
        yield torch.rand(1, 3, height, width) * 255, size


def resized(images, size, device, **how):
    return (
        inbounds.resize(images.to(device).permute(0, 2, 3, 1), size, **how)
        .permute(0, 3, 1, 2)
        .cpu()
    )


METHODS = [
    *((name, False, False) for name in ("nearest", "nearest_exact", "area")),
    *((name, a, c) for name in ("linear", "cubic") for a in (False, True) for c in (False, True)),
]
each_method = pytest.mark.parametrize(("interpolation", "antialias", "corners"), METHODS)


def assert_as_interpolate(images, size, device, interpolation, antialias, corners):
    convention = "pytorch_align_corners" if corners else "pytorch"
    ours = partial(resized, interpolation=interpolation, antialias=antialias, convention=convention)
    mode, picks = MODES.get(interpolation, interpolation), interpolation.startswith("nearest")
    theirs = partial(interpolate, mode=mode, antialias=antialias, align_corners=corners or None)
    close = partial(torch.testing.assert_close, rtol=0)
    close(ours(images, size, device), theirs(images, size), atol=0 if picks else 255e-4)
    rounded = images.round()
    expected = theirs(rounded, size).clamp(0, 255)
    close(ours(rounded.byte(), size, device).float(), expected, atol=0 if picks else 0.53)


@each_device
@each_method
def test_seeded_sizes(device, interpolation, antialias, corners):
    for images, size in cases():
        assert_as_interpolate(images, size, device, interpolation, antialias, corners)


@each_method
@pytest.mark.parametrize("size", [(224, 224), (397, 701), (1024, 1024)], ids=str)
def test_a_photograph_on_the_cpu(size, interpolation, antialias, corners):
    from skimage.data import astronaut

    images = torch.from_numpy(astronaut()).permute(2, 0, 1)[None].float()
    assert_as_interpolate(images, size, "cpu", interpolation, antialias, corners)


@each_device
@pytest.mark.parametrize("interpolation", ["nearest", "nearest_exact", "linear", "cubic", "area"])
@pytest.mark.parametrize("scale", [(0.37, 0.61), (1.3, 2.55)], ids=str)
def test_scale_factors(device, interpolation, scale):
    images = torch.rand(2, 3, 47, 61)
    expected = interpolate(images, scale_factor=scale, mode=MODES.get(interpolation, interpolation))
    how = {"interpolation": interpolation, "convention": "pytorch", "scale": scale}
    torch.testing.assert_close(
        resized(images, expected.shape[2:], device, **how), expected, rtol=0, atol=1e-4
    )


@each_device
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_letterbox_of_a_list_of_planar_images(device, dtype):
    planes = [torch.rand(3, 20 + k, 100, device=device) for k in range(20)]
    images = [image.permute(1, 2, 0) for image in planes]
    batch, placements = inbounds.letterbox(images, (50, 50), mean=0.5, std=0.25, dtype=dtype)
    assert batch.is_contiguous() and placements.device == batch.device
    for image, result, placement in zip(planes, batch, placements.tolist()):
        height = round(image.shape[1] / 2)
        top = (50 - height) // 2
        expected = pad(
            interpolate(image[None], (height, 50), mode="bilinear"), (0, 0, top, 50 - height - top)
        )
        torch.testing.assert_close(
            result,
            ((expected[0] - 0.5) / 0.25).to(dtype),
            atol=1e-4,
            rtol=2 * torch.finfo(dtype).eps,
        )
        assert placement == pytest.approx([0.5, height / image.shape[1], 0, top])
