"""Furthest point sampling, from coordinates or from a matrix of distances."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import MAX_LENGTH, Enum, Option, Options, choice, integer

RULE = Enum(
    "pick_rule",
    "ops::points::furthest::PickRule",
    """Whose answer furthest point sampling gives. All but the first start at a cloud's first point
    with every distance at 1e10, break ties as a block of threads does, and may repeat a pick.""",
    exact=(
        "PICK_EXACT",
        """Ties go to the lowest index. No point is picked twice, and none that is not finite. Then
        the rest is -1.""",
    ),
    mmcv=("PICK_MMCV", "That of mmcv, and of OpenPCDet for batches."),
    stacked=("PICK_STACKED", "That of OpenPCDet for stacked clouds."),
    pointnet2=(
        "PICK_POINTNET2",
        "That of pointnet2_ops, which skips points whose squared length is at most 1e-3.",
    ),
)
OPTIONS = Options(
    "furthest_points",
    [
        Option("count", integer("i32", 0, MAX_LENGTH, "Length"), "The picks in a batch item.", 3),
        Option("rule", choice(RULE), "Whose answer it gives."),
    ],
)
POINTS = Input("points", "f32", "[B, N, 3]")
LENGTHS = Input(
    "lengths",
    "integer",
    "[L]",
    "cuts each batch item into L clouds, and must add up to N",
    optional=True,
)

furthest_points = Operator(
    "furthest_points",
    """Exact furthest point sampling: each pick is the point that is furthest from all earlier ones.

    Indices count along N. Lengths that do not add up to N, or counts to `count`, are out of
    range, and give -1 for all.""",
    [
        POINTS,
        LENGTHS,
        Input(
            "counts", "integer", "[L2]", "given with `lengths`: each cloud's picks", optional=True
        ),
    ],
    OPTIONS,
    [
        Output(
            "indices",
            "integer",
            "[B, count]",
            "cloud by cloud",
            made="i32",
            indices="all",
        )
    ],
    signature="points, count, lengths=None, counts=None, rule='exact'",
    scratch=True,
)

furthest_points_by_matrix = Operator(
    "furthest_points_by_matrix",
    """`furthest_points` where row i of a matrix has the distances from point i.

    A distance of NaN is ignored. A point that gets a distance of minus infinity is not picked.""",
    [Input("distances", "f32", "[B, N, N2]", "each is square")],
    OPTIONS,
    [Output("indices", "integer", "[B, count]", made="i32", indices="all")],
    signature="distances, count, rule='exact'",
    scratch=True,
)
