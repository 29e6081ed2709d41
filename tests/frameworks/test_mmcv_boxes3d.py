"""mmcv's functions of 3-D boxes and of PAConv, and its recorded answers for point functions."""

import importlib
import math

import mmcv.ops
import numpy as np
import pytest
import torch
from mmcv.ops import diff_iou_rotated, iou3d
from mmcv.ops.roiaware_pool3d import RoIAwarePool3dFunction
from mmcv.ops.roipoint_pool3d import RoIPointPool3dFunction
from torch.testing import assert_close

from gradients import assert_same, normal, with_gradients

ops, POOL, GATHER = mmcv.ops, RoIAwarePool3dFunction.apply, RoIPointPool3dFunction.apply
# Each function, the inputs that have gradients, and its arguments from the recorded ones.
RECORDED = {
    "fps": (ops.furthest_point_sample, (), lambda *it: it),
    "ball_query": (ops.ball_query, (), lambda xyz, centres, r, k: (0.0, r, k, xyz, centres)),
    "knn": (ops.knn, (), lambda xyz, centres, k: (k, xyz, centres, False)),
    "three_nn": (ops.three_nn, (), lambda *it: it),
    "three_interpolate": (ops.three_interpolate, (0,), lambda *it: it),
    "group_points": (ops.grouping_operation, (0,), lambda *it: it),
    "points_in_boxes": (ops.points_in_boxes_part, (), lambda *it: it),
    "points_in_boxes_all": (ops.points_in_boxes_all, (), lambda *it: it),
    "roiaware_max": (POOL, (2,), lambda *it: (*it, 6, 128, 0)),
    "roiaware_avg": (POOL, (2,), lambda *it: (*it, (6, 6, 6), 128, 1)),
    "roipoint_pool": (GATHER, (), lambda *it: it),
    "nms3d": (ops.nms3d, (), lambda *it: (*it, 0.25)),
    "nms3d_normal": (ops.nms3d_normal, (), lambda *it: (*it, 0.25)),
    "boxes_iou3d": (ops.boxes_iou3d, (), lambda *it: it),
    "diff_iou_3d": (ops.diff_iou_rotated_3d, (0, 1), lambda *it: it),
    "assign_score": (ops.assign_score_withk, (0, 1, 2), lambda *it: (*it, "sum")),
}
# mmcv's own wrappers of these do.
NEED_A_GPU = "fps", "knn", "points_in_boxes", "points_in_boxes_all"
# mmcv counts a corner within 0.01 as inside, and its polygons lose digits far from the origin.
TOLERANCES = {"boxes_iou3d": 1e-2, "diff_iou_3d": 1e-3}


@pytest.mark.parametrize("name", RECORDED)
def test_results_are_those_recorded_with_mmcv(apply, name, data, device):
    record, (function, sources, arrange) = np.load(data / "mmcv_zoo.npz"), RECORDED[name]
    cases = {key.rsplit(".", 2)[0] for key in record if key.startswith(f"{name}.")}
    assert cases
    function = function if device == "cpu" and name in NEED_A_GPU else apply(function)
    for case in cases:
        given, expected = (
            [
                torch.tensor(record[it], device=device)
                for it in record
                if it.startswith(f"{case}.{kind}")
            ]
            for kind in ("in", "out")
        )
        given = [
            it.requires_grad_(k in sources) if it.ndim else it.item() for k, it in enumerate(given)
        ]
        if sources:
            out, gradients = with_gradients(function, *arrange(*given))
            found = [out, *gradients]
        else:
            found = function(*arrange(*given))
        for ours, theirs in zip(
            [found] if torch.is_tensor(found) else found, expected, strict=True
        ):
            slack = TOLERANCES.get(name, 1e-5) * max(1, theirs.abs().max())
            assert_close(ours, theirs, rtol=0, atol=slack * theirs.is_floating_point())


def test_the_differentiable_iou_of_equal_turned_and_touching_boxes(apply, device):
    square = torch.tensor([0.0, 0, 2, 2, 0], device=device).repeat(1, 3, 1).requires_grad_()
    others = square.new_tensor([[[0, 0, 2, 2, 0], [0, 0, 2, 2, math.pi / 4], [2, 0, 2, 2, 0]]])
    out, gradients = with_gradients(apply(ops.diff_iou_rotated_2d), square, others.requires_grad_())
    assert_close(out, square.new_tensor([[1, 0.5**0.5, 0]]))
    assert all(it.isfinite().all() for it in gradients)


def test_the_gradient_of_the_iou_is_that_of_mmcvs_polygons(device):
    a = torch.rand(2, 40, 7, dtype=torch.float64, device=device) * 2 + 1
    b = (a + torch.randn_like(a) * 0.2).requires_grad_()
    theirs = diff_iou_rotated.diff_iou_rotated_3d.__wrapped__
    assert_same(ops.diff_iou_rotated_3d, theirs, a.requires_grad_(), b, rtol=0, atol=1e-6)


