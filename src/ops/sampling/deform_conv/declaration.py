"""Deformable convolution, with or without a mask, and its gradients."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import PAIR, Option, Options

from ..attention.declaration import OPEN_BORDER

OPTIONS = Options(
    "deform_conv",
    [
        Option("stride", PAIR, "Down and across. At least 1.", 1),
        Option("padding", PAIR, "Above and below, and left and right.", 1),
        Option("dilation", PAIR, "Down and across. At least 1.", 1),
        Option("open_border", OPEN_BORDER.kind, OPEN_BORDER.doc.replace("its level", "the input")),
    ],
)
INPUT = Input("input", "real", "[N, C, H, W]")
OFFSETS = Input(
    "offsets", "real", "[N, D, OH, OW]", "by offset group and tap, a step down and then one across"
)
WEIGHT = Input("weight", "real", "[O, I, KH, KW]")
MASK = Input("mask", "offsets.dtype", "[N, D // 2, OH, OW]", "each sample's factor", optional=True)
GEOMETRY = "stride=(1, 1), padding=(0, 0), dilation=(1, 1), open_border=False"
KERNEL = {"KH": (1, 2**15), "KW": (1, 2**15)}

deform_conv = Operator(
    "deform_conv",
    """Deformable convolution: each tap samples the input bilinearly, at its usual place plus an
    offset. With a mask it is the second version.

    There are C / I groups of the weight, and D / (2 * KH * KW) groups of the offsets, each of which
    serves an equal run of input channels. OH and OW are those of a plain convolution. The input is
    zero outside its pixels, and an offset of NaN gives NaN. The samples and the weight are rounded
    to the input's dtype. Sums are in f32, or in f64 for an f64 input, and only that takes other f64
    tensors.""",
    [INPUT, OFFSETS, WEIGHT, MASK, Input("bias", "real", "[O]", optional=True)],
    OPTIONS,
    [Output("out", "input.dtype", "[N, O, OH, OW]")],
    signature=f"input, offsets, weight, mask=None, bias=None, {GEOMETRY}",
    scratch=True,
    ranges=KERNEL,
    derivative=Derivative(
        gradients={
            "input, offsets, weight, mask, bias": """deform_conv_backward(input, offsets, weight,
            grad, mask, steps[0], steps[1], steps[2], open_border, needs_input, needs_offsets,
            needs_weight, needs_mask, needs_bias)"""
        },
        saves="input, offsets, weight, mask",
        notes={"steps": "frozen(stride, padding, dilation)"},
    ),
)

GRADIENTS = {
    **{it.name: (f"{it.name}.dtype", it.shape) for it in (INPUT, OFFSETS, WEIGHT)},
    "mask": (MASK.dtype, MASK.shape),
    "bias": ("f64 if input.dtype == f64 else f32", "[O]"),
}
deform_conv_backward = Operator(
    "deform_conv_backward",
    """The gradients of `deform_conv`, which repeat to the bit. At a pixel's centre, the slope is
    that towards the next pixel. The samples' gradients are rounded to the input's dtype.""",
    [INPUT, OFFSETS, WEIGHT, Input("grad_out", "input.dtype", "[N, O, OH, OW]"), MASK],
    OPTIONS,
    [
        Output(f"grad_{name}", dtype, shape, optional=True, asked_by=f"with_{name}")
        for name, (dtype, shape) in GRADIENTS.items()
    ],
    signature=f"""input, offsets, weight, grad_out, mask=None, {GEOMETRY},
    {", ".join(f"with_{name}=True" for name in GRADIENTS)}""",
    scratch=True,
    ranges=KERNEL,
    derivative=Derivative(),
)
