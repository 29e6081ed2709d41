"""The overlap matrices."""

import functools

import numpy as np
import workloads

from references.box_iou import box_iou, box_iou_rotated, result_dtype

from ..description import Operator, Output
from ..library import lib
from ..values import REALS, plant_floats

MODES = {lib.INB_IOU: "iou", lib.INB_IOF: "iof"}
# A warp, and a tile.
_EDGES = (32, 256)


def pairs(a, b, **options):
    """Arguments for either operator. `like_out` is there for its dtype."""
    defaults = {"mode": lib.INB_IOU, "aligned": 0, "offset": 0, "counter_clockwise": 0, "quirks": 0}
    return {"a": a, "b": b, "like_out": np.empty(0, result_dtype(a, b))} | defaults | options


def upright_boxes(count, seed=0):
    return workloads.detections(count, seed=seed)[0]


def rotated_boxes(count, seed=0):
    corners = upright_boxes(count, seed)
    angles = np.random.default_rng(seed).uniform(-7, 7, (count, 1)).astype(np.float32)
    return np.hstack(
        [(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2], angles]
    )


def _split(make_boxes, rows, columns, dtype=np.float32, **options):
    return pairs(*np.split(make_boxes(rows + columns).astype(dtype), [rows]), **options)


def _shape(arguments, _):
    return [len(arguments[name]) for name in ("a" if arguments["aligned"] else "ab")]


def _generate(make_boxes, most_others, size, rng):
    flags = ("mode", "offset", "counter_clockwise")
    options = {name: int(rng.integers(2)) for name in flags} | {"aligned": int(rng.random() < 0.25)}
    rows, columns = rng.permutation(
        [size, size if options["aligned"] else rng.integers(most_others + 1)]
    )
    sets = np.split(make_boxes(rows + columns, rng.integers(2**32)), [rows])
    dtypes = (np.float32, np.float32, *REALS)
    return pairs(*(boxes.astype(dtypes[rng.integers(len(dtypes))]) for boxes in sets), **options)


def _spoil(arguments, rng):
    for name in ("a", "b", "ab")[rng.integers(3)]:
        plant_floats(arguments[name], rng)


def _warnings(a, b, dtype):
    finite = all(np.isfinite(boxes.astype(dtype)).all() for boxes in (a, b))
    return 0 if finite or 0 in (len(a), len(b)) else lib.INB_WARN_NOT_FINITE


def upright_result(arguments):
    a, b, mode, aligned, offset = (
        arguments[name] for name in ("a", "b", "mode", "aligned", "offset")
    )
    out = box_iou(a, b, MODES[mode], aligned, offset)
    return {"out": out, "warnings": _warnings(a, b, out.dtype)}


def rotated_result(arguments):
    """`out` is the exact values and their bounds."""
    a, b, mode = arguments["a"], arguments["b"], MODES[arguments["mode"]]
    out = box_iou_rotated(a, b, mode, arguments["aligned"], arguments["counter_clockwise"])
    return {"out": out, "warnings": _warnings(a, b, result_dtype(a, b))}


def assert_within_bounds(actual, expected):
    out, (exact, bounds) = actual["out"], expected["out"]
    assert (out.shape, actual["warnings"]) == (exact.shape, expected["warnings"])
    wrong = ~((out >= 0) & (out <= 1) & (abs(out - exact) <= bounds))
    wrong = np.where(np.isnan(exact), ~np.isnan(out), wrong)
    assert not wrong.any(), (np.argwhere(wrong), out[wrong], exact[wrong])


def _operator(name, make_boxes, most_others, **description):
    split = functools.partial(functools.partial, _split, make_boxes)
    return Operator(
        name,
        ("a", "b"),
        (Output("out", _shape, "like_out"),),
        split(37, 21),
        generate=functools.partial(_generate, make_boxes, most_others),
        spoil=_spoil,
        edges=_EDGES,
        limited=(("a", 0), ("b", 0)),
        routes={
            "wide": split(700, 1501),
            "f64": split(301, 500, np.float64),
            "row_wise": split(5000, 5000, aligned=1),
            "row_wise_f64": split(5000, 5000, np.float64, aligned=1),
        },
        **description,
    )


BOX_IOU = _operator("box_iou", upright_boxes, 20, reference=upright_result)
# The exact clipper is slow, so there are fewer pairs.
BOX_IOU_ROTATED = _operator(
    "box_iou_rotated", rotated_boxes, 4, reference=rotated_result, compare=assert_within_bounds
)
