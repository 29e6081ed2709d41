"""The simulator catches what it claims to. Run with SIM_ENV from sim.mk in the environment."""

import ctypes
import os
import struct
import subprocess
import sys
import threading
from ctypes import byref, c_size_t, c_uint, c_void_p

import pytest

INVALID_VALUE, OUT_OF_MEMORY, NOT_INITIALIZED, NO_DEVICE = 1, 2, 3, 100
INVALID_IMAGE, NOT_READY, CONTEXT_IS_DESTROYED = 200, 600, 709
FATBIN = struct.pack("<I", 0xBA55ED50)
BLOCKS, THREADS = 3, 128
COUNT = BLOCKS * THREADS
SEVENS = [7] * COUNT
EXPECTED = {
    "global_overrun": SEVENS,
    "shared_overrun": SEVENS,
    "shared_pointer_overrun": SEVENS,
    "dynamic_overrun_in_grid": list(range(COUNT)),
    "missing_wait": list(range(COUNT)),
    "early_copy": SEVENS,
    "unguarded_instruction": SEVENS,
    "unset_shared": SEVENS,
    "stack_overflow": SEVENS,
    "misaligned_vector": SEVENS,
    "missing_barrier": [i ^ (THREADS - 1) for i in range(COUNT)],
    "missing_grid_barrier": list(reversed(range(COUNT))),
    "divergent_barrier": SEVENS,
    "divergent_grid_barrier": SEVENS,
    "endless_wait_in_grid": SEVENS,
    "divergent_warp": [(i % 32 + 1) // 2 for i in range(COUNT)],
}

STATIC_SHARED_BYTES, MAX_DYNAMIC_SHARED_BYTES, MULTIPROCESSOR_COUNT = 1, 8, 16
# Multiprocessors, the KiB of shared memory that a block can have, and how many small blocks one
# multiprocessor holds.
PROFILES = {
    "hopper": (3, 227, 16),
    "gtx1080": (20, 48, 16),
    "t4": (40, 64, 8),
    "rtx4090": (128, 99, 12),
    "rtxpro6000": (188, 99, 12),
}


class Gpu:
    """A context of its own, with the planted kernels loaded."""

    def __init__(self, device=0):
        self.cuda = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        # The planted barrier needs every block.
        self.cuda.inb_sim_set_crowding(0)
        self.context = self.create("cuCtxCreate_v2", 0, device)
        self.module = self.create("cuModuleLoadData", FATBIN)

    def call(self, name, *arguments):
        assert getattr(self.cuda, name)(*arguments) == 0, name

    def create(self, name, *arguments):
        handle = c_void_p()
        self.call(name, byref(handle), *arguments)
        return handle

    def allocate(self, count=COUNT):
        return self.create("cuMemAlloc_v2", c_size_t(4 * count))

    def wait(self, stream=None):
        self.call("cuStreamSynchronize", stream)

    def read(self, data, count=COUNT, stream=None):
        values = (c_uint * count)()
        self.call("cuMemcpyAsync", values, data, c_size_t(4 * count), stream)
        return list(values)

    def function(self, kernel):
        return self.create("cuModuleGetFunction", self.module, f"planted_{kernel}".encode())

    def launch(
        self,
        kernel,
        data,
        bug=0,
        blocks=BLOCKS,
        threads=THREADS,
        stream=None,
        shared=4 * THREADS,
    ):
        function = self.function(kernel)
        parameters = ctypes.create_string_buffer(struct.pack("PI", data.value, bug), 16)
        arguments = (c_void_p * 1)(ctypes.addressof(parameters))
        shape = c_uint(blocks), 1, 1, threads, 1, 1
        return self.cuda.cuLaunchKernel(function, *shape, shared, stream, arguments, None)

    def run(self, kernel, bug=0):
        data = self.allocate()
        assert self.launch(kernel, data, bug) == 0
        return self.read(data)


@pytest.fixture
def gpu():
    gpu = Gpu()
    yield gpu
    gpu.cuda.inb_sim_set_garbage(-1)
    gpu.call("cuCtxDestroy_v2", gpu.context)


def in_subprocess(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", f"from test_simulator import *\n{code}"],
        cwd=os.path.dirname(__file__),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def assert_dies(code, message, **environment):
    result = in_subprocess(code, **environment)
    assert result.returncode != 0
    assert message in result.stderr


@pytest.mark.parametrize("kernel", EXPECTED)
def test_correct_kernel_passes(gpu, kernel):
    assert gpu.run(kernel) == EXPECTED[kernel]


@pytest.mark.parametrize(
    "kernel",
    ["missing_barrier", "missing_grid_barrier", "unset_shared", "missing_wait", "early_copy"],
)
def test_planted_bug_changes_the_answer(gpu, kernel):
    assert gpu.run(kernel, bug=1) != EXPECTED[kernel]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("global_overrun", "AddressSanitizer: use-after-poison"),
        ("shared_overrun", "index 128 out of bounds"),
        ("shared_pointer_overrun", "AddressSanitizer: use-after-poison"),
        ("dynamic_overrun_in_grid", "AddressSanitizer: use-after-poison"),
        ("stack_overflow", "a stack overflowed"),
        ("misaligned_vector", "misaligned address"),
        ("divergent_barrier", "divergent barrier: only 127 of 128 threads"),
        ("divergent_grid_barrier", "endless wait"),
        ("endless_wait_in_grid", "endless wait"),
        ("divergent_warp", "divergent warp"),
    ],
)
def test_planted_bug_is_fatal(kernel, message):
    assert_dies(f"Gpu().run({kernel!r}, bug=1)", message)


