"""The overlaps of two sets of boxes."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import BIT, FLAG, Enum, Option, Options, choice

OVERLAP = Enum(
    "overlap",
    "Overlap",
    "What the area that two boxes share is divided by.",
    iou=("IOU", "The area of their union."),
    iof=("IOF", "The area of the first box."),
)
MODE = Option("mode", choice(OVERLAP), OVERLAP.doc)
ALIGNED = Option(
    "aligned", FLAG, "Pairs each box only with the one in the same row of the other set."
)
UPRIGHT = Options(
    "box_iou",
    [MODE, ALIGNED, Option("offset", BIT, "0 or 1, which is added to every width and height.")],
)
ROTATED = Options(
    "box_iou_rotated", [MODE, ALIGNED, Option("counter_clockwise", FLAG, "Negates every angle.")]
)
OUT = Output(
    "out",
    "f64 if a.dtype == f64 or b.dtype == f64 else f32",
    "[N] if aligned == 1 else [N, M]",
    "[N] if aligned, and f64 if either input is",
)


def two_sets(fields: int, doc: str) -> list[Input]:
    second = Input("b", "real", f"[N if aligned == 1 else M, {fields}]", "N rows if aligned")
    return [Input("a", "real", f"[N, {fields}]", doc), second]


box_iou = Operator(
    "box_iou",
    """The overlap of each box of `a` with each box of `b`, with torchvision's arithmetic.

    It computes in the type of `out`, and has no gradient. A NaN coordinate gives NaN, and so does
    0 / 0.""",
    two_sets(4, "x1, y1, x2, y2"),
    UPRIGHT,
    [OUT],
    signature="a, b, *, mode='iou', aligned=False, offset=0",
    c_doc="A non-finite coordinate sets `INB_WARN_NOT_FINITE`, unless `out` is empty.",
)

box_iou_rotated = Operator(
    "box_iou_rotated",
    """The overlap of each rotated box of `a` with each one of `b`, from 0 to 1.

    It computes in the type of `out`. A box overlaps nothing unless its sides are positive and its
    area is from 1e-14 to 1e37, or in f64 from 1e-250 to 1e300. A non-finite field gives NaN.""",
    two_sets(5, "cx, cy, w, h, and radians from the x axis towards the y axis"),
    ROTATED,
    [OUT],
    signature="a, b, mode='iou', aligned=False, counter_clockwise=False",
    c_doc="That also sets `INB_WARN_NOT_FINITE`, unless `out` is empty.",
)
