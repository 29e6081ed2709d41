"""A convolution, a batch norm and a ReLU run as one only where a program cannot tell."""

import pytest
import spconv.pytorch as sp
import torch
from mmdet3d.models.layers import SparseBasicBlock
from torch import nn
from torch.testing import assert_close

from inbounds.compat import _sparse_fusion


@pytest.fixture
def fusions(monkeypatch):
    """Whether each fused call so far included a ReLU."""
    calls, convolve = [], _sparse_fusion.convolve

    def counted(*arguments):
        calls.append(arguments[-1])
        return convolve(*arguments)

    monkeypatch.setattr(_sparse_fusion, "convolve", counted)
    return calls


def norm(channels, **options):
    made = nn.BatchNorm1d(channels, eps=0.01, **options)
    for values in (*made.parameters(), made.running_mean, made.running_var):
        values.data.uniform_(0.2, 1)
    return made


@pytest.fixture
def x(device):
    cells = (torch.rand(2, 7, 6, 5) < 0.3).nonzero().int().to(device)
    features = torch.randn(len(cells), 3, dtype=torch.float64, device=device)
    return sp.SparseConvTensor(features, cells, [7, 6, 5], 2)


@pytest.fixture
def model(device):
    layers = [
        *(sp.SubMConv3d(3, 4, 3, bias=False), norm(4), nn.ReLU()),
        *(sp.SparseConv3d(4, 5, 2, 2, bias=False, indice_key="down"), norm(5), nn.Tanh()),
        *(sp.SubMConv3d(5, 5, 3), norm(5)),
        *(sp.SubMConv3d(5, 5, 1, bias=False), norm(5)),
        sp.SparseInverseConv3d(5, 2, 2, "down", bias=False),
        norm(2, affine=False),
    ]
    return sp.SparseSequential(*layers).to(device, torch.float64).eval()


def one_by_one(model, x):
    for layer in model.children():
        x = layer(x) if isinstance(layer, sp.SparseModule) else x.replace_feature(layer(x.features))
    return x.features


@torch.no_grad()
def test_it_equals_the_separate_layers_and_follows_edits(model, x, fusions):
    for _ in range(2):
        assert_close(model(x).features, one_by_one(model, x))
        model[1].running_mean.data += 1
        model[4].weight.data *= -2
    assert fusions == [True, False, False] * 2


def test_gradients_and_batch_statistics_keep_the_layers_apart(model, x, fusions):
    model(x).features.sum().backward()
    assert model[1].weight.grad.any()
    with torch.no_grad():
        model.train()(x)
    assert model[1].num_batches_tracked == 1
    assert not fusions


@pytest.mark.parametrize("layer", range(3))
@torch.no_grad()
def test_a_hook_still_runs(model, x, layer):
    seen = []
    model[layer].register_forward_hook(lambda *_: seen.append(layer))
    features = model(x).features
    assert seen == [layer]
    assert_close(features, one_by_one(model, x))


@pytest.mark.parametrize("name", ["forward", "__call__"])
@torch.no_grad()
def test_a_subclass_keeps_its_own_method(x, device, name):
    def doubling(self, x):
        return getattr(sp.SubMConv3d, name)(self, x.replace_feature(2 * x.features))

    Doubled = type("Doubled", (sp.SubMConv3d,), {name: doubling})
    model = sp.SparseSequential(Doubled(3, 4, 3, bias=False), norm(4)).to(device, torch.float64)
    assert_close(model.eval()(x).features, one_by_one(model, x))


@torch.no_grad()
def test_wrong_channels_raise_as_they_do_apart(model, x):
    with pytest.raises(AssertionError, match="2 channels"):
        model(x.replace_feature(x.features[:, :2]))


@pytest.mark.parametrize("change", [None, "hook", "training", "gradient", "downsample"])
def test_a_residual_block(change, x, fusions):
    kinds = {"conv_cfg": {"type": "SubMConv3d"}, "norm_cfg": {"type": "BN1d"}}
    block = SparseBasicBlock(3, 3, indice_key="own", **kinds)
    block.bn1, block.bn2 = norm(3), norm(3)
    block.downsample = sp.SubMConv3d(3, 3, 1) if change == "downsample" else None
    block.to(x.features.device, torch.float64).train(change == "training")
    if change == "hook":
        block.conv2.register_forward_hook(lambda _, __, out: out.replace_feature(-out.features))
    with torch.set_grad_enabled(change == "gradient"):
        ours, theirs = block(x), SparseBasicBlock.forward.__wrapped__(block, x)
    assert fusions == ([] if change else [True, True])
    assert_close((ours.features, ours.indices), (theirs.features, theirs.indices))
    assert ours.indice_dict.keys() == theirs.indice_dict.keys() and ours.features.any()
