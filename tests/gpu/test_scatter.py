"""Scatter and its gradient at sizes that only a GPU has time for."""

import pytest
import torch

import inbounds

# One at a time, so that they fit the device.
pytestmark = pytest.mark.xdist_group("sizes")


@pytest.mark.parametrize("crowded", [False, True], ids=["spread", "crowded"])
@pytest.mark.parametrize("points", [300_000, 10_000_000])
def test_many_points(points, crowded):
    torch.manual_seed(0)
    coords = torch.randint(200, (points, 3), dtype=torch.int32, device="cuda")
    if crowded:
        coords[torch.rand(points, device="cuda") < 0.9] = 77
    # These add up exactly in any order.
    features = torch.randint(-1, 2, (points, 4), device="cuda").float().requires_grad_()
    z, y, x = coords.long().unbind(1)
    _, voxel, counts = ((z * 200 + y) * 200 + x).unique(return_inverse=True, return_counts=True)

    sums, cells, point_to_voxel, sizes = inbounds.scatter(features.detach(), coords, "sum")
    assert torch.equal(point_to_voxel, voxel)
    assert torch.equal(sizes, counts)
    assert torch.equal(cells[voxel], coords)
    assert torch.equal(sums, torch.zeros_like(sums).index_add_(0, voxel, features.detach()))

    greatest = inbounds.scatter(features, coords, "max")[0]
    greatest.sum().backward()
    index, rows = voxel[:, None].expand(-1, 4), torch.arange(points, device="cuda")[:, None]
    assert (features <= greatest[voxel]).all().item()
    ties = torch.where(features == greatest[voxel], rows, points)
    first = ties.new_full(greatest.shape, points).scatter_reduce_(0, index, ties, "amin")
    assert torch.equal(features.grad, (first[voxel] == rows).float())


@pytest.mark.parametrize("channels", [256, 257], ids=["vectors", "scalars"])
def test_segments_of_more_elements_than_31_bits_count(channels):
    rows = 2**31 // channels + 1000
    values = torch.zeros(rows, channels, dtype=torch.float16, device="cuda")
    values[-2] = 1
    offsets = torch.tensor([0, 5, rows], device="cuda")
    reduced, winners = inbounds.segment_select(values, offsets, "max")
    assert winners.tolist() == [[0] * channels, [rows - 2] * channels]
    gradient = inbounds.segment_reduce_backward(reduced, offsets, "max", rows, winners=winners)
    same = torch.equal(gradient, values)
    del gradient, values
    torch.cuda.empty_cache()
    assert same
