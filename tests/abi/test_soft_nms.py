import time

import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed, per_backend
from harness.invocation import Invocation, assert_same
from harness.library import assert_refused, lib
from harness.operators import name_of
from harness.operators.nms import NMS
from harness.operators.soft_nms import (
    IN_BLOCK,
    IN_WARP,
    METHODS,
    SOFT_NMS,
    WINDOW,
    arguments_for,
    spoil,
)
from references.soft_nms import GAUSSIAN, LINEAR, NAIVE, soft_nms

IN_GRID = per_backend(cpu=2500, sim=700, gpu=2500)
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
each_route = pytest.mark.parametrize("size", [50, 100, 300, IN_GRID])
NAN, INF = np.nan, np.inf
# Their IoU is exactly a half.
WHOLE, HALF, APART = [0, 0, 2, 1], [0, 0, 1, 1], [5, 5, 6, 6]


def assert_sequential(run, arguments):
    result = run(SOFT_NMS, arguments)
    with np.errstate(all="ignore"):
        assert_same(result, SOFT_NMS.reference(arguments))
    return result


def detections(n):
    return workloads.detections(n)[:2]


def tied(n):
    boxes, scores = detections(n)
    return boxes.round(), np.ceil(scores * 3) / 3


def all_tied(n):
    return workloads.scattered(n)[0], np.ones(n, np.float32)


def identical(n):
    return np.tile(np.float32([3, 4, 30, 40]), (n, 1)), workloads.scattered(n)[1]


def all_magnitudes(n):
    boxes, scores = detections(n)
    return boxes, np.exp2(scores.astype(float) * 270 - 145).astype(np.float32)


def partly_inverted(n):
    """In whole pixels, so that many boxes are empty or only touch."""
    rng = np.random.default_rng(1)
    low = rng.integers(0, 3 * np.sqrt(n), (n, 2))
    return np.hstack([low, low + rng.integers(-2, 7, (n, 2))]).astype("f"), rng.random(n, "f")


SCENES = (detections, tied, all_tied, identical, all_magnitudes, partly_inverted, workloads.chain)


@at_full_speed
@each_route
@each_method
@pytest.mark.parametrize("scene", SCENES, ids=name_of)
@pytest.mark.parametrize(("min_score", "offset"), [(1e-3, 0), (0, 1)])
def test_every_scene_in_every_way(run, scene, size, method, min_score, offset):
    options = {"method": method, "min_score": min_score, "offset": offset}
    assert_sequential(run, arguments_for(*scene(size), **options))


@pytest.mark.backends("sim")
@each_route
@pytest.mark.parametrize("turn", range(len(SCENES)))
def test_every_scene_on_each_route(run, turn, size):
    options = {"method": (turn + 1) % 3, "min_score": (1e-3, 0)[turn == 4], "offset": turn % 2}
    assert_sequential(run, arguments_for(*SCENES[turn](size), **options, limit=300))


@each_route
@each_method
def test_odd_values_on_each_route(run, size, method):
    arguments = arguments_for(*detections(size), method=method)
    spoil(arguments, np.random.default_rng([size, method]))
    assert_sequential(run, arguments)


@pytest.mark.parametrize(
    "sizes",
    [
        (1, 2, 33, IN_WARP, IN_WARP + 1, 1, WINDOW, WINDOW + 1, 200, 90),
        (IN_BLOCK + 1, 3, IN_BLOCK + 1, IN_WARP + 1),
        (40, 2 * IN_BLOCK, 300),
        pytest.param((5500, IN_BLOCK, 1500, 5500, 5), marks=at_full_speed),
        (1,) * 500,
    ],
    ids=["small", "rounds_in_blocks", "rounds_in_grid", "two_in_grid", "singles"],
)
def test_groups_of_mixed_sizes(run, sizes):
    """The keys are equal in their low 32 bits."""
    keys = (np.arange(len(sizes)) - 2) << 50
    groups = np.random.default_rng(2).permutation(np.repeat(keys, sizes))
    arguments = arguments_for(*detections(len(groups)), groups, method=GAUSSIAN, min_score=0.05)
    assert_sequential(run, arguments)


