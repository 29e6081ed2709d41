//! A call of each operator.
//! Generated from the operators' declarations by `make generate`. Do not edit.

#![allow(clippy::useless_vec)]

use crate::choices::volume;
use crate::descriptors::*;
use crate::scene::Scene;
use inbounds::ffi::*;

pub const OPERATORS: &[fn(&mut Scene)] = &[
    list_points_in_boxes,
    pool_points_in_boxes,
    pool_points_in_boxes_backward,
    box_iou,
    box_iou_rotated,
    box_iou_3d,
    box_iou_rotated_backward,
    box_iou_3d_backward,
    sigmoid_focal_loss,
    sigmoid_focal_loss_backward,
    nms,
    nms_batch,
    nms_match,
    points_in_boxes,
    roi_align,
    roi_align_backward,
    crate::sampling::roi_align_pyramid,
    roi_align_level_backward,
    soft_nms,
    crate::convert::convert,
    crate::image::letterbox,
    crate::image::resize,
    crate::image::pyramid,
    crate::warp::warp,
    crate::warp::remap,
    crate::warp::warp_maps,
    aggregate,
    aggregate_lists,
    cluster,
    cluster_lists,
    furthest_points,
    furthest_points_by_matrix,
    neighbors,
    query_points,
    query_voxels,
    scatter,
    scatter_backward,
    group_points,
    segment_reduce,
    segment_select,
    segment_reduce_backward,
    voxel_coords,
    voxelize,
    deform_attention,
    deform_attention_backward,
    crate::sampling::carafe,
    crate::sampling::carafe_backward,
    crate::sampling::deform_conv,
    crate::sampling::deform_conv_backward,
    weighted_gather,
    weighted_gather_backward,
    weighted_gather_backward_weights,
    roi_pool,
    roi_pool_backward,
    roi_pool_backward_offsets,
    sparse_cells,
    sparse_cells_padded,
    sparse_conv,
    sparse_conv_batch_norm,
    sparse_conv_backward_weight,
    sparse_to_dense,
    sparse_from_dense,
    sparse_links,
    submanifold_links,
    reverse_links,
    sparse_pool,
    sparse_pool_backward,
];

fn list_points_in_boxes(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_t = choose.length(9);
    let given = inb_list_points_in_boxes_options {
        size: 0,
        stands_on_z: choose.enumeration(&[0, 1]),
        margin: choose.near(0.0),
        quirks: choose.enumeration(&[0, 1]),
        grid: [(); 3].map(|()| choose.whole(2)),
        count: choose.whole(3),
        repeats: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_list_points_in_boxes_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_b, length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let boxes_dtype = F32;
    let shape = vec![length_b, length_t, 7];
    let boxes = scene.input(boxes_dtype, &shape);
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, length_t, volume(given.grid), i64::from(given.count)];
    let indices = scene.output(indices_dtype, &shape);
    let counts_dtype = I32;
    let shape = vec![length_b, length_t, volume(given.grid)];
    let counts = scene.output(counts_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("list_points_in_boxes", || unsafe {
        inb_list_points_in_boxes(points, boxes, options, indices, counts, call)
    });
}

fn pool_points_in_boxes(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_t = choose.length(9);
    let length_c = choose.length(9);
    let given = inb_pool_points_in_boxes_options {
        size: 0,
        stands_on_z: choose.enumeration(&[0, 1]),
        margin: choose.near(0.0),
        quirks: choose.enumeration(&[0, 1]),
        grid: [(); 3].map(|()| choose.whole(2)),
        reduce: choose.enumeration(&[0, 1, 2, 3]),
        max_points: choose.whole(0),
    };
    let options = scene.options(|size| inb_pool_points_in_boxes_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_b, length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let boxes_dtype = F32;
    let shape = vec![length_b, length_t, 7];
    let boxes = scene.input(boxes_dtype, &shape);
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_n, length_c];
    let features = scene.input(features_dtype, &shape);
    let out_dtype = features_dtype;
    let shape = vec![length_b, length_t, volume(given.grid), length_c];
    let out = scene.output(out_dtype, &shape);
    let tallies_dtype = I32;
    let shape = vec![length_b, length_t, volume(given.grid), 2];
    let tallies = scene.output(tallies_dtype, &shape);
    let winners_dtype = I32;
    let shape = vec![length_b, length_t, volume(given.grid), length_c];
    let winners = scene.optional(|scene| scene.output(winners_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("pool_points_in_boxes_query", || unsafe {
        inb_pool_points_in_boxes_query(points, boxes, features, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("pool_points_in_boxes", || unsafe {
        inb_pool_points_in_boxes(points, boxes, features, options, out, tallies, winners, call)
    });
}

fn pool_points_in_boxes_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_t = choose.length(9);
    let length_c = choose.length(9);
    let given = inb_pool_points_in_boxes_backward_options {
        size: 0,
        stands_on_z: choose.enumeration(&[0, 1]),
        margin: choose.near(0.0),
        quirks: choose.enumeration(&[0, 1]),
        grid: [(); 3].map(|()| choose.whole(2)),
        reduce: choose.enumeration(&[0, 1, 2, 3]),
    };
    let options = scene.options(|size| inb_pool_points_in_boxes_backward_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_b, length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let boxes_dtype = F32;
    let shape = vec![length_b, length_t, 7];
    let boxes = scene.input(boxes_dtype, &shape);
    let grad_out_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_t, volume(given.grid), length_c];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let tallies_dtype = I32;
    let shape = vec![length_b, length_t, volume(given.grid), 2];
    let tallies = scene.input(tallies_dtype, &shape);
    let winners_dtype = I32;
    let shape = vec![length_b, length_t, volume(given.grid), length_c];
    let winners = scene.optional(|scene| scene.input(winners_dtype, &shape));
    let grad_features_dtype = grad_out_dtype;
    let shape = vec![length_b, length_n, length_c];
    let grad_features = scene.output(grad_features_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("pool_points_in_boxes_backward", || unsafe {
        inb_pool_points_in_boxes_backward(
            points,
            boxes,
            grad_out,
            tallies,
            winners,
            options,
            grad_features,
            call,
        )
    });
}

fn box_iou(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_m = choose.items();
    let given = inb_box_iou_options {
        size: 0,
        mode: choose.enumeration(&[0, 1]),
        aligned: choose.enumeration(&[0, 1]),
        offset: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_box_iou_options { size, ..given });
    let a_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, 4];
    let a = scene.input(a_dtype, &shape);
    let b_dtype = scene.choose.one_of(REALS);
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 4];
    let b = scene.input(b_dtype, &shape);
    let out_dtype = if a_dtype == F64 || b_dtype == F64 { F64 } else { F32 };
    let shape =
        if i64::from(given.aligned) == 1 { vec![length_n] } else { vec![length_n, length_m] };
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("box_iou", || unsafe { inb_box_iou(a, b, options, out, call) });
}

fn box_iou_rotated(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_m = choose.items();
    let given = inb_box_iou_rotated_options {
        size: 0,
        mode: choose.enumeration(&[0, 1]),
        aligned: choose.enumeration(&[0, 1]),
        counter_clockwise: choose.enumeration(&[0, 1]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_box_iou_rotated_options { size, ..given });
    let a_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, 5];
    let a = scene.input(a_dtype, &shape);
    let b_dtype = scene.choose.one_of(REALS);
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 5];
    let b = scene.input(b_dtype, &shape);
    let out_dtype = if a_dtype == F64 || b_dtype == F64 { F64 } else { F32 };
    let shape =
        if i64::from(given.aligned) == 1 { vec![length_n] } else { vec![length_n, length_m] };
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("box_iou_rotated", || unsafe {
        inb_box_iou_rotated(a, b, options, out, call)
    });
}

fn box_iou_3d(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_m = choose.items();
    let given = inb_box_iou_3d_options {
        size: 0,
        mode: choose.enumeration(&[0, 1]),
        aligned: choose.enumeration(&[0, 1]),
        bev: choose.enumeration(&[0, 1]),
        stands_on_z: choose.enumeration(&[0, 1]),
        undivided: choose.enumeration(&[0, 1]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_box_iou_3d_options { size, ..given });
    let a_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, 7];
    let a = scene.input(a_dtype, &shape);
    let b_dtype = scene.choose.one_of(REALS);
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 7];
    let b = scene.input(b_dtype, &shape);
    let out_dtype = if a_dtype == F64 || b_dtype == F64 { F64 } else { F32 };
    let shape =
        if i64::from(given.aligned) == 1 { vec![length_n] } else { vec![length_n, length_m] };
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("box_iou_3d", || unsafe { inb_box_iou_3d(a, b, options, out, call) });
}

fn box_iou_rotated_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_m = choose.items();
    let given = inb_box_iou_rotated_options {
        size: 0,
        mode: choose.enumeration(&[0, 1]),
        aligned: choose.enumeration(&[0, 1]),
        counter_clockwise: choose.enumeration(&[0, 1]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_box_iou_rotated_options { size, ..given });
    let a_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, 5];
    let a = scene.input(a_dtype, &shape);
    let b_dtype = scene.choose.one_of(REALS);
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 5];
    let b = scene.input(b_dtype, &shape);
    let grad_out_dtype = if a_dtype == F64 || b_dtype == F64 { F64 } else { F32 };
    let shape =
        if i64::from(given.aligned) == 1 { vec![length_n] } else { vec![length_n, length_m] };
    let grad_out = scene.input(grad_out_dtype, &shape);
    let grad_a_dtype = a_dtype;
    let shape = vec![length_n, 5];
    let grad_a = scene.optional(|scene| scene.output(grad_a_dtype, &shape));
    let grad_b_dtype = b_dtype;
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 5];
    let grad_b = scene.optional(|scene| scene.output(grad_b_dtype, &shape));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("box_iou_rotated_backward", || unsafe {
        inb_box_iou_rotated_backward(a, b, grad_out, options, grad_a, grad_b, call)
    });
}

