"""Lists or pools the first points in each cell of each rotated 3-D box."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import FLAG, MAX_LENGTH, TRIPLE, Option, Options, integer, limit

from ...points.segment_reduce.declaration import REDUCTION
from ..points_in_boxes.declaration import OPTIONS as OF_HOLDING
from ..points_in_boxes.declaration import points_in_boxes

GRIDS = [
    *OF_HOLDING.released,
    Option("grid", TRIPLE, "The cells along a box's length, width and height. At least 1.", 2),
]
LIST_OPTIONS = Options(
    "list_points_in_boxes",
    [
        *GRIDS,
        Option("count", integer("i32", 0, MAX_LENGTH, "Length"), "The most points for a cell.", 3),
        Option("repeats", FLAG, "Pads a short list with itself, over and over, and not with -1."),
    ],
)
POOL_OPTIONS = Options(
    "pool_points_in_boxes",
    [
        *GRIDS,
        REDUCTION,
        Option("max_points", limit("i32"), "A cell takes only its first so many, or with 0 all."),
    ],
    doc="With `quirks`, a maximum also passes over NaN and minus infinity, and a minimum likewise.",
)
BACKWARD_OPTIONS = Options("pool_points_in_boxes_backward", [*GRIDS, REDUCTION])
HOLDING = "stands_on_z=False, margin=0.0, quirks=False"
CELLS = "B, T, volume(grid)"
TALLIES = "how many points each cell has taken, and one more than the last one's index"

list_points_in_boxes = Operator(
    "list_points_in_boxes",
    """The first points that each box holds, as `points_in_boxes` decides it, or the first in each
    cell of a grid over the box. With `weighted_gather`, this is RoI point pooling.""",
    points_in_boxes.inputs,
    LIST_OPTIONS,
    [
        Output("indices", "integer", f"[{CELLS}, count]", "ascending", made="i32", indices="all"),
        Output("counts", "i32", f"[{CELLS}]", "each list's length, without its padding"),
    ],
    signature=f"points, boxes, count, grid=(1, 1, 1), repeats=False, {HOLDING}",
)

pool_points_in_boxes = Operator(
    "pool_points_in_boxes",
    """RoI-aware pooling: combines the features of the points in each cell of a grid over each box,
    in the order of the points.

    A cell without points is 0, for a maximum and a minimum too.""",
    [*points_in_boxes.inputs, Input("features", "real", "[B, N, C]")],
    POOL_OPTIONS,
    [
        Output("out", "features.dtype", f"[{CELLS}, C]", "the grid's last axis is the fastest"),
        Output("tallies", "i32", f"[{CELLS}, 2]", TALLIES),
        Output(
            "winners",
            "i32",
            f"[{CELLS}, C]",
            "the first point that has the maximum or minimum, or else -1",
            optional=True,
            indices="all",
            asked_by="with_winners",
        ),
    ],
    signature=f"""points, boxes, features, grid, reduce, max_points=None, {HOLDING},
    with_winners=False""",
    scratch=True,
    derivative=Derivative(
        gradients={
            "features": """pool_points_in_boxes_backward(points, boxes, grad, tallies, cells[0],
            reduce, stands_on_z, margin, quirks, winners)"""
        },
        saves="points, boxes, tallies, winners",
        notes={
            "cells": "frozen(grid)",
            "tallies": "result[1]",
            "winners": """result[2] if with_winners else box_winners_again(reduce, points=points,
            boxes=boxes, features=features.detach(), grid=grid, max_points=max_points,
            stands_on_z=stands_on_z, margin=margin, quirks=quirks)""",
        },
    ),
)

pool_points_in_boxes_backward = Operator(
    "pool_points_in_boxes_backward",
    """The gradient of the features of `pool_points_in_boxes`, with the same bits on every run and
    device.

    For a cell that holds a point, a tally or a winner that the forward call cannot have given is
    out of range, and makes that point's gradient NaN.""",
    [
        *points_in_boxes.inputs,
        Input("grad_out", "real", f"[{CELLS}, C]"),
        Input("tallies", "i32", f"[{CELLS}, 2]"),
        Input(
            "winners",
            "i32",
            f"[{CELLS}, C]",
            "a maximum or minimum needs them",
            optional=True,
            indices="all",
        ),
    ],
    BACKWARD_OPTIONS,
    [Output("grad_features", "grad_out.dtype", "[B, N, C]", "every row")],
    signature=f"points, boxes, grad_out, tallies, grid, reduce, {HOLDING}, winners=None",
    derivative=Derivative(),
)
