"""The keywords and variants of NMS, on NumPy arrays."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import inbounds
from benches import answers, workloads
from inbounds import Status

BOXES, SCORES, CLASSES = workloads.detections(400, 3)
ROTATED = workloads.turned(BOXES)


def test_rotated_boxes_against_opencv():
    expected = answers.nms_rotated(ROTATED, SCORES, 0.5)
    assert_array_equal(inbounds.nms_rotated(ROTATED, SCORES, 0.5), expected)
    mirrored = ROTATED * np.float32([1, 1, 1, 1, -1])
    assert_array_equal(inbounds.nms_rotated(mirrored, SCORES, 0.5, clockwise=False), expected)
    keep, _ = inbounds.nms_batch(mirrored[None], SCORES[None], 0.5, rotated=True, clockwise=False)
    assert_array_equal(keep[keep >= 0], expected)


def test_keywords():
    boxes = BOXES.round().astype(np.float64)
    kept = answers.nms(boxes + [0, 0, 1, 1], SCORES, 0.5, CLASSES)
    keywords = {"offset": 1, "score_threshold": 0.05, "limit": 50, "order": "index"}
    expected = np.sort(kept[SCORES[kept] > 0.05][:50])
    assert_array_equal(inbounds.nms(boxes, SCORES, 0.5, groups=CLASSES, **keywords), expected)
    keep, counts = inbounds.nms_batch(
        boxes[None], SCORES[None], 0.5, groups=CLASSES[None], **keywords
    )
    assert keep.shape == (1, 50)
    assert_array_equal(keep[0, : counts[0]], expected)


def test_a_limit_of_zero():
    assert inbounds.nms(BOXES, SCORES, 0.5, limit=0).shape == (0,)
    keep, counts = inbounds.nms_batch(BOXES[None], SCORES[None], 0.5, limit=0)
    assert (keep.shape, counts.tolist()) == ((1, 0), [0])


@pytest.mark.parametrize("shape", [(0, 7), (3, 0)])
def test_an_empty_batch(shape):
    keep, counts = inbounds.nms_batch(np.zeros((*shape, 4)), np.zeros(shape), 0.5)
    assert (keep.shape, counts.tolist()) == (shape, [0] * shape[0])


@pytest.mark.parametrize(
    ("function", "boxes", "keywords", "status", "named"),
    [
        (inbounds.nms, BOXES, {"limit": -1}, Status.INVALID_ARGUMENT, "limit"),
        (inbounds.nms, BOXES, {"limit": 1.5}, Status.INVALID_ARGUMENT, "limit"),
        (inbounds.nms, BOXES, {"offset": 2}, Status.INVALID_ARGUMENT, "offset"),
        (inbounds.nms, BOXES, {"order": "size"}, Status.INVALID_ARGUMENT, "order"),
        (inbounds.nms, BOXES, {"score_threshold": np.nan}, Status.INVALID_ARGUMENT, "score_thr"),
        (
            inbounds.nms,
            BOXES,
            {"limit": 0, "score_threshold": "x"},
            Status.INVALID_ARGUMENT,
            "score",
        ),
        (
            inbounds.nms_rotated,
            ROTATED,
            {"clockwise": "false"},
            Status.INVALID_ARGUMENT,
            "clockwise",
        ),
        (inbounds.nms_batch, BOXES, {"rotated": SCORES}, Status.INVALID_ARGUMENT, "rotated"),
        (inbounds.nms, ROTATED, {}, Status.SHAPE, "boxes"),
        (inbounds.nms_rotated, BOXES, {}, Status.SHAPE, "boxes"),
        (inbounds.nms_batch, BOXES, {}, Status.SHAPE, "boxes"),
        (inbounds.nms_batch, BOXES[None], {}, Status.SHAPE, "scores"),
        (
            inbounds.nms_batch,
            BOXES,
            {"rotated": True, "offset": 1},
            Status.INVALID_ARGUMENT,
            "offset",
        ),
        (
            inbounds.nms_batch,
            np.broadcast_to(BOXES, (2**29, 400, 4)),
            {},
            Status.TOO_LARGE,
            "boxes",
        ),
    ],
)
def test_misuse(function, boxes, keywords, status, named):
    with pytest.raises(inbounds.Error, match=named) as raised:
        function(boxes, SCORES, 0.5, **keywords)
    assert raised.value.status == status
