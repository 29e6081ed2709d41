"""The modules of `inbounds.nn` against dense ones. On a GPU too, if there is one."""

import copy
import pickle
from pathlib import Path

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

import inbounds
from dense_reference import (
    DEVICES,
    assert_same_with_gradients,
    convolved,
    encoder,
    gathered,
    random_tensor,
    reached,
    scattered,
)
from inbounds import nn

each_device = pytest.mark.parametrize("device", DEVICES)
# The grid, kernel, stride, padding and dilation.
WINDOWS = [
    ((23,), (4,), (3,), (2,), (2,)),
    ((9, 8), (1, 1), (2, 1), (0, 0), (1, 1)),
    ((9, 8), (3, 2), (1, 2), (0, 1), (2, 1)),
    ((5, 7, 6), (3, 3, 3), (2, 2, 2), (0, 1, 1), (1, 1, 1)),
    ((5, 4, 7), (2, 2, 2), (2, 2, 2), (0, 0, 0), (1, 1, 1)),
    ((5, 4, 3, 5), (2, 3, 1, 2), (2, 1, 1, 3), (1, 1, 0, 0), (2, 1, 1, 1)),
]
each_window = pytest.mark.parametrize("window", WINDOWS, ids=str)


def sources(x, layer):
    return [x.features, *layer.parameters()]


