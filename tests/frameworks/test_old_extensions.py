"""The extensions of maskrcnn-benchmark, mmdetection 1.x and mmdetection3d 0.x."""

import pytest
import torch
import torchvision  # noqa: F401
from torch.testing import assert_close

import inbounds
from inbounds.compat import _maskrcnn, _mmdet1, _voxel_layer

[C] = _maskrcnn.FUNCTIONS.values()
[LAYER] = _voxel_layer.FUNCTIONS.values()


def test_nms_counts_pixels_and_lists_by_index(device):
    # The first two overlap by a half only if their last pixels count.
    rows = [[0, 0, 3, 0, 0.5], [0, 0, 1, 0, 0.6], [9, 9, 9, 9, 0.7]]
    dets = torch.tensor(rows, device=device)
    assert C["nms"](dets[:, :4], dets[:, 4], 0.49).tolist() == [1, 2]
    assert _mmdet1.nms(dets, 0.49).tolist() == [1, 2]
    assert _mmdet1.nms(dets, 0.5).tolist() == [0, 1, 2]
    assert _mmdet1.nms(dets.new_empty(0), 0.5).dtype == torch.int64


def test_roi_align(device):
    features = torch.rand(2, 3, 9, 9, device=device, requires_grad=True)
    rois, upstream = features.new_tensor([[1, 2, 3, 11, 14]]), torch.rand(1, 3, 2, 4, device=device)

    def expected(rois):
        out = torch.ops.torchvision.roi_align(features, rois, 0.5, 2, 4, 2, False)
        return out, *torch.autograd.grad(out, features, upstream)

    out = C["roi_align_forward"](features, rois, 0.5, 2, 4, 2)
    gradient = C["roi_align_backward"](upstream, rois, 0.5, 2, 4, *features.shape, 2)
    assert_close((out, gradient), expected(rois))
    none = C["roi_align_backward"](upstream[:0], rois[:0], 0.5, 2, 4, *features.shape, 2)
    assert none.shape == features.shape and not none.any()

    out, gradient = torch.zeros_like(upstream), torch.zeros_like(features)
    _mmdet1.forward(features.detach(), rois, 2, 4, 0.5, 2, out)
    _mmdet1.backward(upstream, rois, 2, 4, 0.5, 2, gradient)
    assert_close((out, gradient), expected(rois + rois.new_tensor([0, 0, 0, 1, 1])))


def test_focal_loss_counts_classes_from_one(device):
    logits = torch.randn(3, 2, device=device, requires_grad=True)
    targets = torch.tensor([2, 0, -1], dtype=torch.int32, device=device)
    one_hot = logits.new_tensor([[0, 1], [0, 0], [0, 0]])
    loss = torchvision.ops.sigmoid_focal_loss(logits, one_hot) * (targets >= 0)[:, None]
    assert_close(C["sigmoid_focalloss_forward"](logits, targets, 2, 2.0, 0.25), loss)
    gradient = C["sigmoid_focalloss_backward"](logits, targets, loss, 2, 2.0, 0.25)
    assert_close(gradient, torch.autograd.grad(loss, logits, loss)[0])


def test_focal_loss_under_autocast(device):
    logits, targets = torch.ones(1, 2, device=device).bfloat16(), torch.ones(1, device=device).int()
    with torch.autocast(device, torch.bfloat16):
        loss = C["sigmoid_focalloss_forward"](logits, targets, 2, 2.0, 0.25)
    half, whole = (
        C["sigmoid_focalloss_backward"](own, targets, loss, 2, 2.0, 0.25)
        for own in (logits, logits.float())
    )
    assert_close(half, whole.bfloat16())


def test_voxel_layer(device):
    points = torch.tensor([[x, 0, 0] for x in (1.5, 0.5, 7, 1.25)], device=device)
    grid, coors = ([1, 1, 1], [0, 0, 0, 3, 1, 1]), points.new_zeros(4, 3).int()
    LAYER["dynamic_voxelize"](points, coors, *grid, 3)
    assert coors[:, 2].tolist() == [1, 0, -1, 1]

    outputs = points.new_zeros(5, 2, 3), coors.new_zeros(5, 3), coors.new_zeros(5)
    assert LAYER["hard_voxelize"](points, *outputs, *grid, 2, 5, 3) == 2
    padded, cells, counts, places, voxels = LAYER["dynamic_point_to_voxel_forward"](
        points, coors, *grid
    )
    assert padded[..., 0].tolist() == [[1.5, 1.25], [0.5, 0]]
    assert_close([padded, cells, counts], [out[:2] for out in outputs])
    gradient = torch.zeros_like(points)
    LAYER["dynamic_point_to_voxel_backward"](gradient, padded, places, voxels)
    assert gradient[:, 0].tolist() == [1.5, 0.5, 0, 1.25]
    with pytest.raises(inbounds.Error, match="point_to_voxelidx"):
        LAYER["dynamic_point_to_voxel_backward"](gradient, padded, places + 1, voxels)

    reduced, _, voxels, counts = LAYER["dynamic_point_to_voxel_forward"](points, coors, "max")
    LAYER["dynamic_point_to_voxel_backward"](
        gradient, reduced, points, reduced, voxels, counts, "max"
    )
    assert gradient[:, 0].tolist() == [1.5, 0.5, 0, 0]


@pytest.mark.parametrize("count", [0, 3])
def test_a_scatter_in_which_no_voxel_has_two_points(count, device):
    points = torch.rand(count, 20, device=device)
    coors = torch.arange(3 * count, dtype=torch.int32, device=device).view(count, 3)
    padded = LAYER["dynamic_point_to_voxel_forward"](points, coors, [1] * 3, [0] * 6)[0]
    assert_close(padded.sum(1), points)
