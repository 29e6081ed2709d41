"""A call of each operator, and the words for their options.

Generated from the operators' declarations by `make generate`. Do not edit.
"""

# A length may be called I or O.
# ruff: noqa: E741
from __future__ import annotations

from typing import Any, Sequence

from .. import _native
from .._arguments import (
    checked_lengths,
    checked_sides,
    choice,
    flag,
    integer,
    limit_or_zero,
    per_axis,
    real,
    reals,
    volume,
)
from .._arrays import Array, adapter_for, checked_shape, empty_map
from .._dispatch import dispatched
from .._types import Cube, Length, Reals, Square, Table

OVERLAP = {"iou": 0, "iof": 1}
LABELS = {"zero_based": 0, "one_based": 1}
NMS_FORMAT = {
    "corners": 0,
    "pixels": 1,
    "clockwise": 2,
    "counter_clockwise": 3,
    "bev": 4,
    "upright_bev": 5,
}
NMS_ORDER = {"score": 0, "index": 1}
NMS_ARITHMETIC = {"fused": 0, "unfused": 1, "product": 2}
ROI_VARIANT = {"unaligned": 0, "half_pixel": 1, "mmdet1": 2}
DECAY = {"linear": 0, "gaussian": 1, "naive": 2}
FIT = {"centre": 0, "corner": 1, "stretch": 2}
INTERPOLATION = {"nearest": 0, "linear": 1, "cubic": 2, "area": 3, "lanczos": 4, "nearest_exact": 6}
CONVENTION = {"opencv": 0, "opencv_cuda": 1, "pytorch": 2, "pytorch_align_corners": 3, "pillow": 4}
PYRAMID_DIRECTION = {"down": 0, "up": 1}
BORDER = {"constant": 0, "replicate": 1, "reflect": 2, "wrap": 3, "reflect_101": 4}
TRANSFORM = {"affine": 0, "perspective": 1}
JOINING = {"join_and_list": 0, "join_only": 1, "never": 2}
PICK_RULE = {"exact": 0, "mmcv": 1, "stacked": 2, "pointnet2": 3}
QUERY_ORDER = {"index": 0, "distance": 1, "heap": 2}
REDUCE = {"sum": 0, "mean": 1, "max": 2, "min": 3}
ROI_BINS = {
    "rounded": 0,
    "rounded_open": 1,
    "unrounded": 2,
    "unaligned": 3,
    "half_pixel": 4,
    "rfcn": 5,
}
ROI_ROTATION = {"upright": 0, "counter_clockwise": 1, "clockwise": 2}
ROI_MODE = {"max": 0, "mean": 1}


@dispatched
def list_points_in_boxes(
    points: Array,
    boxes: Array,
    count: Length,
    grid: Cube = (1, 1, 1),
    repeats: bool = False,
    stands_on_z: bool = False,
    margin: float = 0.0,
    quirks: bool = False,
) -> tuple[Array, Array]:
    """The first points that each box holds, as `points_in_boxes` decides it, or the first in each
    cell of a grid over the box. With `weighted_gather`, this is RoI point pooling.

    Args:
        points: float32 [B, N, 3].
        boxes: float32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards
            the y axis.
        count: The most points for a cell.
        grid: The cells along a box's length, width and height. At least 1.
        repeats: Pads a short list with itself, over and over, and not with -1.
        stands_on_z: Whether z is a box's bottom, as in mmcv, or its centre.
        margin: Moves each of the four sides out by this much. Finite.
        quirks: As upstream, a height of NaN is inside.

    Returns:
        indices: int32 [B, T, volume(grid), count]; ascending.
        counts: int32 [B, T, volume(grid)]; each list's length, without its padding.
    """
    arrays = adapter_for("points", points)
    points_view = arrays.describe("points", points)
    boxes_view = arrays.describe("boxes", boxes)
    grid = checked_sides("grid", grid, 3)
    count = integer("count", count, 1073741824, 0)
    shape = checked_shape("points", points_view, "[B, N, 3]", 3)
    B = shape[0]
    shape = checked_shape("boxes", boxes_view, "[B, T, 7]", 3)
    T = shape[1]
    indices_shape = (B, T, volume(grid), count)
    indices = arrays.empty(points, indices_shape, arrays.int32)
    indices_view = (arrays.address(indices), _native.I32, points_view[2], indices_shape)
    counts_shape = (B, T, volume(grid))
    counts = arrays.empty(points, counts_shape, arrays.int32)
    counts_view = (arrays.address(counts), _native.I32, points_view[2], counts_shape)
    _native.list_points_in_boxes(
        points_view,
        boxes_view,
        flag("stands_on_z", stands_on_z),
        real("margin", margin),
        flag("quirks", quirks),
        grid,
        count,
        flag("repeats", repeats),
        indices_view,
        counts_view,
        arrays.stream(points),
    )
    return indices, counts


@dispatched
def pool_points_in_boxes(
    points: Array,
    boxes: Array,
    features: Array,
    grid: Cube,
    reduce: str,
    max_points: int | None = None,
    stands_on_z: bool = False,
    margin: float = 0.0,
    quirks: bool = False,
    with_winners: bool = False,
) -> tuple[Array, Array, Any]:
    """RoI-aware pooling: combines the features of the points in each cell of a grid over each box,
    in the order of the points.

    A cell without points is 0, for a maximum and a minimum too.

    Args:
        points: float32 [B, N, 3].
        boxes: float32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards
            the y axis.
        features: floating-point [B, N, C].
        grid: The cells along a box's length, width and height. At least 1.
        reduce: How the rows of a voxel or a segment are combined. "sum": Their sum, in a fixed
            order. "mean": That sum over their number. "max": The greatest, or NaN if one is. Of no
            rows, minus infinity. "min": The least, or NaN if one is. Of no rows, infinity.
        max_points: A cell takes only its first so many, or with 0 all.
        stands_on_z: Whether z is a box's bottom, as in mmcv, or its centre.
        margin: Moves each of the four sides out by this much. Finite.
        quirks: As upstream, a height of NaN is inside.
        with_winners: Whether to return `winners`, or None.

    Returns:
        out: the dtype of `features`, [B, T, volume(grid), C]; the grid's last axis is the fastest.
        tallies: int32 [B, T, volume(grid), 2]; how many points each cell has taken, and one more
            than the last one's index.
        winners: int32 [B, T, volume(grid), C]; the first point that has the maximum or minimum, or
            else -1.
    """
    arrays = adapter_for("points", points)
    arrays.refuse_gradient("points", points)
    arrays.refuse_gradient("boxes", boxes)
    if arrays.is_tracked(features):
        return arrays.recorded(pool_points_in_boxes)(
            points=points,
            boxes=boxes,
            features=features,
            grid=grid,
            reduce=reduce,
            max_points=max_points,
            stands_on_z=stands_on_z,
            margin=margin,
            quirks=quirks,
            with_winners=with_winners,
        )
    points_view = arrays.describe("points", points)
    boxes_view = arrays.describe("boxes", boxes)
    features_view = arrays.describe("features", features)
    grid = checked_sides("grid", grid, 3)
    shape = checked_shape("points", points_view, "[B, N, 3]", 3)
    B = shape[0]
    shape = checked_shape("boxes", boxes_view, "[B, T, 7]", 3)
    T = shape[1]
    shape = checked_shape("features", features_view, "[B, N, C]", 3)
    C = shape[2]
    out_shape = (B, T, volume(grid), C)
    out = arrays.empty(points, out_shape, features.dtype)
    out_view = (arrays.address(out), features_view[1], points_view[2], out_shape)
    tallies_shape = (B, T, volume(grid), 2)
    tallies = arrays.empty(points, tallies_shape, arrays.int32)
    tallies_view = (arrays.address(tallies), _native.I32, points_view[2], tallies_shape)
    winners_shape = (B, T, volume(grid), C)
    winners: Any = arrays.empty(points, winners_shape, arrays.int32) if with_winners else None
    winners_view = (
        (arrays.address(winners), _native.I32, points_view[2], winners_shape)
        if with_winners
        else None
    )
    _native.pool_points_in_boxes(
        points_view,
        boxes_view,
        features_view,
        flag("stands_on_z", stands_on_z),
        real("margin", margin),
        flag("quirks", quirks),
        grid,
        choice("reduce", reduce, REDUCE),
        limit_or_zero("max_points", max_points),
        out_view,
        tallies_view,
        winners_view,
        arrays.lender(points),
    )
    return out, tallies, winners


@dispatched
def pool_points_in_boxes_backward(
    points: Array,
    boxes: Array,
    grad_out: Array,
    tallies: Array,
    grid: Cube,
    reduce: str,
    stands_on_z: bool = False,
    margin: float = 0.0,
    quirks: bool = False,
    winners: Array | None = None,
) -> Array:
    """The gradient of the features of `pool_points_in_boxes`, with the same bits on every run and
    device.

    For a cell that holds a point, a tally or a winner that the forward call cannot have given is
    out of range, and makes that point's gradient NaN.

    Args:
        points: float32 [B, N, 3].
        boxes: float32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards
            the y axis.
        grad_out: floating-point [B, T, volume(grid), C].
        tallies: int32 [B, T, volume(grid), 2].
        grid: The cells along a box's length, width and height. At least 1.
        reduce: How the rows of a voxel or a segment are combined. "sum": Their sum, in a fixed
            order. "mean": That sum over their number. "max": The greatest, or NaN if one is. Of no
            rows, minus infinity. "min": The least, or NaN if one is. Of no rows, infinity.
        stands_on_z: Whether z is a box's bottom, as in mmcv, or its centre.
        margin: Moves each of the four sides out by this much. Finite.
        quirks: As upstream, a height of NaN is inside.
        winners: int32 [B, T, volume(grid), C]; a maximum or minimum needs them.

    Returns:
        grad_features: the dtype of `grad_out`, [B, N, C]; every row.
    """
    arrays = adapter_for("points", points)
    if arrays.is_tracked(points) or arrays.is_tracked(boxes) or arrays.is_tracked(grad_out):
        return arrays.recorded(pool_points_in_boxes_backward)(
            points=points,
            boxes=boxes,
            grad_out=grad_out,
            tallies=tallies,
            grid=grid,
            reduce=reduce,
            stands_on_z=stands_on_z,
            margin=margin,
            quirks=quirks,
            winners=winners,
        )
    points_view = arrays.describe("points", points)
    boxes_view = arrays.describe("boxes", boxes)
    grad_out_view = arrays.describe("grad_out", grad_out)
    tallies_view = arrays.describe("tallies", tallies)
    winners_view = None if winners is None else arrays.describe("winners", winners)
    shape = checked_shape("points", points_view, "[B, N, 3]", 3)
    B = shape[0]
    N = shape[1]
    shape = checked_shape("grad_out", grad_out_view, "[B, T, volume(grid), C]", 4)
    C = shape[3]
    grad_features_shape = (B, N, C)
    grad_features = arrays.empty(points, grad_features_shape, grad_out.dtype)
    grad_features_view = (
        arrays.address(grad_features),
        grad_out_view[1],
        points_view[2],
        grad_features_shape,
    )
    _native.pool_points_in_boxes_backward(
        points_view,
        boxes_view,
        grad_out_view,
        tallies_view,
        winners_view,
        flag("stands_on_z", stands_on_z),
        real("margin", margin),
        flag("quirks", quirks),
        checked_sides("grid", grid, 3),
        choice("reduce", reduce, REDUCE),
        grad_features_view,
        arrays.stream(points),
    )
    return grad_features


@dispatched
def box_iou(
    a: Array, b: Array, *, mode: str = "iou", aligned: bool = False, offset: int = 0
) -> Array:
    """The overlap of each box of `a` with each box of `b`, with torchvision's arithmetic.

    It computes in the type of `out`, and has no gradient. A NaN coordinate gives NaN, and so
    does 0 / 0.

    Args:
        a: floating-point [N, 4]; x1, y1, x2, y2.
        b: floating-point [M or N, 4]; N rows if aligned.
        mode: What the area that two boxes share is divided by. "iou": The area of their union.
            "iof": The area of the first box.
        aligned: Pairs each box only with the one in the same row of the other set.
        offset: 0 or 1, which is added to every width and height.

    Returns:
        out: float32 or float64 [N, M] or [N]; [N] if aligned, and f64 if either input is.
    """
    arrays = adapter_for("a", a)
    arrays.refuse_gradient("a", a)
    arrays.refuse_gradient("b", b)
    a_view = arrays.describe("a", a)
    b_view = arrays.describe("b", b)
    aligned = flag("aligned", aligned)
    shape = checked_shape("a", a_view, "[N, 4]", 2)
    N = shape[0]
    shape = checked_shape("b", b_view, "[M or N, 4]", 2)
    M = shape[0]
    out_shape = (N,) if aligned == 1 else (N, M)
    out = arrays.empty(
        a,
        out_shape,
        (
            arrays.float64
            if a.dtype == arrays.float64 or b.dtype == arrays.float64
            else arrays.float32
        ),
    )
    out_view = (
        arrays.address(out),
        (_native.F64 if a_view[1] == _native.F64 or b_view[1] == _native.F64 else _native.F32),
        a_view[2],
        out_shape,
    )
    _native.box_iou(
        a_view,
        b_view,
        choice("mode", mode, OVERLAP),
        aligned,
        integer("offset", offset, 1),
        out_view,
        arrays.stream(a),
    )
    return out


def box_iou_rotated(
    a: Array,
    b: Array,
    mode: str = "iou",
    aligned: bool = False,
    counter_clockwise: bool = False,
    quirks: bool = False,
) -> Array:
    arrays = adapter_for("a", a)
    a_view = arrays.describe("a", a)
    b_view = arrays.describe("b", b)
    aligned = flag("aligned", aligned)
    shape = checked_shape("a", a_view, "[N, 5]", 2)
    N = shape[0]
    shape = checked_shape("b", b_view, "[M or N, 5]", 2)
    M = shape[0]
    out_shape = (N,) if aligned == 1 else (N, M)
    out = arrays.empty(
        a,
        out_shape,
        (
            arrays.float64
            if a.dtype == arrays.float64 or b.dtype == arrays.float64
            else arrays.float32
        ),
    )
    out_view = (
        arrays.address(out),
        (_native.F64 if a_view[1] == _native.F64 or b_view[1] == _native.F64 else _native.F32),
        a_view[2],
        out_shape,
    )
    _native.box_iou_rotated(
        a_view,
        b_view,
        choice("mode", mode, OVERLAP),
        aligned,
        flag("counter_clockwise", counter_clockwise),
        flag("quirks", quirks),
        out_view,
        arrays.stream(a),
    )
    return out


@dispatched
def box_iou_3d(
    a: Array,
    b: Array,
    mode: str = "iou",
    aligned: bool = False,
    bev: bool = False,
    stands_on_z: bool = False,
    undivided: bool = False,
    quirks: bool = False,
) -> Array:
    """The overlap of each 3-D box of `a` with each one of `b`, from 0 to 1.

    It is `box_iou_rotated` with heights. A box overlaps nothing unless its height is positive.

    Args:
        a: floating-point [N, 7]; x, y, z, the three lengths, and radians from the x axis towards
            the y axis.
        b: floating-point [M or N, 7]; N rows if aligned.
        mode: What the area that two boxes share is divided by. "iou": The area of their union.
            "iof": The area of the first box.
        aligned: Pairs each box only with the one in the same row of the other set.
        bev: Compares the areas in a bird's-eye view, and reads no z or height.
        stands_on_z: Whether z is a box's bottom, or its centre.
        undivided: Gives the shared volume or area itself, whatever the mode.
        quirks: As in mmcv's differentiable IoU, a negative length or width counts by its size in
            the shared part, and with its sign in the box's own area. The result is then not
            bounded.

    Returns:
        out: float32 or float64 [N, M] or [N]; [N] if aligned, and f64 if either input is.
    """
    arrays = adapter_for("a", a)
    if arrays.is_tracked(a) or arrays.is_tracked(b):
        return arrays.recorded(box_iou_3d)(
            a=a,
            b=b,
            mode=mode,
            aligned=aligned,
            bev=bev,
            stands_on_z=stands_on_z,
            undivided=undivided,
            quirks=quirks,
        )
    a_view = arrays.describe("a", a)
    b_view = arrays.describe("b", b)
    aligned = flag("aligned", aligned)
    shape = checked_shape("a", a_view, "[N, 7]", 2)
    N = shape[0]
    shape = checked_shape("b", b_view, "[M or N, 7]", 2)
    M = shape[0]
    out_shape = (N,) if aligned == 1 else (N, M)
    out = arrays.empty(
        a,
        out_shape,
        (
            arrays.float64
            if a.dtype == arrays.float64 or b.dtype == arrays.float64
            else arrays.float32
        ),
    )
    out_view = (
        arrays.address(out),
        (_native.F64 if a_view[1] == _native.F64 or b_view[1] == _native.F64 else _native.F32),
        a_view[2],
        out_shape,
    )
    _native.box_iou_3d(
        a_view,
        b_view,
        choice("mode", mode, OVERLAP),
        aligned,
        flag("bev", bev),
        flag("stands_on_z", stands_on_z),
        flag("undivided", undivided),
        flag("quirks", quirks),
        out_view,
        arrays.stream(a),
    )
    return out