fn box_iou_3d_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_m = choose.items();
    let given = inb_box_iou_3d_options {
        size: 0,
        mode: choose.enumeration(&[0, 1]),
        aligned: choose.enumeration(&[0, 1]),
        bev: choose.enumeration(&[0, 1]),
        stands_on_z: choose.enumeration(&[0, 1]),
        undivided: choose.enumeration(&[0, 1]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_box_iou_3d_options { size, ..given });
    let a_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, 7];
    let a = scene.input(a_dtype, &shape);
    let b_dtype = scene.choose.one_of(REALS);
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 7];
    let b = scene.input(b_dtype, &shape);
    let grad_out_dtype = if a_dtype == F64 || b_dtype == F64 { F64 } else { F32 };
    let shape =
        if i64::from(given.aligned) == 1 { vec![length_n] } else { vec![length_n, length_m] };
    let grad_out = scene.input(grad_out_dtype, &shape);
    let grad_a_dtype = a_dtype;
    let shape = vec![length_n, 7];
    let grad_a = scene.optional(|scene| scene.output(grad_a_dtype, &shape));
    let grad_b_dtype = b_dtype;
    let shape = vec![if i64::from(given.aligned) == 1 { length_n } else { length_m }, 7];
    let grad_b = scene.optional(|scene| scene.output(grad_b_dtype, &shape));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("box_iou_3d_backward", || unsafe {
        inb_box_iou_3d_backward(a, b, grad_out, options, grad_a, grad_b, call)
    });
}

fn sigmoid_focal_loss(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let given = inb_sigmoid_focal_loss_options {
        size: 0,
        labels: choose.enumeration(&[0, 1]),
        gamma: choose.near(4.0),
        alpha: choose.near(1.0),
        ignore_index: choose.whole(0),
        has_ignore_index: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_sigmoid_focal_loss_options { size, ..given });
    let logits_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let logits = scene.input(logits_dtype, &shape);
    let targets_dtype = scene.index_type();
    let shape = vec![length_n];
    let targets = scene.input(targets_dtype, &shape);
    let weight_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_c];
    let weight = scene.optional(|scene| scene.input(weight_dtype, &shape));
    let loss_dtype = logits_dtype;
    let shape = vec![length_n, length_c];
    let loss = scene.output(loss_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sigmoid_focal_loss", || unsafe {
        inb_sigmoid_focal_loss(logits, targets, weight, options, loss, call)
    });
}

fn sigmoid_focal_loss_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let given = inb_sigmoid_focal_loss_options {
        size: 0,
        labels: choose.enumeration(&[0, 1]),
        gamma: choose.near(4.0),
        alpha: choose.near(1.0),
        ignore_index: choose.whole(0),
        has_ignore_index: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_sigmoid_focal_loss_options { size, ..given });
    let logits_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let logits = scene.input(logits_dtype, &shape);
    let targets_dtype = scene.index_type();
    let shape = vec![length_n];
    let targets = scene.input(targets_dtype, &shape);
    let weight_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_c];
    let weight = scene.optional(|scene| scene.input(weight_dtype, &shape));
    let grad_loss_dtype = logits_dtype;
    let shape = vec![length_n, length_c];
    let grad_loss = scene.input(grad_loss_dtype, &shape);
    let grad_logits_dtype = logits_dtype;
    let shape = vec![length_n, length_c];
    let grad_logits = scene.output(grad_logits_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sigmoid_focal_loss_backward", || unsafe {
        inb_sigmoid_focal_loss_backward(
            logits,
            targets,
            weight,
            grad_loss,
            options,
            grad_logits,
            call,
        )
    });
}

