"""Inputs that take each operator down all of its routes, and new data of the same shapes."""

import functools
import itertools

import numpy as np
import pytest

from harness.invocation import run_on_cpu
from harness.operators import OPERATORS


def _per_item(operator, arguments):
    """The inputs that have a row for each item."""
    present = [name for name in operator.inputs if arguments.get(name) is not None]
    return [name for name in present if len(arguments[name]) == len(arguments[operator.items])]


def _repeated(operator):
    """The example many times over: heaps of duplicate boxes, and crowded cells and voxels."""
    arguments = operator.example()
    for name in _per_item(operator, arguments):
        arguments[name] = arguments[name].take(np.arange(operator.repeats), axis=0, mode="wrap")
    return arguments


def cases_of(operator):
    """Functions that make arguments, by name. The first is small and the others are large."""
    generic = {"small": operator.example, "repeated": functools.partial(_repeated, operator)}
    return generic | operator.routes


def each_case(operators=OPERATORS):
    cases = [
        pytest.param(operator, make, id=f"{operator.name}-{name}")
        for operator in operators
        for name, make in cases_of(operator).items()
    ]
    return pytest.mark.parametrize(("operator", "make_arguments"), cases)


def shuffled(operator, arguments, seed):
    rng = np.random.default_rng(seed)
    return arguments | {
        name: rng.permutation(arguments[name]) for name in _per_item(operator, arguments)
    }


def _resampled(operator, arguments, seed):
    """As many rows, drawn from the first few."""
    rng = np.random.default_rng(seed)
    return arguments | {
        name: rng.choice(arguments[name][:20], len(arguments[name]))
        for name in _per_item(operator, arguments)
    }


def old_and_new(operator, arguments):
    """Two (arguments, expected) pairs. The answer to one cannot pass for that to the other."""
    new = run_on_cpu(operator, arguments)
    # Shuffling a few rows often leaves them as they were, and some results ignore the rows' order.
    for change, seed in itertools.product((shuffled, _resampled), range(1, 9)):
        others = change(operator, arguments, seed)
        old = run_on_cpu(operator, others)
        if any(not np.array_equal(old[name], new[name]) for name in new):
            return (others, old), (arguments, new)
    raise AssertionError("the answers are equal")


def set_inputs(invocation, arguments):
    """Changes the values that the invocation's next `reset` uploads."""
    for name in invocation.operator.inputs:
        if mirror := invocation.mirrors.get(name):
            mirror.elements(mirror.initial)[...] = arguments[name]