@dispatched
def box_iou_rotated_backward(
    a: Array,
    b: Array,
    grad_out: Array,
    mode: str = "iou",
    aligned: bool = False,
    counter_clockwise: bool = False,
    quirks: bool = False,
    with_a: bool = True,
    with_b: bool = True,
) -> tuple[Any, Any]:
    """The gradients of `box_iou_rotated`, with the same bits on every run and device.

    Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on
    either side of that kink, so equal boxes give 0 too.

    Args:
        a: floating-point [N, 5]; cx, cy, w, h, and radians from the x axis towards the y axis.
        b: floating-point [M or N, 5]; N rows if aligned.
        grad_out: float32 or float64 [N, M] or [N].
        mode: What the area that two boxes share is divided by. "iou": The area of their union.
            "iof": The area of the first box.
        aligned: Pairs each box only with the one in the same row of the other set.
        counter_clockwise: Negates every angle.
        quirks: As in mmcv's differentiable IoU, a negative length or width counts by its size in
            the shared part, and with its sign in the box's own area. The result is then not
            bounded.
        with_a: Whether to return `grad_a`, or None.
        with_b: Whether to return `grad_b`, or None.

    Returns:
        grad_a: the dtype of `a`, [N, 5].
        grad_b: the dtype of `b`, [M or N, 5].
    """
    arrays = adapter_for("a", a)
    if arrays.is_tracked(a) or arrays.is_tracked(b) or arrays.is_tracked(grad_out):
        return arrays.recorded(box_iou_rotated_backward)(
            a=a,
            b=b,
            grad_out=grad_out,
            mode=mode,
            aligned=aligned,
            counter_clockwise=counter_clockwise,
            quirks=quirks,
            with_a=with_a,
            with_b=with_b,
        )
    a_view = arrays.describe("a", a)
    b_view = arrays.describe("b", b)
    grad_out_view = arrays.describe("grad_out", grad_out)
    aligned = flag("aligned", aligned)
    shape = checked_shape("a", a_view, "[N, 5]", 2)
    N = shape[0]
    shape = checked_shape("b", b_view, "[M or N, 5]", 2)
    M = shape[0]
    grad_a_shape = (N, 5)
    grad_a: Any = arrays.empty(a, grad_a_shape, a.dtype) if with_a else None
    grad_a_view = (arrays.address(grad_a), a_view[1], a_view[2], grad_a_shape) if with_a else None
    grad_b_shape = ((N if aligned == 1 else M), 5)
    grad_b: Any = arrays.empty(a, grad_b_shape, b.dtype) if with_b else None
    grad_b_view = (arrays.address(grad_b), b_view[1], a_view[2], grad_b_shape) if with_b else None
    _native.box_iou_rotated_backward(
        a_view,
        b_view,
        grad_out_view,
        choice("mode", mode, OVERLAP),
        aligned,
        flag("counter_clockwise", counter_clockwise),
        flag("quirks", quirks),
        grad_a_view,
        grad_b_view,
        arrays.stream(a),
    )
    return grad_a, grad_b


@dispatched
def box_iou_3d_backward(
    a: Array,
    b: Array,
    grad_out: Array,
    mode: str = "iou",
    aligned: bool = False,
    bev: bool = False,
    stands_on_z: bool = False,
    undivided: bool = False,
    quirks: bool = False,
    with_a: bool = True,
    with_b: bool = True,
) -> tuple[Any, Any]:
    """The gradients of `box_iou_3d`, with the same bits on every run and device.

    Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on
    either side of that kink, so equal boxes give 0 too.

    Args:
        a: floating-point [N, 7]; x, y, z, the three lengths, and radians from the x axis towards
            the y axis.
        b: floating-point [M or N, 7]; N rows if aligned.
        grad_out: float32 or float64 [N, M] or [N].
        mode: What the area that two boxes share is divided by. "iou": The area of their union.
            "iof": The area of the first box.
        aligned: Pairs each box only with the one in the same row of the other set.
        bev: Compares the areas in a bird's-eye view, and reads no z or height.
        stands_on_z: Whether z is a box's bottom, or its centre.
        undivided: Gives the shared volume or area itself, whatever the mode.
        quirks: As in mmcv's differentiable IoU, a negative length or width counts by its size in
            the shared part, and with its sign in the box's own area. The result is then not
            bounded.
        with_a: Whether to return `grad_a`, or None.
        with_b: Whether to return `grad_b`, or None.

    Returns:
        grad_a: the dtype of `a`, [N, 7].
        grad_b: the dtype of `b`, [M or N, 7].
    """
    arrays = adapter_for("a", a)
    if arrays.is_tracked(a) or arrays.is_tracked(b) or arrays.is_tracked(grad_out):
        return arrays.recorded(box_iou_3d_backward)(
            a=a,
            b=b,
            grad_out=grad_out,
            mode=mode,
            aligned=aligned,
            bev=bev,
            stands_on_z=stands_on_z,
            undivided=undivided,
            quirks=quirks,
            with_a=with_a,
            with_b=with_b,
        )
    a_view = arrays.describe("a", a)
    b_view = arrays.describe("b", b)
    grad_out_view = arrays.describe("grad_out", grad_out)
    aligned = flag("aligned", aligned)
    shape = checked_shape("a", a_view, "[N, 7]", 2)
    N = shape[0]
    shape = checked_shape("b", b_view, "[M or N, 7]", 2)
    M = shape[0]
    grad_a_shape = (N, 7)
    grad_a: Any = arrays.empty(a, grad_a_shape, a.dtype) if with_a else None
    grad_a_view = (arrays.address(grad_a), a_view[1], a_view[2], grad_a_shape) if with_a else None
    grad_b_shape = ((N if aligned == 1 else M), 7)
    grad_b: Any = arrays.empty(a, grad_b_shape, b.dtype) if with_b else None
    grad_b_view = (arrays.address(grad_b), b_view[1], a_view[2], grad_b_shape) if with_b else None
    _native.box_iou_3d_backward(
        a_view,
        b_view,
        grad_out_view,
        choice("mode", mode, OVERLAP),
        aligned,
        flag("bev", bev),
        flag("stands_on_z", stands_on_z),
        flag("undivided", undivided),
        flag("quirks", quirks),
        grad_a_view,
        grad_b_view,
        arrays.stream(a),
    )
    return grad_a, grad_b


@dispatched
def sigmoid_focal_loss(
    logits: Array,
    targets: Array,
    gamma: float = 2.0,
    alpha: float = 0.25,
    *,
    weight: Array | None = None,
    labels: str = "zero_based",
    ignore_index: int | None = None,
) -> Array:
    """The focal loss of each logit, with a gradient for `logits`.

    With p = sigmoid(logit), a target's column has -alpha (1 - p)^gamma ln(p), and any other
    column -(1 - alpha) p^gamma ln(1 - p). A target that is not 0 to C, and not ignored, is out
    of range, and its row is NaN. An empty call checks none.

    Under autocast, `logits` is widened to float32.

    Args:
        logits: floating-point [N, C].
        targets: int32 or int64 [N].
        gamma: The focusing exponent, from 0 to 1e6. Usually 2.
        alpha: The weight of a target's column, from 0 to 1. Usually 0.25.
        weight: floating-point [C]; multiplies a row by its target's entry, unless it is background.
        labels: How a target names one of C classes. "zero_based": As in mmcv: target c is column c,
            and C is the background. "one_based": As in maskrcnn-benchmark: target c + 1 is column
            c, 0 is the background, and a negative one gives its row no loss and no gradient.
        ignore_index: A row with this target has no loss and no gradient.

    Returns:
        loss: the dtype of `logits`, [N, C].
    """
    arrays = adapter_for("logits", logits)
    logits = arrays.under_autocast(logits)
    if weight is not None:
        arrays.refuse_gradient("weight", weight)
    if arrays.is_tracked(logits):
        return arrays.recorded(sigmoid_focal_loss)(
            logits=logits,
            targets=targets,
            gamma=gamma,
            alpha=alpha,
            weight=weight,
            labels=labels,
            ignore_index=ignore_index,
        )
    logits_view = arrays.describe("logits", logits)
    targets_view = arrays.describe("targets", targets)
    weight_view = None if weight is None else arrays.describe("weight", weight)
    shape = checked_shape("logits", logits_view, "[N, C]", 2)
    N = shape[0]
    C = shape[1]
    loss_shape = (N, C)
    loss = arrays.empty(logits, loss_shape, logits.dtype)
    loss_view = (arrays.address(loss), logits_view[1], logits_view[2], loss_shape)
    _native.sigmoid_focal_loss(
        logits_view,
        targets_view,
        weight_view,
        choice("labels", labels, LABELS),
        real("gamma", gamma),
        real("alpha", alpha),
        ignore_index is not None,
        0
        if ignore_index is None
        else integer("ignore_index", ignore_index, 9223372036854775807, -9223372036854775808),
        loss_view,
        arrays.stream(logits),
    )
    return loss


@dispatched
def sigmoid_focal_loss_backward(
    logits: Array,
    targets: Array,
    grad_loss: Array,
    gamma: float = 2.0,
    alpha: float = 0.25,
    *,
    weight: Array | None = None,
    labels: str = "zero_based",
    ignore_index: int | None = None,
) -> Array:
    """The gradient of the logits of `sigmoid_focal_loss`. It has no derivative itself.

    Args:
        logits: floating-point [N, C].
        targets: int32 or int64 [N].
        grad_loss: the dtype of `logits`, [N, C]; for a summed loss, one value with strides of zero.
        gamma: The focusing exponent, from 0 to 1e6. Usually 2.
        alpha: The weight of a target's column, from 0 to 1. Usually 0.25.
        weight: floating-point [C]; multiplies a row by its target's entry, unless it is background.
        labels: How a target names one of C classes. "zero_based": As in mmcv: target c is column c,
            and C is the background. "one_based": As in maskrcnn-benchmark: target c + 1 is column
            c, 0 is the background, and a negative one gives its row no loss and no gradient.
        ignore_index: A row with this target has no loss and no gradient.

    Returns:
        grad_logits: the dtype of `logits`, [N, C].
    """
    arrays = adapter_for("logits", logits)
    if arrays.is_tracked(logits) or arrays.is_tracked(weight) or arrays.is_tracked(grad_loss):
        return arrays.recorded(sigmoid_focal_loss_backward)(
            logits=logits,
            targets=targets,
            grad_loss=grad_loss,
            gamma=gamma,
            alpha=alpha,
            weight=weight,
            labels=labels,
            ignore_index=ignore_index,
        )
    logits_view = arrays.describe("logits", logits)
    targets_view = arrays.describe("targets", targets)
    weight_view = None if weight is None else arrays.describe("weight", weight)
    grad_loss_view = arrays.describe("grad_loss", grad_loss)
    shape = checked_shape("logits", logits_view, "[N, C]", 2)
    N = shape[0]
    C = shape[1]
    grad_logits_shape = (N, C)
    grad_logits = arrays.empty(logits, grad_logits_shape, logits.dtype)
    grad_logits_view = (
        arrays.address(grad_logits),
        logits_view[1],
        logits_view[2],
        grad_logits_shape,
    )
    _native.sigmoid_focal_loss_backward(
        logits_view,
        targets_view,
        weight_view,
        grad_loss_view,
        choice("labels", labels, LABELS),
        real("gamma", gamma),
        real("alpha", alpha),
        ignore_index is not None,
        0
        if ignore_index is None
        else integer("ignore_index", ignore_index, 9223372036854775807, -9223372036854775808),
        grad_logits_view,
        arrays.stream(logits),
    )
    return grad_logits


def nms(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    format: str = "corners",
    groups: Array | None = None,
    score_threshold: float | None = None,
    limit: int | None = None,
    order: str = "score",
    arithmetic: str = "fused",
) -> Array:
    arrays = adapter_for("boxes", boxes)
    boxes_view = arrays.describe("boxes", boxes)
    scores_view = arrays.describe("scores", scores)
    groups_view = None if groups is None else arrays.describe("groups", groups)
    keep: Array
    [keep] = _native.nms(
        boxes_view,
        scores_view,
        groups_view,
        real("iou_threshold", iou_threshold),
        choice("format", format, NMS_FORMAT),
        choice("order", order, NMS_ORDER),
        limit_or_zero("limit", limit),
        score_threshold is not None,
        0 if score_threshold is None else real("score_threshold", score_threshold),
        choice("arithmetic", arithmetic, NMS_ARITHMETIC),
        arrays.maker(boxes, arrays.int64),
    )
    return keep


def nms_batch(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    format: str = "corners",
    groups: Array | None = None,
    score_threshold: float | None = None,
    limit: int | None = None,
    order: str = "score",
    arithmetic: str = "fused",
    lengths: Array | None = None,
) -> tuple[Array, Array]:
    arrays = adapter_for("boxes", boxes)
    boxes_view = arrays.describe("boxes", boxes)
    scores_view = arrays.describe("scores", scores)
    groups_view = None if groups is None else arrays.describe("groups", groups)
    lengths_view = None if lengths is None else arrays.describe("lengths", lengths)
    limit = limit_or_zero("limit", limit)
    shape = checked_shape("boxes", boxes_view, "[B, N, 4 or 5 or 7]", 3)
    B = shape[0]
    N = shape[1]
    keep_shape = (B, (min(N, limit) if limit > 0 else N))
    keep = arrays.empty(boxes, keep_shape, arrays.int64)
    keep_view = (arrays.address(keep), _native.I64, boxes_view[2], keep_shape)
    counts_shape = (B,)
    counts = arrays.empty(boxes, counts_shape, arrays.int64)
    counts_view = (arrays.address(counts), _native.I64, boxes_view[2], counts_shape)
    _native.nms_batch(
        boxes_view,
        scores_view,
        groups_view,
        lengths_view,
        real("iou_threshold", iou_threshold),
        choice("format", format, NMS_FORMAT),
        choice("order", order, NMS_ORDER),
        limit,
        score_threshold is not None,
        0 if score_threshold is None else real("score_threshold", score_threshold),
        choice("arithmetic", arithmetic, NMS_ARITHMETIC),
        keep_view,
        counts_view,
        arrays.lender(boxes),
    )
    return keep, counts


