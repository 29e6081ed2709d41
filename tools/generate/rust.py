"""The C exports with their checks, and the enums and options that the operators' code gets.

An export calls the function of its name in the operator's folder. One without scratch does the whole
call. Any other takes the inputs and options, and returns a job with `workspace_bytes`, `run`, and
`capacities` if the query reports any.
"""

from __future__ import annotations

import ast
import textwrap
from pathlib import Path
from typing import Iterator, Sequence

from .expressions import PROSE, Dialect, axes_of, origins, parse
from .model import Input, Operator, Output, Tensor
from .options import Enum, Options, camel_case
from .project import NOTICE, ROOT, declared, every, listed, wrapped

RUST = Dialect(
    dtype=lambda name: f"Dtype::{name.upper()}",
    dtype_of="{}.dtype()",
    is_present="{}.is_some()",
    choice="if {} {{ {} }} else {{ {} }}",
    least="i64::min({}, {})",
    either="{} || {}",
)
_SETS = {"real": "REALS", "integer": "INTEGERS"}
_SET_NAMES = {"integer": "i32 or i64"}


def option_values(options: Options) -> dict[str, str]:
    """Each field of the C struct `given`, as a length."""
    is_wide = {name: option.kind.field == "i64" for name, option in options.fields.items()}
    return {it: f"given.{it}" if is_wide[it] else f"i64::from(given.{it})" for it in is_wide}


def _area(folder: Path) -> str:
    return f"ops::{folder.parent.name}"


def _path_of(item: Enum | Options) -> str:
    if isinstance(item, Enum) and "::" in item.rust:
        return item.rust
    folder = next(folder for folder, items in declared(type(item)).items() if item in items)
    name = item.rust if isinstance(item, Enum) else f"{camel_case(item.name)}Options"
    return f"{_area(folder)}::{name}"


def _area_module(area: Path) -> Iterator[str]:
    yield f"//! The operators of one area, and their checked options.\n//! {NOTICE}\n"
    modules = [*area.glob("*.rs"), *(path.parent for path in area.glob("*/mod.rs"))]
    yield from sorted(f"pub mod {path.stem};" for path in modules if path.stem != "mod")
    for folder in filter(lambda folder: folder.parent == area, declared(Enum)):
        for enum in declared(Enum)[folder]:
            if "::" not in enum.rust:
                variants = ", ".join(
                    f"{camel_case(it)} = {code}" for it, code in enum.codes.items()
                )
                yield f"\n#[derive(Clone, Copy, PartialEq, Eq)]\npub enum {enum.rust} {{ {variants} }}"
        for options in filter(lambda options: options.own, declared(Options)[folder]):
            yield f"\npub struct {camel_case(options.name)}Options {{"
            for option in options.own:
                kind = options.widest(option).kind
                rust = f"crate::{_path_of(kind.enum)}" if kind.enum else kind.rust
                rust = rust.replace("<Tensor>", "<crate::tensor::Tensor>")
                yield f"pub {option.name}: {f'Option<{rust}>' if options.is_optional(option) else rust},"
            yield "}"


def _enum(enum: Enum) -> Iterator[str]:
    yield f"\n{wrapped(enum.doc, '/// ')}\npub type inb_{enum.name} = i32;"
    for word, constant in enum.constants.items():
        yield wrapped(enum.docs[word], "/// ")
        yield f"pub const {constant}: inb_{enum.name} = {enum.codes[word]};"
    path = _path_of(enum)
    arms = [
        f"{constant} => Ok({path}::{camel_case(word)}),"
        for word, constant in enum.constants.items()
    ]
    yield f"\nfn read_{enum.name}(name: &str, value: i32) -> Result<{path}> {{ match value {{"
    yield from arms
    yield f'_ => Err(bad_option(name, value, "{listed(list(enum.constants.values()))}")), }} }}'


def _struct(options: Options) -> Iterator[str]:
    struct = f"inb_{options.name}_options"
    users = [operator.name for operator in every(Operator) if operator.options is options]
    yield "\n" + wrapped(
        f"Options of {listed([f'`inb_{n}`' for n in users])}. {options.doc}", "/// "
    )
    yield f"#[derive(Clone, Copy)]\n#[repr(C)]\npub struct {struct} {{"
    yield f"/// `sizeof({struct})`.\npub size: u32,"
    for name, option in options.fields.items():
        doc = f"1 or 0. {option.doc}" if option.kind.annotation == "bool" else option.doc
        yield f"{wrapped(doc, '/// ', 96)}\npub {name}: {option.kind.field},"
    yield "}"


