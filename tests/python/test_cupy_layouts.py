"""Channels-first images and label images on a device, as CuPy arrays and through DLPack."""

import cupy
import numpy as np
import pytest

import every_layout
import inbounds
from every_call import Producer
from every_layout import CALLS, LABELS, SHIFT, first, layout_case

each_kind = pytest.mark.parametrize(
    "convert", [cupy.asarray, lambda array: Producer(cupy.asarray(array))], ids=["cupy", "dlpack"]
)


@each_kind
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("layout", "is_batch"), [("chw", False), ("chw", True), ("hwc", True)])
def test_the_result_has_the_layout_of_the_image(name, layout, is_batch, convert):
    args, kwargs, expected = layout_case(name, layout, is_batch, convert)
    every_layout.assert_equal([first(getattr(inbounds, name)(*args, **kwargs)).get()], [expected])


@each_kind
def test_channels_first_without_a_layout_is_refused(convert):
    with pytest.raises(inbounds.Error, match='pass layout="chw"'):
        inbounds.resize(convert(np.zeros((3, 480, 640), np.uint8)), (224, 224))


@each_kind
@pytest.mark.parametrize("dtype", LABELS)
def test_labels_and_their_fill_are_copied(dtype, convert):
    image, calls, expected = every_layout.label_case(dtype)
    every_layout.assert_equal([result.get() for result in calls(convert(image))], expected)


def test_a_batch_of_matrices_is_checked_before_its_upload():
    images = cupy.asarray(np.zeros((2, 4, 4, 3), np.uint8))
    with pytest.raises(inbounds.Error, match="index 1 gives no points"):
        inbounds.warp_affine(images, [SHIFT, [[1, 2, 0], [2, 4, 0]]], (4, 4))
