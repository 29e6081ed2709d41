import functools

import numpy as np
import pytest

from harness import layouts
from harness.backends import at_full_speed
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import address_of, check, descriptor, lib, pointer, sized
from harness.operators import name_of
from harness.operators.image import RESIZE
from references.resize import resize

INTERPOLATIONS = {"nearest": lib.INB_NEAREST, "linear": lib.INB_LINEAR}
each_interpolation = pytest.mark.parametrize("interpolation", INTERPOLATIONS)
each_dtype = pytest.mark.parametrize("dtype", [np.uint8, np.float32])
each_size = pytest.mark.parametrize(
    ("source", "size"),
    [
        ((1, 1), (1, 1)),
        ((1, 1), (5, 7)),
        ((9, 1), (1, 9)),
        ((14, 14), (18, 18)),
        ((23, 31), (23, 31)),
        ((64, 64), (32, 32)),
        ((37, 53), (71, 131)),
        ((51, 387), (33, 257)),
        ((67, 19), (15, 129)),
        ((5, 1031), (3, 1025)),
        ((301, 941), (10, 10)),
    ],
    ids=lambda size: "x".join(map(str, size)),
)


def noise(shape, dtype):
    return np.random.default_rng(0).uniform(0, 256, shape).astype(dtype)


def arguments_for(image, size, interpolation="linear"):
    return {"image": image, "out_size": size, "interpolation": INTERPOLATIONS[interpolation]}


def assert_close(out, expected, interpolation):
    """Linear is within a level for u8, and within 1e-4 of the range for f32."""
    assert out.shape == expected.shape
    linear_tolerance = 1 if out.dtype == np.uint8 else 256e-4
    error = np.abs(out.astype(np.float64) - expected).max()
    assert error <= (linear_tolerance if interpolation == "linear" else 0)


def assert_matches_reference(run, image, size, interpolation="linear", **how):
    out = run(RESIZE, arguments_for(image, size, interpolation), **how)["out"]
    assert_close(out, resize(image, size, interpolation), interpolation)
    return out


@each_interpolation
@each_size
@pytest.mark.parametrize(
    ("dtype", "channels"),
    [*((np.uint8, channels) for channels in range(1, 6)), (np.float32, 1), (np.float32, 3)],
)
def test_sizes(run, source, size, dtype, channels, interpolation):
    assert_matches_reference(run, noise((*source, channels), dtype), size, interpolation)


@pytest.mark.backends("cpu")
@each_interpolation
@each_size
@each_dtype
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,), (5,)], ids=str)
def test_the_cpu_path_agrees_with_opencv(run, source, size, dtype, channels, interpolation):
    # Devices are held to the CPU path's bits, so their machines need no OpenCV.
    import cv2

    # IPP rounds the positions of nearest pixels in its own way.
    cv2.ipp.setUseIPP(False)
    image = noise(source + channels, dtype)
    flag = getattr(cv2, f"INTER_{interpolation.upper()}")
    out = run(RESIZE, arguments_for(image, size, interpolation))["out"]
    assert_close(out, cv2.resize(image, size[::-1], interpolation=flag), interpolation)


@each_interpolation
@each_dtype
@pytest.mark.parametrize("shape", [(11, 13), (3, 11, 13, 1), (3, 11, 13, 3), (11, 13, 67)], ids=str)
def test_ranks(run, shape, dtype, interpolation):
    assert_matches_reference(run, noise(shape, dtype), (17, 9), interpolation)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("offset", [1, 2, 3, 7, 15])
@pytest.mark.parametrize("size", [(7, 45), (19, 150)], ids=["down", "up"])
def test_odd_offsets_and_pitches_on_both_sides(run, channels, offset, size):
    image = noise((10, 70, channels), np.uint8)
    view = layouts.pitched(image, offset, offset // 2)
    layout = functools.partial(layouts.pitched, offset=16 - offset, padding=offset // 3)
    result = run(RESIZE, arguments_for(view, size), layout=layout)
    assert_same(result, run_on_cpu(RESIZE, arguments_for(image, size)))


@each_interpolation
@each_dtype
@pytest.mark.parametrize("source", [layouts.packed, layouts.planar], ids=name_of)
@pytest.mark.parametrize("target", [layouts.packed, layouts.planar], ids=name_of)
def test_planar_batches(run, source, target, dtype, interpolation):
    image = noise((2, 15, 21, 3), dtype)
    out = assert_matches_reference(run, source(image), (22, 10), interpolation, layout=target)
    assert_same(run_on_cpu(RESIZE, arguments_for(image, (22, 10), interpolation)), {"out": out})


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((4, 4), (0, 3)),
        ((4, 4), (3, 0)),
        ((0, 0), (0, 0)),
        ((4, 4, 0), (2, 2)),
        ((0, 4, 4, 3), (2, 2)),
    ],
    ids=str,
)
def test_an_empty_output_does_nothing(run, shape, size):
    assert run(RESIZE, arguments_for(noise(shape, np.uint8), size))["out"].size == 0


