"""Enums and options in Rust: as the C ABI has them, and as the operators' code gets them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .model import Operator
from .options import Enum, Options
from .project import declared, every
from .text import NOTICE, camel_case, commas, one_of, when, wrapped


def path_of(item: Enum | Options) -> str:
    if isinstance(item, Enum) and "::" in item.rust:
        return item.rust
    folder = next(folder for folder, items in declared(type(item)).items() if item in items)
    name = item.rust if isinstance(item, Enum) else f"{camel_case(item.name)}Options"
    return f"ops::{folder.parent.name}::{name}"


def c_enum(enum: Enum) -> Iterator[str]:
    """Its constants, and the function that checks a value."""
    path, constants = path_of(enum), enum.constants
    yield f"\n{wrapped(enum.doc, '/// ')}\npub type inb_{enum.name} = i32;"
    for word, constant in constants.items():
        yield wrapped(enum.docs[word], "/// ")
        yield f"pub const {constant}: inb_{enum.name} = {enum.codes[word]};"
    yield f"\nfn read_{enum.name}(name: &str, value: i32) -> Result<{path}> {{ match value {{"
    yield from (f"{constants[word]} => Ok({path}::{camel_case(word)})," for word in constants)
    yield f'_ => Err(bad_option(name, value, "{one_of(constants.values())}")), }} }}'


def c_struct(options: Options) -> Iterator[str]:
    struct = f"inb_{options.name}_options"
    users = one_of(f"`inb_{it.name}`" for it in every(Operator) if it.options is options)
    yield "\n" + wrapped(f"Options of {users}. {options.doc}", "/// ")
    yield f"#[derive(Clone, Copy)]\n#[repr(C)]\npub struct {struct} {{"
    yield f"/// `sizeof({struct})`.\npub size: u32,"
    for name, option in options.fields.items():
        yield wrapped(when(option.kind.annotation == "bool", "1 or 0. ") + option.doc, "/// ", 96)
        yield f"pub {name}: {option.kind.field},"
    yield "}"


def read_options(operator: Operator) -> Iterator[str]:
    """Statements that leave the caller's struct in `given`, and the checked one in `options`."""
    options, struct = operator.options, f"inb_{operator.options.name}_options"
    size = (
        f"offset_of!({struct}, {options.added[0].name})"
        if options.added
        else f"size_of::<{struct}>()"
    )
    yield f'{when(options.own, "let given = ")}read_sized("options", options, {size})?;'
    if operator.ignores:
        zeros = commas(f"{name}: zeroed()" for name in operator.ignores)
        yield f"let given = {struct} {{ {zeros}, ..given }};"
    if "reserved" in options.fields:
        yield "check_reserved(given.reserved)?;"
    fields = []
    for option in options.own:
        name, value = option.name, option.kind.read.format(name=option.name)
        if options.widest(option) is not option:
            value = f"{value}.or_wider(given.{name}_f64)"
        if options.is_optional(option):
            value = f'read_flag("has_{name}", given.has_{name})?.then_some({value})'
        fields.append(f"{name}: {value}")
    if fields:
        yield f"let options = {path_of(options)} {{ {commas(fields)} }};"


def _checked_struct(options: Options) -> Iterator[str]:
    yield f"\npub struct {camel_case(options.name)}Options {{"
    for option in options.own:
        kind = options.widest(option).kind
        rust = f"crate::{path_of(kind.enum)}" if kind.enum else kind.rust
        yield f"pub {option.name}: {f'Option<{rust}>' if options.is_optional(option) else rust},"
    yield "}"


def _area(area: Path) -> Iterator[str]:
    yield f"//! The operators of one area, and their checked options.\n//! {NOTICE}\n"
    modules = [*area.glob("*.rs"), *(path.parent for path in area.glob("*/mod.rs"))]
    yield from sorted(f"pub mod {path.stem};" for path in modules if path.stem != "mod")
    for folder in [folder for folder in declared(Operator) if folder.parent == area]:
        for enum in declared(Enum)[folder]:
            if "::" not in enum.rust:
                variants = commas(f"{camel_case(it)} = {code}" for it, code in enum.codes.items())
                yield "\n#[derive(Clone, Copy, PartialEq, Eq)]"
                yield f"pub enum {enum.rust} {{ {variants} }}"
        for options in declared(Options)[folder]:
            yield from _checked_struct(options) if options.own else []


def files() -> dict[Path, Iterator[str]]:
    return {folder.parent / "mod.rs": _area(folder.parent) for folder in declared(Operator)}
