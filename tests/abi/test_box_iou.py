import numpy as np
import pytest

from harness.backends import on_devices, per_backend
from harness.invocation import Invocation, assert_same
from harness.library import assert_refused, lib
from harness.operators import name_of
from harness.operators.box_iou import (
    BOX_IOU,
    BOX_IOU_ROTATED,
    MODES,
    pairs,
    rotated_boxes,
    upright_boxes,
)

each_mode = pytest.mark.parametrize("mode", MODES, ids=MODES.values())
# Several threads a column, ragged tiles, and several steps a thread.
SHAPES = [(1, 1), (700, 1), (300, 3), (50, 129), (3, 513), (1100, 130)]
PAIRS = per_backend(cpu=300, sim=40, gpu=100)


@np.errstate(all="ignore")
def check(run, operator, arguments):
    result = run(operator, arguments)
    operator.compare(result, operator.reference(arguments))
    return result["out"]


def overlap(run, operator, a, b, **options):
    return run(operator, pairs(np.float32([a]), np.float32([b]), **options))["out"].item()


# Upright boxes


@pytest.mark.parametrize(("rows", "columns"), SHAPES)
def test_upright_shapes(run, rows, columns):
    check(run, BOX_IOU, pairs(*np.split(upright_boxes(rows + columns), [rows])))


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 2 / 18), ({"mode": lib.INB_IOF}, 2 / 8), ({"offset": 1}, 6 / 29)],
)
def test_upright_known_answers(run, options, expected):
    assert overlap(run, BOX_IOU, [0, 0, 4, 2], [2, 1, 6, 4], **options) == np.float32(expected)


@each_mode
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize(
    "values", [(-1, -0.0, 0, 1, 2), (-np.inf, 0, 1, np.inf, np.nan)], ids=["flat", "not_finite"]
)
def test_empty_inverted_and_infinite_boxes(run, values, mode, offset):
    boxes = np.random.default_rng(0).choice(np.float32(values), (240, 4))
    check(run, BOX_IOU, pairs(boxes[:150], boxes[150:], mode=mode, offset=offset))


@each_mode
@pytest.mark.parametrize("exponents", [(-16, 20), (-16, -15), (19, 20), (-75, -55), (50, 70)])
def test_quotients_round_correctly_at_every_scale(run, exponents, mode):
    """The first three are the range in which a GPU divides without checking exponents."""
    rng, count = np.random.default_rng(0), per_backend(cpu=100, sim=50, gpu=1500)
    ends = 2 ** rng.uniform(*exponents, (count, 2, 2)) * rng.choice([1, 1, -1], (count, 2, 2))
    boxes = np.sort(np.float32(ends), axis=1).reshape(count, 4)
    # Slivers of the others, one step of f32 wide and high.
    slivers = np.hstack([boxes[:, :2], np.nextafter(boxes[:, :2], np.inf)])
    check(run, BOX_IOU, pairs(boxes, np.vstack([boxes, slivers]), mode=mode))


def test_f64_keeps_what_f32_would_lose(run):
    a, b = 1e9 + np.float64([[[0, 0, 2, 1]], [[1, 0, 3, 1]]])
    assert run(BOX_IOU, pairs(a, b))["out"].tolist() == [[1 / 3]]


def test_half_precision_boxes_do_not_overflow(run):
    a, b = np.float16([[[-60000, 0, 60000, 1000]], [[0, 0, 60000, 1000]]])
    assert run(BOX_IOU, pairs(a, b))["out"].tolist() == [[0.5]]


# Rotated boxes


def moved(boxes, along, across):
    """By these parts of their own sides."""
    u, v = along * boxes[:, 2], across * boxes[:, 3]
    cos, sin = np.cos(boxes[:, 4]), np.sin(boxes[:, 4])
    return boxes + np.stack([u * cos - v * sin, u * sin + v * cos, *np.zeros((3, len(u)))], axis=1)


