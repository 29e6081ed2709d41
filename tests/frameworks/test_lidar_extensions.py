"""The extensions of OpenPCDet and mmdetection3d 0.x, on inputs whose answers are plain to see."""

import math
import sys
from types import ModuleType

import pytest
import torch
from torch.testing import assert_close


@pytest.fixture
def reals(device):
    return lambda values: torch.tensor(values, dtype=torch.float32, device=device)


@pytest.fixture
def ints(device):
    return lambda values: torch.tensor(values, dtype=torch.int32, device=device)


@pytest.fixture
def line(reals):
    return lambda *xs: reals([[x, 0, 0] for x in xs]).view(-1, 3)


def written(function, out, *arguments):
    function(*arguments, out)
    return out.tolist()


def test_overlaps_and_nms(extension, reals):
    module = extension("pcdet.ops.iou3d_nms.iou3d_nms_cuda")
    boxes = reals([[0, 0, 0, 4, 2, 1, 0], [0, 0, 9, 4, 2, 1, math.pi / 2], [1, 0, 0, 4, 2, 1, 0]])
    for name, expected in ("overlap", [8, 4, 6]), ("iou", [1, 1 / 3, 0.6]):
        out = reals([[0] * 3])
        getattr(module, f"boxes_{name}_bev_gpu")(boxes[:1], boxes, out)
        assert_close(out, reals([expected]))
    column = reals([[0]] * 3)
    module.paired_boxes_overlap_bev_gpu(boxes, boxes.flip(0), column)
    assert_close(column, reals([[6], [8], [6]]))
    keep = torch.full((3,), -1)
    assert module.nms_gpu(boxes, keep, 0.5) == 2 and keep.tolist() == [0, 1, -1]
    assert module.nms_normal_gpu(boxes, keep, 0.7) == 2 and keep.tolist() == [0, 2, -1]


def test_each_margin_of_a_box(extension, reals, ints, line):
    module = extension("pcdet.ops.roiaware_pool3d.roiaware_pool3d_cuda")
    box, points = reals([[0, 0, 0.4, 2, 2, 1, 0]]), line(1, 1.005, 1.02)
    assert written(module.points_in_boxes_gpu, ints([[7] * 3]), box[None], points[None]) == [
        [0, -1, -1]
    ]
    assert written(module.points_in_boxes_cpu, ints([[7] * 3]), box, points) == [[1, 1, 0]]


def test_pooling_in_boxes(extension, reals, ints, line):
    module = extension("pcdet.ops.roiaware_pool3d.roiaware_pool3d_cuda")
    box, points, features = (
        reals([[0, 0, 0, 2, 2, 2, 0]]),
        line(0.5, 3, 0.7, 0.9),
        reals([[2], [5], [4], [9]]),
    )
    argmax, lists, out = (
        make([[[[[0] * n]]] * 2]) for make, n in ((ints, 1), (ints, 3), (reals, 1))
    )
    for method, value, gradient in (0, 4, [0, 0, 1, 0]), (1, 3, [0.5, 0, 0.5, 0]):
        module.forward(box, points, features, argmax, lists, out, method)
        assert out.flatten().tolist() == [0, value] and lists.flatten().tolist() == [
            0,
            0,
            0,
            2,
            0,
            2,
        ]
        found = torch.zeros_like(features)
        module.backward(lists, argmax, torch.ones_like(out), found, method)
        assert found.flatten().tolist() == gradient
    rows, is_empty = features.new_zeros(1, 2, 5, 4), ints([[0, 0]])
    gather = extension("pcdet.ops.roipoint_pool3d.roipoint_pool3d_cuda").forward
    gather(points[None], torch.cat([box, box + 9])[None], features[None], rows, is_empty)
    assert rows[0, :, :, 3].tolist() == [[2, 4, 9, 2, 4], [0] * 5] and is_empty.tolist() == [[0, 1]]


def test_a_batch(extension, reals, ints, line):
    module = extension("pcdet.ops.pointnet2.pointnet2_batch.pointnet2_batch_cuda")
    xyz, features = line(0, 1, -1, 0.5)[None], reals([[[1, 2, 3, 4]]])
    assert written(module.farthest_point_sampling_wrapper, ints([[0] * 2]), 1, 4, 2, xyz, None) == [
        [0, 2]
    ]
    given = 1, 4, 1, 0.6, 3, xyz[:, 1:2], xyz
    assert written(module.ball_query_wrapper, ints([[[0] * 3]]), *given) == [[[1, 3, 1]]]
    given = 1, 1, 4, 2, features, ints([[3, 0]])
    assert written(module.gather_points_wrapper, reals([[[0, 0]]]), *given) == [[[4, 1]]]
    given = 1, 1, 4, 1, 2, reals([[[[5, 6]]]]).requires_grad_(), ints([[[3, 3]]])
    gradient = torch.zeros_like(features)
    assert written(module.group_points_grad_wrapper, gradient, *given) == [[[0, 0, 0, 11]]]
    with pytest.raises(RuntimeError, match="no derivative"):
        gradient.sum().backward()


