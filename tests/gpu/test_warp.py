"""The warps at sizes that only a GPU is quick enough for, and in graphs."""

import math

import pytest
import torch

import inbounds

# One at a time, so that they fit the device.
pytestmark = [pytest.mark.xdist_group("sizes"), pytest.mark.usefixtures("on_the_device")]


@pytest.mark.parametrize("channels", [1, 2], ids=["tiled", "general"])
def test_an_output_of_over_four_gibibytes(channels):
    """pytorch 141831."""
    out = torch.zeros(65_537, 65_536 // channels, channels, dtype=torch.uint8)
    matrix = [[2.0**-16, 0, 0], [0, 2.0**-16, 0]]
    inbounds.warp_affine(out.new_ones(2, 2, channels), matrix, out.shape[:2], inverse=True, out=out)
    assert [bound.item() for bound in out.aminmax()] == [1, 1]


@pytest.mark.parametrize("channels", [3, 2], ids=["tiled", "general"])
def test_the_far_corner_of_an_image_of_over_four_gibibytes(channels):
    image = torch.zeros(50_000, 50_000, channels, dtype=torch.uint8)
    corner = image[-100:, -100:].random_()
    assert torch.equal(inbounds.rotate(image, 0, (100, 100), shift=(-49_900, -49_900)), corner)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
def test_random_perspectives_give_the_bits_of_the_cpu(interpolation):
    """The tiled kernel's reciprocal and floor are instructions that the simulator does not run."""
    images = torch.randint(256, (24, 200, 300, 3), dtype=torch.uint8)
    spread = torch.tensor([[0.5, 0.5, 40], [0.5, 0.5, 40], [1e-3, 1e-3, 0.1]])
    matrices = (torch.eye(3) + torch.randn(24, 3, 3) * spread) * 10 ** (
        4 * torch.randn(24, 1, 1)
    ).clamp(-9, 9)
    options = {"interpolation": interpolation, "border": "reflect"}
    out = inbounds.warp_perspective(images, matrices, (250, 330), **options)
    expected = inbounds.warp_perspective(images.cpu(), matrices.cpu(), (250, 330), **options)
    assert torch.equal(out.cpu(), expected)


def test_a_graph_reads_a_device_matrix_each_time_it_runs():
    image, matrix = torch.randint(256, (90, 120, 3), dtype=torch.uint8), torch.eye(2, 3).double()
    out = inbounds.warp_affine(image, matrix, (90, 120))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        inbounds.warp_affine(image, matrix, (90, 120), out=out)
    turn = [[math.cos(1), math.sin(1), 5], [-math.sin(1), math.cos(1), 60]]
    matrix.copy_(torch.tensor(turn, dtype=torch.float64))
    graph.replay()
    assert torch.equal(out, inbounds.warp_affine(image, turn, (90, 120)))
