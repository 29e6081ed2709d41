"""Whichever driver call fails, the status is clear, nothing leaks, and the next call works.

Entries share most of their driver calls. So a call meets every kind of fault only in the first
entry that reaches it by a given sequence of calls, and at most one kind in the others.
"""

import contextlib
import functools
import itertools
import os
import re
import sys

import pytest

from harness.caller import cuda, current, own_context, primary_context
from harness.entries import ENTRIES, MEMORY_ENTRIES, Attempt, solved_example
from harness.invocation import assert_same, run_on_cpu
from harness.library import (
    HEADER,
    assert_refused,
    check,
    declarations,
    ffi,
    last_error,
    lib,
    report,
)
from harness.operators import BY_NAME, OPERATORS
from harness.process import in_forked_child, in_fresh_process
from harness.simulator import Simulator

pytestmark = pytest.mark.backends("sim")

POISONED = 700
FAULTS = {
    2: ("OUT_OF_MEMORY", "out of memory"),
    209: ("UNSUPPORTED_GPU", "no code for this GPU"),
    POISONED: ("CONTEXT_LOST", "stays unusable"),
    54321: ("CUDA", "the driver failed"),
}
# An entry's own code sees a failure of each of these steps, which a warm call may skip: starting
# CUDA, checking tensors, loading kernels, and getting pinned memory.
ALWAYS_TRIED = {"cuInit", "cuPointerGetAttributes", "cuModuleLoadData", "cuMemHostAlloc"}
ALL_ENTRIES = {**ENTRIES, **MEMORY_ENTRIES}
# Once the devices are listed, counting them needs no driver.
WARM_ENTRIES = [name for name in ALL_ENTRIES if name != "device_count"]
simulator = functools.cache(Simulator)


@contextlib.contextmanager
def as_a_guest():
    """Under a caller's context on the other device, if CUDA has started."""
    if simulator().driver.inb_sim_init_was_called():
        with own_context(1) as context, current(context):
            yield
    else:
        yield


def submit_with_fault(attempt, nth, code, *, lasting=False, guest=as_a_guest):
    """Returns the status, and the name of the call that failed."""
    driver = simulator().driver
    with guest():
        (driver.inb_sim_fail_from_call if lasting else driver.inb_sim_fail_call)(nth, code)
        try:
            return attempt.submit(), simulator().failed_entry_point()
        finally:
            driver.inb_sim_fail_call(0, 0)


def trial(name, nth, code, *, lasting=False):
    """Fails the nth driver call of an entry, then tries again. Returns the call's name, or "" if
    there are fewer, whether the entry succeeded all the same, and the resources then alive."""
    with ALL_ENTRIES[name]() as attempt:
        launches = simulator().launches()
        status, failed = submit_with_fault(attempt, nth, code, lasting=lasting)
        if status != lib.INB_OK:
            assert failed, last_error()
            expected, meaning = FAULTS[code]
            assert_refused(status, expected, rf"{meaning}.*cu\w+ returned {code}\b")
            assert lasting or f"({failed} returned" in last_error(), (failed, last_error())
            if simulator().launches() == launches:
                attempt.assert_nothing_written()
            attempt.reset()
            if (name, failed) == ("trim", "cuDevicePrimaryCtxRelease_v2"):
                # The driver has refused to take this reference back.
                cuda(failed, 0)
            with as_a_guest():
                check(attempt.submit())
        attempt.settle()
        return failed, status == lib.INB_OK, simulator().live_resources()


def calls_of(name):
    with ALL_ENTRIES[name]() as attempt:
        with as_a_guest():
            calls = simulator().calls_made_by(lambda: check(attempt.submit()))
        attempt.settle()
    return calls


def faults_to_try(calls, swept, *, every_call):
    """Yields the number of a call, from 1, and a code. `swept` collects the sequences that have met
    every code. In other sequences one code is tried: at every call, or else at the last call of
    each of ALWAYS_TRIED."""
    last_of = {call: nth for nth, call in enumerate(calls, 1)}
    codes = itertools.cycle(FAULTS)
    for nth, call in enumerate(calls, 1):
        # Without repeats, so that a loop over kernels or tensors counts only as its first rounds.
        sequence = (*dict.fromkeys(calls[: nth - 1]), *calls[:nth][-2:])
        if sequence not in swept:
            swept.add(sequence)
            yield from ((nth, code) for code in FAULTS)
        elif every_call or (call in ALWAYS_TRIED and nth == last_of[call]):
            yield nth, next(codes)


def sweep(names, from_the_start, *, every_call=False):
    """`from_the_start(function, name, ...)` calls the function in the same state each time."""
    swept, made, met = set(), set(), set()
    for name in names:
        calls = from_the_start(calls_of, name)
        assert calls, f"{name} made no driver call"
        _, _, unharmed = from_the_start(trial, name, 0, 0)
        made.update(calls)
        survived = {}
        for nth, code in faults_to_try(calls, swept, every_call=every_call):
            print(f"{name}: call {nth} returns {code}", file=sys.stderr)
            failed, succeeded, resources = from_the_start(trial, name, nth, code)
            assert failed == calls[nth - 1]
            assert resources == unharmed, f"{failed}, call {nth}: {resources}, not {unharmed}"
            met.add((failed, code))
            if succeeded:
                survived[nth] = failed
        # A broken driver does not stop the use of host memory, which a host count is.
        has_host_count = name in BY_NAME and BY_NAME[name].counts > 0
        assert list(survived.values()) == ["cuPointerGetAttributes"] * has_host_count, survived
    missed = set(itertools.product(made, FAULTS)) - met
    assert not missed, f"these driver calls never met these faults: {missed}"


