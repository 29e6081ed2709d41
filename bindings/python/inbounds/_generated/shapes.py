"""The results of each call, without their values.

Generated from the operators' declarations by `make generate`. Do not edit.
"""

# A length may be called I or O.
# ruff: noqa: E741
from __future__ import annotations

from typing import Any

from .._arguments import volume
from .._arrays import empty_map


def list_points_in_boxes(
    arrays: Any, *, points: Any, boxes: Any, count: Any, grid: Any, **_: Any
) -> Any:
    B = points.shape[0]
    T = boxes.shape[1]
    return arrays.empty(points, (B, T, volume(grid), count), arrays.int32), arrays.empty(
        points, (B, T, volume(grid)), arrays.int32
    )


def pool_points_in_boxes(
    arrays: Any, *, points: Any, boxes: Any, features: Any, grid: Any, with_winners: Any, **_: Any
) -> Any:
    B = points.shape[0]
    T = boxes.shape[1]
    C = features.shape[2]
    return (
        arrays.empty(points, (B, T, volume(grid), C), features.dtype),
        arrays.empty(points, (B, T, volume(grid), 2), arrays.int32),
        arrays.empty(points, (B, T, volume(grid), C), arrays.int32) if with_winners else None,
    )


def pool_points_in_boxes_backward(arrays: Any, *, points: Any, grad_out: Any, **_: Any) -> Any:
    B = points.shape[0]
    N = points.shape[1]
    C = grad_out.shape[3]
    return arrays.empty(points, (B, N, C), grad_out.dtype)


def box_iou(arrays: Any, *, a: Any, b: Any, aligned: Any, **_: Any) -> Any:
    N = a.shape[0]
    M = b.shape[0]
    return arrays.empty(
        a,
        ((N,) if aligned == 1 else (N, M)),
        (
            arrays.float64
            if a.dtype == arrays.float64 or b.dtype == arrays.float64
            else arrays.float32
        ),
    )


def box_iou_rotated(arrays: Any, *, a: Any, b: Any, aligned: Any, **_: Any) -> Any:
    N = a.shape[0]
    M = b.shape[0]
    return arrays.empty(
        a,
        ((N,) if aligned == 1 else (N, M)),
        (
            arrays.float64
            if a.dtype == arrays.float64 or b.dtype == arrays.float64
            else arrays.float32
        ),
    )


def box_iou_3d(arrays: Any, *, a: Any, b: Any, aligned: Any, **_: Any) -> Any:
    N = a.shape[0]
    M = b.shape[0]
    return arrays.empty(
        a,
        ((N,) if aligned == 1 else (N, M)),
        (
            arrays.float64
            if a.dtype == arrays.float64 or b.dtype == arrays.float64
            else arrays.float32
        ),
    )


def box_iou_rotated_backward(
    arrays: Any, *, a: Any, b: Any, aligned: Any, with_a: Any, with_b: Any, **_: Any
) -> Any:
    N = a.shape[0]
    M = b.shape[0]
    return arrays.empty(a, (N, 5), a.dtype) if with_a else None, arrays.empty(
        a, ((N if aligned == 1 else M), 5), b.dtype
    ) if with_b else None


def box_iou_3d_backward(
    arrays: Any, *, a: Any, b: Any, aligned: Any, with_a: Any, with_b: Any, **_: Any
) -> Any:
    N = a.shape[0]
    M = b.shape[0]
    return arrays.empty(a, (N, 7), a.dtype) if with_a else None, arrays.empty(
        a, ((N if aligned == 1 else M), 7), b.dtype
    ) if with_b else None


def sigmoid_focal_loss(arrays: Any, *, logits: Any, **_: Any) -> Any:
    N = logits.shape[0]
    C = logits.shape[1]
    return arrays.empty(logits, (N, C), logits.dtype)


def sigmoid_focal_loss_backward(arrays: Any, *, logits: Any, **_: Any) -> Any:
    N = logits.shape[0]
    C = logits.shape[1]
    return arrays.empty(logits, (N, C), logits.dtype)


