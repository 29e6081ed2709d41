"""Segment reductions, and the gradients of those and of scatter."""

import numpy as np
import pytest

from harness.invocation import Invocation, assert_same
from harness.library import assert_refused, lib
from harness.operators import name_of
from harness.operators.scatter import (
    GROUP_POINTS,
    REDUCTIONS,
    SCATTER_BACKWARD,
    SEGMENT_REDUCE,
    SEGMENT_REDUCE_BACKWARD,
    SEGMENT_SELECT,
    scatter_backward_result,
    segment_backward_result,
    segments_result,
)
from harness.values import REALS

NAN, INF, OUT_OF_RANGE = np.nan, np.inf, lib.INB_WARN_OUT_OF_RANGE
each_reduction = pytest.mark.parametrize("reduce", REDUCTIONS)
each_selection = pytest.mark.parametrize("reduce", ["max", "min"])


def column(*values):
    return np.float32(values)[:, None]


def forward(run, values, offsets, reduce, members=None):
    operator = SEGMENT_SELECT if reduce in ("max", "min") else SEGMENT_REDUCE
    lists = {"offsets": np.asarray(offsets), "members": members}
    return run(operator, {"values": values, "reduce": REDUCTIONS[reduce], **lists})


def backward(run, upstream, offsets, reduce, rows, winners=None):
    arguments = {"grad_reduced": upstream, "offsets": np.asarray(offsets), "winners": winners}
    return run(SEGMENT_REDUCE_BACKWARD, arguments | {"reduce": REDUCTIONS[reduce], "rows": rows})


def scatter_gradient(run, features, coords, reduce, upstream):
    """The result and the features' gradient, for upstream(result)."""
    voxels = run(GROUP_POINTS, {"coords": coords})
    result = forward(run, features, voxels["offsets"], reduce, voxels["members"])
    arguments = {"grad_reduced": upstream(result["reduced"]), "reduce": REDUCTIONS[reduce]}
    gradient = run(SCATTER_BACKWARD, voxels | result | arguments)["grad_features"]
    return result["reduced"], gradient


@pytest.mark.parametrize(
    ("reduce", "expected", "gradient"),
    [
        ("sum", [0, 8, 0, 5, 0], [0, 2, 2, 4, 0]),
        ("mean", [0, 4, 0, 5, 0], [0, 1, 1, 4, 0]),
        ("max", [-INF, 6, -INF, 5, -INF], [0, 0, 2, 4, 0]),
        ("min", [INF, 2, INF, 5, INF], [0, 2, 0, 4, 0]),
    ],
)
def test_empty_segments_and_rows_in_none(run, reduce, expected, gradient):
    offsets = [1, 1, 3, 3, 4, 4]
    result = forward(run, column(9, 2, 6, 5, 9), offsets, reduce)
    assert_same(result, {"reduced": column(*expected), "warnings": 0})
    spread = backward(run, column(1, 2, 3, 4, 5), offsets, reduce, 5, result.get("winners"))
    assert_same(spread, {"grad_values": column(*gradient), "warnings": 0})


@each_reduction
@pytest.mark.parametrize(
    ("rows", "segments", "channels"), [(0, 0, 4), (0, 3, 4), (5, 0, 4), (5, 3, 0)]
)
def test_empty_tensors(run, rows, segments, channels, reduce):
    offsets = np.zeros(segments + 1, np.int32)
    result = forward(run, np.ones((rows, channels), np.float32), offsets, reduce)
    nothing = {"max": -INF, "min": INF}.get(reduce, 0)
    assert_same(result, {"reduced": np.full((segments, channels), nothing, np.float32)})
    upstream = np.ones_like(result["reduced"])
    spread = backward(run, upstream, offsets, reduce, rows, result.get("winners"))
    assert_same(spread, {"grad_values": np.zeros((rows, channels), np.float32)})


