"""Convolution over a table of links, and the gradient of its weight."""

from dataclasses import replace

from tools.generate.model import Derivative, Function, Input, Operator, Output
from tools.generate.options import F64, FLAG, Option, Options

from ..links.declaration import LINKS, TAPS

FEATURES = Input("features", "real", "[N, I]")
MIRRORED = Option("mirrored", FLAG, "Tap k of the links goes with tap K - 1 - k of the weight.")
RELU = Option("relu", FLAG, "Negative results become 0.")
EPSILON = Option("epsilon", F64, "Added to the variance. It must be finite, and not negative.", 0.1)
OPTIONS = Options("sparse_conv", [MIRRORED, RELU])
NORM_OPTIONS = Options("sparse_conv_batch_norm", [RELU, EPSILON])
BACKWARD_OPTIONS = Options("sparse_conv_backward_weight", [MIRRORED])

TABLES = "links, order, reverse, reverse_order, symmetric, mirrored"
OF_CONV = Derivative(
    gradients={
        "features, weight, scale, bias, residual": f"""conv_gradients(grad, rectified, features,
        weight, scale, ({TABLES}), needs_features, needs_weight, needs_scale, needs_bias,
        needs_residual)"""
    },
    tangents={
        name: f"as_output({term}, rectified, features, links)"
        for name, term in {
            "features": f"sparse_map_conv(d_features, weight, {TABLES}, scale)",
            "weight": f"sparse_map_conv(features, d_weight, {TABLES}, scale)",
            "scale": f"sparse_map_conv(features, weight, {TABLES}, d_scale)",
            "bias": "d_bias",
            "residual": "d_residual",
        }.items()
    },
    saves="features, weight, scale, rectified, links, order, reverse, reverse_order",
    notes={"rectified": "result if relu else None"},
)

sparse_conv = Operator(
    "sparse_conv",
    """Sparse convolution: row m of the result is the sum, over its taps k that have a link, of
    `weight[:, k]` times `features[links[m, k]]`. That is multiplied by `scale`, and `bias` and
    `residual` are added.

    The weight is rounded to the dtype of the features, and sums are in f32, or in f64 for f64
    features. Only those take an f64 weight, scale or bias. A link that is neither -1 nor a row is
    out of range, and makes its output row NaN. So is a row on which the columns of `order`
    disagree. The order changes no finite result.

    The gradient of the features is this operator over `reverse_links`, with the first and last axes
    of the weight exchanged. For `submanifold_links`, the same table serves, with `mirrored`.""",
    [
        FEATURES,
        Input("weight", "real", "[O, K, I]"),
        LINKS,
        Input(
            "order",
            "i32",
            "[M, 2]",
            "the row at each position, and the position of each row",
            optional=True,
            indices="all",
        ),
        Input("scale", "real", "[O]", optional=True),
        Input("bias", "real", "[O]", optional=True),
        Input("residual", "features.dtype", "[M, O]", optional=True),
    ],
    OPTIONS,
    [Output("out", "features.dtype", "[M, O]")],
    signature="""features, weight, links, order=None, scale=None, bias=None, residual=None,
    relu=False, mirrored=False""",
    scratch=True,
    ranges=TAPS,
    narrows=True,
    derivative=replace(
        OF_CONV,
        notes={**OF_CONV.notes, "reverse": "None", "reverse_order": "None", "symmetric": "False"},
    ),
)
sparse_conv_batch_norm = Operator(
    "sparse_conv_batch_norm",
    """`sparse_conv` and an inference batch norm in one kernel, with no gradient.

    Each sum becomes (sum - mean) / sqrt(variance + epsilon), before `scale` and the rest. The
    statistics are read in every call, so nothing is folded beforehand that could go stale.""",
    [
        *sparse_conv.inputs[:4],
        Input("mean", "real", "[O]"),
        Input("variance", "real", "[O]"),
        *sparse_conv.inputs[4:],
    ],
    NORM_OPTIONS,
    sparse_conv.outputs,
    signature="""features, weight, links, mean, variance, epsilon, order=None, scale=None,
    bias=None, residual=None, relu=False""",
    scratch=True,
    ranges=TAPS,
)
sparse_map_conv = Function("sparse_map_conv", derivative=OF_CONV)
spread_and_gate = Function(
    "spread_and_gate",
    derivative=Derivative(
        gradients={"term": "gated(grad, rectified).sum_to_size(shape)"},
        tangents={"term": "spread_and_gate(d_term, rectified, rows, dtype)"},
        saves="rectified",
        notes={"shape": "term.shape", "dtype": "result.dtype"},
    ),
)

sparse_conv_backward_weight = Operator(
    "sparse_conv_backward_weight",
    """The gradient of the weight of `sparse_conv`, given that of its sums.

    A link that is out of range makes the gradient of its tap NaN.""",
    [FEATURES, LINKS, Input("grad_out", "features.dtype", "[M, O]")],
    BACKWARD_OPTIONS,
    [Output("grad_weight", "f64 if features.dtype == f64 else f32", "[O, K, I]")],
    signature="features, links, grad_out, mirrored=False",
    scratch=True,
    ranges=TAPS,
    derivative=Derivative(
        gradients={
            "features": """conv_adjoint(grad_out, grad, features.shape[0], (links, None, None, None,
            False, mirrored))""",
            "grad_out": "sparse_map_conv(features, grad, links, None, None, None, False, mirrored)",
        },
        tangents={
            "features": "sparse_conv_backward_weight(d_features, links, grad_out, mirrored)",
            "grad_out": "sparse_conv_backward_weight(features, links, d_grad_out, mirrored)",
        },
        saves="features, links, grad_out",
    ),
)