def test_a_negative_side_keeps_its_overlap_and_its_gradient(device):
    """Rotated RTMDet starts training with such boxes."""
    a = torch.randn(1, 60, 5, dtype=torch.float64, device=device) * 0.7
    b = (torch.rand_like(a) + a.new_tensor([0, 0, 3, 3, 0])).requires_grad_()
    theirs = diff_iou_rotated.diff_iou_rotated_2d.__wrapped__
    assert_same(ops.diff_iou_rotated_2d, theirs, a.requires_grad_(), b, rtol=0, atol=1e-6)


def test_boxes_may_change_before_the_backward_pass(device):
    box, points = (
        torch.tensor([[0, 0, 0, 2, 2, 2, 0.0]], device=device),
        torch.rand(3, 3).to(device),
    )
    features = normal(device, 3, 1)
    out = ops.RoIAwarePool3d(1, mode="avg")(box, points, features)
    box += 9
    assert_close(torch.autograd.grad(out.sum(), features)[0], torch.full_like(features, 1 / 3))


def test_shared_areas_and_a_gradient_by_the_heights(device):
    a = torch.tensor([[0, 0, 0, 2, 2, 2, 0], [0, 0, 0, math.inf, 2, 2, 0]], device=device)
    b = a.new_tensor([[1, 0, 1, 2, 4, 2, 0]])
    assert ops.boxes_overlap_bev(a, b).tolist() == [[2], [0]]
    assert_close(ops.boxes_iou3d(a, b), a.new_tensor([[2 / 22], [0]]))
    [gradient] = torch.autograd.grad(iou3d.boxes_iou3d(a[:1], b.requires_grad_()), b)
    assert gradient[0, 0] == 0 and gradient[0, 2] < 0


def test_a_cell_keeps_its_first_points_and_its_maximum_skips_nan(apply, device):
    box = torch.tensor([[0, 0, 0, 2, 2, 2, 0.0]], device=device)
    points = box.new_tensor([[-0.5, 0, 1]] * 4 + [[0.5, 0, 1]])
    features = box.new_tensor([[math.nan], [2], [3], [9], [math.nan]]).requires_grad_()
    out, [gradient] = with_gradients(apply(POOL), box, points, features, (2, 1, 1), 4, 0)
    assert out.flatten().tolist() == [3, 0] and gradient.flatten().tolist() == [0, 0, 1, 0, 0]


def test_paconv_skips_a_neighbour_that_is_out_of_range(apply, device):
    indices = torch.randint(5, (2, 4, 3), device=device)
    indices[0, 1, 2], indices[1, 3] = 5, -1

    def dense(scores, points, centres, indices, _):
        items, at = torch.arange(2, device=device)[:, None, None], indices.clamp(0, 4)
        rows = points[items, at] - centres[items, at[..., :1]]
        return torch.einsum("bnkm,bnkmo,bnk->bonk", scores, rows, (indices == at).double())

    given = normal(device, 2, 4, 3, 2), normal(device, 2, 5, 2, 6), normal(device, 2, 5, 2, 6)
    assert_same(apply(ops.assign_score_withk), dense, *given, indices, "max")


@pytest.mark.parametrize("averages", [False, True])
def test_a_batch_is_scattered_as_by_mmcvs_loop(averages, device):
    cells = torch.randint(-1, 3, (200, 4), dtype=torch.int32, device=device)
    cells[:, 0] = torch.arange(200) // 70 * 2
    layer, features = ops.DynamicScatter([1] * 3, [0] * 6, averages), normal(device, 200, 3)
    loop = ops.DynamicScatter.forward.__wrapped__
    assert_close(layer(features, cells)[1], loop(layer, features, cells)[1])
    assert_same(lambda it: layer(it, cells)[0], lambda it: loop(layer, it, cells)[0], features)


def test_the_iou_of_kittis_evaluation_needs_no_numba_kernel():
    module = importlib.import_module("mmdet3d.evaluation.functional.kitti_utils.rotate_iou")
    # A positive angle turns the long side towards -y, so only the first query lies on it.
    box, queries = (
        np.array([[0, 0, 8, 2, math.pi / 4]]),
        np.array([[2, -2, 1, 1, 0], [2, 2, 1, 1, 0]]),
    )
    for criterion, expected in {-1: 1 / 16, 0: 1, 1: 1 / 16, 2: 1}.items():
        found = module.rotate_iou_gpu_eval(box, queries, criterion)
        np.testing.assert_allclose(found, np.float32([[expected, 0]]), 1e-5, strict=True)
    assert module.rotate_iou_gpu_eval(box, np.zeros((0, 5))).shape == (1, 0)
