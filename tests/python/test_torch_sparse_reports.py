"""The faults that users have reported of other sparse convolutions, each with its right answer."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

import inbounds
from dense_reference import DEVICES, encoder, random_tensor
from inbounds import nn

each_device = pytest.mark.parametrize("device", DEVICES)


def of_ones(kind, device, *arguments, channels=1):
    layer = kind(channels, channels, *arguments, bias=False).to(device)
    torch.nn.init.ones_(layer.weight)
    return layer


def tensor(values, cells, device, grid=(8, 8, 8)):
    features = torch.tensor(values, dtype=torch.float32, device=device)[:, None].requires_grad_()
    cells = torch.tensor(cells, dtype=torch.int32, device=device).view(-1, 4)
    return nn.SparseTensor(features, cells, 1, grid)


@each_device
def test_autocast_is_the_same_in_training_and_validation(device):
    layers = nn.SubmanifoldConv(3, 8, 3), torch.nn.Linear(8, 8), nn.SubmanifoldConv(8, 2, 3)
    model, x = nn.Sequential(*layers).to(device), random_tensor((8, 8, 8), 3, device, torch.float32)
    with torch.autocast(device):
        trained, dense = model(x).features, layers[1](torch.ones(1, 8, device=device))
        with torch.no_grad():
            assert torch.equal(model.eval()(x).features, trained)
    assert trained.dtype == dense.dtype != torch.float32


@each_device
@pytest.mark.parametrize("cells", [[], [[0, 4, 0, 0]]], ids=str)
def test_a_layer_without_output_rows(cells, device):
    x, layer = tensor([1] * len(cells), cells, device, (5, 4, 4)), of_ones(nn.Conv, device, 2, 2)
    y = layer(x)
    assert y.features.shape == (0, 1) and y.dense().shape == (1, 1, 2, 2, 2)
    y.dense().sum().backward()
    assert not (y.dense().any() or layer.weight.grad.any() or x.features.grad.any())


@each_device
def test_cells_of_a_huge_grid_stay_apart(device):
    x = tensor([1, 10], [[0, 0, 0, 0], [0, 1024, 0, 1]], device, (2048,) * 3)
    assert of_ones(nn.SubmanifoldConv, device, 3)(x).features.tolist() == [[1], [10]]


@each_device
def test_the_first_of_equal_cells_stands_for_them(device):
    x = tensor([1, 10, 100], [[0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 2]], device)
    y = of_ones(nn.SubmanifoldConv, device, 3)(x).features
    assert y.tolist() == [[101], [10], [101]]
    y.backward(y.new_tensor([[1], [2], [4]]))
    assert x.features.grad.tolist() == [[5], [2], [5]]


def one_step(device):
    x = random_tensor((40, 64, 64), 3, device, torch.float32, share=0.153)
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv(3, 16, 3, 2), nn.SubmanifoldConv(16, 16, 3)).to(device)
    y = model(x)
    return (
        y.cells,
        y.features,
        *torch.autograd.grad(y.features, [x.features, *model.parameters()], y.features),
    )


@each_device
def test_two_processes_give_the_same_bits(device, tmp_path):
    saved = tmp_path / "step.pt"
    script = f"import torch, {Path(__file__).stem} as it; "
    script += f"torch.save(it.one_step({device!r}), {str(saved)!r})"
    script = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); {script}"
    subprocess.run([sys.executable, "-c", script], check=True)
    torch.testing.assert_close(one_step(device), torch.load(saved), rtol=0, atol=0)


@each_device
@pytest.mark.parametrize("stray", [(0, 0, 0, -1), (0, 0, 0, 8), (0, 0, 0, 2**31 - 1), (5, 0, 0, 0)])
def test_a_cell_outside_the_grid_is_an_error_and_no_fault(stray, device):
    layer, cells = of_ones(nn.SubmanifoldConv, device, 3), [[0, 0, 0, 0], [0, 0, 0, 1]]
    with pytest.raises(inbounds.Error, match="cells") as caught:
        x = tensor([1, 10, 100], [*cells, stray], device)
        inbounds.SparseMap.submanifold(x.cells, 1, x.grid, 3).links.cpu()
        # On a GPU, a later call reports it.
        layer(tensor([1, 10], cells, device))
    assert caught.value.status is inbounds.Status.OUT_OF_RANGE
    assert layer(tensor([1, 10], cells, device)).features.tolist() == [[11], [11]]


@each_device
def test_bfloat16_sums_in_float32(device):
    x = nn.SparseTensor.from_dense(torch.ones(1, 64, 3, 3, 3, dtype=torch.bfloat16, device=device))
    y = of_ones(nn.SubmanifoldConv, device, 3, channels=64).bfloat16()(x)
    assert y.features[13].tolist() == [1728] * 64


@each_device
def test_a_maximum_may_be_negative(device):
    x = tensor([-3, -2], [[0, 0, 0, 0], [0, 0, 0, 1]], device)
    assert nn.MaxPool(2)(x).features.tolist() == [[-2]]


@each_device
def test_a_kernel_of_one_tap_has_the_usual_layout(device):
    layer = nn.SubmanifoldConv(2, 3, 1, bias=False).to(device)
    layer.load_state_dict({"weight": torch.arange(6.0).view(3, 1, 1, 1, 2)})
    x = tensor([1], [[0, 0, 0, 0]], device).with_features(torch.eye(1, 2, device=device))
    assert layer(x).features.tolist() == [[0, 2, 4]]


def test_a_map_does_not_serve_another_kernel():
    x = tensor([1, 10], [[0, 0, 0, 0], [0, 1, 0, 0]], "cpu")
    flat, full = (of_ones(nn.SubmanifoldConv, "cpu", it) for it in ((1, 3, 3), 3))
    assert full(flat(x)).features.tolist() == [[11], [11]]
    with pytest.raises(inbounds.Error, match="kernel_size is"):
        nn.InverseConv(1, 1, (3, 3, 1), key=0)(nn.Conv(1, 1, (1, 3, 3), key=0)(x))
    links = inbounds.SparseMap.submanifold(x.cells, 1, x.grid, (1, 3, 3))
    for shape in [(1, 3, 3, 3, 1), (1, 3, 3, 1, 1), (1, 27, 1)]:
        with pytest.raises(inbounds.Error, match="has shape"):
            links.conv(x.features, torch.ones(shape))


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_data_on_a_gpu_that_is_not_the_current_one():
    results = [
        encoder().to(device)(random_tensor((8, 8, 8), 3, device, torch.float32)).dense().cpu()
        for device in ("cuda:0", "cuda:1")
    ]
    assert torch.equal(*results) and torch.cuda.current_device() == 0
