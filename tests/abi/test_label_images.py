"""Nearest sampling copies the dtypes that cannot be blended, as in MouseLand/cellpose 937.

The expected labels are NumPy's indexing, at the pixels that the references or OpenCV pick.
"""

import cv2
import numpy as np
import pytest

from harness import layouts
from harness.invocation import Invocation, assert_refuses
from harness.library import lib
from harness.operators import name_of
from harness.operators.convert import CONVERT, convert_arguments
from harness.operators.image import (
    LETTERBOX,
    PYRAMID,
    RESIZE,
    exact_fill,
    letterbox_arguments,
    method,
)
from harness.operators.warp import REMAP, WARP, remap_arguments, warp_arguments
from harness.simulator import Simulator
from references import resize as resize_reference
from references import warp as warp_reference

# For each dtype, labels that f32 would change, if it has any.
FILLS = {
    np.bool_: np.int64([1, 0, 1]),
    np.int8: np.int64([-128, 127, -1]),
    np.int32: np.int64([2**24 + 1, -(2**31), -1]),
    np.uint32: np.uint64([2**24 + 1, 2**32 - 1, 0x7F800001]),
    np.int64: np.int64([2**53 + 1, -(2**63), -1]),
    np.uint64: np.uint64([2**53 + 1, 2**64 - 1, 2**63]),
    np.float64: np.float64([0.1, -0.0, np.nan]),
}
UNCHANGED = {"mean": [0] * 4, "std": [1] * 4, "fill": [0] * 4}
SHIFT = [[1, 0, 2], [0, 1, 1]]
each_dtype = pytest.mark.parametrize("dtype", FILLS, ids=name_of)
each_layout = pytest.mark.parametrize(
    "layout", [layouts.packed, layouts.planar, layouts.flipped, layouts.misaligned], ids=name_of
)


def labels(shape, dtype):
    """Random bits, with words that would be -0, an infinity or a signalling NaN as an f32."""
    rng = np.random.default_rng(0)
    if dtype is np.bool_:
        return rng.random(shape) < 0.5
    image = rng.integers(0, 256, (*shape, np.dtype(dtype).itemsize), np.uint8).view(dtype)[..., 0]
    if image.itemsize >= 4:
        special = [2**24 + 1, 0x80000000, 0x7F800000, 0x7F800001, 0xFFFFFFFF, 1]
        words = image.reshape(-1).view(np.uint32)
        words[::3] = np.resize(np.uint32(special), len(words[::3]))
    return image


def assert_same_bytes(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    as_bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(as_bits), expected.view(as_bits))


def positions(height, width):
    return np.arange(height * width, dtype=np.float32).reshape(height, width)


def picked(image, where):
    """The pixels of [H, W, ...] at positions in the order of its rows."""
    return image[np.unravel_index(where.astype(np.int64), image.shape[:2])]


@each_dtype
@each_layout
@pytest.mark.parametrize("size", [(7, 10), (40, 150)], ids=str)
@pytest.mark.parametrize("channels", [1, 3, 7])
def test_resize_picks_opencvs_pixels(run, dtype, layout, size, channels):
    image = labels((23, 71, channels), dtype)
    where = cv2.resize(positions(23, 71), size[::-1], interpolation=cv2.INTER_NEAREST)
    arguments = {"image": layout(image), "out_size": size} | method("nearest")
    assert_same_bytes(run(RESIZE, arguments, layout=layout)["out"], picked(image, where))


@each_dtype
@pytest.mark.parametrize("interpolation", ["nearest", "nearest_exact"])
@pytest.mark.parametrize("convention", ["opencv_cuda", "pytorch", "pillow"])
def test_a_batch_is_resized_in_each_convention(run, dtype, interpolation, convention):
    images, how = labels((2, 19, 33, 1), dtype), (interpolation, convention, True)
    where = resize_reference.resize(positions(19, 33), (30, 11), *how).values
    out = run(RESIZE, {"image": images, "out_size": (30, 11)} | method(*how))["out"]
    assert_same_bytes(out, np.stack([picked(image, where) for image in images]))


@each_dtype
@pytest.mark.parametrize(("shape", "size"), [((3000, 2), (2, 3000)), ((1, 1), (3, 5))], ids=str)
def test_extreme_ratios(run, dtype, shape, size):
    image = labels(shape, dtype)
    where = resize_reference.resize(positions(*shape), size, "nearest").values
    out = run(RESIZE, {"image": image, "out_size": size} | method("nearest"))["out"]
    assert_same_bytes(out, picked(image, where))


@pytest.mark.backends("sim")
@pytest.mark.parametrize(("layout", "launches"), [(layouts.packed, 1), (layouts.planar, 4)])
def test_packed_labels_take_one_launch(backend, layout, launches):
    arguments = {"image": layout(labels((9, 9, 3), np.int64)), "out_size": (5, 5)}
    with Invocation(backend, RESIZE, arguments | method("nearest"), layout=layout) as invocation:
        simulator = Simulator()
        before = simulator.launches()
        invocation.run()
        assert simulator.launches() - before == launches


