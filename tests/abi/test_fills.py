"""The fill of a warp or a letterbox is one that the image's dtype can hold, or it is refused."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness.invocation import assert_refuses, assert_same
from harness.library import lib
from harness.operators import name_of
from harness.operators.image import LETTERBOX, exact_fill, letterbox_arguments
from harness.operators.warp import REMAP, WARP, remap_arguments, warp_arguments

UNSCALED = {"mean": [0] * 4, "std": [1] * 4}


def only_border(operator, dtype, channels=1):
    """Arguments whose first pixel is the fill."""
    image = np.zeros((1, 3, channels), dtype)
    if operator is WARP:
        return warp_arguments(image, [[1, 0, 5], [0, 1, 0]], (1, 1), lib.INB_NEAREST)
    if operator is REMAP:
        return remap_arguments(image, [[-5]], [[0]], lib.INB_NEAREST)
    return letterbox_arguments(image, (3, 3), dtype, interpolation=lib.INB_NEAREST, **UNSCALED)


each_operator = pytest.mark.parametrize("operator", [WARP, REMAP, LETTERBOX], ids=name_of)


@each_operator
@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        (np.uint8, -1),
        (np.uint8, 256),
        (np.uint8, np.nan),
        (np.uint16, -100),
        (np.int16, 32768),
        (np.float16, 1e5),
        (np.bool_, 2),
        (np.int8, 255),
        (np.int32, 0.5),
        (np.int32, np.inf),
        (np.uint32, -1),
        (np.int64, np.nan),
    ],
)
def test_a_fill_that_the_dtype_would_change_is_refused(backend, operator, dtype, fill):
    for given in ({"fill": [fill] * 4}, exact_fill(np.float64(fill))):
        arguments = only_border(operator, dtype) | given
        assert_refuses(backend, operator, arguments, "INVALID_ARGUMENT", "the fill is")


@each_operator
@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        (np.float32, np.float64(1e39)),
        (np.int32, np.int64(2**31)),
        (np.int64, np.uint64(2**63)),
        (np.int64, np.float64(2**63)),
        (np.uint64, np.int64(-1)),
        (np.float64, np.int64(2**53 + 1)),
    ],
)
def test_an_exact_fill_beyond_the_dtype_is_refused(backend, operator, dtype, fill):
    arguments = only_border(operator, dtype) | exact_fill(fill)
    assert_refuses(backend, operator, arguments, "INVALID_ARGUMENT", "the fill is")


@each_operator
def test_a_label_that_f32_may_have_rounded_needs_the_exact_fill(backend, run, operator):
    arguments = only_border(operator, np.int32)
    assert run(operator, arguments | {"fill": [2**24 - 1]})["out"].flat[0] == 2**24 - 1
    rounded = arguments | {"fill": [2**24 + 1]}
    assert_refuses(backend, operator, rounded, "INVALID_ARGUMENT", "use options.exact_fill")


@each_operator
@pytest.mark.parametrize(
    ("dtype", "fill", "stored"),
    [
        (np.uint8, 255.4, 255),
        (np.uint8, -0.4, 0),
        (np.int16, -32768, -32768),
        (np.float16, 65504, 65504),
        (np.float16, -np.inf, -np.inf),
        (bfloat16, 257, 256),
        (np.float32, np.nan, np.nan),
    ],
)
def test_a_pixels_fill_is_rounded(run, operator, dtype, fill, stored):
    for given in ({"fill": [fill] * 4}, exact_fill(np.float64(fill))):
        out = run(operator, only_border(operator, dtype) | given)["out"]
        assert_same({"first": out.flat[0]}, {"first": dtype(stored)})


@pytest.mark.parametrize("dtype", [np.uint8, np.float32], ids=name_of)
@pytest.mark.parametrize("fill", [[1, 2, 3, 4, 1, 2, 3, 4, 1, 9, 8], [5] * 9, range(13)], ids=str)
def test_an_exact_fill_for_each_of_many_channels(run, dtype, fill):
    arguments = only_border(WARP, dtype, len(fill)) | exact_fill(np.int64(fill))
    assert run(WARP, arguments)["out"].ravel().tolist() == list(fill)


def test_a_fill_that_is_never_read_is_not_checked(run):
    arguments = only_border(WARP, np.uint8) | {"fill": [-1], "border": lib.INB_BORDER_REPLICATE}
    assert run(WARP, arguments)["out"].item() == 0
    assert run(WARP, only_border(WARP, np.uint8) | {"fill": [7, -1]})["out"].item() == 7


def test_padding_may_leave_the_images_range_if_the_output_holds_it(run):
    arguments = only_border(LETTERBOX, np.uint8) | {"like": np.float32(0), "fill": [-1]}
    assert run(LETTERBOX, arguments)["out"].ravel().tolist() == [-1] * 3 + [0] * 3 + [-1] * 3


@each_operator
@pytest.mark.parametrize(
    ("fill", "status", "message"),
    [
        (np.float32(1), "DTYPE", "exact_fill.*i64 or u64 or f64"),
        (np.int64([1, 2]), "SHAPE", r"exact_fill.*\[3\]"),
        (np.int64([[1, 2, 3]]), "SHAPE", "exact_fill"),
    ],
)
def test_a_wrong_exact_fill(backend, operator, fill, status, message):
    arguments = only_border(operator, np.int32, 3) | exact_fill(fill)
    assert_refuses(backend, operator, arguments, status, message)


@each_operator
def test_the_exact_fill_is_on_the_host(backend, operator):
    arguments = only_border(operator, np.int32) | exact_fill(np.int64(1))
    arguments["exact_fill"].memory = lib.INB_DEVICE
    assert_refuses(backend, operator, arguments, "MEMORY_KIND", "exact_fill")


@pytest.mark.parametrize("operator", [WARP, REMAP], ids=name_of)
def test_fills_are_only_for_pixels_and_alone(backend, operator):
    fills = {"fills": np.float32([1])}
    for arguments in (
        only_border(operator, np.int32) | fills,
        only_border(operator, np.uint8) | fills | exact_fill(np.int64(1)),
    ):
        assert_refuses(backend, operator, arguments, "INVALID_ARGUMENT", "fills must be null")
