"""Exact Soft-NMS."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import (
    BIT,
    F32,
    FLAG,
    RESERVED,
    Enum,
    Option,
    Options,
    choice,
    f64_twin,
    limit,
)

DECAY = Enum(
    "decay",
    "ops::boxes::soft_nms::Method",
    "The weight by which a picked box multiplies the score of a box that it overlaps.",
    linear=("DECAY_LINEAR", "1 - IoU, if the IoU reaches the threshold."),
    gaussian=("DECAY_GAUSSIAN", "exp(-IoU * IoU / sigma), whatever the threshold."),
    naive=("DECAY_NAIVE", "0, if the IoU reaches the threshold."),
)
REALS = [
    Option("iou_threshold", F32, "Anything but NaN.", 0.9),
    Option("sigma", F32, "Above 0 for `INB_DECAY_GAUSSIAN`. The other methods ignore it.", 2.0),
    Option(
        "min_score", F32, "A box whose score is or falls below this is dropped. At least 0.", 0.5
    ),
]
OPTIONS = Options(
    "soft_nms",
    [
        Option("method", choice(DECAY), DECAY.doc),
        *REALS,
        Option("offset", BIT, "0 or 1, added to every width and height. mmdetection 1.x adds 1."),
        Option(
            "strict", FLAG, "An IoU equal to the threshold does not decay, as in mmdetection 1.x."
        ),
        RESERVED,
        Option(
            "limit", limit("i64"), "The most boxes to return, over all groups, or 0 for no limit."
        ),
    ],
    [f64_twin(option, "an input is") for option in REALS],
)

soft_nms = Operator(
    "soft_nms",
    """Exact Soft-NMS: picks the best box, lowers the scores of those that it overlaps, and repeats.

    The arithmetic is f64 if `boxes` or `scores` is, and else f32. Scores of NaN and then +infinity
    come first and never decay. A box with a non-finite coordinate has an IoU of 0 with every
    box.""",
    [
        Input("boxes", "real", "[N, 4]", "x1, y1, x2, y2"),
        Input("scores", "real", "[N]"),
        Input(
            "groups",
            "integer",
            "[N]",
            "boxes of different groups never lower each other",
            optional=True,
        ),
    ],
    OPTIONS,
    [
        Output(
            "keep",
            "integer",
            "[K]",
            "the picks by falling decayed score, ties by index",
            made="i64",
            indices="all",
            capacity="capacity",
        ),
        Output(
            "decayed",
            "real",
            "[K]",
            "their decayed scores",
            made="scores.dtype",
            capacity="capacity",
        ),
    ],
    signature="""boxes, scores, iou_threshold, method='linear', sigma=0.5, min_score=1e-3,
        groups=None, offset=0, strict=False, limit=None""",
    c_doc="A non-finite score or coordinate sets `INB_WARN_NOT_FINITE`.",
    counts="K",
    capacities={"capacity": "min(N, limit) if limit > 0 else N"},
    scratch=True,
)