def test_a_stack(extension, reals, ints, line):
    module = extension("pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda")
    xyz, lengths, picks = line(0, 1, 3, 10, 12), ints([3, 2]), ints([0] * 4)
    module.stack_farthest_point_sampling_wrapper(xyz, None, lengths, picks, ints([2, 2]))
    assert picks.tolist() == [0, 2, 3, 4]
    centres, ones = line(9, 11.5), ints([1, 1])
    given = 2, 2, 2.0, 3, centres, ones, xyz, lengths
    assert written(module.ball_query_wrapper, ints([[0] * 3] * 2), *given) == [
        [-1, 0, 0],
        [0, 1, 0],
    ]
    squared, nearest = reals([[0] * 3] * 2), ints([[0] * 3] * 2)
    assert written(module.three_nn_wrapper, nearest, centres, ones, xyz, lengths, squared) == [
        [2, 1, 0],
        [4, 3, 3],
    ]
    assert squared.tolist() == [[36, 64, 81], [0.25, 2.25, math.inf]]
    weights, features = reals([[1, 2, 0], [1, 1, 1]]), xyz[:, :1].contiguous()
    assert written(
        module.three_interpolate_wrapper, reals([[0]] * 2), features, nearest, weights
    ) == [[5], [32]]
    given = reals([[1], [1]]), nearest, weights
    assert written(module.three_interpolate_grad_wrapper, features * 0, *given) == [
        [0],
        [2],
        [1],
        [2],
        [1],
    ]


def test_queries_without_any_cloud_are_an_error(extension):
    module = extension("pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda")
    none, out = torch.zeros(0, dtype=torch.int32), torch.zeros(4, 2, dtype=torch.int32)
    with pytest.raises(RuntimeError, match="query_lengths"):
        module.ball_query_wrapper(
            0, 4, 1.0, 2, torch.zeros(4, 3), none, torch.zeros(0, 3), none, out
        )


def test_the_voxel_query(extension, ints, line):
    module = extension("pcdet.ops.pointnet2.pointnet2_stack.pointnet2_stack_cuda")
    table, cells = ints([[[[2, -1, 0, 1]]]]), ints([[0, 0, 0, 1], [0, 0, 0, 9]])
    given = 2, 1, 1, 4, 3, 1.0, 1, 1, 1, line(1, 1), line(2, 1, 0), cells, table
    assert written(module.voxel_query_wrapper, ints([[0] * 3] * 2), *given) == [
        [2, 0, 2],
        [-1, 0, 0],
    ]


def test_bev_pooling_and_places_in_groups(extension, reals, ints):
    module, rows = extension("pcdet.ops.bev_pool.bev_pool_ext"), reals([[1], [2], [4], [8]])
    runs = ints([[0, 2, 0, 1]] * 2 + [[1, 0, 0, 0]] * 2), ints([2, 1]), ints([0, 2]), 2, 1, 2, 3
    out = module.bev_pool_forward(rows, *runs)
    assert out[:, 0, ..., 0].tolist() == [[[0, 0, 0], [4, 0, 0]], [[0, 0, 3], [0, 0, 0]]]
    assert module.bev_pool_backward(out, *runs).tolist() == [[3], [3], [4], [0]]
    with pytest.raises(RuntimeError, match="indices"):
        module.bev_pool_forward(rows.cpu(), *(it.cpu() for it in runs[:3]), 2, 1, 2, 2)
    groups, places = (
        ints([5, 2, 5, 5, 2]).long(),
        extension("pcdet.ops.ingroup_inds.ingroup_inds_cuda"),
    )
    assert written(places.forward, torch.zeros_like(groups), groups) == [0, 0, 1, 2, 1]


@pytest.mark.parametrize(("version", "way"), [("0.18.1", -1), ("1.0.0rc0", 1), (None, -1)])
def test_the_angles_of_mmdetection3d_turned_the_other_way(
    version, way, extension, reals, ints, monkeypatch
):
    """BEVFusion's fork has no version."""
    monkeypatch.setitem(sys.modules, "mmdet3d", ModuleType("mmdet3d"))
    pooling = extension("mmdet3d.ops.roiaware_pool3d.roiaware_pool3d_ext", version)
    box, points = (
        reals([[[0, 0, 0, 8, 1, 2, 0.5]]]),
        reals([[[2, 1.1 * way, 1], [2, -1.1 * way, 1]]]),
    )
    assert written(pooling.points_in_boxes_batch, ints([[[7], [7]]]), box, points) == [[[1], [0]]]
    a, b = (
        reals([[-4, -1, 4, 1, math.pi / 4]]),
        reals([[1.5, 2 * way - 0.5, 2.5, 2 * way + 0.5, 0]]),
    )
    module, out = extension("mmdet3d.ops.iou3d.iou3d_cuda", version), reals([[0]])
    module.boxes_overlap_bev_gpu(a, b, out)
    assert_close(out, reals([[1]]))
    keep = torch.zeros(2, dtype=torch.int64)
    assert [
        nms(torch.cat([a, b]), keep, 0.01, 0) for nms in (module.nms_gpu, module.nms_normal_gpu)
    ] == [1, 2]


def test_the_cells_of_mmdetection3d_0_ran_along_the_second_side(extension, reals, ints):
    module = extension("mmdet3d.ops.roiaware_pool3d.roiaware_pool3d_ext", "0.18.1")
    given = reals([[0, 0, 0, 1, 4, 2, 0]]), reals([[0, 1, 1], [0, -1, 1]]), reals([[3], [5]])
    outputs = [make([[[[[0] * n]]] * 2]) for make, n in ((ints, 1), (ints, 3), (reals, 1))]
    module.forward(*given, *outputs, 0)
    assert outputs[2].flatten().tolist() == [3, 5]


def test_the_searches_of_mmdetection3d(extension, reals, ints, line):
    xyz, found = line(0, 1, 3)[None], ints([[[0, 0]]])
    knn = extension("mmdet3d.ops.knn.knn_ext").knn_wrapper
    assert written(knn, reals([[[0, 0]]]), 1, 3, 1, 2, xyz, xyz[:, 2:], found) == [[[0, 4]]]
    assert found.tolist() == [[[2, 1]]]
    query = extension("mmdet3d.ops.ball_query.ball_query_ext").ball_query_wrapper
    assert written(query, found, 1, 3, 1, 2.0, 4.0, 2, xyz[:, :1], xyz) == [[[0, 2]]]
