"""The warps on NumPy arrays. tests/abi checks their values in depth."""

import numpy as np
import pytest

import inbounds
from inbounds import Error, Status

IMAGE = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
SHIFT = [[1, 0, 2], [0, 1, 1]]
PADDING = [(1, 0), (2, 0), (0, 0)]
TILT = np.array([[1, 0.1, 2], [-0.2, 0.9, 1], [0.01, 0.02, 1]])
MAP = np.zeros((2, 2), np.float32)


@pytest.mark.parametrize("convert", [list, np.int64, np.float32, np.asfortranarray])
@pytest.mark.parametrize(
    ("border", "mode"),
    [
        ("constant", "constant"),
        ("replicate", "edge"),
        ("reflect", "symmetric"),
        ("wrap", "wrap"),
        ("reflect_101", "reflect"),
    ],
)
def test_a_shift_pads_as_numpy_does(convert, border, mode):
    out = inbounds.warp_affine(IMAGE, convert(SHIFT), (7, 11), border=border)
    np.testing.assert_array_equal(out, np.pad(IMAGE, PADDING, mode), strict=True)


def test_inverse_and_perspective():
    matrix = 2 * np.array([*SHIFT, [0, 0, 1]])
    out = inbounds.warp_perspective(IMAGE, matrix, (5, 7), inverse=True)
    np.testing.assert_array_equal(out, IMAGE[1:, 2:])


def test_each_interpolation_and_convention():
    def value(**options):
        spike = np.float32([[0, 0, 32, 0, 0]])
        return inbounds.remap(spike, MAP + 1.5, MAP, **options)[0, 0]

    kinds = "nearest", "linear", "cubic"
    assert [value(interpolation=kind) for kind in kinds] == [32, 16, 19]
    assert [value(interpolation=kind, convention="opencv_cuda") for kind in kinds] == [0, 16, 18]


@pytest.mark.parametrize("channels", [1, 3, 4, 6])
def test_one_fill_or_one_for_each_channel(channels):
    image, each = np.zeros((2, 2, channels), np.uint8), np.arange(channels) + 5
    for fill in (7, 7.0, np.float32(7), each, each.tolist()):
        assert (inbounds.warp_affine(image, SHIFT, (1, 1), fill=fill) == fill).all()


def test_a_matrix_for_each_image_into_a_planar_out():
    matrices = [SHIFT, [[1, 0, 0], [0, 1, 0]]]
    out = np.empty((2, 3, 6, 9), np.uint8).transpose(0, 2, 3, 1)
    assert inbounds.warp_affine(np.stack([IMAGE, IMAGE]), matrices, (6, 9), out=out) is out
    np.testing.assert_array_equal(out, [np.pad(IMAGE, PADDING)[:6, :9], IMAGE])


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("matrix", [TILT, TILT[:2].tolist(), np.stack([TILT, TILT.T])])
def test_remap_of_the_maps_is_the_warp(matrix, inverse):
    kind = "affine" if np.shape(matrix)[-2] == 2 else "perspective"
    images = np.float32([IMAGE, IMAGE[::-1]])
    maps = getattr(inbounds, f"warp_{kind}_maps")(matrix, (8, 10), inverse=inverse)
    warped = getattr(inbounds, f"warp_{kind}")(images, matrix, (8, 10), inverse=inverse)
    assert warped.any()
    np.testing.assert_array_equal(inbounds.remap(images, *maps), warped, strict=True)


def test_relative_maps():
    flow = np.broadcast_to(np.float32([2, 1]), (5, 7, 2))
    out = inbounds.remap(IMAGE, flow[..., 0], flow[..., 1], relative=True)
    np.testing.assert_array_equal(out, IMAGE[1:, 2:])


def test_a_quarter_turn():
    np.testing.assert_array_equal(inbounds.rotate(IMAGE, 90, (9, 6), shift=(0, 8)), np.rot90(IMAGE))


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"matrix": TILT}, Status.SHAPE, r"matrix.*\[2, 3\]"),
        ({"matrix": [SHIFT]}, Status.SHAPE, "matrices"),
        ({"matrix": 1}, Status.SHAPE, "matrix"),
        ({"matrix": None}, Status.INVALID_ARGUMENT, "matrix"),
        ({"matrix": [[1, 0, 0], [0, 1]]}, Status.INVALID_ARGUMENT, "matrix"),
        ({"matrix": np.eye(2, 3, dtype=complex)}, Status.INVALID_ARGUMENT, "matrix"),
        ({"matrix": [[1, 2, 0], [2, 4, 0]]}, Status.INVALID_ARGUMENT, "have an inverse"),
        ({"matrix": np.full((2, 3), np.nan), "inverse": True}, Status.INVALID_ARGUMENT, "finite"),
        ({"size": 4}, Status.INVALID_ARGUMENT, "size"),
        ({"size": (4, -1)}, Status.INVALID_ARGUMENT, "width"),
        ({"fill": (1, 2)}, Status.SHAPE, r"fill.*\[3\]"),
        ({"fill": "1"}, Status.INVALID_ARGUMENT, "fill"),
        ({"fill": 10**400}, Status.INVALID_ARGUMENT, "fill"),
        ({"border": "zeros"}, Status.INVALID_ARGUMENT, "border"),
        ({"interpolation": "area"}, Status.INVALID_ARGUMENT, "interpolation"),
        ({"convention": "torch"}, Status.INVALID_ARGUMENT, "convention"),
        ({"inverse": "no"}, Status.INVALID_ARGUMENT, "inverse"),
        ({"image": np.float64(IMAGE)}, Status.DTYPE, "image"),
        ({"image": IMAGE.ravel()}, Status.SHAPE, "image"),
        ({"out": IMAGE}, Status.OVERLAP, "out"),
        ({"out": IMAGE[1:].copy()}, Status.SHAPE, "out"),
    ],
)
def test_a_wrong_warp(changes, status, message):
    with pytest.raises(Error, match=message) as raised:
        inbounds.warp_affine(**{"image": IMAGE, "matrix": SHIFT, "size": (6, 9), **changes})
    assert raised.value.status == status


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inbounds.remap(IMAGE, MAP[0], MAP[0]), "map_x"),
        (lambda: inbounds.remap(IMAGE, MAP, MAP[1:]), "map_y"),
        (lambda: inbounds.remap(IMAGE, np.float64(MAP), MAP), "map_x.*f32"),
        (lambda: inbounds.remap(IMAGE, MAP.tolist(), MAP), "map_x is a list"),
        (lambda: inbounds.rotate(IMAGE, np.nan, (2, 2)), "degrees"),
        (lambda: inbounds.rotate(IMAGE, 5, (2, 2), shift=3), "shift"),
        (lambda: inbounds.warp_affine_maps(SHIFT, (2, 2), like="cuda"), "like"),
    ],
)
def test_other_wrong_calls(call, message):
    with pytest.raises(Error, match=message):
        call()