@dispatched
def nms_match(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    format: str = "corners",
    groups: Array | None = None,
    arithmetic: str = "fused",
) -> Array:
    """Groups boxes as `nms` decides them. A kept box is its own leader, and that of any other is
    the best kept box that suppresses it.

    Args:
        boxes: floating-point [N, 4 or 5 or 7]; 5 fields if rotated, and 7 in a bird's-eye view.
        scores: floating-point [N].
        iou_threshold: A kept box drops a worse one when their IoU is above this. Anything but NaN.
        format: What the fields of a box in NMS are. "corners": x1, y1, x2, y2. "pixels": The same,
            as the first and last pixel, so that a side is x2 - x1 + 1. "clockwise": Centre x,
            centre y, width, height, and an angle in radians from the x axis towards the y axis,
            which is clockwise in an image. "counter_clockwise": The same, with the angle's sign
            reversed. "bev": The seven of `box_iou_3d`, in a bird's-eye view: z and the height are
            not read. "upright_bev": The same, as if every heading were 0. It is not read either.
        groups: int32 or int64 [N]; boxes of different groups never suppress each other.
        arithmetic: `INB_NMS_FUSED`, or for upright boxes another. "fused": I / U > t, with the
            worse box's area fused into U: torchvision's GPU kernel. "unfused": I / U > t, with each
            operation rounded: the CPU kernels of torchvision and mmcv. "product": I > t * U, with U
            fused: mmcv's GPU kernel.

    Returns:
        leaders: int64 [N].
    """
    arrays = adapter_for("boxes", boxes)
    boxes_view = arrays.describe("boxes", boxes)
    scores_view = arrays.describe("scores", scores)
    groups_view = None if groups is None else arrays.describe("groups", groups)
    shape = checked_shape("boxes", boxes_view, "[N, 4 or 5 or 7]", 2)
    N = shape[0]
    leaders_shape = (N,)
    leaders = arrays.empty(boxes, leaders_shape, arrays.int64)
    leaders_view = (arrays.address(leaders), _native.I64, boxes_view[2], leaders_shape)
    _native.nms_match(
        boxes_view,
        scores_view,
        groups_view,
        choice("format", format, NMS_FORMAT),
        real("iou_threshold", iou_threshold),
        choice("arithmetic", arithmetic, NMS_ARITHMETIC),
        leaders_view,
        arrays.lender(boxes),
    )
    return leaders


@dispatched
def points_in_boxes(
    points: Array,
    boxes: Array,
    stands_on_z: bool = False,
    margin: float = 0.0,
    quirks: bool = False,
    with_first: bool = True,
    with_flags: bool = False,
) -> tuple[Any, Any]:
    """Which boxes of its batch item hold each point. A box holds the points on its top and bottom,
    but not those on its sides. A point or a box with a NaN has no part.

    Args:
        points: float32 [B, N, 3].
        boxes: float32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards
            the y axis.
        stands_on_z: Whether z is a box's bottom, as in mmcv, or its centre.
        margin: Moves each of the four sides out by this much. Finite.
        quirks: As upstream, a height of NaN is inside.
        with_first: Whether to return `first`, or None.
        with_flags: Whether to return `flags`, or None.

    Returns:
        first: int32 [B, N]; the lowest such box, or -1.
        flags: int32 [B, N, T]; 1 for each, or 0.
    """
    arrays = adapter_for("points", points)
    points_view = arrays.describe("points", points)
    boxes_view = arrays.describe("boxes", boxes)
    shape = checked_shape("points", points_view, "[B, N, 3]", 3)
    B = shape[0]
    N = shape[1]
    shape = checked_shape("boxes", boxes_view, "[B, T, 7]", 3)
    T = shape[1]
    first_shape = (B, N)
    first: Any = arrays.empty(points, first_shape, arrays.int32) if with_first else None
    first_view = (
        (arrays.address(first), _native.I32, points_view[2], first_shape) if with_first else None
    )
    flags_shape = (B, N, T)
    flags: Any = arrays.empty(points, flags_shape, arrays.int32) if with_flags else None
    flags_view = (
        (arrays.address(flags), _native.I32, points_view[2], flags_shape) if with_flags else None
    )
    _native.points_in_boxes(
        points_view,
        boxes_view,
        flag("stands_on_z", stands_on_z),
        real("margin", margin),
        flag("quirks", quirks),
        first_view,
        flags_view,
        arrays.stream(points),
    )
    return first, flags


def roi_align(
    input: Array,
    boxes: Array,
    output_size: Square,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    variant: str = "unaligned",
) -> Array:
    arrays = adapter_for("input", input)
    arrays.refuse_gradient("boxes", boxes)
    input_view = arrays.describe("input", input)
    boxes_view = arrays.describe("boxes", boxes)
    PH, PW = checked_sides("output_size", output_size, 2)
    shape = checked_shape("input", input_view, "[N, C, H, W]", 4)
    C = shape[1]
    shape = checked_shape("boxes", boxes_view, "[K, 5]", 2)
    K = shape[0]
    out_shape = (K, C, PH, PW)
    out = arrays.empty(input, out_shape, input.dtype)
    out_view = (arrays.address(out), input_view[1], input_view[2], out_shape)
    _native.roi_align(
        input_view,
        boxes_view,
        real("spatial_scale", spatial_scale),
        integer("sampling_ratio", sampling_ratio, 2147483647, -2147483648),
        choice("variant", variant, ROI_VARIANT),
        out_view,
        arrays.stream(input),
    )
    return out


def roi_align_backward(
    grad_out: Array,
    boxes: Array,
    input_shape: Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    variant: str = "unaligned",
    channels_last: bool = False,
) -> Array:
    arrays = adapter_for("grad_out", grad_out)
    arrays.refuse_gradient("boxes", boxes)
    grad_out_view = arrays.describe("grad_out", grad_out)
    boxes_view = arrays.describe("boxes", boxes)
    N, C, H, W = checked_lengths("input_shape", input_shape, 4)
    grad_input_shape = (N, C, H, W)
    grad_input = empty_map(arrays, grad_out, grad_input_shape, grad_out.dtype, channels_last)
    grad_input_view = (
        arrays.describe("grad_input", grad_input)
        if channels_last
        else (arrays.address(grad_input), grad_out_view[1], grad_out_view[2], grad_input_shape)
    )
    _native.roi_align_backward(
        grad_out_view,
        boxes_view,
        real("spatial_scale", spatial_scale),
        integer("sampling_ratio", sampling_ratio, 2147483647, -2147483648),
        choice("variant", variant, ROI_VARIANT),
        grad_input_view,
        arrays.lender(grad_out),
    )
    return grad_input


@dispatched
def roi_align_level_backward(
    grad_out: Array,
    boxes: Array,
    chosen: Array,
    level: int,
    input_shape: Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    variant: str = "unaligned",
    channels_last: bool = False,
) -> Array:
    """The gradient of one map of `roi_align_pyramid`: `roi_align_backward` for the boxes of one
    level.

    Args:
        grad_out: floating-point [K, C, PH, PW].
        boxes: floating-point [K, 5]; image, x1, y1, x2, y2.
        chosen: int32 [K]; each box's level.
        level: The boxes of other levels add nothing.
        input_shape: N, C, H, W.
        spatial_scale: Pixels of the map for each unit of the boxes. Positive and finite.
        sampling_ratio: Samples along each side of a bin. Zero or less means the side's length,
            rounded up.
        variant: How a box becomes a start and a length on the map. "unaligned": From x1 * s to x2 *
            s, and at least 1 long: torchvision's default, and maskrcnn-benchmark. "half_pixel":
            From x1 * s - 0.5 to x2 * s - 0.5: `aligned=True` in torchvision, mmcv and Detectron2.
            "mmdet1": From x1 * s to (x2 + 1) * s, and at least 0 long: mmdetection 1.x.
        channels_last: Lays the result out in memory with its channels last.

    Returns:
        grad_input: the dtype of `grad_out`, [N, C, H, W]; every element is written, not added to.
    """
    arrays = adapter_for("grad_out", grad_out)
    if arrays.is_tracked(grad_out) or arrays.is_tracked(boxes):
        return arrays.recorded(roi_align_level_backward)(
            grad_out=grad_out,
            boxes=boxes,
            chosen=chosen,
            level=level,
            input_shape=input_shape,
            spatial_scale=spatial_scale,
            sampling_ratio=sampling_ratio,
            variant=variant,
            channels_last=channels_last,
        )
    grad_out_view = arrays.describe("grad_out", grad_out)
    boxes_view = arrays.describe("boxes", boxes)
    chosen_view = arrays.describe("chosen", chosen)
    N, C, H, W = checked_lengths("input_shape", input_shape, 4)
    grad_input_shape = (N, C, H, W)
    grad_input = empty_map(arrays, grad_out, grad_input_shape, grad_out.dtype, channels_last)
    grad_input_view = (
        arrays.describe("grad_input", grad_input)
        if channels_last
        else (arrays.address(grad_input), grad_out_view[1], grad_out_view[2], grad_input_shape)
    )
    _native.roi_align_level_backward(
        grad_out_view,
        boxes_view,
        chosen_view,
        integer("level", level, 2147483647, 0),
        real("spatial_scale", spatial_scale),
        integer("sampling_ratio", sampling_ratio, 2147483647, -2147483648),
        choice("variant", variant, ROI_VARIANT),
        grad_input_view,
        arrays.lender(grad_out),
    )
    return grad_input


def soft_nms(
    boxes: Array,
    scores: Array,
    iou_threshold: float,
    method: str = "linear",
    sigma: float = 0.5,
    min_score: float = 0.001,
    groups: Array | None = None,
    offset: int = 0,
    strict: bool = False,
    limit: int | None = None,
) -> tuple[Array, Array]:
    arrays = adapter_for("boxes", boxes)
    arrays.refuse_gradient("boxes", boxes)
    arrays.refuse_gradient("scores", scores)
    boxes_view = arrays.describe("boxes", boxes)
    scores_view = arrays.describe("scores", scores)
    groups_view = None if groups is None else arrays.describe("groups", groups)
    keep: Array
    decayed: Array
    [keep, decayed] = _native.soft_nms(
        boxes_view,
        scores_view,
        groups_view,
        choice("method", method, DECAY),
        real("iou_threshold", iou_threshold),
        real("sigma", sigma),
        real("min_score", min_score),
        integer("offset", offset, 1),
        flag("strict", strict),
        limit_or_zero("limit", limit),
        arrays.maker(boxes, arrays.int64, scores.dtype),
    )
    return keep, decayed


def aggregate(
    xyz: Array,
    labels: Array,
    radius: float,
    class_sizes: Table,
    class_radii: Table,
    scenes: Array | None = None,
    joining: str = "join_and_list",
    ignore_index: int | None = None,
    max_neighbors: int | None = None,
) -> tuple[Array, Array]:
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    xyz_view = arrays.describe("xyz", xyz)
    labels_view = arrays.describe("labels", labels)
    scenes_view = None if scenes is None else arrays.describe("scenes", scenes)
    class_sizes_view = arrays.describe_table("class_sizes", class_sizes, xyz)
    class_radii_view = arrays.describe_table("class_radii", class_radii, xyz)
    members: Array
    offsets: Array
    [members, offsets] = _native.aggregate(
        xyz_view,
        labels_view,
        scenes_view,
        class_sizes_view,
        class_radii_view,
        real("radius", radius),
        limit_or_zero("max_neighbors", max_neighbors),
        choice("joining", joining, JOINING),
        ignore_index is not None,
        0
        if ignore_index is None
        else integer("ignore_index", ignore_index, 9223372036854775807, -9223372036854775808),
        arrays.maker(xyz, arrays.int64, arrays.int64),
    )
    return members, offsets


def aggregate_lists(
    xyz: Array,
    labels: Array,
    spans: Array,
    neighbors: Array,
    class_sizes: Table,
    class_radii: Table,
    scenes: Array | None = None,
    joining: str = "join_and_list",
    ignore_index: int | None = None,
) -> tuple[Array, Array]:
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    xyz_view = arrays.describe("xyz", xyz)
    labels_view = arrays.describe("labels", labels)
    scenes_view = None if scenes is None else arrays.describe("scenes", scenes)
    spans_view = arrays.describe("spans", spans)
    neighbors_view = arrays.describe("neighbors", neighbors)
    class_sizes_view = arrays.describe_table("class_sizes", class_sizes, xyz)
    class_radii_view = arrays.describe_table("class_radii", class_radii, xyz)
    members: Array
    offsets: Array
    [members, offsets] = _native.aggregate_lists(
        xyz_view,
        labels_view,
        scenes_view,
        spans_view,
        neighbors_view,
        class_sizes_view,
        class_radii_view,
        choice("joining", joining, JOINING),
        ignore_index is not None,
        0
        if ignore_index is None
        else integer("ignore_index", ignore_index, 9223372036854775807, -9223372036854775808),
        arrays.maker(xyz, arrays.int64, arrays.int64),
    )
    return members, offsets


@dispatched
def cluster(
    xyz: Array,
    radius: float,
    *,
    labels: Array | None = None,
    scenes: Array | None = None,
    min_size: int = 1,
    max_neighbors: int | None = None,
) -> tuple[Array, Array]:
    """The connected components of a cloud, ordered by their lowest point.

    Points of one label and scene are neighbours when (dx * dx + dy * dy) + dz * dz < radius *
    radius in f32. A non-finite point has none. With `max_neighbors`, the result is that of
    `cluster_lists` on the lists of `neighbors`, though none is stored. With 1000, these are the
    clusters of HAIS and PointGroup.

    Under autocast, `xyz` is widened to float32.

    Args:
        xyz: float32 [N, 3].
        radius: Points closer than this are neighbours. From 1e-15 to 1e15.
        labels: int32 or int64 [N].
        scenes: int32 or int64 [N]; in any order.
        min_size: Smaller clusters are left out.
        max_neighbors: Each point lists only its lowest this many neighbours, if there is a limit.
            HAIS has 1000.

    Returns:
        members: int64 [S]; the points of each cluster, ascending.
        offsets: int64 [P + 1]; cluster p is members[offsets[p]] up to offsets[p + 1].
    """
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    xyz_view = arrays.describe("xyz", xyz)
    labels_view = None if labels is None else arrays.describe("labels", labels)
    scenes_view = None if scenes is None else arrays.describe("scenes", scenes)
    members: Array
    offsets: Array
    [members, offsets] = _native.cluster(
        xyz_view,
        labels_view,
        scenes_view,
        real("radius", radius),
        integer("min_size", min_size, 9223372036854775807, 0),
        limit_or_zero("max_neighbors", max_neighbors),
        arrays.maker(xyz, arrays.int64, arrays.int64),
    )
    return members, offsets


@dispatched
def cluster_lists(
    spans: Array, neighbors: Array, *, labels: Array | None = None, min_size: int = 1
) -> tuple[Array, Array]:
    """Gives each point to the lowest one that reaches it, following lists through equal labels.

    These are the clusters that a search from each unvisited point in turn finds. Lists may
    overlap. These are out of range: a list that leaves `neighbors`, which then counts as empty,
    and an entry outside 0 to N - 1, which is skipped.

    Args:
        spans: int32 or int64 [N, 2]; the start and length of each point's list, in any order.
        neighbors: int32 or int64 [E].
        labels: int32 or int64 [N].
        min_size: Smaller clusters are left out.

    Returns:
        members: int64 [S]; the points of each cluster, ascending.
        offsets: int64 [P + 1]; cluster p is members[offsets[p]] up to offsets[p + 1].
    """
    arrays = adapter_for("spans", spans)
    spans_view = arrays.describe("spans", spans)
    neighbors_view = arrays.describe("neighbors", neighbors)
    labels_view = None if labels is None else arrays.describe("labels", labels)
    members: Array
    offsets: Array
    [members, offsets] = _native.cluster_lists(
        spans_view,
        neighbors_view,
        labels_view,
        integer("min_size", min_size, 9223372036854775807, 0),
        arrays.maker(spans, arrays.int64, arrays.int64),
    )
    return members, offsets


