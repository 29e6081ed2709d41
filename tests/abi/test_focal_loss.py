import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness.backends import on_devices, per_backend
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.layouts import packed, transposed
from harness.library import assert_refused, lib
from harness.operators import name_of
from harness.operators.focal_loss import FOCAL_LOSS, FOCAL_LOSS_BACKWARD, classified
from harness.values import REALS

each_pass = pytest.mark.parametrize("operator", [FOCAL_LOSS, FOCAL_LOSS_BACKWARD], ids=name_of)
each_dtype = pytest.mark.parametrize("dtype", REALS, ids=name_of)


def check(run, operator, arguments):
    result = run(operator, arguments)
    operator.compare(result, operator.reference(arguments))
    return result[operator.outputs[0].name]


def in_both_roles(logits, **changes):
    """Each logit in its target's column, and in another."""
    arguments = classified(len(logits), 2, logits.dtype, labels=lib.INB_ZERO_BASED, weight=None)
    both = np.stack([logits, logits], axis=1)
    targets = np.zeros(len(logits), np.int32)
    return (
        arguments | {"logits": both, "targets": targets, "grad_loss": np.ones_like(both)} | changes
    )


@each_pass
@pytest.mark.parametrize("gamma", [0, 0.1, 1, 2, 3.3, 50, 1e6])
@pytest.mark.parametrize("dtype", [np.float32, np.float64], ids=name_of)
def test_logits_of_every_size(run, operator, dtype, gamma):
    count = per_backend(cpu=20_000, sim=500, gpu=20_000)
    sizes = np.concatenate([np.linspace(0, 20, count), np.geomspace(1e-9, 2000, count), [3e38]])
    check(run, operator, in_both_roles(np.concatenate([sizes, -sizes]).astype(dtype), gamma=gamma))


@each_pass
@pytest.mark.parametrize("dtype", [np.float16, bfloat16], ids=name_of)
def test_every_half_precision_logit(run, operator, dtype):
    logits = np.arange(0, 2**16, per_backend(cpu=1, sim=8, gpu=1), dtype=np.uint16).view(dtype)
    check(run, operator, in_both_roles(logits))


@each_dtype
@pytest.mark.parametrize("gamma", [0, 2, 0.5])
def test_infinite_logits_give_the_limits(run, dtype, gamma):
    arguments = in_both_roles(np.array([np.inf, -np.inf, np.nan], dtype), gamma=gamma)
    loss, gradient = (check(run, op, arguments) for op in (FOCAL_LOSS, FOCAL_LOSS_BACKWARD))
    np.testing.assert_array_equal(np.float32(loss), [[0, np.inf], [np.inf, 0], [np.nan] * 2])
    np.testing.assert_array_equal(np.float32(gradient), [[0, 0.75], [-0.25, 0], [np.nan] * 2])


@each_pass
@each_dtype
@pytest.mark.parametrize("classes", [1, 2, 3, 7, 8, 9, 80, 91])
def test_pieces_that_span_rows(run, operator, dtype, classes):
    check(run, operator, classified(67, classes, dtype))


@on_devices
@pytest.mark.parametrize(("layout", "rows"), [(packed, 61_001), (transposed, 15_301)], ids=name_of)
def test_threads_that_take_several_steps(backend, layout, rows):
    arguments = classified(rows, 69)
    arguments["logits"] = layout(arguments["logits"])
    with Invocation(backend, FOCAL_LOSS_BACKWARD, arguments) as invocation:
        assert_same(invocation.run(), run_on_cpu(FOCAL_LOSS_BACKWARD, arguments))


