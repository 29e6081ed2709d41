"""The warps and remap against their definitions, and a device against the CPU path's bits."""

import functools

import numpy as np
import pytest

from harness import layouts
from harness.backends import at_full_speed
from harness.invocation import assert_same, run_on_cpu
from harness.library import check, ffi, lib
from harness.operators import name_of
from harness.operators.warp import (
    LIKE_MAPS,
    PIXELS,
    REMAP,
    WARP,
    WARP_MAPS,
    assert_close_pixels,
    byte_noise,
    remap_arguments,
    transform_of,
    turn,
    warp_arguments,
)
from references import warp as reference

INTERPOLATIONS = {"nearest": lib.INB_NEAREST, "linear": lib.INB_LINEAR, "cubic": lib.INB_CUBIC}
BORDERS = ("CONSTANT", "REPLICATE", "REFLECT", "WRAP", "REFLECT_101")
each_interpolation = pytest.mark.parametrize(
    "interpolation", INTERPOLATIONS.values(), ids=INTERPOLATIONS
)
each_border = pytest.mark.parametrize(
    "border", [getattr(lib, f"INB_BORDER_{name}") for name in BORDERS], ids=BORDERS
)
# Between them they stage whole tiles, halves and quarters, and fall back to gathering.
MATRICES = {
    "turn": turn(0.2, 1, (-9, 14)),
    "steep": turn(1.5, 1.1, (-5, 120)),
    "enlarge": turn(-0.7, 3, (10, -90)),
    "halve": turn(0.1, 0.5, (3, 4)),
    "shrink": turn(0.1, 0.6, (3, 4)),
    "tenth": turn(0.3, 0.1, (30, 20)),
    "tilt": turn(0.2, 1, (-9, 14), (1e-3, 2e-3)),
    "horizon": turn(0.1, 1, (0, 0), (0.013, 0.004)),
}
each_matrix = pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)


def built_maps(run, matrix, size):
    return run(WARP_MAPS, transform_of(matrix) | LIKE_MAPS | {"map_shape": size})


@each_interpolation
@each_matrix
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_warp_is_remap_of_its_maps(run, matrix, channels, interpolation):
    image, size = byte_noise((110, 141, channels), np.uint8), (70, 133)
    style = {"fill": [7, 80, 160, 240], "border": (channels + interpolation) % 5}
    maps = built_maps(run, matrix, size)
    arguments = remap_arguments(image, maps["map_x"], maps["map_y"], interpolation, **style)
    remapped = run(REMAP, arguments)
    assert_close_pixels(remapped, REMAP.reference(arguments))
    assert_same(run(WARP, warp_arguments(image, matrix, size, interpolation, **style)), remapped)


@pytest.mark.parametrize("name", ["turn", "steep", "enlarge", "tenth", "tilt"])
def test_points_are_within_the_documented_bound(run, name):
    matrix, size = MATRICES[name], (150, 230)
    maps, exact = built_maps(run, matrix, size), reference.points(matrix, size)
    y, x = np.indices(size)
    inverse = reference.to_source(matrix, False)
    terms = [a * x + b * y + c for a, b, c in abs(inverse)]
    divisor = abs(inverse[2, 0] * x + inverse[2, 1] * y + inverse[2, 2])
    for axis, name in enumerate(("map_x", "map_y")):
        bound = 2.0**-22 * terms[axis]
        if len(matrix) == 3:
            bound = (bound + 2.0**-21 * abs(exact[axis]) * terms[2]) / divisor
        assert (abs(maps[name] - exact[axis]) <= bound).all()


@each_interpolation
@each_border
@pytest.mark.parametrize("dtype", PIXELS, ids=name_of)
@pytest.mark.parametrize("convention", [lib.INB_OPENCV, lib.INB_OPENCV_CUDA], ids=["cv", "cuda"])
def test_each_dtype_border_and_convention(run, dtype, border, interpolation, convention):
    x, y = np.meshgrid(np.arange(-70, 90) / 4, np.arange(-20, 30) / 2)
    style = {"border": border, "convention": convention, "fill": [3, 50, 200, 0]}
    arguments = remap_arguments(byte_noise((5, 7, 3), dtype), x, y, interpolation, **style)
    assert_close_pixels(run(REMAP, arguments), REMAP.reference(arguments))


