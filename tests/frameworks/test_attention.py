"""The replacements for deformable attention, against mmcv's own composition of `grid_sample`."""

from types import ModuleType

import mmcv._ext
import pytest
import torch
from mmcv.ops import multi_scale_deform_attn as upstream
from torch.testing import assert_close

from inbounds.compat import _grid_attention, _hooks

composed = upstream.multi_scale_deformable_attn_pytorch.__wrapped__
FUNCTION = upstream.MultiScaleDeformableAttnFunction


def inputs(device, images=2, dtype=torch.float64):
    shapes, starts = (torch.tensor(it, device=device) for it in ([[5, 6], [2, 3]], [0, 30]))
    samples = images, 7, 2, 2, 3
    reals = torch.randn(images, 36, 2, 4), torch.rand(*samples, 2) * 1.2 - 0.1, torch.rand(samples)
    value, locations, weights = (it.to(device, dtype).requires_grad_() for it in reals)
    return value, shapes, starts, locations, weights


def expected_of(given, upstream_gradient):
    value, shapes, _, locations, weights = given
    out = composed(value, shapes, locations, weights)
    return out, torch.autograd.grad(out, (value, locations, weights), upstream_gradient)


def one(device, images=1):
    """A level of ones, sampled at its centre."""
    tables = torch.tensor([[2, 2]], device=device), torch.tensor([0], device=device)
    ones = torch.ones(images, 1, 1, 1, 1, device=device)
    return (
        torch.ones(images, 4, 1, 1, device=device),
        *tables,
        torch.stack([ones / 2] * 2, -1),
        ones,
    )


@pytest.mark.parametrize("name", ["MultiScaleDeformableAttention", "groundingdino._C"])
def test_the_standalone_extensions(extension, name, device):
    module, given = extension(name), inputs(device)
    gradient = torch.randn(2, 7, 8, device=device, dtype=torch.float64)
    with torch.no_grad():
        out = module.ms_deform_attn_forward(*given, 64)
        gradients = module.ms_deform_attn_backward(*given, gradient, 64)
    assert_close((out, gradients), expected_of(given, gradient))
    assert module.ms_deform_attn_forward(*one(device, 65), 64).flatten().tolist() == [1] * 65


def test_the_standalone_extension_imports_with_nothing_compiled():
    import MultiScaleDeformableAttention

    assert MultiScaleDeformableAttention.ms_deform_attn_forward(*one("cpu"), 64).item() == 1


@pytest.mark.parametrize(
    "function", [FUNCTION, type("Subclass", (FUNCTION,), {})], ids=["ours", "extension"]
)
def test_the_function_of_mmcv(function, device, monkeypatch):
    calls, backward = [], mmcv._ext.ms_deform_attn_backward
    monkeypatch.setattr(
        mmcv._ext, "ms_deform_attn_backward", lambda *a, **k: calls.append(backward(*a, **k))
    )
    given, gradient = inputs(device), torch.randn(2, 7, 8, device=device, dtype=torch.float64)
    out = function.apply(*given, 64)
    gradients = torch.autograd.grad(out, (given[0], *given[3:]), gradient)
    assert_close((out, gradients), expected_of(given, gradient))
    assert len(calls) == (function is not FUNCTION)


def test_mmcv_keeps_f32_locations_beside_bf16_values(device):
    _, _, starts, locations, weights = one(device)
    value = (torch.arange(200, device=device) == 151).bfloat16().view(1, 200, 1, 1)
    locations[..., 0] = 0.7575
    assert FUNCTION.apply(value, starts.new_tensor([[1, 200]]), starts, locations, weights, 64) == 1


def test_only_the_extensions_drop_a_location_that_is_nan(device):
    value, shapes, starts, locations, weights = one(device)
    locations[..., 0] = torch.nan
    assert FUNCTION.apply(value, shapes, starts, locations, weights, 64) == 0
    assert upstream.multi_scale_deformable_attn_pytorch(value, shapes, locations, weights).isnan()


@pytest.fixture
def transformers_model():
    """A module with the two forms that transformers has, and a list of upstream's calls."""
    module, calls = ModuleType("transformers.models.rt_detr.modeling_rt_detr"), []

    def function(value, value_spatial_shapes, sampling_locations, attention_weights):
        calls.append(1)
        return composed(value, value_spatial_shapes, sampling_locations, attention_weights)

    class Attention(torch.nn.Module):
        def forward(
            self,
            value,
            value_spatial_shapes,
            value_spatial_shapes_list,
            level_start_index,
            sampling_locations,
            attention_weights,
            im2col_step,
        ):
            return function(value, value_spatial_shapes_list, sampling_locations, attention_weights)

    module.multi_scale_deformable_attention = function
    module.MultiScaleDeformableAttention = Attention
    _hooks._patch(module)
    return module, calls


def test_both_forms_of_transformers(transformers_model, device):
    module, calls = transformers_model
    value, shapes, starts, *samples = given = inputs(device)
    gradient, listed = torch.randn(2, 7, 8, device=device, dtype=torch.float64), shapes.tolist()
    for out in (
        module.multi_scale_deformable_attention(value, listed, *samples),
        module.MultiScaleDeformableAttention()(value, shapes, listed, starts, *samples, 64),
    ):
        gradients = torch.autograd.grad(out, (value, *samples), gradient)
        assert_close((out, gradients), expected_of(given, gradient))
    assert not calls


def test_autocast_gives_the_dtype_of_upstream(transformers_model, device):
    value, shapes, _, locations, weights = inputs(device, dtype=torch.float32)
    given = value.bfloat16(), shapes.tolist(), locations, weights
    with torch.autocast(device, torch.bfloat16):
        ours, theirs = (
            transformers_model[0].multi_scale_deformable_attention(*given),
            composed(*given),
        )
    assert_close(ours, theirs, atol=0, rtol=2**-7)


def test_a_graph_of_the_gradient_comes_from_upstream(transformers_model):
    module, calls = transformers_model
    value, shapes, _, locations, weights = inputs("cpu")

    def second(function):
        out = function(value.detach(), shapes.tolist(), locations.detach(), weights)
        (first,) = torch.autograd.grad(out.square().sum(), weights, create_graph=True)
        return torch.autograd.grad(first.square().sum(), weights)

    assert_close(second(module.multi_scale_deformable_attention), second(composed))
    assert calls == [1]


def test_a_release_with_other_parameters_is_left_alone():
    module = ModuleType("transformers.models.rt_detr.modeling_rt_detr")
    module.multi_scale_deformable_attention = theirs = lambda value, shapes, method: None
    _grid_attention.patch(module)
    assert module.multi_scale_deformable_attention is theirs
