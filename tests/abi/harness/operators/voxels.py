"""The cells of points."""

import workloads

from references import voxels

from ..description import Operator, Output
from ..values import (
    REALS,
    perhaps_wide,
    plant_floats,
    warning_unless_finite,
    with_widest,
)

GRID = "voxel_size", "point_range"


def _voxel_coords_example():
    size, extent = workloads.PILLARS[:2]
    return {"points": workloads.lidar(150), "voxel_size": size, "point_range": extent}


def voxel_coords_arguments(size, rng):
    points = workloads.lidar(size, rng.integers(3, 7), rng.integers(2**32))
    voxel_size, point_range = (workloads.PILLARS, workloads.FINE_VOXELS)[rng.integers(2)][:2]
    grid = {"voxel_size": voxel_size, "point_range": point_range}
    points = points.astype(REALS[rng.choice([0, 0, 1, 2, 3])])
    return {"points": points} | grid | perhaps_wide(grid, rng, *GRID)


def spoil_voxel_coords(arguments, rng):
    plant_floats(arguments["points"], rng)


def voxel_coords_result(arguments):
    warnings = warning_unless_finite(arguments["points"][:, :3])
    return {"coords": voxels.voxel_coords(**with_widest(arguments, *GRID)), "warnings": warnings}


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
