"""Which rotated 3-D boxes hold each point."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import F32, FLAG, Option, Options

OPTIONS = Options(
    "points_in_boxes",
    [
        Option("stands_on_z", FLAG, "Whether z is a box's bottom, as in mmcv, or its centre."),
        Option("margin", F32, "Moves each of the four sides out by this much. Finite.", 0.0),
        Option("quirks", FLAG, "As upstream, a height of NaN is inside."),
    ],
)

points_in_boxes = Operator(
    "points_in_boxes",
    """Which boxes of its batch item hold each point. A box holds the points on its top and bottom,
    but not those on its sides. A point or a box with a NaN has no part.""",
    [
        Input("points", "f32", "[B, N, 3]"),
        Input(
            "boxes",
            "f32",
            "[B, T, 7]",
            "x, y, z, the three lengths, and radians from the x axis towards the y axis",
        ),
    ],
    OPTIONS,
    [
        Output(
            "first",
            "integer",
            "[B, N]",
            "the lowest such box, or -1",
            made="i32",
            indices="all",
            optional=True,
            asked_by="with_first",
        ),
        Output(
            "flags", "i32", "[B, N, T]", "1 for each, or 0", optional=True, asked_by="with_flags"
        ),
    ],
    signature="""points, boxes, stands_on_z=False, margin=0.0, quirks=False, with_first=True,
    with_flags=False""",
)
