"""The Lua functions. `operators.<name>` in another module of the package takes the place of one."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from pathlib import Path

from .expressions import Dialect, axes_of, names_in, origins, origins_for_outputs, parse
from .model import Input, Operator, Output
from .options import PAIR, PER_AXIS, TRIPLE, Enum
from .project import ROOT, defined_by_hand, every
from .text import NOTICE, commas, when

LUA = Dialect(
    dtype="dtypes.{}".format,
    dtype_of="{}.dtype",
    is_present="{}",
    choice="({}) and {} or {}",
    least="math.min({}, {})",
    either="{} or {}",
    list="{{ {} }}",
    quotient="math.floor({} / {})",
    volume="arguments.volume({})",
)


def _shifted(view: str, indices: str, shift: int) -> str:
    function = {"all": "Call.copy", "first column": "Call.shift_first_column"}.get(indices)
    return f"{function}({view}, {shift})" if function else view


def _options(operator: Operator, given: dict[str, str]) -> Iterator[str]:
    options = operator.options
    yield f'local options = arguments.struct("{options.name}", {{}})'
    for option in operator.passed_options:
        value = given[option.name]
        checked = option.kind.lua.format(name=option.name, value=value)
        line = f"options.{options.widest(option).name} = {checked}"
        if options.is_optional(option):
            line = f"if {value} ~= nil then options.has_{option.name} = 1; {line} end"
        yield line
    if sizes := operator.sizes:
        rule = commas(str(len(operator.size_names)), when(sizes.one_for_all, "true"))
        checked = f'arguments.lengths("{sizes.name}", {given[sizes.name]}, {rule})'
        yield f"local {sizes.lengths} = unpack({checked})"


def _borrowed(operator: Operator, tensor: Input, length: str, least: str) -> str:
    """A length of an empty input, from the first other required input that has it."""
    for other in operator.inputs:
        axes = [ast.unparse(it) for it in getattr(parse(other.shape), "elts", [])]
        if other is tensor or other.optional or length not in axes:
            continue
        axis = axes.index(length) + 1
        if operator.inputs.index(other) < operator.inputs.index(tensor):
            return f"{other.parameter}.shape[{axis}]"
        return f"Call.length_of({other.parameter}, {axis}, {least})"
    return least


def _shape_if_empty(operator: Operator, tensor: Input, names: dict[str, str]) -> str:
    """Torch7's empty tensor has no axes, so each input has a shape that it then stands for."""
    shape = parse(tensor.shape)
    if isinstance(shape, ast.IfExp):
        sources = origins(operator).items()
        lengths = {name: f"{it.tensor.parameter}.shape[{it.axis + 1}]" for name, it in sources}
        return LUA(shape, names | lengths)
    return f"{{ {commas(list(_axes_if_empty(operator, tensor, names)))} }}"


def _axes_if_empty(operator: Operator, tensor: Input, names: dict[str, str]) -> Iterator[str]:
    free = [it for it in names_in([tensor.shape]) if it.isupper() and it not in operator.size_names]
    least = {it: str(operator.ranges.get(it, [0])[0]) for it in free if it not in names}
    axes = axes_of(tensor.shape)
    has_no_rows = least.get(ast.unparse(axes[0])) == "0"
    for position, axis in enumerate(axes):
        if isinstance(axis, ast.BinOp) and least.keys() & names_in([axis]):
            yield "0"
        elif isinstance(axis, ast.Name) and axis.id in least and position > 0 and has_no_rows:
            yield _borrowed(operator, tensor, axis.id, least[axis.id])
        else:
            yield LUA(axis, names | least)


def _input(operator: Operator, tensor: Input, given: str, names: dict[str, str]) -> Iterator[str]:
    name = tensor.parameter
    arguments = f'"{name}", {given}, {_shape_if_empty(operator, tensor, names)}'
    if tensor is operator.inputs[0]:
        yield f"local call = Call.start({arguments})"
        view = "call.first"
    else:
        list_dtype = when(tensor.dtype != "real", LUA(tensor.dtype.replace("integer", "i64")))
        view = f"call:{'optional' if tensor.optional else 'input'}({commas(arguments, list_dtype)})"
    yield f"{when(given != name, 'local ')}{name} = {_shifted(view, tensor.indices, -1)}"


