"""RoIAlign and its gradient."""

from tools.generate.model import Derivative, Input, Operator, Output, Sizes
from tools.generate.options import F32, Enum, Option, Options, choice, f64_twin, integer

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
OPTIONS = Options(
    "roi_align",
    [
        SCALE,
        Option(
            "sampling_ratio",
            integer("i32", -(2**31), 2**31 - 1),
            "Samples along each side of a bin. Zero or less means the side's length, rounded up.",
        ),
        Option("variant", choice(VARIANT), "How a box becomes a start and a length on the map."),
    ],
    [f64_twin(SCALE, "a tensor is")],
)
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