@dispatched
def furthest_points(
    points: Array,
    count: Length,
    lengths: Array | None = None,
    counts: Array | None = None,
    rule: str = "exact",
) -> Array:
    """Exact furthest point sampling: each pick is the point that is furthest from all earlier ones.

    Indices count along N. Lengths that do not add up to N, or counts to `count`, are out of
    range, and give -1 for all.

    Args:
        points: float32 [B, N, 3].
        count: The picks in a batch item.
        lengths: int32 or int64 [L]; cuts each batch item into L clouds, and must add up to N.
        counts: int32 or int64 [L2]; given with `lengths`: each cloud's picks.
        rule: Whose answer it gives. "exact": Ties go to the lowest index. No point is picked twice,
            and none that is not finite. Then the rest is -1. "mmcv": That of mmcv, and of OpenPCDet
            for batches. "stacked": That of OpenPCDet for stacked clouds. "pointnet2": That of
            pointnet2_ops, which skips points whose squared length is at most 1e-3.

    Returns:
        indices: int32 [B, count]; cloud by cloud.
    """
    arrays = adapter_for("points", points)
    points_view = arrays.describe("points", points)
    lengths_view = None if lengths is None else arrays.describe("lengths", lengths)
    counts_view = None if counts is None else arrays.describe("counts", counts)
    count = integer("count", count, 1073741824, 0)
    shape = checked_shape("points", points_view, "[B, N, 3]", 3)
    B = shape[0]
    indices_shape = (B, count)
    indices = arrays.empty(points, indices_shape, arrays.int32)
    indices_view = (arrays.address(indices), _native.I32, points_view[2], indices_shape)
    _native.furthest_points(
        points_view,
        lengths_view,
        counts_view,
        count,
        choice("rule", rule, PICK_RULE),
        indices_view,
        arrays.lender(points),
    )
    return indices


@dispatched
def furthest_points_by_matrix(distances: Array, count: Length, rule: str = "exact") -> Array:
    """`furthest_points` where row i of a matrix has the distances from point i.

    A distance of NaN is ignored. A point that gets a distance of minus infinity is not picked.

    Args:
        distances: float32 [B, N, N2]; each is square.
        count: The picks in a batch item.
        rule: Whose answer it gives. "exact": Ties go to the lowest index. No point is picked twice,
            and none that is not finite. Then the rest is -1. "mmcv": That of mmcv, and of OpenPCDet
            for batches. "stacked": That of OpenPCDet for stacked clouds. "pointnet2": That of
            pointnet2_ops, which skips points whose squared length is at most 1e-3.

    Returns:
        indices: int32 [B, count].
    """
    arrays = adapter_for("distances", distances)
    distances_view = arrays.describe("distances", distances)
    count = integer("count", count, 1073741824, 0)
    shape = checked_shape("distances", distances_view, "[B, N, N2]", 3)
    B = shape[0]
    indices_shape = (B, count)
    indices = arrays.empty(distances, indices_shape, arrays.int32)
    indices_view = (arrays.address(indices), _native.I32, distances_view[2], indices_shape)
    _native.furthest_points_by_matrix(
        distances_view,
        count,
        choice("rule", rule, PICK_RULE),
        indices_view,
        arrays.lender(distances),
    )
    return indices


@dispatched
def neighbors(
    xyz: Array, radius: float, *, scenes: Array | None = None, max_neighbors: int | None = None
) -> tuple[Array, Array]:
    """Lists the points of its scene that are neighbours of each point, ascending and with itself.

    N is at most 2^28. A non-finite point has an empty list.

    Under autocast, `xyz` is widened to float32.

    Args:
        xyz: float32 [N, 3].
        radius: Points closer than this are neighbours. From 1e-15 to 1e15.
        scenes: int32 or int64 [N]; in any order.
        max_neighbors: Each point lists only its lowest this many neighbours, if there is a limit.
            HAIS has 1000.

    Returns:
        spans: int64 [N, 2]; the start and length of each list.
        neighbors: int32 [E]; the lists one after another.
    """
    arrays = adapter_for("xyz", xyz)
    xyz = arrays.under_autocast(xyz)
    xyz_view = arrays.describe("xyz", xyz)
    scenes_view = None if scenes is None else arrays.describe("scenes", scenes)
    shape = checked_shape("xyz", xyz_view, "[N, 3]", 2)
    N = shape[0]
    spans_shape = (N, 2)
    spans = arrays.empty(xyz, spans_shape, arrays.int64)
    spans_view = (arrays.address(spans), _native.I64, xyz_view[2], spans_shape)
    neighbors: Array
    [neighbors] = _native.neighbors(
        xyz_view,
        scenes_view,
        real("radius", radius),
        limit_or_zero("max_neighbors", max_neighbors),
        spans_view,
        arrays.maker(xyz, arrays.int32),
    )
    return spans, neighbors


@dispatched
def query_points(
    points: Array,
    queries: Array,
    count: Length,
    radius: float | None = None,
    order: str = "distance",
    min_radius: float = 0.0,
    repeats_first: bool = False,
    lengths: Array | None = None,
    query_lengths: Array | None = None,
    with_distances: bool = False,
) -> tuple[Array, Any]:
    """Ball query and the k nearest neighbours: for each query, the first or the nearest points of
    its cloud that lie within a radius.

    Indices count along N. A point or a query that is not finite has no neighbours. Lengths that
    do not add up are out of range, and give -1 and NaN for all.

    Args:
        points: float32 [B, N, 3].
        queries: float32 [B, M, 3].
        count: The most points for a query.
        radius: A point must be nearer than this.
        order: Which points of a ball come first. "index": The lowest indices, as in the ball query
            of PointNet++. "distance": The nearest, with ties by index. "heap": The nearest, with
            ties as the heap of mmcv's knn leaves them. A query that has a tie takes a pass over its
            whole cloud.
        min_radius: A point must be at least this far, unless it is at the query.
        repeats_first: Pads a short list with its first point, if it has one, not -1.
        lengths: int32 or int64 [L]; cuts each batch item into L clouds, and must add up to N.
        query_lengths: int32 or int64 [L2]; given with `lengths`, and adds up to M.
        with_distances: Whether to return `distances`, or None.

    Returns:
        indices: int32 [B, M, count]; -1 for none.
        distances: float32 [B, M, count]; squared, and infinite for none.
    """
    arrays = adapter_for("points", points)
    arrays.refuse_gradient("points", points)
    arrays.refuse_gradient("queries", queries)
    points_view = arrays.describe("points", points)
    queries_view = arrays.describe("queries", queries)
    lengths_view = None if lengths is None else arrays.describe("lengths", lengths)
    query_lengths_view = (
        None if query_lengths is None else arrays.describe("query_lengths", query_lengths)
    )
    count = integer("count", count, 16777216, 0)
    shape = checked_shape("points", points_view, "[B, N, 3]", 3)
    B = shape[0]
    shape = checked_shape("queries", queries_view, "[B, M, 3]", 3)
    M = shape[1]
    indices_shape = (B, M, count)
    indices = arrays.empty(points, indices_shape, arrays.int32)
    indices_view = (arrays.address(indices), _native.I32, points_view[2], indices_shape)
    distances_shape = (B, M, count)
    distances: Any = (
        arrays.empty(points, distances_shape, arrays.float32) if with_distances else None
    )
    distances_view = (
        (arrays.address(distances), _native.F32, points_view[2], distances_shape)
        if with_distances
        else None
    )
    _native.query_points(
        points_view,
        queries_view,
        lengths_view,
        query_lengths_view,
        count,
        radius is not None,
        0 if radius is None else real("radius", radius),
        choice("order", order, QUERY_ORDER),
        real("min_radius", min_radius),
        flag("repeats_first", repeats_first),
        indices_view,
        distances_view,
        arrays.lender(points),
    )
    return indices, distances


@dispatched
def query_voxels(
    points: Array,
    queries: Array,
    cells: Array,
    table: Array,
    count: Length,
    radius: float,
    reach: Cube,
    repeats_first: bool = False,
) -> Array:
    """Voxel R-CNN's query: the first points in a ball, in the order of the table, among those that
    it names in a window around the query's cell.

    A distance of NaN counts as near, so that it shows. A batch item that is neither -1 nor the
    table's is out of range, and so is an entry of N or more that the search meets. Each gives
    -1.

    Args:
        points: float32 [N, 3].
        queries: float32 [M, 3].
        cells: int32 or int64 [M, 4]; each query's batch item and cell, which may be outside the
            table.
        table: int32 or int64 [B, Z, Y, X]; a point, or a negative number.
        count: The most points for a query.
        radius: A point must not be further than this.
        reach: The cells on each side of the query's, along Z, Y and X.
        repeats_first: Pads a short list with its first point, if it has one, not -1.

    Returns:
        indices: int32 [M, count]; -1 for none.
    """
    arrays = adapter_for("points", points)
    points_view = arrays.describe("points", points)
    queries_view = arrays.describe("queries", queries)
    cells_view = arrays.describe("cells", cells)
    table_view = arrays.describe("table", table)
    count = integer("count", count, 16777216, 0)
    shape = checked_shape("queries", queries_view, "[M, 3]", 2)
    M = shape[0]
    indices_shape = (M, count)
    indices = arrays.empty(points, indices_shape, arrays.int32)
    indices_view = (arrays.address(indices), _native.I32, points_view[2], indices_shape)
    _native.query_voxels(
        points_view,
        queries_view,
        cells_view,
        table_view,
        count,
        real("radius", radius),
        checked_sides("reach", reach, 3),
        flag("repeats_first", repeats_first),
        indices_view,
        arrays.stream(points),
    )
    return indices


def scatter(features: Array, coords: Array, reduce: str) -> tuple[Array, Array, Array, Array]:
    arrays = adapter_for("features", features)
    features_view = arrays.describe("features", features)
    coords_view = arrays.describe("coords", coords)
    shape = checked_shape("features", features_view, "[N, C]", 2)
    N = shape[0]
    point_to_voxel_shape = (N,)
    point_to_voxel = arrays.empty(features, point_to_voxel_shape, arrays.int64)
    point_to_voxel_view = (
        arrays.address(point_to_voxel),
        _native.I64,
        features_view[2],
        point_to_voxel_shape,
    )
    reduced: Array
    voxel_coords: Array
    voxel_counts: Array
    [reduced, voxel_coords, voxel_counts] = _native.scatter(
        features_view,
        coords_view,
        choice("reduce", reduce, REDUCE),
        point_to_voxel_view,
        arrays.maker(features, features.dtype, coords.dtype, arrays.int64),
    )
    return reduced, voxel_coords, point_to_voxel, voxel_counts


@dispatched
def scatter_backward(
    grad_reduced: Array,
    point_to_voxel: Array,
    reduce: str,
    *,
    counts: Array | None = None,
    winners: Array | None = None,
) -> Array:
    """The gradient of the features of `scatter`, or of a reduction over a grouping's members.

    A point whose voxel is -1 gets 0. These are out of range, and give NaN: any other voxel
    outside 0 to M - 1, a count below 1, and a winner that is neither -1 nor a point of its
    voxel. A voxel without points is not read.

    Args:
        grad_reduced: floating-point [M, C].
        point_to_voxel: int32 or int64 [N].
        reduce: How the rows of a voxel or a segment are combined. "sum": Their sum, in a fixed
            order. "mean": That sum over their number. "max": The greatest, or NaN if one is. Of no
            rows, minus infinity. "min": The least, or NaN if one is. Of no rows, infinity.
        counts: int32 or int64 [M]; a mean needs it.
        winners: int32 or int64 [M, C]; from `segment_select`; a minimum or maximum needs it.

    Returns:
        grad_features: the dtype of `grad_reduced`, [N, C]; every row.
    """
    arrays = adapter_for("grad_reduced", grad_reduced)
    if arrays.is_tracked(grad_reduced):
        return arrays.recorded(scatter_backward)(
            grad_reduced=grad_reduced,
            point_to_voxel=point_to_voxel,
            reduce=reduce,
            counts=counts,
            winners=winners,
        )
    grad_reduced_view = arrays.describe("grad_reduced", grad_reduced)
    point_to_voxel_view = arrays.describe("point_to_voxel", point_to_voxel)
    counts_view = None if counts is None else arrays.describe("counts", counts)
    winners_view = None if winners is None else arrays.describe("winners", winners)
    shape = checked_shape("grad_reduced", grad_reduced_view, "[M, C]", 2)
    C = shape[1]
    shape = checked_shape("point_to_voxel", point_to_voxel_view, "[N]", 1)
    N = shape[0]
    grad_features_shape = (N, C)
    grad_features = arrays.empty(grad_reduced, grad_features_shape, grad_reduced.dtype)
    grad_features_view = (
        arrays.address(grad_features),
        grad_reduced_view[1],
        grad_reduced_view[2],
        grad_features_shape,
    )
    _native.scatter_backward(
        grad_reduced_view,
        point_to_voxel_view,
        counts_view,
        winners_view,
        choice("reduce", reduce, REDUCE),
        grad_features_view,
        arrays.stream(grad_reduced),
    )
    return grad_features


def group_points(coords: Array) -> tuple[Array, Array, Array, Array, Array]:
    arrays = adapter_for("coords", coords)
    coords_view = arrays.describe("coords", coords)
    shape = checked_shape("coords", coords_view, "[N, D]", 2)
    N = shape[0]
    point_to_voxel_shape = (N,)
    point_to_voxel = arrays.empty(coords, point_to_voxel_shape, arrays.int64)
    point_to_voxel_view = (
        arrays.address(point_to_voxel),
        _native.I64,
        coords_view[2],
        point_to_voxel_shape,
    )
    voxel_coords: Array
    voxel_counts: Array
    members: Array
    offsets: Array
    [voxel_coords, voxel_counts, members, offsets] = _native.group_points(
        coords_view,
        point_to_voxel_view,
        arrays.maker(coords, coords.dtype, arrays.int64, arrays.int32, arrays.int32),
    )
    return voxel_coords, point_to_voxel, voxel_counts, members, offsets


def segment_reduce(
    values: Array, offsets: Array, reduce: str, members: Array | None = None
) -> Array:
    arrays = adapter_for("values", values)
    values_view = arrays.describe("values", values)
    offsets_view = arrays.describe("offsets", offsets)
    members_view = None if members is None else arrays.describe("members", members)
    shape = checked_shape("values", values_view, "[N, C]", 2)
    C = shape[1]
    shape = checked_shape("offsets", offsets_view, "[P + 1]", 1, 1)
    P = shape[0] - 1
    reduced_shape = (P, C)
    reduced = arrays.empty(values, reduced_shape, values.dtype)
    reduced_view = (arrays.address(reduced), values_view[1], values_view[2], reduced_shape)
    _native.segment_reduce(
        values_view,
        offsets_view,
        members_view,
        choice("reduce", reduce, REDUCE),
        reduced_view,
        arrays.lender(values),
    )
    return reduced


def segment_select(
    values: Array, offsets: Array, reduce: str, members: Array | None = None
) -> tuple[Array, Array]:
    arrays = adapter_for("values", values)
    values_view = arrays.describe("values", values)
    offsets_view = arrays.describe("offsets", offsets)
    members_view = None if members is None else arrays.describe("members", members)
    shape = checked_shape("values", values_view, "[N, C]", 2)
    C = shape[1]
    shape = checked_shape("offsets", offsets_view, "[P + 1]", 1, 1)
    P = shape[0] - 1
    reduced_shape = (P, C)
    reduced = arrays.empty(values, reduced_shape, values.dtype)
    reduced_view = (arrays.address(reduced), values_view[1], values_view[2], reduced_shape)
    winners_shape = (P, C)
    winners = arrays.empty(values, winners_shape, arrays.int32)
    winners_view = (arrays.address(winners), _native.I32, values_view[2], winners_shape)
    _native.segment_select(
        values_view,
        offsets_view,
        members_view,
        choice("reduce", reduce, REDUCE),
        reduced_view,
        winners_view,
        arrays.lender(values),
    )
    return reduced, winners


