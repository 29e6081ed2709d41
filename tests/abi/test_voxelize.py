import numpy as np
import pytest
import workloads

from harness.invocation import Invocation, assert_same
from harness.layouts import sliced, transposed
from harness.library import assert_refused, lib
from harness.operators.voxelize import OPTIONS, VAST, VOXELIZE, voxelize_result
from harness.values import REALS

A, B, C = [0.5, 0.5, 0.5], [1.5, 0.5, 2.5], [0.5, 3.5, 0.5]
OUTSIDE = [9, 0, 0]


def arguments_for(points, max_points=2, max_voxels=10, *, dtype=np.float32, **changes):
    options = (1, 1, 1), (0, 0, 0, 4, 4, 4), max_points, max_voxels
    return {"points": np.asarray(points, dtype), **dict(zip(OPTIONS, options)), **changes}


def tagged(positions):
    """With a fourth column that counts from 1."""
    return np.column_stack([positions, np.arange(len(positions)) + 1])


def assert_as_the_loop(run, arguments):
    result = run(VOXELIZE, arguments)
    assert_same(result, voxelize_result(arguments))
    return result


def test_voxels_follow_first_appearance_and_hold_their_earliest_points(run):
    result = run(VOXELIZE, arguments_for(tagged([B, OUTSIDE, A, B, B, C, A])))
    assert result["voxels"][:, :, 3].tolist() == [[1, 4], [3, 7], [6, 0]]
    assert result["voxels"][2].tolist() == [[*C, 6], [0, 0, 0, 0]]
    assert result["means"][:, 3].tolist() == [2.5, 5, 6]
    expected = {
        "coords": [[2, 0, 1], [0, 0, 0], [0, 3, 0]],
        "voxel_counts": [2, 2, 1],
        "point_to_voxel": [0, -1, 1, 0, 0, 2, 1],
        "warnings": 0,
    }
    assert_same(result, expected)


@pytest.mark.parametrize("points", [np.empty((0, 3)), [OUTSIDE] * 300], ids=["none", "outside"])
def test_a_cloud_without_a_point_in_range(run, points):
    result = run(VOXELIZE, arguments_for(points))
    assert (result["voxels"].shape, result["coords"].shape) == ((0, 2, 3), (0, 3))
    assert result["point_to_voxel"].tolist() == [-1] * len(points)


def test_a_refused_cell_does_not_stop_the_others_filling(run):
    result = run(VOXELIZE, arguments_for(tagged([A, B, A]), max_voxels=1))
    assert result["voxels"].tolist() == [[[*A, 1], [*A, 3]]]
    assert result["point_to_voxel"].tolist() == [0, -1, 0]


def test_more_cells_than_room(run):
    """The outputs have four rows, and the harness watches the bytes around them."""
    cells = np.argwhere(np.ones((4, 4, 4)))[::-1][:10]
    result = run(VOXELIZE, arguments_for(cells, max_voxels=4))
    assert_same(result, {"coords": cells[:4, ::-1], "voxel_counts": [1] * 4})


@pytest.mark.parametrize("layout", [transposed, sliced])
def test_rows_that_are_not_dense(run, layout):
    arguments = arguments_for(workloads.lidar(500) / 4, 3, 20)
    assert_as_the_loop(run, arguments | {"points": layout(arguments["points"])})


def test_each_mean_is_of_its_own_voxel(run):
    result = run(VOXELIZE, arguments_for([[*A, 2], [*B, 10]]))
    assert result["means"].tolist() == [[*A, 2], [*B, 10]]


def test_a_grid_of_312_and_a_half_cells_has_313(run):
    grid = {"voxel_size": (0.16, 1, 1), "point_range": (0, 0, 0, 50, 1, 1)}
    result = run(VOXELIZE, arguments_for([[49.99, 0, 0], [50.05, 0, 0], [50.1, 0, 0]], **grid))
    assert_same(result, {"coords": [[0, 0, 312]], "point_to_voxel": [0, 0, -1]})


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_point_that_is_not_finite_is_in_no_voxel(run, value):
    result = run(VOXELIZE, arguments_for(np.where(np.eye(4), value, 0)))
    expected = {"point_to_voxel": [-1, -1, -1, 0], "warnings": lib.INB_WARN_NOT_FINITE}
    assert_same(result, expected | {"means": np.float32([[0, 0, 0, value]])})


def test_each_cloud_has_its_own_cells_and_limit(run):
    points = [A, B, C, A, C, A, B, [np.nan] * 3]
    result = run(
        VOXELIZE, arguments_for(points, 2, 2, lengths=np.int32([0, 4, 0, 3, 0])) | {"padded": 1}
    )
    expected = {
        "coords": [[1, 0, 0, 0], [1, 2, 0, 1], [3, 0, 3, 0], [3, 0, 0, 0]],
        "point_to_voxel": [0, 1, -1, 0, 2, 3, -1, -1],
        "warnings": 0,
    }
    assert_same(result, expected)


@pytest.mark.parametrize("lengths", [[-1, 2, 1], [0, 2, 2], [0, 2, 2**63 - 1]])
def test_wrong_lengths_are_clamped(run, lengths):
    result = run(VOXELIZE, arguments_for([A] * 3, lengths=np.int64(lengths)))
    assert result["coords"][:, 0].tolist() == [1, 2]
    assert_same(result, {"voxel_counts": [2, 1], "warnings": lib.INB_WARN_OUT_OF_RANGE})


