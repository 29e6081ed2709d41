"""Every operator's arguments, in the order of its C signature: inputs, options, outputs, count."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import workloads

from . import cases
from .invocation import assert_same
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
    # Random valid arguments, from a size and a NumPy generator.
    generate: Callable
    # Plants NaN, infinities, and huge or out-of-range values in arguments, given a generator.
    spoil: Callable
    # The documented outputs and warnings for arguments, computed without the library.
    reference: Callable
    # The sizes at which a tile ends, or either path turns to another algorithm.
    edges: tuple[int, ...]
    # Each tensor and axis of the example that INB_MAX_LENGTH limits.
    limited: tuple[tuple[str, int], ...]
    # Holds a result to the reference's.
    compare: Callable = assert_same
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

# A warp, a block, two blocks, and the most keys that are sorted by counting.
_GRID_EDGES = (32, 1024, 2048, 8192)
_CPU_ALL_PAIRS, _GPU_ALL_PAIRS = 128, 6144

NMS = Operator(
    "nms",
    ("boxes", "scores", "groups"),
    (Output("keep", _list(0), rows=_first_count),),
    _nms_example,
    generate=cases.nms_arguments,
    spoil=cases.spoil_nms,
    reference=cases.nms_result,
    edges=(*_GRID_EDGES, _CPU_ALL_PAIRS, _GPU_ALL_PAIRS),
    limited=(("boxes", 0),),
    optional=("groups",),
    counts=1,
)
VOXEL_COORDS = Operator(
    "voxel_coords",
    ("points",),
    (Output("coords", lambda arguments, _: [len(arguments["points"]), 3]),),
    _voxel_coords_example,
    generate=cases.voxel_coords_arguments,
    spoil=cases.spoil_voxel_coords,
    reference=cases.voxel_coords_result,
    edges=(32, 256, 512),
    limited=(("points", 0),),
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
    generate=cases.scatter_arguments,
    spoil=cases.spoil_scatter,
    reference=cases.scatter_result,
    edges=_GRID_EDGES,
    limited=(("features", 0), ("features", 1)),
    optional=("voxel_coords", "point_to_voxel", "voxel_counts"),
    counts=1,
)
CLUSTER = Operator(
    "cluster",
    ("xyz", "labels", "scenes"),
    _CLUSTERS,
    lambda: _cloud_example() | {"min_size": 2},
    generate=cases.cluster_arguments,
    spoil=cases.spoil_cluster,
    reference=cases.cluster_result,
    edges=_GRID_EDGES,
    limited=(("xyz", 0),),
    optional=("labels", "scenes"),
    counts=2,
)
AGGREGATE = Operator(
    "aggregate",
    ("xyz", "labels", "scenes", "class_sizes", "class_radii"),
    _CLUSTERS,
    _aggregate_example,
    generate=cases.aggregate_arguments,
    spoil=cases.spoil_aggregate,
    reference=cases.aggregate_result,
    edges=_GRID_EDGES,
    limited=(("xyz", 0), ("class_sizes", 0)),
    optional=("scenes",),
    counts=2,
)
RESIZE = Operator(
    "resize",
    ("image",),
    (Output("out", _resized_shape, "image"),),
    _resize_example,
    generate=cases.resize_arguments,
    spoil=cases.spoil_resize,
    reference=cases.resize_result,
    edges=(4, 8, 16, 64, 128, 256),
    limited=(("image", 0), ("image", 1), ("image", 2), ("out", 0), ("out", 1)),
    compare=cases.assert_close_pixels,
)

OPERATORS = (NMS, VOXEL_COORDS, SCATTER, CLUSTER, AGGREGATE, RESIZE)
BY_NAME = {operator.name: operator for operator in OPERATORS}
COUNTING_OPERATORS = tuple(operator for operator in OPERATORS if operator.counts)


def name_of(parameter):
    """The test id of an operator or a function."""
    return getattr(parameter, "name", getattr(parameter, "__name__", None))
