import cv2
import numpy as np
import pytest

from harness import layouts
from harness.invocation import Invocation, assert_same, run
from harness.library import assert_refused
from harness.operators import name_of
from harness.operators.convert import CONVERT, DTYPES, convert_arguments, quarters


@pytest.mark.parametrize("source", DTYPES, ids=name_of)
@pytest.mark.parametrize("target", DTYPES, ids=name_of)
def test_each_pair_of_dtypes(run, source, target):
    arguments = convert_arguments(quarters((9, 33), source), target)
    with np.errstate(over="ignore"):
        assert_same(run(CONVERT, arguments), CONVERT.reference(arguments))


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (np.uint8, [0, 2, 2, 0, 0, 255, 0, 255]),
        (np.int8, [0, 2, 2, -2, 0, 127, -128, 127]),
        (np.int64, [0, 2, 2, -2, 0, 2**63 - 1, -(2**63), 2**63 - 1]),
    ],
    ids=name_of,
)
def test_integers_round_half_to_even_and_saturate(run, dtype, expected):
    source = np.array([0.5, 1.5, 2.5, -1.5, np.nan, np.inf, -1e300, 2.0**63])
    assert run(CONVERT, convert_arguments(source, dtype))["out"].tolist() == expected


def test_scaling_is_that_of_opencv(run):
    source = quarters((20, 30, 3), np.int16)
    out = run(CONVERT, convert_arguments(source, np.uint8, scaling=(0.125, 100)))["out"]
    expected = cv2.addWeighted(source, 0.125, source, 0, 100, dtype=cv2.CV_8U)
    np.testing.assert_array_equal(out, expected)


def test_equal_dtypes_keep_every_bit(run):
    for source in (np.int64([2**62 + 1, -(2**63)]), np.uint32([0x7F800001, 2**31]).view("f4")):
        assert run(CONVERT, convert_arguments(source))["out"].tobytes() == source.tobytes()


@pytest.mark.parametrize("offset", [0, 1, 2, 4])
@pytest.mark.parametrize("padding", [0, 2, 8])
def test_rows_of_every_alignment(run, offset, padding):
    image = quarters((5, 16, 3), np.uint8)
    view = layouts.pitched(image, offset, padding)
    assert_same(run(CONVERT, convert_arguments(view), guard=0), {"out": image})


def test_strides_of_zero_fill(run):
    colour = np.broadcast_to(np.float32([1, 2, 3]), (40, 50, 3))
    assert_same(run(CONVERT, convert_arguments(colour)), {"out": colour})


def test_shapes_must_agree(backend):
    with Invocation(backend, CONVERT, CONVERT.example()) as call:
        call.tensors["mask"].shape[1] -= 1
        assert_refused(call.submit(), "SHAPE", "mask.*that of out")
        call.assert_nothing_written()


@pytest.mark.parametrize("shape", [(3, 2, 4, 2, 5), (2, 3, 1, 2, 3, 2, 2, 4), (2, 2, 0, 2, 2, 2)])
def test_any_number_of_axes(backend, shape):
    rng = np.random.default_rng(0)
    source = rng.normal(size=shape).astype(np.float32)
    for view in (source, source.T[::-1]):
        np.testing.assert_array_equal(run(backend, CONVERT, convert_arguments(view))["out"], view)
