"""The RoI operators other than plain RoIAlign, as one, and its gradients."""

from dataclasses import replace

from tools.generate.model import Derivative, Function, Input, Operator, Output, Sizes
from tools.generate.options import (
    F64,
    FLAG,
    MAX_LENGTH,
    PAIR,
    Enum,
    Option,
    Options,
    choice,
    integer,
)

BINS = Enum(
    "roi_bins",
    "ops::sampling::roi_pool::BinRule",
    """How a box's x1 and x2 become bins on the map, with s the scale. Likewise for y. The first
    three give windows of whole pixels, and the others bilinear samples.""",
    rounded=(
        "ROI_BINS_ROUNDED",
        """The pixels from round(x1 * s) to round(x2 * s), and at least one: RoIPool in torchvision
        and maskrcnn-benchmark.""",
    ),
    rounded_open=(
        "ROI_BINS_ROUNDED_OPEN",
        "The same without the last of those: torchvision's position-sensitive RoIPool.",
    ),
    unrounded=("ROI_BINS_UNROUNDED", "From x1 * s to (x2 + 1) * s: RoIPool in mmcv."),
    unaligned=("ROI_BINS_UNALIGNED", "From x1 * s to x2 * s, and at least 1 long, as in RoIAlign."),
    half_pixel=("ROI_BINS_ALIGNED", "From x1 * s - 0.5 to x2 * s - 0.5, as in aligned RoIAlign."),
    rfcn=(
        "ROI_BINS_RFCN",
        """From round(x1) * s - 0.5 to (round(x2) + 1) * s - 0.5, and at least 0.1 long. Samples
        start at a bin's edge, and the mean leaves out those over half a pixel outside the map: the
        first deformable RoI pooling.""",
    ),
)
ROTATION = Enum(
    "roi_rotation",
    "ops::sampling::roi_pool::Rotation",
    "Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in radians.",
    upright=("ROI_UPRIGHT", "Corners."),
    counter_clockwise=(
        "ROI_COUNTER_CLOCKWISE",
        "The angle turns it counter-clockwise in an image.",
    ),
    clockwise=("ROI_CLOCKWISE", "The angle turns it from the x axis towards the y axis."),
)
MODE = Enum(
    "roi_mode",
    "Mode",
    "What a bin takes of its samples.",
    max=("ROI_MAX", "The first greatest, row by row, or the first NaN."),
    mean=("ROI_MEAN", "Their mean."),
)
SIDES = "pooled_height", "pooled_width"
OPTIONS = Options(
    "roi_pool",
    [
        *(
            Option(name, integer("i32", 0, MAX_LENGTH, "Length"), f"A box's bins {way}.", 3)
            for name, way in zip(SIDES, ("down", "across"), strict=True)
        ),
        Option("mode", choice(MODE), MODE.doc),
        Option("spatial_scale", F64, "Pixels of the map for each unit of the boxes. Finite.", 2.0),
        Option("bins", choice(BINS), "How a box becomes bins."),
        Option(
            "sampling_ratio",
            integer("i32", -(2**31), 2**31 - 1),
            """Samples along each side of a bin, up to 64. Zero or less means the side's length,
            rounded up. Windows do not read it.""",
            2,
        ),
        Option(
            "groups",
            PAIR,
            """Position-sensitive pooling has a grid of this many groups over the bins, down and
            across. Output channel c of a bin in group g then reads input channel c * groups + g.
            Otherwise it is 1 and 1.""",
            1,
        ),
        Option(
            "offset_scale", F64, "An offset of 1 moves a bin by this part of the box's side.", 0.1
        ),
        Option("rotation", choice(ROTATION), ROTATION.doc),
        Option(
            "quirks",
            FLAG,
            """As upstream: a maximum starts from the least f32, and so skips NaN. The offsets'
            gradient is mmcv's, which is not the true one for a sample at the border.""",
        ),
    ],
)
INPUT = Input("input", "real", "[N, C, H, W]")
BOXES = Input(
    "boxes",
    "real",
    "[K, 6 if rotation > 0 else 5]",
    "the image, and then the box",
    indices="first column",
)
OFFSETS = Input("offsets", "real", "[K, 2, PH, PW]", "each bin's step across, and then down")
POOLED = "[K, C // volume(groups), pooled_height, pooled_width]"
REST = """spatial_scale=1.0, mode='max', bins='rounded', sampling_ratio=0, groups=(1, 1),
    rotation='upright', offset_scale=0.1, quirks=False"""