def test_an_instruction_that_the_gpu_lacks_is_fatal():
    code = "Gpu().run('unguarded_instruction', bug=1)"
    assert_dies(code, "__reduce_max_sync needs sm_80", INBOUNDS_SIM_GPU="t4")


MISUSES = {
    "function of another context": (
        "Gpu(); gpu.launch('global_overrun', data)",
        "simulated driver: kernel planted_global_overrun is not of the current context",
    ),
    "stream of another context": (
        "s = gpu.create('cuStreamCreate', 1); Gpu().launch('global_overrun', data, stream=s)",
        "simulated driver: the stream for kernel planted_global_overrun is not of the current",
    ),
    "memory of another device": (
        "other = Gpu(1); other.launch('global_overrun', data); other.read(data)",
        "is memory of device 0",
    ),
    "device memory read by the host": (
        "c_uint.from_address(data.value).value",
        "is memory of device 0",
    ),
    "memory freed earlier in the stream": (
        "gpu.call('cuMemFreeAsync', data, None); gpu.launch('global_overrun', data); gpu.wait()",
        "AddressSanitizer: use-after-poison",
    ),
    "grid barrier of more blocks than fit the device": (
        "gpu.launch('divergent_grid_barrier', data, blocks=4); gpu.read(data)",
        "endless wait",
    ),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_misuse_is_fatal(misuse):
    code, message = MISUSES[misuse]
    assert_dies(f"gpu = Gpu(); data = gpu.allocate(); {code}", message)


def test_the_seed_decides_the_schedule():
    code = "gpu = Gpu(); gpu.cuda.inb_sim_set_garbage(0); print(gpu.run('missing_barrier', bug=1))"
    first, again, other = (in_subprocess(code, INBOUNDS_SIM_SEED=seed).stdout for seed in "556")
    assert first == again != other


def test_work_waits_until_its_own_stream_is_synchronised(gpu):
    data, stream = gpu.allocate(), gpu.create("cuStreamCreate", 1)
    assert gpu.launch("global_overrun", data, stream=stream) == 0
    assert gpu.read(data) != SEVENS
    assert gpu.cuda.cuStreamQuery(stream) == NOT_READY
    assert gpu.cuda.inb_sim_queued_operations(stream) == 1
    gpu.wait(stream)
    assert gpu.cuda.cuStreamQuery(stream) == 0
    assert gpu.read(data) == SEVENS


def test_blocking_streams_are_ordered_with_the_legacy_one(gpu):
    data, stream = gpu.allocate(), gpu.create("cuStreamCreate", 0)
    assert gpu.launch("missing_barrier", data, stream=stream) == 0
    assert gpu.launch("global_overrun", data) == 0
    assert gpu.read(data, stream=stream) == SEVENS


def test_a_copy_from_pageable_memory_is_staged(gpu):
    data, source = gpu.allocate(1), c_uint(5)
    gpu.call("cuMemcpyAsync", data, byref(source), c_size_t(4), None)
    source.value = 6
    assert gpu.read(data, 1) == [5]


def test_allocations_hold_garbage(gpu):
    assert len(set(gpu.read(gpu.allocate()))) > COUNT // 2
    gpu.cuda.inb_sim_set_garbage(0xAB)
    assert gpu.read(gpu.allocate()) == [0xABABABAB] * COUNT


def test_address_space_is_reused_after_a_quarantine(gpu):
    addresses = []
    for _ in range(1000):
        data = gpu.allocate()
        addresses.append(data.value)
        gpu.call("cuMemFree_v2", data)
    assert len(set(addresses[:50])) == 50
    assert len(set(addresses)) < 200
    assert all(address % 256 == 0 for address in addresses)


def test_huge_allocations_work_up_to_the_memory_size(gpu):
    count = 2**31 + 1
    end = c_void_p(gpu.allocate(count).value + 4 * (count - COUNT))
    assert gpu.launch("global_overrun", end) == 0
    assert gpu.read(end) == SEVENS
    assert gpu.cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(2**40)) == OUT_OF_MEMORY


def test_launch_limits(gpu):
    data, launches = gpu.allocate(), gpu.cuda.inb_sim_launch_count()
    for shape in [{"blocks": 0}, {"blocks": 2**31}, {"threads": 0}, {"threads": THREADS + 1}]:
        assert gpu.launch("global_overrun", data, **shape) == INVALID_VALUE
    assert gpu.launch("oversized_parameters", data) == INVALID_VALUE
    assert gpu.cuda.inb_sim_launch_count() == launches