def anywhere_near(boxes, rng):
    others = moved(boxes, *rng.normal(0, 0.4, (2, len(boxes))))
    others[:, 2:] = rng.permutation(boxes[:, 2:])
    return others


def sharing_edges(boxes, rng):
    return moved(boxes, *rng.choice([0, 0.5, -0.25, 1, -1], (2, len(boxes))))


def described_otherwise(boxes, rng):
    """Turned by whole quarters, with sides swapped to match."""
    others, quarters = sharing_edges(boxes, rng), rng.integers(-4, 5, len(boxes))
    others[:, 4] += quarters * np.pi / 2
    others[:, 2:4] = np.where(quarters[:, None] % 2, others[:, 3:1:-1], others[:, 2:4])
    return others


def nearly_parallel(boxes, rng):
    others = described_otherwise(boxes, rng)
    others[:, 4] += rng.choice([1, -1], len(boxes)) * 10 ** rng.uniform(-8, -1, len(boxes))
    return others


def small_on_the_outline(boxes, rng):
    others = moved(boxes, *rng.choice([0, 0.5, -0.5], (2, len(boxes))))
    others[:, 2:4] *= 10 ** rng.uniform(-4, 0, (len(boxes), 1))
    others[:, 4] = rng.uniform(-4, 4, len(boxes))
    return others


def family(kind, count, rng):
    reach, spread = {"square": (10, 0), "plain": (10, 0.5), "thin": (10, 3), "far": (1e6, 0.5)}[
        kind
    ]
    centres, sides = (
        rng.uniform(-reach, reach, (count, 2)),
        np.exp(rng.normal(0, spread, (count, 2))),
    )
    return np.float64(np.float32(np.hstack([centres, sides, rng.uniform(-7, 7, (count, 1))])))


each_family = pytest.mark.parametrize("kind", ["square", "plain", "thin", "far"])
each_partner = pytest.mark.parametrize(
    "partner",
    [anywhere_near, sharing_edges, described_otherwise, nearly_parallel, small_on_the_outline],
    ids=name_of,
)


