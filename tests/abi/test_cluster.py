import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.invocation import Invocation, assert_same
from harness.library import lib
from harness.operators.cluster import CLUSTER
from references.clusters import cluster

RADIUS = 0.03


def sparse_cloud(n):
    """At about two neighbours a point, clusters come in every small size."""
    return np.float32(np.random.default_rng(n).uniform(-1, 1, (n, 3)) * 0.019 * np.cbrt(n))


def assert_matches_reference(run, xyz, radius=RADIUS, **others):
    arguments = {"xyz": np.float32(xyz), "radius": radius, "min_size": 1, **others}
    result = run(CLUSTER, arguments)
    warnings = 0 if np.isfinite(xyz).all() else lib.INB_WARN_NOT_FINITE
    assert_same(result, cluster(**arguments) | {"warnings": warnings})
    return result


@pytest.mark.parametrize("n", [0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 2047, 2048, 2049, 8192, 8193])
def test_sizes(run, n):
    assert_matches_reference(run, sparse_cloud(n))


@pytest.mark.parametrize("name", workloads.hard_clouds(2))
def test_hard_clouds(run, name):
    assert_matches_reference(run, workloads.hard_clouds(3000)[name])


@pytest.mark.parametrize("position", [0, 700, -1])
@pytest.mark.parametrize(("gap", "clusters"), [(0.02999, 1), (0.03001, 2)])
def test_one_pair_decides_whether_two_crowded_blobs_join(run, gap, clusters, position):
    blobs = np.random.default_rng(0).uniform(0.001, 0.003, (2, 1100, 3))
    blobs[:, position] = 0
    blobs[0] *= -1
    blobs[1, :, 0] += gap
    result = assert_matches_reference(run, blobs.reshape(-1, 3) + 0.006)
    assert len(result["offsets"]) == clusters + 1


def test_many_crowded_pairs_are_each_decided_on_their_own(run):
    rng, parts = np.random.default_rng(0), []
    for label, size in enumerate([260, 700, 300, 513, 290, 400]):
        blobs = rng.uniform(0.001, 0.003, (2, size, 3))
        blobs[:, rng.integers(size)] = 0
        blobs[0] *= -1
        blobs[1, :, 0] += 0.03001 if label % 2 else 0.02999
        parts.append(blobs.reshape(-1, 3) + 0.006)
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    result = assert_matches_reference(run, np.concatenate(parts), labels=labels)
    assert np.diff(result["offsets"]).tolist() == [520, 700, 700, 600, 513, 513, 580, 400, 400]


@pytest.mark.backends("cpu")
def test_the_cpu_path_agrees_with_scipy(run):
    # Devices are held to the CPU path's bits, so their machines need no SciPy.
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import cKDTree

    # On this lattice f32 is exact, and no distance equals the radius.
    xyz = np.float32(np.random.default_rng(0).integers(-100, 100, (50_000, 3)))
    tree = cKDTree(xyz)
    count, component = connected_components(tree.sparse_distance_matrix(tree, 4.5))
    result = run(CLUSTER, {"xyz": xyz, "radius": 4.5, "min_size": 1})
    assert 1000 < count < 20_000
    assert_same(result, {"members": np.argsort(component, kind="stable")})
    assert np.diff(result["offsets"]).tolist() == np.bincount(component).tolist()


def test_a_shifted_room(run):
    xyz, labels, scenes = workloads.shifted_room(9000, scenes=2)
    assert_matches_reference(run, xyz, labels=labels, scenes=scenes)


def test_points_at_exactly_the_radius_are_not_neighbours(run):
    lattice = np.indices((5, 5, 5)).reshape(3, -1).T * 0.25 - 0.5
    assert len(assert_matches_reference(run, lattice, 0.25)["offsets"]) == 126
    wider = np.nextafter(np.float32(0.25), np.float32(1))
    assert len(assert_matches_reference(run, lattice, wider)["offsets"]) == 2


def test_pairs_within_a_rounding_of_the_radius_in_every_direction(run):
    rng = np.random.default_rng(0)
    step = rng.normal(size=(1000, 3))
    step *= np.float32(RADIUS) / np.linalg.norm(step, axis=1, keepdims=True)
    start = rng.uniform(-RADIUS, RADIUS, step.shape)
    xyz, labels = np.concatenate([start, start + step]), np.tile(np.arange(1000), 2)
    assert 1200 < len(assert_matches_reference(run, xyz, labels=labels)["offsets"]) < 1800


@pytest.mark.parametrize("radius", [1e-15, 1e-6, 1e6, 1e15])
def test_every_scale_of_radius(run, radius):
    assert_matches_reference(run, sparse_cloud(300) * (radius / RADIUS), radius)


@pytest.mark.parametrize("shift", [1e3, -1e5, 262144, 3e7, -1e12, 3e38])
@pytest.mark.parametrize("axes", [[1, 0, 0], [1, 1, 1]], ids=["x", "xyz"])
def test_far_from_the_origin(run, shift, axes):
    assert_matches_reference(run, sparse_cloud(300) + shift * np.array(axes))


def test_huge_coordinates_that_differ_stay_apart(run):
    values = np.float32([0, 1e9, 1e9 + 64, -1e9, 1e20, 2e20, 3.4e38, -3.4e38])
    assert_matches_reference(run, np.random.default_rng(0).choice(values, (600, 3)))


@pytest.mark.parametrize("share", [0.1, 1])
def test_points_that_are_not_finite_are_alone(run, share):
    rng, xyz = np.random.default_rng(0), sparse_cloud(300)
    odd = rng.random(xyz.shape) < share
    xyz[odd] = rng.choice([np.nan, np.inf, -np.inf], odd.sum())
    assert_matches_reference(run, xyz)


@pytest.mark.parametrize("given", [["labels"], ["scenes"], ["labels", "scenes"]], ids="+".join)
@pytest.mark.parametrize(
    "keys",
    [np.int32([-(2**31), -1, 2**31 - 1]), np.int64([-(2**63), 0, 2**32, 2**63 - 1])],
    ids=["i32", "i64"],
)
def test_unsorted_labels_and_scenes_keep_points_apart(run, keys, given):
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(keys, 500) for name in given}
    assert_matches_reference(run, sparse_cloud(500) / 2, **columns)


@pytest.mark.parametrize("min_size", [0, 2, 5, 501, 2**32 + 1, 2**63 - 1])
def test_min_size(run, min_size):
    assert_matches_reference(run, sparse_cloud(500), min_size=min_size)


@pytest.mark.long
@at_full_speed
def test_a_thread_of_two_million_points_needs_no_stack(backend):
    n = 2_100_000
    xyz = np.zeros((n, 3), np.float32)
    xyz[:, 0] = np.arange(n) / 64
    with Invocation(backend, CLUSTER, {"xyz": xyz, "radius": RADIUS}) as invocation:
        assert_same(invocation.run(), {"members": np.arange(n), "offsets": [0, n]})
