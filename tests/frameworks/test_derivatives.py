"""A second or forward-mode derivative through a replacement is right, or it raises."""

import re
from types import ModuleType, SimpleNamespace

import pytest
import torch
import torchvision
from mmcv import ops
from torch.autograd import forward_ad, functional, grad
from torch.autograd.function import once_differentiable
from torch.testing import assert_close

from inbounds.compat import _derivatives


def whole(x):
    return x.new_tensor([[0, 0, 0, 1, 1]])


def index(x):
    return x.new_zeros(1, 3).int()


def pooled(x):
    return ops.roi_align(x.view(1, 1, 1, 1), whole(x), 1)


def focal(x):
    # With a gamma of 0, the loss of a background logit is a multiple of its softplus.
    return ops.sigmoid_focal_loss(x.view(1, 1), x.new_ones(1).long(), 0.0, 0.25, None, "sum")


def overlap(function):
    return lambda x: function(x * x.new_tensor([[0, 0, 1, 1]]), x.new_tensor([[0, 0, 4, 4]]))


# A function of one number through a replacement, and the same in plain PyTorch.
FUNCTIONS = {
    "mmcv's RoIAlign": (pooled, torch.clone),
    "mmcv's focal loss": (focal, lambda x: 0.75 * torch.nn.functional.softplus(x)),
    "mmcv's mean": (lambda x: ops.dynamic_scatter(x.view(1, 1), index(x), "mean")[0], torch.clone),
    "mmcv's max": (lambda x: ops.dynamic_scatter(x.view(1, 1), index(x), "max")[0], torch.clone),
    "torchvision's RoIAlign": (
        lambda x: torchvision.ops.roi_align(x.view(1, 1, 1, 1), whole(x), 1),
        torch.clone,
    ),
    "torchvision's IoU": (overlap(torchvision.ops.box_iou), lambda x: x**2 / 16),
}


def penalised(function, x):
    x = x.clone().requires_grad_()
    loss = function(x)
    (loss + grad(loss, x, create_graph=True)[0].square()).backward()
    return x.grad


def by_dual(function, x):
    with forward_ad.dual_level():
        dual = function(forward_ad.make_dual(x, torch.ones_like(x)))
        return forward_ad.unpack_dual(dual).tangent


ROUTES = {
    "a gradient penalty": penalised,
    "functional.hessian": functional.hessian,
    "functional.jvp": lambda function, x: functional.jvp(function, x, torch.ones_like(x))[1],
    "a dual tensor": by_dual,
    "func.hessian": lambda function, x: torch.func.hessian(function)(x),
    "func.jvp": lambda function, x: torch.func.jvp(function, (x,), (torch.ones_like(x),))[1],
}
REFUSALS = "no derivative|forward.mode|forward AD|jvp|setup_context|double backward"


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_derivative_is_right_or_raises(name, route, power, device):
    x = torch.tensor(1.5, device=device)
    ours, plain = (lambda x, own=own: own(x).sum() ** power for own in FUNCTIONS[name])
    assert_close(functional.vjp(ours, x), functional.vjp(plain, x))
    expected = ROUTES[route](plain, x)
    try:
        found = ROUTES[route](ours, x)
    except RuntimeError as error:
        assert re.search(REFUSALS, str(error))
    else:
        assert_close(found, expected)


def test_a_call_that_stays_torchvisions_drops_no_tangent(device):
    features = torch.ones(1, 1, 1, 1, device=device)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        by_dual(lambda x: torchvision.ops.roi_align(x, whole(x), 1, spatial_scale=0), features)


@pytest.mark.parametrize("function", [pooled, focal])
def test_a_first_derivative_may_be_recorded(function, device):
    x = torch.tensor(1.5, device=device, requires_grad=True)
    [plain], [recorded] = (
        grad(function(x).sum() ** 2, x, create_graph=is_recorded) for is_recorded in (False, True)
    )
    assert plain == recorded and not plain.requires_grad


@pytest.mark.parametrize("is_known", [True, False])
def test_the_gradient_of_a_real_extension_is_guarded_too(is_known, extension):
    real = SimpleNamespace(sigmoid_focalloss_backward=lambda logits, *_: 2 * logits.detach())
    compiled = extension("maskrcnn_benchmark._C", real=real)

    class Square(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return x * x

        @staticmethod
        @once_differentiable
        def backward(context, gradient):
            # The library refuses a negative gamma, and has no seventh parameter.
            arguments = *context.saved_tensors, torch.ones(1).int(), gradient, 1, -1.0, 0.25
            return compiled.sigmoid_focalloss_backward(*arguments, *[] if is_known else [0]), None

    layer = ModuleType("maskrcnn_benchmark.layers.sigmoid_focal_loss")
    layer._SigmoidFocalLoss = Square
    _derivatives.patch(layer)
    x = torch.ones(1, 1, requires_grad=True)
    assert grad(Square.apply(x), x)[0].item() == 2
    with pytest.raises(RuntimeError, match="no derivative"):
        functional.hessian(lambda x: Square.apply(x).sum() ** (1 if is_known else 2), x)
