"""Deformable attention and its gradients.

They get small whole numbers here, and locations in eighths. Their sums are then exact in any order,
so every path must give the same bits. test_attention.py holds other values to the documented bound.
"""

import functools

import numpy as np
from ml_dtypes import bfloat16

from references import attention as reference

from ..description import Operator, Output
from ..invocation import assert_equal
from ..library import lib
from ..values import REALS, indices, plant, plant_floats, plant_integers

INPUTS = "values", "shapes", "starts", "locations", "weights"
PYRAMID = (11, 13), (6, 7), (3, 4)


def attending(queries, shapes=PYRAMID, dtype=np.float32, seed=0, draw=None, **lengths):
    """For both passes. Without `queries`, each pixel is one. `draw(rng, shape)` gives reals."""
    rng, shapes = np.random.default_rng(seed), np.array(shapes, np.int64).reshape(-1, 2)
    defaults = {"images": 2, "heads": 2, "points": 3, "channels": 8, "gap": 0}
    images, heads, points, channels, gap = (defaults | lengths).values()
    sizes = shapes.prod(1) + gap
    queries = sizes.sum() if queries is None else queries
    samples = images, queries, heads, len(shapes), points
    if draw is None:
        draw = lambda rng, shape: rng.integers(-3, 4, shape)  # noqa: E731
        locations = rng.integers(-2, 11, (*samples, 2)) / 8
    else:
        locations = rng.uniform(-0.1, 1.1, (*samples, 2))
    return {
        "values": draw(rng, (images, sizes.sum(), heads, channels)).astype(dtype),
        "shapes": shapes,
        "starts": sizes.cumsum() - sizes,
        "locations": locations.astype(dtype),
        "weights": draw(rng, samples).astype(dtype),
        "grad_out": draw(rng, (images, queries, heads, channels)).astype(dtype),
        "open_border": 0,
    }


def _generate(size, rng):
    """`size` is the number of queries, channels, points or columns of a level."""
    lengths = {name: int(rng.integers(1, 4)) for name in ("images", "heads", "points")}
    lengths |= {"channels": rng.choice([1, 3, 4, 8, 32, 36]), "gap": rng.choice([0, 0, 2])}
    shapes = rng.choice([0, 1, 1, 2, 3, 4, 5, 9, 12], (rng.choice([0, 1, 2, 2, 3, 4]), 2))
    which = rng.choice(["queries", "queries", "channels", "points", "columns"])
    queries = size if which == "queries" else None if rng.random() < 0.3 else rng.integers(1, 12)
    if which == "columns":
        shapes[:1] = 1, size
    elif which != "queries":
        lengths[which], queries = size, min(queries or 3, 5)
    if size > 70:
        lengths |= {"images": 1, "heads": 1}
    dtype = REALS[rng.choice([0, 0, 1, 2, 2, 3])]
    arguments = attending(queries, shapes, dtype, rng.integers(2**32), **lengths)
    for name in "locations", "weights":
        arguments[name] = arguments[name].astype(rng.choice([dtype, np.float32, np.float16]))
    # Levels may come in any order.
    order = rng.permutation(len(shapes))
    tables = {name: indices(arguments[name][order], rng) for name in ("shapes", "starts")}
    return arguments | tables | {"open_border": int(rng.integers(2))}


def _spoil(arguments, rng):
    plant_floats(arguments["locations"], rng)
    for name in "values", "weights", "grad_out":
        if rng.random() < 0.4:
            plant(arguments[name][:1, :2], [np.nan, np.inf], rng)
    if rng.random() < 0.3:
        plant_integers(arguments[rng.choice(["shapes", "starts"])], rng)


def _result(outputs, arguments):
    if "grad_out" not in arguments:
        shape = *arguments["weights"].shape[:3], arguments["values"].shape[3]
        arguments = arguments | {"grad_out": np.zeros(shape)}
    given = [arguments[name] for name in (*INPUTS, "grad_out", "open_border")]
    exact = reference.attention(*given)
    is_sound = reference.are_levels_sound(*given[1:3], given[0].shape[1])
    rounded = {it.name: exact[it.name].astype(arguments[it.dtype_of].dtype) for it in outputs}
    return rounded | {"warnings": 0 if is_sound else lib.INB_WARN_OUT_OF_RANGE}


def _operator(name, inputs, outputs, **more):
    routes = {
        "f32": functools.partial(attending, None, channels=32),
        "f16": functools.partial(attending, 150, [(2, 2), (1, 1)], np.float16, channels=36),
        "bf16": functools.partial(attending, 70, dtype=bfloat16),
        "loose": functools.partial(attending, 70, [(1, 2), (3, 1)], channels=3),
        "f64": functools.partial(attending, 70, [(2, 1), (2, 2)], np.float64),
    }
    return Operator(
        name,
        inputs,
        outputs,
        functools.partial(attending, 9, [(3, 4), (2, 2)], images=4),
        generate=_generate,
        spoil=_spoil,
        reference=functools.partial(_result, outputs),
        # A crew's lanes and channels, and a block's crews.
        edges=(8, 32, 64),
        limited=(("values", 0), ("values", 1), ("values", 3), ("locations", 1)),
        compare=assert_equal,
        options_of="deform_attention",
        repeats=3000,
        routes=routes,
        **more,
    )


def _out_shape(arguments, _):
    return [*arguments["locations"].shape[:3], arguments["values"].shape[3]]


def _gradient(name):
    return Output(f"grad_{name}", lambda arguments, _: arguments[name].shape, name)


GRADIENTS = tuple(map(_gradient, ("values", "locations", "weights")))
ATTENTION = _operator("deform_attention", INPUTS, (Output("out", _out_shape, "values"),))
ATTENTION_BACKWARD = _operator(
    "deform_attention_backward",
    (*INPUTS, "grad_out"),
    GRADIENTS,
    optional=tuple(it.name for it in GRADIENTS),
    takes_workspace=True,
)


def scratch_rows(n, tensor):
    rows, samples = tensor("f4", 1, n, 1, 32), (1, n, 1, 4, 4)
    given = {"shapes": tensor("i8", 4, 2), "starts": tensor("i8", 4), "values": rows}
    given |= {"locations": tensor("f4", *samples, 2), "weights": tensor("f4", *samples)}
    counted = "queries and pixels, one head of 32 channels, 16 samples"
    return [(ATTENTION_BACKWARD.name, counted, given | {"grad_out": rows}, {})]
