"""Resizing, and the two steps of an image pyramid."""

from dataclasses import replace

from tools.generate.model import Input, Operator, Output
from tools.generate.options import (
    F64,
    FLAG,
    Enum,
    Option,
    Options,
    choice,
)

INTERPOLATION = Enum(
    "interpolation",
    "Interpolation",
    "How samples between pixels are formed. The values are OpenCV's.",
    nearest=("NEAREST", "One pixel, by the convention's own rule."),
    linear=("LINEAR", "Bilinear."),
    cubic=("CUBIC", "Bicubic."),
    area=("AREA", "The mean over an output pixel. Not for warps."),
    lanczos=("LANCZOS", "Four lobes, or three with antialiasing. Not for warps."),
    nearest_exact=("NEAREST_EXACT", "The pixel under the output pixel's centre. Not for warps.", 6),
)
CONVENTION = Enum(
    "convention",
    "Convention",
    "Whose pixels to reproduce. Warps take only the first two.",
    opencv=("OPENCV", "Those of the functions in `cv`."),
    opencv_cuda=("OPENCV_CUDA", "Those of the functions in `cv::cuda`."),
    pytorch=("PYTORCH", "Those of `torch.nn.functional.interpolate`."),
    pytorch_align_corners=(
        "PYTORCH_ALIGN_CORNERS",
        "The same with `align_corners=True`, for `INB_LINEAR` and `INB_CUBIC`.",
    ),
    pillow=("PILLOW", "Those of Pillow's `Image.resize`, which always antialiases."),
)
DIRECTION = Enum(
    "pyramid_direction",
    "Direction",
    "A step in a Gaussian pyramid.",
    down=("PYRAMID_DOWN", "`cv::pyrDown`: to half the height and width, rounded up."),
    up=("PYRAMID_UP", "`cv::pyrUp`: to twice the height and width."),
)
METHOD = [
    Option("interpolation", choice(INTERPOLATION), "How samples between pixels are formed."),
    Option("convention", choice(CONVENTION), "Whose pixels to reproduce."),
    Option(
        "antialias",
        FLAG,
        "Widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.",
    ),
]
OPTIONS = Options(
    "resize",
    [
        *METHOD,
        Option(
            "scale_y",
            F64,
            """Zero, or the factor that the height was computed from, by rounding or flooring. Rows
            are then sampled by it, as with OpenCV's `fy` and PyTorch's `scale_factor`.""",
        ),
        Option("scale_x", F64, "Likewise for the width."),
    ],
)
PYRAMID_OPTIONS = Options("pyramid", [Option("direction", choice(DIRECTION), "Down or up.")])
PIXELS = Input("image", "u8, u16, i16, f16, bf16 or f32", "[H, W], [H, W, C] or [N, H, W, C]")
IMAGE = replace(
    PIXELS, doc="with nearest it may be a label image, of any other dtype, whose bits are copied"
)
OUT = Output("out", "as `image`,", "with its own height and width")

resize = Operator(
    "resize",
    """Resizes `image` to the height and width of `out`.

    Strides give the layout: a planar image is [H, W, C] with strides W, 1, H * W. An empty `out`
    does nothing; otherwise `image` needs at least one pixel. A NaN or an infinity reaches only the
    pixels in which it has some weight, and sets no warning.""",
    [IMAGE],
    OPTIONS,
    [OUT],
    signature=None,
)

pyramid = Operator(
    "pyramid",
    "Blurs and halves an image, or doubles and blurs it.",
    [PIXELS],
    PYRAMID_OPTIONS,
    [OUT],
    signature=None,
)
