"""RoIAlign and its gradient."""

from dataclasses import replace

import numpy as np
from ml_dtypes import bfloat16, finfo

from references import roi_align as reference

from ..description import Operator, Output
from ..library import lib
from ..values import REALS, indices, perhaps, perhaps_wide, plant_floats, plant_integers, widest

FEATURES = (np.float32, np.float16, bfloat16, np.float64)
VARIANTS = (lib.INB_ROI_UNALIGNED, lib.INB_ROI_ALIGNED, lib.INB_ROI_MMDET1)
# The documented error, for each pixel of the map's longer side and of the box's reach.
ERROR_PER_PIXEL = 2.0**-22
ERROR_PER_PIXEL_IN_F64 = 2.0**-50


def random_boxes(count, map_shape, scale, rng):
    """From a fraction of a pixel to more than the map, some inverted and some partly outside."""
    images, _, height, width = map_shape
    centres = rng.uniform(-0.1, 1.1, (count, 2)) * (width, height)
    sides = 2 ** rng.uniform(-6, 0.7, (count, 2)) * (width, height)
    sides *= rng.choice([1, -1, 0], (count, 2), p=[0.9, 0.07, 0.03])
    corners = np.hstack([centres - sides / 2, centres + sides / 2]) / scale
    return np.float32(np.column_stack([rng.integers(0, images, count), corners]))


def channels_last(values):
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(values, 1, -1)), -1, 1)


def make_arguments(count, map_shape, output_size, rng, *, dtype=np.float32, **sampling):
    """Serves both passes."""
    sampling = {"spatial_scale": 0.25, "sampling_ratio": 2, "variant": VARIANTS[1]} | sampling
    return sampling | {
        "input": rng.normal(size=map_shape).astype(dtype),
        "grad_out": rng.normal(size=(count, map_shape[1], *output_size)).astype(dtype),
        "boxes": random_boxes(count, map_shape, sampling["spatial_scale"], rng),
        "output_size": output_size,
        "input_shape": map_shape,
    }


def _example():
    return make_arguments(6, (5, 4, 4, 5), (2, 3), np.random.default_rng(0))


def _random_arguments(size, rng):
    """`size` is the number of boxes, channels, pixels along a side or bins along a side."""
    lengths = [rng.integers(1, 5), rng.choice([1, 3, 4, 8, 20, 33, 36]), *rng.integers(1, 14, 2)]
    lengths += rng.integers(1, 10, 2).tolist()
    lengths[rng.integers(len(lengths))] = size
    count, channels, height, width, rows, columns = map(int, lengths)
    arguments = make_arguments(
        count,
        (int(rng.integers(1, 3)), channels, height, width),
        (rows, columns),
        rng,
        dtype=FEATURES[rng.choice([0, 0, 0, 1, 2, 3])],
        spatial_scale=float(rng.choice([1, 0.25, 0.3])),
        sampling_ratio=int(rng.choice([-1, 0, 1, 2, 2, 3, 20])),
        variant=int(rng.choice(VARIANTS)),
    )
    arguments |= perhaps_wide(arguments, rng, "spatial_scale")
    return arguments | {"boxes": arguments["boxes"].astype(REALS[rng.choice([0, 0, 0, 1, 2, 3])])}


def _spoil(arguments, rng):
    plant_floats(arguments["boxes"], rng)


def _sampling(arguments):
    return [widest(arguments, "spatial_scale"), arguments["sampling_ratio"], arguments["variant"]]


class Bounded(np.ndarray):
    """Expected values, with the error that each may have before it is rounded to its dtype."""

    @classmethod
    def of(cls, values, error):
        bounded = values.view(cls)
        bounded.error = error
        return bounded


def _error_per_box(arguments, features, map_shape):
    is_wide = np.float64 in (features.dtype, arguments["boxes"].dtype)
    per_pixel = ERROR_PER_PIXEL_IN_F64 if is_wide else ERROR_PER_PIXEL
    reach = abs(arguments["boxes"][:, 1:].astype(np.float64)).max(1) * arguments["spatial_scale"]
    return np.nan_to_num(per_pixel * (reach + max(map_shape[2:]) + 4), posinf=0).clip(max=1)


