"""The image operators."""

import numpy as np

from references.resize import resize

from ..description import Operator, Output
from ..library import lib
from ..values import (
    NOT_FINITE,
    plant,
)


def _resize_example():
    image = np.random.default_rng(0).integers(0, 256, (13, 17, 3), np.uint8)
    return {"image": image, "interpolation": lib.INB_LINEAR, "out_size": (9, 22)}


def _resized_shape(arguments, _):
    shape = list(arguments["image"].shape)
    height = 1 if len(shape) == 4 else 0
    shape[height : height + 2] = arguments["out_size"]
    return shape


_INTERPOLATIONS = {lib.INB_NEAREST: "nearest", lib.INB_LINEAR: "linear"}


def resize_arguments(size, rng):
    """`size` is one side of the output. Scales lie on both sides of 3, where tiling stops."""
    out_size = rng.permutation([size, rng.integers(1, 20)]).tolist()
    sides = [
        max(1, int(side * rng.choice([0.3, 1, 1.7, 3])) + rng.integers(-1, 2)) for side in out_size
    ]
    channels = rng.integers(1, 6)
    shape = (sides, [*sides, channels], [2, *sides, channels])[rng.integers(3)]
    return {
        "image": rng.uniform(0, 256, shape).astype((np.uint8, np.float32)[rng.integers(2)]),
        "out_size": out_size,
        "interpolation": int(rng.choice(list(_INTERPOLATIONS))),
    }


def spoil_resize(arguments, rng):
    arguments["image"] = np.float32(arguments["image"])
    # Of one sign, since cancellation has no relative bound.
    plant(arguments["image"], (*NOT_FINITE, 1e38), rng)


def resize_result(arguments):
    image, size = arguments["image"], arguments["out_size"]
    if 0 in size:
        rows = 1 if image.ndim == 4 else 0
        out = np.empty((*image.shape[:rows], *size, *image.shape[rows + 2 :]))
    else:
        out = resize(image, size, _INTERPOLATIONS[arguments["interpolation"]])
    return {"out": out, "warnings": 0}


def assert_close_pixels(actual, expected):
    """Picked pixels are exact. Blended ones, which the reference leaves in f64, are within a level
    for u8, and within a part in 10,000 for f32."""
    out, wanted = actual["out"], expected["out"]
    assert (out.shape, actual["warnings"]) == (wanted.shape, expected["warnings"])
    if wanted.dtype == out.dtype:
        np.testing.assert_array_equal(out, wanted)
    elif out.dtype == np.uint8:
        np.testing.assert_allclose(out, wanted, rtol=0, atol=1)
    else:
        np.testing.assert_allclose(out, wanted, rtol=1e-4)


def _image(dtype):
    image = np.random.default_rng(0).integers(0, 256, (200, 300, 3)).astype(dtype)
    return {"image": image, "interpolation": lib.INB_LINEAR, "out_size": (270, 410)}


RESIZE = Operator(
    "resize",
    ("image",),
    (Output("out", _resized_shape, "image"),),
    _resize_example,
    generate=resize_arguments,
    spoil=spoil_resize,
    reference=resize_result,
    edges=(4, 8, 16, 64, 128, 256),
    limited=(("image", 0), ("image", 1), ("image", 2), ("out", 0), ("out", 1)),
    compare=assert_close_pixels,
    routes={"tiled": lambda: _image(np.uint8), "float": lambda: _image(np.float32)},
)
