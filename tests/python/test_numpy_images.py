"""Pyramids and letterbox on NumPy arrays."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import inbounds
from inbounds import Status

RNG = np.random.default_rng(0)
IMAGE = RNG.integers(0, 256, (45, 80, 3), np.uint8)
MEAN, STD = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])


@pytest.mark.parametrize("index", [np.s_[..., 0], np.s_[...], np.s_[None]], ids=str)
def test_pyramids_equal_opencv(index):
    assert_array_equal(inbounds.pyr_down(IMAGE[index]), cv2.pyrDown(IMAGE)[index])
    assert_array_equal(inbounds.pyr_up(IMAGE[index]), cv2.pyrUp(IMAGE)[index])


def test_letterbox_is_the_usual_opencv_recipe():
    images = [IMAGE, IMAGE.transpose(1, 0, 2), IMAGE[:9, :11]]
    options = {"fill": 114, "mean": MEAN, "std": STD, "swap_red_blue": True}
    batch, placements = inbounds.letterbox(images, (64, 96), **options)
    assert (batch.shape, batch.dtype) == ((3, 3, 64, 96), np.float32)
    for image, planes, placement in zip(images, batch, placements):
        ratio = min(64 / image.shape[0], 96 / image.shape[1])
        height, width = (round(side * ratio) for side in image.shape[:2])
        top, left = (64 - height) // 2, (96 - width) // 2
        margins = top, 64 - height - top, left, 96 - width - left
        padded = cv2.copyMakeBorder(
            cv2.resize(image, (width, height)), *margins, cv2.BORDER_CONSTANT, value=(114,) * 3
        )
        assert_allclose(
            planes.transpose(1, 2, 0) * STD + MEAN, padded[..., ::-1], atol=1.001, rtol=0
        )
        assert_allclose(
            placement, [width / image.shape[1], height / image.shape[0], left, top], 1e-7
        )


def test_a_box_maps_back():
    image = np.zeros((300, 500), np.uint8)
    image[90:210, 100:350] = 255
    batch, ((scale_x, scale_y, left, top),) = inbounds.letterbox(image, (64, 64), antialias=True)
    rows, columns = np.nonzero(batch[0, 0] > 127)
    assert_allclose((np.array([rows.min(), rows.max() + 1]) - top) / scale_y, [90, 210], atol=4)
    assert_allclose(
        (np.array([columns.min(), columns.max() + 1]) - left) / scale_x, [100, 350], atol=4
    )


def test_letterbox_interleaved_into_out():
    out = np.empty((2, 50, 90, 3), np.uint8)
    options = {"fit": "corner", "enlarge": False, "planar": False, "fill": (1, 2, 3)}
    assert inbounds.letterbox(np.stack([IMAGE] * 2), (50, 90), out=out, **options)[0] is out
    expected = np.full_like(out, (1, 2, 3))
    expected[:, :45, :80] = IMAGE
    assert_array_equal(out, expected)


def test_a_batch_of_none():
    batch, placements = inbounds.letterbox(IMAGE[None][:0], (8, 8), dtype=np.float16)
    assert (batch.shape, batch.dtype, placements.shape) == ((0, 3, 8, 8), np.float16, (0, 4))


@pytest.mark.parametrize(
    ("images", "options", "status", "message"),
    [
        ([], {}, Status.INVALID_ARGUMENT, "empty list"),
        ([IMAGE, None], {}, Status.INVALID_ARGUMENT, "images is a NoneType"),
        ([IMAGE, IMAGE[..., :2]], {}, Status.SHAPE, "at index 1"),
        ([IMAGE, np.float32(IMAGE)], {}, Status.DTYPE, "at index 1"),
        (np.zeros((4, 4, 5), np.uint8), {}, Status.SHAPE, "5 channels"),
        (IMAGE[..., 0], {"swap_red_blue": True}, Status.INVALID_ARGUMENT, "3 or 4 channels"),
        (IMAGE, {"mean": (1, 2)}, Status.INVALID_ARGUMENT, "mean"),
        (IMAGE, {"std": 0}, Status.INVALID_ARGUMENT, "std"),
        (IMAGE, {"fit": "inside"}, Status.INVALID_ARGUMENT, "fit"),
        (IMAGE, {"dtype": "no such type"}, Status.DTYPE, "dtype"),
        (IMAGE, {"dtype": "f4,,"}, Status.DTYPE, "dtype"),
        (IMAGE, {"dtype": np.float64}, Status.DTYPE, "out"),
        (IMAGE, {"out": np.empty((1, 8, 8, 3), np.float32)}, Status.SHAPE, "out"),
    ],
)
def test_letterbox_misuse(images, options, status, message):
    with pytest.raises(inbounds.Error, match=message) as caught:
        inbounds.letterbox(images, (8, 8), **options)
    assert caught.value.status == status
