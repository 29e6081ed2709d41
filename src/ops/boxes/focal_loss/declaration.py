"""Sigmoid focal loss, and its gradient."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import F64, LABEL, RESERVED, Enum, Option, Options, choice, presence

LABELS = Enum(
    "labels",
    "Labels",
    "How a target names one of C classes.",
    zero_based=("ZERO_BASED", "As in mmcv: target c is column c, and C is the background."),
    one_based=(
        "ONE_BASED",
        """As in maskrcnn-benchmark: target c + 1 is column c, 0 is the background, and a negative
        one gives its row no loss and no gradient.""",
    ),
)
OPTIONS = Options(
    "sigmoid_focal_loss",
    [
        Option("labels", choice(LABELS), LABELS.doc),
        Option("gamma", F64, "The focusing exponent, from 0 to 1e6. Usually 2.", 4.0),
        Option("alpha", F64, "The weight of a target's column, from 0 to 1. Usually 0.25.", 1.0),
    ],
    [
        Option("ignore_index", LABEL, "A row with this target has no loss and no gradient."),
        presence("ignore_index"),
        RESERVED,
    ],
)
INPUTS = [
    Input("logits", "real", "[N, C]"),
    Input("targets", "integer", "[N]"),
    Input(
        "weight",
        "real",
        "[C]",
        "multiplies a row by its target's entry, unless it is background",
        optional=True,
    ),
]
REST = "gamma=2.0, alpha=0.25, *, weight=None, labels='zero_based', ignore_index=None"
# Each loss depends on one logit, so both directions multiply by its slope.
TIMES_SLOPE = """sigmoid_focal_loss_backward(
    logits, targets, {}, gamma, alpha, weight=weight, labels=labels, ignore_index=ignore_index
)"""

sigmoid_focal_loss = Operator(
    "sigmoid_focal_loss",
    """The focal loss of each logit, with a gradient for `logits`.

    With p = sigmoid(logit), a target's column has -alpha (1 - p)^gamma ln(p), and any other column
    -(1 - alpha) p^gamma ln(1 - p). A target that is not 0 to C, and not ignored, is out of range,
    and its row is NaN. An empty call checks none.""",
    INPUTS,
    OPTIONS,
    [Output("loss", "logits.dtype", "[N, C]")],
    signature=f"logits, targets, {REST}",
    c_doc="A NaN logit gives NaN and sets no warning.",
    widens=True,
    derivative=Derivative(
        gradients={"logits": TIMES_SLOPE.format("grad")},
        tangents={"logits": TIMES_SLOPE.format("d_logits")},
        saves="logits, targets, weight",
    ),
)

sigmoid_focal_loss_backward = Operator(
    "sigmoid_focal_loss_backward",
    "The gradient of the logits of `sigmoid_focal_loss`. It has no derivative itself.",
    [
        *INPUTS,
        Input(
            "grad_loss",
            "logits.dtype",
            "[N, C]",
            "for a summed loss, one value with strides of zero",
        ),
    ],
    OPTIONS,
    [Output("grad_logits", "logits.dtype", "[N, C]")],
    signature=f"logits, targets, grad_loss, {REST}",
    options_alias=True,
    derivative=Derivative(),
)
