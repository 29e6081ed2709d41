"""Copying a tensor into another of any strides and type."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import F64, FLAG, Option, Options

OPTIONS = Options(
    "convert",
    [
        Option("is_scaled", FLAG, "Applies `scale` and `shift`."),
        Option("scale", F64, "Each element is multiplied by this."),
        Option("shift", F64, "And then this is added."),
    ],
)

convert = Operator(
    "convert",
    """Copies `source` into `out`, whatever their strides and dtypes.

    Between equal dtypes, without scaling, it copies the bits. Otherwise it computes in f64.
    Integers round half to even and saturate, and NaN becomes 0. f16 and bf16 are rounded through
    f32. bool, u32 and u64 can only be copied.""",
    [
        Input("source", "any dtype,", "with any shape", "with strides of zero, it fills `out`"),
        Input(
            "mask",
            "u8 or bool,",
            "with that shape",
            "where it is 0, `out` is left as it was",
            optional=True,
        ),
    ],
    OPTIONS,
    [Output("out", "any dtype,", "with that shape")],
    signature=None,
)
