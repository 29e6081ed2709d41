import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.invocation import assert_same
from harness.library import lib
from harness.operators import name_of
from harness.operators.nms import NMS
from references import nms as reference

# Above the 6144 boxes at which the kernels turn from all pairs to a spatial hash.
HASHED = 7000
THRESHOLDS = (-0.5, 0, 0.01, 0.5, 0.9, 1)


def scene(boxes, scores, groups=None):
    return {"boxes": np.float32(boxes), "scores": np.float32(scores), "groups": groups}


def detections(n):
    return scene(*workloads.detections(n)[:2])


def scattered(n):
    return scene(*workloads.scattered(n))


def chain(n):
    return scene(*workloads.chain(n))


def identical(n):
    return scene(np.tile([3, 4, 30, 40], (n, 1)), np.random.default_rng(1).random(n))


def two_heaps(n):
    """The heaps overlap with an IoU of 0.43, and all of one outranks the other."""
    rng = np.random.default_rng(2)
    second = np.arange(n) % 2
    boxes = np.array([0, 0, 10, 10]) + second[:, None] * [4, 0, 4, 0] + rng.normal(0, 0.01, (n, 4))
    return scene(boxes, rng.random(n) - second)


def wide_groups(n):
    """Several keys are equal in their low 32 bits."""
    keys = np.array([-(2**63), -(2**32), -1, 0, 2**32 - 1, 2**32, 2**63 - 1])
    return detections(n) | {"groups": np.random.default_rng(3).choice(keys, n)}


