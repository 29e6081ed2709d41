import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness.backends import at_full_speed
from harness.box_scenes import (
    SCENES,
    behind_loners,
    chain,
    detections,
    not_finite,
    scattered,
    scene,
    thin,
    wide_groups,
)
from harness.invocation import assert_same
from harness.library import lib
from harness.operators import name_of
from harness.operators.nms import NMS, nms_result
from references import nms as reference

# Enough that the sparse route is quicker than waves that drop nothing.
HASHED = 7000
THRESHOLDS = (-0.5, 0, 0.01, 0.5, 0.9, 1)
each_route = pytest.mark.parametrize("route", [dict, behind_loners], ids=["waves", "sparse"])


def assert_matches_reference(run, arguments, threshold, **options):
    arguments = arguments | {"iou_threshold": threshold} | options
    assert_same(run(NMS, arguments), nms_result(arguments))


def kept(run, boxes, scores, threshold=0.5, groups=None):
    return run(NMS, scene(boxes, scores, groups) | {"iou_threshold": threshold})["keep"].tolist()


@pytest.mark.parametrize(
    "n", [0, 1, 2, 31, 32, 33, 1023, 1024, 1025, 2047, 2048, 2049, 4096, 4097, 17409, 28672, 28673]
)
def test_sizes(run, n):
    assert_matches_reference(run, detections(n), 0.5)


@pytest.mark.parametrize("threshold", THRESHOLDS)
@pytest.mark.parametrize("make", SCENES, ids=name_of)
def test_few_boxes(run, make, threshold):
    assert_matches_reference(run, make(200), threshold)


@each_route
@pytest.mark.parametrize("make", SCENES, ids=name_of)
def test_many_boxes(run, make, route):
    assert_matches_reference(run, route(make(HASHED)), 0.5)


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
    assert_matches_reference(run, behind_loners(make(HASHED)), threshold)


@pytest.mark.parametrize("n", [200, pytest.param(HASHED, marks=at_full_speed)])
@pytest.mark.parametrize("make", SCENES, ids=name_of)
@pytest.mark.parametrize(
    ("dtype", "box_format"),
    [(np.float64, lib.INB_NMS_CORNERS), (np.float32, lib.INB_NMS_PIXELS)],
    ids=["f64", "pixels"],
)
def test_other_arithmetic(run, dtype, box_format, make, n):
    arguments = behind_loners(make(n)) if n == HASHED else make(n)
    arguments["boxes"] = arguments["boxes"].astype(dtype)
    assert_matches_reference(run, arguments, 0.45, format=box_format)


@pytest.mark.parametrize("n", [300, pytest.param(HASHED, marks=at_full_speed)])
@pytest.mark.parametrize(
    ("scale", "shift"),
    [(1, 1e14), (1e-9, 1), (1e-100, 0), (1e100, 0), (1e150, 0), ([1e-200, 1e190] * 2, 0)],
    ids=str,
)
def test_f64_boxes_that_f32_cannot_tell_apart(run, scale, shift, n):
    arguments = detections(n)
    arguments["boxes"] = arguments["boxes"].astype(np.float64) * scale + shift
    assert_matches_reference(run, behind_loners(arguments), 0.5)


def test_f64_scores_that_f32_cannot_tell_apart(run):
    arguments = scattered(300)
    steps = np.random.default_rng(0).integers(-99, 99, 300)
    scores = np.sign(steps) * (1 + np.abs(steps) * 2.0**-52)
    assert_matches_reference(run, arguments | {"scores": scores}, 0.5)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_half_types_are_widened_first(run, dtype):
    """These areas overflow f16, and so would a shift by class."""
    boxes = np.array(
        [[0, 0, 10, 10], [1, 1, 11, 11], [0, 0, 1000, 1000], [8, 8, 1000, 1000]], dtype
    )
    scores, groups = np.array([0.9, 0.8, 0.1, 0.05], dtype), np.array([79, 79, 0, 0])
    arguments = {"boxes": boxes, "scores": scores, "groups": groups, "iou_threshold": 0.5}
    assert run(NMS, arguments)["keep"].tolist() == [0, 2]


@each_route
@pytest.mark.parametrize(
    "options",
    [
        {"limit": 1},
        {"limit": 1024},
        {"limit": 6000},
        {"order": lib.INB_NMS_BY_INDEX},
        {"order": lib.INB_NMS_BY_INDEX, "limit": 6000},
        {"has_score_threshold": 1, "score_threshold": 0.1},
        {"has_score_threshold": 1, "score_threshold": np.inf},
    ],
    ids=str,
)
def test_options(run, options, route):
    make = detections if route is dict else scattered
    assert_matches_reference(run, route(make(HASHED)), 0.5, **options)


@pytest.mark.parametrize(("dtype", "expected"), [(np.float32, [2]), (np.float64, [2, 1])])
def test_the_score_threshold_is_strict_in_the_scores_own_precision(run, dtype, expected):
    scores = np.array([0.3, np.float32(0.3), 0.4, np.nan], dtype)
    options = {"iou_threshold": 0.5, "has_score_threshold": 1, "score_threshold": 0.3}
    result = run(NMS, scattered(4) | {"scores": scores, "groups": np.arange(4)} | options)
    assert_same(result, {"keep": expected, "warnings": lib.INB_WARN_NOT_FINITE})


def test_a_point_is_one_pixel(run):
    points = scene([[3, 3, 3, 3], [3, 3, 3, 3], [4, 3, 4, 3]], [0.9, 0.8, 0.7])
    arguments = points | {"iou_threshold": 0.5, "format": lib.INB_NMS_PIXELS}
    assert run(NMS, arguments)["keep"].tolist() == [0, 2]


def test_waves_resolve_a_chain(run):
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


def test_survivors_come_by_falling_score_or_by_index(run):
    boxes, scores = [[0, 0, 1, 1], [2, 2, 3, 3], [4, 4, 5, 5]], [0.1, 0.9, 0.5]
    assert kept(run, boxes, scores) == [1, 2, 0]
    by_index = scene(boxes, scores) | {"iou_threshold": 0.5, "order": lib.INB_NMS_BY_INDEX}
    assert run(NMS, by_index)["keep"].tolist() == [0, 1, 2]
    assert run(NMS, by_index | {"limit": 2})["keep"].tolist() == [1, 2]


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
