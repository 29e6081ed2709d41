"""The overlap matrices on NumPy arrays."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import inbounds
from inbounds import Status

A, B = np.float32([[0, 0, 4, 2], [0, 0, 1, 1]]), np.float32([[2, 1, 6, 4], [0, 0, 1, 2]])


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, [[2 / 18, 2 / 8], [0, 1 / 2]]),
        ({"mode": "iof"}, [[2 / 8, 2 / 8], [0, 1]]),
        ({"aligned": True}, [2 / 18, 1 / 2]),
        ({"aligned": True, "offset": 1}, [6 / 29, 4 / 6]),
    ],
)
def test_keywords(keywords, expected):
    assert_array_equal(inbounds.box_iou(A, B, **keywords), np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("first", "second", "result"), ["eef", "eff", "fdd", "ded"], ids=lambda code: code
)
def test_the_result_is_float64_if_either_input_is(first, second, result):
    assert inbounds.box_iou(A.astype(first), B.astype(second)).dtype == result
    assert inbounds.box_iou_rotated(np.ones((1, 5), first), np.ones((1, 5), second)).dtype == result


def test_empty_sets():
    assert inbounds.box_iou(A[:0], B).shape == (0, 2)
    assert inbounds.box_iou_rotated(np.ones((3, 5)), np.ones((0, 5))).shape == (3, 0)


@pytest.mark.parametrize("clockwise", [True, False])
def test_rotated_boxes_agree_with_opencv(clockwise):
    a, b = np.random.default_rng(0).uniform((0, 0, 5, 5, -3), (30, 30, 30, 30, 3), (2, 12, 5))

    def share_of_first(*boxes):
        sign = 1 if clockwise else -1
        first, second = (cv2.boxPoints((v[:2], v[2:4], sign * np.degrees(v[4]))) for v in boxes)
        return cv2.intersectConvexConvex(first, second)[0] / cv2.contourArea(first)

    expected = [[share_of_first(first, second) for second in b] for first in a]
    ours = inbounds.box_iou_rotated(a, b, mode="iof", clockwise=clockwise)
    assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        (lambda: inbounds.box_iou(A, B, mode="giou"), Status.INVALID_ARGUMENT, "mode is 'giou'"),
        (lambda: inbounds.box_iou(A, B, offset=2), Status.INVALID_ARGUMENT, "offset is 2"),
        (lambda: inbounds.box_iou(A, B, aligned="no"), Status.INVALID_ARGUMENT, "aligned is"),
        (lambda: inbounds.box_iou(A, B.tolist()), Status.INVALID_ARGUMENT, "b is a list"),
        (lambda: inbounds.box_iou(A, B[:1], aligned=True), Status.SHAPE, "b has shape"),
        (lambda: inbounds.box_iou(A[0], B), Status.SHAPE, "a has shape"),
        (lambda: inbounds.box_iou(np.int32(A), B), Status.DTYPE, "a has dtype i32"),
        (lambda: inbounds.box_iou_rotated(A, B), Status.SHAPE, r"must be \[N, 5\]"),
        (lambda: inbounds.box_iou_rotated(A, B, clockwise=A), Status.INVALID_ARGUMENT, "clockwise"),
    ],
)
def test_misuse(call, status, message):
    with pytest.raises(inbounds.Error, match=message) as caught:
        call()
    assert caught.value.status is status
