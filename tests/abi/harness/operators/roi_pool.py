"""`roi_pool` and its gradients."""

import functools

import numpy as np
from ml_dtypes import bfloat16

from references import roi_pool as reference

from ..description import Operator, Output
from ..invocation import run_on_cpu
from ..values import NOT_FINITE, REALS, plant, plant_floats, plant_integers
from .roi_align import Bounded, assert_within_bound, channels_last, random_boxes

USUAL = {
    "mode": reference.MEAN,
    "spatial_scale": 0.25,
    "bins": reference.HALF_PIXEL,
    "sampling_ratio": 2,
    "groups": (1, 1),
    "offset_scale": 0.1,
    "rotation": reference.UPRIGHT,
    "quirks": 0,
}
MAX_OF_WINDOWS = {"mode": reference.MAX, "bins": reference.ROUNDED}


def pooling(count, shape, sides, dtype=np.float32, seed=0, moves=False, **options):
    """For all three operators. `shape` has the output's channels."""
    rng, options = np.random.default_rng(seed), USUAL | options
    boxes = random_boxes(count, shape, options["spatial_scale"], rng)
    if options["rotation"] != reference.UPRIGHT:
        low, high = boxes[:, 1:3], boxes[:, 3:]
        boxes = np.float32(
            np.c_[boxes[:, 0], (low + high) / 2, high - low, rng.normal(0, 3, count)]
        )
    input_shape = shape[0], shape[1] * np.prod(options["groups"]), *shape[2:]
    arguments = options | {
        "input": rng.normal(size=input_shape).astype(dtype),
        "boxes": boxes,
        "offsets": np.float32(rng.normal(size=(count, 2, *sides))) if moves else None,
        "grad_out": rng.normal(size=(count, shape[1], *sides)).astype(dtype),
        "input_shape": input_shape,
        "pooled_height": sides[0],
        "pooled_width": sides[1],
    }
    return arguments | {"argmax": np.array(run_on_cpu(ROI_POOL, arguments)["argmax"])}


def _generate(always_moves, size, rng):
    """`size` is the number of boxes, channels, pixels along a side or bins along a side."""
    lengths = [rng.integers(1, 5), rng.choice([1, 3, 4, 8]), *rng.integers(1, 14, 2)]
    lengths += rng.integers(1, 7, 2).tolist()
    lengths = lengths if size < 100 else np.minimum(lengths, 3).tolist()
    lengths[rng.integers(len(lengths))] = size
    count, channels, height, width, *bins = map(int, lengths)
    moves = always_moves or rng.random() < 0.2
    rule = int(rng.integers(reference.UNALIGNED if moves else 0, 6))
    may_turn = rule in (reference.UNALIGNED, reference.HALF_PIXEL) and not moves
    dtype = REALS[rng.choice([0, 0, 0, 1, 2, 3])]
    arguments = pooling(
        count,
        (int(rng.integers(1, 3)), channels, height, width),
        bins,
        dtype,
        rng.integers(2**32),
        moves,
        mode=reference.MEAN if moves or rule == reference.RFCN else int(rng.integers(2)),
        spatial_scale=float(rng.choice([1, 0.25, 0.3, -0.5])),
        bins=rule,
        sampling_ratio=int(rng.choice([1, 2, 3, 7, -1, 0][: 4 if rule == reference.RFCN else 6])),
        groups=rng.integers(1, 4, 2).tolist() if rng.random() < 0.3 and size < 100 else (1, 1),
        rotation=int(rng.integers(3)) * may_turn,
        quirks=int(rng.integers(2)),
    )
    return arguments | {"boxes": arguments["boxes"].astype(rng.choice([np.float32, dtype]))}


def _spoil(arguments, rng):
    # The reference lists every sample, so a box can be huge only if their number is fixed.
    is_fixed = arguments["sampling_ratio"] > 0 or arguments["bins"] <= reference.UNROUNDED
    boxes = arguments["boxes"][:, :5]
    plant_floats(boxes, rng) if is_fixed else plant(boxes, (*NOT_FINITE, -1, 7), rng)
    if rng.random() < 0.3:
        plant(arguments["offsets"], (*NOT_FINITE, 1e9), rng)
        plant(arguments["boxes"][:, 5:], NOT_FINITE, rng)
        plant_integers(arguments["argmax"], rng)
    if rng.random() < 0.3:
        plant(arguments["input"], [np.nan], rng)


def _out_shape(arguments, _=None):
    channels = arguments["input"].shape[1] // np.prod(arguments["groups"])
    return [
        len(arguments["boxes"]),
        channels,
        arguments["pooled_height"],
        arguments["pooled_width"],
    ]