def _empty(output: Output, rows: str, names: dict[str, str]) -> str:
    """`rows` takes the place of a first length that the data decides."""
    shape = LUA(output.shape, names)
    if rows:
        shape = f"{{ {commas(rows, [LUA(it, names) for it in axes_of(output.shape)[1:]])} }}"
    made = f"call:empty({shape}, {LUA(output.made_in_lua or output.result_dtype)})"
    if flag := output.asked_by:
        return f'arguments.flag("{flag}", given.{flag}) == 1 and {made} or nil'
    return made


def _result(operator: Operator, output: Output) -> str:
    view = output.name
    if operator.is_counted(output):
        # A copy, so that the spare rows can be freed.
        view = f"{view}:narrow(1, 1, {LUA(axes_of(output.shape)[0])})"
        view = view if output.indices else f"Call.copy({view})"
    result = f"tensors.wrap({_shifted(view, output.indices, 1)})"
    return when(output.asked_by, f"{output.name} and ") + result


def _body(operator: Operator, given: dict[str, str]) -> Iterator[str]:
    name, outputs = operator.name, operator.outputs
    names = {
        field: f"options.{field}"
        if option.kind in (PER_AXIS, PAIR, TRIPLE)
        else f"tonumber(options.{field})"
        for field, option in operator.options.fields.items()
    }
    # D is the number of axes that such options have.
    has_grid = any(option.kind is PER_AXIS for option in operator.passed_options)
    known = names | {"D": "#grid"} if has_grid else names
    yield from _options(operator, given)
    for tensor in operator.inputs:
        yield from _input(operator, tensor, given[tensor.parameter], known)
    for length, origin in origins_for_outputs(operator, outputs).items():
        own = origin.of(f"{origin.tensor.parameter}.shape[{origin.axis + 1}]")
        yield f"local {length} = {f'math.max({own}, 0)' if origin.less else own}"

    inputs = commas([it.parameter for it in operator.inputs], "options")
    if rooms := operator.capacities:
        yield f'local {commas(rooms)} = Call.capacities("{name}", {len(rooms)}, {inputs})'
    for output in outputs:
        rows = when(operator.is_counted(output), output.capacity or "0")
        yield f"local {output.name} = {_empty(output, rows, names)}"
    arguments = commas(inputs, [it.name for it in outputs])
    count = f'call:count("{name}", {len(operator.count_names)}, {arguments})'
    yield (
        f"local {operator.counts} = {count}"
        if operator.counts
        else f'call:run("{name}", {arguments})'
    )
    if unbounded := [it for it in outputs if operator.is_counted(it) and not it.capacity]:
        yield "-- That run, with no room, only counted."
        yield from (f"{it.name} = {_empty(it, '', names)}" for it in unbounded)
        yield count
    yield f"return {commas(_result(operator, it) for it in outputs)}"


def _function(operator: Operator) -> Iterator[str]:
    required = [name for name, default in operator.defaults.items() if default is None]
    named = [name for name in operator.defaults if name not in [*required, "channels_last"]]
    given = {name: name if name in required else f"given.{name}" for name in operator.defaults}
    parameters = commas(required, when(named, "given"))
    yield f"\nfunction generated.operators.{operator.name}({parameters})"
    if named:
        yield f'  given = arguments.options(given, "{" ".join(named)}")'
    for name in named:
        if (default := ast.literal_eval(operator.defaults[name] or "None")) is not None:
            value = json.dumps(default).replace("[", "{").replace("]", "}")
            yield f"  if given.{name} == nil then given.{name} = {value} end"
    yield from (f"  {line}" for line in _body(operator, given))
    yield "end"


def _module() -> Iterator[str]:
    yield f"-- The operators, and the words for their options.\n-- {NOTICE}"
    yield "-- luacheck: no max line length\n"
    modules = {"arguments": "arguments", "Call": "call", "dtypes": "dtypes", "tensors": "tensor"}
    yield from (f'local {name} = require("inbounds.{module}")' for name, module in modules.items())
    by_hand = defined_by_hand(r"(?:function )?operators\.(\w+)", "bindings/lua/inbounds/*.lua")
    names = commas(f'"inbounds.{module}"' for module in sorted(set(by_hand.values())))
    yield f"\nlocal generated = {{ operators = {{}}, modules_by_hand = {{ {names} }} }}\n"
    for enum in every(Enum):
        codes = commas(f"{word} = {code}" for word, code in enum.codes.items())
        yield f"generated.{enum.name.upper()} = {{ {codes} }}"
    for operator in every(Operator):
        if operator.signature is not None:
            yield from _function(operator)
    yield "\nreturn generated"


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "bindings/lua/inbounds/generated.lua": _module()}