@pytest.mark.parametrize("limit", [1, 7, WINDOW + 1, 10**12])
@pytest.mark.parametrize(("classes", "min_score"), [(1, 0), (9, 0.01)])
def test_a_limit_only_cuts_the_result(run, limit, classes, min_score):
    arguments = arguments_for(*workloads.detections(IN_GRID, classes), min_score=min_score)
    whole = SOFT_NMS.reference(arguments)
    result = run(SOFT_NMS, arguments | {"limit": limit})
    assert_same(result, {name: whole[name][:limit] for name in ("keep", "decayed")})


@pytest.mark.parametrize(
    ("boxes", "scores", "options", "keep", "decayed"),
    [
        ([WHOLE, HALF, APART], [1, 0.75, 0.5], {}, [0, 2, 1], [1, 0.5, 0.375]),
        ([WHOLE, HALF], [1, 0.5], {"iou_threshold": 0.5}, [0, 1], [1, 0.25]),
        ([WHOLE, HALF], [1, 0.5], {"iou_threshold": 0.5, "strict": 1}, [0, 1], [1, 0.5]),
        ([[0, 0, 3, 0], [0, 0, 2, 0]], [1, 0.5], {"offset": 1}, [0, 1], [1, 0.125]),
        ([[0, 0, 3, 0], [0, 0, 3, 0]], [1, 0.5], {}, [0, 1], [1, 0.5]),
        ([WHOLE, HALF], [1, 0.5], {"min_score": 0.25}, [0, 1], [1, 0.25]),
        ([WHOLE, HALF], [1, 0.5], {"min_score": 0.26}, [0], [1]),
        ([WHOLE, HALF], [1, 0.5], {"method": NAIVE, "min_score": 0}, [0, 1], [1, 0]),
        ([WHOLE, APART], [1, 0.5], {"method": NAIVE, "iou_threshold": 0}, [0], [1]),
        ([WHOLE, HALF], [1, 0.5], {"method": GAUSSIAN, "sigma": 1e-45}, [0], [1]),
        ([WHOLE, HALF], [1, 0.5], {"method": GAUSSIAN, "sigma": INF}, [0, 1], [1, 0.5]),
        ([WHOLE, HALF, APART], [0.5, 1, 0.25], {}, [1, 0, 2], [1, 0.25, 0.25]),
        ([WHOLE, APART], [0.25, 0.5], {"min_score": 0.9}, [], []),
        ([WHOLE, APART], [-2, -1], {"min_score": 0}, [], []),
        ([WHOLE, APART, HALF], [-INF, 1e-40, -0.0], {"min_score": 0}, [1, 2], [0, 0]),
        ([WHOLE, WHOLE, HALF], [INF, NAN, 1], {}, [1, 0, 2], [NAN, INF, 0.25]),
        ([WHOLE, [0, 0, NAN, 1], [0, 0, INF, 1]], [1, 3, 2], {}, [1, 2, 0], [3, 2, 1]),
    ],
)
def test_worked_examples(run, boxes, scores, options, keep, decayed):
    result = assert_sequential(run, arguments_for(np.float32(boxes), np.float32(scores), **options))
    assert_same(result, {"keep": np.int64(keep), "decayed": np.float32(decayed)})


def test_naive_decay_is_greedy_nms(run):
    arguments = arguments_for(*workloads.detections(600, 3), method=NAIVE, strict=1)
    assert_same(run(SOFT_NMS, arguments), {"keep": run(NMS, arguments)["keep"]})


@pytest.mark.parametrize("method", [LINEAR, GAUSSIAN])
def test_against_float64(run, method):
    arguments = arguments_for(*workloads.detections(600, 3), method=method)
    keep, decayed = soft_nms(**arguments, real=np.float64)
    result = run(SOFT_NMS, arguments)
    np.testing.assert_array_equal(result["keep"], keep)
    np.testing.assert_allclose(result["decayed"], decayed, rtol=2e-5)


