"""One call of an operator, with every byte around it watched."""

import contextlib
import functools

import numpy as np

from .backends import Host
from .layouts import misaligned, packed
from .library import assert_refused, check, ffi, lib, sized
from .mirror import GUARD_BYTES, INPUT_POISON, OUTPUT_POISON, Mirror


class Invocation(contextlib.ExitStack):
    """Mirrors the arguments and makes poisoned outputs of exactly the queried size.

    `arguments` holds inputs and option fields by name. `layout` arranges each output, and `index`
    is the dtype of indices. `scratch` is the byte that fills a caller's workspace, or None for the
    pool. `omit` names optional outputs, or "warnings", to leave out. With `allocates`, the library
    asks for the outputs that have a count. Tests may change `tensors`, `options` and `call` before
    `submit`; `describe` sets them right again.
    """

    def __init__(
        self,
        backend,
        operator,
        arguments,
        *,
        layout=packed,
        index=np.int64,
        count_on_host=False,
        scratch=None,
        omit=(),
        guard=GUARD_BYTES,
        allocates=False,
    ):
        super().__init__()
        self.backend, self.guard = backend, guard
        self.operator, self.arguments = operator, arguments
        self.mirrors, self.to_allocate = {}, []
        count_on_host |= allocates
        for name in operator.inputs:
            if arguments.get(name) is not None:
                self.place(name, arguments[name], INPUT_POISON, with_values=True)
        self.describe()

        capacities, workspace_bytes = self.query() if operator.has_query else ([], 0)
        for output in operator.outputs:
            if output.name not in omit:
                dtype = output.dtype_for(arguments, index)
                shape = output.shape(arguments, capacities)
                if allocates and output.rows:
                    self.to_allocate.append((output.name, dtype))
                    shape = [0, *shape[1:]]
                self.place(output.name, layout(np.zeros(shape, dtype)))
        if operator.counts:
            count = layout(np.zeros(operator.counts, np.int64))
            self.place("count", count, backend=Host() if count_on_host else backend)
        if "warnings" not in omit:
            self.place("warnings", np.zeros(1, np.int32), with_values=True)
        if scratch is not None and workspace_bytes:
            # One byte past an aligned address wastes the most on alignment.
            self.place("workspace", misaligned(np.zeros(workspace_bytes, np.uint8)), scratch)
        self.describe()

    def place(self, name, view, poison=OUTPUT_POISON, *, with_values=False, backend=None):
        backend = backend or self.backend
        mirror = Mirror(backend, view, poison, with_values=with_values, guard=self.guard)
        self.callback(mirror.free)
        self.mirrors[name] = mirror

    def describe(self):
        self.tensors = {name: mirror.describe() for name, mirror in self.mirrors.items()}
        struct = f"inb_{self.operator.options_of or self.operator.name}_options"
        fields = {name for name, _ in ffi.typeof(struct).fields} & self.arguments.keys()
        self.options = sized(struct, **{name: self.arguments[name] for name in fields})
        self.call = sized("inb_call", stream=self.backend.stream)
        self.call.warnings = self.tensors.get("warnings", ffi.NULL)
        if workspace := self.tensors.pop("workspace", None):
            self.call.workspace, self.call.workspace_bytes = workspace.data, workspace.shape[0]
        if self.to_allocate:
            self.allocator = ffi.callback("inb_output_allocator", self._allocate, error=-1)
            self.call.allocate_outputs = self.allocator

    def _allocate(self, _, outputs, count):
        for output, (name, dtype) in zip(outputs[0:count], self.to_allocate, strict=True):
            self.place(name, np.zeros(list(output.shape)[: output.rank], dtype))
            output.data = self.mirrors[name].describe().data
        return lib.INB_OK

    def _pointers(self, names):
        return [self.tensors.get(name, ffi.NULL) for name in names]

    def bind_query(self):
        """The query, waiting for its result pointers."""
        function = getattr(lib, f"inb_{self.operator.name}_query")
        return functools.partial(function, *self._pointers(self.operator.inputs), self.options)

    def query(self):
        capacities = [ffi.new("int64_t *", -1) for _ in range(self.operator.capacities)]
        workspace_bytes = ffi.new("size_t *", 1)
        check(self.bind_query()(*capacities, workspace_bytes))
        return [capacity[0] for capacity in capacities], workspace_bytes[0]

    def submit(self):
        operator = self.operator
        inputs = self._pointers(operator.inputs)
        outputs = self._pointers(output.name for output in operator.outputs)
        count = self._pointers(["count"] if operator.counts else [])
        function = getattr(lib, f"inb_{operator.name}")
        return function(*inputs, self.options, *outputs, *count, self.call)

    def reset(self):
        for mirror in self.mirrors.values():
            mirror.reset()

    def assert_nothing_written(self):
        for name, mirror in self.mirrors.items():
            mirror.collect(name, 0)

    def result(self):
        """The outputs cut to their counts, and the warnings. Fails if anything else changed."""
        unread, result = dict(self.mirrors), {}
        counts = unread.pop("count").collect("count", None) if "count" in unread else None
        for output in self.operator.outputs:
            if mirror := unread.pop(output.name, None):
                rows = output.rows(counts) if output.rows else len(mirror.view)
                assert rows == len(mirror.view) or not self.to_allocate, f"count is {counts}"
                rows = min(rows, len(mirror.view)) if self.operator.unbounded else rows
                assert 0 <= rows <= len(mirror.view), f"count is {counts}"
                result[output.name] = mirror.collect(output.name, rows)
        if mirror := unread.pop("warnings", None):
            result["warnings"] = mirror.collect("warnings", None)[0]
        for name, mirror in unread.items():
            mirror.collect(name, None if name == "workspace" else 0)
        return result

    def run(self):
        check(self.submit())
        return self.result()


def bits(values):
    """Floats as integers, with every NaN alike."""
    values = np.asarray(values)
    if values.dtype.kind in "iub":
        return values
    nan = np.array(np.nan, values.dtype)
    return np.where(np.isnan(values), nan, values).view(f"i{values.itemsize}")


def assert_same(actual, expected):
    """Every entry of `expected` is in `actual`, bit for bit."""
    for name, values in expected.items():
        got, wanted = bits(actual[name]), bits(values)
        if not np.array_equal(got, wanted):
            assert got.shape == wanted.shape, name
            np.testing.assert_array_equal(got, wanted, err_msg=f"the bits of {name}")


def assert_equal(actual, expected):
    """As `assert_same`, but a zero may have either sign."""
    for name, values in expected.items():
        np.testing.assert_array_equal(np.float64(actual[name]), np.float64(values), name)


def run_on_cpu(operator, arguments, **how):
    with Invocation(Host(), operator, arguments, **how) as invocation:
        return invocation.run()


def run(backend, operator, arguments, **how):
    """Runs an operator once. A device's result must also be that of the CPU path."""
    with Invocation(backend, operator, arguments, **how) as invocation:
        result = invocation.run()
    if backend.memory == lib.INB_DEVICE:
        assert_same(result, run_on_cpu(operator, arguments, **how))
    return result


def assert_refuses(backend, operator, arguments, status, message, **how):
    with Invocation(backend, operator, arguments, **how) as invocation:
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
