// The operators of inbounds.hpp.
// Generated from the operators' declarations by `make generate`. Do not edit.
#pragma once

#include <inbounds/calling.hpp>

namespace inbounds {

inline void list_points_in_boxes(const View& points, const View& boxes,
                                 inb_list_points_in_boxes_options options, const View& indices,
                                 const View& counts, const Call& call = {}) {
  detail::run(inb_list_points_in_boxes, points, boxes, options, indices, counts, call);
}

inline void pool_points_in_boxes(const View& points, const View& boxes, const View& features,
                                 inb_pool_points_in_boxes_options options, const View& out,
                                 const View& tallies, const View& winners = {},
                                 const Call& call = {}) {
  detail::run(inb_pool_points_in_boxes, points, boxes, features, options, out, tallies, winners,
              call);
}

inline Needs pool_points_in_boxes_query(const View& points, const View& boxes, const View& features,
                                        inb_pool_points_in_boxes_options options) {
  return detail::query<0>(inb_pool_points_in_boxes_query, points, boxes, features, options);
}

inline void pool_points_in_boxes_backward(const View& points, const View& boxes,
                                          const View& grad_out, const View& tallies,
                                          const View& winners,
                                          inb_pool_points_in_boxes_backward_options options,
                                          const View& grad_features, const Call& call = {}) {
  detail::run(inb_pool_points_in_boxes_backward, points, boxes, grad_out, tallies, winners, options,
              grad_features, call);
}

inline void box_iou(const View& a, const View& b, inb_box_iou_options options, const View& out,
                    const Call& call = {}) {
  detail::run(inb_box_iou, a, b, options, out, call);
}

inline void box_iou_rotated(const View& a, const View& b, inb_box_iou_rotated_options options,
                            const View& out, const Call& call = {}) {
  detail::run(inb_box_iou_rotated, a, b, options, out, call);
}

inline void box_iou_3d(const View& a, const View& b, inb_box_iou_3d_options options,
                       const View& out, const Call& call = {}) {
  detail::run(inb_box_iou_3d, a, b, options, out, call);
}

inline void box_iou_rotated_backward(const View& a, const View& b, const View& grad_out,
                                     inb_box_iou_rotated_options options, const View& grad_a,
                                     const View& grad_b = {}, const Call& call = {}) {
  detail::run(inb_box_iou_rotated_backward, a, b, grad_out, options, grad_a, grad_b, call);
}

inline void box_iou_3d_backward(const View& a, const View& b, const View& grad_out,
                                inb_box_iou_3d_options options, const View& grad_a,
                                const View& grad_b = {}, const Call& call = {}) {
  detail::run(inb_box_iou_3d_backward, a, b, grad_out, options, grad_a, grad_b, call);
}

inline void sigmoid_focal_loss(const View& logits, const View& targets, const View& weight,
                               inb_sigmoid_focal_loss_options options, const View& loss,
                               const Call& call = {}) {
  detail::run(inb_sigmoid_focal_loss, logits, targets, weight, options, loss, call);
}

inline void sigmoid_focal_loss_backward(const View& logits, const View& targets, const View& weight,
                                        const View& grad_loss,
                                        inb_sigmoid_focal_loss_options options,
                                        const View& grad_logits, const Call& call = {}) {
  detail::run(inb_sigmoid_focal_loss_backward, logits, targets, weight, grad_loss, options,
              grad_logits, call);
}

inline void nms(const View& boxes, const View& scores, const View& groups, inb_nms_options options,
                const View& keep, const View& count, const Call& call) {
  detail::run(inb_nms, boxes, scores, groups, options, keep, count, call);
}

inline std::int64_t nms(const View& boxes, const View& scores, const View& groups,
                        inb_nms_options options, const View& keep, const Call& call = {}) {
  return detail::count<1>(inb_nms, call, boxes, scores, groups, options, keep)[0];
}

inline Needs nms_query(const View& boxes, const View& scores, const View& groups,
                       inb_nms_options options) {
  return detail::query<1>(inb_nms_query, boxes, scores, groups, options);
}

inline void nms_batch(const View& boxes, const View& scores, const View& groups,
                      const View& lengths, inb_nms_options options, const View& keep,
                      const View& counts, const Call& call = {}) {
  detail::run(inb_nms_batch, boxes, scores, groups, lengths, options, keep, counts, call);
}

inline Needs nms_batch_query(const View& boxes, const View& scores, const View& groups,
                             const View& lengths, inb_nms_options options) {
  return detail::query<0>(inb_nms_batch_query, boxes, scores, groups, lengths, options);
}

inline void nms_match(const View& boxes, const View& scores, const View& groups,
                      inb_nms_match_options options, const View& leaders, const Call& call = {}) {
  detail::run(inb_nms_match, boxes, scores, groups, options, leaders, call);
}

inline Needs nms_match_query(const View& boxes, const View& scores, const View& groups,
                             inb_nms_match_options options) {
  return detail::query<0>(inb_nms_match_query, boxes, scores, groups, options);
}

inline void points_in_boxes(const View& points, const View& boxes,
                            inb_points_in_boxes_options options, const View& first,
                            const View& flags = {}, const Call& call = {}) {
  detail::run(inb_points_in_boxes, points, boxes, options, first, flags, call);
}

inline void roi_align(const View& input, const View& boxes, inb_roi_align_options options,
                      const View& out, const Call& call = {}) {
  detail::run(inb_roi_align, input, boxes, options, out, call);
}

inline void roi_align_backward(const View& grad_out, const View& boxes,
                               inb_roi_align_options options, const View& grad_input,
                               const Call& call = {}) {
  detail::run(inb_roi_align_backward, grad_out, boxes, options, grad_input, call);
}

inline Needs roi_align_backward_query(const View& grad_out, const View& boxes,
                                      inb_roi_align_options options) {
  return detail::query<0>(inb_roi_align_backward_query, grad_out, boxes, options);
}

inline void roi_align_pyramid(const std::vector<View>& maps, const View& boxes, const View& levels,
                              inb_roi_align_pyramid_options options, const View& out,
                              const View& chosen, const Call& call = {}) {
  options.descriptors = detail::length_of(maps);
  detail::run(inb_roi_align_pyramid, maps, boxes, levels, options, out, chosen, call);
}

inline void roi_align_level_backward(const View& grad_out, const View& boxes, const View& chosen,
                                     inb_roi_align_level_backward_options options,
                                     const View& grad_input, const Call& call = {}) {
  detail::run(inb_roi_align_level_backward, grad_out, boxes, chosen, options, grad_input, call);
}

inline Needs roi_align_level_backward_query(const View& grad_out, const View& boxes,
                                            const View& chosen,
                                            inb_roi_align_level_backward_options options) {
  return detail::query<0>(inb_roi_align_level_backward_query, grad_out, boxes, chosen, options);
}

inline void soft_nms(const View& boxes, const View& scores, const View& groups,
                     inb_soft_nms_options options, const View& keep, const View& decayed,
                     const View& count, const Call& call) {
  detail::run(inb_soft_nms, boxes, scores, groups, options, keep, decayed, count, call);
}

inline std::int64_t soft_nms(const View& boxes, const View& scores, const View& groups,
                             inb_soft_nms_options options, const View& keep, const View& decayed,
                             const Call& call = {}) {
  return detail::count<1>(inb_soft_nms, call, boxes, scores, groups, options, keep, decayed)[0];
}

inline Needs soft_nms_query(const View& boxes, const View& scores, const View& groups,
                            inb_soft_nms_options options) {
  return detail::query<1>(inb_soft_nms_query, boxes, scores, groups, options);
}

inline void convert(const View& source, const View& mask, inb_convert_options options,
                    const View& out, const Call& call = {}) {
  detail::run(inb_convert, source, mask, options, out, call);
}

inline void letterbox(const std::vector<View>& images, inb_letterbox_options options,
                      const View& out, const View& placements = {}, const Call& call = {}) {
  options.descriptors = detail::length_of(images);
  detail::run(inb_letterbox, images, options, out, placements, call);
}

inline void resize(const View& image, inb_resize_options options, const View& out,
                   const Call& call = {}) {
  detail::run(inb_resize, image, options, out, call);
}

inline void pyramid(const View& image, inb_pyramid_options options, const View& out,
                    const Call& call = {}) {
  detail::run(inb_pyramid, image, options, out, call);
}

inline void warp(const View& image, const View& matrices, const View& fills,
                 inb_warp_options options, const View& out, const Call& call = {}) {
  detail::run(inb_warp, image, matrices, fills, options, out, call);
}

inline void remap(const View& image, const View& map_x, const View& map_y, const View& fills,
                  inb_remap_options options, const View& out, const Call& call = {}) {
  detail::run(inb_remap, image, map_x, map_y, fills, options, out, call);
}

inline void warp_maps(const View& matrices, inb_warp_options options, const View& map_x,
                      const View& map_y, const Call& call = {}) {
  detail::run(inb_warp_maps, matrices, options, map_x, map_y, call);
}

inline void aggregate(const View& xyz, const View& labels, const View& scenes,
                      const View& class_sizes, const View& class_radii,
                      inb_aggregate_options options, const View& members, const View& offsets,
                      const View& count, const Call& call) {
  detail::run(inb_aggregate, xyz, labels, scenes, class_sizes, class_radii, options, members,
              offsets, count, call);
}

inline Counts aggregate(const View& xyz, const View& labels, const View& scenes,
                        const View& class_sizes, const View& class_radii,
                        inb_aggregate_options options, const View& members, const View& offsets,
                        const Call& call = {}) {
  return detail::count<2>(inb_aggregate, call, xyz, labels, scenes, class_sizes, class_radii,
                          options, members, offsets);
}

inline Needs aggregate_query(const View& xyz, const View& labels, const View& scenes,
                             const View& class_sizes, const View& class_radii,
                             inb_aggregate_options options) {
  return detail::query<2>(inb_aggregate_query, xyz, labels, scenes, class_sizes, class_radii,
                          options);
}

inline void aggregate_lists(const View& xyz, const View& labels, const View& scenes,
                            const View& spans, const View& neighbors, const View& class_sizes,
                            const View& class_radii, inb_aggregate_options options,
                            const View& members, const View& offsets, const View& count,
                            const Call& call) {
  detail::run(inb_aggregate_lists, xyz, labels, scenes, spans, neighbors, class_sizes, class_radii,
              options, members, offsets, count, call);
}

inline Counts aggregate_lists(const View& xyz, const View& labels, const View& scenes,
                              const View& spans, const View& neighbors, const View& class_sizes,
                              const View& class_radii, inb_aggregate_options options,
                              const View& members, const View& offsets, const Call& call = {}) {
  return detail::count<2>(inb_aggregate_lists, call, xyz, labels, scenes, spans, neighbors,
                          class_sizes, class_radii, options, members, offsets);
}

inline Needs aggregate_lists_query(const View& xyz, const View& labels, const View& scenes,
                                   const View& spans, const View& neighbors,
                                   const View& class_sizes, const View& class_radii,
                                   inb_aggregate_options options) {
  return detail::query<2>(inb_aggregate_lists_query, xyz, labels, scenes, spans, neighbors,
                          class_sizes, class_radii, options);
}

inline void cluster(const View& xyz, const View& labels, const View& scenes,
                    inb_cluster_options options, const View& members, const View& offsets,
                    const View& count, const Call& call) {
  detail::run(inb_cluster, xyz, labels, scenes, options, members, offsets, count, call);
}

inline Counts cluster(const View& xyz, const View& labels, const View& scenes,
                      inb_cluster_options options, const View& members, const View& offsets,
                      const Call& call = {}) {
  return detail::count<2>(inb_cluster, call, xyz, labels, scenes, options, members, offsets);
}

inline Needs cluster_query(const View& xyz, const View& labels, const View& scenes,
                           inb_cluster_options options) {
  return detail::query<2>(inb_cluster_query, xyz, labels, scenes, options);
}

inline void cluster_lists(const View& spans, const View& neighbors, const View& labels,
                          inb_cluster_options options, const View& members, const View& offsets,
                          const View& count, const Call& call) {
  detail::run(inb_cluster_lists, spans, neighbors, labels, options, members, offsets, count, call);
}

inline Counts cluster_lists(const View& spans, const View& neighbors, const View& labels,
                            inb_cluster_options options, const View& members, const View& offsets,
                            const Call& call = {}) {
  return detail::count<2>(inb_cluster_lists, call, spans, neighbors, labels, options, members,
                          offsets);
}

inline Needs cluster_lists_query(const View& spans, const View& neighbors, const View& labels,
                                 inb_cluster_options options) {
  return detail::query<2>(inb_cluster_lists_query, spans, neighbors, labels, options);
}

inline void furthest_points(const View& points, const View& lengths, const View& counts,
                            inb_furthest_points_options options, const View& indices,
                            const Call& call = {}) {
  detail::run(inb_furthest_points, points, lengths, counts, options, indices, call);
}

inline Needs furthest_points_query(const View& points, const View& lengths, const View& counts,
                                   inb_furthest_points_options options) {
  return detail::query<0>(inb_furthest_points_query, points, lengths, counts, options);
}

inline void furthest_points_by_matrix(const View& distances, inb_furthest_points_options options,
                                      const View& indices, const Call& call = {}) {
  detail::run(inb_furthest_points_by_matrix, distances, options, indices, call);
}

inline Needs furthest_points_by_matrix_query(const View& distances,
                                             inb_furthest_points_options options) {
  return detail::query<0>(inb_furthest_points_by_matrix_query, distances, options);
}

inline void neighbors(const View& xyz, const View& scenes, inb_neighbors_options options,
                      const View& spans, const View& neighbors, const View& count,
                      const Call& call) {
  detail::run(inb_neighbors, xyz, scenes, options, spans, neighbors, count, call);
}

inline std::int64_t neighbors(const View& xyz, const View& scenes, inb_neighbors_options options,
                              const View& spans, const View& neighbors, const Call& call = {}) {
  return detail::count<1>(inb_neighbors, call, xyz, scenes, options, spans, neighbors)[0];
}

inline Needs neighbors_query(const View& xyz, const View& scenes, inb_neighbors_options options) {
  return detail::query<0>(inb_neighbors_query, xyz, scenes, options);
}

inline void query_points(const View& points, const View& queries, const View& lengths,
                         const View& query_lengths, inb_query_points_options options,
                         const View& indices, const View& distances = {}, const Call& call = {}) {
  detail::run(inb_query_points, points, queries, lengths, query_lengths, options, indices,
              distances, call);
}

inline Needs query_points_query(const View& points, const View& queries, const View& lengths,
                                const View& query_lengths, inb_query_points_options options) {
  return detail::query<0>(inb_query_points_query, points, queries, lengths, query_lengths, options);
}

inline void query_voxels(const View& points, const View& queries, const View& cells,
                         const View& table, inb_query_voxels_options options, const View& indices,
                         const Call& call = {}) {
  detail::run(inb_query_voxels, points, queries, cells, table, options, indices, call);
}

inline void scatter(const View& features, const View& coords, inb_scatter_options options,
                    const View& reduced, const View& voxel_coords, const View& point_to_voxel,
                    const View& voxel_counts, const View& count, const Call& call) {
  detail::run(inb_scatter, features, coords, options, reduced, voxel_coords, point_to_voxel,
              voxel_counts, count, call);
}

inline std::int64_t scatter(const View& features, const View& coords, inb_scatter_options options,
                            const View& reduced, const View& voxel_coords,
                            const View& point_to_voxel, const View& voxel_counts,
                            const Call& call = {}) {
  return detail::count<1>(inb_scatter, call, features, coords, options, reduced, voxel_coords,
                          point_to_voxel, voxel_counts)[0];
}

inline Needs scatter_query(const View& features, const View& coords, inb_scatter_options options) {
  return detail::query<1>(inb_scatter_query, features, coords, options);
}

inline void scatter_backward(const View& grad_reduced, const View& point_to_voxel,
                             const View& voxel_counts, const View& winners,
                             inb_scatter_options options, const View& grad_features,
                             const Call& call = {}) {
  detail::run(inb_scatter_backward, grad_reduced, point_to_voxel, voxel_counts, winners, options,
              grad_features, call);
}

inline void group_points(const View& coords, inb_group_points_options options,
                         const View& voxel_coords, const View& point_to_voxel,
                         const View& voxel_counts, const View& members, const View& offsets,
                         const View& count, const Call& call) {
  detail::run(inb_group_points, coords, options, voxel_coords, point_to_voxel, voxel_counts,
              members, offsets, count, call);
}

inline Counts group_points(const View& coords, inb_group_points_options options,
                           const View& voxel_coords, const View& point_to_voxel,
                           const View& voxel_counts, const View& members, const View& offsets,
                           const Call& call = {}) {
  return detail::count<2>(inb_group_points, call, coords, options, voxel_coords, point_to_voxel,
                          voxel_counts, members, offsets);
}

inline Needs group_points_query(const View& coords, inb_group_points_options options) {
  return detail::query<2>(inb_group_points_query, coords, options);
}

inline void segment_reduce(const View& values, const View& offsets, const View& members,
                           inb_segment_reduce_options options, const View& reduced,
                           const Call& call = {}) {
  detail::run(inb_segment_reduce, values, offsets, members, options, reduced, call);
}

inline Needs segment_reduce_query(const View& values, const View& offsets, const View& members,
                                  inb_segment_reduce_options options) {
  return detail::query<0>(inb_segment_reduce_query, values, offsets, members, options);
}

inline void segment_select(const View& values, const View& offsets, const View& members,
                           inb_segment_reduce_options options, const View& reduced,
                           const View& winners, const Call& call = {}) {
  detail::run(inb_segment_select, values, offsets, members, options, reduced, winners, call);
}

inline Needs segment_select_query(const View& values, const View& offsets, const View& members,
                                  inb_segment_reduce_options options) {
  return detail::query<0>(inb_segment_select_query, values, offsets, members, options);
}

inline void segment_reduce_backward(const View& grad_reduced, const View& offsets,
                                    const View& winners,
                                    inb_segment_reduce_backward_options options,
                                    const View& grad_values, const Call& call = {}) {
  detail::run(inb_segment_reduce_backward, grad_reduced, offsets, winners, options, grad_values,
              call);
}

inline Needs segment_reduce_backward_query(const View& grad_reduced, const View& offsets,
                                           const View& winners,
                                           inb_segment_reduce_backward_options options) {
  return detail::query<0>(inb_segment_reduce_backward_query, grad_reduced, offsets, winners,
                          options);
}

inline void voxel_coords(const View& points, inb_voxel_coords_options options, const View& coords,
                         const Call& call = {}) {
  detail::run(inb_voxel_coords, points, options, coords, call);
}

inline void voxelize(const View& points, const View& lengths, inb_voxelize_options options,
                     const View& voxels, const View& coords, const View& voxel_counts,
                     const View& means, const View& point_to_voxel, const View& count,
                     const Call& call) {
  detail::run(inb_voxelize, points, lengths, options, voxels, coords, voxel_counts, means,
              point_to_voxel, count, call);
}

inline std::int64_t voxelize(const View& points, const View& lengths, inb_voxelize_options options,
                             const View& voxels, const View& coords, const View& voxel_counts,
                             const View& means, const View& point_to_voxel, const Call& call = {}) {
  return detail::count<1>(inb_voxelize, call, points, lengths, options, voxels, coords,
                          voxel_counts, means, point_to_voxel)[0];
}

inline Needs voxelize_query(const View& points, const View& lengths, inb_voxelize_options options) {
  return detail::query<1>(inb_voxelize_query, points, lengths, options);
}

inline void deform_attention(const View& values, const View& shapes, const View& starts,
                             const View& locations, const View& weights,
                             inb_deform_attention_options options, const View& out,
                             const Call& call = {}) {
  detail::run(inb_deform_attention, values, shapes, starts, locations, weights, options, out, call);
}

inline void deform_attention_backward(const View& values, const View& shapes, const View& starts,
                                      const View& locations, const View& weights,
                                      const View& grad_out, inb_deform_attention_options options,
                                      const View& grad_values, const View& grad_locations,
                                      const View& grad_weights = {}, const Call& call = {}) {
  detail::run(inb_deform_attention_backward, values, shapes, starts, locations, weights, grad_out,
              options, grad_values, grad_locations, grad_weights, call);
}

inline Needs deform_attention_backward_query(const View& values, const View& shapes,
                                             const View& starts, const View& locations,
                                             const View& weights, const View& grad_out,
                                             inb_deform_attention_options options) {
  return detail::query<0>(inb_deform_attention_backward_query, values, shapes, starts, locations,
                          weights, grad_out, options);
}

inline void carafe(const View& input, const View& masks, inb_carafe_options options,
                   const View& out, const Call& call = {}) {
  detail::run(inb_carafe, input, masks, options, out, call);
}

inline void carafe_backward(const View& input, const View& masks, const View& grad_out,
                            inb_carafe_options options, const View& grad_input,
                            const View& grad_masks = {}, const Call& call = {}) {
  detail::run(inb_carafe_backward, input, masks, grad_out, options, grad_input, grad_masks, call);
}

inline void deform_conv(const View& input, const View& offsets, const View& weight,
                        const View& mask, const View& bias, inb_deform_conv_options options,
                        const View& out, const Call& call = {}) {
  detail::run(inb_deform_conv, input, offsets, weight, mask, bias, options, out, call);
}

inline Needs deform_conv_query(const View& input, const View& offsets, const View& weight,
                               const View& mask, const View& bias,
                               inb_deform_conv_options options) {
  return detail::query<0>(inb_deform_conv_query, input, offsets, weight, mask, bias, options);
}

inline void deform_conv_backward(const View& input, const View& offsets, const View& weight,
                                 const View& grad_out, const View& mask,
                                 inb_deform_conv_options options, const View& grad_input,
                                 const View& grad_offsets, const View& grad_weight,
                                 const View& grad_mask, const View& grad_bias = {},
                                 const Call& call = {}) {
  detail::run(inb_deform_conv_backward, input, offsets, weight, grad_out, mask, options, grad_input,
              grad_offsets, grad_weight, grad_mask, grad_bias, call);
}

inline Needs deform_conv_backward_query(const View& input, const View& offsets, const View& weight,
                                        const View& grad_out, const View& mask,
                                        inb_deform_conv_options options) {
  return detail::query<0>(inb_deform_conv_backward_query, input, offsets, weight, grad_out, mask,
                          options);
}

inline void weighted_gather(const View& features, const View& indices, const View& weights,
                            inb_weighted_gather_options options, const View& out,
                            const Call& call = {}) {
  detail::run(inb_weighted_gather, features, indices, weights, options, out, call);
}

inline void weighted_gather_backward(const View& grad_out, const View& indices, const View& weights,
                                     inb_weighted_gather_backward_options options,
                                     const View& grad_features, const Call& call = {}) {
  detail::run(inb_weighted_gather_backward, grad_out, indices, weights, options, grad_features,
              call);
}

inline Needs weighted_gather_backward_query(const View& grad_out, const View& indices,
                                            const View& weights,
                                            inb_weighted_gather_backward_options options) {
  return detail::query<0>(inb_weighted_gather_backward_query, grad_out, indices, weights, options);
}

inline void weighted_gather_backward_weights(const View& features, const View& indices,
                                             const View& grad_out,
                                             inb_weighted_gather_options options,
                                             const View& grad_weights, const Call& call = {}) {
  detail::run(inb_weighted_gather_backward_weights, features, indices, grad_out, options,
              grad_weights, call);
}

inline void roi_pool(const View& input, const View& boxes, const View& offsets,
                     inb_roi_pool_options options, const View& out, const View& argmax = {},
                     const Call& call = {}) {
  detail::run(inb_roi_pool, input, boxes, offsets, options, out, argmax, call);
}

inline Needs roi_pool_query(const View& input, const View& boxes, const View& offsets,
                            inb_roi_pool_options options) {
  return detail::query<0>(inb_roi_pool_query, input, boxes, offsets, options);
}

inline void roi_pool_backward(const View& grad_out, const View& boxes, const View& offsets,
                              const View& argmax, inb_roi_pool_options options,
                              const View& grad_input, const Call& call = {}) {
  detail::run(inb_roi_pool_backward, grad_out, boxes, offsets, argmax, options, grad_input, call);
}

inline Needs roi_pool_backward_query(const View& grad_out, const View& boxes, const View& offsets,
                                     const View& argmax, inb_roi_pool_options options) {
  return detail::query<0>(inb_roi_pool_backward_query, grad_out, boxes, offsets, argmax, options);
}

inline void roi_pool_backward_offsets(const View& input, const View& boxes, const View& offsets,
                                      const View& grad_out, inb_roi_pool_options options,
                                      const View& grad_offsets, const Call& call = {}) {
  detail::run(inb_roi_pool_backward_offsets, input, boxes, offsets, grad_out, options, grad_offsets,
              call);
}

inline Needs roi_pool_backward_offsets_query(const View& input, const View& boxes,
                                             const View& offsets, const View& grad_out,
                                             inb_roi_pool_options options) {
  return detail::query<0>(inb_roi_pool_backward_offsets_query, input, boxes, offsets, grad_out,
                          options);
}

inline void sparse_cells(const View& cells, inb_sparse_window_options options,
                         const View& new_cells, const View& count, const Call& call) {
  detail::run(inb_sparse_cells, cells, options, new_cells, count, call);
}

inline std::int64_t sparse_cells(const View& cells, inb_sparse_window_options options,
                                 const View& new_cells, const Call& call = {}) {
  return detail::count<1>(inb_sparse_cells, call, cells, options, new_cells)[0];
}

inline Needs sparse_cells_query(const View& cells, inb_sparse_window_options options) {
  return detail::query<1>(inb_sparse_cells_query, cells, options);
}

inline void sparse_cells_padded(const View& cells, inb_sparse_cells_padded_options options,
                                const View& new_cells, const View& found, const Call& call = {}) {
  detail::run(inb_sparse_cells_padded, cells, options, new_cells, found, call);
}

inline Needs sparse_cells_padded_query(const View& cells, inb_sparse_cells_padded_options options) {
  return detail::query<0>(inb_sparse_cells_padded_query, cells, options);
}

inline void sparse_conv(const View& features, const View& weight, const View& links,
                        const View& order, const View& scale, const View& bias,
                        const View& residual, inb_sparse_conv_options options, const View& out,
                        const Call& call = {}) {
  detail::run(inb_sparse_conv, features, weight, links, order, scale, bias, residual, options, out,
              call);
}

inline Needs sparse_conv_query(const View& features, const View& weight, const View& links,
                               const View& order, const View& scale, const View& bias,
                               const View& residual, inb_sparse_conv_options options) {
  return detail::query<0>(inb_sparse_conv_query, features, weight, links, order, scale, bias,
                          residual, options);
}

inline void sparse_conv_batch_norm(const View& features, const View& weight, const View& links,
                                   const View& order, const View& mean, const View& variance,
                                   const View& scale, const View& bias, const View& residual,
                                   inb_sparse_conv_batch_norm_options options, const View& out,
                                   const Call& call = {}) {
  detail::run(inb_sparse_conv_batch_norm, features, weight, links, order, mean, variance, scale,
              bias, residual, options, out, call);
}

inline Needs sparse_conv_batch_norm_query(const View& features, const View& weight,
                                          const View& links, const View& order, const View& mean,
                                          const View& variance, const View& scale, const View& bias,
                                          const View& residual,
                                          inb_sparse_conv_batch_norm_options options) {
  return detail::query<0>(inb_sparse_conv_batch_norm_query, features, weight, links, order, mean,
                          variance, scale, bias, residual, options);
}

inline void sparse_conv_backward_weight(const View& features, const View& links,
                                        const View& grad_out,
                                        inb_sparse_conv_backward_weight_options options,
                                        const View& grad_weight, const Call& call = {}) {
  detail::run(inb_sparse_conv_backward_weight, features, links, grad_out, options, grad_weight,
              call);
}

inline Needs sparse_conv_backward_weight_query(const View& features, const View& links,
                                               const View& grad_out,
                                               inb_sparse_conv_backward_weight_options options) {
  return detail::query<0>(inb_sparse_conv_backward_weight_query, features, links, grad_out,
                          options);
}

inline void sparse_to_dense(const View& features, const View& cells,
                            inb_sparse_dense_options options, const View& dense,
                            const Call& call = {}) {
  detail::run(inb_sparse_to_dense, features, cells, options, dense, call);
}

inline Needs sparse_to_dense_query(const View& features, const View& cells,
                                   inb_sparse_dense_options options) {
  return detail::query<0>(inb_sparse_to_dense_query, features, cells, options);
}

inline void sparse_from_dense(const View& dense, const View& cells,
                              inb_sparse_dense_options options, const View& features,
                              const Call& call = {}) {
  detail::run(inb_sparse_from_dense, dense, cells, options, features, call);
}

inline Needs sparse_from_dense_query(const View& dense, const View& cells,
                                     inb_sparse_dense_options options) {
  return detail::query<0>(inb_sparse_from_dense_query, dense, cells, options);
}

inline void sparse_links(const View& cells, const View& new_cells,
                         inb_sparse_window_options options, const View& links,
                         const View& order = {}, const Call& call = {}) {
  detail::run(inb_sparse_links, cells, new_cells, options, links, order, call);
}

inline Needs sparse_links_query(const View& cells, const View& new_cells,
                                inb_sparse_window_options options) {
  return detail::query<0>(inb_sparse_links_query, cells, new_cells, options);
}

inline void submanifold_links(const View& cells, inb_submanifold_links_options options,
                              const View& links, const View& order = {}, const Call& call = {}) {
  detail::run(inb_submanifold_links, cells, options, links, order, call);
}

inline Needs submanifold_links_query(const View& cells, inb_submanifold_links_options options) {
  return detail::query<0>(inb_submanifold_links_query, cells, options);
}

inline void reverse_links(const View& links, inb_reverse_links_options options, const View& reverse,
                          const View& order = {}, const Call& call = {}) {
  detail::run(inb_reverse_links, links, options, reverse, order, call);
}

inline Needs reverse_links_query(const View& links, inb_reverse_links_options options) {
  return detail::query<0>(inb_reverse_links_query, links, options);
}

inline void sparse_pool(const View& features, const View& links, inb_sparse_pool_options options,
                        const View& out, const View& winners, const View& counts = {},
                        const Call& call = {}) {
  detail::run(inb_sparse_pool, features, links, options, out, winners, counts, call);
}

inline void sparse_pool_backward(const View& grad_out, const View& reverse, const View& winners,
                                 const View& counts, inb_sparse_pool_options options,
                                 const View& grad_features, const Call& call = {}) {
  detail::run(inb_sparse_pool_backward, grad_out, reverse, winners, counts, options, grad_features,
              call);
}

}  // namespace inbounds