@pytest.mark.parametrize(
    ("border", "row"),
    list(enumerate([[9, 9, 9, 9], [1, 1, 3, 3], [2, 1, 3, 2], [2, 3, 1, 2], [3, 2, 2, 1]])),
    ids=BORDERS,
)
def test_the_two_pixels_beyond_each_edge(run, border, row):
    arguments = remap_arguments(np.uint8([[1, 2, 3]]), [[-2, -1, 3, 4]], [[0] * 4], fill=[9])
    assert run(REMAP, arguments | {"border": border})["out"].tolist() == [row]


def test_how_each_convention_rounds_and_bends(run):
    def row(image, x, interpolation, convention):
        arguments = remap_arguments(image, [x], [[0] * len(x)], interpolation, fill=[9])
        return run(REMAP, arguments | {"convention": convention})["out"][0].tolist()

    ramp, x = np.uint8([[1, 2, 3, 4]]), [-0.9, -0.5, 0.5, 0.9, 1.5, 2.5]
    assert row(ramp, x, lib.INB_NEAREST, lib.INB_OPENCV) == [9, 1, 1, 2, 3, 3]
    assert row(ramp, x, lib.INB_NEAREST, lib.INB_OPENCV_CUDA) == [1, 1, 1, 1, 2, 3]
    spike, x = np.float32([[0, 0, 0, 32, 0, 0]]), [1.5, 2.5]
    assert row(spike, x, lib.INB_CUBIC, lib.INB_OPENCV) == [-3, 19]
    assert row(spike, x, lib.INB_CUBIC, lib.INB_OPENCV_CUDA) == [-2, 18]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16], ids=name_of)
def test_cubic_overshoot_and_fills_saturate(run, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    step = np.array([[low] * 3 + [high] * 3], dtype)
    fills = np.float32([1e9])
    arguments = remap_arguments(step, [[1.5, 3.5, 50]], [[0] * 3], lib.INB_CUBIC, fills=fills)
    assert run(REMAP, arguments)["out"].tolist() == [[low, high, high]]


def test_nearest_copies_integers_that_f32_cannot_hold(run):
    image = np.int32([[2**31 - 2, -(2**24) - 1]])
    assert_same(
        run(WARP, warp_arguments(image, np.eye(2, 3), (1, 2), lib.INB_NEAREST)), {"out": image}
    )


@each_interpolation
def test_a_whole_shift_moves_nan_without_spreading_it(run, interpolation):
    image = byte_noise((6, 9), np.float32)
    image[2, 3], image[4, 4] = np.nan, np.inf
    arguments = warp_arguments(image, [[1, 0, 2], [0, 1, 1]], (7, 11), interpolation, fill=[np.nan])
    assert_same(
        run(WARP, arguments), {"out": np.pad(image, [(1, 0), (2, 0)], constant_values=np.nan)}
    )


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("offset", [0, 1, 2, 3, 7])
@pytest.mark.parametrize("width", [1, 2, 33, 64, 99])
def test_odd_offsets_and_pitches_on_both_sides(run, channels, offset, width):
    image = byte_noise((30, 68, channels), np.uint8)
    arguments = warp_arguments(image, turn(0.1, 1.3, (-2, 1)), (21, width), border=offset % 5)
    view = layouts.pitched(image, offset, offset // 2)
    layout = functools.partial(layouts.pitched, offset=8 - offset, padding=offset // 3)
    result = run(WARP, arguments | {"image": view}, layout=layout, guard=0)
    assert_same(result, run_on_cpu(WARP, arguments))


@each_matrix
@each_border
@each_interpolation
@pytest.mark.parametrize("width", [100, 101])
def test_three_planes_give_what_packed_pixels_do(run, matrix, border, interpolation, width):
    """The planes are a multiple of four bytes apart, and their rows are or are not."""
    image = byte_noise((92, width, 3), np.uint8)
    given = {"border": border, "interpolation": interpolation, "fill": [7, 8, 9]}
    arguments = warp_arguments(image, matrix, (37, 70), **given)
    result = run(WARP, arguments | {"image": layouts.planar(image)}, layout=layouts.planar)
    assert_same(result, run_on_cpu(WARP, arguments))


@each_matrix
@each_border
@pytest.mark.parametrize(("dtype", "channels"), [("f4", 1), ("f4", 3), ("f2", 7)])
@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_warps_of_packed_reals(run, matrix, border, dtype, channels, interpolation):
    image = byte_noise((50, 61, channels), np.dtype(dtype))
    image[::7, ::9] = np.inf
    arguments = warp_arguments(
        image, matrix, (37, 70), INTERPOLATIONS[interpolation], border=border, fill=[7, 8, 9, 10]
    )
    assert_same(run(WARP, arguments), run_on_cpu(WARP, arguments))


@each_interpolation
@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (3, 4), (4, 4), (5, 6)], ids=str)
def test_quarter_steps_across_every_edge_of_a_tiny_real_image(run, shape, interpolation):
    """Some images are as large as the filter, and some are smaller."""
    matrix = [[4, 0, 16], [0, 4, 16]]
    image = byte_noise((*shape, 2), np.float32)
    arguments = warp_arguments(image, matrix, (52, 56), interpolation, fill=[-300, 500])
    WARP.compare(run(WARP, arguments, guard=0), WARP.reference(arguments))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32], ids=name_of)
