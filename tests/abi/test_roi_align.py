"""RoIAlign and its gradient: known values, every route, wild boxes, and other libraries' faults."""

import time

import numpy as np
import pytest

from harness.backends import on_devices
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.layouts import misaligned, packed
from harness.library import assert_refused, check, lib, pointer
from harness.operators import name_of
from harness.operators.roi_align import (
    FEATURES,
    ROI_ALIGN,
    ROI_ALIGN_BACKWARD,
    VARIANTS,
    channels_last,
    make_arguments,
)

UNALIGNED, ALIGNED, MMDET1 = VARIANTS
NOT_FINITE, OUT_OF_RANGE = lib.INB_WARN_NOT_FINITE, lib.INB_WARN_OUT_OF_RANGE
each_pass = pytest.mark.parametrize("operator", [ROI_ALIGN, ROI_ALIGN_BACKWARD], ids=name_of)
each_layout = pytest.mark.parametrize("layout", [packed, channels_last], ids=name_of)
# Processor time. Visiting 10^9 samples takes far longer.
PROMPT_SECONDS = 2


def given(input, boxes, output_size, *, ratio=0, variant=ALIGNED, scale=1.0):
    """Arguments for both passes, with a gradient of ones."""
    input, boxes = np.asarray(input, np.float32), np.float32(boxes).reshape(-1, 5)
    return {
        "input": input,
        "grad_out": np.ones((len(boxes), input.shape[1], *output_size), np.float32),
        "boxes": boxes,
        "output_size": output_size,
        "input_shape": input.shape,
        "spatial_scale": scale,
        "sampling_ratio": ratio,
        "variant": variant,
    }


def seeded(*shapes, **options):
    return make_arguments(*shapes, np.random.default_rng(1), **options)


def values_of(result):
    return result["out"] if "out" in result else result["grad_input"]


def assert_documented(run, operator, arguments, **how):
    operator.compare(run(operator, arguments, **how), operator.reference(arguments))


@pytest.mark.parametrize("ratio", [0, 1, 2, 5, 1000])
@pytest.mark.parametrize(
    ("variant", "box", "centres"),
    [
        (UNALIGNED, (4, 4, 20, 4.5), ([2.5], [4, 8])),
        (ALIGNED, (4, 4, 20, 4.5), ([1.625], [3.5, 7.5])),
        (MMDET1, (4, 4, 19, 4.5), ([2.375], [4, 8])),
    ],
    ids=["unaligned", "aligned", "mmdet1"],
)
def test_a_ramp_gives_the_centres_of_the_bins(run, variant, box, centres, ratio):
    arguments = given([np.mgrid[:6, :12]], (0, *box), (1, 2), ratio=ratio, variant=variant)
    rows, columns = run(ROI_ALIGN, arguments | {"spatial_scale": 0.5})["out"][0]
    np.testing.assert_allclose([rows[0, :1], *columns.T], np.hstack(centres)[:, None], rtol=1e-6)


def test_samples_count_up_to_one_pixel_off_the_map(run):
    places = [-1.001, -1, -0.5, 0.25, 2, 2.5, 3, 3.001]
    boxes = [(0, x + 0.5, 0.5, x + 0.5, 0.5) for x in places]
    out = run(ROI_ALIGN, given([[[[4, 8, 2]]]], boxes, (1, 1), ratio=1))["out"]
    assert out.ravel().tolist() == [0, 4, 4, 5, 2, 2, 2, 0]


@pytest.mark.parametrize(
    ("variant", "ratio", "expected"),
    [
        (UNALIGNED, 0, [6.25, 6.75]),
        (ALIGNED, 2, [4.5, 2.5]),
        (ALIGNED, 0, [0, 0]),
        (MMDET1, 2, [6, 6]),
        (MMDET1, 0, [0, 0]),
    ],
)
def test_an_inverted_box(run, variant, ratio, expected):
    ramp = np.broadcast_to(np.arange(9), (1, 1, 4, 9))
    arguments = given(ramp, (0, 6, 1, 2, 2), (1, 2), ratio=ratio, variant=variant)
    assert run(ROI_ALIGN, arguments)["out"].ravel().tolist() == expected


@each_pass
@each_layout
@pytest.mark.parametrize("dtype", FEATURES, ids=name_of)
@pytest.mark.parametrize("channels", [7, 132])
def test_each_kernel_with_several_slices_and_patches(run, operator, layout, dtype, channels):
    arguments = seeded(3, (2, channels, 9, 19), (9, 7), dtype=dtype)
    arguments |= {name: layout(arguments[name]) for name in ("input", "grad_out")}
    assert_documented(run, operator, arguments, layout=layout, guard=0)