def test_more_kernels_add_no_trials():
    def trials(files):
        calls = ["cuInit", *["cuModuleLoadData", *["find", "describe"] * 9] * files, "launch"]
        return len(list(faults_to_try(calls, set(), every_call=False)))

    assert trials(3) == trials(100)


def test_every_function_that_reaches_the_driver_is_an_entry():
    declared = set(re.findall(r"\binb_(\w+)\(", declarations()))
    queries = {f"{operator.name}_query" for operator in OPERATORS}
    without_driver = {"version", "last_error", "tensor_packed", "tensor_from_dlpack", *queries}
    without_driver.add("rotation_matrix")
    assert declared - without_driver == {*ENTRIES, "report"}


def check_that_the_sweeps_reach_the_whole_driver_table():
    source = (HEADER.parents[1] / "src" / "cuda" / "driver.rs").read_text()
    table = set(re.findall(r"^    (cu\w+)\(", source, re.MULTILINE))
    swept = {call for name in ALL_ENTRIES for call in calls_of(name)}
    cuda("cuDevicePrimaryCtxReset_v2", 0)
    swept.update(calls_of("preload"), simulator().calls_made_by(report))
    after_another_failure = {"cuGetErrorName", "cuMemPoolDestroy", "cuModuleUnload"}
    left_out = {"cuCtxPopCurrent_v2", *after_another_failure}
    assert table - swept == left_out, (table - swept) ^ left_out


def test_the_sweeps_reach_the_whole_driver_table():
    in_fresh_process(check_that_the_sweeps_reach_the_whole_driver_table)


def at_once(function, *arguments):
    return function(*arguments)


def test_each_call_of_a_warm_entry():
    with primary_context():
        for name in WARM_ENTRIES:
            trial(name, 0, 0)
        sweep(WARM_ENTRIES, at_once, every_call=True)


@pytest.mark.cold_start
def test_each_call_of_the_first_use_after_a_reset():
    def after_reset(function, *arguments):
        cuda("cuDevicePrimaryCtxReset_v2", 0)
        return function(*arguments)

    check(lib.inb_preload(0))
    sweep(WARM_ENTRIES, after_reset)


def sweep_first_uses():
    """Children forked before CUDA starts are cheaper than interpreters, and inherit the caches."""
    simulator()
    for operator in OPERATORS:
        solved_example(operator)
    sweep(ENTRIES, in_forked_child)


@pytest.mark.cold_start
def test_each_call_of_the_first_use_in_a_process():
    # A fork costs in proportion to ASan's quarantine. This still holds all that a child frees.
    options = os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=8"
    in_fresh_process(sweep_first_uses, ASAN_OPTIONS=options)


def sweep_a_free_without_pools():
    simulator().driver.inb_sim_remove_memory_pools()
    with primary_context():
        assert "cuMemFree_v2" in calls_of("free")
        sweep(["free"], at_once, every_call=True)


def test_each_call_of_a_free_without_memory_pools():
    in_fresh_process(sweep_a_free_without_pools)


@pytest.mark.parametrize("name", WARM_ENTRIES)
def test_a_context_that_stays_poisoned_from_each_call_on(name):
    """Nothing can be freed in it, so only the statuses and the caller's state are checked."""
    with primary_context():
        trial(name, 0, 0)
        for nth in itertools.count(1):
            failed, succeeded, _ = trial(name, nth, POISONED, lasting=True)
            assert succeeded == (not failed), failed
            if succeeded:
                break
    assert nth > 1


@pytest.mark.parametrize("name", BY_NAME)
def test_the_cpu_path_outlives_a_poisoned_context(backend, name):
    operator = BY_NAME[name]
    expected = run_on_cpu(operator, operator.example())
    simulator().driver.inb_sim_fail_from_call(1, POISONED)
    try:
        assert_same(run_on_cpu(operator, operator.example()), expected)
        assert simulator().failed_entry_point()
    finally:
        simulator().driver.inb_sim_fail_call(0, 0)


def test_the_report_tells_of_each_failing_call():
    """A report loads every kernel into a caller's new context, which is slow. So one context serves
    all the trials of the calls that come before and after the loading."""
    healthy, resources = report(), simulator().live_resources()
    text = ffi.new("char[]", 4096)
    attempt = Attempt(lambda: lib.inb_report(text, len(text), ffi.NULL))

    def try_faults(calls, guest, is_tried=lambda nth: True):
        for nth, code in faults_to_try(calls, set(), every_call=False):
            if is_tried(nth):
                outcome = submit_with_fault(attempt, nth, code, guest=guest)
                assert outcome == (lib.INB_OK, calls[nth - 1])
                assert f"{calls[nth - 1]} returned {code}" in ffi.string(text).decode()

    with as_a_guest():
        first, warm = (simulator().calls_made_by(attempt.submit) for _ in range(2))
        assert warm
        try_faults(warm, contextlib.nullcontext)
    before, after = (len(os.path.commonprefix([first[::s], warm[::s]])) for s in (1, -1))
    assert "cuModuleLoadData" in first[before:-after]
    try_faults(first, as_a_guest, lambda nth: before < nth <= len(first) - after)
    assert (report(), simulator().live_resources()) == (healthy, resources)
