"""`SparseMap`'s derivatives and autocast, and when maps and their reverses are built."""

import gc
import itertools
import weakref

import pytest
import torch
from torch.testing import assert_close

import inbounds
from dense_reference import (
    DEVICES,
    assert_same_with_gradients,
    convolved,
    encoder,
    gathered,
    random_tensor,
    scattered,
)
from inbounds import SparseMap, _native, nn

each_device = pytest.mark.parametrize("device", DEVICES)
needs_transforms = pytest.mark.skipif(not hasattr(torch, "func"), reason="no torch.func")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script.*")


@pytest.fixture
def called(monkeypatch):
    """The names of the library's sparse operators, as they are called."""
    names = []
    for name in [name for name in dir(_native) if "sparse" in name or "links" in name]:

        def noted(*arguments, name=name, function=getattr(_native, name)):  # noqa: B008
            names.append(name)
            return function(*arguments)

        monkeypatch.setattr(_native, name, noted)
    return names


def layer_case(kind, device):
    """A convolution with its whole epilogue, the same from a dense one, and their arguments."""
    x, stride = random_tensor((3, 3), 2, device, share=0.4), 1 if kind == "submanifold" else 2
    if kind == "submanifold":
        links = SparseMap.submanifold(x.cells, 2, x.grid, 3)
    else:
        links = SparseMap.strided(x.cells, 2, x.grid, 3, 2, 1)

    def ours(features, weight, scale, bias, residual):
        epilogue = {"scale": scale, "bias": bias, "residual": residual, "relu": True}
        if kind == "function":
            return inbounds.sparse_conv(features, weight, links.links, **epilogue)
        return links.conv(features, weight, **epilogue)

    def dense(features, weight, scale, bias, residual):
        sums = convolved(scattered(features, x.cells, x.grid), weight, stride, 1, 1)
        return (gathered(sums, links.new_cells).to(device) * scale + bias + residual).relu()

    torch.manual_seed(0)
    shapes = (2, 3, 3, 2), (2,), (2,), (len(links.links), 2)
    others = [torch.randn(it, dtype=torch.float64).to(device).requires_grad_() for it in shapes]
    return ours, dense, [x.features, *others]


each_kind = pytest.mark.parametrize("kind", ["submanifold", "strided", "function"])


@each_device
@each_kind
def test_every_argument_has_derivatives_in_both_modes_and_orders(kind, device):
    ours, dense, inputs = layer_case(kind, device)
    assert_same_with_gradients(ours(*inputs), dense(*inputs), inputs)
    assert torch.autograd.gradcheck(ours, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(ours, inputs, check_fwd_over_rev=True, fast_mode=True)


@needs_transforms
@each_kind
def test_nested_transforms_keep_every_term(kind):
    ours, dense, inputs = layer_case(kind, "cpu")

    def along_curve(function):
        return lambda t: (
            function(*[it.detach() * u.exp() for it, u in zip(inputs, t)]).square().sum()
        )

    point = torch.linspace(-0.2, 0.2, 5, dtype=torch.float64)
    expected = torch.autograd.functional.hessian(along_curve(dense), point)
    for outer, inner in itertools.product((torch.func.jacfwd, torch.func.jacrev), repeat=2):
        assert_close(outer(inner(along_curve(ours)))(point), expected)
    # Nothing that a transform made has stayed in the map.
    assert_same_with_gradients(ours(*inputs), dense(*inputs), inputs)


@needs_transforms
def test_a_whole_model_within_a_transform():
    model, x = encoder().double().eval(), random_tensor((4, 5, 6), 3)
    middle = model[:1](x)

    def loss(features):
        return model[1:](middle.with_features(features)).dense().square().sum()

    actual = torch.func.grad(loss)(middle.features.detach())
    assert_close(actual, torch.autograd.grad(loss(middle.features), middle.features)[0])


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (0, ["reverse_links", "sparse_conv"]),
        (1, ["sparse_conv_backward_weight"]),
        (2, ["sparse_conv_backward_weight"]),
        (3, []),
        (4, []),
    ],
)
def test_only_the_gradient_that_is_needed_is_computed(index, expected, called):
    ours, dense, inputs = layer_case("strided", "cpu")
    inputs = [it.detach().requires_grad_(k == index) for k, it in enumerate(inputs)]
    called.clear()
    assert_same_with_gradients(ours(*inputs), dense(*inputs), [inputs[index]])
    assert sorted(called) == sorted(["sparse_conv", *expected])


def test_a_reversed_table_is_built_once_and_only_when_needed(called):
    x, weight = random_tensor((6, 6), 2), torch.ones(2, 9, 2, requires_grad=True)
    own, strided = (
        SparseMap.submanifold(x.cells, 2, x.grid, 3),
        SparseMap.strided(x.cells, 2, x.grid, 3),
    )
    own.conv(x.features, weight).sum().backward()
    strided.conv(x.features.detach(), weight).sum().backward()
    with torch.no_grad():
        strided.conv(x.features, weight), strided.pool(x.features, "max")
    assert "reverse_links" not in called
    for _ in range(2):
        coarse = strided.conv(x.features, weight) + strided.pool(x.features, "max")
        strided.inverse().conv(coarse, weight).sum().backward()
    assert called.count("reverse_links") == called.count("sparse_pool") - 2 == 1
    assert strided.inverse() is strided.inverse()
    assert strided.inverse().inverse().links is strided.links