def test_more_clouds_than_threads_in_a_block(run):
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 4, 2500)
    points = rng.uniform(0, 1.3, (lengths.sum(), 3))
    assert_as_the_loop(run, arguments_for(points, 2, 2, lengths=lengths))


def mix(hashed, word):
    hashed = (hashed ^ word) * np.uint32(0x9E3779B1)
    return hashed ^ hashed >> 15


def test_cells_whose_tags_collide(run):
    """A grid of over 2^32 cells is hashed. This finds pairs that `tag_of` cannot tell apart."""
    cells = np.random.default_rng(0).integers(0, 2**20, (400_000, 3), np.uint32)
    tags = np.zeros(len(cells), np.uint32)
    for along in cells.T:
        tags = mix(mix(tags, 0), along)
    order = tags.argsort()
    pairs = np.flatnonzero(np.diff(tags[order]) == 0)
    rivals = cells[order[np.column_stack([pairs, pairs + 1]).ravel()]]
    points = np.tile(rivals, (5, 1)) + np.float32(VAST[:3])
    result = assert_as_the_loop(run, arguments_for(points, 4, 1000, point_range=VAST))
    assert len(result["coords"]) == len(rivals) > 10


@pytest.mark.parametrize("size", [32, 33, 257, 1024, 1025, 2500])
@pytest.mark.parametrize("max_points", [5, 3000])
def test_one_cell_holds_every_point(run, size, max_points):
    """The last size is past the point at which a GPU sorts."""
    points = np.random.default_rng(size).random((size, 4)) ** [1, 1, 1, 40]
    assert_as_the_loop(run, arguments_for(points, max_points, 1, dtype=np.float64))


def test_crowded_clouds_with_refused_and_rejected_points(run):
    points = np.random.default_rng(0).normal(0.5, 0.25, (7000, 5))
    assert_as_the_loop(run, arguments_for(points, 40, 2, lengths=np.int32([3000, 3900])))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("columns", [3, 8, 13])
def test_dtypes_and_widths(run, dtype, columns):
    points = np.random.default_rng(0).normal(2, 1, (300, columns))
    assert_as_the_loop(run, arguments_for(points, 3, 41, dtype=dtype))


def test_means_without_the_padded_voxels_need_no_room_for_the_limit(backend):
    points = np.float32(np.random.default_rng(0).normal(0.5, 0.1, (1500, 4)))
    arguments = arguments_for(points, lib.INB_MAX_LENGTH)
    with Invocation(backend, VOXELIZE, arguments, omit=["voxels"]) as invocation:
        assert invocation.query()[1] < 1024 * len(points)
        result = invocation.run()
    np.testing.assert_allclose(result["means"], [points.mean(axis=0, dtype=float)], rtol=2**-23)


def test_the_workspace_does_not_depend_on_the_grid(backend):
    def workspace(point_range):
        with Invocation(backend, VOXELIZE, arguments_for([A], point_range=point_range)) as call:
            return call.query()

    assert workspace(VAST) == workspace((0, 0, 0, 1, 1, 1))


@pytest.mark.parametrize(
    ("name", "axis", "length"),
    [
        ("points", 1, 2),
        ("voxels", 1, 2),
        ("voxels", 2, 3),
        ("coords", 1, 3),
        ("means", 1, 3),
        ("point_to_voxel", 0, 149),
    ],
)
def test_a_wrong_shape(backend, name, axis, length):
    with Invocation(backend, VOXELIZE, VOXELIZE.example()) as invocation:
        invocation.tensors[name].shape[axis] = length
        assert_refused(invocation.submit(), "SHAPE", f"{name} has shape")
        invocation.assert_nothing_written()


@pytest.mark.parametrize("name", ["max_points", "max_voxels"])
@pytest.mark.parametrize("limit", [0, -1, 2**30 + 1])
def test_a_wrong_limit(backend, name, limit):
    with Invocation(backend, VOXELIZE, VOXELIZE.example()) as invocation:
        setattr(invocation.options, name, limit)
        assert_refused(invocation.submit(), "INVALID_ARGUMENT", f"{name} is {limit}")
        invocation.assert_nothing_written()


def test_mmcvs_answer(run, data):
    case = np.load(data / "mmcv_test_voxel.npz")
    options = (0.5, 0.5, 0.5), workloads.KITTI_VOXELS[1], 1000, 20_000
    result = run(VOXELIZE, {"points": case["points"], **dict(zip(OPTIONS, options))})
    expected = {"coords": case["coors"], "voxel_counts": case["num_points_per_voxel"]}
    assert_same(result, expected | {"voxels": case["voxels"]})


@pytest.mark.parametrize(
    ("name", "dtype", "columns", "options", "voxels"),
    [
        ("kitti_000008.bin", "<f4", 4, workloads.KITTI_VOXELS, 13_092),
        ("nuscenes_10sweeps_f16.bin", "<f2", 5, workloads.FINE_VOXELS, 105_086),
    ],
    ids=["kitti", "nuscenes"],
)
def test_lidar_scans(run, data, name, dtype, columns, options, voxels):
    points = np.fromfile(data / name, dtype).reshape(-1, columns)
    result = assert_as_the_loop(run, {"points": points, **dict(zip(OPTIONS, options))})
    assert len(result["coords"]) == voxels
