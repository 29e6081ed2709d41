"""Routes the calls that cannot go straight to the library.

One that PyTorch is recording goes to a registered operator, and one on the arrays of a library
without an adapter goes through DLPack.
"""

from __future__ import annotations

import functools
import sys
from typing import Any, cast

from ._arrays import ForeignArray, Function, HiddenBatch
from ._error import Error


def dispatched(function: Function) -> Function:
    name = function.__name__

    def call(*args: Any, **kwargs: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is not None and is_recorded(torch) and _has_tensor(torch, *args, *kwargs.values()):
            from ._pytorch import registration

            return registration.traced(name, args, kwargs)
        try:
            return function(*args, **kwargs)
        except HiddenBatch:
            from ._pytorch import registration

            return registration.traced(name, args, kwargs)
        except ForeignArray as foreign:
            first = foreign.name, foreign.array
        from ._arrays import dlpack

        return dlpack.call(function, args, kwargs, *first)

    # The compiler limits how often it compiles one code object.
    call.__code__ = call.__code__.replace(co_name=name)
    return cast(Function, functools.wraps(function)(call))


def is_recorded(torch: Any) -> Any:
    """By this thread's compiler, exporter or tracer, which would not see the library write."""
    if not hasattr(torch.library, "custom_op"):
        if torch.jit.is_tracing():
            raise Error("tracing needs PyTorch 2.4, which can register the operators")
        return False
    return (
        torch.compiler.is_dynamo_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._get_tracing_state()
    )


def _has_tensor(torch: Any, *values: Any) -> bool:
    return any(
        isinstance(value, torch.Tensor)
        or (isinstance(value, (list, tuple)) and _has_tensor(torch, *value[:1]))
        for value in values
    )
