"""A derivative of any order, by any route, is the true one or raises."""

import itertools

import pytest
import torch
from torch.autograd import forward_ad, functional

import every_call
import inbounds
from inbounds import SparseMap

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()
each_device = pytest.mark.parametrize("device", DEVICES)
needs_transforms = pytest.mark.skipif(not hasattr(torch, "func"), reason="no torch.func")
needs_compiler = pytest.mark.skipif(not hasattr(torch.library, "custom_op"), reason="too old")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script.*")


def linear_calls(device):
    """Functions that are linear near their argument, and its shape."""

    def tensor(values):
        return torch.tensor(values, device=device)

    boxes = tensor([[0, 0.3, 0.2, 2.5, 1.9], [1, 1.0, 0.0, 3.0, 2.2]])
    offsets, coords = tensor([0, 2, 3, 5]), tensor([[4], [1], [4], [-1], [1], [4]])
    voxels, counts = tensor([2, 0, 2, -1, 0, 2]), tensor([2, 0, 3])
    winners = tensor([[1, 4], [-1, -1], [5, 0]])
    groups = inbounds.group_points(coords)
    calls = {
        "roi_align": (lambda x: inbounds.roi_align(x, boxes, 2), (2, 1, 2, 3)),
        "roi_align_of_lists": (
            lambda x: inbounds.roi_align(x, [boxes[:1, 1:], boxes[1:, 1:]], (1, 2), aligned=True),
            (2, 1, 2, 3),
        ),
        "roi_align_backward": (
            lambda x: inbounds.roi_align_backward(x, boxes, (2, 1, 2, 3)),
            (2, 1, 2, 2),
        ),
        "segment_select": (lambda x: inbounds.segment_select(x, offsets, "max")[0], (6, 2)),
    }
    for reduce in ("sum", "mean", "max", "min"):
        calls |= {
            f"segment_{reduce}": (
                lambda x, r=reduce: inbounds.segment_reduce(x, offsets, r),
                (6, 2),
            ),
            f"scatter_{reduce}": (lambda x, r=reduce: inbounds.scatter(x, coords, r)[0], (6, 2)),
            f"grouped_{reduce}": (lambda x, r=reduce: groups.reduce(x, r), (6, 2)),
            f"scatter_backward_{reduce}": (
                lambda x, r=reduce: inbounds.scatter_backward(
                    x, voxels, r, counts=counts, winners=winners
                ),
                (3, 2),
            ),
        }
    calls["segment_backward"] = (
        lambda x: inbounds.segment_reduce_backward(x, offsets, "mean", 6),
        (3, 2),
    )
    return calls | sparse_calls(tensor)


def sparse_calls(tensor):
    cells = tensor([[0, 2], [0, 0], [1, 1], [-1, 0], [0, 1], [0, 2]])
    strided, own = SparseMap.strided(cells, 2, [3], 2), SparseMap.submanifold(cells, 2, [3], 3)
    links, reverse = strided.links, strided.inverse().links
    values = tensor(range(36)).double().sin()
    rows, weight = values[:12].view(6, 2), values[12:20].view(2, 2, 2)
    outputs, winners = values[20:28].view(4, 2), tensor([[0, 1], [1, 1], [1, 0], [0, 0]]).int()
    conv, of_weight = inbounds.sparse_conv, inbounds.sparse_conv_backward_weight
    calls = {
        "conv": (lambda x: conv(x, weight, links, mirrored=True), (6, 2)),
        "conv_weight": (lambda x: conv(rows, x, links, scale=rows[1], mirrored=True), (2, 2, 2)),
        "strided_conv": (lambda x: strided.conv(x, weight, scale=rows[1]), (6, 2)),
        "inverse_conv": (lambda x: strided.inverse().conv(x, weight), (4, 2)),
        "submanifold_conv": (lambda x: own.conv(x, values[:12].view(2, 3, 2)), (6, 2)),
        "weight_gradient_of_features": (lambda x: of_weight(x, links, outputs, True), (6, 2)),
        "weight_gradient_of_gradient": (lambda x: of_weight(rows, links, x, True), (4, 2)),
        "to_dense": (lambda x: inbounds.sparse_to_dense(x, cells, 2, [3]), (6, 2)),
        "from_dense": (lambda x: inbounds.sparse_from_dense(x, cells, 2, [3]), (2, 2, 3)),
    }
    notes = winners, tensor([2, 1, 2, 2]).int()
    for reduce in ("mean", "max"):
        calls |= {
            f"pool_{reduce}": (lambda x, r=reduce: inbounds.sparse_pool(x, links, r)[0], (6, 2)),
            f"map_pool_{reduce}": (lambda x, r=reduce: strided.pool(x, r), (6, 2)),
            f"pool_backward_{reduce}": (
                lambda x, r=reduce: inbounds.sparse_pool_backward(x, reverse, r, *notes),
                (4, 2),
            ),
        }
    return calls


