"""The query in a window of a dense table. Coordinates are in quarters, so distances are exact."""

import functools

import numpy as np

from ..description import Operator, Output
from ..invocation import assert_equal
from ..library import lib
from ..values import NOT_FINITE, indices, plant, plant_integers


def windows(queries, points=30, grid=(3, 4, 5), items=2, seed=0, **options):
    rng = np.random.default_rng(seed)
    cells = rng.integers([-1, -2, -2, -2], [items, *np.add(grid, 2)], (queries, 4))
    given = {"cells": cells, "table": rng.integers(-points - 1, points, (items, *grid))}
    for name, rows in ("points", points), ("queries", queries):
        given[name] = np.float32(rng.integers(6, size=(rows, 3)) / 4)
    return given | {"count": 4, "radius": 0.75, "reach": [1, 2, 2], "repeats_first": 0} | options


def _generate(size, rng):
    queries, points, count = rng.permutation([size, *rng.integers(12, size=2)])
    options = {"reach": rng.integers(5, size=3).tolist(), "repeats_first": int(rng.integers(2))}
    options |= {"count": int(count), "radius": rng.choice([0, 0.75, 1.25, np.inf])}
    given = windows(queries, points, rng.integers(1, 8, 3), 2, rng.integers(2**32), **options)
    return given | {name: indices(given[name], rng) for name in ("cells", "table")}


def _spoil(arguments, rng):
    plant(arguments[rng.choice(["points", "queries"])], NOT_FINITE, rng)
    plant_integers(arguments[rng.choice(["cells", "table"])], rng)


@np.errstate(invalid="ignore")
def _found(arguments):
    points, table, count = (arguments[name] for name in ("points", "table", "count"))
    out, has_stray = np.full((len(arguments["cells"]), count), -1), False
    for own, query, (item, *cell) in zip(
        out, arguments["queries"], arguments["cells"].tolist(), strict=True
    ):
        has_stray |= not -1 <= item < len(table)
        ends = zip(cell, arguments["reach"], strict=True)
        window = tuple(slice(max(at - by, 0), max(at + by + 1, 0)) for at, by in ends)
        named = table[item][window].ravel() if 0 <= item < len(table) else np.zeros(0, int)
        is_far = np.append(((points - query) ** 2).sum(1) > arguments["radius"] ** 2, False)
        named = named[(named >= 0) & ~is_far[named.clip(0, len(points))]][:count]
        has_stray |= (named >= len(points)).any()
        named = np.where(named < len(points), named, -1)
        own[:] = named[0] if len(named) and arguments["repeats_first"] else -1
        own[: len(named)] = named
    return {"indices": out, "warnings": lib.INB_WARN_OUT_OF_RANGE * has_stray}


QUERY_VOXELS = Operator(
    "query_voxels",
    ("points", "queries", "cells", "table"),
    (Output("indices", lambda it, _: [len(it["cells"]), it["count"]]),),
    functools.partial(windows, 9),
    generate=_generate,
    spoil=_spoil,
    reference=_found,
    edges=(8, 32),
    limited=(("points", 0), ("queries", 0), ("table", 0), ("table", 3)),
    compare=assert_equal,
    repeats=3000,
    routes={"wide": functools.partial(windows, 200, 500, (9, 9, 9), count=40, reach=[4, 4, 4])},
)
