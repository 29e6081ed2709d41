"""Sends a call that `torch.compile` traces to a registered operator, and any other straight on."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def traceable(function: Function) -> Function:
    name = function.__name__

    def call(*args: Any, **kwargs: Any) -> Any:
        if "torch._dynamo" in sys.modules and _is_compiling(sys.modules["torch"]):
            from . import torch_ops

            return torch_ops.traced(name, args, kwargs)
        return function(*args, **kwargs)

    # The compiler limits how often it compiles one code object.
    call.__code__ = call.__code__.replace(co_name=name)
    return cast(Function, functools.wraps(function)(call))


def _is_compiling(torch: Any) -> Any:
    # Before PyTorch 2.4, which can register the operators, the compiler breaks its graph instead.
    return hasattr(torch.library, "custom_op") and torch.compiler.is_compiling()
