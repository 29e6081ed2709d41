from typing import Any, Sequence

from ._arrays import Descriptor, Lender, Maker
from ._nms import Options as NmsOptions

HOST: int
DEVICE: int
MAX_LENGTH: int
U8: int
I8: int
U16: int
I16: int
I32: int
I64: int
F16: int
BF16: int
F32: int
F64: int
BOOL: int
U32: int
U64: int
SUM: int
MEAN: int
MAX: int
MIN: int
NEAREST: int
LINEAR: int
CUBIC: int
AREA: int
LANCZOS: int
NEAREST_EXACT: int
OPENCV: int
OPENCV_CUDA: int
PYTORCH: int
PYTORCH_ALIGN_CORNERS: int
PILLOW: int
PYRAMID_DOWN: int
PYRAMID_UP: int
FIT_CENTRE: int
FIT_CORNER: int
FIT_STRETCH: int
JOIN_AND_LIST: int
JOIN_ONLY: int
NO_JOINING: int
NMS_CORNERS: int
NMS_PIXELS: int
NMS_ROTATED: int
NMS_ROTATED_COUNTER_CLOCKWISE: int
NMS_BY_SCORE: int
NMS_BY_INDEX: int
NMS_FUSED: int
NMS_UNFUSED: int
NMS_PRODUCT: int
IOU: int
IOF: int
ZERO_BASED: int
ONE_BASED: int
DECAY_LINEAR: int
DECAY_GAUSSIAN: int
DECAY_NAIVE: int
ROI_UNALIGNED: int
ROI_ALIGNED: int
ROI_MMDET1: int
AFFINE: int
PERSPECTIVE: int
BORDER_CONSTANT: int
BORDER_REPLICATE: int
BORDER_REFLECT: int
BORDER_WRAP: int
BORDER_REFLECT_101: int

