"""The lists and the pooling of the points in the cells of 3-D boxes."""

import functools

import numpy as np

from ..description import Operator, Output
from ..invocation import assert_equal
from ..library import lib
from ..values import NOT_FINITE, REALS, plant, plant_integers
from .points_in_boxes import boxed, flags_of, offsets_of
from .roi_align import Bounded, assert_within_bound

_SIGNS = {lib.INB_MAX: 1, lib.INB_MIN: -1}


def _places(arguments):
    """In cells, along each axis of each box."""
    sides = np.float64(arguments["boxes"])[:, None, :, 3:6]
    with np.errstate(all="ignore"):
        return (offsets_of(arguments) / sides + 0.5) * arguments["grid"]


def _members(arguments, most=None):
    """For each batch item, box and cell that has points, the first of them."""
    grid, found = np.array(arguments["grid"]), {}
    places = np.clip(np.nan_to_num(_places(arguments)), 0, grid - 1).astype(int)
    for item, row, box in np.argwhere(flags_of(arguments)):
        cell = np.ravel_multi_index(places[item, row, box], grid)
        found.setdefault((item, box, cell), []).append(row)
    return {cell: rows[:most] for cell, rows in found.items()}


def _cells(arguments, *more):
    return [*arguments["boxes"].shape[:2], int(np.prod(arguments["grid"])), *more]


def in_cells(points, boxes, items=2, channels=3, dtype=np.float32, seed=0, **options):
    """For all three operators. No point is near a cell's wall."""
    rng = np.random.default_rng(seed)
    given = boxed(points, boxes, items, seed, grid=[2, 1, 3], count=4, repeats=0)
    given |= {"reduce": lib.INB_MAX, "max_points": 0} | options
    given["boxes"][..., 3:6] = rng.uniform(0.5, 4, (items, boxes, 3))
    given["points"] += rng.uniform(-0.1, 0.1, (items, points, 3)).astype(np.float32)
    places, sides = _places(given), given["boxes"][:, None, :, 3:5]
    walls = abs(offsets_of(given)[..., :2]) - sides / 2 - given["margin"]
    is_close = (abs(places - places.round()) < 1e-4).any(3) | (abs(walls) < 1e-4).any(3)
    given["points"][is_close.any(2)] = 9
    # Few digits make ties.
    given["features"] = rng.normal(size=(items, points, channels)).round(1).astype(dtype)
    given["grad_out"] = rng.normal(size=_cells(given, channels)).astype(dtype)
    found = _pooled(given)
    return given | {name: found[name] for name in ("tallies", "winners")}


def _generate(size, rng):
    points, boxes, channels = (size, *rng.integers(1, 4, 2))
    if size < 300:
        points, boxes, channels = rng.permutation([size, rng.integers(30), rng.integers(1, 6)])
    options = {name: int(rng.integers(2)) for name in ("stands_on_z", "quirks", "repeats")}
    options |= {name: int(rng.choice([0, 1, 3, 50])) for name in ("count", "max_points")}
    options |= {"grid": rng.choice([1, 1, 2, 3], 3).tolist(), "reduce": int(rng.integers(4))}
    dtype, margin = REALS[rng.choice([0, 0, 1, 2, 3])], rng.choice([0, 0.25])
    sizes = points, boxes, rng.integers(1, 3), channels
    return in_cells(*sizes, dtype, rng.integers(2**32), margin=margin, **options)


def _spoil(arguments, rng):
    plant(arguments[rng.choice(["points", "boxes"])], [np.nan], rng)
    plant(arguments["features"], NOT_FINITE, rng)
    plant(arguments["grad_out"], [np.nan], rng)
    if rng.random() < 0.3:
        plant_integers(arguments[rng.choice(["tallies", "winners"])], rng)


def _listed(arguments):
    count = arguments["count"]
    indices, counts = np.full(_cells(arguments, count), -1), np.zeros(_cells(arguments), np.int32)
    for cell, rows in _members(arguments, count).items():
        indices[cell][: len(rows)], counts[cell] = rows, len(rows)
        if arguments["repeats"]:
            indices[cell] = np.resize(rows, count)
    return {"indices": indices, "counts": counts, "warnings": 0}


def _rounding(values):
    return 2.0 ** (-52 if values.itemsize == 8 else -23)


