import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.invocation import assert_same
from harness.library import lib
from harness.operators.cluster import AGGREGATE
from references.clusters import aggregate


def arguments_for(xyz, labels, class_sizes, class_radii, scenes=None):
    return {
        "xyz": np.float32(xyz),
        "labels": np.asarray(labels),
        "scenes": scenes,
        "class_sizes": np.float32(class_sizes),
        "class_radii": np.float32(class_radii),
        "radius": 0.03,
    }


def heaps(sizes, positions, class_size, class_radius):
    """Coincident points of one class at each position along x."""
    xyz = np.pad(np.repeat(positions, sizes)[:, None], ((0, 0), (0, 2)))
    return arguments_for(xyz, np.zeros(len(xyz), np.int32), [class_size], [class_radius])


def mixture(n):
    """Primaries, kept fragments and dust, some within reach of each other, in three classes."""
    rng = np.random.default_rng(n)
    centres = rng.uniform(0, 0.15 * np.cbrt(n), (n // 8 + 1, 3))
    owner = np.int64(rng.random(n) ** 2 * len(centres))
    xyz = centres[owner] + rng.normal(0, 0.012, (n, 3))
    return arguments_for(xyz, np.int32(owner % 3), [20, 45, -1], [0.4, 0.7, -1], owner // 3 % 2)


def checked_sizes(run, arguments, warnings=0):
    result = run(AGGREGATE, arguments)
    assert_same(result, aggregate(**arguments) | {"warnings": warnings})
    return np.diff(result["offsets"]).tolist()


@pytest.mark.parametrize("n", [0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 2047, 2048, 2049, 4097, 8193])
def test_sizes(run, n):
    checked_sizes(run, mixture(n))


def test_each_class_searches_as_far_as_its_own_radius(run):
    # In each class, a primary of four points and a fragment 50 away. The last has no primary.
    xyz = np.pad(np.tile([0, 0, 0, 0, 50], 3)[:, None], ((0, 0), (0, 2)))
    arguments = arguments_for(xyz, np.repeat([0, 1, 2], 5), [10, 10, 1000], [0.1, 60, 60])
    assert checked_sizes(run, arguments) == [1, 1, 4, 5]


@pytest.mark.parametrize("n", [7000, pytest.param(30_000, marks=at_full_speed)])
def test_a_shifted_room(run, n):
    xyz, labels, scenes = workloads.shifted_room(n, scenes=2)
    tables = np.linspace(100, 3000, 20), np.linspace(0.2, 0.6, 20)
    checked_sizes(run, arguments_for(xyz, labels, *tables, scenes))


def test_a_kept_fragment_that_joins_appears_twice(run):
    assert checked_sizes(run, heaps([300, 60], [0, 0.2], 945, 0.3)) == [60, 360]


def test_nearly_every_point_can_appear_twice(run):
    arguments = heaps([3] + [1] * 200, np.arange(201) * 0.05, 10, 50)
    assert checked_sizes(run, arguments) == [1] * 200 + [203]


def test_both_size_thresholds_are_inclusive(run):
    assert checked_sizes(run, heaps([30, 29, 5, 4], [0, 10, 20, 30], 100, 1)) == [29, 5, 30]


@pytest.mark.parametrize("positions", [[-1, 1, 0], [1, -1, 0]])
def test_the_first_of_two_equally_near_primaries_wins(run, positions):
    assert checked_sizes(run, heaps([32, 32, 1], positions, 100, 2)) == [33, 32]


def test_no_runner_up_is_tried(run):
    # The larger primary reaches 0.2, but the smaller one, which reaches 0.06, is nearer.
    assert checked_sizes(run, heaps([400, 36, 1], [0, 0.25, 0.15], 100, 0)) == [400, 36]
    assert checked_sizes(run, heaps([400, 36, 1], [0, 0.35, 0.15], 100, 0)) == [401, 36]


@pytest.mark.parametrize(("reach", "class_radius"), [(0.5, 0.5), (100, 1000)])
def test_reach_is_exclusive_and_at_most_100(run, reach, class_radius):
    inside = np.nextafter(np.float32(reach), np.float32(0))
    assert checked_sizes(run, heaps([32, 1, 2], [0, reach, -inside], 100, class_radius)) == [34]


def test_fragments_stay_in_their_class_and_scene(run):
    xyz = [[0, 0, 0]] * 32 + [[0.1, 0, 0]] * 7
    labels, scenes = [0] * 33 + [1] * 2 + [0] * 4, np.array([0] * 35 + [2**32] * 4)
    assert checked_sizes(run, arguments_for(xyz, labels, [100, 100], [1, 1], scenes)) == [33]


def test_fragments_without_any_primary(run):
    assert checked_sizes(run, heaps([1, 6, 2], [0, 1, 2], 100, 5)) == [6]


def test_over_1024_primaries_with_a_tie_between_each_two(run):
    order = np.random.default_rng(0).permutation(2201)
    arguments = heaps(np.where(order % 2, 1, 2), order * 0.125, 6, 0.2)
    assert len(checked_sizes(run, arguments)) == 1100 + 1101


def test_a_primary_absorbs_over_1024_fragments_and_8192_points(run):
    arguments = heaps([300] + [8] * 1100, np.arange(1101) * 0.05, 900, 99)
    assert checked_sizes(run, arguments) == [9100]


@pytest.mark.parametrize("size", [33, 1025])
def test_a_centre_is_exact_to_the_last_bit(run, size):
    """Single points lie around the edge of the primary's reach, one float apart along x."""
    blob = np.random.default_rng(size).uniform(0, 0.01, (size, 3)) + np.array([1000, 0, 0])
    angles, steps = np.linspace(0, 2 * np.pi, 41, endpoint=False), np.arange(-20, 21)
    ring = np.stack([1.6 + steps * 2.0**-14, 1.2 * np.cos(angles), 1.2 * np.sin(angles)], axis=1)
    xyz = np.concatenate([blob, blob.mean(axis=0) + ring])
    (grown,) = checked_sizes(run, arguments_for(xyz, np.zeros(len(xyz), np.int32), [100], [2]))
    assert size < grown < len(xyz)


@pytest.mark.parametrize(
    "wild",
    [np.int32([-1, 3, -100, 2**31 - 1, -(2**31)]), np.int64([2**32, 2**32 + 1, -(2**63)])],
    ids=["i32", "i64"],
)
def test_labels_outside_the_tables_are_in_no_cluster(run, wild):
    arguments = mixture(400)
    arguments["labels"] = arguments["labels"].astype(wild.dtype)
    arguments["labels"][::4] = np.resize(wild, 100)
    checked_sizes(run, arguments, lib.INB_WARN_OUT_OF_RANGE)


def test_empty_tables_give_no_clusters(run):
    arguments = mixture(40) | dict.fromkeys(["class_sizes", "class_radii"], np.float32([]))
    assert checked_sizes(run, arguments, lib.INB_WARN_OUT_OF_RANGE) == []


def test_huge_and_non_finite_points(run):
    arguments = mixture(400)
    arguments["xyz"][::5, 1] = np.resize([np.nan, np.inf, -np.inf, 3e38, -3e38], 80)
    checked_sizes(run, arguments, lib.INB_WARN_NOT_FINITE)
