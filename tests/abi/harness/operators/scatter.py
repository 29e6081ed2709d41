"""Scatter, its grouping, segment reductions, and their gradients."""

import numpy as np

from references import segments, voxels

from ..description import GRID_EDGES, LARGE, Operator, Output, first_count, of_capacity
from ..library import lib
from ..values import REALS, indices, perhaps, plant, plant_floats, plant_integers

REDUCTIONS = {"sum": lib.INB_SUM, "mean": lib.INB_MEAN, "max": lib.INB_MAX, "min": lib.INB_MIN}
_NAMES = {code: name for name, code in REDUCTIONS.items()}
# A chunk of the tree, and a chunk of those.
_TREE_EDGES = (32, 1024)


@np.errstate(over="ignore")
def _rows(count, rng):
    """Of any type, with magnitudes that show a sum's order, or else with many ties."""
    shape = (count, rng.choice([1, 3, 4, 8]))
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-3, 4, shape)
    return (values if rng.random() < 0.7 else np.sign(values)).astype(REALS[rng.integers(4)])


def _coords(count, rng):
    """From one voxel for all points to one for each."""
    shape = (count, rng.integers(1, 5))
    return indices(rng.integers(0, rng.choice([1, 3, 12, 1000]), shape), rng)


def _offsets(positions, rng):
    """From one segment to mostly empty ones, which need not cover the positions."""
    count = rng.choice([1, 2, 4, positions // 8 + 1, 2 * positions + 1])
    offsets = np.sort(rng.integers(0, positions + 1, count))
    if rng.random() < 0.5:
        offsets[0], offsets[-1] = 0, positions
    return indices(offsets, rng)


def _spoil_offsets(offsets, rng):
    if rng.random() < 0.2:
        plant_integers(offsets, rng)
    elif rng.random() < 0.2:
        offsets[0], offsets[-1] = np.iinfo(offsets.dtype).min, np.iinfo(offsets.dtype).max


def _any_reduction(rng):
    return int(rng.choice(list(_NAMES)))


def _warning_if(condition):
    return lib.INB_WARN_OUT_OF_RANGE if condition else 0


def _normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def _scatter_example():
    coords = np.random.default_rng(0).integers(-1, 4, (150, 3), np.int32)
    return {"features": _normal(150, 4), "coords": coords, "reduce": lib.INB_MEAN}


def scatter_arguments(size, rng):
    return {
        "features": _rows(size, rng),
        "coords": _coords(size, rng),
        "reduce": _any_reduction(rng),
    }


def spoil_scatter(arguments, rng):
    plant_floats(arguments["features"], rng)
    plant_integers(arguments["coords"], rng)


def scatter_result(arguments):
    return voxels.scatter(**arguments | {"reduce": _NAMES[arguments["reduce"]]}) | {"warnings": 0}


def _wide_coords():
    """Keys of more than one word, which only the radix sort takes."""
    return np.random.default_rng(0).integers(-1, 30, (LARGE, 3)) << 20


def _sparse_voxels():
    return {"features": _normal(LARGE, 5), "coords": _wide_coords(), "reduce": lib.INB_SUM}


def _table(like):
    return lambda arguments, capacities: [capacities[0], arguments[like].shape[1]]


_VOXELS = (
    Output("voxel_coords", _table("coords"), "coords", first_count),
    Output("point_to_voxel", lambda arguments, _: [len(arguments["coords"])]),
    Output("voxel_counts", of_capacity(0), rows=first_count),
)

SCATTER = Operator(
    "scatter",
    ("features", "coords"),
    (Output("reduced", _table("features"), "features", first_count), *_VOXELS),
    _scatter_example,
    generate=scatter_arguments,
    spoil=spoil_scatter,
    reference=scatter_result,
    edges=GRID_EDGES,
    limited=(("features", 0), ("features", 1)),
    optional=("voxel_coords", "point_to_voxel", "voxel_counts"),
    counts=1,
    routes={"sparse": _sparse_voxels},
)

GROUP_POINTS = Operator(
    "group_points",
    ("coords",),
    (
        *_VOXELS,
        Output("members", of_capacity(0), rows=lambda counts: counts[1]),
        Output("offsets", of_capacity(1), rows=lambda counts: counts[0] + 1),
    ),
    lambda: {"coords": _scatter_example()["coords"]},
    generate=lambda size, rng: {"coords": _coords(size, rng)},
    spoil=lambda arguments, rng: plant_integers(arguments["coords"], rng),
    reference=lambda arguments: voxels.group_points(arguments["coords"]) | {"warnings": 0},
    # Where a second block joins, and the sample doubles.
    edges=(128, 256, 512),
    limited=(("coords", 0),),
    optional=("voxel_coords", "point_to_voxel", "voxel_counts", "members", "offsets"),
    counts=2,
    routes={"sparse": lambda: {"coords": _wide_coords()}},
)


def _segments_example(reduce):
    return {
        "values": _normal(150, 4),
        "offsets": np.int32([0, 3, 3, 4, 80, 140]),
        "members": np.random.default_rng(0).integers(0, 150, 140, np.int32),
        "reduce": reduce,
    }


def _segments_arguments(size, rng, reduce):
    members = perhaps(indices(rng.integers(0, max(size, 1), size), rng), rng)
    offsets = _offsets(size, rng)
    return {"values": _rows(size, rng), "offsets": offsets, "members": members, "reduce": reduce}


def _spoil_segments(arguments, rng):
    plant_floats(arguments["values"], rng)
    plant_integers(arguments["members"], rng)
    _spoil_offsets(arguments["offsets"], rng)


def segments_result(arguments, with_winners=False):
    reduced, winners, odd = segments.segment_reduce(
        *map(arguments.get, ("values", "offsets", "members")), _NAMES[arguments["reduce"]]
    )
    result = {"reduced": reduced, "warnings": _warning_if(odd)}
    return result | {"winners": winners} if with_winners else result


def _long_segments(reduce):
    offsets = np.int64([0, 5, 1100, 1100, LARGE])
    return {"values": _normal(LARGE, 8), "offsets": offsets, "members": None, "reduce": reduce}


def _by_segment(arguments, _):
    return [len(arguments["offsets"]) - 1, arguments["values"].shape[1]]


_OF_SEGMENTS = {
    "spoil": _spoil_segments,
    "edges": _TREE_EDGES,
    "limited": (("values", 0), ("values", 1), ("offsets", 0), ("members", 0)),
    "optional": ("members",),
    "takes_workspace": True,
}

SEGMENT_REDUCE = Operator(
    "segment_reduce",
    ("values", "offsets", "members"),
    (Output("reduced", _by_segment, "values"),),
    lambda: _segments_example(lib.INB_MEAN),
    generate=lambda size, rng: _segments_arguments(size, rng, _any_reduction(rng)),
    reference=segments_result,
    routes={"long": lambda: _long_segments(lib.INB_SUM)},
    **_OF_SEGMENTS,
)

SEGMENT_SELECT = Operator(
    "segment_select",
    ("values", "offsets", "members"),
    (Output("reduced", _by_segment, "values"), Output("winners", _by_segment)),
    lambda: _segments_example(lib.INB_MIN),
    generate=lambda size, rng: _segments_arguments(
        size, rng, int(rng.choice([lib.INB_MAX, lib.INB_MIN]))
    ),
    reference=lambda arguments: segments_result(arguments, with_winners=True),
    options_of="segment_reduce",
    routes={"long": lambda: _long_segments(lib.INB_MAX)},
    **_OF_SEGMENTS,
)


def _upstream(segment_of, count, rng, gradient=None):
    """Each winner is a row of its own segment, if that has any."""
    gradient = _rows(count, rng) if gradient is None else gradient
    winners = np.full(gradient.shape, -1)
    for column in winners.T:
        rows = rng.permutation(np.flatnonzero(segment_of >= 0))
        column[segment_of[rows]] = rows
    return {"grad_reduced": gradient, "winners": indices(winners, rng)}


def _spoil_upstream(arguments, rng):
    plant_floats(arguments["grad_reduced"], rng)
    plant_integers(arguments["winners"], rng)


def _scatter_backward_arguments(size, rng, gradient=None):
    count = rng.integers(0, size + 2) if gradient is None else len(gradient)
    point_to_voxel = rng.integers(-1, count, size)
    return _upstream(point_to_voxel, count, rng, gradient) | {
        "point_to_voxel": indices(point_to_voxel, rng),
        "voxel_counts": indices(np.bincount(point_to_voxel + 1, minlength=count + 1)[1:], rng),
        "reduce": _any_reduction(rng),
    }


def _scatter_backward_example(points=150, count=40, reduce=lib.INB_SUM):
    rng = np.random.default_rng(0)
    return _scatter_backward_arguments(points, rng, _normal(count, 4)) | {"reduce": reduce}


def _spoil_scatter_backward(arguments, rng):
    _spoil_upstream(arguments, rng)
    plant_integers(arguments["voxel_counts"], rng)
    plant(arguments["voxel_counts"], (0,), rng)
    plant_integers(arguments["point_to_voxel"], rng)
    plant(arguments["point_to_voxel"], (len(arguments["grad_reduced"]),), rng)


def scatter_backward_result(arguments):
    gradient, voxel = arguments["grad_reduced"], arguments["point_to_voxel"]
    tables = arguments.get("voxel_counts"), arguments.get("winners")
    spread, odd = segments.spread(gradient, voxel, *tables, _NAMES[arguments["reduce"]])
    return {"grad_features": spread, "warnings": _warning_if(odd)}


SCATTER_BACKWARD = Operator(
    "scatter_backward",
    ("grad_reduced", "point_to_voxel", "voxel_counts", "winners"),
    (
        Output(
            "grad_features",
            lambda given, _: [len(given["point_to_voxel"]), given["grad_reduced"].shape[1]],
            "grad_reduced",
        ),
    ),
    _scatter_backward_example,
    generate=_scatter_backward_arguments,
    spoil=_spoil_scatter_backward,
    reference=scatter_backward_result,
    edges=(128,),
    limited=(("grad_reduced", 0), ("grad_reduced", 1), ("point_to_voxel", 0)),
    optional=("voxel_counts", "winners"),
    options_of="scatter",
    routes={"max": lambda: _scatter_backward_example(LARGE, LARGE // 3, lib.INB_MAX)},
)


def _segment_of_each_row(starts, rows):
    segment_of = np.searchsorted(starts, np.arange(rows), side="right") - 1
    return np.where(segment_of < len(starts) - 1, segment_of, -1)


def _segment_backward_arguments(size, rng, offsets=None, gradient=None):
    offsets = _offsets(size, rng) if offsets is None else offsets
    upstream = _upstream(_segment_of_each_row(offsets, size), len(offsets) - 1, rng, gradient)
    return upstream | {"offsets": offsets, "rows": size, "reduce": _any_reduction(rng)}


def _segment_backward_example(rows=150, reduce=lib.INB_MEAN):
    offsets, rng = np.int32([1, 3, 3, 4, 80, rows - 10]), np.random.default_rng(0)
    return _segment_backward_arguments(rows, rng, offsets, _normal(5, 4)) | {"reduce": reduce}


def _many_segments():
    offsets, rng = np.arange(LARGE + 1) * 2, np.random.default_rng(0)
    arguments = _segment_backward_arguments(2 * LARGE, rng, offsets, _normal(LARGE, 4))
    return arguments | {"reduce": lib.INB_MEAN}


def _spoil_segment_backward(arguments, rng):
    _spoil_upstream(arguments, rng)
    _spoil_offsets(arguments["offsets"], rng)


def segment_backward_result(arguments):
    starts, like = arguments["offsets"], arguments["grad_reduced"]
    if not segments.are_in_range(starts, arguments["rows"]):
        gradient = np.full((arguments["rows"], like.shape[1]), np.nan, like.dtype)
        return {"grad_values": gradient, "warnings": _warning_if(True)}
    gradient, odd = segments.spread(
        arguments["grad_reduced"],
        _segment_of_each_row(starts, arguments["rows"]),
        np.diff(starts),
        arguments.get("winners"),
        _NAMES[arguments["reduce"]],
    )
    return {"grad_values": gradient, "warnings": _warning_if(odd)}


SEGMENT_REDUCE_BACKWARD = Operator(
    "segment_reduce_backward",
    ("grad_reduced", "offsets", "winners"),
    (
        Output(
            "grad_values",
            lambda given, _: [given["rows"], given["grad_reduced"].shape[1]],
            "grad_reduced",
        ),
    ),
    _segment_backward_example,
    generate=_segment_backward_arguments,
    spoil=_spoil_segment_backward,
    reference=segment_backward_result,
    edges=(1024,),
    limited=(("grad_reduced", 0), ("grad_reduced", 1)),
    optional=("winners",),
    takes_workspace=True,
    # Repeating the example would leave its offsets too short.
    routes={
        "repeated": _many_segments,
        "max": lambda: _segment_backward_example(LARGE, lib.INB_MAX),
    },
)


def scratch_rows(n, tensor):
    cells = {"features": tensor("f4", n, 64), "coords": tensor("i4", n, 3)}
    runs = {"values": tensor("f4", n, 64), "offsets": tensor("i4", 101)}
    runs["grad_reduced"] = tensor("f4", 100, 64)
    return [
        ("scatter", "points, 64 channels", cells, {}),
        ("group_points", "points", cells, {}),
        ("segment_reduce", "rows, 64 channels", runs, {}),
        ("segment_select", "rows, 64 channels", runs, {"reduce": lib.INB_MAX}),
        ("segment_reduce_backward", "rows, 64 channels", runs, {"rows": n}),
    ]