@each_pass
@pytest.mark.parametrize("layout", [packed, channels_last, misaligned], ids=name_of)
@pytest.mark.parametrize("ratio", [0, 3, 19, 200])
def test_bins_with_many_taps(run, operator, layout, ratio):
    arguments = seeded(2, (1, 4, 75, 90), (1, 2), sampling_ratio=ratio)
    arguments["boxes"][:] = [(0, -30, -9, 370, 290), (0, 3, 5, 200, 310)]
    assert_documented(run, operator, arguments | {"input": layout(arguments["input"])}, guard=0)


@each_pass
@pytest.mark.parametrize("turn", [1, -1], ids=["tall", "wide"])
@pytest.mark.parametrize(
    ("pixels", "bins", "dtype", "ratio"),
    [
        ((3100, 2), (1, 3200), np.float32, 0),
        ((600, 9), (3, 700), np.float64, 3),
        ((200, 1), (2, 130), np.float16, 1000),
    ],
    ids=["several_runs", "f64", "f16"],
)
def test_many_pixels_one_way_and_many_bins_the_other(
    run, operator, turn, pixels, bins, dtype, ratio
):
    height, width = pixels[::turn]
    arguments = seeded(7, (2, 2, height, width), bins[::turn], dtype=dtype, sampling_ratio=ratio)
    arguments["boxes"][:4] = [
        (0, 0, 0, 4 * width, 4 * height),
        (1, 5 * width, 5 * height, -width, -height),
        (1, 2.5, 2.5, 2.5, 2.5),
        (-1, 0, 0, 9, 9),
    ]
    assert_documented(run, operator, arguments, guard=0)
    arguments["boxes"][1, 3] = np.inf
    assert_documented(run, operator, arguments, guard=0)
    arguments["boxes"][2, 0] = 2
    assert_documented(run, operator, arguments, guard=0)


@each_pass
def test_a_nan_among_lopsided_bins_reaches_only_where_it_has_weight(run, operator):
    arguments = given(np.ones((1, 1, 400, 3)), (0, 0, 0, 3, 400), (2, 300))
    arguments["input"][0, 0, 7, 0] = arguments["grad_out"][0, 0, 0, 0] = np.nan
    # Bin 149 is the last whose sample lies left of the middle column. Row 199 is bin 0's last.
    expected = (1, 150) if operator is ROI_ALIGN else (200, 1)
    is_nan = np.isnan(values_of(run(operator, arguments))[0, 0])
    assert is_nan[: expected[0], : expected[1]].all()
    assert is_nan.sum() == np.prod(expected)


@pytest.mark.parametrize("channels", [2, 25])
def test_the_gradient_of_more_boxes_on_one_tile_than_are_scanned_at_once(run, channels):
    assert_documented(run, ROI_ALIGN_BACKWARD, seeded(1100, (2, channels, 5, 6), (2, 1)))


@each_layout
@pytest.mark.parametrize("ratio", [0, 2])
def test_enough_boxes_for_the_widest_slices(run, layout, ratio):
    arguments = seeded(128, (2, 1028 if ratio else 516, 3, 3), (1, 2), sampling_ratio=ratio)
    assert_documented(run, ROI_ALIGN, arguments | {"input": layout(arguments["input"])})


@pytest.mark.parametrize(
    "map_shape", [(4, 25, 60, 61), (64, 5, 17, 18), (5, 25, 130, 131), (9, 5, 130, 131)], ids=str
)
def test_the_gradient_of_a_map_with_crowded_and_quiet_tiles(run, map_shape):
    """Even on a large GPU, the last has enough tiles of the usual size."""
    arguments = seeded(30, map_shape, (7, 7))
    arguments["boxes"][::2] = (3, 50, 50, 70, 66)
    assert_documented(run, ROI_ALIGN_BACKWARD, arguments)


def padded(arguments, count):
    """A tile that holds few of all the boxes is not crowded, and is gathered otherwise."""
    return arguments | {
        "boxes": np.pad(arguments["boxes"], [(0, count), (0, 0)], constant_values=-1),
        "grad_out": np.pad(arguments["grad_out"], [(0, count), *[(0, 0)] * 3], constant_values=1),
    }


@each_layout
@pytest.mark.parametrize("dtype", [np.float32, np.float16], ids=name_of)
def test_padding_changes_no_bit_of_a_crowded_gradient(run, layout, dtype):
    count = 19
    arguments = seeded(count, (1, 43, 11, 10), (4, 5), dtype=dtype)
    arguments["boxes"][:, 0] = 0
    arguments["boxes"][::2, 1:] = arguments["boxes"][::2, 1:] / 8 + 9
    assert_documented(run, ROI_ALIGN_BACKWARD, arguments, layout=layout)
    arguments["grad_out"][2, 41, 1, 3] = np.inf
    alone = run(ROI_ALIGN_BACKWARD, arguments, layout=layout)
    assert 0 < np.isinf(alone["grad_input"]).sum() <= 9
    among_padding = run(ROI_ALIGN_BACKWARD, padded(arguments, 256 * count), layout=layout)
    np.testing.assert_array_equal(among_padding["grad_input"], alone["grad_input"])


