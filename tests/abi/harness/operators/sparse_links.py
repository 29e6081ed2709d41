"""The cells and the tables of links of sparse layers."""

import functools
import math

import numpy as np

from references import sparse as reference

from ..description import LARGE, SORTED_BY_RADIX, Operator, Output, first_count
from ..invocation import assert_same
from ..library import lib
from ..values import indices, plant, plant_integers

STEPS = "stride", "padding", "dilation"


def range_warning(is_broken):
    return lib.INB_WARN_OUT_OF_RANGE if np.any(is_broken) else 0


def window(grid, kernel, stride=1, padding=0, dilation=1, *, batch=2, transposed=False):
    """The options of a layer, with the new grid that a dense layer would have."""
    kernel, stride, padding, dilation = (
        np.broadcast_to(value, len(grid)) for value in (kernel, stride, padding, dilation)
    )
    span = (kernel - 1) * dilation + 1 - 2 * padding
    lengths = np.int64(grid)
    new_grid = (lengths - 1) * stride + span if transposed else (lengths - span) // stride + 1
    per_axis = {"grid": lengths, "new_grid": new_grid.clip(1), "kernel": kernel}
    per_axis |= {"stride": stride, "padding": padding, "dilation": dilation}
    options = {"batch": batch, "transposed": int(transposed)}
    return options | {name: values.tolist() for name, values in per_axis.items()}


def random_cells(count, batch, grid, rng, fill=0.3):
    """About `fill` of the cells at the grid's far corner, with a few repeats."""
    side = math.ceil((max(count, 1) / batch / fill) ** (1 / len(grid)))
    positions = np.int64(grid) - 1 - rng.integers(0, np.minimum(grid, side), (count, len(grid)))
    return np.column_stack([rng.integers(0, batch, count), positions])