def test_an_inverse_from_inference_mode_does_not_stop_training():
    x, weight = random_tensor((6, 6), 2), torch.ones(2, 9, 2)
    links = SparseMap.strided(x.cells, 2, x.grid, 3)
    with torch.inference_mode():
        links.inverse()
    expected = inbounds.sparse_conv(x.features, weight, links.links)
    assert_same_with_gradients(links.conv(x.features, weight), expected, [x.features])


def test_links_without_a_reverse_have_no_gradient():
    links = SparseMap.from_links(torch.zeros(2, 1, dtype=torch.int32), 1)
    assert links.conv(torch.ones(1, 1), torch.ones(1, 1, 1)).tolist() == [[1], [1]]
    with pytest.raises(inbounds.Error, match="links"):
        links.conv(torch.ones(1, 1, requires_grad=True), torch.ones(1, 1, 1)).sum().backward()


@each_device
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("kind", ["strided", "function"])
def test_autocast_narrows_the_features_and_not_the_weights_gradient(kind, dtype, device):
    ours, _, inputs = layer_case(kind, device)
    if (device, dtype) == ("cpu", torch.float16) and not hasattr(torch.library, "custom_op"):
        pytest.skip("this PyTorch has no such autocast")
    with torch.autocast(device, dtype):
        assert ours(*inputs).dtype == torch.float64
        features, weight, scale, bias, residual = inputs = [it.float() for it in inputs]
        actual, wide = ours(*inputs), torch.autocast(device, enabled=False)(ours)(*inputs)
        # A backward pass keeps the dtypes of its forward pass.
        of_wide = torch.autograd.grad(wide.sum(), features)
    assert_close(of_wide, torch.autograd.grad(ours(*inputs).sum(), features), rtol=0, atol=0)
    expected = ours(features.to(dtype), weight, scale, bias, residual.to(dtype))
    assert actual.dtype == dtype
    (of_weight,) = torch.autograd.grad(actual.sum(), weight, retain_graph=True)
    assert not torch.equal(of_weight, of_weight.to(dtype).float())
    assert_same_with_gradients(actual, expected, inputs, 0)


@each_device
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_layers_share_equal_maps(mode, device, called):
    same, dilated = (nn.SubmanifoldConv(3, 3, 3, dilation=it).to(device) for it in (1, 2))
    down = nn.Conv(3, 3, 2, 2).to(device)
    with mode():
        x = same(random_tensor((6, 6, 6), 3, device, torch.float32))
        x = nn.Sequential(nn.BatchNorm(3).to(device), torch.nn.ReLU(), dilated, same, dilated)(x)
        assert called.count("submanifold_links") == 2
        same(same(down(same(x) + x)) + same(nn.MaxPool(2)(x)))
    assert (called.count("submanifold_links"), called.count("sparse_links")) == (3, 1)


def through_numpy(cells):
    cells.numpy()[:, 1:] *= 2


EDITS = {
    "in_place": lambda cells: cells[:, 1:].mul_(2),
    "data": lambda cells: cells.data[:, 1:].mul_(2),
    "numpy": through_numpy,
}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("whose", ["input", "output"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_of_the_cells_is_never_missed(edit, whose, mode):
    layer = nn.SubmanifoldConv(3, 3, (3, 3), bias=False).double()
    with mode():
        x = random_tensor((5, 5), 3)
        x = nn.SparseTensor(x.features, x.cells, 2, (10, 10))
        edited = x if whose == "input" else layer(x)
        cells = edited.cells
        earlier = layer(edited)
        before = layer(earlier).dense()
        EDITS[edit](cells)
        dense = convolved(scattered(edited.features, cells, x.grid), layer.weight, 1, 1, 1)
        assert_close(layer(edited).features, gathered(dense, cells))
        assert torch.equal(layer(earlier).dense(), before)


def test_maps_are_freed_without_the_garbage_collector():
    model = encoder().double()
    gc.disable()
    try:
        y = model[:-1](random_tensor((6, 6, 6), 3))
        y.features.sum().backward()
        links = y.keyed["down"][0]
        references = [weakref.ref(it) for it in (links, links.links, links.inverse().links)]
        del y, links
        assert [it() for it in references] == [None] * 3
    finally:
        gc.enable()


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing(reentrant):
    from torch.utils.checkpoint import checkpoint

    model, x = encoder().double(), random_tensor((6, 6, 6), 3)
    x = model[:1](x)
    features = x.features.detach().requires_grad_()

    def rest(features):
        return model[1:](x.with_features(features)).dense().square().sum()

    checkpoint(rest, features, use_reentrant=reentrant).backward()
    assert torch.equal(features.grad, torch.autograd.grad(rest(features), features)[0])
