"""CARAFE, and its gradients."""

from tools.generate.model import Derivative, Input, Operator, Output
from tools.generate.options import Option, Options, integer

OPTIONS = Options(
    "carafe", [Option("kernel_size", integer("i32", 1, 2**15), "The window's side. It is odd.", 3)]
)
INPUTS = [
    Input("input", "real", "[N, C, H, W]"),
    Input("masks", "input.dtype", "[N, M, OH, OW]", "by group, and then row by row of the window"),
]

carafe = Operator(
    "carafe",
    """CARAFE upsampling: each output pixel is the sum of a window of the input around its source
    pixel, weighted by masks of its own.

    The scale is OH / H, which is a whole number and equals OW / W. There are M / kernel_size^2
    groups, each of which serves an equal run of channels. Taps outside the input take no part.""",
    INPUTS,
    OPTIONS,
    [Output("out", "input.dtype", "[N, C, OH, OW]")],
    signature="input, masks, kernel_size",
    derivative=Derivative(
        gradients={
            "input, masks": """carafe_backward(input, masks, grad, kernel_size, needs_input,
            needs_masks)"""
        },
        tangents={
            "input": "carafe(d_input, masks, kernel_size)",
            "masks": "carafe(input, d_masks, kernel_size)",
        },
        saves="input, masks",
    ),
)

carafe_backward = Operator(
    "carafe_backward",
    "The gradients of `carafe`, which have the same bits on every run and device.",
    [*INPUTS, Input("grad_out", "input.dtype", "[N, C, OH, OW]")],
    OPTIONS,
    [
        Output(
            f"grad_{it.name}", "input.dtype", it.shape, optional=True, asked_by=f"with_{it.name}"
        )
        for it in INPUTS
    ],
    signature="input, masks, grad_out, kernel_size, with_input=True, with_masks=True",
    derivative=Derivative(),
)
