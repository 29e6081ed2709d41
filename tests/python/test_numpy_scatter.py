"""Groupings, segment reductions and direct gradients on NumPy arrays."""

import numpy as np
import pytest

import inbounds
from inbounds import Status

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(500, 5)).astype(np.float32)
COORDS = RNG.integers(-1, 4, (500, 3), np.int32)
OFFSETS = np.array([2, 3, 90, 480])
PLAIN = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min}
each_reduction = pytest.mark.parametrize("reduce", PLAIN)


@each_reduction
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_grouping_repeats_scatter(dtype, reduce):
    features, voxels = FEATURES.astype(dtype), inbounds.group_points(COORDS)
    ours = voxels.reduce(features, reduce), voxels.coords, voxels.point_to_voxel, voxels.counts
    for actual, expected in zip(ours, inbounds.scatter(features, COORDS, reduce)):
        assert actual.dtype == expected.dtype
        np.testing.assert_array_equal(actual, expected)


def test_a_grouping_lists_each_voxels_points():
    voxels = inbounds.group_points(COORDS)
    assert voxels.offsets[-1] == len(voxels.members) == (COORDS >= 0).all(1).sum()
    for cell, members in zip(voxels.coords, np.split(voxels.members, voxels.offsets[1:-1])):
        np.testing.assert_array_equal(members, np.flatnonzero((cell == COORDS).all(1)))


@each_reduction
@pytest.mark.parametrize("members", [None, RNG.integers(0, 500, 480)], ids=["rows", "members"])
def test_segment_reduce(members, reduce):
    rows = np.float64(FEATURES if members is None else FEATURES[members])
    expected = [PLAIN[reduce](part, axis=0) for part in np.split(rows, OFFSETS)[1:-1]]
    reduced = inbounds.segment_reduce(FEATURES, OFFSETS, reduce, members=members)
    np.testing.assert_allclose(reduced, expected, rtol=0, atol=1e-4)


def test_direct_gradients():
    values, offsets = np.float32([[1], [5], [5], [2]]), np.int32([0, 3, 4])
    upstream, voxel = np.float32([[6], [7]]), np.int64([0, 0, 0, 1])
    reduced, winners = inbounds.segment_select(values, offsets, "max")
    assert (reduced.tolist(), winners.tolist()) == ([[5], [2]], [[1], [3]])
    for reduce, expected in {"max": [0, 6, 0, 7], "mean": [2, 2, 2, 7]}.items():
        by_offsets = inbounds.segment_reduce_backward(upstream, offsets, reduce, 4, winners=winners)
        counts = np.diff(offsets)
        by_voxel = inbounds.scatter_backward(
            upstream, voxel, reduce, counts=counts, winners=winners
        )
        assert by_offsets.ravel().tolist() == by_voxel.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("call", "status", "name"),
    [
        (lambda: inbounds.group_points(COORDS[0]), Status.SHAPE, "coords"),
        (
            lambda: inbounds.group_points(COORDS).reduce(FEATURES[1:], "sum"),
            Status.SHAPE,
            "features",
        ),
        (lambda: inbounds.segment_reduce(FEATURES, OFFSETS[:0], "sum"), Status.SHAPE, "offsets"),
        (lambda: inbounds.segment_reduce(FEATURES, COORDS, "sum"), Status.SHAPE, "offsets"),
        (lambda: inbounds.segment_reduce(COORDS, OFFSETS, "sum"), Status.DTYPE, "values"),
        (
            lambda: inbounds.segment_select(FEATURES, OFFSETS, "sum"),
            Status.INVALID_ARGUMENT,
            "reduce",
        ),
        (
            lambda: inbounds.scatter_backward(FEATURES, OFFSETS, "max"),
            Status.NULL_POINTER,
            "winners",
        ),
        (
            lambda: inbounds.segment_reduce_backward(FEATURES[:3], OFFSETS, "sum", -1),
            Status.INVALID_ARGUMENT,
            "rows",
        ),
    ],
)
def test_misuse(call, status, name):
    with pytest.raises(inbounds.Error, match=name) as raised:
        call()
    assert raised.value.status == status
