"""The harness notices what it is there to notice."""

import numpy as np
import pytest

from harness.invocation import Invocation, assert_same
from harness.layouts import sliced
from harness.operators.nms import NMS


@pytest.mark.parametrize(
    ("name", "offset"),
    [("keep", -1), ("keep", 8), ("keep", 149 * 16), ("boxes", 0), ("count", 8)],
    ids=["before", "in_a_gap", "past_the_count", "in_an_input", "after"],
)
def test_a_stray_write_is_caught(backend, name, offset):
    with Invocation(backend, NMS, NMS.example(), layout=sliced) as invocation:
        invocation.run()
        mirror = invocation.mirrors[name]
        address = mirror.address + mirror.offset + offset
        backend.write(address, ~backend.read(address, 1))
        with pytest.raises(AssertionError, match=f"{name}: stray writes"):
            invocation.result()


def test_floats_are_compared_by_their_bits():
    assert_same({"x": np.float32([np.nan])}, {"x": -np.float32([np.nan])})
    with pytest.raises(AssertionError, match="the bits of x"):
        assert_same({"x": np.float32([0.0])}, {"x": np.float32([-0.0])})
