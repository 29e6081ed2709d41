"""Sparse layers as PyTorch's dense ones give them, in float64 on the CPU, and inputs for both."""

import torch
from torch.nn import functional

import inbounds.nn

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()


def random_tensor(grid, channels, device="cpu", dtype=torch.float64, share=0.3, seed=0):
    """Two batch items, with the rows in no order."""
    generator = torch.Generator().manual_seed(seed)
    cells = (torch.rand(2, *grid, generator=generator) < share).nonzero()
    cells = cells[torch.randperm(len(cells), generator=generator)].int()
    features = torch.randn(len(cells), channels, generator=generator, dtype=torch.float64)
    features = features.to(device, dtype).requires_grad_()
    return inbounds.nn.SparseTensor(features, cells.to(device), 2, grid)


def scattered(features, cells, grid, fill=0.0):
    dense = torch.full((2, *grid, features.shape[1]), fill, dtype=torch.float64)
    return dense.index_put(cells.cpu().long().unbind(1), features.cpu().double()).movedim(-1, 1)


def gathered(dense, cells):
    return dense.movedim(1, -1)[cells.cpu().long().unbind(1)]


def convolved(dense, weight, stride, padding, dilation, transposed=False):
    """With a weight of [O, *kernel, I]. A fourth axis is a sum of convolutions over the others."""
    axes = dense.ndim - 2
    if axes < 4:
        weight = weight.cpu().double().movedim(-1, 1)
        function = getattr(functional, f"conv{'_transpose' * transposed}{axes}d")
        window = {"stride": stride, "padding": padding, "dilation": dilation}
        return function(dense, weight.transpose(0, 1) if transposed else weight, **window)
    length, taps, others = dense.shape[2], weight.shape[1], (stride[1:], padding[1:], dilation[1:])
    reach = (taps - 1) * dilation[0] + 1 - 2 * padding[0]
    new_length = (
        (length - 1) * stride[0] + reach if transposed else (length - reach) // stride[0] + 1
    )
    zeros = 0 * convolved(dense[:, :, 0], weight[:, 0], *others, transposed)
    planes = [zeros] * new_length
    for coarse in range(length if transposed else new_length):
        for tap in range(taps):
            fine = coarse * stride[0] - padding[0] + tap * dilation[0]
            old, new = (coarse, fine) if transposed else (fine, coarse)
            if 0 <= old < length and 0 <= new < new_length:
                term = convolved(dense[:, :, old], weight[:, tap], *others, transposed)
                planes[new] = planes[new] + term
    return torch.stack(planes, 2)


def reached(cells, grid, kernel, *window):
    """The new cells that have a link, ascending."""
    occupied = scattered(torch.ones(len(cells), 1), cells, grid)
    return convolved(occupied, torch.ones(1, *kernel, 1), *window)[:, 0].nonzero()


def assert_same_with_gradients(actual, expected, sources, tolerance=1e-10):
    probe = torch.arange(expected.numel(), dtype=torch.float64).cos().view(expected.shape)
    ours = actual, *torch.autograd.grad(actual, sources, probe.to(actual))
    theirs = expected, *torch.autograd.grad(expected, sources, probe.to(expected))
    for one, other in zip(ours, theirs):
        torch.testing.assert_close(
            one.cpu().double(), other.cpu().double(), rtol=tolerance, atol=tolerance
        )


def encoder(capacities=(None, None), norm=inbounds.nn.BatchNorm):
    """A small network with every kind of layer."""
    torch.manual_seed(0)
    return inbounds.nn.Sequential(
        inbounds.nn.SubmanifoldConv(3, 8, 3, bias=False),
        norm(8),
        torch.nn.ReLU(),
        inbounds.nn.Conv(8, 8, 3, 2, 1, key="down", capacity=capacities[0]),
        norm(8),
        torch.nn.ReLU(),
        inbounds.nn.SubmanifoldConv(8, 8, 3),
        inbounds.nn.SubmanifoldConv(8, 8, 3),
        inbounds.nn.InverseConv(8, 4, 3, key="down"),
        inbounds.nn.MaxPool(2, capacity=capacities[1]),
    )