@each_selection
@pytest.mark.parametrize("size", [3, 70, 1100])
def test_the_first_nan_wins_or_else_the_first_tie(run, size, reduce):
    worst = -INF if reduce == "max" else INF
    values = np.tile(np.float32([NAN, 1, worst, worst, 1]), (size, 1))
    values[size - 2 :, 2], values[size - 2 :, 4] = 7, NAN
    result = forward(run, values, [0, size], reduce)
    assert_same(
        result,
        {
            "reduced": np.float32([[NAN, 1, 7, worst, NAN]]),
            "winners": [[0, 0, size - 2, 0, size - 2]],
        },
    )


@each_selection
def test_the_gradient_of_a_nan_goes_to_it(run, reduce):
    features, coords = np.float32([[1, 1], [NAN, 1], [NAN, 1]]), np.int32([[0], [0], [1]])
    _, gradient = scatter_gradient(run, features, coords, reduce, np.ones_like)
    np.testing.assert_array_equal(gradient, [[0, 1], [1, 0], [1, 1]])


@each_reduction
@pytest.mark.parametrize("points", [0, 4])
def test_no_voxels_give_zero_gradients(run, points, reduce):
    features, coords = np.ones((points, 4), np.float32), np.full((points, 3), -1, np.int32)
    reduced, gradient = scatter_gradient(run, features, coords, reduce, np.ones_like)
    assert reduced.shape == (0, 4)
    np.testing.assert_array_equal(gradient, np.zeros((points, 4)))


@each_reduction
def test_the_gradient_is_the_slope(run, reduce):
    rng = np.random.default_rng(0)
    coords = rng.integers(-1, 2, (200, 2))
    (features, direction), weights = rng.normal(size=(2, 200, 3)), rng.normal(size=(4, 3))

    def loss_and_gradient(step):
        moved = features + step * direction
        reduced, gradient = scatter_gradient(run, moved, coords, reduce, lambda _: weights)
        return (reduced * weights).sum(), gradient

    slope = (loss_and_gradient(1e-6)[0] - loss_and_gradient(-1e-6)[0]) / 2e-6
    assert (loss_and_gradient(0)[1] * direction).sum() == pytest.approx(slope, rel=1e-6)


@each_reduction
@pytest.mark.parametrize("channels", [3, 8])
@pytest.mark.parametrize("dtype", REALS, ids=name_of)
def test_each_type_forward_and_backward(run, dtype, channels, reduce):
    rng = np.random.default_rng(0)
    offsets, code = np.cumsum([7, 1, 32, 0, 33, 1025, 2]), REDUCTIONS[reduce]
    values = rng.integers(-500, 500, (offsets[-1] + 3, channels)).astype(dtype)
    given = {"values": values, "offsets": offsets, "members": None, "reduce": code}
    selects = reduce in ("max", "min")
    # Vectors need i32 winners.
    result = run(SEGMENT_SELECT if selects else SEGMENT_REDUCE, given, index=np.int32)
    assert_same(result, segments_result(given, with_winners=selects))

    upstream = {"grad_reduced": values[:6], "winners": result.get("winners"), "reduce": code}
    given = upstream | {"offsets": offsets, "rows": len(values)}
    assert_same(run(SEGMENT_REDUCE_BACKWARD, given), segment_backward_result(given))
    given = upstream | {"point_to_voxel": np.arange(50) % 7 - 1, "voxel_counts": np.arange(1, 7)}
    assert_same(run(SCATTER_BACKWARD, given), scatter_backward_result(given))


@pytest.mark.parametrize(
    "offsets",
    [[-(2**40), 1, 2**32 + 1], [0, 4, 4], [0, 3, 1]],
    ids=["far_outside", "one_past", "falling"],
)
def test_offsets_that_are_out_of_range_give_nan(run, offsets):
    result = forward(run, column(1, 2, 4), offsets, "sum")
    assert_same(result, {"reduced": column(NAN, NAN), "warnings": OUT_OF_RANGE})
    spread = backward(run, column(10, 20), offsets, "sum", 3)
    assert_same(spread, {"grad_values": column(NAN, NAN, NAN), "warnings": OUT_OF_RANGE})


