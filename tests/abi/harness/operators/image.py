"""The operators that resize images."""

import numpy as np
from ml_dtypes import bfloat16

from references import resize as reference

from ..description import Operator, Output
from ..library import descriptor, lib
from ..values import NOT_FINITE, plant


def _codes(prefix, names):
    return {name: getattr(lib, prefix + name.upper()) for name in names.split()}


INTERPOLATIONS = _codes("INB_", "nearest nearest_exact linear cubic area lanczos")
CONVENTIONS = _codes("INB_", "opencv opencv_cuda pytorch pytorch_align_corners pillow")
FITS = _codes("INB_FIT_", "centre corner stretch")
PIXELS = (np.uint8, np.uint16, np.int16, np.float16, bfloat16, np.float32)


def _name(codes, code):
    return next(name for name, own in codes.items() if own == code)


def noise(shape, dtype, rng=0, *, bounds=None):
    """By default over the whole range of an integer type, up to 16 bits. `rng` may be a seed."""
    kind, size = np.dtype(dtype).kind, np.dtype(dtype).itemsize
    whole = (-(2**15), 2**15) if kind == "i" else (0, 256**size if kind == "u" else 256)
    return np.random.default_rng(rng).uniform(*(bounds or whole), shape).astype(dtype)


def method(interpolation="linear", convention="opencv", antialias=False):
    codes = {"interpolation": INTERPOLATIONS[interpolation], "convention": CONVENTIONS[convention]}
    return codes | {"antialias": int(antialias)}