fn nms(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let given = inb_nms_options {
        size: 0,
        iou_threshold: choose.near(0.9),
        format: choose.enumeration(&[0, 1, 2, 3, 4, 5]),
        order: choose.enumeration(&[0, 1]),
        limit: choose.whole(0),
        has_score_threshold: choose.enumeration(&[0, 1]),
        score_threshold: choose.near(4.0),
        iou_threshold_f64: choose.or_zero(|choose| choose.near(0.9)),
        arithmetic: choose.enumeration(&[0, 1, 2]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_nms_options { size, ..given });
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape =
        vec![length_n, if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }];
    let boxes = scene.input(boxes_dtype, &shape);
    let scores_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n];
    let scores = scene.input(scores_dtype, &shape);
    let groups_dtype = scene.index_type();
    let shape = vec![length_n];
    let groups = scene.optional(|scene| scene.input(groups_dtype, &shape));
    let room = scene.room_for(if i64::from(given.limit) > 0 {
        i64::min(length_n, i64::from(given.limit))
    } else {
        length_n
    });
    let keep_dtype = scene.index_type();
    let shape = vec![room];
    let keep = scene.output(keep_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![1];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("nms_query", || unsafe {
        inb_nms_query(boxes, scores, groups, options, capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("nms", || unsafe {
        inb_nms(boxes, scores, groups, options, keep, count, call)
    });
}

fn nms_batch(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let given = inb_nms_options {
        size: 0,
        iou_threshold: choose.near(0.9),
        format: choose.enumeration(&[0, 1, 2, 3, 4, 5]),
        order: choose.enumeration(&[0, 1]),
        limit: choose.whole(0),
        has_score_threshold: choose.enumeration(&[0, 1]),
        score_threshold: choose.near(4.0),
        iou_threshold_f64: choose.or_zero(|choose| choose.near(0.9)),
        arithmetic: choose.enumeration(&[0, 1, 2]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_nms_options { size, ..given });
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![
        length_b,
        length_n,
        if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } },
    ];
    let boxes = scene.input(boxes_dtype, &shape);
    let scores_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_n];
    let scores = scene.input(scores_dtype, &shape);
    let groups_dtype = scene.index_type();
    let shape = vec![length_b, length_n];
    let groups = scene.optional(|scene| scene.input(groups_dtype, &shape));
    let lengths_dtype = scene.index_type();
    let shape = vec![length_b];
    let lengths = scene.optional(|scene| scene.input(lengths_dtype, &shape));
    let keep_dtype = scene.index_type();
    let shape = vec![
        length_b,
        if i64::from(given.limit) > 0 {
            i64::min(length_n, i64::from(given.limit))
        } else {
            length_n
        },
    ];
    let keep = scene.output(keep_dtype, &shape);
    let counts_dtype = scene.index_type();
    let shape = vec![length_b];
    let counts = scene.output(counts_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("nms_batch_query", || unsafe {
        inb_nms_batch_query(boxes, scores, groups, lengths, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("nms_batch", || unsafe {
        inb_nms_batch(boxes, scores, groups, lengths, options, keep, counts, call)
    });
}

fn nms_match(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let given = inb_nms_match_options {
        size: 0,
        format: choose.enumeration(&[0, 1, 2, 3, 4, 5]),
        iou_threshold: choose.near(0.9),
        arithmetic: choose.enumeration(&[0, 1, 2]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_nms_match_options { size, ..given });
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape =
        vec![length_n, if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }];
    let boxes = scene.input(boxes_dtype, &shape);
    let scores_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n];
    let scores = scene.input(scores_dtype, &shape);
    let groups_dtype = scene.index_type();
    let shape = vec![length_n];
    let groups = scene.optional(|scene| scene.input(groups_dtype, &shape));
    let leaders_dtype = scene.index_type();
    let shape = vec![length_n];
    let leaders = scene.output(leaders_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("nms_match_query", || unsafe {
        inb_nms_match_query(boxes, scores, groups, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("nms_match", || unsafe {
        inb_nms_match(boxes, scores, groups, options, leaders, call)
    });
}

fn points_in_boxes(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_t = choose.length(9);
    let given = inb_points_in_boxes_options {
        size: 0,
        stands_on_z: choose.enumeration(&[0, 1]),
        margin: choose.near(0.0),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_points_in_boxes_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_b, length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let boxes_dtype = F32;
    let shape = vec![length_b, length_t, 7];
    let boxes = scene.input(boxes_dtype, &shape);
    let first_dtype = scene.index_type();
    let shape = vec![length_b, length_n];
    let first = scene.optional(|scene| scene.output(first_dtype, &shape));
    let flags_dtype = I32;
    let shape = vec![length_b, length_n, length_t];
    let flags = scene.optional(|scene| scene.output(flags_dtype, &shape));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("points_in_boxes", || unsafe {
        inb_points_in_boxes(points, boxes, options, first, flags, call)
    });
}

fn roi_align(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.length(9);
    let length_c = choose.length(9);
    let length_h = choose.length(9);
    let length_w = choose.length(9);
    let length_k = choose.items();
    let length_ph = choose.length(9);
    let length_pw = choose.length(9);
    let given = inb_roi_align_options {
        size: 0,
        spatial_scale: choose.near(2.0),
        sampling_ratio: choose.whole(0),
        variant: choose.enumeration(&[0, 1, 2]),
        spatial_scale_f64: choose.or_zero(|choose| choose.near(2.0)),
    };
    let options = scene.options(|size| inb_roi_align_options { size, ..given });
    let input_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c, length_h, length_w];
    let input = scene.input(input_dtype, &shape);
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, 5];
    let boxes = scene.input(boxes_dtype, &shape);
    let out_dtype = input_dtype;
    let shape = vec![length_k, length_c, length_ph, length_pw];
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_align", || unsafe {
        inb_roi_align(input, boxes, options, out, call)
    });
}

fn roi_align_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_k = choose.length(9);
    let length_c = choose.length(9);
    let length_ph = choose.length(9);
    let length_pw = choose.length(9);
    let length_n = choose.length(9);
    let length_h = choose.length(9);
    let length_w = choose.length(9);
    let given = inb_roi_align_options {
        size: 0,
        spatial_scale: choose.near(2.0),
        sampling_ratio: choose.whole(0),
        variant: choose.enumeration(&[0, 1, 2]),
        spatial_scale_f64: choose.or_zero(|choose| choose.near(2.0)),
    };
    let options = scene.options(|size| inb_roi_align_options { size, ..given });
    let grad_out_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, length_c, length_ph, length_pw];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, 5];
    let boxes = scene.input(boxes_dtype, &shape);
    let grad_input_dtype = grad_out_dtype;
    let shape = vec![length_n, length_c, length_h, length_w];
    let grad_input = scene.output(grad_input_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("roi_align_backward_query", || unsafe {
        inb_roi_align_backward_query(grad_out, boxes, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_align_backward", || unsafe {
        inb_roi_align_backward(grad_out, boxes, options, grad_input, call)
    });
}

fn roi_align_level_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_k = choose.length(9);
    let length_c = choose.length(9);
    let length_ph = choose.length(9);
    let length_pw = choose.length(9);
    let length_n = choose.length(9);
    let length_h = choose.length(9);
    let length_w = choose.length(9);
    let given = inb_roi_align_level_backward_options {
        size: 0,
        level: choose.whole(0),
        spatial_scale: choose.near(2.0),
        sampling_ratio: choose.whole(0),
        variant: choose.enumeration(&[0, 1, 2]),
    };
    let options = scene.options(|size| inb_roi_align_level_backward_options { size, ..given });
    let grad_out_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, length_c, length_ph, length_pw];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, 5];
    let boxes = scene.input(boxes_dtype, &shape);
    let chosen_dtype = I32;
    let shape = vec![length_k];
    let chosen = scene.input(chosen_dtype, &shape);
    let grad_input_dtype = grad_out_dtype;
    let shape = vec![length_n, length_c, length_h, length_w];
    let grad_input = scene.output(grad_input_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("roi_align_level_backward_query", || unsafe {
        inb_roi_align_level_backward_query(grad_out, boxes, chosen, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_align_level_backward", || unsafe {
        inb_roi_align_level_backward(grad_out, boxes, chosen, options, grad_input, call)
    });
}

fn soft_nms(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let given = inb_soft_nms_options {
        size: 0,
        method: choose.enumeration(&[0, 1, 2]),
        iou_threshold: choose.near(0.9),
        sigma: choose.near(2.0),
        min_score: choose.near(0.5),
        offset: choose.enumeration(&[0, 1]),
        strict: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
        limit: choose.whole(0),
        iou_threshold_f64: choose.or_zero(|choose| choose.near(0.9)),
        sigma_f64: choose.or_zero(|choose| choose.near(2.0)),
        min_score_f64: choose.or_zero(|choose| choose.near(0.5)),
    };
    let options = scene.options(|size| inb_soft_nms_options { size, ..given });
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, 4];
    let boxes = scene.input(boxes_dtype, &shape);
    let scores_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n];
    let scores = scene.input(scores_dtype, &shape);
    let groups_dtype = scene.index_type();
    let shape = vec![length_n];
    let groups = scene.optional(|scene| scene.input(groups_dtype, &shape));
    let room =
        scene.room_for(if given.limit > 0 { i64::min(length_n, given.limit) } else { length_n });
    let keep_dtype = scene.index_type();
    let shape = vec![room];
    let keep = scene.output(keep_dtype, &shape);
    let room =
        scene.room_for(if given.limit > 0 { i64::min(length_n, given.limit) } else { length_n });
    let decayed_dtype = scene.choose.one_of(REALS);
    let shape = vec![room];
    let decayed = scene.output(decayed_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![1];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("soft_nms_query", || unsafe {
        inb_soft_nms_query(boxes, scores, groups, options, capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("soft_nms", || unsafe {
        inb_soft_nms(boxes, scores, groups, options, keep, decayed, count, call)
    });
}

fn aggregate(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_k = choose.items();
    let given = inb_aggregate_options {
        size: 0,
        radius: choose.near(8.0),
        max_neighbors: choose.whole(0),
        joining: choose.enumeration(&[0, 1, 2]),
        ignore_index: choose.whole(0),
        has_ignore_index: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_aggregate_options { size, ..given });
    let xyz_dtype = F32;
    let shape = vec![length_n, 3];
    let xyz = scene.input(xyz_dtype, &shape);
    let labels_dtype = scene.index_type();
    let shape = vec![length_n];
    let labels = scene.input(labels_dtype, &shape);
    let scenes_dtype = scene.index_type();
    let shape = vec![length_n];
    let scenes = scene.optional(|scene| scene.input(scenes_dtype, &shape));
    let class_sizes_dtype = F32;
    let shape = vec![length_k];
    let class_sizes = scene.input(class_sizes_dtype, &shape);
    let class_radii_dtype = F32;
    let shape = vec![length_k];
    let class_radii = scene.input(class_radii_dtype, &shape);
    let room = scene.room_for(i64::saturating_mul(2, length_n));
    let members_dtype = scene.index_type();
    let shape = vec![room];
    let members = scene.output(members_dtype, &shape);
    let room = scene.room_for(i64::saturating_add(length_n, 1));
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(room, 1)];
    let offsets = scene.output(offsets_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![2];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let members_capacity = scene.result();
    let offsets_capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("aggregate_query", || unsafe {
        inb_aggregate_query(
            xyz,
            labels,
            scenes,
            class_sizes,
            class_radii,
            options,
            members_capacity,
            offsets_capacity,
            bytes,
        )
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("aggregate", || unsafe {
        inb_aggregate(
            xyz,
            labels,
            scenes,
            class_sizes,
            class_radii,
            options,
            members,
            offsets,
            count,
            call,
        )
    });
}

fn aggregate_lists(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_e = choose.items();
    let length_k = choose.items();
    let given = inb_aggregate_options {
        size: 0,
        radius: choose.near(8.0),
        max_neighbors: choose.whole(0),
        joining: choose.enumeration(&[0, 1, 2]),
        ignore_index: choose.whole(0),
        has_ignore_index: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_aggregate_options { size, ..given });
    let xyz_dtype = F32;
    let shape = vec![length_n, 3];
    let xyz = scene.input(xyz_dtype, &shape);
    let labels_dtype = scene.index_type();
    let shape = vec![length_n];
    let labels = scene.input(labels_dtype, &shape);
    let scenes_dtype = scene.index_type();
    let shape = vec![length_n];
    let scenes = scene.optional(|scene| scene.input(scenes_dtype, &shape));
    let spans_dtype = scene.index_type();
    let shape = vec![length_n, 2];
    let spans = scene.input(spans_dtype, &shape);
    let neighbors_dtype = scene.index_type();
    let shape = vec![length_e];
    let neighbors = scene.input(neighbors_dtype, &shape);
    let class_sizes_dtype = F32;
    let shape = vec![length_k];
    let class_sizes = scene.input(class_sizes_dtype, &shape);
    let class_radii_dtype = F32;
    let shape = vec![length_k];
    let class_radii = scene.input(class_radii_dtype, &shape);
    let room = scene.room_for(i64::saturating_mul(2, length_n));
    let members_dtype = scene.index_type();
    let shape = vec![room];
    let members = scene.output(members_dtype, &shape);
    let room = scene.room_for(i64::saturating_add(length_n, 1));
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(room, 1)];
    let offsets = scene.output(offsets_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![2];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let members_capacity = scene.result();
    let offsets_capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("aggregate_lists_query", || unsafe {
        inb_aggregate_lists_query(
            xyz,
            labels,
            scenes,
            spans,
            neighbors,
            class_sizes,
            class_radii,
            options,
            members_capacity,
            offsets_capacity,
            bytes,
        )
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("aggregate_lists", || unsafe {
        inb_aggregate_lists(
            xyz,
            labels,
            scenes,
            spans,
            neighbors,
            class_sizes,
            class_radii,
            options,
            members,
            offsets,
            count,
            call,
        )
    });
}

fn cluster(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let given = inb_cluster_options {
        size: 0,
        radius: choose.near(8.0),
        min_size: choose.whole(0),
        max_neighbors: choose.whole(0),
    };
    let options = scene.options(|size| inb_cluster_options { size, ..given });
    let xyz_dtype = F32;
    let shape = vec![length_n, 3];
    let xyz = scene.input(xyz_dtype, &shape);
    let labels_dtype = scene.index_type();
    let shape = vec![length_n];
    let labels = scene.optional(|scene| scene.input(labels_dtype, &shape));
    let scenes_dtype = scene.index_type();
    let shape = vec![length_n];
    let scenes = scene.optional(|scene| scene.input(scenes_dtype, &shape));
    let room = scene.room_for(length_n);
    let members_dtype = scene.index_type();
    let shape = vec![room];
    let members = scene.output(members_dtype, &shape);
    let room = scene.room_for(i64::saturating_add(length_n, 1));
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(room, 1)];
    let offsets = scene.output(offsets_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![2];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let members_capacity = scene.result();
    let offsets_capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("cluster_query", || unsafe {
        inb_cluster_query(xyz, labels, scenes, options, members_capacity, offsets_capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("cluster", || unsafe {
        inb_cluster(xyz, labels, scenes, options, members, offsets, count, call)
    });
}

fn cluster_lists(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_e = choose.items();
    let given = inb_cluster_options {
        size: 0,
        radius: choose.near(8.0),
        min_size: choose.whole(0),
        max_neighbors: choose.whole(0),
    };
    let options = scene.options(|size| inb_cluster_options { size, ..given });
    let spans_dtype = scene.index_type();
    let shape = vec![length_n, 2];
    let spans = scene.input(spans_dtype, &shape);
    let neighbors_dtype = scene.index_type();
    let shape = vec![length_e];
    let neighbors = scene.input(neighbors_dtype, &shape);
    let labels_dtype = scene.index_type();
    let shape = vec![length_n];
    let labels = scene.optional(|scene| scene.input(labels_dtype, &shape));
    let room = scene.room_for(length_n);
    let members_dtype = scene.index_type();
    let shape = vec![room];
    let members = scene.output(members_dtype, &shape);
    let room = scene.room_for(i64::saturating_add(length_n, 1));
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(room, 1)];
    let offsets = scene.output(offsets_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![2];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let members_capacity = scene.result();
    let offsets_capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("cluster_lists_query", || unsafe {
        inb_cluster_lists_query(
            spans,
            neighbors,
            labels,
            options,
            members_capacity,
            offsets_capacity,
            bytes,
        )
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("cluster_lists", || unsafe {
        inb_cluster_lists(spans, neighbors, labels, options, members, offsets, count, call)
    });
}

fn furthest_points(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_l = choose.items();
    let length_l2 = choose.items();
    let given = inb_furthest_points_options {
        size: 0,
        count: choose.whole(3),
        rule: choose.enumeration(&[0, 1, 2, 3]),
    };
    let options = scene.options(|size| inb_furthest_points_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_b, length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let lengths_dtype = scene.index_type();
    let shape = vec![length_l];
    let lengths = scene.optional(|scene| scene.input(lengths_dtype, &shape));
    let counts_dtype = scene.index_type();
    let shape = vec![length_l2];
    let counts = scene.optional(|scene| scene.input(counts_dtype, &shape));
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, i64::from(given.count)];
    let indices = scene.output(indices_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("furthest_points_query", || unsafe {
        inb_furthest_points_query(points, lengths, counts, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("furthest_points", || unsafe {
        inb_furthest_points(points, lengths, counts, options, indices, call)
    });
}

fn furthest_points_by_matrix(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_n2 = choose.length(9);
    let given = inb_furthest_points_options {
        size: 0,
        count: choose.whole(3),
        rule: choose.enumeration(&[0, 1, 2, 3]),
    };
    let options = scene.options(|size| inb_furthest_points_options { size, ..given });
    let distances_dtype = F32;
    let shape = vec![length_b, length_n, length_n2];
    let distances = scene.input(distances_dtype, &shape);
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, i64::from(given.count)];
    let indices = scene.output(indices_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("furthest_points_by_matrix_query", || unsafe {
        inb_furthest_points_by_matrix_query(distances, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("furthest_points_by_matrix", || unsafe {
        inb_furthest_points_by_matrix(distances, options, indices, call)
    });
}

fn neighbors(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let given =
        inb_neighbors_options { size: 0, radius: choose.near(8.0), max_neighbors: choose.whole(0) };
    let options = scene.options(|size| inb_neighbors_options { size, ..given });
    let xyz_dtype = F32;
    let shape = vec![length_n, 3];
    let xyz = scene.input(xyz_dtype, &shape);
    let scenes_dtype = scene.index_type();
    let shape = vec![length_n];
    let scenes = scene.optional(|scene| scene.input(scenes_dtype, &shape));
    let spans_dtype = scene.index_type();
    let shape = vec![length_n, 2];
    let spans = scene.output(spans_dtype, &shape);
    let room = scene.room_for(200);
    let neighbors_dtype = scene.index_type();
    let shape = vec![room];
    let neighbors = scene.output(neighbors_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![1];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("neighbors_query", || unsafe { inb_neighbors_query(xyz, scenes, options, bytes) });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("neighbors", || unsafe {
        inb_neighbors(xyz, scenes, options, spans, neighbors, count, call)
    });
}

fn query_points(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_n = choose.length(9);
    let length_m = choose.length(9);
    let length_l = choose.items();
    let length_l2 = choose.items();
    let given = inb_query_points_options {
        size: 0,
        count: choose.whole(3),
        has_radius: choose.enumeration(&[0, 1]),
        radius: choose.near(4.0),
        order: choose.enumeration(&[0, 1, 2]),
        min_radius: choose.near(0.0),
        repeats_first: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_query_points_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_b, length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let queries_dtype = F32;
    let shape = vec![length_b, length_m, 3];
    let queries = scene.input(queries_dtype, &shape);
    let lengths_dtype = scene.index_type();
    let shape = vec![length_l];
    let lengths = scene.optional(|scene| scene.input(lengths_dtype, &shape));
    let query_lengths_dtype = scene.index_type();
    let shape = vec![length_l2];
    let query_lengths = scene.optional(|scene| scene.input(query_lengths_dtype, &shape));
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, length_m, i64::from(given.count)];
    let indices = scene.output(indices_dtype, &shape);
    let distances_dtype = F32;
    let shape = vec![length_b, length_m, i64::from(given.count)];
    let distances = scene.optional(|scene| scene.output(distances_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("query_points_query", || unsafe {
        inb_query_points_query(points, queries, lengths, query_lengths, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("query_points", || unsafe {
        inb_query_points(points, queries, lengths, query_lengths, options, indices, distances, call)
    });
}

fn query_voxels(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_m = choose.items();
    let length_b = choose.length(9);
    let length_z = choose.length(9);
    let length_y = choose.length(9);
    let length_x = choose.length(9);
    let given = inb_query_voxels_options {
        size: 0,
        count: choose.whole(3),
        radius: choose.near(4.0),
        reach: [(); 3].map(|()| choose.whole(1)),
        repeats_first: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_query_voxels_options { size, ..given });
    let points_dtype = F32;
    let shape = vec![length_n, 3];
    let points = scene.input(points_dtype, &shape);
    let queries_dtype = F32;
    let shape = vec![length_m, 3];
    let queries = scene.input(queries_dtype, &shape);
    let cells_dtype = scene.index_type();
    let shape = vec![length_m, 4];
    let cells = scene.input(cells_dtype, &shape);
    let table_dtype = scene.index_type();
    let shape = vec![length_b, length_z, length_y, length_x];
    let table = scene.input(table_dtype, &shape);
    let indices_dtype = scene.index_type();
    let shape = vec![length_m, i64::from(given.count)];
    let indices = scene.output(indices_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("query_voxels", || unsafe {
        inb_query_voxels(points, queries, cells, table, options, indices, call)
    });
}

fn scatter(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let length_d = choose.length(5);
    let given = inb_scatter_options { size: 0, reduce: choose.enumeration(&[0, 1, 2, 3]) };
    let options = scene.options(|size| inb_scatter_options { size, ..given });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let features = scene.input(features_dtype, &shape);
    let coords_dtype = scene.index_type();
    let shape = vec![length_n, length_d];
    let coords = scene.input(coords_dtype, &shape);
    let room = scene.room_for(length_n);
    let reduced_dtype = features_dtype;
    let shape = vec![room, length_c];
    let reduced = scene.output(reduced_dtype, &shape);
    let room = scene.room_for(length_n);
    let voxel_coords_dtype = coords_dtype;
    let shape = vec![room, length_d];
    let voxel_coords = scene.optional(|scene| scene.output(voxel_coords_dtype, &shape));
    let point_to_voxel_dtype = scene.index_type();
    let shape = vec![length_n];
    let point_to_voxel = scene.optional(|scene| scene.output(point_to_voxel_dtype, &shape));
    let room = scene.room_for(length_n);
    let voxel_counts_dtype = scene.index_type();
    let shape = vec![room];
    let voxel_counts = scene.optional(|scene| scene.output(voxel_counts_dtype, &shape));
    let count_dtype = I64;
    let shape = vec![1];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("scatter_query", || unsafe {
        inb_scatter_query(features, coords, options, capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("scatter", || unsafe {
        inb_scatter(
            features,
            coords,
            options,
            reduced,
            voxel_coords,
            point_to_voxel,
            voxel_counts,
            count,
            call,
        )
    });
}

fn scatter_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_m = choose.items();
    let length_c = choose.length(9);
    let length_n = choose.items();
    let given = inb_scatter_options { size: 0, reduce: choose.enumeration(&[0, 1, 2, 3]) };
    let options = scene.options(|size| inb_scatter_options { size, ..given });
    let grad_reduced_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_m, length_c];
    let grad_reduced = scene.input(grad_reduced_dtype, &shape);
    let point_to_voxel_dtype = scene.index_type();
    let shape = vec![length_n];
    let point_to_voxel = scene.input(point_to_voxel_dtype, &shape);
    let voxel_counts_dtype = scene.index_type();
    let shape = vec![length_m];
    let voxel_counts = scene.optional(|scene| scene.input(voxel_counts_dtype, &shape));
    let winners_dtype = scene.index_type();
    let shape = vec![length_m, length_c];
    let winners = scene.optional(|scene| scene.input(winners_dtype, &shape));
    let grad_features_dtype = grad_reduced_dtype;
    let shape = vec![length_n, length_c];
    let grad_features = scene.output(grad_features_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("scatter_backward", || unsafe {
        inb_scatter_backward(
            grad_reduced,
            point_to_voxel,
            voxel_counts,
            winners,
            options,
            grad_features,
            call,
        )
    });
}

fn group_points(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_d = choose.length(5);

    let options = scene.options(|size| inb_group_points_options { size });
    let coords_dtype = scene.index_type();
    let shape = vec![length_n, length_d];
    let coords = scene.input(coords_dtype, &shape);
    let room = scene.room_for(length_n);
    let voxel_coords_dtype = coords_dtype;
    let shape = vec![room, length_d];
    let voxel_coords = scene.optional(|scene| scene.output(voxel_coords_dtype, &shape));
    let point_to_voxel_dtype = scene.index_type();
    let shape = vec![length_n];
    let point_to_voxel = scene.optional(|scene| scene.output(point_to_voxel_dtype, &shape));
    let room = scene.room_for(length_n);
    let voxel_counts_dtype = scene.index_type();
    let shape = vec![room];
    let voxel_counts = scene.optional(|scene| scene.output(voxel_counts_dtype, &shape));
    let room = scene.room_for(length_n);
    let members_dtype = scene.index_type();
    let shape = vec![room];
    let members = scene.optional(|scene| scene.output(members_dtype, &shape));
    let room = scene.room_for(i64::saturating_add(length_n, 1));
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(room, 1)];
    let offsets = scene.optional(|scene| scene.output(offsets_dtype, &shape));
    let count_dtype = I64;
    let shape = vec![2];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let capacity = scene.result();
    let offsets_capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("group_points_query", || unsafe {
        inb_group_points_query(coords, options, capacity, offsets_capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("group_points", || unsafe {
        inb_group_points(
            coords,
            options,
            voxel_coords,
            point_to_voxel,
            voxel_counts,
            members,
            offsets,
            count,
            call,
        )
    });
}

fn segment_reduce(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let length_p = choose.items();
    let length_s = choose.items();
    let given = inb_segment_reduce_options { size: 0, reduce: choose.enumeration(&[0, 1, 2, 3]) };
    let options = scene.options(|size| inb_segment_reduce_options { size, ..given });
    let values_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let values = scene.input(values_dtype, &shape);
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(length_p, 1)];
    let offsets = scene.input(offsets_dtype, &shape);
    let members_dtype = scene.index_type();
    let shape = vec![length_s];
    let members = scene.optional(|scene| scene.input(members_dtype, &shape));
    let reduced_dtype = values_dtype;
    let shape = vec![length_p, length_c];
    let reduced = scene.output(reduced_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("segment_reduce_query", || unsafe {
        inb_segment_reduce_query(values, offsets, members, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("segment_reduce", || unsafe {
        inb_segment_reduce(values, offsets, members, options, reduced, call)
    });
}

fn segment_select(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let length_p = choose.items();
    let length_s = choose.items();
    let given = inb_segment_reduce_options { size: 0, reduce: choose.enumeration(&[0, 1, 2, 3]) };
    let options = scene.options(|size| inb_segment_reduce_options { size, ..given });
    let values_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let values = scene.input(values_dtype, &shape);
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(length_p, 1)];
    let offsets = scene.input(offsets_dtype, &shape);
    let members_dtype = scene.index_type();
    let shape = vec![length_s];
    let members = scene.optional(|scene| scene.input(members_dtype, &shape));
    let reduced_dtype = values_dtype;
    let shape = vec![length_p, length_c];
    let reduced = scene.output(reduced_dtype, &shape);
    let winners_dtype = scene.index_type();
    let shape = vec![length_p, length_c];
    let winners = scene.output(winners_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("segment_select_query", || unsafe {
        inb_segment_select_query(values, offsets, members, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("segment_select", || unsafe {
        inb_segment_select(values, offsets, members, options, reduced, winners, call)
    });
}

fn segment_reduce_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_p = choose.items();
    let length_c = choose.length(9);
    let given = inb_segment_reduce_backward_options {
        size: 0,
        reduce: choose.enumeration(&[0, 1, 2, 3]),
        rows: choose.whole(20),
    };
    let options = scene.options(|size| inb_segment_reduce_backward_options { size, ..given });
    let grad_reduced_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_p, length_c];
    let grad_reduced = scene.input(grad_reduced_dtype, &shape);
    let offsets_dtype = scene.index_type();
    let shape = vec![i64::saturating_add(length_p, 1)];
    let offsets = scene.input(offsets_dtype, &shape);
    let winners_dtype = scene.index_type();
    let shape = vec![length_p, length_c];
    let winners = scene.optional(|scene| scene.input(winners_dtype, &shape));
    let grad_values_dtype = grad_reduced_dtype;
    let shape = vec![given.rows, length_c];
    let grad_values = scene.output(grad_values_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("segment_reduce_backward_query", || unsafe {
        inb_segment_reduce_backward_query(grad_reduced, offsets, winners, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("segment_reduce_backward", || unsafe {
        inb_segment_reduce_backward(grad_reduced, offsets, winners, options, grad_values, call)
    });
}

fn voxel_coords(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let given = inb_voxel_coords_options {
        size: 0,
        voxel_size: [1.0, 1.0, 1.0].map(|usual| choose.near(usual)),
        point_range: [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|usual| choose.near(usual)),
        voxel_size_f64: choose.or_zero(|choose| [1.0, 1.0, 1.0].map(|usual| choose.near(usual))),
        point_range_f64: choose
            .or_zero(|choose| [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|usual| choose.near(usual))),
    };
    let options = scene.options(|size| inb_voxel_coords_options { size, ..given });
    let points_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let points = scene.input(points_dtype, &shape);
    let coords_dtype = scene.index_type();
    let shape = vec![length_n, 3];
    let coords = scene.output(coords_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("voxel_coords", || unsafe {
        inb_voxel_coords(points, options, coords, call)
    });
}

fn voxelize(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let length_b = choose.items();
    let given = inb_voxelize_options {
        size: 0,
        voxel_size: [1.0, 1.0, 1.0].map(|usual| choose.near(usual)),
        point_range: [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|usual| choose.near(usual)),
        max_points: choose.whole(3),
        max_voxels: choose.whole(9),
        voxel_size_f64: choose.or_zero(|choose| [1.0, 1.0, 1.0].map(|usual| choose.near(usual))),
        point_range_f64: choose
            .or_zero(|choose| [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|usual| choose.near(usual))),
        padded: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
    };
    let options = scene.options(|size| inb_voxelize_options { size, ..given });
    let points_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let points = scene.input(points_dtype, &shape);
    let lengths_dtype = scene.index_type();
    let shape = vec![length_b];
    let lengths = scene.optional(|scene| scene.input(lengths_dtype, &shape));
    let room = scene.room_for(length_n);
    let voxels_dtype = points_dtype;
    let shape = vec![room, i64::from(given.max_points), length_c];
    let voxels = scene.optional(|scene| scene.output(voxels_dtype, &shape));
    let room = scene.room_for(length_n);
    let coords_dtype = scene.index_type();
    let shape = vec![room, if !lengths.is_null() { 4 } else { 3 }];
    let coords = scene.output(coords_dtype, &shape);
    let room = scene.room_for(length_n);
    let voxel_counts_dtype = scene.index_type();
    let shape = vec![room];
    let voxel_counts = scene.optional(|scene| scene.output(voxel_counts_dtype, &shape));
    let room = scene.room_for(length_n);
    let means_dtype = points_dtype;
    let shape = vec![room, length_c];
    let means = scene.optional(|scene| scene.output(means_dtype, &shape));
    let point_to_voxel_dtype = scene.index_type();
    let shape = vec![length_n];
    let point_to_voxel = scene.optional(|scene| scene.output(point_to_voxel_dtype, &shape));
    let count_dtype = I64;
    let shape = vec![1];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("voxelize_query", || unsafe {
        inb_voxelize_query(points, lengths, options, capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("voxelize", || unsafe {
        inb_voxelize(
            points,
            lengths,
            options,
            voxels,
            coords,
            voxel_counts,
            means,
            point_to_voxel,
            count,
            call,
        )
    });
}

fn deform_attention(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_s = choose.length(9);
    let length_h = choose.length(9);
    let length_c = choose.length(9);
    let length_l = choose.items();
    let length_q = choose.length(9);
    let length_p = choose.length(9);
    let given = inb_deform_attention_options { size: 0, open_border: choose.enumeration(&[0, 1]) };
    let options = scene.options(|size| inb_deform_attention_options { size, ..given });
    let values_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_s, length_h, length_c];
    let values = scene.input(values_dtype, &shape);
    let shapes_dtype = scene.index_type();
    let shape = vec![length_l, 2];
    let shapes = scene.input(shapes_dtype, &shape);
    let starts_dtype = scene.index_type();
    let shape = vec![length_l];
    let starts = scene.input(starts_dtype, &shape);
    let locations_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_q, length_h, length_l, length_p, 2];
    let locations = scene.input(locations_dtype, &shape);
    let weights_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_q, length_h, length_l, length_p];
    let weights = scene.input(weights_dtype, &shape);
    let out_dtype = values_dtype;
    let shape = vec![length_b, length_q, length_h, length_c];
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("deform_attention", || unsafe {
        inb_deform_attention(values, shapes, starts, locations, weights, options, out, call)
    });
}

fn deform_attention_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_s = choose.length(9);
    let length_h = choose.length(9);
    let length_c = choose.length(9);
    let length_l = choose.items();
    let length_q = choose.length(9);
    let length_p = choose.length(9);
    let given = inb_deform_attention_options { size: 0, open_border: choose.enumeration(&[0, 1]) };
    let options = scene.options(|size| inb_deform_attention_options { size, ..given });
    let values_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_s, length_h, length_c];
    let values = scene.input(values_dtype, &shape);
    let shapes_dtype = scene.index_type();
    let shape = vec![length_l, 2];
    let shapes = scene.input(shapes_dtype, &shape);
    let starts_dtype = scene.index_type();
    let shape = vec![length_l];
    let starts = scene.input(starts_dtype, &shape);
    let locations_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_q, length_h, length_l, length_p, 2];
    let locations = scene.input(locations_dtype, &shape);
    let weights_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_q, length_h, length_l, length_p];
    let weights = scene.input(weights_dtype, &shape);
    let grad_out_dtype = values_dtype;
    let shape = vec![length_b, length_q, length_h, length_c];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let grad_values_dtype = values_dtype;
    let shape = vec![length_b, length_s, length_h, length_c];
    let grad_values = scene.optional(|scene| scene.output(grad_values_dtype, &shape));
    let grad_locations_dtype = locations_dtype;
    let shape = vec![length_b, length_q, length_h, length_l, length_p, 2];
    let grad_locations = scene.optional(|scene| scene.output(grad_locations_dtype, &shape));
    let grad_weights_dtype = weights_dtype;
    let shape = vec![length_b, length_q, length_h, length_l, length_p];
    let grad_weights = scene.optional(|scene| scene.output(grad_weights_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("deform_attention_backward_query", || unsafe {
        inb_deform_attention_backward_query(
            values, shapes, starts, locations, weights, grad_out, options, bytes,
        )
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("deform_attention_backward", || unsafe {
        inb_deform_attention_backward(
            values,
            shapes,
            starts,
            locations,
            weights,
            grad_out,
            options,
            grad_values,
            grad_locations,
            grad_weights,
            call,
        )
    });
}

fn weighted_gather(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_c = choose.length(9);
    let length_n = choose.length(9);
    let length_m = choose.length(9);
    let length_k = choose.length(9);

    let options = scene.options(|size| inb_weighted_gather_options { size });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_c, length_n];
    let features = scene.input(features_dtype, &shape);
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, length_m, length_k];
    let indices = scene.input(indices_dtype, &shape);
    let weights_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_m, length_k];
    let weights = scene.optional(|scene| scene.input(weights_dtype, &shape));
    let out_dtype = features_dtype;
    let shape = vec![length_b, length_c, length_m];
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("weighted_gather", || unsafe {
        inb_weighted_gather(features, indices, weights, options, out, call)
    });
}

fn weighted_gather_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_c = choose.length(9);
    let length_m = choose.length(9);
    let length_k = choose.length(9);
    let given = inb_weighted_gather_backward_options { size: 0, points: choose.whole(3) };
    let options = scene.options(|size| inb_weighted_gather_backward_options { size, ..given });
    let grad_out_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_c, length_m];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, length_m, length_k];
    let indices = scene.input(indices_dtype, &shape);
    let weights_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_m, length_k];
    let weights = scene.optional(|scene| scene.input(weights_dtype, &shape));
    let grad_features_dtype = grad_out_dtype;
    let shape = vec![length_b, length_c, i64::from(given.points)];
    let grad_features = scene.output(grad_features_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("weighted_gather_backward_query", || unsafe {
        inb_weighted_gather_backward_query(grad_out, indices, weights, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("weighted_gather_backward", || unsafe {
        inb_weighted_gather_backward(grad_out, indices, weights, options, grad_features, call)
    });
}

fn weighted_gather_backward_weights(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_b = choose.length(9);
    let length_c = choose.length(9);
    let length_n = choose.length(9);
    let length_m = choose.length(9);
    let length_k = choose.length(9);

    let options = scene.options(|size| inb_weighted_gather_options { size });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_b, length_c, length_n];
    let features = scene.input(features_dtype, &shape);
    let indices_dtype = scene.index_type();
    let shape = vec![length_b, length_m, length_k];
    let indices = scene.input(indices_dtype, &shape);
    let grad_out_dtype = features_dtype;
    let shape = vec![length_b, length_c, length_m];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let grad_weights_dtype = if features_dtype == F64 { F64 } else { F32 };
    let shape = vec![length_b, length_m, length_k];
    let grad_weights = scene.output(grad_weights_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("weighted_gather_backward_weights", || unsafe {
        inb_weighted_gather_backward_weights(
            features,
            indices,
            grad_out,
            options,
            grad_weights,
            call,
        )
    });
}

fn roi_pool(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.length(9);
    let length_c = choose.length(9);
    let length_h = choose.length(9);
    let length_w = choose.length(9);
    let length_k = choose.items();
    let given = inb_roi_pool_options {
        size: 0,
        pooled_height: choose.whole(3),
        pooled_width: choose.whole(3),
        mode: choose.enumeration(&[0, 1]),
        spatial_scale: choose.near(2.0),
        bins: choose.enumeration(&[0, 1, 2, 3, 4, 5]),
        sampling_ratio: choose.whole(2),
        groups: [(); 2].map(|()| choose.whole(1)),
        offset_scale: choose.near(0.1),
        rotation: choose.enumeration(&[0, 1, 2]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_roi_pool_options { size, ..given });
    let input_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c, length_h, length_w];
    let input = scene.input(input_dtype, &shape);
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, if given.rotation > 0 { 6 } else { 5 }];
    let boxes = scene.input(boxes_dtype, &shape);
    let offsets_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, 2, i64::from(given.pooled_height), i64::from(given.pooled_width)];
    let offsets = scene.optional(|scene| scene.input(offsets_dtype, &shape));
    let out_dtype = input_dtype;
    let shape = vec![
        length_k,
        length_c / volume(given.groups),
        i64::from(given.pooled_height),
        i64::from(given.pooled_width),
    ];
    let out = scene.output(out_dtype, &shape);
    let argmax_dtype = I32;
    let shape = vec![
        length_k,
        length_c / volume(given.groups),
        i64::from(given.pooled_height),
        i64::from(given.pooled_width),
    ];
    let argmax = scene.optional(|scene| scene.output(argmax_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("roi_pool_query", || unsafe {
        inb_roi_pool_query(input, boxes, offsets, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_pool", || unsafe {
        inb_roi_pool(input, boxes, offsets, options, out, argmax, call)
    });
}

fn roi_pool_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_k = choose.length(9);
    let length_o = choose.length(9);
    let length_ph = choose.length(9);
    let length_pw = choose.length(9);
    let length_n = choose.length(9);
    let length_c = choose.length(9);
    let length_h = choose.length(9);
    let length_w = choose.length(9);
    let given = inb_roi_pool_options {
        size: 0,
        pooled_height: choose.whole(3),
        pooled_width: choose.whole(3),
        mode: choose.enumeration(&[0, 1]),
        spatial_scale: choose.near(2.0),
        bins: choose.enumeration(&[0, 1, 2, 3, 4, 5]),
        sampling_ratio: choose.whole(2),
        groups: [(); 2].map(|()| choose.whole(1)),
        offset_scale: choose.near(0.1),
        rotation: choose.enumeration(&[0, 1, 2]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_roi_pool_options { size, ..given });
    let grad_out_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, length_o, length_ph, length_pw];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, if given.rotation > 0 { 6 } else { 5 }];
    let boxes = scene.input(boxes_dtype, &shape);
    let offsets_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, 2, length_ph, length_pw];
    let offsets = scene.optional(|scene| scene.input(offsets_dtype, &shape));
    let argmax_dtype = I32;
    let shape = vec![length_k, length_o, length_ph, length_pw];
    let argmax = scene.optional(|scene| scene.input(argmax_dtype, &shape));
    let grad_input_dtype = grad_out_dtype;
    let shape = vec![length_n, length_c, length_h, length_w];
    let grad_input = scene.output(grad_input_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("roi_pool_backward_query", || unsafe {
        inb_roi_pool_backward_query(grad_out, boxes, offsets, argmax, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_pool_backward", || unsafe {
        inb_roi_pool_backward(grad_out, boxes, offsets, argmax, options, grad_input, call)
    });
}

fn roi_pool_backward_offsets(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.length(9);
    let length_c = choose.length(9);
    let length_h = choose.length(9);
    let length_w = choose.length(9);
    let length_k = choose.items();
    let length_ph = choose.length(9);
    let length_pw = choose.length(9);
    let given = inb_roi_pool_options {
        size: 0,
        pooled_height: choose.whole(3),
        pooled_width: choose.whole(3),
        mode: choose.enumeration(&[0, 1]),
        spatial_scale: choose.near(2.0),
        bins: choose.enumeration(&[0, 1, 2, 3, 4, 5]),
        sampling_ratio: choose.whole(2),
        groups: [(); 2].map(|()| choose.whole(1)),
        offset_scale: choose.near(0.1),
        rotation: choose.enumeration(&[0, 1, 2]),
        quirks: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_roi_pool_options { size, ..given });
    let input_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c, length_h, length_w];
    let input = scene.input(input_dtype, &shape);
    let boxes_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, if given.rotation > 0 { 6 } else { 5 }];
    let boxes = scene.input(boxes_dtype, &shape);
    let offsets_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_k, 2, length_ph, length_pw];
    let offsets = scene.input(offsets_dtype, &shape);
    let grad_out_dtype = input_dtype;
    let shape = vec![length_k, length_c / volume(given.groups), length_ph, length_pw];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let grad_offsets_dtype = offsets_dtype;
    let shape = vec![length_k, 2, length_ph, length_pw];
    let grad_offsets = scene.output(grad_offsets_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("roi_pool_backward_offsets_query", || unsafe {
        inb_roi_pool_backward_offsets_query(input, boxes, offsets, grad_out, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_pool_backward_offsets", || unsafe {
        inb_roi_pool_backward_offsets(input, boxes, offsets, grad_out, options, grad_offsets, call)
    });
}

fn sparse_cells(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_d = choose.length(5);
    let given = inb_sparse_window_options {
        size: 0,
        batch: choose.whole(2),
        grid: choose.per_axis(length_d, 6),
        new_grid: choose.per_axis(length_d, 6),
        kernel: choose.per_axis(length_d, 3),
        stride: choose.per_axis(length_d, 2),
        padding: choose.per_axis(length_d, 1),
        dilation: choose.per_axis(length_d, 2),
        transposed: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_sparse_window_options { size, ..given });
    let cells_dtype = scene.index_type();
    let shape = vec![length_n, i64::saturating_add(length_d, 1)];
    let cells = scene.input(cells_dtype, &shape);
    let room = scene.room_for(i64::saturating_mul(length_n, volume(given.kernel)));
    let new_cells_dtype = cells_dtype;
    let shape = vec![room, i64::saturating_add(length_d, 1)];
    let new_cells = scene.output(new_cells_dtype, &shape);
    let count_dtype = I64;
    let shape = vec![1];
    let count = scene.output(count_dtype, &shape);
    let call = scene.call();
    let capacity = scene.result();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_cells_query", || unsafe {
        inb_sparse_cells_query(cells, options, capacity, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_cells", || unsafe {
        inb_sparse_cells(cells, options, new_cells, count, call)
    });
}

fn sparse_cells_padded(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_d = choose.length(5);
    let given = inb_sparse_cells_padded_options {
        size: 0,
        batch: choose.whole(2),
        grid: choose.per_axis(length_d, 6),
        new_grid: choose.per_axis(length_d, 6),
        kernel: choose.per_axis(length_d, 3),
        stride: choose.per_axis(length_d, 2),
        padding: choose.per_axis(length_d, 1),
        dilation: choose.per_axis(length_d, 2),
        transposed: choose.enumeration(&[0, 1]),
        capacity: choose.whole(30),
    };
    let options = scene.options(|size| inb_sparse_cells_padded_options { size, ..given });
    let cells_dtype = scene.index_type();
    let shape = vec![length_n, i64::saturating_add(length_d, 1)];
    let cells = scene.input(cells_dtype, &shape);
    let new_cells_dtype = cells_dtype;
    let shape = vec![i64::from(given.capacity), i64::saturating_add(length_d, 1)];
    let new_cells = scene.output(new_cells_dtype, &shape);
    let found_dtype = I64;
    let shape = vec![1];
    let found = scene.output(found_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_cells_padded_query", || unsafe {
        inb_sparse_cells_padded_query(cells, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_cells_padded", || unsafe {
        inb_sparse_cells_padded(cells, options, new_cells, found, call)
    });
}

fn sparse_conv(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_i = choose.length(9);
    let length_o = choose.length(9);
    let length_k = choose.length(9);
    let length_m = choose.items();
    let given = inb_sparse_conv_options {
        size: 0,
        mirrored: choose.enumeration(&[0, 1]),
        relu: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_sparse_conv_options { size, ..given });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_i];
    let features = scene.input(features_dtype, &shape);
    let weight_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o, length_k, length_i];
    let weight = scene.input(weight_dtype, &shape);
    let links_dtype = I32;
    let shape = vec![length_m, length_k];
    let links = scene.input(links_dtype, &shape);
    let order_dtype = I32;
    let shape = vec![length_m, 2];
    let order = scene.optional(|scene| scene.input(order_dtype, &shape));
    let scale_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o];
    let scale = scene.optional(|scene| scene.input(scale_dtype, &shape));
    let bias_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o];
    let bias = scene.optional(|scene| scene.input(bias_dtype, &shape));
    let residual_dtype = features_dtype;
    let shape = vec![length_m, length_o];
    let residual = scene.optional(|scene| scene.input(residual_dtype, &shape));
    let out_dtype = features_dtype;
    let shape = vec![length_m, length_o];
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_conv_query", || unsafe {
        inb_sparse_conv_query(features, weight, links, order, scale, bias, residual, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_conv", || unsafe {
        inb_sparse_conv(features, weight, links, order, scale, bias, residual, options, out, call)
    });
}

fn sparse_conv_batch_norm(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_i = choose.length(9);
    let length_o = choose.length(9);
    let length_k = choose.length(9);
    let length_m = choose.items();
    let given = inb_sparse_conv_batch_norm_options {
        size: 0,
        relu: choose.enumeration(&[0, 1]),
        epsilon: choose.near(0.1),
    };
    let options = scene.options(|size| inb_sparse_conv_batch_norm_options { size, ..given });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_i];
    let features = scene.input(features_dtype, &shape);
    let weight_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o, length_k, length_i];
    let weight = scene.input(weight_dtype, &shape);
    let links_dtype = I32;
    let shape = vec![length_m, length_k];
    let links = scene.input(links_dtype, &shape);
    let order_dtype = I32;
    let shape = vec![length_m, 2];
    let order = scene.optional(|scene| scene.input(order_dtype, &shape));
    let mean_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o];
    let mean = scene.input(mean_dtype, &shape);
    let variance_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o];
    let variance = scene.input(variance_dtype, &shape);
    let scale_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o];
    let scale = scene.optional(|scene| scene.input(scale_dtype, &shape));
    let bias_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_o];
    let bias = scene.optional(|scene| scene.input(bias_dtype, &shape));
    let residual_dtype = features_dtype;
    let shape = vec![length_m, length_o];
    let residual = scene.optional(|scene| scene.input(residual_dtype, &shape));
    let out_dtype = features_dtype;
    let shape = vec![length_m, length_o];
    let out = scene.output(out_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_conv_batch_norm_query", || unsafe {
        inb_sparse_conv_batch_norm_query(
            features, weight, links, order, mean, variance, scale, bias, residual, options, bytes,
        )
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_conv_batch_norm", || unsafe {
        inb_sparse_conv_batch_norm(
            features, weight, links, order, mean, variance, scale, bias, residual, options, out,
            call,
        )
    });
}

fn sparse_conv_backward_weight(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_i = choose.length(9);
    let length_m = choose.items();
    let length_k = choose.length(9);
    let length_o = choose.length(9);
    let given =
        inb_sparse_conv_backward_weight_options { size: 0, mirrored: choose.enumeration(&[0, 1]) };
    let options = scene.options(|size| inb_sparse_conv_backward_weight_options { size, ..given });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_i];
    let features = scene.input(features_dtype, &shape);
    let links_dtype = I32;
    let shape = vec![length_m, length_k];
    let links = scene.input(links_dtype, &shape);
    let grad_out_dtype = features_dtype;
    let shape = vec![length_m, length_o];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let grad_weight_dtype = if features_dtype == F64 { F64 } else { F32 };
    let shape = vec![length_o, length_k, length_i];
    let grad_weight = scene.output(grad_weight_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_conv_backward_weight_query", || unsafe {
        inb_sparse_conv_backward_weight_query(features, links, grad_out, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_conv_backward_weight", || unsafe {
        inb_sparse_conv_backward_weight(features, links, grad_out, options, grad_weight, call)
    });
}

fn sparse_to_dense(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let length_d = choose.length(5);
    let given = inb_sparse_dense_options {
        size: 0,
        batch: choose.whole(2),
        grid: choose.per_axis(length_d, 6),
    };
    let options = scene.options(|size| inb_sparse_dense_options { size, ..given });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let features = scene.input(features_dtype, &shape);
    let cells_dtype = scene.index_type();
    let shape = vec![length_n, i64::saturating_add(length_d, 1)];
    let cells = scene.input(cells_dtype, &shape);
    let dense_dtype = features_dtype;
    let shape = vec![i64::from(given.batch), length_c, volume(given.grid)];
    let dense = scene.output(dense_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_to_dense_query", || unsafe {
        inb_sparse_to_dense_query(features, cells, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_to_dense", || unsafe {
        inb_sparse_to_dense(features, cells, options, dense, call)
    });
}

fn sparse_from_dense(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_c = choose.length(9);
    let length_n = choose.items();
    let length_d = choose.length(5);
    let given = inb_sparse_dense_options {
        size: 0,
        batch: choose.whole(2),
        grid: choose.per_axis(length_d, 6),
    };
    let options = scene.options(|size| inb_sparse_dense_options { size, ..given });
    let dense_dtype = scene.choose.one_of(REALS);
    let shape = vec![i64::from(given.batch), length_c, volume(given.grid)];
    let dense = scene.input(dense_dtype, &shape);
    let cells_dtype = scene.index_type();
    let shape = vec![length_n, i64::saturating_add(length_d, 1)];
    let cells = scene.input(cells_dtype, &shape);
    let features_dtype = dense_dtype;
    let shape = vec![length_n, length_c];
    let features = scene.output(features_dtype, &shape);
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_from_dense_query", || unsafe {
        inb_sparse_from_dense_query(dense, cells, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_from_dense", || unsafe {
        inb_sparse_from_dense(dense, cells, options, features, call)
    });
}

fn sparse_links(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_d = choose.length(5);
    let length_m = choose.items();
    let given = inb_sparse_window_options {
        size: 0,
        batch: choose.whole(2),
        grid: choose.per_axis(length_d, 6),
        new_grid: choose.per_axis(length_d, 6),
        kernel: choose.per_axis(length_d, 3),
        stride: choose.per_axis(length_d, 2),
        padding: choose.per_axis(length_d, 1),
        dilation: choose.per_axis(length_d, 2),
        transposed: choose.enumeration(&[0, 1]),
    };
    let options = scene.options(|size| inb_sparse_window_options { size, ..given });
    let cells_dtype = scene.index_type();
    let shape = vec![length_n, i64::saturating_add(length_d, 1)];
    let cells = scene.input(cells_dtype, &shape);
    let new_cells_dtype = scene.index_type();
    let shape = vec![length_m, i64::saturating_add(length_d, 1)];
    let new_cells = scene.input(new_cells_dtype, &shape);
    let links_dtype = I32;
    let shape = vec![length_m, volume(given.kernel)];
    let links = scene.output(links_dtype, &shape);
    let order_dtype = I32;
    let shape = vec![length_m, 2];
    let order = scene.optional(|scene| scene.output(order_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("sparse_links_query", || unsafe {
        inb_sparse_links_query(cells, new_cells, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_links", || unsafe {
        inb_sparse_links(cells, new_cells, options, links, order, call)
    });
}

fn submanifold_links(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_d = choose.length(5);
    let given = inb_submanifold_links_options {
        size: 0,
        batch: choose.whole(2),
        grid: choose.per_axis(length_d, 6),
        kernel: choose.per_axis(length_d, 3),
        dilation: choose.per_axis(length_d, 2),
    };
    let options = scene.options(|size| inb_submanifold_links_options { size, ..given });
    let cells_dtype = scene.index_type();
    let shape = vec![length_n, i64::saturating_add(length_d, 1)];
    let cells = scene.input(cells_dtype, &shape);
    let links_dtype = I32;
    let shape = vec![length_n, volume(given.kernel)];
    let links = scene.output(links_dtype, &shape);
    let order_dtype = I32;
    let shape = vec![length_n, 2];
    let order = scene.optional(|scene| scene.output(order_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("submanifold_links_query", || unsafe {
        inb_submanifold_links_query(cells, options, bytes)
    });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("submanifold_links", || unsafe {
        inb_submanifold_links(cells, options, links, order, call)
    });
}

fn reverse_links(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_m = choose.items();
    let length_k = choose.length(9);
    let given = inb_reverse_links_options { size: 0, rows: choose.whole(20) };
    let options = scene.options(|size| inb_reverse_links_options { size, ..given });
    let links_dtype = I32;
    let shape = vec![length_m, length_k];
    let links = scene.input(links_dtype, &shape);
    let reverse_dtype = I32;
    let shape = vec![i64::from(given.rows), length_k];
    let reverse = scene.output(reverse_dtype, &shape);
    let order_dtype = I32;
    let shape = vec![i64::from(given.rows), 2];
    let order = scene.optional(|scene| scene.output(order_dtype, &shape));
    let call = scene.call();
    let bytes = scene.result();
    // SAFETY: every pointer is null or into the scene's memory.
    scene
        .query("reverse_links_query", || unsafe { inb_reverse_links_query(links, options, bytes) });
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("reverse_links", || unsafe {
        inb_reverse_links(links, options, reverse, order, call)
    });
}

fn sparse_pool(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_n = choose.items();
    let length_c = choose.length(9);
    let length_m = choose.items();
    let length_k = choose.length(9);
    let given = inb_sparse_pool_options { size: 0, reduce: choose.enumeration(&[0, 1, 2, 3]) };
    let options = scene.options(|size| inb_sparse_pool_options { size, ..given });
    let features_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_n, length_c];
    let features = scene.input(features_dtype, &shape);
    let links_dtype = I32;
    let shape = vec![length_m, length_k];
    let links = scene.input(links_dtype, &shape);
    let out_dtype = features_dtype;
    let shape = vec![length_m, length_c];
    let out = scene.output(out_dtype, &shape);
    let winners_dtype = I32;
    let shape = vec![length_m, length_c];
    let winners = scene.optional(|scene| scene.output(winners_dtype, &shape));
    let counts_dtype = I32;
    let shape = vec![length_m];
    let counts = scene.optional(|scene| scene.output(counts_dtype, &shape));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_pool", || unsafe {
        inb_sparse_pool(features, links, options, out, winners, counts, call)
    });
}

fn sparse_pool_backward(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let length_m = choose.items();
    let length_c = choose.length(9);
    let length_n = choose.items();
    let length_k = choose.length(9);
    let given = inb_sparse_pool_options { size: 0, reduce: choose.enumeration(&[0, 1, 2, 3]) };
    let options = scene.options(|size| inb_sparse_pool_options { size, ..given });
    let grad_out_dtype = scene.choose.one_of(REALS);
    let shape = vec![length_m, length_c];
    let grad_out = scene.input(grad_out_dtype, &shape);
    let reverse_dtype = I32;
    let shape = vec![length_n, length_k];
    let reverse = scene.input(reverse_dtype, &shape);
    let winners_dtype = I32;
    let shape = vec![length_m, length_c];
    let winners = scene.optional(|scene| scene.input(winners_dtype, &shape));
    let counts_dtype = I32;
    let shape = vec![length_m];
    let counts = scene.optional(|scene| scene.input(counts_dtype, &shape));
    let grad_features_dtype = grad_out_dtype;
    let shape = vec![length_n, length_c];
    let grad_features = scene.output(grad_features_dtype, &shape);
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("sparse_pool_backward", || unsafe {
        inb_sparse_pool_backward(grad_out, reverse, winners, counts, options, grad_features, call)
    });
}
