"""The overlaps of 3-D boxes, and the gradients of those and of rotated ones."""

import functools

import numpy as np

from references import solids
from references.box_iou import result_dtype

from ..description import Operator, Output
from ..library import lib
from ..values import NOT_FINITE, REALS, plant
from .box_iou import MODES, pairs
from .roi_align import Bounded, assert_within_bound

_FLAGS = "mode", "counter_clockwise", "bev", "stands_on_z", "undivided"


def crowd(columns, rows, others, dtypes=(np.float32,) * 2, seed=0, spread=None, **options):
    """Many of the pairs overlap, unless there are many of them."""
    rng = np.random.default_rng(seed)
    spread = spread or 1 + (rows + others) ** 0.5 / 2
    low, high = [-spread, -spread, -1, 1, 1, 1, -7], [spread, spread, 1, 4, 4, 3, 7]
    boxes = rng.uniform(low, high, (rows + others, 7))[:, solids.FLAT if columns == 5 else slice(7)]
    a, b = (
        own.astype(dtype, "C") for own, dtype in zip(np.split(boxes, [rows]), dtypes, strict=True)
    )
    given = pairs(a, b, **dict.fromkeys(_FLAGS, 0) | options)
    return given | {"grad_out": rng.normal(size=_shape(given, ())).astype(result_dtype(a, b))}


def _shape(arguments, _):
    return [len(arguments[name]) for name in ("a" if arguments["aligned"] else "ab")]


def _generate(columns, size, rng):
    options = {name: int(rng.integers(2)) for name in _FLAGS}
    options["aligned"] = int(rng.random() < 0.4)
    sizes = rng.permutation([size, size if options["aligned"] else rng.integers(4)])
    dtypes = [REALS[rng.choice([0, 0, 1, 1, 2, 3])] for _ in "ab"]
    given = crowd(columns, *sizes, dtypes, rng.integers(2**32), quirks=rng.integers(2), **options)
    # A single negative side could cancel a union, which no bound would survive.
    for boxes in given["a"], given["b"]:
        signs = rng.choice([1, 1, -1], (len(boxes), 2 if options["mode"] else 1))
        boxes[:, columns // 2 : columns // 2 + 2] *= signs.astype(boxes.dtype)
    return given


def _spoil(arguments, rng):
    plant(arguments["ab"[rng.integers(2)]], NOT_FINITE, rng)


def _measure(arguments):
    a, b = (np.float64(arguments[name]) for name in "ab")
    rule = solids.Rule(MODES[arguments["mode"]], turn=1 - 2 * arguments["counter_clockwise"])
    if a.shape[1] == 7:
        rule = solids.Rule(rule.mode, *(arguments[name] for name in _FLAGS[2:]))
    rule, rows = rule._replace(quirks=arguments["quirks"]), np.arange(len(a))
    both = zip(rows, rows, strict=True) if arguments["aligned"] else np.ndindex(len(a), len(b))
    is_finite = all(np.isfinite(rule.read(it)).all() for it in (a, b))
    return (
        a,
        b,
        rule,
        list(both),
        0 if is_finite or 0 in (len(a), len(b)) else lib.INB_WARN_NOT_FINITE,
    )


def _overlaps(arguments):
    a, b, rule, both, warnings = _measure(arguments)
    out = np.reshape([rule.overlap(a[i], b[j]) for i, j in both], _shape(arguments, ()))
    unit = 1e-5 if arguments["like_out"].itemsize == 4 else 1e-13
    error = unit * (48 if rule.undivided else 1)
    return {"out": Bounded.of(np.float64(out), error), "warnings": warnings}


def _gradients(arguments):
    """By central differences, which also take the mean at a kink."""
    a, b, rule, both, warnings = _measure(arguments)
    sums, sizes = [np.zeros(a.shape), np.zeros(b.shape)], [np.zeros(a.shape), np.zeros(b.shape)]
    for pair, weight in zip(both, arguments["grad_out"].ravel(), strict=True):
        for side, slopes in enumerate(rule.slopes(a[pair[0]], b[pair[1]])):
            sums[side][pair[side]] += weight * slopes
            sizes[side][pair[side]] += abs(weight) * (1 + abs(slopes))
    unit = 3e-4 if arguments["like_out"].itemsize == 4 else 1e-6
    found = {f"grad_{name}": Bounded.of(sums[k], unit * sizes[k]) for k, name in enumerate("ab")}
    return found | {"warnings": warnings}


def _operator(name, columns, inputs, outputs, **more):
    some = functools.partial(functools.partial, crowd, columns)
    return Operator(
        name,
        inputs,
        outputs,
        some(9, 7),
        generate=functools.partial(_generate, columns),
        spoil=_spoil,
        limited=(("a", 0), ("b", 0)),
        compare=assert_within_bound,
        repeats=2000,
        routes={
            "wide": some(70, 301),
            "f64": some(31, 50, (np.float64,) * 2),
            "row_wise": some(3000, 3000, spread=2, aligned=1),
        },
        **more,
    )


def _backward(name, columns):
    return _operator(
        f"{name}_backward",
        columns,
        ("a", "b", "grad_out"),
        tuple(Output(f"grad_{it}", lambda given, _, it=it: given[it].shape, it) for it in "ab"),
        reference=_gradients,
        edges=(32, 128),
        optional=("grad_a", "grad_b"),
        options_of=name,
    )


BOX_IOU_3D = _operator(
    "box_iou_3d",
    7,
    ("a", "b"),
    (Output("out", _shape, "like_out"),),
    reference=_overlaps,
    edges=(32, 256),
)
BOX_IOU_3D_BACKWARD = _backward("box_iou_3d", 7)
BOX_IOU_ROTATED_BACKWARD = _backward("box_iou_rotated", 5)
