"""The C exports, with their documentation and their checks.

An export calls the function of its name in the operator's folder. Without scratch, that makes the
whole call. Otherwise it takes the inputs and options, and returns a job with `workspace_bytes`,
`run`, and `capacities` if the query reports any.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path

from .expressions import PROSE, Dialect, axes_of, names_in, origins, parse, plain_lengths
from .model import Input, Operator, Output, Tensor
from .options import Enum, Options
from .project import ROOT, declared
from .structs import c_enum, c_struct, read_options
from .text import NOTICE, commas, hanging, one_of, when, wrapped

RUST = Dialect(
    dtype=lambda name: f"Dtype::{name.upper()}",
    dtype_of="{}.dtype()",
    is_present="{}.is_some()",
    choice="if {} {{ {} }} else {{ {} }}",
    least="i64::min({}, {})",
    either="{} || {}",
)
_SETS = {"real": "REALS", "integer": "INTEGERS"}
_IMPORTS = """use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, inb_tensor};
use super::options::{Narrow, bad_option, check_reserved, read_flag, read_limit, volume};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::{self, Operands, check_count};
use crate::tensor::Axis::{Any, Between, Holds, Is, Past};
use crate::tensor::{Dtype, INTEGERS, REALS};
use std::mem::{offset_of, zeroed};"""


def option_values(options: Options) -> dict[str, str]:
    """Each field of the C struct `given`, as a length."""
    return {
        name: f"i64::from(given.{name})" if option.kind.field == "i32" else f"given.{name}"
        for name, option in options.fields.items()
    }


def _read(tensor: Tensor, reader: str) -> str:
    name, method, length = tensor.name, "optional" if tensor.optional else "required", ""
    if isinstance(tensor, Input) and tensor.list_of:
        method, length = "list", f', "{tensor.list_of}", options.{tensor.list_of}'
    return f'let {name} = {reader}.{method}("{name}", {name}{length})?;'


def _check(operator: Operator, tensor: Tensor) -> str:
    sources = origins(operator)
    names = {name: f"length_{name.lower()}" for name in sources} | option_values(operator.options)

    def axis(length: ast.expr) -> str:
        text = ast.unparse(length)
        if isinstance(length, ast.IfExp) and any(map(str.isupper, names_in([length]))):
            test = RUST(length.test, names)
            return RUST.choice.format(test, axis(length.body), axis(length.orelse))
        name, less = next(iter(plain_lengths(length).items()), ("", 0))
        if isinstance(tensor, Output) and name in operator.count_names:
            return f"call.room({tensor.capacity or 0})"
        if not name or name in sources and sources[name].tensor is not tensor:
            return f"{'Holds' if text.startswith('at_least') else 'Is'}({RUST(length, names)})"
        # This tensor sets the length.
        if name in operator.ranges:
            least, most = operator.ranges[name]
            if most is None:
                return f"Holds({least + less})"
            return f"Between({least + less}, {most + less})"
        return f'Any("{text}")' if name == text else f'Past("{text}", {less})'

    def check(shape: ast.expr) -> str:
        if isinstance(shape, ast.IfExp):
            test = RUST(shape.test, names)
            return RUST.choice.format(test, check(shape.body), check(shape.orelse))
        dtypes = _SETS.get(tensor.dtype) or f"&[{RUST(tensor.dtype)}]"
        return f"{tensor.name}.check({dtypes}, [{commas(map(axis, axes_of(shape)))}])?;"

    name, code = tensor.name, check(parse(tensor.shape))
    if isinstance(tensor, Input) and tensor.first_check:
        code = f"{tensor.first_check}(&{name})?;\n{code}"
    return f"if let Some({name}) = &{name} {{ {code} }}" if tensor.optional else code


def _inputs(operator: Operator, reader: str, later: Sequence[str]) -> Iterator[str]:
    """Reads and checks the options and inputs. `later` is the code that follows."""
    yield from read_options(operator)
    yield from (_read(it, reader) for it in operator.inputs)
    checks = [_check(operator, it) for it in operator.inputs if operator.signature is not None]
    for tensor, check in zip(operator.inputs, checks, strict=False):
        yield check
        for name, origin in origins(operator).items():
            variable = f"length_{name.lower()}"
            if origin.tensor is tensor and any(variable in line for line in [*checks, *later]):
                yield f"let {variable} = {origin.of(f'{tensor.name}.shape()[{origin.axis}]')};"


def _path(operator: Operator) -> str:
    def borrowed(tensors: Sequence[Tensor]) -> str:
        return commas(
            f"{it.name}.as_ref()" if it.optional else f"Some(&{it.name})" for it in tensors
        )

    tensors = f"inputs: &[{borrowed(operator.inputs)}], outputs: &[{borrowed(operator.outputs)}]"
    count = "Some(&count)" if operator.counts else "None"
    return f"let path = call.path(Operands {{ {tensors}, count: {count} }})?;"


def _call(operator: Operator, function: str) -> Iterator[str]:
    """What follows the inputs in the operator's export."""
    inputs, options = [it.name for it in operator.inputs], when(operator.options.own, "options")
    rest = [*(it.name for it in operator.c_outputs), "&call"]
    yield from (_read(it, "CALL") for it in operator.c_outputs)
    yield "let call = read_call(call)?;"
    if operator.scratch:
        yield f"let job = {function}({commas([f'{it}.clone()' for it in inputs], options)})?;"
    if operator.capacities:
        yield f"let [{commas(operator.capacities)}] = job.capacities();"
    if operator.signature is not None:
        yield from (_check(operator, it) for it in operator.outputs)
        if operator.counts:
            yield f"check_count(&count, {len(operator.count_names)})?;"
        yield _path(operator)
        rest.append("path")
    yield (
        f"job.run({commas(rest)})"
        if operator.scratch
        else f"{function}({commas(inputs, options, rest)})"
    )


