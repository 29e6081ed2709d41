import math

import numpy as np
import pytest

from harness.backends import at_full_speed
from harness.invocation import assert_same
from harness.operators.scatter import GROUP_POINTS, REDUCTIONS, SCATTER, SEGMENT_REDUCE
from harness.values import REALS
from references.voxels import group_points, scatter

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


@pytest.mark.parametrize("n", [300, 8300])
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
    assert_matches_reference(run, features, coords, reduce)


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


@each_reduction
@pytest.mark.parametrize("channels", [3, 8])
@pytest.mark.parametrize("dtype", REALS, ids=lambda dtype: dtype.__name__)
def test_each_type(run, dtype, channels, reduce):
    coords = voxels_of([1, 33, 2, 1030, 5])
    assert_matches_reference(run, features_for(coords, channels).astype(dtype), coords, reduce)


@pytest.mark.parametrize("dtype", REALS[2:], ids=lambda dtype: dtype.__name__)
def test_half_types_accumulate_in_f32(run, dtype):
    """In the type itself, the sum would pass the greatest f16, and stall in bf16."""
    features = np.full((3000, 8), 3000, dtype)
    result = run_scatter(run, features, np.zeros((3000, 1), np.int32), "mean")
    assert_same(result, {"reduced": features[:1]})


@pytest.mark.parametrize("dtype", REALS[:2], ids=lambda dtype: dtype.__name__)
def test_a_sum_is_within_its_bound_of_the_exact_one(run, dtype):
    features = features_for(range(2000), 2).astype(dtype)
    total = run_scatter(run, features, np.zeros((2000, 1), np.int32), "sum")["reduced"][0]
    exact = [math.fsum(column) for column in features.T.tolist()]
    levels, unit = 3, np.finfo(dtype).eps / 2
    assert (abs(total - exact) <= 32 * levels * unit * abs(features).sum(0)).all()


@each_reduction
@pytest.mark.parametrize("n", [1, 3])
def test_voxels_of_one_point_keep_its_features(run, n, reduce):
    coords = np.int32([[0, 0, 0], [0, 1, 0], [2, 0, 0]])[:n]
    features = features_for(coords)
    result = run_scatter(run, features, coords, reduce)
    assert_same(result, {"reduced": features, "voxel_counts": [1] * n})


@pytest.mark.parametrize("channels", [17, 64, 1025])
def test_two_points_of_many_channels_make_one_row(run, channels):
    features = np.arange(2 * channels, dtype=np.float32).reshape(2, channels)
    result = run_scatter(run, features, np.ones((2, 3), np.int32), "max")
    assert_same(result, {"reduced": features[1:]})


@pytest.mark.parametrize(
    "view", [lambda a: a.T.copy().T, lambda a: a.repeat(2, 1)[:, ::2]], ids=["transposed", "sparse"]
)
def test_rows_need_not_be_dense(run, view):
    coords = random_coords(100, 3)
    features = features_for(coords)
    assert_same(
        run_scatter(run, view(features), view(coords), "sum"), scatter(features, coords, "sum")
    )


@each_reduction
def test_a_grouping_gives_the_bits_of_scatter(run, reduce):
    coords = np.concatenate([voxels_of([1, 1100, 40, 2]), random_coords(300, 4)])
    features, voxels = features_for(coords), run(GROUP_POINTS, {"coords": coords})
    lists = {name: voxels[name] for name in ("offsets", "members")}
    result = run(SEGMENT_REDUCE, {"values": features, "reduce": REDUCTIONS[reduce], **lists})
    assert_same(result, {"reduced": run_scatter(run, features, coords, reduce)["reduced"]})


def assert_grouped(run, coords):
    assert_same(run(GROUP_POINTS, {"coords": coords}), group_points(coords))


@pytest.mark.parametrize("excess", [0, 1], ids=["fits", "too_wide"])
@pytest.mark.parametrize("widths", [[32], [27, 27], [18, 18, 18], [6, 16, 16, 16]], ids=str)
def test_the_widest_coordinates_that_share_a_word_with_the_index(run, widths, excess):
    rng = np.random.default_rng(5)
    greatest = 2 ** np.int64(widths) - 1
    coords = rng.integers(0, 2, (300, len(widths))) * greatest
    for column in range(len(widths)):
        changed = coords.copy()
        changed[217, column] = greatest[column] + excess
        assert_grouped(run, changed)


def sampled_points(n):
    """As `SampleGrouper::sampled_point` in kernels/points/group_by_samples.cuh picks them."""

    def mix(value, word):
        value = (value ^ word) * 0x9E3779B1 % 2**32
        return value ^ value >> 15

    count = 2 ** min((n // 128).bit_length(), 11)
    ends = [sample * n // count for sample in range(count + 1)]
    return [ends[i] + (mix(mix(1, i), 0) * (ends[i + 1] - ends[i]) >> 32) for i in range(count)]


@pytest.mark.parametrize("value", [-1, 0], ids=["dropped", "least"])
@pytest.mark.parametrize("n", [5120, 5184, 5185, 8400])
def test_a_sample_that_misleads(run, n, value):
    """Nearly all points then fall to one block, which has room for 5,120."""
    coords = random_coords(n, 30) + 2
    coords[sampled_points(n)] = value
    assert_grouped(run, coords)


@pytest.mark.parametrize("order", [1, -1], ids=["ascending", "descending"])
def test_points_that_are_in_order_already(run, order):
    assert_grouped(run, np.arange(4000, dtype=np.int32)[::order, None] // 3)


@pytest.mark.parametrize(
    "n", [8448, 8449, *(pytest.param(n, marks=at_full_speed) for n in (371_712, 371_713))]
)
def test_around_the_most_points_that_3_or_132_blocks_sample(run, n):
    assert_grouped(run, random_coords(n, 40))
