"""The first or the nearest points in a ball around each query."""

from dataclasses import replace

from tools.generate.model import Input, Operator, Output
from tools.generate.options import F32, FLAG, Enum, Option, Options, choice, integer, presence

from ..furthest.declaration import LENGTHS, POINTS

ORDER = Enum(
    "query_order",
    "ops::points::query::QueryOrder",
    "Which points of a ball come first.",
    index=("QUERY_BY_INDEX", "The lowest indices, as in the ball query of PointNet++."),
    distance=("QUERY_BY_DISTANCE", "The nearest, with ties by index."),
    heap=(
        "QUERY_BY_HEAP",
        """The nearest, with ties as the heap of mmcv's knn leaves them. A query that has a tie
        takes a pass over its whole cloud.""",
    ),
)
OPTIONS = Options(
    "query_points",
    [
        Option("count", integer("i32", 0, 2**24, "Length"), "The most points for a query.", 3),
        presence("radius"),
        Option("radius", F32, "A point must be nearer than this.", 4.0),
        Option("order", choice(ORDER), ORDER.doc),
        Option(
            "min_radius", F32, "A point must be at least this far, unless it is at the query.", 0.0
        ),
        Option(
            "repeats_first", FLAG, "Pads a short list with its first point, if it has one, not -1."
        ),
    ],
)

query_points = Operator(
    "query_points",
    """Ball query and the k nearest neighbours: for each query, the first or the nearest points of
    its cloud that lie within a radius.

    Indices count along N. A point or a query that is not finite has no neighbours. Lengths that do
    not add up are out of range, and give -1 and NaN for all.""",
    [
        POINTS,
        Input("queries", "f32", "[B, M, 3]"),
        LENGTHS,
        replace(
            LENGTHS,
            name="query_lengths",
            shape="[L2]",
            doc="given with `lengths`, and adds up to M",
        ),
    ],
    OPTIONS,
    [
        Output("indices", "integer", "[B, M, count]", "-1 for none", made="i32", indices="all"),
        Output(
            "distances",
            "f32",
            "[B, M, count]",
            "squared, and infinite for none",
            optional=True,
            asked_by="with_distances",
        ),
    ],
    signature="""points, queries, count, radius=None, order='distance', min_radius=0.0,
    repeats_first=False, lengths=None, query_lengths=None, with_distances=False""",
    scratch=True,
)