def nms(arrays: Any, *, boxes: Any, **_: Any) -> Any:
    K = arrays.unknown_length(0) - 0
    return arrays.empty(boxes, (K,), arrays.int64)


def nms_batch(arrays: Any, *, boxes: Any, limit: Any, **_: Any) -> Any:
    B = boxes.shape[0]
    N = boxes.shape[1]
    return arrays.empty(
        boxes, (B, (arrays.least(N, limit) if limit > 0 else N)), arrays.int64
    ), arrays.empty(boxes, (B,), arrays.int64)


def nms_match(arrays: Any, *, boxes: Any, **_: Any) -> Any:
    N = boxes.shape[0]
    return arrays.empty(boxes, (N,), arrays.int64)


def points_in_boxes(
    arrays: Any, *, points: Any, boxes: Any, with_first: Any, with_flags: Any, **_: Any
) -> Any:
    B = points.shape[0]
    N = points.shape[1]
    T = boxes.shape[1]
    return arrays.empty(points, (B, N), arrays.int32) if with_first else None, arrays.empty(
        points, (B, N, T), arrays.int32
    ) if with_flags else None


def roi_align(arrays: Any, *, input: Any, boxes: Any, output_size: Any, **_: Any) -> Any:
    PH, PW = output_size
    C = input.shape[1]
    K = boxes.shape[0]
    return arrays.empty(input, (K, C, PH, PW), input.dtype)


def roi_align_backward(
    arrays: Any, *, grad_out: Any, input_shape: Any, channels_last: Any, **_: Any
) -> Any:
    N, C, H, W = input_shape
    return empty_map(arrays, grad_out, (N, C, H, W), grad_out.dtype, channels_last)


def roi_align_level_backward(
    arrays: Any, *, grad_out: Any, input_shape: Any, channels_last: Any, **_: Any
) -> Any:
    N, C, H, W = input_shape
    return empty_map(arrays, grad_out, (N, C, H, W), grad_out.dtype, channels_last)


def soft_nms(arrays: Any, *, boxes: Any, scores: Any, **_: Any) -> Any:
    K = arrays.unknown_length(0) - 0
    return arrays.empty(boxes, (K,), arrays.int64), arrays.empty(boxes, (K,), scores.dtype)


def aggregate(arrays: Any, *, xyz: Any, **_: Any) -> Any:
    P = arrays.unknown_length(1) - 1
    S = arrays.unknown_length(0) - 0
    return arrays.empty(xyz, (S,), arrays.int64), arrays.empty(xyz, (P + 1,), arrays.int64)


def aggregate_lists(arrays: Any, *, xyz: Any, **_: Any) -> Any:
    P = arrays.unknown_length(1) - 1
    S = arrays.unknown_length(0) - 0
    return arrays.empty(xyz, (S,), arrays.int64), arrays.empty(xyz, (P + 1,), arrays.int64)


def cluster(arrays: Any, *, xyz: Any, **_: Any) -> Any:
    P = arrays.unknown_length(1) - 1
    S = arrays.unknown_length(0) - 0
    return arrays.empty(xyz, (S,), arrays.int64), arrays.empty(xyz, (P + 1,), arrays.int64)


def cluster_lists(arrays: Any, *, spans: Any, **_: Any) -> Any:
    P = arrays.unknown_length(1) - 1
    S = arrays.unknown_length(0) - 0
    return arrays.empty(spans, (S,), arrays.int64), arrays.empty(spans, (P + 1,), arrays.int64)


def furthest_points(arrays: Any, *, points: Any, count: Any, **_: Any) -> Any:
    B = points.shape[0]
    return arrays.empty(points, (B, count), arrays.int32)


def furthest_points_by_matrix(arrays: Any, *, distances: Any, count: Any, **_: Any) -> Any:
    B = distances.shape[0]
    return arrays.empty(distances, (B, count), arrays.int32)


def neighbors(arrays: Any, *, xyz: Any, **_: Any) -> Any:
    E = arrays.unknown_length(0) - 0
    N = xyz.shape[0]
    return arrays.empty(xyz, (N, 2), arrays.int64), arrays.empty(xyz, (E,), arrays.int32)


