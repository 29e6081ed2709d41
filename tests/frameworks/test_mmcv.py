"""mmcv's Python wrappers on our `_ext`, against plain PyTorch and mmcv's own Python code."""

import math

import pytest
import torch
import torchvision  # noqa: F401  (It registers the operators that are the reference.)
from mmcv import ops
from mmcv.ops.bbox import _bbox_overlaps_cpu
from mmcv.utils import collect_env
from mmdet.models.losses.focal_loss import py_sigmoid_focal_loss
from torch.testing import assert_close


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


def test_rotated_nms_ignores_labels_and_only_the_cpu_drops_at_the_threshold(kernel, device):
    boxes = torch.tensor([[0.0, 0, 4, 2, 0], [0, 0, -2, -2, 0]], device=device)
    scores, labels = boxes.new_tensor([1, 2]), torch.arange(2, device=device)
    assert ops.nms_rotated(boxes, scores, 0.3, labels=labels)[1].tolist() == [1]
    assert ops.nms_rotated(boxes, scores, 0.5)[1].tolist() == ([1] if kernel == "cpu" else [1, 0])


def test_rotated_boxes_in_float64_far_from_the_origin(kernel, device):
    rows = [[448251, 5411932.26 + shift, 4.5, 1.8, 0] for shift in (0, 0.48)]
    boxes = torch.tensor(rows, dtype=torch.float64, device=device)
    assert ops.box_iou_rotated(boxes, boxes)[0, 1].item() == pytest.approx(1.32 / 2.28)
    assert ops.nms_rotated(boxes, boxes[:, 1], 0.7)[1].tolist() == [1, 0]


def test_a_rotated_box_that_is_not_finite_shares_nothing(device):
    rows = [[0, 0, 2, 2, 0], [math.nan, 0, 2, 2, 0], [0, 0, 2, 2, math.inf], [0, 0, math.nan, 2, 0]]
    boxes = torch.tensor(rows, device=device)
    expected = boxes.new_tensor([[1, 0, 0, math.nan]])
    assert_close(ops.box_iou_rotated(boxes[:1], boxes), expected, equal_nan=True)
    assert_close(ops.box_iou_rotated(boxes[:1], boxes, "iof"), expected.nan_to_num())
    assert_close(ops.box_iou_rotated(boxes, boxes[:1], "iof"), expected.T, equal_nan=True)
    aligned = ops.box_iou_rotated(boxes[[0] * 4], boxes, aligned=True)
    assert_close(aligned, expected[0], equal_nan=True)
    scores = boxes.new_tensor([4, 3, 2, 1])
    assert ops.nms_rotated(boxes, scores, 0.1)[1].tolist() == [0, 1, 2, 3]
    assert ops.nms_rotated(boxes, scores, -0.1)[1].tolist() == [0, 3]


def test_two_negative_sides_make_a_rotated_box(device):
    boxes = torch.tensor([[0.0, 0, 4, 2, 0], [0, 0, -2, -2, 0], [0, 0, -2, 2, 0]], device=device)
    assert ops.box_iou_rotated(boxes[:1], boxes).tolist() == [[1, 0.5, 0]]
    assert boxes[1, 2] == -2
    assert ops.box_iou_rotated(boxes, boxes[:0]).shape == (3, 0)


def test_nms_divides_on_the_cpu_and_multiplies_on_the_gpu(kernel, device):
    # The threshold is each pair's own IoU, so the quotient never exceeds it. The product can.
    lengths, disagreements = torch.arange(1.0, 41, device=device), 0
    for length in lengths:
        boxes = lengths.new_tensor([[0, 0, 41, 1], [0, 0, length, 1]])
        threshold = length.cpu() / 41
        product_drops = bool(length.cpu() > threshold * 41)
        disagreements += product_drops
        keep = ops.nms(boxes, boxes[:, 2], threshold.item())[1]
        assert keep.tolist() == ([0] if kernel == "gpu" and product_drops else [0, 1])
    assert disagreements
    assert len(ops.nms(boxes, boxes[:, 2], math.nan)[1]) == 2


def test_nms_on_the_cpu_breaks_ties_as_its_sort_does():
    scores = torch.randint(3, (40_000,)).float()
    apart = torch.arange(0.0, 80_000, 2)[:, None] * torch.tensor([1, 0, 1, 0])
    keep = ops.nms(apart + torch.tensor([0, 0, 1, 1]), scores, 0.5)[1]
    assert_close(keep, scores.sort(descending=True)[1])


def test_only_the_gpu_keeps_an_overlaps_denominator_from_falling(kernel, device):
    # With an offset of 1, the first box has an area of a quarter.
    boxes = torch.tensor([[1, 1, 0.5, 0.5], [0, 0, 3, 3]], device=device)
    least = 0.25 if kernel == "gpu" else 1
    expected = boxes.new_tensor([[least, 1 / 64], [1 / 64, 1]])
    assert_close(ops.bbox_overlaps(boxes, boxes, offset=1), expected)
    assert_close(ops.bbox_overlaps(boxes, boxes, "iof", True, 1), expected.diagonal())


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("scale", "aligned"), [(0.5, False), (0.5, True), (0, False), (-1, False)])
def test_roi_align_is_torchvisions(scale, aligned, dtype, device):
    features = torch.rand(2, 3, 9, 9, device=device).to(memory_format=torch.channels_last)
    rois = torch.cat([torch.randint(2, (20, 1), device=device), random_boxes(20, device)], 1)
    features, rois = features.to(dtype).requires_grad_(), rois.to(dtype)
    ours = ops.roi_align(features, rois, 3, scale, 0, "avg", aligned)
    theirs = torch.ops.torchvision.roi_align(features, rois, scale, 3, 3, 0, aligned)
    assert_close(ours, theirs)
    assert_close(*(torch.autograd.grad(out.square().sum(), features) for out in (ours, theirs)))
    assert ops.roi_align(features, rois[:0], 3).shape == (0, 3, 3, 3)


