"""RoIAlign and its gradient."""

from tools.generate.model import Derivative, Function, Input, Operator, Output, Sizes
from tools.generate.options import (
    F32,
    F64,
    FLAG,
    RESERVED,
    Enum,
    Option,
    Options,
    choice,
    f64_twin,
    integer,
    reals,
)

VARIANT = Enum(
    "roi_variant",
    "ops::boxes::roi_align::Variant",
    """How a box's x1 and x2 become a start and a length on the map, with s the scale. Likewise for
    y.""",
    unaligned=(
        "ROI_UNALIGNED",
        """From x1 * s to x2 * s, and at least 1 long: torchvision's default, and
        maskrcnn-benchmark.""",
    ),
    half_pixel=(
        "ROI_ALIGNED",
        "From x1 * s - 0.5 to x2 * s - 0.5: `aligned=True` in torchvision, mmcv and Detectron2.",
    ),
    mmdet1=("ROI_MMDET1", "From x1 * s to (x2 + 1) * s, and at least 0 long: mmdetection 1.x."),
)
SCALE = Option(
    "spatial_scale", F32, "Pixels of the map for each unit of the boxes. Positive and finite.", 2.0
)
SAMPLES = [
    Option(
        "sampling_ratio",
        integer("i32", -(2**31), 2**31 - 1),
        "Samples along each side of a bin. Zero or less means the side's length, rounded up.",
    ),
    Option("variant", choice(VARIANT), "How a box becomes a start and a length on the map."),
]
OPTIONS = Options("roi_align", [SCALE, *SAMPLES], [f64_twin(SCALE, "a tensor is")])
BOXES = Input("boxes", "real", "[K, 5]", "image, x1, y1, x2, y2", indices="first column")
REST = "spatial_scale=1.0, sampling_ratio=-1, variant='unaligned'"
# The operator is linear, so each of the two is the other's gradient.
POOL = "pool({}, boxes, bins, sampling)"
UNPOOL = "unpool({}, boxes, map_shape, sampling, channels_last)"
SAMPLING = {"sampling": "sampling_of(spatial_scale, sampling_ratio, aligned, mmdet1)"}

roi_align = Operator(
    "roi_align",
    """Cuts each box into PH x PW bins, and takes the mean of bilinear samples of `input` in each.

    The arithmetic is f64 if `input` or `boxes` is, and else f32. A box's image, truncated, is one
    of the N, or -1 for padding, which gives zeros. Any other is out of range.""",
    [
        Input("input", "real", "[N, C, H, W]", "strides give the layout, such as channels-last"),
        BOXES,
    ],
    OPTIONS,
    [Output("out", "input.dtype", "[K, C, PH, PW]")],
    signature=f"input, boxes, output_size, {REST}",
    c_doc="""A box that is not finite once scaled gives NaN, and sets `INB_WARN_NOT_FINITE`. A bin
    has at most 2^23 samples a side. A sampling ratio above that, or a box longer than that on the
    map, is still pooled, and sets `INB_WARN_OUT_OF_RANGE` with no error. An empty `out` does
    nothing.""",
    sizes=Sizes("output_size", "PH, PW", one_for_all=True),
    derivative=Derivative(
        gradients={"input": UNPOOL.format("grad")},
        tangents={"input": POOL.format("d_input")},
        saves="boxes",
        notes={
            **SAMPLING,
            "map_shape": "input.shape",
            "bins": "result.shape[2:]",
            "channels_last": "bool(input.stride(1) == 1)",
        },
    ),
)

