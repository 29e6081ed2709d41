"""Ten million points, and padded voxels with more elements than 32 bits can count."""

import pytest
import torch

import inbounds

# One at a time, so that they fit the device.
pytestmark = pytest.mark.xdist_group("sizes")

POINTS = 10**7
UNIT_CUBE = (0, 0, 0, 1, 1, 1)


@pytest.mark.parametrize(
    ("cells", "max_points", "max_voxels"), [(256, 2, 10**6), (50, 35, 50**3), (1, POINTS, 1)]
)
def test_ten_million_points_give_the_bits_of_the_cpu(cells, max_points, max_voxels):
    points = torch.rand(POINTS, 4, generator=torch.Generator().manual_seed(0))
    options = (1 / cells,) * 3, UNIT_CUBE, max_points, max_voxels
    on_gpu, on_cpu = (
        inbounds.voxelize(copy, *options, features="both", return_map=True)
        for copy in (points.cuda(), points)
    )
    assert all(torch.equal(ours.cpu(), expected) for ours, expected in zip(on_gpu, on_cpu))


def test_huge_voxels():
    side, max_points = 1100, 2**20
    points = torch.full((side, 4), 0.5, dtype=torch.float16, device="cuda")
    points[:, 0] = torch.arange(side)
    # The allocator hands this block out again, so the padding does not start as zeros.
    torch.ones(side, max_points, 4, dtype=points.dtype, device="cuda")
    voxels = inbounds.voxelize(points, (1, 1, 1), (0, 0, 0, side, 1, 1), max_points, side)[0]
    same = torch.equal(voxels[:, 0], points)
    padded = not any(part[:, 1:].any().item() for part in voxels.split(100))
    del voxels
    torch.cuda.empty_cache()
    assert same and padded