@each_mode
@each_family
@each_partner
def test_rotated_pairs_against_the_exact_clipper(run, partner, kind, mode):
    rng = np.random.default_rng(0)
    boxes = family(kind, PAIRS // 2, rng)
    others = partner(boxes, rng)
    a, b = np.float32([np.vstack([boxes, others]), np.vstack([others, boxes])])
    assert check(run, BOX_IOU_ROTATED, pairs(a, b, aligned=1, mode=mode)).any()


def assert_matrix_equals_its_pairs(run, a, b):
    """Only the matrix kernel skips the pairs that it takes to be apart."""
    matrix = run(BOX_IOU_ROTATED, pairs(a, b))["out"]
    assert matrix.any()
    rows, columns = np.indices(matrix.shape).reshape(2, -1)
    listed = run(BOX_IOU_ROTATED, pairs(a[rows], b[columns], aligned=1))
    assert_same(listed, {"out": matrix[rows, columns]})


@each_family
@pytest.mark.parametrize("angles", [(0,), (0, np.pi / 2, np.pi, 1e-7, np.pi / 4)], ids=["0", "any"])
def test_a_matrix_of_boxes_that_barely_touch(run, kind, angles):
    rng = np.random.default_rng(0)
    boxes = family(kind, 60, rng)
    boxes[:, 4] = rng.choice(angles, len(boxes))
    others = moved(boxes, *rng.choice([0, 1, 1 - 1e-7, 1e-6 - 1], (2, len(boxes))))
    assert_matrix_equals_its_pairs(run, np.float32(boxes), np.float32(others))


@pytest.mark.parametrize(("rows", "columns"), SHAPES)
def test_rotated_shapes(run, rows, columns):
    boxes = rotated_boxes(rows + columns)
    assert_matrix_equals_its_pairs(run, boxes[:rows], boxes[:columns])


@on_devices
def test_a_full_tile_in_which_every_pair_overlaps(run):
    # Enough rows for the most steps a thread.
    a = np.broadcast_to(np.float32([0, 0, 2, 2, 0]), (12_000, 5))
    b = np.broadcast_to(np.float32([1, 0, 2, 2, 0]), (256, 5))
    assert (run(BOX_IOU_ROTATED, pairs(a, b))["out"] == np.float32(1 / 3)).all()


@each_mode
@each_family
def test_equal_rotated_boxes_give_exactly_one(run, kind, mode):
    boxes = np.float32(family(kind, 500, np.random.default_rng(0)))
    assert (run(BOX_IOU_ROTATED, pairs(boxes, boxes, aligned=1, mode=mode))["out"] == 1).all()


def test_any_finite_angle(run):
    rng = np.random.default_rng(0)
    a, b = np.tile(np.float32([[[0, 0, 3, 2, 0]], [[1, 0.5, 3, 2, 0]]]), (PAIRS, 1))
    a[:, 4], b[:, 4] = rng.choice([1, -1], (2, PAIRS)) * 10 ** rng.uniform(-10, 38.5, (2, PAIRS))
    check(run, BOX_IOU_ROTATED, pairs(a, b, aligned=1))


def test_a_square_and_its_eighth_turn_share_an_octagon(run):
    iou = overlap(run, BOX_IOU_ROTATED, [5, 5, 2, 2, 0], [5, 5, 2, 2, np.pi / 4])
    assert iou == pytest.approx(0.5**0.5, abs=1e-6)


@pytest.mark.parametrize(("counter_clockwise", "expected"), [(0, 1), (1, 0)])
def test_a_positive_angle_turns_x_towards_y(run, counter_clockwise, expected):
    options = {"mode": lib.INB_IOF, "counter_clockwise": counter_clockwise}
    share = overlap(run, BOX_IOU_ROTATED, [3, 3, 1, 1, 0], [0, 0, 20, 2, np.pi / 4], **options)
    assert share == pytest.approx(expected, abs=1e-5)


@each_mode
@pytest.mark.parametrize("sides", [(0, 1), (-1, 1), (-1, -1), (1e-8, 1e-7), (1e19, 1e19)])
def test_an_empty_rotated_box_overlaps_nothing(run, sides, mode):
    boxes = np.float32([[0, 0, *sides, 0.3], [0, 0, 2, 2, 0]])
    result = run(BOX_IOU_ROTATED, pairs(boxes, boxes, mode=mode))
    assert_same(result, {"out": np.float32([[0, 0], [0, 1]]), "warnings": 0})


# Both


@pytest.mark.parametrize(
    ("operator", "argument", "field", "value", "status", "message"),
    [
        (BOX_IOU, "options", "offset", 2, "INVALID_ARGUMENT", "offset is 2"),
        (BOX_IOU_ROTATED, "options", "counter_clockwise", -1, "INVALID_ARGUMENT", "wise is -1"),
        *(
            (operator, *case)
            for operator in (BOX_IOU, BOX_IOU_ROTATED)
            for case in [
                ("options", "mode", 2, "INVALID_ARGUMENT", "mode is 2"),
                ("options", "aligned", 2, "INVALID_ARGUMENT", "aligned is 2"),
                ("options", "aligned", 1, "SHAPE", r"b has shape \[21, .*must be \[37"),
                ("a", "shape", [37, 3], "SHAPE", r"a has shape \[37, 3\]"),
                ("b", "shape", [21, 3], "SHAPE", r"b has shape \[21, 3\]"),
                ("out", "shape", [37, 20], "SHAPE", r"out.*must be \[37, 21\]"),
                ("out", "dtype", lib.INB_F16, "DTYPE", "out.*must be f32"),
                ("a", "dtype", lib.INB_I32, "DTYPE", "a has dtype i32"),
            ]
        ),
    ],
    ids=name_of,
)
def test_refusals(backend, operator, argument, field, value, status, message):
    with Invocation(backend, operator, operator.example()) as invocation:
        setattr((invocation.tensors | {"options": invocation.options})[argument], field, value)
        assert_refused(invocation.submit(), status, message)
        invocation.assert_nothing_written()
