"""The extensions of maskrcnn-benchmark, mmdetection 1.x and mmdetection3d 0.x."""

import math

import pytest
import torch
import torchvision
from torch.testing import assert_close

GRID = [1, 1, 1], [0, 0, 0, 3, 1, 1]


@pytest.fixture
def maskrcnn(extension):
    return extension("maskrcnn_benchmark._C")


@pytest.fixture
def mmdet_roi_align(extension):
    return extension("mmdet.ops.roi_align.roi_align_cuda")


@pytest.fixture
def layer(extension):
    return extension("mmdet3d.ops.voxel.voxel_layer")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_nms_counts_pixels_and_lists_by_index(dtype, kernel, device, maskrcnn, extension):
    # The first two overlap by a half only if their last pixels count.
    rows = [[0, 0, 3, 0, 0.5], [0, 0, 1, 0, 0.6], [9, 9, 9, 9, 0.7]]
    dets = torch.tensor(rows, dtype=dtype, device=device)
    nms = extension(f"mmdet.ops.nms.nms_{'cpu' if kernel == 'cpu' else 'cuda'}").nms
    assert maskrcnn.nms(dets[:, :4], dets[:, 4], 0.49).tolist() == [1, 2]
    assert nms(dets, 0.49).tolist() == [1, 2]
    assert nms(dets, 0.5).tolist() == ([1, 2] if kernel == "cpu" else [0, 1, 2])
    assert nms(dets, 0).tolist() == ([2] if kernel == "cpu" else [1, 2])
    assert nms(dets, math.nan).tolist() == [0, 1, 2]
    assert_close(nms(dets.new_empty(0), 0.5), torch.empty(0, dtype=torch.int64, device="cpu"))


@pytest.mark.parametrize(
    ("dtype", "scale"), [(torch.float32, 0.5), (torch.float64, 0.3), (torch.float32, 0)]
)
def test_roi_align(dtype, scale, device, maskrcnn, mmdet_roi_align):
    features = torch.rand(2, 3, 9, 9, dtype=dtype, device=device, requires_grad=True)
    rois, upstream = features.new_tensor([[1, 2, 3, 11, 14]]), features.new_empty(1, 3, 2, 4)
    upstream.uniform_()

    def check(out, gradient, rois, aligned):
        # These extensions take the scale as a float32.
        narrowed = torch.tensor(scale).float().item()
        theirs = torch.ops.torchvision.roi_align(features, rois, narrowed, 2, 4, 2, aligned)
        expected = theirs, *torch.autograd.grad(theirs, features, upstream)
        error = 100 * torch.finfo(dtype).eps
        assert_close((out, gradient), expected, rtol=0, atol=error)

    sizes = rois, scale, 2, 4
    out = maskrcnn.roi_align_forward(features, *sizes, 2)
    check(out, maskrcnn.roi_align_backward(upstream, *sizes, *features.shape, 2), rois, False)
    none = maskrcnn.roi_align_backward(upstream[:0], rois[:0], scale, 2, 4, *features.shape, 2)
    assert none.shape == features.shape and not none.any()

    out = mmdet_roi_align.forward_v2(features, *sizes, 2, True)
    check(out, mmdet_roi_align.backward_v2(upstream, *sizes, *features.shape, 2, True), rois, True)

    # At a scale of 0, every sample of the first version is at the origin.
    shifted = rois + rois.new_tensor([0, 0, 0, 1, 1]) if scale else rois
    for suffix in ("", "_v1"):
        out, gradient = torch.zeros_like(upstream), torch.zeros_like(features)
        getattr(mmdet_roi_align, f"forward{suffix}")(features, rois, 2, 4, scale, 2, out)
        getattr(mmdet_roi_align, f"backward{suffix}")(upstream, rois, 2, 4, scale, 2, gradient)
        check(out, gradient, shifted, not scale)


def test_an_empty_roi_of_mmdetection_is_nan_if_it_has_no_samples(device, mmdet_roi_align):
    features, out = torch.ones(1, 1, 4, 4, device=device), torch.zeros(2, 1, 1, 1, device=device)
    rois = features.new_tensor([[0, 2, 0, 1, 2], [0, 2, 0, 2, 2]])
    for samples, first in ((0, math.nan), (2, 1)):
        mmdet_roi_align.forward_v1(features, rois, 1, 1, 1.0, samples, out)
        assert_close(out.flatten(), out.new_tensor([first, 1]), equal_nan=True)