def exact_fill(values):
    """The option, and the array that it points to."""
    array = np.array(values)
    strides = [stride // array.itemsize for stride in array.strides]
    tensor = descriptor(array.ctypes.data, array.dtype, lib.INB_HOST, array.shape, strides)
    return {"exact_fill": tensor, "exact_fill_array": array}


def method_names(arguments):
    interpolation = _name(INTERPOLATIONS, arguments["interpolation"])
    convention = _name(CONVENTIONS, arguments.get("convention", lib.INB_OPENCV))
    return interpolation, convention, arguments.get("antialias", 0)


def any_method(rng):
    convention = rng.choice(list(CONVENTIONS))
    names = ["linear", "cubic", *(() if "corners" in convention else INTERPOLATIONS)]
    return method(rng.choice(names), convention, rng.random() < 0.4)


def any_size(size, rng):
    return rng.permutation([size, rng.integers(1, 20)]).tolist()


def any_image(size, rng, ratios=(0.3, 1, 1.7, 3, 7), dtypes=PIXELS, most_channels=5):
    """Often u8 or f32, since those have tuned paths."""
    sides = [max(1, int(side * rng.choice(ratios)) + rng.integers(-1, 2)) for side in size]
    channels = rng.integers(1, most_channels + 1)
    shape = (sides, [*sides, channels], [2, *sides, channels])[rng.choice([0, 1, 1, 2])]
    return noise(shape, rng.choice([np.uint8] * 5 + [np.float32] * 2 + list(dtypes)), rng)


def with_size(image, size):
    shape, height = list(image.shape), 1 if image.ndim == 4 else 0
    shape[height : height + 2] = size
    return shape


def sides_of(image):
    return image.shape[1:3] if image.ndim == 4 else image.shape[:2]


def spoil(image_name):
    def spoil_image(arguments, rng):
        arguments[image_name] = np.float32(arguments[image_name])
        plant(arguments[image_name], (*NOT_FINITE, 1e30, -1e30), rng)

    return spoil_image


def assert_close_pixels(actual, expected):
    assert actual["warnings"] == expected["warnings"]
    expected["out"].assert_stored_in(actual["out"])


def _no_pixels(shape):
    return reference.Pixels(np.empty(shape), np.empty(shape))


def resize_arguments(size, rng):
    out_size = any_size(size, rng)
    return {"image": any_image(out_size, rng), "out_size": out_size} | any_method(rng)


def resize_result(arguments):
    image, size = arguments["image"], arguments["out_size"]
    if 0 in size:
        return {"out": _no_pixels(with_size(image, size)), "warnings": 0}
    scale = arguments.get("scale_y", 0), arguments.get("scale_x", 0)
    return {"out": reference.resize(image, size, *method_names(arguments), scale), "warnings": 0}


def _route(dtype, size, *how, channels=3):
    return lambda: {"image": noise((200, 300, channels), dtype), "out_size": size} | method(*how)


RESIZE = Operator(
    "resize",
    ("image",),
    (Output("out", lambda given, _: with_size(given["image"], given["out_size"]), "image"),),
    lambda: {"image": noise((13, 17, 3), np.uint8), "out_size": (9, 22)} | method(),
    generate=resize_arguments,
    spoil=spoil("image"),
    reference=resize_result,
    edges=(4, 8, 32, 48, 64, 96, 128, 192, 256),
    limited=(("image", 0), ("image", 1), ("image", 2), ("out", 0), ("out", 1)),
    compare=assert_close_pixels,
    routes={
        "direct": _route(np.float32, (70, 110)),
        "two_taps": _route(np.uint8, (270, 410)),
        "four_taps": _route(np.float32, (150, 210), "cubic"),
        "six_taps": _route(np.uint8, (81, 115), "linear", "pillow"),
        "eight_taps": _route(np.uint8, (170, 410), "lanczos"),
        "wide": _route(np.uint8, (41, 70), "cubic", "pillow"),
        "general": _route(np.float16, (41, 70), "cubic", "pillow", channels=5),
        "long": _route(np.uint8, (5, 3), "linear", "pillow"),
    },
)


def _pyramid_shape(arguments, _):
    image, up = arguments["image"], arguments["direction"] == lib.INB_PYRAMID_UP
    return with_size(image, [2 * side if up else (side + 1) // 2 for side in sides_of(image)])


def pyramid_arguments(size, rng):
    image = any_image(any_size(size, rng), rng, [1])
    return {"image": image, "direction": int(rng.integers(2))}


def pyramid_result(arguments):
    up = arguments["direction"] == lib.INB_PYRAMID_UP
    return {
        "out": (reference.pyr_up if up else reference.pyr_down)(arguments["image"]),
        "warnings": 0,
    }


PYRAMID = Operator(
    "pyramid",
    ("image",),
    (Output("out", _pyramid_shape, "image"),),
    lambda: {"image": noise((13, 17, 3), np.uint8), "direction": lib.INB_PYRAMID_DOWN},
    generate=pyramid_arguments,
    spoil=spoil("image"),
    reference=pyramid_result,
    edges=(4, 64, 256),
    limited=(("image", 0), ("image", 1), ("image", 2), ("out", 0), ("out", 1)),
    compare=assert_close_pixels,
    routes={
        "up": lambda: {"image": noise((90, 150, 3), np.uint8), "direction": lib.INB_PYRAMID_UP},
        "down": lambda: {"image": noise((90, 510, 3), np.uint8), "direction": lib.INB_PYRAMID_DOWN},
    },
)


def as_batch(images):
    return images.reshape(len(images) if images.ndim == 4 else 1, *sides_of(images), -1)


def letterbox_arguments(images, size, dtype=np.float32, fit="centre", **others):
    """`like` and `f32` give the dtypes of the outputs."""
    dtypes = {"like": np.empty(0, dtype), "f32": np.empty(0, np.float32)}
    colours = {"fill": [114, 7, 200, 50], "mean": [120, 110, 100, 0], "std": [58, 57, 60, 255]}
    given = {"images": images, "out_size": size, "descriptors": 1, "fit": FITS[fit]}
    return given | dtypes | method() | colours | others


def any_letterbox(size, rng):
    out_size = any_size(max(size, 1), rng)
    images = any_image(out_size, rng, most_channels=4)
    swap = int(rng.integers(2)) if as_batch(images).shape[3] >= 3 else 0
    options = {"shrink_only": int(rng.random() < 0.2), "swap_red_blue": swap} | any_method(rng)
    return letterbox_arguments(
        images, out_size, rng.choice(PIXELS), rng.choice(list(FITS)), **options
    )


def spoil_letterbox(arguments, rng):
    arguments["images"], arguments["like"] = np.float32(arguments["images"]), arguments["f32"]
    plant(arguments["images"], (*NOT_FINITE, 1e30), rng)


def letterbox_result(arguments):
    images, frame = as_batch(arguments["images"]), np.array(arguments["out_size"])
    count, *source, channels = images.shape
    fit, shrink_only = _name(FITS, arguments["fit"]), arguments.get("shrink_only")
    (height, width), (top, left) = reference.placement(source, frame, fit, shrink_only)
    order = [2, 1, 0, 3][:channels] if arguments.get("swap_red_blue") else range(channels)
    resized = reference.resize(images[..., order], (height, width), *method_names(arguments))
    if images.dtype.kind in "iu":
        limits = np.iinfo(images.dtype)
        is_tie = np.abs(resized.values % 1 - 0.5) <= resized.tolerance
        pixels = np.clip(np.floor(resized.values + 0.5), limits.min, limits.max)
        slack = np.where(is_tie, np.ceil(resized.tolerance + 1e-9), 0)
    else:
        pixels = resized.values
        slack = resized.tolerance + np.nan_to_num(np.abs(pixels)) * 2.0**-8 * (images.itemsize == 2)

    fill, mean, std = (np.float64(arguments[name][:channels]) for name in ("fill", "mean", "std"))
    values, tolerance = (
        np.full((count, *frame, channels), fill),
        np.zeros((count, *frame, channels)),
    )
    inside = np.s_[:, top : top + height, left : left + width]
    values[inside], tolerance[inside] = pixels, slack
    values = (values - mean) / std
    out = reference.Pixels(
        values, tolerance / np.abs(std) + 3e-7 * np.nan_to_num(np.abs(values)) + 1e-5
    )
    scales = np.float32([width, height]) / np.float32(source[::-1])
    return {"out": out, "placements": np.float32([[*scales, left, top]] * count), "warnings": 0}


def assert_close_letterbox(actual, expected):
    assert_close_pixels(actual, expected)
    np.testing.assert_array_equal(actual["placements"], expected["placements"])


def _letterbox_shape(arguments, _):
    images = arguments["images"]
    count, channels = (
        len(images) if images.ndim == 4 else 1,
        images.shape[-1] if images.ndim > 2 else 1,
    )
    return [count, *arguments["out_size"], channels]


LETTERBOX = Operator(
    "letterbox",
    ("images",),
    (
        Output("out", _letterbox_shape, "like"),
        Output("placements", lambda given, _: [_letterbox_shape(given, _)[0], 4], "f32"),
    ),
    lambda: letterbox_arguments(noise((2, 13, 17, 3), np.uint8), (12, 10), np.float16),
    generate=any_letterbox,
    spoil=spoil_letterbox,
    reference=letterbox_result,
    edges=(4, 32, 64, 128),
    limited=(("images", 0), ("images", 1), ("out", 0), ("out", 1), ("out", 2)),
    compare=assert_close_letterbox,
    optional=("placements",),
    routes={
        "antialiased": lambda: letterbox_arguments(
            noise((3, 200, 300, 3), np.uint8), (64, 64), antialias=1
        )
    },
)
