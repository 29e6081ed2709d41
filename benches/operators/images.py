"""Rows for resize, the pyramids and letterbox."""

from functools import partial

import torch
from torch.nn.functional import interpolate

import inbounds

from .. import cv_cuda, npp
from ..row import Row, Sweep, Trial, verify

CALLS_PER_WAIT = 5
P360, P540, P720, P1080 = (360, 640), (540, 960), (720, 1280), (1080, 1920)
ODD, SQUARE = (397, 701), (224, 224)
# The peers' GPU kernels may refuse a stronger antialiased shrink.
LEAST_PEER_HEIGHT = 100
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
_MODES = {"linear": "bilinear", "cubic": "bicubic"}
_TAPS = {"nearest": 1, "linear": 2, "cubic": 4, "lanczos": 8}


def _noise(shape, dtype, device):
    generator = torch.Generator(device).manual_seed(0)
    return torch.randint(256, shape, generator=generator, dtype=dtype, device=device)


def _verify_ends(images, out, call, size, interpolation=None, antialias=False):
    """Holds the first and last images to PyTorch where it has the filter, or to our CPU path."""
    for index in (0, -1):
        if interpolation not in _MODES:
            verify(out[index], call(images[index].cpu()))
            continue
        planar = images[index].permute(2, 0, 1)[None].float()
        expected = interpolate(planar, size, mode=_MODES[interpolation], antialias=antialias)
        expected = expected[0].permute(1, 2, 0)
        if images.dtype == torch.uint8:
            verify(out[index].float(), expected.clamp(0, 255), atol=0.6)
        else:
            verify(out[index].float(), expected, atol=0.2)
    return "PyTorch" if interpolation in _MODES else "our CPU path"


def _skipped_bytes(images, height, interpolation="linear", antialias=False, convention=None):
    """A filter of fixed length passes over rows when it shrinks."""
    if antialias or convention == "pillow" or interpolation not in _TAPS:
        return 0
    rows = images.shape[-3]
    return images.nbytes // rows * max(0, rows - height * _TAPS[interpolation])


def _resize(images, size, **how):
    out = images.new_zeros(len(images), *size, 3)
    if images.stride(3) > 1:
        out = out.permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1)
    how = {"interpolation": "linear"} | how
    call = partial(inbounds.resize, size=size, **how)
    ours = partial(call, images, out=out)
    ours()
    known = {} if "convention" in how or size[0] < LEAST_PEER_HEIGHT else how
    against = _verify_ends(images, out, call, size, **known)
    return Trial(ours, against, {}, CALLS_PER_WAIT, _skipped_bytes(images, size[0], **how)), out


def _batch(source, size, device, count=32, dtype=torch.uint8, planar=False, **how):
    images = _noise((count, *source, 3), dtype, device)
    if planar:
        images = images.permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1)
    trial, out = _resize(images, size, **how)
    interpolation = how.get("interpolation", "linear")
    if planar and dtype == torch.float32:
        mode, antialias = _MODES[interpolation], how.get("antialias", False)
        peer = partial(
            interpolate, images.permute(0, 3, 1, 2), size, mode=mode, antialias=antialias
        )
        trial.peers = {"PyTorch": peer}
    elif (
        images.is_cuda
        and npp.can_resize(images, out, interpolation)
        and how.keys() <= {"interpolation"}
    ):
        peer = npp.Resize(images, out, interpolation)
        trial.peers = {"NPP, image by image": peer.image_by_image}
        if interpolation != "lanczos":
            trial.peers["NPP, batch"] = peer.as_batch
    if size[0] >= LEAST_PEER_HEIGHT:
        antialias = how.get("antialias", False) or how.get("convention") == "pillow"
        trial.peers |= cv_cuda.resize(images, out, interpolation, antialias)
    return trial


def _odd_crop(source, size, device, **how):
    height, width = source
    crop = _noise((32, height + 2, width + 3, 3), torch.uint8, device)[:, 1:-1, 2:-1]
    assert crop.data_ptr() % 2 == 1
    trial, packed = (_resize(images, size, **how)[0] for images in (crop, crop.contiguous()))
    trial.peers = {"ours, packed": packed.ours}
    return trial


def _centre_slice(device):
    image = _noise((512, 512, 3), torch.float32, device)[128:384, 128:384]
    ours = partial(inbounds.resize, image, (512, 512))
    peer = partial(interpolate, image.permute(2, 0, 1)[None], (512, 512), mode="bilinear")
    verify(ours(), peer()[0].permute(1, 2, 0), atol=1e-3)
    return Trial(ours, "PyTorch", {"PyTorch": peer})


def _pyramid(step, source, device):
    images = _noise((32, *source, 3), torch.uint8, device)
    out = step(images)
    against = _verify_ends(images, out, step, None)
    return Trial(partial(step, images, out=out), against, {}, CALLS_PER_WAIT)


