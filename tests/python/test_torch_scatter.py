"""Gradients of scatter and segment reductions, on the device that INBOUNDS_TEST_BACKEND names."""

import os

import pytest
import torch

import inbounds

DEVICE = torch.device("cuda:0" if os.environ.get("INBOUNDS_TEST_BACKEND") == "gpu" else "cpu")
TORCH_NAMES = {"sum": "sum", "mean": "mean", "max": "amax", "min": "amin"}
each_reduction = pytest.mark.parametrize("reduce", TORCH_NAMES)


def cloud(points, channels, dtype):
    torch.manual_seed(0)
    features = torch.randn(points, channels, dtype=torch.float64).to(DEVICE, dtype)
    return features.requires_grad_(), torch.randint(-1, 3, (points, 2), device=DEVICE)


@each_reduction
def test_scatter_passes_a_numerical_check(reduce):
    features, coords = cloud(20, 2, torch.float64)
    assert torch.autograd.gradcheck(lambda x: inbounds.scatter(x, coords, reduce)[0], features)


@each_reduction
def test_segments_pass_a_numerical_check(reduce):
    values, offsets = cloud(20, 2, torch.float64)[0], torch.tensor([1, 2, 9, 18], device=DEVICE)
    assert torch.autograd.gradcheck(lambda x: inbounds.segment_reduce(x, offsets, reduce), values)


@each_reduction
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_against_scatter_reduce(dtype, reduce):
    # Distinct small integers: every type holds them, and PyTorch would share a tie's gradient.
    coords = cloud(200, 8, dtype)[1]
    features = torch.rand(200, 8, device=DEVICE).argsort(0).to(dtype).requires_grad_()
    reduced, _, voxel, _ = inbounds.scatter(features, coords, reduce)
    upstream = torch.randn_like(reduced)

    wide, kept = features.detach().double().requires_grad_(), voxel >= 0
    index = voxel[kept, None].expand(-1, 8)
    expected = wide.new_full(reduced.shape, 0.5).scatter_reduce(
        0, index, wide[kept], TORCH_NAMES[reduce], include_self=False
    )
    torch.testing.assert_close(reduced, expected.to(dtype))
    reduced.backward(upstream)
    expected.backward(upstream.double())
    torch.testing.assert_close(features.grad, wide.grad.to(dtype))


@each_reduction
def test_results_are_the_same_with_and_without_a_gradient(reduce):
    features, coords = cloud(3000, 4, torch.float32)
    tracked = inbounds.scatter(features, coords, reduce)
    assert [result.requires_grad for result in tracked] == [True, False, False, False]
    assert all(map(torch.equal, tracked, inbounds.scatter(features.detach(), coords, reduce)))
    with torch.no_grad():
        assert not inbounds.scatter(features, coords, reduce)[0].requires_grad


def test_one_grouping_serves_several_reductions():
    features = torch.tensor([[4.0], [4.0], [1.0], [9.0]], device=DEVICE, requires_grad=True)
    voxels = inbounds.group_points(torch.tensor([[7], [7], [2], [-1]], device=DEVICE))
    (voxels.reduce(features, "max") + 10 * voxels.reduce(features, "mean")).sum().backward()
    assert features.grad.ravel().tolist() == [6, 5, 11, 0]


def test_a_changed_map_is_noticed():
    reduced, _, point_to_voxel, _ = inbounds.scatter(*cloud(20, 2, torch.float32), "sum")
    point_to_voxel.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        reduced.sum().backward()


def test_a_gradient_through_members_is_refused():
    values, indices = cloud(20, 2, torch.float32)[0], torch.tensor([0, 2], device=DEVICE)
    with pytest.raises(inbounds.Error, match=r"values\[members\]"):
        inbounds.segment_reduce(values, indices, "sum", members=indices)
    with torch.no_grad():
        reduced = inbounds.segment_reduce(values, indices, "sum", members=indices)
    assert torch.equal(reduced[0], values[0] + values[2])
