"""Any view gives the result of a packed copy."""

import numpy as np
import pytest

from harness.invocation import assert_same, run_on_cpu
from harness.layouts import LAYOUTS, packed
from harness.operators import OPERATORS, name_of
from harness.operators.image import RESIZE
from harness.operators.scatter import SCATTER

pytestmark = pytest.mark.parametrize(
    ("operator", "changes"),
    [
        *(pytest.param(operator, {}, id=operator.name) for operator in OPERATORS),
        pytest.param(SCATTER, {"coords": np.arange(300).reshape(150, 2) % 6}, id="scatter_i64"),
        pytest.param(
            RESIZE,
            {"image": np.sin(np.arange(840, dtype="f")).reshape(2, 7, 15, 4)},
            id="resize_f32",
        ),
    ],
)


def rearranged(operator, arguments, layout):
    return arguments | {name: layout(arguments[name]) for name in operator.inputs}


@pytest.mark.parametrize("layout", LAYOUTS, ids=name_of)
def test_input_views(run, operator, changes, layout):
    arguments = operator.example() | changes
    result = run(operator, rearranged(operator, arguments, layout))
    assert_same(result, run_on_cpu(operator, arguments))


@pytest.mark.parametrize("layout", LAYOUTS, ids=name_of)
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_output_views(run, operator, changes, layout, index):
    arguments = operator.example() | changes
    result = run(operator, arguments, layout=layout, index=index)
    assert_same(result, run_on_cpu(operator, arguments))


@pytest.mark.parametrize("layout", LAYOUTS, ids=name_of)
def test_views_that_end_with_their_allocation(run, operator, changes, layout):
    """Without guard bytes, the simulator and compute-sanitizer see stray reads too."""
    arguments = operator.example() | changes
    result = run(operator, rearranged(operator, arguments, layout), layout=layout, guard=0)
    assert_same(result, run_on_cpu(operator, arguments))


def test_each_input_broadcast_along_each_axis(run, operator, changes):
    arguments = operator.example() | changes
    for name in operator.inputs:
        values = arguments[name]
        for axis in range(values.ndim):
            view = np.broadcast_to(values.take([1], axis), values.shape)
            expected = run_on_cpu(operator, arguments | {name: packed(view)})
            assert_same(run(operator, arguments | {name: view}), expected)