def _letterbox(shapes, side, device, fit="centre", antialias=False):
    images = [_noise(shape, torch.uint8, device) for shape in shapes]
    how = {"fit": fit, "antialias": antialias, "fill": 114, "mean": MEAN, "std": STD}
    call = partial(inbounds.letterbox, size=(side, side), **how)
    out, placements = call(images, dtype=torch.float16)
    singles = [image for batch in images for image in batch.reshape(-1, *batch.shape[-3:])]
    verify(out[-1:], call(singles[-1].cpu(), dtype=torch.float16)[0])
    skipped = sum(
        _skipped_bytes(image, round(len(image) * scale_y), antialias=antialias)
        for image, scale_y in zip(singles, placements[:, 1].tolist())
    )
    return Trial(partial(call, images, out=out), "our CPU path", {}, CALLS_PER_WAIT, skipped)


def _to_width(width, device, **how):
    return _batch(P1080, (max(1, width * 9 // 16), width), device, count=8, **how)


def _row(work, source, size, target_us=None, **how):
    return Row(f"resize {work}", partial(_batch, source, size, **how), target_us=target_us)


def _crop_row(work, source, size, **how):
    return Row(f"resize {work}, odd crop", partial(_odd_crop, source, size, **how), 1 / 1.3)


_CUBIC, _AREA, _LANCZOS = ({"interpolation": name} for name in ("cubic", "area", "lanczos"))
_SIXTEEN_F32 = {"count": 16, "dtype": torch.float32}
_VIDEO = [(32, *P1080, 3)]
_MIXED = [(1080 - 13 * k, 1920 - 31 * k, 3) for k in range(32)]

ROWS = [
    _row("linear 1080p to 720p", P1080, P720, 109),
    _row("linear 1080p to 720p, 16 f32", P1080, P720, 200, **_SIXTEEN_F32),
    _row("linear 540p to 1080p", P540, P1080, 100),
    _row("cubic 540p to 1080p", P540, P1080, 149, **_CUBIC),
    _row("area 1080p to 360p", P1080, P360, 87, **_AREA),
    _row("antialiased linear 1080p to 224x224", P1080, SQUARE, 129, antialias=True),
    _row("antialiased cubic 1080p to 224x224", P1080, SQUARE, 213, antialias=True, **_CUBIC),
    Row("resize linear f32 256x256 slice to 512x512", _centre_slice, target_ratio=1.2, small=True),
    _crop_row("linear 1080p to 720p", P1080, P720),
    _crop_row("linear 540p to 1080p", P540, P1080),
    _crop_row("area 1080p to 360p", P1080, P360, **_AREA),
    _crop_row("antialiased linear 1080p to 224x224", P1080, SQUARE, antialias=True),
    _row("linear 1080p to 1252x720", P1080, (720, 1252)),
    _row("area 1080p to 654x360", P1080, (360, 654), **_AREA),
    _row("antialiased cubic 1080p to 227x227", P1080, (227, 227), antialias=True, **_CUBIC),
    _row("linear 1080p to 701x397", P1080, ODD),
    _row("cubic 1080p to 701x397", P1080, ODD, **_CUBIC),
    _row("area 1080p to 701x397", P1080, ODD, **_AREA),
    _row("antialiased linear 1080p to 701x397", P1080, ODD, antialias=True),
    _row("linear 701x397 to 1080p", ODD, P1080),
    _row("linear 1080p to 224x224", P1080, SQUARE),
    _row("nearest 1080p to 720p", P1080, P720, interpolation="nearest"),
    _row("lanczos 540p to 1080p", P540, P1080, **_LANCZOS),
    _row("Pillow lanczos 1080p to 224x224", P1080, SQUARE, convention="pillow", **_LANCZOS),
    _row("antialiased linear 1080p to 8x8", P1080, (8, 8), antialias=True),
    _row("linear 1080p to 720p, planar", P1080, P720, planar=True),
    _row("linear 1080p to 720p, 16 f16", P1080, P720, count=16, dtype=torch.float16),
    _row(
        "antialiased linear 1080p to 224x224, 16 planar f32",
        P1080,
        SQUARE,
        antialias=True,
        planar=True,
        **_SIXTEEN_F32,
    ),
    Row("pyr_down 1080p", partial(_pyramid, inbounds.pyr_down, P1080)),
    Row("pyr_up 540p", partial(_pyramid, inbounds.pyr_up, P540)),
    Row("letterbox 1080p to 640x640", partial(_letterbox, _VIDEO, 640), target_us=90),
    Row("letterbox 32 sizes to 640x640", partial(_letterbox, _MIXED, 640)),
    Row("letterbox stretched 1080p to 640x640", partial(_letterbox, _VIDEO, 640, fit="stretch")),
    Row(
        "letterbox antialiased, stretched 1080p to 224x224",
        partial(_letterbox, _VIDEO, 224, fit="stretch", antialias=True),
    ),
]

SWEEPS = [
    Sweep(f"resize {work} 8 x 1080p to width N", partial(_to_width, **how), 16, 3_840)
    for work, how in (
        ("linear", {}),
        ("cubic", _CUBIC),
        ("area", _AREA),
        ("antialiased linear", {"antialias": True}),
    )
]
