"""The library under test, declared by its own header."""

import os
import re
from pathlib import Path

import cffi

HEADER = Path(__file__).resolve().parents[3] / "include" / "inbounds.h"
LIBRARY = Path(os.environ["INBOUNDS_LIBRARY"]).resolve()


def declarations():
    """The header as cffi takes it: without comments, C++ guards or includes."""
    text = re.sub(r"//.*", "", HEADER.read_text())
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    return re.sub(r"^#(?!define INB_).*", "", text, flags=re.MULTILINE)


ffi = cffi.FFI()
ffi.cdef(declarations())
lib = ffi.dlopen(str(LIBRARY))
# Parsing a type's name is slow, and each forked child would do it again.
ADDRESS, POINTER = ffi.typeof("uintptr_t"), ffi.typeof("void *")


def last_error():
    return ffi.string(lib.inb_last_error()).decode()


def check(status):
    assert status == lib.INB_OK, last_error()


def assert_refused(status, expected, message):
    """`expected` is a status without its prefix, and `message` a pattern."""
    assert status == getattr(lib, f"INB_ERROR_{expected}"), last_error()
    assert re.search(message, last_error())


def pointer(address):
    return ffi.cast(POINTER, address)


def address_of(data):
    return int(ffi.cast(ADDRESS, data))


def sized(struct, **fields):
    return ffi.new(f"{struct} *", {"size": ffi.sizeof(struct), **fields})


def descriptor(address, dtype, memory, shape, strides):
    """`dtype` is NumPy's, and `strides` are in elements."""
    kind = "BF" if dtype.name == "bfloat16" else dtype.kind.upper()
    code = lib.INB_BOOL if kind == "B" else getattr(lib, f"INB_{kind}{8 * dtype.itemsize}")
    fields = {"data": pointer(address), "dtype": code, "memory": memory, "rank": len(shape)}
    return ffi.new("inb_tensor *", {**fields, "shape": list(shape), "strides": list(strides)})


def report():
    needed = ffi.new("size_t *")
    check(lib.inb_report(ffi.NULL, 0, needed))
    text = ffi.new("char[]", needed[0])
    check(lib.inb_report(text, needed[0], ffi.NULL))
    return ffi.string(text).decode()