def _read_options(operator: Operator) -> Iterator[str]:
    options = operator.options
    struct = f"inb_{options.name}_options"
    size = (
        f"offset_of!({struct}, {options.added[0].name})"
        if options.added
        else f"size_of::<{struct}>()"
    )
    yield f'{"let given = " * bool(options.own)}read_sized("options", options, {size})?;'
    if operator.ignores:
        zeros = "".join(f"{name}: zeroed(), " for name in operator.ignores)
        yield f"let given = {struct} {{ {zeros}..given }};"
    if "reserved" in options.fields:
        yield "check_reserved(given.reserved)?;"
    if options.own:
        yield f"let options = {_path_of(options)} {{"
        for option in options.own:
            name, value = option.name, option.kind.read.format(name=option.name)
            if options.widest(option) is not option:
                value = f"{value}.or_wider(given.{name}_f64)"
            if options.is_optional(option):
                value = f'read_flag("has_{name}", given.has_{name})?.then_some({value})'
            yield f"{name}: {value},"
        yield "};"


def _read(tensor: Tensor, reader: str) -> str:
    name, method = tensor.name, "optional" if tensor.optional else "required"
    if isinstance(tensor, Input) and tensor.list_of:
        return f'let {name} = {reader}.list("{name}", {name}, "{tensor.list_of}", options.{tensor.list_of})?;'
    return f'let {name} = {reader}.{method}("{name}", {name})?;'


def _check(operator: Operator, tensor: Tensor) -> str:
    sources = origins(operator)
    names = {name: f"length_{name.lower()}" for name in sources} | option_values(operator.options)

    def axis(length: ast.expr, position: int) -> str:
        text = ast.unparse(length)
        origin = sources.get(text.partition(" + ")[0])
        if position == 0 and isinstance(tensor, Output) and operator.count_of(tensor):
            return f"call.room({tensor.capacity or 0})"
        if isinstance(length, ast.IfExp) and any(name in text for name in sources):
            branches = axis(length.body, position), axis(length.orelse, position)
            return RUST.choice.format(RUST(length.test, names), *branches)
        if text in operator.ranges and origin and origin.tensor is tensor:
            least, most = operator.ranges[text]
            return f"Holds({least})" if most is None else f"Between({least}, {most})"
        if origin and origin.tensor is tensor and origin.less:
            return f'Past("{text}", {origin.less})'
        if origin and origin.tensor is tensor or text.isupper() and not origin:
            return f'Any("{text}")'
        return f"{'Holds' if text.startswith('at_least') else 'Is'}({RUST(length, names)})"

    def check(shape: ast.expr) -> str:
        if isinstance(shape, ast.IfExp):
            return RUST.choice.format(
                RUST(shape.test, names), check(shape.body), check(shape.orelse)
            )
        dtypes = _SETS.get(tensor.dtype) or f"&[{RUST(tensor.dtype)}]"
        axes = ", ".join(axis(length, position) for position, length in enumerate(axes_of(shape)))
        return f"{tensor.name}.check({dtypes}, [{axes}])?;"

    code = check(parse(tensor.shape))
    if isinstance(tensor, Input) and tensor.first_check:
        code = f"{tensor.first_check}(&{tensor.name})?;\n{code}"
    return f"if let Some({tensor.name}) = &{tensor.name} {{ {code} }}" if tensor.optional else code


def _inputs(operator: Operator, reader: str, later: Sequence[str]) -> Iterator[str]:
    """Reads and checks the options and inputs. `later` is the code that follows."""
    yield from _read_options(operator)
    yield from (_read(tensor, reader) for tensor in operator.inputs)
    if operator.signature is None:
        return
    checks = [_check(operator, tensor) for tensor in operator.inputs]
    for tensor, check in zip(operator.inputs, checks):
        yield check
        for name, origin in origins(operator).items():
            variable = f"length_{name.lower()}"
            if origin.tensor is tensor and any(variable in line for line in [*checks, *later]):
                yield f"let {variable} = {origin.of(f'{tensor.name}.shape()[{origin.axis}]')};"


def _references(tensors: Sequence[Tensor]) -> str:
    return ", ".join(f"{t.name}.as_ref()" if t.optional else f"Some(&{t.name})" for t in tensors)


def _job(operator: Operator, folder: Path, inputs: Sequence[str], *rest: str) -> str:
    arguments = [*inputs, *["options"] * bool(operator.options.own), *rest]
    return f"{_area(folder)}::{folder.name}::{operator.name}({', '.join(arguments)})"


def _call(operator: Operator, folder: Path) -> Iterator[str]:
    yield from (_read(tensor, "CALL") for tensor in operator.c_outputs)
    yield "let call = read_call(call)?;"
    inputs, outputs = [t.name for t in operator.inputs], [t.name for t in operator.c_outputs]
    if operator.scratch:
        yield f"let job = {_job(operator, folder, [f'{name}.clone()' for name in inputs])}?;"
    if operator.capacities:
        yield f"let [{', '.join(operator.capacities)}] = job.capacities();"
    last = ["&call"]
    if operator.signature is not None:
        yield from (_check(operator, tensor) for tensor in operator.outputs)
        if operator.counts:
            yield f"check_count(&count, {len(operator.count_names)})?;"
        tensors = f"inputs: &[{_references(operator.inputs)}], outputs: &[{_references(operator.outputs)}]"
        yield f"let path = call.path(Operands {{ {tensors}, count: {'Some(&count)' if operator.counts else None} }})?;"
        last.append("path")
    if operator.scratch:
        yield f"job.run({', '.join(outputs + last)})"
    else:
        yield _job(operator, folder, inputs, *outputs, *last)


