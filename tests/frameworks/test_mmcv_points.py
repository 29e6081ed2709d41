"""The replacements for the functions of PointNet++, against plain PyTorch."""

import mmcv.ops
import pytest
import torch
from torch.testing import assert_close

from gradients import assert_same, normal


def cloud(device, *shape):
    return torch.rand(*shape, 3).to(device)


def first_in_balls(xyz, centres, low, high, count):
    """Of one cloud."""
    rows = []
    for distances in torch.cdist(centres.double(), xyz.double()):
        inside = (
            ((distances >= low) & (distances < high) | (distances == 0)).nonzero()[:, 0].tolist()
        )
        rows.append((inside + inside[:1] * count)[:count] or [0] * count)
    return xyz.new_tensor(rows, dtype=torch.int32)


def grouped(features, indices):
    return torch.stack([own[:, at.long()] for own, at in zip(features, indices)])


def test_sampling(device):
    xyz = cloud(device, 2, 50).requires_grad_()
    distances = (xyz[:, :, None] - xyz[:, None]).square().sum(3)
    picks = mmcv.ops.furthest_point_sample(xyz, 9)
    assert picks.dtype == torch.int32 and not picks[:, 0].any()
    for own, matrix in zip(picks.tolist(), distances):
        assert own[1:] == [int(matrix[own[:k]].amin(0).argmax()) for k in range(1, 9)]
    assert_close(mmcv.ops.furthest_point_sample_with_dist(distances, 9), picks)


def test_ball_query(apply, device):
    xyz = cloud(device, 2, 60)
    centres = torch.cat([xyz[:, :4], cloud(device, 2, 9) * 2], 1)
    expected = torch.stack([first_in_balls(*it, 0.2, 0.4, 6) for it in zip(xyz, centres)])
    assert_close(apply(mmcv.ops.ball_query)(0.2, 0.4, 6, xyz, centres), expected)


def test_a_stack(apply, device):
    xyz, centres = cloud(device, 70), cloud(device, 12)
    lengths = [
        torch.tensor(it, dtype=torch.int32, device=device) for it in ([30, 0, 40], [5, 0, 7])
    ]
    centres[8] = 9
    parts = (xyz[:30], centres[:5]), (xyz[30:], centres[5:])
    expected = torch.cat([first_in_balls(*it, 0, 0.6, 4) for it in parts])
    found = apply(mmcv.ops.ball_query)(0.2, 0.6, 4, xyz, centres, *lengths)
    assert found[8].tolist() == [-1, 0, 0, 0]
    assert_close(found.clamp_(min=0), expected)
    rows = torch.cat([found[:5], found[5:] + 30]).long()
    assert_same(
        lambda features: apply(mmcv.ops.grouping_operation)(features, found, *lengths),
        lambda features: features[rows].transpose(1, 2),
        normal(device, 70, 3),
    )


def test_the_nearest(apply, device):
    xyz, centres = cloud(device, 2, 40), cloud(device, 2, 9)
    distances, indices = torch.cdist(centres.double(), xyz.double()).topk(5, largest=False)
    found = apply(mmcv.ops.three_nn)(centres, xyz)
    assert_close(found, (distances[..., :3].float(), indices[..., :3].int()))
    found = mmcv.ops.knn(5, xyz.transpose(1, 2), centres.transpose(1, 2), True)
    assert_close(found, indices.int().transpose(1, 2))
    distances, indices = apply(mmcv.ops.three_nn)(centres, xyz[:, :2])
    assert distances[..., 2].isinf().all() and not indices[..., 2].any()


def test_knn_reads_longer_rows_as_packed_triples(device):
    rows = torch.rand(2, 20, 8).to(device)
    triples = rows.flatten()[:120].view(2, 20, 3).double()
    expected = torch.cdist(triples, triples).topk(4, largest=False)[1]
    assert_close(mmcv.ops.knn(4, rows, rows), expected.int().transpose(1, 2))


def test_a_stack_may_end_in_padding_and_an_index_past_it_gives_zeros(apply, device):
    xyz, lengths = (
        torch.arange(15.0, device=device).view(5, 3),
        torch.tensor([2, 2]).int().to(device),
    )
    found = apply(mmcv.ops.ball_query)(0, 9, 3, xyz, xyz[:4], lengths, lengths)
    assert found.tolist() == [[0, 1, 0]] * 4
    found[:, 2] = 4
    out = apply(mmcv.ops.grouping_operation)(xyz + 1, found, lengths, lengths)
    assert out[..., :2].all() and not out[..., 2].any()


def test_a_result_without_a_gradient_may_take_one_in_place(extension, device):
    given = normal(device, 1, 2, 3), torch.zeros(1, 4, 5, dtype=torch.int32, device=device)
    for group in mmcv.ops.grouping_operation, extension("pointnet2_ops._ext").group_points:
        with torch.no_grad():
            out = group(*given)
        out -= given[0][0, 0, 0]
        assert torch.autograd.grad(out.sum(), given[0])[0].sum() == -40


def test_gathers(apply, device):
    features, weights = normal(device, 2, 4, 9), normal(device, 2, 6, 3).detach()
    indices = torch.randint(9, (2, 6, 3), dtype=torch.int32, device=device)
    assert_same(apply(mmcv.ops.grouping_operation), grouped, features, indices)
    assert_same(apply(mmcv.ops.gather_points), grouped, features, indices[..., 0].contiguous())
    assert_same(
        apply(mmcv.ops.three_interpolate),
        lambda features, indices, weights: (grouped(features, indices) * weights[:, None]).sum(3),
        *(features, indices, weights),
    )


def test_points_in_boxes(device):
    boxes = torch.tensor([[[0, 0, 0, 4, 1, 1, torch.pi / 4], [1, 1, 0, 1, 1, 2, 0]]], device=device)
    points = boxes.new_tensor([[[1, 1, 1], [1, 1, 1.5], [1, -1, 0.5], [0, 0, -0.1]]])
    flags = [[[1, 1], [0, 1], [0, 0], [0, 0]]]
    assert mmcv.ops.points_in_boxes_part(points, boxes).tolist() == [[0, 1, -1, -1]]
    assert mmcv.ops.points_in_boxes_all(points, boxes).tolist() == flags
    assert mmcv.ops.points_in_boxes_cpu(points.cpu(), boxes.cpu()).tolist() == flags


def test_pointnet2_ops(extension, device):
    module, xyz = extension("pointnet2_ops._ext"), cloud(device, 1, 30)
    assert module.furthest_point_sampling(xyz / 100, 3).tolist() == [[0, 0, 0]]
    indices = module.ball_query(xyz[:, :5], xyz, 0.5, 3)
    assert_close(indices[0], first_in_balls(xyz[0], xyz[0, :5], 0, 0.5, 3))
    features = normal(device, 1, 2, 30)
    out = grouped(features, indices)
    assert_close(module.group_points(features, indices), out)
    expected = torch.autograd.grad(out, features, out.detach())[0]
    assert_close(module.group_points_grad(out.detach(), indices, 30), expected)
    squared, nearest = module.three_nn(xyz, xyz)
    assert not squared[..., 0].any() and nearest[0, :, 0].tolist() == list(range(30))
    with pytest.raises(RuntimeError, match="indices"):
        module.gather_points(features.cpu(), indices[..., 0].cpu() + 30)