@pytest.mark.parametrize("channels", [2, 3, 37, 130])
@pytest.mark.parametrize("layout", [layouts.packed, layouts.planar], ids=name_of)
def test_a_matrix_for_each_image_and_a_fill_for_each_channel(run, layout, channels, dtype):
    images, fills = byte_noise((2, 9, 12, channels), dtype), byte_noise(channels, np.float32)
    matrices = np.array([turn(0.3, 1.2, (1, 2)), turn(-2, 1, (9, 9))])
    arguments = warp_arguments(
        layout(images), np.eye(2, 3), (6, 13), matrices=matrices, fills=fills
    )
    out = run(WARP, arguments, layout=layout)["out"]
    for n, c in [(0, 0), (1, 1), (1, channels - 1)]:
        alone = warp_arguments(images[n, ..., c], matrices[n], (6, 13), fill=[fills[c]])
        assert_same(run_on_cpu(WARP, alone), {"out": out[n, ..., c]})


@pytest.mark.parametrize("height", [5, 32, 45])
def test_relative_and_interleaved_maps(run, height):
    image = byte_noise((50, 70, 3), np.uint8)
    flow = np.float32(np.random.default_rng(0).integers(-24, 24, (height, 70, 2)) / 8)
    y, x = np.indices((height, 70))
    arguments = remap_arguments(image, x + flow[..., 0], y + flow[..., 1])
    relative = arguments | {"map_x": flow[..., 0], "map_y": flow[..., 1], "relative": 1}
    assert_same(run(REMAP, relative), run_on_cpu(REMAP, arguments))


@pytest.mark.parametrize(
    ("shape", "size"),
    [((4, 4), (0, 3)), ((0, 0), (0, 0)), ((4, 4, 0), (2, 2)), ((0, 4, 4, 3), (2, 2))],
    ids=str,
)
def test_an_empty_output_does_nothing(run, shape, size):
    assert run(WARP, warp_arguments(byte_noise(shape, np.uint8), turn(1), size))["out"].size == 0


def rotation_matrix(degrees, x_shift, y_shift):
    entries = ffi.new("double[6]")
    check(lib.inb_rotation_matrix(degrees, x_shift, y_shift, entries))
    return np.reshape(list(entries), (2, 3))


@pytest.mark.parametrize("degrees", [0.001, 30, 45, 100, 200, -77, 1000])
def test_the_rotation_is_that_of_opencv_cuda(degrees):
    expected = turn(np.radians(degrees), shift=(3, -4))
    np.testing.assert_allclose(rotation_matrix(degrees, 3, -4), expected, rtol=0, atol=1e-14)


@each_interpolation
@pytest.mark.parametrize("quarters", [0, 1, 2, 3, -1, 4_000_001])
def test_quarter_turns_are_exact(run, quarters, interpolation):
    image = byte_noise((5, 8), np.float32)
    expected = np.rot90(image, quarters)
    matrix = rotation_matrix(90 * quarters, *[(0, 0), (0, 7), (7, 4), (4, 0)][quarters % 4])
    assert_same(
        run(WARP, warp_arguments(image, matrix, expected.shape, interpolation)), {"out": expected}
    )


@at_full_speed
@each_interpolation
@pytest.mark.parametrize("tilt", [None, (4e-5, 6e-5)], ids=["affine", "perspective"])
def test_1080p(run, tilt, interpolation):
    image, matrix = byte_noise((1080, 1920, 3), np.uint8), turn(0.2, 1, (-88, 201), tilt)
    out = run(WARP, warp_arguments(image, matrix, (1080, 1920), interpolation))["out"]
    x, y = (axis[::7, ::7] for axis in reference.points(matrix, (1080, 1920)))
    wrong = abs(out[::7, ::7] - reference.sample(image, x, y, interpolation)) > 0.75
    # Nearest may differ next to a tie.
    assert wrong.mean() <= (1e-3 if interpolation == lib.INB_NEAREST else 0)
