"""Makes a module of replacements, which hands what they cannot take to the real extension."""

from __future__ import annotations

import functools
import inspect
from types import FunctionType, ModuleType
from typing import Any, Callable, Mapping

import torch

from .._dispatch import is_recorded
from .._error import Error, Status
from .._pytorch.autograd import is_in_forward_mode, is_transforming
from .._pytorch.onnx.node import showing_writes
from ._derivatives import guard
from ._tally import PASSED_ON, SERVED

Function = Callable[..., Any]
# Each result of `method`, with the function of ours that it tries first.
METHODS: dict[Function, Function] = {}


class Uncovered(Exception):
    """Raised by a replacement, before it writes anything, for a case that it does not cover."""


# The last two are what arguments of an unknown number or type cause.
FAILURES = Uncovered, Error, TypeError, AttributeError

# These refuse a call's form. Any other status reports a failure, or an index on which the real
# extension would leave its memory, and may be about an earlier call.
_REFUSALS = {
    Status.INVALID_ARGUMENT,
    Status.SHAPE,
    Status.DTYPE,
    Status.TOO_LARGE,
    Status.MEMORY_KIND,
    Status.OVERLAP,
    Status.NO_GPU,
    Status.DRIVER_TOO_OLD,
    Status.UNSUPPORTED_GPU,
}


_compiler = getattr(torch, "compiler", None)
_is_compiling = getattr(_compiler, "is_dynamo_compiling", bool)


def is_exporting() -> bool:
    # Up to PyTorch 2.11 at least, the public `is_exporting` is true under `torch.compile` as well.
    return getattr(_compiler, "_is_exporting_flag", False)


def is_exporting_to_onnx() -> Any:
    return (is_exporting() or torch.jit.is_tracing()) and torch.onnx.is_in_onnx_export()


def count(name: str, is_served: bool = True) -> None:
    # The compiler would take the count for a constant, and compile again at each call.
    if not _is_compiling():
        (SERVED if is_served else PASSED_ON)[name] += 1


def raise_unless_refusal(failure: Exception) -> None:
    """Returns if the real extension should have the call. It fails with `RuntimeError`."""
    if not isinstance(failure, Error) or failure.status in _REFUSALS:
        return
    if failure.status == Status.OUT_OF_MEMORY and isinstance(failure.__cause__, RuntimeError):
        # Frameworks recognise PyTorch's own exception, and try again with less.
        raise failure.__cause__ from None
    raise RuntimeError(str(failure)) from failure


def _without_extension(name: str, refusal: Exception, absence: Exception) -> Exception:
    """What to raise for a call that neither we nor a real extension can take."""
    if isinstance(refusal, Uncovered):
        case = " ".join([name, *refusal.args])
        return NotImplementedError(
            f"inbounds does not provide {case}, and the real extension cannot: {absence}\n"
            f"Install a compiled build of {name.split('.')[0]}, which then takes only the calls "
            "that inbounds does not, or choose a configuration without this function. The page "
            "docs/coverage.md of the manual lists what is provided and what is missing."
        )
    if isinstance(refusal, Error):
        return RuntimeError(f"{name}: {refusal}")
    return TypeError(f"{name}(): incompatible function arguments: {refusal}")


def unviewed(result: Any) -> Any:
    """Autograd restricts changes to a view that it did not record. Upstream returns none."""
    if type(result) is tuple:
        return tuple(map(unviewed, result))
    is_loose_view = type(result) is torch.Tensor and result._is_view() and result.grad_fn is None
    return result.detach() if is_loose_view else result


