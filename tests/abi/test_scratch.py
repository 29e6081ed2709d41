"""Each operator's scratch grows linearly, and is what the manual says. Queries need no device."""

import numpy as np
import pytest

from harness.library import HEADER, check, descriptor, ffi, lib, sized
from harness.operators import MODULES, OPERATORS

pytestmark = pytest.mark.backends("cpu")
SIZES = 1_000, 100_000, 10_000_000
ADDRESS = 1 << 40


def tensor(dtype, *shape):
    return descriptor(ADDRESS, np.dtype(dtype), lib.INB_DEVICE, shape, [0] * len(shape))


def work(n):
    """Each row of the table: the operator, what N counts, the inputs, and the options."""
    modules = [module for module in MODULES if hasattr(module, "scratch_rows")]
    return [row for module in modules for row in module.scratch_rows(n, tensor)]


def scratch_bytes(name, _, inputs, fields):
    operator = next(operator for operator in OPERATORS if operator.name == name)
    options = sized(f"inb_{operator.options_of or name}_options", **fields)
    tensors, result = [inputs.get(key, ffi.NULL) for key in operator.inputs], ffi.new("size_t *")
    capacities = [ffi.NULL] * operator.capacities
    check(getattr(lib, f"inb_{name}_query")(*tensors, options, *capacities, result))
    return result[0]


def rows():
    return [(*same[0][:2], [scratch_bytes(*w) for w in same]) for same in zip(*map(work, SIZES))]


def test_every_operator_with_scratch_has_a_row():
    assert {row[0] for row in rows()} == {op.name for op in OPERATORS if op.has_query}


def test_scratch_grows_no_faster_than_the_input():
    for name, _, (_, medium, large) in rows():
        assert 0 < large / SIZES[2] <= 1.5 * medium / SIZES[1], name


def test_the_manual_has_these_sizes():
    table = "".join(
        f"| `{name}` | {counted} | {' | '.join(f'{size / 1e6:,.2f}' for size in sizes)} |\n"
        for name, counted, sizes in rows()
    )
    assert table in (HEADER.parents[1] / "docs" / "benchmarks.md").read_text(), f"\n{table}"
