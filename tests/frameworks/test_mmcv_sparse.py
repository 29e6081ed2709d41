"""mmcv's sparse functions, against loops over their pairs."""

import itertools

import mmcv._ext
import pytest
import torch
from mmcv import ops
from mmcv.ops import sparse_functional, sparse_ops
from torch.testing import assert_close


def random_cells(grid, device):
    cells = (torch.rand(2, *grid) < 0.3).nonzero().int()
    return cells[torch.randperm(len(cells))].to(device)


def listed(pairs, counts):
    """Each link's tap, input row and output row."""
    lists = [pairs[tap, :, :count].T.tolist() for tap, count in enumerate(counts.tolist())]
    return sorted((tap, *pair) for tap, own in enumerate(lists) for pair in own)


@pytest.mark.parametrize("axes", [2, 3, 4])
@pytest.mark.parametrize("kind", ["strided", "subm", "transpose"])
def test_pairs(axes, kind, device):
    grid = [5, 4, 3, 3][:axes]
    cells, stride = random_cells(grid, device), 1 if kind == "subm" else 2
    scratch = torch.empty(1) if axes == 2 else None
    options = {"subm": kind == "subm", "transpose": kind == "transpose", "grid": scratch}
    new_cells, pairs, counts = sparse_ops.get_indice_pairs(cells, 2, grid, 3, 2, 1, **options)
    coarse, fine = (cells, new_cells) if kind == "transpose" else (new_cells, cells)
    fine_rows, expected = {tuple(cell): row for row, cell in enumerate(fine.tolist())}, []
    for tap, shift in enumerate(itertools.product((-1, 0, 1), repeat=axes)):
        for row, (item, *at) in enumerate(coarse.tolist()):
            other = fine_rows.get((item, *(c * stride + s for c, s in zip(at, shift))))
            if other is not None:
                expected.append((tap, row, other) if kind == "transpose" else (tap, other, row))
    assert pairs.shape == (3**axes, 2, len(cells)) and pairs.dtype == counts.dtype == torch.int32
    assert listed(pairs, counts) == sorted(expected)
    assert {row for *_, row in expected} == set(range(len(new_cells)))
    assert (pairs >= 0).sum() == 2 * len(expected)


@pytest.mark.parametrize("name", ["indice_conv", "indice_subm_conv", "indice_inverse_conv"])
def test_convolution(name, device):
    cells, is_subm = random_cells([6, 5], device), "subm" in name
    new_cells, pairs, counts = sparse_ops.get_indice_pairs(cells, 2, [6, 5], 3, 2, 1, subm=is_subm)
    taps, sources, targets = torch.tensor(listed(pairs, counts), device=device).T
    inputs, outputs = len(cells), len(new_cells)
    if "inverse" in name:
        sources, targets, inputs, outputs = targets, sources, outputs, inputs
    shapes = (inputs, 3), (3, 3, 3, 4)
    leaves = [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]
    products = (leaves[0][sources, :, None] * leaves[1].flatten(0, 1)[taps]).sum(1)
    expected = products.new_zeros(outputs, 4).index_add(0, targets, products)
    found = getattr(sparse_functional, name)(*leaves, pairs, counts, outputs)
    assert_close(found, expected)
    grad = torch.randn_like(found)
    gradients = torch.autograd.grad(found, leaves, grad, create_graph=True)
    assert_close(gradients, torch.autograd.grad(expected, leaves, grad))
    for gradient in gradients:
        with pytest.raises(RuntimeError, match="no derivative"):
            gradient.sum().backward()

    bias, layer = torch.randn(4, device=device), (outputs, int("inverse" in name), int(is_subm))
    fused = mmcv._ext.fused_indice_conv_forward(*leaves, bias, pairs, counts, *layer)
    assert_close(fused, expected + bias)


def test_max_pooling(device):
    pairs = torch.tensor([[[2, 0], [1, 0]], [[1, -1], [0, -1]]], dtype=torch.int32, device=device)
    features = torch.tensor([[3.0, 1], [3, 2], [-1, 0]], device=device, requires_grad=True)
    out = sparse_functional.indice_maxpool(features, pairs, pairs.new_tensor([2, 1]), 2)
    assert out.tolist() == [[3, 2], [0, 0]]
    out.backward(torch.tensor([[1.0, 2], [4, 8]], device=device))
    assert features.grad.tolist() == [[1, 0], [1, 2], [0, 8]]


@pytest.mark.parametrize(("pair", "count"), [((2, 0), 1), ((0, 2), 1), ((-1, 0), 1), ((0, 0), 2)])
def test_a_pair_out_of_range(pair, count, device):
    pairs = torch.tensor(pair, dtype=torch.int32, device=device).view(1, 2, 1)
    features, filters = torch.ones(2, 1, device=device), torch.ones(1, 1, 1, 1, device=device)
    with pytest.raises(RuntimeError, match="pairs"):
        sparse_ops.indice_conv(features, filters, pairs, pairs.new_tensor([count]), 2)


def test_mmcv_s_own_forward_and_ours_can_use_each_other_s_keys(device):
    cells = random_cells([6, 5], device)
    features = torch.randn(len(cells), 3, device=device)
    down = ops.SparseConv2d(3, 4, 3, 2, indice_key="a").to(device)
    up = ops.SparseInverseConv2d(4, 2, 3, "a").to(device)
    ours = ops.sparse_conv.SparseConvolution.forward
    results = [
        second(up, first(down, ops.SparseConvTensor(features, cells, [6, 5], 2))).dense()
        for first, second in itertools.product([ours, ours.__wrapped__], repeat=2)
    ]
    assert_close(results[1:], results[:1] * 3)
