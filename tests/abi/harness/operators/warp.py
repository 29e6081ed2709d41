"""The warps, remap, and the maps of a warp.

Random matrices have few binary digits and divisors that are powers of two, so every point is
exact in f32. The reference then picks the same taps, even at a tie or a jump of the border.
"""

import functools

import numpy as np
from ml_dtypes import finfo

from references import warp as reference

from ..description import Operator, Output
from ..library import lib
from ..values import HUGE, NOT_FINITE, perhaps, plant, plant_floats, warning_unless_finite
from .image import PIXELS, any_size, noise, with_size

# Stands for an input from which the maps take their dtype.
LIKE_MAPS = {"like_maps": np.float32(0)}
# The warps' tolerances are for this range, in every dtype.
byte_noise = functools.partial(noise, bounds=(0, 256))


def turn(radians, scale=1.0, shift=(0, 0), tilt=None):
    cos, sin = scale * np.cos(radians), scale * np.sin(radians)
    rows = [[cos, sin, shift[0]], [-sin, cos, shift[1]]]
    return np.array(rows if tilt is None else [*rows, [*tilt, 1]])


def transform_of(matrix, inverse=False):
    """The options that hold a 2 x 3 or 3 x 3 matrix."""
    kind = lib.INB_AFFINE if len(matrix) == 2 else lib.INB_PERSPECTIVE
    return {"transform": kind, "inverse": int(inverse), "matrix": np.ravel(matrix).tolist()}


def warp_arguments(image, matrix, size, interpolation=lib.INB_LINEAR, inverse=False, **options):
    picture = {"image": image, "out_size": size, "interpolation": interpolation}
    return picture | transform_of(np.asarray(matrix), inverse) | options


def remap_arguments(image, x, y, interpolation=lib.INB_LINEAR, **options):
    x, y = np.float32(x), np.float32(y)
    picture = {"image": image, "out_size": x.shape[-2:], "interpolation": interpolation}
    return picture | {"map_x": x, "map_y": y} | options


def _out_shape(arguments, _):
    return with_size(arguments["image"], arguments["out_size"])


def _map_shape(arguments, _):
    """`map_shape` may leave out the axis that a batch of matrices implies."""
    batch = np.shape(arguments.get("matrices"))[:-2]
    return (*batch, *arguments["map_shape"][-2:]) if batch else arguments["map_shape"]


def _any_picture(size, rng):
    """The arguments that warp and remap share, and the leading axis of their tables."""
    sides, channels = rng.integers(1, 80, 2).tolist(), int(rng.choice([1, 2, 3, 3, 4, 9]))
    shape = (sides, [*sides, channels], [2, *sides, channels])[rng.integers(3)]
    dtype = np.uint8 if rng.random() < 0.5 else PIXELS[rng.integers(len(PIXELS))]
    arguments = {
        "image": byte_noise(shape, dtype, rng),
        "fills": perhaps(byte_noise(1 if len(shape) == 2 else channels, np.float32, rng), rng),
        "fill": rng.uniform(0, 255, 4).tolist(),
        "out_size": any_size(size, rng),
        "interpolation": int(rng.integers(3)),
        "border": int(rng.integers(5)),
        "convention": int(rng.integers(2)),
    }
    return arguments, [2] if len(shape) == 4 and rng.random() < 0.6 else []


def _exact_matrix(rows, inverse, rng):
    a, b, x, y = rng.integers(-12, 13, 4) / 8
    matrix = np.array([[1, a, 0], [0, 1, 0], [0, 0, 1]]) @ [[1, 0, 9 * x], [b, 1, 9 * y], [0, 0, 1]]
    scales = rng.choice([1, 1, -1, 0.5, 2, 4], 3)
    matrix = matrix * [*scales[:2], scales[2] if rows == 3 else 1]
    return (matrix if inverse else np.round(np.linalg.inv(matrix) * 2**16) / 2**16)[:rows]