@dispatched
def segment_reduce_backward(
    grad_reduced: Array, offsets: Array, reduce: str, rows: Length, *, winners: Array | None = None
) -> Array:
    """The gradient of the values of `segment_reduce` without `members`.

    For a grouping's members, use `scatter_backward`. The offsets are checked as in the forward
    call.

    Args:
        grad_reduced: floating-point [P, C].
        offsets: int32 or int64 [P + 1].
        reduce: How the rows of a voxel or a segment are combined. "sum": Their sum, in a fixed
            order. "mean": That sum over their number. "max": The greatest, or NaN if one is. Of no
            rows, minus infinity. "min": The least, or NaN if one is. Of no rows, infinity.
        rows: The number of rows that the forward call's `values` had.
        winners: int32 or int64 [P, C]; from `segment_select`; a minimum or maximum needs it.

    Returns:
        grad_values: the dtype of `grad_reduced`, [rows, C]; every row, with 0 for those in no
            segment.
    """
    arrays = adapter_for("grad_reduced", grad_reduced)
    if arrays.is_tracked(grad_reduced):
        return arrays.recorded(segment_reduce_backward)(
            grad_reduced=grad_reduced, offsets=offsets, reduce=reduce, rows=rows, winners=winners
        )
    grad_reduced_view = arrays.describe("grad_reduced", grad_reduced)
    offsets_view = arrays.describe("offsets", offsets)
    winners_view = None if winners is None else arrays.describe("winners", winners)
    rows = integer("rows", rows, 1073741824, 0)
    shape = checked_shape("grad_reduced", grad_reduced_view, "[P, C]", 2)
    C = shape[1]
    grad_values_shape = (rows, C)
    grad_values = arrays.empty(grad_reduced, grad_values_shape, grad_reduced.dtype)
    grad_values_view = (
        arrays.address(grad_values),
        grad_reduced_view[1],
        grad_reduced_view[2],
        grad_values_shape,
    )
    _native.segment_reduce_backward(
        grad_reduced_view,
        offsets_view,
        winners_view,
        choice("reduce", reduce, REDUCE),
        rows,
        grad_values_view,
        arrays.lender(grad_reduced),
    )
    return grad_values


@dispatched
def voxel_coords(points: Array, voxel_size: Reals, point_range: Reals) -> Array:
    """The cell of each point, floor((p - least) / size), as in mmcv.

    The arithmetic is f64 for f64 points, and else f32. A non-finite point is outside the grid.

    Args:
        points: floating-point [N, C]; x, y, z, and any further columns.
        voxel_size: A cell's size along x, y and z.
        point_range: The least x, y and z, then the greatest. Each axis has round((greatest - least)
            / size) cells, which must be 1 to 2^30.

    Returns:
        coords: int32 [N, 3]; z, y, x, or -1, -1, -1 for a point outside the grid.
    """
    arrays = adapter_for("points", points)
    points_view = arrays.describe("points", points)
    shape = checked_shape("points", points_view, "[N, C]", 2)
    N = shape[0]
    coords_shape = (N, 3)
    coords = arrays.empty(points, coords_shape, arrays.int32)
    coords_view = (arrays.address(coords), _native.I32, points_view[2], coords_shape)
    _native.voxel_coords(
        points_view,
        reals("voxel_size", voxel_size, 3),
        reals("point_range", point_range, 6),
        coords_view,
        arrays.stream(points),
    )
    return coords


def voxelize(
    points: Array,
    voxel_size: Reals,
    point_range: Reals,
    max_points: int,
    max_voxels: int,
    lengths: Array | None = None,
    padded: bool = False,
    with_voxels: bool = True,
    with_means: bool = False,
    return_map: bool = False,
) -> tuple[Any, Array, Array, Any, Any]:
    arrays = adapter_for("points", points)
    arrays.refuse_gradient("points", points)
    points_view = arrays.describe("points", points)
    lengths_view = None if lengths is None else arrays.describe("lengths", lengths)
    shape = checked_shape("points", points_view, "[N, C]", 2)
    N = shape[0]
    point_to_voxel_shape = (N,)
    point_to_voxel: Any = (
        arrays.empty(points, point_to_voxel_shape, arrays.int64) if return_map else None
    )
    point_to_voxel_view = (
        (arrays.address(point_to_voxel), _native.I64, points_view[2], point_to_voxel_shape)
        if return_map
        else None
    )
    voxels: Array
    coords: Array
    voxel_counts: Array
    means: Array
    [voxels, coords, voxel_counts, means] = _native.voxelize(
        points_view,
        lengths_view,
        reals("voxel_size", voxel_size, 3),
        reals("point_range", point_range, 6),
        integer("max_points", max_points, 1073741824, 1),
        integer("max_voxels", max_voxels, 1073741824, 1),
        flag("padded", padded),
        point_to_voxel_view,
        arrays.maker(
            points,
            points.dtype if with_voxels else None,
            arrays.int32,
            arrays.int32,
            points.dtype if with_means else None,
        ),
    )
    return voxels, coords, voxel_counts, means, point_to_voxel


@dispatched
def deform_attention(
    values: Array,
    shapes: Array,
    starts: Array,
    locations: Array,
    weights: Array,
    open_border: bool = False,
) -> Array:
    """Multi-scale deformable attention: for each query and head, the weighted sum of bilinear
    samples of that head's values, at P points on each of L levels.

    A level is zero outside its pixels, whose centres are at (i + 0.5) / length. A location that
    is not finite gives NaN. Sums are in f32, or in f64 for f64 values, and only those take f64
    locations or weights. A level that leaves the S pixels or overlaps another is out of range,
    and makes every result NaN.

    Args:
        values: floating-point [B, S, H, C]; the pixels of all levels, each level row by row.
        shapes: int32 or int64 [L, 2]; each level's height and width.
        starts: int32 or int64 [L]; each level's first pixel.
        locations: floating-point [B, Q, H, L, P, 2]; x and y, from 0 to 1 across the level.
        weights: floating-point [B, Q, H, L, P].
        open_border: As in mmcv: a sample takes no part unless it is less than a pixel outside its
            level. That leaves out NaN, and the slope at a position of exactly -1.

    Returns:
        out: the dtype of `values`, [B, Q, H, C].
    """
    arrays = adapter_for("values", values)
    if arrays.is_tracked(values) or arrays.is_tracked(locations) or arrays.is_tracked(weights):
        return arrays.recorded(deform_attention)(
            values=values,
            shapes=shapes,
            starts=starts,
            locations=locations,
            weights=weights,
            open_border=open_border,
        )
    values_view = arrays.describe("values", values)
    shapes_view = arrays.describe("shapes", shapes)
    starts_view = arrays.describe("starts", starts)
    locations_view = arrays.describe("locations", locations)
    weights_view = arrays.describe("weights", weights)
    shape = checked_shape("values", values_view, "[B, S, H, C]", 4)
    B = shape[0]
    H = shape[2]
    C = shape[3]
    shape = checked_shape("locations", locations_view, "[B, Q, H, L, P, 2]", 6)
    Q = shape[1]
    out_shape = (B, Q, H, C)
    out = arrays.empty(values, out_shape, values.dtype)
    out_view = (arrays.address(out), values_view[1], values_view[2], out_shape)
    _native.deform_attention(
        values_view,
        shapes_view,
        starts_view,
        locations_view,
        weights_view,
        flag("open_border", open_border),
        out_view,
        arrays.stream(values),
    )
    return out


@dispatched
def deform_attention_backward(
    values: Array,
    shapes: Array,
    starts: Array,
    locations: Array,
    weights: Array,
    grad_out: Array,
    open_border: bool = False,
    with_values: bool = True,
    with_locations: bool = True,
    with_weights: bool = True,
) -> tuple[Any, Any, Any]:
    """The gradients of `deform_attention`, which repeat to the bit. At a pixel's centre, the slope
    is that towards the next pixel.

    Args:
        values: floating-point [B, S, H, C]; the pixels of all levels, each level row by row.
        shapes: int32 or int64 [L, 2]; each level's height and width.
        starts: int32 or int64 [L]; each level's first pixel.
        locations: floating-point [B, Q, H, L, P, 2]; x and y, from 0 to 1 across the level.
        weights: floating-point [B, Q, H, L, P].
        grad_out: the dtype of `values`, [B, Q, H, C].
        open_border: As in mmcv: a sample takes no part unless it is less than a pixel outside its
            level. That leaves out NaN, and the slope at a position of exactly -1.
        with_values: Whether to return `grad_values`, or None.
        with_locations: Whether to return `grad_locations`, or None.
        with_weights: Whether to return `grad_weights`, or None.

    Returns:
        grad_values: the dtype of `values`, [B, S, H, C].
        grad_locations: the dtype of `locations`, [B, Q, H, L, P, 2].
        grad_weights: the dtype of `weights`, [B, Q, H, L, P].
    """
    arrays = adapter_for("values", values)
    if (
        arrays.is_tracked(values)
        or arrays.is_tracked(locations)
        or arrays.is_tracked(weights)
        or arrays.is_tracked(grad_out)
    ):
        return arrays.recorded(deform_attention_backward)(
            values=values,
            shapes=shapes,
            starts=starts,
            locations=locations,
            weights=weights,
            grad_out=grad_out,
            open_border=open_border,
            with_values=with_values,
            with_locations=with_locations,
            with_weights=with_weights,
        )
    values_view = arrays.describe("values", values)
    shapes_view = arrays.describe("shapes", shapes)
    starts_view = arrays.describe("starts", starts)
    locations_view = arrays.describe("locations", locations)
    weights_view = arrays.describe("weights", weights)
    grad_out_view = arrays.describe("grad_out", grad_out)
    shape = checked_shape("values", values_view, "[B, S, H, C]", 4)
    B = shape[0]
    S = shape[1]
    H = shape[2]
    C = shape[3]
    shape = checked_shape("shapes", shapes_view, "[L, 2]", 2)
    L = shape[0]
    shape = checked_shape("locations", locations_view, "[B, Q, H, L, P, 2]", 6)
    Q = shape[1]
    P = shape[4]
    grad_values_shape = (B, S, H, C)
    grad_values: Any = (
        arrays.empty(values, grad_values_shape, values.dtype) if with_values else None
    )
    grad_values_view = (
        (arrays.address(grad_values), values_view[1], values_view[2], grad_values_shape)
        if with_values
        else None
    )
    grad_locations_shape = (B, Q, H, L, P, 2)
    grad_locations: Any = (
        arrays.empty(values, grad_locations_shape, locations.dtype) if with_locations else None
    )
    grad_locations_view = (
        (arrays.address(grad_locations), locations_view[1], values_view[2], grad_locations_shape)
        if with_locations
        else None
    )
    grad_weights_shape = (B, Q, H, L, P)
    grad_weights: Any = (
        arrays.empty(values, grad_weights_shape, weights.dtype) if with_weights else None
    )
    grad_weights_view = (
        (arrays.address(grad_weights), weights_view[1], values_view[2], grad_weights_shape)
        if with_weights
        else None
    )
    _native.deform_attention_backward(
        values_view,
        shapes_view,
        starts_view,
        locations_view,
        weights_view,
        grad_out_view,
        flag("open_border", open_border),
        grad_values_view,
        grad_locations_view,
        grad_weights_view,
        arrays.lender(values),
    )
    return grad_values, grad_locations, grad_weights


@dispatched
def carafe(input: Array, masks: Array, kernel_size: int) -> Array:
    """CARAFE upsampling: each output pixel is the sum of a window of the input around its source
    pixel, weighted by masks of its own.

    The scale is OH / H, which is a whole number and equals OW / W. There are M / kernel_size^2
    groups, each of which serves an equal run of channels. Taps outside the input take no part.

    Args:
        input: floating-point [N, C, H, W].
        masks: the dtype of `input`, [N, M, OH, OW]; by group, and then row by row of the window.
        kernel_size: The window's side. It is odd.

    Returns:
        out: the dtype of `input`, [N, C, OH, OW].
    """
    arrays = adapter_for("input", input)
    if arrays.is_tracked(input) or arrays.is_tracked(masks):
        return arrays.recorded(carafe)(input=input, masks=masks, kernel_size=kernel_size)
    input_view = arrays.describe("input", input)
    masks_view = arrays.describe("masks", masks)
    shape = checked_shape("input", input_view, "[N, C, H, W]", 4)
    N = shape[0]
    C = shape[1]
    shape = checked_shape("masks", masks_view, "[N, M, OH, OW]", 4)
    OH = shape[2]
    OW = shape[3]
    out_shape = (N, C, OH, OW)
    out = arrays.empty(input, out_shape, input.dtype)
    out_view = (arrays.address(out), input_view[1], input_view[2], out_shape)
    _native.carafe(
        input_view,
        masks_view,
        integer("kernel_size", kernel_size, 32768, 1),
        out_view,
        arrays.stream(input),
    )
    return out


@dispatched
def carafe_backward(
    input: Array,
    masks: Array,
    grad_out: Array,
    kernel_size: int,
    with_input: bool = True,
    with_masks: bool = True,
) -> tuple[Any, Any]:
    """The gradients of `carafe`, which have the same bits on every run and device.

    Args:
        input: floating-point [N, C, H, W].
        masks: the dtype of `input`, [N, M, OH, OW]; by group, and then row by row of the window.
        grad_out: the dtype of `input`, [N, C, OH, OW].
        kernel_size: The window's side. It is odd.
        with_input: Whether to return `grad_input`, or None.
        with_masks: Whether to return `grad_masks`, or None.

    Returns:
        grad_input: the dtype of `input`, [N, C, H, W].
        grad_masks: the dtype of `input`, [N, M, OH, OW].
    """
    arrays = adapter_for("input", input)
    if arrays.is_tracked(input) or arrays.is_tracked(masks) or arrays.is_tracked(grad_out):
        return arrays.recorded(carafe_backward)(
            input=input,
            masks=masks,
            grad_out=grad_out,
            kernel_size=kernel_size,
            with_input=with_input,
            with_masks=with_masks,
        )
    input_view = arrays.describe("input", input)
    masks_view = arrays.describe("masks", masks)
    grad_out_view = arrays.describe("grad_out", grad_out)
    shape = checked_shape("input", input_view, "[N, C, H, W]", 4)
    N = shape[0]
    C = shape[1]
    H = shape[2]
    W = shape[3]
    shape = checked_shape("masks", masks_view, "[N, M, OH, OW]", 4)
    M = shape[1]
    OH = shape[2]
    OW = shape[3]
    grad_input_shape = (N, C, H, W)
    grad_input: Any = arrays.empty(input, grad_input_shape, input.dtype) if with_input else None
    grad_input_view = (
        (arrays.address(grad_input), input_view[1], input_view[2], grad_input_shape)
        if with_input
        else None
    )
    grad_masks_shape = (N, M, OH, OW)
    grad_masks: Any = arrays.empty(input, grad_masks_shape, input.dtype) if with_masks else None
    grad_masks_view = (
        (arrays.address(grad_masks), input_view[1], input_view[2], grad_masks_shape)
        if with_masks
        else None
    )
    _native.carafe_backward(
        input_view,
        masks_view,
        grad_out_view,
        integer("kernel_size", kernel_size, 32768, 1),
        grad_input_view,
        grad_masks_view,
        arrays.stream(input),
    )
    return grad_input, grad_masks


@dispatched
def deform_conv(
    input: Array,
    offsets: Array,
    weight: Array,
    mask: Array | None = None,
    bias: Array | None = None,
    stride: Square = (1, 1),
    padding: Square = (0, 0),
    dilation: Square = (1, 1),
    open_border: bool = False,
) -> Array:
    """Deformable convolution: each tap samples the input bilinearly, at its usual place plus an
    offset. With a mask it is the second version.

    There are C / I groups of the weight, and D / (2 * KH * KW) groups of the offsets, each of
    which serves an equal run of input channels. OH and OW are those of a plain convolution. The
    input is zero outside its pixels, and an offset of NaN gives NaN. The samples and the weight
    are rounded to the input's dtype. Sums are in f32, or in f64 for an f64 input, and only that
    takes other f64 tensors.

    Args:
        input: floating-point [N, C, H, W].
        offsets: floating-point [N, D, OH, OW]; by offset group and tap, a step down and then one
            across.
        weight: floating-point [O, I, KH, KW].
        mask: the dtype of `offsets`, [N, D / 2, OH, OW]; each sample's factor.
        bias: floating-point [O].
        stride: Down and across. At least 1.
        padding: Above and below, and left and right.
        dilation: Down and across. At least 1.
        open_border: As in mmcv: a sample takes no part unless it is less than a pixel outside the
            input. That leaves out NaN, and the slope at a position of exactly -1.

    Returns:
        out: the dtype of `input`, [N, O, OH, OW].
    """
    arrays = adapter_for("input", input)
    if (
        arrays.is_tracked(input)
        or arrays.is_tracked(offsets)
        or arrays.is_tracked(weight)
        or arrays.is_tracked(mask)
        or arrays.is_tracked(bias)
    ):
        return arrays.recorded(deform_conv)(
            input=input,
            offsets=offsets,
            weight=weight,
            mask=mask,
            bias=bias,
            stride=stride,
            padding=padding,
            dilation=dilation,
            open_border=open_border,
        )
    input_view = arrays.describe("input", input)
    offsets_view = arrays.describe("offsets", offsets)
    weight_view = arrays.describe("weight", weight)
    mask_view = None if mask is None else arrays.describe("mask", mask)
    bias_view = None if bias is None else arrays.describe("bias", bias)
    shape = checked_shape("input", input_view, "[N, C, H, W]", 4)
    N = shape[0]
    shape = checked_shape("offsets", offsets_view, "[N, D, OH, OW]", 4)
    OH = shape[2]
    OW = shape[3]
    shape = checked_shape("weight", weight_view, "[O, I, KH, KW]", 4)
    O = shape[0]
    out_shape = (N, O, OH, OW)
    out = arrays.empty(input, out_shape, input.dtype)
    out_view = (arrays.address(out), input_view[1], input_view[2], out_shape)
    _native.deform_conv(
        input_view,
        offsets_view,
        weight_view,
        mask_view,
        bias_view,
        checked_sides("stride", stride, 2),
        checked_sides("padding", padding, 2),
        checked_sides("dilation", dilation, 2),
        flag("open_border", open_border),
        out_view,
        arrays.lender(input),
    )
    return out


