"""Grouping points that share a voxel, and combining their features."""

from dataclasses import replace

from tools.generate.model import Derivative, Function, Input, Operator, Output
from tools.generate.options import (
    Options,
)

from ..segment_reduce.declaration import REDUCTION, WINNERS

OPTIONS = Options("scatter", [REDUCTION])
GROUPING_OPTIONS = Options("group_points", [], doc="There are none yet.")
COORDS = Input("coords", "integer", "[N, D]", "D is 1 to 4", indices="all")
VOXELS = [
    Output(
        "voxel_coords",
        "coords.dtype",
        "[M, D]",
        "each voxel's coordinates",
        optional=True,
        indices="all",
        capacity="capacity",
    ),
    Output(
        "point_to_voxel",
        "integer",
        "[N]",
        "each point's voxel, or -1",
        optional=True,
        made="i64",
        indices="all",
    ),
    Output(
        "voxel_counts",
        "integer",
        "[M]",
        "each voxel's number of points",
        optional=True,
        made="i64",
        made_in_lua="i32",
        capacity="capacity",
    ),
]
COMBINE = "combine_voxels({}, point_to_voxel, counts, winners, reduce, voxels)"
SPREAD = "scatter_backward({}, point_to_voxel, reduce, counts=counts, winners=winners)"
OF_FEATURES = Derivative(
    gradients={"features": SPREAD.format("grad")},
    tangents={"features": COMBINE.format("d_features")},
    saves="point_to_voxel, counts, winners",
)

scatter = Operator(
    "scatter",
    """Combines the features of points with equal coordinates, as mmcv's DynamicScatter does. Voxels
    come in lexicographic order. A point with a negative coordinate is dropped.""",
    [Input("features", "real", "[N, C]"), COORDS],
    OPTIONS,
    [
        Output("reduced", "features.dtype", "[M, C]", "each voxel's features", capacity="capacity"),
        *VOXELS,
    ],
    signature="features, coords, reduce",
    c_doc="A NaN or infinite feature shows in its voxel's result, and sets no warning.",
    counts="M",
    capacities={"capacity": "N"},
    scratch=True,
    ranges={"D": (1, 4)},
    derivative=replace(
        OF_FEATURES,
        notes={
            "point_to_voxel, counts": "result[2:]",
            "voxels": "counts.shape[0]",
            "winners": "voxel_winners_again(features, point_to_voxel, reduce, voxels)",
        },
    ),
)

scatter_backward = Operator(
    "scatter_backward",
    """The gradient of the features of `scatter`, or of a reduction over a grouping's members.

    A point whose voxel is -1 gets 0. These are out of range, and give NaN: any other voxel outside
    0 to M - 1, a count below 1, and a winner that is neither -1 nor a point of its voxel. A voxel
    without points is not read.""",
    [
        Input("grad_reduced", "real", "[M, C]"),
        Input("point_to_voxel", "integer", "[N]", indices="all"),
        Input("voxel_counts", "integer", "[M]", "a mean needs it", optional=True, called="counts"),
        replace(WINNERS, shape="[M, C]"),
    ],
    OPTIONS,
    [Output("grad_features", "grad_reduced.dtype", "[N, C]", "every row")],
    signature="grad_reduced, point_to_voxel, reduce, *, counts=None, winners=None",
    derivative=Derivative(
        gradients={"grad_reduced": COMBINE.format("grad")},
        tangents={"grad_reduced": SPREAD.format("d_grad_reduced")},
        saves="point_to_voxel, counts, winners",
        notes={"voxels": "grad_reduced.shape[0]"},
    ),
)

group_points = Operator(
    "group_points",
    """The grouping of `inb_scatter` alone. With its members and offsets, `inb_segment_reduce` gives
    the bits that `inb_scatter` would, for any number of feature tensors.""",
    [COORDS],
    GROUPING_OPTIONS,
    [
        *VOXELS,
        Output(
            "members",
            "integer",
            "[S]",
            "each voxel's points, ascending",
            optional=True,
            made="i32",
            made_in_lua="i64",
            indices="all",
            capacity="capacity",
        ),
        Output(
            "offsets",
            "integer",
            "[M + 1]",
            "where each voxel starts in `members`, and where the last one ends",
            optional=True,
            made="i32",
            made_in_lua="i64",
            indices="all",
            capacity="offsets_capacity",
        ),
    ],
    signature="coords",
    counts="M, S",
    capacities={"capacity": "N", "offsets_capacity": "N + 1"},
    scratch=True,
    ranges={"D": (1, 4)},
)

scatter_winners = Function("scatter_winners", waits=True)
select_in_groups = Function(
    "select_in_groups",
    derivative=replace(OF_FEATURES, notes={"voxels": "counts.shape[0]", "winners": "result[1]"}),
)
reduce_groups = Function(
    "reduce_groups",
    derivative=Derivative(
        gradients=OF_FEATURES.gradients,
        tangents={
            "features": """reduce_groups(d_features, offsets, members, point_to_voxel, counts,
            reduce) if winners is None else at_winners(d_features, winners)"""
        },
        saves="offsets, members, point_to_voxel, counts, winners",
        notes={"winners": "winners_again(features, offsets, reduce, members)"},
    ),
)
