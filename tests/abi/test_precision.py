"""f64 input is decided at f64's precision, and the caller's float mode changes nothing."""

import ctypes
import ctypes.util
import platform

import numpy as np
import pytest

from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import assert_refused, lib
from harness.operators import BY_NAME, OPERATORS, name_of
from harness.operators.box_iou import pairs
from harness.operators.focal_loss import classified
from harness.operators.soft_nms import arguments_for

# Two cars in UTM coordinates, where f32 has steps of half a metre.
CARS = np.float64([[448251, 5411932.26, 4.5, 1.8, 0], [448251, 5411932.74, 4.5, 1.8, 0]])


def test_rotated_boxes_far_from_the_origin(run):
    out = run(BY_NAME["box_iou_rotated"], pairs(CARS[:1], CARS[1:]))["out"]
    assert out[0, 0] == pytest.approx(1.32 / 2.28, abs=1e-8)
    arguments = {"boxes": CARS, "scores": np.float64([2, 1]), "format": lib.INB_NMS_ROTATED}
    for threshold, kept in ((0.7, [0, 1]), (0.578, [0])):
        assert (
            run(BY_NAME["nms"], arguments | {"iou_threshold": threshold})["keep"].tolist() == kept
        )


def test_voxels_far_from_the_origin(run):
    points = np.zeros((16, 3))
    points[:, 1] = 5411900.0625 + (np.arange(16) + 0.5) / 8
    grid = {
        "voxel_size_f64": [1, 1 / 8, 1],
        "point_range_f64": [0, 5411900.0625, 0, 1, 5411902.0625, 1],
    }
    arguments = {"points": points, "max_points": 4, "max_voxels": 99} | grid
    cells = [[0, k, 0] for k in range(16)]
    assert run(BY_NAME["voxel_coords"], arguments)["coords"].tolist() == cells
    result = run(BY_NAME["voxelize"], arguments)
    assert result["coords"].tolist() == cells
    assert result["means"].tolist() == points.tolist()


def test_a_threshold_has_the_precision_of_the_boxes(run):
    boxes, scores = np.float64([[0, 0, 20, 1], [0, 0, 7, 1]]), np.float64([2, 1])
    for threshold, kept in ((0.35, [0, 1]), (np.nextafter(0.35, 0), [0])):
        arguments = {"boxes": boxes, "scores": scores, "iou_threshold_f64": threshold}
        assert run(BY_NAME["nms"], arguments)["keep"].tolist() == kept
        soft = arguments_for(**arguments, method=lib.INB_DECAY_NAIVE, strict=1)
        assert run(BY_NAME["soft_nms"], soft)["keep"].tolist() == kept


def test_soft_nms_tells_f64_scores_and_boxes_apart(run):
    boxes = np.float64([[0, 0, 1, 1], [0, 0.25, 1, 1.25]]) + 5411900
    result = run(BY_NAME["soft_nms"], arguments_for(boxes, np.float64([0.5, 0.5 + 1e-12])))
    assert result["keep"].tolist() == [1, 0]
    assert result["decayed"].tolist() == [0.5 + 1e-12, 0.5 * (1 - 0.75 / 1.25)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_roi_align_reads_f64_boxes_and_scale(run, dtype):
    # The one sample lies 2^-30 pixels from the first.
    place, scale = 0.5 + 2.0**-30, 1 + 2.0**-28
    arguments = {
        "input": np.array([[[[0, 2.0**30]]]], dtype),
        "boxes": np.float64([[0, place, 0, place, 1]]),
        "output_size": (1, 1),
        "sampling_ratio": 1,
        "variant": lib.INB_ROI_ALIGNED,
    }
    for given, expected in ((1, 1), (scale, 3)):
        out = run(BY_NAME["roi_align"], arguments | {"spatial_scale_f64": given})["out"]
        assert out.item() == pytest.approx(expected, 1e-6)


@pytest.mark.parametrize("name", ["neighbors", "cluster", "aggregate", "aggregate_lists"])
def test_a_search_that_needs_f32_says_how_to_get_there(backend, name):
    arguments = BY_NAME[name].example()
    with Invocation(backend, BY_NAME[name], arguments) as invocation:
        invocation.place("xyz", np.float64(arguments["xyz"]), with_values=True)
        invocation.describe()
        assert_refused(invocation.submit(), "DTYPE", "move the origin")


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("operator", OPERATORS, ids=name_of)
def test_the_callers_float_mode_changes_nothing_and_stays(backend, operator):
    arguments = operator.example()
    if "logits" in arguments:
        arguments = classified(100, 10)
        arguments["logits"] *= 9
    expected = run_on_cpu(operator, arguments)

    # Where glibc's fenv_t has the control word, and its bits for flushing and for rounding to zero.
    word, bits = {"x86_64": (7, 0xE040), "aarch64": (0, 0x1C00000)}[platform.machine()]
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    usual, odd, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(usual)
    odd[:] = usual
    odd[word] |= bits
    with Invocation(backend, operator, arguments) as invocation:
        libm.fesetenv(odd)
        try:
            status = invocation.submit()
            libm.fegetenv(after)
        finally:
            libm.fesetenv(usual)
        assert (status, after[word] & bits) == (lib.INB_OK, bits)
        assert_same(invocation.result(), expected)
