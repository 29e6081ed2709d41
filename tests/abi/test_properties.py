"""Random arguments, in random views, called in a random way, give the documented result."""

import functools

import numpy as np
import pytest

from harness import backends
from harness.backends import per_backend
from harness.invocation import assert_same, run, run_on_cpu
from harness.layouts import any_layout, packed
from harness.operators import OPERATORS, name_of

EDGE_SEEDS = range(per_backend(cpu=3, sim=1, gpu=1))
SMALL_SEEDS = range(per_backend(cpu=100, sim=12, gpu=25))
each_kind_of_value = pytest.mark.parametrize("hostile", [False, True], ids=["plain", "hostile"])


def sizes_of(operator):
    return sorted({0, 1, 2, *(edge + step for edge in operator.edges for step in (-1, 0, 1))})


def any_input_view(values, rng):
    view = any_layout(values, rng)
    if view.size and rng.random() < 0.1:
        axis = rng.integers(view.ndim)
        return np.broadcast_to(view[(slice(None),) * axis + (slice(1),)], view.shape)
    return view


def any_way_to_call(operator, rng):
    optional = [output.name for output in operator.outputs if output.name in operator.optional]
    return {
        "layout": functools.partial(any_layout, rng=rng),
        "index": (np.int32, np.int64)[rng.integers(2)],
        "count_on_host": rng.random() < 0.5,
        "scratch": rng.choice([None, None, 0x00, 0xFF, int(rng.integers(256))]),
        "omit": [name for name in optional if rng.random() < 0.2],
        # Without guard bytes, the simulator and compute-sanitizer see stray reads too.
        "guard": int(rng.choice([0, 256])),
        # An unbounded output has the room that the arguments give it.
        "allocates": rng.random() < 0.3 and not operator.unbounded,
    }


def assert_documented_result(backend, operator, size, hostile, rng):
    arguments = operator.generate(size, rng)
    if hostile:
        operator.spoil(arguments, rng)
    given = [name for name in operator.inputs if arguments[name] is not None]
    views = {name: any_input_view(arguments[name], rng) for name in given}
    copies = arguments | {name: packed(view) for name, view in views.items()}

    of_copies = run_on_cpu(operator, copies)
    # The simulator's cases are among the CPU backend's, which makes this very comparison.
    if backends.NAME != "sim":
        with np.errstate(all="ignore"):
            expected = operator.reference(copies)
        assert expected.keys() == of_copies.keys()
        operator.compare(of_copies, expected)
    assert_same(
        of_copies, run(backend, operator, arguments | views, **any_way_to_call(operator, rng))
    )


@each_kind_of_value
@pytest.mark.parametrize("seed", EDGE_SEEDS)
@pytest.mark.parametrize(
    ("operator", "size"),
    [(operator, size) for operator in OPERATORS for size in sizes_of(operator)],
    ids=name_of,
)
def test_around_each_edge(backend, operator, size, seed, hostile):
    rng = np.random.default_rng([seed, size, hostile, *operator.name.encode()])
    assert_documented_result(backend, operator, size, hostile, rng)


@each_kind_of_value
@pytest.mark.parametrize("seed", SMALL_SEEDS)
@pytest.mark.parametrize("operator", OPERATORS, ids=name_of)
def test_any_small_size(backend, operator, seed, hostile):
    rng = np.random.default_rng([seed, hostile, *operator.name.encode()])
    assert_documented_result(backend, operator, int(2 ** rng.uniform(0, 9)), hostile, rng)
