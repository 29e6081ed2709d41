"""Multi-scale deformable attention, and its gradients."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import FLAG, Option, Options

OPEN_BORDER = Option(
    "open_border",
    FLAG,
    """As in mmcv: a sample takes no part unless it is less than a pixel outside its level. That
    leaves out NaN, and the slope at a position of exactly -1.""",
)
OPTIONS = Options("deform_attention", [OPEN_BORDER])
INPUTS = [
    Input("values", "real", "[B, S, H, C]", "the pixels of all levels, each level row by row"),
    Input("shapes", "integer", "[L, 2]", "each level's height and width"),
    Input("starts", "integer", "[L]", "each level's first pixel", indices="all"),
    Input("locations", "real", "[B, Q, H, L, P, 2]", "x and y, from 0 to 1 across the level"),
    Input("weights", "real", "[B, Q, H, L, P]"),
]
LEVELS = {"L": (0, 32)}

deform_attention = Operator(
    "deform_attention",
    """Multi-scale deformable attention: for each query and head, the weighted sum of bilinear
    samples of that head's values, at P points on each of L levels.

    A level is zero outside its pixels, whose centres are at (i + 0.5) / length. A location that is
    not finite gives NaN. Sums are in f32, or in f64 for f64 values, and only those take f64
    locations or weights. A level that leaves the S pixels or overlaps another is out of range, and
    makes every result NaN.""",
    INPUTS,
    OPTIONS,
    [Output("out", "values.dtype", "[B, Q, H, C]")],
    signature="values, shapes, starts, locations, weights, open_border=False",
    ranges=LEVELS,
    derivative=Derivative(
        gradients={
            "values, locations, weights": """deform_attention_backward(values, shapes, starts,
            locations, weights, grad, open_border, needs_values, needs_locations, needs_weights)"""
        },
        saves="values, shapes, starts, locations, weights",
    ),
)

deform_attention_backward = Operator(
    "deform_attention_backward",
    """The gradients of `deform_attention`, which repeat to the bit. At a pixel's centre, the slope
    is that towards the next pixel.""",
    [*INPUTS, Input("grad_out", "values.dtype", "[B, Q, H, C]")],
    OPTIONS,
    [
        Output(
            f"grad_{it.name}",
            f"{it.name}.dtype",
            it.shape,
            optional=True,
            asked_by=f"with_{it.name}",
        )
        for it in INPUTS
        if it.dtype == "real"
    ],
    signature="""values, shapes, starts, locations, weights, grad_out, open_border=False,
    with_values=True, with_locations=True, with_weights=True""",
    scratch=True,
    ranges=LEVELS,
    derivative=Derivative(),
)