each_linear_call = pytest.mark.parametrize("name", linear_calls("cpu"))


def case(name, device):
    """The function, a point, and the Jacobian there from differences."""
    function, shape = linear_calls(device)[name]
    torch.manual_seed(0)
    point = torch.randn(shape, dtype=torch.float64).to(device)
    steps = 1e-4 * torch.eye(point.numel(), dtype=point.dtype, device=device)
    columns = [(function(point + s.view(shape)) - function(point)).flatten() / 1e-4 for s in steps]
    return function, point, torch.stack(columns, 1)


def assert_close(actual, expected):
    torch.testing.assert_close(actual.reshape(expected.shape), expected, rtol=1e-8, atol=1e-8)


@each_device
@each_linear_call
def test_gradcheck_in_both_modes_and_orders(name, device):
    function, point, _ = case(name, device)
    inputs = (point.requires_grad_(),)
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True)


@each_device
@each_linear_call
def test_functional_hessian_and_jvp(name, device):
    function, point, jacobian = case(name, device)
    hessian = functional.hessian(lambda x: function(x).square().sum(), point)
    assert_close(hessian, 2 * jacobian.T @ jacobian)
    if hasattr(torch.library, "custom_op"):
        assert_close(functional.jacobian(function, point, vectorize=True), jacobian)
    assert_close(functional.jvp(function, point, point.cos())[1], jacobian @ point.cos().flatten())


@needs_transforms
@each_device
@each_linear_call
def test_torch_func(name, device):
    function, point, jacobian = case(name, device)
    assert_close(torch.func.jacrev(function)(point), jacobian)
    assert_close(torch.func.jacfwd(function)(point), jacobian)
    for outer, inner in itertools.product((torch.func.jacfwd, torch.func.jacrev), repeat=2):
        hessian = outer(inner(lambda x: function(x).square().sum()))(point)
        assert_close(hessian, 2 * jacobian.T @ jacobian)
        # This equals x at the point, with a first derivative of 1 and a second of 2.
        curved = outer(inner(lambda x: function(x + (x - point).square()).sum()))(point)
        assert_close(curved, 2 * jacobian.sum(0).diag())
    batch = torch.stack([point, -point])
    assert_close(torch.func.vmap(function)(batch), torch.stack([function(x) for x in batch]))


def second_derivative(function, point):
    point = point.clone().requires_grad_()
    (first,) = torch.autograd.grad(function(point).square().sum(), point, create_graph=True)
    return torch.autograd.grad(first.sum(), point)[0]


@needs_compiler
@each_device
@each_linear_call
def test_registered_operators_have_true_second_derivatives_and_refuse_tangents(name, device):
    function, point, jacobian = case(name, device)
    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        compiled = torch.compile(function, backend="eager", fullgraph=True)
        assert_close(second_derivative(compiled, point), (2 * jacobian.T @ jacobian).sum(0))
        with forward_ad.dual_level(), pytest.raises(Exception, match="forward-mode"):
            compiled(forward_ad.make_dual(point, point))


@needs_compiler
def test_a_compiled_backward_pass_refuses_a_second_derivative():
    function, point, _ = case("roi_align", "cpu")
    torch.compiler.reset()
    with pytest.raises(RuntimeError, match="double backward"):
        second_derivative(torch.compile(function, backend="aot_eager"), point)


@needs_compiler
def test_a_registered_operator_refuses_a_transform():
    from inbounds import torch_ops  # noqa: F401

    values, offsets = torch.ones(2, 1), torch.tensor([0, 2])
    with pytest.raises(inbounds.Error, match="forward-mode"):
        torch.func.jvp(
            lambda x: torch.ops.inbounds.segment_reduce(x, offsets, "sum"), (values,), (values,)
        )


def test_the_hessian_of_a_squared_sum():
    def squared(values):
        return inbounds.segment_reduce(values, torch.tensor([0, 2]), "sum").square().sum()

    assert functional.hessian(squared, torch.ones(2, 1)).flatten().tolist() == [2, 2, 2, 2]


def focal_loss(device):
    targets = torch.tensor([0, 2, 1], device=device)
    logits = torch.linspace(-2, 2, 6, dtype=torch.float64, device=device).view(3, 2)
    return (lambda x: inbounds.sigmoid_focal_loss(x, targets)), logits


@each_device
def test_the_focal_loss_has_a_first_derivative_in_both_modes(device):
    loss, logits = focal_loss(device)
    assert torch.autograd.gradcheck(loss, (logits.requires_grad_(),), check_forward_ad=True)


