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
# A sum is linear in the features and in the weights, so these three are each other's gradients.
GATHER = "weighted_gather({}, indices, {})"
SPREAD = "weighted_gather_backward({}, indices, size, {}, was_last)"
WEIGH = "weighted_gather_backward_weights({}, indices, {})"
OF_FEATURES = {"size": "features.shape[2]", "was_last": "bool(features.stride(1) == 1)"}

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
        gradients={
            "features": SPREAD.format("grad", "weights"),
            "weights": WEIGH.format("kept", "grad"),
        },
        tangents={
            "features": GATHER.format("d_features", "weights"),
            "weights": GATHER.format("kept", "d_weights"),
        },
        saves="indices, weights, kept",
        notes={**OF_FEATURES, "kept": "for_weights(features, weights)"},
    ),
)

weighted_gather_backward = Operator(
    "weighted_gather_backward",
    """The gradient of the features of `weighted_gather`, with the same bits on any run and device.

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
        gradients={
            "grad_out": "weighted_gather(grad, indices, weights, had_last)",
            "weights": WEIGH.format("grad", "kept"),
        },
        tangents={
            "grad_out": SPREAD.format("d_grad_out", "weights"),
            "weights": SPREAD.format("kept", "d_weights"),
        },
        saves="indices, weights, kept",
        notes={
            "size": "result.shape[2]",
            "was_last": "channels_last",
            "had_last": "bool(grad_out.stride(1) == 1)",
            "kept": "for_weights(grad_out, weights)",
        },
    ),
)

weighted_gather_backward_weights = Operator(
    "weighted_gather_backward_weights",
    """The gradient of the weights of `weighted_gather`, with the same bits on every run and device.

    It is 0 for an index of -1, and NaN for one that is out of range.""",
    [weighted_gather.inputs[0], TERMS[0], Input("grad_out", "features.dtype", "[B, C, M]")],
    OPTIONS,
    [Output("grad_weights", "f64 if features.dtype == f64 else f32", "[B, M, K]")],
    signature="features, indices, grad_out",
    derivative=Derivative(
        gradients={
            "features": SPREAD.format("grad_out", "grad"),
            "grad_out": GATHER.format("features", "grad"),
        },
        tangents={
            "features": WEIGH.format("d_features", "grad_out"),
            "grad_out": WEIGH.format("features", "d_grad_out"),
        },
        saves="features, indices, grad_out",
        notes=OF_FEATURES,
    ),
)
