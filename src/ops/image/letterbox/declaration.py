"""A model's input from images of any sizes."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import (
    FLAG,
    HOST_TENSOR,
    MAX_LENGTH,
    Enum,
    Option,
    Options,
    choice,
    integer,
    reals,
)

from ..resize.declaration import METHOD

FIT = Enum(
    "fit",
    "Fit",
    "How an image is fitted into the output.",
    centre=(
        "FIT_CENTRE",
        """As large as its aspect allows, in the middle. An odd margin is wider below and on the
        right.""",
    ),
    corner=("FIT_CORNER", "As large as its aspect allows, at the top left."),
    stretch=("FIT_STRETCH", "Over the whole output, whatever its aspect."),
)
OPTIONS = Options(
    "letterbox",
    [
        Option(
            "descriptors",
            integer("i32", 1, MAX_LENGTH),
            "How many descriptors `images` points to: at least 1.",
        ),
        *METHOD,
        Option("fit", choice(FIT), FIT.doc),
        Option("shrink_only", FLAG, "Leaves an image that is smaller than the output at its size."),
        Option("swap_red_blue", FLAG, "Exchanges the first and third channels."),
        Option(
            "fill",
            reals(4),
            """The padding, in the images' units. It is normalised like a pixel. One outside the
            range of the images' dtype is refused if `out`'s would saturate it.""",
        ),
        Option("mean", reals(4), "In the images' units."),
        Option("std", reals(4), "In the images' units, and not zero. 255 maps u8 to 0..1."),
    ],
    [Option("exact_fill", HOST_TENSOR, "Null, or in place of `fill`, as in `inb_warp_options`.")],
    "The fill, `mean` and `std` are in the order of the output's channels.",
)

letterbox = Operator(
    "letterbox",
    """Resizes each image as `inb_resize` does, pads it, and stores (pixel - mean) / std, in one
    pass.

    Label images are copied: `out` has their dtype, `mean` is 0, `std` is 1, and the fill is exact.

    A point (x, y) of an image lands at (x * scale_x + left, y * scale_y + top).""",
    [
        Input(
            "images",
            "an array of `options.descriptors` tensors",
            "as for `inb_resize`",
            "they have one dtype and 1 to 4 channels, and hold N images between them",
            list_of="descriptors",
        )
    ],
    OPTIONS,
    [
        Output("out", "u8, u16, i16, f16, bf16 or f32", "[N, H, W, C]", "strides make it planar"),
        Output(
            "placements",
            "f32",
            "[N, 4]",
            "each image's scale in x and y, and its left and top margin",
            optional=True,
        ),
    ],
    signature=None,
)
