"""The simulated driver, as the library's caller sees it."""

import contextlib

import cffi

from .library import HEADER, address_of, pointer

MOST_RECORDED_CALLS = 10_000


class Simulator:
    def __init__(self):
        self.ffi = cffi.FFI()
        self.ffi.cdef((HEADER.parents[1] / "tests" / "sim" / "controls.h").read_text())
        self.ffi.cdef("""
            int cuCtxGetCurrent(uintptr_t *context);
            int cuCtxPushCurrent_v2(uintptr_t context);
            int cuCtxPopCurrent_v2(uintptr_t *context);
            int cuDevicePrimaryCtxRetain(uintptr_t *context, int device);
            int cuDevicePrimaryCtxRelease_v2(int device);
        """)
        self.driver = self.ffi.dlopen("libcuda.so.1")

    def _context_from(self, function, *arguments):
        context = self.ffi.new("uintptr_t *")
        assert function(context, *arguments) == 0
        return context[0]

    def current_context(self):
        return self._context_from(self.driver.cuCtxGetCurrent)

    @contextlib.contextmanager
    def current_device(self, device):
        """Makes a device current, or none, and checks that the context stack ends as it began."""
        assert self.current_context() == 0
        if device is None:
            yield
        else:
            context = self._context_from(self.driver.cuDevicePrimaryCtxRetain, device)
            assert self.driver.cuCtxPushCurrent_v2(context) == 0
            try:
                yield
            finally:
                popped = self._context_from(self.driver.cuCtxPopCurrent_v2)
                assert self.driver.cuDevicePrimaryCtxRelease_v2(device) == 0
            assert popped == context
        assert self.current_context() == 0

    def queued_operations(self, stream):
        return self.driver.inb_sim_queued_operations(self.ffi.cast("void *", address_of(stream)))

    def launches(self):
        return self.driver.inb_sim_launch_count()

    def live_resources(self):
        kinds = ("allocations", "modules", "pools", "streams", "primary_references")
        return {kind: getattr(self.driver, f"inb_sim_live_{kind}")() for kind in kinds}

    def failed_entry_point(self):
        return self.ffi.string(self.driver.inb_sim_failed_entry_point()).decode()

    def calls_made_by(self, function):
        """The entry points that it calls, in order, apart from those that never fail."""
        names = self.ffi.new("char *[]", MOST_RECORDED_CALLS)
        self.driver.inb_sim_record_calls(names, len(names))
        try:
            function()
        finally:
            self.driver.inb_sim_record_calls(names, 0)
        assert not names[len(names) - 1], "too many calls to record"
        return [self.ffi.string(name).decode() for name in names if name]

    @contextlib.contextmanager
    def mapped_by_hand(self, tensor, size, chunks):
        """Moves a packed tensor of `size` bytes so that it ends with the last of the chunks, and
        starts in the first."""
        chunk_bytes = -(-size // len(chunks))
        start = self.driver.inb_sim_map_by_hand(0, chunk_bytes, chunks.encode())
        address = address_of(start) + chunk_bytes * len(chunks) - size
        tensor.data, tensor.storage, tensor.storage_bytes = pointer(address), pointer(0), 0
        try:
            yield address
        finally:
            self.driver.inb_sim_unmap(start)

    @contextlib.contextmanager
    def capturing(self, stream):
        """Fails if the body breaks the capture."""
        self.driver.inb_sim_begin_capture(stream)
        try:
            yield
        finally:
            intact = self.driver.inb_sim_end_capture(stream)
        assert intact, "the capture was broken"