def layer(count, grid, *geometry, seed=0, **options):
    rng, arguments = np.random.default_rng(seed), window(grid, *geometry, **options)
    batch = arguments["batch"]
    cells = random_cells(count, batch, grid, rng).astype(np.int32)
    new_cells = random_cells(count * 2 // 3, batch, arguments["new_grid"], rng)
    return arguments | {"cells": cells, "new_cells_given": new_cells, "capacity": 8 * count}


def _random_layer(size, rng, kernels=(1, 2, 3, 3, 4)):
    axes = rng.choice([1, 2, 3, 3, 4])
    # Some grids have more than 2^32 cells.
    longest = rng.choice([5, 12, 60, 2 ** min(28, 48 // axes)])
    kernel = rng.choice(kernels, axes).clip(max=3 if axes == 4 or size > 500 else 5)
    arguments = layer(
        size,
        rng.integers(longest // 2, longest, axes).tolist(),
        kernel,
        rng.choice([1, 2, 2, 3], axes),
        rng.integers(0, 3, axes),
        rng.choice([1, 1, 2, 3], axes),
        seed=rng.integers(2**32),
        batch=int(rng.integers(1, 4)),
        transposed=rng.random() < 0.3,
    )
    arguments["cells"][rng.random(size) < 0.05, 0] = -1
    capacity = int(rng.choice([0, size, 30 * size]))
    return arguments | {"cells": indices(arguments["cells"], rng), "capacity": capacity}


def linking(arguments):
    return arguments | {"new_cells": arguments["new_cells_given"]}


def spoil_cells(arguments, rng):
    plant_integers(arguments["cells"], rng)
    plant(arguments["cells"], arguments["grid"], rng)
    if "new_cells" in arguments and rng.random() < 0.5:
        plant_integers(arguments["new_cells"], rng)


def valid_cells(arguments, name="cells", grid="grid"):
    return reference.valid_cells(arguments[name], arguments["batch"], arguments[grid])


def _window_of(arguments):
    return arguments["kernel"], [arguments[name] for name in STEPS], arguments["transposed"]


def _cells_result(arguments):
    valid, has_stray = valid_cells(arguments)
    new_cells = reference.new_cells(valid, arguments["new_grid"], *_window_of(arguments))
    return {"new_cells": new_cells, "warnings": range_warning(has_stray)}


def _padded_result(arguments):
    result, capacity = _cells_result(arguments), arguments["capacity"]
    found = len(result["new_cells"])
    padding = [(0, max(capacity - found, 0)), (0, 0)]
    return {
        "new_cells": np.pad(result["new_cells"][:capacity], padding, constant_values=-1),
        "found": [found],
        "warnings": result["warnings"] | range_warning(found > capacity),
    }


def _table_result(name, table, is_broken):
    """Any permutation is a right order."""
    return {name: table, "order": None, "warnings": range_warning(is_broken)}


def _assert_table(actual, expected):
    assert_same(actual, {name: it for name, it in expected.items() if name != "order"})
    assert not reference.misplaced_rows(actual["order"]).any()


def _links_result(arguments):
    valid, has_stray = valid_cells(arguments)
    new_valid, has_new_stray = valid_cells(arguments, "new_cells", "new_grid")
    table = reference.links(valid, new_valid, *_window_of(arguments))
    return _table_result("links", table, has_stray or has_new_stray)


def _submanifold_result(arguments):
    valid, has_stray = valid_cells(arguments)
    table = reference.submanifold_links(valid, arguments["kernel"], arguments["dilation"])
    return _table_result("links", table, has_stray)


def random_table(rows, taps, input_rows, rng, fill=0.4):
    """No input row is read twice at one tap. Runs of rows lack the same taps, as on real scans."""
    columns = [rng.permutation(max(rows, input_rows))[:rows] for _ in range(taps)]
    table = np.stack(columns, 1).astype(np.int32)
    in_runs = np.repeat(rng.random((rows // 24 + 1, taps)) < 0.7, 24, 0)[:rows]
    return np.where(in_runs & (table < input_rows) & (rng.random(table.shape) < fill), table, -1)


def spoil_table(table, input_rows, rng):
    plant(table, (-2, input_rows, 2**31 - 1, -(2**31), 0), rng)


def reversing(rows, taps, input_rows, seed=0):
    table = random_table(rows, taps, input_rows, np.random.default_rng(seed))
    return {"links": table, "rows": input_rows}


def _table_outputs(name, shape):
    return (
        Output(name, lambda given, _: shape(given), dtype=np.int32),
        Output("order", lambda given, _: [shape(given)[0], 2], dtype=np.int32),
    )


def _columns(given):
    return given["cells"].shape[1]


def _large(count, side, *geometry, **options):
    return functools.partial(layer, count, [side] * 3, *geometry, **options)


CELL_ROUTES = {
    "bitmap": _large(LARGE, 60, 3, 2, 1),
    "ranked": _large(1500, 1000, 3, 2, 1),
    "long_keys": _large(LARGE // 4, 5000, 2, 2, transposed=True),
}

SPARSE_CELLS = Operator(
    "sparse_cells",
    ("cells",),
    (Output("new_cells", lambda given, room: [room[0], _columns(given)], "cells", first_count),),
    functools.partial(layer, 150, [4096] * 3, 2, 2),
    generate=_random_layer,
    spoil=spoil_cells,
    reference=_cells_result,
    edges=(32, 256, 1024),
    limited=(("cells", 0),),
    counts=1,
    options_of="sparse_window",
    routes=CELL_ROUTES,
)

SPARSE_CELLS_PADDED = Operator(
    "sparse_cells_padded",
    ("cells",),
    (
        Output("new_cells", lambda given, _: [given["capacity"], _columns(given)], "cells"),
        Output("found", lambda *_: [1], dtype=np.int64),
    ),
    functools.partial(layer, 150, [9, 10, 11], 3, 2, 1),
    generate=_random_layer,
    spoil=spoil_cells,
    reference=_padded_result,
    edges=(256,),
    limited=(("cells", 0),),
    takes_workspace=True,
    routes={"bitmap": CELL_ROUTES["bitmap"]},
)

SPARSE_LINKS = Operator(
    "sparse_links",
    ("cells", "new_cells"),
    _table_outputs("links", lambda given: [len(given["new_cells"]), math.prod(given["kernel"])]),
    lambda: linking(layer(75, [9, 10, 11], [3, 2, 2], 2, 1)),
    generate=lambda size, rng: linking(_random_layer(size, rng)),
    spoil=spoil_cells,
    reference=_links_result,
    edges=(48, 1024),
    limited=(("cells", 0), ("new_cells", 0)),
    compare=_assert_table,
    optional=("order",),
    takes_workspace=True,
    options_of="sparse_window",
    routes={"long_keys": lambda: linking(_large(LARGE // 2, 5000, 2, 2, transposed=True)())},
)

SUBMANIFOLD_LINKS = Operator(
    "submanifold_links",
    ("cells",),
    _table_outputs("links", lambda given: [len(given["cells"]), math.prod(given["kernel"])]),
    functools.partial(layer, 75, [9, 10, 11], 3),
    generate=functools.partial(_random_layer, kernels=(1, 3, 3, 5)),
    spoil=spoil_cells,
    reference=_submanifold_result,
    edges=(32, 1024),
    limited=(("cells", 0),),
    compare=_assert_table,
    optional=("order",),
    takes_workspace=True,
    routes={"radix": _large(SORTED_BY_RADIX // 2, 80, 3), "many_taps": _large(600, 80, 5)},
)

REVERSE_LINKS = Operator(
    "reverse_links",
    ("links",),
    _table_outputs("reverse", lambda given: [given["rows"], given["links"].shape[1]]),
    functools.partial(reversing, 60, 8, 75),
    generate=lambda size, rng: reversing(
        size, rng.choice([1, 8, 27, 33]), int(rng.integers(2 * size + 2)), rng.integers(2**32)
    ),
    spoil=lambda arguments, rng: spoil_table(arguments["links"], arguments["rows"], rng),
    reference=lambda given: _table_result(
        "reverse", *reference.reverse_links(given["links"], given["rows"])
    ),
    edges=(32, 1024),
    limited=(("links", 0),),
    compare=_assert_table,
    optional=("order",),
    takes_workspace=True,
    routes={"radix": functools.partial(reversing, LARGE // 2, 8, LARGE // 2)},
)


def scratch_rows(n, tensor):
    cells, options = tensor("i4", n, 4), window([41, 1440, 1440], 3, 2, 1, batch=1)
    submanifold = {name: options[name] for name in ("batch", "grid", "kernel", "dilation")}
    counted = "cells, 27 taps"
    return [
        ("sparse_cells", counted, {"cells": cells}, options),
        ("sparse_cells_padded", counted, {"cells": cells}, options),
        ("sparse_links", counted, {"cells": cells, "new_cells": cells}, options),
        ("submanifold_links", counted, {"cells": cells}, submanifold),
        ("reverse_links", counted, {"links": tensor("i4", n, 27)}, {"rows": n}),
    ]