@dispatched
def deform_conv_backward(
    input: Array,
    offsets: Array,
    weight: Array,
    grad_out: Array,
    mask: Array | None = None,
    stride: Square = (1, 1),
    padding: Square = (0, 0),
    dilation: Square = (1, 1),
    open_border: bool = False,
    with_input: bool = True,
    with_offsets: bool = True,
    with_weight: bool = True,
    with_mask: bool = True,
    with_bias: bool = True,
) -> tuple[Any, Any, Any, Any, Any]:
    """The gradients of `deform_conv`, which repeat to the bit. At a pixel's centre, the slope is
    that towards the next pixel. The samples' gradients are rounded to the input's dtype.

    Args:
        input: floating-point [N, C, H, W].
        offsets: floating-point [N, D, OH, OW]; by offset group and tap, a step down and then one
            across.
        weight: floating-point [O, I, KH, KW].
        grad_out: the dtype of `input`, [N, O, OH, OW].
        mask: the dtype of `offsets`, [N, D / 2, OH, OW]; each sample's factor.
        stride: Down and across. At least 1.
        padding: Above and below, and left and right.
        dilation: Down and across. At least 1.
        open_border: As in mmcv: a sample takes no part unless it is less than a pixel outside the
            input. That leaves out NaN, and the slope at a position of exactly -1.
        with_input: Whether to return `grad_input`, or None.
        with_offsets: Whether to return `grad_offsets`, or None.
        with_weight: Whether to return `grad_weight`, or None.
        with_mask: Whether to return `grad_mask`, or None.
        with_bias: Whether to return `grad_bias`, or None.

    Returns:
        grad_input: the dtype of `input`, [N, C, H, W].
        grad_offsets: the dtype of `offsets`, [N, D, OH, OW].
        grad_weight: the dtype of `weight`, [O, I, KH, KW].
        grad_mask: the dtype of `offsets`, [N, D / 2, OH, OW].
        grad_bias: float32 or float64 [O].
    """
    arrays = adapter_for("input", input)
    if (
        arrays.is_tracked(input)
        or arrays.is_tracked(offsets)
        or arrays.is_tracked(weight)
        or arrays.is_tracked(grad_out)
        or arrays.is_tracked(mask)
    ):
        return arrays.recorded(deform_conv_backward)(
            input=input,
            offsets=offsets,
            weight=weight,
            grad_out=grad_out,
            mask=mask,
            stride=stride,
            padding=padding,
            dilation=dilation,
            open_border=open_border,
            with_input=with_input,
            with_offsets=with_offsets,
            with_weight=with_weight,
            with_mask=with_mask,
            with_bias=with_bias,
        )
    input_view = arrays.describe("input", input)
    offsets_view = arrays.describe("offsets", offsets)
    weight_view = arrays.describe("weight", weight)
    grad_out_view = arrays.describe("grad_out", grad_out)
    mask_view = None if mask is None else arrays.describe("mask", mask)
    shape = checked_shape("input", input_view, "[N, C, H, W]", 4)
    N = shape[0]
    C = shape[1]
    H = shape[2]
    W = shape[3]
    shape = checked_shape("offsets", offsets_view, "[N, D, OH, OW]", 4)
    D = shape[1]
    OH = shape[2]
    OW = shape[3]
    shape = checked_shape("weight", weight_view, "[O, I, KH, KW]", 4)
    O = shape[0]
    I = shape[1]
    KH = shape[2]
    KW = shape[3]
    grad_input_shape = (N, C, H, W)
    grad_input: Any = arrays.empty(input, grad_input_shape, input.dtype) if with_input else None
    grad_input_view = (
        (arrays.address(grad_input), input_view[1], input_view[2], grad_input_shape)
        if with_input
        else None
    )
    grad_offsets_shape = (N, D, OH, OW)
    grad_offsets: Any = (
        arrays.empty(input, grad_offsets_shape, offsets.dtype) if with_offsets else None
    )
    grad_offsets_view = (
        (arrays.address(grad_offsets), offsets_view[1], input_view[2], grad_offsets_shape)
        if with_offsets
        else None
    )
    grad_weight_shape = (O, I, KH, KW)
    grad_weight: Any = arrays.empty(input, grad_weight_shape, weight.dtype) if with_weight else None
    grad_weight_view = (
        (arrays.address(grad_weight), weight_view[1], input_view[2], grad_weight_shape)
        if with_weight
        else None
    )
    grad_mask_shape = (N, D // 2, OH, OW)
    grad_mask: Any = arrays.empty(input, grad_mask_shape, offsets.dtype) if with_mask else None
    grad_mask_view = (
        (arrays.address(grad_mask), offsets_view[1], input_view[2], grad_mask_shape)
        if with_mask
        else None
    )
    grad_bias_shape = (O,)
    grad_bias: Any = (
        arrays.empty(
            input,
            grad_bias_shape,
            (arrays.float64 if input.dtype == arrays.float64 else arrays.float32),
        )
        if with_bias
        else None
    )
    grad_bias_view = (
        (
            arrays.address(grad_bias),
            (_native.F64 if input_view[1] == _native.F64 else _native.F32),
            input_view[2],
            grad_bias_shape,
        )
        if with_bias
        else None
    )
    _native.deform_conv_backward(
        input_view,
        offsets_view,
        weight_view,
        grad_out_view,
        mask_view,
        checked_sides("stride", stride, 2),
        checked_sides("padding", padding, 2),
        checked_sides("dilation", dilation, 2),
        flag("open_border", open_border),
        grad_input_view,
        grad_offsets_view,
        grad_weight_view,
        grad_mask_view,
        grad_bias_view,
        arrays.lender(input),
    )
    return grad_input, grad_offsets, grad_weight, grad_mask, grad_bias


@dispatched
def weighted_gather(
    features: Array, indices: Array, weights: Array | None = None, channels_last: bool = False
) -> Array:
    """For each of M rows, the weighted sum of K points' features. It serves gathering, grouping and
    interpolation.

    Sums are in f32, or in f64 for f64 features, and only those take f64 weights. An index that
    is out of range makes its row NaN.

    Args:
        features: floating-point [B, C, N]; strides give the layout.
        indices: int32 or int64 [B, M, K]; along N, or -1 for no term.
        weights: floating-point [B, M, K]; ones if it is left out.
        channels_last: Lays the result out in memory with its channels last.

    Returns:
        out: the dtype of `features`, [B, C, M].
    """
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features) or arrays.is_tracked(weights):
        return arrays.recorded(weighted_gather)(
            features=features, indices=indices, weights=weights, channels_last=channels_last
        )
    features_view = arrays.describe("features", features)
    indices_view = arrays.describe("indices", indices)
    weights_view = None if weights is None else arrays.describe("weights", weights)
    shape = checked_shape("features", features_view, "[B, C, N]", 3)
    B = shape[0]
    C = shape[1]
    shape = checked_shape("indices", indices_view, "[B, M, K]", 3)
    M = shape[1]
    out_shape = (B, C, M)
    out = empty_map(arrays, features, out_shape, features.dtype, channels_last)
    out_view = (
        arrays.describe("out", out)
        if channels_last
        else (arrays.address(out), features_view[1], features_view[2], out_shape)
    )
    _native.weighted_gather(
        features_view, indices_view, weights_view, out_view, arrays.stream(features)
    )
    return out


@dispatched
def weighted_gather_backward(
    grad_out: Array,
    indices: Array,
    points: Length,
    weights: Array | None = None,
    channels_last: bool = False,
) -> Array:
    """The gradient of the features of `weighted_gather`, with the same bits on any run and device.

    An index that is out of range makes the gradient of its batch item's first point NaN.

    Args:
        grad_out: floating-point [B, C, M].
        indices: int32 or int64 [B, M, K]; along N, or -1 for no term.
        points: The features' N, up to 2^24.
        weights: floating-point [B, M, K]; ones if it is left out.
        channels_last: Lays the result out in memory with its channels last.

    Returns:
        grad_features: the dtype of `grad_out`, [B, C, points]; every element is written.
    """
    arrays = adapter_for("grad_out", grad_out)
    if arrays.is_tracked(grad_out) or arrays.is_tracked(weights):
        return arrays.recorded(weighted_gather_backward)(
            grad_out=grad_out,
            indices=indices,
            points=points,
            weights=weights,
            channels_last=channels_last,
        )
    grad_out_view = arrays.describe("grad_out", grad_out)
    indices_view = arrays.describe("indices", indices)
    weights_view = None if weights is None else arrays.describe("weights", weights)
    points = integer("points", points, 1073741824, 0)
    shape = checked_shape("grad_out", grad_out_view, "[B, C, M]", 3)
    B = shape[0]
    C = shape[1]
    grad_features_shape = (B, C, points)
    grad_features = empty_map(arrays, grad_out, grad_features_shape, grad_out.dtype, channels_last)
    grad_features_view = (
        arrays.describe("grad_features", grad_features)
        if channels_last
        else (
            arrays.address(grad_features),
            grad_out_view[1],
            grad_out_view[2],
            grad_features_shape,
        )
    )
    _native.weighted_gather_backward(
        grad_out_view,
        indices_view,
        weights_view,
        points,
        grad_features_view,
        arrays.lender(grad_out),
    )
    return grad_features


@dispatched
def weighted_gather_backward_weights(features: Array, indices: Array, grad_out: Array) -> Array:
    """The gradient of the weights of `weighted_gather`, with the same bits on every run and device.

    It is 0 for an index of -1, and NaN for one that is out of range.

    Args:
        features: floating-point [B, C, N]; strides give the layout.
        indices: int32 or int64 [B, M, K]; along N, or -1 for no term.
        grad_out: the dtype of `features`, [B, C, M].

    Returns:
        grad_weights: float32 or float64 [B, M, K].
    """
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features) or arrays.is_tracked(grad_out):
        return arrays.recorded(weighted_gather_backward_weights)(
            features=features, indices=indices, grad_out=grad_out
        )
    features_view = arrays.describe("features", features)
    indices_view = arrays.describe("indices", indices)
    grad_out_view = arrays.describe("grad_out", grad_out)
    shape = checked_shape("features", features_view, "[B, C, N]", 3)
    B = shape[0]
    shape = checked_shape("indices", indices_view, "[B, M, K]", 3)
    M = shape[1]
    K = shape[2]
    grad_weights_shape = (B, M, K)
    grad_weights = arrays.empty(
        features,
        grad_weights_shape,
        (arrays.float64 if features.dtype == arrays.float64 else arrays.float32),
    )
    grad_weights_view = (
        arrays.address(grad_weights),
        (_native.F64 if features_view[1] == _native.F64 else _native.F32),
        features_view[2],
        grad_weights_shape,
    )
    _native.weighted_gather_backward_weights(
        features_view, indices_view, grad_out_view, grad_weights_view, arrays.stream(features)
    )
    return grad_weights


