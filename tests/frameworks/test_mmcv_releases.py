"""The calls that older releases of mmcv make, against today's wrappers."""

import pytest
import torch
from mmcv import ops
from torch.testing import assert_close

GRID = [1.0, 1.0, 2.0], [0.0, 0.0, 0.0, 4.0, 4.0, 4.0]


@pytest.mark.parametrize("has_labels", [False, True])
def test_rotated_nms_with_six_arguments(has_labels, kernel, device, extension):
    boxes, scores = torch.rand(40, 5, device=device) * 4, torch.rand(40, device=device)
    expected = ops.nms_rotated(boxes, scores, 0.2)[1]
    assert 1 < len(expected) < 40
    dets = torch.cat([boxes, torch.arange(40).to(boxes)[:, None]], 1) if has_labels else boxes
    order = scores.argsort(descending=True)
    function, tensors = extension("mmcv._ext").nms_rotated, (dets, scores, order, dets[order])
    keywords = {"iou_threshold": 0.2, "multi_label": has_labels}
    assert_close(function(*tensors, 0.2, has_labels), expected)
    assert_close(function(*tensors, **keywords), expected)
    assert_close(function(*tensors, order, **keywords), expected)
    assert_close(function(*tensors, labels=order, **keywords), expected)


def test_rotated_overlaps_are_returned_in_1_2_1(device, extension):
    a, b = (torch.rand(7, 5, device=device) * 4).split([3, 4])
    assert_close(extension("mmcv._ext").box_iou_rotated(a, b), ops.box_iou_rotated(a, b))


def test_voxels_in_1_3_16(device, extension):
    points, old = torch.rand(99, 4, device=device) * 5, extension("mmcv._ext")
    coors = points.new_zeros(99, 3).int()
    old.dynamic_voxelize_forward(points, coors, *GRID, 3)
    assert_close(coors, ops.voxelization(points, *GRID, -1, -1))

    outputs = points.new_zeros(9, 2, 4), coors.new_zeros(9, 3), coors.new_zeros(9)
    assert old.hard_voxelize_forward(points, *outputs, *GRID, 2, 9, 3) == 9
    assert_close(outputs, ops.voxelization(points, *GRID, 2, 9))


def test_hard_voxels_before_1_4_7(device, extension):
    points, count = torch.rand(99, 4, device=device) * 5, torch.tensor(0)
    outputs = points.new_zeros(9, 2, 4), points.new_zeros(9, 3).int(), points.new_zeros(9).int()
    extension("mmcv._ext").hard_voxelize_forward(
        points, *map(torch.tensor, GRID), *outputs, count, max_points=2, max_voxels=9, NDim=3
    )
    assert count == 9
    assert_close(outputs, ops.voxelization(points, *GRID, 2, 9))


@pytest.mark.parametrize("version", ["1.2.0", "1.3.11", "1.3.12", "2.0.0rc4"])
def test_the_cpu_dropped_a_box_at_the_threshold_before_1_3_12(version, kernel, device, extension):
    boxes = torch.tensor([[0.0, 0, 2, 1], [0, 0, 1, 1]], device=device)
    keep = extension("mmcv._ext", version).nms(boxes, boxes[:, 2], iou_threshold=0.5, offset=0)
    is_dropped = kernel == "cpu" and version in ("1.2.0", "1.3.11")
    assert keep.tolist() == ([0] if is_dropped else [0, 1])