@pytest.mark.parametrize(
    ("labels", "targets", "rows", "warnings"),
    [
        (lib.INB_ZERO_BASED, [0, 1, 2], [[2, 6], [15, 5], [3, 3]], 0),
        (lib.INB_ZERO_BASED, [-1], [[np.nan] * 2], lib.INB_WARN_OUT_OF_RANGE),
        (lib.INB_ZERO_BASED, [3, 2**32, -(2**63)], [[np.nan] * 2] * 3, lib.INB_WARN_OUT_OF_RANGE),
        (lib.INB_ONE_BASED, [1, 2, 0, -1, -(2**63)], [[2, 6], [15, 5], [3, 3], [0, 0], [0, 0]], 0),
        (
            lib.INB_ONE_BASED,
            [3, 2**32 + 1, 2**63 - 1],
            [[np.nan] * 2] * 3,
            lib.INB_WARN_OUT_OF_RANGE,
        ),
    ],
)
def test_what_each_target_means(run, labels, targets, rows, warnings):
    """At a logit of 0, `rows` is the loss in sixteenths of ln 2."""
    arguments = classified(len(targets), 2, labels=labels, weight=np.float32([2, 5]))
    arguments["logits"][:], arguments["targets"][:] = 0, targets
    result = run(FOCAL_LOSS, arguments)
    np.testing.assert_allclose(result["loss"], np.multiply(rows, np.log(2) / 16), rtol=5e-6)
    assert result["warnings"] == warnings


@each_pass
@each_dtype
def test_an_ignored_row_is_zero_whatever_its_logits(run, operator, dtype):
    arguments = classified(9, 3, dtype, targets=np.int32([-1, 2, -7] * 3), gamma=0.0)
    ignored = arguments["targets"] < 0
    arguments["logits"][ignored] = np.nan, np.inf, 5
    out = check(run, operator, arguments)
    assert (out[ignored] == 0).all() and (out[~ignored] != 0).all()


@each_dtype
def test_one_upstream_value_for_all(run, dtype):
    arguments = classified(67, 11, dtype)
    for_all = np.broadcast_to(np.array(0.375, dtype), (67, 11))
    expected = run(FOCAL_LOSS_BACKWARD, arguments | {"grad_loss": packed(for_all)})
    assert_same(run(FOCAL_LOSS_BACKWARD, arguments | {"grad_loss": for_all}), expected)


@pytest.mark.parametrize("gamma", [0, 0.5, 2, 3.3])
def test_the_gradient_is_the_slope_of_the_loss(run, gamma):
    arguments, step = classified(50, 5, np.float64, gamma=gamma), 1e-5
    above, below = (
        run(FOCAL_LOSS, arguments | {"logits": arguments["logits"] + shift})["loss"]
        for shift in (step, -step)
    )
    expected = (above - below) / (2 * step) * arguments["grad_loss"]
    gradient = run(FOCAL_LOSS_BACKWARD, arguments)["grad_logits"]
    np.testing.assert_allclose(gradient, expected, rtol=1e-8)


@each_pass
@pytest.mark.parametrize(
    ("argument", "field", "value", "status", "message"),
    [
        ("options", "labels", 2, "INVALID_ARGUMENT", "labels is 2"),
        *(("options", "gamma", v, "INVALID_ARGUMENT", "gamma is") for v in (-1, 2e6, np.nan)),
        *(("options", "alpha", v, "INVALID_ARGUMENT", "alpha is") for v in (-1, 1.5, np.nan)),
        ("targets", "shape", [40], "SHAPE", r"targets.*must be \[41\]"),
        ("targets", "dtype", lib.INB_F32, "DTYPE", "targets.*i32 or i64"),
        ("weight", "shape", [6], "SHAPE", r"weight.*must be \[7\]"),
        ("logits", "dtype", lib.INB_F16, "DTYPE", "loss has dtype f32; it must be f16"),
        ("out", "shape", [41, 6], "SHAPE", r"must be \[41, 7\]"),
    ],
)
def test_refusals(backend, operator, argument, field, value, status, message):
    with Invocation(backend, operator, operator.example()) as invocation:
        others = {
            "options": invocation.options,
            "out": invocation.tensors[operator.outputs[0].name],
        }
        setattr((invocation.tensors | others)[argument], field, value)
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