def meet_the_limits(multiprocessors, shared_kib, resident):
    gpu = Gpu()
    data, function = gpu.allocate(), gpu.function("many_blocks")
    static = gpu.create("cuFuncGetAttribute", STATIC_SHARED_BYTES, function).value
    unasked, most = (48 << 10) - static, (shared_kib << 10) - static

    def launch(**how):
        return gpu.launch("many_blocks", data, **how)

    def opt_in(size):
        return gpu.cuda.cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, size)

    assert [launch(shared=unasked + more) for more in (0, 1)] == [0, INVALID_VALUE]
    assert [opt_in(most + more) for more in (0, 1)] == [0, INVALID_VALUE]
    assert [launch(shared=most + more) for more in (0, 1)] == [0, INVALID_VALUE]
    # Two blocks that have all the shared memory they can fit only in a Pascal multiprocessor.
    for shared, blocks in [(0, resident), (most, 2 if shared_kib == 48 else 1)]:
        assert launch(shared=shared) == 0
        assert gpu.cuda.inb_sim_resident_blocks() == blocks
    assert gpu.create("cuDeviceGetAttribute", MULTIPROCESSOR_COUNT, 0).value == multiprocessors


@pytest.mark.parametrize("profile", PROFILES)
def test_the_limits_of_each_profile(profile):
    result = in_subprocess(f"meet_the_limits(*{PROFILES[profile]})", INBOUNDS_SIM_GPU=profile)
    assert result.returncode == 0, result.stderr


def multiply_tiles():
    from rig.tiled_product import check_products

    Gpu()
    check_products(FATBIN)


@pytest.mark.parametrize("profile", ["gtx1080", "t4", "hopper"])
def test_a_tiled_product_by_each_kind_of_matrix_instruction(profile):
    path = os.pathsep.join(sys.path)
    result = in_subprocess("multiply_tiles()", INBOUNDS_SIM_GPU=profile, PYTHONPATH=path)
    assert result.returncode == 0, result.stderr


def test_an_image_must_be_a_fatbin(gpu):
    assert gpu.cuda.cuModuleLoadData(byref(c_void_p()), b"not a fatbin") == INVALID_IMAGE


def test_each_thread_has_its_own_current_context(gpu):
    seen = []
    thread = threading.Thread(target=lambda: seen.append(gpu.create("cuCtxGetCurrent").value))
    thread.start()
    thread.join()
    assert seen == [None]
    assert gpu.create("cuCtxGetCurrent").value == gpu.context.value


def test_only_the_chosen_call_fails(gpu):
    calls = gpu.cuda.inb_sim_call_count()
    gpu.cuda.inb_sim_fail_call(ctypes.c_longlong(2), 719)
    assert [gpu.cuda.cuStreamSynchronize(None) for _ in range(3)] == [0, 719, 0]
    assert gpu.cuda.inb_sim_call_count() == calls + 3


def reset_primary_context():
    gpu, before, after = Gpu(), c_size_t(), c_size_t()
    primary = gpu.create("cuDevicePrimaryCtxRetain", 0)
    gpu.call("cuCtxSetCurrent", primary)
    gpu.call("cuCtxGetId", primary, byref(before))
    gpu.allocate()
    assert gpu.cuda.inb_sim_live_allocations() == 1
    gpu.call("cuDevicePrimaryCtxReset_v2", 0)
    assert gpu.cuda.inb_sim_live_allocations() == 0
    assert gpu.cuda.cuCtxGetId(primary, byref(after)) == CONTEXT_IS_DESTROYED
    assert gpu.create("cuDevicePrimaryCtxRetain", 0).value == primary.value
    gpu.call("cuCtxGetId", primary, byref(after))
    assert after.value != before.value


def initialise_then_fork():
    cuda, count = ctypes.CDLL("libcuda.so.1"), byref(c_uint())
    assert cuda.cuDeviceGetCount(count) == NOT_INITIALIZED
    assert not cuda.inb_sim_init_was_called()
    assert cuda.cuInit(0) == cuda.cuDeviceGetCount(count) == 0
    assert cuda.inb_sim_init_was_called()
    if os.fork() == 0:
        os._exit(cuda.cuInit(0) and cuda.cuDeviceGetCount(count))
    assert os.waitstatus_to_exitcode(os.wait()[1]) == NOT_INITIALIZED


@pytest.mark.parametrize("scenario", [reset_primary_context, initialise_then_fork])
def test_scenario_in_a_fresh_process(scenario):
    result = in_subprocess(f"{scenario.__name__}()")
    assert result.returncode == 0, result.stderr


def test_devices_can_be_hidden():
    result = in_subprocess("print(ctypes.CDLL('libcuda.so.1').cuInit(0))", CUDA_VISIBLE_DEVICES="")
    assert int(result.stdout) == NO_DEVICE
