import numpy as np
import pytest

from harness.backends import at_full_speed
from harness.invocation import assert_same
from harness.library import lib
from harness.operators.scatter import SCATTER
from references.voxels import scatter

REDUCTIONS = {"sum": lib.INB_SUM, "mean": lib.INB_MEAN, "max": lib.INB_MAX}
each_reduction = pytest.mark.parametrize("reduce", REDUCTIONS)


def features_for(coords, channels=4):
    """Magnitudes differ widely, so that another order of addition gives other bits."""
    rng = np.random.default_rng(1)
    shape = (len(coords), channels)
    return np.float32(rng.normal(size=shape) * 10.0 ** rng.integers(-3, 4, shape))


def random_coords(n, side, columns=3):
    return np.random.default_rng(n).integers(-1, side, (n, columns), np.int32)


def voxels_of(sizes):
    voxel = np.random.default_rng(2).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return np.int32(np.stack([voxel % 2, voxel // 2, voxel], axis=1))


def run_scatter(run, features, coords, reduce, **how):
    return run(
        SCATTER, {"features": features, "coords": coords, "reduce": REDUCTIONS[reduce]}, **how
    )


def assert_matches_reference(run, features, coords, reduce):
    assert_same(run_scatter(run, features, coords, reduce), scatter(features, coords, reduce))


@pytest.mark.parametrize(
    "n", [0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 2047, 2048, 2049, 8191, 8192, 8193]
)
def test_sizes(run, n):
    coords = random_coords(n, 12)
    assert_matches_reference(run, features_for(coords), coords, "mean")


@each_reduction
@pytest.mark.parametrize("channels", [0, 1, 4, 5, 17, 64, 1025])
def test_channels(run, channels, reduce):
    coords = voxels_of([2, 1, 35, 3])
    assert_matches_reference(run, features_for(coords, channels), coords, reduce)


@each_reduction
@pytest.mark.parametrize("channels", [4, 5])
def test_voxels_around_each_level_of_the_sum_tree(run, channels, reduce):
    coords = voxels_of([31, 32, 1, 33, 1024, 64, 1025, 65])
    assert_matches_reference(run, features_for(coords, channels), coords, reduce)


@pytest.mark.parametrize(
    "reduce", ["sum", *(pytest.param(name, marks=at_full_speed) for name in ("mean", "max"))]
)
def test_a_voxel_of_40000_points(run, reduce):
    coords = voxels_of([3, 40_000, 40])
    assert_matches_reference(run, features_for(coords, 2), coords, reduce)


@pytest.mark.parametrize("n", [300, 8300], ids=["counting_sort", "radix_sort"])
@pytest.mark.parametrize(
    ("dtype", "widths"),
    [
        (np.int32, [9]),
        (np.int32, [16, 16]),
        (np.int32, [11, 11, 11]),
        (np.int32, [31, 2, 31]),
        (np.int32, [31, 31, 3]),
        (np.int32, [31, 31, 31, 31]),
        (np.int64, [63]),
        (np.int64, [0, 40, 0]),
        (np.int64, [63, 63, 63, 63]),
    ],
    ids=lambda value: getattr(value, "__name__", None) or "+".join(map(str, value)),
)
def test_key_widths(run, dtype, widths, n):
    rng = np.random.default_rng(3)

    def column(width):
        greatest = 2**width - 1
        values = [0, greatest, greatest // 2, *rng.integers(0, greatest, 5, endpoint=True)]
        return np.where(rng.random(n) < 0.02, np.iinfo(dtype).min, rng.choice(values, n))

    coords = np.stack([column(width) for width in widths], axis=1).astype(dtype)
    assert_matches_reference(run, features_for(coords, 1), coords, "sum")


@each_reduction
def test_features_that_are_not_finite(run, reduce):
    coords = voxels_of([1, 1, 2, 3, 40, 70])
    features = features_for(coords, 5)
    features[:, 0] = np.nan
    features[::2, 1] = np.nan
    features[::3, 2] = np.inf
    features[::4, 2:4] = -np.inf
    features[:, 4] = 3e38
    assert_matches_reference(run, features, coords, reduce)


@each_reduction
def test_zeros_of_both_signs_and_denormals(run, reduce):
    coords = voxels_of([1, 2, 2, 2, 3, 40, 70])
    values = np.float32([0.0, -0.0, -1e-45, 1e-45])
    features = values[np.random.default_rng(4).integers(0, [2, 3, 4], (len(coords), 3))]
    # Either zero is a greatest value; `run` still requires the same one on every backend.
    np.testing.assert_array_equal(
        run_scatter(run, features, coords, reduce)["reduced"],
        scatter(features, coords, reduce)["reduced"],
    )


@pytest.mark.parametrize("n", [1, 100, 8300])
def test_every_point_is_dropped(run, n):
    coords = np.tile(np.int32([2, -1, 0]), (n, 1))
    result = run_scatter(run, features_for(coords), coords, "max")
    assert_same(result, {"reduced": np.empty((0, 4), np.float32), "point_to_voxel": [-1] * n})


def test_the_first_voxel_survives_when_no_point_is_dropped(run):
    result = run_scatter(run, np.float32([[1], [3]]), np.zeros((2, 3), np.int32), "mean")
    assert_same(result, {"reduced": np.float32([[2]]), "voxel_counts": [2]})


def test_batches_may_be_unsorted_or_missing(run):
    coords = np.int32([[2, 0, 0, 0], [0, 1, 1, 1], [2, 0, 0, 0], [0, 0, 0, 0]])
    result = run_scatter(run, np.float32([[1], [2], [4], [8]]), coords, "sum")
    assert_same(result, {"reduced": np.float32([[8], [2], [5]]), "point_to_voxel": [2, 1, 2, 0]})


@pytest.mark.parametrize(
    "omit", [*((name,) for name in SCATTER.optional), SCATTER.optional], ids="+".join
)
def test_optional_outputs_can_be_left_out(run, omit):
    coords = random_coords(200, 2)
    features = features_for(coords)
    expected = scatter(features, coords, "mean")
    result = run_scatter(run, features, coords, "mean", omit=omit)
    assert_same(result, {name: expected[name] for name in expected.keys() - omit})