@each_device
@pytest.mark.parametrize(
    ("grid", "kernel", "dilation"),
    [
        ((23,), (5,), (2,)),
        ((9, 8), (1, 1), (1, 1)),
        ((9, 8), (3, 5), (2, 1)),
        ((5, 7, 6), (3, 3, 3), (1, 1, 1)),
        ((5, 4, 3, 5), (3, 1, 3, 3), (1, 1, 1, 2)),
    ],
    ids=str,
)
def test_submanifold(grid, kernel, dilation, device):
    x = random_tensor(grid, 3, device)
    layer = nn.SubmanifoldConv(3, 5, kernel, dilation=dilation).to(device).double()
    y, padding = layer(x), [size // 2 * gap for size, gap in zip(kernel, dilation)]
    dense = scattered(x.features, x.cells, grid)
    dense = convolved(dense, layer.weight, [1] * len(grid), padding, dilation)
    assert torch.equal(y.cells, x.cells) and y.grid == grid
    expected = gathered(dense, x.cells) + layer.bias.cpu()
    assert_same_with_gradients(y.features, expected, sources(x, layer))


@each_device
@each_window
@pytest.mark.parametrize("kind", [nn.Conv, nn.TransposedConv])
def test_strided_and_transposed(kind, window, device):
    grid, kernel, *rest = window
    x, layer = random_tensor(grid, 3, device), kind(3, 5, kernel, *rest).to(device).double()
    y, transposed = layer(x), kind is nn.TransposedConv
    dense = convolved(scattered(x.features, x.cells, grid), layer.weight, *rest, transposed)
    assert y.grid == dense.shape[2:]
    assert y.cells.tolist() == reached(x.cells, *window, transposed).tolist()
    expected = gathered(dense, y.cells) + layer.bias.cpu()
    assert_same_with_gradients(y.features, expected, sources(x, layer))


def test_output_padding():
    x, layer = (
        random_tensor((4, 5), 2),
        nn.TransposedConv(2, 3, (3, 3), 2, 1, output_padding=(1, 0)),
    )
    weight = layer.double().weight.permute(3, 0, 1, 2)
    dense = functional.conv_transpose2d(x.dense(), weight, layer.bias, 2, 1, (1, 0))
    y = layer(x)
    assert y.grid == dense.shape[2:] and y.cells[:, 1].max() == 7
    assert_close(y.features, gathered(dense, y.cells))


@each_device
@each_window
def test_inverse(window, device):
    grid, kernel, *rest = window
    x, layer = random_tensor(grid, 3, device), nn.InverseConv(4, 5, kernel, key=7, bias=False)
    coarse = nn.Conv(3, 4, kernel, *rest, key=7).to(device).double()(x)
    coarse = coarse.with_features(coarse.features.detach().requires_grad_())
    y = layer.to(device).double()(coarse)
    assert torch.equal(y.cells, x.cells) and y.grid == grid
    # It is the adjoint of a convolution whose weight has its ends exchanged.
    fine = torch.zeros(2, 5, *grid, dtype=torch.float64, requires_grad=True)
    down = convolved(fine, layer.weight.transpose(0, -1), *rest)
    probe = scattered(coarse.features, coarse.cells, coarse.grid)
    (dense,) = torch.autograd.grad(down, fine, probe, create_graph=True)
    assert_same_with_gradients(y.features, gathered(dense, x.cells), sources(coarse, layer))


@each_device
@each_window
def test_average_pooling(window, device):
    grid, kernel, *rest = window
    x = random_tensor(grid, 1, device)
    y, ones = nn.AvgPool(kernel, *rest)(x), torch.ones(1, *kernel, 1)
    sums, counts = (
        gathered(convolved(scattered(rows, x.cells, grid), ones, *rest), y.cells)
        for rows in (x.features, torch.ones_like(x.features))
    )
    assert y.cells.tolist() == reached(x.cells, *window).tolist()
    assert_same_with_gradients(y.features, sums / counts, [x.features])


@each_device
@pytest.mark.parametrize("window", WINDOWS[:-1], ids=str)
def test_maximum_pooling(window, device):
    grid, *rest = window
    x = random_tensor(grid, 3, device)
    y, pool = nn.MaxPool(*rest)(x), getattr(functional, f"max_pool{len(grid)}d")
    dense = pool(scattered(x.features, x.cells, grid, -torch.inf), *rest)
    assert y.cells.tolist() == dense[:, 0].isfinite().nonzero().tolist()
    assert_same_with_gradients(y.features, gathered(dense, y.cells), [x.features])


@each_device
@pytest.mark.parametrize("grid", [window[0] for window in WINDOWS[::2]] + [(3, 2, 4, 2)], ids=str)
def test_to_dense_and_back(grid, device):
    x = random_tensor(grid, 3, device)
    assert_same_with_gradients(x.dense(), scattered(x.features, x.cells, grid), [x.features])
    back = nn.SparseTensor.from_dense(x.dense())
    assert back.cells.tolist() == sorted(x.cells.tolist())
    assert_same_with_gradients(back.dense(), x.dense(), [x.features])


@each_device
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float16, 2e-2), (torch.bfloat16, 0.15)]
)
def test_narrower_dtypes(dtype, tolerance, device):
    x, layer = random_tensor((5, 7, 6), 16, device, dtype), nn.Conv(16, 24, 3, 2, 1)
    y = layer.to(device, dtype)(x)
    dense = convolved(scattered(x.features, x.cells, x.grid), layer.weight, 2, 1, 1)
    expected = gathered(dense, y.cells) + layer.bias.cpu()
    assert y.features.dtype == dtype
    assert_same_with_gradients(y.features, expected, sources(x, layer), tolerance)


@each_device
def test_a_residual_is_added_within_the_layer_or_after_it(device):
    x, layer = (
        random_tensor((6, 6), 3, device),
        nn.SubmanifoldConv(3, 3, (3, 3)).to(device).double(),
    )
    assert_same_with_gradients(layer(x, x).features, (layer(x) + x).features, sources(x, layer))
    assert_close((layer(x) + x).features, layer(x).features + x.features)
    reordered = nn.SparseTensor(x.features, x.cells.flip(0), 2, x.grid)
    for add in (layer, lambda a, b: a + b):
        with pytest.raises(inbounds.Error, match="same cells"):
            add(x, reordered)
        add(x, nn.SparseTensor(x.features, x.cells.long(), 2, x.grid))


