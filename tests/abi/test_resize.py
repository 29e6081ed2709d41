import functools

import numpy as np
import pytest

from harness import layouts
from harness.backends import at_full_speed
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import check, descriptor, lib, sized
from harness.operators import name_of
from harness.operators.image import PIXELS, PYRAMID, RESIZE, method, noise, resize_result

# One for each kernel. Lanczos reaches its own when an image grows, and the last when one shrinks.
TUNED = {
    "two_taps": ("linear",),
    "four_taps": ("cubic",),
    "six_taps": ("lanczos", "pillow"),
    "eight_taps": ("lanczos",),
    "wide": ("cubic", "pillow"),
}
each_tuned_filter = pytest.mark.parametrize("how", TUNED.values(), ids=TUNED)
each_interpolation = pytest.mark.parametrize("interpolation", ["nearest", "linear"])
each_dtype = pytest.mark.parametrize("dtype", [np.uint8, np.float32])


def size_id(size):
    return "x".join(map(str, size))


def arguments_for(image, size, *how):
    return {"image": image, "out_size": size} | method(*how)


def assert_matches_reference(run, image, size, *how, **way):
    arguments = arguments_for(image, size, *how)
    out = run(RESIZE, arguments, **way)["out"]
    resize_result(arguments)["out"].assert_stored_in(out)
    return out


@each_tuned_filter
@pytest.mark.parametrize(
    ("source", "size"),
    [
        ((1, 1), (5, 7)),
        ((9, 1), (1, 9)),
        ((23, 31), (23, 31)),
        ((19, 53), (71, 201)),
        ((51, 387), (33, 257)),
        ((301, 19), (70, 40)),
        ((40, 941), (10, 70)),
    ],
    ids=size_id,
)
@pytest.mark.parametrize(
    ("dtype", "channels"),
    [*((np.uint8, c) for c in range(1, 6)), (np.float32, 1), (np.float32, 3), (np.int16, 2)],
)
def test_sizes(run, source, size, dtype, channels, how):
    assert_matches_reference(run, noise((*source, channels), dtype), size, *how)


@each_tuned_filter
@pytest.mark.parametrize("dtype", PIXELS, ids=name_of)
@pytest.mark.parametrize("shape", [(31, 43), (3, 31, 43, 3), (31, 13, 67)], ids=size_id)
def test_types_and_ranks(run, shape, dtype, how):
    assert_matches_reference(run, noise(shape, dtype), (8, 9), *how)


@each_tuned_filter
@pytest.mark.parametrize("shape", [(25, 9, 9, 3), (25, 290, 3, 3)], ids=["up", "down"])
def test_the_highest_bands(run, shape, how):
    """Only a large batch leaves each job many rows."""
    assert_matches_reference(run, noise(shape, np.uint8), (131, 2), *how)


def test_the_highest_band_of_eight_taps(run):
    """There are as many images as the blocks that an H100 holds."""
    assert_matches_reference(run, noise((396, 40, 2, 3), np.uint8), (256, 1), "lanczos")


@pytest.mark.parametrize("dtype", PIXELS, ids=name_of)
@pytest.mark.parametrize("how", [("nearest",), ("linear",), ("linear", "pillow")], ids=str)
@pytest.mark.parametrize("size", [(7, 2), (8, 8), (9, 11), (33, 5)], ids=size_id)
def test_two_taps_without_staging(run, size, how, dtype):
    """A strong shrink of packed rows, and an enlargement of rows that are not packed."""
    shrunk = noise((2, 7 * size[0] + 1, 9 * size[1], 3), dtype)
    assert_matches_reference(run, shrunk, size, *how)
    assert_matches_reference(run, noise((2, 5, 2, 3), dtype)[:, :, ::-1], size, *how)


@at_full_speed
@pytest.mark.parametrize("channels", [1, 3])
def test_an_f32_output_that_is_large_enough_to_stage(run, channels):
    assert_matches_reference(run, noise((731, 1201, channels), np.float32), (1001, 1103))


@pytest.mark.parametrize("how", [("cubic",), ("area",), ("lanczos", "pillow")], ids=str)
@pytest.mark.parametrize("channels", [1, 5, 33])
@pytest.mark.parametrize(("height", "rows"), [(31, 2), (33, 1), (97, 33), (700, 35)], ids=str)
def test_windows_across_chunks_of_rows(run, height, rows, channels, how):
    """Mirrored rows take the general kernel, whose windows overlap, abut or lie apart."""
    image = noise((height, 40, channels), np.uint8)[:, ::-1]
    out = assert_matches_reference(run, image, (rows, 2), *how)
    assert_same(run_on_cpu(RESIZE, arguments_for(image, (rows, 2), *how)), {"out": out})


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32], ids=name_of)
@pytest.mark.parametrize("how", [("area",), ("lanczos", "opencv", True)], ids=lambda how: how[0])
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((5, 700, 3), (2, 3)),
        ((700, 5, 2), (3, 2)),
        ((70, 300, 6), (9, 2)),
        ((2, 9000), (1, 1)),
        ((3, 600), (600, 2)),
        ((600, 3), (2, 600)),
        ((2500, 3), (2, 2500)),
        ((20_000, 2), (1, 1)),
        ((3, 127), (2, 1)),
        ((3, 128), (2, 1)),
        ((3, 129), (2, 1)),
    ],
    ids=size_id,
)
def test_long_windows(run, shape, size, how, dtype):
    assert_matches_reference(run, noise(shape, dtype), size, *how)


