"""The gradients of the point and 3-D box operators, against finite differences."""

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import inbounds


@pytest.fixture(params=["cpu"] + ["cuda"] * torch.cuda.is_available())
def device(request):
    torch.manual_seed(0)
    return request.param


def tracked(device, *shape, least=0):
    return (torch.rand(shape, dtype=torch.float64, device=device) * 2 + least).requires_grad_()


@pytest.mark.parametrize("channels_last", [False, True])
def test_a_gather_has_derivatives_of_any_order(channels_last, device):
    indices = torch.randint(-1, 4, (2, 3, 2), device=device)
    calls = {
        4: lambda x, w: inbounds.weighted_gather(x, indices, w, channels_last),
        3: lambda x, w: inbounds.weighted_gather_backward(x, indices, 4, w, channels_last),
    }
    for length, call in calls.items():
        given = tracked(device, 2, 2, length), tracked(device, 2, 3, 2)
        assert gradcheck(call, given, check_forward_ad=True)
        assert gradgradcheck(call, given, check_fwd_over_rev=True)


def test_features_and_results_may_change_after_a_gather_with_constant_weights(device):
    leaf, indices = tracked(device, 1, 1, 2), torch.tensor([[[1]]], device=device)
    features = leaf * 1
    out = inbounds.weighted_gather(features, indices, leaf.new_full((1, 1, 1), 3), True)
    features.zero_()
    out += 1
    assert torch.autograd.grad(out, leaf)[0].tolist() == [[[0, 3]]]


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
@pytest.mark.parametrize("with_winners", [False, True])
def test_pooling_in_boxes(reduce, with_winners, device):
    points, boxes = torch.rand(2, 12, 3, device=device), torch.rand(2, 3, 7, device=device)
    boxes[..., 3:6] += 1

    def pool(features):
        given = points, boxes, features, [2, 1, 1], reduce, 3
        return inbounds.pool_points_in_boxes(*given, with_winners=with_winners)[0]

    assert gradcheck(pool, tracked(device, 2, 12, 2))
    with pytest.raises(inbounds.Error, match="boxes requires grad"):
        inbounds.pool_points_in_boxes(points, boxes.requires_grad_(), points, 1, reduce)


@pytest.mark.parametrize(
    ("function", "columns", "options"),
    [
        (inbounds.box_iou_rotated, 5, {}),
        (inbounds.box_iou_rotated, 5, {"clockwise": False, "mode": "iof", "aligned": True}),
        (inbounds.box_iou_3d, 7, {"aligned": True}),
        (inbounds.box_iou_3d, 7, {"stands_on_z": True, "mode": "iof"}),
        (inbounds.box_iou_3d, 7, {"bev": True, "undivided": True}),
    ],
)
def test_overlaps(function, columns, options, device):
    a, b = (tracked(device, 4, columns, least=1) for _ in "ab")
    assert gradcheck(lambda *both: function(*both, **options), (a, b))
    [gradient] = torch.autograd.grad(function(a, b, **options).sum(), a, create_graph=True)
    assert gradient.any()
    with pytest.raises(inbounds.Error, match="no derivative"):
        gradient.sum().backward()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
def test_equal_boxes_overlap_by_one_and_are_at_rest(dtype, device):
    boxes = (torch.rand(500, 7, device=device) * 30 + 0.5).to(dtype).requires_grad_()
    out = inbounds.box_iou_3d(boxes, boxes.detach(), aligned=True)
    [gradient] = torch.autograd.grad(out.sum(), boxes)
    assert (out == 1).all() and gradient.dtype == dtype and gradient.abs().max() < 1e-5