@each_dtype
@each_layout
@pytest.mark.parametrize("channels", [1, 3, 7])
def test_a_shift_pads_with_the_exact_fill(run, dtype, layout, channels):
    images, fill = labels((2, 6, 9, channels), dtype), np.resize(FILLS[dtype], channels)
    expected = np.full((2, 8, 12, channels), fill.astype(dtype))
    expected[:, 1:7, 2:11] = images
    arguments = warp_arguments(layout(images), SHIFT, (8, 12), lib.INB_NEAREST) | exact_fill(fill)
    assert_same_bytes(run(WARP, arguments, layout=layout)["out"], expected)


@each_dtype
@pytest.mark.parametrize("border", range(5))
def test_remap_with_each_border(run, dtype, border):
    image, fill = labels((5, 7), dtype), FILLS[dtype][0]
    x, y = np.meshgrid(np.arange(-70, 90) / 4, np.arange(-20, 30) / 2)
    where = warp_reference.sample(positions(5, 7)[..., None], x, y, lib.INB_NEAREST, border, 35)
    expected = np.append(image, fill.astype(dtype))[where[..., 0].astype(np.int64)]
    arguments = remap_arguments(image, x, y, lib.INB_NEAREST, border=border) | exact_fill(fill)
    assert_same_bytes(run(REMAP, arguments)["out"], expected)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.float64], ids=name_of)
def test_the_four_fills_of_the_options_repeat(run, dtype):
    arguments = warp_arguments(labels((1, 1, 6), dtype), SHIFT, (1, 1), lib.INB_NEAREST)
    out = run(WARP, arguments | {"fill": [-1, 2, -100, 4]})["out"]
    assert_same_bytes(out, dtype([[[-1, 2, -100, 4, -1, 2]]]))


@each_dtype
@pytest.mark.parametrize("source", [layouts.packed, layouts.planar], ids=name_of)
@pytest.mark.parametrize("target", [layouts.packed, layouts.transposed], ids=name_of)
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_letterbox(run, dtype, source, target, channels):
    images, fill = labels((2, 10, 40, channels), dtype), FILLS[dtype][:channels]
    swaps = channels == 3
    expected = np.full((2, 9, 20, channels), fill.astype(dtype))
    expected[:, 2:7] = images[:, ::2, ::2, :: -1 if swaps else 1]
    options = UNCHANGED | method("nearest") | exact_fill(fill) | {"swap_red_blue": swaps}
    arguments = letterbox_arguments(source(images), (9, 20), dtype, **options)
    result = run(LETTERBOX, arguments, layout=target)
    assert_same_bytes(result["out"], expected)
    assert result["placements"].tolist() == [[0.5, 0.5, 0, 2]] * 2


@pytest.mark.parametrize("dtype", [np.bool_, np.uint32, np.uint64], ids=name_of)
@pytest.mark.parametrize("layout", [layouts.packed, layouts.sliced], ids=name_of)
def test_convert_copies_under_a_mask_of_bool(run, dtype, layout):
    source, mask = labels((9, 10), dtype), labels((9, 10), np.bool_)
    assert_same_bytes(run(CONVERT, convert_arguments(layout(source)))["out"], source)
    if dtype is not np.bool_:
        arguments = convert_arguments(layout(source), mask=mask)
        assert_same_bytes(run(CONVERT, arguments)["out"], CONVERT.reference(arguments)["out"])


@each_dtype
def test_labels_are_never_blended(backend, dtype):
    image = labels((4, 4), dtype)
    for operator, arguments in [
        (RESIZE, {"image": image, "out_size": (4, 4)} | method("linear")),
        (RESIZE, {"image": image, "out_size": (2, 2)} | method("area")),
        (PYRAMID, {"image": image, "direction": lib.INB_PYRAMID_UP}),
        (LETTERBOX, letterbox_arguments(image, (4, 4), dtype, **UNCHANGED)),
        (WARP, warp_arguments(image, SHIFT, (4, 4), lib.INB_LINEAR)),
        (REMAP, remap_arguments(image, [[0]], [[0]], lib.INB_CUBIC)),
    ]:
        assert_refuses(backend, operator, arguments, "DTYPE", "only nearest")


@pytest.mark.parametrize(
    ("dtype", "changes", "status", "message"),
    [
        (np.float32, {}, "DTYPE", "out.*i64"),
        (np.int64, {"mean": [1] * 4}, "INVALID_ARGUMENT", "only copied"),
        (np.int64, {"std": [2] * 4}, "INVALID_ARGUMENT", "only copied"),
        (np.int64, {"fill": [0.5] * 4}, "INVALID_ARGUMENT", "holds exactly"),
    ],
)
def test_letterbox_never_changes_a_label(backend, dtype, changes, status, message):
    options = UNCHANGED | method("nearest") | changes
    arguments = letterbox_arguments(labels((4, 4), np.int64), (4, 4), dtype, **options)
    assert_refuses(backend, LETTERBOX, arguments, status, message)


@pytest.mark.parametrize("dtype", [np.bool_, np.uint32, np.uint64], ids=name_of)
def test_convert_has_no_arithmetic_for_some_dtypes(backend, dtype):
    image = labels((4, 4), dtype)
    for arguments in (
        convert_arguments(image, np.float64),
        convert_arguments(image, scaling=(2, 0)),
        convert_arguments(np.zeros(4), dtype),
    ):
        assert_refuses(backend, CONVERT, arguments, "DTYPE", "not scaled or converted")