def query_points(
    arrays: Any, *, points: Any, queries: Any, count: Any, with_distances: Any, **_: Any
) -> Any:
    B = points.shape[0]
    M = queries.shape[1]
    return arrays.empty(points, (B, M, count), arrays.int32), arrays.empty(
        points, (B, M, count), arrays.float32
    ) if with_distances else None


def query_voxels(arrays: Any, *, points: Any, queries: Any, count: Any, **_: Any) -> Any:
    M = queries.shape[0]
    return arrays.empty(points, (M, count), arrays.int32)


def scatter(arrays: Any, *, features: Any, coords: Any, **_: Any) -> Any:
    M = arrays.unknown_length(0) - 0
    N = features.shape[0]
    C = features.shape[1]
    D = coords.shape[1]
    return (
        arrays.empty(features, (M, C), features.dtype),
        arrays.empty(features, (M, D), coords.dtype),
        arrays.empty(features, (N,), arrays.int64),
        arrays.empty(features, (M,), arrays.int64),
    )


def scatter_backward(arrays: Any, *, grad_reduced: Any, point_to_voxel: Any, **_: Any) -> Any:
    C = grad_reduced.shape[1]
    N = point_to_voxel.shape[0]
    return arrays.empty(grad_reduced, (N, C), grad_reduced.dtype)


def group_points(arrays: Any, *, coords: Any, **_: Any) -> Any:
    M = arrays.unknown_length(0) - 0
    S = arrays.unknown_length(0) - 0
    N = coords.shape[0]
    D = coords.shape[1]
    return (
        arrays.empty(coords, (M, D), coords.dtype),
        arrays.empty(coords, (N,), arrays.int64),
        arrays.empty(coords, (M,), arrays.int64),
        arrays.empty(coords, (S,), arrays.int32),
        arrays.empty(coords, (M + 1,), arrays.int32),
    )


def segment_reduce(arrays: Any, *, values: Any, offsets: Any, **_: Any) -> Any:
    C = values.shape[1]
    P = offsets.shape[0] - 1
    return arrays.empty(values, (P, C), values.dtype)


def segment_select(arrays: Any, *, values: Any, offsets: Any, **_: Any) -> Any:
    C = values.shape[1]
    P = offsets.shape[0] - 1
    return arrays.empty(values, (P, C), values.dtype), arrays.empty(values, (P, C), arrays.int32)


def segment_reduce_backward(arrays: Any, *, grad_reduced: Any, rows: Any, **_: Any) -> Any:
    C = grad_reduced.shape[1]
    return arrays.empty(grad_reduced, (rows, C), grad_reduced.dtype)


def voxel_coords(arrays: Any, *, points: Any, **_: Any) -> Any:
    N = points.shape[0]
    return arrays.empty(points, (N, 3), arrays.int32)


def voxelize(
    arrays: Any,
    *,
    points: Any,
    max_points: Any,
    lengths: Any,
    with_voxels: Any,
    with_means: Any,
    return_map: Any,
    **_: Any,
) -> Any:
    M = arrays.unknown_length(0) - 0
    N = points.shape[0]
    C = points.shape[1]
    return (
        arrays.empty(points, (M, max_points, C), points.dtype) if with_voxels else None,
        arrays.empty(points, (M, (4 if lengths is not None else 3)), arrays.int32),
        arrays.empty(points, (M,), arrays.int32),
        arrays.empty(points, (M, C), points.dtype) if with_means else None,
        arrays.empty(points, (N,), arrays.int64) if return_map else None,
    )


def deform_attention(arrays: Any, *, values: Any, locations: Any, **_: Any) -> Any:
    B = values.shape[0]
    H = values.shape[2]
    C = values.shape[3]
    Q = locations.shape[1]
    return arrays.empty(values, (B, Q, H, C), values.dtype)