def nms(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    options: NmsOptions,
    maker: Maker,
    /,
) -> tuple[Any]: ...
def nms_batch(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    lengths: Descriptor | None,
    options: NmsOptions,
    keep: Descriptor,
    counts: Descriptor,
    lender: Lender,
    /,
) -> None: ...
def voxel_coords(
    points: Descriptor,
    voxel_size: Sequence[float],
    point_range: Sequence[float],
    coords: Descriptor,
    stream: int,
    /,
) -> None: ...
def voxelize(
    points: Descriptor,
    lengths: Descriptor | None,
    voxel_size: Sequence[float],
    point_range: Sequence[float],
    max_points: int,
    max_voxels: int,
    padded: bool,
    wants_voxels: bool,
    wants_means: bool,
    point_to_voxel_at: int | None,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def scatter(
    features: Descriptor,
    coords: Descriptor,
    reduce: int,
    point_to_voxel_at: int,
    maker: Maker,
    /,
) -> tuple[Any, Any, Any]: ...
def scatter_backward(
    grad_reduced: Descriptor,
    point_to_voxel: Descriptor,
    voxel_counts: Descriptor | None,
    winners: Descriptor | None,
    reduce: int,
    grad_features: Descriptor,
    stream: int,
    /,
) -> None: ...
def group_points(
    coords: Descriptor,
    point_to_voxel_at: int,
    maker: Maker,
    /,
) -> tuple[Any, Any, Any, Any]: ...
def segment_reduce(
    values: Descriptor,
    offsets: Descriptor,
    members: Descriptor | None,
    reduce: int,
    reduced: Descriptor,
    winners: Descriptor | None,
    lender: Lender,
    /,
) -> None: ...
def segment_reduce_backward(
    grad_reduced: Descriptor,
    offsets: Descriptor,
    winners: Descriptor | None,
    reduce: int,
    grad_values: Descriptor,
    lender: Lender,
    /,
) -> None: ...
def resize(
    image: Descriptor,
    interpolation: int,
    convention: int,
    antialias: bool,
    scale: Sequence[float],
    out: Descriptor | int,
    height: int,
    width: int,
    stream: int,
    /,
) -> None: ...
def pyramid(image: Descriptor, direction: int, out: Descriptor, stream: int, /) -> None: ...
def letterbox(
    images: tuple[Descriptor, ...],
    interpolation: int,
    convention: int,
    antialias: bool,
    fit: int,
    shrink_only: bool,
    swap_red_blue: bool,
    fill: tuple[float, ...],
    exact_fill: Descriptor | None,
    mean: tuple[float, ...],
    std: tuple[float, ...],
    out: Descriptor,
    placements: Descriptor,
    stream: int,
    /,
) -> None: ...
def version() -> str: ...
def report() -> str: ...
def preload(device: int, /) -> None: ...
def trim() -> None: ...
def packed_strides(shape: tuple[int, ...], /) -> tuple[int, ...]: ...
def has_negative_stride(capsule: object, /) -> bool: ...
def box_iou(
    a: Descriptor,
    b: Descriptor,
    mode: int,
    aligned: bool,
    offset: int,
    out: Descriptor,
    stream: int,
    /,
) -> None: ...
def box_iou_rotated(
    a: Descriptor,
    b: Descriptor,
    mode: int,
    aligned: bool,
    counter_clockwise: bool,
    out: Descriptor,
    stream: int,
    /,
) -> None: ...
def sigmoid_focal_loss(
    logits: Descriptor,
    targets: Descriptor,
    weight: Descriptor | None,
    grad_loss: Descriptor | None,
    labels: int,
    gamma: float,
    alpha: float,
    ignore_index: tuple[bool, int],
    out: Descriptor,
    stream: int,
    /,
) -> None: ...
def soft_nms(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    method: int,
    iou_threshold: float,
    sigma: float,
    min_score: float,
    offset: int,
    strict: int,
    limit: int,
    maker: Maker,
    /,
) -> tuple[Any, Any]: ...
def roi_align(
    input: Descriptor,
    boxes: Descriptor,
    sampling: tuple[float, int, int],
    out: Descriptor,
    stream: int,
    /,
) -> None: ...
def roi_align_backward(
    grad_out: Descriptor,
    boxes: Descriptor,
    sampling: tuple[float, int, int],
    grad_input: Descriptor,
    lender: Lender,
    /,
) -> None: ...
def neighbors(
    xyz: Descriptor,
    scenes: Descriptor | None,
    radius: float,
    max_neighbors: int,
    spans: Descriptor,
    maker: Maker,
    /,
) -> tuple[Any]: ...
def cluster(
    xyz: Descriptor | None,
    labels: Descriptor | None,
    scenes: Descriptor | None,
    spans: Descriptor | None,
    neighbors: Descriptor | None,
    options: tuple[float, int, int],
    maker: Maker,
    /,
) -> tuple[Any, Any]: ...
def aggregate(
    xyz: Descriptor,
    labels: Descriptor,
    scenes: Descriptor | None,
    spans: Descriptor | None,
    neighbors: Descriptor | None,
    class_sizes: Descriptor,
    class_radii: Descriptor,
    options: tuple[float, int, int, tuple[bool, int]],
    maker: Maker,
    /,
) -> tuple[Any, Any]: ...

# Kind, inverse, nine entries, and the tensor that takes their place.
Transform = tuple[int, bool, Sequence[float], Descriptor | None]
# Interpolation, border, convention, four fills, and `fills` or `exact_fill` in their place.
Style = tuple[int, int, int, Sequence[float], Descriptor | None, Descriptor | None]

def warp(
    image: Descriptor, transform: Transform, style: Style, out: Descriptor, stream: int, /
) -> None: ...
def remap(
    image: Descriptor,
    map_x: Descriptor,
    map_y: Descriptor,
    relative: bool,
    style: Style,
    out: Descriptor,
    stream: int,
    /,
) -> None: ...
def warp_maps(
    transform: Transform, map_x: Descriptor, map_y: Descriptor, stream: int, /
) -> None: ...
def rotation_matrix(degrees: float, x_shift: float, y_shift: float, /) -> list[list[float]]: ...
