"""The overlaps of two sets of boxes."""

from tools.generate.model import Derivative, Input, Operator, Output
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
QUIRKS = Option(
    "quirks",
    FLAG,
    """As in mmcv's differentiable IoU, a negative length or width counts by its size in the shared
    part, and with its sign in the box's own area. The result is then not bounded.""",
)
ROTATED = Options(
    "box_iou_rotated",
    [MODE, ALIGNED, Option("counter_clockwise", FLAG, "Negates every angle.")],
    [QUIRKS],
)
SOLID = Options(
    "box_iou_3d",
    [
        MODE,
        ALIGNED,
        Option("bev", FLAG, "Compares the areas in a bird's-eye view, and reads no z or height."),
        Option("stands_on_z", FLAG, "Whether z is a box's bottom, or its centre."),
        Option("undivided", FLAG, "Gives the shared volume or area itself, whatever the mode."),
        QUIRKS,
    ],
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


def by_both_sets(name: str, options: str) -> Derivative:
    both = f"{name}_backward(a, b, grad, {options}, needs_a, needs_b)"
    return Derivative(gradients={"a, b": both}, saves="a, b")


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
    signature="a, b, mode='iou', aligned=False, counter_clockwise=False, quirks=False",
    c_doc="That also sets `INB_WARN_NOT_FINITE`, unless `out` is empty.",
    derivative=by_both_sets("box_iou_rotated", "mode, aligned, not clockwise, quirks"),
)

box_iou_3d = Operator(
    "box_iou_3d",
    """The overlap of each 3-D box of `a` with each one of `b`, from 0 to 1.

    It is `box_iou_rotated` with heights. A box overlaps nothing unless its height is positive.""",
    two_sets(7, "x, y, z, the three lengths, and radians from the x axis towards the y axis"),
    SOLID,
    [OUT],
    signature="""a, b, mode='iou', aligned=False, bev=False, stands_on_z=False, undivided=False,
    quirks=False""",
    derivative=by_both_sets("box_iou_3d", "mode, aligned, bev, stands_on_z, undivided, quirks"),
)


def backward_of(forward: Operator) -> Operator:
    options = (forward.signature or "").removeprefix("a, b, ")
    return Operator(
        f"{forward.name}_backward",
        f"""The gradients of `{forward.name}`, with the same bits on every run and device.

        Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on
        either side of that kink, so equal boxes give 0 too.""",
        [*forward.inputs, Input("grad_out", OUT.dtype, OUT.shape)],
        forward.options,
        [
            Output(
                f"grad_{it.name}",
                f"{it.name}.dtype",
                it.shape,
                optional=True,
                asked_by=f"with_{it.name}",
            )
            for it in forward.inputs
        ],
        signature=f"a, b, grad_out, {options}, with_a=True, with_b=True",
        derivative=Derivative(),
    )


box_iou_rotated_backward = backward_of(box_iou_rotated)
box_iou_3d_backward = backward_of(box_iou_3d)
