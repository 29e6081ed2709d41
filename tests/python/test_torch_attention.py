"""Deformable attention against PyTorch's `grid_sample`."""

import pytest
import torch
from torch.testing import assert_close

import inbounds

each_device = pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + torch.cuda.is_available()])
SHAPES = (7, 9), (4, 5), (1, 3)


def inputs(device, dtype=torch.float64, queries=6, channels=5):
    torch.manual_seed(0)
    shapes = torch.tensor(SHAPES, device=device)
    sizes, samples = shapes.prod(1), (2, queries, 3, len(SHAPES), 2)
    values = torch.randn(2, int(sizes.sum()), 3, channels)
    reals = values, torch.rand(*samples, 2) * 1.4 - 0.2, torch.randn(samples)
    values, locations, weights = (it.to(device, dtype).requires_grad_() for it in reals)
    return values, shapes, sizes.cumsum(0) - sizes, locations, weights


def by_grid_sample(values, shapes, starts, locations, weights):
    out = 0
    for level, ((height, width), start) in enumerate(zip(shapes.tolist(), starts.tolist())):
        maps = values[:, start : start + height * width].unflatten(1, (height, width))
        grid = locations[:, :, :, level].transpose(1, 2).flatten(0, 1) * 2 - 1
        sampled = torch.nn.functional.grid_sample(
            maps.permute(0, 3, 4, 1, 2).flatten(0, 1), grid, align_corners=False
        ).unflatten(0, (len(values), -1))
        out = out + torch.einsum("bhcqp,bqhp->bqhc", sampled, weights[:, :, :, level])
    return out


def with_gradients(function, given):
    out = function(*given)
    upstream = torch.arange(out.numel(), device=out.device).cos().view_as(out).to(out.dtype)
    return out, *torch.autograd.grad(out, [it for it in given if it.requires_grad], upstream)


@each_device
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32], ids=str)
@pytest.mark.parametrize(("queries", "channels"), [(6, 5), (86, 32)])
def test_results_and_gradients_are_those_of_grid_sample(device, dtype, queries, channels):
    given = inputs(device, dtype, queries, channels)
    tolerance = {"atol": 2e-4, "rtol": 1e-4} if dtype == torch.float32 else {}
    ours, theirs = (with_gradients(it, given) for it in (inbounds.deform_attention, by_grid_sample))
    assert_close(ours, theirs, **tolerance)


@each_device
@pytest.mark.parametrize("which", [0, 3, 4])
def test_each_gradient_alone(device, which):
    given = [it.detach().requires_grad_(i == which) for i, it in enumerate(inputs(device))]
    assert_close(
        with_gradients(inbounds.deform_attention, given), with_gradients(by_grid_sample, given)
    )


@each_device
def test_half_values_take_f32_locations(device):
    values, *rest = inputs(device, torch.float32, channels=8)
    narrow = values.detach().bfloat16().requires_grad_()
    ours = with_gradients(inbounds.deform_attention, [narrow, *rest])
    assert [it.dtype for it in ours] == [torch.bfloat16] * 2 + [torch.float32] * 2
    assert_close(ours[0], by_grid_sample(narrow.float(), *rest).bfloat16())


def test_a_second_derivative_raises():
    given = inputs("cpu")
    (gradient,) = torch.autograd.grad(
        inbounds.deform_attention(*given).sum(), given[3], create_graph=True
    )
    with pytest.raises(inbounds.Error, match="no derivative"):
        gradient.sum().backward()


def test_a_level_that_overruns_the_values_is_an_error():
    values, *rest = inputs("cpu")
    with pytest.raises(inbounds.Error, match=r"shapes\[2\] is \[1, 3\]") as caught:
        inbounds.deform_attention(values[:, :-1], *rest)
    assert caught.value.status is inbounds.Status.OUT_OF_RANGE
