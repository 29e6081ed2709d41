"""The weighted gather and its gradient."""

import dataclasses
import functools

import numpy as np

from ..description import Operator, Output
from ..library import lib
from ..values import NOT_FINITE, REALS, indices, perhaps, plant, plant_integers
from .roi_align import Bounded, assert_within_bound


def gathering(points, rows, channels=5, terms=3, items=2, dtype=np.float32, seed=0):
    """For both passes."""
    rng = np.random.default_rng(seed)
    return {
        "features": rng.normal(size=(items, channels, points)).astype(dtype),
        "grad_out": rng.normal(size=(items, channels, rows)).astype(dtype),
        "indices": rng.integers(-1, points, (items, rows, terms)),
        "weights": rng.normal(size=(items, rows, terms)).astype(dtype),
        "points": points,
    }


def _generate(size, rng):
    """`size` is the number of points, rows, channels or terms."""
    lengths = rng.integers(1, 6, 4)
    lengths[rng.integers(4)] = size
    dtype = REALS[rng.choice([0, 0, 1, 2, 3])]
    given = gathering(*map(int, lengths), rng.integers(1, 3), dtype, rng.integers(2**32))
    weights = perhaps(given["weights"].astype(rng.choice([dtype, np.float32])), rng)
    return given | {"indices": indices(given["indices"], rng), "weights": weights}


def _spoil(arguments, rng):
    plant(arguments[rng.choice(["features", "grad_out", "weights"])], NOT_FINITE[:1], rng)
    if rng.random() < 0.3:
        plant_integers(arguments["indices"], rng)


def _sums(arguments, is_backward, change):
    at, points = arguments["indices"], arguments["points"]
    values = change(np.float64(arguments["grad_out" if is_backward else "features"]))
    weights = np.ones(at.shape) if arguments.get("weights") is None else arguments["weights"]
    is_stray, (items, channels, _) = (at < -1) | (at >= points), values.shape
    out = np.zeros((items, points if is_backward else at.shape[1], channels))
    item, row, k = np.nonzero((at >= 0) & ~is_stray)
    source, weights = at[item, row, k], change(np.float64(weights))[item, row, k, None]
    into, of = (source, row) if is_backward else (row, source)
    np.add.at(out, (item, into), weights * values[item, :, of])
    out[(is_stray.any((1, 2)), slice(1)) if is_backward else is_stray.any(2)] = np.nan
    return out.transpose(0, 2, 1), is_stray.any()


def _result(name, arguments):
    """A chain of n fused products is within n roundings of the sum of their sizes."""
    (exact, has_stray), (sizes, _), (terms, _) = (
        _sums(arguments, name != "out", change) for change in (np.asarray, abs, np.ones_like)
    )
    values = arguments["features" if name == "out" else "grad_out"]
    rounding = 2.0 ** (-52 if values.itemsize == 8 else -24)
    warnings = lib.INB_WARN_OUT_OF_RANGE if has_stray else 0
    return {name: Bounded.of(exact, rounding * terms * sizes), "warnings": warnings}


def _operator(name, values, output, **more):
    return Operator(
        name,
        (values, "indices", "weights"),
        (output,),
        functools.partial(gathering, 7, 9, items=4),
        generate=_generate,
        spoil=_spoil,
        reference=functools.partial(_result, output.name),
        # A thread's channels, a warp, and a warp's channels.
        edges=(8, 32, 256),
        limited=((values, 0), (values, 1), ("indices", 2)),
        compare=assert_within_bound,
        optional=("weights",),
        repeats=3000,
        routes={
            "wide": functools.partial(gathering, 90, 70, 40, dtype=np.float16),
            "whole warps": functools.partial(gathering, 20, 400, 100),
            "staged": functools.partial(gathering, 300, 3600, 37),
            "crowded": functools.partial(gathering, 1, 7000, 2),
        },
        **more,
    )


def _shape(values, length):
    return lambda arguments, _: [*arguments[values].shape[:2], length(arguments)]


GATHER = _operator(
    "weighted_gather",
    "features",
    Output("out", _shape("features", lambda it: it["indices"].shape[1]), "features"),
)
GATHER_BACKWARD = _operator(
    "weighted_gather_backward",
    "grad_out",
    Output("grad_features", _shape("grad_out", lambda it: it["points"]), "grad_out"),
    takes_workspace=True,
)


def _weighed(arguments):
    at, features, grad_out = (arguments[name] for name in ("indices", "features", "grad_out"))
    is_stray, (exact, sizes) = (at < -1) | (at >= features.shape[2]), np.zeros((2, *at.shape))
    item, row, _ = where = np.nonzero((at >= 0) & ~is_stray)
    products = np.float64(features)[item, :, at[where]] * np.float64(grad_out)[item, :, row]
    exact[where], sizes[where], exact[is_stray] = products.sum(1), abs(products).sum(1), np.nan
    rounding = 2.0 ** (-52 if features.itemsize == 8 else -24) * (features.shape[1] + 3)
    warnings = lib.INB_WARN_OUT_OF_RANGE * is_stray.any()
    return {"grad_weights": Bounded.of(exact, rounding * sizes), "warnings": warnings}


WEIGH = dataclasses.replace(
    GATHER,
    name="weighted_gather_backward_weights",
    inputs=("features", "indices", "grad_out"),
    outputs=(
        Output(
            "grad_weights",
            lambda it, _: it["indices"].shape,
            dtype=lambda it: np.float64 if it["features"].itemsize == 8 else np.float32,
        ),
    ),
    reference=_weighed,
    optional=(),
    options_of=GATHER.name,
)


def scratch_rows(n, tensor):
    given = {"grad_out": tensor("f4", 1, 64, n), "indices": tensor("i4", 1, n, 3)}
    return [(GATHER_BACKWARD.name, "rows and points, 3 terms, 64 channels", given, {"points": n})]
