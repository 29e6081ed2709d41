"""The header keeps everything that `packaging/abi.txt` lists, and the list has all of the header.

tests/generated.rs ties the header to the sources, and test_library.py to the library's exports.
"""

import re

import pytest

from harness.invocation import Invocation
from harness.library import HEADER, check, declarations, ffi, lib
from harness.operators import OPERATORS

pytestmark = pytest.mark.backends("cpu")
STRUCTS = ffi.list_types()[1]


def listed():
    lines = (HEADER.parents[1] / "packaging" / "abi.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def declared():
    text = " ".join(declarations().replace("struct ", "").split())
    lines = [f"constant {name} {getattr(lib, name)}" for name in re.findall(r"#define (\w+)", text)]
    lines += [f"type {name} {kind}" for kind, name in re.findall(r"typedef (\w+) (\w+);", text)]
    for struct in STRUCTS:
        lines.append(f"size {struct} {ffi.sizeof(struct)}")
        for name, field in ffi.typeof(struct).fields:
            lines.append(f"field {struct}.{name} {field.offset} {field.type.cname}")
    functions = re.findall(r"((?:inb_status |const char \*)inb_\w+\(.*?\));", text)
    return lines + [f"function {function}" for function in functions]


def listed_sizes(struct):
    return [int(line.split()[2]) for line in listed() if line.startswith(f"size {struct} ")]


def has_grown(line):
    kind, struct, size = (line.split() + [""])[:3]
    can_grow = kind == "size" and ffi.typeof(struct).fields[0][0] == "size"
    return can_grow and int(size) < ffi.sizeof(struct)


def test_nothing_listed_has_changed():
    broken = [line for line in set(listed()) - set(declared()) if not has_grown(line)]
    assert not broken, "programs depend on these:\n" + "\n".join(sorted(broken))


def test_everything_declared_is_listed():
    known = set(listed())
    new = [line for line in declared() if line not in known]
    assert not new, "add these to packaging/abi.txt:\n" + "\n".join(new)


@pytest.mark.parametrize("struct", STRUCTS)
def test_no_struct_has_padding(struct):
    """A field that later took its place would read an old caller's garbage."""
    fields = ffi.typeof(struct).fields
    assert sum(ffi.sizeof(field.type) for _, field in fields) == ffi.sizeof(struct)


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_every_listed_size_is_accepted(backend, operator):
    with Invocation(backend, operator, operator.example()) as invocation:
        for struct in (invocation.options, invocation.call):
            sizes = listed_sizes(ffi.typeof(struct).item.cname.removeprefix("struct "))
            assert sizes
            for struct.size in sorted(sizes):
                check(invocation.submit())
