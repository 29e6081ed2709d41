"""mmcv's Python wrappers on our `_ext`, against plain PyTorch and mmcv's own Python code."""

import math

import pytest
import torch
from mmcv import ops
from mmcv.ops.bbox import _bbox_overlaps_cpu
from mmcv.utils import collect_env
from mmdet.models.losses.focal_loss import py_sigmoid_focal_loss
from torch.testing import assert_close

import inbounds


def random_boxes(count, device):
    return (torch.rand(count, 2, 2, device=device).cumsum(1) * 8).flatten(1)


@pytest.mark.parametrize("offset", [0, 1])
def test_nms_and_overlaps(offset, device):
    boxes, scores = random_boxes(200, device).requires_grad_(), torch.rand(200, device=device)
    overlaps, kept = _bbox_overlaps_cpu(boxes, boxes, offset=offset).detach(), []
    for box in scores.argsort(descending=True).tolist():
        if not (overlaps[box, kept] > 0.4).any():
            kept.append(box)
    assert ops.nms(boxes, scores, 0.4, offset)[1].tolist() == kept

    ious = torch.zeros_like(overlaps)
    ops.bbox.ext_module.bbox_overlaps(boxes, boxes, ious, mode=0, aligned=False, offset=offset)
    assert_close(ious, overlaps)


def test_soft_nms(device):
    boxes = torch.tensor([[0, 0, 10, 10], [0, 0, 10, 8], [20, 20, 30, 30.0]], device=device)
    scores = boxes.new_tensor([0.8, 0.9, 0.7])
    for method, last in (("linear", 0.16), ("gaussian", 0.8 * math.exp(-0.64 / 0.5))):
        dets, keep = ops.soft_nms(boxes, scores, method=method)
        assert keep.tolist() == [1, 2, 0]
        assert_close(dets, torch.cat([boxes[keep], boxes.new_tensor([[0.9], [0.7], [last]])], 1))
    assert ops.soft_nms(boxes, scores, method="naive")[1].tolist() == [1, 2]


def test_rotated_boxes(device):
    crossed = torch.tensor([[0, 0, 4, 2, 0], [0, 0, 4, 2, math.pi / 2]], device=device)
    scores = crossed.new_tensor([1, 2])
    assert_close(ops.box_iou_rotated(crossed, crossed[:1], "iof"), crossed.new_tensor([[1], [0.5]]))
    assert ops.nms_rotated(crossed, scores, 0.3)[1].tolist() == [1]
    assert ops.nms_rotated(crossed, scores, 0.3, labels=scores.long())[1].tolist() == [1, 0]


@pytest.mark.parametrize("aligned", [False, True])
def test_roi_align_is_torchvisions(aligned, device):
    features = torch.rand(2, 3, 9, 9, device=device).to(memory_format=torch.channels_last)
    rois = torch.cat([torch.randint(2, (20, 1), device=device), random_boxes(20, device)], 1)
    features.requires_grad_()
    ours = ops.roi_align(features, rois, 3, 0.5, 0, "avg", aligned)
    theirs = torch.ops.torchvision.roi_align(features, rois, 0.5, 3, 3, 0, aligned)
    assert_close(ours, theirs)
    assert_close(*(torch.autograd.grad(out.square().sum(), features) for out in (ours, theirs)))
    assert ops.roi_align(features, rois[:0], 3).shape == (0, 3, 3, 3)


def test_focal_loss(device):
    logits = torch.randn(30, 4, device=device, requires_grad=True)
    targets = torch.randint(5, (30,), device=device)
    ours = ops.sigmoid_focal_loss(logits, targets, 2.0, 0.25, None, "sum")
    one_hot = torch.nn.functional.one_hot(targets, 5)[:, :4]
    theirs = py_sigmoid_focal_loss(logits, one_hot, reduction="sum")
    assert_close(ours, theirs)
    assert_close(*(torch.autograd.grad(loss * 3, logits) for loss in (ours, theirs)))


@pytest.mark.parametrize("reduce", ["mean", "max"])
def test_dynamic_scatter(reduce, device):
    points = (torch.rand(300, 4, device=device) * 5).requires_grad_()
    grid = [1, 1, 2], [0, 0, 0, 4, 4, 4]
    coords = ops.Voxelization(*grid, -1)(points)
    ours, cells = ops.DynamicScatter(*grid, reduce == "mean")(points, coords)
    inside = (points[:, :3] < 4).all(1)
    expected = (points[inside, :3] / points.new_tensor(grid[0])).int().flip(1)
    unique, voxels = expected.unique(dim=0, return_inverse=True)
    theirs = points.new_zeros(len(unique), 4).scatter_reduce(
        0,
        voxels[:, None].expand(-1, 4),
        points[inside],
        "amax" if reduce == "max" else reduce,
        include_self=False,
    )
    assert_close((ours, cells), (theirs, unique))
    assert_close(*(torch.autograd.grad(out.square().sum(), points) for out in (ours, theirs)))


def test_hard_voxels(device):
    points = torch.tensor([[1.5, 0, 0], [0.5, 0, 0], [2.5, 0, 0], [1.25, 0, 0]], device=device)
    voxels, coords, counts = ops.Voxelization([1, 1, 1], [0, 0, 0, 3, 1, 1], 2, 2)(points)
    assert voxels[..., 0].tolist() == [[1.5, 1.25], [0.5, 0]]
    assert (coords.tolist(), counts.tolist()) == ([[0, 0, 1], [0, 0, 0]], [2, 1])


def test_the_report_on_the_environment():
    assert collect_env()["MMCV Compiler"].startswith("inbounds")


def test_what_is_not_provided_is_named(device):
    features, rois = torch.rand(1, 1, 4, 4, device=device), torch.zeros(1, 5, device=device)
    with pytest.raises(NotImplementedError, match=r"mmcv\._ext\.roi_pool_forward.*not installed"):
        ops.roi_pool(features, rois, 2)
    with pytest.raises(NotImplementedError, match='roi_align_forward for pool_mode="max"'):
        ops.roi_align(features, rois, 2, 1.0, 0, "max")
    with pytest.raises(inbounds.Error, match="scores"):
        ops.nms_rotated(rois, rois[0, :1].int(), 0.5)
