"""A million calls from threads that each have a stream and data of their own."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.backends import Device
from harness.invocation import assert_same, run_on_cpu
from harness.library import check, lib
from harness.operators import COUNTING_OPERATORS, OPERATORS
from rig import driver
from rig.cases import cases_of, shuffled
from rig.sheet import Sheet, compile_rounds

THREADS = 32
CALLS = 1_000_000
SMALL_ROUNDS_PER_LARGE = 250
PATIENCE_SECONDS = 120
MIB = 1 << 20
# The driver's own tables. A leak of its smallest allocation in one call of 60 is more than this.
DRIVER_SLACK = 8 * MIB
POOL_GRANULE = 32 * MIB


class Worker(contextlib.ExitStack):
    def __init__(self, seed, small_cases, large_cases):
        super().__init__()
        device, rng = self.enter_context(Device()), random.Random(seed)
        small = [(*case, False) for case in 2 * small_cases]
        small += [(*case, True) for case in small_cases if case[0] in COUNTING_OPERATORS]
        large = [(*case, rng.random() < 0.5) for case in large_cases]

        def sheet(calls, bytes_per_call):
            calls = [(op, shuffled(op, values, seed), on_host) for op, values, on_host in calls]
            rng.shuffle(calls)
            return self.enter_context(Sheet(device, calls, len(calls) * bytes_per_call))

        self.small, self.large = sheet(small, MIB), sheet(large, 4 * MIB)

    def work(self, run_rounds, at_least):
        made, deadline = 0, time.monotonic() + PATIENCE_SECONDS
        while made < at_least:
            assert time.monotonic() < deadline, f"this thread made {made} of {at_least} calls"
            made += self.small.repeat(run_rounds, SMALL_ROUNDS_PER_LARGE)
            made += self.large.repeat(run_rounds, 1)
        return made


def free_bytes_after_trim():
    check(lib.inb_trim())
    return driver.free_bytes()


@pytest.mark.alone
def test_threads_get_the_single_threaded_bits_and_memory_does_not_grow(device, tmp_path):
    run_rounds = compile_rounds(tmp_path)
    small = [(operator, operator.example()) for operator in OPERATORS]
    large = [(op, make()) for op in OPERATORS for make in list(cases_of(op).values())[1:]]
    workers = [device.enter_context(Worker(seed, small, large)) for seed in range(THREADS)]
    for call in workers[0].small.invocations + workers[0].large.invocations:
        assert_same(call.result(), run_on_cpu(call.operator, call.arguments))

    with ThreadPoolExecutor(THREADS) as threads:

        def race(calls):
            share = -(-calls // THREADS)
            return sum(threads.map(lambda worker: worker.work(run_rounds, share), workers))

        race(THREADS)
        before, start = free_bytes_after_trim(), time.monotonic()
        made = race(CALLS)
        seconds = time.monotonic() - start
        held, lost = before - driver.free_bytes(), before - free_bytes_after_trim()

    print(f"{made} calls in {seconds:.1f} s; the pool held {held} bytes; {lost} after a trim")
    assert lost <= DRIVER_SLACK
    # How much the pool holds depends on timing, but not on the number of calls.
    assert held <= sum(worker.large.scratch_bytes() for worker in workers) + POOL_GRANULE
