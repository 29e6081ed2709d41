// The wrapper of each operator.
// Generated from the operators' declarations by `make generate`. Do not edit.

#include "native.h"

static PyObject* call_list_points_in_boxes(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand boxes;
  Operand indices;
  Operand counts;
  inb_call call;
  inb_list_points_in_boxes_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&ifi(iii)iiO&O&O&", to_operand, &points, to_operand, &boxes,
                        &options.stands_on_z, &options.margin, &options.quirks, &options.grid[0],
                        &options.grid[1], &options.grid[2], &options.count, &options.repeats,
                        to_operand, &indices, to_operand, &counts, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_list_points_in_boxes(points.pointer, boxes.pointer, &options, indices.pointer,
                                         counts.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_pool_points_in_boxes(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand boxes;
  Operand features;
  Operand out;
  Operand tallies;
  Operand winners;
  Loan loan;
  inb_pool_points_in_boxes_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&ifi(iii)iiO&O&O&O&", to_operand, &points, to_operand, &boxes,
                        to_operand, &features, &options.stands_on_z, &options.margin,
                        &options.quirks, &options.grid[0], &options.grid[1], &options.grid[2],
                        &options.reduce, &options.max_points, to_operand, &out, to_operand,
                        &tallies, to_operand, &winners, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_pool_points_in_boxes_query(points.pointer, boxes.pointer, features.pointer, &options,
                                     &loan.call.workspace_bytes),
      inb_pool_points_in_boxes(points.pointer, boxes.pointer, features.pointer, &options,
                               out.pointer, tallies.pointer, winners.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_pool_points_in_boxes_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand boxes;
  Operand grad_out;
  Operand tallies;
  Operand winners;
  Operand grad_features;
  inb_call call;
  inb_pool_points_in_boxes_backward_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&ifi(iii)iO&O&", to_operand, &points, to_operand, &boxes,
                        to_operand, &grad_out, to_operand, &tallies, to_operand, &winners,
                        &options.stands_on_z, &options.margin, &options.quirks, &options.grid[0],
                        &options.grid[1], &options.grid[2], &options.reduce, to_operand,
                        &grad_features, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_pool_points_in_boxes_backward(points.pointer, boxes.pointer, grad_out.pointer,
                                                  tallies.pointer, winners.pointer, &options,
                                                  grad_features.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_box_iou(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a;
  Operand b;
  Operand out;
  inb_call call;
  inb_box_iou_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iiiO&O&", to_operand, &a, to_operand, &b, &options.mode,
                        &options.aligned, &options.offset, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou(a.pointer, b.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_box_iou_rotated(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a;
  Operand b;
  Operand out;
  inb_call call;
  inb_box_iou_rotated_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iiiiO&O&", to_operand, &a, to_operand, &b, &options.mode,
                        &options.aligned, &options.counter_clockwise, &options.quirks, to_operand,
                        &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou_rotated(a.pointer, b.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_box_iou_3d(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a;
  Operand b;
  Operand out;
  inb_call call;
  inb_box_iou_3d_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iiiiiiO&O&", to_operand, &a, to_operand, &b, &options.mode,
                        &options.aligned, &options.bev, &options.stands_on_z, &options.undivided,
                        &options.quirks, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou_3d(a.pointer, b.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_box_iou_rotated_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a;
  Operand b;
  Operand grad_out;
  Operand grad_a;
  Operand grad_b;
  inb_call call;
  inb_box_iou_rotated_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iiiiO&O&O&", to_operand, &a, to_operand, &b, to_operand,
                        &grad_out, &options.mode, &options.aligned, &options.counter_clockwise,
                        &options.quirks, to_operand, &grad_a, to_operand, &grad_b, to_call,
                        &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou_rotated_backward(a.pointer, b.pointer, grad_out.pointer, &options,
                                             grad_a.pointer, grad_b.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_box_iou_3d_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand a;
  Operand b;
  Operand grad_out;
  Operand grad_a;
  Operand grad_b;
  inb_call call;
  inb_box_iou_3d_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iiiiiiO&O&O&", to_operand, &a, to_operand, &b, to_operand,
                        &grad_out, &options.mode, &options.aligned, &options.bev,
                        &options.stands_on_z, &options.undivided, &options.quirks, to_operand,
                        &grad_a, to_operand, &grad_b, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_box_iou_3d_backward(a.pointer, b.pointer, grad_out.pointer, &options,
                                        grad_a.pointer, grad_b.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_sigmoid_focal_loss(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand logits;
  Operand targets;
  Operand weight;
  Operand loss;
  inb_call call;
  inb_sigmoid_focal_loss_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iddilO&O&", to_operand, &logits, to_operand, &targets,
                        to_operand, &weight, &options.labels, &options.gamma, &options.alpha,
                        &options.has_ignore_index, &options.ignore_index, to_operand, &loss,
                        to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_sigmoid_focal_loss(logits.pointer, targets.pointer, weight.pointer, &options,
                                       loss.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_sigmoid_focal_loss_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand logits;
  Operand targets;
  Operand weight;
  Operand grad_loss;
  Operand grad_logits;
  inb_call call;
  inb_sigmoid_focal_loss_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&iddilO&O&", to_operand, &logits, to_operand, &targets,
                        to_operand, &weight, to_operand, &grad_loss, &options.labels,
                        &options.gamma, &options.alpha, &options.has_ignore_index,
                        &options.ignore_index, to_operand, &grad_logits, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_sigmoid_focal_loss_backward(logits.pointer, targets.pointer, weight.pointer,
                                                grad_loss.pointer, &options, grad_logits.pointer,
                                                &call));
  Py_RETURN_NONE;
}

static PyObject* call_nms(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes;
  Operand scores;
  Operand groups;
  Loan loan;
  inb_nms_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&diiiidiO&", to_operand, &boxes, to_operand, &scores,
                        to_operand, &groups, &options.iou_threshold_f64, &options.format,
                        &options.order, &options.limit, &options.has_score_threshold,
                        &options.score_threshold, &options.arithmetic, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor keep = outline(&boxes.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[1]){0}, 1);
  BORROW_AND_CALL(
      loan,
      inb_nms_query(boxes.pointer, scores.pointer, groups.pointer, &options, NULL,
                    &loan.call.workspace_bytes),
      inb_nms(boxes.pointer, scores.pointer, groups.pointer, &options, &keep, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_nms_batch(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes;
  Operand scores;
  Operand groups;
  Operand lengths;
  Operand keep;
  Operand counts;
  Loan loan;
  inb_nms_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&diiiidiO&O&O&", to_operand, &boxes, to_operand, &scores,
                        to_operand, &groups, to_operand, &lengths, &options.iou_threshold_f64,
                        &options.format, &options.order, &options.limit,
                        &options.has_score_threshold, &options.score_threshold, &options.arithmetic,
                        to_operand, &keep, to_operand, &counts, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_nms_batch_query(boxes.pointer, scores.pointer, groups.pointer,
                                      lengths.pointer, &options, &loan.call.workspace_bytes),
                  inb_nms_batch(boxes.pointer, scores.pointer, groups.pointer, lengths.pointer,
                                &options, keep.pointer, counts.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_nms_match(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes;
  Operand scores;
  Operand groups;
  Operand leaders;
  Loan loan;
  inb_nms_match_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&idiO&O&", to_operand, &boxes, to_operand, &scores, to_operand,
                        &groups, &options.format, &options.iou_threshold, &options.arithmetic,
                        to_operand, &leaders, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_nms_match_query(boxes.pointer, scores.pointer, groups.pointer, &options,
                                      &loan.call.workspace_bytes),
                  inb_nms_match(boxes.pointer, scores.pointer, groups.pointer, &options,
                                leaders.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_points_in_boxes(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand boxes;
  Operand first;
  Operand flags;
  inb_call call;
  inb_points_in_boxes_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&ifiO&O&O&", to_operand, &points, to_operand, &boxes,
                        &options.stands_on_z, &options.margin, &options.quirks, to_operand, &first,
                        to_operand, &flags, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_points_in_boxes(points.pointer, boxes.pointer, &options, first.pointer,
                                    flags.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_align(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand boxes;
  Operand out;
  inb_call call;
  inb_roi_align_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&diiO&O&", to_operand, &input, to_operand, &boxes,
                        &options.spatial_scale_f64, &options.sampling_ratio, &options.variant,
                        to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_roi_align(input.pointer, boxes.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_align_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_out;
  Operand boxes;
  Operand grad_input;
  Loan loan;
  inb_roi_align_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&diiO&O&", to_operand, &grad_out, to_operand, &boxes,
                        &options.spatial_scale_f64, &options.sampling_ratio, &options.variant,
                        to_operand, &grad_input, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_roi_align_backward_query(grad_out.pointer, boxes.pointer, &options,
                                               &loan.call.workspace_bytes),
                  inb_roi_align_backward(grad_out.pointer, boxes.pointer, &options,
                                         grad_input.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_align_pyramid(PyObject* Py_UNUSED(module), PyObject* args) {
  OPERANDS(maps);
  Operand boxes;
  Operand levels;
  Operand out;
  Operand chosen;
  inb_call call;
  inb_roi_align_pyramid_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&ii(dddddddd)(dddddddd)iO&O&O&", to_operands, &maps, to_operand,
                        &boxes, to_operand, &levels, &options.sampling_ratio, &options.variant,
                        &options.scales[0], &options.scales[1], &options.scales[2],
                        &options.scales[3], &options.scales[4], &options.scales[5],
                        &options.scales[6], &options.scales[7], &options.least_areas[0],
                        &options.least_areas[1], &options.least_areas[2], &options.least_areas[3],
                        &options.least_areas[4], &options.least_areas[5], &options.least_areas[6],
                        &options.least_areas[7], &options.counts_last_pixel, to_operand, &out,
                        to_operand, &chosen, to_call, &call)) {
    return NULL;
  }
  options.descriptors = maps.count;
  CALL_OR_RAISE(inb_roi_align_pyramid(maps.pointer, boxes.pointer, levels.pointer, &options,
                                      out.pointer, chosen.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_align_level_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_out;
  Operand boxes;
  Operand chosen;
  Operand grad_input;
  Loan loan;
  inb_roi_align_level_backward_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&idiiO&O&", to_operand, &grad_out, to_operand, &boxes,
                        to_operand, &chosen, &options.level, &options.spatial_scale,
                        &options.sampling_ratio, &options.variant, to_operand, &grad_input, to_loan,
                        &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_roi_align_level_backward_query(grad_out.pointer, boxes.pointer, chosen.pointer, &options,
                                         &loan.call.workspace_bytes),
      inb_roi_align_level_backward(grad_out.pointer, boxes.pointer, chosen.pointer, &options,
                                   grad_input.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_soft_nms(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand boxes;
  Operand scores;
  Operand groups;
  Loan loan;
  inb_soft_nms_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&idddiilO&", to_operand, &boxes, to_operand, &scores,
                        to_operand, &groups, &options.method, &options.iou_threshold_f64,
                        &options.sigma_f64, &options.min_score_f64, &options.offset,
                        &options.strict, &options.limit, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor keep = outline(&boxes.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor decayed = outline(&boxes.tensor, scores.tensor.dtype, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[1]){0}, 1);
  BORROW_AND_CALL(loan,
                  inb_soft_nms_query(boxes.pointer, scores.pointer, groups.pointer, &options, NULL,
                                     &loan.call.workspace_bytes),
                  inb_soft_nms(boxes.pointer, scores.pointer, groups.pointer, &options, &keep,
                               &decayed, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_convert(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand source;
  Operand mask;
  Operand out;
  inb_call call;
  inb_convert_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iddO&O&", to_operand, &source, to_operand, &mask,
                        &options.is_scaled, &options.scale, &options.shift, to_operand, &out,
                        to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_convert(source.pointer, mask.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_letterbox(PyObject* Py_UNUSED(module), PyObject* args) {
  OPERANDS(images);
  Operand exact_fill;
  Operand out;
  Operand placements;
  inb_call call;
  inb_letterbox_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(
          args, "O&iiiiii(ffff)(ffff)(ffff)O&O&O&O&", to_operands, &images, &options.interpolation,
          &options.convention, &options.antialias, &options.fit, &options.shrink_only,
          &options.swap_red_blue, &options.fill[0], &options.fill[1], &options.fill[2],
          &options.fill[3], &options.mean[0], &options.mean[1], &options.mean[2], &options.mean[3],
          &options.std[0], &options.std[1], &options.std[2], &options.std[3], to_operand,
          &exact_fill, to_operand, &out, to_operand, &placements, to_call, &call)) {
    return NULL;
  }
  options.descriptors = images.count;
  options.exact_fill = exact_fill.pointer;
  CALL_OR_RAISE(inb_letterbox(images.pointer, &options, out.pointer, placements.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_resize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image;
  Operand out;
  inb_call call;
  inb_resize_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&iiiddO&O&", to_operand, &image, &options.interpolation,
                        &options.convention, &options.antialias, &options.scale_y, &options.scale_x,
                        to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_resize(image.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_pyramid(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image;
  Operand out;
  inb_call call;
  inb_pyramid_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&iO&O&", to_operand, &image, &options.direction, to_operand, &out,
                        to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_pyramid(image.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_warp(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image;
  Operand matrices;
  Operand fills;
  Operand exact_fill;
  Operand out;
  inb_call call;
  inb_warp_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iiiii(ffff)(ddddddddd)O&O&O&", to_operand, &image, to_operand,
                        &matrices, to_operand, &fills, &options.transform, &options.inverse,
                        &options.interpolation, &options.border, &options.convention,
                        &options.fill[0], &options.fill[1], &options.fill[2], &options.fill[3],
                        &options.matrix[0], &options.matrix[1], &options.matrix[2],
                        &options.matrix[3], &options.matrix[4], &options.matrix[5],
                        &options.matrix[6], &options.matrix[7], &options.matrix[8], to_operand,
                        &exact_fill, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  options.exact_fill = exact_fill.pointer;
  CALL_OR_RAISE(
      inb_warp(image.pointer, matrices.pointer, fills.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_remap(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand image;
  Operand map_x;
  Operand map_y;
  Operand fills;
  Operand exact_fill;
  Operand out;
  inb_call call;
  inb_remap_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&iiii(ffff)O&O&O&", to_operand, &image, to_operand, &map_x,
                        to_operand, &map_y, to_operand, &fills, &options.relative,
                        &options.interpolation, &options.border, &options.convention,
                        &options.fill[0], &options.fill[1], &options.fill[2], &options.fill[3],
                        to_operand, &exact_fill, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  options.exact_fill = exact_fill.pointer;
  CALL_OR_RAISE(inb_remap(image.pointer, map_x.pointer, map_y.pointer, fills.pointer, &options,
                          out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_warp_maps(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand matrices;
  Operand map_x;
  Operand map_y;
  inb_call call;
  inb_warp_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&ii(ddddddddd)O&O&O&", to_operand, &matrices, &options.transform,
                        &options.inverse, &options.matrix[0], &options.matrix[1],
                        &options.matrix[2], &options.matrix[3], &options.matrix[4],
                        &options.matrix[5], &options.matrix[6], &options.matrix[7],
                        &options.matrix[8], to_operand, &map_x, to_operand, &map_y, to_call,
                        &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_warp_maps(matrices.pointer, &options, map_x.pointer, map_y.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_aggregate(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz;
  Operand labels;
  Operand scenes;
  Operand class_sizes;
  Operand class_radii;
  Loan loan;
  inb_aggregate_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&fiiilO&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &class_sizes, to_operand, &class_radii,
                        &options.radius, &options.max_neighbors, &options.joining,
                        &options.has_ignore_index, &options.ignore_index, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor members = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor offsets = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[2]){0}, 2);
  BORROW_AND_CALL(
      loan,
      inb_aggregate_query(xyz.pointer, labels.pointer, scenes.pointer, class_sizes.pointer,
                          class_radii.pointer, &options, NULL, NULL, &loan.call.workspace_bytes),
      inb_aggregate(xyz.pointer, labels.pointer, scenes.pointer, class_sizes.pointer,
                    class_radii.pointer, &options, &members, &offsets, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_aggregate_lists(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz;
  Operand labels;
  Operand scenes;
  Operand spans;
  Operand neighbors;
  Operand class_sizes;
  Operand class_radii;
  Loan loan;
  inb_aggregate_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&iilO&", to_operand, &xyz, to_operand, &labels,
                        to_operand, &scenes, to_operand, &spans, to_operand, &neighbors, to_operand,
                        &class_sizes, to_operand, &class_radii, &options.joining,
                        &options.has_ignore_index, &options.ignore_index, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor members = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor offsets = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[2]){0}, 2);
  BORROW_AND_CALL(
      loan,
      inb_aggregate_lists_query(xyz.pointer, labels.pointer, scenes.pointer, spans.pointer,
                                neighbors.pointer, class_sizes.pointer, class_radii.pointer,
                                &options, NULL, NULL, &loan.call.workspace_bytes),
      inb_aggregate_lists(xyz.pointer, labels.pointer, scenes.pointer, spans.pointer,
                          neighbors.pointer, class_sizes.pointer, class_radii.pointer, &options,
                          &members, &offsets, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_cluster(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz;
  Operand labels;
  Operand scenes;
  Loan loan;
  inb_cluster_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&fllO&", to_operand, &xyz, to_operand, &labels, to_operand,
                        &scenes, &options.radius, &options.min_size, &options.max_neighbors,
                        to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor members = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor offsets = outline(&xyz.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[2]){0}, 2);
  BORROW_AND_CALL(loan,
                  inb_cluster_query(xyz.pointer, labels.pointer, scenes.pointer, &options, NULL,
                                    NULL, &loan.call.workspace_bytes),
                  inb_cluster(xyz.pointer, labels.pointer, scenes.pointer, &options, &members,
                              &offsets, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_cluster_lists(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand spans;
  Operand neighbors;
  Operand labels;
  Loan loan;
  inb_cluster_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&lO&", to_operand, &spans, to_operand, &neighbors, to_operand,
                        &labels, &options.min_size, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor members = outline(&spans.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor offsets = outline(&spans.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[2]){0}, 2);
  BORROW_AND_CALL(loan,
                  inb_cluster_lists_query(spans.pointer, neighbors.pointer, labels.pointer,
                                          &options, NULL, NULL, &loan.call.workspace_bytes),
                  inb_cluster_lists(spans.pointer, neighbors.pointer, labels.pointer, &options,
                                    &members, &offsets, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_furthest_points(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand lengths;
  Operand counts;
  Operand indices;
  Loan loan;
  inb_furthest_points_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iiO&O&", to_operand, &points, to_operand, &lengths, to_operand,
                        &counts, &options.count, &options.rule, to_operand, &indices, to_loan,
                        &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_furthest_points_query(points.pointer, lengths.pointer, counts.pointer,
                                            &options, &loan.call.workspace_bytes),
                  inb_furthest_points(points.pointer, lengths.pointer, counts.pointer, &options,
                                      indices.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_furthest_points_by_matrix(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand distances;
  Operand indices;
  Loan loan;
  inb_furthest_points_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&iiO&O&", to_operand, &distances, &options.count, &options.rule,
                        to_operand, &indices, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_furthest_points_by_matrix_query(distances.pointer, &options, &loan.call.workspace_bytes),
      inb_furthest_points_by_matrix(distances.pointer, &options, indices.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_neighbors(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand xyz;
  Operand scenes;
  Operand spans;
  Loan loan;
  inb_neighbors_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&flO&O&", to_operand, &xyz, to_operand, &scenes, &options.radius,
                        &options.max_neighbors, to_operand, &spans, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor neighbors = outline(&xyz.tensor, INB_I32, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[1]){0}, 1);
  BORROW_AND_CALL(
      loan, inb_neighbors_query(xyz.pointer, scenes.pointer, &options, &loan.call.workspace_bytes),
      inb_neighbors(xyz.pointer, scenes.pointer, &options, spans.pointer, &neighbors, &count,
                    &loan.call));
  return loan.outputs;
}

static PyObject* call_query_points(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand queries;
  Operand lengths;
  Operand query_lengths;
  Operand indices;
  Operand distances;
  Loan loan;
  inb_query_points_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&iififiO&O&O&", to_operand, &points, to_operand, &queries,
                        to_operand, &lengths, to_operand, &query_lengths, &options.count,
                        &options.has_radius, &options.radius, &options.order, &options.min_radius,
                        &options.repeats_first, to_operand, &indices, to_operand, &distances,
                        to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_query_points_query(points.pointer, queries.pointer, lengths.pointer,
                             query_lengths.pointer, &options, &loan.call.workspace_bytes),
      inb_query_points(points.pointer, queries.pointer, lengths.pointer, query_lengths.pointer,
                       &options, indices.pointer, distances.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_query_voxels(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand queries;
  Operand cells;
  Operand table;
  Operand indices;
  inb_call call;
  inb_query_voxels_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&if(iii)iO&O&", to_operand, &points, to_operand, &queries,
                        to_operand, &cells, to_operand, &table, &options.count, &options.radius,
                        &options.reach[0], &options.reach[1], &options.reach[2],
                        &options.repeats_first, to_operand, &indices, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_query_voxels(points.pointer, queries.pointer, cells.pointer, table.pointer,
                                 &options, indices.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_scatter(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand coords;
  Operand point_to_voxel;
  Loan loan;
  inb_scatter_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iO&O&", to_operand, &features, to_operand, &coords,
                        &options.reduce, to_operand, &point_to_voxel, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor reduced =
      outline(&features.tensor, features.tensor.dtype, 2, (int64_t[]){0, features.tensor.shape[1]});
  const inb_tensor voxel_coords =
      outline(&features.tensor, coords.tensor.dtype, 2, (int64_t[]){0, coords.tensor.shape[1]});
  const inb_tensor voxel_counts = outline(&features.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[1]){0}, 1);
  BORROW_AND_CALL(loan,
                  inb_scatter_query(features.pointer, coords.pointer, &options, NULL,
                                    &loan.call.workspace_bytes),
                  inb_scatter(features.pointer, coords.pointer, &options, &reduced, &voxel_coords,
                              point_to_voxel.pointer, &voxel_counts, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_scatter_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_reduced;
  Operand point_to_voxel;
  Operand voxel_counts;
  Operand winners;
  Operand grad_features;
  inb_call call;
  inb_scatter_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&iO&O&", to_operand, &grad_reduced, to_operand,
                        &point_to_voxel, to_operand, &voxel_counts, to_operand, &winners,
                        &options.reduce, to_operand, &grad_features, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_scatter_backward(grad_reduced.pointer, point_to_voxel.pointer,
                                     voxel_counts.pointer, winners.pointer, &options,
                                     grad_features.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_group_points(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand coords;
  Operand point_to_voxel;
  Loan loan;
  inb_group_points_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&", to_operand, &coords, to_operand, &point_to_voxel, to_maker,
                        &loan)) {
    return NULL;
  }
  const inb_tensor voxel_coords =
      outline(&coords.tensor, coords.tensor.dtype, 2, (int64_t[]){0, coords.tensor.shape[1]});
  const inb_tensor voxel_counts = outline(&coords.tensor, INB_I64, 1, (int64_t[]){0});
  const inb_tensor members = outline(&coords.tensor, INB_I32, 1, (int64_t[]){0});
  const inb_tensor offsets = outline(&coords.tensor, INB_I32, 1, (int64_t[]){0});
  const inb_tensor count = host_counts((int64_t[2]){0}, 2);
  BORROW_AND_CALL(
      loan,
      inb_group_points_query(coords.pointer, &options, NULL, NULL, &loan.call.workspace_bytes),
      inb_group_points(coords.pointer, &options, &voxel_coords, point_to_voxel.pointer,
                       &voxel_counts, &members, &offsets, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_segment_reduce(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand values;
  Operand offsets;
  Operand members;
  Operand reduced;
  Loan loan;
  inb_segment_reduce_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&", to_operand, &values, to_operand, &offsets, to_operand,
                        &members, &options.reduce, to_operand, &reduced, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_segment_reduce_query(values.pointer, offsets.pointer, members.pointer,
                                           &options, &loan.call.workspace_bytes),
                  inb_segment_reduce(values.pointer, offsets.pointer, members.pointer, &options,
                                     reduced.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_segment_select(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand values;
  Operand offsets;
  Operand members;
  Operand reduced;
  Operand winners;
  Loan loan;
  inb_segment_reduce_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&O&", to_operand, &values, to_operand, &offsets,
                        to_operand, &members, &options.reduce, to_operand, &reduced, to_operand,
                        &winners, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_segment_select_query(values.pointer, offsets.pointer, members.pointer,
                                           &options, &loan.call.workspace_bytes),
                  inb_segment_select(values.pointer, offsets.pointer, members.pointer, &options,
                                     reduced.pointer, winners.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_segment_reduce_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_reduced;
  Operand offsets;
  Operand winners;
  Operand grad_values;
  Loan loan;
  inb_segment_reduce_backward_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&ilO&O&", to_operand, &grad_reduced, to_operand, &offsets,
                        to_operand, &winners, &options.reduce, &options.rows, to_operand,
                        &grad_values, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_segment_reduce_backward_query(grad_reduced.pointer, offsets.pointer, winners.pointer,
                                        &options, &loan.call.workspace_bytes),
      inb_segment_reduce_backward(grad_reduced.pointer, offsets.pointer, winners.pointer, &options,
                                  grad_values.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_voxel_coords(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand coords;
  inb_call call;
  inb_voxel_coords_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&(ddd)(dddddd)O&O&", to_operand, &points,
                        &options.voxel_size_f64[0], &options.voxel_size_f64[1],
                        &options.voxel_size_f64[2], &options.point_range_f64[0],
                        &options.point_range_f64[1], &options.point_range_f64[2],
                        &options.point_range_f64[3], &options.point_range_f64[4],
                        &options.point_range_f64[5], to_operand, &coords, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_voxel_coords(points.pointer, &options, coords.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_voxelize(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand points;
  Operand lengths;
  Operand point_to_voxel;
  Loan loan;
  inb_voxelize_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&(ddd)(dddddd)iiiO&O&", to_operand, &points, to_operand, &lengths,
                        &options.voxel_size_f64[0], &options.voxel_size_f64[1],
                        &options.voxel_size_f64[2], &options.point_range_f64[0],
                        &options.point_range_f64[1], &options.point_range_f64[2],
                        &options.point_range_f64[3], &options.point_range_f64[4],
                        &options.point_range_f64[5], &options.max_points, &options.max_voxels,
                        &options.padded, to_operand, &point_to_voxel, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor voxels = outline(&points.tensor, points.tensor.dtype, 3,
                                    (int64_t[]){0, options.max_points, points.tensor.shape[1]});
  const inb_tensor coords =
      outline(&points.tensor, INB_I32, 2, (int64_t[]){0, lengths.pointer ? 4 : 3});
  const inb_tensor voxel_counts = outline(&points.tensor, INB_I32, 1, (int64_t[]){0});
  const inb_tensor means =
      outline(&points.tensor, points.tensor.dtype, 2, (int64_t[]){0, points.tensor.shape[1]});
  const inb_tensor count = host_counts((int64_t[1]){0}, 1);
  BORROW_AND_CALL(
      loan,
      inb_voxelize_query(points.pointer, lengths.pointer, &options, NULL,
                         &loan.call.workspace_bytes),
      inb_voxelize(points.pointer, lengths.pointer, &options, !is_wanted(&loan, 0) ? NULL : &voxels,
                   &coords, &voxel_counts, !is_wanted(&loan, 3) ? NULL : &means,
                   point_to_voxel.pointer, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_deform_attention(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand values;
  Operand shapes;
  Operand starts;
  Operand locations;
  Operand weights;
  Operand out;
  inb_call call;
  inb_deform_attention_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&iO&O&", to_operand, &values, to_operand, &shapes,
                        to_operand, &starts, to_operand, &locations, to_operand, &weights,
                        &options.open_border, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_deform_attention(values.pointer, shapes.pointer, starts.pointer,
                                     locations.pointer, weights.pointer, &options, out.pointer,
                                     &call));
  Py_RETURN_NONE;
}

static PyObject* call_deform_attention_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand values;
  Operand shapes;
  Operand starts;
  Operand locations;
  Operand weights;
  Operand grad_out;
  Operand grad_values;
  Operand grad_locations;
  Operand grad_weights;
  Loan loan;
  inb_deform_attention_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&iO&O&O&O&", to_operand, &values, to_operand, &shapes,
                        to_operand, &starts, to_operand, &locations, to_operand, &weights,
                        to_operand, &grad_out, &options.open_border, to_operand, &grad_values,
                        to_operand, &grad_locations, to_operand, &grad_weights, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_deform_attention_backward_query(
                      values.pointer, shapes.pointer, starts.pointer, locations.pointer,
                      weights.pointer, grad_out.pointer, &options, &loan.call.workspace_bytes),
                  inb_deform_attention_backward(
                      values.pointer, shapes.pointer, starts.pointer, locations.pointer,
                      weights.pointer, grad_out.pointer, &options, grad_values.pointer,
                      grad_locations.pointer, grad_weights.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_carafe(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand masks;
  Operand out;
  inb_call call;
  inb_carafe_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iO&O&", to_operand, &input, to_operand, &masks,
                        &options.kernel_size, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_carafe(input.pointer, masks.pointer, &options, out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_carafe_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand masks;
  Operand grad_out;
  Operand grad_input;
  Operand grad_masks;
  inb_call call;
  inb_carafe_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&O&", to_operand, &input, to_operand, &masks, to_operand,
                        &grad_out, &options.kernel_size, to_operand, &grad_input, to_operand,
                        &grad_masks, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_carafe_backward(input.pointer, masks.pointer, grad_out.pointer, &options,
                                    grad_input.pointer, grad_masks.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_deform_conv(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand offsets;
  Operand weight;
  Operand mask;
  Operand bias;
  Operand out;
  Loan loan;
  inb_deform_conv_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&(ii)(ii)(ii)iO&O&", to_operand, &input, to_operand,
                        &offsets, to_operand, &weight, to_operand, &mask, to_operand, &bias,
                        &options.stride[0], &options.stride[1], &options.padding[0],
                        &options.padding[1], &options.dilation[0], &options.dilation[1],
                        &options.open_border, to_operand, &out, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_deform_conv_query(input.pointer, offsets.pointer, weight.pointer, mask.pointer,
                            bias.pointer, &options, &loan.call.workspace_bytes),
      inb_deform_conv(input.pointer, offsets.pointer, weight.pointer, mask.pointer, bias.pointer,
                      &options, out.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_deform_conv_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand offsets;
  Operand weight;
  Operand grad_out;
  Operand mask;
  Operand grad_input;
  Operand grad_offsets;
  Operand grad_weight;
  Operand grad_mask;
  Operand grad_bias;
  Loan loan;
  inb_deform_conv_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&(ii)(ii)(ii)iO&O&O&O&O&O&", to_operand, &input, to_operand,
                        &offsets, to_operand, &weight, to_operand, &grad_out, to_operand, &mask,
                        &options.stride[0], &options.stride[1], &options.padding[0],
                        &options.padding[1], &options.dilation[0], &options.dilation[1],
                        &options.open_border, to_operand, &grad_input, to_operand, &grad_offsets,
                        to_operand, &grad_weight, to_operand, &grad_mask, to_operand, &grad_bias,
                        to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_deform_conv_backward_query(input.pointer, offsets.pointer, weight.pointer,
                                                 grad_out.pointer, mask.pointer, &options,
                                                 &loan.call.workspace_bytes),
                  inb_deform_conv_backward(
                      input.pointer, offsets.pointer, weight.pointer, grad_out.pointer,
                      mask.pointer, &options, grad_input.pointer, grad_offsets.pointer,
                      grad_weight.pointer, grad_mask.pointer, grad_bias.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_weighted_gather(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand indices;
  Operand weights;
  Operand out;
  inb_call call;
  inb_weighted_gather_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", to_operand, &features, to_operand, &indices, to_operand,
                        &weights, to_operand, &out, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_weighted_gather(features.pointer, indices.pointer, weights.pointer, &options,
                                    out.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_weighted_gather_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_out;
  Operand indices;
  Operand weights;
  Operand grad_features;
  Loan loan;
  inb_weighted_gather_backward_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&", to_operand, &grad_out, to_operand, &indices,
                        to_operand, &weights, &options.points, to_operand, &grad_features, to_loan,
                        &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_weighted_gather_backward_query(grad_out.pointer, indices.pointer, weights.pointer,
                                         &options, &loan.call.workspace_bytes),
      inb_weighted_gather_backward(grad_out.pointer, indices.pointer, weights.pointer, &options,
                                   grad_features.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_weighted_gather_backward_weights(PyObject* Py_UNUSED(module),
                                                       PyObject* args) {
  Operand features;
  Operand indices;
  Operand grad_out;
  Operand grad_weights;
  inb_call call;
  inb_weighted_gather_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", to_operand, &features, to_operand, &indices, to_operand,
                        &grad_out, to_operand, &grad_weights, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_weighted_gather_backward_weights(
      features.pointer, indices.pointer, grad_out.pointer, &options, grad_weights.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_pool(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand boxes;
  Operand offsets;
  Operand out;
  Operand argmax;
  Loan loan;
  inb_roi_pool_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iiidii(ii)diiO&O&O&", to_operand, &input, to_operand, &boxes,
                        to_operand, &offsets, &options.pooled_height, &options.pooled_width,
                        &options.mode, &options.spatial_scale, &options.bins,
                        &options.sampling_ratio, &options.groups[0], &options.groups[1],
                        &options.offset_scale, &options.rotation, &options.quirks, to_operand, &out,
                        to_operand, &argmax, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_roi_pool_query(input.pointer, boxes.pointer, offsets.pointer, &options,
                                     &loan.call.workspace_bytes),
                  inb_roi_pool(input.pointer, boxes.pointer, offsets.pointer, &options, out.pointer,
                               argmax.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_pool_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_out;
  Operand boxes;
  Operand offsets;
  Operand argmax;
  Operand grad_input;
  Loan loan;
  inb_roi_pool_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(
          args, "O&O&O&O&idii(ii)diiO&O&", to_operand, &grad_out, to_operand, &boxes, to_operand,
          &offsets, to_operand, &argmax, &options.mode, &options.spatial_scale, &options.bins,
          &options.sampling_ratio, &options.groups[0], &options.groups[1], &options.offset_scale,
          &options.rotation, &options.quirks, to_operand, &grad_input, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_roi_pool_backward_query(grad_out.pointer, boxes.pointer, offsets.pointer,
                                              argmax.pointer, &options, &loan.call.workspace_bytes),
                  inb_roi_pool_backward(grad_out.pointer, boxes.pointer, offsets.pointer,
                                        argmax.pointer, &options, grad_input.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_roi_pool_backward_offsets(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand input;
  Operand boxes;
  Operand offsets;
  Operand grad_out;
  Operand grad_offsets;
  Loan loan;
  inb_roi_pool_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(
          args, "O&O&O&O&idii(ii)diiO&O&", to_operand, &input, to_operand, &boxes, to_operand,
          &offsets, to_operand, &grad_out, &options.mode, &options.spatial_scale, &options.bins,
          &options.sampling_ratio, &options.groups[0], &options.groups[1], &options.offset_scale,
          &options.rotation, &options.quirks, to_operand, &grad_offsets, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_roi_pool_backward_offsets_query(input.pointer, boxes.pointer, offsets.pointer,
                                          grad_out.pointer, &options, &loan.call.workspace_bytes),
      inb_roi_pool_backward_offsets(input.pointer, boxes.pointer, offsets.pointer, grad_out.pointer,
                                    &options, grad_offsets.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_cells(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand cells;
  Loan loan;
  inb_sparse_window_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(
          args, "O&i(iiii)(iiii)(iiii)(iiii)(iiii)(iiii)iO&", to_operand, &cells, &options.batch,
          &options.grid[0], &options.grid[1], &options.grid[2], &options.grid[3],
          &options.new_grid[0], &options.new_grid[1], &options.new_grid[2], &options.new_grid[3],
          &options.kernel[0], &options.kernel[1], &options.kernel[2], &options.kernel[3],
          &options.stride[0], &options.stride[1], &options.stride[2], &options.stride[3],
          &options.padding[0], &options.padding[1], &options.padding[2], &options.padding[3],
          &options.dilation[0], &options.dilation[1], &options.dilation[2], &options.dilation[3],
          &options.transposed, to_maker, &loan)) {
    return NULL;
  }
  const inb_tensor new_cells =
      outline(&cells.tensor, cells.tensor.dtype, 2, (int64_t[]){0, cells.tensor.shape[1] - 1 + 1});
  const inb_tensor count = host_counts((int64_t[1]){0}, 1);
  BORROW_AND_CALL(loan,
                  inb_sparse_cells_query(cells.pointer, &options, NULL, &loan.call.workspace_bytes),
                  inb_sparse_cells(cells.pointer, &options, &new_cells, &count, &loan.call));
  return loan.outputs;
}

static PyObject* call_sparse_cells_padded(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand cells;
  Operand new_cells;
  Operand found;
  Loan loan;
  inb_sparse_cells_padded_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(
          args, "O&i(iiii)(iiii)(iiii)(iiii)(iiii)(iiii)iiO&O&O&", to_operand, &cells,
          &options.batch, &options.grid[0], &options.grid[1], &options.grid[2], &options.grid[3],
          &options.new_grid[0], &options.new_grid[1], &options.new_grid[2], &options.new_grid[3],
          &options.kernel[0], &options.kernel[1], &options.kernel[2], &options.kernel[3],
          &options.stride[0], &options.stride[1], &options.stride[2], &options.stride[3],
          &options.padding[0], &options.padding[1], &options.padding[2], &options.padding[3],
          &options.dilation[0], &options.dilation[1], &options.dilation[2], &options.dilation[3],
          &options.transposed, &options.capacity, to_operand, &new_cells, to_operand, &found,
          to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan, inb_sparse_cells_padded_query(cells.pointer, &options, &loan.call.workspace_bytes),
      inb_sparse_cells_padded(cells.pointer, &options, new_cells.pointer, found.pointer,
                              &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_conv(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand weight;
  Operand links;
  Operand order;
  Operand scale;
  Operand bias;
  Operand residual;
  Operand out;
  Loan loan;
  inb_sparse_conv_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&iiO&O&", to_operand, &features, to_operand, &weight,
                        to_operand, &links, to_operand, &order, to_operand, &scale, to_operand,
                        &bias, to_operand, &residual, &options.mirrored, &options.relu, to_operand,
                        &out, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_sparse_conv_query(features.pointer, weight.pointer, links.pointer, order.pointer,
                            scale.pointer, bias.pointer, residual.pointer, &options,
                            &loan.call.workspace_bytes),
      inb_sparse_conv(features.pointer, weight.pointer, links.pointer, order.pointer, scale.pointer,
                      bias.pointer, residual.pointer, &options, out.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_conv_batch_norm(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand weight;
  Operand links;
  Operand order;
  Operand mean;
  Operand variance;
  Operand scale;
  Operand bias;
  Operand residual;
  Operand out;
  Loan loan;
  inb_sparse_conv_batch_norm_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&O&O&idO&O&", to_operand, &features, to_operand,
                        &weight, to_operand, &links, to_operand, &order, to_operand, &mean,
                        to_operand, &variance, to_operand, &scale, to_operand, &bias, to_operand,
                        &residual, &options.relu, &options.epsilon, to_operand, &out, to_loan,
                        &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_sparse_conv_batch_norm_query(features.pointer, weight.pointer, links.pointer,
                                       order.pointer, mean.pointer, variance.pointer, scale.pointer,
                                       bias.pointer, residual.pointer, &options,
                                       &loan.call.workspace_bytes),
      inb_sparse_conv_batch_norm(features.pointer, weight.pointer, links.pointer, order.pointer,
                                 mean.pointer, variance.pointer, scale.pointer, bias.pointer,
                                 residual.pointer, &options, out.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_conv_backward_weight(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand links;
  Operand grad_out;
  Operand grad_weight;
  Loan loan;
  inb_sparse_conv_backward_weight_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&iO&O&", to_operand, &features, to_operand, &links, to_operand,
                        &grad_out, &options.mirrored, to_operand, &grad_weight, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_sparse_conv_backward_weight_query(features.pointer, links.pointer, grad_out.pointer,
                                            &options, &loan.call.workspace_bytes),
      inb_sparse_conv_backward_weight(features.pointer, links.pointer, grad_out.pointer, &options,
                                      grad_weight.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_to_dense(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand cells;
  Operand dense;
  Loan loan;
  inb_sparse_dense_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&i(iiii)O&O&", to_operand, &features, to_operand, &cells,
                        &options.batch, &options.grid[0], &options.grid[1], &options.grid[2],
                        &options.grid[3], to_operand, &dense, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_sparse_to_dense_query(features.pointer, cells.pointer, &options,
                                &loan.call.workspace_bytes),
      inb_sparse_to_dense(features.pointer, cells.pointer, &options, dense.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_from_dense(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand dense;
  Operand cells;
  Operand features;
  Loan loan;
  inb_sparse_dense_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&i(iiii)O&O&", to_operand, &dense, to_operand, &cells,
                        &options.batch, &options.grid[0], &options.grid[1], &options.grid[2],
                        &options.grid[3], to_operand, &features, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan,
      inb_sparse_from_dense_query(dense.pointer, cells.pointer, &options,
                                  &loan.call.workspace_bytes),
      inb_sparse_from_dense(dense.pointer, cells.pointer, &options, features.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_links(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand cells;
  Operand new_cells;
  Operand links;
  Operand order;
  Loan loan;
  inb_sparse_window_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(
          args, "O&O&i(iiii)(iiii)(iiii)(iiii)(iiii)(iiii)iO&O&O&", to_operand, &cells, to_operand,
          &new_cells, &options.batch, &options.grid[0], &options.grid[1], &options.grid[2],
          &options.grid[3], &options.new_grid[0], &options.new_grid[1], &options.new_grid[2],
          &options.new_grid[3], &options.kernel[0], &options.kernel[1], &options.kernel[2],
          &options.kernel[3], &options.stride[0], &options.stride[1], &options.stride[2],
          &options.stride[3], &options.padding[0], &options.padding[1], &options.padding[2],
          &options.padding[3], &options.dilation[0], &options.dilation[1], &options.dilation[2],
          &options.dilation[3], &options.transposed, to_operand, &links, to_operand, &order,
          to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(loan,
                  inb_sparse_links_query(cells.pointer, new_cells.pointer, &options,
                                         &loan.call.workspace_bytes),
                  inb_sparse_links(cells.pointer, new_cells.pointer, &options, links.pointer,
                                   order.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_submanifold_links(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand cells;
  Operand links;
  Operand order;
  Loan loan;
  inb_submanifold_links_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&i(iiii)(iiii)(iiii)O&O&O&", to_operand, &cells, &options.batch,
                        &options.grid[0], &options.grid[1], &options.grid[2], &options.grid[3],
                        &options.kernel[0], &options.kernel[1], &options.kernel[2],
                        &options.kernel[3], &options.dilation[0], &options.dilation[1],
                        &options.dilation[2], &options.dilation[3], to_operand, &links, to_operand,
                        &order, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan, inb_submanifold_links_query(cells.pointer, &options, &loan.call.workspace_bytes),
      inb_submanifold_links(cells.pointer, &options, links.pointer, order.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_reverse_links(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand links;
  Operand reverse;
  Operand order;
  Loan loan;
  inb_reverse_links_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&iO&O&O&", to_operand, &links, &options.rows, to_operand, &reverse,
                        to_operand, &order, to_loan, &loan)) {
    return NULL;
  }
  BORROW_AND_CALL(
      loan, inb_reverse_links_query(links.pointer, &options, &loan.call.workspace_bytes),
      inb_reverse_links(links.pointer, &options, reverse.pointer, order.pointer, &loan.call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_pool(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand features;
  Operand links;
  Operand out;
  Operand winners;
  Operand counts;
  inb_call call;
  inb_sparse_pool_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&iO&O&O&O&", to_operand, &features, to_operand, &links,
                        &options.reduce, to_operand, &out, to_operand, &winners, to_operand,
                        &counts, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_sparse_pool(features.pointer, links.pointer, &options, out.pointer,
                                winners.pointer, counts.pointer, &call));
  Py_RETURN_NONE;
}

static PyObject* call_sparse_pool_backward(PyObject* Py_UNUSED(module), PyObject* args) {
  Operand grad_out;
  Operand reverse;
  Operand winners;
  Operand counts;
  Operand grad_features;
  inb_call call;
  inb_sparse_pool_options options = {.size = sizeof options};
  if (!PyArg_ParseTuple(args, "O&O&O&O&iO&O&", to_operand, &grad_out, to_operand, &reverse,
                        to_operand, &winners, to_operand, &counts, &options.reduce, to_operand,
                        &grad_features, to_call, &call)) {
    return NULL;
  }
  CALL_OR_RAISE(inb_sparse_pool_backward(grad_out.pointer, reverse.pointer, winners.pointer,
                                         counts.pointer, &options, grad_features.pointer, &call));
  Py_RETURN_NONE;
}

PyMethodDef operator_methods[] = {
    {"list_points_in_boxes", call_list_points_in_boxes, METH_VARARGS, NULL},
    {"pool_points_in_boxes", call_pool_points_in_boxes, METH_VARARGS, NULL},
    {"pool_points_in_boxes_backward", call_pool_points_in_boxes_backward, METH_VARARGS, NULL},
    {"box_iou", call_box_iou, METH_VARARGS, NULL},
    {"box_iou_rotated", call_box_iou_rotated, METH_VARARGS, NULL},
    {"box_iou_3d", call_box_iou_3d, METH_VARARGS, NULL},
    {"box_iou_rotated_backward", call_box_iou_rotated_backward, METH_VARARGS, NULL},
    {"box_iou_3d_backward", call_box_iou_3d_backward, METH_VARARGS, NULL},
    {"sigmoid_focal_loss", call_sigmoid_focal_loss, METH_VARARGS, NULL},
    {"sigmoid_focal_loss_backward", call_sigmoid_focal_loss_backward, METH_VARARGS, NULL},
    {"nms", call_nms, METH_VARARGS, NULL},
    {"nms_batch", call_nms_batch, METH_VARARGS, NULL},
    {"nms_match", call_nms_match, METH_VARARGS, NULL},
    {"points_in_boxes", call_points_in_boxes, METH_VARARGS, NULL},
    {"roi_align", call_roi_align, METH_VARARGS, NULL},
    {"roi_align_backward", call_roi_align_backward, METH_VARARGS, NULL},
    {"roi_align_pyramid", call_roi_align_pyramid, METH_VARARGS, NULL},
    {"roi_align_level_backward", call_roi_align_level_backward, METH_VARARGS, NULL},
    {"soft_nms", call_soft_nms, METH_VARARGS, NULL},
    {"convert", call_convert, METH_VARARGS, NULL},
    {"letterbox", call_letterbox, METH_VARARGS, NULL},
    {"resize", call_resize, METH_VARARGS, NULL},
    {"pyramid", call_pyramid, METH_VARARGS, NULL},
    {"warp", call_warp, METH_VARARGS, NULL},
    {"remap", call_remap, METH_VARARGS, NULL},
    {"warp_maps", call_warp_maps, METH_VARARGS, NULL},
    {"aggregate", call_aggregate, METH_VARARGS, NULL},
    {"aggregate_lists", call_aggregate_lists, METH_VARARGS, NULL},
    {"cluster", call_cluster, METH_VARARGS, NULL},
    {"cluster_lists", call_cluster_lists, METH_VARARGS, NULL},
    {"furthest_points", call_furthest_points, METH_VARARGS, NULL},
    {"furthest_points_by_matrix", call_furthest_points_by_matrix, METH_VARARGS, NULL},
    {"neighbors", call_neighbors, METH_VARARGS, NULL},
    {"query_points", call_query_points, METH_VARARGS, NULL},
    {"query_voxels", call_query_voxels, METH_VARARGS, NULL},
    {"scatter", call_scatter, METH_VARARGS, NULL},
    {"scatter_backward", call_scatter_backward, METH_VARARGS, NULL},
    {"group_points", call_group_points, METH_VARARGS, NULL},
    {"segment_reduce", call_segment_reduce, METH_VARARGS, NULL},
    {"segment_select", call_segment_select, METH_VARARGS, NULL},
    {"segment_reduce_backward", call_segment_reduce_backward, METH_VARARGS, NULL},
    {"voxel_coords", call_voxel_coords, METH_VARARGS, NULL},
    {"voxelize", call_voxelize, METH_VARARGS, NULL},
    {"deform_attention", call_deform_attention, METH_VARARGS, NULL},
    {"deform_attention_backward", call_deform_attention_backward, METH_VARARGS, NULL},
    {"carafe", call_carafe, METH_VARARGS, NULL},
    {"carafe_backward", call_carafe_backward, METH_VARARGS, NULL},
    {"deform_conv", call_deform_conv, METH_VARARGS, NULL},
    {"deform_conv_backward", call_deform_conv_backward, METH_VARARGS, NULL},
    {"weighted_gather", call_weighted_gather, METH_VARARGS, NULL},
    {"weighted_gather_backward", call_weighted_gather_backward, METH_VARARGS, NULL},
    {"weighted_gather_backward_weights", call_weighted_gather_backward_weights, METH_VARARGS, NULL},
    {"roi_pool", call_roi_pool, METH_VARARGS, NULL},
    {"roi_pool_backward", call_roi_pool_backward, METH_VARARGS, NULL},
    {"roi_pool_backward_offsets", call_roi_pool_backward_offsets, METH_VARARGS, NULL},
    {"sparse_cells", call_sparse_cells, METH_VARARGS, NULL},
    {"sparse_cells_padded", call_sparse_cells_padded, METH_VARARGS, NULL},
    {"sparse_conv", call_sparse_conv, METH_VARARGS, NULL},
    {"sparse_conv_batch_norm", call_sparse_conv_batch_norm, METH_VARARGS, NULL},
    {"sparse_conv_backward_weight", call_sparse_conv_backward_weight, METH_VARARGS, NULL},
    {"sparse_to_dense", call_sparse_to_dense, METH_VARARGS, NULL},
    {"sparse_from_dense", call_sparse_from_dense, METH_VARARGS, NULL},
    {"sparse_links", call_sparse_links, METH_VARARGS, NULL},
    {"submanifold_links", call_submanifold_links, METH_VARARGS, NULL},
    {"reverse_links", call_reverse_links, METH_VARARGS, NULL},
    {"sparse_pool", call_sparse_pool, METH_VARARGS, NULL},
    {"sparse_pool_backward", call_sparse_pool_backward, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