def fill(
    module: ModuleType, functions: Mapping[str, Function], load_real: Callable[[], object]
) -> None:
    """Gives `module` our functions, and hands every other call to the real extension."""
    real = functools.lru_cache(maxsize=1)(load_real)

    def real_function(name: str, refusal: Exception) -> Any:
        try:
            found = getattr(real(), name)
        except (ImportError, AttributeError) as absence:
            raise _without_extension(f"{module.__name__}.{name}", refusal, absence) from refusal
        count(f"{module.__name__}.{name}", is_served=False)
        return found

    def published(name: str, function: Function) -> Function:
        """Names a function after the place where pickle finds it."""
        function.__module__, function.__qualname__ = module.__name__, name
        return function

    def replacement(name: str, function: Function) -> Function:
        full_name = f"{module.__name__}.{name}"

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            # The compiler must stop here, as at a real extension. Where it follows upstream's
            # autograd wrappers, it fails on some, and in PyTorch 2.11 zeroes the gradient of most.
            if _is_compiling() and not is_exporting():
                return torch.compiler.disable(call)(*args, **kwargs)
            has_grad, theirs, ours = torch.is_grad_enabled(), None, function
            if torch.jit.is_tracing() and torch.onnx.is_in_onnx_export():
                ours = functools.partial(showing_writes, full_name, function)
            try:
                if has_grad:
                    # Autograd does not see into a compiled function either.
                    with torch.no_grad():
                        result = unviewed(ours(*args, **kwargs))
                else:
                    result = unviewed(ours(*args, **kwargs))
                count(full_name)
            except FAILURES as failure:
                raise_unless_refusal(failure)
                theirs = real_function(name, failure)
            if theirs is not None:
                result = theirs(*args, **kwargs)
            if has_grad:
                guard(function, args, kwargs, result)
            return result

        return published(name, call)

    @functools.lru_cache(maxsize=None)
    def any_other(name: str) -> Function:
        """Packages take or check their functions at import, so every public name exists."""
        if name.startswith("_"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        def call(*args: Any, **kwargs: Any) -> Any:
            return real_function(name, Uncovered())(*args, **kwargs)

        return published(name, call)

    vars(module).update({name: replacement(name, own) for name, own in functions.items()})
    vars(module)["__getattr__"] = any_other


def method(name: str, ours: Function, theirs: Function | None = None) -> Function:
    """A method that leaves what `ours` cannot take to `theirs`, or raises as an extension would."""

    def attempt(*args: Any, **kwargs: Any) -> Any:
        try:
            result = ours(*args, **kwargs)
        except (Uncovered, Error) as failure:
            raise_unless_refusal(failure)
            if theirs is None:
                raise _without_extension(
                    name, failure, ImportError("it is not in use")
                ) from failure
        else:
            count(name)
            return result
        return theirs(*args, **kwargs)

    def relay(*args: Any, **kwargs: Any) -> Any:
        return attempt(*args, **kwargs)

    # TorchScript reads upstream's source, but looks its names up in the wrapper's own globals.
    names = getattr(inspect.unwrap(theirs or ours), "__globals__", {})
    # The compiler limits how often it compiles one code object.
    attempt.__code__ = attempt.__code__.replace(co_name=name)
    call = FunctionType(relay.__code__.replace(co_name=name), names, closure=relay.__closure__)
    functools.update_wrapper(call, theirs or ours)
    vars(call)["is_inbounds_replacement"] = True
    METHODS[call] = ours
    return call


def replace_method(owner: type | ModuleType, name: str, ours: Function) -> None:
    theirs = getattr(owner, name)
    if not hasattr(theirs, "is_inbounds_replacement"):
        place = (
            owner.__name__
            if isinstance(owner, ModuleType)
            else f"{owner.__module__}.{owner.__name__}"
        )
        setattr(owner, name, method(f"{place}.{name}", ours, theirs))


def is_eager() -> bool:
    """Whether no compiler, tracer or transform of PyTorch's would need to see upstream's steps."""
    return not (
        torch.jit.is_tracing() or is_recorded(torch) or is_transforming() or is_in_forward_mode()
    )


def after_lengths(count: int, function: Function) -> Function:
    """For an extension whose first arguments only repeat the shapes of its tensors."""

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return function(*args[count:])

    # `guard` finds a gradient's arguments by their names.
    own = inspect.signature(function)
    lengths = [
        inspect.Parameter(f"length_{k}", inspect.Parameter.POSITIONAL_ONLY) for k in range(count)
    ]
    vars(call)["__signature__"] = own.replace(parameters=[*lengths, *own.parameters.values()])
    return call


def by_name(*functions: Function) -> dict[str, Function]:
    return {function.__name__: function for function in functions}
