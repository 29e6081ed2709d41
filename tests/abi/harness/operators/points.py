"""The point-cloud operators."""

import numpy as np
import workloads

from references import clusters, voxels

from ..description import GRID_EDGES, LARGE, Operator, Output, first_count, of_capacity
from ..library import lib
from ..values import (
    indices,
    perhaps,
    plant_floats,
    plant_integers,
    warning_unless_finite,
)

RADIUS = 0.03


def _voxel_coords_example():
    size, extent = workloads.PILLARS[:2]
    return {"points": workloads.lidar(150), "voxel_size": size, "point_range": extent}


def _scatter_example():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(150, 4)).astype(np.float32)
    coords = rng.integers(-1, 4, (150, 3), np.int32)
    return {"features": features, "coords": coords, "reduce": lib.INB_MEAN}


def _cloud_example():
    rng = np.random.default_rng(0)
    xyz = rng.normal(0, 0.03, (150, 3)).astype(np.float32)
    labels, scenes = rng.integers(0, 2, 150, np.int32), rng.integers(0, 2, 150)
    return {"xyz": xyz, "labels": labels, "scenes": scenes, "radius": 0.03}


def _aggregate_example():
    tables = {"class_sizes": np.float32([20, 30]), "class_radii": np.float32([0.05, 0.08])}
    return _cloud_example() | tables


def voxel_coords_arguments(size, rng):
    points = workloads.lidar(size, rng.integers(3, 7), rng.integers(2**32))
    voxel_size, point_range = (workloads.PILLARS, workloads.FINE_VOXELS)[rng.integers(2)][:2]
    return {"points": points, "voxel_size": voxel_size, "point_range": point_range}


def spoil_voxel_coords(arguments, rng):
    plant_floats(arguments["points"], rng)


def voxel_coords_result(arguments):
    warnings = warning_unless_finite(arguments["points"][:, :3])
    return {"coords": voxels.voxel_coords(**arguments), "warnings": warnings}


_REDUCTIONS = {lib.INB_SUM: "sum", lib.INB_MEAN: "mean", lib.INB_MAX: "max"}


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


def _sparse_voxels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(LARGE, 5)).astype(np.float32)
    # Keys of more than one word.
    coords = rng.integers(-1, 30, (LARGE, 3)) << 20
    return {"features": features, "coords": coords, "reduce": lib.INB_SUM}


def _room():
    xyz, labels, scenes = workloads.shifted_room(LARGE, scenes=2)
    tables = {"class_sizes": workloads.CLASS_SIZES, "class_radii": workloads.CLASS_RADII}
    tables = {name: np.float32(values) for name, values in tables.items()}
    return {"xyz": xyz, "labels": labels, "scenes": scenes, "radius": 0.03, **tables}


def _unreachable_blobs():
    return {"xyz": workloads.hard_clouds(LARGE)["blobs_out_of_reach"], "radius": 0.03}


def _table(like):
    return lambda arguments, capacities: [capacities[0], arguments[like].shape[1]]


_CLUSTERS = (
    Output("members", of_capacity(0), rows=lambda counts: counts[1]),
    Output("offsets", of_capacity(1), rows=lambda counts: counts[0] + 1),
)

VOXEL_COORDS = Operator(
    "voxel_coords",
    ("points",),
    (Output("coords", lambda arguments, _: [len(arguments["points"]), 3]),),
    _voxel_coords_example,
    generate=voxel_coords_arguments,
    spoil=spoil_voxel_coords,
    reference=voxel_coords_result,
    edges=(32, 256, 512),
    limited=(("points", 0),),
)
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
