"""The inputs that send a search through a tree of bounds give the answers of trying every pair."""

import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.box_scenes import behind_loners, scene
from harness.invocation import assert_same, run_on_cpu
from harness.library import lib
from harness.operators.box_iou import BOX_IOU_ROTATED
from harness.operators.cluster import (
    AGGREGATE,
    CLUSTER,
    NEIGHBORS,
    cluster_result,
    neighbors_result,
)
from harness.operators.nms import NMS, NMS_BATCH, NMS_MATCH, batch_of, batch_result, nms_result
from references.clusters import aggregate

# With a wave of loners, enough for the sparse route.
BOXES = 6000


def specks(threshold, seed=0):
    """Four times as dense as the workload, so that many are dropped."""
    boxes, scores = workloads.with_specks(BOXES, BOXES // 3, seed)
    boxes -= np.tile(boxes[:, :2] / 2, 2)
    return scene(boxes, scores, np.arange(BOXES) % 2) | {"iou_threshold": threshold}


@pytest.mark.parametrize("threshold", [0, 0.01])
def test_boxes_of_unlike_sizes(run, threshold):
    arguments = behind_loners(specks(threshold))
    assert_same(run(NMS, arguments), nms_result(arguments))


def test_their_leaders(run):
    arguments = specks(0)
    assert_same(run(NMS_MATCH, arguments), NMS_MATCH.reference(arguments))


def test_each_image_of_a_batch_has_its_own_tree(run):
    arguments = batch_of([behind_loners(specks(0, seed)) for seed in (1, 2)])
    assert_same(run(NMS_BATCH, arguments), batch_result(arguments))


def greedy(boxes, scores, threshold):
    keep, left = [], np.argsort(-scores, kind="stable")
    while len(left):
        pairs = {"a": boxes[left[:200]], "b": boxes[left], "like_out": boxes, "aligned": 0}
        is_dropped = np.zeros(len(left), bool)
        for i, overlaps in enumerate(run_on_cpu(BOX_IOU_ROTATED, pairs)["out"]):
            if not is_dropped[i]:
                keep.append(left[i])
                is_dropped |= overlaps > threshold
        left = left[200:][~is_dropped[200:]]
    return np.array(keep)


@pytest.mark.parametrize(
    ("threshold", "dtype", "shift"),
    [
        (0, "f4", 0),
        (0.3, "f4", 1e5),
        (0.3, "f8", 0),
        pytest.param(0, "f8", 1e8, marks=at_full_speed),
    ],
)
def test_long_boxes_that_lie_aslant(run, threshold, dtype, shift):
    """Three fields of rows, in which about half touch a neighbour."""
    rng, fields = np.random.default_rng(0), []
    for k, angle in enumerate([0.7, 2.4, -0.01]):
        boxes = workloads.crop_rows(BOXES // 3, angle)[0].astype("f8")
        boxes += rng.normal(0, [0.8, 0.8, 100, 0.1, 1e-4], boxes.shape) + [
            10_000 * k + shift,
            0,
            0,
            0,
            0,
        ]
        fields.append(boxes)
    boxes = np.concatenate(fields).astype(dtype)
    scores = rng.random(len(boxes), np.float32)
    keep = greedy(boxes, scores, threshold)
    assert 0.3 < len(keep) / len(boxes) < 0.95
    arguments = {"boxes": boxes, "scores": scores, "groups": None, "iou_threshold": threshold}
    result = run(NMS, behind_loners(arguments | {"format": lib.INB_NMS_ROTATED}))
    assert_same(result, {"keep": np.concatenate([np.arange(1024), 1024 + keep])})


@pytest.mark.parametrize("with_scenes", [False, True])
def test_cut_lists_of_sorted_points(run, with_scenes):
    xyz = workloads.sorted_cube(4500) * np.float32([1, 0.2, 0.2])
    xyz[7], scenes = np.nan, np.int32(np.arange(len(xyz)) % 7 == 0) if with_scenes else None
    arguments = {"xyz": xyz, "scenes": scenes, "radius": 0.3, "max_neighbors": 5}
    assert_same(run(CLUSTER, arguments), cluster_result(arguments))
    arguments["room"] = 5 * len(xyz)
    assert_same(run(NEIGHBORS, arguments), neighbors_result(arguments))


def test_many_primaries_within_reach(run):
    rng, n = np.random.default_rng(0), 5000
    xyz = rng.random((n, 3), np.float32)
    # An outlier leaves all others of its family in one cell of the curve.
    xyz[:2], labels = 1e9, np.int32(np.arange(n) % 9 == 8)
    tables = {"class_sizes": np.float32([6, 6]), "class_radii": np.float32([0.5, 0.1])}
    arguments = {"xyz": xyz, "labels": labels, "scenes": None, "radius": 0.6 / np.cbrt(n)} | tables
    assert_same(run(AGGREGATE, arguments), aggregate(**arguments))


@pytest.mark.parametrize("bridges", [0, 1])
def test_tilted_sheets_join_only_by_a_pair_within_reach(run, bridges):
    xyz = workloads.tilted_sheets(4000, 1)
    # A point of the second sheet is put just within reach of one of the first.
    normal = np.array([-1, 2, 2]) / 3
    xyz[1 : 1 + bridges] = xyz[0] + 0.9985 * normal
    result = run(CLUSTER, {"xyz": xyz, "radius": 0.999})
    assert np.diff(result["offsets"]).tolist() == ([4000] if bridges else [2000, 2000])
