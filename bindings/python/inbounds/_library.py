"""Calls about the library as a whole."""

import os

from . import _native
from ._arguments import integer

# For host arrays that are not PyTorch's.
threads = 1


def set_threads(count: int) -> None:
    """Sets the most threads that a call on NumPy arrays may use. No result depends on it.

    It is 1 at first, and in a forked child. PyTorch's tensors follow `torch.set_num_threads`.
    """
    global threads
    threads = integer("count", count, 2**31 - 1, 1)


os.register_at_fork(after_in_child=lambda: set_threads(1))


def report() -> str:
    """Text for a bug report: version, driver, devices and their code, or why there is no GPU.

    It finds out by doing `preload` on every device.
    """
    return _native.report()


def preload(device: int = 0) -> None:
    """Loads every operator on a CUDA device now.

    An operator's first use does so otherwise, which can synchronise the device.
    """
    _native.preload(integer("device", device, 2**31 - 1))


def trim() -> None:
    """Returns the idle memory of the library's scratch pools to the driver. Never starts CUDA.

    This package takes scratch from the arrays' own allocator, so it does not fill those.
    """
    _native.trim()