def _any_transform(batch, rng):
    rows, inverse = rng.integers(2, 4), rng.random() < 0.5
    matrices = np.array([_exact_matrix(rows, inverse, rng) for _ in range(3)])
    tensor = (matrices[1:] if batch else matrices[1]).astype(rng.choice([np.float32, np.float64]))
    return transform_of(matrices[0], inverse) | {"matrices": perhaps(tensor, rng)}


def _warp_arguments(size, rng):
    arguments, batch = _any_picture(size, rng)
    return arguments | _any_transform(batch, rng)


def _remap_arguments(size, rng):
    arguments, batch = _any_picture(size, rng)
    size, relative = arguments["out_size"], int(rng.integers(2))
    smooth = reference.points(turn(rng.uniform(0, 7), shift=(20, 20)), size)
    jitter = rng.choice([0.5, 5, 300])
    x, y = (np.float32(axis + rng.normal(0, jitter, [*batch, *size])) for axis in smooth)
    return arguments | {"map_x": x, "map_y": y, "relative": relative}


def _maps_arguments(size, rng):
    batch = [2] * rng.integers(2)
    return _any_transform(batch, rng) | LIKE_MAPS | {"map_shape": batch + any_size(size, rng)}


def _spoil_transform(arguments, rng):
    matrices = arguments["matrices"]
    spoiled = np.reshape(arguments["matrix"], (-1, 3)) if matrices is None else matrices
    if rng.random() < 0.3:
        spoiled[..., 1, :] = 0
    elif arguments["inverse"] and rng.random() < 0.5:
        spoiled[..., rng.integers(2), 2] = rng.choice([1e20, -5e9, 2.0**40])
    else:
        plant(spoiled, NOT_FINITE, rng)
    if matrices is None:
        arguments["matrix"] = spoiled.ravel().tolist()


def _spoil_picture(arguments, rng):
    # Cubic weights of either sign would make the reference's NaN depend on its rounding.
    if arguments["image"].dtype == np.float32:
        plant(arguments["image"], (np.nan,), rng)
    elif arguments["image"].dtype == np.uint8:
        plant(arguments["fills"], HUGE + NOT_FINITE, rng)


def _spoil_warp(arguments, rng):
    (_spoil_transform if rng.random() < 0.7 else _spoil_picture)(arguments, rng)


def _spoil_remap(arguments, rng):
    _spoil_picture(arguments, rng)
    plant_floats(arguments[rng.choice(["map_x", "map_y"])], rng)


def _matrix_points(arguments, images, size):
    """[images, 2, H, W]"""
    matrices = arguments.get("matrices")
    if matrices is None:
        matrices = np.reshape(arguments["matrix"], (-1, 3))
    matrices = np.broadcast_to(np.float64(matrices), (images, *matrices.shape[-2:]))
    return np.array([reference.points(matrix, size, arguments["inverse"]) for matrix in matrices])


def _map_points(arguments, images, size):
    points = np.stack([arguments["map_x"], arguments["map_y"]], -3)
    if arguments.get("relative"):
        points = points + np.indices(size, np.float32)[::-1]
    return np.broadcast_to(points, (images, 2, *size))


def _sampled(arguments, find_points):
    image = arguments["image"]
    batch = image if image.ndim == 4 else np.atleast_3d(image)[None]
    points = find_points(arguments, len(batch), arguments["out_size"])
    fill = arguments.get("fills")
    if fill is None:
        fill = np.resize(arguments.get("fill", 0), batch.shape[3])
    style = arguments["interpolation"], arguments.get("border", 0), fill
    like_cuda = arguments.get("convention") == lib.INB_OPENCV_CUDA
    out = [reference.sample(one, *at, *style, like_cuda) for one, at in zip(batch, points)]
    shape = _out_shape(arguments, None)
    return {"out": np.reshape(out, shape), "warnings": warning_unless_finite(points)}


def _maps_result(arguments):
    shape = _map_shape(arguments, None)
    points = _matrix_points(arguments, shape[0] if len(shape) == 3 else 1, shape[-2:])
    x, y = (np.float32(points[:, axis]).reshape(shape) for axis in range(2))
    return {"map_x": x, "map_y": y, "warnings": warning_unless_finite(points)}