def roi_pool(
    input: Array,
    boxes: Array,
    pooled_height: Length,
    pooled_width: Length,
    spatial_scale: float = 1.0,
    mode: str = "max",
    bins: str = "rounded",
    sampling_ratio: int = 0,
    groups: Square = (1, 1),
    rotation: str = "upright",
    offset_scale: float = 0.1,
    quirks: bool = False,
    offsets: Array | None = None,
    with_argmax: bool = False,
) -> tuple[Array, Any]:
    arrays = adapter_for("input", input)
    if arrays.is_any_tracked(input, boxes, offsets):
        arrays.refuse_gradient("input", input)
        arrays.refuse_gradient("boxes", boxes)
        if offsets is not None:
            arrays.refuse_gradient("offsets", offsets)
    input_view = arrays.describe("input", input)
    boxes_view = arrays.describe("boxes", boxes)
    offsets_view = None if offsets is None else arrays.describe("offsets", offsets)
    pooled_height = integer("pooled_height", pooled_height, 1073741824, 0)
    pooled_width = integer("pooled_width", pooled_width, 1073741824, 0)
    groups = checked_sides("groups", groups, 2)
    shape = checked_shape("input", input_view, "[N, C, H, W]", 4)
    C = shape[1]
    shape = checked_shape("boxes", boxes_view, "[K, 5 or 6]", 2)
    K = shape[0]
    out_shape = (K, C // volume(groups), pooled_height, pooled_width)
    out = arrays.empty(input, out_shape, input.dtype)
    out_view = (arrays.address(out), input_view[1], input_view[2], out_shape)
    argmax_shape = (K, C // volume(groups), pooled_height, pooled_width)
    argmax: Any = arrays.empty(input, argmax_shape, arrays.int32) if with_argmax else None
    argmax_view = (
        (arrays.address(argmax), _native.I32, input_view[2], argmax_shape) if with_argmax else None
    )
    _native.roi_pool(
        input_view,
        boxes_view,
        offsets_view,
        pooled_height,
        pooled_width,
        choice("mode", mode, ROI_MODE),
        real("spatial_scale", spatial_scale),
        choice("bins", bins, ROI_BINS),
        integer("sampling_ratio", sampling_ratio, 2147483647, -2147483648),
        groups,
        real("offset_scale", offset_scale),
        choice("rotation", rotation, ROI_ROTATION),
        flag("quirks", quirks),
        out_view,
        argmax_view,
        arrays.lender(input),
    )
    return out, argmax


@dispatched
def roi_pool_backward(
    grad_out: Array,
    boxes: Array,
    input_shape: Sequence[int],
    spatial_scale: float = 1.0,
    mode: str = "max",
    bins: str = "rounded",
    sampling_ratio: int = 0,
    groups: Square = (1, 1),
    rotation: str = "upright",
    offset_scale: float = 0.1,
    quirks: bool = False,
    offsets: Array | None = None,
    argmax: Array | None = None,
) -> Array:
    """The gradient of the input of `roi_pool`, with the same bits on every run and device.

    The maximum needs its `argmax`. One that names no sample of its bin is out of range. That, or
    a bin that gives NaN for its place, makes its image's gradient NaN, or every image's if it
    names none.

    Args:
        grad_out: floating-point [K, O, PH, PW].
        boxes: floating-point [K, 5 or 6]; the image, and then the box.
        input_shape: N, C, H, W.
        spatial_scale: Pixels of the map for each unit of the boxes. Finite.
        mode: What a bin takes of its samples. "max": The first greatest, row by row, or the first
            NaN. "mean": Their mean.
        bins: How a box becomes bins. "rounded": The pixels from round(x1 * s) to round(x2 * s), and
            at least one: RoIPool in torchvision and maskrcnn-benchmark. "rounded_open": The same
            without the last of those: torchvision's position-sensitive RoIPool. "unrounded": From
            x1 * s to (x2 + 1) * s: RoIPool in mmcv. "unaligned": From x1 * s to x2 * s, and at
            least 1 long, as in RoIAlign. "half_pixel": From x1 * s - 0.5 to x2 * s - 0.5, as in
            aligned RoIAlign. "rfcn": From round(x1) * s - 0.5 to (round(x2) + 1) * s - 0.5, and at
            least 0.1 long. Samples start at a bin's edge, and the mean leaves out those over half a
            pixel outside the map: the first deformable RoI pooling.
        sampling_ratio: Samples along each side of a bin, up to 64. Zero or less means the side's
            length, rounded up. Windows do not read it.
        groups: Position-sensitive pooling has a grid of this many groups over the bins, down and
            across. Output channel c of a bin in group g then reads input channel c * groups + g.
            Otherwise it is 1 and 1.
        rotation: Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in
            radians. "upright": Corners. "counter_clockwise": The angle turns it counter-clockwise
            in an image. "clockwise": The angle turns it from the x axis towards the y axis.
        offset_scale: An offset of 1 moves a bin by this part of the box's side.
        quirks: As upstream: a maximum starts from the least f32, and so skips NaN. The offsets'
            gradient is mmcv's, which is not the true one for a sample at the border.
        offsets: floating-point [K, 2, PH, PW]; each bin's step across, and then down.
        argmax: int32 [K, O, PH, PW].

    Returns:
        grad_input: the dtype of `grad_out`, [N, C, H, W]; every element is written.
    """
    arrays = adapter_for("grad_out", grad_out)
    if arrays.is_tracked(grad_out) or arrays.is_tracked(boxes) or arrays.is_tracked(offsets):
        return arrays.recorded(roi_pool_backward)(
            grad_out=grad_out,
            boxes=boxes,
            input_shape=input_shape,
            spatial_scale=spatial_scale,
            mode=mode,
            bins=bins,
            sampling_ratio=sampling_ratio,
            groups=groups,
            rotation=rotation,
            offset_scale=offset_scale,
            quirks=quirks,
            offsets=offsets,
            argmax=argmax,
        )
    grad_out_view = arrays.describe("grad_out", grad_out)
    boxes_view = arrays.describe("boxes", boxes)
    offsets_view = None if offsets is None else arrays.describe("offsets", offsets)
    argmax_view = None if argmax is None else arrays.describe("argmax", argmax)
    N, C, H, W = checked_lengths("input_shape", input_shape, 4)
    grad_input_shape = (N, C, H, W)
    grad_input = arrays.empty(grad_out, grad_input_shape, grad_out.dtype)
    grad_input_view = (
        arrays.address(grad_input),
        grad_out_view[1],
        grad_out_view[2],
        grad_input_shape,
    )
    _native.roi_pool_backward(
        grad_out_view,
        boxes_view,
        offsets_view,
        argmax_view,
        choice("mode", mode, ROI_MODE),
        real("spatial_scale", spatial_scale),
        choice("bins", bins, ROI_BINS),
        integer("sampling_ratio", sampling_ratio, 2147483647, -2147483648),
        checked_sides("groups", groups, 2),
        real("offset_scale", offset_scale),
        choice("rotation", rotation, ROI_ROTATION),
        flag("quirks", quirks),
        grad_input_view,
        arrays.lender(grad_out),
    )
    return grad_input


@dispatched
def roi_pool_backward_offsets(
    input: Array,
    boxes: Array,
    offsets: Array,
    grad_out: Array,
    spatial_scale: float = 1.0,
    mode: str = "mean",
    bins: str = "half_pixel",
    sampling_ratio: int = 0,
    groups: Square = (1, 1),
    rotation: str = "upright",
    offset_scale: float = 0.1,
    quirks: bool = False,
) -> Array:
    """The gradient of the offsets of `roi_pool`, with the same bits on every run and device.

    Args:
        input: floating-point [N, C, H, W].
        boxes: floating-point [K, 5 or 6]; the image, and then the box.
        offsets: floating-point [K, 2, PH, PW]; each bin's step across, and then down.
        grad_out: the dtype of `input`, [K, C / volume(groups), PH, PW].
        spatial_scale: Pixels of the map for each unit of the boxes. Finite.
        mode: What a bin takes of its samples. "max": The first greatest, row by row, or the first
            NaN. "mean": Their mean.
        bins: How a box becomes bins. "rounded": The pixels from round(x1 * s) to round(x2 * s), and
            at least one: RoIPool in torchvision and maskrcnn-benchmark. "rounded_open": The same
            without the last of those: torchvision's position-sensitive RoIPool. "unrounded": From
            x1 * s to (x2 + 1) * s: RoIPool in mmcv. "unaligned": From x1 * s to x2 * s, and at
            least 1 long, as in RoIAlign. "half_pixel": From x1 * s - 0.5 to x2 * s - 0.5, as in
            aligned RoIAlign. "rfcn": From round(x1) * s - 0.5 to (round(x2) + 1) * s - 0.5, and at
            least 0.1 long. Samples start at a bin's edge, and the mean leaves out those over half a
            pixel outside the map: the first deformable RoI pooling.
        sampling_ratio: Samples along each side of a bin, up to 64. Zero or less means the side's
            length, rounded up. Windows do not read it.
        groups: Position-sensitive pooling has a grid of this many groups over the bins, down and
            across. Output channel c of a bin in group g then reads input channel c * groups + g.
            Otherwise it is 1 and 1.
        rotation: Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in
            radians. "upright": Corners. "counter_clockwise": The angle turns it counter-clockwise
            in an image. "clockwise": The angle turns it from the x axis towards the y axis.
        offset_scale: An offset of 1 moves a bin by this part of the box's side.
        quirks: As upstream: a maximum starts from the least f32, and so skips NaN. The offsets'
            gradient is mmcv's, which is not the true one for a sample at the border.

    Returns:
        grad_offsets: the dtype of `offsets`, [K, 2, PH, PW].
    """
    arrays = adapter_for("input", input)
    if (
        arrays.is_tracked(input)
        or arrays.is_tracked(boxes)
        or arrays.is_tracked(offsets)
        or arrays.is_tracked(grad_out)
    ):
        return arrays.recorded(roi_pool_backward_offsets)(
            input=input,
            boxes=boxes,
            offsets=offsets,
            grad_out=grad_out,
            spatial_scale=spatial_scale,
            mode=mode,
            bins=bins,
            sampling_ratio=sampling_ratio,
            groups=groups,
            rotation=rotation,
            offset_scale=offset_scale,
            quirks=quirks,
        )
    input_view = arrays.describe("input", input)
    boxes_view = arrays.describe("boxes", boxes)
    offsets_view = arrays.describe("offsets", offsets)
    grad_out_view = arrays.describe("grad_out", grad_out)
    shape = checked_shape("boxes", boxes_view, "[K, 5 or 6]", 2)
    K = shape[0]
    shape = checked_shape("offsets", offsets_view, "[K, 2, PH, PW]", 4)
    PH = shape[2]
    PW = shape[3]
    grad_offsets_shape = (K, 2, PH, PW)
    grad_offsets = arrays.empty(input, grad_offsets_shape, offsets.dtype)
    grad_offsets_view = (
        arrays.address(grad_offsets),
        offsets_view[1],
        input_view[2],
        grad_offsets_shape,
    )
    _native.roi_pool_backward_offsets(
        input_view,
        boxes_view,
        offsets_view,
        grad_out_view,
        choice("mode", mode, ROI_MODE),
        real("spatial_scale", spatial_scale),
        choice("bins", bins, ROI_BINS),
        integer("sampling_ratio", sampling_ratio, 2147483647, -2147483648),
        checked_sides("groups", groups, 2),
        real("offset_scale", offset_scale),
        choice("rotation", rotation, ROI_ROTATION),
        flag("quirks", quirks),
        grad_offsets_view,
        arrays.lender(input),
    )
    return grad_offsets


@dispatched
def sparse_cells(
    cells: Array,
    batch: Length,
    grid: Sequence[int],
    new_grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool = False,
) -> Array:
    """The cells of a strided or transposed layer: every cell of the new grid that has a link to one
    of `cells`, in ascending order.

    Along each axis, tap j links the coarse cell c with the fine cell c * stride - padding + j *
    dilation. A row of `cells` that is outside its grid, and is not padding, is out of range.

    Args:
        cells: int32 or int64 [N, D + 1]; each row's batch item, and then its position. A batch item
            of -1 marks padding.
        batch: The number of batch items.
        grid: The lengths of the grid that `cells` lie in.
        new_grid: The lengths of the grid that the new cells lie in.
        kernel: The window's taps along each axis.
        stride: The fine cells from one coarse cell to the next.
        padding: How far before the fine grid the first window starts.
        dilation: The fine cells from one tap to the next.
        transposed: The new cells are the fine ones, rather than the coarse ones.

    Returns:
        new_cells: the dtype of `cells`, [M, D + 1].
    """
    arrays = adapter_for("cells", cells)
    if arrays.is_tracked(cells):
        return arrays.recorded(sparse_cells)(
            cells=cells,
            batch=batch,
            grid=grid,
            new_grid=new_grid,
            kernel=kernel,
            stride=stride,
            padding=padding,
            dilation=dilation,
            transposed=transposed,
        )
    cells_view = arrays.describe("cells", cells)
    new_cells: Array
    [new_cells] = _native.sparse_cells(
        cells_view,
        integer("batch", batch, 1073741824, 0),
        per_axis("grid", grid, grid),
        per_axis("new_grid", new_grid, grid),
        per_axis("kernel", kernel, grid),
        per_axis("stride", stride, grid),
        per_axis("padding", padding, grid),
        per_axis("dilation", dilation, grid),
        flag("transposed", transposed),
        arrays.maker(cells, cells.dtype),
    )
    return new_cells


@dispatched
def sparse_cells_padded(
    cells: Array,
    batch: Length,
    grid: Sequence[int],
    new_grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    capacity: Length,
    transposed: bool = False,
) -> tuple[Array, Array]:
    """`sparse_cells` with a fixed number of rows, so that nothing waits for their count.

    Padding follows the new cells, with -1 in every column. If they do not fit, `capacity` is out
    of range, and the first ones are kept.

    Args:
        cells: int32 or int64 [N, D + 1]; each row's batch item, and then its position. A batch item
            of -1 marks padding.
        batch: The number of batch items.
        grid: The lengths of the grid that `cells` lie in.
        new_grid: The lengths of the grid that the new cells lie in.
        kernel: The window's taps along each axis.
        stride: The fine cells from one coarse cell to the next.
        padding: How far before the fine grid the first window starts.
        dilation: The fine cells from one tap to the next.
        capacity: The rows of `new_cells`.
        transposed: The new cells are the fine ones, rather than the coarse ones.

    Returns:
        new_cells: the dtype of `cells`, [capacity, D + 1].
        found: int64 [1]; the number of new cells, even if they do not fit.
    """
    arrays = adapter_for("cells", cells)
    if arrays.is_tracked(cells):
        return arrays.recorded(sparse_cells_padded)(
            cells=cells,
            batch=batch,
            grid=grid,
            new_grid=new_grid,
            kernel=kernel,
            stride=stride,
            padding=padding,
            dilation=dilation,
            capacity=capacity,
            transposed=transposed,
        )
    cells_view = arrays.describe("cells", cells)
    capacity = integer("capacity", capacity, 1073741824, 0)
    shape = checked_shape("cells", cells_view, "[N, D + 1]", 2)
    D = shape[1] - 1
    new_cells_shape = (capacity, D + 1)
    new_cells = arrays.empty(cells, new_cells_shape, cells.dtype)
    new_cells_view = (arrays.address(new_cells), cells_view[1], cells_view[2], new_cells_shape)
    found_shape = (1,)
    found = arrays.empty(cells, found_shape, arrays.int64)
    found_view = (arrays.address(found), _native.I64, cells_view[2], found_shape)
    _native.sparse_cells_padded(
        cells_view,
        integer("batch", batch, 1073741824, 0),
        per_axis("grid", grid, grid),
        per_axis("new_grid", new_grid, grid),
        per_axis("kernel", kernel, grid),
        per_axis("stride", stride, grid),
        per_axis("padding", padding, grid),
        per_axis("dilation", dilation, grid),
        flag("transposed", transposed),
        capacity,
        new_cells_view,
        found_view,
        arrays.lender(cells),
    )
    return new_cells, found


def sparse_conv(
    features: Array,
    weight: Array,
    links: Array,
    order: Array | None = None,
    scale: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    relu: bool = False,
    mirrored: bool = False,
) -> Array:
    arrays = adapter_for("features", features)
    features_view = arrays.describe("features", features)
    weight_view = arrays.describe("weight", weight)
    links_view = arrays.describe("links", links)
    order_view = None if order is None else arrays.describe("order", order)
    scale_view = None if scale is None else arrays.describe("scale", scale)
    bias_view = None if bias is None else arrays.describe("bias", bias)
    residual_view = None if residual is None else arrays.describe("residual", residual)
    shape = checked_shape("weight", weight_view, "[O, K, I]", 3)
    O = shape[0]
    shape = checked_shape("links", links_view, "[M, K]", 2)
    M = shape[0]
    out_shape = (M, O)
    out = arrays.empty(features, out_shape, features.dtype)
    out_view = (arrays.address(out), features_view[1], features_view[2], out_shape)
    _native.sparse_conv(
        features_view,
        weight_view,
        links_view,
        order_view,
        scale_view,
        bias_view,
        residual_view,
        flag("mirrored", mirrored),
        flag("relu", relu),
        out_view,
        arrays.lender(features),
    )
    return out


@dispatched
def sparse_conv_batch_norm(
    features: Array,
    weight: Array,
    links: Array,
    mean: Array,
    variance: Array,
    epsilon: float,
    order: Array | None = None,
    scale: Array | None = None,
    bias: Array | None = None,
    residual: Array | None = None,
    relu: bool = False,
) -> Array:
    """`sparse_conv` and an inference batch norm in one kernel, with no gradient.

    Each sum becomes (sum - mean) / sqrt(variance + epsilon), before `scale` and the rest. The
    statistics are read in every call, so nothing is folded beforehand that could go stale.

    Args:
        features: floating-point [N, I].
        weight: floating-point [O, K, I].
        links: int32 [M, K]; the input row of each output row and tap, or -1.
        mean: floating-point [O].
        variance: floating-point [O].
        epsilon: Added to the variance. It must be finite, and not negative.
        order: int32 [M, 2]; the row at each position, and the position of each row.
        scale: floating-point [O].
        bias: floating-point [O].
        residual: the dtype of `features`, [M, O].
        relu: Negative results become 0.

    Returns:
        out: the dtype of `features`, [M, O].
    """
    arrays = adapter_for("features", features)
    if arrays.is_any_tracked(features, weight, mean, variance, scale, bias, residual):
        arrays.refuse_gradient("features", features)
        arrays.refuse_gradient("weight", weight)
        arrays.refuse_gradient("mean", mean)
        arrays.refuse_gradient("variance", variance)
        if scale is not None:
            arrays.refuse_gradient("scale", scale)
        if bias is not None:
            arrays.refuse_gradient("bias", bias)
        if residual is not None:
            arrays.refuse_gradient("residual", residual)
    features_view = arrays.describe("features", features)
    weight_view = arrays.describe("weight", weight)
    links_view = arrays.describe("links", links)
    order_view = None if order is None else arrays.describe("order", order)
    mean_view = arrays.describe("mean", mean)
    variance_view = arrays.describe("variance", variance)
    scale_view = None if scale is None else arrays.describe("scale", scale)
    bias_view = None if bias is None else arrays.describe("bias", bias)
    residual_view = None if residual is None else arrays.describe("residual", residual)
    shape = checked_shape("weight", weight_view, "[O, K, I]", 3)
    O = shape[0]
    shape = checked_shape("links", links_view, "[M, K]", 2)
    M = shape[0]
    out_shape = (M, O)
    out = arrays.empty(features, out_shape, features.dtype)
    out_view = (arrays.address(out), features_view[1], features_view[2], out_shape)
    _native.sparse_conv_batch_norm(
        features_view,
        weight_view,
        links_view,
        order_view,
        mean_view,
        variance_view,
        scale_view,
        bias_view,
        residual_view,
        flag("relu", relu),
        real("epsilon", epsilon),
        out_view,
        arrays.lender(features),
    )
    return out


@dispatched
def sparse_conv_backward_weight(
    features: Array, links: Array, grad_out: Array, mirrored: bool = False
) -> Array:
    """The gradient of the weight of `sparse_conv`, given that of its sums.

    A link that is out of range makes the gradient of its tap NaN.

    Args:
        features: floating-point [N, I].
        links: int32 [M, K]; the input row of each output row and tap, or -1.
        grad_out: the dtype of `features`, [M, O].
        mirrored: Tap k of the links goes with tap K - 1 - k of the weight.

    Returns:
        grad_weight: float32 or float64 [O, K, I].
    """
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features) or arrays.is_tracked(grad_out):
        return arrays.recorded(sparse_conv_backward_weight)(
            features=features, links=links, grad_out=grad_out, mirrored=mirrored
        )
    features_view = arrays.describe("features", features)
    links_view = arrays.describe("links", links)
    grad_out_view = arrays.describe("grad_out", grad_out)
    shape = checked_shape("features", features_view, "[N, I]", 2)
    I = shape[1]
    shape = checked_shape("links", links_view, "[M, K]", 2)
    K = shape[1]
    shape = checked_shape("grad_out", grad_out_view, "[M, O]", 2)
    O = shape[1]
    grad_weight_shape = (O, K, I)
    grad_weight = arrays.empty(
        features,
        grad_weight_shape,
        (arrays.float64 if features.dtype == arrays.float64 else arrays.float32),
    )
    grad_weight_view = (
        arrays.address(grad_weight),
        (_native.F64 if features_view[1] == _native.F64 else _native.F32),
        features_view[2],
        grad_weight_shape,
    )
    _native.sparse_conv_backward_weight(
        features_view,
        links_view,
        grad_out_view,
        flag("mirrored", mirrored),
        grad_weight_view,
        arrays.lender(features),
    )
    return grad_weight


@dispatched
def sparse_to_dense(features: Array, cells: Array, batch: Length, grid: Sequence[int]) -> Array:
    """Puts each row of features at its cell of a dense tensor, and zeros elsewhere.

    Of several rows with one cell, the first is taken. Padding is left out. Any other row outside
    the grid is out of range.

    Args:
        features: floating-point [N, C].
        cells: int32 or int64 [N, D + 1]; each row's batch item, and then its position. A batch item
            of -1 marks padding.
        batch: The number of batch items.
        grid: The lengths of the grid that `cells` lie in.

    Returns:
        dense: the dtype of `features`, [batch, C, volume(grid)]; with the grid's axes merged, the
            last fastest.
    """
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features):
        return arrays.recorded(sparse_to_dense)(
            features=features, cells=cells, batch=batch, grid=grid
        )
    features_view = arrays.describe("features", features)
    cells_view = arrays.describe("cells", cells)
    batch = integer("batch", batch, 1073741824, 0)
    grid = per_axis("grid", grid, grid)
    shape = checked_shape("features", features_view, "[N, C]", 2)
    C = shape[1]
    dense_shape = (batch, C, volume(grid))
    dense = arrays.empty(features, dense_shape, features.dtype)
    dense_view = (arrays.address(dense), features_view[1], features_view[2], dense_shape)
    _native.sparse_to_dense(
        features_view, cells_view, batch, grid, dense_view, arrays.lender(features)
    )
    return dense