def deform_attention_backward(
    arrays: Any,
    *,
    values: Any,
    shapes: Any,
    locations: Any,
    weights: Any,
    with_values: Any,
    with_locations: Any,
    with_weights: Any,
    **_: Any,
) -> Any:
    B = values.shape[0]
    S = values.shape[1]
    H = values.shape[2]
    C = values.shape[3]
    L = shapes.shape[0]
    Q = locations.shape[1]
    P = locations.shape[4]
    return (
        arrays.empty(values, (B, S, H, C), values.dtype) if with_values else None,
        arrays.empty(values, (B, Q, H, L, P, 2), locations.dtype) if with_locations else None,
        arrays.empty(values, (B, Q, H, L, P), weights.dtype) if with_weights else None,
    )


def carafe(arrays: Any, *, input: Any, masks: Any, **_: Any) -> Any:
    N = input.shape[0]
    C = input.shape[1]
    OH = masks.shape[2]
    OW = masks.shape[3]
    return arrays.empty(input, (N, C, OH, OW), input.dtype)


def carafe_backward(
    arrays: Any, *, input: Any, masks: Any, with_input: Any, with_masks: Any, **_: Any
) -> Any:
    N = input.shape[0]
    C = input.shape[1]
    H = input.shape[2]
    W = input.shape[3]
    M = masks.shape[1]
    OH = masks.shape[2]
    OW = masks.shape[3]
    return arrays.empty(input, (N, C, H, W), input.dtype) if with_input else None, arrays.empty(
        input, (N, M, OH, OW), input.dtype
    ) if with_masks else None


def deform_conv(arrays: Any, *, input: Any, offsets: Any, weight: Any, **_: Any) -> Any:
    N = input.shape[0]
    OH = offsets.shape[2]
    OW = offsets.shape[3]
    O = weight.shape[0]
    return arrays.empty(input, (N, O, OH, OW), input.dtype)


