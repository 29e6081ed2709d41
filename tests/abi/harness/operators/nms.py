"""NMS."""

import numpy as np
import workloads

from references.nms import nms

from ..description import GRID_EDGES, LARGE, Operator, Output, first_count, of_capacity
from ..library import lib
from ..values import (
    indices,
    perhaps,
    plant_floats,
    plant_integers,
    warning_unless_finite,
)


def _nms_example():
    boxes, scores, groups = workloads.detections(150, classes=3)
    return {"boxes": boxes, "scores": scores, "groups": groups, "iou_threshold": 0.5}


def nms_arguments(size, rng):
    boxes, scores, groups = workloads.detections(size, classes=3, seed=rng.integers(2**32))
    return {
        "boxes": boxes,
        # Few digits make ties.
        "scores": scores.round(rng.choice([1, 7])),
        "groups": perhaps(indices(groups, rng), rng),
        "iou_threshold": float(rng.choice([0, 0.3, 0.5, 0.7])),
    }


def spoil_nms(arguments, rng):
    plant_floats(arguments["boxes"], rng)
    plant_floats(arguments["scores"], rng)
    plant_integers(arguments["groups"], rng)


def nms_result(arguments):
    warnings = warning_unless_finite(arguments["boxes"])
    if np.isnan(arguments["scores"]).any():
        warnings |= lib.INB_WARN_NOT_FINITE
    return {"keep": nms(**arguments), "warnings": warnings}


def _boxes(boxes, scores, groups=None):
    return {"boxes": boxes, "scores": scores, "groups": groups, "iou_threshold": 0.5}


_CPU_ALL_PAIRS, _GPU_ALL_PAIRS = 128, 6144

NMS = Operator(
    "nms",
    ("boxes", "scores", "groups"),
    (Output("keep", of_capacity(0), rows=first_count),),
    _nms_example,
    generate=nms_arguments,
    spoil=spoil_nms,
    reference=nms_result,
    edges=(*GRID_EDGES, _CPU_ALL_PAIRS, _GPU_ALL_PAIRS),
    limited=(("boxes", 0),),
    optional=("groups",),
    counts=1,
    routes={
        "all_pairs": lambda: _boxes(*workloads.detections(3000, classes=3)),
        "sparse": lambda: _boxes(*workloads.scattered(LARGE)),
        "chain": lambda: _boxes(*workloads.chain(LARGE)),
    },
)
