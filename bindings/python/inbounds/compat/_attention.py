"""The extensions for multi-scale deformable attention, which all have the same kernels."""

from __future__ import annotations

from typing import Any

import inbounds

from ._derivatives import gradient
from ._fallback import by_name
from ._outputs import check_shape
from ._upstream import Tensor

_SOURCES = "value", "sampling_locations", "attention_weights", "grad_output"


def ms_deform_attn_forward(
    value: Tensor,
    value_spatial_shapes: Tensor,
    value_level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    im2col_step: Any,
) -> Tensor:
    """Upstream refuses a batch that the step does not divide. We need no step."""
    levels = value_spatial_shapes, value_level_start_index
    out = inbounds.deform_attention(value, *levels, sampling_locations, attention_weights, True)
    return out.flatten(2)


@gradient(*_SOURCES)
def ms_deform_attn_backward(
    value: Tensor,
    value_spatial_shapes: Tensor,
    value_level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    grad_output: Tensor,
    im2col_step: Any,
) -> list[Tensor]:
    inputs = value, value_spatial_shapes, value_level_start_index, sampling_locations
    by_head = grad_output.reshape(*attention_weights.shape[:3], value.shape[-1])
    return list(inbounds.deform_attention_backward(*inputs, attention_weights, by_head, True))


@gradient(*_SOURCES, into="grad_value")
def _backward_into(
    value: Tensor,
    value_spatial_shapes: Tensor,
    value_level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
    grad_output: Tensor,
    grad_value: Tensor,
    grad_sampling_loc: Tensor,
    grad_attn_weight: Tensor,
    im2col_step: Any,
) -> None:
    """mmcv adds to the gradient of the values, and overwrites the other two."""
    check_shape("grad_value", grad_value, value.shape)
    check_shape("grad_sampling_loc", grad_sampling_loc, sampling_locations.shape)
    check_shape("grad_attn_weight", grad_attn_weight, attention_weights.shape)
    inputs = value, value_spatial_shapes, value_level_start_index, sampling_locations
    found = ms_deform_attn_backward(*inputs, attention_weights, grad_output, im2col_step)
    grad_value.add_(found[0])
    grad_sampling_loc.copy_(found[1])
    grad_attn_weight.copy_(found[2])


OF_MMCV = {**by_name(ms_deform_attn_forward), "ms_deform_attn_backward": _backward_into}
FUNCTIONS = dict.fromkeys(
    ("MultiScaleDeformableAttention", "groundingdino._C"),
    by_name(ms_deform_attn_forward, ms_deform_attn_backward),
)