@each_device
@pytest.mark.parametrize("options", [{}, {"momentum": None}, {"affine": False}], ids=str)
def test_padding_changes_no_result_gradient_or_statistic(options, device):
    def norm(channels):
        return nn.BatchNorm(channels, **options)

    padded = encoder((150, 200), norm).to(device).double()
    plain = encoder(norm=lambda it: torch.nn.BatchNorm1d(it, **options)).to(device).double()
    for seed, training in enumerate([True, True, False]):
        x, results = random_tensor((6, 7, 8), 3, device, seed=seed), []
        # The input's padding holds what would spoil any sum.
        junk = functional.pad(x.features, (0, 0, 2, 0), value=torch.nan)
        cells = functional.pad(x.cells, (0, 0, 2, 0), value=-1)
        for model, given in ((padded, nn.SparseTensor(junk, cells, 2, x.grid, True)), (plain, x)):
            y = model.train(training)(given)
            gradients = torch.autograd.grad(y.dense().square().sum(), sources(x, model))
            results.append(
                (y.unpadded().features, y.unpadded().cells, gradients, model.state_dict())
            )
        assert_close(*results)


@pytest.mark.parametrize(
    "module",
    [
        torch.nn.BatchNorm1d(3),
        torch.nn.BatchNorm1d(3, track_running_stats=False).eval(),
        torch.nn.Sequential(torch.nn.ReLU(), torch.nn.SyncBatchNorm(3)),
        torch.nn.Softmax(0),
    ],
    ids=str,
)
def test_a_module_that_would_mix_in_padding_is_refused(module):
    x = nn.MaxPool((2, 2), capacity=30)(random_tensor((6, 6), 3, dtype=torch.float32))
    before = copy.deepcopy(module.state_dict())
    with pytest.raises(inbounds.Error, match="padding rows"):
        nn.Sequential(module)(x)
    assert_close(module.state_dict(), before)
    with pytest.raises(inbounds.Error, match="padding rows"):
        module(x.features)
    harmless = nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3).eval(), torch.nn.GELU())
    assert_close(harmless(x).dense(), harmless(x.unpadded()).dense())


def test_too_small_a_capacity_is_refused():
    with pytest.raises(inbounds.Error, match="capacity") as caught:
        nn.MaxPool((2, 2), capacity=3)(random_tensor((6, 6), 3))
    assert caught.value.status is inbounds.Status.OUT_OF_RANGE


@each_device
@pytest.mark.parametrize("capacities", [(None, None), (9, 9)], ids=str)
@pytest.mark.parametrize("rows", [0, 1])
def test_no_rows_or_one_row_train(rows, capacities, device):
    model, x = encoder(capacities).to(device).double(), random_tensor((4, 4, 4), 3, device)
    model(
        nn.SparseTensor(x.features[:rows], x.cells[:rows] * 0, 2, x.grid)
    ).dense().sum().backward()
    assert all(it.grad.isfinite().all() for it in model.parameters())
    assert rows or not any(it.grad.any() for it in model.parameters())
    assert_close(list(model.buffers()), list(encoder().to(device).double().buffers()))


def trained_encoder(device, norm=nn.BatchNorm):
    model = encoder(norm=norm).to(device).double()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    model(random_tensor((6, 7, 8), 3, device)).features.square().sum().backward()
    optimizer.step()
    return model.eval()


@each_device
@pytest.mark.parametrize("norm", [nn.BatchNorm, torch.nn.BatchNorm1d])
def test_a_fused_copy_gives_the_same_results(norm, device):
    model, x = trained_encoder(device, norm), random_tensor((6, 7, 8), 3, device, seed=1)
    before, fused = copy.deepcopy(model.state_dict()), nn.Sequential(model).fused()
    assert not any(isinstance(it, (norm, torch.nn.ReLU)) for it in fused.modules())
    assert_same_with_gradients(fused.fused()(x).features, model(x).features, [x.features])
    assert_close(model.state_dict(), before)
    with pytest.raises(inbounds.Error, match="call eval"):
        model.train().fused()