def deform_conv_backward(
    arrays: Any,
    *,
    input: Any,
    offsets: Any,
    weight: Any,
    with_input: Any,
    with_offsets: Any,
    with_weight: Any,
    with_mask: Any,
    with_bias: Any,
    **_: Any,
) -> Any:
    N = input.shape[0]
    C = input.shape[1]
    H = input.shape[2]
    W = input.shape[3]
    D = offsets.shape[1]
    OH = offsets.shape[2]
    OW = offsets.shape[3]
    O = weight.shape[0]
    I = weight.shape[1]
    KH = weight.shape[2]
    KW = weight.shape[3]
    return (
        arrays.empty(input, (N, C, H, W), input.dtype) if with_input else None,
        arrays.empty(input, (N, D, OH, OW), offsets.dtype) if with_offsets else None,
        arrays.empty(input, (O, I, KH, KW), weight.dtype) if with_weight else None,
        arrays.empty(input, (N, D // 2, OH, OW), offsets.dtype) if with_mask else None,
        arrays.empty(
            input, (O,), (arrays.float64 if input.dtype == arrays.float64 else arrays.float32)
        )
        if with_bias
        else None,
    )


def weighted_gather(
    arrays: Any, *, features: Any, indices: Any, channels_last: Any, **_: Any
) -> Any:
    B = features.shape[0]
    C = features.shape[1]
    M = indices.shape[1]
    return empty_map(arrays, features, (B, C, M), features.dtype, channels_last)


def weighted_gather_backward(
    arrays: Any, *, grad_out: Any, points: Any, channels_last: Any, **_: Any
) -> Any:
    B = grad_out.shape[0]
    C = grad_out.shape[1]
    return empty_map(arrays, grad_out, (B, C, points), grad_out.dtype, channels_last)


def weighted_gather_backward_weights(arrays: Any, *, features: Any, indices: Any, **_: Any) -> Any:
    B = features.shape[0]
    M = indices.shape[1]
    K = indices.shape[2]
    return arrays.empty(
        features,
        (B, M, K),
        (arrays.float64 if features.dtype == arrays.float64 else arrays.float32),
    )


def roi_pool(
    arrays: Any,
    *,
    input: Any,
    boxes: Any,
    pooled_height: Any,
    pooled_width: Any,
    groups: Any,
    with_argmax: Any,
    **_: Any,
) -> Any:
    C = input.shape[1]
    K = boxes.shape[0]
    return arrays.empty(
        input, (K, C // volume(groups), pooled_height, pooled_width), input.dtype
    ), arrays.empty(
        input, (K, C // volume(groups), pooled_height, pooled_width), arrays.int32
    ) if with_argmax else None


def roi_pool_backward(arrays: Any, *, grad_out: Any, input_shape: Any, **_: Any) -> Any:
    N, C, H, W = input_shape
    return arrays.empty(grad_out, (N, C, H, W), grad_out.dtype)


def roi_pool_backward_offsets(
    arrays: Any, *, input: Any, boxes: Any, offsets: Any, **_: Any
) -> Any:
    K = boxes.shape[0]
    PH = offsets.shape[2]
    PW = offsets.shape[3]
    return arrays.empty(input, (K, 2, PH, PW), offsets.dtype)


def sparse_cells(arrays: Any, *, cells: Any, **_: Any) -> Any:
    M = arrays.unknown_length(0) - 0
    D = cells.shape[1] - 1
    return arrays.empty(cells, (M, D + 1), cells.dtype)


def sparse_cells_padded(arrays: Any, *, cells: Any, capacity: Any, **_: Any) -> Any:
    D = cells.shape[1] - 1
    return arrays.empty(cells, (capacity, D + 1), cells.dtype), arrays.empty(
        cells, (1,), arrays.int64
    )


def sparse_conv(arrays: Any, *, features: Any, weight: Any, links: Any, **_: Any) -> Any:
    O = weight.shape[0]
    M = links.shape[0]
    return arrays.empty(features, (M, O), features.dtype)


def sparse_conv_batch_norm(arrays: Any, *, features: Any, weight: Any, links: Any, **_: Any) -> Any:
    O = weight.shape[0]
    M = links.shape[0]
    return arrays.empty(features, (M, O), features.dtype)


def sparse_conv_backward_weight(
    arrays: Any, *, features: Any, links: Any, grad_out: Any, **_: Any
) -> Any:
    I = features.shape[1]
    K = links.shape[1]
    O = grad_out.shape[1]
    return arrays.empty(
        features,
        (O, K, I),
        (arrays.float64 if features.dtype == arrays.float64 else arrays.float32),
    )


def sparse_to_dense(arrays: Any, *, features: Any, batch: Any, grid: Any, **_: Any) -> Any:
    C = features.shape[1]
    return arrays.empty(features, (batch, C, volume(grid)), features.dtype)


def sparse_from_dense(arrays: Any, *, dense: Any, cells: Any, **_: Any) -> Any:
    C = dense.shape[1]
    N = cells.shape[0]
    return arrays.empty(dense, (N, C), dense.dtype)


def sparse_links(
    arrays: Any, *, cells: Any, new_cells: Any, kernel: Any, with_order: Any, **_: Any
) -> Any:
    M = new_cells.shape[0]
    return arrays.empty(cells, (M, volume(kernel)), arrays.int32), arrays.empty(
        cells, (M, 2), arrays.int32
    ) if with_order else None


def submanifold_links(arrays: Any, *, cells: Any, kernel: Any, with_order: Any, **_: Any) -> Any:
    N = cells.shape[0]
    return arrays.empty(cells, (N, volume(kernel)), arrays.int32), arrays.empty(
        cells, (N, 2), arrays.int32
    ) if with_order else None


def reverse_links(arrays: Any, *, links: Any, rows: Any, with_order: Any, **_: Any) -> Any:
    K = links.shape[1]
    return arrays.empty(links, (rows, K), arrays.int32), arrays.empty(
        links, (rows, 2), arrays.int32
    ) if with_order else None


def sparse_pool(
    arrays: Any, *, features: Any, links: Any, with_winners: Any, with_counts: Any, **_: Any
) -> Any:
    C = features.shape[1]
    M = links.shape[0]
    return (
        arrays.empty(features, (M, C), features.dtype),
        arrays.empty(features, (M, C), arrays.int32) if with_winners else None,
        arrays.empty(features, (M,), arrays.int32) if with_counts else None,
    )


def sparse_pool_backward(arrays: Any, *, grad_out: Any, reverse: Any, **_: Any) -> Any:
    C = grad_out.shape[1]
    N = reverse.shape[0]
    return arrays.empty(grad_out, (N, C), grad_out.dtype)
