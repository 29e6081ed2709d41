"""The tiled products on values that round, where the harness gives them only whole numbers."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

from harness import backends
from harness.backends import Device, per_backend
from harness.invocation import Invocation, assert_same, run
from harness.library import assert_refused
from harness.operators.sparse_features import (
    SPARSE_CONV,
    SPARSE_CONV_BACKWARD_WEIGHT,
    convolving,
    exact_convolution,
)
from harness.process import in_fresh_process
from references import sparse as reference

DTYPES = np.float32, np.float16, bfloat16
each_dtype = pytest.mark.parametrize("dtype", [*DTYPES, np.float64])
NO_EPILOGUE = {"scale": None, "bias": None, "residual": None}
# With a tile of rows for each multiprocessor, the library takes all columns in one tile.
TILE_ROWS = 128
TILE_WIDTHS = 16, 32, 48, 64, 96, 128


def signed(rng, shape):
    return rng.normal(size=shape)


def positive(rng, shape):
    """Their rounding errors do not cancel if the sums are truncated."""
    return rng.uniform(0.5, 1, shape)


each_kind_of_value = pytest.mark.parametrize("values", [signed, positive])


def result_of(backend, operator, arguments):
    with Invocation(backend, operator, arguments) as invocation:
        result = invocation.run()
    assert result.pop("warnings") == 0
    (out,) = result.values()
    return out


def assert_within_bound(actual, exact, magnitudes, dtype):
    """As in docs/operators/sparse/sparse.md."""
    relative = {np.float64: 2.0**-48, np.float32: 2.0**-19}.get(dtype, 2.0**-14)
    precision = finfo(actual.dtype)
    rounding = abs(exact) * float(precision.eps) / 2 + float(precision.smallest_subnormal)
    excess = abs(actual.astype(np.float64) - exact) / (relative * magnitudes + rounding)
    assert excess.max() <= 1


@each_dtype
@each_kind_of_value
@pytest.mark.parametrize(("taps", "inputs", "outputs"), [(27, 5, 16), (27, 256, 24), (125, 6, 33)])
def test_convolution_is_within_its_bound(backend, dtype, values, taps, inputs, outputs):
    rows = per_backend(cpu=300, sim=300 if dtype == np.float64 else 20, gpu=3000)
    arguments = convolving(rows, taps, inputs, outputs, dtype, values=values, **NO_EPILOGUE)
    magnitudes = arguments | {name: abs(arguments[name]) for name in ("features", "weight")}
    out = result_of(backend, SPARSE_CONV, arguments)
    assert_within_bound(out, *(exact_convolution(it)[0] for it in (arguments, magnitudes)), dtype)


@each_dtype
@each_kind_of_value
@pytest.mark.parametrize(("taps", "inputs", "outputs"), [(27, 5, 16), (1, 40, 24)])
def test_the_weight_gradient_is_within_its_bound(backend, dtype, values, taps, inputs, outputs):
    rows = 2000 if dtype == np.float64 else per_backend(cpu=20_000, sim=2000, gpu=200_000)
    arguments = convolving(rows, taps, inputs, outputs, dtype, values=values)
    features, links, grad_out = (arguments[name] for name in SPARSE_CONV_BACKWARD_WEIGHT.inputs)
    assert_within_bound(
        result_of(backend, SPARSE_CONV_BACKWARD_WEIGHT, arguments),
        reference.weight_gradient(features, links, grad_out),
        reference.weight_gradient(abs(features), links, abs(grad_out)),
        dtype,
    )


@each_dtype
def test_a_row_has_the_same_bits_in_any_order_and_company(backend, dtype):
    arguments = convolving(per_backend(cpu=1500, sim=400, gpu=30_000), 9, 24, 70, dtype, 0, signed)
    out = result_of(backend, SPARSE_CONV, arguments)
    assert_same({"out": result_of(backend, SPARSE_CONV, arguments | {"order": None})}, {"out": out})
    few = {name: arguments[name][37:50] for name in ("links", "residual")} | {"order": None}
    assert_same({"out": result_of(backend, SPARSE_CONV, arguments | few)}, {"out": out[37:50]})


@pytest.mark.parametrize("operator", [SPARSE_CONV, SPARSE_CONV_BACKWARD_WEIGHT])
@each_dtype
def test_results_repeat_to_the_bit(backend, operator, dtype):
    arguments = convolving(per_backend(cpu=1500, sim=300, gpu=50_000), 9, 24, 20, dtype, 0, signed)
    first, second = (result_of(backend, operator, arguments) for _ in range(2))
    assert first.tobytes() == second.tobytes()


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_an_f32_weight_is_rounded_like_the_features(backend, dtype):
    arguments = convolving(50, 3, 16, 16, dtype, values=signed)
    weight = np.float32(signed(np.random.default_rng(1), arguments["weight"].shape))
    wide, narrow = (arguments | {"weight": it} for it in (weight, weight.astype(dtype)))
    assert_same(*({"out": result_of(backend, SPARSE_CONV, it)} for it in (wide, narrow)))


@pytest.mark.parametrize("name", ["weight", "scale", "bias"])
def test_f64_is_not_narrowed(backend, name):
    with Invocation(backend, SPARSE_CONV, SPARSE_CONV.example()) as invocation:
        invocation.place(name, np.float64(invocation.arguments[name]), with_values=True)
        invocation.describe()
        assert_refused(invocation.submit(), "DTYPE", f"{name} has dtype f64")


@each_dtype
def test_a_feature_that_is_not_finite_reaches_only_its_links(backend, dtype):
    arguments = convolving(200, 3, 8, 8, dtype, values=positive, **NO_EPILOGUE)
    arguments["features"][[0, 9], 2] = np.nan, np.inf
    reads = np.isin(arguments["links"], [0, 9])
    assert reads.any()
    out = result_of(backend, SPARSE_CONV, arguments)
    assert (~np.isfinite(out) == reads.any(1)[:, None]).all()
    gradient = result_of(backend, SPARSE_CONV_BACKWARD_WEIGHT, arguments)
    assert (~np.isfinite(gradient) == np.outer(reads.any(0), np.arange(8) == 2)).all()


def run_every_tile(backend, multiprocessors, dtypes=DTYPES):
    for dtype in dtypes:
        for width in TILE_WIDTHS:
            arguments = convolving(TILE_ROWS * multiprocessors - 5, 3, 24, width - 8, dtype)
            # The simulator is slow, so most tiles are left with nothing to multiply.
            if backends.NAME == "sim":
                arguments["links"][200:-50] = -1
            assert_same(run(backend, SPARSE_CONV, arguments), SPARSE_CONV.reference(arguments))
            arguments, operator = (
                convolving(500, 3, width, width - 3, dtype),
                SPARSE_CONV_BACKWARD_WEIGHT,
            )
            assert_same(run(backend, operator, arguments), operator.reference(arguments))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_tile(backend, dtype):
    run_every_tile(backend, per_backend(cpu=9, sim=3, gpu=132), [dtype])


def run_every_tile_on_a_device(multiprocessors):
    with Device() as device:
        run_every_tile(device, multiprocessors)


@pytest.mark.backends("sim")
@pytest.mark.parametrize(("profile", "multiprocessors"), [("gtx1080", 20), ("t4", 40)])
def test_every_tile_fits_the_cards_with_the_least_shared_memory(profile, multiprocessors):
    in_fresh_process(run_every_tile_on_a_device, multiprocessors, INBOUNDS_SIM_GPU=profile)


def run_every_depth(backend):
    """Taps that share a step or end within one, more steps than are planned at once, and more taps
    than are loaded at once."""
    for dtype in DTYPES:
        for taps, inputs in ((31, 3), (57, 8), (29, 12), (3, 24), (30, 40), (2, 550)):
            arguments = convolving(70, taps, inputs, 20, dtype)
            # Whole warps and warpgroups then lack taps that their block has.
            arguments["links"][:48, ::2] = arguments["links"][48:, 1::3] = -1
            for operator in (SPARSE_CONV, SPARSE_CONV_BACKWARD_WEIGHT):
                assert_same(run(backend, operator, arguments), operator.reference(arguments))


def test_every_depth(backend):
    run_every_depth(backend)


def run_every_depth_on_a_device():
    with Device() as device:
        run_every_depth(device)


@pytest.mark.backends("sim")
@pytest.mark.parametrize("profile", ["gtx1080", "rtx4090"])
def test_every_depth_without_warpgroups(profile):
    in_fresh_process(run_every_depth_on_a_device, INBOUNDS_SIM_GPU=profile)


def test_the_weight_gradient_of_more_rows_than_the_warps_list_at_once(backend):
    arguments, operator = convolving(70_001, 2, 1, 1, np.float32), SPARSE_CONV_BACKWARD_WEIGHT
    arguments["links"][np.arange(70_001) % 23 != 0] = -1
    assert_same(run(backend, operator, arguments), operator.reference(arguments))
