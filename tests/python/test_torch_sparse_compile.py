"""Sparse models under torch.compile and torch.export."""

import copy

import pytest
import torch
from torch.testing import assert_close

import inbounds
from dense_reference import DEVICES, assert_same_with_gradients, encoder, random_tensor
from inbounds import SparseMap, nn

if not hasattr(torch.library, "custom_op"):
    pytest.skip("this PyTorch cannot register operators", allow_module_level=True)

each_device = pytest.mark.parametrize("device", DEVICES)
GRID = 6, 7, 8


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


class Whole(torch.nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = layers

    def forward(self, features, cells):
        return self.layers(nn.SparseTensor(features, cells, 2, GRID)).dense()


def step(model, x):
    dense = model(x.features, x.cells)
    gradients = torch.autograd.grad(dense.square().sum(), [x.features, *model.parameters()])
    return dense, gradients, list(model.buffers())


@each_device
@pytest.mark.parametrize("capacities", [(150, 200), (None, None)], ids=str)
def test_one_graph_trains_on_any_number_of_rows(capacities, device):
    from torch._dynamo.testing import CompileCounterWithBackend

    model, counter = (
        Whole(encoder(capacities)).to(device).double(),
        CompileCounterWithBackend("aot_eager"),
    )
    compiled = torch.compile(copy.deepcopy(model), fullgraph=True, dynamic=True, backend=counter)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        for seed in range(3):
            x = random_tensor(GRID, 3, device, seed=seed)
            assert_close(step(compiled, x), step(model, x))
    targets = [str(node.target) for node in counter.graphs[0].graph.nodes]
    assert counter.frame_count == 1
    assert sum("submanifold_links" in it for it in targets) == 2
    assert sum("reverse_links" in it for it in targets) == 2


@each_device
def test_with_graph_breaks_and_sparse_tensors_at_the_ends(device):
    model = encoder(norm=torch.nn.BatchNorm1d).to(device).double()
    compiled = torch.compile(nn.Sequential(*model[1:]), backend="aot_eager")
    for seed in range(2):
        x = random_tensor(GRID, 3, device, seed=seed)
        actual = nn.Sequential(model[0], compiled)(x)
        assert_same_with_gradients(actual.dense(), model(x).dense(), [x.features])


@each_device
def test_inductor_with_given_maps_and_autocast(device):
    def layers(own, strided, features, weight, bias):
        fine = own.conv(features, weight, bias=bias, residual=features, relu=True)
        coarse = strided.conv(fine, weight) + strided.pool(fine, "max")
        return inbounds.sparse_conv(coarse.float(), weight, strided.inverse().links)

    compiled = torch.compile(layers, fullgraph=True)
    x = random_tensor(GRID, 3, device, torch.float32)
    maps = SparseMap.submanifold(x.cells, 2, GRID, 3), SparseMap.strided(x.cells, 2, GRID, 3, 2)
    inputs = [x.features, torch.randn(3, 3, 3, 3, 3) / 9, torch.randn(3)]
    inputs = [it.to(device).requires_grad_() for it in inputs]
    with torch.autocast(device, torch.bfloat16):
        actual, expected = compiled(*maps, *inputs), layers(*maps, *inputs)
    assert actual.dtype == torch.bfloat16
    # The compiler leaves out roundings between the operators that it fuses.
    assert_same_with_gradients(actual, expected, inputs, 0.1)


@each_device
@pytest.mark.parametrize("capacities", [(150, 200), (None, None)], ids=str)
def test_an_exported_model_takes_other_cells(capacities, device):
    model, x = Whole(encoder(capacities)).to(device).double().eval(), random_tensor(GRID, 3, device)
    exported = torch.export.export(model, (x.features.detach(), x.cells)).module()
    moved = x.features.detach(), torch.cat([x.cells[:, :1], 5 - x.cells[:, 1:].clamp(max=5)], 1)
    assert_close(exported(*moved), model(*moved))


def test_compiled_layers_share_a_map_after_an_eager_one():
    from torch._dynamo.testing import EagerAndRecordGraphs

    model, backend = encoder().double(), EagerAndRecordGraphs()
    x = model[:6](random_tensor(GRID, 3))
    compiled = torch.compile(model[6:8], fullgraph=True, backend=backend)
    assert torch.equal(compiled(x).features, model[6:8](x).features)
    assert sum("submanifold_links" in str(it.target) for it in backend.graphs[0].graph.nodes) == 1


def test_a_trace_leaves_no_table_in_a_map():
    x, weight = random_tensor(GRID, 3), torch.ones(3, 27, 3)
    links = SparseMap.strided(x.cells, 2, GRID, 3, 2)

    class There(torch.nn.Module):
        def forward(self, features):
            return links.inverse().conv(links.conv(features, weight), weight)

    exported = torch.export.export(There(), (x.features,), strict=False).module()
    compiled = torch.compile(There(), fullgraph=True, backend="aot_eager")
    for model in (exported, compiled):
        assert_same_with_gradients(model(x.features), There()(x.features), [x.features])