def _table(operator: Operator) -> Iterator[str]:
    rows = []
    for tensor in [*operator.inputs, *operator.c_outputs]:
        doc, dtype, shape = tensor.doc, tensor.dtype, tensor.shape
        if operator.signature is not None:
            dtype, shape = _SET_NAMES.get(dtype) or PROSE(dtype), PROSE(shape)
        if isinstance(tensor, Output):
            room = operator.capacities.get(tensor.capacity)
            doc = f"out{f', with room for {PROSE(room)} rows' if room else ''}{f': {doc}' * bool(doc)}"
        rows.append((tensor.name, f"{dtype} {shape}{', or null' * tensor.optional}", doc))
    width = max(len(name) for name, _, _ in rows)
    for name, kind, doc in rows:
        start = f"///   {name:{width}}  "
        text = " ".join(f"{kind}{f'; {doc}' * bool(doc)}".split())
        yield textwrap.fill(
            text, 100, initial_indent=start, subsequent_indent="///".ljust(len(start) + 2)
        )


def _export(name: str, parameters: list[str], body: Sequence[str]) -> str:
    return (
        f'#[unsafe(no_mangle)]\npub unsafe extern "C" fn inb_{name}({", ".join(parameters)}) -> inb_status {{\n'
        "// SAFETY: the header's contract.\nguard(|| unsafe {\n" + "\n".join(body) + "\n})\n}"
    )


def _exports(operator: Operator, folder: Path) -> Iterator[str]:
    name, struct = operator.name, f"inb_{operator.options.name}_options"
    if operator.options_alias:
        yield f"\n/// Options of `inb_{name}`.\npub type inb_{name}_options = {struct};"
        struct = f"inb_{name}_options"
    summary, _, details = operator.doc.strip().partition("\n\n")
    yield (
        "\n" + wrapped(summary + " Needs no workspace." * (not operator.scratch), "/// ") + "\n///"
    )
    yield from _table(operator)
    unread = listed([f"`{it}`" for it in operator.ignores]) if operator.ignores else ""
    if (
        notes
        := f"{details} {operator.c_doc} {f'It does not read {unread}.' * bool(unread)}".strip()
    ):
        yield "///\n" + wrapped(notes, "/// ")
    first = [
        *(f"{t.name}: *const inb_tensor" for t in operator.inputs),
        f"options: *const {struct}",
    ]
    outputs = [f"{tensor.name}: *const inb_tensor" for tensor in operator.c_outputs]
    call = list(_call(operator, folder))
    yield _export(
        name, [*first, *outputs, "call: *const inb_call"], [*_inputs(operator, "CALL", call), *call]
    )
    if operator.scratch:
        body = [
            *_inputs(operator, "QUERY", []),
            f"let job = {_job(operator, folder, [t.name for t in operator.inputs])}?;",
        ]
        for position, capacity in enumerate(operator.capacities):
            body.append(f"store(out_{capacity}, job.capacities()[{position}]);")
        body += ["store(out_workspace_bytes, job.workspace_bytes());", "Ok(())"]
        doc = f"The workspace size for `inb_{name}`."
        for capacity in operator.capacities:
            names = [
                f"`{tensor.name}`" for tensor in operator.outputs if tensor.capacity == capacity
            ]
            doc += f" `out_{capacity}` is the rows that {listed(names)} needs."
        results = [
            *(f"out_{it}: *mut i64" for it in operator.capacities),
            "out_workspace_bytes: *mut usize",
        ]
        yield f"\n{wrapped(doc, '/// ')}\n{_export(f'{name}_query', first + results, body)}"


def _ffi() -> Iterator[str]:
    yield f"""//! Every operator's exports.
//! {NOTICE}

use super::barrier::guard;
use super::call::{{inb_call, read_call, read_sized}};
use super::descriptor::{{CALL, QUERY, inb_tensor}};
use super::options::{{Narrow, bad_option, check_reserved, read_flag, read_limit}};
use super::store;
use crate::error::{{Result, inb_status}};
use crate::ops::{{self, Operands, check_count}};
use crate::tensor::Axis::{{Any, Between, Holds, Is, Past}};
use crate::tensor::{{Dtype, INTEGERS, REALS}};
use std::mem::{{offset_of, zeroed}};"""
    # C needs each type before its first use, which cbindgen sees to.
    for folder, operators in declared(Operator).items():
        for enum in declared(Enum)[folder]:
            yield from _enum(enum)
        for options in declared(Options)[folder]:
            yield from _struct(options)
        for operator in operators:
            yield from _exports(operator, folder)


def files() -> dict[Path, Iterator[str]]:
    areas = {folder.parent / "mod.rs": _area_module(folder.parent) for folder in declared(Operator)}
    return {**areas, ROOT / "src/ffi/generated.rs": _ffi()}
