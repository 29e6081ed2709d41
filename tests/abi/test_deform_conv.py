"""Deformable convolution on values that round, and on reported inputs."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

from harness.backends import per_backend
from harness.invocation import Invocation
from harness.library import assert_refused
from harness.operators.deform_conv import (
    DEFORM_CONV,
    DEFORM_CONV_BACKWARD,
    convolving,
    exact_results,
)

TENSORS = "input", "offsets", "weight", "mask", "bias"


def normal(rng, shape):
    return rng.normal(size=shape)


def results_of(backend, arguments, **how):
    results = {}
    for operator in DEFORM_CONV, DEFORM_CONV_BACKWARD:
        with Invocation(backend, operator, arguments, **how) as invocation:
            results |= invocation.run()
        assert results.pop("warnings") == 0
    return results


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16, np.float64])
def test_results_are_within_their_bound(backend, dtype):
    """As in docs/operators/sampling/deform_conv.md. Offsets in 64ths give exact positions."""
    shape = per_backend(cpu=(2, 64, 20, 24), sim=(1, 24, 6, 7), gpu=(2, 256, 20, 24))
    arguments = convolving(shape, 40, groups=(1, 2), dtype=dtype, draw=normal)
    arguments["offsets"] = (np.round(np.float64(arguments["offsets"]) * 64) / 64).astype(dtype)
    sizes = {name: abs(arguments[name]) for name in ("input", "weight", "mask", "bias", "grad_out")}
    exact, magnitudes = exact_results(arguments), exact_results(arguments | sizes)
    # A slope is a difference of two corners, each at most the largest value.
    flat = exact_results(arguments | sizes | {"offsets": np.zeros_like(arguments["offsets"])})
    magnitudes["grad_offsets"] = 2 * np.float64(sizes["mask"]).max() * flat["grad_mask"].max()
    # A sample that is near a tie may be rounded to the dtype the other way.
    relative = {8: 2.0**-48, 4: 2.0**-20, 2: float(finfo(dtype).eps) / 4}[np.dtype(dtype).itemsize]
    for name, actual in results_of(backend, arguments).items():
        precision = finfo(actual.dtype)
        rounding = abs(exact[name]) * float(precision.eps) / 2 + float(precision.smallest_subnormal)
        error = abs(np.float64(actual) - exact[name])
        assert (error <= relative * magnitudes[name] + rounding).all(), name


def test_the_gradient_of_the_bias_is_summed_in_f64(backend):
    arguments = convolving((1, 1, 3, 65), 2)
    arguments["grad_out"][:] = 0
    arguments["grad_out"][0, :, 0, ::32] = [3e38, 3e38, -3e38], [1e8, 1, -1e8]
    assert results_of(backend, arguments)["grad_bias"].tolist() == [np.float32(3e38), 1]


def test_gradients_are_the_slopes_of_the_result(backend):
    geometry = {"stride": (2, 1), "dilation": (1, 2), "padding": (1, 2)}
    arguments = convolving((2, 6, 5, 4), 4, (3, 2), (2, 3), np.float64, draw=normal, **geometry)
    results, rng = results_of(backend, arguments), np.random.default_rng(1)
    for name in TENSORS:
        step = rng.normal(0, 1e-7, arguments[name].shape)
        after, before = (
            results_of(backend, arguments | {name: arguments[name] + side * step})["out"]
            for side in (1, -1)
        )
        change = ((after - before) * arguments["grad_out"]).sum() / 2
        assert change == pytest.approx((results[f"grad_{name}"] * step).sum(), rel=1e-6)


def ones(shape, kernel, **options):
    arguments = convolving(shape, 1, kernel, **options) | {"mask": None, "bias": None}
    for name in "input", "weight", "grad_out", "offsets":
        arguments[name][...] = name != "offsets"
    return arguments


def test_unequal_padding(backend):
    out = results_of(backend, ones((1, 1, 6, 4), (5, 1), padding=(2, 0)))["out"]
    assert out[0, 0].T.tolist() == [[3, 4, 5, 5, 4, 3]] * 4


def test_any_batch(backend):
    out = results_of(backend, ones((65, 1, 1, 1), (3, 3)))["out"]
    assert out.ravel().tolist() == [1] * 65


@pytest.mark.parametrize(("open_border", "slope"), [(0, 1), (1, 0)])
def test_the_slope_at_one_pixel_outside(backend, open_border, slope):
    results = results_of(
        backend, ones((1, 1, 1, 1), (3, 1), padding=(1, 0), open_border=open_border)
    )
    assert results["grad_offsets"].ravel().tolist()[0] == slope


@pytest.mark.parametrize("shape", [(0, 4, 3, 3), (2, 0, 3, 3), (2, 4, 0, 3), (2, 4, 0, 0)])
@pytest.mark.parametrize("outputs", [0, 3])
@pytest.mark.parametrize("padding", [0, 2])
def test_empty_tensors(backend, shape, outputs, padding):
    arguments = convolving(shape, outputs, padding=(padding, padding))
    exact = exact_results(arguments)
    for name, actual in results_of(backend, arguments).items():
        np.testing.assert_array_equal(actual, exact[name], name)


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"stride": (0, 1)}, "INVALID_ARGUMENT", r"stride is \[0, 1\]"),
        ({"padding": (1, -1)}, "INVALID_ARGUMENT", "padding"),
        ({"dilation": (1, 2)}, "SHAPE", r"must be the output's, which are \[5, 3\]"),
        ({"weight": np.ones((2, 3, 3, 3), np.float32)}, "SHAPE", "whole number of groups"),
        ({"weight": np.ones((2, 4, 2, 2), np.float32)}, "SHAPE", r"D must be 2 \* 2 \* 2"),
        ({"weight": np.ones((2, 4, 3, 3))}, "DTYPE", "weight has dtype f64"),
    ],
)
def test_refusals(backend, changes, status, message):
    with Invocation(backend, DEFORM_CONV, convolving((1, 4, 5, 5), 2)) as invocation:
        invocation.arguments = invocation.arguments | changes
        if "weight" in changes:
            invocation.place("weight", changes["weight"], with_values=True)
        invocation.describe()
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