@pytest.mark.parametrize("value", [np.finfo(np.float32).max, 1e28, 2e-38, 1e-42])
def test_a_long_window_of_extreme_values_keeps_them(run, value):
    image = np.full((2, 5000), value, np.float32)
    out = run(RESIZE, arguments_for(image, (1, 7), "linear", "pillow"))["out"]
    np.testing.assert_allclose(out, image[:1, :7], rtol=1e-6, atol=1.5e-45)


@pytest.mark.parametrize("width", [53_698_816, 2**26])
def test_one_column_of_a_very_wide_image(backend, width):
    """Its tile spans the whole width, which must not all be prefetched."""
    with Invocation(
        backend, RESIZE, arguments_for(noise((1, 1), np.uint8), (4, 1), "cubic")
    ) as call:
        call.place("image", np.full((1, width), 7, np.uint8), with_values=True)
        call.describe()
        call.tensors["image"].shape[0], call.tensors["image"].strides[0] = 16, 0
        assert (call.run()["out"] == 7).all()


def test_a_short_filter_goes_down_first_into_a_very_wide_row(run):
    assert_matches_reference(run, noise((60, 1), np.float32), (1, 100_000), "area", "pytorch")


@pytest.mark.backends("cpu", "gpu")
@pytest.mark.parametrize("flip", [1, -1], ids=["tall_to_wide", "wide_to_tall"])
def test_opposite_extremes_take_linear_time(run, flip):
    """In the wrong order, the first pass would make 2^36 values."""
    image = np.full((2**18, 1)[::flip], 3, np.float32)
    out = run(RESIZE, arguments_for(image, (1, 2**18)[::flip], "linear", "pillow"))["out"]
    assert (out == 3).all()