def _result(name, arguments):
    """With a bound on its error, from the size of its terms."""
    given = dict(arguments)
    if name == "out":
        given |= {"grad_out": np.zeros(_out_shape(given)), "argmax": None}
    elif name == "grad_input":
        given["input"] = np.zeros(given["input_shape"], given["grad_out"].dtype)
    tensors = [given.get(it) for it in ("input", "boxes", "offsets", "grad_out", "argmax")]
    exact = reference.roi_pool(*tensors, given)
    input, gradient = (np.nan_to_num(abs(np.float64(given[it]))) for it in ("input", "grad_out"))
    sizes = {"out": input.max(initial=0), "grad_input": gradient.sum((0, 2, 3)).max(initial=0)}
    if name == "grad_offsets":
        reach = np.nan_to_num(abs(np.float64(given["boxes"][:, 1:]))).max(1) + 4
        sizes[name] = (reach[:, None, None] * gradient.sum(1) * sizes["out"])[:, None]
    # In f64, an angle's sine may differ in its last bit, which moves a sample.
    rounding = 2.0**-44 if given["input"].itemsize == 8 else 2.0**-20
    rounding *= max(given["sampling_ratio"] / 2, 1) ** 2
    is_idle = exact[name].size == 0 or name == "grad_input" and 0 in given["input_shape"]
    warnings = 0 if is_idle else exact["warnings"]
    result = {name: Bounded.of(exact[name], rounding * sizes[name]), "warnings": warnings}
    if name == "out":
        result["argmax"] = Bounded.of(exact["argmax"], rounding * sizes[name])
        result["argmax"].value_at = lambda it: reference.roi_pool(*tensors[:4], it, given)[
            "at_argmax"
        ]
        result["argmax"].is_exact = given["bins"] <= reference.UNROUNDED
    return result


def _compare(actual, expected):
    """Among samples that differ only by rounding, any may be the greatest."""
    assert_within_bound(actual, {name: it for name, it in expected.items() if name != "argmax"})
    if "argmax" in expected and (differs := actual["argmax"] != expected["argmax"]).any():
        wanted = expected["argmax"]
        gaps = abs(wanted.value_at(actual["argmax"]) - np.asarray(expected["out"]))
        assert not wanted.is_exact and (gaps[differs] <= wanted.error).all()


def _operator(name, inputs, outputs, generate, routes, **more):
    return Operator(
        name,
        inputs,
        outputs,
        functools.partial(pooling, 6, (5, 4, 4, 5), (2, 3), moves=True),
        generate=generate,
        spoil=_spoil,
        reference=functools.partial(_result, outputs[0].name),
        # A tile's side, a block's bins, a run, and a warp's channels.
        edges=(8, 16, 32, 128),
        compare=_compare,
        takes_workspace=True,
        options_of="roi_pool",
        routes={name: functools.partial(_large, **it) for name, it in routes.items()},
        **more,
    )


def _large(count=40, channels=12, layout=np.asarray, **more):
    arguments = pooling(count, (3, channels, 20, 30), (7, 7), **more)
    return arguments | {"input": layout(arguments["input"])}


_OF_MEANS = {
    "f32": {"moves": True, "sampling_ratio": 0},
    "f16": {"moves": True, "dtype": np.float16, "channels": 132, "count": 10},
    "bf16": {"moves": True, "dtype": bfloat16, "groups": (7, 7), "channels": 2},
    "loose": {"moves": True, "channels": 3, "layout": channels_last},
    "f64": {"moves": True, "dtype": np.float64, "bins": reference.RFCN},
}
_ROUTES = _OF_MEANS | {
    "windows": MAX_OF_WINDOWS,
    "turned": {"rotation": reference.CLOCKWISE, "mode": reference.MAX},
}
_MAP_AXES = tuple(("input", axis) for axis in range(4))
ROI_POOL = _operator(
    "roi_pool",
    ("input", "boxes", "offsets"),
    (Output("out", _out_shape, "input"), Output("argmax", _out_shape, dtype=np.int32)),
    functools.partial(_generate, False),
    _ROUTES,
    limited=(*_MAP_AXES, ("boxes", 0)),
    optional=("offsets", "argmax"),
)
ROI_POOL_BACKWARD = _operator(
    "roi_pool_backward",
    ("grad_out", "boxes", "offsets", "argmax"),
    (Output("grad_input", lambda arguments, _: arguments["input_shape"], "grad_out"),),
    functools.partial(_generate, False),
    {name: route for name, route in _ROUTES.items() if name != "loose"},
    limited=(("grad_out", 0), *(("grad_input", axis) for axis in (0, 2, 3))),
    optional=("offsets", "argmax"),
)
ROI_POOL_BACKWARD_OFFSETS = _operator(
    "roi_pool_backward_offsets",
    ("input", "boxes", "offsets", "grad_out"),
    (Output("grad_offsets", lambda arguments, _: arguments["offsets"].shape, "offsets"),),
    functools.partial(_generate, True),
    _OF_MEANS,
    limited=(*_MAP_AXES, ("boxes", 0)),
)


def scratch_rows(n, tensor):
    given = {"boxes": tensor("f4", n, 5), "offsets": tensor("f4", n, 2, 7, 7)}
    given |= {"input": tensor("f4", 1, 256, n // 100, 100), "grad_out": tensor("f4", n, 256, 7, 7)}
    options = USUAL | {"pooled_height": 7, "pooled_width": 7}
    both, operators = "boxes and pixels", (ROI_POOL, ROI_POOL_BACKWARD, ROI_POOL_BACKWARD_OFFSETS)
    return [
        (it.name, f"{counted}, 7×7 bins of 256 channels", given, options)
        for it, counted in zip(operators, (both, "boxes", both))
    ]