def test_only_the_cpu_refuses_an_inverted_aligned_roi(kernel, device):
    features = torch.rand(1, 1, 4, 4, device=device)
    rois = features.new_tensor([[0, 3, 3, 1, 1]])
    if kernel == "cpu":
        with pytest.raises(RuntimeError, match="negative size"):
            ops.roi_align(features, rois, 2, 1.0, 2)
    else:
        expected = torch.ops.torchvision.roi_align(features, rois, 1.0, 2, 2, 2, True)
        assert_close(ops.roi_align(features, rois, 2, 1.0, 2), expected)


def test_a_focal_target_above_the_background_is_refused():
    with pytest.raises(RuntimeError, match="target"):
        ops.sigmoid_focal_loss(torch.ones(1, 4), torch.tensor([5]), 2.0, 0.25, None, "sum")


def test_focal_loss(device):
    logits = torch.randn(30, 4, device=device, requires_grad=True)
    targets = torch.randint(5, (30,), device=device)
    targets[:2] = torch.tensor([-1, -100])
    ours = ops.sigmoid_focal_loss(logits, targets, 2.0, 0.25, None, "sum")
    one_hot = (targets[:, None] == torch.arange(4, device=device)).long()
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


def test_a_maximum_skips_nan(device):
    rows = [[math.nan, math.nan, 1], [1, -math.inf, math.inf]]
    feats = torch.tensor(rows, device=device, requires_grad=True)
    reduced, _ = ops.dynamic_scatter(feats, feats.new_zeros(2, 3).int(), "max")
    assert reduced.tolist() == [rows[1]]
    assert torch.autograd.grad(reduced.sum(), feats)[0].tolist() == [[0, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
def test_a_second_derivative_of_scatter_is_right_or_raises(reduce, device):
    points = torch.tensor([[3.0]], device=device, requires_grad=True)

    def scattered(feats):
        return ops.dynamic_scatter(feats, points.new_zeros(1, 3).int(), reduce)[0].sum()

    [slope] = torch.autograd.grad(scattered(points) ** 2, points, create_graph=True)
    assert slope.item() == 6
    with pytest.raises(RuntimeError, match="no derivative"):
        (points + slope).sum().backward()
    with pytest.raises(RuntimeError, match="no derivative"):
        torch.autograd.functional.jvp(scattered, points, torch.ones_like(points))
    # Here the gradient that reaches the scatter is a constant.
    assert torch.autograd.functional.hessian(lambda x: scattered(x**2), points).item() == 2


def test_the_rows_of_rejected_points(kernel, device):
    points = torch.tensor([[9, 1, 1], [9, 9, 9], [1, -1, 1], [1, 2.5, 4], [1, 2, 3]], device=device)
    points[1, 0] = math.nan
    rejected = [[-1, 0, 0], [-1, 0, 0], [-1, -1, 0]] if kernel == "gpu" else [[-1] * 3] * 3
    coords = ops.Voxelization([1, 1, 1], [0, 0, 0, 2, 3, 4], -1)(points)
    assert coords.tolist() == [*rejected, [-1, -1, -1], [3, 2, 1]]


def test_voxels_in_float64_far_from_the_origin(kernel, device):
    points = torch.zeros(16, 3, dtype=torch.float64, device=device)
    points[:, 1] = 5411900 + (torch.arange(16).double() + 0.5) / 8
    grid = [1, 0.125, 1], [0, 5411900, 0, 1, 5411902, 1]
    assert ops.Voxelization(*grid, -1)(points)[:, 1].tolist() == list(range(16))
    assert_close(ops.Voxelization(*grid, 1)(points)[0][:, 0], points)


def test_cells_are_counted_in_float32_for_float64_points(device):
    # In float32, 0.25 / 0.1 is 2.5, which makes three cells. In float64 it is just less.
    points = torch.tensor([[0.21, 0, 0]], dtype=torch.float64, device=device)
    assert ops.Voxelization([0.1, 1, 1], [0, 0, 0, 0.25, 1, 1], -1)(points).tolist() == [[0, 0, 2]]


def test_hard_voxels(device):
    points = torch.tensor([[1.5, 0, 0], [0.5, 0, 0], [2.5, 0, 0], [1.25, 0, 0]], device=device)
    voxels, coords, counts = ops.Voxelization([1, 1, 1], [0, 0, 0, 3, 1, 1], 2, 2)(points)
    assert voxels[..., 0].tolist() == [[1.5, 1.25], [0.5, 0]]
    assert (coords.tolist(), counts.tolist()) == ([[0, 0, 1], [0, 0, 0]], [2, 1])


def test_the_report_on_the_environment():
    assert collect_env()["MMCV Compiler"].startswith("inbounds")


def test_what_is_not_provided_is_named(device):
    features, rois = torch.rand(1, 1, 4, 4, device=device), torch.zeros(1, 5, device=device)
    with pytest.raises(NotImplementedError, match=r"mmcv\._ext\.prroi_pool_forward.*not installed"):
        ops.prroi_pool(features, rois, (2, 2))
