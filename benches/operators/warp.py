"""Rows for the warps and remap, on 1080p images turned 0.2 rad about their centre."""

import math
from functools import partial

import numpy as np
import torch
from torch.nn.functional import grid_sample

import inbounds

from .. import cv_cuda
from ..row import Row, Sweep, Trial, verify

CALLS_PER_WAIT = 5
SIZE = HEIGHT, WIDTH = 1080, 1920
ANGLE = 0.2
# The time to read two f32 maps for each of 32 images, at an H100's copy bandwidth.
MAPS_US = 179


def _about_centre(matrix):
    shift = np.array([[1, 0, (WIDTH - 1) / 2], [0, 1, (HEIGHT - 1) / 2], [0, 0, 1]])
    return shift @ np.array(matrix) @ np.linalg.inv(shift)


COS, SIN = math.cos(ANGLE), math.sin(ANGLE)
TURN = _about_centre([[COS, SIN, 0], [-SIN, COS, 0], [0, 0, 1]])
TILT = _about_centre([[COS, SIN, 0], [-SIN, COS, 0], [4e-5, 6e-5, 1]])


def _noise(shape, dtype, device):
    generator = torch.Generator(device).manual_seed(0)
    return torch.randint(256, shape, generator=generator, dtype=dtype, device=device)


def _expected(image, matrix, interpolation):
    y, x = torch.meshgrid(
        *(torch.arange(side, device=image.device) for side in SIZE), indexing="ij"
    )
    inverse = torch.from_numpy(np.linalg.inv(matrix)).to(image.device)
    points = torch.stack([x, y, torch.ones_like(x)], -1).double() @ inverse.T
    grid = (
        points[..., :2] / points[..., 2:] * points.new_tensor([2 / (WIDTH - 1), 2 / (HEIGHT - 1)])
    )
    planes = image.permute(2, 0, 1)[None].double()
    out = grid_sample(planes, grid[None] - 1, f"bi{interpolation}", align_corners=True)
    return out[0].permute(1, 2, 0).clamp(*((0, 255) if image.dtype == torch.uint8 else (-1e3, 1e3)))


def _verified(call, images, matrix, interpolation):
    out = torch.zeros_like(images)
    ours = partial(call, interpolation=interpolation, out=out)
    ours()
    # Noise changes by up to 255 a pixel, and coordinates are f32.
    tolerance = 0.8 if images.dtype == torch.uint8 else 0.3
    for n in (0, -1):
        verify(out[n].double(), _expected(images[n], matrix, interpolation), atol=tolerance)
    return ours


def _affine(images, interpolation):
    call = partial(inbounds.warp_affine, images, TURN[:2], SIZE)
    return _verified(call, images, TURN, interpolation)


def _batch(interpolation, device, count=32, channels=3, dtype=torch.uint8):
    images = _noise((count, *SIZE, channels), dtype, device)
    peers = cv_cuda.warp_affine(images, TURN[:2], interpolation)
    return Trial(_affine(images, interpolation), "PyTorch", peers, CALLS_PER_WAIT)


def _planar(device):
    images = _noise((32, 3, *SIZE), torch.uint8, device).permute(0, 2, 3, 1)
    return Trial(_affine(images, "linear"), "PyTorch", {}, CALLS_PER_WAIT)


def _odd_crop(interpolation, device):
    crop = _noise((32, 1082, 1923, 3), torch.uint8, device)[:, 1:1081, 2:1922]
    assert crop.data_ptr() % 2 == 1
    ours, packed = (_affine(images, interpolation) for images in (crop, crop.contiguous()))
    return Trial(ours, "PyTorch", {"ours, packed": packed}, CALLS_PER_WAIT)


def _perspective(interpolation, device):
    images = _noise((32, *SIZE, 3), torch.uint8, device)
    call = partial(inbounds.warp_perspective, images, TILT, SIZE)
    ours, affine = _verified(call, images, TILT, interpolation), _affine(images, interpolation)
    return Trial(ours, "PyTorch", {"ours, affine": affine}, CALLS_PER_WAIT)


def _remap(interpolation, matrix, device):
    images = _noise((32, *SIZE, 3), torch.uint8, device)
    call = partial(inbounds.remap, images, *inbounds.warp_affine_maps(matrix, SIZE, like=images))
    return Trial(_verified(call, images, TURN, interpolation), "PyTorch", {}, CALLS_PER_WAIT)


def _rows(interpolation, target_us):
    warp, remap = (f"{name} 32 u8 1080p, {interpolation}" for name in ("warp", "remap"))
    each = partial(_remap, interpolation, np.tile(TURN[:2], (32, 1, 1)))
    return [
        Row(warp, partial(_batch, interpolation), target_us=target_us),
        Row(f"{warp}, odd crop", partial(_odd_crop, interpolation), target_ratio=1 / 1.3),
        Row(f"{warp}, perspective", partial(_perspective, interpolation), target_ratio=1 / 1.3),
        Row(f"{remap}, maps for each", each, target_us=target_us + MAPS_US),
    ]


ROWS = [
    *_rows("linear", 242),
    *_rows("cubic", 587),
    Row("remap 32 u8 1080p, linear, shared maps", partial(_remap, "linear", TURN[:2])),
    Row("warp 32 u8 1080p, linear, one channel", partial(_batch, "linear", channels=1)),
    Row("warp 32 u8 1080p, linear, planar", _planar),
    Row("warp 16 f32 1080p, linear", partial(_batch, "linear", count=16, dtype=torch.float32)),
    Row("warp 16 f32 1080p, cubic", partial(_batch, "cubic", count=16, dtype=torch.float32)),
]

SWEEPS = [Sweep("warp N u8 1080p, linear", lambda n, on: _batch("linear", on, count=n), 1, 33)]