def test_the_gradient_with_more_images_than_boxes(run):
    assert_documented(run, ROI_ALIGN_BACKWARD, seeded(5, (23, 2, 5, 6), (2, 2)))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("ratio", [0, 2])
def test_the_gradient_is_the_transpose_of_the_forward_pass(run, variant, ratio):
    """Channel i of the input is pixel i alone, and channel j of the gradient is bin j alone."""
    arguments = seeded(1, (1, 90, 9, 10), (2, 3), variant=variant, sampling_ratio=ratio)
    arguments["boxes"][:] = (0, -3.3, 2.1, 47.9, 21.4)
    pixels, bins = np.eye(90, dtype="f").reshape(1, 90, 9, 10), np.eye(6, dtype="f")
    forward = run(ROI_ALIGN, arguments | {"input": pixels})["out"].reshape(90, 6)
    arguments |= {"grad_out": bins.reshape(1, 6, 2, 3), "input_shape": (1, 6, 9, 10)}
    backward = run(ROI_ALIGN_BACKWARD, arguments)["grad_input"].reshape(6, 90)
    assert forward.any()
    np.testing.assert_allclose(backward, forward.T, rtol=0, atol=1e-6)


@each_pass
@each_layout
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("channels", [4, 36])
def test_a_bad_value_reaches_only_where_it_has_weight(run, operator, layout, value, channels):
    arguments = given(np.ones((1, channels, 6, 6)), (0, 0, 0, 6, 6), (6, 6), ratio=1)
    name = operator.inputs[0]
    arguments[name][0, 1, 2, 3] = value
    result = run(operator, arguments | {name: layout(arguments[name])})
    np.testing.assert_array_equal(values_of(result), arguments[name])
    assert result["warnings"] == 0


@pytest.mark.parametrize("padding", [0, 256])
def test_a_row_of_gradients_that_overflows_reaches_only_its_own_pixel(run, padding):
    arguments = given(np.ones((1, 32, 4, 4)), (0, 1.49, 2.5, 1.51, 2.5), (5, 7), ratio=1)
    arguments["grad_out"][0, 3, 4] = 3e38
    gradient = run(ROI_ALIGN_BACKWARD, padded(arguments, padding))["grad_input"]
    assert np.argwhere(~np.isfinite(gradient)).tolist() == [[0, 3, 2, 1]]


@each_pass
@pytest.mark.parametrize(
    ("box", "warning"),
    [
        *(((image, 0, 0, 3, 3), OUT_OF_RANGE) for image in (7, 1, -2, 2**32, 3e38)),
        ((-1, 0, 0, 3, 3), 0),
        ((-1.5, 0, np.nan, 3, 3), 0),
        ((np.nan, 0, 0, 3, 3), NOT_FINITE),
        ((0, np.nan, 0, np.nan, 1), NOT_FINITE),
        ((0, 0, 0, 3, np.inf), NOT_FINITE),
        ((0, 0, 0, 3, -np.inf), NOT_FINITE),
        ((0, -3e38, 0, 3e38, 3), NOT_FINITE),
    ],
    ids=str,
)
@pytest.mark.parametrize("variant", [UNALIGNED, ALIGNED])
def test_a_bad_box_gives_nan_and_padding_gives_nothing(run, operator, variant, box, warning):
    """pytorch/vision 4828 and 9273."""
    features, good = np.arange(16).reshape(1, 1, 4, 4), (0, 0.5, 0, 3, 2.5)
    alone = run_on_cpu(operator, given(features, [good] * 2, (2, 2), ratio=1, variant=variant))
    arguments = given(features, [good, box, good], (2, 2), ratio=1, variant=variant)
    arguments["grad_out"][1] = 0 if warning else np.nan
    result, own = run(operator, arguments), np.nan if warning else 0
    expected = np.insert(alone["out"], 1, own, 0) if "out" in alone else alone["grad_input"] + own
    np.testing.assert_array_equal(values_of(result), expected)
    assert (result["warnings"], alone["warnings"]) == (warning, 0)


def test_an_image_index_is_truncated(run):
    boxes = [(image, 0, 0, 1, 1) for image in (-0.9, 0.9, 1.9)]
    result = run(ROI_ALIGN, given([[[[5]]], [[[6]]]], boxes, (1, 1)))
    assert (result["out"].ravel().tolist(), result["warnings"]) == ([5, 5, 6], 0)


