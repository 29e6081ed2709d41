"""NMS, of one image and of a batch."""

from dataclasses import replace

import numpy as np
import workloads

from references.nms import nms, taking_part

from ..description import (
    GRID_EDGES,
    LARGE,
    SORTED_BY_RADIX,
    Operator,
    Output,
    first_count,
    of_capacity,
)
from ..library import lib
from ..values import (
    REALS,
    indices,
    perhaps,
    perhaps_wide,
    plant,
    plant_floats,
    plant_integers,
    warning_unless_finite,
    with_widest,
)

ROTATED_FORMATS = (lib.INB_NMS_ROTATED, lib.INB_NMS_ROTATED_COUNTER_CLOCKWISE, lib.INB_NMS_BEV)
# The reference clips polygons exactly, which is slow.
_MOST_ROTATED = 130
_BY_IMAGE = ("boxes", "scores", "groups")


def _boxes(boxes, scores, groups=None):
    return {"boxes": boxes, "scores": scores, "groups": groups, "iou_threshold": 0.5}


def _turned(boxes, scores, groups=None):
    return _boxes(workloads.turned(boxes), scores, groups) | {"format": lib.INB_NMS_ROTATED}


def _in_f64(arguments):
    return arguments | {"boxes": arguments["boxes"].astype(np.float64)}


def _any_real(rng):
    return REALS[rng.choice(len(REALS), p=[0.55, 0.15, 0.15, 0.15])]


