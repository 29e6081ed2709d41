"""`detectron2._C` and its operators. Its angles are degrees, and turn a box counter-clockwise."""

import pytest
import torch
from torch.testing import assert_close

import inbounds


@pytest.fixture
def ops(extension):
    module = extension("detectron2._C")
    assert module.has_cuda() and "inbounds" in module.get_cuda_version() and module.__file__
    return torch.ops.detectron2


def test_overlaps(ops, device):
    # Turned upwards on the right, the long box covers the small one there.
    boxes = torch.tensor([[0, 0, 10, 2, 45], [0, 0, 10, 2, -45], [2, -2, 1, 1, 0]], device=device)
    found = ops.box_iou_rotated(boxes.float()[:2].requires_grad_(), boxes.float()[2:])
    assert_close(found, found.new_tensor([[0.05], [0]]))
    assert ops.box_iou_rotated(boxes.float()[:0], boxes.float()).shape == (0, 3)


def test_only_the_cpu_suppresses_at_the_threshold(ops, kernel, device):
    boxes = torch.tensor([[0, 0, 2, 1, 0], [0.5, 0, 1, 1, 0], [9, 9, 1, 1, 0]], device=device)
    keep = ops.nms_rotated(boxes, boxes.new_tensor([0.9, 0.8, 0.95]), 0.5)
    assert keep.tolist() == ([2, 0] if kernel == "cpu" else [2, 0, 1])


def test_rotated_roi_align(ops, device):
    map = torch.randn(1, 2, 8, 8, device=device, requires_grad=True)
    rois, upstream = map.new_tensor([[0, 8, 8, 8, 8, 90]]), torch.randn(1, 2, 4, 4, device=device)
    upright = inbounds.roi_align(map, map.new_tensor([[0, 4, 4, 12, 12]]), 4, 0.5, 2, True)
    expected = upright.rot90(-1, (2, 3))
    assert_close(ops.roi_align_rotated_forward(map, rois, 0.5, 4, 4, 2), expected)
    found = ops.roi_align_rotated_backward(upstream, rois, 0.5, 4, 4, *map.shape, 2)
    pooled = ops.roi_align_rotated_forward(map, rois, 0.5, 4, 4, 2)
    assert_close(found, *torch.autograd.grad(pooled, map, upstream))
    assert_close(found, *torch.autograd.grad(expected, map, upstream))


def test_a_script_can_call_them(ops):
    def overlaps(boxes):
        return torch.ops.detectron2.box_iou_rotated(boxes, boxes)

    assert torch.jit.script(overlaps)(torch.ones(1, 5)).item() == pytest.approx(1)