@each_tuned_filter
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("offset", [1, 2, 7, 15])
@pytest.mark.parametrize("size", [(3, 15), (13, 210)], ids=["down", "up"])
def test_odd_offsets_and_pitches_on_both_sides(run, channels, offset, size, how):
    image = noise((10, 70, channels), np.uint8)
    view = layouts.pitched(image, offset, offset // 2)
    layout = functools.partial(layouts.pitched, offset=16 - offset, padding=offset // 3)
    result = run(RESIZE, arguments_for(view, size, *how), layout=layout, guard=0)
    assert_same(result, run_on_cpu(RESIZE, arguments_for(image, size, *how)))


@each_tuned_filter
@pytest.mark.parametrize("dtype", [np.uint8, np.float16], ids=name_of)
@pytest.mark.parametrize("offset", [0, 5])
@pytest.mark.parametrize("width", [3, 301])
def test_rows_that_align_alike(run, width, offset, dtype, how):
    """A pitch of whole 16-byte pieces has a copying loop of its own."""
    image = noise((45, width, 3), dtype)
    view = layouts.pitched(image, offset, -3 * width % 16)
    result = run(RESIZE, arguments_for(view, (23, 170), *how), guard=0)
    assert_same(result, run_on_cpu(RESIZE, arguments_for(image, (23, 170), *how)))


@each_tuned_filter
@each_dtype
@pytest.mark.parametrize("source", [layouts.packed, layouts.planar], ids=name_of)
@pytest.mark.parametrize("target", [layouts.packed, layouts.planar], ids=name_of)
def test_planar_batches(run, source, target, dtype, how):
    image = noise((2, 15, 41, 3), dtype)
    out = assert_matches_reference(run, source(image), (22, 10), *how, layout=target)
    assert_same(run_on_cpu(RESIZE, arguments_for(image, (22, 10), *how)), {"out": out})


@pytest.mark.parametrize("interpolation", ["linear", "area"])
@pytest.mark.parametrize("channels", range(1, 6))
def test_halving_gives_the_rounded_mean_of_four(run, channels, interpolation):
    image = noise((2, 14, 74, channels), np.uint8)
    sums = image.reshape(2, 7, 2, 37, 2, channels).sum((2, 4))
    assert_same(run(RESIZE, arguments_for(image, (7, 37), interpolation)), {"out": (sums + 2) // 4})


def test_each_channel_is_as_if_resized_alone(run):
    chroma = noise((4, 4, 2), np.uint8)
    out = run(RESIZE, arguments_for(chroma, (2, 2)))["out"]
    for c in range(2):
        assert_same(run(RESIZE, arguments_for(chroma[..., c], (2, 2))), {"out": out[..., c]})


@pytest.mark.parametrize("dtype", [np.float16, np.float32], ids=name_of)
@pytest.mark.parametrize("convention", ["opencv", "opencv_cuda", "pytorch", "pillow"])
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "area", "lanczos"])
def test_equal_sizes_copy_even_odd_values(run, interpolation, convention, dtype):
    image = noise((9, 11, 3), dtype)
    image[4, 2:6, 1] = np.nan, np.inf, -0.0, -np.inf
    out = run(RESIZE, arguments_for(image, (9, 11), interpolation, convention))
    assert_same(out, {"out": image})


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 2), (4, 5, 3), (2, 41, 270, 3)], ids=size_id)
@pytest.mark.parametrize("direction", [lib.INB_PYRAMID_DOWN, lib.INB_PYRAMID_UP])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32], ids=name_of)
def test_pyramids(run, dtype, direction, shape):
    arguments = {"image": noise(shape, dtype), "direction": direction}
    PYRAMID.compare(run(PYRAMID, arguments), PYRAMID.reference(arguments))


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("offset", [0, 1, 2, 3])
@pytest.mark.parametrize("shape", [(3, 3), (4, 11), (35, 240), (66, 251), (5, 489)], ids=size_id)
def test_a_step_down_of_bytes_is_exact(run, shape, offset, channels):
    image = noise((*shape, channels), np.uint8)
    image[-3:, -9:] = 255
    padded, weights = (
        np.pad(image.astype(int), [(2, 2), (2, 2), (0, 0)], "reflect"),
        [1, 4, 6, 4, 1],
    )
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))[::2, ::2]
    view = layouts.pitched(image, offset, offset // 2)
    layout = functools.partial(layouts.pitched, offset=offset * 3, padding=offset % 2)
    out = run(PYRAMID, {"image": view, "direction": lib.INB_PYRAMID_DOWN}, layout=layout, guard=0)
    np.testing.assert_array_equal(out["out"], (windows @ weights @ weights + 128) // 256)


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


@pytest.mark.parametrize(
    ("convention", "halved", "doubled"),
    [
        ("opencv", [5, 25], [0, 2.5, 7.5, 12.5, 17.5, 22.5, 27.5, 30]),
        ("opencv_cuda", [0, 20], [0, 5, 10, 15, 20, 25, 30, 30]),
        ("pillow", [50 / 7, 160 / 7], [0, 2.5, 7.5, 12.5, 17.5, 22.5, 27.5, 30]),
        ("pytorch_align_corners", [0, 30], np.linspace(0, 30, 8)),
    ],
)
def test_where_each_convention_samples(run, convention, halved, doubled):
    ramp = np.float32([[0, 10, 20, 30]])
    for expected in (halved, doubled):
        out = run(RESIZE, arguments_for(ramp, (1, len(expected)), "linear", convention))["out"]
        np.testing.assert_allclose(out[0], expected, rtol=3e-7)


@at_full_speed
@pytest.mark.long
@pytest.mark.parametrize("convention", ["opencv", "opencv_cuda", "pytorch"])
def test_positions_stay_exact_past_what_f32_can_count(run, convention):
    length = 2**24 + 1001
    row = noise((1, 2 * length // 3), np.uint8)
    d = np.arange(length - 5000, length)
    out = run(RESIZE, arguments_for(row, (1, length), "linear", convention))["out"][0, d]
    position = (
        (d + 0.5) * row.size / length - 0.5
        if convention != "opencv_cuda"
        else d * row.size / length
    )
    assert np.abs(out - np.interp(position, np.arange(row.size), row[0])).max() < 0.501
    picked = run(RESIZE, arguments_for(row, (1, length), "nearest", convention))["out"][0, d]
    np.testing.assert_array_equal(picked, row[0, d * row.size // length])


@pytest.mark.parametrize(
    ("convention", "pick"), [("opencv", 6), ("opencv_cuda", 7), ("pytorch", 7)]
)
def test_nearest_breaks_ties_as_each_library_does(run, convention, pick):
    ramp = np.arange(14, dtype=np.uint8)[None]
    assert run(RESIZE, arguments_for(ramp, (1, 18), "nearest", convention))["out"][0, 9] == pick


@pytest.mark.parametrize("how", [("linear",), ("area",), ("cubic", "pytorch", True)], ids=str)
@pytest.mark.parametrize(
    ("side", "size"),
    [(941, (10, 10)), pytest.param(4096, (1, 1), marks=at_full_speed), (3, (40, 50))],
)
def test_ones_stay_ones(run, side, size, how):
    assert (
        run(RESIZE, arguments_for(np.full((side, side), 255, np.uint8), size, *how))["out"] == 255
    ).all()
    ones = run(RESIZE, arguments_for(np.ones((side, side), np.float32), size, *how))["out"]
    np.testing.assert_allclose(ones, 1, rtol=3e-6)


@each_tuned_filter
@each_dtype
@pytest.mark.parametrize("guard", [0, 256], ids=["flush_with_its_allocation", "amid_nan"])
def test_nothing_past_the_image_is_read(run, dtype, guard, how):
    image = noise((7, 5, 3), dtype)
    for height in range(1, 24):
        assert_matches_reference(run, image, (height, 24 - height), *how, guard=guard)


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