def penalised(loss, logits):
    weights = torch.eye(2).to(logits).requires_grad_()
    total = loss(logits.requires_grad_() @ weights).sum()
    (gradient,) = torch.autograd.grad(total, logits, create_graph=True)
    (total + gradient.square().sum()).backward()


SECOND_DERIVATIVES = {
    "penalty": penalised,
    "hessian": lambda loss, x: functional.hessian(lambda x: loss(x).sum(), x),
    "func_hessian": lambda loss, x: torch.func.hessian(lambda x: loss(x).sum())(x),
    "func_twice_forward": lambda loss, x: torch.func.jacfwd(torch.func.jacfwd(loss))(x),
    "func_twice_back": lambda loss, x: torch.func.jacrev(torch.func.jacrev(loss))(x),
    "registered": lambda loss, x: penalised(torch.compile(loss, backend="eager"), x),
}


@needs_compiler
@each_device
@pytest.mark.parametrize("route", SECOND_DERIVATIVES)
def test_the_focal_loss_refuses_a_second_derivative(route, device):
    with pytest.raises((inbounds.Error, RuntimeError), match="sigmoid_focal_loss_backward"):
        SECOND_DERIVATIVES[route](*focal_loss(device))


def real_inputs():
    for name in every_call.FUNCTIONS:
        if not any(array.dtype.kind == "f" for array in every_call.results(name)):
            continue
        args, kwargs = every_call.arguments(name)
        for key, value in {**dict(enumerate(args)), **kwargs}.items():
            first = value[0] if isinstance(value, list) else value
            if getattr(first, "dtype", None) in ("f4", "f8") and key != "like":
                yield name, key


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize(("name", "key"), list(real_inputs()))
def test_no_derivative_is_dropped(name, key, mode):
    """A real result that follows from a real input carries its derivative, or the call raises."""
    args, kwargs = every_call.arguments(name, torch.from_numpy)
    args = list(args)
    holder = kwargs if isinstance(key, str) else args
    if isinstance(holder[key], list):
        holder, key = holder[key], 0
    with forward_ad.dual_level():
        if mode == "reverse":
            holder[key].requires_grad_()
        else:
            holder[key] = forward_ad.make_dual(holder[key], torch.ones_like(holder[key]))
        try:
            result = every_call.arrays_in(getattr(inbounds, name)(*args, **kwargs))[0]
        except inbounds.Error as error:
            assert "gradient" in str(error) or "derivative" in str(error)
        else:
            assert result.requires_grad or forward_ad.unpack_dual(result).tangent is not None


NUMBERS = {
    "gamma": lambda x, n: inbounds.sigmoid_focal_loss(x[0, 0], torch.tensor([0, 1]), n),
    "alpha": lambda x, n: inbounds.sigmoid_focal_loss(x[0, 0], torch.tensor([0, 1]), alpha=n),
    "spatial_scale": lambda x, n: inbounds.roi_align(x, torch.zeros(1, 5), 1, n),
    "degrees": lambda x, n: inbounds.rotate(x.detach(), n, (2, 2)),
    "mean": lambda x, n: inbounds.letterbox(x.detach(), (2, 2), mean=n),
}


@pytest.mark.parametrize("is_tracked", [False, True])
@pytest.mark.parametrize("name", NUMBERS)
def test_a_number_that_requires_grad_is_refused(name, is_tracked):
    first = torch.ones(1, 1, 2, 2, requires_grad=is_tracked)
    with pytest.raises(inbounds.Error, match=f"{name} requires grad"):
        NUMBERS[name](first, torch.tensor(0.5, requires_grad=True))


def test_a_number_is_read_once():
    logits, gamma = torch.ones(1, 1, 2, 2, requires_grad=True), torch.tensor(2.0)
    (expected,) = torch.autograd.grad(NUMBERS["gamma"](logits, gamma).sum(), logits)
    loss = NUMBERS["gamma"](logits, gamma).sum()
    gamma.zero_()
    assert torch.equal(torch.autograd.grad(loss, logits)[0], expected)


@needs_transforms
@pytest.mark.parametrize("outer", ["grad", "jacfwd"])
def test_an_outer_transform_cannot_take_boxes_for_constants(outer):
    def of_boxes(boxes):
        pooled = torch.func.grad(lambda x: inbounds.roi_align(x, boxes, 1).square().sum())
        return pooled(torch.ones(1, 1, 3, 3)).sum()

    with pytest.raises(inbounds.Error, match="boxes"):
        getattr(torch.func, outer)(of_boxes)(torch.tensor([[0.0, 0, 0, 2, 2]]))
