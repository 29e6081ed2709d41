"""An operator's options: the kinds that there are, and the C struct that holds them."""

from __future__ import annotations

from dataclasses import dataclass, field

MAX_LENGTH = 2**30


@dataclass(frozen=True)
class Kind:
    """One kind of option in every language. In the templates, `{name}` is the option's name."""

    field: str
    """The Rust type of its field in the C struct."""
    rust: str
    """The type that the operator's code gets."""
    annotation: str
    python: str
    """Checks a Python argument, and gives the field's value."""
    lua: str
    """Likewise. `{value}` is the argument."""
    fuzz: str
    """Picks a value. `{usual}` is one that makes sense."""
    read: str = "given.{name}"
    """Checks the field, and gives the value for `rust`."""
    enum: Enum | None = None


def _real(width: str) -> Kind:
    python, lua = 'real("{name}", {name})', 'arguments.real("{name}", {value})'
    return Kind(width, width, "float", python, lua, "choose.near({usual})")


def reals(length: int, width: str = "f32") -> Kind:
    array, fuzz = f"[{width}; {length}]", "{usual}.map(|usual| choose.near(usual))"
    python = f'reals("{{name}}", {{name}}, {length})'
    return Kind(
        array, array, "Reals", python, f'arguments.reals("{{name}}", {{value}}, {length})', fuzz
    )


def integer(width: str, least: int, most: int, annotation: str = "int") -> Kind:
    """The bindings hold it to this range, so that the field can. The operator checks its value."""
    python = f'integer("{{name}}", {{name}}, {most}, {least})'
    lua = f'arguments.between("{{name}}", {{value}}, {least}, {min(most, 2**31 - 1)})'
    return Kind(width, width, annotation, python, lua, "choose.whole({usual})")


def limit(width: str) -> Kind:
    """A positive number, or none, which in C is 0."""
    python, lua = 'limit_or_zero("{name}", {name})', 'arguments.limit("{name}", {value})'
    read = 'read_limit("{name}", given.{name})?'
    return Kind(width, "Option<usize>", "int | None", python, lua, "choose.whole(0)", read)


def _zero_or_one(annotation: str, python: str, lua: str) -> Kind:
    read = 'read_flag("{name}", given.{name})?'
    return Kind("i32", "bool", annotation, python, lua, "choose.enumeration(&[0, 1])", read)


F32, F64 = _real("f32"), _real("f64")
FLAG = _zero_or_one("bool", 'flag("{name}", {name})', 'arguments.flag("{name}", {value})')
BIT = _zero_or_one("int", 'integer("{name}", {name}, 1)', 'arguments.integer("{name}", {value})')
LABEL = integer("i64", -(2**63), 2**63 - 1)
# A number for each axis of the option `grid`, and in C zeros after them.
PER_AXIS = Kind(
    "[i32; 4]",
    "[i32; 4]",
    "Sequence[int]",
    'per_axis("{name}", {name}, grid)',
    'arguments.per_axis("{name}", {value}, grid)',
    "choose.per_axis(length_d, {usual})",
)


def _sides(count: int, annotation: str) -> Kind:
    """In Python and Lua, one number may stand for all."""
    python = f'checked_sides("{{name}}", {{name}}, {count})'
    lua = f'arguments.lengths("{{name}}", {{value}}, {count}, true)'
    array, fuzz = f"[i32; {count}]", f"[(); {count}].map(|()| choose.whole({{usual}}))"
    return Kind(array, array, annotation, python, lua, fuzz)


# A pair is down, and then across.
PAIR, TRIPLE = _sides(2, "Square"), _sides(3, "Cube")
# Null, or a tensor on the host that is read before the call returns. Only code by hand passes one.
HOST_TENSOR = Kind(
    "*const inb_tensor",
    "Option<crate::tensor::Tensor>",
    "",
    "",
    "",
    "",
    'CALL.optional("{name}", given.{name})?',
)


class Enum:
    """The C type `inb_<name>`. Each keyword is a value's word in Python and Lua, and gives its
    constant without the prefix, its meaning, and its code unless that is its position.

    `rust` is the path of the enum that the operator gets, whose variants are those words. A bare
    name is generated; a longer path names one that exists, as when a kernel shares it.
    """

    def __init__(
        self, name: str, rust: str, doc: str, **values: tuple[str, str] | tuple[str, str, int]
    ) -> None:
        self.name, self.rust, self.doc = name, rust, doc
        self.constants = {word: f"INB_{value[0]}" for word, value in values.items()}
        self.docs = {word: value[1] for word, value in values.items()}
        self.codes = {
            word: value[2] if len(value) == 3 else position
            for position, (word, value) in enumerate(values.items())
        }


def choice(enum: Enum) -> Kind:
    table, codes = enum.name.upper(), list(enum.codes.values())
    python = f'choice("{{name}}", {{name}}, {table})'
    lua = f'arguments.choice("{{name}}", {{value}}, generated.{table})'
    read = f'read_{enum.name}("{{name}}", given.{{name}})?'
    fuzz = f"choose.enumeration(&{codes})"
    return Kind(f"inb_{enum.name}", enum.rust, "str", python, lua, fuzz, read, enum)


@dataclass(frozen=True)
class Option:
    name: str
    kind: Kind
    doc: str
    usual: object = 0
    """A value that makes sense, near which the fuzzer picks its own."""


def f64_twin(option: Option, wide_inputs: str) -> Option:
    """A field that takes the place of an f32 one unless it is zero. The bindings set only this."""
    doc = f"Unless zero, this replaces `{option.name}`."
    doc += f" It is rounded to f32 unless {wide_inputs} f64."
    width = option.kind.field.replace("f32", "f64")
    kind = Kind(width, width, "", "", "", f"choose.or_zero(|choose| {option.kind.fuzz})")
    return Option(f"{option.name}_f64", kind, doc, option.usual)


def presence(name: str) -> Option:
    """The flag that makes an option optional. In Python and Lua, that may then be left out."""
    return Option(f"has_{name}", FLAG, f"1 to apply `{name}`, or 0.")


RESERVED = Option(
    "reserved", Kind("u32", "", "", "", "", "choose.integer(0) as u32"), "Must be zero."
)


@dataclass(frozen=True)
class Options:
    """The C struct `inb_<name>_options`, which must have no padding."""

    name: str
    released: list[Option]
    """Its fields after `size`, as it was first released."""
    added: list[Option] = field(default_factory=list)
    """The later ones, which are zero for a caller that lacks them."""
    doc: str = ""

    @property
    def fields(self) -> dict[str, Option]:
        return {option.name: option for option in self.released + self.added}

    @property
    def own(self) -> list[Option]:
        """The options themselves, without the fields that only go with one."""
        extras = {"reserved", *(f for name in self.fields for f in (f"has_{name}", f"{name}_f64"))}
        return [option for name, option in self.fields.items() if name not in extras]

    def is_optional(self, option: Option) -> bool:
        return f"has_{option.name}" in self.fields

    def widest(self, option: Option) -> Option:
        return self.fields.get(f"{option.name}_f64", option)
