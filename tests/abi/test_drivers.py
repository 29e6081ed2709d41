"""Drivers and devices that lack something."""

import ctypes
import os
import re
from pathlib import Path

import numpy as np
import pytest

from harness.backends import Device, Host
from harness.entries import ENTRIES
from harness.invocation import Invocation, assert_same, run, run_on_cpu
from harness.library import LIBRARY, assert_refused, check, ffi, lib, report
from harness.operators import OPERATORS
from harness.operators.nms import NMS
from harness.process import in_forked_child, in_fresh_process
from harness.simulator import Simulator

pytestmark = pytest.mark.backends("sim")


def meet_an_old_driver(name):
    driver = Simulator().driver
    with ENTRIES[name]() as attempt:
        driver.inb_sim_set_driver_version(11080)
        assert_refused(attempt.submit(), "DRIVER_TOO_OLD", r"CUDA 11\.8; 12\.0")
        attempt.assert_nothing_written()
        assert "CUDA 11.8; 12.0" in report()
        driver.inb_sim_set_driver_version(12000)
        check(attempt.submit())
        attempt.settle()


def meet_an_old_driver_at_each_entry():
    # Trimming never starts CUDA.
    for name in ENTRIES.keys() - {"trim"}:
        in_forked_child(meet_an_old_driver, name)


def test_a_driver_that_is_too_old():
    in_fresh_process(meet_an_old_driver_at_each_entry)


def use_a_driver_without(symbol, path):
    # It has the driver's soname, so the library gets this copy.
    ctypes.CDLL(path)
    refusal = "DRIVER_TOO_OLD", f"lacks {symbol};"
    assert_refused(lib.inb_device_count(ffi.new("int32_t *")), *refusal)
    assert_refused(lib.inb_allocate(0, 16, ffi.new("void **")), *refusal)
    assert f"lacks {symbol};" in report()
    with Invocation(Host(), NMS, NMS.example()) as invocation:
        for tensor in invocation.tensors.values():
            tensor.memory = lib.INB_DEVICE
        assert_refused(invocation.submit(), *refusal)
        invocation.describe()
        NMS.compare(invocation.run(), NMS.reference(NMS.example()))


def hide_each_symbol(simulator_path, copy_path):
    image, library = Path(simulator_path).read_bytes(), LIBRARY.read_bytes()
    # A name's first mention is in the table of dynamic symbols.
    mentions = reversed(list(re.finditer(rb"(?<=\0)cu[A-Z]\w+\0", image)))
    offsets = {found[0]: found.start() for found in mentions if found[0] in library}
    assert {b"cuInit\0", b"cuCtxGetId\0", b"cuStreamSynchronize\0"} < offsets.keys(), offsets
    with open(copy_path, "wb", buffering=0) as copy:
        copy.write(image)
        for name, offset in offsets.items():
            os.pwrite(copy.fileno(), b"x", offset)
            in_forked_child(use_a_driver_without, name[:-1].decode(), copy_path)
            os.pwrite(copy.fileno(), name, offset)


def test_a_driver_that_lacks_each_symbol(backend, tmp_path):
    loaded = re.search(r"/.*libcuda\.so\.1", Path("/proc/self/maps").read_text())[0]
    in_fresh_process(hide_each_symbol, loaded, str(tmp_path / "libcuda.so.1"))


def work_without_pools():
    simulator = Simulator()
    simulator.driver.inb_sim_remove_memory_pools()
    check(lib.inb_preload(0))
    before = simulator.live_resources()
    with Device() as device:
        for operator in OPERATORS:
            arguments = operator.example()
            for scratch in (None, 0x80):
                result = run(device, operator, arguments, scratch=scratch)
                assert_same(result, run_on_cpu(operator, arguments))
        with Invocation(device, NMS, NMS.example()) as invocation:
            with simulator.capturing(device.stream):
                assert_refused(invocation.submit(), "CAPTURING", "without memory pools")
            invocation.assert_nothing_written()
    check(lib.inb_trim())
    assert simulator.live_resources() == before


def test_a_device_without_memory_pools():
    in_fresh_process(work_without_pools)


def work_beside_other_kernels():
    Simulator().driver.inb_sim_set_crowding(1)
    with Device() as device:
        for operator in OPERATORS:
            # Large enough for several blocks, where a device has them.
            arguments = operator.generate(min(1100, max(operator.edges)), np.random.default_rng(0))
            assert_same(run(device, operator, arguments), run_on_cpu(operator, arguments))


def test_a_device_with_room_for_only_some_blocks():
    in_fresh_process(work_beside_other_kernels)