@np.errstate(invalid="ignore")
def _pooled(arguments):
    features, sign = np.float64(arguments["features"]), _SIGNS.get(arguments["reduce"])
    shape = _cells(arguments, features.shape[2])
    out, errors, winners = np.zeros(shape), np.zeros(shape), np.full(shape, -1, np.int32)
    tallies = np.zeros(_cells(arguments, 2), np.int32)
    for cell, rows in _members(arguments, arguments["max_points"] or None).items():
        values, tallies[cell] = features[cell[0], rows], (len(rows), rows[-1] + 1)
        if not sign:
            out[cell] = values.sum(0) / (len(rows) if arguments["reduce"] == lib.INB_MEAN else 1)
            errors[cell] = len(rows) * np.nan_to_num(abs(values), posinf=0).sum(0)
            continue
        values = np.fmax(sign * values, -np.inf) if arguments["quirks"] else sign * values
        is_found = (values.max(0) != -np.inf) | (not arguments["quirks"])
        out[cell] = np.where(is_found, sign * values.max(0), 0)
        winners[cell] = np.where(is_found, np.take(rows, values.argmax(0)), -1)
    out = Bounded.of(out, errors * _rounding(arguments["features"]))
    return {"out": out, "tallies": tallies, "winners": winners, "warnings": 0}


def _unpooled(arguments):
    (items, size, _), channels = arguments["points"].shape, arguments["grad_out"].shape[3]
    out, sizes, has_stray = (
        np.zeros((items, size, channels)),
        np.zeros((items, size, channels)),
        False,
    )
    for cell, rows in _members(arguments).items():
        gradient, own = np.float64(arguments["grad_out"][cell]), np.array(rows)[:, None]
        if arguments["reduce"] in _SIGNS:
            winners = arguments["winners"][cell]
            is_stray, is_taken = (winners < -1) | (winners >= size), own == winners
        else:
            count, end = map(int, arguments["tallies"][cell])
            is_stray, is_taken = np.full(channels, not 1 <= count <= end <= size), own < end
            gradient /= max(count, 1) if arguments["reduce"] == lib.INB_MEAN else 1
        shares = np.where(is_stray, np.nan, np.where(is_taken, gradient, 0))
        out[cell[0], rows] += shares
        sizes[cell[0], rows] += abs(shares)
        has_stray |= is_stray.any()
    errors = sizes * arguments["boxes"].shape[1] * _rounding(arguments["grad_out"])
    return {
        "grad_features": Bounded.of(out, errors),
        "warnings": lib.INB_WARN_OUT_OF_RANGE * has_stray,
    }


def _operator(name, inputs, outputs, **more):
    return Operator(
        name,
        ("points", "boxes", *inputs),
        outputs,
        functools.partial(in_cells, 40, 5, 4),
        generate=_generate,
        spoil=_spoil,
        # A warp, a queue, and a block.
        edges=(32, 256, 1024),
        limited=(("points", 0), ("points", 1), ("boxes", 1)),
        repeats=60,
        routes={
            "crowded": functools.partial(in_cells, 9000, 2, grid=[1, 1, 1], count=700),
            "mean": functools.partial(in_cells, 5000, 2, 2, 9, reduce=lib.INB_MEAN, max_points=90),
            "f64": functools.partial(in_cells, 200, 270, dtype=np.float64),
        },
        **more,
    )


def _of_channels(name):
    return lambda it, _: _cells(it, it[name].shape[-1])


LIST = _operator(
    "list_points_in_boxes",
    (),
    (
        Output("indices", lambda it, _: _cells(it, it["count"])),
        Output("counts", lambda it, _: _cells(it), dtype=np.int32),
    ),
    reference=_listed,
    compare=assert_equal,
)
POOL = _operator(
    "pool_points_in_boxes",
    ("features",),
    (
        Output("out", _of_channels("features"), "features"),
        Output("tallies", lambda it, _: _cells(it, 2), dtype=np.int32),
        Output("winners", _of_channels("features"), dtype=np.int32),
    ),
    reference=_pooled,
    compare=assert_within_bound,
    optional=("winners",),
    takes_workspace=True,
)
UNPOOL = _operator(
    "pool_points_in_boxes_backward",
    ("grad_out", "tallies", "winners"),
    (
        Output(
            "grad_features",
            lambda it, _: [*it["points"].shape[:2], it["grad_out"].shape[-1]],
            "grad_out",
        ),
    ),
    reference=_unpooled,
    compare=assert_within_bound,
)


def scratch_rows(n, tensor):
    given = {"points": tensor("f4", 1, 99, 3), "boxes": tensor("f4", 1, n, 7)}
    given["features"] = tensor("f4", 1, 99, 16)
    return [(POOL.name, "cells, 16 channels", given, {"grid": [1, 1, 1]})]