roi_align_backward = Operator(
    "roi_align_backward",
    """The gradient of `inb_roi_align` with respect to its input, with the same bits on every run.

    Padding adds nothing. A box that gives NaN in `inb_roi_align` makes its image's gradient NaN, or
    every image's if it names none. Errors and warnings are as there, unless a tensor is empty.
    K * ceil(PH / 8) * ceil(PW / 8) is at most `INB_MAX_LENGTH`.""",
    [Input("grad_out", "real", "[K, C, PH, PW]"), BOXES],
    OPTIONS,
    [
        Output(
            "grad_input",
            "grad_out.dtype",
            "[N, C, H, W]",
            "every element is written, not added to",
            channels_last=True,
        )
    ],
    signature=f"grad_out, boxes, input_shape, {REST}, channels_last=False",
    scratch=True,
    sizes=Sizes("input_shape", "N, C, H, W"),
    options_alias=True,
    derivative=Derivative(
        gradients={"grad_out": POOL.format("grad")},
        tangents={"grad_out": UNPOOL.format("d_grad_out")},
        saves="boxes",
        notes={**SAMPLING, "map_shape": "result.shape", "bins": "grad_out.shape[2:]"},
    ),
)

MOST_MAPS = 8
PYRAMID_OPTIONS = Options(
    "roi_align_pyramid",
    [
        Option("descriptors", integer("i32", 1, MOST_MAPS), "How many `maps` there are: 1 to 8."),
        *SAMPLES,
        Option("scales", reals(MOST_MAPS, "f64"), "Each map's `spatial_scale`."),
        Option(
            "least_areas",
            reals(MOST_MAPS, "f64"),
            """Without `levels`, a box takes the last map whose entry its area reaches, or none.
            They must not fall. An area of NaN takes the first map if its entry is minus
            infinity.""",
        ),
        Option("counts_last_pixel", FLAG, "For that area, a side is x2 - x1 + 1."),
        RESERVED,
    ],
)
roi_align_pyramid = Operator(
    "roi_align_pyramid",
    """`inb_roi_align` over a feature pyramid: each box is pooled from the map of its level.

    The level -1 gives zeros. Any other that has no map is out of range, and gives NaN. Areas are in
    f32 unless the boxes are f64.""",
    [
        Input(
            "maps",
            "an array of `options.descriptors` real tensors",
            "[N, C, H, W]",
            "they have one dtype, N and C",
            list_of="descriptors",
        ),
        BOXES,
        Input("levels", "i32 or i64", "[K]", "each box's map", optional=True),
    ],
    PYRAMID_OPTIONS,
    [
        Output("out", "as maps", "[K, C, PH, PW]"),
        Output(
            "chosen", "i32", "[K]", "each box's level, or -1, for `inb_roi_align_level_backward`"
        ),
    ],
    signature=None,
)
MAPS = [f"map{level}" for level in range(MOST_MAPS)]
pool_levels = Function(
    "pool_levels",
    derivative=Derivative(
        gradients={
            name: f"unpool_level(grad, boxes, chosen, {level}, layouts, sampling)"
            for level, name in enumerate(MAPS)
        },
        saves="boxes, chosen",
        notes={
            "chosen": "result[1]",
            "layouts": f"layouts_of(scales, {', '.join(MAPS)})",
            "sampling": "(sampling_ratio, variant)",
        },
    ),
)

LEVEL_OPTIONS = Options(
    "roi_align_level_backward",
    [
        Option("level", integer("i32", 0, 2**31 - 1), "The boxes of other levels add nothing."),
        Option("spatial_scale", F64, SCALE.doc, 2.0),
        *SAMPLES,
    ],
)
roi_align_level_backward = Operator(
    "roi_align_level_backward",
    """The gradient of one map of `roi_align_pyramid`: `roi_align_backward` for the boxes of one
    level.""",
    [
        *roi_align_backward.inputs,
        Input("chosen", "i32", "[K]", "each box's level", indices="all"),
    ],
    LEVEL_OPTIONS,
    roi_align_backward.outputs,
    signature=f"grad_out, boxes, chosen, level, input_shape, {REST}, channels_last=False",
    scratch=True,
    sizes=roi_align_backward.sizes,
    derivative=Derivative(),
)
