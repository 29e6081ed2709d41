"""The ways in which other libraries' warps fault, hang or go wrong, and this one's refusals."""

import functools

import numpy as np
import pytest

from harness import layouts
from harness.backends import at_full_speed, per_backend
from harness.invocation import Invocation, assert_refuses, assert_same, run_on_cpu
from harness.library import assert_refused, check, descriptor, ffi, lib, sized
from harness.operators import name_of
from harness.operators.warp import (
    LIKE_MAPS,
    REMAP,
    WARP,
    WARP_MAPS,
    byte_noise,
    remap_arguments,
    transform_of,
    turn,
    warp_arguments,
)
from harness.threads import race

each_interpolation = pytest.mark.parametrize(
    "interpolation", [0, 1, 2], ids=["nearest", "linear", "cubic"]
)
each_dtype = pytest.mark.parametrize("dtype", [np.uint8, np.float32], ids=name_of)
each_matrix_without_an_inverse = pytest.mark.parametrize(
    "matrix",
    [
        np.zeros((2, 3)),
        [[1, 2, 0], [2, 4, 0]],
        [[np.inf, 0, 0], [0, 1, 0]],
        [[1, 0, np.nan], [0, 1, 0]],
        [[1, 0, 0], [0, 1, 0], [1, 1, 0]],
        np.eye(3) * 1e200,
    ],
    ids=["zero", "singular", "infinite", "nan", "singular_perspective", "overflowing"],
)


@each_interpolation
@each_dtype
@pytest.mark.parametrize("shift", [5e9, -5e9, 2.0**31, 2.0**22, 3e38])
def test_a_huge_shift_gives_the_fill(run, shift, dtype, interpolation):
    """opencv_contrib 2361 and opencv 18224."""
    matrix = [[1, 0, 0], [0, 1, shift]]
    arguments = warp_arguments(
        np.ones((1, 1), dtype), matrix, (1, 1), interpolation, True, fill=[7]
    )
    assert_same(run(WARP, arguments), {"out": dtype([[7]]), "warnings": 0})


@each_interpolation
@each_dtype
@pytest.mark.parametrize(
    ("border", "above", "below"),
    # 2^30 is 4 modulo 5 and 10, and 0 modulo 8.
    [(0, 7, 7), (1, 14, 10), (2, 14, 13), (3, 14, 11), (4, 10, 10)],
)
def test_a_wild_point_counts_as_two_to_the_thirty(run, border, above, below, dtype, interpolation):
    """opencv 21042."""
    image = dtype([[10, 11, 12, 13, 14]])
    for x, value in [
        (3e9, above),
        (np.inf, above),
        (-3e9, below),
        (-np.inf, below),
        (np.nan, below),
    ]:
        arguments = remap_arguments(
            image, [[x, 2]], [[0, 0]], interpolation, border=border, fill=[7]
        )
        warnings = 0 if np.isfinite(x) else lib.INB_WARN_NOT_FINITE
        assert_same(run(REMAP, arguments), {"out": dtype([[value, 12]]), "warnings": warnings})


@each_dtype
@pytest.mark.parametrize("as_tensor", [False, True])
@each_matrix_without_an_inverse
def test_a_matrix_without_an_inverse_gives_the_fill(run, matrix, as_tensor, dtype):
    arguments = warp_arguments(byte_noise((9, 9), dtype), matrix, (40, 70), fill=[7])
    result = run(WARP, arguments | {"matrices": np.float64(matrix) if as_tensor else None})
    assert_same(result, {"out": np.full((40, 70), 7, dtype), "warnings": lib.INB_WARN_NOT_FINITE})


@each_matrix_without_an_inverse
def test_it_is_refused_on_the_host_unless_the_caller_reads_warnings(backend, run, matrix):
    warp = warp_arguments(byte_noise((2, 9, 9, 1), np.uint8), matrix, (4, 7), fill=[7])
    maps = transform_of(matrix) | LIKE_MAPS | {"map_shape": (4, 7)}
    batch = {"matrices": np.float64([np.eye(len(matrix), 3), matrix])}
    refusal = functools.partial(assert_refuses, backend, omit=["warnings"])
    for operator, arguments in [(WARP, warp), (WARP_MAPS, maps)]:
        refusal(operator, arguments, "INVALID_ARGUMENT", "the matrix gives no points")
        if backend.memory == lib.INB_HOST:
            refusal(operator, arguments | batch, "INVALID_ARGUMENT", "index 1 gives no points")
    if backend.memory == lib.INB_DEVICE:
        with Invocation(backend, WARP, warp | batch, omit=["warnings"]) as invocation:
            assert (invocation.run()["out"][1] == 7).all()
        with Invocation(backend, WARP_MAPS, maps | batch, omit=["warnings"]) as invocation:
            assert_same(run_on_cpu(WARP_MAPS, maps | batch), invocation.run())