MOVED = REST.replace("max", "mean").replace("rounded", "half_pixel")
FROZEN = """frozen(float(spatial_scale), mode, bins, sampling_ratio, groups, rotation,
    float(offset_scale), quirks)"""

roi_pool = Operator(
    "roi_pool",
    """Cuts each box into bins, and takes the maximum or the mean of each. Its options make it
    RoIPool, the position-sensitive pair, rotated RoIAlign, RoIAlign's maximum mode and deformable
    RoI pooling.

    A box's image, truncated, is one of the N, or -1 for padding, which gives zeros. Any other is
    out of range. A bin with no sample gives 0, and one whose place is not finite or beyond 1e30
    gives NaN. Only an f64 input takes f64 boxes or offsets. Offsets need the mean of upright
    samples.""",
    [
        INPUT,
        BOXES,
        replace(OFFSETS, shape="[K, 2, pooled_height, pooled_width]", optional=True),
    ],
    OPTIONS,
    [
        Output("out", "input.dtype", POOLED),
        Output(
            "argmax",
            "i32",
            POOLED,
            """the maximum's pixel y * W + x in a window, or its sample's number in the bin. It is
            -1 if there is none, as for the mean""",
            optional=True,
            asked_by="with_argmax",
        ),
    ],
    signature=f"input, boxes, pooled_height, pooled_width, {REST}, offsets=None, with_argmax=False",
    c_doc="A bin whose place is not finite sets `INB_WARN_NOT_FINITE`.",
    scratch=True,
)
pool_rois = Function(
    "pool_rois",
    like=roi_pool,
    derivative=Derivative(
        gradients={
            "input": "roi_pool_backward(grad, boxes, map_shape, *pooling + [offsets, argmax])",
            "offsets": "roi_pool_backward_offsets(source, boxes, offsets, grad, *pooling)",
        },
        saves="boxes, offsets, argmax, source",
        notes={
            "argmax": "result[1] if with_argmax else None",
            "source": "None if offsets is None else input",
            "map_shape": "input.shape",
            "pooling": FROZEN,
        },
    ),
)

roi_pool_backward = Operator(
    "roi_pool_backward",
    """The gradient of the input of `roi_pool`, with the same bits on every run and device.

    The maximum needs its `argmax`. One that names no sample of its bin is out of range. That, or a
    bin that gives NaN for its place, makes its image's gradient NaN, or every image's if it names
    none.""",
    [
        Input("grad_out", "real", "[K, O, PH, PW]"),
        BOXES,
        replace(OFFSETS, optional=True),
        Input("argmax", "i32", "[K, O, PH, PW]", optional=True),
    ],
    OPTIONS,
    [Output("grad_input", "grad_out.dtype", "[N, C, H, W]", "every element is written")],
    signature=f"grad_out, boxes, input_shape, {REST}, offsets=None, argmax=None",
    scratch=True,
    sizes=Sizes("input_shape", "N, C, H, W"),
    ignores=SIDES,
    derivative=Derivative(),
)

roi_pool_backward_offsets = Operator(
    "roi_pool_backward_offsets",
    "The gradient of the offsets of `roi_pool`, with the same bits on every run and device.",
    [INPUT, BOXES, OFFSETS, Input("grad_out", "input.dtype", "[K, C // volume(groups), PH, PW]")],
    OPTIONS,
    [Output("grad_offsets", "offsets.dtype", OFFSETS.shape)],
    signature=f"input, boxes, offsets, grad_out, {MOVED}",
    scratch=True,
    ignores=SIDES,
    derivative=Derivative(),
)
