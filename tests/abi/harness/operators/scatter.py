"""Scatter."""

import numpy as np

from references import voxels

from ..description import GRID_EDGES, LARGE, Operator, Output, first_count, of_capacity
from ..library import lib
from ..values import (
    indices,
    plant_floats,
    plant_integers,
)

_REDUCTIONS = {lib.INB_SUM: "sum", lib.INB_MEAN: "mean", lib.INB_MAX: "max"}


def _scatter_example():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(150, 4)).astype(np.float32)
    coords = rng.integers(-1, 4, (150, 3), np.int32)
    return {"features": features, "coords": coords, "reduce": lib.INB_MEAN}


def scatter_arguments(size, rng):
    """From one voxel for all points to one for each, with magnitudes that show a sum's order."""
    shape = (size, rng.choice([1, 3, 4, 8]))
    coords = rng.integers(0, rng.choice([1, 3, 12, 1000]), (size, rng.integers(1, 5)))
    return {
        "features": np.float32(rng.normal(size=shape) * 10.0 ** rng.integers(-3, 4, shape)),
        "coords": indices(coords, rng),
        "reduce": int(rng.choice(list(_REDUCTIONS))),
    }


def spoil_scatter(arguments, rng):
    plant_floats(arguments["features"], rng)
    plant_integers(arguments["coords"], rng)


def scatter_result(arguments):
    reduce = _REDUCTIONS[arguments["reduce"]]
    return voxels.scatter(**arguments | {"reduce": reduce}) | {"warnings": 0}


def _sparse_voxels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(LARGE, 5)).astype(np.float32)
    # Keys of more than one word.
    coords = rng.integers(-1, 30, (LARGE, 3)) << 20
    return {"features": features, "coords": coords, "reduce": lib.INB_SUM}


def _table(like):
    return lambda arguments, capacities: [capacities[0], arguments[like].shape[1]]


SCATTER = Operator(
    "scatter",
    ("features", "coords"),
    (
        Output("reduced", _table("features"), "features", first_count),
        Output("voxel_coords", _table("coords"), "coords", first_count),
        Output("point_to_voxel", lambda arguments, _: [len(arguments["coords"])]),
        Output("voxel_counts", of_capacity(0), rows=first_count),
    ),
    _scatter_example,
    generate=scatter_arguments,
    spoil=spoil_scatter,
    reference=scatter_result,
    edges=GRID_EDGES,
    limited=(("features", 0), ("features", 1)),
    optional=("voxel_coords", "point_to_voxel", "voxel_counts"),
    counts=1,
    routes={"sparse": _sparse_voxels},
)
