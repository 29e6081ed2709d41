"""Rows for resize."""

from functools import partial

import torch
from torch.nn.functional import interpolate

import inbounds

from . import npp
from .row import Row, Trial, verify

CALLS_PER_WAIT = 5
P540, P720, P1080 = (540, 960), (720, 1280), (1080, 1920)


def _noise(shape, dtype, device):
    generator = torch.Generator(device).manual_seed(0)
    return torch.randint(256, shape, generator=generator, dtype=dtype, device=device)


def _verified_resize(images, size):
    out = images.new_zeros(len(images), *size, 3)
    ours = partial(inbounds.resize, images, size, out=out)
    ours()
    tolerance = 1 if images.dtype == torch.uint8 else 0.1
    for image, result in zip(images, out):
        expected = interpolate(image.permute(2, 0, 1)[None].float(), size, mode="bilinear")
        verify(result.float(), expected[0].permute(1, 2, 0), atol=tolerance)
    return ours, out


def _batch(count, dtype, source, size, device):
    images = _noise((count, *source, 3), dtype, device)
    ours, out = _verified_resize(images, size)
    peers = {}
    if images.is_cuda:
        peer = npp.Resize(images, out)
        peers = {"NPP, image by image": peer.image_by_image, "NPP, batch": peer.as_batch}
    return Trial(ours, "PyTorch", peers, CALLS_PER_WAIT)


def _odd_crop(device):
    crop = _noise((32, 1082, 1923, 3), torch.uint8, device)[:, 1:1081, 2:1922]
    assert crop.data_ptr() % 2 == 1
    ours, packed = (_verified_resize(images, P720)[0] for images in (crop, crop.contiguous()))
    return Trial(ours, "PyTorch", {"ours, packed": packed}, CALLS_PER_WAIT)


def _centre_slice(device):
    image = _noise((512, 512, 3), torch.float32, device)[128:384, 128:384]
    ours = partial(inbounds.resize, image, (512, 512))
    peer = partial(interpolate, image.permute(2, 0, 1)[None], (512, 512), mode="bilinear")
    verify(ours(), peer()[0].permute(1, 2, 0), atol=1e-3)
    return Trial(ours, "PyTorch", {"PyTorch": peer})


ROWS = [
    Row("resize 32 u8 1080p to 720p", partial(_batch, 32, torch.uint8, P1080, P720), target_us=109),
    Row(
        "resize 16 f32 1080p to 720p",
        partial(_batch, 16, torch.float32, P1080, P720),
        target_us=200,
    ),
    Row("resize 32 u8 540p to 1080p", partial(_batch, 32, torch.uint8, P540, P1080), target_us=100),
    Row("resize 32 u8 1080p to 720p, odd crop", _odd_crop, target_ratio=1 / 1.3),
    Row("resize f32 256x256 slice to 512x512", _centre_slice, target_ratio=1.2, small=True),
]
