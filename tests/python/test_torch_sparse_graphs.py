"""Sparse models in CUDA graphs and on several streams."""

import copy

import pytest
import torch
from torch.nn.functional import pad
from torch.testing import assert_close

import inbounds
from dense_reference import encoder, random_tensor
from inbounds import SparseMap, nn

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICE, GRID, ROWS, CAPACITIES = "cuda", (6, 7, 8), 300, (150, 200)


def padded_input(seed):
    x = random_tensor(GRID, 3, DEVICE, torch.float32, seed=seed)
    more = 0, 0, 0, ROWS - len(x.cells)
    return nn.SparseTensor(
        pad(x.features.detach(), more), pad(x.cells, more, value=-1), 2, GRID, True
    )


def captured(function):
    """The graph and its results. Capturing fails if anything waits for the device."""
    inbounds.preload(0)
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function()
    # On the stream of that first call, whose maps must not stand in for the graph's own.
    with torch.cuda.graph(graph, stream=side):
        results = function()
    return graph, results


def replay(graph, static, x):
    static.padded_features.copy_(x.padded_features)
    static.cells.copy_(x.cells)
    graph.replay()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_an_encoder_replays_on_other_cells(dtype):
    model, static = encoder(CAPACITIES).to(DEVICE).eval().fused(), padded_input(0)
    with torch.no_grad(), torch.autocast(DEVICE, dtype):
        graph, dense = captured(lambda: model(static).dense())
        for x in map(padded_input, (1, 2)):
            replay(graph, static, x)
            assert dense.dtype == dtype and dense.any() and torch.equal(dense, model(x).dense())


def test_a_training_step_replays_on_other_cells():
    def step(model, x):
        loss = model(x).dense().square().sum()
        return loss.detach(), torch.autograd.grad(loss, list(model.parameters()))

    model, static = encoder(CAPACITIES).to(DEVICE), padded_input(0)
    graph, results = captured(lambda: step(model, static))
    twin = copy.deepcopy(model)
    for x in map(padded_input, (1, 2)):
        replay(graph, static, x)
        assert_close(results, step(twin, x))
        assert_close(list(model.buffers()), list(twin.buffers()))


def test_a_capture_leaves_no_table_in_an_older_map():
    links = SparseMap.strided(padded_input(0).cells, 2, GRID, 3, 2)
    graph, reverse = captured(lambda: links.inverse().links)
    expected = inbounds.reverse_links(links.links.cpu(), ROWS)[0]
    assert torch.equal(links.inverse().links.cpu(), expected)
    graph.replay()
    assert torch.equal(reverse.cpu(), expected)


def test_graphs_that_read_an_earlier_graph_replay_in_any_order():
    model, static = encoder(CAPACITIES).to(DEVICE).eval(), padded_input(0)
    side, graphs = torch.cuda.Stream(), [torch.cuda.CUDAGraph() for _ in range(3)]
    with torch.no_grad():
        expected = model(padded_input(1)).dense()
        with torch.cuda.graph(graphs[0], stream=side):
            x = model[:4](static)
        for graph in graphs[1:]:
            with torch.cuda.graph(graph, stream=side):
                dense = model[4:](x).dense()
    replay(graphs[0], static, padded_input(1))
    graphs[2].replay()
    assert torch.equal(dense, expected)


def test_a_later_call_reports_that_a_replay_overflowed():
    static, layer = padded_input(0), nn.MaxPool(2, capacity=4)
    static.cells[1:] = -1
    graph, _ = captured(lambda: layer(static))
    replay(graph, static, padded_input(1))
    torch.cuda.synchronize()
    with pytest.raises(inbounds.Error, match="capacity"):
        static.dense()


def test_a_map_is_not_read_before_another_stream_has_built_it():
    model, side = encoder(CAPACITIES).to(DEVICE).eval(), torch.cuda.Stream()
    with torch.no_grad():
        expected, x = model(padded_input(1)).dense(), model[:4](padded_input(1))
        side.wait_stream(torch.cuda.current_stream())
        x.record_stream(side)
        with torch.cuda.stream(side):
            torch.cuda._sleep(10**8)
            late = model[4:](x).dense()
        early = model[4:](x).dense()
    torch.cuda.synchronize()
    assert torch.equal(early, expected) and torch.equal(late, expected)
