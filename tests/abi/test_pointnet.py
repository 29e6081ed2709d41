"""Sampling and queries on clouds that fill several levels of the tree, and on reported inputs."""

import time

import numpy as np
import pytest

from harness import backends
from harness.backends import per_backend
from harness.invocation import Invocation, assert_equal
from harness.library import assert_refused, lib
from harness.operators.pointnet import BY_MATRIX, FURTHEST, QUERY, querying, sampling

KINDS = "normal", "sorted", "lattice", "uneven", "equal"


def result_of(backend, operator, arguments):
    with Invocation(backend, operator, arguments) as invocation:
        return invocation.run()


def on_a_line(*xs):
    return np.pad(np.float32(xs)[None, :, None], ((0, 0), (0, 0), (0, 2)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_cloud(backend, kind):
    """It has over 1,024 leaves, so a bucket has two, and a search starts above their parents."""
    size = per_backend(cpu=70_000, sim=34_000 if kind == "normal" else 2500, gpu=300_000)
    for operator, arguments in (
        (FURTHEST, sampling(size, 20, kind, rule=KINDS.index(kind) % 2)),
        (QUERY, querying(size, 12, 40, kind, order=KINDS.index(kind) % 2)),
    ):
        assert_equal(result_of(backend, operator, arguments), operator.reference(arguments))


@pytest.mark.parametrize("rule", range(4))
def test_sampling_past_the_last_point(backend, rule):
    arguments = sampling(70, 90, "lattice", rule=rule)
    assert_equal(result_of(backend, FURTHEST, arguments), FURTHEST.reference(arguments))


@pytest.mark.parametrize(
    ("xs", "rule", "expected"),
    [
        ((0, 0.01, 0.03), lib.INB_PICK_EXACT, [0, 2, 1]),
        ((0, 0.01, 0.03), lib.INB_PICK_POINTNET2, [0, 0, 0]),
        ((0, 1, -1, 0.5), lib.INB_PICK_EXACT, [0, 1, 2]),
        ((0, 1, -1, 0.5), lib.INB_PICK_MMCV, [0, 2, 1]),
        ((np.nan, 1, 1), lib.INB_PICK_EXACT, [1, 2, -1]),
        ((0, 1, np.nan), lib.INB_PICK_MMCV, [0, 2, 2]),
    ],
)
def test_each_rule(backend, xs, rule, expected):
    arguments = sampling(0, 3, rule=rule) | {"points": on_a_line(*xs)}
    assert result_of(backend, FURTHEST, arguments)["indices"].tolist() == [expected]


@pytest.mark.parametrize("rule", range(4))
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [600, 1025, 4096, 4097])
def test_many_picks(backend, size, kind, rule):
    """Each size has its kernel. In the last, late picks are far apart, so a round takes many."""
    picks = per_backend(cpu=100, sim=60, gpu=min(size + 1, 1200))
    arguments = sampling(size, picks, kind, rule=rule)
    if kind == "uneven":
        arguments["points"][0, 500, 1] = np.inf
    assert_equal(result_of(backend, FURTHEST, arguments), FURTHEST.reference(arguments))


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1, 0), (1, 50), (1, 3e4), (1e-21, 0), (4e14, 0), (1e18, 0), (1e30, 0)]
)
def test_the_nearest_few_at_any_scale(backend, count, scale, shift):
    """A GPU rules points out by a form of the distance that cancels, and that can overflow."""
    options = {
        "has_radius": count == 2,
        "radius": 0.3 * min(scale, 1e18),
        "repeats_first": count > 1,
    }
    arguments = querying(600, 130, count, **options)
    for name in "points", "queries":
        arguments[name] = np.float32(arguments[name] * scale + shift)
        arguments[name][0, 3:6, 0] = np.nan, np.inf, -np.inf
    assert_equal(result_of(backend, QUERY, arguments), QUERY.reference(arguments))


def test_queries_without_any_cloud(backend):
    none = np.zeros(0, np.int32)
    found = result_of(backend, QUERY, querying(0, 4, 2, lengths=none, query_lengths=none))
    assert found["warnings"] == lib.INB_WARN_OUT_OF_RANGE and (found["indices"] == -1).all()


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_time_follows_the_neighbours(backend, kind):
    """Brute force would take 100 times as long for ten times the points and queries."""
    clock = time.process_time if backend.memory == lib.INB_HOST else time.monotonic

    def seconds(size):
        calls = [(FURTHEST, sampling(size, size // 4, kind))]
        calls += [(QUERY, querying(size, size, 8, kind, order=order)) for order in (0, 1)]
        start = clock()
        for call in calls:
            result_of(backend, *call)
        return clock() - start

    size = 1200 if backends.NAME == "sim" else 4000
    small = max(seconds(size), seconds(size))
    assert seconds(10 * size) < 60 * small


@pytest.mark.long
@pytest.mark.backends("sim")
def test_a_search_ends_once_its_points_are_at_the_query(backend):
    """Two places take turns within one cell of the curve, so every node is around the query."""

    def seconds(places):
        points = on_a_line(*np.arange(20_000) % places * 1e-3, 1e3)
        arguments = querying(0, 400, 4) | {"points": points, "queries": on_a_line(*[0] * 400)}
        start = time.process_time()
        assert (result_of(backend, QUERY, arguments)["indices"] == np.arange(4) * places).all()
        return time.process_time() - start

    assert seconds(2) < 3 * seconds(3)


@pytest.mark.parametrize(("name", "value"), [("radius", -1), ("min_radius", np.nan)])
def test_a_wrong_radius(backend, name, value):
    with Invocation(backend, QUERY, QUERY.example()) as invocation:
        setattr(invocation.options, name, value)
        assert_refused(invocation.submit(), "INVALID_ARGUMENT", f"options.{name} is")
        invocation.assert_nothing_written()


def test_tensors_that_do_not_go_together(backend):
    with Invocation(backend, FURTHEST, FURTHEST.example()) as invocation:
        invocation.tensors["counts"].shape[0] = 1
        assert_refused(invocation.submit(), "SHAPE", "counts")
        del invocation.tensors["counts"]
        assert_refused(invocation.submit(), "INVALID_ARGUMENT", "lengths is given alone")
    with Invocation(backend, BY_MATRIX, BY_MATRIX.example()) as invocation:
        invocation.tensors["distances"].shape[2] = 8
        assert_refused(invocation.submit(), "SHAPE", "distances")
