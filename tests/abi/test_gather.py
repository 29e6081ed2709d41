"""Weighted gathers that are large enough for staging, for whole warps, and for the tiled sort."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness.backends import per_backend
from harness.invocation import run
from harness.operators.gather import GATHER, GATHER_BACKWARD, gathering

DTYPES = np.float32, np.float16, bfloat16


def check(backend, operator, arguments):
    operator.compare(run(backend, operator, arguments), operator.reference(arguments))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("terms", "index_dtype"), [(1, np.int32), (3, np.int64), (3, np.int32)])
def test_staged_features(backend, dtype, terms, index_dtype):
    arguments = gathering(700, 4001, 23, terms, 3, dtype)
    arguments["indices"] = arguments["indices"].astype(index_dtype)
    arguments["weights"] = None if terms == 1 else np.float32(arguments["weights"])
    arguments["indices"][1, 5], arguments["indices"][2, 4000, 0] = -1, 700
    arguments["features"][0, 22, 3], arguments["features"][0, 1] = np.nan, -0.0
    check(backend, GATHER, arguments)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [96, 200])
def test_a_warp_for_each_point(backend, dtype, channels):
    check(backend, GATHER_BACKWARD, gathering(19, 330, channels, dtype=dtype))


@pytest.mark.parametrize(("points", "items", "terms"), [(200, 3, 3), (3000, 6, 2), (70_000, 1, 8)])
def test_terms_sorted_by_tiles(backend, points, items, terms):
    """Their keys have one, two and three bytes, and each item's last tile is not full."""
    rows = per_backend(cpu=3000, sim=3000, gpu=70_000)
    check(backend, GATHER_BACKWARD, gathering(points, rows, 2, terms, items))


@pytest.mark.parametrize("channels", [4, 128])
def test_a_sum_that_underflows_keeps_its_sign(backend, channels):
    arguments = gathering(2, 17, channels, 1, 1)
    arguments["indices"][0, :, 0] = np.arange(17) % 2
    arguments["weights"][:], arguments["grad_out"][:] = 1e-30, -1e-30
    assert np.signbit(run(backend, GATHER_BACKWARD, arguments)["grad_features"]).all()
