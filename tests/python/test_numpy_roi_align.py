"""RoIAlign on NumPy arrays."""

import numpy as np
import pytest

import inbounds

# Channel 0 holds each pixel's row, and channel 1 its column. The second image adds 100.
RAMPS = np.float32([np.mgrid[:8, :12], np.mgrid[:8, :12] + 100])
BOXES = np.float32([[1, 2, 2, 10, 6]])


@pytest.mark.parametrize(
    ("options", "row", "columns"),
    [
        ({}, 104, [104, 108]),
        ({"aligned": True}, 103.5, [103.5, 107.5]),
        ({"mmdet1": True}, 104.5, [104.25, 108.75]),
        ({"spatial_scale": 0.5, "sampling_ratio": 10**30}, 102, [102, 104]),
    ],
    ids=str,
)
def test_ramps_give_the_centres_of_the_bins(options, row, columns):
    out = inbounds.roi_align(RAMPS, BOXES, (1, 2), **options)
    np.testing.assert_allclose(out, [[[[row, row]], [columns]]], rtol=1e-6)


@pytest.mark.parametrize("size", [3, np.int64(3), np.array(3), [3, 3], np.array([3, 3])], ids=repr)
def test_ways_to_give_the_size(size):
    assert inbounds.roi_align(RAMPS, BOXES, size).shape == (1, 2, 3, 3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_boxes_of_any_real_dtype_as_a_table_or_a_list(dtype):
    boxes, real = BOXES.astype(dtype), np.promote_types(dtype, np.float32)
    expected = np.float32(inbounds.roi_align(RAMPS.astype(real), BOXES, 3))
    for given in (boxes, [boxes[:0, 1:], boxes[:, 1:]]):
        np.testing.assert_array_equal(inbounds.roi_align(RAMPS, given, 3), expected)


@pytest.mark.parametrize("channels_last", [False, True])
def test_the_gradient_is_spread_evenly_over_a_box(channels_last):
    grad_out, expected = np.full((1, 2, 2, 4), 4, np.float32), np.zeros_like(RAMPS)
    expected[1, :, 2:6, 2:10] = 1
    options = {"aligned": True, "channels_last": channels_last}
    gradient = inbounds.roi_align_backward(grad_out, BOXES, RAMPS.shape, **options)
    np.testing.assert_array_equal(gradient, expected)
    assert (gradient.strides[1] == 4) == channels_last


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"input": RAMPS[0]}, r"input has shape \[2, 8, 12\]"),
        ({"input": np.int32(RAMPS)}, "input has dtype i32"),
        ({"boxes": BOXES[:, 1:]}, r"boxes has shape \[1, 4\]"),
        ({"boxes": np.int32(BOXES)}, "boxes has dtype i32"),
        ({"boxes": None}, "boxes is a NoneType"),
        ({"boxes": []}, "empty list"),
        ({"boxes": [BOXES]}, r"boxes\[0\] has shape \[1, 5\]"),
        ({"boxes": BOXES.tolist()}, r"boxes\[0\] is a list"),
        *(({"output_size": size}, "output_size") for size in (-1, 2.5, (2,), (2, -1), "77", None)),
        *(({"spatial_scale": scale}, "spatial_scale") for scale in (0, np.nan, 1e300, "1")),
        ({"sampling_ratio": 1.5}, "sampling_ratio is 1.5"),
        ({"aligned": "avg"}, "aligned is 'avg'"),
        ({"aligned": True, "mmdet1": True}, "both set"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_misuse_raises(changes, message):
    with pytest.raises(inbounds.Error, match=message):
        inbounds.roi_align(**{"input": RAMPS, "boxes": BOXES, "output_size": 2} | changes)


@pytest.mark.parametrize("shape", [(2, 2, 8), (2, 3, 8, 12), (2, 2, -8, 12), 4], ids=str)
def test_a_wrong_input_shape_raises(shape):
    with pytest.raises(inbounds.Error, match="input_shape|grad_input has shape"):
        inbounds.roi_align_backward(np.ones((1, 2, 2, 2), np.float32), BOXES, shape)