def forward_result(arguments):
    input, boxes = arguments["input"], arguments["boxes"]
    out, warnings = reference.forward(input, boxes, arguments["output_size"], *_sampling(arguments))
    greatest = abs(input.astype(np.float64)).max(initial=0)
    error = greatest * _error_per_box(arguments, input, input.shape)[:, None, None, None]
    return {"out": Bounded.of(out, error), "warnings": warnings}


def backward_result(arguments):
    grad_out, boxes, shape = (arguments[name] for name in ("grad_out", "boxes", "input_shape"))
    per_box = _error_per_box(arguments, grad_out, shape)[:, None, None, None]
    gradient, warnings, error = reference.backward(
        grad_out, boxes, shape, *_sampling(arguments), grad_out.astype(np.float64) * per_box
    )
    return {"grad_input": Bounded.of(gradient, error), "warnings": warnings}


def assert_within_bound(actual, expected):
    for name, values in expected.items():
        if isinstance(values, Bounded):
            _assert_close(name, actual[name], values)
        else:
            np.testing.assert_array_equal(actual[name], values, name)


def _assert_close(name, got, expected):
    wanted, precision = np.asarray(expected), finfo(got.dtype)
    assert got.shape == wanted.shape
    np.testing.assert_array_equal(np.isnan(got), np.isnan(wanted))
    # A half type is rounded through f32.
    relative = float(precision.eps) / 2 + 2.0**-24 * (got.itemsize == 2)
    rounding = abs(wanted) * relative + float(precision.smallest_subnormal)
    excess = abs(got.astype(np.float64) - wanted) / (expected.error + rounding)
    # A value beyond the range of its dtype is infinite.
    excess[np.isinf(got) & (got == wanted.astype(got.dtype))] = 0
    assert (excess[~np.isnan(wanted)] <= 1).all(), (
        f"{name} is off by {np.nanmax(excess)} times its bound"
    )


def _large(count, output_size, layout=np.asarray, **sampling):
    rng = np.random.default_rng(0)
    arguments = make_arguments(count, (5, 36, 20, 70), output_size, rng, **sampling)
    return arguments | {"input": layout(arguments["input"])}


def _lopsided():
    return make_arguments(4, (2, 2, 300, 2), (2, 280), np.random.default_rng(0), sampling_ratio=0)


ROI_ALIGN = Operator(
    "roi_align",
    ("input", "boxes"),
    (
        Output(
            "out",
            lambda given, _: [len(given["boxes"]), given["input"].shape[1], *given["output_size"]],
            "input",
        ),
    ),
    _example,
    generate=_random_arguments,
    spoil=_spoil,
    reference=forward_result,
    edges=(4, 8, 32),
    limited=(
        *(("input", axis) for axis in range(4)),
        ("boxes", 0),
        ("out", 2),
        ("out", 3),
    ),
    compare=assert_within_bound,
    routes={
        "rows": lambda: _large(200, (7, 7)),
        "vectors": lambda: _large(60, (14, 14), channels_last),
        "unlisted_taps": lambda: _large(300, (2, 1), sampling_ratio=0),
        "f64": lambda: _large(60, (7, 7), dtype=np.float64),
        "lopsided": _lopsided,
    },
)

ROI_ALIGN_BACKWARD = Operator(
    "roi_align_backward",
    ("grad_out", "boxes"),
    (Output("grad_input", lambda given, _: given["input_shape"], "grad_out"),),
    _example,
    generate=_random_arguments,
    spoil=_spoil,
    reference=backward_result,
    edges=(8, 16, 24, 32, 128),
    limited=(
        *(("grad_out", axis) for axis in range(4)),
        *(("grad_input", axis) for axis in (0, 2, 3)),
    ),
    compare=assert_within_bound,
    takes_workspace=True,
    routes={
        "many_patches": lambda: _large(600, (9, 2)),
        "f64": lambda: _large(300, (9, 2), dtype=np.float64),
        "lopsided": _lopsided,
    },
)


