"""Reductions over segments of rows, and their gradient."""

from tools.generate.model import Derivative, Function, Input, Operator, Output
from tools.generate.options import MAX_LENGTH, Enum, Option, Options, choice, integer

REDUCE = Enum(
    "reduce",
    "ops::points::segments::Reduce",
    "How the rows of a voxel or a segment are combined.",
    sum=("SUM", "Their sum, in a fixed order."),
    mean=("MEAN", "That sum over their number."),
    max=("MAX", "The greatest, or NaN if one is. Of no rows, minus infinity."),
    min=("MIN", "The least, or NaN if one is. Of no rows, infinity."),
)
REDUCTION = Option("reduce", choice(REDUCE), REDUCE.doc)
OPTIONS = Options("segment_reduce", [REDUCTION])
ROWS = Option(
    "rows",
    integer("i64", 0, MAX_LENGTH, "Length"),
    "The number of rows that the forward call's `values` had.",
    20,
)
BACKWARD_OPTIONS = Options("segment_reduce_backward", [REDUCTION, ROWS])
OFFSETS = Input("offsets", "integer", "[P + 1]", indices="all")
INPUTS = [
    Input("values", "real", "[N, C]"),
    OFFSETS,
    Input(
        "members",
        "integer",
        "[S]",
        "as from `inb_group_points` or `inb_cluster`",
        optional=True,
        indices="all",
    ),
]
REDUCED = Output("reduced", "values.dtype", "[P, C]")
WINNERS = Input(
    "winners",
    "integer",
    "[P, C]",
    "from `segment_select`; a minimum or maximum needs it",
    optional=True,
    indices="all",
)
COMBINE = "combine_segments({}, offsets, winners, reduce)"
SPREAD = "segment_reduce_backward({}, offsets, reduce, rows, winners=winners)"


def of_values(winners: str) -> Derivative:
    return Derivative(
        gradients={"values": f"refuse_members() if has_members else {SPREAD.format('grad')}"},
        tangents={"values": f"refuse_members() if has_members else {COMBINE.format('d_values')}"},
        saves="offsets, winners",
        notes={"has_members": "members is not None", "rows": "values.shape[0]", "winners": winners},
    )


segment_reduce = Operator(
    "segment_reduce",
    """Reduces each segment of rows, as HAIS's sec_mean, sec_min and sec_max do. Segment p is rows
    `offsets[p]` up to `offsets[p + 1]`, or the rows that `members` lists at those positions.

    An empty segment's sum and mean are 0. Offsets that fall, or leave 0 to N (or S), are out of
    range, and make every result NaN. So is a segment's member that is not a row, which counts as
    NaN.""",
    INPUTS,
    OPTIONS,
    [REDUCED],
    signature="values, offsets, reduce, members=None",
    scratch=True,
    derivative=of_values("winners_again(values, offsets, reduce, members)"),
)

segment_select = Operator(
    "segment_select",
    """`inb_segment_reduce` for `INB_MAX` or `INB_MIN`, with what their gradient needs, as HAIS's
    roipool.""",
    INPUTS,
    OPTIONS,
    [
        REDUCED,
        Output(
            "winners",
            "integer",
            "[P, C]",
            "the segment's first row that has the result, or -1 if it is empty. i32 is faster",
            made="i32",
            made_in_lua="i64",
            indices="all",
        ),
    ],
    signature="values, offsets, reduce, members=None",
    scratch=True,
    derivative=of_values("result[1]"),
)

segment_reduce_backward = Operator(
    "segment_reduce_backward",
    """The gradient of the values of `segment_reduce` without `members`.

    For a grouping's members, use `scatter_backward`. The offsets are checked as in the forward
    call.""",
    [Input("grad_reduced", "real", "[P, C]"), OFFSETS, WINNERS],
    BACKWARD_OPTIONS,
    [
        Output(
            "grad_values",
            "grad_reduced.dtype",
            "[rows, C]",
            "every row, with 0 for those in no segment",
        )
    ],
    signature="grad_reduced, offsets, reduce, rows, *, winners=None",
    scratch=True,
    derivative=Derivative(
        gradients={"grad_reduced": COMBINE.format("grad")},
        tangents={"grad_reduced": SPREAD.format("d_grad_reduced")},
        saves="offsets, winners",
    ),
)

at_winners = Function(
    "at_winners",
    derivative=Derivative(
        gradients={"rows": "to_winners(grad, winners, count)"},
        tangents={"rows": "at_winners(d_rows, winners)"},
        saves="winners",
        notes={"count": "rows.shape[0]"},
    ),
)