def test_fusing_minds_hooks_order_and_shared_layers():
    model, x, seen = trained_encoder("cpu"), random_tensor((6, 7, 8), 8), []
    hooked, conv, norm = torch.nn.ReLU(), model[6], model[4]
    hooked.register_forward_hook(lambda *_: seen.append(1))
    chain = nn.Sequential(conv, norm, conv, torch.nn.ReLU(), norm, conv, hooked, conv)
    fused = chain.fused()(x)
    assert seen == [1]
    assert_close(fused.features, chain(x).features)


def test_the_parts_of_a_fused_chain_refuse_to_run_apart():
    model, x = trained_encoder("cpu"), random_tensor((6, 7, 8), 3)
    fused = model.fused()
    for part in (lambda: fused[0], lambda: fused[:1], lambda: fused[:2], lambda: fused[1:]):
        with pytest.raises(inbounds.Error, match="cannot run apart"):
            part()(x)
    assert_close(fused[:3](x).features, model[:3](x).features)


def test_a_saved_state_gives_the_results_that_it_always_has():
    """The file is never written again. Its weights count up from 0 in the order of their axes."""
    model = nn.Sequential(
        nn.SubmanifoldConv(1, 2, (1, 3)),
        nn.BatchNorm(2, eps=1),
        nn.Conv(2, 2, (2, 2), 2, key=0),
        nn.InverseConv(2, 2, (2, 2), key=0, bias=False),
        nn.SubmanifoldConv(2, 3, (1, 1), bias=False),
        nn.TransposedConv(3, 1, (2, 1), (2, 1), bias=False),
    )
    model.load_state_dict(
        torch.load(Path(__file__).with_name("sparse_state.pt"), weights_only=True)
    )
    cells = torch.tensor([[0, 0, 0], [0, 0, 1], [0, 1, 0]])
    y = model.double().eval()(
        nn.SparseTensor(torch.tensor([[1.0], [2], [-3]]).double(), cells, 1, (2, 2))
    )
    assert y.dense()[0, 0].tolist() == [[18466, 25596], [56536, 77616], [32726, 0], [98696, 0]]


def test_a_pickle_names_only_the_package():
    model, x = trained_encoder("cpu"), random_tensor((6, 7, 8), 3)
    saved = pickle.dumps(model, protocol=2)
    assert b"inbounds.nn\n" in saved and b"inbounds.nn._" not in saved
    assert torch.equal(pickle.loads(saved)(x).features, model(x).features)
    with torch.no_grad():
        middle = model[:4](x)
        assert torch.equal(
            model[4:](pickle.loads(pickle.dumps(middle))).features, model(x).features
        )


def down_and_other(x):
    coarse = nn.MaxPool((2, 2), key=0)(x)
    return nn.InverseConv(3, 3, (2, 2), key=0)(nn.MaxPool((2, 1))(coarse))


MISUSES = {
    "must be odd": lambda x: nn.SubmanifoldConv(3, 3, 2),
    "kernel_size is 0": lambda x: nn.Conv(3, 3, 0),
    "stride is .1, 2.": lambda x: nn.Conv(3, 3, 3, (1, 2)),
    "padding is 'same'": lambda x: nn.Conv(3, 3, 3, padding="same"),
    "axes is 5": lambda x: nn.MaxPool((2,) * 5),
    "in_channels is 2.0": lambda x: nn.Conv(2.0, 3, 3),
    "layer has 3 axes": lambda x: nn.Conv(3, 3, 3)(x),
    "too small": lambda x: nn.Conv(3, 3, 7, axes=2)(x),
    "weight has shape": lambda x: nn.Conv(4, 3, 3, axes=2)(x),
    "must be a SparseTensor": lambda x: nn.Conv(3, 3, 3)(x.features),
    "has passed only": lambda x: nn.InverseConv(3, 3, (2, 2), key="up")(x),
    "must have the rows": down_and_other,
    "like the cells": lambda x: x.with_features(x.features[1:]),
    "cells has shape": lambda x: nn.SparseTensor(x.features, x.cells, 2, (6, 6, 6)),
    "int32 or int64": lambda x: nn.SparseTensor(x.features, x.cells.float(), 2, x.grid),
    "grid is 6": lambda x: nn.SparseTensor(x.features, x.cells, 2, 6),
}


