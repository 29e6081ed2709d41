"""HAIS_OP, against loops."""

import HAIS_OP
import pytest
import torch
from torch.testing import assert_close


def ints(values=(), device="cpu"):
    return torch.tensor(values, dtype=torch.int32, device=device)


def clusters_in(rows, offsets):
    parts = rows[: offsets[-1]].split(offsets.diff().tolist())
    assert all((part[:, 0] == number).all() for number, part in enumerate(parts))
    return [part[:, 1].tolist() for part in parts]


def lists_of(xyz, scenes, radius):
    spans, lists = xyz.new_zeros(len(xyz), 2).int(), ints([0], xyz.device)
    total = HAIS_OP.ballquery_batch_p(xyz, scenes, None, lists, spans, len(xyz), 1, radius)
    lists = lists.new_zeros(total)
    HAIS_OP.ballquery_batch_p(xyz, scenes, None, lists, spans, len(xyz), 1, radius)
    return lists.cpu(), spans.cpu()


def test_ball_query_and_search(device):
    xyz = torch.tensor([[0, 0, 0], [9, 0, 0], [0.5, 0, 0], [0, 0, 0]], device=device)
    lists, spans = lists_of(xyz, ints([0, 0, 0, 1], device), 1.0)
    assert [lists[a : a + n].tolist() for a, n in spans] == [[0, 2], [1], [0, 2], [3]]
    for threshold, expected in ((1, [[0, 2], [1], [3]]), (2, [[0, 2]]), (3, [])):
        rows, offsets = ints(), ints()
        HAIS_OP.bfs_cluster(ints([0] * 4), lists, spans, rows, offsets, 4, threshold)
        assert clusters_in(rows, offsets) == expected and rows.shape[1] == 2


@pytest.mark.parametrize("joins", [0, 1])
def test_hierarchical_aggregation(joins):
    # Class 17 is primary from 284 points, and kept from 48. Its reach is 0.3.
    sizes, places = torch.tensor([50, 300, 5, 7, 9]), torch.tensor([0.2, 0, -0.2, 5, 9])
    xyz = torch.nn.functional.pad(places.repeat_interleave(sizes)[:, None], (0, 2))
    labels, scenes = ints([17, 17, 17, 17, 16]).repeat_interleave(sizes), ints([0] * len(xyz))
    kept, primary, near, far, other = (
        part.tolist() for part in torch.arange(371).split(sizes.tolist())
    )
    outputs = [*(kind() for _ in range(3) for kind in (ints, ints, xyz.new)), ints(), ints()]
    lists = lists_of(xyz, scenes, 0.03)
    HAIS_OP.hierarchical_aggregation(labels, xyz, scenes, *lists, *outputs, 371, 0, joins)
    assert (clusters_in(*outputs[3:5]), clusters_in(*outputs[6:8])) == ([kept], [primary])
    assert_close(outputs[5], torch.tensor([[0.2, 0, 0, 17, 0]]))
    if joins:
        assert clusters_in(*outputs[:2]) == [kept, near, far, other]
        assert clusters_in(*outputs[9:]) == [primary + kept + near]
        assert len(outputs[9]) == 371 and not outputs[9][355:].any()
    else:
        assert not any(out.numel() for out in outputs[:3] + outputs[9:])
    with pytest.raises(RuntimeError, match="semantic_label"):
        HAIS_OP.hierarchical_aggregation(labels + 3, xyz, scenes, *lists, *outputs, 371, 0, joins)


def searched(labels, lists, spans):
    labels, lists, spans = labels.tolist(), lists.tolist(), spans.tolist()
    clusters, seen = [], set()
    for seed in (point for point in range(len(labels)) if point not in seen):
        clusters.append([seed])
        seen.add(seed)
        for point in clusters[-1]:
            start, length = spans[point]
            for other in lists[start : start + length]:
                if other not in seen and labels[other] == labels[seed]:
                    clusters[-1].append(other)
                    seen.add(other)
    return clusters