@pytest.mark.parametrize(("reduce", "expected"), [("sum", 12), ("mean", 3), ("min", 2)])
def test_members_may_repeat_and_one_that_is_no_row_is_nan(run, reduce, expected):
    result = forward(run, column(1, 2, 4), [0, 4, 6, 7], reduce, np.int64([2, 1, 1, 2, 0, -1, 3]))
    assert_same(result, {"reduced": column(expected, NAN, NAN), "warnings": OUT_OF_RANGE})


@pytest.mark.parametrize(("voxel", "warnings"), [(-1, 0), (-2, OUT_OF_RANGE), (2, OUT_OF_RANGE)])
def test_a_point_of_no_voxel_gets_zero_and_one_of_a_missing_voxel_nan(run, voxel, warnings):
    given = {"grad_reduced": column(3, 5), "point_to_voxel": np.int32([1, voxel, 0])}
    result = run(SCATTER_BACKWARD, given | {"reduce": lib.INB_SUM})
    assert_same(
        result, {"grad_features": column(5, NAN if warnings else 0, 3), "warnings": warnings}
    )


def test_a_winner_outside_its_segment_gives_nan(run):
    spread = backward(
        run, column(3, 5, 7), [0, 1, 2, 3], "max", 3, np.int64([[1], [2**32 + 1], [2]])
    )
    assert_same(spread, {"grad_values": column(NAN, NAN, 7), "warnings": OUT_OF_RANGE})


@pytest.mark.parametrize(
    ("operator", "changes", "status", "message"),
    [
        (SEGMENT_SELECT, {"reduce": lib.INB_MEAN}, "INVALID_ARGUMENT", "only INB_MAX and INB_MIN"),
        (SEGMENT_REDUCE, {"reduce": 4}, "INVALID_ARGUMENT", "reduce is 4"),
        (SEGMENT_REDUCE, {"offsets": 0}, "SHAPE", "offsets"),
        (SEGMENT_REDUCE, {"reduced": 4}, "SHAPE", "reduced"),
        (SEGMENT_SELECT, {"winners": 4}, "SHAPE", "winners"),
        (SEGMENT_REDUCE_BACKWARD, {"rows": -1}, "INVALID_ARGUMENT", "rows is -1"),
        (SEGMENT_REDUCE_BACKWARD, {"rows": 149}, "SHAPE", "grad_values"),
        (SEGMENT_REDUCE_BACKWARD, {"offsets": 5}, "SHAPE", "offsets"),
        (SCATTER_BACKWARD, {"voxel_counts": 39}, "SHAPE", "voxel_counts"),
        (SCATTER_BACKWARD, {"winners": 39}, "SHAPE", "winners"),
        (SCATTER_BACKWARD, {"grad_features": 149}, "SHAPE", "grad_features"),
        (SCATTER_BACKWARD, {"reduce": lib.INB_MAX, "winners": None}, "NULL_POINTER", "winners"),
        (
            SCATTER_BACKWARD,
            {"reduce": lib.INB_MEAN, "voxel_counts": None},
            "NULL_POINTER",
            "counts",
        ),
        (GROUP_POINTS, {"point_to_voxel": 149}, "SHAPE", "point_to_voxel"),
    ],
    ids=lambda value: name_of(value) or str(value).replace(" ", ""),
)
def test_refusals(backend, operator, changes, status, message):
    """A change sets an option, sets a tensor's number of rows, or leaves the tensor out."""
    with Invocation(backend, operator, operator.example()) as invocation:
        for name, value in changes.items():
            if value is None:
                del invocation.tensors[name]
            elif name in invocation.tensors:
                invocation.tensors[name].shape[0] = value
            else:
                setattr(invocation.options, name, value)
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
