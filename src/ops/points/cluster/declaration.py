"""The clusters of a point cloud."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import Option, Options, integer

from ..neighbors.declaration import MAX_NEIGHBORS, RADIUS, SCENES, XYZ

MIN_SIZE = Option("min_size", integer("i64", 0, 2**63 - 1), "Smaller clusters are left out.")
OPTIONS = Options("cluster", [RADIUS, MIN_SIZE, MAX_NEIGHBORS])
LABELS = Input("labels", "integer", "[N]", optional=True)
LISTS = [
    Input(
        "spans",
        "integer",
        "[N, 2]",
        "the start and length of each point's list, in any order",
        indices="first column",
    ),
    Input("neighbors", "integer", "[E]", indices="all"),
]
CLUSTERS = [
    Output(
        "members",
        "integer",
        "[S]",
        "the points of each cluster, ascending",
        made="i64",
        indices="all",
        capacity="members_capacity",
    ),
    Output(
        "offsets",
        "integer",
        "[P + 1]",
        "cluster p is members[offsets[p]] up to offsets[p + 1]",
        made="i64",
        indices="all",
        capacity="offsets_capacity",
    ),
]
CAPACITIES = {"members_capacity": "N", "offsets_capacity": "N + 1"}

cluster = Operator(
    "cluster",
    """The connected components of a cloud, ordered by their lowest point.

    Points of one label and scene are neighbours when (dx * dx + dy * dy) + dz * dz < radius *
    radius in f32. A non-finite point has none. With `max_neighbors`, the result is that of
    `cluster_lists` on the lists of `neighbors`, though none is stored. With 1000, these are the
    clusters of HAIS and PointGroup.""",
    [XYZ, LABELS, SCENES],
    OPTIONS,
    CLUSTERS,
    signature="xyz, radius, *, labels=None, scenes=None, min_size=1, max_neighbors=None",
    c_doc="A non-finite point sets `INB_WARN_NOT_FINITE`.",
    counts="P, S",
    capacities=CAPACITIES,
    scratch=True,
    widens=True,
)

cluster_lists = Operator(
    "cluster_lists",
    """Gives each point to the lowest one that reaches it, following lists through equal labels.

    These are the clusters that a search from each unvisited point in turn finds. Lists may overlap.
    These are out of range: a list that leaves `neighbors`, which then counts as empty, and an entry
    outside 0 to N - 1, which is skipped.""",
    [*LISTS, LABELS],
    OPTIONS,
    CLUSTERS,
    signature="spans, neighbors, *, labels=None, min_size=1",
    counts="P, S",
    capacities=CAPACITIES,
    scratch=True,
    ranges={"E": (0, None)},
    ignores=("radius", "max_neighbors"),
)
