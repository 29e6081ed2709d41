"""A NumPy view, laid out the same way in a backend's memory, between guard bytes."""

import numpy as np
from numpy.lib.array_utils import byte_bounds

from .library import descriptor, pointer

GUARD_BYTES = 256
# NaN as a float, so that a read between an input's elements spoils the result.
INPUT_POISON = 0xFF
# Unlike 0xFF, which is -1, never a right index.
OUTPUT_POISON = 0xA5


def offset_in_owner(view):
    owner = view if view.base is None else view.base
    return byte_bounds(view)[0] - byte_bounds(owner)[0] if isinstance(owner, np.ndarray) else 0


class Mirror:
    """Keeps the view's strides and its alignment within its array. Only poison is copied to the
    backend unless `with_values` is set."""

    def __init__(self, backend, view, poison, *, with_values, guard=GUARD_BYTES):
        self.backend, self.view = backend, view
        low, high = byte_bounds(view) if view.size else (view.ctypes.data,) * 2
        lead = guard + offset_in_owner(view) % GUARD_BYTES
        self.offset = lead + view.ctypes.data - low
        self.initial = np.full(lead + high - low + guard, poison, np.uint8)
        if with_values:
            self.elements(self.initial)[...] = view
        self.address = backend.allocate(self.initial.size)
        self.reset()

    def reset(self):
        self.backend.write(self.address, self.initial)

    def free(self):
        self.backend.free(self.address)

    def elements(self, image):
        view = self.view
        if view.size == 0:
            return np.empty(view.shape, view.dtype)
        return np.ndarray(view.shape, view.dtype, image, self.offset, view.strides)

    def describe(self):
        """An empty tensor gets null data, as in PyTorch."""
        view = self.view
        data = self.address + self.offset if view.size else 0
        strides = [stride // view.itemsize for stride in view.strides]
        tensor = descriptor(data, view.dtype, self.backend.memory, view.shape, strides)
        tensor.storage, tensor.storage_bytes = pointer(self.address), self.initial.size
        return tensor

    def collect(self, name, rows):
        """Returns the first `rows` rows, or all for None, and checks that no other byte changed."""
        image = self.backend.read(self.address, self.initial.size)
        written = self.elements(image)[:rows]
        values = written.copy()
        written[...] = self.elements(self.initial)[:rows]
        if not np.array_equal(image, self.initial):
            stray = np.flatnonzero(image != self.initial) - self.offset
            raise AssertionError(f"{name}: stray writes at byte offsets {stray}")
        return values
