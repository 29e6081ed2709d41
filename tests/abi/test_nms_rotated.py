import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.box_scenes import behind_loners
from harness.invocation import assert_same
from harness.library import lib
from harness.operators import name_of
from harness.operators.nms import NMS, nms_result


def scene(boxes, scores, threshold=0.5):
    arguments = {"boxes": np.float32(boxes), "scores": np.float32(scores), "groups": None}
    return arguments | {"iou_threshold": threshold, "format": lib.INB_NMS_ROTATED}


def detections(n):
    boxes, scores, _ = workloads.detections(n)
    return scene(workloads.turned(boxes), scores)


def any_angle(n):
    arguments = detections(n)
    arguments["boxes"][:, 4] = np.random.default_rng(1).uniform(-50, 50, n)
    return arguments


def far_from_origin(n):
    arguments = detections(n)
    arguments["boxes"][:, :2] += [3e7, -1e7]
    return arguments


def needles(n):
    """The hulls of two that cross can differ by more than their IoU."""
    rng = np.random.default_rng(2)
    centres, angles = rng.uniform(0, 3 * np.sqrt(n), (n, 2)), rng.normal(0, 0.1, n)
    return scene(
        np.column_stack([centres, rng.uniform(5, 50, n), np.ones(n), angles]), rng.random(n)
    )


def spoiled(n):
    arguments, rng = detections(n), np.random.default_rng(3)
    odd = rng.random((n, 5)) < 0.03
    arguments["boxes"][odd] = rng.choice([np.nan, np.inf, -np.inf, 0, -7], odd.sum())
    return arguments


each_scene = pytest.mark.parametrize(
    "make", [detections, any_angle, far_from_origin, needles, spoiled], ids=name_of
)


@each_scene
@pytest.mark.parametrize("threshold", [-1, 0.01, 0.1, 0.5, 0.8])
def test_against_exact_clipping(run, make, threshold):
    arguments = make(120) | {"iou_threshold": threshold}
    assert_same(run(NMS, arguments), nms_result(arguments))


@pytest.mark.parametrize("threshold", [0.2, pytest.param(0.7, marks=at_full_speed)])
@each_scene
def test_the_index_misses_no_pair(run, make, threshold):
    """Among a hundred boxes, every path tests all pairs."""
    few = make(100) | {"iou_threshold": threshold, "order": lib.INB_NMS_BY_INDEX}
    kept, copies = run(NMS, few)["keep"], np.arange(70)
    many = few | {
        "boxes": np.tile(few["boxes"], (len(copies), 1)),
        "scores": np.tile(few["scores"], len(copies)),
        "groups": copies.repeat(100),
    }
    expected = np.concatenate([np.arange(1024), (1024 + 100 * copies[:, None] + kept).ravel()])
    assert_same(run(NMS, behind_loners(many)), {"keep": expected})


@pytest.mark.parametrize("centre", [0, 1e6])
@pytest.mark.parametrize(
    ("worse", "threshold", "survives"),
    [
        pytest.param([0, 0, 8, 2, 0.7], 0.999, False, id="equal"),
        pytest.param([0, 0, 2, 8, 0.7 + np.pi / 2], 0.999, False, id="equal_with_sides_swapped"),
        pytest.param([0, 0, 4, 2, 0.7], 0.499, False, id="two_shared_edges_over"),
        pytest.param([0, 0, 4, 2, 0.7], 0.501, True, id="two_shared_edges_under"),
        pytest.param([0, 0, 2, 8, 0.7], 0.142, False, id="cross_over"),
        pytest.param([0, 0, 2, 8, 0.7], 0.143, True, id="cross_under"),
        pytest.param([0, 3, 8, 2, 0.7], 0, True, id="only_hulls_overlap"),
    ],
)
def test_pairs(run, worse, threshold, survives, centre):
    boxes = np.array([[0, 0, 8, 2, 0.7], worse]) + [centre, centre, 0, 0, 0]
    assert run(NMS, scene(boxes, [0.9, 0.8], threshold))["keep"].tolist() == [0, 1][: 1 + survives]


def test_the_direction_of_angles_and_groups(run):
    along_the_diagonal = scene([[0, 0, 20, 1, np.pi / 4], [1, 1, 20, 1, np.pi / 4]], [0.9, 0.8])
    assert run(NMS, along_the_diagonal)["keep"].tolist() == [0]
    for change in (
        {"format": lib.INB_NMS_ROTATED_COUNTER_CLOCKWISE},
        {"groups": np.array([0, 2**32])},
    ):
        assert run(NMS, along_the_diagonal | change)["keep"].tolist() == [0, 1]
