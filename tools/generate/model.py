"""What a `declaration.py` can say about operators. docs/architecture.md has an example.

Dtypes and shapes are Python expressions, which `expressions` translates. In a shape, a capital
letter is a length, which the first input that has it sets. A small name is an option's C value.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from .options import Option, Options


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    """`real`, `integer`, or an expression such as `f32` or `points.dtype`."""
    shape: str
    doc: str = ""
    _: KW_ONLY
    optional: bool = False
    indices: str = ""
    """`all` or `first column` if those hold indices, which Lua counts from 1."""


@dataclass(frozen=True, kw_only=True)
class Input(Tensor):
    called: str = ""
    """Its name in Python and Lua, if that differs."""
    table: bool = False
    """Whether Python takes a list or a host array for it too."""
    list_of: str = ""
    """For an array of descriptors, the option that counts them."""
    first_check: str = ""
    """The path of a Rust function that may refuse it with a more helpful message."""

    @property
    def parameter(self) -> str:
        return self.called or self.name


@dataclass(frozen=True, kw_only=True)
class Output(Tensor):
    made: str = ""
    """The dtype that the bindings allocate, if `dtype` allows several."""
    made_in_lua: str = ""
    capacity: str = ""
    """If the data decides its first length, the capacity that a C caller must allow for."""
    asked_by: str = ""
    """A flag in the signature without which the bindings leave it out."""
    channels_last: bool = False
    """Whether Python can lay this [N, C, ...] out with C last, by a flag of this name."""

    @property
    def result_dtype(self) -> str:
        return self.made or self.dtype


@dataclass(frozen=True)
class Sizes:
    """An argument in Python and Lua with lengths that a C caller gives by an output's shape."""

    name: str
    lengths: str
    one_for_all: bool = False


@dataclass(frozen=True)
class Derivative:
    """The derivative of a function's first result, as Python expressions of its arguments.

    They call operators, which have derivatives in turn, so that one of any order is true or raises.
    With no formulas, a call is recorded, and raises only if a derivative is taken through it.
    That also lets a function of integers alone be called within `torch.func`.
    """

    gradients: dict[str, str] = field(default_factory=dict)
    """For each input, its gradient given `grad`. The key `a, b` is for a call that returns both,
    to which `needs_a` and `needs_b` say which are wanted."""
    tangents: dict[str, str] = field(default_factory=dict)
    """For each input `a`, its term of the result's tangent given `d_a`."""
    saves: str = ""
    """The tensors that the formulas use."""
    notes: dict[str, str] = field(default_factory=dict)
    """Further names for the formulas, worked out from the arguments and `result` at the call."""

    @property
    def saved(self) -> list[str]:
        return self.saves.split(", ") if self.saves else []

    @property
    def inputs(self) -> list[str]:
        return [name for names in self.gradients for name in names.split(", ")]


@dataclass(frozen=True)
class Operator:
    """The export `inb_<name>`, whose arguments are the inputs, options, outputs and call."""

    name: str
    doc: str
    inputs: list[Input]
    options: Options
    outputs: list[Output]
    _: KW_ONLY
    signature: str | None
    """Its parameters in Python. In Lua, those with a default are in a last table. An operator with
    None checks and allocates its tensors by hand, and their dtypes and shapes are only text."""
    c_doc: str = ""
    """What only a C caller needs to know."""
    counts: str = ""
    """The lengths that the data decides. They are the entries of a last output, `count`."""
    capacities: dict[str, str] = field(default_factory=dict)
    """The results of its query, each with its greatest value."""
    scratch: bool = False
    """Whether it needs a workspace, and so has a query."""
    ranges: Mapping[str, tuple[int, int | None]] = field(default_factory=dict)
    """The least and most of a length, if not 0 and `INB_MAX_LENGTH`. None is no limit."""
    sizes: Sizes | None = None
    ignores: tuple[str, ...] = ()
    """The options of a shared struct that it does not read."""
    options_alias: bool = False
    """Whether the header also calls a shared struct `inb_<name>_options`."""
    widens: bool = False
    """Whether autocast makes its first input f32."""
    narrows: bool = False
    """Whether autocast gives its first input autocast's dtype. Its function is written by hand."""
    derivative: Derivative | None = None

    @property
    def count_names(self) -> list[str]:
        return self.counts.split(", ") if self.counts else []

    @property
    def size_names(self) -> list[str]:
        return self.sizes.lengths.split(", ") if self.sizes else []

    @property
    def c_outputs(self) -> list[Output]:
        count = Output("count", "i64", f"[{len(self.count_names)}]", self.counts)
        return [*self.outputs, count] if self.counts else self.outputs

    @property
    def passed_options(self) -> list[Option]:
        """Those that a binding sets from an argument."""
        unpassed = {*self.ignores, *(tensor.list_of for tensor in self.inputs)}
        return [option for option in self.options.own if option.name not in unpassed]

    @cached_property
    def parameters(self) -> ast.arguments:
        function = ast.parse(f"def f({self.signature}): ...").body[0]
        assert isinstance(function, ast.FunctionDef)
        return function.args

    @cached_property
    def defaults(self) -> dict[str, ast.expr | None]:
        """Of every parameter, in order."""
        given = self.parameters
        required: list[ast.expr | None] = [None] * (len(given.args) - len(given.defaults))
        values = [*required, *given.defaults, *given.kw_defaults]
        return {
            each.arg: value
            for each, value in zip(given.args + given.kwonlyargs, values, strict=True)
        }

    def is_counted(self, output: Output) -> bool:
        """Whether the data decides its first length."""
        return re.split(r"\W", output.shape)[1] in self.count_names

    def is_real(self, tensor: Tensor) -> bool:
        dtypes = {f"{each.name}.dtype": each.dtype for each in self.inputs}
        return dtypes.get(tensor.dtype, tensor.dtype) not in ("integer", "i32", "i64")


@dataclass(frozen=True)
class Function:
    """More about a Python function that is written by hand, and has no operator's name."""

    name: str
    _: KW_ONLY
    like: Operator | None = None
    """The operator whose results it returns. Otherwise `<name>_shapes` is written by hand too."""
    waits: bool = False
    """Whether it waits for the device, though `like` does not say so."""
    derivative: Derivative | None = None
