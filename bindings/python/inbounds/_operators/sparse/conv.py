"""Convolution over a table of links."""

from __future__ import annotations

import sys
from typing import Any

from ..._arrays import Array, adapter_for
from ..._dispatch import dispatched
from ..._generated import calls, shapes

__all__ = ["sparse_conv"]


@dispatched
def sparse_conv(
    features: Array,
    weight: Array,
    links: Array,
    order: Array | None = None,
    scale: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    relu: bool = False,
    mirrored: bool = False,
) -> Array:
    """Sparse convolution: row m of the result is the sum, over its taps k that have a link, of
    `weight[:, k]` times `features[links[m, k]]`. That is multiplied by `scale`, and `bias` and
    `residual` are added.

    The weight is rounded to the dtype of the features, and sums are in float32, or in float64 for
    float64 features. Only those take a float64 weight, scale or bias. Under autocast, `features`
    and `residual` are cast to its dtype.

    Every real argument has a gradient. That of the features builds `reverse_links` each time, which
    `SparseMap.conv` avoids.

    Args:
        features: Floating-point [N, I].
        weight: Floating-point [O, K, I], or [O, *kernel, I].
        links: int32 [M, K]; the input row of each output row and tap, or -1. Any other link is out
            of range, and makes its output row NaN.
        order: int32 [M, 2], as returned with the links. It changes no finite result.
        scale: Floating-point [O].
        bias: Floating-point [O].
        residual: [M, O], with the dtype of `features`.
        relu: Negative results become 0.
        mirrored: Tap k of the links goes with tap K - 1 - k of the weight.

    Returns:
        [M, O], with the dtype of `features`.
    """
    tables = links, order, None, None, False, mirrored
    return sparse_map_conv(
        narrowed(features), weight, *tables, scale, bias, narrowed(residual), relu
    )


def sparse_conv_before_tracing(given: dict[str, Any]) -> None:
    given["features"] = narrowed(given["features"])
    given["residual"] = narrowed(given.get("residual"))


@dispatched
def sparse_map_conv(
    features: Array,
    weight: Array,
    links: Array,
    order: Array | None,
    reverse: Array | None,
    reverse_order: Array | None,
    symmetric: bool,
    mirrored: bool,
    scale: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    relu: bool = False,
) -> Array:
    """`sparse_conv` without autocast, and with what a map knows of its reversed table.

    `symmetric` says that the links, mirrored, are their own reverse.
    """
    arrays = adapter_for("features", features)
    if arrays.is_any_tracked(features, weight, scale, bias, residual):
        return arrays.recorded(sparse_map_conv)(
            features=features,
            weight=weight,
            links=links,
            order=order,
            reverse=reverse,
            reverse_order=reverse_order,
            symmetric=symmetric,
            mirrored=mirrored,
            scale=scale,
            bias=bias,
            residual=residual,
            relu=relu,
        )
    shape = getattr(weight, "shape", ())
    if len(shape) > 3:
        weight = arrays.merge_inner_axes("weight", weight)
    return calls.sparse_conv(features, weight, links, order, scale, bias, residual, relu, mirrored)


def sparse_map_conv_shapes(arrays: Any, **arguments: Any) -> Any:
    return shapes.sparse_conv(arrays, **arguments)


def narrowed(array: Any) -> Any:
    """A real PyTorch tensor in autocast's dtype, if that is on and the tensor is not float64.

    It uses no adapter, so that PyTorch's compiler can follow it.
    """
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(array, torch.Tensor):
        return array
    # The forms that take a device are as new as `custom_op`, and the others warn since then.
    if hasattr(torch.library, "custom_op"):
        device = "cuda" if array.is_cuda else "cpu"
        dtype = torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device)
    elif array.is_cuda:
        dtype = torch.is_autocast_enabled() and torch.get_autocast_gpu_dtype()
    else:
        dtype = torch.is_autocast_cpu_enabled() and torch.get_autocast_cpu_dtype()
    if dtype is False or array.dtype in (dtype, torch.float64) or not array.is_floating_point():
        return array
    return array.to(dtype)