def test_members_and_centres_follow_the_order_of_the_search():
    torch.manual_seed(0)
    # Classes 0 and 1 are always primary. These lists are in no order, and point one way.
    xyz, labels = torch.rand(2000, 3), torch.randint(2, (2000,)).int()
    lists = torch.randint(2000, (10_000,)).int()
    spans = torch.stack([torch.randperm(2000) * 5, torch.randint(4, 6, (2000,))], 1).int()
    expected, rows, offsets = searched(labels, lists, spans), ints(), ints()
    HAIS_OP.bfs_cluster(labels, lists, spans, rows, offsets, 2000, 2)
    assert clusters_in(rows, offsets) == [own for own in expected if len(own) >= 2]

    outputs = [*(kind() for _ in range(3) for kind in (ints, ints, xyz.new)), ints(), ints()]
    HAIS_OP.hierarchical_aggregation(labels, xyz, labels, lists, spans, *outputs, 2000, 0, 1)
    assert clusters_in(*outputs[6:8]) == clusters_in(*outputs[9:]) == expected
    centres = torch.stack([sum(xyz[own]) / len(own) for own in expected])
    assert torch.equal(outputs[8][:, :3], centres)


def voxel_lists(mode):
    coords = torch.tensor([[1, 5, 0, 0], [0, -2, 0, 0], [1, 5, 0, 0], [0, 0, 0, 0]])
    cells, voxels, lists = coords.new(), ints([0] * 4), ints()
    HAIS_OP.voxelize_idx(coords, cells, voxels, lists, 2, mode)
    assert voxels.tolist() == [0, 1, 0, 2] and torch.equal(cells, coords[[0, 1, 3]])
    return lists


def test_voxels(device):
    assert voxel_lists(1).tolist() == [[1, 0], [1, 1], [1, 3]]
    assert voxel_lists(2).tolist() == [[1, 2], [1, 1], [1, 3]]
    with pytest.raises(RuntimeError, match="distinct"):
        voxel_lists(0)
    lists = voxel_lists(4).to(device)
    assert lists.tolist() == [[2, 0, 2], [1, 1, 0], [1, 3, 0]]

    feats = torch.tensor([[1.0], [2], [5], [8]], device=device)
    means, back = feats.new_zeros(3, 1), torch.zeros_like(feats)
    HAIS_OP.voxelize_fp(feats, means, lists, 4, 3, 2, 1)
    HAIS_OP.voxelize_bp(means, back, lists, 4, 3, 2, 1)
    assert (means.T.tolist(), back.T.tolist()) == ([[3, 2, 8]], [[1.5, 2, 1.5, 8]])
    HAIS_OP.point_recover_fp(means, back.zero_(), lists, 3, 2, 1)
    HAIS_OP.point_recover_bp(feats, means.zero_(), lists, 3, 2, 1)
    assert (back.T.tolist(), means.T.tolist()) == ([[3, 2, 3, 8]], [[6, 2, 8]])
    with pytest.raises(RuntimeError, match="outside 0 to 2"):
        HAIS_OP.voxelize_bp(means, back[:3], lists, 4, 3, 2, 1)


def test_segments(device):
    feats, offsets = torch.tensor([[1.0], [4], [4], [2]], device=device), ints([0, 3, 3, 4], device)
    out, winners, back = feats.new_zeros(3, 1), offsets.new_zeros(3, 1), torch.zeros_like(feats)
    inf = float("inf")
    for name, expected in (("mean", [3, 0, 2]), ("min", [1, inf, 2]), ("max", [4, -inf, 2])):
        getattr(HAIS_OP, f"sec_{name}")(feats, offsets, out, 3, 1)
        assert out[:, 0].tolist() == expected
    HAIS_OP.roipool_fp(feats, offsets, out.zero_(), winners, 3, 1)
    HAIS_OP.roipool_bp(back, offsets, winners, out, 3, 1)
    assert (winners.T.tolist(), back.T.tolist()) == ([[1, -1, 3]], [[0, 4, 0, 2]])


def test_extremes_skip_nan_and_minus_infinity_never_wins(device):
    nan, inf = float("nan"), float("inf")
    feats, offsets = (
        torch.tensor([[nan, nan, nan], [1, nan, -inf]]).to(device),
        ints([0, 2], device),
    )
    out, winners = feats.new_zeros(1, 3), offsets.new_zeros(1, 3)
    HAIS_OP.sec_min(feats, offsets, out, 1, 3)
    assert out.tolist() == [[1, inf, -inf]]
    HAIS_OP.sec_max(feats, offsets, out, 1, 3)
    assert out.tolist() == [[1, -inf, -inf]]
    HAIS_OP.roipool_fp(feats, offsets, out.zero_(), winners, 1, 3)
    assert (out.tolist(), winners.tolist()) == ([[1, -inf, -inf]], [[1, -1, -1]])