@pytest.mark.parametrize("sigma", [0.012, 0.5, 40])
def test_the_error_of_a_gaussian_weight(run, sigma):
    """Each pair is a group, and its IoU is exact."""
    pairs = per_backend(cpu=2**16, sim=2**8, gpu=2**16)
    iou = np.arange(1, pairs + 1) / pairs
    boxes = np.tile(np.float32(HALF), (2 * pairs, 1))
    boxes[pairs:, 2] = iou
    scores, groups = np.repeat(np.float32([2, 1]), pairs), np.arange(2 * pairs) % pairs
    options = {"method": GAUSSIAN, "sigma": sigma, "min_score": 0}
    result = run(SOFT_NMS, arguments_for(boxes, scores, groups, **options))
    weights = result["decayed"][np.argsort(result["keep"])][pairs:]
    exponent = iou**2 / np.float32(sigma)
    assert (abs(weights * np.exp(exponent) - 1) <= 3e-7 + 2e-7 * exponent).all()


def not_a_number(n):
    return identical(n)[0], np.full(n, NAN, np.float32)


@at_full_speed
@pytest.mark.long
@pytest.mark.parametrize(("method", "min_score"), [(LINEAR, 0), (GAUSSIAN, 1e-3)])
@pytest.mark.parametrize(
    "scene", [detections, tied, all_tied, identical, not_a_number, workloads.chain], ids=name_of
)
def test_one_large_group_is_prompt(run, scene, method, min_score):
    arguments = arguments_for(*scene(100_000), method=method, sigma=1, min_score=min_score)
    start = time.perf_counter()
    result = run(SOFT_NMS, arguments)
    assert time.perf_counter() - start < 20
    keep, decayed = soft_nms(**arguments, limit=20)
    assert_same(
        {name: result[name][:20] for name in ("keep", "decayed")},
        {"keep": keep, "decayed": decayed},
    )


@at_full_speed
@pytest.mark.long
def test_duplicates_do_not_linger_as_subnormals(run):
    """A weight above a half would round the least subnormal to itself."""
    arguments = arguments_for(*identical(100_000), method=GAUSSIAN, sigma=2, min_score=0)
    decayed = run(SOFT_NMS, arguments)["decayed"]
    assert len(decayed) == 100_000
    assert np.count_nonzero(decayed) == 1 + int(2 * 126 * np.log(2))


@at_full_speed
@pytest.mark.long
def test_duplicates_that_no_iou_can_lower_are_prompt(run):
    boxes, scores = identical(100_000)
    start = time.perf_counter()
    result = run(SOFT_NMS, arguments_for(boxes, scores, iou_threshold=1, strict=1, min_score=0))
    assert time.perf_counter() - start < 10
    assert_same(result, {"keep": np.argsort(-scores), "decayed": np.sort(scores)[::-1]})


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("method", 3),
        ("iou_threshold", NAN),
        *(("sigma", sigma) for sigma in (0, -1, NAN)),
        *(("min_score", least) for least in (-1e-9, NAN)),
        ("offset", 2),
        ("strict", -1),
        ("reserved", 1),
        ("limit", -1),
    ],
)
def test_a_wrong_option(backend, field, value):
    with Invocation(backend, SOFT_NMS, SOFT_NMS.example() | {"method": GAUSSIAN}) as invocation:
        setattr(invocation.options, field, value)
        assert_refused(invocation.submit(), "INVALID_ARGUMENT", f"{field} is")
        invocation.assert_nothing_written()


@pytest.mark.parametrize("name", ["boxes", "scores", "decayed"])
def test_integers_are_not_real(backend, name):
    with Invocation(backend, SOFT_NMS, SOFT_NMS.example()) as invocation:
        invocation.tensors[name].dtype = lib.INB_I32
        assert_refused(invocation.submit(), "DTYPE", name)
        invocation.assert_nothing_written()
