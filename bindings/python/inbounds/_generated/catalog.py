"""The public names, and the entries of `_catalog`.

Generated from the operators' declarations by `make generate`. Do not edit.
"""

from __future__ import annotations

from typing import Any

from .._catalog import DERIVATIVES, FUNCTIONS, Entry
from .._operators.boxes.box_iou import box_iou_rotated
from .._operators.boxes.nms import nms, nms_batch, nms_batch_shapes, nms_bev, nms_rotated
from .._operators.boxes.pyramid import (
    layouts_of,
    pool_levels,
    pool_levels_shapes,
    roi_align_pyramid,
    unpool_level,
)
from .._operators.boxes.roi_align import (
    pool,
    roi_align,
    roi_align_backward,
    roi_align_backward_before_tracing,
    roi_align_before_tracing,
    sampling_of,
    unpool,
)
from .._operators.boxes.soft_nms import soft_nms
from .._operators.image.letterbox import letterbox, letterbox_before_tracing
from .._operators.image.resize import pyr_down, pyr_up, resize
from .._operators.image.shapes import (
    letterbox_shapes,
    pyr_down_shapes,
    pyr_up_shapes,
    remap_shapes,
    resize_shapes,
    rotate_shapes,
    warp_affine_maps_shapes,
    warp_affine_shapes,
    warp_perspective_maps_shapes,
    warp_perspective_shapes,
)
from .._operators.image.warp import (
    remap,
    rotate,
    warp_affine,
    warp_affine_maps,
    warp_perspective,
    warp_perspective_maps,
)
from .._operators.points.cluster import (
    aggregate,
    aggregate_lists,
    cluster_centres,
    cluster_centres_shapes,
)
from .._operators.points.derivatives import (
    at_winners,
    combine_segments,
    combine_voxels,
    to_winners,
    voxel_winners_again,
    winners_again,
)
from .._operators.points.saved import box_winners_again, for_weights
from .._operators.points.scannet import SCANNET_RADII, SCANNET_SIZES
from .._operators.points.scatter import (
    Grouping,
    group_points,
    reduce_groups,
    reduce_groups_shapes,
    scatter,
    scatter_winners,
    scatter_winners_shapes,
)
from .._operators.points.segments import refuse_members, segment_reduce, segment_select
from .._operators.points.voxels import voxelize, voxelize_shapes
from .._operators.sampling.roi_pool import frozen, pool_rois, roi_pool
from .._operators.sparse.conv import (
    sparse_conv,
    sparse_conv_before_tracing,
    sparse_map_conv,
    sparse_map_conv_shapes,
)
from .._operators.sparse.derivatives import (
    as_output,
    at_winning_taps,
    conv_adjoint,
    conv_gradients,
    gated,
    pool_adjoint,
    pool_as_before,
    pool_counts,
    pool_winners,
    spread_and_gate,
    unpool_adjoint,
)
from .._operators.sparse.map import SparseMap
from .._operators.sparse.pool import sparse_map_pool
from . import shapes
from .calls import (
    box_iou,
    box_iou_3d,
    box_iou_3d_backward,
    box_iou_rotated_backward,
    carafe,
    carafe_backward,
    cluster,
    cluster_lists,
    deform_attention,
    deform_attention_backward,
    deform_conv,
    deform_conv_backward,
    furthest_points,
    furthest_points_by_matrix,
    list_points_in_boxes,
    neighbors,
    nms_match,
    points_in_boxes,
    pool_points_in_boxes,
    pool_points_in_boxes_backward,
    query_points,
    query_voxels,
    reverse_links,
    roi_align_level_backward,
    roi_pool_backward,
    roi_pool_backward_offsets,
    scatter_backward,
    segment_reduce_backward,
    sigmoid_focal_loss,
    sigmoid_focal_loss_backward,
    sparse_cells,
    sparse_cells_padded,
    sparse_conv_backward_weight,
    sparse_conv_batch_norm,
    sparse_from_dense,
    sparse_links,
    sparse_pool,
    sparse_pool_backward,
    sparse_to_dense,
    submanifold_links,
    voxel_coords,
    weighted_gather,
    weighted_gather_backward,
    weighted_gather_backward_weights,
)

__all__ = [
    "Grouping",
    "SCANNET_RADII",
    "SCANNET_SIZES",
    "SparseMap",
    "aggregate",
    "aggregate_lists",
    "box_iou",
    "box_iou_3d",
    "box_iou_3d_backward",
    "box_iou_rotated",
    "box_iou_rotated_backward",
    "carafe",
    "carafe_backward",
    "cluster",
    "cluster_centres",
    "cluster_lists",
    "deform_attention",
    "deform_attention_backward",
    "deform_conv",
    "deform_conv_backward",
    "furthest_points",
    "furthest_points_by_matrix",
    "group_points",
    "letterbox",
    "list_points_in_boxes",
    "neighbors",
    "nms",
    "nms_batch",
    "nms_bev",
    "nms_match",
    "nms_rotated",
    "points_in_boxes",
    "pool_points_in_boxes",
    "pool_points_in_boxes_backward",
    "pyr_down",
    "pyr_up",
    "query_points",
    "query_voxels",
    "remap",
    "resize",
    "reverse_links",
    "roi_align",
    "roi_align_backward",
    "roi_align_level_backward",
    "roi_align_pyramid",
    "roi_pool",
    "roi_pool_backward",
    "roi_pool_backward_offsets",
    "rotate",
    "scatter",
    "scatter_backward",
    "segment_reduce",
    "segment_reduce_backward",
    "segment_select",
    "sigmoid_focal_loss",
    "sigmoid_focal_loss_backward",
    "soft_nms",
    "sparse_cells",
    "sparse_cells_padded",
    "sparse_conv",
    "sparse_conv_backward_weight",
    "sparse_conv_batch_norm",
    "sparse_from_dense",
    "sparse_links",
    "sparse_pool",
    "sparse_pool_backward",
    "sparse_to_dense",
    "submanifold_links",
    "voxel_coords",
    "voxelize",
    "warp_affine",
    "warp_affine_maps",
    "warp_perspective",
    "warp_perspective_maps",
    "weighted_gather",
    "weighted_gather_backward",
    "weighted_gather_backward_weights",
]


