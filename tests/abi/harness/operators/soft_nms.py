"""Soft-NMS."""

import numpy as np
import workloads

from references.soft_nms import GAUSSIAN, LINEAR, NAIVE, soft_nms

from ..description import LARGE, Operator, Output, first_count, of_capacity
from ..invocation import assert_same
from ..values import (
    REALS,
    indices,
    perhaps,
    perhaps_wide,
    plant,
    plant_integers,
    warning_unless_finite,
    with_widest,
)

METHODS = {"linear": LINEAR, "gaussian": GAUSSIAN, "naive": NAIVE}
# The largest group for a warp, for a block without rounds, and for a block in a small call.
IN_WARP, WINDOW, IN_BLOCK = 64, 128, 640
_REAL_OPTIONS = "iou_threshold", "sigma", "min_score"
_ODD = (np.nan, np.inf, -np.inf, 3.4e38, -3.4e38, 1e20, -1, 0, -0.0, 1e-40)


def arguments_for(boxes, scores, groups=None, **options):
    defaults = {"method": LINEAR, "iou_threshold": 0.3, "sigma": 0.5, "min_score": 1e-3}
    return {"boxes": boxes, "scores": scores, "groups": groups} | defaults | options


def _example():
    return arguments_for(*workloads.detections(150, classes=3))


def _any_real(rng):
    return REALS[rng.choice(len(REALS), p=[0.4, 0.1, 0.25, 0.25])]


def _arguments(size, rng):
    boxes, scores, groups = workloads.detections(size, classes=3, seed=rng.integers(2**32))
    arguments = arguments_for(
        boxes.astype(_any_real(rng)),
        # Few digits make ties.
        scores.round(rng.choice([1, 7])).astype(_any_real(rng)),
        perhaps(indices(groups, rng), rng),
        method=int(rng.integers(3)),
        iou_threshold=float(rng.choice([0, 0.3, 0.3, 0.7])),
        sigma=float(rng.choice([0.1, 0.5, 3])),
        min_score=float(rng.choice([0, 1e-3, 0.05, 0.6])),
        offset=int(rng.integers(2)),
        strict=int(rng.integers(2)),
        limit=int(rng.choice([0, 0, 0, 1, 100])),
    )
    return arguments | perhaps_wide(arguments, rng, *_REAL_OPTIONS)


def spoil(arguments, rng):
    plant(arguments["boxes"], _ODD, rng)
    plant(arguments["scores"], _ODD, rng)
    plant_integers(arguments["groups"], rng)


def _result(arguments):
    keep, decayed = soft_nms(**with_widest(arguments, *_REAL_OPTIONS))
    boxes, scores = arguments["boxes"], arguments["scores"]
    warnings = warning_unless_finite(boxes) | warning_unless_finite(scores)
    if scores.dtype != np.float64:
        decayed = decayed.astype(np.float32).astype(scores.dtype)
    return {"keep": keep, "decayed": decayed, "warnings": warnings}


def _compare(actual, expected):
    """In f64, the reference's exponential is not the library's."""
    if actual["decayed"].dtype == np.float64:
        np.testing.assert_allclose(actual["decayed"], expected["decayed"], 1e-12)
        expected = expected | {"decayed": actual["decayed"]}
    assert_same(actual, expected)


def _in_f64(size):
    boxes, scores, groups = workloads.detections(size, 80)
    return arguments_for(boxes.astype(np.float64), scores, groups, method=GAUSSIAN)


SOFT_NMS = Operator(
    "soft_nms",
    ("boxes", "scores", "groups"),
    (
        Output("keep", of_capacity(0), rows=first_count),
        Output("decayed", of_capacity(0), dtype_of="scores", rows=first_count),
    ),
    _example,
    generate=_arguments,
    spoil=spoil,
    reference=_result,
    edges=(32, IN_WARP, WINDOW, IN_BLOCK, 1024),
    limited=(("boxes", 0),),
    compare=_compare,
    optional=("groups",),
    counts=1,
    routes={
        "warps_and_blocks": lambda: arguments_for(*workloads.detections(5000, 80)),
        "rounds_in_blocks": lambda: arguments_for(*workloads.detections(LARGE, 8)),
        "rounds_in_grid": lambda: arguments_for(*workloads.detections(LARGE), method=GAUSSIAN),
        "f64": lambda: _in_f64(3000),
    },
)


def scratch_rows(n, tensor):
    return [("soft_nms", "boxes", {"boxes": tensor("f4", n, 4), "scores": tensor("f4", n)}, {})]