def test_a_singular_matrix_that_needs_no_inverse_is_taken(run):
    image, onto_a_row = byte_noise((3, 4), np.uint8), [[1, 0, 0], [0, 0, 2]]
    arguments = warp_arguments(image, onto_a_row, (3, 4), inverse=True)
    assert_same(run(WARP, arguments, omit=["warnings"]), {"out": image[[2, 2, 2]]})


def test_a_side_whose_pixels_f32_cannot_all_name_is_refused(backend, run):
    def row(length):
        return np.broadcast_to(np.uint8(9), (1, length))

    last = warp_arguments(row(2**24), [[1, 0, 2**24 - 1], [0, 1, 0]], (1, 2), inverse=True)
    assert run(WARP, last)["out"].tolist() == [[9, 0]]
    for operator, arguments in [
        (WARP, last | {"image": row(2**24 + 1)}),
        (REMAP, remap_arguments(row(2**24 + 1), [[0]], [[0]], relative=1)),
    ]:
        assert_refuses(backend, operator, arguments, "TOO_LARGE", "image.*16777216")


@each_dtype
def test_a_bad_point_needs_no_warnings_word(run, dtype):
    arguments = remap_arguments(np.ones((2, 2), dtype), [[np.nan]], [[0]], fill=[7])
    assert run(REMAP, arguments, omit=["warnings"])["out"] == 7


@each_interpolation
@each_dtype
def test_a_zero_divisor_spoils_only_its_own_pixels(run, dtype, interpolation):
    # Each point is (1, 1) times (x - 4) / (x - 4).
    matrix, image = [[1, 0, -4]] * 3, np.full((4, 4), 50, dtype)
    result = run(WARP, warp_arguments(image, matrix, (20, 9), interpolation, True, fill=[7]))
    expected = np.tile([50] * 4 + [7] + [50] * 4, (20, 1))
    np.testing.assert_allclose(result["out"], expected, rtol=1e-6)
    assert result["warnings"] == lib.INB_WARN_NOT_FINITE


@pytest.mark.parametrize("x", [2**21 - 40, 2**21 + 3, -(2**21) - 30])
@each_interpolation
def test_both_sides_of_the_farthest_staged_point(run, x, interpolation):
    image = byte_noise((5, 16, 3), np.uint8)
    far, near = (
        warp_arguments(
            image, [[1, 0, at + 0.25], [0, 1, 0.5]], (20, 70), interpolation, True, border=3
        )
        for at in (x, x % 16)
    )
    assert_same(run(WARP, far), run_on_cpu(WARP, near))


def test_perspective_bands_hold_every_tap_despite_rounding(run):
    """The simulator checks each index into the staged box. These terms nearly cancel."""
    image, rng = byte_noise((40, 50), np.uint8), np.random.default_rng(0)
    for scale in 10.0 ** np.arange(-25, 26, 5):
        for horizon in (63.001, 64.5, 70, 200):
            divisor = np.array([-1, rng.normal(0, 1e-4), horizon])
            matrix = scale * (np.outer([1e3, 20, 1], divisor) + rng.normal(0, 1e-2, (3, 3)))
            run(WARP, warp_arguments(image, matrix, (9, 64), lib.INB_CUBIC, True, border=2))


@pytest.mark.parametrize("operator", [WARP, REMAP], ids=name_of)
def test_threads_keep_their_own_matrices_and_images(operator):
    """opencv 4654 and 21084."""
    y, x = np.indices((24, 40))
    cases = []
    for shift in range(8):
        image = byte_noise((24, 40, 3), np.uint8, shift)
        if operator is WARP:
            arguments = warp_arguments(image, [[1, 0, shift], [0, 1, 0]], (24, 40), border=3)
        else:
            arguments = remap_arguments(image, x - shift, y, border=3)
        cases.append((arguments, {"out": np.roll(image, shift, 1)}))
    race(operator, cases, per_backend(cpu=50, sim=3, gpu=200))


def test_a_remap_in_place_is_refused(backend):
    """opencv 19704."""
    y, x = np.indices((256, 256))
    with Invocation(backend, REMAP, remap_arguments(np.uint8(x), 255 - x, y)) as invocation:
        invocation.tensors["out"] = invocation.tensors["image"]
        assert_refused(invocation.submit(), "OVERLAP", "out.*overlaps image")
        invocation.assert_nothing_written()


@each_dtype
def test_a_slice_is_warped_as_its_copy_is(run, dtype):
    corner = byte_noise((8, 8, 3), dtype)[4:, 4:]
    arguments = warp_arguments(corner.copy(), turn(0.1, 2), (8, 8), border=1)
    assert_same(run(WARP, arguments | {"image": corner}), run_on_cpu(WARP, arguments))