def test_a_gradient_refuses_to_be_differentiated(device):
    upstream, lists = torch.ones(1, 1, device=device, requires_grad=True), ints([[1, 0]], device)
    for backward in (
        lambda out: HAIS_OP.voxelize_bp(upstream, out, lists, 4, 1, 1, 1),
        lambda out: HAIS_OP.point_recover_bp(upstream, out, lists, 1, 1, 1),
        lambda out: HAIS_OP.roipool_bp(out, ints([0, 1], device), lists[:, 1:], upstream, 1, 1),
    ):
        gradient = torch.zeros_like(upstream)
        backward(gradient)
        assert gradient.item() == 1
        with pytest.raises(RuntimeError, match="no derivative"):
            gradient.backward()


@pytest.mark.parametrize("mode", [0, 1])
def test_overlaps_and_mask_labels(mode, device):
    instances = torch.tensor([0] * 6 + [1] * 6 + [-100] * 3, device=device)
    parts = [[0, 1, 2, 3, 4, 12], [], [5, 6, 13], [6, 7, 8, 9, 10, 11, 0]]
    members, offsets = ints(sum(parts, []), device), ints([0, 6, 6, 9, 16], device)
    scores = (torch.arange(16.0, device=device) % 5 / 3)[:, None] + 0.3
    sizes, iou, mask = ints([6, 6], device), scores.new_zeros(4, 2), torch.full_like(scores, -1)
    HAIS_OP.cal_iou_and_masklabel(members, offsets, instances, sizes, iou, 2, 4, scores, mask, mode)
    for p, part in enumerate(parts):
        own, span = instances[part], slice(offsets[p], offsets[p + 1])
        counted = own[scores[span, 0] > 0.5] if mode else own
        shared = [int((counted == i).sum()) for i in range(2)]
        expected = iou.new_tensor([k / (len(counted) + 6 - k + 1e-5) for k in shared])
        assert_close(iou[p], expected)
        labels = own == expected.argmax() if expected.max() > 0.5 else torch.full_like(own, -1)
        assert_close(mask[span, 0], labels.float())
    if mode == 0:
        plain = torch.zeros_like(iou)
        HAIS_OP.get_iou(members, offsets, instances, sizes, plain, 2, 4)
        assert_close(plain, iou)


def test_pointgroup_has_only_its_own_functions(extension):
    module, out = extension("PG_OP"), torch.zeros(1, 1)
    module.sec_max(torch.tensor([[1.0], [3.0]]), ints([0, 2]), out, 1, 1)
    assert out.item() == 3 and "hierarchical_aggregation" not in vars(module)


@pytest.mark.parametrize(("usual", "threshold", "count"), [(-1, 2, 1), (10, 0.1, 2), (10, 0.21, 0)])
def test_softgroup_keeps_a_share_of_the_usual_size(usual, threshold, count, extension):
    lists = lists_of(torch.tensor([[0.0, 0, 0], [9, 0, 0], [0.5, 0, 0]]), ints([0] * 3), 1.0)
    rows, offsets, sizes = ints(), ints(), torch.tensor([99.0, usual])
    extension("softgroup.ops.ops").bfs_cluster(sizes, *lists, rows, offsets, 3, threshold, 1)
    assert clusters_in(rows, offsets) == [[0, 2], [1]][:count]


def test_softgroups_means_and_labels(extension, device):
    module, offsets = extension("softgroup.ops.ops"), ints([0, 2, 2, 4], device)
    features, out = torch.arange(4.0, device=device)[:, None], torch.zeros(3, 1, device=device)
    module.global_avg_pool_fp(features, offsets, out, 3, 1)
    assert_close(out, out.new_tensor([[0.5], [torch.nan], [2.5]]), equal_nan=True)
    module.global_avg_pool_bp(features.zero_(), offsets, out, 3, 1)
    assert features.flatten().tolist() == [0.25, 0.25, 1.25, 1.25]
    instances, classes = (torch.tensor(it, device=device) for it in ([0, 1, 1, 1], [3, -100]))
    iou, mask = out.new_tensor([[0.5, 0.9], [0, 0], [0.1, 0.9]]), out.new_full((4,), -1)
    module.get_mask_label(ints(range(4), device), offsets, instances, classes, iou, 2, 3, 0.5, mask)
    assert mask.tolist() == [1, 0, -1, -1]