def _in_pyramid(arguments, rng):
    """The harness gives one map, so a box has that level or none."""
    count, scale = len(arguments["boxes"]), widest(arguments, "spatial_scale")
    return arguments | {
        "maps": arguments["input"],
        "descriptors": 1,
        "scales": [scale],
        "spatial_scale": scale,
        "levels": indices(rng.choice([-1, 0, 0], count), rng),
        "least_areas": [rng.choice([-np.inf, 0, 3.3])],
        "counts_last_pixel": int(rng.integers(2)),
        "chosen": np.int32(rng.choice([-1, 0, 2, 2], count)),
        "level": 2,
    }


def _any_pyramid(size, rng):
    arguments = _in_pyramid(_random_arguments(size, rng), rng)
    arguments["spatial_scale_f64"] = arguments["spatial_scale"]
    return arguments | {"levels": perhaps(arguments["levels"], rng)}


def _spoil_pyramid(arguments, rng):
    _spoil(arguments, rng)
    plant_integers(arguments["levels"], rng)


def _only(boxes, is_wanted):
    """The others become padding."""
    boxes = boxes.copy()
    boxes[~is_wanted, 0] = -1
    return boxes


def _pyramid_result(arguments):
    boxes, levels, least = arguments["boxes"], arguments["levels"], arguments["least_areas"][0]
    if levels is None:
        corners = boxes[:, 1:].astype(np.float64 if boxes.itemsize == 8 else np.float32)
        areas = (corners[:, 2:] - corners[:, :2] + arguments["counts_last_pixel"]).prod(1)
        levels = np.where((areas >= least) | (least == -np.inf), 0, -1)
    result = forward_result(
        arguments | {"input": arguments["maps"], "boxes": _only(boxes, levels == 0)}
    )
    is_stray = (levels != 0) & (levels != -1)
    result["out"][is_stray] = np.nan
    warnings = result["warnings"] * (result["out"].size != 0)
    warnings |= lib.INB_WARN_OUT_OF_RANGE * bool(is_stray.any())
    return result | {"chosen": np.where(is_stray, -1, levels), "warnings": warnings}


def _level_result(arguments):
    boxes = _only(arguments["boxes"], arguments["chosen"] == arguments["level"])
    return backward_result(arguments | {"boxes": boxes})


def _pyramid_of(make):
    return lambda: _in_pyramid(make(), np.random.default_rng(0))


ROI_ALIGN_PYRAMID = replace(
    ROI_ALIGN,
    name="roi_align_pyramid",
    inputs=("maps", "boxes", "levels"),
    outputs=(
        replace(ROI_ALIGN.outputs[0], dtype_of="maps"),
        Output("chosen", lambda given, _: [len(given["boxes"])], dtype=np.int32),
    ),
    example=_pyramid_of(_example),
    generate=_any_pyramid,
    spoil=_spoil_pyramid,
    reference=_pyramid_result,
    edges=(4,),
    limited=(*(("maps", axis) for axis in range(4)), ("boxes", 0)),
    optional=("levels",),
    routes={"rows": _pyramid_of(ROI_ALIGN.routes["rows"])},
)

ROI_ALIGN_LEVEL_BACKWARD = replace(
    ROI_ALIGN_BACKWARD,
    name="roi_align_level_backward",
    inputs=("grad_out", "boxes", "chosen"),
    example=_pyramid_of(_example),
    generate=_any_pyramid,
    reference=_level_result,
    edges=(8,),
    routes={"many_patches": _pyramid_of(ROI_ALIGN_BACKWARD.routes["many_patches"])},
)


def scratch_rows(n, tensor):
    pooled = {"grad_out": tensor("f4", n, 256, 7, 7), "boxes": tensor("f4", n, 5)}
    pooled["chosen"] = tensor("i4", n)
    names = "roi_align_backward", "roi_align_level_backward"
    return [(name, "boxes, 7×7 bins", pooled, {"spatial_scale": 1}) for name in names]