def narrow_groups(n):
    keys = np.int32([-(2**31), -1, 0, 2**31 - 1])
    return chain(n) | {"groups": keys[np.arange(n) // 50 % 4]}


def thin(n):
    """Long, nearly flat boxes, lying both ways."""
    rng = np.random.default_rng(4)
    start, level = rng.uniform(0, 3000, n), rng.integers(0, n // 20, n) + rng.uniform(0, 0.002, n)
    boxes = np.stack([start, level, start + rng.uniform(500, 1000, n), level + 0.01], axis=1)
    boxes[::2] = boxes[::2, [1, 0, 3, 2]]
    return scene(boxes, rng.random(n))


def transformed(n, scale=1.0, shift=0.0):
    boxes, scores, _ = workloads.detections(n, seed=5)
    return scene(boxes.astype(np.float64) * scale + shift, scores)


def far_from_origin(n):
    """Coordinates are multiples of 4 or 8 here."""
    return transformed(n, shift=np.array([6e7, -1e8, 6e7, -1e8]))


def denormal_areas(n):
    return transformed(n, scale=1e-24)


def denormal_coordinates(n):
    return transformed(n, scale=1e-42)


def huge(n):
    """The larger areas overflow."""
    return transformed(n, scale=1e17)


def every_scale(n):
    return transformed(n, scale=2.0 ** np.random.default_rng(6).integers(-12, 12, (n, 1)))


def inverted(n):
    boxes, scores, _ = workloads.detections(n, seed=7)
    boxes[0::5] = boxes[0::5, [2, 1, 0, 3]]
    boxes[1::5] = boxes[1::5, [2, 3, 0, 1]]
    boxes[2::5, 2] = boxes[2::5, 0]
    return scene(boxes, scores)


def not_finite(n):
    rng = np.random.default_rng(8)
    arguments = inverted(n)
    odd = rng.random((n, 4)) < 0.02
    arguments["boxes"][odd] = rng.choice([np.nan, np.inf, -np.inf, 3e38, -3e38], odd.sum())
    return arguments


def odd_scores(n):
    values = np.float32([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1, 0.5])
    return detections(n) | {"scores": np.random.default_rng(9).choice(values, n)}


def tied_scores(n):
    return detections(n) | {"scores": np.ones(n, np.float32)}


SCENES = (
    detections,
    scattered,
    chain,
    identical,
    two_heaps,
    wide_groups,
    narrow_groups,
    thin,
    far_from_origin,
    denormal_areas,
    denormal_coordinates,
    huge,
    every_scale,
    inverted,
    not_finite,
    odd_scores,
    tied_scores,
)


def assert_matches_reference(run, arguments, threshold):
    arguments = arguments | {"iou_threshold": threshold}
    is_odd = np.isnan(arguments["scores"]).any() or not np.isfinite(arguments["boxes"]).all()
    warnings = lib.INB_WARN_NOT_FINITE if is_odd else 0
    assert_same(run(NMS, arguments), {"keep": reference.nms(**arguments), "warnings": warnings})


def kept(run, boxes, scores, threshold=0.5, groups=None):
    return run(NMS, scene(boxes, scores, groups) | {"iou_threshold": threshold})["keep"].tolist()


@pytest.mark.parametrize(
    "n", [0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 2047, 2048, 2049, 6144, 6145, 8192, 8193]
)
def test_sizes(run, n):
    assert_matches_reference(run, detections(n), 0.5)


@pytest.mark.parametrize("threshold", THRESHOLDS)
@pytest.mark.parametrize("make", SCENES, ids=name_of)
def test_few_boxes(run, make, threshold):
    assert_matches_reference(run, make(200), threshold)


@pytest.mark.parametrize("make", SCENES, ids=name_of)
def test_many_boxes(run, make):
    assert_matches_reference(run, make(HASHED), 0.5)


@pytest.mark.parametrize("threshold", [t for t in THRESHOLDS if t != 0.5])
@pytest.mark.parametrize(
    "make",
    [
        not_finite,
        *(pytest.param(make, marks=at_full_speed) for make in (wide_groups, chain, thin)),
    ],
    ids=name_of,
)
def test_many_boxes_at_other_thresholds(run, make, threshold):
    assert_matches_reference(run, make(HASHED), threshold)


def test_all_pairs_resolves_a_chain_across_its_chunks(run):
    assert run(NMS, chain(2100) | {"iou_threshold": 0.5})["keep"].tolist() == [*range(0, 2100, 2)]


@pytest.mark.parametrize("padding", [0, pytest.param(HASHED, marks=at_full_speed)])
@pytest.mark.parametrize(
    ("better", "worse", "threshold", "survives"),
    [
        pytest.param([0, 0, 10, 1], [0, 0, 3, 1], 0.3, True, id="threshold_is_f32"),
        pytest.param([0, 0, 2.2, 1.2], [0, 0, 1.1, 1.2], 0.5, True, id="fusing_keeps"),
        pytest.param([0, 0, 2.2, 1.7], [0, 0, 1.1, 1.7], 0.5, False, id="fusing_drops"),
        pytest.param([0, 0, 2, 1], [0, 0, 1, 1], 0.5, True, id="comparison_is_strict"),
        pytest.param([1, 1, 1, 1], [1, 1, 1, 1], 0.5, True, id="equal_points"),
        pytest.param([0, 0, 1, 1], [5, 5, 6, 6], 0, True, id="disjoint_at_zero"),
    ],
)
def test_separating_cases(run, better, worse, threshold, survives, padding):
    others = 100 + 2 * np.arange(padding)[:, None] + [0, 0, 1, 1]
    boxes = np.concatenate([[better, worse], others])
    scores = -np.arange(len(boxes))
    expected = [i for i in range(len(boxes)) if i != 1 or survives]
    assert reference.nms(np.float32(boxes), np.float32(scores), threshold).tolist() == expected
    assert kept(run, boxes, scores, threshold) == expected


def test_the_reference_rounds_a_fused_sum_once():
    # The exact sum is just below a tie, onto which f64 would round it.
    a, b, c = np.float32([[1 + 2**-23], [1 - 2**-23], [2**24 + 2]])
    assert reference.fma(a, b, c) == [2**24 + 2]
    assert np.float32(a.astype(np.float64) * b + c) == [2**24 + 4]


def test_survivors_come_by_falling_score(run):
    assert kept(run, [[0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5]], [0.1, 0.9, 0.5]) == [1, 2, 0]


def test_groups_are_not_made_by_shifting_coordinates(run):
    boxes = [[0, 0, 10, 10], [-11, -11, -1, -1]]
    assert kept(run, boxes, [0.9, 0.8], groups=np.array([0, 1])) == [0, 1]
    boxes = [[0, 0, 10, 10], [1, 1, 11, 11], [0, 0, 1e9, 1e9]]
    assert kept(run, boxes, [0.9, 0.8, 0.1], groups=np.array([79, 79, 0])) == [0, 2]


@pytest.mark.long
@at_full_speed
def test_more_boxes_than_a_32_bit_mask_can_index(run):
    n = 400_000
    corners = 2 * np.stack(np.divmod(np.arange(n), 1000), axis=1)
    scores = np.random.default_rng(0).permutation(n)
    result = run(NMS, scene(np.hstack([corners, corners + 1]), scores) | {"iou_threshold": 0.5})
    assert_same(result, {"keep": np.argsort(-scores)})
