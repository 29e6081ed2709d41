"""The overlap matrices on PyTorch tensors, on the device that INBOUNDS_TEST_BACKEND names."""

import os

import pytest
import torch
from torchvision import ops

import inbounds
from benches import workloads

DEVICE = torch.device("cuda:0" if os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu" else "cpu")


def two_sets(rows, columns, dtype=torch.float32):
    boxes = torch.as_tensor(workloads.detections(rows + columns)[0])
    return boxes.to(DEVICE, dtype).split([rows, columns])


def assert_same(ours, expected):
    torch.testing.assert_close(ours, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (20, 9000), (9000, 20), (1000, 1001)])
def test_equals_torchvision_bit_for_bit(shape, dtype):
    a, b = two_sets(*shape, dtype)
    ours, expected = inbounds.box_iou(a, b), ops.box_iou(a, b)
    assert_same(ours, expected)
    assert torch.equal(ours.signbit(), expected.signbit())


def test_odd_boxes_equal_torchvision():
    values = torch.tensor([-torch.inf, -1, 0, 1, 3e38, torch.inf, torch.nan], device=DEVICE)
    boxes = torch.cartesian_prod(*[values] * 4)
    assert_same(inbounds.box_iou(boxes, boxes), ops.box_iou(boxes, boxes))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_widened_first(dtype):
    a, b = two_sets(100, 200, dtype)
    assert_same(inbounds.box_iou(a, b), ops.box_iou(a.float(), b.float()))


def test_rotated_boxes_at_angle_zero_are_upright():
    sets = [boxes.round() for boxes in two_sets(100, 200)]
    rotated = [torch.nn.functional.pad(ops.box_convert(s, "xyxy", "cxcywh"), (0, 1)) for s in sets]
    assert_same(inbounds.box_iou_rotated(*rotated), ops.box_iou(*sets))


@pytest.mark.parametrize("name", ["a", "b"])
def test_a_gradient_is_never_dropped_silently(name):
    sets = dict(zip("ab", two_sets(3, 4)))
    expected = ops.box_iou(*sets.values())
    sets[name] = sets[name].clone().requires_grad_()
    with pytest.raises(inbounds.Error, match=f"{name} requires grad"):
        inbounds.box_iou(**sets)
    with torch.no_grad():
        assert_same(inbounds.box_iou(**sets), expected)
