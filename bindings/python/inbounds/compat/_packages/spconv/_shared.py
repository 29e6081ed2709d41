"""What the classes of 1.x and of 2.x have in common."""

from __future__ import annotations

import math
from collections import OrderedDict
from typing import Any, Iterable

from torch import nn

from inbounds.compat import _sparse_tensor
from inbounds.compat._fallback import method


def per_axis(axes: int, values: Any) -> list[int]:
    numbers = _sparse_tensor.lengths(values) if getattr(values, "ndim", 0) else values
    numbers = numbers if isinstance(numbers, (list, tuple)) else [numbers] * axes
    if len(numbers) != axes:
        raise AssertionError(f"{values!r} must be one integer, or {axes}")
    return [int(number) for number in numbers]


def for_axes(base: type, name: str, counts: Iterable[int]) -> list[Any]:
    """The subclasses of `base` for each number of axes, such as `SubMConv3d`."""
    return [
        type(f"{name}{n}d", (base,), {"_axes": n, "__module__": base.__module__}) for n in counts
    ]


class Tensor:
    spatial_shape: Any
    indice_dict: dict[Any, Any]

    indices: Any = _sparse_tensor.indices
    dense = method("spconv.SparseConvTensor.dense", _sparse_tensor.dense)
    from_dense: Any = classmethod(_sparse_tensor.from_dense)

    @property
    def spatial_size(self) -> int:
        return math.prod(_sparse_tensor.lengths(self.spatial_shape))

    def find_indice_pair(self, key: Any) -> Any:
        return None if key is None else self.indice_dict.get(key)


class Window(nn.Module):  # type: ignore[misc]
    """A layer with a window. `_axes` is set by the classes that have it in their names."""

    _axes: int

    def _set_window(self, ndim: int, kernel: Any, stride: Any, padding: Any, dilation: Any) -> None:
        self.ndim = ndim
        self.kernel_size, self.stride = per_axis(ndim, kernel), per_axis(ndim, stride)
        self.padding, self.dilation = per_axis(ndim, padding), per_axis(ndim, dilation)

    def extra_repr(self) -> str:
        names = "in_channels out_channels kernel_size stride padding dilation indice_key".split()
        values = {name: getattr(self, name, None) for name in names}
        return ", ".join(f"{name}={value!r}" for name, value in values.items() if value is not None)


class Sequence(nn.Module):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        is_named = len(args) == 1 and isinstance(args[0], OrderedDict)
        for name, module in args[0].items() if is_named else enumerate(args):
            self.add_module(str(name), module)
        for name, module in kwargs.items():
            if name in self._modules:
                raise ValueError(f"there is a module named {name!r} already")
            self.add_module(name, module)

    def __getitem__(self, index: int) -> Any:
        return list(self._modules.values())[index]

    def __len__(self) -> int:
        return len(self._modules)

    def add(self, module: Any, name: str | None = None) -> None:
        if name is None and str(len(self)) in self._modules:
            raise KeyError(f"there is a module named '{len(self)}' already")
        self.add_module(str(len(self)) if name is None else name, module)


class Identity(nn.Module):  # type: ignore[misc]
    def forward(self, input: Any) -> Any:
        return input

    def input_spatial_size(self, out_size: Any) -> Any:
        return out_size
