"""The helpers that stand in for a CUDA toolkit."""

import numpy as np
import pytest

from harness.backends import on_devices
from harness.invocation import assert_same
from harness.library import assert_refused, check, ffi, lib, pointer
from harness.operators.nms import NMS

pytestmark = on_devices


def test_bytes_survive_a_trip_through_two_allocations(backend):
    values = np.random.default_rng(0).integers(0, 256, 1001, np.uint8)
    first, second = backend.allocate(1001), backend.allocate(1004)
    backend.write(first, values)
    check(lib.inb_copy(pointer(second + 3), pointer(first), 1001, backend.stream))
    np.testing.assert_array_equal(backend.read(second + 3, 1001), values)


def test_zero_bytes_and_null_do_nothing(backend):
    data = ffi.new("void **", pointer(1))
    check(lib.inb_allocate(0, 0, data))
    assert data[0] == ffi.NULL
    check(lib.inb_copy(ffi.NULL, ffi.NULL, 0, backend.stream))
    check(lib.inb_free(ffi.NULL, backend.stream))


def test_wrong_copies_are_refused(backend):
    def copy(destination, source, size):
        return lib.inb_copy(pointer(destination), pointer(source), size, backend.stream)

    address, host = backend.allocate(1024), np.ones(4096, np.uint8)
    backend.write(address, np.zeros(1024, np.uint8))
    on_host = host.ctypes.data
    assert_refused(copy(address + 1, on_host, 1024), "OUT_OF_BOUNDS", "destination")
    assert_refused(copy(on_host, address, 1025), "OUT_OF_BOUNDS", "source")
    assert_refused(copy(address + 8, address, 16), "OVERLAP", "overlaps source")
    assert_refused(copy(on_host + 16, on_host, 16), "MEMORY_KIND", "neither")
    assert_refused(copy(address, 0, 16), "NULL_POINTER", "source")
    assert host.all()
    assert not backend.read(address, 1024).any()


def test_only_the_start_of_an_allocation_can_be_freed(backend):
    host = np.zeros(16)
    for address in (backend.allocate(64) + 8, host.ctypes.data):
        assert_refused(lib.inb_free(pointer(address), backend.stream), "INVALID_ARGUMENT", "start")


def test_the_device_of_an_address():
    count, data, found = ffi.new("int32_t *"), ffi.new("void **"), ffi.new("int32_t *")
    check(lib.inb_device_count(count))
    for device in range(count[0]):
        check(lib.inb_allocate(device, 64, data))
        check(lib.inb_device_of(ffi.cast("char *", data[0]) + 63, found))
        assert found[0] == device
        check(lib.inb_free(data[0], ffi.NULL))
    assert_refused(lib.inb_device_of(found, found), "MEMORY_KIND", "knows no memory")


@pytest.mark.backends("sim")
@pytest.mark.parametrize("blocks", [False, True])
def test_the_default_stream_waits_only_for_a_blocking_one(backend, blocks):
    """The simulator runs work as late as it may."""
    stream, is_idle = ffi.new("void **"), ffi.new("int32_t *")
    check((lib.inb_stream_create_blocking if blocks else lib.inb_stream_create)(0, stream))
    address = backend.allocate(64)
    check(lib.inb_copy(pointer(address), pointer(address + 32), 32, stream[0]))
    check(lib.inb_stream_is_idle(0, stream[0], is_idle))
    assert not is_idle[0]
    check(lib.inb_stream_wait(0, ffi.NULL))
    check(lib.inb_stream_is_idle(0, stream[0], is_idle))
    assert is_idle[0] == blocks
    check(lib.inb_stream_destroy(stream[0]))


def test_running_out_of_memory_is_not_remembered(backend):
    assert_refused(lib.inb_allocate(0, 2**46, ffi.new("void **")), "OUT_OF_MEMORY", "out of memory")
    assert backend.allocate(16) != 0


def test_a_device_that_does_not_exist():
    count, result = ffi.new("int32_t *"), ffi.new("void **")
    check(lib.inb_device_count(count))
    for device in (-1, count[0]):
        refusal = "INVALID_ARGUMENT", f"device is {device}"
        assert_refused(lib.inb_allocate(device, 16, result), *refusal)
        assert_refused(lib.inb_stream_create(device, result), *refusal)
        assert_refused(lib.inb_stream_wait(device, ffi.NULL), *refusal)
        assert_refused(lib.inb_preload(device), *refusal)


def test_null_results_and_default_streams_are_refused():
    assert_refused(lib.inb_allocate(0, 16, ffi.NULL), "NULL_POINTER", "out_data")
    assert_refused(lib.inb_stream_create(0, ffi.NULL), "NULL_POINTER", "out_stream")
    assert_refused(lib.inb_stream_is_idle(0, ffi.NULL, ffi.NULL), "NULL_POINTER", "out_is_idle")
    assert_refused(lib.inb_device_of(ffi.NULL, ffi.NULL), "NULL_POINTER", "out_device")
    assert_refused(lib.inb_device_count(ffi.NULL), "NULL_POINTER", "out_count")
    assert_refused(lib.inb_stream_destroy(ffi.NULL), "INVALID_ARGUMENT", "default stream")


def test_operators_work_after_preload_and_trim(run):
    check(lib.inb_preload(0))
    before = run(NMS, NMS.example(), scratch=None)
    check(lib.inb_trim())
    assert_same(run(NMS, NMS.example(), scratch=None), before)
