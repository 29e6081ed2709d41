"""The fuzzer's call of each operator. A function of its name in another module takes its place."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from .expressions import Dialect, names_in, origins
from .model import Operator, Output, Tensor
from .project import NOTICE, ROOT, defined_by_hand, every
from .rust import option_values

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


def _tensor(operator: Operator, tensor: Tensor, names: dict[str, str]) -> Iterator[str]:
    name, is_output = tensor.name, isinstance(tensor, Output)
    if isinstance(tensor, Output) and operator.count_of(tensor):
        yield f"let room = scene.room_for({FUZZ(operator.capacities.get(tensor.capacity, '40'), names)});"
        names = {**names, **dict.fromkeys(operator.count_names, "room")}
    yield f"let {name}_dtype = {_SETS.get(tensor.dtype) or FUZZ(tensor.dtype)};"
    yield f"let shape = {FUZZ(tensor.shape, names)};"
    made = f"scene.{'output' if is_output else 'input'}({name}_dtype, &shape)"
    yield f"let {name} = {f'scene.optional(|scene| {made})' if tensor.optional else made};"


def _target(operator: Operator) -> Iterator[str]:
    name, options, tensors = (
        operator.name,
        operator.options,
        [*operator.inputs, *operator.c_outputs],
    )
    yield f"\nfn {name}(scene: &mut Scene) {{\nlet choose = &mut scene.choose;"
    names = option_values(options)
    for length in filter(str.isupper, names_in(tensor.shape for tensor in tensors)):
        if length not in operator.count_names:
            origin, names[length] = origins(operator).get(length), f"length_{length.lower()}"
            is_rows = origin and origin.axis == 0 and origin.tensor.shape.count(",") < 2
            yield f"let {names[length]} = choose.{'items()' if is_rows else 'length(9)'};"
    values = [
        f"{it}: {own.kind.fuzz.format(usual=own.usual)}" for it, own in options.fields.items()
    ]
    struct = f"inb_{options.name}_options"
    if values:
        yield f"let given = {struct} {{ size: 0, {', '.join(values)} }};"
    yield f"let options = scene.options(|size| {struct} {{ size{', ..given' * bool(values)} }});"
    for tensor in tensors:
        yield from _tensor(operator, tensor, names)
    inputs = ", ".join([*(tensor.name for tensor in operator.inputs), "options"])
    yield "let call = scene.call();"
    if operator.scratch:
        results = [*operator.capacities, "bytes"]
        yield from (f"let {result} = scene.result();" for result in results)
        yield "// SAFETY: every pointer is null or into the scene's memory."
        yield f'scene.query("{name}_query", || unsafe {{ inb_{name}_query({inputs}, {", ".join(results)}) }});'
    outputs = ", ".join(tensor.name for tensor in operator.c_outputs)
    yield "if !scene.is_legal_but_slow() {\n// SAFETY: every pointer is null or into the scene's memory."
    yield f'scene.run("{name}", || unsafe {{ inb_{name}({inputs}, {outputs}, call) }});\n}}\n}}'


def _module() -> Iterator[str]:
    yield f"//! A call of each operator.\n//! {NOTICE}\n"
    yield "use crate::descriptors::{F32, F64, I64, REALS};\nuse crate::scene::Scene;\nuse inbounds::ffi::*;\n"
    by_hand = defined_by_hand(r"pub fn (\w+)\(scene", "fuzz/src/*.rs")
    names = [operator.name for operator in every(Operator)]
    targets = [f"crate::{by_hand[name]}::{name}" if name in by_hand else name for name in names]
    yield f"pub const OPERATORS: &[fn(&mut Scene)] = &[{', '.join(targets)}];"
    for operator in every(Operator):
        if operator.name not in by_hand:
            yield from _target(operator)


def files() -> dict[Path, Iterator[str]]:
    return {ROOT / "fuzz/src/generated.rs": _module()}
