import numpy as np
import pytest
import workloads

from harness.invocation import assert_same
from harness.library import lib
from harness.operators.voxels import VOXEL_COORDS
from references.voxels import voxel_coords

OUTSIDE = [-1, -1, -1]


def arguments_for(points, voxel_size=(1, 1, 1), point_range=(0, 0, 0, 4, 4, 4)):
    return {"points": np.float32(points), "voxel_size": voxel_size, "point_range": point_range}


@pytest.mark.parametrize("columns", [3, 4, 5])
@pytest.mark.parametrize("n", [0, 1, 33, 1023, 1024, 1025, 5000])
def test_sizes(run, n, columns):
    arguments = arguments_for(workloads.lidar(n, columns), *workloads.FINE_VOXELS[:2])
    assert_same(run(VOXEL_COORDS, arguments), {"coords": voxel_coords(**arguments), "warnings": 0})


def test_points_within_a_rounding_of_a_cell_wall(run):
    size, extent = workloads.FINE_VOXELS[:2]
    walls = np.float32(extent[:3] + np.arange(1441)[:, None] % [1441, 1441, 41] * size)
    points = np.concatenate([np.nextafter(walls, -np.inf), walls, np.nextafter(walls, np.inf)])
    arguments = arguments_for(points, size, extent)
    assert_same(run(VOXEL_COORDS, arguments), {"coords": voxel_coords(**arguments)})


def test_cells_are_z_y_x_and_a_rejected_point_is_all_minus_one(run):
    points = [[0.5, 1.5, 3.5], [-0.0, 0, 0], [4, 0, 0], [0, -1e-30, 0], [0, 0, 3e38], [-5e9, 0, 0]]
    expected = {"coords": [[3, 1, 0], [0, 0, 0]] + [OUTSIDE] * 4, "warnings": 0}
    assert_same(run(VOXEL_COORDS, arguments_for(points)), expected)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_point_that_is_not_finite_is_outside(run, value):
    points = np.where(np.eye(4, 3), value, 1)
    expected = {"coords": [OUTSIDE] * 3 + [[1, 1, 1]], "warnings": lib.INB_WARN_NOT_FINITE}
    assert_same(run(VOXEL_COORDS, arguments_for(points)), expected)


def test_further_columns_are_not_read(run):
    result = run(VOXEL_COORDS, arguments_for([[1, 2, 3, np.nan]]))
    assert_same(result, {"coords": [[3, 2, 1]], "warnings": 0})


def test_a_grid_of_312_and_a_half_cells_has_313(run):
    points = [[49.99, 0, 0], [50.05, 0, 0], [50.1, 0, 0]]
    result = run(VOXEL_COORDS, arguments_for(points, (0.16, 1, 1), (0, 0, 0, 50, 1, 1)))
    assert_same(result, {"coords": [[0, 0, 312], [0, 0, 312], OUTSIDE]})