def assert_close_pixels(actual, expected):
    """For values up to about 256: a rounding to the dtype, and the error of f32 sums."""
    out = actual["out"]
    assert (out.shape, actual["warnings"]) == (expected["out"].shape, expected["warnings"])
    rtol, atol = (0, 0.501) if out.dtype.kind in "iu" else (float(finfo(out.dtype).eps) / 2, 1e-3)
    np.testing.assert_allclose(out.astype(np.float64), expected["out"], rtol=rtol, atol=atol)


def _assert_equal_maps(actual, expected):
    assert actual["warnings"] == expected["warnings"]
    for name in ("map_x", "map_y"):
        np.testing.assert_allclose(actual[name], expected[name], rtol=2e-7, atol=1e-9, strict=True)


def _picture(dtype, shape, size):
    fills = np.float32([9, 99, 199])
    style = {"interpolation": lib.INB_LINEAR, "fills": fills}
    return {"image": byte_noise((*shape, 3), dtype), "out_size": size} | style


def _warp_example(dtype=np.uint8, shape=(13, 17), size=(9, 22)):
    matrix = turn(0.2, 1.1, (1, 2))
    return _picture(dtype, shape, size) | transform_of(matrix) | {"matrices": matrix}


def _remap_example(dtype=np.uint8, shape=(13, 17), size=(9, 22)):
    x, y = np.float32(reference.points(turn(0.2, 1.1, (1, 2)), size))
    return _picture(dtype, shape, size) | {"map_x": x, "map_y": y}


def _maps_example(size=(9, 22)):
    matrices = np.array([turn(0.2 * n, 1.1, (1, 2), (1e-3, 2e-3)) for n in range(1, 6)])
    # With few digits and nothing to invert, only the division rounds.
    matrices = np.round(matrices * 1024) / 1024
    given = {"matrices": matrices, "map_shape": size}
    return transform_of(matrices[0], inverse=True) | LIKE_MAPS | given


def _routes(example):
    return {
        "tiled": lambda: example(np.uint8, (200, 300), (270, 410)),
        "elements": lambda: example(np.float32, (200, 300), (270, 410)),
        "cubic_elements": lambda: (
            example(np.float16, (60, 90), (70, 110)) | {"interpolation": lib.INB_CUBIC}
        ),
        "general": lambda: example(np.int16, (200, 300), (270, 410)),
    }


_SAMPLER = {
    "outputs": (Output("out", _out_shape, "image"),),
    "edges": (4, 16, 32, 64, 128),
    "limited": (("image", 0), ("image", 1), ("image", 2), ("out", 0), ("out", 1)),
    "compare": assert_close_pixels,
}

WARP = Operator(
    "warp",
    ("image", "matrices", "fills"),
    example=_warp_example,
    generate=_warp_arguments,
    spoil=_spoil_warp,
    reference=lambda arguments: _sampled(arguments, _matrix_points),
    optional=("matrices", "fills"),
    routes=_routes(_warp_example),
    **_SAMPLER,
)

REMAP = Operator(
    "remap",
    ("image", "map_x", "map_y", "fills"),
    example=_remap_example,
    generate=_remap_arguments,
    spoil=_spoil_remap,
    reference=lambda arguments: _sampled(arguments, _map_points),
    optional=("fills",),
    routes=_routes(_remap_example),
    **_SAMPLER,
)

WARP_MAPS = Operator(
    "warp_maps",
    ("matrices",),
    tuple(Output(name, _map_shape, "like_maps") for name in ("map_x", "map_y")),
    _maps_example,
    generate=_maps_arguments,
    spoil=_spoil_transform,
    reference=_maps_result,
    edges=(32,),
    limited=(("map_x", 0), ("map_x", 1), ("map_x", 2)),
    compare=_assert_equal_maps,
    optional=("matrices",),
    options_of="warp",
    routes={"large": lambda: _maps_example((270, 410))},
)
