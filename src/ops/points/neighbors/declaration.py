"""Radius neighbour lists."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import F32, Option, Options, limit

XYZ = Input("xyz", "f32", "[N, 3]", first_check="ops::points::cloud::refuse_f64")
SCENES = Input("scenes", "integer", "[N]", "in any order", optional=True)
RADIUS = Option("radius", F32, "Points closer than this are neighbours. From 1e-15 to 1e15.", 8.0)
MAX_NEIGHBORS = Option(
    "max_neighbors",
    limit("i64"),
    "Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.",
)
OPTIONS = Options("neighbors", [RADIUS, MAX_NEIGHBORS])

neighbors = Operator(
    "neighbors",
    """Lists the points of its scene that are neighbours of each point, ascending and with itself.

    N is at most 2^28. A non-finite point has an empty list.""",
    [XYZ, SCENES],
    OPTIONS,
    [
        Output(
            "spans",
            "integer",
            "[N, 2]",
            "the start and length of each list",
            made="i64",
            indices="first column",
        ),
        Output(
            "neighbors", "integer", "[E]", "the lists one after another", made="i32", indices="all"
        ),
    ],
    signature="xyz, radius, *, scenes=None, max_neighbors=None",
    c_doc="""It also sets `INB_WARN_NOT_FINITE`. `neighbors` may have any length, and gets as much
    of the lists as fits. If the count is above its length, call again with a longer one. i32 spans
    need that length to be under 2^31, and a start that does not fit them is INT32_MAX. With
    `call.allocate_outputs`, spans must be i64.""",
    counts="E",
    scratch=True,
    widens=True,
)
