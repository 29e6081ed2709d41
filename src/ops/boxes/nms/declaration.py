"""Exact greedy non-maximum suppression, of one image or a batch."""

from tools.generate.model import Function, Input, Operator, Output
from tools.generate.options import (
    F32,
    F64,
    RESERVED,
    Enum,
    Option,
    Options,
    choice,
    f64_twin,
    limit,
    presence,
)

FORMAT = Enum(
    "nms_format",
    "Format",
    "What the fields of a box in NMS are.",
    corners=("NMS_CORNERS", "x1, y1, x2, y2."),
    pixels=("NMS_PIXELS", "The same, as the first and last pixel, so that a side is x2 - x1 + 1."),
    clockwise=(
        "NMS_ROTATED",
        """Centre x, centre y, width, height, and an angle in radians from the x axis towards the
        y axis, which is clockwise in an image.""",
    ),
    counter_clockwise=(
        "NMS_ROTATED_COUNTER_CLOCKWISE",
        "The same, with the angle's sign reversed.",
    ),
    bev=(
        "NMS_BEV",
        "The seven of `box_iou_3d`, in a bird's-eye view: z and the height are not read.",
    ),
    upright_bev=("NMS_UPRIGHT_BEV", "The same, as if every heading were 0. It is not read either."),
)
ORDER = Enum(
    "nms_order",
    "Order",
    "The order in which NMS lists the kept boxes.",
    score=("NMS_BY_SCORE", "Falling score, ties by index."),
    index=("NMS_BY_INDEX", "Ascending index. A limit still keeps the best."),
)
ARITHMETIC = Enum(
    "nms_arithmetic",
    "ops::boxes::nms::Arithmetic",
    """How the IoU of upright boxes is rounded and compared, which decides only borderline pairs.
    I is the shared area, U the union's, and t the threshold.""",
    fused=(
        "NMS_FUSED",
        "I / U > t, with the worse box's area fused into U: torchvision's GPU kernel.",
    ),
    unfused=(
        "NMS_UNFUSED",
        "I / U > t, with each operation rounded: the CPU kernels of torchvision and mmcv.",
    ),
    product=("NMS_PRODUCT", "I > t * U, with U fused: mmcv's GPU kernel."),
)
THRESHOLD = Option(
    "iou_threshold",
    F32,
    "A kept box drops a worse one when their IoU is above this. Anything but NaN.",
    0.9,
)
OPTIONS = Options(
    "nms",
    [
        THRESHOLD,
        Option("format", choice(FORMAT), FORMAT.doc),
        Option("order", choice(ORDER), ORDER.doc),
        Option("limit", limit("i32"), "The most boxes to keep in an image, or 0 for all."),
        presence("score_threshold"),
        Option(
            "score_threshold",
            F64,
            """Only boxes with a score above this take part. Rounded to f32 unless the scores are
            f64.""",
            4.0,
        ),
    ],
    [
        f64_twin(THRESHOLD, "the boxes are"),
        Option("arithmetic", choice(ARITHMETIC), "`INB_NMS_FUSED`, or for upright boxes another."),
        RESERVED,
    ],
    "Zero is the default of each field after the second.",
)
FIELDS = "7 if format >= {bev} else 5 if format >= {clockwise} else 4".format(**FORMAT.codes)
ROOM = "min(N, limit) if limit > 0 else N"
SIGNATURE = """boxes, scores, iou_threshold, format='corners', groups=None, score_threshold=None,
    limit=None, order='score', arithmetic='fused'"""

nms = Operator(
    "nms",
    """Exact greedy non-maximum suppression of upright or rotated boxes.

    Half types are widened to f32, and f64 boxes are computed in f64. NaN scores rank first. An
    upright box with a NaN coordinate is kept and suppresses nothing.""",
    [
        Input("boxes", "real", f"[N, {FIELDS}]", "5 fields if rotated, and 7 in a bird's-eye view"),
        Input("scores", "real", "[N]"),
        Input(
            "groups",
            "integer",
            "[N]",
            "boxes of different groups never suppress each other",
            optional=True,
        ),
    ],
    OPTIONS,
    [
        Output(
            "keep",
            "integer",
            "[K]",
            "the kept boxes",
            made="i64",
            indices="all",
            capacity="capacity",
        )
    ],
    signature=SIGNATURE,
    c_doc="""A NaN score, or a non-finite field in a box that takes part, sets
    `INB_WARN_NOT_FINITE`.""",
    counts="K",
    capacities={"capacity": ROOM},
    scratch=True,
)
nms_rotated = Function("nms_rotated", like=nms)
nms_bev = Function("nms_bev", like=nms)

nms_batch = Operator(
    "nms_batch",
    """`inb_nms` on each of B images, with every output beside the data, so that it never waits.

    A length outside 0 to N is out of range, and counts as the nearer of those.""",
    [
        Input(
            "boxes",
            "real",
            f"[B, N, {FIELDS}]",
            "B * N is at most `INB_MAX_LENGTH`",
            first_check="ops::boxes::nms::refuse_huge_batch",
        ),
        Input("scores", "real", "[B, N]"),
        Input("groups", "integer", "[B, N]", optional=True),
        Input(
            "lengths",
            "integer",
            "[B]",
            "only this many boxes of each image are read",
            optional=True,
        ),
    ],
    OPTIONS,
    [
        Output(
            "keep",
            "integer",
            f"[B, at_least({ROOM})]",
            "the kept boxes, then -1. Its rows may be longer",
            made="i64",
            indices="all",
        ),
        Output("counts", "integer", "[B]", "how many were kept", made="i64"),
    ],
    signature=f"{SIGNATURE}, lengths=None",
    scratch=True,
)

MATCH_OPTIONS = Options(
    "nms_match",
    [
        Option("format", choice(FORMAT), FORMAT.doc),
        Option("iou_threshold", F64, THRESHOLD.doc, 0.9),
        OPTIONS.fields["arithmetic"],
        RESERVED,
    ],
)
nms_match = Operator(
    "nms_match",
    """Groups boxes as `nms` decides them. A kept box is its own leader, and that of any other is
    the best kept box that suppresses it.""",
    nms.inputs,
    MATCH_OPTIONS,
    [Output("leaders", "integer", "[N]", made="i64", indices="all")],
    signature="boxes, scores, iou_threshold, format='corners', groups=None, arithmetic='fused'",
    scratch=True,
)
