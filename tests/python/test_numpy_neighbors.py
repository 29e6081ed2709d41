"""Neighbour lists and the calls that take them, on NumPy arrays."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial import cKDTree

import inbounds
from benches import answers, workloads

XYZ, LABELS, SCENES = workloads.shifted_room(3000, 2)
TABLES = inbounds.SCANNET_SIZES, inbounds.SCANNET_RADII


def assert_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_array_equal(ours, theirs)


# The wider radius needs more room than is first offered.
@pytest.mark.parametrize(("radius", "most"), [(0.03, None), (0.03, 5), (0.2, None)])
def test_lists_against_scipy(radius, most):
    xyz = np.round(XYZ * 256) / 256
    spans, neighbors = inbounds.neighbors(xyz, radius, max_neighbors=most)
    expected = [
        each[:most] for each in cKDTree(xyz).query_ball_point(xyz, radius, return_sorted=True)
    ]
    assert [neighbors[start : start + length].tolist() for start, length in spans] == expected
    assert len(neighbors) == spans[:, 1].sum()


def test_whole_lists_give_connected_components():
    lists = inbounds.neighbors(XYZ, 0.03, scenes=SCENES)
    expected = answers.cluster(XYZ, 0.03, LABELS, SCENES, min_size=2)
    assert_same(inbounds.cluster_lists(*lists, labels=LABELS, min_size=2), expected)
    expected = answers.aggregate(XYZ, LABELS, 0.03, *TABLES, SCENES)
    assert_same(inbounds.aggregate_lists(XYZ, LABELS, *lists, *TABLES, scenes=SCENES), expected)


def test_a_cut():
    heap = np.zeros((40, 3), np.float32)
    assert np.diff(inbounds.cluster(heap, 0.03, max_neighbors=30)[1]).tolist() == [30] + [1] * 10
    found = inbounds.aggregate(heap, np.zeros(40, int), 0.03, [20], [0], max_neighbors=30)
    assert np.diff(found[1]).tolist() == [1] * 10 + [40]


@pytest.mark.parametrize(
    ("keywords", "sizes"),
    [({}, [60, 360]), ({"disjoint": True}, [360]), ({"set_aggregation": False}, [60, 300])],
)
def test_joining(keywords, sizes):
    xyz, labels = np.float32([[0, 0, 0]] * 300 + [[0.2, 0, 0]] * 60), np.full(360, 17)
    assert np.diff(inbounds.aggregate(xyz, labels, 0.03, *TABLES, **keywords)[1]).tolist() == sizes
    lists = inbounds.neighbors(xyz, 0.03)
    found = inbounds.aggregate_lists(xyz, labels, *lists, *TABLES, **keywords)
    assert np.diff(found[1]).tolist() == sizes


def test_centres():
    members, offsets = inbounds.cluster(XYZ, 0.03, labels=LABELS, scenes=SCENES)
    expected = [XYZ[each].mean(0, np.float64) for each in np.split(members, offsets[1:-1])]
    centres = inbounds.cluster_centres(XYZ, members, offsets)
    assert centres.dtype == np.float32
    np.testing.assert_allclose(centres, expected, rtol=0, atol=2e-6)


def test_the_scannet_tables():
    assert_array_equal(TABLES[0], workloads.CLASS_SIZES)
    np.testing.assert_allclose(TABLES[1], workloads.CLASS_RADII, atol=1e-8)
