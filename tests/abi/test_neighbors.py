"""Neighbour lists, and the clusters that follow from cut or given ones."""

import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.invocation import Invocation, assert_same
from harness.library import assert_refused, lib
from harness.operators.cluster import (
    AGGREGATE,
    CLUSTER,
    CLUSTER_LISTS,
    NEIGHBORS,
    cluster_lists_result,
    cluster_result,
    neighbors_result,
    one_way_path,
)
from references.clusters import packed_lists


def along_x(positions):
    return np.pad(np.float32(positions)[:, None], ((0, 0), (0, 2)))


def blob(n, spread=0.03):
    return np.random.default_rng(n).normal(0, spread, (n, 3)).astype(np.float32)


def lattice(n):
    """Many pairs are within rounding of the radius, and many points on the side of a cell."""
    return np.float32(np.random.default_rng(1).integers(-6, 6, (n, 3)) * 0.03)


def far_away(n):
    """Cells reach their limit of 2^26 at about 4e6."""
    rng = np.random.default_rng(2)
    return np.float32(rng.choice([0, 1e5, -4.0305e6, 4.0306e6, 3e38], (n, 3)) + blob(n, 0.1))


def tube(n):
    """Lists that are cut point backwards."""
    return along_x(np.arange(n) * 0.001)


CLOUDS = {"blob": blob, "lattice": lattice, "far_away": far_away, "tube": tube}
CLOUDS |= {
    name: lambda n, name=name: workloads.hard_clouds(n)[name] for name in workloads.hard_clouds(2)
}
each_cloud = pytest.mark.parametrize("name", CLOUDS)


@each_cloud
@pytest.mark.parametrize("most", [0, 129])
def test_lists_against_every_pair(run, name, most):
    arguments = {"xyz": CLOUDS[name](400), "radius": 0.03, "max_neighbors": most, "room": 400**2}
    assert_same(run(NEIGHBORS, arguments), neighbors_result(arguments))


@each_cloud
@pytest.mark.parametrize(
    ("n", "most"), [(400, 3), (400, 40), pytest.param(5000, 300, marks=at_full_speed)]
)
def test_a_cut_against_a_search_of_the_lists(run, name, n, most):
    labels = np.int32(np.random.default_rng(3).random(n) < 0.2)
    arguments = {"xyz": CLOUDS[name](n), "labels": labels, "radius": 0.03, "max_neighbors": most}
    assert_same(run(CLUSTER, arguments), cluster_result(arguments))


@at_full_speed
def test_a_cut_shatters_a_heap(run):
    arguments = {"xyz": np.zeros((4000, 3), np.float32), "radius": 0.03, "max_neighbors": 1000}
    assert np.diff(run(CLUSTER, arguments)["offsets"]).tolist() == [1000] + [1] * 3000


def test_other_labels_fill_a_list_but_other_scenes_do_not(run):
    arguments = {"xyz": along_x([0, 0, 0]), "radius": 0.03, "max_neighbors": 2}
    keys = np.array([5, 2**32, 2**32])
    assert run(CLUSTER, arguments | {"labels": keys})["offsets"].tolist() == [0, 1, 2, 3]
    assert run(CLUSTER, arguments | {"scenes": keys})["offsets"].tolist() == [0, 1, 3]


@pytest.mark.parametrize("room", [0, 4, 7])
def test_the_count_is_the_length_needed(backend, room):
    arguments = {"xyz": along_x([0, 0.02, 0.04, np.nan]), "radius": 0.03, "room": room}
    with Invocation(backend, NEIGHBORS, arguments) as invocation:
        expected = {
            "spans": [[0, 2], [2, 3], [5, 2], [7, 0]],
            "neighbors": np.array([0, 1, 0, 1, 2, 1, 2])[:room],
            "warnings": lib.INB_WARN_NOT_FINITE,
        }
        assert_same(invocation.run(), expected)
        assert invocation.mirrors["count"].collect("count", None) == [7]


