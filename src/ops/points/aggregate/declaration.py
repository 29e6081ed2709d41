"""HAIS's hierarchical aggregation."""

from dataclasses import replace

from tools.generate.model import Input, Operator
from tools.generate.options import (
    LABEL,
    RESERVED,
    Enum,
    Option,
    Options,
    choice,
    limit,
    presence,
)

from ..cluster.declaration import CAPACITIES, CLUSTERS, LISTS
from ..neighbors.declaration import MAX_NEIGHBORS, RADIUS, SCENES, XYZ

JOINING = Enum(
    "joining",
    "ops::points::aggregate::Joining",
    "What becomes of a fragment that is within reach of a primary.",
    join_and_list=(
        "JOIN_AND_LIST",
        "It joins, and is also listed on its own if it is large enough, as in HAIS.",
    ),
    join_only=(
        "JOIN_ONLY",
        "It joins and is not listed on its own, so no point is in two clusters.",
    ),
    never=("NO_JOINING", "No fragment joins, as in HAIS without set aggregation."),
)
OPTIONS = Options(
    "aggregate",
    [
        RADIUS,
        replace(MAX_NEIGHBORS, kind=limit("i32")),
        Option("joining", choice(JOINING), JOINING.doc),
    ],
    [
        Option("ignore_index", LABEL, "Points with this label are in no cluster."),
        presence("ignore_index"),
        RESERVED,
    ],
)
CLOUD = [XYZ, Input("labels", "integer", "[N]", "classes, 0 to K - 1", indices="all"), SCENES]
TABLES = [
    Input("class_sizes", "f32", "[K]", "the mean number of points in an instance", table=True),
    Input("class_radii", "f32", "[K]", "the mean radius of an instance", table=True),
]
REST = "class_sizes, class_radii, scenes=None, joining='join_and_list', ignore_index=None"

aggregate = Operator(
    "aggregate",
    """HAIS's hierarchical aggregation of the clusters that `inb_cluster` finds.

    A cluster of at least 0.3 of its class's size is a primary. Any other is a fragment, and joins
    the primary of its class and scene whose centre is nearest to its own, if that is closer than
    max(class radius, 0.01 * sqrt(the primary's size)) and than 100. The output is the fragments of
    at least 0.05 of their class's size, joined or not, and then the primaries with what joined
    them.

    A label that is neither 0 to K - 1 nor the `ignore_index` is out of range, and its point is in
    no cluster. So is a NaN in the tables for a class that has points.""",
    [*CLOUD, *TABLES],
    OPTIONS,
    CLUSTERS,
    signature=f"xyz, labels, radius, {REST}, max_neighbors=None",
    counts="P, S",
    capacities={**CAPACITIES, "members_capacity": "2 * N"},
    scratch=True,
    widens=True,
)

aggregate_lists = replace(
    aggregate,
    name="aggregate_lists",
    doc="""`inb_aggregate` of the clusters that `inb_cluster_lists` finds. A cluster has the scene
    of its lowest point.""",
    inputs=[*CLOUD, *LISTS, *TABLES],
    signature=f"xyz, labels, spans, neighbors, {REST}",
    ranges={"E": (0, None)},
    ignores=("radius", "max_neighbors"),
)
