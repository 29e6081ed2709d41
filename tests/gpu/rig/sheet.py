"""Calls whose tensors share one block, so that one copy poisons them all and one checks them."""

import contextlib
import ctypes
import subprocess
from ctypes import c_size_t, c_void_p
from pathlib import Path

from harness.invocation import Invocation
from harness.library import HEADER, LIBRARY, address_of, check, ffi, lib

from . import driver

ALIGNMENT = 256


class _Call(ctypes.Structure):
    _fields_ = [
        ("function", c_void_p),
        ("arguments", c_void_p * 16),
        ("argument_count", c_size_t),
        ("host_count", c_void_p),
        ("expected_count", c_void_p),
        ("host_count_bytes", c_size_t),
    ]


class _Sheet(ctypes.Structure):
    _fields_ = [
        ("calls", ctypes.POINTER(_Call)),
        ("call_count", c_size_t),
        *((name, c_void_p) for name in ("stream", "memory", "initial", "read_back", "expected")),
        ("bytes", c_size_t),
    ]


def compile_rounds(folder):
    source, built = Path(__file__).with_name("rounds.cpp"), folder / "rounds.so"
    flags = ["-std=c++17", "-O2", "-Wall", "-Wextra", "-shared", "-fPIC", f"-I{HEADER.parent}"]
    subprocess.run(["g++", *flags, source, LIBRARY, "-o", built], check=True)
    run_rounds = ctypes.CDLL(str(built)).run_rounds
    run_rounds.argtypes, run_rounds.restype = [ctypes.POINTER(_Sheet), c_size_t], ctypes.c_char_p
    return run_rounds


class _Arena:
    """A backend that hands out consecutive parts of one block."""

    memory = lib.INB_DEVICE

    def __init__(self, device, capacity):
        self.stream, self.write, self.read = device.stream, device.write, device.read
        self.start, self.capacity, self.used = device.allocate(capacity), capacity, 0

    def allocate(self, size):
        address = self.start + self.used
        self.used += -(-size // ALIGNMENT) * ALIGNMENT
        assert self.used <= self.capacity
        return address

    def free(self, address):
        """The device frees the whole block."""


class Sheet(contextlib.ExitStack):
    """Makes each (operator, arguments, count_on_host) call once, and keeps the bits to expect."""

    def __init__(self, device, calls, capacity):
        super().__init__()
        arena = _Arena(device, capacity)
        self.invocations = [
            self.enter_context(Invocation(arena, operator, arguments, count_on_host=on_host))
            for operator, arguments, on_host in calls
        ]
        initial = device.allocate(arena.used)
        device.write(initial, device.read(arena.start, arena.used))
        for invocation in self.invocations:
            check(invocation.submit())
        self._expected = device.read(arena.start, arena.used)
        self._expected_counts = []
        self._calls = (_Call * len(calls))(*map(self._describe, self.invocations))
        self._sheet = _Sheet(
            calls=self._calls,
            call_count=len(calls),
            stream=address_of(device.stream),
            memory=arena.start,
            initial=initial,
            read_back=self.enter_context(driver.pinned(arena.used)),
            expected=self._expected.ctypes.data,
            bytes=arena.used,
        )

    def _describe(self, invocation):
        operator, tensors = invocation.operator, invocation.tensors
        outputs = [output.name for output in operator.outputs] + ["count"] * bool(operator.counts)
        pointers = [tensors.get(name, ffi.NULL) for name in operator.inputs]
        pointers += [invocation.options, *(tensors[name] for name in outputs), invocation.call]
        function = address_of(getattr(lib, f"inb_{operator.name}"))
        call = _Call(function, tuple(map(address_of, pointers)), len(pointers))
        if operator.counts and tensors["count"].memory == lib.INB_HOST:
            expected = invocation.mirrors["count"].collect("count", None)
            self._expected_counts.append(expected)
            call.host_count = address_of(tensors["count"].data)
            call.expected_count, call.host_count_bytes = expected.ctypes.data, expected.nbytes
        return call

    def scratch_bytes(self):
        return sum(each.query()[1] for each in self.invocations if each.operator.has_query)

    def repeat(self, run_rounds, rounds):
        """Returns the number of calls made."""
        failure = run_rounds(self._sheet, rounds)
        assert failure is None, failure.decode()
        return rounds * len(self.invocations)