def test_focal_loss_counts_classes_from_one(device, maskrcnn, extension):
    mmdet = extension("mmdet.ops.sigmoid_focal_loss.sigmoid_focal_loss_cuda")
    logits = torch.randn(5, 2, device=device)
    logits[4, 0] = math.nan
    logits.requires_grad_()
    targets = torch.tensor([2, 0, 255, -1, -1], device=device)
    one_hot = (targets[:, None] == targets.new_tensor([1, 2])).float()
    loss = torchvision.ops.sigmoid_focal_loss(logits, one_hot) * (targets >= 0)[:, None]
    expected = loss, *torch.autograd.grad(loss, logits, loss)
    for forward, backward, own in (
        (maskrcnn.sigmoid_focalloss_forward, maskrcnn.sigmoid_focalloss_backward, targets.int()),
        (mmdet.forward, mmdet.backward, targets),
    ):
        gradient = backward(logits, own, loss, 2, 2.0, 0.25)
        assert_close((forward(logits, own, 2, 2.0, 0.25), gradient), expected, equal_nan=True)
        with pytest.raises(RuntimeError, match="no derivative"):
            gradient.sum().backward()


def test_focal_loss_under_autocast(device, maskrcnn):
    logits, targets = torch.ones(1, 2, device=device).bfloat16(), torch.ones(1, device=device).int()
    with torch.autocast(device, torch.bfloat16):
        loss = maskrcnn.sigmoid_focalloss_forward(logits, targets, 2, 2.0, 0.25)
    half, whole = (
        maskrcnn.sigmoid_focalloss_backward(own, targets, loss, 2, 2.0, 0.25)
        for own in (logits, logits.float())
    )
    assert_close(half, whole.bfloat16())


def test_voxel_layer(device, layer):
    points = torch.tensor([[x, 0, 0] for x in (1.5, 0.5, 7, 1.25)], device=device)
    coors = points.new_zeros(4, 3).int()
    layer.dynamic_voxelize(points, coors, *GRID, 3)
    assert coors[:, 0].tolist() == [0, 0, -1, 0] and coors[[0, 1, 3], 2].tolist() == [1, 0, 1]

    outputs = points.new_zeros(5, 2, 3), coors.new_zeros(5, 3), coors.new_zeros(5)
    assert layer.hard_voxelize(points, *outputs, *GRID, 2, 5, 3) == 2
    padded, cells, counts, places, voxels = layer.dynamic_point_to_voxel_forward(
        points, coors, *GRID
    )
    assert padded[..., 0].tolist() == [[1.5, 1.25], [0.5, 0]]
    assert_close([padded, cells, counts], [out[:2] for out in outputs])
    gradient = torch.zeros_like(points)
    layer.dynamic_point_to_voxel_backward(gradient, padded, places, voxels)
    assert gradient[:, 0].tolist() == [1.5, 0.5, 0, 1.25]
    with pytest.raises(RuntimeError, match="point_to_voxelidx"):
        layer.dynamic_point_to_voxel_backward(gradient, padded, places + 1, voxels)

    reduced, _, voxels, counts = layer.dynamic_point_to_voxel_forward(points, coors, "max")
    layer.dynamic_point_to_voxel_backward(gradient, reduced, points, reduced, voxels, counts, "max")
    assert gradient[:, 0].tolist() == [1.5, 0.5, 0, 0]


@pytest.mark.parametrize("count", [0, 3])
def test_a_scatter_in_which_no_voxel_has_two_points(count, device, layer):
    points = torch.rand(count, 20, device=device)
    coors = torch.arange(3 * count, dtype=torch.int32, device=device).view(count, 3)
    padded = layer.dynamic_point_to_voxel_forward(points, coors, [1] * 3, [0] * 6)[0]
    assert_close(padded.sum(1), points)


@pytest.mark.parametrize(("version", "counts"), [("0.12.0", [2, 1]), ("0.13.0", [3, 2])])
def test_the_first_refused_cell_ended_the_cloud_before_0_13(version, counts, device, extension):
    points = torch.tensor([[x, 0.0, 0] for x in (0, 1, 7, 0, 2, 1, 0)], device=device)
    outputs = points.new_zeros(2, 3, 3), points.new_zeros(2, 3).int(), points.new_zeros(2).int()
    layer = extension("mmdet3d.ops.voxel.voxel_layer", version)
    assert layer.hard_voxelize(points, *outputs, *GRID, 3, 2, 3) == 2
    assert outputs[2].tolist() == counts and outputs[0][1, :, 0].sum() == counts[1]


def test_the_padded_scatter_rejects_only_minus_one_in_the_first_column(device, layer):
    coors = torch.tensor([[0, -1, 0], [-1, 0, 0], [-2, 0, 0], [0, -1, 0]], device=device).int()
    _, cells, *lists = layer.dynamic_point_to_voxel_forward(coors.float(), coors, *GRID)
    assert cells.tolist() == [[0, -1, 0], [-2, 0, 0]]
    assert [own.tolist() for own in lists] == [[2, 1], [0, -1, 0, 1], [0, -1, 1, 0]]
