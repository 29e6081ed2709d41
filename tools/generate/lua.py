"""The Lua functions. `operators.<name>` in another module of the package takes the place of one."""

from __future__ import annotations

import ast
import json
from pathlib import Path
from typing import Iterator

from .expressions import Dialect, axes_of, names_in, origins_for_outputs
from .model import Input, Operator, Output
from .options import Enum
from .project import NOTICE, ROOT, defined_by_hand, every

LUA = Dialect(
    dtype="dtypes.{}".format,
    dtype_of="{}.dtype",
    is_present="{}",
    choice="({}) and {} or {}",
    least="math.min({}, {})",
    either="{} or {}",
    list="{{ {} }}",
)
_SHIFTED = {
    "": "{0}",
    "all": "Call.shifted({0}, {1})",
    "first column": "Call.shift_first_column({0}, {1})",
}


def _input(operator: Operator, tensor: Input, given: str, names: dict[str, str]) -> Iterator[str]:
    """Torch7's empty tensor has no axes, so each input has a shape that it then stands for."""
    name = tensor.parameter
    sizes = operator.sizes.lengths.split(", ") if operator.sizes else []
    lengths = [it for it in names_in([tensor.shape]) if it.isupper() and it not in sizes]
    least = {it: str(operator.ranges.get(it, [0])[0]) for it in lengths}
    axes = [
        "0" if isinstance(it, ast.BinOp) else LUA(it, {**names, **least})
        for it in axes_of(tensor.shape)
    ]
    arguments = f'"{name}", {given}, {LUA.list.format(", ".join(axes))}'
    if tensor is operator.inputs[0]:
        yield f"local call = Call.start({arguments})"
        view = "call.first"
    else:
        dtype = "" if tensor.dtype == "real" else f", {LUA(tensor.dtype.replace('integer', 'i64'))}"
        view = f"call:{'optional' if tensor.optional else 'input'}({arguments}{dtype})"
    yield f"{'local ' * (given != name)}{name} = {_SHIFTED[tensor.indices].format(view, -1)}"


def _result(operator: Operator, tensor: Output) -> str:
    result = f"tensors.wrap({_SHIFTED[tensor.indices].format(tensor.name, 1)})"
    if count := operator.count_of(tensor):
        rows = operator.count_names[count[0]] + f" + {count[1]}" * bool(count[1])
        result = f"Call.result({tensor.name}, {rows}{', 1' * bool(tensor.indices)})"
    return f"{tensor.name} and {result}" if tensor.asked_by else result


def _body(operator: Operator, given: dict[str, str]) -> Iterator[str]:
    options, name = operator.options, operator.name
    yield f'local options = arguments.struct("{options.name}", {{}})'
    for option in operator.passed_options:
        value, default = (
            given[option.name],
            ast.literal_eval(operator.defaults[option.name] or "None"),
        )
        if options.is_optional(option):
            yield f"options.has_{option.name} = {value} ~= nil and 1 or 0"
            default = 0
        default = "" if default is None else f", {json.dumps(default)}"
        checked = option.kind.lua.format(name=option.name, value=value, default=default)
        yield f"options.{options.widest(option).name} = {checked}"
    if sizes := operator.sizes:
        arguments = f"{len(sizes.lengths.split(', '))}{', true' * sizes.one_for_all}"
        yield f'local {sizes.lengths} = unpack(arguments.lengths("{sizes.name}", {given[sizes.name]}, {arguments}))'
    names = {field: f"tonumber(options.{field})" for field in options.fields}
    for tensor in operator.inputs:
        yield from _input(operator, tensor, given[tensor.parameter], names)
    for length, origin in origins_for_outputs(
        operator, [t.shape for t in operator.outputs]
    ).items():
        own = origin.of(f"{origin.tensor.parameter}.shape[{origin.axis + 1}]")
        yield f"local {length} = {f'math.max({own}, 0)' if origin.less else own}"

    inputs = ", ".join([*(tensor.parameter for tensor in operator.inputs), "options"])
    if capacities := operator.capacities:
        yield f'local {", ".join(capacities)} = Call.capacities("{name}", {len(capacities)}, {inputs})'

    def empty(output: Output, rows: str = "") -> str:
        shape = LUA(output.shape, names)
        if operator.count_of(output):
            shape = LUA.list.format(
                ", ".join([rows, *(LUA(it, names) for it in axes_of(output.shape)[1:])])
            )
        made = f"call:empty({shape}, {LUA(output.made_in_lua or output.result_dtype)})"
        return f"{given[output.asked_by]} and {made} or nil" if output.asked_by else made

    for output in operator.outputs:
        yield f"local {output.name} = {empty(output, output.capacity or '0')}"
    arguments = ", ".join([inputs, *(output.name for output in operator.outputs)])
    if operator.counts:
        count = f'call:count("{name}", {len(operator.count_names)}, {arguments})'
        yield f"local {operator.counts} = {count}"
        for output in operator.outputs:
            if operator.count_of(output) and not output.capacity:
                yield "-- That run, with no room, only counted."
                yield f"{output.name} = {empty(output, LUA(axes_of(output.shape)[0]))}\n  {count}"
    else:
        yield f'call:run("{name}", {arguments})'
    yield f"return {', '.join(_result(operator, output) for output in operator.outputs)}"


def _function(operator: Operator) -> Iterator[str]:
    required = [name for name, default in operator.defaults.items() if default is None]
    named = [name for name in operator.defaults if name not in [*required, "channels_last"]]
    given = {name: name if name in required else f"given.{name}" for name in operator.defaults}
    yield f"\nfunction generated.operators.{operator.name}({', '.join(required + ['given'] * bool(named))})"
    if named:
        yield f'  given = arguments.options(given, "{" ".join(named)}")'
    yield from (f"  {line}" for line in _body(operator, given))
    yield "end"


def _module() -> Iterator[str]:
    yield f"-- The operators, and the words for their options.\n-- {NOTICE}\n-- luacheck: no max line length\n"
    modules = {"arguments": "arguments", "Call": "call", "dtypes": "dtypes", "tensors": "tensor"}
    yield from (f'local {name} = require("inbounds.{module}")' for name, module in modules.items())
    by_hand = defined_by_hand(r"(?:function )?operators\.(\w+)", "bindings/lua/inbounds/*.lua")
    names = ", ".join(f'"inbounds.{module}"' for module in sorted(set(by_hand.values())))
    yield f"\nlocal generated = {{ operators = {{}}, modules_by_hand = {{ {names} }} }}\n"
    for enum in every(Enum):
        codes = ", ".join(f"{word} = {code}" for word, code in enum.codes.items())
        yield f"generated.{enum.name.upper()} = {{ {codes} }}"
    for operator in every(Operator):
        if operator.signature is not None:
            yield from _function(operator)
    yield "\nreturn generated"


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "bindings/lua/inbounds/generated.lua": _module()}
