"""Weighted sums of listed rows, and their gradient."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import MAX_LENGTH, Option, Options, integer

OPTIONS = Options("weighted_gather", [])
BACKWARD_OPTIONS = Options(
    "weighted_gather_backward",
    [Option("points", integer("i32", 0, MAX_LENGTH, "Length"), "The features' N, up to 2^24.", 3)],
)
TERMS = [
    Input("indices", "integer", "[B, M, K]", "along N, or -1 for no term", indices="all"),
    Input("weights", "real", "[B, M, K]", "ones if it is left out", optional=True),
]
# The operator is linear, so each of the two is the other's gradient.
GATHER = "weighted_gather({}, indices, weights)"
SPREAD = "weighted_gather_backward({}, indices, size, weights, was_last)"

weighted_gather = Operator(
    "weighted_gather",
    """For each of M rows, the weighted sum of K points' features. It serves gathering, grouping and
    interpolation.

    Sums are in f32, or in f64 for f64 features, and only those take f64 weights. An index that is
    out of range makes its row NaN.""",
    [Input("features", "real", "[B, C, N]", "strides give the layout"), *TERMS],
    OPTIONS,
    [Output("out", "features.dtype", "[B, C, M]", channels_last=True)],
    signature="features, indices, weights=None, channels_last=False",
    derivative=Derivative(
        gradients={"features": SPREAD.format("grad")},
        tangents={"features": GATHER.format("d_features")},
        saves="indices, weights",
        notes={"size": "features.shape[2]", "was_last": "bool(features.stride(1) == 1)"},
    ),
)

weighted_gather_backward = Operator(
    "weighted_gather_backward",
    """The gradient of the features of `weighted_gather`, with the same bits on every run and device.

    An index that is out of range makes the gradient of its batch item's first point NaN.""",
    [Input("grad_out", "real", "[B, C, M]"), *TERMS],
    BACKWARD_OPTIONS,
    [
        Output(
            "grad_features",
            "grad_out.dtype",
            "[B, C, points]",
            "every element is written",
            channels_last=True,
        )
    ],
    signature="grad_out, indices, points, weights=None, channels_last=False",
    scratch=True,
    derivative=Derivative(
        gradients={"grad_out": GATHER.format("grad")},
        tangents={"grad_out": SPREAD.format("d_grad_out")},
        saves="indices, weights",
        notes={"size": "result.shape[2]", "was_last": "channels_last"},
    ),
)