@pytest.mark.parametrize("operator", [NEIGHBORS, CLUSTER], ids=["neighbors", "cluster"])
def test_the_limit_of_a_search(backend, operator):
    with Invocation(backend, operator, operator.example() | {"max_neighbors": 9}) as invocation:
        for name in operator.inputs:
            invocation.tensors[name].shape[0], invocation.tensors[name].strides[0] = 2**28 + 1, 0
        assert_refused(invocation.submit(), "TOO_LARGE", f"xyz.*limit.*{2**28}")


def of_lists(lists):
    return packed_lists([np.array(each, np.int64) for each in lists]) | {"labels": None}


def test_a_point_belongs_to_the_lowest_that_reaches_it(run):
    result = run(CLUSTER_LISTS, of_lists([[], [4], [4, 0], [], [3]]))
    assert_same(result, {"members": [0, 1, 3, 4, 2], "offsets": [0, 1, 4, 5], "warnings": 0})


@pytest.mark.parametrize(
    "n", [3000, pytest.param(200_000, marks=[at_full_speed, pytest.mark.long])]
)
def test_a_long_one_way_path(run, n):
    assert_same(run(CLUSTER_LISTS, one_way_path(n)), cluster_lists_result(one_way_path(n)))


def test_a_one_way_path_against_the_order_of_the_points(run):
    """It runs 0, 599, 598 and so on, as far as a point of another label."""
    xyz, labels = along_x([600, *range(1, 600), np.nan]), np.int32(np.arange(601) == 50)
    arguments = {"xyz": xyz, "labels": labels, "radius": 1.5, "max_neighbors": 2}
    expected = cluster_result(arguments)
    assert expected["offsets"][1] == 550
    assert_same(run(CLUSTER, arguments), expected)
    lists = run(NEIGHBORS, arguments | {"room": 1200}) | {"labels": labels}
    assert_same(run(CLUSTER_LISTS, lists), expected | {"warnings": 0})


@pytest.mark.parametrize("degree", [1, 2, 4])
def test_random_lists_in_any_order_and_place(run, degree):
    rng = np.random.default_rng(degree)
    lists = [(i + rng.integers(-9, 9, rng.poisson(degree))) % 2000 for i in range(2000)]
    placed = rng.permutation(2000)
    arguments = of_lists([lists[i] for i in placed])
    arguments["spans"] = arguments["spans"][np.argsort(placed)]
    assert_same(run(CLUSTER_LISTS, arguments), cluster_lists_result(arguments))


@pytest.mark.parametrize(
    ("spans", "neighbors", "offsets"),
    [
        pytest.param([[0, 2], [2, 1], [0, 0]], [3, -1, 2], [0, 1, 3], id="wild_entries"),
        pytest.param([[2, 2], [2, 1], [0, 0]], [1, 1, 2], [0, 1, 3], id="past_the_end"),
        pytest.param([[-1, 2], [2, 1], [0, -1]], [1, 1, 2], [0, 1, 3], id="negative"),
    ],
)
def test_wrong_lists(run, spans, neighbors, offsets):
    result = run(CLUSTER_LISTS, {"spans": np.array(spans), "neighbors": np.array(neighbors)})
    assert_same(result, {"offsets": offsets, "warnings": lib.INB_WARN_OUT_OF_RANGE})


@pytest.mark.parametrize(
    ("joining", "sizes"),
    [
        (lib.INB_JOIN_AND_LIST, [60, 360]),
        (lib.INB_JOIN_ONLY, [360]),
        (lib.INB_NO_JOINING, [60, 300]),
    ],
)
def test_a_kept_fragment_within_reach(run, joining, sizes):
    arguments = {
        "xyz": along_x([0] * 300 + [0.2] * 60),
        "labels": np.full(360, 17),
        "class_sizes": np.float32(workloads.CLASS_SIZES),
        "class_radii": np.float32(workloads.CLASS_RADII),
        "radius": 0.03,
        "joining": joining,
    }
    assert np.diff(run(AGGREGATE, arguments)["offsets"]).tolist() == sizes
