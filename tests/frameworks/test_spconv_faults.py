"""Faults that spconv's users have reported, through its own names."""

import subprocess
import sys

import pytest
import spconv as v1
import spconv.pytorch as v2
import torch
from torch import nn
from torch.testing import assert_close

both_versions = pytest.mark.parametrize("sp", [v2, v1], ids=["2.x", "1.x"])


def tensor(sp, device, cells, values, grid=(8, 8, 8)):
    cells = torch.tensor(cells, dtype=torch.int32, device=device).view(-1, 4)
    features = torch.tensor(values, dtype=torch.float32, device=device)[:, None]
    return sp.SparseConvTensor(features.requires_grad_(), cells, grid, 1)


def of_ones(kind, device, *window, channels=1, **options):
    layer = kind(channels, channels, *window, bias=False, **options).to(device)
    nn.init.ones_(layer.weight)
    return layer


def block(device, channels=1):
    cells = torch.ones(1, 3, 3, 3, device=device).nonzero().int()
    return v2.SparseConvTensor(torch.ones(27, channels, device=device), cells, [8] * 3, 1)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_gives_the_same_bits_in_training_and_evaluation(dtype, device):
    layers = v2.SubMConv3d(4, 8, 3), nn.Linear(8, 8), v2.SubMConv3d(8, 4, 3)
    model, x = v2.SparseSequential(*layers).to(device), block(device, 4)
    with torch.autocast(device, dtype):
        trained, evaluated = (model.train(mode)(x).features for mode in (True, False))
    assert trained.dtype == dtype and torch.equal(trained, evaluated)
    assert_close(trained.float(), model(x).features, rtol=0, atol=0.02)


@both_versions
@pytest.mark.parametrize("cells", [[], [[0, 4, 0, 0]]], ids=["no input", "no output"])
def test_no_cells(sp, cells, device):
    down, level = of_ones(sp.SparseConv3d, device, 2, 2), of_ones(sp.SubMConv3d, device, 3)
    model = sp.SparseSequential(down, nn.BatchNorm1d(1).to(device), level, sp.SparseMaxPool3d(1))
    y = model(tensor(sp, device, cells, [1] * len(cells), (5, 4, 4)))
    assert y.features.shape == (0, 1)
    assert_close(y.dense(), torch.zeros(1, 1, 2, 2, 2, device=device))
    y.dense().sum().backward()
    assert not down.weight.grad.any() and not level.weight.grad.any()


@both_versions
def test_a_grid_of_more_than_2_to_the_32_cells(sp, device):
    x = tensor(sp, device, [[0, 0, 0, 0], [0, 1024, 0, 1]], [1, 10], [2048] * 3)
    assert of_ones(sp.SubMConv3d, device, 3)(x).features.tolist() == [[1], [10]]


@both_versions
def test_the_first_row_stands_for_a_repeated_cell(sp, device):
    x = tensor(sp, device, [[0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 2]], [1, 10, 100])
    y = of_ones(sp.SubMConv3d, device, 3)(x).features
    assert y.tolist() == [[101], [10], [101]]
    assert torch.autograd.grad(y.sum(), x.features)[0].tolist() == [[2], [1], [2]]


REPEATED_RUN = """
import hashlib, sys, torch, spconv.pytorch as sp
torch.manual_seed(0)
device = sys.argv[1]
cells = torch.ones(1, 64, 64, 64).nonzero()[torch.randperm(64**3)[:50_000]].int().to(device)
features = torch.randn(50_000, 8).to(device).requires_grad_()
model = sp.SparseSequential(sp.SparseConv3d(8, 8, 3, 2, bias=False), sp.SubMConv3d(8, 8, 3))
y = model.to(device)(sp.SparseConvTensor(features, cells, [64] * 3, 1))
y.features.square().sum().backward()
for part in y.indices, y.features, features.grad, *(p.grad for p in model.parameters()):
    print(hashlib.sha1(part.detach().cpu().numpy().tobytes()).hexdigest())
"""


def test_two_processes_give_the_same_bits(device):
    command = [sys.executable, "-m", "inbounds.compat", "-c", REPEATED_RUN, device]
    first, second = (subprocess.check_output(command, timeout=180).split() for _ in range(2))
    assert first == second and len(set(first)) == 6


@both_versions
@pytest.mark.parametrize(
    "outside", [[0, 0, 0, -1], [0, 0, 0, 8], [0, 0, 0, 2**31 - 1], [5, 0, 0, 0]]
)
def test_a_cell_outside_the_grid_is_an_error_and_the_next_call_works(sp, outside, device):
    cells, layer = [[0, 0, 0, 0], [0, 0, 0, 1]], of_ones(sp.SubMConv3d, device, 3)
    valid = tensor(sp, device, cells, [1, 10])
    with pytest.raises(RuntimeError, match="cells"):
        layer(tensor(sp, device, [*cells, outside], [1, 10, 100])).features.cpu()
        # On a GPU, the error comes from the first call after the kernel has run.
        layer(valid)
    assert layer(valid).features.tolist() == [[11], [11]]


def test_bfloat16_is_summed_in_float32(device):
    x, layer = block(device, 64), of_ones(v2.SubMConv3d, device, 3, channels=64).bfloat16()
    assert layer(x.replace_feature(x.features.bfloat16())).features[13].tolist() == [1728] * 64


@both_versions
def test_a_maximum_starts_from_zero(sp, device):
    x = tensor(sp, device, [[0, 0, 0, 0], [0, 0, 0, 1]], [-3, -2])
    assert sp.SparseMaxPool3d(2, 2)(x).features.tolist() == [[0]]


def test_a_weight_of_one_tap_is_reshaped_unless_it_has_a_stride(device):
    cells = torch.zeros(1, 4, dtype=torch.int32, device=device)
    x = v2.SparseConvTensor(torch.tensor([[1.0, 0]], device=device), cells, [8] * 3, 1)
    for stride, expected in (1, [0, 1, 2]), (2, [0, 2, 4]):
        layer = v2.SparseConv3d(2, 3, 1, stride, bias=False).to(device)
        layer.weight.data.copy_(torch.arange(6.0).view(3, 1, 1, 1, 2))
        assert layer(x).features.tolist() == [expected]


def test_one_key_for_two_kernels(device):
    flat, full = (of_ones(v2.SubMConv3d, device, k, indice_key="a") for k in ((1, 3, 3), 3))
    with pytest.raises(ValueError, match="indice_key 'a'"):
        full(flat(block(device)))


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_data_on_a_gpu_that_is_not_the_current_one():
    model = v2.SparseSequential(v2.SubMConv3d(4, 8, 3), v2.SparseConv3d(8, 8, 3, 2), v2.ToDense())
    with torch.cuda.device(0):
        here, there = (model.to(gpu)(block(gpu, 4)).cpu() for gpu in ("cuda:0", "cuda:1"))
    assert torch.equal(here, there)
