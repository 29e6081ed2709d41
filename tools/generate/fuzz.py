"""The fuzzer's call of each operator. A function of its name in another module takes its place."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .exports import option_values
from .expressions import Dialect, axes_of, names_in, origins
from .model import Operator, Output, Tensor
from .project import ROOT, defined_by_hand, every
from .text import NOTICE, commas, when

# Lengths may be anything here, so their arithmetic saturates.
FUZZ = Dialect(
    dtype=str.upper,
    dtype_of="{}_dtype",
    is_present="!{}.is_null()",
    choice="if {} {{ {} }} else {{ {} }}",
    least="i64::min({}, {})",
    either="{} || {}",
    list="vec![{}]",
    sum="i64::saturating_add({}, {})",
    product="i64::saturating_mul({}, {})",
)
_SETS = {"real": "scene.choose.one_of(REALS)", "integer": "scene.index_type()"}
_SAFETY = "// SAFETY: every pointer is null or into the scene's memory."
# For an output that has no capacity.
_SOME_ROWS = "200"


def _tensor(operator: Operator, tensor: Tensor, names: dict[str, str]) -> Iterator[str]:
    name, role = tensor.name, "output" if isinstance(tensor, Output) else "input"
    if isinstance(tensor, Output) and operator.is_counted(tensor):
        capacity = operator.capacities.get(tensor.capacity, _SOME_ROWS)
        yield f"let room = scene.room_for({FUZZ(capacity, names)});"
        names = names | dict.fromkeys(operator.count_names, "room")
    yield f"let {name}_dtype = {_SETS.get(tensor.dtype) or FUZZ(tensor.dtype)};"
    yield f"let shape = {FUZZ(tensor.shape, names)};"
    made = f"scene.{role}({name}_dtype, &shape)"
    yield f"let {name} = {f'scene.optional(|scene| {made})' if tensor.optional else made};"


def _length(operator: Operator, name: str) -> str:
    """A list of boxes or points is longer than a side of a map."""
    origin, most = origins(operator).get(name), operator.ranges.get(name, (0, None))[1]
    if origin and origin.axis == 0 and len(axes_of(origin.tensor.shape)) <= 2:
        return "choose.items()"
    return f"choose.length({min(9, (most or 9) + 1)})"


def _target(operator: Operator) -> Iterator[str]:
    name, fields = operator.name, operator.options.fields
    tensors, names = [*operator.inputs, *operator.c_outputs], option_values(operator.options)
    yield f"\nfn {name}(scene: &mut Scene) {{\nlet choose = &mut scene.choose;"
    for length in names_in(it.shape for it in tensors):
        if length.isupper() and length not in operator.count_names:
            names[length] = f"length_{length.lower()}"
            yield f"let {names[length]} = {_length(operator, length)};"
    struct = f"inb_{operator.options.name}_options"
    values = commas(f"{it.name}: {it.kind.fuzz.format(usual=it.usual)}" for it in fields.values())
    yield when(fields, f"let given = {struct} {{ size: 0, {values} }};")
    yield f"let options = scene.options(|size| {struct} {{ size, {when(fields, '..given')} }});"
    for tensor in tensors:
        yield from _tensor(operator, tensor, names)
    yield "let call = scene.call();"
    inputs = commas([it.name for it in operator.inputs], "options")
    if operator.scratch:
        results = [*operator.capacities, "bytes"]
        yield from (f"let {result} = scene.result();" for result in results)
        query = f"inb_{name}_query({inputs}, {commas(results)})"
        yield f'{_SAFETY}\nscene.query("{name}_query", || unsafe {{ {query} }});'
    call = f"inb_{name}({inputs}, {commas(it.name for it in operator.c_outputs)}, call)"
    yield f'{_SAFETY}\nscene.run_unless_slow("{name}", || unsafe {{ {call} }}); }}'


def _module() -> Iterator[str]:
    yield f"//! A call of each operator.\n//! {NOTICE}\n\n#![allow(clippy::useless_vec)]\n"
    yield "use crate::choices::volume;\nuse crate::descriptors::*;"
    yield "use crate::scene::Scene;\nuse inbounds::ffi::*;\n"
    by_hand = defined_by_hand(r"pub fn (\w+)\(scene", "fuzz/src/*.rs")
    names = [it.name for it in every(Operator)]
    targets = commas(f"crate::{by_hand[it]}::{it}" if it in by_hand else it for it in names)
    yield f"pub const OPERATORS: &[fn(&mut Scene)] = &[{targets}];"
    for operator in every(Operator):
        if operator.name not in by_hand:
            yield from _target(operator)


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "fuzz/src/generated.rs": _module()}
