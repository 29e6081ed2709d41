"""cumm's tensors, as thin wrappers of NumPy arrays."""

from __future__ import annotations

from typing import Any


class Tensor:
    def __init__(self, array: Any) -> None:
        self._array = array

    @property
    def shape(self) -> list[int]:
        return list(self._array.shape)

    def dim(self, axis: int) -> int:
        return self.shape[axis]

    def clone(self) -> Tensor:
        return Tensor(self.numpy())

    def cpu(self) -> Tensor:
        return self.clone()

    def numpy(self) -> Any:
        return self._array.copy()

    def numpy_view(self) -> Any:
        return self._array


from_numpy = Tensor
