"""Clustering and aggregation."""

import numpy as np
import workloads

from references import clusters

from ..description import GRID_EDGES, LARGE, Operator, Output, of_capacity
from ..library import lib
from ..values import (
    indices,
    perhaps,
    plant_floats,
    plant_integers,
    warning_unless_finite,
)

RADIUS = 0.03


def _cloud_example():
    rng = np.random.default_rng(0)
    xyz = rng.normal(0, 0.03, (150, 3)).astype(np.float32)
    labels, scenes = rng.integers(0, 2, 150, np.int32), rng.integers(0, 2, 150)
    return {"xyz": xyz, "labels": labels, "scenes": scenes, "radius": 0.03}


def _aggregate_example():
    tables = {"class_sizes": np.float32([20, 30]), "class_radii": np.float32([0.05, 0.08])}
    return _cloud_example() | tables


def _blobs(size, rng):
    """Blobs of every size in three classes and two scenes, some within reach of each other."""
    centres = rng.uniform(-0.07, 0.07, (size // rng.choice([4, 40]) + 1, 3)) * np.cbrt(size)
    owner = np.int64(rng.random(size) ** 2 * len(centres))
    return {
        "xyz": np.float32(centres[owner] + rng.normal(0, 0.4 * RADIUS, (size, 3))),
        "labels": indices(owner % 3, rng),
        "scenes": perhaps(indices(owner // 3 % 2, rng), rng),
        "radius": RADIUS,
    }


def cluster_arguments(size, rng):
    cloud = _blobs(size, rng)
    return cloud | {"labels": perhaps(cloud["labels"], rng), "min_size": int(rng.integers(4))}


def spoil_cluster(arguments, rng):
    plant_floats(arguments["xyz"], rng)
    plant_integers(arguments["labels"], rng)
    plant_integers(arguments["scenes"], rng)


def cluster_result(arguments):
    return clusters.cluster(**arguments) | {"warnings": warning_unless_finite(arguments["xyz"])}


def aggregate_arguments(size, rng):
    sizes, radii = rng.uniform(1, 60, 3), rng.uniform(0, 0.7, 3)
    return _blobs(size, rng) | {"class_sizes": np.float32(sizes), "class_radii": np.float32(radii)}


def spoil_aggregate(arguments, rng):
    spoil_cluster(arguments, rng)
    plant_floats(arguments["class_sizes"], rng)
    plant_floats(arguments["class_radii"], rng)


def aggregate_result(arguments):
    labels, warnings = arguments["labels"], warning_unless_finite(arguments["xyz"])
    if ((labels < 0) | (labels >= len(arguments["class_sizes"]))).any():
        warnings |= lib.INB_WARN_OUT_OF_RANGE
    return clusters.aggregate(**arguments) | {"warnings": warnings}


def _room():
    xyz, labels, scenes = workloads.shifted_room(LARGE, scenes=2)
    tables = {"class_sizes": workloads.CLASS_SIZES, "class_radii": workloads.CLASS_RADII}
    tables = {name: np.float32(values) for name, values in tables.items()}
    return {"xyz": xyz, "labels": labels, "scenes": scenes, "radius": 0.03, **tables}


def _unreachable_blobs():
    return {"xyz": workloads.hard_clouds(LARGE)["blobs_out_of_reach"], "radius": 0.03}


_CLUSTERS = (
    Output("members", of_capacity(0), rows=lambda counts: counts[1]),
    Output("offsets", of_capacity(1), rows=lambda counts: counts[0] + 1),
)

CLUSTER = Operator(
    "cluster",
    ("xyz", "labels", "scenes"),
    _CLUSTERS,
    lambda: _cloud_example() | {"min_size": 2},
    generate=cluster_arguments,
    spoil=spoil_cluster,
    reference=cluster_result,
    edges=GRID_EDGES,
    limited=(("xyz", 0),),
    optional=("labels", "scenes"),
    counts=2,
    routes={"room": _room, "blobs": _unreachable_blobs},
)
AGGREGATE = Operator(
    "aggregate",
    ("xyz", "labels", "scenes", "class_sizes", "class_radii"),
    _CLUSTERS,
    _aggregate_example,
    generate=aggregate_arguments,
    spoil=spoil_aggregate,
    reference=aggregate_result,
    edges=GRID_EDGES,
    limited=(("xyz", 0), ("class_sizes", 0)),
    optional=("scenes",),
    counts=2,
    routes={"room": _room},
)
