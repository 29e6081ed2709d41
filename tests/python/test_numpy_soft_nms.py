"""`soft_nms` on NumPy arrays."""

import numpy as np
import pytest

import inbounds
from benches import workloads
from references import soft_nms as reference

DEFAULTS = {"iou_threshold": 0.3, "sigma": 0.5, "min_score": 1e-3}
METHODS = {"linear": reference.LINEAR, "gaussian": reference.GAUSSIAN, "naive": reference.NAIVE}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"iou_threshold": 0.5, "strict": True},
        {"sigma": 0.2, "min_score": 0.1, "offset": 1},
        {"limit": 9},
    ],
    ids=str,
)
def test_each_option_reaches_the_library(method, options):
    boxes, scores, groups = workloads.detections(400, 3)
    # Coarse boxes put many IoUs on the threshold.
    boxes = (boxes / 16).round()
    ours = inbounds.soft_nms(boxes, scores, method=method, groups=groups, **options)
    settings = {**DEFAULTS, **options, "method": METHODS[method]}
    for actual, expected in zip(ours, reference.soft_nms(boxes, scores, groups, **settings)):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("rows", "limit", "kept"), [(0, None, 0), (9, 0, 0), (9, 99, 9)])
def test_shapes_and_dtypes(dtype, rows, limit, kept):
    boxes, scores = np.zeros((rows, 4), np.float32), np.ones(rows, dtype)
    keep, decayed = inbounds.soft_nms(boxes, scores, limit=limit)
    assert (keep.shape, keep.dtype) == ((kept,), np.int64)
    assert (decayed.shape, decayed.dtype) == ((kept,), dtype)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scores", [1.0, 2.0]),
        ("scores", np.ones(2, np.int32)),
        ("boxes", np.ones(4, np.float32)),
        ("method", "cubic"),
        ("sigma", 0),
        ("min_score", -1),
        ("iou_threshold", "0.3"),
        ("offset", 2),
        ("strict", "yes"),
        ("limit", -1),
    ],
)
def test_misuse(name, value):
    arguments = {"boxes": np.ones((2, 4)), "scores": np.ones(2), "method": "gaussian", name: value}
    with pytest.raises(inbounds.Error, match=name):
        inbounds.soft_nms(**arguments)
