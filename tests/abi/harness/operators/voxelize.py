"""Hard voxelization."""

import numpy as np
import workloads

from references.voxelize import are_in_range, clamped_lengths, voxelize

from ..description import LARGE, Operator, Output, first_count, of_capacity
from ..library import lib
from ..values import (
    REALS,
    indices,
    perhaps_wide,
    plant_floats,
    plant_integers,
    warning_unless_finite,
    with_widest,
)
from .voxels import GRID

OPTIONS = ("voxel_size", "point_range", "max_points", "max_voxels")
CUBE = (-4, -4, -4, 4, 4, 4)
# More cells than 64 bits can number.
VAST = (-4, -4, -4, 2**28, 2**28, 2**28)


def _example():
    points = np.random.default_rng(0).uniform(-5, 5, (150, 4)).astype(np.float32)
    options = (2, 4, 4), CUBE, 3, lib.INB_MAX_LENGTH
    return {"points": points, "lengths": np.int32([60, 0, 90]), **dict(zip(OPTIONS, options))}


def _lengths(size, rng):
    """They may leave points over, and there may be more clouds than points."""
    ends = np.sort(rng.integers(0, size + 1, rng.choice([1, 2, 5, 70])))
    if rng.random() < 0.7:
        ends[-1] = size
    return indices(np.diff(ends, prepend=0), rng)


def voxelize_arguments(size, rng):
    """From one cell for all points to one for each, with limits that bind or do not."""
    points = rng.normal(0, 2, (size, rng.choice([3, 4, 5, 8])))
    points[:, 3:] *= 10.0 ** rng.integers(-3, 4, points[:, 3:].shape)
    if rng.random() < 0.3:
        points = points[points[:, 0].argsort()]
    arguments = {
        "points": points.astype(np.float32 if rng.random() < 0.5 else REALS[rng.integers(4)]),
        "lengths": _lengths(size, rng) if rng.random() < 0.5 else None,
        "voxel_size": (rng.choice([0.3, 1, 4, 8]),) * 3,
        "point_range": CUBE if rng.random() < 0.7 else VAST,
        "max_points": int(rng.choice([1, 3, 10, 70])),
        "max_voxels": int(rng.choice([1, 7, 100, 10**6])),
        "padded": int(rng.random() < 0.7),
    }
    return arguments | perhaps_wide(arguments, rng, *GRID)


def spoil_voxelize(arguments, rng):
    plant_floats(arguments["points"], rng)
    plant_integers(arguments["lengths"], rng)


@np.errstate(over="ignore")
def voxelize_result(arguments):
    points, lengths = arguments["points"], arguments.get("lengths")
    warnings = 0
    if lengths is not None:
        if not are_in_range(lengths, len(points), arguments.get("padded")):
            warnings = lib.INB_WARN_OUT_OF_RANGE
        points = points[: sum(clamped_lengths(lengths, len(points)))]
    warnings |= warning_unless_finite(points[:, :3])
    return voxelize(**with_widest(arguments, *GRID)) | {"warnings": warnings}


def _route(*options, lengths=None, dtype=np.float32):
    def make():
        return {
            "points": workloads.lidar(LARGE).astype(dtype),
            "lengths": lengths,
            **dict(zip(OPTIONS, options)),
        }

    return make


def _voxels_shape(arguments, capacities):
    return [capacities[0], arguments["max_points"], arguments["points"].shape[1]]


def _coords_shape(arguments, capacities):
    return [capacities[0], 3 if arguments.get("lengths") is None else 4]


def _means_shape(arguments, capacities):
    return [capacities[0], arguments["points"].shape[1]]


VOXELIZE = Operator(
    "voxelize",
    ("points", "lengths"),
    (
        Output("voxels", _voxels_shape, "points", first_count),
        Output("coords", _coords_shape, rows=first_count),
        Output("voxel_counts", of_capacity(0), rows=first_count),
        Output("means", _means_shape, "points", first_count),
        Output("point_to_voxel", lambda arguments, _: [len(arguments["points"])]),
    ),
    _example,
    generate=voxelize_arguments,
    spoil=spoil_voxelize,
    reference=voxelize_result,
    edges=(32, 256, 1024, 4096),
    limited=(("points", 0), ("lengths", 0)),
    optional=("lengths", "voxels", "voxel_counts", "means", "point_to_voxel"),
    counts=1,
    routes={
        "scan": _route(*workloads.PILLARS),
        "f64": _route(*workloads.PILLARS, dtype=np.float64),
        "crowded": _route((64, 64, 64), (-64, -64, -32, 64, 64, 32), 2000, 3),
        "vast_batch": _route((1, 1, 1), VAST, 5, 100, lengths=np.int64([9000, 0, 11_000])),
    },
)


def scratch_rows(n, tensor):
    options = {"voxel_size": [0.1] * 3, "point_range": [0, 0, 0, 70, 80, 4]}
    options |= {"max_points": 10, "max_voxels": 160_000}
    return [("voxelize", "points, 10 a voxel", {"points": tensor("f4", n, 4)}, options)]
