"""Large clouds, whose clusters are known from their construction."""

import time

import pytest
import torch

import inbounds

pytestmark = pytest.mark.xdist_group("sizes")
POINTS, RODS = 10_000_000, 1_000_000


@pytest.fixture
def rods():
    """Point i lies on rod i % RODS, a step of 0.02 from the one before it there."""
    index = torch.arange(POINTS, device="cuda")
    rod, step = index % RODS, index // RODS
    yield torch.stack([rod % 1000 * 0.1, rod // 1000 * 0.1, step * 0.02], dim=1)
    torch.cuda.empty_cache()


def assert_rods(members, offsets):
    assert torch.equal(members, torch.arange(POINTS, device="cuda").view(-1, RODS).T.flatten())
    assert torch.equal(offsets, torch.arange(0, POINTS + 1, POINTS // RODS, device="cuda"))


@pytest.mark.parametrize("cut", [None, 3])
def test_ten_million_points(rods, cut):
    assert_rods(*inbounds.cluster(rods, 0.03, max_neighbors=cut))
    labels = torch.zeros(POINTS, dtype=torch.int32, device="cuda")
    assert_rods(*inbounds.aggregate(rods, labels, 0.03, [10], [0.1], max_neighbors=cut))


def test_the_lists_of_ten_million_points(rods):
    spans, neighbors = inbounds.neighbors(rods, 0.03)
    assert len(neighbors) == 3 * POINTS - 2 * RODS
    assert_rods(*inbounds.cluster_lists(spans, neighbors))


def test_a_path_against_the_order_of_the_points_takes_linear_time():
    xyz = torch.zeros(300_000, 3, device="cuda")
    xyz[:, 0] = torch.arange(len(xyz))
    xyz[0, 0] = len(xyz)
    start = time.perf_counter()
    assert inbounds.cluster(xyz, 1.5, max_neighbors=2)[1].tolist() == [0, len(xyz)]
    assert time.perf_counter() - start < 20