def test_pixel_centres_are_at_half_integers(run):
    ramp = np.float32([[0, 10, 20, 30]])
    assert run(RESIZE, arguments_for(ramp, (1, 2)))["out"].tolist() == [[5, 25]]
    enlarged = [[0, 2.5, 7.5, 12.5, 17.5, 22.5, 27.5, 30]]
    assert run(RESIZE, arguments_for(ramp, (1, 8)))["out"].tolist() == enlarged


def test_nearest_breaks_ties_as_opencv_does(run):
    ramp = np.arange(14, dtype=np.uint8)[None]
    assert run(RESIZE, arguments_for(ramp, (1, 18), "nearest"))["out"][0, 9] == 6


@pytest.mark.parametrize(("side", "size"), [(941, (10, 10)), (4096, (1, 1)), (3, (40, 50))])
def test_a_white_image_stays_white(run, side, size):
    image = np.full((side, side), 255, np.uint8)
    assert (run(RESIZE, arguments_for(image, size))["out"] == 255).all()


@each_dtype
@pytest.mark.parametrize("guard", [0, 256], ids=["flush_with_its_allocation", "amid_nan"])
def test_nothing_past_the_image_is_read(run, dtype, guard):
    image = noise((7, 5, 3), dtype)
    for height in range(1, 24):
        assert_matches_reference(run, image, (height, 24 - height), guard=guard)


def test_two_regions_of_one_image_do_not_overlap(backend):
    image = noise((8, 16, 3), np.uint8)
    with Invocation(backend, RESIZE, arguments_for(image, (8, 8))) as invocation:
        left, right = invocation.tensors["image"], invocation.mirrors["image"].describe()
        left.shape[1] = right.shape[1] = 8
        right.data = pointer(address_of(left.data) + 8 * 3)
        invocation.tensors["out"] = right
        check(invocation.submit())
        after = invocation.mirrors["image"].collect("image", None)
    np.testing.assert_array_equal(after, np.tile(image[:, :8], (1, 2, 1)))


@at_full_speed
@each_interpolation
def test_1080p_to_720p(run, interpolation):
    assert_matches_reference(run, noise((1080, 1920, 3), np.uint8), (720, 1280), interpolation)


def resize_unmirrored(backend, image, out):
    """For u8 views too large to mirror, each given as address, shape and pitch."""
    image, out = (
        descriptor(address, np.dtype(np.uint8), backend.memory, shape, [pitch, 1])
        for address, shape, pitch in (image, out)
    )
    options = sized("inb_resize_options", interpolation=lib.INB_LINEAR)
    check(lib.inb_resize(image, options, out, sized("inb_call", stream=backend.stream)))


@pytest.mark.long
@at_full_speed
def test_rows_two_gibibytes_apart(backend):
    pitch, image = 2**31, noise((3, 16), np.uint8)
    address = backend.allocate(2 * pitch + 64)
    for y, row in enumerate(image):
        backend.write(address + y * pitch, np.pad(row, (0, 48)))
    resize_unmirrored(backend, (address, (3, 16), pitch), (address + 32, (3, 32), pitch))
    out = np.stack([backend.read(address + 32 + y * pitch, 32) for y in range(3)])
    assert_same(run_on_cpu(RESIZE, arguments_for(image, (3, 32))), {"out": out})


@pytest.mark.long
@pytest.mark.backends("gpu")
def test_an_output_of_over_four_gibibytes(backend):
    height, width = 65_537, 65_536
    image, out = backend.allocate(4), backend.allocate(height * width)
    backend.write(image, np.ones(4, np.uint8))
    rows = [*range(0, height, 256), height // 2 - 1, height - 2]
    for y in rows:
        backend.write(out + y * width, np.zeros(width, np.uint8))
    resize_unmirrored(backend, (image, (2, 2), 2), (out, (height, width), width))
    for y in rows:
        assert (backend.read(out + y * width, width) == 1).all(), f"row {y}"
