"""What operators need from an array library, and the choice of one for a call."""

from __future__ import annotations

import importlib
import sys
from typing import (
    Any,
    Callable,
    ContextManager,
    Hashable,
    Optional,
    Protocol,
    Sequence,
    SupportsInt,
    Tuple,
    TypeVar,
    Union,
    cast,
)

from .._error import Error, Status
from .._native import MAX_LENGTH


class Shaped(Protocol):
    """An array of any library, named so that type checkers need none of them."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> Any: ...


Array = TypeVar("Array", bound=Shaped)
Function = TypeVar("Function", bound=Callable[..., Any])

# Data, dtype, memory, shape, element strides, storage, storage bytes, and the array itself, which
# keeps a temporary copy alive during the call.
Descriptor = Tuple[int, int, int, Tuple[int, ...], Tuple[int, ...], int, int, object]
# The first four of those, for a packed output that was just allocated.
Fresh = Tuple[int, int, int, Tuple[int, ...]]

# The stream, `allocate(bytes, stream)`, whose result converts to an address, and `release(that)`,
# or None if dropping it frees it. Or the stream alone, for the host or the library's pool.
Lender = Union[int, Tuple[int, Callable[[int, int], SupportsInt], Optional[Callable[[Any], None]]]]

# For outputs whose length only the call can tell: a lender, `make(shape, strides, dtype)`, the
# `address` of what that returns, and the dtype of each such output, or None to leave it out.
Maker = Tuple[Lender, Callable[..., Any], Callable[[Any], int], Tuple[Any, ...]]


class Adapter(Protocol):
    """The interface of the modules `numpy`, `torch` and `cupy` here."""

    int32: Any
    int64: Any
    float32: Any
    float64: Any

    def describe(self, name: str, array: object) -> Descriptor:
        """Describes an input, or an output from `empty`."""

    def describe_out(self, name: str, array: object) -> Descriptor:
        """Describes an output that the caller gave."""

    def describe_table(self, name: str, values: object, like: Array) -> Descriptor:
        """Describes a list, array or tensor as f32 beside `like`."""

    def beside(self, like: Array, array: Any) -> Array:
        """The values of a packed NumPy array, with the kind and device of `like`."""

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        """An uninitialised output beside `like`."""

    def concatenate(self, arrays: Sequence[Array]) -> Array:
        """Joins described arrays along their first axis."""

    def merge_inner_axes(self, name: str, array: Array) -> Array:
        """An input with all its axes but the first and the last as one, copied if it must be."""

    def address(self, array: Array) -> int:
        """Where the packed elements of an output from `empty` start. It checks nothing."""

    def maker(self, like: Array, *dtypes: Any) -> Maker:
        """Makes outputs beside `like`, so that each one's storage holds nothing else."""

    def stream(self, like: Array) -> int:
        """The handle of the current stream of the device that holds `like`.

        On the host, it is minus the number of threads that a call may use.
        """

    def lender(self, like: Array) -> Lender:
        """`stream`, with the allocator of that device, for a call that needs scratch."""

    def context(self, like: Array) -> Hashable:
        """Equal for two calls only if the later may use the results of the earlier.

        It is a string during a capture or a transform, whose results have no values outside it.
        """

    def is_on_device(self, value: object) -> bool:
        """Whether this is one of the library's arrays, and on a GPU."""

    def using_device_of(self, like: Array) -> ContextManager[Any]:
        """Within this, the library's own operations work on arrays beside `like`."""

    def under_autocast(self, array: Array) -> Array:
        """A half-precision array as float32 if autocast is on, or else the array."""

    def refuse_gradient(self, name: str, array: Array) -> None:
        """Raises if the caller would expect a gradient to flow back to `array`."""

    def is_tracked(self, array: object) -> bool:
        """Whether a call must go through `recorded` for the sake of this argument."""

    def is_any_tracked(self, *arrays: object) -> bool:
        """The same for several, in less time."""

    def recorded(self, function: Function) -> Function:
        """`function`, recorded by its rule in `_catalog`. Pass every argument, by name."""


_ADAPTERS: dict[type, Adapter] = {}


def adapter_for(name: str, array: object) -> Adapter:
    adapter = _ADAPTERS.get(type(array))
    if adapter is None:
        adapter = _ADAPTERS[type(array)] = _load_adapter(name, array)
    return adapter


class ForeignArray(Error):
    """An array without an adapter. `_dispatch` catches it, and calls again through DLPack."""

    def __init__(self, name: str, array: object) -> None:
        super().__init__(f"{name} is a {type(array).__name__}, which this call does not take")
        self.name, self.array = name, array


class HiddenBatch(Error):
    """A batch of gradients that PyTorch shows as one tensor, as for `is_grads_batched`. `_dispatch`
    catches it, and calls the registered operator, which PyTorch runs on each."""


def has_adapter(array: object) -> bool:
    return _library_of(array) is not None


def _library_of(array: object) -> str | None:
    # Whoever holds an array has imported its library already.
    for library, array_type in (("numpy", "ndarray"), ("torch", "Tensor"), ("cupy", "ndarray")):
        if isinstance(array, getattr(sys.modules.get(library), array_type, ())):
            return library
    return None


def _load_adapter(name: str, array: object) -> Adapter:
    library = _library_of(array)
    if library is not None:
        return cast(Adapter, importlib.import_module(f"{__name__}.{library}"))
    if hasattr(array, "__dlpack__"):
        raise ForeignArray(name, array)
    raise Error(
        f"{name} is a {type(array).__name__}; it must be a NumPy array, a PyTorch tensor, "
        "or another array that supports DLPack"
    )


def checked_shape(
    name: str, descriptor: Descriptor, axes: str, rank: int, least: int = 0
) -> tuple[int, ...]:
    """The shape of an input that sizes the outputs, checked before they are allocated."""
    shape = descriptor[3]
    if len(shape) != rank or shape[0] < least:
        rule = f"be [at least {least}]" if least else f"have {rank} axes: {axes}"
        raise Error(f"{name} has shape {list(shape)}; it must {rule}", Status.SHAPE)
    if shape[0] > MAX_LENGTH:
        raise Error(f"{name} has {shape[0]} rows; the limit is {MAX_LENGTH}", Status.TOO_LARGE)
    return shape


def empty_map(
    arrays: Adapter, like: Array, shape: tuple[int, ...], dtype: Any, channels_last: bool
) -> Array:
    """`arrays.empty` for [N, C, H, W] or [N, C, L], which may lie in memory with C last."""
    if not channels_last:
        return arrays.empty(like, shape, dtype)
    pixels: Any = arrays.empty(like, (shape[0], *shape[2:], shape[1]), dtype)
    planes = pixels.swapaxes(1, -1).swapaxes(2, -1)
    # Autograd would not let a result that is a view be changed in place.
    return cast(Array, planes.detach() if hasattr(planes, "detach") else planes)