@pytest.mark.parametrize(
    ("dtype", "channels"), [(np.uint8, 1), (np.uint8, 3), (np.uint8, 4), (np.float32, 3)]
)
@pytest.mark.parametrize("guard", [0, 256], ids=["flush_with_its_allocation", "amid_nan"])
def test_nothing_past_the_image_is_read(run, dtype, channels, guard):
    for width in range(1, 14):
        image = layouts.misaligned(np.full((3, width, channels), 9, dtype), width % 4)
        arguments = warp_arguments(
            image, turn(0.1, 1, (3, 3)), (9, 20), lib.INB_CUBIC, border=width % 4 + 1
        )
        np.testing.assert_allclose(run(WARP, arguments, guard=guard)["out"], 9, rtol=1e-6)


def warp_unmirrored(backend, image, out, matrix):
    """For u8 views too large to mirror, each given as address, shape and pitch."""
    image, out = (
        descriptor(address, np.dtype(np.uint8), backend.memory, shape, [pitch, 1])
        for address, shape, pitch in (image, out)
    )
    options = sized(
        "inb_warp_options", interpolation=lib.INB_LINEAR, border=1, **transform_of(matrix)
    )
    call = sized("inb_call", stream=backend.stream)
    check(lib.inb_warp(image, ffi.NULL, ffi.NULL, options, out, call))


@pytest.mark.long
@at_full_speed
def test_rows_two_gibibytes_apart(backend):
    pitch, image, matrix = 2**31, byte_noise((3, 16), np.uint8), turn(0.02, 1.5)
    address = backend.allocate(2 * pitch + 64)
    for y, row in enumerate(image):
        backend.write(address + y * pitch, np.pad(row, (0, 48)))
    warp_unmirrored(backend, (address, (3, 16), pitch), (address + 32, (3, 32), pitch), matrix)
    out = np.stack([backend.read(address + 32 + y * pitch, 32) for y in range(3)])
    assert_same(run_on_cpu(WARP, warp_arguments(image, matrix, (3, 32), border=1)), {"out": out})


@pytest.mark.parametrize(
    ("operator", "argument", "field", "value", "status", "message"),
    [
        *(
            (operator, "options", field, value, "INVALID_ARGUMENT", f"{field} is {value}")
            for operators, field, value in [
                ((WARP, REMAP), "interpolation", 3),
                ((WARP, REMAP), "border", 5),
                ((WARP, REMAP), "convention", 2),
                ((WARP, WARP_MAPS), "transform", 2),
                ((WARP, WARP_MAPS), "inverse", 16),
                ((REMAP,), "relative", -1),
                ((REMAP,), "reserved", 1),
            ]
            for operator in operators
        ),
        (WARP, "options", "transform", lib.INB_PERSPECTIVE, "SHAPE", r"matrices.*\[3, 3\]"),
        (WARP, "matrices", "dtype", lib.INB_F16, "DTYPE", "matrices.*f32 or f64"),
        (WARP, "fills", "shape", [2], "SHAPE", r"fills.*\[3\]"),
        (WARP, "image", "shape", [0, 17, 3], "SHAPE", "at least one pixel"),
        (WARP, "out", "shape", [9, 22, 2], "SHAPE", "out"),
        (REMAP, "map_x", "dtype", lib.INB_I32, "DTYPE", "map_x.*f32"),
        (REMAP, "map_y", "shape", [9, 21], "SHAPE", r"map_y.*\[9, 22\]"),
        (WARP_MAPS, "map_y", "shape", [5, 8, 22], "SHAPE", r"map_y.*\[5, 9, 22\]"),
    ],
    ids=lambda parameter: name_of(parameter) or str(parameter).replace(" ", ""),
)
def test_each_rule(backend, operator, argument, field, value, status, message):
    with Invocation(backend, operator, operator.example()) as invocation:
        setattr(invocation.tensors.get(argument, invocation.options), field, value)
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()


def test_tables_must_match_the_batch(backend):
    images, points = byte_noise((3, 4, 4, 1), np.uint8), np.zeros((3, 4, 4))
    two_matrices = warp_arguments(images, turn(0), (4, 4), matrices=np.zeros((2, 2, 3)))
    for operator, arguments, message in [
        (WARP, two_matrices, r"matrices.*\[3, 2, 3\]"),
        (REMAP, remap_arguments(images, points[:2], points[:2]), r"map_x.*\[3, 4, 4\]"),
        (REMAP, remap_arguments(images, points, points[0]), "map_y.*that of map_x"),
        (REMAP, remap_arguments(images[0], points[:1], points[:1]), r"map_x.*must be \[4, 4\]"),
    ]:
        with Invocation(backend, operator, arguments) as invocation:
            assert_refused(invocation.submit(), "SHAPE", message)


def test_a_rotation_needs_finite_numbers_and_a_place():
    entries = ffi.new("double[6]")
    assert_refused(lib.inb_rotation_matrix(np.nan, 0, 0, entries), "INVALID_ARGUMENT", "degrees")
    assert_refused(lib.inb_rotation_matrix(0, 0, np.inf, entries), "INVALID_ARGUMENT", "y_shift")
    assert_refused(lib.inb_rotation_matrix(0, 0, 0, ffi.NULL), "NULL_POINTER", "out_matrix is null")
    assert not any(entries)
