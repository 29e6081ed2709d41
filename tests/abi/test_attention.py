"""Deformable attention on values that round, on crowded pixels, and on reported inputs."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

from harness.backends import per_backend
from harness.invocation import Invocation, run
from harness.library import assert_refused
from harness.operators.attention import ATTENTION, ATTENTION_BACKWARD, INPUTS, attending
from references import attention as reference

each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16, np.float64])


def normal(rng, shape):
    return rng.normal(size=shape)


def results_of(backend, arguments):
    results = {}
    for operator in ATTENTION, ATTENTION_BACKWARD:
        with Invocation(backend, operator, arguments) as invocation:
            results |= invocation.run()
        assert results.pop("warnings") == 0
    return results


def ones(images=1, queries=1, shape=(2, 2), location=(0.5, 0.5), dtype=np.float32):
    arguments = attending(queries, [shape], dtype, images=images, heads=1, points=1, channels=4)
    for name in "values", "weights", "grad_out":
        arguments[name][...] = 1
    return arguments | {
        "locations": np.broadcast_to(np.float32(location), (images, queries, 1, 1, 1, 2))
    }


@each_dtype
@pytest.mark.parametrize("queries", [None, 40], ids=["encoder", "decoder"])
def test_results_are_within_their_bound(backend, dtype, queries):
    """As in docs/operators/sampling/attention.md. Power-of-two sides give exact positions."""
    shapes = (
        [(8, 16), (4, 4), (1, 2)]
        if per_backend(cpu=0, sim=1, gpu=0)
        else [(32, 64), (8, 8), (1, 2)]
    )
    arguments = attending(queries, shapes, dtype, draw=normal, channels=32, images=1)
    arguments["locations"] = np.float32(
        np.round(np.float64(arguments["locations"]) * 2**16) / 2**16
    )
    given = [arguments[name] for name in (*INPUTS, "grad_out")]
    exact = reference.attention(*given)
    magnitudes = reference.attention(abs(given[0]), *given[1:4], *map(abs, given[4:]))
    # A slope is a difference, whose terms are at most those of the largest value.
    largest = abs(np.float64(given[0])).max() * abs(np.float64(given[5])).sum(-1)
    lengths = np.array(shapes)[:, None, ::-1]
    magnitudes["grad_locations"] = (
        2 * (largest[..., None, None] * abs(np.float64(given[4])))[..., None] * lengths
    )
    for name, actual in results_of(backend, arguments).items():
        precision, relative = finfo(actual.dtype), 2.0 ** (-48 if dtype == np.float64 else -20)
        rounding = abs(exact[name]) * float(precision.eps) / 2 + float(precision.smallest_subnormal)
        assert (
            abs(np.float64(actual) - exact[name]) <= relative * magnitudes[name] + rounding
        ).all(), name


def test_gradients_are_the_slopes_of_the_result(backend):
    arguments = attending(5, dtype=np.float64, draw=normal)
    results, rng = results_of(backend, arguments), np.random.default_rng(1)
    for name in "values", "locations", "weights":
        step = rng.normal(0, 1e-7, arguments[name].shape)
        after, before = (
            results_of(backend, arguments | {name: arguments[name] + side * step})["out"]
            for side in (1, -1)
        )
        change = ((after - before) * arguments["grad_out"]).sum() / 2
        assert change == pytest.approx((results[f"grad_{name}"] * step).sum(), rel=1e-6)


@each_dtype
def test_many_queries_of_one_pixel_repeat_to_the_bit(backend, dtype):
    queries = per_backend(cpu=100_000, sim=9_000 if dtype == np.float32 else 300, gpu=100_000)
    arguments = ones(queries=queries, dtype=dtype)
    arguments["grad_out"] = normal(np.random.default_rng(0), (1, queries, 1, 4)).astype(dtype)
    runs = [
        results_of(backend, arguments)["grad_values"]
        for _ in range(per_backend(cpu=2, sim=2, gpu=20))
    ]
    assert len({each.tobytes() for each in runs}) == 1
    exact = np.float64(arguments["grad_out"]).sum(1, keepdims=True) / 4
    tolerance = {"rtol": float(finfo(dtype).eps), "atol": 1e-8 * queries}
    np.testing.assert_allclose(
        np.float64(runs[0]), np.broadcast_to(exact, runs[0].shape), **tolerance
    )


def test_planes_whose_lists_share_their_low_bits_stay_apart(backend):
    """Enough samples for the radix sort, which orders them by only those bits."""
    for pixels in (254, 255, 256):
        arguments = attending(
            per_backend(cpu=100, sim=400, gpu=20_000), [(1, pixels)], channels=1, points=5
        )
        run_result = run(backend, ATTENTION_BACKWARD, arguments)
        ATTENTION_BACKWARD.compare(run_result, ATTENTION_BACKWARD.reference(arguments))


def test_any_batch(backend):
    assert results_of(backend, ones(images=65))["out"].ravel().tolist() == [1] * 65 * 4


def test_f32_locations_are_not_narrowed_to_the_values(backend):
    arguments = ones(shape=(1, 200), location=(0.7575, 0.5), dtype=bfloat16)
    arguments["values"][:, np.arange(200) != 151] = 0
    assert np.float32(results_of(backend, arguments)["out"]).ravel().tolist() == [1] * 4


@pytest.mark.parametrize(("open_border", "slope"), [(0, 8), (1, 0)])
def test_the_slope_at_one_pixel_outside(backend, open_border, slope):
    results = results_of(backend, ones(location=(-0.25, 0.5)) | {"open_border": open_border})
    assert not results["out"].any() and results["grad_locations"].ravel().tolist() == [slope, 0]


@pytest.mark.parametrize("name", ["locations", "weights"])
def test_f64_is_not_narrowed(backend, name):
    for operator in ATTENTION, ATTENTION_BACKWARD:
        with Invocation(backend, operator, ones()) as invocation:
            invocation.place(name, np.float64(invocation.arguments[name]), with_values=True)
            invocation.describe()
            assert_refused(invocation.submit(), "DTYPE", f"{name} has dtype f64")
