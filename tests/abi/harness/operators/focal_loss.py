"""Sigmoid focal loss and its gradient."""

import functools

import numpy as np
from ml_dtypes import bfloat16

from references.focal_loss import focal_loss

from ..description import Operator, Output
from ..library import lib
from ..values import REALS, indices, perhaps, plant_floats, plant_integers


def classified(rows, classes, dtype=np.float32, seed=0, **changes):
    """Arguments for either pass."""
    rng = np.random.default_rng(seed)
    return {
        "logits": rng.normal(-1, 5, (rows, classes)).astype(dtype),
        "targets": rng.integers(-1, classes + 1, rows),
        "weight": rng.uniform(0.5, 2, classes).astype(np.float32),
        "grad_loss": rng.normal(0, 1, (rows, classes)).astype(dtype),
        "labels": lib.INB_ONE_BASED,
        "gamma": 2.0,
        "alpha": 0.25,
    } | changes


def _generate(size, rng):
    shape = rng.permutation([size, rng.integers(1, 12)])
    arguments = classified(*shape, REALS[rng.integers(4)], rng.integers(2**32))
    return arguments | {
        "targets": indices(arguments["targets"], rng),
        "weight": perhaps(arguments["weight"].astype(REALS[rng.integers(4)]), rng),
        "labels": int(rng.choice([lib.INB_ZERO_BASED, lib.INB_ONE_BASED])),
        "gamma": float(rng.choice([2, 2, 0, 0.5, 1.7, 5])),
        "alpha": float(rng.choice([0.25, 0.1, 0.9])),
        "has_ignore_index": int(rng.random() < 0.6),
        "ignore_index": int(rng.choice([-1, -1, -1, 0, 1, shape[1]])),
    }


def _spoil(arguments, rng):
    plant_floats(arguments["logits"], rng)
    plant_integers(arguments["targets"], rng)


def _error_bound(exact, dtype, gamma):
    """As in docs/operators/boxes/focal_loss.md."""
    squared, other, floor = (5e-14, 1e-12, 1e-300) if dtype == np.float64 else (1.5e-6, 3e-5, 1e-35)
    return np.where(np.isinf(exact), 0, (squared if gamma == 2 else other) * abs(exact) + floor)


@np.errstate(all="ignore")
def _result(name, arguments):
    """The output is the exact values and their bounds."""
    logits, targets, gamma, alpha, weight = (
        arguments[name] for name in ("logits", "targets", "gamma", "alpha", "weight")
    )
    one_based = arguments["labels"] == lib.INB_ONE_BASED
    ignored = arguments["ignore_index"] if arguments.get("has_ignore_index") else None
    # An infinite logit gives the limit, which these have reached.
    finite = np.nan_to_num(logits.astype(np.float64), nan=np.nan, posinf=1e300, neginf=-1e300)
    loss, slope = focal_loss(finite, targets, gamma, alpha, weight, one_based, ignored)
    loss[np.isinf(logits) & (loss > 1e200)] = np.inf
    values = loss if name == "loss" else slope * arguments["grad_loss"].astype(np.float64)
    strays = (targets > logits.shape[1]) | ((targets < 0) & (not one_based))
    strays &= targets != ignored
    warnings = lib.INB_WARN_OUT_OF_RANGE if logits.size and strays.any() else 0
    return {name: (values, _error_bound(values, logits.dtype, gamma)), "warnings": warnings}


@np.errstate(all="ignore")
def assert_close(actual, expected):
    """Rounding to the dtype keeps order, so it is applied to both ends of the allowed range."""
    (name,) = expected.keys() - {"warnings"}
    out, (exact, slack) = actual[name], expected[name]
    assert (out.shape, actual["warnings"]) == (exact.shape, expected["warnings"])
    least, most = ((exact + side * slack).astype(np.float64).astype(out.dtype) for side in (-1, 1))
    right = np.where(np.isnan(exact), np.isnan(out), (least <= out) & (out <= most))
    assert right.all(), (np.argwhere(~right), out[~right], exact[~right])


def _operator(name, inputs, output):
    large = functools.partial(functools.partial, classified, 3001)
    return Operator(
        name,
        ("logits", "targets", "weight", *inputs),
        (Output(output, lambda arguments, _: arguments["logits"].shape, "logits"),),
        functools.partial(classified, 41, 7),
        generate=_generate,
        spoil=_spoil,
        reference=functools.partial(_result, output),
        # A piece, and a block of elements or of pieces.
        edges=(8, 256, 1024),
        limited=(("logits", 0), ("logits", 1)),
        compare=assert_close,
        optional=("weight",),
        routes={
            "f32": large(80, gamma=1.5),
            "f16": large(91, np.float16),
            "bf16": large(3, bfloat16, gamma=0.5),
            "f64": large(20, np.float64, gamma=3.0),
        },
    )


FOCAL_LOSS = _operator("sigmoid_focal_loss", (), "loss")
FOCAL_LOSS_BACKWARD = _operator("sigmoid_focal_loss_backward", ("grad_loss",), "grad_logits")