@dispatched
def sparse_from_dense(dense: Array, cells: Array, batch: Length, grid: Sequence[int]) -> Array:
    """Takes each row of features from its cell of a dense tensor.

    As the gradient of `sparse_to_dense`, it gives zeros for padding, and for a row that repeats
    an earlier row's cell. Any other row outside the grid is out of range, and is NaN.

    Args:
        dense: floating-point [batch, C, volume(grid)]; with the grid's axes merged, the last
            fastest.
        cells: int32 or int64 [N, D + 1]; each row's batch item, and then its position. A batch item
            of -1 marks padding.
        batch: The number of batch items.
        grid: The lengths of the grid that `cells` lie in.

    Returns:
        features: the dtype of `dense`, [N, C].
    """
    arrays = adapter_for("dense", dense)
    if arrays.is_tracked(dense):
        return arrays.recorded(sparse_from_dense)(dense=dense, cells=cells, batch=batch, grid=grid)
    dense_view = arrays.describe("dense", dense)
    cells_view = arrays.describe("cells", cells)
    shape = checked_shape("dense", dense_view, "[batch, C, volume(grid)]", 3)
    C = shape[1]
    shape = checked_shape("cells", cells_view, "[N, D + 1]", 2)
    N = shape[0]
    features_shape = (N, C)
    features = arrays.empty(dense, features_shape, dense.dtype)
    features_view = (arrays.address(features), dense_view[1], dense_view[2], features_shape)
    _native.sparse_from_dense(
        dense_view,
        cells_view,
        integer("batch", batch, 1073741824, 0),
        per_axis("grid", grid, grid),
        features_view,
        arrays.lender(dense),
    )
    return features


@dispatched
def sparse_links(
    cells: Array,
    new_cells: Array,
    batch: Length,
    grid: Sequence[int],
    new_grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool = False,
    with_order: bool = True,
) -> tuple[Array, Any]:
    """Links each of `new_cells` to the rows of `cells` that its window covers, with the geometry of
    `sparse_cells`.

    Taps are numbered with the last axis fastest. Of several rows of `cells` with one cell, only
    the first is linked. Padding has no links. Any other row outside its grid is out of range.

    Args:
        cells: int32 or int64 [N, D + 1]; each row's batch item, and then its position. A batch item
            of -1 marks padding.
        new_cells: int32 or int64 [M, D + 1]; likewise.
        batch: The number of batch items.
        grid: The lengths of the grid that `cells` lie in.
        new_grid: The lengths of the grid that the new cells lie in.
        kernel: The window's taps along each axis.
        stride: The fine cells from one coarse cell to the next.
        padding: How far before the fine grid the first window starts.
        dilation: The fine cells from one tap to the next.
        transposed: The new cells are the fine ones, rather than the coarse ones.
        with_order: Whether to return `order`, or None.

    Returns:
        links: int32 [M, volume(kernel)]; the row of `cells` for each new cell and tap, or -1.
        order: int32 [M, 2]; an order of those rows in which `sparse_conv` is fast.
    """
    arrays = adapter_for("cells", cells)
    if arrays.is_tracked(cells):
        return arrays.recorded(sparse_links)(
            cells=cells,
            new_cells=new_cells,
            batch=batch,
            grid=grid,
            new_grid=new_grid,
            kernel=kernel,
            stride=stride,
            padding=padding,
            dilation=dilation,
            transposed=transposed,
            with_order=with_order,
        )
    cells_view = arrays.describe("cells", cells)
    new_cells_view = arrays.describe("new_cells", new_cells)
    kernel = per_axis("kernel", kernel, grid)
    shape = checked_shape("new_cells", new_cells_view, "[M, D + 1]", 2)
    M = shape[0]
    links_shape = (M, volume(kernel))
    links = arrays.empty(cells, links_shape, arrays.int32)
    links_view = (arrays.address(links), _native.I32, cells_view[2], links_shape)
    order_shape = (M, 2)
    order: Any = arrays.empty(cells, order_shape, arrays.int32) if with_order else None
    order_view = (
        (arrays.address(order), _native.I32, cells_view[2], order_shape) if with_order else None
    )
    _native.sparse_links(
        cells_view,
        new_cells_view,
        integer("batch", batch, 1073741824, 0),
        per_axis("grid", grid, grid),
        per_axis("new_grid", new_grid, grid),
        kernel,
        per_axis("stride", stride, grid),
        per_axis("padding", padding, grid),
        per_axis("dilation", dilation, grid),
        flag("transposed", transposed),
        links_view,
        order_view,
        arrays.lender(cells),
    )
    return links, order


@dispatched
def submanifold_links(
    cells: Array,
    batch: Length,
    grid: Sequence[int],
    kernel: Sequence[int],
    dilation: Sequence[int],
    with_order: bool = True,
) -> tuple[Array, Any]:
    """Links each of `cells` to the rows that a window centred on it covers. The kernel's lengths
    must be odd.

    A row that repeats an earlier row's cell is linked only to itself, at the centre. So the
    table with its taps mirrored is its own reverse. Otherwise this is `sparse_links`.

    Args:
        cells: int32 or int64 [N, D + 1]; each row's batch item, and then its position. A batch item
            of -1 marks padding.
        batch: The number of batch items.
        grid: The lengths of the grid that `cells` lie in.
        kernel: The window's taps along each axis.
        dilation: The fine cells from one tap to the next.
        with_order: Whether to return `order`, or None.

    Returns:
        links: int32 [N, volume(kernel)]; the row for each row and tap, or -1.
        order: int32 [N, 2]; an order of those rows in which `sparse_conv` is fast.
    """
    arrays = adapter_for("cells", cells)
    if arrays.is_tracked(cells):
        return arrays.recorded(submanifold_links)(
            cells=cells,
            batch=batch,
            grid=grid,
            kernel=kernel,
            dilation=dilation,
            with_order=with_order,
        )
    cells_view = arrays.describe("cells", cells)
    kernel = per_axis("kernel", kernel, grid)
    shape = checked_shape("cells", cells_view, "[N, D + 1]", 2)
    N = shape[0]
    links_shape = (N, volume(kernel))
    links = arrays.empty(cells, links_shape, arrays.int32)
    links_view = (arrays.address(links), _native.I32, cells_view[2], links_shape)
    order_shape = (N, 2)
    order: Any = arrays.empty(cells, order_shape, arrays.int32) if with_order else None
    order_view = (
        (arrays.address(order), _native.I32, cells_view[2], order_shape) if with_order else None
    )
    _native.submanifold_links(
        cells_view,
        integer("batch", batch, 1073741824, 0),
        per_axis("grid", grid, grid),
        kernel,
        per_axis("dilation", dilation, grid),
        links_view,
        order_view,
        arrays.lender(cells),
    )
    return links, order


@dispatched
def reverse_links(links: Array, rows: Length, with_order: bool = True) -> tuple[Array, Any]:
    """The same links as seen from the input rows, for inverse layers and for gradients.

    A link is out of range if it is neither -1 nor below `rows`, or if another row has the same
    link at the same tap.

    Args:
        links: int32 [M, K]; the input row of each output row and tap, or -1.
        rows: The number of input rows.
        with_order: Whether to return `order`, or None.

    Returns:
        reverse: int32 [rows, K]; the output row that reads each input row at each tap, or -1.
        order: int32 [rows, 2]; an order of those rows in which `sparse_conv` is fast.
    """
    arrays = adapter_for("links", links)
    if arrays.is_tracked(links):
        return arrays.recorded(reverse_links)(links=links, rows=rows, with_order=with_order)
    links_view = arrays.describe("links", links)
    rows = integer("rows", rows, 1073741824, 0)
    shape = checked_shape("links", links_view, "[M, K]", 2)
    K = shape[1]
    reverse_shape = (rows, K)
    reverse = arrays.empty(links, reverse_shape, arrays.int32)
    reverse_view = (arrays.address(reverse), _native.I32, links_view[2], reverse_shape)
    order_shape = (rows, 2)
    order: Any = arrays.empty(links, order_shape, arrays.int32) if with_order else None
    order_view = (
        (arrays.address(order), _native.I32, links_view[2], order_shape) if with_order else None
    )
    _native.reverse_links(links_view, rows, reverse_view, order_view, arrays.lender(links))
    return reverse, order


@dispatched
def sparse_pool(
    features: Array,
    links: Array,
    reduce: str,
    with_winners: bool = False,
    with_counts: bool = False,
) -> tuple[Array, Any, Any]:
    """Sparse pooling: combines the input rows that each output row is linked to, in the order of
    their taps.

    A row with no links is 0, for a maximum and a minimum too. A link that is neither -1 nor a
    row is out of range, and makes its output row NaN.

    Args:
        features: floating-point [N, C].
        links: int32 [M, K]; the input row of each output row and tap, or -1.
        reduce: How the rows of a voxel or a segment are combined. "sum": Their sum, in a fixed
            order. "mean": That sum over their number. "max": The greatest, or NaN if one is. Of no
            rows, minus infinity. "min": The least, or NaN if one is. Of no rows, infinity.
        with_winners: Whether to return `winners`, or None.
        with_counts: Whether to return `counts`, or None.

    Returns:
        out: the dtype of `features`, [M, C].
        winners: int32 [M, C]; the first tap that has the maximum or minimum, or else -1.
        counts: int32 [M]; each row's links.
    """
    arrays = adapter_for("features", features)
    if arrays.is_tracked(features):
        return arrays.recorded(sparse_pool)(
            features=features,
            links=links,
            reduce=reduce,
            with_winners=with_winners,
            with_counts=with_counts,
        )
    features_view = arrays.describe("features", features)
    links_view = arrays.describe("links", links)
    shape = checked_shape("features", features_view, "[N, C]", 2)
    C = shape[1]
    shape = checked_shape("links", links_view, "[M, K]", 2)
    M = shape[0]
    out_shape = (M, C)
    out = arrays.empty(features, out_shape, features.dtype)
    out_view = (arrays.address(out), features_view[1], features_view[2], out_shape)
    winners_shape = (M, C)
    winners: Any = arrays.empty(features, winners_shape, arrays.int32) if with_winners else None
    winners_view = (
        (arrays.address(winners), _native.I32, features_view[2], winners_shape)
        if with_winners
        else None
    )
    counts_shape = (M,)
    counts: Any = arrays.empty(features, counts_shape, arrays.int32) if with_counts else None
    counts_view = (
        (arrays.address(counts), _native.I32, features_view[2], counts_shape)
        if with_counts
        else None
    )
    _native.sparse_pool(
        features_view,
        links_view,
        choice("reduce", reduce, REDUCE),
        out_view,
        winners_view,
        counts_view,
        arrays.stream(features),
    )
    return out, winners, counts


@dispatched
def sparse_pool_backward(
    grad_out: Array,
    reverse: Array,
    reduce: str,
    winners: Array | None = None,
    counts: Array | None = None,
) -> Array:
    """The gradient of the features of `sparse_pool`.

    Links are checked as there. For a row that is linked, a winner that is no tap is out of
    range, and so is a count outside 1 to K.

    Args:
        grad_out: floating-point [M, C].
        reverse: int32 [N, K]; from `reverse_links`.
        reduce: How the rows of a voxel or a segment are combined. "sum": Their sum, in a fixed
            order. "mean": That sum over their number. "max": The greatest, or NaN if one is. Of no
            rows, minus infinity. "min": The least, or NaN if one is. Of no rows, infinity.
        winners: int32 [M, C]; a maximum or minimum needs them.
        counts: int32 [M]; a mean needs them.

    Returns:
        grad_features: the dtype of `grad_out`, [N, C].
    """
    arrays = adapter_for("grad_out", grad_out)
    if arrays.is_tracked(grad_out):
        return arrays.recorded(sparse_pool_backward)(
            grad_out=grad_out, reverse=reverse, reduce=reduce, winners=winners, counts=counts
        )
    grad_out_view = arrays.describe("grad_out", grad_out)
    reverse_view = arrays.describe("reverse", reverse)
    winners_view = None if winners is None else arrays.describe("winners", winners)
    counts_view = None if counts is None else arrays.describe("counts", counts)
    shape = checked_shape("grad_out", grad_out_view, "[M, C]", 2)
    C = shape[1]
    shape = checked_shape("reverse", reverse_view, "[N, K]", 2)
    N = shape[0]
    grad_features_shape = (N, C)
    grad_features = arrays.empty(grad_out, grad_features_shape, grad_out.dtype)
    grad_features_view = (
        arrays.address(grad_features),
        grad_out_view[1],
        grad_out_view[2],
        grad_features_shape,
    )
    _native.sparse_pool_backward(
        grad_out_view,
        reverse_view,
        winners_view,
        counts_view,
        choice("reduce", reduce, REDUCE),
        grad_features_view,
        arrays.stream(grad_out),
    )
    return grad_features
