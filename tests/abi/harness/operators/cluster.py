"""Clustering and aggregation."""

import numpy as np
import workloads

from references import clusters

from ..description import GRID_EDGES, LARGE, Operator, Output, first_count, of_capacity
from ..library import lib
from ..values import (
    indices,
    perhaps,
    plant,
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


def _any_cut(size, rng):
    """The reference for a cut tests every pair."""
    return int(rng.choice([0, 0, 1, 2, 5, 20])) * (size < 3000)


def cluster_arguments(size, rng):
    cloud = _blobs(size, rng)
    options = {"min_size": int(rng.integers(4)), "max_neighbors": _any_cut(size, rng)}
    return cloud | {"labels": perhaps(cloud["labels"], rng)} | options


def spoil_cluster(arguments, rng):
    plant_floats(arguments["xyz"], rng)
    plant_integers(arguments["labels"], rng)
    plant_integers(arguments["scenes"], rng)


def cluster_result(arguments):
    return clusters.cluster(**arguments) | {"warnings": warning_unless_finite(arguments["xyz"])}


def aggregate_arguments(size, rng):
    sizes, radii = rng.uniform(1, 60, 3), rng.uniform(0, 0.7, 3)
    tables = {"class_sizes": np.float32(sizes), "class_radii": np.float32(radii)}
    options = {"max_neighbors": _any_cut(size, rng), "joining": int(rng.integers(3))}
    options |= {
        "has_ignore_index": int(rng.random() < 0.3),
        "ignore_index": int(rng.integers(-1, 2)),
    }
    return _blobs(size, rng) | tables | options


def spoil_aggregate(arguments, rng):
    spoil_cluster(arguments, rng)
    plant_floats(arguments["class_sizes"], rng)
    plant_floats(arguments["class_radii"], rng)


def aggregate_result(arguments):
    labels, warnings = arguments["labels"], warning_unless_finite(arguments["xyz"])
    if arguments.get("has_ignore_index"):
        labels = labels[labels != arguments["ignore_index"]]
    is_known = ~np.isnan(arguments["class_sizes"]) & ~np.isnan(arguments["class_radii"])
    if not np.isin(labels, np.flatnonzero(is_known)).all():
        warnings |= lib.INB_WARN_OUT_OF_RANGE
    return clusters.aggregate(**arguments) | {"warnings": warnings}


def _neighbors_arguments(size, rng):
    cloud = _blobs(size, rng)
    del cloud["labels"]
    return cloud | {"max_neighbors": _any_cut(size, rng), "room": int(size * rng.uniform(0, 80))}


def _spoil_neighbors(arguments, rng):
    plant_floats(arguments["xyz"], rng)
    plant_integers(arguments["scenes"], rng)


def neighbors_result(arguments):
    search = {name: value for name, value in arguments.items() if name != "room"}
    result = clusters.packed_lists(clusters.neighbor_lists(**search))
    result["neighbors"] = result["neighbors"][: arguments["room"]]
    return result | {"warnings": warning_unless_finite(arguments["xyz"])}


def _with_lists(arguments, *left_out, most=7):
    """Replaces the radius by the lists that follow from it."""
    most = arguments.get("max_neighbors", most)
    lists = clusters.neighbor_lists(arguments["xyz"], RADIUS, arguments["scenes"], most)
    left_out = ("radius", "max_neighbors", *left_out)
    others = {name: value for name, value in arguments.items() if name not in left_out}
    return others | clusters.packed_lists(lists)


def _any_lists(make_arguments, *left_out):
    def generate(size, rng):
        arguments = _with_lists(make_arguments(size, rng), *left_out)
        return arguments | {name: indices(arguments[name], rng) for name in ("spans", "neighbors")}

    return generate


def _spoil_lists(arguments, rng):
    for name in ("spans", "neighbors"):
        plant_integers(arguments[name], rng)
        plant(arguments[name], range(len(arguments["spans"]) + 1), rng)
    plant_integers(arguments["labels"], rng)
    plant_floats(arguments.get("xyz"), rng)


def _list_warnings(arguments):
    is_wild = clusters.unpacked_lists(arguments["spans"], arguments["neighbors"])[1]
    return lib.INB_WARN_OUT_OF_RANGE * is_wild


def cluster_lists_result(arguments):
    return clusters.cluster(**arguments) | {"warnings": _list_warnings(arguments)}


def _aggregate_lists_result(arguments):
    result = aggregate_result(arguments)
    result["warnings"] = result["warnings"] & lib.INB_WARN_OUT_OF_RANGE | _list_warnings(arguments)
    return result


def one_way_path(size):
    """Each point lists only the next of a random order."""
    order = np.random.default_rng(0).permutation(size)
    following = np.empty(size, np.int64)
    following[order] = np.append(order[1:], order[-1])
    spans = np.stack([np.arange(size), np.ones(size, np.int64)], axis=1)
    return {"spans": spans, "neighbors": following, "labels": None}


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
    routes={
        "room": _room,
        "blobs": _unreachable_blobs,
        "cut": lambda: _room() | {"max_neighbors": 100},
        "sorted": lambda: {"xyz": workloads.sorted_cube(5000), "radius": 0.4, "max_neighbors": 4},
    },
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
    routes={"room": _room, "cut": lambda: _room() | {"max_neighbors": 100, "joining": 1}},
)

