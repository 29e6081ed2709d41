"""Times warps and antialiased resizing on one CPU thread, beside OpenCV and PyTorch."""

import timeit
from functools import partial

import cv2
import numpy as np
import torch

import inbounds

SIZE = HEIGHT, WIDTH = 1080, 1920
TURN = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 11.5, 1)
FLAGS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}


def _noise(dtype, channels):
    return np.random.default_rng(0).integers(256, size=(*SIZE, channels)).astype(dtype)


def _rows():
    """A name, our call and the peer's."""
    for dtype, channels in ("uint8", 3), ("uint8", 1), ("float32", 3):
        image, out = _noise(dtype, channels), _noise(dtype, channels)
        for name, flag in FLAGS.items():
            ours = partial(inbounds.warp_affine, image, TURN, SIZE, interpolation=name, out=out)
            theirs = partial(cv2.warpAffine, image, TURN, SIZE[::-1], out, flag)
            yield f"`warp_affine`, {name}, {channels} × {dtype}", ours, theirs
    image, out = _noise("uint8", 3), _noise("uint8", 3)
    places = np.stack([*np.mgrid[:HEIGHT, :WIDTH][::-1], np.ones(SIZE)])
    maps = np.tensordot(TURN, places, 1).astype(np.float32)
    ours = partial(inbounds.remap, image, *maps, out=out)
    yield "`remap`, linear, 3 × uint8", ours, partial(cv2.remap, image, *maps, FLAGS["linear"], out)
    batch = torch.from_numpy(image).permute(2, 0, 1)[None]
    for name in "linear", "cubic":
        for size in (224, 224), (720, 1280):
            ours = partial(inbounds.resize, image, size, interpolation=name, antialias=True)
            resize = partial(torch.nn.functional.interpolate, mode=f"bi{name}", antialias=True)
            yield f"`resize` to {size[1]}×{size[0]}, {name}", ours, partial(resize, batch, size)


def main():
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    print("| Call | ms | The peer's ms | Ratio |\n|---|---|---|---|")
    for name, *calls in _rows():
        times = [[timeit.timeit(call, number=1) for call in calls] for _ in range(25)]
        ours, theirs = np.min(times, 0) * 1e3
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
