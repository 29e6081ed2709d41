"""Deformable convolution and its gradients.

They get small whole numbers here, and offsets in halves. Their sums are then exact in any order, so
every path must give the same bits. test_deform_conv.py holds other values to the documented bound.
"""

import functools

import numpy as np
from ml_dtypes import bfloat16

from references import deform_conv as reference

from ..description import Operator, Output
from ..invocation import assert_equal
from ..values import REALS, perhaps, plant, plant_floats

GEOMETRY = "stride", "padding", "dilation"
_USUAL = {"stride": (1, 1), "padding": (1, 1), "dilation": (1, 1), "open_border": 0}


def convolving(shape, outputs, kernel=(3, 3), groups=(1, 1), dtype=np.float32, seed=0, **more):
    """For both passes. `groups` are the weight's and offsets'. `draw(rng, shape)` gives reals."""
    rng, options = np.random.default_rng(seed), _USUAL | more
    draw = options.pop("draw", None)
    sides = reference.output_sides(shape[2:], kernel, *(options[name] for name in GEOMETRY))
    samples = shape[0], groups[1] * kernel[0] * kernel[1], *sides
    steps = shape[0], 2 * samples[1], *sides
    offsets = rng.integers(-5, 6, steps) / 2 if draw is None else rng.normal(0, 1.5, steps)
    draw = draw or (lambda rng, shape: rng.integers(-2, 3, shape))
    tensors = {
        "input": draw(rng, shape),
        "offsets": offsets,
        "weight": draw(rng, (outputs, shape[1] // groups[0], *kernel)),
        "mask": draw(rng, samples) / 2,
        "bias": draw(rng, outputs),
        "grad_out": draw(rng, (shape[0], outputs, *sides)),
    }
    return options | {name: values.astype(dtype) for name, values in tensors.items()}


def _generate(size, rng):
    """`size` is the number of rows, columns, or a group's input or output channels."""
    lengths = [*rng.choice([1, 2, 3, 5, 9], 2), *rng.choice([1, 2, 3, 4, 8, 12], 2)]
    lengths[rng.integers(4)] = size
    height, width, inputs, outputs = map(int, lengths)
    groups = rng.choice([1, 1, 2, 3]) if size < 70 and inputs else 1
    offset_groups = rng.choice([it for it in (1, 1, 2, 3, 4) if groups * inputs % it == 0])
    dtype, kernel = REALS[rng.choice([0, 0, 1, 2, 2, 3])], rng.integers(1, 4, 2).tolist()
    arguments = convolving(
        (rng.integers(1, 3) if size < 70 else 1, groups * inputs, height, width),
        groups * outputs,
        kernel,
        (groups, offset_groups),
        dtype,
        rng.integers(2**32),
        stride=rng.choice([1, 1, 2], 2).tolist(),
        padding=rng.choice([0, 1, 1, 2], 2).tolist(),
        dilation=rng.choice([1, 1, 2], 2).tolist(),
        open_border=int(rng.integers(2)),
    )
    for names in ("offsets", "mask"), ("weight",), ("bias",):
        other = rng.choice([dtype, np.float32, np.float16])
        arguments |= {name: arguments[name].astype(other) for name in names}
    return arguments | {name: perhaps(arguments[name], rng) for name in ("mask", "bias")}


def _spoil(arguments, rng):
    plant_floats(arguments["offsets"], rng)
    for name in "input", "weight", "mask", "grad_out":
        if arguments[name] is not None and rng.random() < 0.25:
            plant(arguments[name][:1, :2], [np.nan], rng)


def exact_results(arguments):
    arguments = {"bias": None, "grad_out": np.zeros(_out_shape(arguments))} | arguments
    tensors = (arguments[it] for it in ("input", "offsets", "weight", "mask", "bias", "grad_out"))
    geometry = [arguments[name] for name in GEOMETRY]
    return reference.deform_conv(*tensors, geometry, arguments["open_border"])


def _result(outputs, arguments):
    exact = exact_results(arguments)
    rounded = {it.name: exact[it.name].astype(it.dtype_for(arguments, None)) for it in outputs}
    return rounded | {"warnings": 0}


def _operator(name, inputs, outputs, optional):
    wide, narrow = (2, 16, 13, 10), (3, 6, 9, 7)
    routes = {
        "f32": functools.partial(convolving, wide, 140),
        "f16": functools.partial(convolving, wide, 130, groups=(1, 2), dtype=np.float16),
        "bf16": functools.partial(convolving, wide, 40, dtype=bfloat16),
        "few places": functools.partial(convolving, (2, 8, 7, 9), 120),
        "narrow": functools.partial(convolving, narrow, 4, groups=(2, 3)),
        "f64": functools.partial(convolving, narrow, 4, groups=(2, 1), dtype=np.float64),
    }
    return Operator(
        name,
        inputs,
        outputs,
        functools.partial(convolving, (5, 4, 3, 4), 4, (2, 2)),
        generate=_generate,
        spoil=_spoil,
        reference=functools.partial(_result, outputs),
        # A square of places, a step, and the tiles' columns.
        edges=(8, 16, 64, 128),
        limited=(*(("input", axis) for axis in range(4)), ("weight", 0)),
        compare=assert_equal,
        optional=optional,
        takes_workspace=True,
        options_of="deform_conv",
        repeats=3000,
        routes=routes,
    )


def _out_shape(arguments, _=None):
    images, _, *sides = arguments["offsets"].shape
    return [images, len(arguments["weight"]), *sides]


def _mask_shape(arguments, _):
    images, steps, *sides = arguments["offsets"].shape
    return [images, steps // 2, *sides]


def _gradient(name):
    return Output(f"grad_{name}", lambda arguments, _: arguments[name].shape, name)


GRADIENTS = (
    *map(_gradient, ("input", "offsets", "weight")),
    Output("grad_mask", _mask_shape, "offsets"),
    Output(
        "grad_bias",
        lambda arguments, _: [len(arguments["weight"])],
        dtype=lambda arguments: np.float64 if arguments["input"].itemsize == 8 else np.float32,
    ),
)
DEFORM_CONV = _operator(
    "deform_conv",
    ("input", "offsets", "weight", "mask", "bias"),
    (Output("out", _out_shape, "input"),),
    ("mask", "bias"),
)
DEFORM_CONV_BACKWARD = _operator(
    "deform_conv_backward",
    ("input", "offsets", "weight", "grad_out", "mask"),
    GRADIENTS,
    ("mask", *(it.name for it in GRADIENTS)),
)


def scratch_rows(n, tensor):
    pixels = tensor("f4", 1, 64, n // 100, 100)
    given = {"input": pixels, "grad_out": pixels, "weight": tensor("f4", 64, 64, 3, 3)}
    given["offsets"] = tensor("f4", 1, 18, n // 100, 100)
    counted = "pixels of one image, 64 channels, 3×3"
    return [(it.name, counted, given, _USUAL) for it in (DEFORM_CONV, DEFORM_CONV_BACKWARD)]