def _pool_points_in_boxes_rule(
    result: Any,
    points: Any,
    boxes: Any,
    features: Any,
    grid: Any,
    reduce: Any,
    max_points: Any,
    stands_on_z: Any,
    margin: Any,
    quirks: Any,
    with_winners: Any,
    **_: Any,
) -> Any:
    cells = frozen(grid)
    tallies = result[1]
    winners = (
        result[2]
        if with_winners
        else box_winners_again(
            reduce,
            points=points,
            boxes=boxes,
            features=features.detach(),
            grid=grid,
            max_points=max_points,
            stands_on_z=stands_on_z,
            margin=margin,
            quirks=quirks,
        )
    )
    margin = float(margin)

    def pull(
        grad: Any, needs_features: Any, points: Any, boxes: Any, tallies: Any, winners: Any
    ) -> Any:
        grad_features = (
            (
                pool_points_in_boxes_backward(
                    points,
                    boxes,
                    grad,
                    tallies,
                    cells[0],
                    reduce,
                    stands_on_z,
                    margin,
                    quirks,
                    winners,
                )
            )
            if needs_features
            else (None)
        )
        return [grad_features]

    return [points, boxes, tallies, winners], pull, None


DERIVATIVES["pool_points_in_boxes"] = ("features",), _pool_points_in_boxes_rule


def _box_iou_rotated_rule(
    result: Any, a: Any, b: Any, mode: Any, aligned: Any, clockwise: Any, quirks: Any, **_: Any
) -> Any:
    def pull(grad: Any, needs_a: Any, needs_b: Any, a: Any, b: Any) -> Any:
        grad_a, grad_b = (
            (
                box_iou_rotated_backward(
                    a, b, grad, mode, aligned, not clockwise, quirks, needs_a, needs_b
                )
            )
            if needs_a or needs_b
            else (None, None)
        )
        return [grad_a, grad_b]

    return [a, b], pull, None


DERIVATIVES["box_iou_rotated"] = ("a", "b"), _box_iou_rotated_rule


def _box_iou_3d_rule(
    result: Any,
    a: Any,
    b: Any,
    mode: Any,
    aligned: Any,
    bev: Any,
    stands_on_z: Any,
    undivided: Any,
    quirks: Any,
    **_: Any,
) -> Any:
    def pull(grad: Any, needs_a: Any, needs_b: Any, a: Any, b: Any) -> Any:
        grad_a, grad_b = (
            (
                box_iou_3d_backward(
                    a, b, grad, mode, aligned, bev, stands_on_z, undivided, quirks, needs_a, needs_b
                )
            )
            if needs_a or needs_b
            else (None, None)
        )
        return [grad_a, grad_b]

    return [a, b], pull, None


DERIVATIVES["box_iou_3d"] = ("a", "b"), _box_iou_3d_rule


def _sigmoid_focal_loss_rule(
    result: Any,
    logits: Any,
    targets: Any,
    gamma: Any,
    alpha: Any,
    weight: Any,
    labels: Any,
    ignore_index: Any,
    **_: Any,
) -> Any:
    gamma = float(gamma)
    alpha = float(alpha)

    def pull(grad: Any, needs_logits: Any, logits: Any, targets: Any, weight: Any) -> Any:
        grad_logits = (
            (
                sigmoid_focal_loss_backward(
                    logits,
                    targets,
                    grad,
                    gamma,
                    alpha,
                    weight=weight,
                    labels=labels,
                    ignore_index=ignore_index,
                )
            )
            if needs_logits
            else (None)
        )
        return [grad_logits]

    def push(d_logits: Any, logits: Any, targets: Any, weight: Any) -> Any:
        return [
            None
            if d_logits is None
            else (
                sigmoid_focal_loss_backward(
                    logits,
                    targets,
                    d_logits,
                    gamma,
                    alpha,
                    weight=weight,
                    labels=labels,
                    ignore_index=ignore_index,
                )
            )
        ]

    return [logits, targets, weight], pull, push


DERIVATIVES["sigmoid_focal_loss"] = ("logits",), _sigmoid_focal_loss_rule


def _roi_align_rule(
    result: Any,
    input: Any,
    boxes: Any,
    spatial_scale: Any,
    sampling_ratio: Any,
    aligned: Any,
    mmdet1: Any,
    **_: Any,
) -> Any:
    sampling = sampling_of(spatial_scale, sampling_ratio, aligned, mmdet1)
    map_shape = input.shape
    bins = result.shape[2:]
    channels_last = bool(input.stride(1) == 1)

    def pull(grad: Any, needs_input: Any, boxes: Any) -> Any:
        grad_input = (
            (unpool(grad, boxes, map_shape, sampling, channels_last)) if needs_input else (None)
        )
        return [grad_input]

    def push(d_input: Any, boxes: Any) -> Any:
        return [None if d_input is None else (pool(d_input, boxes, bins, sampling))]

    return [boxes], pull, push


DERIVATIVES["roi_align"] = ("input",), _roi_align_rule


def _roi_align_backward_rule(
    result: Any,
    grad_out: Any,
    boxes: Any,
    spatial_scale: Any,
    sampling_ratio: Any,
    aligned: Any,
    mmdet1: Any,
    channels_last: Any,
    **_: Any,
) -> Any:
    sampling = sampling_of(spatial_scale, sampling_ratio, aligned, mmdet1)
    map_shape = result.shape
    bins = grad_out.shape[2:]

    def pull(grad: Any, needs_grad_out: Any, boxes: Any) -> Any:
        grad_grad_out = (pool(grad, boxes, bins, sampling)) if needs_grad_out else (None)
        return [grad_grad_out]

    def push(d_grad_out: Any, boxes: Any) -> Any:
        return [
            None
            if d_grad_out is None
            else (unpool(d_grad_out, boxes, map_shape, sampling, channels_last))
        ]

    return [boxes], pull, push


DERIVATIVES["roi_align_backward"] = ("grad_out",), _roi_align_backward_rule


