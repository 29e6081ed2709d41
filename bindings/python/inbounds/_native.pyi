# Generated from the operators' declarations by `make generate`. Do not edit.

from typing import Any, Sequence

from ._arrays import Descriptor, Fresh, Lender, Maker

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

def version() -> str: ...
def report() -> str: ...
def preload(device: int, /) -> None: ...
def trim() -> None: ...
def packed_strides(shape: tuple[int, ...], /) -> tuple[int, ...]: ...
def has_negative_stride(capsule: object, /) -> bool: ...
def rotation_matrix(degrees: float, x_shift: float, y_shift: float, /) -> list[list[float]]: ...
def list_points_in_boxes(
    points: Descriptor,
    boxes: Descriptor,
    stands_on_z: int,
    margin: float,
    quirks: int,
    grid: Sequence[int],
    count: int,
    repeats: int,
    indices: Descriptor | Fresh,
    counts: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def pool_points_in_boxes(
    points: Descriptor,
    boxes: Descriptor,
    features: Descriptor,
    stands_on_z: int,
    margin: float,
    quirks: int,
    grid: Sequence[int],
    reduce: int,
    max_points: int,
    out: Descriptor | Fresh,
    tallies: Descriptor | Fresh,
    winners: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def pool_points_in_boxes_backward(
    points: Descriptor,
    boxes: Descriptor,
    grad_out: Descriptor,
    tallies: Descriptor,
    winners: Descriptor | None,
    stands_on_z: int,
    margin: float,
    quirks: int,
    grid: Sequence[int],
    reduce: int,
    grad_features: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def box_iou(
    a: Descriptor,
    b: Descriptor,
    mode: int,
    aligned: int,
    offset: int,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def box_iou_rotated(
    a: Descriptor,
    b: Descriptor,
    mode: int,
    aligned: int,
    counter_clockwise: int,
    quirks: int,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def box_iou_3d(
    a: Descriptor,
    b: Descriptor,
    mode: int,
    aligned: int,
    bev: int,
    stands_on_z: int,
    undivided: int,
    quirks: int,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def box_iou_rotated_backward(
    a: Descriptor,
    b: Descriptor,
    grad_out: Descriptor,
    mode: int,
    aligned: int,
    counter_clockwise: int,
    quirks: int,
    grad_a: Descriptor | Fresh | None,
    grad_b: Descriptor | Fresh | None,
    stream: int,
    /,
) -> None: ...
def box_iou_3d_backward(
    a: Descriptor,
    b: Descriptor,
    grad_out: Descriptor,
    mode: int,
    aligned: int,
    bev: int,
    stands_on_z: int,
    undivided: int,
    quirks: int,
    grad_a: Descriptor | Fresh | None,
    grad_b: Descriptor | Fresh | None,
    stream: int,
    /,
) -> None: ...
def sigmoid_focal_loss(
    logits: Descriptor,
    targets: Descriptor,
    weight: Descriptor | None,
    labels: int,
    gamma: float,
    alpha: float,
    has_ignore_index: int,
    ignore_index: int,
    loss: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def sigmoid_focal_loss_backward(
    logits: Descriptor,
    targets: Descriptor,
    weight: Descriptor | None,
    grad_loss: Descriptor,
    labels: int,
    gamma: float,
    alpha: float,
    has_ignore_index: int,
    ignore_index: int,
    grad_logits: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def nms(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    iou_threshold_f64: float,
    format: int,
    order: int,
    limit: int,
    has_score_threshold: int,
    score_threshold: float,
    arithmetic: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def nms_batch(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    lengths: Descriptor | None,
    iou_threshold_f64: float,
    format: int,
    order: int,
    limit: int,
    has_score_threshold: int,
    score_threshold: float,
    arithmetic: int,
    keep: Descriptor | Fresh,
    counts: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def nms_match(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    format: int,
    iou_threshold: float,
    arithmetic: int,
    leaders: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def points_in_boxes(
    points: Descriptor,
    boxes: Descriptor,
    stands_on_z: int,
    margin: float,
    quirks: int,
    first: Descriptor | Fresh | None,
    flags: Descriptor | Fresh | None,
    stream: int,
    /,
) -> None: ...
def roi_align(
    input: Descriptor,
    boxes: Descriptor,
    spatial_scale_f64: float,
    sampling_ratio: int,
    variant: int,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def roi_align_backward(
    grad_out: Descriptor,
    boxes: Descriptor,
    spatial_scale_f64: float,
    sampling_ratio: int,
    variant: int,
    grad_input: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def roi_align_pyramid(
    maps: tuple[Descriptor, ...],
    boxes: Descriptor,
    levels: Descriptor | None,
    sampling_ratio: int,
    variant: int,
    scales: Sequence[float],
    least_areas: Sequence[float],
    counts_last_pixel: int,
    out: Descriptor | Fresh,
    chosen: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def roi_align_level_backward(
    grad_out: Descriptor,
    boxes: Descriptor,
    chosen: Descriptor,
    level: int,
    spatial_scale: float,
    sampling_ratio: int,
    variant: int,
    grad_input: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def soft_nms(
    boxes: Descriptor,
    scores: Descriptor,
    groups: Descriptor | None,
    method: int,
    iou_threshold_f64: float,
    sigma_f64: float,
    min_score_f64: float,
    offset: int,
    strict: int,
    limit: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def convert(
    source: Descriptor,
    mask: Descriptor | None,
    is_scaled: int,
    scale: float,
    shift: float,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def letterbox(
    images: tuple[Descriptor, ...],
    interpolation: int,
    convention: int,
    antialias: int,
    fit: int,
    shrink_only: int,
    swap_red_blue: int,
    fill: Sequence[float],
    mean: Sequence[float],
    std: Sequence[float],
    exact_fill: Descriptor | None,
    out: Descriptor | Fresh,
    placements: Descriptor | Fresh | None,
    stream: int,
    /,
) -> None: ...
def resize(
    image: Descriptor,
    interpolation: int,
    convention: int,
    antialias: int,
    scale_y: float,
    scale_x: float,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def pyramid(image: Descriptor, direction: int, out: Descriptor | Fresh, stream: int, /) -> None: ...
def warp(
    image: Descriptor,
    matrices: Descriptor | None,
    fills: Descriptor | None,
    transform: int,
    inverse: int,
    interpolation: int,
    border: int,
    convention: int,
    fill: Sequence[float],
    matrix: Sequence[float],
    exact_fill: Descriptor | None,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def remap(
    image: Descriptor,
    map_x: Descriptor,
    map_y: Descriptor,
    fills: Descriptor | None,
    relative: int,
    interpolation: int,
    border: int,
    convention: int,
    fill: Sequence[float],
    exact_fill: Descriptor | None,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def warp_maps(
    matrices: Descriptor | None,
    transform: int,
    inverse: int,
    matrix: Sequence[float],
    map_x: Descriptor | Fresh,
    map_y: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def aggregate(
    xyz: Descriptor,
    labels: Descriptor,
    scenes: Descriptor | None,
    class_sizes: Descriptor,
    class_radii: Descriptor,
    radius: float,
    max_neighbors: int,
    joining: int,
    has_ignore_index: int,
    ignore_index: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def aggregate_lists(
    xyz: Descriptor,
    labels: Descriptor,
    scenes: Descriptor | None,
    spans: Descriptor,
    neighbors: Descriptor,
    class_sizes: Descriptor,
    class_radii: Descriptor,
    joining: int,
    has_ignore_index: int,
    ignore_index: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def cluster(
    xyz: Descriptor,
    labels: Descriptor | None,
    scenes: Descriptor | None,
    radius: float,
    min_size: int,
    max_neighbors: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def cluster_lists(
    spans: Descriptor,
    neighbors: Descriptor,
    labels: Descriptor | None,
    min_size: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def furthest_points(
    points: Descriptor,
    lengths: Descriptor | None,
    counts: Descriptor | None,
    count: int,
    rule: int,
    indices: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def furthest_points_by_matrix(
    distances: Descriptor, count: int, rule: int, indices: Descriptor | Fresh, lender: Lender, /
) -> None: ...
def neighbors(
    xyz: Descriptor,
    scenes: Descriptor | None,
    radius: float,
    max_neighbors: int,
    spans: Descriptor | Fresh,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def query_points(
    points: Descriptor,
    queries: Descriptor,
    lengths: Descriptor | None,
    query_lengths: Descriptor | None,
    count: int,
    has_radius: int,
    radius: float,
    order: int,
    min_radius: float,
    repeats_first: int,
    indices: Descriptor | Fresh,
    distances: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def query_voxels(
    points: Descriptor,
    queries: Descriptor,
    cells: Descriptor,
    table: Descriptor,
    count: int,
    radius: float,
    reach: Sequence[int],
    repeats_first: int,
    indices: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def scatter(
    features: Descriptor,
    coords: Descriptor,
    reduce: int,
    point_to_voxel: Descriptor | Fresh | None,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def scatter_backward(
    grad_reduced: Descriptor,
    point_to_voxel: Descriptor,
    voxel_counts: Descriptor | None,
    winners: Descriptor | None,
    reduce: int,
    grad_features: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def group_points(
    coords: Descriptor, point_to_voxel: Descriptor | Fresh | None, maker: Maker, /
) -> tuple[Any, ...]: ...
def segment_reduce(
    values: Descriptor,
    offsets: Descriptor,
    members: Descriptor | None,
    reduce: int,
    reduced: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def segment_select(
    values: Descriptor,
    offsets: Descriptor,
    members: Descriptor | None,
    reduce: int,
    reduced: Descriptor | Fresh,
    winners: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def segment_reduce_backward(
    grad_reduced: Descriptor,
    offsets: Descriptor,
    winners: Descriptor | None,
    reduce: int,
    rows: int,
    grad_values: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def voxel_coords(
    points: Descriptor,
    voxel_size_f64: Sequence[float],
    point_range_f64: Sequence[float],
    coords: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def voxelize(
    points: Descriptor,
    lengths: Descriptor | None,
    voxel_size_f64: Sequence[float],
    point_range_f64: Sequence[float],
    max_points: int,
    max_voxels: int,
    padded: int,
    point_to_voxel: Descriptor | Fresh | None,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def deform_attention(
    values: Descriptor,
    shapes: Descriptor,
    starts: Descriptor,
    locations: Descriptor,
    weights: Descriptor,
    open_border: int,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def deform_attention_backward(
    values: Descriptor,
    shapes: Descriptor,
    starts: Descriptor,
    locations: Descriptor,
    weights: Descriptor,
    grad_out: Descriptor,
    open_border: int,
    grad_values: Descriptor | Fresh | None,
    grad_locations: Descriptor | Fresh | None,
    grad_weights: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def carafe(
    input: Descriptor, masks: Descriptor, kernel_size: int, out: Descriptor | Fresh, stream: int, /
) -> None: ...
def carafe_backward(
    input: Descriptor,
    masks: Descriptor,
    grad_out: Descriptor,
    kernel_size: int,
    grad_input: Descriptor | Fresh | None,
    grad_masks: Descriptor | Fresh | None,
    stream: int,
    /,
) -> None: ...
def deform_conv(
    input: Descriptor,
    offsets: Descriptor,
    weight: Descriptor,
    mask: Descriptor | None,
    bias: Descriptor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    open_border: int,
    out: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def deform_conv_backward(
    input: Descriptor,
    offsets: Descriptor,
    weight: Descriptor,
    grad_out: Descriptor,
    mask: Descriptor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    open_border: int,
    grad_input: Descriptor | Fresh | None,
    grad_offsets: Descriptor | Fresh | None,
    grad_weight: Descriptor | Fresh | None,
    grad_mask: Descriptor | Fresh | None,
    grad_bias: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def weighted_gather(
    features: Descriptor,
    indices: Descriptor,
    weights: Descriptor | None,
    out: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def weighted_gather_backward(
    grad_out: Descriptor,
    indices: Descriptor,
    weights: Descriptor | None,
    points: int,
    grad_features: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def weighted_gather_backward_weights(
    features: Descriptor,
    indices: Descriptor,
    grad_out: Descriptor,
    grad_weights: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
def roi_pool(
    input: Descriptor,
    boxes: Descriptor,
    offsets: Descriptor | None,
    pooled_height: int,
    pooled_width: int,
    mode: int,
    spatial_scale: float,
    bins: int,
    sampling_ratio: int,
    groups: Sequence[int],
    offset_scale: float,
    rotation: int,
    quirks: int,
    out: Descriptor | Fresh,
    argmax: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def roi_pool_backward(
    grad_out: Descriptor,
    boxes: Descriptor,
    offsets: Descriptor | None,
    argmax: Descriptor | None,
    mode: int,
    spatial_scale: float,
    bins: int,
    sampling_ratio: int,
    groups: Sequence[int],
    offset_scale: float,
    rotation: int,
    quirks: int,
    grad_input: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def roi_pool_backward_offsets(
    input: Descriptor,
    boxes: Descriptor,
    offsets: Descriptor,
    grad_out: Descriptor,
    mode: int,
    spatial_scale: float,
    bins: int,
    sampling_ratio: int,
    groups: Sequence[int],
    offset_scale: float,
    rotation: int,
    quirks: int,
    grad_offsets: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_cells(
    cells: Descriptor,
    batch: int,
    grid: Sequence[int],
    new_grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: int,
    maker: Maker,
    /,
) -> tuple[Any, ...]: ...
def sparse_cells_padded(
    cells: Descriptor,
    batch: int,
    grid: Sequence[int],
    new_grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: int,
    capacity: int,
    new_cells: Descriptor | Fresh,
    found: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_conv(
    features: Descriptor,
    weight: Descriptor,
    links: Descriptor,
    order: Descriptor | None,
    scale: Descriptor | None,
    bias: Descriptor | None,
    residual: Descriptor | None,
    mirrored: int,
    relu: int,
    out: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_conv_batch_norm(
    features: Descriptor,
    weight: Descriptor,
    links: Descriptor,
    order: Descriptor | None,
    mean: Descriptor,
    variance: Descriptor,
    scale: Descriptor | None,
    bias: Descriptor | None,
    residual: Descriptor | None,
    relu: int,
    epsilon: float,
    out: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_conv_backward_weight(
    features: Descriptor,
    links: Descriptor,
    grad_out: Descriptor,
    mirrored: int,
    grad_weight: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_to_dense(
    features: Descriptor,
    cells: Descriptor,
    batch: int,
    grid: Sequence[int],
    dense: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_from_dense(
    dense: Descriptor,
    cells: Descriptor,
    batch: int,
    grid: Sequence[int],
    features: Descriptor | Fresh,
    lender: Lender,
    /,
) -> None: ...
def sparse_links(
    cells: Descriptor,
    new_cells: Descriptor,
    batch: int,
    grid: Sequence[int],
    new_grid: Sequence[int],
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: int,
    links: Descriptor | Fresh,
    order: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def submanifold_links(
    cells: Descriptor,
    batch: int,
    grid: Sequence[int],
    kernel: Sequence[int],
    dilation: Sequence[int],
    links: Descriptor | Fresh,
    order: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def reverse_links(
    links: Descriptor,
    rows: int,
    reverse: Descriptor | Fresh,
    order: Descriptor | Fresh | None,
    lender: Lender,
    /,
) -> None: ...
def sparse_pool(
    features: Descriptor,
    links: Descriptor,
    reduce: int,
    out: Descriptor | Fresh,
    winners: Descriptor | Fresh | None,
    counts: Descriptor | Fresh | None,
    stream: int,
    /,
) -> None: ...
def sparse_pool_backward(
    grad_out: Descriptor,
    reverse: Descriptor,
    winners: Descriptor | None,
    counts: Descriptor | None,
    reduce: int,
    grad_features: Descriptor | Fresh,
    stream: int,
    /,
) -> None: ...
