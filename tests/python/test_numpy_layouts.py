"""Channels-first images, label images and their fills, as NumPy arrays and through DLPack."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import every_layout
import inbounds
from every_call import Producer
from every_layout import CALLS, IMAGES, LABELS, SHIFT, arranged, first, layout_case
from inbounds import Error, Status

each_call = pytest.mark.parametrize("name", CALLS)
each_kind = pytest.mark.parametrize("convert", [np.asarray, Producer], ids=["numpy", "dlpack"])


@each_call
@each_kind
@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("is_batch", [False, True])
def test_the_result_has_the_layout_of_the_image(name, convert, layout, is_batch):
    args, kwargs, expected = layout_case(name, layout, is_batch, convert)
    result = first(getattr(inbounds, name)(*args, **kwargs))
    assert_array_equal(result, expected, strict=True)
    assert result.flags.c_contiguous


@each_call
def test_out_has_the_layout_too(name):
    args, kwargs, expected = layout_case(name, "chw", True, np.asarray)
    out = np.zeros_like(expected)[..., ::-1]
    assert first(getattr(inbounds, name)(*args, **kwargs, out=out)) is out
    assert_array_equal(out, expected)
    with pytest.raises(Error, match="out has shape"):
        getattr(inbounds, name)(*args, **kwargs, out=np.moveaxis(out, 1, -1))


@each_call
@pytest.mark.parametrize("is_batch", [False, True])
def test_channels_first_without_a_layout_is_refused(name, is_batch):
    args, kwargs, _ = layout_case(name, "chw", is_batch, np.asarray)
    with pytest.raises(Error, match='looks channels-first; pass layout="chw"') as caught:
        getattr(inbounds, name)(*args, **{**kwargs, "layout": None})
    assert caught.value.status is Status.SHAPE
    with pytest.raises(Error, match="layout is 'nchw'"):
        getattr(inbounds, name)(*args, **{**kwargs, "layout": "nchw"})


@pytest.mark.parametrize(
    "shape",
    [(3, 480, 640), (1, 28, 28), (4, 5, 5), (2, 3, 32, 32), (21, 168, 200), (80, 160, 200)],
    ids=str,
)
def test_shapes_that_are_plainly_channels_first(shape):
    image = np.zeros(shape, np.uint8)
    with pytest.raises(Error, match="channels-first"):
        inbounds.resize(image, (224, 224))
    assert inbounds.resize(image, (224, 224), layout="chw").shape == (*shape[:-2], 224, 224)
    assert inbounds.resize(image, (2, 2), layout="hwc").shape == (*shape[:-3], 2, 2, shape[-1])


@pytest.mark.parametrize(
    "shape", [(3, 480, 4), (1, 1, 64), (3, 4, 9), (7, 7, 512), (3, 14, 14, 256)], ids=str
)
def test_other_shapes_have_their_channels_last(shape):
    assert inbounds.resize(np.zeros(shape, np.uint8), (2, 5)).shape == (
        *shape[:-3],
        2,
        5,
        shape[-1],
    )


@pytest.mark.parametrize("layout", [None, "chw", "hwc"])
def test_two_axes_are_one_plane_in_every_layout(layout):
    plane = IMAGES[0, ..., 0]
    out = inbounds.resize(plane, (6, 10), interpolation="nearest", layout=layout)
    assert_array_equal(out, plane[::2, ::2], strict=True)


@pytest.mark.parametrize("channels", [3, 6])
def test_a_fill_and_a_matrix_for_each_of_a_channels_first_batch(channels):
    images, fill = np.zeros((2, channels, 1, 1), np.float32), [-np.inf, *range(1, channels)]
    out = inbounds.warp_affine(images, [SHIFT, np.eye(2, 3)], (1, 1), fill=fill, layout="chw")
    assert out[..., 0, 0].tolist() == [fill, [0] * channels]


@pytest.mark.parametrize(("layout", "planar"), [("chw", False), ("hwc", True)])
def test_planar_overrides_the_layout_of_a_letterbox(layout, planar):
    images = [arranged(image, layout) for image in IMAGES]
    batch, _ = inbounds.letterbox(images, (12, 20), layout=layout, planar=planar)
    assert_array_equal(batch, arranged(IMAGES, "chw" if planar else "hwc"))


@each_kind
@pytest.mark.parametrize("dtype", LABELS)
def test_labels_and_their_fill_are_copied(dtype, convert):
    image, calls, expected = every_layout.label_case(dtype)
    every_layout.assert_equal(calls(convert(image)), expected)


@pytest.mark.parametrize("convert", [list, tuple, np.uint64, lambda fill: list(np.uint64(fill))])
def test_an_exact_fill_for_each_channel(convert):
    fill, image = [2**64 - 1, 2**53 + 1, 0, 1, 2], np.zeros((1, 1, 5), np.uint64)
    out = inbounds.warp_affine(image, SHIFT, (1, 1), interpolation="nearest", fill=convert(fill))
    assert out.ravel().tolist() == fill


@each_call
def test_labels_are_never_blended(name):
    (image, *args), kwargs, _ = layout_case(name, "hwc", False, np.asarray)
    with pytest.raises(Error, match="i32, which only nearest") as caught:
        getattr(inbounds, name)(np.int32(image), *args, **kwargs)
    assert caught.value.status is Status.DTYPE


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("uint8", -1),
        ("uint8", [0, 0, 0, 0, 256]),
        ("uint16", -100.0),
        ("float32", 1e39),
        ("bool", 2),
        ("int32", 0.5),
        ("int32", 2**31),
        ("uint64", 2**64 + 1),
        ("float64", 2**53 + 1),
    ],
)
def test_a_fill_that_the_dtype_would_change_is_refused(dtype, fill):
    image = np.zeros((1, 1, 5), dtype)
    with pytest.raises(Error, match="fill is") as caught:
        inbounds.warp_affine(image, SHIFT, (1, 1), interpolation="nearest", fill=fill)
    assert caught.value.status is Status.INVALID_ARGUMENT