# A batch of candidates, and a block of entries.
_LIST_EDGES = (32, 128, 1024)

NEIGHBORS = Operator(
    "neighbors",
    ("xyz", "scenes"),
    (
        Output("spans", lambda arguments, _: [len(arguments["xyz"]), 2]),
        Output("neighbors", lambda arguments, _: [arguments["room"]], rows=first_count),
    ),
    lambda: {
        "xyz": _cloud_example()["xyz"],
        "scenes": np.arange(150) % 2,
        "radius": RADIUS,
        "room": 2000,
        "max_neighbors": 30,
    },
    generate=_neighbors_arguments,
    spoil=_spoil_neighbors,
    reference=neighbors_result,
    edges=_LIST_EDGES,
    limited=(("xyz", 0),),
    optional=("scenes",),
    counts=1,
    unbounded=True,
    routes={"room": lambda: _room() | {"room": 100 * LARGE}},
)
CLUSTER_LISTS = Operator(
    "cluster_lists",
    ("spans", "neighbors", "labels"),
    _CLUSTERS,
    lambda: _with_lists(_cloud_example(), "xyz", "scenes"),
    generate=_any_lists(cluster_arguments, "xyz", "scenes"),
    spoil=_spoil_lists,
    reference=cluster_lists_result,
    edges=_LIST_EDGES,
    limited=(("spans", 0),),
    optional=("labels",),
    counts=2,
    options_of="cluster",
    routes={"path": lambda: one_way_path(LARGE)},
)
AGGREGATE_LISTS = Operator(
    "aggregate_lists",
    ("xyz", "labels", "scenes", "spans", "neighbors", "class_sizes", "class_radii"),
    _CLUSTERS,
    lambda: _with_lists(_aggregate_example()),
    generate=_any_lists(aggregate_arguments),
    spoil=_spoil_lists,
    reference=_aggregate_lists_result,
    edges=_LIST_EDGES[:1],
    limited=(("xyz", 0), ("class_sizes", 0)),
    optional=("scenes",),
    counts=2,
    options_of="aggregate",
)


def scratch_rows(n, tensor):
    cloud = {"xyz": tensor("f4", n, 3), "labels": tensor("i4", n)}
    cloud |= {"class_sizes": tensor("f4", 20), "class_radii": tensor("f4", 20)}
    cloud |= {"spans": tensor("i4", n, 2), "neighbors": tensor("i4", 100 * n)}
    near, cut = {"radius": 0.03}, {"radius": 0.03, "max_neighbors": 1000}
    return [
        ("neighbors", "points", cloud, near),
        ("cluster", "points", cloud, near),
        ("cluster", "points, with `max_neighbors`", cloud, cut),
        ("cluster_lists", "points", cloud, {}),
        ("aggregate", "points", cloud, near),
        ("aggregate", "points, with `max_neighbors`", cloud, cut),
        ("aggregate_lists", "points", cloud, {}),
    ]