def _query(operator: Operator, function: str) -> Iterator[str]:
    arguments = commas([it.name for it in operator.inputs], when(operator.options.own, "options"))
    yield from _inputs(operator, "QUERY", [])
    yield f"let job = {function}({arguments})?;"
    for position, capacity in enumerate(operator.capacities):
        yield f"store(out_{capacity}, job.capacities()[{position}]);"
    yield "store(out_workspace_bytes, job.workspace_bytes());\nOk(())"


def _doc(operator: Operator) -> Iterator[str]:
    summary, _, details = operator.doc.strip().partition("\n\n")
    yield wrapped(summary + when(not operator.scratch, " Needs no workspace."), "/// ") + "\n///"
    tensors = [*operator.inputs, *operator.c_outputs]
    for tensor in tensors:
        dtype, shape, doc = tensor.dtype, tensor.shape, tensor.doc
        if operator.signature is not None:
            dtype, shape = "i32 or i64" if dtype == "integer" else PROSE(dtype), PROSE(shape)
        if isinstance(tensor, Output):
            room = operator.capacities.get(tensor.capacity)
            role = f"out, with room for {PROSE(room)} rows" if room else "out"
            doc = role + when(doc, f": {doc}")
        start = f"///   {tensor.name:{max(len(it.name) for it in tensors)}}  "
        text = f"{dtype} {shape}{when(tensor.optional, ', or null')}{when(doc, f'; {doc}')}"
        yield hanging(text, start, "///".ljust(len(start) + 2))
    notes = f"{details} {operator.c_doc}"
    if operator.ignores:
        notes += f" It does not read {one_of(f'`{it}`' for it in operator.ignores)}."
    if notes.strip():
        yield "///\n" + wrapped(notes, "/// ")


def _export(name: str, parameters: str, body: Sequence[str]) -> Iterator[str]:
    yield "#[unsafe(no_mangle)]"
    yield f'pub unsafe extern "C" fn inb_{name}({parameters}) -> inb_status {{'
    yield "// SAFETY: the header's contract.\nguard(|| unsafe {"
    yield from body
    yield "}) }\n"


def _exports(operator: Operator, folder: Path) -> Iterator[str]:
    name, struct = operator.name, f"inb_{operator.options.name}_options"
    function = f"ops::{folder.parent.name}::{folder.name}::{name}"
    if operator.options_alias:
        yield f"/// Options of `inb_{name}`.\npub type inb_{name}_options = {struct};\n"
        struct = f"inb_{name}_options"
    inputs = commas(
        [f"{it.name}: *const inb_tensor" for it in operator.inputs], f"options: *const {struct}"
    )
    outputs = [f"{it.name}: *const inb_tensor" for it in operator.c_outputs]
    call = list(_call(operator, function))
    yield from _doc(operator)
    body = [*_inputs(operator, "CALL", call), *call]
    yield from _export(name, commas(inputs, outputs, "call: *const inb_call"), body)
    if operator.scratch:
        doc, results = f"The workspace size for `inb_{name}`.", []
        for capacity in operator.capacities:
            users = one_of(f"`{it.name}`" for it in operator.outputs if it.capacity == capacity)
            doc += f" `out_{capacity}` is the number of rows that {users} needs."
            results.append(f"out_{capacity}: *mut i64")
        yield wrapped(doc, "/// ")
        parameters = commas(inputs, results, "out_workspace_bytes: *mut usize")
        yield from _export(f"{name}_query", parameters, list(_query(operator, function)))


def _module() -> Iterator[str]:
    yield f"//! Every operator's exports.\n//! {NOTICE}\n\n{_IMPORTS}"
    for folder, operators in declared(Operator).items():
        for enum in declared(Enum)[folder]:
            yield from c_enum(enum)
        for options in declared(Options)[folder]:
            yield from c_struct(options)
        yield ""
        for operator in operators:
            yield from _exports(operator, folder)


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "src/ffi/generated.rs": _module()}