def nms_arguments(size, rng):
    boxes, scores, groups = workloads.detections(size, classes=3, seed=rng.integers(2**32))
    box_format = int(
        rng.choice(range(6) if size <= _MOST_ROTATED else [0, 1, lib.INB_NMS_UPRIGHT_BEV])
    )
    if box_format >= lib.INB_NMS_ROTATED:
        boxes = workloads.turned(boxes, seed=rng.integers(2**32))
    if box_format >= lib.INB_NMS_BEV:
        boxes = np.insert(boxes, [2, 4], 7, axis=1)
    arguments = {
        "boxes": boxes.astype(_any_real(rng)),
        # Few digits make ties.
        "scores": scores.round(rng.choice([1, 7])).astype(_any_real(rng)),
        "groups": perhaps(indices(groups, rng), rng),
        # An exact IoU of coarse boxes is often a round number.
        "iou_threshold": float(rng.choice([0, 0.3, 0.5, 0.7])) + (box_format > 1) * 0.00123,
        "format": box_format,
        "order": int(rng.random() < 0.25),
        "limit": int(rng.integers(1, size // 3 + 3)) * (rng.random() < 0.25),
        "has_score_threshold": int(rng.random() < 0.25),
        "score_threshold": float(rng.choice([0, 0.1, 0.3, 0.9, 1])),
        "arithmetic": int(rng.integers(3)) * (box_format not in ROTATED_FORMATS),
    }
    return arguments | perhaps_wide(arguments, rng, "iou_threshold")


def spoil_nms(arguments, rng):
    if arguments["format"] in ROTATED_FORMATS:
        # Slivers have no useful error bound, so sides stay small.
        plant(arguments["boxes"], (np.nan, np.inf, -np.inf, 0, -3e38), rng)
    else:
        plant_floats(arguments["boxes"], rng)
    plant_floats(arguments["scores"], rng)
    plant_integers(arguments["groups"], rng)


def nms_result(arguments):
    if arguments.get("format") == lib.INB_NMS_UPRIGHT_BEV:
        fields = arguments["boxes"].astype(np.float64 if arguments["boxes"].itemsize == 8 else "f4")
        with np.errstate(all="ignore"):
            centres, halves = fields[:, :2], fields[:, 3:5] / 2
            arguments = arguments | {
                "boxes": np.c_[centres - halves, centres + halves],
                "format": 0,
            }
    boxes = arguments["boxes"][taking_part(**arguments)]
    warnings = warning_unless_finite(np.delete(boxes, [2, 5], 1) if boxes.shape[1] == 7 else boxes)
    if np.isnan(arguments["scores"]).any():
        warnings |= lib.INB_WARN_NOT_FINITE
    return {"keep": nms(**with_widest(arguments, "iou_threshold")), "warnings": warnings}


def batch_of(images, lengths=None):
    """Takes its options from the first image."""
    given = [name for name in _BY_IMAGE if images[0][name] is not None]
    stacked = {name: np.stack([image[name] for image in images]) for name in given}
    return images[0] | stacked | {"lengths": lengths}


def _batch_arguments(size, rng):
    first, count = nms_arguments(size, rng), int(rng.choice([1, 2, 2, 3, 7] if size < 200 else [2]))
    given = [name for name in _BY_IMAGE if first[name] is not None]
    images = [first | {name: rng.permutation(first[name]) for name in given} for _ in range(count)]
    return batch_of(images, perhaps(indices(rng.integers(size // 2, size + 1, count), rng), rng))


def _spoil_batch(arguments, rng):
    spoil_nms(arguments, rng)
    plant_integers(arguments["lengths"], rng)


def _batch_shape(arguments, _=None):
    images, size = arguments["scores"].shape
    return [images, min(size, arguments.get("limit") or size)]


def batch_result(arguments):
    images, size = arguments["scores"].shape
    lengths = np.full(images, size) if arguments["lengths"] is None else arguments["lengths"]
    keep, clamped = np.full(_batch_shape(arguments), -1), lengths.clip(0, size)
    warnings = lib.INB_WARN_OUT_OF_RANGE if (clamped != lengths).any() else 0
    given = [name for name in _BY_IMAGE if arguments[name] is not None]
    for image, length in enumerate(clamped):
        result = nms_result(arguments | {name: arguments[name][image, :length] for name in given})
        keep[image, : len(result["keep"])] = result["keep"]
        warnings |= result["warnings"]
    return {"keep": keep, "counts": (keep >= 0).sum(axis=1), "warnings": warnings}


def _detections(size, seed=0):
    return _boxes(*workloads.detections(size, classes=3, seed=seed))


_BAND, _ONLY_WAVES = 128, 4096

NMS = Operator(
    "nms",
    _BY_IMAGE,
    (Output("keep", of_capacity(0), rows=first_count),),
    lambda: _detections(150),
    generate=nms_arguments,
    spoil=spoil_nms,
    reference=nms_result,
    edges=(*GRID_EDGES, _BAND, _ONLY_WAVES),
    limited=(("boxes", 0),),
    optional=("groups",),
    counts=1,
    routes={
        "waves": lambda: _detections(3000),
        "sparse": lambda: _boxes(*workloads.scattered(SORTED_BY_RADIX)),
        "rotated_f64": lambda: _in_f64(_turned(*workloads.detections(5000))),
        "tree": lambda: _boxes(*workloads.crop_rows(5000)) | {"format": lib.INB_NMS_ROTATED},
        "chain": lambda: _boxes(*workloads.chain(LARGE)),
        "rotated": lambda: _turned(*workloads.detections(LARGE)) | {"order": lib.INB_NMS_BY_INDEX},
    },
)

NMS_BATCH = Operator(
    "nms_batch",
    (*_BY_IMAGE, "lengths"),
    (
        Output("keep", _batch_shape),
        Output("counts", lambda arguments, _: [len(arguments["boxes"])]),
    ),
    lambda: batch_of([_detections(40, seed) for seed in range(5)], np.array([40, 0, 33, 40, 1])),
    generate=_batch_arguments,
    spoil=_spoil_batch,
    reference=batch_result,
    edges=(16, _BAND, 1024, _ONLY_WAVES),
    limited=(("boxes", 0), ("boxes", 1)),
    optional=("groups", "lengths"),
    takes_workspace=True,
    options_of="nms",
    routes={
        "teams": lambda: batch_of(
            [_boxes(*make(5000)[:2]) for make in (workloads.detections, workloads.chain)]
        ),
        "turns": lambda: batch_of([_detections(100, seed) for seed in range(300)]),
    },
)


def _match_arguments(size, rng):
    unread = "order", "limit", "has_score_threshold", "iou_threshold_f64"
    return {name: value for name, value in nms_arguments(size, rng).items() if name not in unread}


def _match_result(arguments):
    leaders, threshold = np.arange(len(arguments["boxes"])), arguments["iou_threshold"]
    result = nms_result(arguments | {"leaders": leaders, "iou_threshold_f64": threshold})
    return {"leaders": leaders, "warnings": result["warnings"]}


NMS_MATCH = replace(
    NMS,
    name="nms_match",
    outputs=(Output("leaders", lambda arguments, _: [len(arguments["boxes"])]),),
    generate=_match_arguments,
    reference=_match_result,
    # The CPU searches once it has kept this many.
    edges=(32, 512, _ONLY_WAVES),
    counts=0,
    takes_workspace=True,
    routes={"waves": NMS.routes["waves"], "sparse": lambda: _boxes(*workloads.scattered(5000))},
)


def scratch_rows(n, tensor):
    boxes = {"boxes": tensor("f4", n, 4), "scores": tensor("f4", n)}
    batch = {"boxes": tensor("f4", n // 1000, 1000, 4), "scores": tensor("f4", n // 1000, 1000)}
    return [
        ("nms", "boxes", boxes, {}),
        ("nms_batch", "boxes, 1,000 an image", batch, {}),
        ("nms_match", "boxes", boxes, {}),
    ]