@each_pass
@pytest.mark.parametrize(
    ("box", "ratio", "share"),
    [
        pytest.param((0, 0, 0, 1e9, 400), 0, 400 / 1e9, id="wide"),
        pytest.param((0, -1e9, -1e9, 1e9, 1e9), 0, 0, id="wide_and_tall"),
        pytest.param((0, 10, 10, 300, 300), 2**31 - 1, 1, id="huge_ratio"),
    ],
)
def test_a_wild_box_is_pooled_promptly(backend, operator, box, ratio, share):
    """pytorch/vision 9273. On a map of ones, either pass sums to the box's share on the map."""
    side = 400 if operator is ROI_ALIGN else 24
    arguments = given(np.ones((1, 1, side, side)), box, (7, 7), ratio=ratio, scale=side / 400)
    start = time.thread_time()
    expected = run_on_cpu(operator, arguments)
    assert time.thread_time() - start < PROMPT_SECONDS
    # Samples are up to 17 pixels apart.
    assert values_of(expected).sum() / 49 == pytest.approx(share, rel=1e-5, abs=2e-8)
    assert expected["warnings"] == OUT_OF_RANGE
    with Invocation(backend, operator, arguments) as invocation:
        assert_same(invocation.run(), expected)


@each_pass
def test_a_million_samples_a_side_are_all_counted(run, operator):
    assert_documented(run, operator, seeded(2, (1, 2, 9, 7), (2, 1), sampling_ratio=10**6))


def test_channels_last_keeps_its_channels_apart(run):
    """open-mmlab/mmcv 2203."""
    planes = np.float32([1, 2]).reshape(1, 2, 1, 1)
    arguments = given(channels_last(planes * np.ones((8, 8))), (0, 1, 1, 5, 5), (2, 2))
    assert arguments["input"].strides[1] == 4
    np.testing.assert_array_equal(run(ROI_ALIGN, arguments)["out"], planes * np.ones((2, 2)))


@each_pass
@pytest.mark.parametrize("empty", range(7), ids=["K", "N", "C", "H", "W", "PH", "PW"])
def test_an_empty_axis_gives_zeros(run, operator, empty):
    """D-X-Y/caffe-faster-rcnn 34."""
    count, *map_shape, rows, columns = [0 if axis == empty else 4 for axis in range(7)]
    box = 0 if map_shape[0] else -1, 0, 0, 3, 3
    arguments = given(np.ones(map_shape), [box] * count, (rows, columns))
    values = values_of(run(operator, arguments))
    assert values.shape == arguments["grad_out" if operator is ROI_ALIGN else "input"].shape
    assert not values.any()


@on_devices
@each_pass
def test_a_call_waits_for_boxes_queued_on_its_stream(backend, operator):
    """open-mmlab/mmdetection 1647."""
    with Invocation(backend, operator, operator.example()) as invocation:
        boxes = invocation.mirrors["boxes"]
        size = boxes.initial.size
        staged = backend.allocate(size)
        invocation.callback(backend.free, staged)
        backend.write(staged, boxes.initial)
        backend.write(boxes.address, np.zeros(size, np.uint8))
        check(lib.inb_copy(pointer(boxes.address), pointer(staged), size, backend.stream))
        assert_same(invocation.run(), run_on_cpu(operator, operator.example()))


@each_pass
def test_wrong_options_and_shapes_are_refused(backend, operator):
    with Invocation(backend, operator, operator.example()) as invocation:
        result = operator.outputs[0].name

        def refuse(status, message):
            assert_refused(invocation.submit(), status, message)
            invocation.describe()

        for scale in (0, -1, np.nan, np.inf):
            invocation.options.spatial_scale = scale
            refuse("INVALID_ARGUMENT", "spatial_scale")
        invocation.options.variant = 3
        refuse("INVALID_ARGUMENT", "variant is 3")
        for name, axis in (("boxes", 0), ("boxes", 1), (result, 1)):
            invocation.tensors[name].shape[axis] -= 1
            refuse("SHAPE", "has shape")
        invocation.tensors[result].dtype = lib.INB_F16
        refuse("DTYPE", f"{result} has dtype f16; it must be f32")
        invocation.tensors["boxes"].dtype = lib.INB_I32
        refuse("DTYPE", "boxes has dtype i32")
        invocation.assert_nothing_written()


def test_the_workspace_is_linear_in_the_patches_up_to_their_limit(backend):
    with Invocation(backend, ROI_ALIGN_BACKWARD, ROI_ALIGN_BACKWARD.example()) as invocation:
        grad_out, boxes = invocation.tensors["grad_out"], invocation.tensors["boxes"]
        grad_out.memory = lib.INB_DEVICE
        for count in (2**20, 2**30):
            grad_out.shape[0] = boxes.shape[0] = count
            assert 500 * count < invocation.query()[1] < 541 * count
        grad_out.shape[2] = 9
        assert_refused(invocation.bind_query()(pointer(0)), "TOO_LARGE", "grad_out.*limit")
