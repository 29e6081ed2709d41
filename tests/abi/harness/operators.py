"""Every operator's arguments, in the order of its C signature: inputs, options, outputs, count."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import workloads

from .library import lib


@dataclass(frozen=True)
class Output:
    name: str
    # From the arguments and the queried capacities.
    shape: Callable
    # The input whose dtype it has, or None for an index.
    dtype_of: str | None = None
    # From the counts, or None if every row is written.
    rows: Callable | None = None


@dataclass(frozen=True)
class Operator:
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[Output, ...]
    # Small, valid arguments that include every optional input.
    example: Callable
    optional: tuple[str, ...] = ()
    # The length of `count`, which is also the number of capacities that the query reports.
    counts: int = 0


def _nms_example():
    boxes, scores, groups = workloads.detections(150, classes=3)
    return {"boxes": boxes, "scores": scores, "groups": groups, "iou_threshold": 0.5}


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


def _resize_example():
    image = np.random.default_rng(0).integers(0, 256, (13, 17, 3), np.uint8)
    return {"image": image, "interpolation": lib.INB_LINEAR, "out_size": (9, 22)}


def _resized_shape(arguments, _):
    shape = list(arguments["image"].shape)
    height = 1 if len(shape) == 4 else 0
    shape[height : height + 2] = arguments["out_size"]
    return shape


def _list(capacity):
    return lambda _, capacities: [capacities[capacity]]


def _table(like):
    return lambda arguments, capacities: [capacities[0], arguments[like].shape[1]]


def _first_count(counts):
    return counts[0]


_CLUSTERS = (
    Output("members", _list(0), rows=lambda counts: counts[1]),
    Output("offsets", _list(1), rows=lambda counts: counts[0] + 1),
)

NMS = Operator(
    "nms",
    ("boxes", "scores", "groups"),
    (Output("keep", _list(0), rows=_first_count),),
    _nms_example,
    optional=("groups",),
    counts=1,
)
VOXEL_COORDS = Operator(
    "voxel_coords",
    ("points",),
    (Output("coords", lambda arguments, _: [len(arguments["points"]), 3]),),
    _voxel_coords_example,
)
SCATTER = Operator(
    "scatter",
    ("features", "coords"),
    (
        Output("reduced", _table("features"), "features", _first_count),
        Output("voxel_coords", _table("coords"), "coords", _first_count),
        Output("point_to_voxel", lambda arguments, _: [len(arguments["coords"])]),
        Output("voxel_counts", _list(0), rows=_first_count),
    ),
    _scatter_example,
    optional=("voxel_coords", "point_to_voxel", "voxel_counts"),
    counts=1,
)
CLUSTER = Operator(
    "cluster",
    ("xyz", "labels", "scenes"),
    _CLUSTERS,
    lambda: _cloud_example() | {"min_size": 2},
    optional=("labels", "scenes"),
    counts=2,
)
AGGREGATE = Operator(
    "aggregate",
    ("xyz", "labels", "scenes", "class_sizes", "class_radii"),
    _CLUSTERS,
    _aggregate_example,
    optional=("scenes",),
    counts=2,
)
RESIZE = Operator("resize", ("image",), (Output("out", _resized_shape, "image"),), _resize_example)

OPERATORS = (NMS, VOXEL_COORDS, SCATTER, CLUSTER, AGGREGATE, RESIZE)
COUNTING_OPERATORS = tuple(operator for operator in OPERATORS if operator.counts)


def name_of(parameter):
    """The test id of an operator or a function."""
    return getattr(parameter, "name", getattr(parameter, "__name__", None))