@pytest.mark.parametrize("message", MISUSES)
def test_a_misuse_is_named(message):
    with pytest.raises(inbounds.Error, match=message):
        MISUSES[message](random_tensor((6, 6), 3))


@each_device
def test_rows_are_compared_again_after_an_edit_of_the_cells(device):
    layer = nn.SubmanifoldConv(3, 3, (1, 1)).to(device).double()
    given = random_tensor((6, 6), 3, device)
    x = layer(given)
    moved = x.with_features(x.features)
    moved.cells.copy_(moved.cells.flip(0))
    given.cells.copy_(moved.cells)
    for other in (moved, layer(given)):
        for add in (layer, lambda a, b: a + b):
            with pytest.raises(inbounds.Error, match="same cells"):
                add(x, other)


@each_device
def test_an_inverse_takes_equal_cells_and_no_others(device):
    down = nn.Conv(3, 3, (2, 2), 2, key=0).to(device).double()
    up = nn.InverseConv(3, 3, (2, 2), key=0).to(device).double()
    y = down(random_tensor((6, 6), 3, device))
    expected = up(y).features
    y.cells = y.cells.clone()
    assert torch.equal(up(y).features, expected)
    y.cells.copy_(y.cells.flip(0))
    with pytest.raises(inbounds.Error, match="must have the rows"):
        up(y)


@pytest.mark.skipif(not hasattr(torch.library, "custom_op"), reason="needs PyTorch 2.4")
def test_a_compiled_sum_of_other_cells_is_nan():
    def total(features, cells, others):
        x, y = (nn.SparseTensor(features, it, 2, (6, 6)) for it in (cells, others))
        return (x + y).features

    x, compiled = random_tensor((6, 6), 3), torch.compile(total, fullgraph=True, backend="eager")
    assert_close(compiled(x.features, x.cells, x.cells.clone()), 2 * x.features)
    assert compiled(x.features, x.cells, x.cells.flip(0)).isnan().all()


@each_device
def test_padding_does_not_reach_the_gradients_of_row_wise_layers(device):
    model = nn.Sequential(nn.BatchNorm(3), torch.nn.Linear(3, 3), nn.SubmanifoldConv(3, 2, (3, 3)))
    model, x = model.to(device).double().eval(), random_tensor((6, 6), 3, device)
    junk = functional.pad(x.features, (0, 0, 2, 0), value=torch.nan)
    padded = nn.SparseTensor(junk, functional.pad(x.cells, (0, 0, 2, 0), value=-1), 2, x.grid, True)
    for part in (model, model[1:]):
        losses = (part(it).dense().square().sum() for it in (padded, x))
        assert_close(*(torch.autograd.grad(it, list(part.parameters())) for it in losses))


@each_device
def test_padding_must_be_declared(device):
    layer, x = (
        nn.SubmanifoldConv(3, 3, (3, 3)).to(device).double(),
        random_tensor((6, 6), 3, device),
    )
    undeclared = nn.SparseTensor(x.features, x.cells.clone(), 2, x.grid)
    undeclared.cells[1] = -1
    with pytest.raises(inbounds.Error, match="cells") as caught:
        layer(undeclared).features.cpu()
        # On a GPU, a later call reports it.
        layer(x)
    assert caught.value.status is inbounds.Status.OUT_OF_RANGE
