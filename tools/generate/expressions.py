"""Translates the expressions of dtypes and shapes, and finds where each length comes from."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from .model import Input, Operator, Output

_DTYPES = "i32", "i64", "f32", "f64"
_COMPARISONS = {ast.Eq: "==", ast.Gt: ">", ast.GtE: ">="}


@dataclass(frozen=True)
class Dialect:
    """A language's form of each construct."""

    dtype: Callable[[str], str]
    dtype_of: str
    is_present: str
    choice: str
    least: str
    either: str
    list: str = "[{}]"
    sum: str = "{} + {}"
    product: str = "{} * {}"
    quotient: str = "{} / {}"
    """Rounded down. The divisor is a positive constant, or a volume."""
    volume: str = "volume({})"
    """The product of an option that has a number for each axis."""

    def __call__(self, source: str | ast.expr, names: Mapping[str, str] = {}) -> str:  # noqa: B006
        """`names` has the translation of each name that does not stay as it is."""

        def filled(form: str, *parts: ast.expr) -> str:
            return form.format(*[self(part, names) for part in parts])

        match parse(source):
            case ast.Constant(value):
                return str(value)
            case ast.Name(name):
                return self.dtype(name) if name in _DTYPES else names.get(name, name)
            case ast.Attribute(tensor, "dtype"):
                return filled(self.dtype_of, tensor)
            case ast.List(axes):
                return self.list.format(", ".join(self(axis, names) for axis in axes))
            case ast.IfExp(test, then, otherwise) if not _any_choice(then):
                return filled(self.choice, test, then, otherwise)
            case ast.Compare(tensor, [ast.IsNot()]):
                return filled(self.is_present, tensor)
            case ast.Compare(left, [comparison], [right]):
                return filled(f"{{}} {_COMPARISONS[type(comparison)]} {{}}", left, right)
            case ast.BoolOp(ast.Or(), [left, right]):
                return filled(self.either, left, right)
            case ast.BinOp(left, ast.Add(), right) if not _any_choice(left, right):
                return filled(self.sum, left, right)
            case ast.BinOp(
                ast.Name() | ast.Constant() as left, ast.Mult(), ast.Name() | ast.Call() as right
            ):
                return filled(self.product, left, right)
            case ast.BinOp(
                ast.Name() as left, ast.FloorDiv(), ast.Constant() | ast.Call() as right
            ):
                return filled(self.quotient, left, right)
            case ast.Call(ast.Name("min"), [left, right]):
                return filled(self.least, left, right)
            case ast.Call(ast.Name("volume"), [option]):
                return filled(self.volume, option)
            case ast.Call(ast.Name("at_least"), [length]):
                return self(length, names)
        raise ValueError(f"{ast.unparse(parse(source))} cannot be translated")


PROSE = Dialect(str, "as {}", "{}", "{2} or {1}", "min({}, {})", "{} or {}")


def parse(source: str | ast.expr) -> ast.expr:
    return ast.parse(f"({source})", mode="eval").body if isinstance(source, str) else source


def _any_choice(*parts: ast.expr) -> bool:
    """Such a part would need brackets, which the dialects do not write."""
    return any(isinstance(part, ast.IfExp) for part in parts)


def axes_of(shape: str | ast.expr) -> list[ast.expr]:
    axes = parse(shape)
    assert isinstance(axes, ast.List), f"{ast.unparse(axes)} must have one rank"
    return axes.elts


def names_in(sources: Iterable[str | ast.expr]) -> list[str]:
    nodes = [node for source in sources for node in ast.walk(parse(source))]
    return list(dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name)))


@dataclass(frozen=True)
class Origin:
    """A length is that of an input's axis, less a constant."""

    tensor: Input
    axis: int
    less: int

    def of(self, length: str) -> str:
        return f"{length} - {self.less}" if self.less else length


def plain_lengths(axis: ast.expr) -> dict[str, int]:
    """The lengths that an axis can set, as `N` or `N + 1` does, each with its constant."""
    match axis:
        case ast.Name(name) if name.isupper():
            return {name: 0}
        case ast.BinOp(ast.Name(name), ast.Add(), ast.Constant(int(less))) if name.isupper():
            return {name: less}
        case ast.IfExp(_, then, otherwise):
            return plain_lengths(then) | plain_lengths(otherwise)
    return {}


def origins(operator: Operator) -> dict[str, Origin]:
    found: dict[str, Origin] = {}
    for tensor in operator.inputs if operator.signature is not None else []:
        # A tensor of either of two ranks sets no length.
        has_one_rank = isinstance(parse(tensor.shape), ast.List)
        for position, axis in enumerate(axes_of(tensor.shape) if has_one_rank else []):
            for name, less in plain_lengths(axis).items():
                found.setdefault(name, Origin(tensor, position, less))
    return found


def origins_for_outputs(operator: Operator, outputs: Iterable[Output]) -> dict[str, Origin]:
    """Of the lengths in their shapes that a binding must read from the inputs."""
    wanted = set(names_in(it.shape for it in outputs)) - set(operator.size_names)
    return {name: origin for name, origin in origins(operator).items() if name in wanted}
