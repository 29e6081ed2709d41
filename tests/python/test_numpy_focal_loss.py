"""Sigmoid focal loss on NumPy arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import inbounds
from inbounds import Status

LOGITS, TARGETS = np.zeros((3, 2), np.float32), np.int64([1, 0, 2])


@pytest.mark.parametrize(
    ("keywords", "sixteenths"),
    [
        ({}, [[3, 1], [1, 3], [3, 3]]),
        ({"labels": "one_based"}, [[1, 3], [3, 3], [3, 1]]),
        ({"ignore_index": 0}, [[3, 1], [0, 0], [3, 3]]),
        ({"weight": np.float64([2, 5])}, [[15, 5], [2, 6], [3, 3]]),
        ({"gamma": 1, "alpha": 0.125}, [[7, 1], [1, 7], [7, 7]]),
    ],
)
def test_keywords(keywords, sixteenths):
    loss = inbounds.sigmoid_focal_loss(LOGITS, TARGETS, **keywords)
    assert_allclose(loss, np.float32(np.multiply(sixteenths, np.log(2) / 16)), 2e-6, strict=True)


def test_backward_is_the_slope():
    logits, upstream = np.random.default_rng(0).normal(0, 2, (2, 3, 2))
    keywords = {"gamma": 1.5, "alpha": 0.3, "weight": np.float32([2, 5]), "labels": "one_based"}
    above, below = (
        inbounds.sigmoid_focal_loss(logits + h, TARGETS, **keywords) for h in (1e-5, -1e-5)
    )
    gradient = inbounds.sigmoid_focal_loss_backward(logits, TARGETS, upstream, **keywords)
    assert_allclose(gradient, (above - below) / 2e-5 * upstream, rtol=1e-8)


@pytest.mark.parametrize("shape", [(0, 2), (3, 0)])
def test_empty_logits(shape):
    assert inbounds.sigmoid_focal_loss(np.zeros(shape), TARGETS[: shape[0]]).shape == shape


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"labels": 1}, Status.INVALID_ARGUMENT, "labels is 1"),
        ({"gamma": "2"}, Status.INVALID_ARGUMENT, "gamma is '2'"),
        ({"alpha": -1}, Status.INVALID_ARGUMENT, "alpha is -1"),
        ({"weight": [1, 2]}, Status.INVALID_ARGUMENT, "weight is a list"),
        ({"weight": np.ones(3)}, Status.SHAPE, "weight has shape"),
        ({"targets": np.float32(TARGETS)}, Status.DTYPE, "targets has dtype f32"),
        ({"logits": LOGITS[0]}, Status.SHAPE, "logits has shape"),
    ],
)
def test_misuse(changes, status, message):
    with pytest.raises(inbounds.Error, match=message) as caught:
        inbounds.sigmoid_focal_loss(**{"logits": LOGITS, "targets": TARGETS, **changes})
    assert caught.value.status is status
