"""Affine and perspective warps, and remap."""

from tools.generate.model import Input, Operator, Output
from tools.generate.options import FLAG, HOST_TENSOR, RESERVED, Enum, Option, Options, choice, reals

from ..resize.declaration import CONVENTION, IMAGE, INTERPOLATION, OUT

BORDER = Enum(
    "border",
    "ops::image::warp::Border",
    "What lies outside an image whose row is abc. The values are OpenCV's.",
    constant=("BORDER_CONSTANT", "The fill."),
    replicate=("BORDER_REPLICATE", "aaa|abc|ccc"),
    reflect=("BORDER_REFLECT", "cba|abc|cba"),
    wrap=("BORDER_WRAP", "abc|abc|abc"),
    reflect_101=("BORDER_REFLECT_101", "bcb|abc|bab"),
)
TRANSFORM = Enum(
    "transform",
    "MatrixKind",
    "The kind of a warp's matrix.",
    affine=("AFFINE", "2 x 3."),
    perspective=("PERSPECTIVE", "3 x 3."),
)
STYLE = [
    Option("interpolation", choice(INTERPOLATION), "`INB_NEAREST`, `INB_LINEAR` or `INB_CUBIC`."),
    Option("border", choice(BORDER), "Applied to each tap."),
    Option(
        "convention",
        choice(CONVENTION),
        """With `INB_OPENCV`, nearest rounds half to even and cubic has a = -0.75. With
        `INB_OPENCV_CUDA`, nearest truncates toward zero and cubic has a = -0.5.""",
    ),
    Option(
        "fill",
        reals(4),
        """Channel c of a constant border is `fill[c % 4]`. It is rounded to a pixel type, and must
        be within its range. The dtype of a label image must hold it exactly.""",
    ),
]
EXACT_FILL = Option(
    "exact_fill",
    HOST_TENSOR,
    """Null, or in place of `fill`, and needed for a label from 2^24 on: i64, u64 or f64, of rank 0
    or [C]. It is on the host wherever the image is, and is read before the call returns.""",
)
OPTIONS = Options(
    "warp",
    [
        Option("transform", choice(TRANSFORM), TRANSFORM.doc),
        Option("inverse", FLAG, "The matrix takes the output to the source, not the reverse."),
        *STYLE,
        Option("matrix", reals(9, "f64"), "By rows. An affine matrix is the first six."),
    ],
    [EXACT_FILL],
)
RELATIVE = Option("relative", FLAG, "The maps hold offsets from each output pixel's own position.")
REMAP_OPTIONS = Options("remap", [RELATIVE, *STYLE], [RESERVED, EXACT_FILL])
MATRICES = Input(
    "matrices",
    "f32 or f64",
    "[R, 3], or [N, R, 3] for a batch",
    "in place of `options.matrix`. R is 2 for an affine warp and 3 for a perspective one",
    optional=True,
)
FILLS = Input(
    "fills",
    "f32",
    "[C]",
    """in place of `options.fill` for a pixel type. Only the kernel reads it, so a value outside the
    type's range is saturated""",
    optional=True,
)
MAP = "f32", "[H, W], or [N, H, W] for a batch"

warp = Operator(
    "warp",
    """Warps `image` into `out`, as `cv::warpAffine` or `cv::warpPerspective` does. Integers are
    pixel centres.

    An empty `out` does nothing; otherwise `image` needs at least one pixel. A source coordinate is
    clamped to +-2^30, and NaN counts as -2^30, so the border decides such a pixel. One that is not
    finite, as from a singular matrix or a zero divisor, sets `INB_WARN_NOT_FINITE`. Without a word
    for warnings, a matrix on the host that is not finite or cannot be inverted is refused. No side
    of `image` or `out` is over 2^24.""",
    [IMAGE, MATRICES, FILLS],
    OPTIONS,
    [OUT],
    signature=None,
)

remap = Operator(
    "remap",
    """Samples `image` at the points of two maps, as `cv::remap` does. The rest is as for
    `inb_warp`.""",
    [
        IMAGE,
        Input("map_x", *MAP, "with the height and width of `out`"),
        Input("map_y", *MAP),
        FILLS,
    ],
    REMAP_OPTIONS,
    [OUT],
    signature=None,
)

warp_maps = Operator(
    "warp_maps",
    "Writes the points that `inb_warp` samples, so that `inb_remap` of them gives the same bits.",
    [MATRICES],
    OPTIONS,
    [Output("map_x", *MAP), Output("map_y", *MAP, "with the same shape")],
    signature=None,
    ignores=tuple(option.name for option in [*STYLE, EXACT_FILL]),
)
