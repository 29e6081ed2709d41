// inbounds for C++17: the functions of inbounds.h, which documents their shapes and results.
//
// - Arguments keep their order. A failure throws `inbounds::Error`, and `{}` leaves a tensor out.
// - Start options as `inb_nms_options options{};`. Their `size` is filled in.
// - An operator with a count waits for it and returns it. Given a `count` tensor and a `Call`
//   instead, it writes the count there, and on a device does not wait.
#pragma once

#include <array>
#include <inbounds/tensor.hpp>

namespace inbounds {

// The number of clusters or voxels, and of members.
using Counts = std::array<std::int64_t, 2>;

// What a query reports. A field that does not apply to the operator is 0.
struct Needs {
  // The rows of each output whose length depends on the data, other than `offsets`.
  std::int64_t capacity = 0;
  std::int64_t offsets_capacity = 0;
  std::size_t workspace_bytes = 0;
};

namespace detail {

// Lends a struct to a C function until the end of the full expression.
template <typename Struct>
struct Sized {
  explicit Sized(const Struct& given) : value(given) { value.size = sizeof value; }
  operator const Struct*() const { return &value; }

  Struct value;
};

inline Sized<inb_call> lend(const Call& call) {
  return Sized<inb_call>({0, call.flags, call.stream, call.workspace, call.workspace_bytes,
                          call.warnings.get(), call.allocate_outputs, call.allocator_context});
}

template <typename Argument>
auto lend(const Argument& argument) {
  if constexpr (std::is_base_of_v<View, Argument>) {
    return argument.get();
  } else if constexpr (std::is_pointer_v<Argument>) {
    return argument;
  } else {
    return Sized<Argument>(argument);
  }
}

template <typename Function, typename... Arguments>
void run(Function function, const Arguments&... arguments) {
  check(function(lend(arguments)...));
}

template <int kCounts, typename Function, typename... Arguments>
Counts count(Function function, const Call& call, const Arguments&... arguments) {
  Counts counts = {};
  run(function, arguments..., View::on_host(counts.data(), {kCounts}), call);
  return counts;
}

template <int kCapacities, typename Function, typename... Arguments>
Needs query(Function function, const Arguments&... arguments) {
  Needs needs;
  if constexpr (kCapacities == 0) {
    run(function, arguments..., &needs.workspace_bytes);
  } else if constexpr (kCapacities == 1) {
    run(function, arguments..., &needs.capacity, &needs.workspace_bytes);
  } else {
    run(function, arguments..., &needs.capacity, &needs.offsets_capacity, &needs.workspace_bytes);
  }
  return needs;
}

}  // namespace detail

// Boxes ----------------------------------------------------------------------------------------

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

inline void box_iou(const View& a, const View& b, inb_box_iou_options options, const View& out,
                    const Call& call = {}) {
  detail::run(inb_box_iou, a, b, options, out, call);
}

inline void box_iou_rotated(const View& a, const View& b, inb_box_iou_rotated_options options,
                            const View& out, const Call& call = {}) {
  detail::run(inb_box_iou_rotated, a, b, options, out, call);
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

// Points ---------------------------------------------------------------------------------------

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

// Images ---------------------------------------------------------------------------------------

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

inline void convert(const View& source, const View& mask, inb_convert_options options,
                    const View& out, const Call& call = {}) {
  detail::run(inb_convert, source, mask, options, out, call);
}

// Fills in `options.descriptors`.
inline void letterbox(const std::vector<View>& images, inb_letterbox_options options,
                      const View& out, const View& placements = {}, const Call& call = {}) {
  std::vector<inb_tensor> tensors;
  for (const View& image : images) tensors.push_back(image ? *image.get() : inb_tensor{});
  options.descriptors = static_cast<std::int32_t>(std::min<std::size_t>(images.size(), INT32_MAX));
  detail::run(inb_letterbox, tensors.data(), options, out, placements, call);
}

// Options for `warp` that turn an image as `cv::cuda::rotate` does.
inline inb_warp_options rotation(double degrees, double x_shift = 0, double y_shift = 0) {
  inb_warp_options options{};
  options.interpolation = INB_LINEAR;
  check(inb_rotation_matrix(degrees, x_shift, y_shift, options.matrix));
  return options;
}

// Devices and copies -----------------------------------------------------------------------------

inline std::string version() { return inb_version(); }
inline void preload(int device = 0) { check(inb_preload(device)); }
inline void trim() { check(inb_trim()); }

// 0 if there is no usable GPU. `report` says why.
inline int device_count() {
  std::int32_t count = 0;
  inb_device_count(&count);
  return count;
}

inline std::string report() {
  std::size_t bytes = 0;
  check(inb_report(nullptr, 0, &bytes));
  std::vector<char> text(bytes);
  check(inb_report(text.data(), text.size(), nullptr));
  return text.data();
}

// The device that holds a view with some elements, or `kHost`.
inline int device_of(const View& view) {
  std::int32_t device = kHost;
  if (view.memory() == INB_DEVICE) check(inb_device_of(view.data(), &device));
  return device;
}

namespace detail {

// Whether `inb_copy` can take the view's bytes as they lie, within its bounds.
inline bool is_one_run(const View& view) {
  const View packed(view.data(), view.dtype(), view.memory(), view.shape());
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape(axis) > 1 && view.stride(axis) != packed.stride(axis)) return false;
  }
  const auto offset = reinterpret_cast<std::uintptr_t>(view.data()) -
                      reinterpret_cast<std::uintptr_t>(view.get()->storage);
  const std::uint64_t room = view.get()->storage_bytes;
  return !view.get()->storage || (offset <= room && view.bytes() <= room - offset);
}

}  // namespace detail

// Copies between views of one shape, converting as `convert` does. Between the host and a device,
// or two devices, it waits; the stream is then that of the device, or of the source's.
inline void copy(const View& source, const View& out, const Call& call = {}) {
  const Axes shape = source.shape(), wanted = out.shape();
  const bool agree = std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end());
  const Call on_stream(call.stream);
  // This also gives a disagreement its message.
  if (!source || !out || !agree) return convert(source, {}, {}, out, on_stream);
  if (source.bytes() == 0) return;
  const int from = device_of(source), to = device_of(out);
  if (from == to) return convert(source, {}, {}, out, on_stream);

  if (from != kHost && to != kHost) {
    const Tensor between(source.dtype(), shape);
    copy(source, between, on_stream);
    copy(between, out);
  } else if (!detail::is_one_run(source)) {
    const Tensor packed(source.dtype(), shape, from);
    convert(source, {}, {}, packed, on_stream);
    copy(packed, out, on_stream);
  } else if (source.dtype() == out.dtype() && detail::is_one_run(out)) {
    check(inb_copy(out.data(), source.data(), source.bytes(), call.stream));
  } else {
    const Tensor landed(source.dtype(), shape, to);
    copy(source, landed, on_stream);
    convert(landed, {}, {}, out, on_stream);
    if (to != kHost) check(inb_stream_wait(to, call.stream));
  }
}

// A packed copy on a device, or on `kHost`.
inline Tensor copy_to(int device, const View& source, const Call& call = {}) {
  Tensor out(source.dtype(), source.shape(), device);
  copy(source, out, call);
  return out;
}

// The elements in row-major order, converted to T.
template <typename T>
std::vector<T> to_vector(const View& source, const Call& call = {}) {
  std::vector<T> values(View(&source, dtype_of<T>(), INB_HOST, source.shape()).bytes() / sizeof(T));
  copy(source, View(values, source.shape()), call);
  return values;
}

}  // namespace inbounds
