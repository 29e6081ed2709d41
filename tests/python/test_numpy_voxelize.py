"""Hard voxelization on NumPy arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import inbounds
from benches import answers, workloads
from inbounds import Status

SCAN = workloads.lidar(3000)
OPTIONS = (*workloads.PILLARS[:2], 3, 1500)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_the_three_results(dtype):
    scan = SCAN.astype(dtype)
    voxels, coords, counts = inbounds.voxelize(scan, *OPTIONS)
    assert (voxels.dtype, coords.dtype, counts.dtype) == (dtype, np.int32, np.int32)
    expected = answers.voxelize(scan.astype(np.float32), *OPTIONS)
    for actual, wanted in zip((voxels, coords, counts), expected):
        assert_array_equal(actual, wanted)


def test_means_and_the_map():
    voxels, means, coords, counts, point_to_voxel = inbounds.voxelize(
        SCAN, *OPTIONS, features="both", return_map=True
    )
    assert_allclose(means, voxels.sum(axis=1, dtype=float) / counts[:, None], rtol=2**-23)
    cells, placed = answers.voxel_coords(SCAN, *OPTIONS[:2]), point_to_voxel >= 0
    assert_array_equal(coords[point_to_voxel[placed]], cells[placed])
    assert_array_equal(np.bincount(point_to_voxel[placed]).clip(max=3), counts)

    alone = inbounds.voxelize(SCAN, *OPTIONS, features="mean")
    assert len(alone) == 3
    assert_array_equal(alone[0], means)


def test_a_batch_is_its_clouds_one_after_another():
    clouds = [SCAN, SCAN[:0], SCAN[::-2]]
    lengths = np.array([len(cloud) for cloud in clouds])
    voxels, coords, counts = inbounds.voxelize(np.concatenate(clouds), *OPTIONS, lengths=lengths)
    for index, cloud in enumerate(clouds):
        own = coords[:, 0] == index
        for actual, wanted in zip(
            (voxels[own], coords[own, 1:], counts[own]), inbounds.voxelize(cloud, *OPTIONS)
        ):
            assert_array_equal(actual, wanted)


def test_no_points():
    shapes = [result.shape for result in inbounds.voxelize(SCAN[:0], *OPTIONS)]
    assert shapes == [(0, 3, 4), (0, 3), (0,)]


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"points": SCAN[:5, :2]}, Status.SHAPE, r"points has shape \[5, 2\]"),
        ({"points": SCAN[0]}, Status.SHAPE, "points has shape"),
        ({"points": SCAN.astype(np.int32)}, Status.DTYPE, "points has dtype"),
        ({"voxel_size": (1, 1)}, Status.INVALID_ARGUMENT, "voxel_size"),
        ({"voxel_size": (1, 0, 1)}, Status.INVALID_ARGUMENT, "voxel_size"),
        ({"point_range": "abcdef"}, Status.INVALID_ARGUMENT, "point_range"),
        ({"max_points": -1}, Status.INVALID_ARGUMENT, "max_points is -1"),
        ({"max_voxels": 1.5}, Status.INVALID_ARGUMENT, "max_voxels is 1.5"),
        ({"features": "max"}, Status.INVALID_ARGUMENT, "features is 'max'"),
        ({"lengths": [3000]}, Status.INVALID_ARGUMENT, "lengths is a list"),
        ({"lengths": np.array(3000)}, Status.SHAPE, "lengths has shape"),
        ({"lengths": np.array([3000.0])}, Status.DTYPE, "lengths has dtype"),
    ],
)
def test_misuse(changes, status, message):
    names = "points", "voxel_size", "point_range", "max_points", "max_voxels"
    with pytest.raises(inbounds.Error, match=message) as raised:
        inbounds.voxelize(**{**dict(zip(names, (SCAN, *OPTIONS))), **changes})
    assert raised.value.status == status