def _scatter_rule(result: Any, features: Any, reduce: Any, **_: Any) -> Any:
    point_to_voxel, counts = result[2:]
    voxels = counts.shape[0]
    winners = voxel_winners_again(features, point_to_voxel, reduce, voxels)

    def pull(grad: Any, needs_features: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        grad_features = (
            (scatter_backward(grad, point_to_voxel, reduce, counts=counts, winners=winners))
            if needs_features
            else (None)
        )
        return [grad_features]

    def push(d_features: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        return [
            None
            if d_features is None
            else (combine_voxels(d_features, point_to_voxel, counts, winners, reduce, voxels))
        ]

    return [point_to_voxel, counts, winners], pull, push


DERIVATIVES["scatter"] = ("features",), _scatter_rule


def _scatter_backward_rule(
    result: Any,
    grad_reduced: Any,
    point_to_voxel: Any,
    reduce: Any,
    counts: Any,
    winners: Any,
    **_: Any,
) -> Any:
    voxels = grad_reduced.shape[0]

    def pull(
        grad: Any, needs_grad_reduced: Any, point_to_voxel: Any, counts: Any, winners: Any
    ) -> Any:
        grad_grad_reduced = (
            (combine_voxels(grad, point_to_voxel, counts, winners, reduce, voxels))
            if needs_grad_reduced
            else (None)
        )
        return [grad_grad_reduced]

    def push(d_grad_reduced: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        return [
            None
            if d_grad_reduced is None
            else (
                scatter_backward(
                    d_grad_reduced, point_to_voxel, reduce, counts=counts, winners=winners
                )
            )
        ]

    return [point_to_voxel, counts, winners], pull, push


DERIVATIVES["scatter_backward"] = ("grad_reduced",), _scatter_backward_rule


def _segment_reduce_rule(
    result: Any, values: Any, offsets: Any, reduce: Any, members: Any, **_: Any
) -> Any:
    has_members = members is not None
    rows = values.shape[0]
    winners = winners_again(values, offsets, reduce, members)

    def pull(grad: Any, needs_values: Any, offsets: Any, winners: Any) -> Any:
        grad_values = (
            (
                refuse_members()
                if has_members
                else segment_reduce_backward(grad, offsets, reduce, rows, winners=winners)
            )
            if needs_values
            else (None)
        )
        return [grad_values]

    def push(d_values: Any, offsets: Any, winners: Any) -> Any:
        return [
            None
            if d_values is None
            else (
                refuse_members()
                if has_members
                else combine_segments(d_values, offsets, winners, reduce)
            )
        ]

    return [offsets, winners], pull, push


DERIVATIVES["segment_reduce"] = ("values",), _segment_reduce_rule


def _segment_select_rule(
    result: Any, values: Any, offsets: Any, reduce: Any, members: Any, **_: Any
) -> Any:
    has_members = members is not None
    rows = values.shape[0]
    winners = result[1]

    def pull(grad: Any, needs_values: Any, offsets: Any, winners: Any) -> Any:
        grad_values = (
            (
                refuse_members()
                if has_members
                else segment_reduce_backward(grad, offsets, reduce, rows, winners=winners)
            )
            if needs_values
            else (None)
        )
        return [grad_values]

    def push(d_values: Any, offsets: Any, winners: Any) -> Any:
        return [
            None
            if d_values is None
            else (
                refuse_members()
                if has_members
                else combine_segments(d_values, offsets, winners, reduce)
            )
        ]

    return [offsets, winners], pull, push


DERIVATIVES["segment_select"] = ("values",), _segment_select_rule


def _segment_reduce_backward_rule(
    result: Any, offsets: Any, reduce: Any, rows: Any, winners: Any, **_: Any
) -> Any:
    def pull(grad: Any, needs_grad_reduced: Any, offsets: Any, winners: Any) -> Any:
        grad_grad_reduced = (
            (combine_segments(grad, offsets, winners, reduce)) if needs_grad_reduced else (None)
        )
        return [grad_grad_reduced]

    def push(d_grad_reduced: Any, offsets: Any, winners: Any) -> Any:
        return [
            None
            if d_grad_reduced is None
            else (segment_reduce_backward(d_grad_reduced, offsets, reduce, rows, winners=winners))
        ]

    return [offsets, winners], pull, push


DERIVATIVES["segment_reduce_backward"] = ("grad_reduced",), _segment_reduce_backward_rule


def _deform_attention_rule(
    result: Any,
    values: Any,
    shapes: Any,
    starts: Any,
    locations: Any,
    weights: Any,
    open_border: Any,
    **_: Any,
) -> Any:
    def pull(
        grad: Any,
        needs_values: Any,
        needs_locations: Any,
        needs_weights: Any,
        values: Any,
        shapes: Any,
        starts: Any,
        locations: Any,
        weights: Any,
    ) -> Any:
        grad_values, grad_locations, grad_weights = (
            (
                deform_attention_backward(
                    values,
                    shapes,
                    starts,
                    locations,
                    weights,
                    grad,
                    open_border,
                    needs_values,
                    needs_locations,
                    needs_weights,
                )
            )
            if needs_values or needs_locations or needs_weights
            else (None, None, None)
        )
        return [grad_values, grad_locations, grad_weights]

    return [values, shapes, starts, locations, weights], pull, None


DERIVATIVES["deform_attention"] = ("values", "locations", "weights"), _deform_attention_rule


def _carafe_rule(result: Any, input: Any, masks: Any, kernel_size: Any, **_: Any) -> Any:
    def pull(grad: Any, needs_input: Any, needs_masks: Any, input: Any, masks: Any) -> Any:
        grad_input, grad_masks = (
            (carafe_backward(input, masks, grad, kernel_size, needs_input, needs_masks))
            if needs_input or needs_masks
            else (None, None)
        )
        return [grad_input, grad_masks]

    def push(d_input: Any, d_masks: Any, input: Any, masks: Any) -> Any:
        return [
            None if d_input is None else (carafe(d_input, masks, kernel_size)),
            None if d_masks is None else (carafe(input, d_masks, kernel_size)),
        ]

    return [input, masks], pull, push


DERIVATIVES["carafe"] = ("input", "masks"), _carafe_rule


def _deform_conv_rule(
    result: Any,
    input: Any,
    offsets: Any,
    weight: Any,
    mask: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    open_border: Any,
    **_: Any,
) -> Any:
    steps = frozen(stride, padding, dilation)

    def pull(
        grad: Any,
        needs_input: Any,
        needs_offsets: Any,
        needs_weight: Any,
        needs_mask: Any,
        needs_bias: Any,
        input: Any,
        offsets: Any,
        weight: Any,
        mask: Any,
    ) -> Any:
        grad_input, grad_offsets, grad_weight, grad_mask, grad_bias = (
            (
                deform_conv_backward(
                    input,
                    offsets,
                    weight,
                    grad,
                    mask,
                    steps[0],
                    steps[1],
                    steps[2],
                    open_border,
                    needs_input,
                    needs_offsets,
                    needs_weight,
                    needs_mask,
                    needs_bias,
                )
            )
            if needs_input or needs_offsets or needs_weight or needs_mask or needs_bias
            else (None, None, None, None, None)
        )
        return [grad_input, grad_offsets, grad_weight, grad_mask, grad_bias]

    return [input, offsets, weight, mask], pull, None


DERIVATIVES["deform_conv"] = ("input", "offsets", "weight", "mask", "bias"), _deform_conv_rule


def _weighted_gather_rule(result: Any, features: Any, indices: Any, weights: Any, **_: Any) -> Any:
    size = features.shape[2]
    was_last = bool(features.stride(1) == 1)
    kept = for_weights(features, weights)

    def pull(
        grad: Any, needs_features: Any, needs_weights: Any, indices: Any, weights: Any, kept: Any
    ) -> Any:
        grad_features = (
            (weighted_gather_backward(grad, indices, size, weights, was_last))
            if needs_features
            else (None)
        )
        grad_weights = (
            (weighted_gather_backward_weights(kept, indices, grad)) if needs_weights else (None)
        )
        return [grad_features, grad_weights]

    def push(d_features: Any, d_weights: Any, indices: Any, weights: Any, kept: Any) -> Any:
        return [
            None if d_features is None else (weighted_gather(d_features, indices, weights)),
            None if d_weights is None else (weighted_gather(kept, indices, d_weights)),
        ]

    return [indices, weights, kept], pull, push


DERIVATIVES["weighted_gather"] = ("features", "weights"), _weighted_gather_rule


def _weighted_gather_backward_rule(
    result: Any, grad_out: Any, indices: Any, weights: Any, channels_last: Any, **_: Any
) -> Any:
    size = result.shape[2]
    was_last = channels_last
    had_last = bool(grad_out.stride(1) == 1)
    kept = for_weights(grad_out, weights)

    def pull(
        grad: Any, needs_grad_out: Any, needs_weights: Any, indices: Any, weights: Any, kept: Any
    ) -> Any:
        grad_grad_out = (
            (weighted_gather(grad, indices, weights, had_last)) if needs_grad_out else (None)
        )
        grad_weights = (
            (weighted_gather_backward_weights(grad, indices, kept)) if needs_weights else (None)
        )
        return [grad_grad_out, grad_weights]

    def push(d_grad_out: Any, d_weights: Any, indices: Any, weights: Any, kept: Any) -> Any:
        return [
            None
            if d_grad_out is None
            else (weighted_gather_backward(d_grad_out, indices, size, weights, was_last)),
            None
            if d_weights is None
            else (weighted_gather_backward(kept, indices, size, d_weights, was_last)),
        ]

    return [indices, weights, kept], pull, push


DERIVATIVES["weighted_gather_backward"] = ("grad_out", "weights"), _weighted_gather_backward_rule


def _weighted_gather_backward_weights_rule(
    result: Any, features: Any, indices: Any, grad_out: Any, **_: Any
) -> Any:
    size = features.shape[2]
    was_last = bool(features.stride(1) == 1)

    def pull(
        grad: Any,
        needs_features: Any,
        needs_grad_out: Any,
        features: Any,
        indices: Any,
        grad_out: Any,
    ) -> Any:
        grad_features = (
            (weighted_gather_backward(grad_out, indices, size, grad, was_last))
            if needs_features
            else (None)
        )
        grad_grad_out = (weighted_gather(features, indices, grad)) if needs_grad_out else (None)
        return [grad_features, grad_grad_out]

    def push(d_features: Any, d_grad_out: Any, features: Any, indices: Any, grad_out: Any) -> Any:
        return [
            None
            if d_features is None
            else (weighted_gather_backward_weights(d_features, indices, grad_out)),
            None
            if d_grad_out is None
            else (weighted_gather_backward_weights(features, indices, d_grad_out)),
        ]

    return [features, indices, grad_out], pull, push


DERIVATIVES["weighted_gather_backward_weights"] = (
    ("features", "grad_out"),
    _weighted_gather_backward_weights_rule,
)


def _sparse_conv_rule(
    result: Any,
    features: Any,
    weight: Any,
    links: Any,
    order: Any,
    scale: Any,
    relu: Any,
    mirrored: Any,
    **_: Any,
) -> Any:
    rectified = result if relu else None
    reverse = None
    reverse_order = None
    symmetric = False

    def pull(
        grad: Any,
        needs_features: Any,
        needs_weight: Any,
        needs_scale: Any,
        needs_bias: Any,
        needs_residual: Any,
        features: Any,
        weight: Any,
        scale: Any,
        rectified: Any,
        links: Any,
        order: Any,
        reverse: Any,
        reverse_order: Any,
    ) -> Any:
        grad_features, grad_weight, grad_scale, grad_bias, grad_residual = (
            (
                conv_gradients(
                    grad,
                    rectified,
                    features,
                    weight,
                    scale,
                    (links, order, reverse, reverse_order, symmetric, mirrored),
                    needs_features,
                    needs_weight,
                    needs_scale,
                    needs_bias,
                    needs_residual,
                )
            )
            if needs_features or needs_weight or needs_scale or needs_bias or needs_residual
            else (None, None, None, None, None)
        )
        return [grad_features, grad_weight, grad_scale, grad_bias, grad_residual]

    def push(
        d_features: Any,
        d_weight: Any,
        d_scale: Any,
        d_bias: Any,
        d_residual: Any,
        features: Any,
        weight: Any,
        scale: Any,
        rectified: Any,
        links: Any,
        order: Any,
        reverse: Any,
        reverse_order: Any,
    ) -> Any:
        return [
            None
            if d_features is None
            else (
                as_output(
                    sparse_map_conv(
                        d_features,
                        weight,
                        links,
                        order,
                        reverse,
                        reverse_order,
                        symmetric,
                        mirrored,
                        scale,
                    ),
                    rectified,
                    features,
                    links,
                )
            ),
            None
            if d_weight is None
            else (
                as_output(
                    sparse_map_conv(
                        features,
                        d_weight,
                        links,
                        order,
                        reverse,
                        reverse_order,
                        symmetric,
                        mirrored,
                        scale,
                    ),
                    rectified,
                    features,
                    links,
                )
            ),
            None
            if d_scale is None
            else (
                as_output(
                    sparse_map_conv(
                        features,
                        weight,
                        links,
                        order,
                        reverse,
                        reverse_order,
                        symmetric,
                        mirrored,
                        d_scale,
                    ),
                    rectified,
                    features,
                    links,
                )
            ),
            None if d_bias is None else (as_output(d_bias, rectified, features, links)),
            None if d_residual is None else (as_output(d_residual, rectified, features, links)),
        ]

    return [features, weight, scale, rectified, links, order, reverse, reverse_order], pull, push


DERIVATIVES["sparse_conv"] = ("features", "weight", "scale", "bias", "residual"), _sparse_conv_rule


def _sparse_conv_backward_weight_rule(
    result: Any, features: Any, links: Any, grad_out: Any, mirrored: Any, **_: Any
) -> Any:
    def pull(
        grad: Any,
        needs_features: Any,
        needs_grad_out: Any,
        features: Any,
        links: Any,
        grad_out: Any,
    ) -> Any:
        grad_features = (
            (
                conv_adjoint(
                    grad_out, grad, features.shape[0], (links, None, None, None, False, mirrored)
                )
            )
            if needs_features
            else (None)
        )
        grad_grad_out = (
            (sparse_map_conv(features, grad, links, None, None, None, False, mirrored))
            if needs_grad_out
            else (None)
        )
        return [grad_features, grad_grad_out]

    def push(d_features: Any, d_grad_out: Any, features: Any, links: Any, grad_out: Any) -> Any:
        return [
            None
            if d_features is None
            else (sparse_conv_backward_weight(d_features, links, grad_out, mirrored)),
            None
            if d_grad_out is None
            else (sparse_conv_backward_weight(features, links, d_grad_out, mirrored)),
        ]

    return [features, links, grad_out], pull, push


DERIVATIVES["sparse_conv_backward_weight"] = (
    ("features", "grad_out"),
    _sparse_conv_backward_weight_rule,
)


def _sparse_to_dense_rule(result: Any, cells: Any, batch: Any, grid: Any, **_: Any) -> Any:
    lengths = tuple(grid)

    def pull(grad: Any, needs_features: Any, cells: Any) -> Any:
        grad_features = (
            (sparse_from_dense(grad, cells, batch, lengths)) if needs_features else (None)
        )
        return [grad_features]

    def push(d_features: Any, cells: Any) -> Any:
        return [
            None if d_features is None else (sparse_to_dense(d_features, cells, batch, lengths))
        ]

    return [cells], pull, push


DERIVATIVES["sparse_to_dense"] = ("features",), _sparse_to_dense_rule


def _sparse_from_dense_rule(result: Any, cells: Any, batch: Any, grid: Any, **_: Any) -> Any:
    lengths = tuple(grid)

    def pull(grad: Any, needs_dense: Any, cells: Any) -> Any:
        grad_dense = (sparse_to_dense(grad, cells, batch, lengths)) if needs_dense else (None)
        return [grad_dense]

    def push(d_dense: Any, cells: Any) -> Any:
        return [None if d_dense is None else (sparse_from_dense(d_dense, cells, batch, lengths))]

    return [cells], pull, push


DERIVATIVES["sparse_from_dense"] = ("dense",), _sparse_from_dense_rule


def _sparse_pool_rule(
    result: Any,
    features: Any,
    links: Any,
    reduce: Any,
    with_winners: Any,
    with_counts: Any,
    **_: Any,
) -> Any:
    rows = features.shape[0]
    winners = result[1] if with_winners else pool_winners(features, links, reduce)
    counts = result[2] if with_counts else pool_counts(links, reduce)
    reverse = None

    def pull(
        grad: Any, needs_features: Any, links: Any, reverse: Any, winners: Any, counts: Any
    ) -> Any:
        grad_features = (
            (pool_adjoint(grad, rows, links, reverse, reduce, winners, counts))
            if needs_features
            else (None)
        )
        return [grad_features]

    def push(d_features: Any, links: Any, reverse: Any, winners: Any, counts: Any) -> Any:
        return [
            None if d_features is None else (pool_as_before(d_features, links, reduce, winners))
        ]

    return [links, reverse, winners, counts], pull, push


DERIVATIVES["sparse_pool"] = ("features",), _sparse_pool_rule


def _sparse_pool_backward_rule(
    result: Any, grad_out: Any, reverse: Any, reduce: Any, winners: Any, counts: Any, **_: Any
) -> Any:
    rows = grad_out.shape[0]

    def pull(grad: Any, needs_grad_out: Any, reverse: Any, winners: Any, counts: Any) -> Any:
        grad_grad_out = (
            (unpool_adjoint(grad, rows, reverse, reduce, winners, counts))
            if needs_grad_out
            else (None)
        )
        return [grad_grad_out]

    def push(d_grad_out: Any, reverse: Any, winners: Any, counts: Any) -> Any:
        return [
            None
            if d_grad_out is None
            else (sparse_pool_backward(d_grad_out, reverse, reduce, winners, counts))
        ]

    return [reverse, winners, counts], pull, push


DERIVATIVES["sparse_pool_backward"] = ("grad_out",), _sparse_pool_backward_rule


def _pool_levels_rule(
    result: Any,
    boxes: Any,
    scales: Any,
    sampling_ratio: Any,
    variant: Any,
    map0: Any,
    map1: Any,
    map2: Any,
    map3: Any,
    map4: Any,
    map5: Any,
    map6: Any,
    map7: Any,
    **_: Any,
) -> Any:
    chosen = result[1]
    layouts = layouts_of(scales, map0, map1, map2, map3, map4, map5, map6, map7)
    sampling = (sampling_ratio, variant)

    def pull(
        grad: Any,
        needs_map0: Any,
        needs_map1: Any,
        needs_map2: Any,
        needs_map3: Any,
        needs_map4: Any,
        needs_map5: Any,
        needs_map6: Any,
        needs_map7: Any,
        boxes: Any,
        chosen: Any,
    ) -> Any:
        grad_map0 = (
            (unpool_level(grad, boxes, chosen, 0, layouts, sampling)) if needs_map0 else (None)
        )
        grad_map1 = (
            (unpool_level(grad, boxes, chosen, 1, layouts, sampling)) if needs_map1 else (None)
        )
        grad_map2 = (
            (unpool_level(grad, boxes, chosen, 2, layouts, sampling)) if needs_map2 else (None)
        )
        grad_map3 = (
            (unpool_level(grad, boxes, chosen, 3, layouts, sampling)) if needs_map3 else (None)
        )
        grad_map4 = (
            (unpool_level(grad, boxes, chosen, 4, layouts, sampling)) if needs_map4 else (None)
        )
        grad_map5 = (
            (unpool_level(grad, boxes, chosen, 5, layouts, sampling)) if needs_map5 else (None)
        )
        grad_map6 = (
            (unpool_level(grad, boxes, chosen, 6, layouts, sampling)) if needs_map6 else (None)
        )
        grad_map7 = (
            (unpool_level(grad, boxes, chosen, 7, layouts, sampling)) if needs_map7 else (None)
        )
        return [
            grad_map0,
            grad_map1,
            grad_map2,
            grad_map3,
            grad_map4,
            grad_map5,
            grad_map6,
            grad_map7,
        ]

    return [boxes, chosen], pull, None


DERIVATIVES["pool_levels"] = (
    ("map0", "map1", "map2", "map3", "map4", "map5", "map6", "map7"),
    _pool_levels_rule,
)


def _select_in_groups_rule(
    result: Any, point_to_voxel: Any, counts: Any, reduce: Any, **_: Any
) -> Any:
    voxels = counts.shape[0]
    winners = result[1]

    def pull(grad: Any, needs_features: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        grad_features = (
            (scatter_backward(grad, point_to_voxel, reduce, counts=counts, winners=winners))
            if needs_features
            else (None)
        )
        return [grad_features]

    def push(d_features: Any, point_to_voxel: Any, counts: Any, winners: Any) -> Any:
        return [
            None
            if d_features is None
            else (combine_voxels(d_features, point_to_voxel, counts, winners, reduce, voxels))
        ]

    return [point_to_voxel, counts, winners], pull, push


DERIVATIVES["select_in_groups"] = ("features",), _select_in_groups_rule


def _reduce_groups_rule(
    result: Any,
    features: Any,
    offsets: Any,
    members: Any,
    point_to_voxel: Any,
    counts: Any,
    reduce: Any,
    **_: Any,
) -> Any:
    winners = winners_again(features, offsets, reduce, members)

    def pull(
        grad: Any,
        needs_features: Any,
        offsets: Any,
        members: Any,
        point_to_voxel: Any,
        counts: Any,
        winners: Any,
    ) -> Any:
        grad_features = (
            (scatter_backward(grad, point_to_voxel, reduce, counts=counts, winners=winners))
            if needs_features
            else (None)
        )
        return [grad_features]

    def push(
        d_features: Any, offsets: Any, members: Any, point_to_voxel: Any, counts: Any, winners: Any
    ) -> Any:
        return [
            None
            if d_features is None
            else (
                reduce_groups(d_features, offsets, members, point_to_voxel, counts, reduce)
                if winners is None
                else at_winners(d_features, winners)
            )
        ]

    return [offsets, members, point_to_voxel, counts, winners], pull, push


DERIVATIVES["reduce_groups"] = ("features",), _reduce_groups_rule


def _at_winners_rule(result: Any, rows: Any, winners: Any, **_: Any) -> Any:
    count = rows.shape[0]

    def pull(grad: Any, needs_rows: Any, winners: Any) -> Any:
        grad_rows = (to_winners(grad, winners, count)) if needs_rows else (None)
        return [grad_rows]

    def push(d_rows: Any, winners: Any) -> Any:
        return [None if d_rows is None else (at_winners(d_rows, winners))]

    return [winners], pull, push


DERIVATIVES["at_winners"] = ("rows",), _at_winners_rule


def _pool_rois_rule(
    result: Any,
    input: Any,
    boxes: Any,
    spatial_scale: Any,
    mode: Any,
    bins: Any,
    sampling_ratio: Any,
    groups: Any,
    rotation: Any,
    offset_scale: Any,
    quirks: Any,
    offsets: Any,
    with_argmax: Any,
    **_: Any,
) -> Any:
    argmax = result[1] if with_argmax else None
    source = None if offsets is None else input
    map_shape = input.shape
    pooling = frozen(
        float(spatial_scale),
        mode,
        bins,
        sampling_ratio,
        groups,
        rotation,
        float(offset_scale),
        quirks,
    )

    def pull(
        grad: Any,
        needs_input: Any,
        needs_offsets: Any,
        boxes: Any,
        offsets: Any,
        argmax: Any,
        source: Any,
    ) -> Any:
        grad_input = (
            (roi_pool_backward(grad, boxes, map_shape, *pooling + [offsets, argmax]))
            if needs_input
            else (None)
        )
        grad_offsets = (
            (roi_pool_backward_offsets(source, boxes, offsets, grad, *pooling))
            if needs_offsets
            else (None)
        )
        return [grad_input, grad_offsets]

    return [boxes, offsets, argmax, source], pull, None


DERIVATIVES["pool_rois"] = ("input", "offsets"), _pool_rois_rule


def _sparse_map_conv_rule(
    result: Any,
    features: Any,
    weight: Any,
    links: Any,
    order: Any,
    reverse: Any,
    reverse_order: Any,
    symmetric: Any,
    mirrored: Any,
    scale: Any,
    relu: Any,
    **_: Any,
) -> Any:
    rectified = result if relu else None

    def pull(
        grad: Any,
        needs_features: Any,
        needs_weight: Any,
        needs_scale: Any,
        needs_bias: Any,
        needs_residual: Any,
        features: Any,
        weight: Any,
        scale: Any,
        rectified: Any,
        links: Any,
        order: Any,
        reverse: Any,
        reverse_order: Any,
    ) -> Any:
        grad_features, grad_weight, grad_scale, grad_bias, grad_residual = (
            (
                conv_gradients(
                    grad,
                    rectified,
                    features,
                    weight,
                    scale,
                    (links, order, reverse, reverse_order, symmetric, mirrored),
                    needs_features,
                    needs_weight,
                    needs_scale,
                    needs_bias,
                    needs_residual,
                )
            )
            if needs_features or needs_weight or needs_scale or needs_bias or needs_residual
            else (None, None, None, None, None)
        )
        return [grad_features, grad_weight, grad_scale, grad_bias, grad_residual]

    def push(
        d_features: Any,
        d_weight: Any,
        d_scale: Any,
        d_bias: Any,
        d_residual: Any,
        features: Any,
        weight: Any,
        scale: Any,
        rectified: Any,
        links: Any,
        order: Any,
        reverse: Any,
        reverse_order: Any,
    ) -> Any:
        return [
            None
            if d_features is None
            else (
                as_output(
                    sparse_map_conv(
                        d_features,
                        weight,
                        links,
                        order,
                        reverse,
                        reverse_order,
                        symmetric,
                        mirrored,
                        scale,
                    ),
                    rectified,
                    features,
                    links,
                )
            ),
            None
            if d_weight is None
            else (
                as_output(
                    sparse_map_conv(
                        features,
                        d_weight,
                        links,
                        order,
                        reverse,
                        reverse_order,
                        symmetric,
                        mirrored,
                        scale,
                    ),
                    rectified,
                    features,
                    links,
                )
            ),
            None
            if d_scale is None
            else (
                as_output(
                    sparse_map_conv(
                        features,
                        weight,
                        links,
                        order,
                        reverse,
                        reverse_order,
                        symmetric,
                        mirrored,
                        d_scale,
                    ),
                    rectified,
                    features,
                    links,
                )
            ),
            None if d_bias is None else (as_output(d_bias, rectified, features, links)),
            None if d_residual is None else (as_output(d_residual, rectified, features, links)),
        ]

    return [features, weight, scale, rectified, links, order, reverse, reverse_order], pull, push


DERIVATIVES["sparse_map_conv"] = (
    ("features", "weight", "scale", "bias", "residual"),
    _sparse_map_conv_rule,
)


def _spread_and_gate_rule(
    result: Any, term: Any, rectified: Any, rows: Any, dtype: Any, **_: Any
) -> Any:
    shape = term.shape
    dtype = result.dtype

    def pull(grad: Any, needs_term: Any, rectified: Any) -> Any:
        grad_term = (gated(grad, rectified).sum_to_size(shape)) if needs_term else (None)
        return [grad_term]

    def push(d_term: Any, rectified: Any) -> Any:
        return [None if d_term is None else (spread_and_gate(d_term, rectified, rows, dtype))]

    return [rectified], pull, push


DERIVATIVES["spread_and_gate"] = ("term",), _spread_and_gate_rule


def _sparse_map_pool_rule(
    result: Any,
    features: Any,
    links: Any,
    reverse: Any,
    reduce: Any,
    with_winners: Any,
    with_counts: Any,
    **_: Any,
) -> Any:
    rows = features.shape[0]
    winners = result[1] if with_winners else pool_winners(features, links, reduce)
    counts = result[2] if with_counts else pool_counts(links, reduce)

    def pull(
        grad: Any, needs_features: Any, links: Any, reverse: Any, winners: Any, counts: Any
    ) -> Any:
        grad_features = (
            (pool_adjoint(grad, rows, links, reverse, reduce, winners, counts))
            if needs_features
            else (None)
        )
        return [grad_features]

    def push(d_features: Any, links: Any, reverse: Any, winners: Any, counts: Any) -> Any:
        return [
            None if d_features is None else (pool_as_before(d_features, links, reduce, winners))
        ]

    return [links, reverse, winners, counts], pull, push


DERIVATIVES["sparse_map_pool"] = ("features",), _sparse_map_pool_rule


def _at_winning_taps_rule(result: Any, features: Any, links: Any, winners: Any, **_: Any) -> Any:
    rows = features.shape[0]

    def pull(grad: Any, needs_features: Any, links: Any, winners: Any) -> Any:
        grad_features = (
            (pool_adjoint(grad, rows, links, None, "max", winners, None))
            if needs_features
            else (None)
        )
        return [grad_features]

    def push(d_features: Any, links: Any, winners: Any) -> Any:
        return [None if d_features is None else (at_winning_taps(d_features, links, winners))]

    return [links, winners], pull, push


DERIVATIVES["at_winning_taps"] = ("features",), _at_winning_taps_rule
FUNCTIONS["aggregate"] = Entry(aggregate, shapes.aggregate, waits=True, widens=True)
FUNCTIONS["aggregate_lists"] = Entry(
    aggregate_lists, shapes.aggregate_lists, waits=True, widens=True
)
FUNCTIONS["box_iou"] = Entry(box_iou, shapes.box_iou)
FUNCTIONS["box_iou_3d"] = Entry(box_iou_3d, shapes.box_iou_3d)
FUNCTIONS["box_iou_3d_backward"] = Entry(
    box_iou_3d_backward, shapes.box_iou_3d_backward, asked_by=("with_a", "with_b")
)
FUNCTIONS["box_iou_rotated"] = Entry(box_iou_rotated, shapes.box_iou_rotated)
FUNCTIONS["box_iou_rotated_backward"] = Entry(
    box_iou_rotated_backward, shapes.box_iou_rotated_backward, asked_by=("with_a", "with_b")
)
FUNCTIONS["carafe"] = Entry(carafe, shapes.carafe)
FUNCTIONS["carafe_backward"] = Entry(
    carafe_backward, shapes.carafe_backward, asked_by=("with_input", "with_masks")
)
FUNCTIONS["cluster"] = Entry(cluster, shapes.cluster, waits=True, widens=True)
FUNCTIONS["cluster_centres"] = Entry(cluster_centres, cluster_centres_shapes)
FUNCTIONS["cluster_lists"] = Entry(cluster_lists, shapes.cluster_lists, waits=True)
FUNCTIONS["deform_attention"] = Entry(deform_attention, shapes.deform_attention)
FUNCTIONS["deform_attention_backward"] = Entry(
    deform_attention_backward,
    shapes.deform_attention_backward,
    asked_by=("with_values", "with_locations", "with_weights"),
)
FUNCTIONS["deform_conv"] = Entry(deform_conv, shapes.deform_conv)
FUNCTIONS["deform_conv_backward"] = Entry(
    deform_conv_backward,
    shapes.deform_conv_backward,
    asked_by=("with_input", "with_offsets", "with_weight", "with_mask", "with_bias"),
)
FUNCTIONS["furthest_points"] = Entry(furthest_points, shapes.furthest_points)
FUNCTIONS["furthest_points_by_matrix"] = Entry(
    furthest_points_by_matrix, shapes.furthest_points_by_matrix
)
FUNCTIONS["group_points"] = Entry(group_points, shapes.group_points, waits=True)
FUNCTIONS["letterbox"] = Entry(letterbox, letterbox_shapes, before_tracing=letterbox_before_tracing)
FUNCTIONS["list_points_in_boxes"] = Entry(list_points_in_boxes, shapes.list_points_in_boxes)
FUNCTIONS["neighbors"] = Entry(neighbors, shapes.neighbors, waits=True, widens=True)
FUNCTIONS["nms"] = Entry(nms, shapes.nms, waits=True)
FUNCTIONS["nms_batch"] = Entry(nms_batch, nms_batch_shapes)
FUNCTIONS["nms_bev"] = Entry(nms_bev, shapes.nms, waits=True)
FUNCTIONS["nms_match"] = Entry(nms_match, shapes.nms_match)
FUNCTIONS["nms_rotated"] = Entry(nms_rotated, shapes.nms, waits=True)
FUNCTIONS["points_in_boxes"] = Entry(
    points_in_boxes, shapes.points_in_boxes, asked_by=("with_first", "with_flags")
)
FUNCTIONS["pool_levels"] = Entry(pool_levels, pool_levels_shapes)
FUNCTIONS["pool_points_in_boxes"] = Entry(
    pool_points_in_boxes, shapes.pool_points_in_boxes, asked_by=("", "", "with_winners")
)
FUNCTIONS["pool_points_in_boxes_backward"] = Entry(
    pool_points_in_boxes_backward, shapes.pool_points_in_boxes_backward
)
FUNCTIONS["pool_rois"] = Entry(pool_rois, shapes.roi_pool, asked_by=("", "with_argmax"))
FUNCTIONS["pyr_down"] = Entry(pyr_down, pyr_down_shapes)
FUNCTIONS["pyr_up"] = Entry(pyr_up, pyr_up_shapes)
FUNCTIONS["query_points"] = Entry(
    query_points, shapes.query_points, asked_by=("", "with_distances")
)
FUNCTIONS["query_voxels"] = Entry(query_voxels, shapes.query_voxels)
FUNCTIONS["reduce_groups"] = Entry(reduce_groups, reduce_groups_shapes)
FUNCTIONS["remap"] = Entry(remap, remap_shapes)
FUNCTIONS["resize"] = Entry(resize, resize_shapes)
FUNCTIONS["reverse_links"] = Entry(reverse_links, shapes.reverse_links, asked_by=("", "with_order"))
FUNCTIONS["roi_align"] = Entry(roi_align, shapes.roi_align, before_tracing=roi_align_before_tracing)
FUNCTIONS["roi_align_backward"] = Entry(
    roi_align_backward, shapes.roi_align_backward, before_tracing=roi_align_backward_before_tracing
)
FUNCTIONS["roi_align_level_backward"] = Entry(
    roi_align_level_backward, shapes.roi_align_level_backward
)
FUNCTIONS["roi_pool_backward"] = Entry(roi_pool_backward, shapes.roi_pool_backward)
FUNCTIONS["roi_pool_backward_offsets"] = Entry(
    roi_pool_backward_offsets, shapes.roi_pool_backward_offsets
)
FUNCTIONS["rotate"] = Entry(rotate, rotate_shapes)
FUNCTIONS["scatter"] = Entry(scatter, shapes.scatter, waits=True)
FUNCTIONS["scatter_backward"] = Entry(scatter_backward, shapes.scatter_backward)
FUNCTIONS["scatter_winners"] = Entry(scatter_winners, scatter_winners_shapes, waits=True)
FUNCTIONS["segment_reduce"] = Entry(segment_reduce, shapes.segment_reduce)
FUNCTIONS["segment_reduce_backward"] = Entry(
    segment_reduce_backward, shapes.segment_reduce_backward
)
FUNCTIONS["segment_select"] = Entry(segment_select, shapes.segment_select)
FUNCTIONS["sigmoid_focal_loss"] = Entry(sigmoid_focal_loss, shapes.sigmoid_focal_loss, widens=True)
FUNCTIONS["sigmoid_focal_loss_backward"] = Entry(
    sigmoid_focal_loss_backward, shapes.sigmoid_focal_loss_backward
)
FUNCTIONS["soft_nms"] = Entry(soft_nms, shapes.soft_nms, waits=True)
FUNCTIONS["sparse_cells"] = Entry(sparse_cells, shapes.sparse_cells, waits=True)
FUNCTIONS["sparse_cells_padded"] = Entry(sparse_cells_padded, shapes.sparse_cells_padded)
FUNCTIONS["sparse_conv"] = Entry(
    sparse_conv, shapes.sparse_conv, narrows=True, before_tracing=sparse_conv_before_tracing
)
FUNCTIONS["sparse_conv_backward_weight"] = Entry(
    sparse_conv_backward_weight, shapes.sparse_conv_backward_weight
)
FUNCTIONS["sparse_conv_batch_norm"] = Entry(sparse_conv_batch_norm, shapes.sparse_conv_batch_norm)
FUNCTIONS["sparse_from_dense"] = Entry(sparse_from_dense, shapes.sparse_from_dense)
FUNCTIONS["sparse_links"] = Entry(sparse_links, shapes.sparse_links, asked_by=("", "with_order"))
FUNCTIONS["sparse_map_conv"] = Entry(sparse_map_conv, sparse_map_conv_shapes)
FUNCTIONS["sparse_map_pool"] = Entry(
    sparse_map_pool, shapes.sparse_pool, asked_by=("", "with_winners", "with_counts")
)
FUNCTIONS["sparse_pool"] = Entry(
    sparse_pool, shapes.sparse_pool, asked_by=("", "with_winners", "with_counts")
)
FUNCTIONS["sparse_pool_backward"] = Entry(sparse_pool_backward, shapes.sparse_pool_backward)
FUNCTIONS["sparse_to_dense"] = Entry(sparse_to_dense, shapes.sparse_to_dense)
FUNCTIONS["submanifold_links"] = Entry(
    submanifold_links, shapes.submanifold_links, asked_by=("", "with_order")
)
FUNCTIONS["voxel_coords"] = Entry(voxel_coords, shapes.voxel_coords)
FUNCTIONS["voxelize"] = Entry(voxelize, voxelize_shapes, waits=True)
FUNCTIONS["warp_affine"] = Entry(warp_affine, warp_affine_shapes)
FUNCTIONS["warp_affine_maps"] = Entry(warp_affine_maps, warp_affine_maps_shapes)
FUNCTIONS["warp_perspective"] = Entry(warp_perspective, warp_perspective_shapes)
FUNCTIONS["warp_perspective_maps"] = Entry(warp_perspective_maps, warp_perspective_maps_shapes)
FUNCTIONS["weighted_gather"] = Entry(weighted_gather, shapes.weighted_gather)
FUNCTIONS["weighted_gather_backward"] = Entry(
    weighted_gather_backward, shapes.weighted_gather_backward
)
FUNCTIONS["weighted_gather_backward_weights"] = Entry(
    weighted_gather_backward_weights, shapes.weighted_gather_backward_weights
)
