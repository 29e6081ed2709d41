// inbounds: GPU operators for detection, point clouds and image warping.
// Generated from src/ by `make generate`. docs/c-api.md explains the rules below.
//
// - A call returns INB_OK, or a status with a message in `inb_last_error`. A refused call has
//   launched and written nothing. Any thread may make any call at any time.
// - Pointers to descriptors, options and results are borrowed for the call, and must be valid or
//   null. Host tensors must lie in live memory, a stream must be live, and device memory must last
//   until the stream has run the call. Everything else is checked.
// - A call's tensors are all on the host, where the CPU runs it, or all on one device, where it is
//   queued on the stream. Only `count` may be on the host in a device call, which then waits for
//   the stream. An output's entries past its count are left as they were.
// - An index, label, offset or length inside a tensor that is "out of range" gives
//   INB_ERROR_OUT_OF_RANGE: at once from a call that is on the host or waits, and otherwise from a
//   later call of the thread, while the real outputs concerned are NaN. With `call.warnings`, it
//   sets INB_WARN_OUT_OF_RANGE there instead.
// - A "real" tensor is f16, bf16, f32 or f64.
// - An options struct starts with its size. Zero it, then set `size` and the fields that you need.
// - A `_query` function reads the dtype, shape and memory of its descriptors, never their data.
//   Any of its results may be null.
// clang-format off

#ifndef INBOUNDS_H
#define INBOUNDS_H

#include <stddef.h>
#include <stdint.h>

// With a count on the host, return as soon as it is known. The other outputs are then complete
// only for later work on the same stream.
#define INB_CALL_EARLY_COUNT 1

// A coordinate was NaN or infinite, or a score was NaN. For Soft-NMS, an infinite score too.
#define INB_WARN_NOT_FINITE 1

// A label, index, length or offset was outside its range. Or an RoI had too many samples.
#define INB_WARN_OUT_OF_RANGE 2

// The most axes that a tensor can have.
#define INB_MAX_RANK 8

// The most boxes, points, channels, images, rows or columns in one call: 2^30.
#define INB_MAX_LENGTH 1073741824

// What a call returns. Values never change; `inb_last_error` has the details.
typedef int32_t inb_status;

// The type of a tensor's elements. Each operator lists the ones that it takes.
typedef int32_t inb_dtype;

// Where a tensor lives, which decides the path that runs. Pinned and managed memory may be either.
typedef int32_t inb_memory;

// A view of memory that the caller owns. Zero it, then fill it in, or use a constructor.
typedef struct inb_tensor {
  // Element (0, 0, ...), at any alignment. May be null if there are no elements.
  void *data;
  // The type of the elements.
  inb_dtype dtype;
  // `INB_HOST` or `INB_DEVICE`.
  inb_memory memory;
  // The number of axes, 0 to `INB_MAX_RANK`.
  int32_t rank;
  // Must be zero.
  uint32_t flags;
  // The length of each axis. Entries past `rank` are ignored.
  int64_t shape[INB_MAX_RANK];
  // The step along each axis, in elements. May be negative, and on an input zero.
  int64_t strides[INB_MAX_RANK];
  // The start of the buffer that this tensor views, or null if unknown. Give it when you can:
  // nothing else bounds host memory, or one tensor inside a caching allocator's segment.
  const void *storage;
  // The size of that buffer.
  uint64_t storage_bytes;
  // Must be zero.
  uint64_t reserved[3];
} inb_tensor;

// Options of `inb_list_points_in_boxes`.
typedef struct inb_list_points_in_boxes_options {
  // `sizeof(inb_list_points_in_boxes_options)`.
  uint32_t size;
  // 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
  int32_t stands_on_z;
  // Moves each of the four sides out by this much. Finite.
  float margin;
  // 1 or 0. As upstream, a height of NaN is inside.
  int32_t quirks;
  // The cells along a box's length, width and height. At least 1.
  int32_t grid[3];
  // The most points for a cell.
  int32_t count;
  // 1 or 0. Pads a short list with itself, over and over, and not with -1.
  int32_t repeats;
} inb_list_points_in_boxes_options;

// Sets `data` in each of `count` descriptors to new memory for it: packed, beside the call's other
// tensors, and on a device aligned to 16 bytes. An empty one needs none. Returns `INB_OK`, or any
// other status if it cannot.
typedef inb_status (*inb_output_allocator)(void *context, struct inb_tensor *outputs, int32_t count);

// Returns nonzero to end the call that asks.
typedef int32_t (*inb_stop_check)(void *context);

// How an operator runs. Passing null is the same as zeroing every field after `size`.
typedef struct inb_call {
  // `sizeof(inb_call)`.
  uint32_t size;
  // Zero, or `INB_CALL_EARLY_COUNT`.
  uint32_t flags;
  // A `CUstream` or `cudaStream_t` of the tensors' device. Null is the legacy default stream,
  // and 0x2 the per-thread one. Host calls ignore it.
  void *stream;
  // Device memory for scratch, at any alignment and with any content, or null to use the
  // library's pool. Calls that may run at the same time need one each. Host calls ignore it.
  void *workspace;
  // At least what the operator's query reports.
  size_t workspace_bytes;
  // Null, or one aligned i32 beside the data, into which the call ORs `INB_WARN_` bits. With it,
  // a value that is out of range sets a bit instead of giving `INB_ERROR_OUT_OF_RANGE`.
  const struct inb_tensor *warnings;
  // Null, or a function that allocates the outputs whose length depends on the data, once that
  // is known. Describe those outputs with a first length of 0, and put `count` on the host. The
  // function is called at most once, on the calling thread, with them in the order of the
  // arguments. Operators without a `count` ignore it.
  inb_output_allocator allocate_outputs;
  // The first argument of `allocate_outputs`.
  void *allocator_context;
  // The most threads that a host call may use, the caller's included. Zero means one. They end
  // before the call returns, and their number changes no result.
  size_t threads;
  // Null, or a function that a long host call asks about ten times a second, on the calling
  // thread. If it returns nonzero, the call soon ends with `INB_ERROR_STOPPED`. A child that it
  // forks must not return from it.
  inb_stop_check should_stop;
  // The argument of `should_stop`.
  void *stop_context;
} inb_call;

// How the rows of a voxel or a segment are combined.
typedef int32_t inb_reduce;

// Options of `inb_pool_points_in_boxes`. With `quirks`, a maximum also passes over NaN and minus
// infinity, and a minimum likewise.
typedef struct inb_pool_points_in_boxes_options {
  // `sizeof(inb_pool_points_in_boxes_options)`.
  uint32_t size;
  // 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
  int32_t stands_on_z;
  // Moves each of the four sides out by this much. Finite.
  float margin;
  // 1 or 0. As upstream, a height of NaN is inside.
  int32_t quirks;
  // The cells along a box's length, width and height. At least 1.
  int32_t grid[3];
  // How the rows of a voxel or a segment are combined.
  inb_reduce reduce;
  // A cell takes only its first so many, or with 0 all.
  int32_t max_points;
} inb_pool_points_in_boxes_options;

// Options of `inb_pool_points_in_boxes_backward`.
typedef struct inb_pool_points_in_boxes_backward_options {
  // `sizeof(inb_pool_points_in_boxes_backward_options)`.
  uint32_t size;
  // 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
  int32_t stands_on_z;
  // Moves each of the four sides out by this much. Finite.
  float margin;
  // 1 or 0. As upstream, a height of NaN is inside.
  int32_t quirks;
  // The cells along a box's length, width and height. At least 1.
  int32_t grid[3];
  // How the rows of a voxel or a segment are combined.
  inb_reduce reduce;
} inb_pool_points_in_boxes_backward_options;

// What the area that two boxes share is divided by.
typedef int32_t inb_overlap;

// Options of `inb_box_iou`.
typedef struct inb_box_iou_options {
  // `sizeof(inb_box_iou_options)`.
  uint32_t size;
  // What the area that two boxes share is divided by.
  inb_overlap mode;
  // 1 or 0. Pairs each box only with the one in the same row of the other set.
  int32_t aligned;
  // 0 or 1, which is added to every width and height.
  int32_t offset;
} inb_box_iou_options;

// Options of `inb_box_iou_rotated` or `inb_box_iou_rotated_backward`.
typedef struct inb_box_iou_rotated_options {
  // `sizeof(inb_box_iou_rotated_options)`.
  uint32_t size;
  // What the area that two boxes share is divided by.
  inb_overlap mode;
  // 1 or 0. Pairs each box only with the one in the same row of the other set.
  int32_t aligned;
  // 1 or 0. Negates every angle.
  int32_t counter_clockwise;
  // 1 or 0. As in mmcv's differentiable IoU, a negative length or width counts by its size in
  // the shared part, and with its sign in the box's own area. The result is then not bounded.
  int32_t quirks;
} inb_box_iou_rotated_options;

// Options of `inb_box_iou_3d` or `inb_box_iou_3d_backward`.
typedef struct inb_box_iou_3d_options {
  // `sizeof(inb_box_iou_3d_options)`.
  uint32_t size;
  // What the area that two boxes share is divided by.
  inb_overlap mode;
  // 1 or 0. Pairs each box only with the one in the same row of the other set.
  int32_t aligned;
  // 1 or 0. Compares the areas in a bird's-eye view, and reads no z or height.
  int32_t bev;
  // 1 or 0. Whether z is a box's bottom, or its centre.
  int32_t stands_on_z;
  // 1 or 0. Gives the shared volume or area itself, whatever the mode.
  int32_t undivided;
  // 1 or 0. As in mmcv's differentiable IoU, a negative length or width counts by its size in
  // the shared part, and with its sign in the box's own area. The result is then not bounded.
  int32_t quirks;
} inb_box_iou_3d_options;

// How a target names one of C classes.
typedef int32_t inb_labels;

// Options of `inb_sigmoid_focal_loss` or `inb_sigmoid_focal_loss_backward`.
typedef struct inb_sigmoid_focal_loss_options {
  // `sizeof(inb_sigmoid_focal_loss_options)`.
  uint32_t size;
  // How a target names one of C classes.
  inb_labels labels;
  // The focusing exponent, from 0 to 1e6. Usually 2.
  double gamma;
  // The weight of a target's column, from 0 to 1. Usually 0.25.
  double alpha;
  // A row with this target has no loss and no gradient.
  int64_t ignore_index;
  // 1 or 0. 1 to apply `ignore_index`, or 0.
  int32_t has_ignore_index;
  // Must be zero.
  uint32_t reserved;
} inb_sigmoid_focal_loss_options;

// Options of `inb_sigmoid_focal_loss_backward`.
typedef struct inb_sigmoid_focal_loss_options inb_sigmoid_focal_loss_backward_options;

// What the fields of a box in NMS are.
typedef int32_t inb_nms_format;

// The order in which NMS lists the kept boxes.
typedef int32_t inb_nms_order;

// How the IoU of upright boxes is rounded and compared, which decides only borderline pairs. I is
// the shared area, U the union's, and t the threshold.
typedef int32_t inb_nms_arithmetic;

// Options of `inb_nms` or `inb_nms_batch`. Zero is the default of each field after the second.
typedef struct inb_nms_options {
  // `sizeof(inb_nms_options)`.
  uint32_t size;
  // A kept box drops a worse one when their IoU is above this. Anything but NaN.
  float iou_threshold;
  // What the fields of a box in NMS are.
  inb_nms_format format;
  // The order in which NMS lists the kept boxes.
  inb_nms_order order;
  // The most boxes to keep in an image, or 0 for all.
  int32_t limit;
  // 1 or 0. 1 to apply `score_threshold`, or 0.
  int32_t has_score_threshold;
  // Only boxes with a score above this take part. Rounded to f32 unless the scores are f64.
  double score_threshold;
  // Unless zero, this replaces `iou_threshold`. It is rounded to f32 unless the boxes are f64.
  double iou_threshold_f64;
  // `INB_NMS_FUSED`, or for upright boxes another.
  inb_nms_arithmetic arithmetic;
  // Must be zero.
  uint32_t reserved;
} inb_nms_options;

// Options of `inb_nms_match`.
typedef struct inb_nms_match_options {
  // `sizeof(inb_nms_match_options)`.
  uint32_t size;
  // What the fields of a box in NMS are.
  inb_nms_format format;
  // A kept box drops a worse one when their IoU is above this. Anything but NaN.
  double iou_threshold;
  // `INB_NMS_FUSED`, or for upright boxes another.
  inb_nms_arithmetic arithmetic;
  // Must be zero.
  uint32_t reserved;
} inb_nms_match_options;

// Options of `inb_points_in_boxes`.
typedef struct inb_points_in_boxes_options {
  // `sizeof(inb_points_in_boxes_options)`.
  uint32_t size;
  // 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
  int32_t stands_on_z;
  // Moves each of the four sides out by this much. Finite.
  float margin;
  // 1 or 0. As upstream, a height of NaN is inside.
  int32_t quirks;
} inb_points_in_boxes_options;

// How a box's x1 and x2 become a start and a length on the map, with s the scale. Likewise for y.
typedef int32_t inb_roi_variant;

// Options of `inb_roi_align` or `inb_roi_align_backward`.
typedef struct inb_roi_align_options {
  // `sizeof(inb_roi_align_options)`.
  uint32_t size;
  // Pixels of the map for each unit of the boxes. Positive and finite.
  float spatial_scale;
  // Samples along each side of a bin. Zero or less means the side's length, rounded up.
  int32_t sampling_ratio;
  // How a box becomes a start and a length on the map.
  inb_roi_variant variant;
  // Unless zero, this replaces `spatial_scale`. It is rounded to f32 unless a tensor is f64.
  double spatial_scale_f64;
} inb_roi_align_options;

// Options of `inb_roi_align_backward`.
typedef struct inb_roi_align_options inb_roi_align_backward_options;

// Options of `inb_roi_align_pyramid`.
typedef struct inb_roi_align_pyramid_options {
  // `sizeof(inb_roi_align_pyramid_options)`.
  uint32_t size;
  // How many `maps` there are: 1 to 8.
  int32_t descriptors;
  // Samples along each side of a bin. Zero or less means the side's length, rounded up.
  int32_t sampling_ratio;
  // How a box becomes a start and a length on the map.
  inb_roi_variant variant;
  // Each map's `spatial_scale`.
  double scales[8];
  // Without `levels`, a box takes the last map whose entry its area reaches, or none. They must
  // not fall. An area of NaN takes the first map if its entry is minus infinity.
  double least_areas[8];
  // 1 or 0. For that area, a side is x2 - x1 + 1.
  int32_t counts_last_pixel;
  // Must be zero.
  uint32_t reserved;
} inb_roi_align_pyramid_options;

// Options of `inb_roi_align_level_backward`.
typedef struct inb_roi_align_level_backward_options {
  // `sizeof(inb_roi_align_level_backward_options)`.
  uint32_t size;
  // The boxes of other levels add nothing.
  int32_t level;
  // Pixels of the map for each unit of the boxes. Positive and finite.
  double spatial_scale;
  // Samples along each side of a bin. Zero or less means the side's length, rounded up.
  int32_t sampling_ratio;
  // How a box becomes a start and a length on the map.
  inb_roi_variant variant;
} inb_roi_align_level_backward_options;

// The weight by which a picked box multiplies the score of a box that it overlaps.
typedef int32_t inb_decay;

// Options of `inb_soft_nms`.
typedef struct inb_soft_nms_options {
  // `sizeof(inb_soft_nms_options)`.
  uint32_t size;
  // The weight by which a picked box multiplies the score of a box that it overlaps.
  inb_decay method;
  // Anything but NaN.
  float iou_threshold;
  // Above 0 for `INB_DECAY_GAUSSIAN`. The other methods ignore it.
  float sigma;
  // A box whose score is or falls below this is dropped. At least 0.
  float min_score;
  // 0 or 1, added to every width and height. mmdetection 1.x adds 1.
  int32_t offset;
  // 1 or 0. An IoU equal to the threshold does not decay, as in mmdetection 1.x.
  int32_t strict;
  // Must be zero.
  uint32_t reserved;
  // The most boxes to return, over all groups, or 0 for no limit.
  int64_t limit;
  // Unless zero, this replaces `iou_threshold`. It is rounded to f32 unless an input is f64.
  double iou_threshold_f64;
  // Unless zero, this replaces `sigma`. It is rounded to f32 unless an input is f64.
  double sigma_f64;
  // Unless zero, this replaces `min_score`. It is rounded to f32 unless an input is f64.
  double min_score_f64;
} inb_soft_nms_options;

// Options of `inb_convert`.
typedef struct inb_convert_options {
  // `sizeof(inb_convert_options)`.
  uint32_t size;
  // 1 or 0. Applies `scale` and `shift`.
  int32_t is_scaled;
  // Each element is multiplied by this.
  double scale;
  // And then this is added.
  double shift;
} inb_convert_options;

// How samples between pixels are formed. The values are OpenCV's.
typedef int32_t inb_interpolation;

// Whose pixels to reproduce. Warps take only the first two.
typedef int32_t inb_convention;

// How an image is fitted into the output.
typedef int32_t inb_fit;

// Options of `inb_letterbox`. The fill, `mean` and `std` are in the order of the output's
// channels.
typedef struct inb_letterbox_options {
  // `sizeof(inb_letterbox_options)`.
  uint32_t size;
  // How many descriptors `images` points to: at least 1.
  int32_t descriptors;
  // How samples between pixels are formed.
  inb_interpolation interpolation;
  // Whose pixels to reproduce.
  inb_convention convention;
  // 1 or 0. Widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.
  int32_t antialias;
  // How an image is fitted into the output.
  inb_fit fit;
  // 1 or 0. Leaves an image that is smaller than the output at its size.
  int32_t shrink_only;
  // 1 or 0. Exchanges the first and third channels.
  int32_t swap_red_blue;
  // The padding, in the images' units. It is normalised like a pixel. One outside the range of
  // the images' dtype is refused if `out`'s would saturate it.
  float fill[4];
  // In the images' units.
  float mean[4];
  // In the images' units, and not zero. 255 maps u8 to 0..1.
  float std[4];
  // Null, or in place of `fill`, as in `inb_warp_options`.
  const struct inb_tensor *exact_fill;
} inb_letterbox_options;

// Options of `inb_resize`.
typedef struct inb_resize_options {
  // `sizeof(inb_resize_options)`.
  uint32_t size;
  // How samples between pixels are formed.
  inb_interpolation interpolation;
  // Whose pixels to reproduce.
  inb_convention convention;
  // 1 or 0. Widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.
  int32_t antialias;
  // Zero, or the factor that the height was computed from, by rounding or flooring. Rows are
  // then sampled by it, as with OpenCV's `fy` and PyTorch's `scale_factor`.
  double scale_y;
  // Likewise for the width.
  double scale_x;
} inb_resize_options;

// A step in a Gaussian pyramid.
typedef int32_t inb_pyramid_direction;

// Options of `inb_pyramid`.
typedef struct inb_pyramid_options {
  // `sizeof(inb_pyramid_options)`.
  uint32_t size;
  // Down or up.
  inb_pyramid_direction direction;
} inb_pyramid_options;

// The kind of a warp's matrix.
typedef int32_t inb_transform;

// What lies outside an image whose row is abc. The values are OpenCV's.
typedef int32_t inb_border;

// Options of `inb_warp` or `inb_warp_maps`.
typedef struct inb_warp_options {
  // `sizeof(inb_warp_options)`.
  uint32_t size;
  // The kind of a warp's matrix.
  inb_transform transform;
  // 1 or 0. The matrix takes the output to the source, not the reverse.
  int32_t inverse;
  // `INB_NEAREST`, `INB_LINEAR` or `INB_CUBIC`.
  inb_interpolation interpolation;
  // Applied to each tap.
  inb_border border;
  // With `INB_OPENCV`, nearest rounds half to even and cubic has a = -0.75. With
  // `INB_OPENCV_CUDA`, nearest truncates toward zero and cubic has a = -0.5.
  inb_convention convention;
  // Channel c of a constant border is `fill[c % 4]`. It is rounded to a pixel type, and must be
  // within its range. The dtype of a label image must hold it exactly.
  float fill[4];
  // By rows. An affine matrix is the first six.
  double matrix[9];
  // Null, or in place of `fill`, and needed for a label from 2^24 on: i64, u64 or f64, of rank 0
  // or [C]. It is on the host wherever the image is, and is read before the call returns.
  const struct inb_tensor *exact_fill;
} inb_warp_options;

// Options of `inb_remap`.
typedef struct inb_remap_options {
  // `sizeof(inb_remap_options)`.
  uint32_t size;
  // 1 or 0. The maps hold offsets from each output pixel's own position.
  int32_t relative;
  // `INB_NEAREST`, `INB_LINEAR` or `INB_CUBIC`.
  inb_interpolation interpolation;
  // Applied to each tap.
  inb_border border;
  // With `INB_OPENCV`, nearest rounds half to even and cubic has a = -0.75. With
  // `INB_OPENCV_CUDA`, nearest truncates toward zero and cubic has a = -0.5.
  inb_convention convention;
  // Channel c of a constant border is `fill[c % 4]`. It is rounded to a pixel type, and must be
  // within its range. The dtype of a label image must hold it exactly.
  float fill[4];
  // Must be zero.
  uint32_t reserved;
  // Null, or in place of `fill`, and needed for a label from 2^24 on: i64, u64 or f64, of rank 0
  // or [C]. It is on the host wherever the image is, and is read before the call returns.
  const struct inb_tensor *exact_fill;
} inb_remap_options;

// What becomes of a fragment that is within reach of a primary.
typedef int32_t inb_joining;

// Options of `inb_aggregate` or `inb_aggregate_lists`.
typedef struct inb_aggregate_options {
  // `sizeof(inb_aggregate_options)`.
  uint32_t size;
  // Points closer than this are neighbours. From 1e-15 to 1e15.
  float radius;
  // Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.
  int32_t max_neighbors;
  // What becomes of a fragment that is within reach of a primary.
  inb_joining joining;
  // Points with this label are in no cluster.
  int64_t ignore_index;
  // 1 or 0. 1 to apply `ignore_index`, or 0.
  int32_t has_ignore_index;
  // Must be zero.
  uint32_t reserved;
} inb_aggregate_options;

// Options of `inb_cluster` or `inb_cluster_lists`.
typedef struct inb_cluster_options {
  // `sizeof(inb_cluster_options)`.
  uint32_t size;
  // Points closer than this are neighbours. From 1e-15 to 1e15.
  float radius;
  // Smaller clusters are left out.
  int64_t min_size;
  // Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.
  int64_t max_neighbors;
} inb_cluster_options;

// Whose answer furthest point sampling gives. All but the first start at a cloud's first point
// with every distance at 1e10, break ties as a block of threads does, and may repeat a pick.
typedef int32_t inb_pick_rule;

// Options of `inb_furthest_points` or `inb_furthest_points_by_matrix`.
typedef struct inb_furthest_points_options {
  // `sizeof(inb_furthest_points_options)`.
  uint32_t size;
  // The picks in a batch item.
  int32_t count;
  // Whose answer it gives.
  inb_pick_rule rule;
} inb_furthest_points_options;

// Options of `inb_neighbors`.
typedef struct inb_neighbors_options {
  // `sizeof(inb_neighbors_options)`.
  uint32_t size;
  // Points closer than this are neighbours. From 1e-15 to 1e15.
  float radius;
  // Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.
  int64_t max_neighbors;
} inb_neighbors_options;

// Which points of a ball come first.
typedef int32_t inb_query_order;

// Options of `inb_query_points`.
typedef struct inb_query_points_options {
  // `sizeof(inb_query_points_options)`.
  uint32_t size;
  // The most points for a query.
  int32_t count;
  // 1 or 0. 1 to apply `radius`, or 0.
  int32_t has_radius;
  // A point must be nearer than this.
  float radius;
  // Which points of a ball come first.
  inb_query_order order;
  // A point must be at least this far, unless it is at the query.
  float min_radius;
  // 1 or 0. Pads a short list with its first point, if it has one, not -1.
  int32_t repeats_first;
} inb_query_points_options;

// Options of `inb_query_voxels`.
typedef struct inb_query_voxels_options {
  // `sizeof(inb_query_voxels_options)`.
  uint32_t size;
  // The most points for a query.
  int32_t count;
  // A point must not be further than this.
  float radius;
  // The cells on each side of the query's, along Z, Y and X.
  int32_t reach[3];
  // 1 or 0. Pads a short list with its first point, if it has one, not -1.
  int32_t repeats_first;
} inb_query_voxels_options;

// Options of `inb_scatter` or `inb_scatter_backward`.
typedef struct inb_scatter_options {
  // `sizeof(inb_scatter_options)`.
  uint32_t size;
  // How the rows of a voxel or a segment are combined.
  inb_reduce reduce;
} inb_scatter_options;

// Options of `inb_group_points`. There are none yet.
typedef struct inb_group_points_options {
  // `sizeof(inb_group_points_options)`.
  uint32_t size;
} inb_group_points_options;

// Options of `inb_segment_reduce` or `inb_segment_select`.
typedef struct inb_segment_reduce_options {
  // `sizeof(inb_segment_reduce_options)`.
  uint32_t size;
  // How the rows of a voxel or a segment are combined.
  inb_reduce reduce;
} inb_segment_reduce_options;

// Options of `inb_segment_reduce_backward`.
typedef struct inb_segment_reduce_backward_options {
  // `sizeof(inb_segment_reduce_backward_options)`.
  uint32_t size;
  // How the rows of a voxel or a segment are combined.
  inb_reduce reduce;
  // The number of rows that the forward call's `values` had.
  int64_t rows;
} inb_segment_reduce_backward_options;

// Options of `inb_voxel_coords`.
typedef struct inb_voxel_coords_options {
  // `sizeof(inb_voxel_coords_options)`.
  uint32_t size;
  // A cell's size along x, y and z.
  float voxel_size[3];
  // The least x, y and z, then the greatest. Each axis has round((greatest - least) / size)
  // cells, which must be 1 to 2^30.
  float point_range[6];
  // Unless zero, this replaces `voxel_size`. It is rounded to f32 unless the points are f64.
  double voxel_size_f64[3];
  // Unless zero, this replaces `point_range`. It is rounded to f32 unless the points are f64.
  double point_range_f64[6];
} inb_voxel_coords_options;

// Options of `inb_voxelize`.
typedef struct inb_voxelize_options {
  // `sizeof(inb_voxelize_options)`.
  uint32_t size;
  // A cell's size along x, y and z.
  float voxel_size[3];
  // The least x, y and z, then the greatest. Each axis has round((greatest - least) / size)
  // cells, which must be 1 to 2^30.
  float point_range[6];
  // The most points in a voxel: 1 to `INB_MAX_LENGTH`.
  int32_t max_points;
  // The most voxels in a cloud: 1 to `INB_MAX_LENGTH`.
  int32_t max_voxels;
  // Unless zero, this replaces `voxel_size`. It is rounded to f32 unless the points are f64.
  double voxel_size_f64[3];
  // Unless zero, this replaces `point_range`. It is rounded to f32 unless the points are f64.
  double point_range_f64[6];
  // 1 or 0. Rows of padding may follow the last cloud. They are not read.
  int32_t padded;
  // Must be zero.
  uint32_t reserved;
} inb_voxelize_options;

// Options of `inb_deform_attention` or `inb_deform_attention_backward`.
typedef struct inb_deform_attention_options {
  // `sizeof(inb_deform_attention_options)`.
  uint32_t size;
  // 1 or 0. As in mmcv: a sample takes no part unless it is less than a pixel outside its level.
  // That leaves out NaN, and the slope at a position of exactly -1.
  int32_t open_border;
} inb_deform_attention_options;

// Options of `inb_carafe` or `inb_carafe_backward`.
typedef struct inb_carafe_options {
  // `sizeof(inb_carafe_options)`.
  uint32_t size;
  // The window's side. It is odd.
  int32_t kernel_size;
} inb_carafe_options;

// Options of `inb_deform_conv` or `inb_deform_conv_backward`.
typedef struct inb_deform_conv_options {
  // `sizeof(inb_deform_conv_options)`.
  uint32_t size;
  // Down and across. At least 1.
  int32_t stride[2];
  // Above and below, and left and right.
  int32_t padding[2];
  // Down and across. At least 1.
  int32_t dilation[2];
  // 1 or 0. As in mmcv: a sample takes no part unless it is less than a pixel outside the input.
  // That leaves out NaN, and the slope at a position of exactly -1.
  int32_t open_border;
} inb_deform_conv_options;

// Options of `inb_weighted_gather` or `inb_weighted_gather_backward_weights`.
typedef struct inb_weighted_gather_options {
  // `sizeof(inb_weighted_gather_options)`.
  uint32_t size;
} inb_weighted_gather_options;

// Options of `inb_weighted_gather_backward`.
typedef struct inb_weighted_gather_backward_options {
  // `sizeof(inb_weighted_gather_backward_options)`.
  uint32_t size;
  // The features' N, up to 2^24.
  int32_t points;
} inb_weighted_gather_backward_options;

// What a bin takes of its samples.
typedef int32_t inb_roi_mode;

// How a box's x1 and x2 become bins on the map, with s the scale. Likewise for y. The first three
// give windows of whole pixels, and the others bilinear samples.
typedef int32_t inb_roi_bins;

// Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in radians.
typedef int32_t inb_roi_rotation;

// Options of `inb_roi_pool`, `inb_roi_pool_backward` or `inb_roi_pool_backward_offsets`.
typedef struct inb_roi_pool_options {
  // `sizeof(inb_roi_pool_options)`.
  uint32_t size;
  // A box's bins down.
  int32_t pooled_height;
  // A box's bins across.
  int32_t pooled_width;
  // What a bin takes of its samples.
  inb_roi_mode mode;
  // Pixels of the map for each unit of the boxes. Finite.
  double spatial_scale;
  // How a box becomes bins.
  inb_roi_bins bins;
  // Samples along each side of a bin, up to 64. Zero or less means the side's length, rounded
  // up. Windows do not read it.
  int32_t sampling_ratio;
  // Position-sensitive pooling has a grid of this many groups over the bins, down and across.
  // Output channel c of a bin in group g then reads input channel c * groups + g. Otherwise it
  // is 1 and 1.
  int32_t groups[2];
  // An offset of 1 moves a bin by this part of the box's side.
  double offset_scale;
  // Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in radians.
  inb_roi_rotation rotation;
  // 1 or 0. As upstream: a maximum starts from the least f32, and so skips NaN. The offsets'
  // gradient is mmcv's, which is not the true one for a sample at the border.
  int32_t quirks;
} inb_roi_pool_options;

// Options of `inb_sparse_cells` or `inb_sparse_links`. Each array has a number for each of the D
// axes, and then zeros.
typedef struct inb_sparse_window_options {
  // `sizeof(inb_sparse_window_options)`.
  uint32_t size;
  // The number of batch items.
  int32_t batch;
  // The lengths of the grid that `cells` lie in.
  int32_t grid[4];
  // The lengths of the grid that the new cells lie in.
  int32_t new_grid[4];
  // The window's taps along each axis.
  int32_t kernel[4];
  // The fine cells from one coarse cell to the next.
  int32_t stride[4];
  // How far before the fine grid the first window starts.
  int32_t padding[4];
  // The fine cells from one tap to the next.
  int32_t dilation[4];
  // 1 or 0. The new cells are the fine ones, rather than the coarse ones.
  int32_t transposed;
} inb_sparse_window_options;

// Options of `inb_sparse_cells_padded`. Each array has a number for each of the D axes, and then
// zeros.
typedef struct inb_sparse_cells_padded_options {
  // `sizeof(inb_sparse_cells_padded_options)`.
  uint32_t size;
  // The number of batch items.
  int32_t batch;
  // The lengths of the grid that `cells` lie in.
  int32_t grid[4];
  // The lengths of the grid that the new cells lie in.
  int32_t new_grid[4];
  // The window's taps along each axis.
  int32_t kernel[4];
  // The fine cells from one coarse cell to the next.
  int32_t stride[4];
  // How far before the fine grid the first window starts.
  int32_t padding[4];
  // The fine cells from one tap to the next.
  int32_t dilation[4];
  // 1 or 0. The new cells are the fine ones, rather than the coarse ones.
  int32_t transposed;
  // The rows of `new_cells`.
  int32_t capacity;
} inb_sparse_cells_padded_options;

// Options of `inb_sparse_conv`.
typedef struct inb_sparse_conv_options {
  // `sizeof(inb_sparse_conv_options)`.
  uint32_t size;
  // 1 or 0. Tap k of the links goes with tap K - 1 - k of the weight.
  int32_t mirrored;
  // 1 or 0. Negative results become 0.
  int32_t relu;
} inb_sparse_conv_options;

// Options of `inb_sparse_conv_batch_norm`.
typedef struct inb_sparse_conv_batch_norm_options {
  // `sizeof(inb_sparse_conv_batch_norm_options)`.
  uint32_t size;
  // 1 or 0. Negative results become 0.
  int32_t relu;
  // Added to the variance. It must be finite, and not negative.
  double epsilon;
} inb_sparse_conv_batch_norm_options;

// Options of `inb_sparse_conv_backward_weight`.
typedef struct inb_sparse_conv_backward_weight_options {
  // `sizeof(inb_sparse_conv_backward_weight_options)`.
  uint32_t size;
  // 1 or 0. Tap k of the links goes with tap K - 1 - k of the weight.
  int32_t mirrored;
} inb_sparse_conv_backward_weight_options;

// Options of `inb_sparse_to_dense` or `inb_sparse_from_dense`. Each array has a number for each of
// the D axes, and then zeros.
typedef struct inb_sparse_dense_options {
  // `sizeof(inb_sparse_dense_options)`.
  uint32_t size;
  // The number of batch items.
  int32_t batch;
  // The lengths of the grid that `cells` lie in.
  int32_t grid[4];
} inb_sparse_dense_options;

// Options of `inb_submanifold_links`. Each array has a number for each of the D axes, and then
// zeros.
typedef struct inb_submanifold_links_options {
  // `sizeof(inb_submanifold_links_options)`.
  uint32_t size;
  // The number of batch items.
  int32_t batch;
  // The lengths of the grid that `cells` lie in.
  int32_t grid[4];
  // The window's taps along each axis.
  int32_t kernel[4];
  // The fine cells from one tap to the next.
  int32_t dilation[4];
} inb_submanifold_links_options;

// Options of `inb_reverse_links`.
typedef struct inb_reverse_links_options {
  // `sizeof(inb_reverse_links_options)`.
  uint32_t size;
  // The number of input rows.
  int32_t rows;
} inb_reverse_links_options;

// Options of `inb_sparse_pool` or `inb_sparse_pool_backward`.
typedef struct inb_sparse_pool_options {
  // `sizeof(inb_sparse_pool_options)`.
  uint32_t size;
  // How the rows of a voxel or a segment are combined.
  inb_reduce reduce;
} inb_sparse_pool_options;

// Success.
#define INB_OK 0

// A required pointer is null.
#define INB_ERROR_NULL_POINTER 1

// An option, enumeration, struct size or reserved field has a value that is not allowed.
#define INB_ERROR_INVALID_ARGUMENT 2

// A tensor has the wrong rank or shape.
#define INB_ERROR_SHAPE 3

// A tensor has the wrong element type.
#define INB_ERROR_DTYPE 4

// A size is over a stated limit, or its arithmetic overflows.
#define INB_ERROR_TOO_LARGE 5

// An output or the workspace is below its queried size.
#define INB_ERROR_TOO_SMALL 6

// A tensor reaches outside its storage or its allocation.
#define INB_ERROR_OUT_OF_BOUNDS 7

// Host memory was described as device memory, or the reverse.
#define INB_ERROR_MEMORY_KIND 8

// The tensors, workspace and stream of a call are not on one device.
#define INB_ERROR_DEVICE_MISMATCH 9

// An output overlaps itself or another argument.
#define INB_ERROR_OVERLAP 10

// Host or device memory ran out.
#define INB_ERROR_OUT_OF_MEMORY 11

// There is no NVIDIA driver, or it sees no usable device.
#define INB_ERROR_NO_GPU 12

// The driver is older than this library or this GPU needs.
#define INB_ERROR_DRIVER_TOO_OLD 13

// The library holds no code that this GPU can run.
#define INB_ERROR_UNSUPPORTED_GPU 14

// An earlier fault made the CUDA context unusable until the process ends.
#define INB_ERROR_CONTEXT_LOST 15

// The process was forked after CUDA started. Host tensors still work.
#define INB_ERROR_FORKED 16

// The call would have to wait for a stream that is being captured into a graph.
#define INB_ERROR_CAPTURING 17

// Any other failure of the driver. The message has its code.
#define INB_ERROR_CUDA 18

// A bug in this library.
#define INB_ERROR_INTERNAL 19

// An index, label, offset or length inside a tensor is outside its range. If an earlier call of
// this thread only queued its work, the value may be that call's; the message then says so.
#define INB_ERROR_OUT_OF_RANGE 20

// `call.should_stop` ended a call on the host. Its outputs may be partly written.
#define INB_ERROR_STOPPED 21

// The CPU runs the call, before it returns.
#define INB_HOST 1

// The GPU that holds the memory runs the call.
#define INB_DEVICE 2

// The area of their union.
#define INB_IOU 0

// The area of the first box.
#define INB_IOF 1

// As in mmcv: target c is column c, and C is the background.
#define INB_ZERO_BASED 0

// As in maskrcnn-benchmark: target c + 1 is column c, 0 is the background, and a negative one
// gives its row no loss and no gradient.
#define INB_ONE_BASED 1

// x1, y1, x2, y2.
#define INB_NMS_CORNERS 0

// The same, as the first and last pixel, so that a side is x2 - x1 + 1.
#define INB_NMS_PIXELS 1

// Centre x, centre y, width, height, and an angle in radians from the x axis towards the y axis,
// which is clockwise in an image.
#define INB_NMS_ROTATED 2

// The same, with the angle's sign reversed.
#define INB_NMS_ROTATED_COUNTER_CLOCKWISE 3

// The seven of `box_iou_3d`, in a bird's-eye view: z and the height are not read.
#define INB_NMS_BEV 4

// The same, as if every heading were 0. It is not read either.
#define INB_NMS_UPRIGHT_BEV 5

// Falling score, ties by index.
#define INB_NMS_BY_SCORE 0

// Ascending index. A limit still keeps the best.
#define INB_NMS_BY_INDEX 1

// I / U > t, with the worse box's area fused into U: torchvision's GPU kernel.
#define INB_NMS_FUSED 0

// I / U > t, with each operation rounded: the CPU kernels of torchvision and mmcv.
#define INB_NMS_UNFUSED 1

// I > t * U, with U fused: mmcv's GPU kernel.
#define INB_NMS_PRODUCT 2

// From x1 * s to x2 * s, and at least 1 long: torchvision's default, and maskrcnn-benchmark.
#define INB_ROI_UNALIGNED 0

// From x1 * s - 0.5 to x2 * s - 0.5: `aligned=True` in torchvision, mmcv and Detectron2.
#define INB_ROI_ALIGNED 1

// From x1 * s to (x2 + 1) * s, and at least 0 long: mmdetection 1.x.
#define INB_ROI_MMDET1 2

// 1 - IoU, if the IoU reaches the threshold.
#define INB_DECAY_LINEAR 0

// exp(-IoU * IoU / sigma), whatever the threshold.
#define INB_DECAY_GAUSSIAN 1

// 0, if the IoU reaches the threshold.
#define INB_DECAY_NAIVE 2

// As large as its aspect allows, in the middle. An odd margin is wider below and on the right.
#define INB_FIT_CENTRE 0

// As large as its aspect allows, at the top left.
#define INB_FIT_CORNER 1

// Over the whole output, whatever its aspect.
#define INB_FIT_STRETCH 2

// One pixel, by the convention's own rule.
#define INB_NEAREST 0

// Bilinear.
#define INB_LINEAR 1

// Bicubic.
#define INB_CUBIC 2

// The mean over an output pixel. Not for warps.
#define INB_AREA 3

// Four lobes, or three with antialiasing. Not for warps.
#define INB_LANCZOS 4

// The pixel under the output pixel's centre. Not for warps.
#define INB_NEAREST_EXACT 6

// Those of the functions in `cv`.
#define INB_OPENCV 0

// Those of the functions in `cv::cuda`.
#define INB_OPENCV_CUDA 1

// Those of `torch.nn.functional.interpolate`.
#define INB_PYTORCH 2

// The same with `align_corners=True`, for `INB_LINEAR` and `INB_CUBIC`.
#define INB_PYTORCH_ALIGN_CORNERS 3

// Those of Pillow's `Image.resize`, which always antialiases.
#define INB_PILLOW 4

// `cv::pyrDown`: to half the height and width, rounded up.
#define INB_PYRAMID_DOWN 0

// `cv::pyrUp`: to twice the height and width.
#define INB_PYRAMID_UP 1

// The fill.
#define INB_BORDER_CONSTANT 0

// aaa|abc|ccc
#define INB_BORDER_REPLICATE 1

// cba|abc|cba
#define INB_BORDER_REFLECT 2

// abc|abc|abc
#define INB_BORDER_WRAP 3

// bcb|abc|bab
#define INB_BORDER_REFLECT_101 4

// 2 x 3.
#define INB_AFFINE 0

// 3 x 3.
#define INB_PERSPECTIVE 1

// It joins, and is also listed on its own if it is large enough, as in HAIS.
#define INB_JOIN_AND_LIST 0

// It joins and is not listed on its own, so no point is in two clusters.
#define INB_JOIN_ONLY 1

// No fragment joins, as in HAIS without set aggregation.
#define INB_NO_JOINING 2

// Ties go to the lowest index. No point is picked twice, and none that is not finite. Then the
// rest is -1.
#define INB_PICK_EXACT 0

// That of mmcv, and of OpenPCDet for batches.
#define INB_PICK_MMCV 1

// That of OpenPCDet for stacked clouds.
#define INB_PICK_STACKED 2

// That of pointnet2_ops, which skips points whose squared length is at most 1e-3.
#define INB_PICK_POINTNET2 3

// The lowest indices, as in the ball query of PointNet++.
#define INB_QUERY_BY_INDEX 0

// The nearest, with ties by index.
#define INB_QUERY_BY_DISTANCE 1

// The nearest, with ties as the heap of mmcv's knn leaves them. A query that has a tie takes a
// pass over its whole cloud.
#define INB_QUERY_BY_HEAP 2

// Their sum, in a fixed order.
#define INB_SUM 0

// That sum over their number.
#define INB_MEAN 1

// The greatest, or NaN if one is. Of no rows, minus infinity.
#define INB_MAX 2

// The least, or NaN if one is. Of no rows, infinity.
#define INB_MIN 3

// The pixels from round(x1 * s) to round(x2 * s), and at least one: RoIPool in torchvision and
// maskrcnn-benchmark.
#define INB_ROI_BINS_ROUNDED 0

// The same without the last of those: torchvision's position-sensitive RoIPool.
#define INB_ROI_BINS_ROUNDED_OPEN 1

// From x1 * s to (x2 + 1) * s: RoIPool in mmcv.
#define INB_ROI_BINS_UNROUNDED 2

// From x1 * s to x2 * s, and at least 1 long, as in RoIAlign.
#define INB_ROI_BINS_UNALIGNED 3

// From x1 * s - 0.5 to x2 * s - 0.5, as in aligned RoIAlign.
#define INB_ROI_BINS_ALIGNED 4

// From round(x1) * s - 0.5 to (round(x2) + 1) * s - 0.5, and at least 0.1 long. Samples start at a
// bin's edge, and the mean leaves out those over half a pixel outside the map: the first
// deformable RoI pooling.
#define INB_ROI_BINS_RFCN 5

// Corners.
#define INB_ROI_UPRIGHT 0

// The angle turns it counter-clockwise in an image.
#define INB_ROI_COUNTER_CLOCKWISE 1

// The angle turns it from the x axis towards the y axis.
#define INB_ROI_CLOCKWISE 2

// The first greatest, row by row, or the first NaN.
#define INB_ROI_MAX 0

// Their mean.
#define INB_ROI_MEAN 1

// `uint8_t`
#define INB_U8 1

// `int8_t`
#define INB_I8 2

// `uint16_t`
#define INB_U16 3

// `int16_t`
#define INB_I16 4

// `int32_t`
#define INB_I32 5

// `int64_t`
#define INB_I64 6

// IEEE 754 half precision
#define INB_F16 7

// bfloat16
#define INB_BF16 8

// `float`
#define INB_F32 9

// `double`
#define INB_F64 10

// One byte that is 0 or 1
#define INB_BOOL 11

// `uint32_t`
#define INB_U32 12

// `uint64_t`
#define INB_U64 13

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Describes `data` as a packed, row-major tensor. `shape` holds `rank` lengths.
inb_status inb_tensor_packed(void *data,
                             inb_dtype dtype,
                             inb_memory memory,
                             int32_t rank,
                             const int64_t *shape,
                             struct inb_tensor *out_tensor);

// Describes the memory of a DLPack `DLTensor`, without owning it. `kDLCPU` and `kDLCUDAHost`
// become `INB_HOST`; `kDLCUDA` and `kDLCUDAManaged` become `INB_DEVICE`.
inb_status inb_tensor_from_dlpack(const void *dl_tensor, struct inb_tensor *out_tensor);

// The first points that each box holds, as `points_in_boxes` decides it, or the first in each cell
// of a grid over the box. With `weighted_gather`, this is RoI point pooling. Needs no workspace.
//
//   points   f32 [B, N, 3]
//   boxes    f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
//              axis
//   indices  i32 or i64 [B, T, volume(grid), count]; out: ascending
//   counts   i32 [B, T, volume(grid)]; out: each list's length, without its padding
inb_status inb_list_points_in_boxes(const struct inb_tensor *points,
                                    const struct inb_tensor *boxes,
                                    const struct inb_list_points_in_boxes_options *options,
                                    const struct inb_tensor *indices,
                                    const struct inb_tensor *counts,
                                    const struct inb_call *call);

// RoI-aware pooling: combines the features of the points in each cell of a grid over each box, in
// the order of the points.
//
//   points    f32 [B, N, 3]
//   boxes     f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
//               axis
//   features  real [B, N, C]
//   out       as features [B, T, volume(grid), C]; out: the grid's last axis is the fastest
//   tallies   i32 [B, T, volume(grid), 2]; out: how many points each cell has taken, and one more
//               than the last one's index
//   winners   i32 [B, T, volume(grid), C], or null; out: the first point that has the maximum or
//               minimum, or else -1
//
// A cell without points is 0, for a maximum and a minimum too.
inb_status inb_pool_points_in_boxes(const struct inb_tensor *points,
                                    const struct inb_tensor *boxes,
                                    const struct inb_tensor *features,
                                    const struct inb_pool_points_in_boxes_options *options,
                                    const struct inb_tensor *out,
                                    const struct inb_tensor *tallies,
                                    const struct inb_tensor *winners,
                                    const struct inb_call *call);

// The workspace size for `inb_pool_points_in_boxes`.
inb_status inb_pool_points_in_boxes_query(const struct inb_tensor *points,
                                          const struct inb_tensor *boxes,
                                          const struct inb_tensor *features,
                                          const struct inb_pool_points_in_boxes_options *options,
                                          size_t *out_workspace_bytes);

// The gradient of the features of `pool_points_in_boxes`, with the same bits on every run and
// device. Needs no workspace.
//
//   points         f32 [B, N, 3]
//   boxes          f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards
//                    the y axis
//   grad_out       real [B, T, volume(grid), C]
//   tallies        i32 [B, T, volume(grid), 2]
//   winners        i32 [B, T, volume(grid), C], or null; a maximum or minimum needs them
//   grad_features  as grad_out [B, N, C]; out: every row
//
// For a cell that holds a point, a tally or a winner that the forward call cannot have given is
// out of range, and makes that point's gradient NaN.
inb_status inb_pool_points_in_boxes_backward(const struct inb_tensor *points,
                                             const struct inb_tensor *boxes,
                                             const struct inb_tensor *grad_out,
                                             const struct inb_tensor *tallies,
                                             const struct inb_tensor *winners,
                                             const struct inb_pool_points_in_boxes_backward_options *options,
                                             const struct inb_tensor *grad_features,
                                             const struct inb_call *call);

// The overlap of each box of `a` with each box of `b`, with torchvision's arithmetic. Needs no
// workspace.
//
//   a    real [N, 4]; x1, y1, x2, y2
//   b    real [M or N, 4]; N rows if aligned
//   out  f32 or f64 [N, M] or [N]; out: [N] if aligned, and f64 if either input is
//
// It computes in the type of `out`, and has no gradient. A NaN coordinate gives NaN, and so does 0
// / 0. A non-finite coordinate sets `INB_WARN_NOT_FINITE`, unless `out` is empty.
inb_status inb_box_iou(const struct inb_tensor *a,
                       const struct inb_tensor *b,
                       const struct inb_box_iou_options *options,
                       const struct inb_tensor *out,
                       const struct inb_call *call);

// The overlap of each rotated box of `a` with each one of `b`, from 0 to 1. Needs no workspace.
//
//   a    real [N, 5]; cx, cy, w, h, and radians from the x axis towards the y axis
//   b    real [M or N, 5]; N rows if aligned
//   out  f32 or f64 [N, M] or [N]; out: [N] if aligned, and f64 if either input is
//
// It computes in the type of `out`. A box overlaps nothing unless its sides are positive and its
// area is from 1e-14 to 1e37, or in f64 from 1e-250 to 1e300. A non-finite field gives NaN. That
// also sets `INB_WARN_NOT_FINITE`, unless `out` is empty.
inb_status inb_box_iou_rotated(const struct inb_tensor *a,
                               const struct inb_tensor *b,
                               const struct inb_box_iou_rotated_options *options,
                               const struct inb_tensor *out,
                               const struct inb_call *call);

// The overlap of each 3-D box of `a` with each one of `b`, from 0 to 1. Needs no workspace.
//
//   a    real [N, 7]; x, y, z, the three lengths, and radians from the x axis towards the y axis
//   b    real [M or N, 7]; N rows if aligned
//   out  f32 or f64 [N, M] or [N]; out: [N] if aligned, and f64 if either input is
//
// It is `box_iou_rotated` with heights. A box overlaps nothing unless its height is positive.
inb_status inb_box_iou_3d(const struct inb_tensor *a,
                          const struct inb_tensor *b,
                          const struct inb_box_iou_3d_options *options,
                          const struct inb_tensor *out,
                          const struct inb_call *call);

// The gradients of `box_iou_rotated`, with the same bits on every run and device. Needs no
// workspace.
//
//   a         real [N, 5]; cx, cy, w, h, and radians from the x axis towards the y axis
//   b         real [M or N, 5]; N rows if aligned
//   grad_out  f32 or f64 [N, M] or [N]
//   grad_a    as a [N, 5], or null; out
//   grad_b    as b [M or N, 5], or null; out
//
// Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on either
// side of that kink, so equal boxes give 0 too.
inb_status inb_box_iou_rotated_backward(const struct inb_tensor *a,
                                        const struct inb_tensor *b,
                                        const struct inb_tensor *grad_out,
                                        const struct inb_box_iou_rotated_options *options,
                                        const struct inb_tensor *grad_a,
                                        const struct inb_tensor *grad_b,
                                        const struct inb_call *call);

// The gradients of `box_iou_3d`, with the same bits on every run and device. Needs no workspace.
//
//   a         real [N, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
//               axis
//   b         real [M or N, 7]; N rows if aligned
//   grad_out  f32 or f64 [N, M] or [N]
//   grad_a    as a [N, 7], or null; out
//   grad_b    as b [M or N, 7], or null; out
//
// Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on either
// side of that kink, so equal boxes give 0 too.
inb_status inb_box_iou_3d_backward(const struct inb_tensor *a,
                                   const struct inb_tensor *b,
                                   const struct inb_tensor *grad_out,
                                   const struct inb_box_iou_3d_options *options,
                                   const struct inb_tensor *grad_a,
                                   const struct inb_tensor *grad_b,
                                   const struct inb_call *call);

// The focal loss of each logit, with a gradient for `logits`. Needs no workspace.
//
//   logits   real [N, C]
//   targets  i32 or i64 [N]
//   weight   real [C], or null; multiplies a row by its target's entry, unless it is background
//   loss     as logits [N, C]; out
//
// With p = sigmoid(logit), a target's column has -alpha (1 - p)^gamma ln(p), and any other column
// -(1 - alpha) p^gamma ln(1 - p). A target that is not 0 to C, and not ignored, is out of range,
// and its row is NaN. An empty call checks none. A NaN logit gives NaN and sets no warning.
inb_status inb_sigmoid_focal_loss(const struct inb_tensor *logits,
                                  const struct inb_tensor *targets,
                                  const struct inb_tensor *weight,
                                  const struct inb_sigmoid_focal_loss_options *options,
                                  const struct inb_tensor *loss,
                                  const struct inb_call *call);

// The gradient of the logits of `sigmoid_focal_loss`. It has no derivative itself. Needs no
// workspace.
//
//   logits       real [N, C]
//   targets      i32 or i64 [N]
//   weight       real [C], or null; multiplies a row by its target's entry, unless it is
//                  background
//   grad_loss    as logits [N, C]; for a summed loss, one value with strides of zero
//   grad_logits  as logits [N, C]; out
inb_status inb_sigmoid_focal_loss_backward(const struct inb_tensor *logits,
                                           const struct inb_tensor *targets,
                                           const struct inb_tensor *weight,
                                           const struct inb_tensor *grad_loss,
                                           const inb_sigmoid_focal_loss_backward_options *options,
                                           const struct inb_tensor *grad_logits,
                                           const struct inb_call *call);

// Exact greedy non-maximum suppression of upright or rotated boxes.
//
//   boxes   real [N, 4 or 5 or 7]; 5 fields if rotated, and 7 in a bird's-eye view
//   scores  real [N]
//   groups  i32 or i64 [N], or null; boxes of different groups never suppress each other
//   keep    i32 or i64 [K]; out, with room for N or min(N, limit) rows: the kept boxes
//   count   i64 [1]; out: K
//
// Half types are widened to f32, and f64 boxes are computed in f64. NaN scores rank first. An
// upright box with a NaN coordinate is kept and suppresses nothing. A NaN score, or a non-finite
// field in a box that takes part, sets `INB_WARN_NOT_FINITE`.
inb_status inb_nms(const struct inb_tensor *boxes,
                   const struct inb_tensor *scores,
                   const struct inb_tensor *groups,
                   const struct inb_nms_options *options,
                   const struct inb_tensor *keep,
                   const struct inb_tensor *count,
                   const struct inb_call *call);

// The workspace size for `inb_nms`. `out_capacity` is the number of rows that `keep` needs.
inb_status inb_nms_query(const struct inb_tensor *boxes,
                         const struct inb_tensor *scores,
                         const struct inb_tensor *groups,
                         const struct inb_nms_options *options,
                         int64_t *out_capacity,
                         size_t *out_workspace_bytes);

// `inb_nms` on each of B images, with every output beside the data, so that it never waits.
//
//   boxes    real [B, N, 4 or 5 or 7]; B * N is at most `INB_MAX_LENGTH`
//   scores   real [B, N]
//   groups   i32 or i64 [B, N], or null
//   lengths  i32 or i64 [B], or null; only this many boxes of each image are read
//   keep     i32 or i64 [B, N or min(N, limit)]; out: the kept boxes, then -1. Its rows may be
//              longer
//   counts   i32 or i64 [B]; out: how many were kept
//
// A length outside 0 to N is out of range, and counts as the nearer of those.
inb_status inb_nms_batch(const struct inb_tensor *boxes,
                         const struct inb_tensor *scores,
                         const struct inb_tensor *groups,
                         const struct inb_tensor *lengths,
                         const struct inb_nms_options *options,
                         const struct inb_tensor *keep,
                         const struct inb_tensor *counts,
                         const struct inb_call *call);

// The workspace size for `inb_nms_batch`.
inb_status inb_nms_batch_query(const struct inb_tensor *boxes,
                               const struct inb_tensor *scores,
                               const struct inb_tensor *groups,
                               const struct inb_tensor *lengths,
                               const struct inb_nms_options *options,
                               size_t *out_workspace_bytes);

// Groups boxes as `nms` decides them. A kept box is its own leader, and that of any other is the
// best kept box that suppresses it.
//
//   boxes    real [N, 4 or 5 or 7]; 5 fields if rotated, and 7 in a bird's-eye view
//   scores   real [N]
//   groups   i32 or i64 [N], or null; boxes of different groups never suppress each other
//   leaders  i32 or i64 [N]; out
inb_status inb_nms_match(const struct inb_tensor *boxes,
                         const struct inb_tensor *scores,
                         const struct inb_tensor *groups,
                         const struct inb_nms_match_options *options,
                         const struct inb_tensor *leaders,
                         const struct inb_call *call);

// The workspace size for `inb_nms_match`.
inb_status inb_nms_match_query(const struct inb_tensor *boxes,
                               const struct inb_tensor *scores,
                               const struct inb_tensor *groups,
                               const struct inb_nms_match_options *options,
                               size_t *out_workspace_bytes);

// Which boxes of its batch item hold each point. A box holds the points on its top and bottom, but
// not those on its sides. A point or a box with a NaN has no part. Needs no workspace.
//
//   points  f32 [B, N, 3]
//   boxes   f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
//             axis
//   first   i32 or i64 [B, N], or null; out: the lowest such box, or -1
//   flags   i32 [B, N, T], or null; out: 1 for each, or 0
inb_status inb_points_in_boxes(const struct inb_tensor *points,
                               const struct inb_tensor *boxes,
                               const struct inb_points_in_boxes_options *options,
                               const struct inb_tensor *first,
                               const struct inb_tensor *flags,
                               const struct inb_call *call);

// Cuts each box into PH x PW bins, and takes the mean of bilinear samples of `input` in each.
// Needs no workspace.
//
//   input  real [N, C, H, W]; strides give the layout, such as channels-last
//   boxes  real [K, 5]; image, x1, y1, x2, y2
//   out    as input [K, C, PH, PW]; out
//
// The arithmetic is f64 if `input` or `boxes` is, and else f32. A box's image, truncated, is one
// of the N, or -1 for padding, which gives zeros. Any other is out of range. A box that is not
// finite once scaled gives NaN, and sets `INB_WARN_NOT_FINITE`. A bin has at most 2^23 samples a
// side. A sampling ratio above that, or a box longer than that on the map, is still pooled, and
// sets `INB_WARN_OUT_OF_RANGE` with no error. An empty `out` does nothing.
inb_status inb_roi_align(const struct inb_tensor *input,
                         const struct inb_tensor *boxes,
                         const struct inb_roi_align_options *options,
                         const struct inb_tensor *out,
                         const struct inb_call *call);

// The gradient of `inb_roi_align` with respect to its input, with the same bits on every run.
//
//   grad_out    real [K, C, PH, PW]
//   boxes       real [K, 5]; image, x1, y1, x2, y2
//   grad_input  as grad_out [N, C, H, W]; out: every element is written, not added to
//
// Padding adds nothing. A box that gives NaN in `inb_roi_align` makes its image's gradient NaN, or
// every image's if it names none. Errors and warnings are as there, unless a tensor is empty. K *
// ceil(PH / 8) * ceil(PW / 8) is at most `INB_MAX_LENGTH`.
inb_status inb_roi_align_backward(const struct inb_tensor *grad_out,
                                  const struct inb_tensor *boxes,
                                  const inb_roi_align_backward_options *options,
                                  const struct inb_tensor *grad_input,
                                  const struct inb_call *call);

// The workspace size for `inb_roi_align_backward`.
inb_status inb_roi_align_backward_query(const struct inb_tensor *grad_out,
                                        const struct inb_tensor *boxes,
                                        const inb_roi_align_backward_options *options,
                                        size_t *out_workspace_bytes);

// `inb_roi_align` over a feature pyramid: each box is pooled from the map of its level. Needs no
// workspace.
//
//   maps    an array of `options.descriptors` real tensors [N, C, H, W]; they have one dtype, N
//             and C
//   boxes   real [K, 5]; image, x1, y1, x2, y2
//   levels  i32 or i64 [K], or null; each box's map
//   out     as maps [K, C, PH, PW]; out
//   chosen  i32 [K]; out: each box's level, or -1, for `inb_roi_align_level_backward`
//
// The level -1 gives zeros. Any other that has no map is out of range, and gives NaN. Areas are in
// f32 unless the boxes are f64.
inb_status inb_roi_align_pyramid(const struct inb_tensor *maps,
                                 const struct inb_tensor *boxes,
                                 const struct inb_tensor *levels,
                                 const struct inb_roi_align_pyramid_options *options,
                                 const struct inb_tensor *out,
                                 const struct inb_tensor *chosen,
                                 const struct inb_call *call);

// The gradient of one map of `roi_align_pyramid`: `roi_align_backward` for the boxes of one level.
//
//   grad_out    real [K, C, PH, PW]
//   boxes       real [K, 5]; image, x1, y1, x2, y2
//   chosen      i32 [K]; each box's level
//   grad_input  as grad_out [N, C, H, W]; out: every element is written, not added to
inb_status inb_roi_align_level_backward(const struct inb_tensor *grad_out,
                                        const struct inb_tensor *boxes,
                                        const struct inb_tensor *chosen,
                                        const struct inb_roi_align_level_backward_options *options,
                                        const struct inb_tensor *grad_input,
                                        const struct inb_call *call);

// The workspace size for `inb_roi_align_level_backward`.
inb_status inb_roi_align_level_backward_query(const struct inb_tensor *grad_out,
                                              const struct inb_tensor *boxes,
                                              const struct inb_tensor *chosen,
                                              const struct inb_roi_align_level_backward_options *options,
                                              size_t *out_workspace_bytes);

// Exact Soft-NMS: picks the best box, lowers the scores of those that it overlaps, and repeats.
//
//   boxes    real [N, 4]; x1, y1, x2, y2
//   scores   real [N]
//   groups   i32 or i64 [N], or null; boxes of different groups never lower each other
//   keep     i32 or i64 [K]; out, with room for N or min(N, limit) rows: the picks by falling
//              decayed score, ties by index
//   decayed  real [K]; out, with room for N or min(N, limit) rows: their decayed scores
//   count    i64 [1]; out: K
//
// The arithmetic is f64 if `boxes` or `scores` is, and else f32. Scores of NaN and then +infinity
// come first and never decay. A box with a non-finite coordinate has an IoU of 0 with every box. A
// non-finite score or coordinate sets `INB_WARN_NOT_FINITE`.
inb_status inb_soft_nms(const struct inb_tensor *boxes,
                        const struct inb_tensor *scores,
                        const struct inb_tensor *groups,
                        const struct inb_soft_nms_options *options,
                        const struct inb_tensor *keep,
                        const struct inb_tensor *decayed,
                        const struct inb_tensor *count,
                        const struct inb_call *call);

// The workspace size for `inb_soft_nms`. `out_capacity` is the number of rows that `keep` or
// `decayed` needs.
inb_status inb_soft_nms_query(const struct inb_tensor *boxes,
                              const struct inb_tensor *scores,
                              const struct inb_tensor *groups,
                              const struct inb_soft_nms_options *options,
                              int64_t *out_capacity,
                              size_t *out_workspace_bytes);

// Copies `source` into `out`, whatever their strides and dtypes. Needs no workspace.
//
//   source  any dtype, with any shape; with strides of zero, it fills `out`
//   mask    u8 or bool, with that shape, or null; where it is 0, `out` is left as it was
//   out     any dtype, with that shape; out
//
// Between equal dtypes, without scaling, it copies the bits. Otherwise it computes in f64.
// Integers round half to even and saturate, and NaN becomes 0. f16 and bf16 are rounded through
// f32. bool, u32 and u64 can only be copied.
inb_status inb_convert(const struct inb_tensor *source,
                       const struct inb_tensor *mask,
                       const struct inb_convert_options *options,
                       const struct inb_tensor *out,
                       const struct inb_call *call);

// Resizes each image as `inb_resize` does, pads it, and stores (pixel - mean) / std, in one pass.
// Needs no workspace.
//
//   images      an array of `options.descriptors` tensors as for `inb_resize`; they have one dtype
//                 and 1 to 4 channels, and hold N images between them
//   out         u8, u16, i16, f16, bf16 or f32 [N, H, W, C]; out: strides make it planar
//   placements  f32 [N, 4], or null; out: each image's scale in x and y, and its left and top
//                 margin
//
// Label images are copied: `out` has their dtype, `mean` is 0, `std` is 1, and the fill is exact.
//
// A point (x, y) of an image lands at (x * scale_x + left, y * scale_y + top).
inb_status inb_letterbox(const struct inb_tensor *images,
                         const struct inb_letterbox_options *options,
                         const struct inb_tensor *out,
                         const struct inb_tensor *placements,
                         const struct inb_call *call);

// Resizes `image` to the height and width of `out`. Needs no workspace.
//
//   image  u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]; with nearest it may
//            be a label image, of any other dtype, whose bits are copied
//   out    as `image`, with its own height and width; out
//
// Strides give the layout: a planar image is [H, W, C] with strides W, 1, H * W. An empty `out`
// does nothing; otherwise `image` needs at least one pixel. A NaN or an infinity reaches only the
// pixels in which it has some weight, and sets no warning.
inb_status inb_resize(const struct inb_tensor *image,
                      const struct inb_resize_options *options,
                      const struct inb_tensor *out,
                      const struct inb_call *call);

// Blurs and halves an image, or doubles and blurs it. Needs no workspace.
//
//   image  u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]
//   out    as `image`, with its own height and width; out
inb_status inb_pyramid(const struct inb_tensor *image,
                       const struct inb_pyramid_options *options,
                       const struct inb_tensor *out,
                       const struct inb_call *call);

// Warps `image` into `out`, as `cv::warpAffine` or `cv::warpPerspective` does. Integers are pixel
// centres. Needs no workspace.
//
//   image     u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]; with nearest it
//               may be a label image, of any other dtype, whose bits are copied
//   matrices  f32 or f64 [R, 3], or [N, R, 3] for a batch, or null; in place of `options.matrix`.
//               R is 2 for an affine warp and 3 for a perspective one
//   fills     f32 [C], or null; in place of `options.fill` for a pixel type. Only the kernel reads
//               it, so a value outside the type's range is saturated
//   out       as `image`, with its own height and width; out
//
// An empty `out` does nothing; otherwise `image` needs at least one pixel. A source coordinate is
// clamped to +-2^30, and NaN counts as -2^30, so the border decides such a pixel. One that is not
// finite, as from a singular matrix or a zero divisor, sets `INB_WARN_NOT_FINITE`. Without a word
// for warnings, a matrix on the host that is not finite or cannot be inverted is refused. No side
// of `image` or `out` is over 2^24.
inb_status inb_warp(const struct inb_tensor *image,
                    const struct inb_tensor *matrices,
                    const struct inb_tensor *fills,
                    const struct inb_warp_options *options,
                    const struct inb_tensor *out,
                    const struct inb_call *call);

// Samples `image` at the points of two maps, as `cv::remap` does. The rest is as for `inb_warp`.
// Needs no workspace.
//
//   image  u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]; with nearest it may
//            be a label image, of any other dtype, whose bits are copied
//   map_x  f32 [H, W], or [N, H, W] for a batch; with the height and width of `out`
//   map_y  f32 [H, W], or [N, H, W] for a batch
//   fills  f32 [C], or null; in place of `options.fill` for a pixel type. Only the kernel reads
//            it, so a value outside the type's range is saturated
//   out    as `image`, with its own height and width; out
inb_status inb_remap(const struct inb_tensor *image,
                     const struct inb_tensor *map_x,
                     const struct inb_tensor *map_y,
                     const struct inb_tensor *fills,
                     const struct inb_remap_options *options,
                     const struct inb_tensor *out,
                     const struct inb_call *call);

// Writes the points that `inb_warp` samples, so that `inb_remap` of them gives the same bits.
// Needs no workspace.
//
//   matrices  f32 or f64 [R, 3], or [N, R, 3] for a batch, or null; in place of `options.matrix`.
//               R is 2 for an affine warp and 3 for a perspective one
//   map_x     f32 [H, W], or [N, H, W] for a batch; out
//   map_y     f32 [H, W], or [N, H, W] for a batch; out: with the same shape
//
// It does not read `interpolation`, `border`, `convention`, `fill` or `exact_fill`.
inb_status inb_warp_maps(const struct inb_tensor *matrices,
                         const struct inb_warp_options *options,
                         const struct inb_tensor *map_x,
                         const struct inb_tensor *map_y,
                         const struct inb_call *call);

// HAIS's hierarchical aggregation of the clusters that `inb_cluster` finds.
//
//   xyz          f32 [N, 3]
//   labels       i32 or i64 [N]; classes, 0 to K - 1
//   scenes       i32 or i64 [N], or null; in any order
//   class_sizes  f32 [K]; the mean number of points in an instance
//   class_radii  f32 [K]; the mean radius of an instance
//   members      i32 or i64 [S]; out, with room for 2 * N rows: the points of each cluster,
//                  ascending
//   offsets      i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is
//                  members[offsets[p]] up to offsets[p + 1]
//   count        i64 [2]; out: P, S
//
// A cluster of at least 0.3 of its class's size is a primary. Any other is a fragment, and joins
// the primary of its class and scene whose centre is nearest to its own, if that is closer than
// max(class radius, 0.01 * sqrt(the primary's size)) and than 100. The output is the fragments of
// at least 0.05 of their class's size, joined or not, and then the primaries with what joined
// them.
//
// A label that is neither 0 to K - 1 nor the `ignore_index` is out of range, and its point is in
// no cluster. So is a NaN in the tables for a class that has points.
inb_status inb_aggregate(const struct inb_tensor *xyz,
                         const struct inb_tensor *labels,
                         const struct inb_tensor *scenes,
                         const struct inb_tensor *class_sizes,
                         const struct inb_tensor *class_radii,
                         const struct inb_aggregate_options *options,
                         const struct inb_tensor *members,
                         const struct inb_tensor *offsets,
                         const struct inb_tensor *count,
                         const struct inb_call *call);

// The workspace size for `inb_aggregate`. `out_members_capacity` is the number of rows that
// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
inb_status inb_aggregate_query(const struct inb_tensor *xyz,
                               const struct inb_tensor *labels,
                               const struct inb_tensor *scenes,
                               const struct inb_tensor *class_sizes,
                               const struct inb_tensor *class_radii,
                               const struct inb_aggregate_options *options,
                               int64_t *out_members_capacity,
                               int64_t *out_offsets_capacity,
                               size_t *out_workspace_bytes);

// `inb_aggregate` of the clusters that `inb_cluster_lists` finds. A cluster has the scene of its
// lowest point.
//
//   xyz          f32 [N, 3]
//   labels       i32 or i64 [N]; classes, 0 to K - 1
//   scenes       i32 or i64 [N], or null; in any order
//   spans        i32 or i64 [N, 2]; the start and length of each point's list, in any order
//   neighbors    i32 or i64 [E]
//   class_sizes  f32 [K]; the mean number of points in an instance
//   class_radii  f32 [K]; the mean radius of an instance
//   members      i32 or i64 [S]; out, with room for 2 * N rows: the points of each cluster,
//                  ascending
//   offsets      i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is
//                  members[offsets[p]] up to offsets[p + 1]
//   count        i64 [2]; out: P, S
//
// It does not read `radius` or `max_neighbors`.
inb_status inb_aggregate_lists(const struct inb_tensor *xyz,
                               const struct inb_tensor *labels,
                               const struct inb_tensor *scenes,
                               const struct inb_tensor *spans,
                               const struct inb_tensor *neighbors,
                               const struct inb_tensor *class_sizes,
                               const struct inb_tensor *class_radii,
                               const struct inb_aggregate_options *options,
                               const struct inb_tensor *members,
                               const struct inb_tensor *offsets,
                               const struct inb_tensor *count,
                               const struct inb_call *call);

// The workspace size for `inb_aggregate_lists`. `out_members_capacity` is the number of rows that
// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
inb_status inb_aggregate_lists_query(const struct inb_tensor *xyz,
                                     const struct inb_tensor *labels,
                                     const struct inb_tensor *scenes,
                                     const struct inb_tensor *spans,
                                     const struct inb_tensor *neighbors,
                                     const struct inb_tensor *class_sizes,
                                     const struct inb_tensor *class_radii,
                                     const struct inb_aggregate_options *options,
                                     int64_t *out_members_capacity,
                                     int64_t *out_offsets_capacity,
                                     size_t *out_workspace_bytes);

// The connected components of a cloud, ordered by their lowest point.
//
//   xyz      f32 [N, 3]
//   labels   i32 or i64 [N], or null
//   scenes   i32 or i64 [N], or null; in any order
//   members  i32 or i64 [S]; out, with room for N rows: the points of each cluster, ascending
//   offsets  i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is members[offsets[p]]
//              up to offsets[p + 1]
//   count    i64 [2]; out: P, S
//
// Points of one label and scene are neighbours when (dx * dx + dy * dy) + dz * dz < radius *
// radius in f32. A non-finite point has none. With `max_neighbors`, the result is that of
// `cluster_lists` on the lists of `neighbors`, though none is stored. With 1000, these are the
// clusters of HAIS and PointGroup. A non-finite point sets `INB_WARN_NOT_FINITE`.
inb_status inb_cluster(const struct inb_tensor *xyz,
                       const struct inb_tensor *labels,
                       const struct inb_tensor *scenes,
                       const struct inb_cluster_options *options,
                       const struct inb_tensor *members,
                       const struct inb_tensor *offsets,
                       const struct inb_tensor *count,
                       const struct inb_call *call);

// The workspace size for `inb_cluster`. `out_members_capacity` is the number of rows that
// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
inb_status inb_cluster_query(const struct inb_tensor *xyz,
                             const struct inb_tensor *labels,
                             const struct inb_tensor *scenes,
                             const struct inb_cluster_options *options,
                             int64_t *out_members_capacity,
                             int64_t *out_offsets_capacity,
                             size_t *out_workspace_bytes);

// Gives each point to the lowest one that reaches it, following lists through equal labels.
//
//   spans      i32 or i64 [N, 2]; the start and length of each point's list, in any order
//   neighbors  i32 or i64 [E]
//   labels     i32 or i64 [N], or null
//   members    i32 or i64 [S]; out, with room for N rows: the points of each cluster, ascending
//   offsets    i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is members[offsets[p]]
//                up to offsets[p + 1]
//   count      i64 [2]; out: P, S
//
// These are the clusters that a search from each unvisited point in turn finds. Lists may overlap.
// These are out of range: a list that leaves `neighbors`, which then counts as empty, and an entry
// outside 0 to N - 1, which is skipped. It does not read `radius` or `max_neighbors`.
inb_status inb_cluster_lists(const struct inb_tensor *spans,
                             const struct inb_tensor *neighbors,
                             const struct inb_tensor *labels,
                             const struct inb_cluster_options *options,
                             const struct inb_tensor *members,
                             const struct inb_tensor *offsets,
                             const struct inb_tensor *count,
                             const struct inb_call *call);

// The workspace size for `inb_cluster_lists`. `out_members_capacity` is the number of rows that
// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
inb_status inb_cluster_lists_query(const struct inb_tensor *spans,
                                   const struct inb_tensor *neighbors,
                                   const struct inb_tensor *labels,
                                   const struct inb_cluster_options *options,
                                   int64_t *out_members_capacity,
                                   int64_t *out_offsets_capacity,
                                   size_t *out_workspace_bytes);

// Exact furthest point sampling: each pick is the point that is furthest from all earlier ones.
//
//   points   f32 [B, N, 3]
//   lengths  i32 or i64 [L], or null; cuts each batch item into L clouds, and must add up to N
//   counts   i32 or i64 [L2], or null; given with `lengths`: each cloud's picks
//   indices  i32 or i64 [B, count]; out: cloud by cloud
//
// Indices count along N. Lengths that do not add up to N, or counts to `count`, are out of range,
// and give -1 for all.
inb_status inb_furthest_points(const struct inb_tensor *points,
                               const struct inb_tensor *lengths,
                               const struct inb_tensor *counts,
                               const struct inb_furthest_points_options *options,
                               const struct inb_tensor *indices,
                               const struct inb_call *call);

// The workspace size for `inb_furthest_points`.
inb_status inb_furthest_points_query(const struct inb_tensor *points,
                                     const struct inb_tensor *lengths,
                                     const struct inb_tensor *counts,
                                     const struct inb_furthest_points_options *options,
                                     size_t *out_workspace_bytes);

// `furthest_points` where row i of a matrix has the distances from point i.
//
//   distances  f32 [B, N, N2]; each is square
//   indices    i32 or i64 [B, count]; out
//
// A distance of NaN is ignored. A point that gets a distance of minus infinity is not picked.
inb_status inb_furthest_points_by_matrix(const struct inb_tensor *distances,
                                         const struct inb_furthest_points_options *options,
                                         const struct inb_tensor *indices,
                                         const struct inb_call *call);

// The workspace size for `inb_furthest_points_by_matrix`.
inb_status inb_furthest_points_by_matrix_query(const struct inb_tensor *distances,
                                               const struct inb_furthest_points_options *options,
                                               size_t *out_workspace_bytes);

// Lists the points of its scene that are neighbours of each point, ascending and with itself.
//
//   xyz        f32 [N, 3]
//   scenes     i32 or i64 [N], or null; in any order
//   spans      i32 or i64 [N, 2]; out: the start and length of each list
//   neighbors  i32 or i64 [E]; out: the lists one after another
//   count      i64 [1]; out: E
//
// N is at most 2^28. A non-finite point has an empty list. It also sets `INB_WARN_NOT_FINITE`.
// `neighbors` may have any length, and gets as much of the lists as fits. If the count is above
// its length, call again with a longer one. i32 spans need that length to be under 2^31, and a
// start that does not fit them is INT32_MAX. With `call.allocate_outputs`, spans must be i64.
inb_status inb_neighbors(const struct inb_tensor *xyz,
                         const struct inb_tensor *scenes,
                         const struct inb_neighbors_options *options,
                         const struct inb_tensor *spans,
                         const struct inb_tensor *neighbors,
                         const struct inb_tensor *count,
                         const struct inb_call *call);

// The workspace size for `inb_neighbors`.
inb_status inb_neighbors_query(const struct inb_tensor *xyz,
                               const struct inb_tensor *scenes,
                               const struct inb_neighbors_options *options,
                               size_t *out_workspace_bytes);

// Ball query and the k nearest neighbours: for each query, the first or the nearest points of its
// cloud that lie within a radius.
//
//   points         f32 [B, N, 3]
//   queries        f32 [B, M, 3]
//   lengths        i32 or i64 [L], or null; cuts each batch item into L clouds, and must add up to
//                    N
//   query_lengths  i32 or i64 [L2], or null; given with `lengths`, and adds up to M
//   indices        i32 or i64 [B, M, count]; out: -1 for none
//   distances      f32 [B, M, count], or null; out: squared, and infinite for none
//
// Indices count along N. A point or a query that is not finite has no neighbours. Lengths that do
// not add up are out of range, and give -1 and NaN for all.
inb_status inb_query_points(const struct inb_tensor *points,
                            const struct inb_tensor *queries,
                            const struct inb_tensor *lengths,
                            const struct inb_tensor *query_lengths,
                            const struct inb_query_points_options *options,
                            const struct inb_tensor *indices,
                            const struct inb_tensor *distances,
                            const struct inb_call *call);

// The workspace size for `inb_query_points`.
inb_status inb_query_points_query(const struct inb_tensor *points,
                                  const struct inb_tensor *queries,
                                  const struct inb_tensor *lengths,
                                  const struct inb_tensor *query_lengths,
                                  const struct inb_query_points_options *options,
                                  size_t *out_workspace_bytes);

// Voxel R-CNN's query: the first points in a ball, in the order of the table, among those that it
// names in a window around the query's cell. Needs no workspace.
//
//   points   f32 [N, 3]
//   queries  f32 [M, 3]
//   cells    i32 or i64 [M, 4]; each query's batch item and cell, which may be outside the table
//   table    i32 or i64 [B, Z, Y, X]; a point, or a negative number
//   indices  i32 or i64 [M, count]; out: -1 for none
//
// A distance of NaN counts as near, so that it shows. A batch item that is neither -1 nor the
// table's is out of range, and so is an entry of N or more that the search meets. Each gives -1.
inb_status inb_query_voxels(const struct inb_tensor *points,
                            const struct inb_tensor *queries,
                            const struct inb_tensor *cells,
                            const struct inb_tensor *table,
                            const struct inb_query_voxels_options *options,
                            const struct inb_tensor *indices,
                            const struct inb_call *call);

// Combines the features of points with equal coordinates, as mmcv's DynamicScatter does. Voxels
// come in lexicographic order. A point with a negative coordinate is dropped.
//
//   features        real [N, C]
//   coords          i32 or i64 [N, D]; D is 1 to 4
//   reduced         as features [M, C]; out, with room for N rows: each voxel's features
//   voxel_coords    as coords [M, D], or null; out, with room for N rows: each voxel's coordinates
//   point_to_voxel  i32 or i64 [N], or null; out: each point's voxel, or -1
//   voxel_counts    i32 or i64 [M], or null; out, with room for N rows: each voxel's number of
//                     points
//   count           i64 [1]; out: M
//
// A NaN or infinite feature shows in its voxel's result, and sets no warning.
inb_status inb_scatter(const struct inb_tensor *features,
                       const struct inb_tensor *coords,
                       const struct inb_scatter_options *options,
                       const struct inb_tensor *reduced,
                       const struct inb_tensor *voxel_coords,
                       const struct inb_tensor *point_to_voxel,
                       const struct inb_tensor *voxel_counts,
                       const struct inb_tensor *count,
                       const struct inb_call *call);

// The workspace size for `inb_scatter`. `out_capacity` is the number of rows that `reduced`,
// `voxel_coords` or `voxel_counts` needs.
inb_status inb_scatter_query(const struct inb_tensor *features,
                             const struct inb_tensor *coords,
                             const struct inb_scatter_options *options,
                             int64_t *out_capacity,
                             size_t *out_workspace_bytes);

// The gradient of the features of `scatter`, or of a reduction over a grouping's members. Needs no
// workspace.
//
//   grad_reduced    real [M, C]
//   point_to_voxel  i32 or i64 [N]
//   voxel_counts    i32 or i64 [M], or null; a mean needs it
//   winners         i32 or i64 [M, C], or null; from `segment_select`; a minimum or maximum needs
//                     it
//   grad_features   as grad_reduced [N, C]; out: every row
//
// A point whose voxel is -1 gets 0. These are out of range, and give NaN: any other voxel outside
// 0 to M - 1, a count below 1, and a winner that is neither -1 nor a point of its voxel. A voxel
// without points is not read.
inb_status inb_scatter_backward(const struct inb_tensor *grad_reduced,
                                const struct inb_tensor *point_to_voxel,
                                const struct inb_tensor *voxel_counts,
                                const struct inb_tensor *winners,
                                const struct inb_scatter_options *options,
                                const struct inb_tensor *grad_features,
                                const struct inb_call *call);

// The grouping of `inb_scatter` alone. With its members and offsets, `inb_segment_reduce` gives
// the bits that `inb_scatter` would, for any number of feature tensors.
//
//   coords          i32 or i64 [N, D]; D is 1 to 4
//   voxel_coords    as coords [M, D], or null; out, with room for N rows: each voxel's coordinates
//   point_to_voxel  i32 or i64 [N], or null; out: each point's voxel, or -1
//   voxel_counts    i32 or i64 [M], or null; out, with room for N rows: each voxel's number of
//                     points
//   members         i32 or i64 [S], or null; out, with room for N rows: each voxel's points,
//                     ascending
//   offsets         i32 or i64 [M + 1], or null; out, with room for N + 1 rows: where each voxel
//                     starts in `members`, and where the last one ends
//   count           i64 [2]; out: M, S
inb_status inb_group_points(const struct inb_tensor *coords,
                            const struct inb_group_points_options *options,
                            const struct inb_tensor *voxel_coords,
                            const struct inb_tensor *point_to_voxel,
                            const struct inb_tensor *voxel_counts,
                            const struct inb_tensor *members,
                            const struct inb_tensor *offsets,
                            const struct inb_tensor *count,
                            const struct inb_call *call);

// The workspace size for `inb_group_points`. `out_capacity` is the number of rows that
// `voxel_coords`, `voxel_counts` or `members` needs. `out_offsets_capacity` is the number of rows
// that `offsets` needs.
inb_status inb_group_points_query(const struct inb_tensor *coords,
                                  const struct inb_group_points_options *options,
                                  int64_t *out_capacity,
                                  int64_t *out_offsets_capacity,
                                  size_t *out_workspace_bytes);

// Reduces each segment of rows, as HAIS's sec_mean, sec_min and sec_max do. Segment p is rows
// `offsets[p]` up to `offsets[p + 1]`, or the rows that `members` lists at those positions.
//
//   values   real [N, C]
//   offsets  i32 or i64 [P + 1]
//   members  i32 or i64 [S], or null; as from `inb_group_points` or `inb_cluster`
//   reduced  as values [P, C]; out
//
// An empty segment's sum and mean are 0. Offsets that fall, or leave 0 to N (or S), are out of
// range, and make every result NaN. So is a segment's member that is not a row, which counts as
// NaN.
inb_status inb_segment_reduce(const struct inb_tensor *values,
                              const struct inb_tensor *offsets,
                              const struct inb_tensor *members,
                              const struct inb_segment_reduce_options *options,
                              const struct inb_tensor *reduced,
                              const struct inb_call *call);

// The workspace size for `inb_segment_reduce`.
inb_status inb_segment_reduce_query(const struct inb_tensor *values,
                                    const struct inb_tensor *offsets,
                                    const struct inb_tensor *members,
                                    const struct inb_segment_reduce_options *options,
                                    size_t *out_workspace_bytes);

// `inb_segment_reduce` for `INB_MAX` or `INB_MIN`, with what their gradient needs, as HAIS's
// roipool.
//
//   values   real [N, C]
//   offsets  i32 or i64 [P + 1]
//   members  i32 or i64 [S], or null; as from `inb_group_points` or `inb_cluster`
//   reduced  as values [P, C]; out
//   winners  i32 or i64 [P, C]; out: the segment's first row that has the result, or -1 if it is
//              empty. i32 is faster
inb_status inb_segment_select(const struct inb_tensor *values,
                              const struct inb_tensor *offsets,
                              const struct inb_tensor *members,
                              const struct inb_segment_reduce_options *options,
                              const struct inb_tensor *reduced,
                              const struct inb_tensor *winners,
                              const struct inb_call *call);

// The workspace size for `inb_segment_select`.
inb_status inb_segment_select_query(const struct inb_tensor *values,
                                    const struct inb_tensor *offsets,
                                    const struct inb_tensor *members,
                                    const struct inb_segment_reduce_options *options,
                                    size_t *out_workspace_bytes);

// The gradient of the values of `segment_reduce` without `members`.
//
//   grad_reduced  real [P, C]
//   offsets       i32 or i64 [P + 1]
//   winners       i32 or i64 [P, C], or null; from `segment_select`; a minimum or maximum needs it
//   grad_values   as grad_reduced [rows, C]; out: every row, with 0 for those in no segment
//
// For a grouping's members, use `scatter_backward`. The offsets are checked as in the forward
// call.
inb_status inb_segment_reduce_backward(const struct inb_tensor *grad_reduced,
                                       const struct inb_tensor *offsets,
                                       const struct inb_tensor *winners,
                                       const struct inb_segment_reduce_backward_options *options,
                                       const struct inb_tensor *grad_values,
                                       const struct inb_call *call);

// The workspace size for `inb_segment_reduce_backward`.
inb_status inb_segment_reduce_backward_query(const struct inb_tensor *grad_reduced,
                                             const struct inb_tensor *offsets,
                                             const struct inb_tensor *winners,
                                             const struct inb_segment_reduce_backward_options *options,
                                             size_t *out_workspace_bytes);

// The cell of each point, floor((p - least) / size), as in mmcv. Needs no workspace.
//
//   points  real [N, C]; x, y, z, and any further columns
//   coords  i32 or i64 [N, 3]; out: z, y, x, or -1, -1, -1 for a point outside the grid
//
// The arithmetic is f64 for f64 points, and else f32. A non-finite point is outside the grid. It
// also sets `INB_WARN_NOT_FINITE`.
inb_status inb_voxel_coords(const struct inb_tensor *points,
                            const struct inb_voxel_coords_options *options,
                            const struct inb_tensor *coords,
                            const struct inb_call *call);

// Hard voxelization, with the result of mmcv's repeatable mode and the cells of
// `inb_voxel_coords`. Voxels come in order of first appearance, and hold their earliest points in
// order. Once a cloud has `max_voxels`, new cells are refused while existing ones still fill.
//
//   points          real [N, C]; x, y, z, and any further columns
//   lengths         i32 or i64 [B], or null; the sizes of B consecutive clouds
//   voxels          as points [M, max_points, C], or null; out, with room for N rows: each voxel's
//                     points, then zeros
//   coords          i32 or i64 [M, 3 or 4]; out, with room for N rows: z, y, x, after the cloud if
//                     there are lengths
//   voxel_counts    i32 or i64 [M], or null; out, with room for N rows: the points that each voxel
//                     holds
//   means           as points [M, C], or null; out, with room for N rows: their mean
//   point_to_voxel  i32 or i64 [N], or null; out: the voxel of each point's cell, or -1
//   count           i64 [1]; out: M
//
// Room for B * max_voxels rows is enough, if that is less than N. Lengths are out of range if one
// is negative, or if their sum is not N; with `padded` it may be less. They are then clamped, and
// `voxels` and `means` are NaN. A point that is not finite is in no voxel, and sets
// `INB_WARN_NOT_FINITE`.
inb_status inb_voxelize(const struct inb_tensor *points,
                        const struct inb_tensor *lengths,
                        const struct inb_voxelize_options *options,
                        const struct inb_tensor *voxels,
                        const struct inb_tensor *coords,
                        const struct inb_tensor *voxel_counts,
                        const struct inb_tensor *means,
                        const struct inb_tensor *point_to_voxel,
                        const struct inb_tensor *count,
                        const struct inb_call *call);

// The workspace size for `inb_voxelize`. `out_capacity` is the number of rows that `voxels`,
// `coords`, `voxel_counts` or `means` needs.
inb_status inb_voxelize_query(const struct inb_tensor *points,
                              const struct inb_tensor *lengths,
                              const struct inb_voxelize_options *options,
                              int64_t *out_capacity,
                              size_t *out_workspace_bytes);

// Multi-scale deformable attention: for each query and head, the weighted sum of bilinear samples
// of that head's values, at P points on each of L levels. Needs no workspace.
//
//   values     real [B, S, H, C]; the pixels of all levels, each level row by row
//   shapes     i32 or i64 [L, 2]; each level's height and width
//   starts     i32 or i64 [L]; each level's first pixel
//   locations  real [B, Q, H, L, P, 2]; x and y, from 0 to 1 across the level
//   weights    real [B, Q, H, L, P]
//   out        as values [B, Q, H, C]; out
//
// A level is zero outside its pixels, whose centres are at (i + 0.5) / length. A location that is
// not finite gives NaN. Sums are in f32, or in f64 for f64 values, and only those take f64
// locations or weights. A level that leaves the S pixels or overlaps another is out of range, and
// makes every result NaN.
inb_status inb_deform_attention(const struct inb_tensor *values,
                                const struct inb_tensor *shapes,
                                const struct inb_tensor *starts,
                                const struct inb_tensor *locations,
                                const struct inb_tensor *weights,
                                const struct inb_deform_attention_options *options,
                                const struct inb_tensor *out,
                                const struct inb_call *call);

// The gradients of `deform_attention`, which repeat to the bit. At a pixel's centre, the slope is
// that towards the next pixel.
//
//   values          real [B, S, H, C]; the pixels of all levels, each level row by row
//   shapes          i32 or i64 [L, 2]; each level's height and width
//   starts          i32 or i64 [L]; each level's first pixel
//   locations       real [B, Q, H, L, P, 2]; x and y, from 0 to 1 across the level
//   weights         real [B, Q, H, L, P]
//   grad_out        as values [B, Q, H, C]
//   grad_values     as values [B, S, H, C], or null; out
//   grad_locations  as locations [B, Q, H, L, P, 2], or null; out
//   grad_weights    as weights [B, Q, H, L, P], or null; out
inb_status inb_deform_attention_backward(const struct inb_tensor *values,
                                         const struct inb_tensor *shapes,
                                         const struct inb_tensor *starts,
                                         const struct inb_tensor *locations,
                                         const struct inb_tensor *weights,
                                         const struct inb_tensor *grad_out,
                                         const struct inb_deform_attention_options *options,
                                         const struct inb_tensor *grad_values,
                                         const struct inb_tensor *grad_locations,
                                         const struct inb_tensor *grad_weights,
                                         const struct inb_call *call);

// The workspace size for `inb_deform_attention_backward`.
inb_status inb_deform_attention_backward_query(const struct inb_tensor *values,
                                               const struct inb_tensor *shapes,
                                               const struct inb_tensor *starts,
                                               const struct inb_tensor *locations,
                                               const struct inb_tensor *weights,
                                               const struct inb_tensor *grad_out,
                                               const struct inb_deform_attention_options *options,
                                               size_t *out_workspace_bytes);

// CARAFE upsampling: each output pixel is the sum of a window of the input around its source
// pixel, weighted by masks of its own. Needs no workspace.
//
//   input  real [N, C, H, W]
//   masks  as input [N, M, OH, OW]; by group, and then row by row of the window
//   out    as input [N, C, OH, OW]; out
//
// The scale is OH / H, which is a whole number and equals OW / W. There are M / kernel_size^2
// groups, each of which serves an equal run of channels. Taps outside the input take no part.
inb_status inb_carafe(const struct inb_tensor *input,
                      const struct inb_tensor *masks,
                      const struct inb_carafe_options *options,
                      const struct inb_tensor *out,
                      const struct inb_call *call);

// The gradients of `carafe`, which have the same bits on every run and device. Needs no workspace.
//
//   input       real [N, C, H, W]
//   masks       as input [N, M, OH, OW]; by group, and then row by row of the window
//   grad_out    as input [N, C, OH, OW]
//   grad_input  as input [N, C, H, W], or null; out
//   grad_masks  as input [N, M, OH, OW], or null; out
inb_status inb_carafe_backward(const struct inb_tensor *input,
                               const struct inb_tensor *masks,
                               const struct inb_tensor *grad_out,
                               const struct inb_carafe_options *options,
                               const struct inb_tensor *grad_input,
                               const struct inb_tensor *grad_masks,
                               const struct inb_call *call);

// Deformable convolution: each tap samples the input bilinearly, at its usual place plus an
// offset. With a mask it is the second version.
//
//   input    real [N, C, H, W]
//   offsets  real [N, D, OH, OW]; by offset group and tap, a step down and then one across
//   weight   real [O, I, KH, KW]
//   mask     as offsets [N, D / 2, OH, OW], or null; each sample's factor
//   bias     real [O], or null
//   out      as input [N, O, OH, OW]; out
//
// There are C / I groups of the weight, and D / (2 * KH * KW) groups of the offsets, each of which
// serves an equal run of input channels. OH and OW are those of a plain convolution. The input is
// zero outside its pixels, and an offset of NaN gives NaN. The samples and the weight are rounded
// to the input's dtype. Sums are in f32, or in f64 for an f64 input, and only that takes other f64
// tensors.
inb_status inb_deform_conv(const struct inb_tensor *input,
                           const struct inb_tensor *offsets,
                           const struct inb_tensor *weight,
                           const struct inb_tensor *mask,
                           const struct inb_tensor *bias,
                           const struct inb_deform_conv_options *options,
                           const struct inb_tensor *out,
                           const struct inb_call *call);

// The workspace size for `inb_deform_conv`.
inb_status inb_deform_conv_query(const struct inb_tensor *input,
                                 const struct inb_tensor *offsets,
                                 const struct inb_tensor *weight,
                                 const struct inb_tensor *mask,
                                 const struct inb_tensor *bias,
                                 const struct inb_deform_conv_options *options,
                                 size_t *out_workspace_bytes);

// The gradients of `deform_conv`, which repeat to the bit. At a pixel's centre, the slope is that
// towards the next pixel. The samples' gradients are rounded to the input's dtype.
//
//   input         real [N, C, H, W]
//   offsets       real [N, D, OH, OW]; by offset group and tap, a step down and then one across
//   weight        real [O, I, KH, KW]
//   grad_out      as input [N, O, OH, OW]
//   mask          as offsets [N, D / 2, OH, OW], or null; each sample's factor
//   grad_input    as input [N, C, H, W], or null; out
//   grad_offsets  as offsets [N, D, OH, OW], or null; out
//   grad_weight   as weight [O, I, KH, KW], or null; out
//   grad_mask     as offsets [N, D / 2, OH, OW], or null; out
//   grad_bias     f32 or f64 [O], or null; out
inb_status inb_deform_conv_backward(const struct inb_tensor *input,
                                    const struct inb_tensor *offsets,
                                    const struct inb_tensor *weight,
                                    const struct inb_tensor *grad_out,
                                    const struct inb_tensor *mask,
                                    const struct inb_deform_conv_options *options,
                                    const struct inb_tensor *grad_input,
                                    const struct inb_tensor *grad_offsets,
                                    const struct inb_tensor *grad_weight,
                                    const struct inb_tensor *grad_mask,
                                    const struct inb_tensor *grad_bias,
                                    const struct inb_call *call);

// The workspace size for `inb_deform_conv_backward`.
inb_status inb_deform_conv_backward_query(const struct inb_tensor *input,
                                          const struct inb_tensor *offsets,
                                          const struct inb_tensor *weight,
                                          const struct inb_tensor *grad_out,
                                          const struct inb_tensor *mask,
                                          const struct inb_deform_conv_options *options,
                                          size_t *out_workspace_bytes);

// For each of M rows, the weighted sum of K points' features. It serves gathering, grouping and
// interpolation. Needs no workspace.
//
//   features  real [B, C, N]; strides give the layout
//   indices   i32 or i64 [B, M, K]; along N, or -1 for no term
//   weights   real [B, M, K], or null; ones if it is left out
//   out       as features [B, C, M]; out
//
// Sums are in f32, or in f64 for f64 features, and only those take f64 weights. An index that is
// out of range makes its row NaN.
inb_status inb_weighted_gather(const struct inb_tensor *features,
                               const struct inb_tensor *indices,
                               const struct inb_tensor *weights,
                               const struct inb_weighted_gather_options *options,
                               const struct inb_tensor *out,
                               const struct inb_call *call);

// The gradient of the features of `weighted_gather`, with the same bits on any run and device.
//
//   grad_out       real [B, C, M]
//   indices        i32 or i64 [B, M, K]; along N, or -1 for no term
//   weights        real [B, M, K], or null; ones if it is left out
//   grad_features  as grad_out [B, C, points]; out: every element is written
//
// An index that is out of range makes the gradient of its batch item's first point NaN.
inb_status inb_weighted_gather_backward(const struct inb_tensor *grad_out,
                                        const struct inb_tensor *indices,
                                        const struct inb_tensor *weights,
                                        const struct inb_weighted_gather_backward_options *options,
                                        const struct inb_tensor *grad_features,
                                        const struct inb_call *call);

// The workspace size for `inb_weighted_gather_backward`.
inb_status inb_weighted_gather_backward_query(const struct inb_tensor *grad_out,
                                              const struct inb_tensor *indices,
                                              const struct inb_tensor *weights,
                                              const struct inb_weighted_gather_backward_options *options,
                                              size_t *out_workspace_bytes);

// The gradient of the weights of `weighted_gather`, with the same bits on every run and device.
// Needs no workspace.
//
//   features      real [B, C, N]; strides give the layout
//   indices       i32 or i64 [B, M, K]; along N, or -1 for no term
//   grad_out      as features [B, C, M]
//   grad_weights  f32 or f64 [B, M, K]; out
//
// It is 0 for an index of -1, and NaN for one that is out of range.
inb_status inb_weighted_gather_backward_weights(const struct inb_tensor *features,
                                                const struct inb_tensor *indices,
                                                const struct inb_tensor *grad_out,
                                                const struct inb_weighted_gather_options *options,
                                                const struct inb_tensor *grad_weights,
                                                const struct inb_call *call);

// Cuts each box into bins, and takes the maximum or the mean of each. Its options make it RoIPool,
// the position-sensitive pair, rotated RoIAlign, RoIAlign's maximum mode and deformable RoI
// pooling.
//
//   input    real [N, C, H, W]
//   boxes    real [K, 5 or 6]; the image, and then the box
//   offsets  real [K, 2, pooled_height, pooled_width], or null; each bin's step across, and then
//              down
//   out      as input [K, C / volume(groups), pooled_height, pooled_width]; out
//   argmax   i32 [K, C / volume(groups), pooled_height, pooled_width], or null; out: the maximum's
//              pixel y * W + x in a window, or its sample's number in the bin. It is -1 if there
//              is none, as for the mean
//
// A box's image, truncated, is one of the N, or -1 for padding, which gives zeros. Any other is
// out of range. A bin with no sample gives 0, and one whose place is not finite or beyond 1e30
// gives NaN. Only an f64 input takes f64 boxes or offsets. Offsets need the mean of upright
// samples. A bin whose place is not finite sets `INB_WARN_NOT_FINITE`.
inb_status inb_roi_pool(const struct inb_tensor *input,
                        const struct inb_tensor *boxes,
                        const struct inb_tensor *offsets,
                        const struct inb_roi_pool_options *options,
                        const struct inb_tensor *out,
                        const struct inb_tensor *argmax,
                        const struct inb_call *call);

// The workspace size for `inb_roi_pool`.
inb_status inb_roi_pool_query(const struct inb_tensor *input,
                              const struct inb_tensor *boxes,
                              const struct inb_tensor *offsets,
                              const struct inb_roi_pool_options *options,
                              size_t *out_workspace_bytes);

// The gradient of the input of `roi_pool`, with the same bits on every run and device.
//
//   grad_out    real [K, O, PH, PW]
//   boxes       real [K, 5 or 6]; the image, and then the box
//   offsets     real [K, 2, PH, PW], or null; each bin's step across, and then down
//   argmax      i32 [K, O, PH, PW], or null
//   grad_input  as grad_out [N, C, H, W]; out: every element is written
//
// The maximum needs its `argmax`. One that names no sample of its bin is out of range. That, or a
// bin that gives NaN for its place, makes its image's gradient NaN, or every image's if it names
// none. It does not read `pooled_height` or `pooled_width`.
inb_status inb_roi_pool_backward(const struct inb_tensor *grad_out,
                                 const struct inb_tensor *boxes,
                                 const struct inb_tensor *offsets,
                                 const struct inb_tensor *argmax,
                                 const struct inb_roi_pool_options *options,
                                 const struct inb_tensor *grad_input,
                                 const struct inb_call *call);

// The workspace size for `inb_roi_pool_backward`.
inb_status inb_roi_pool_backward_query(const struct inb_tensor *grad_out,
                                       const struct inb_tensor *boxes,
                                       const struct inb_tensor *offsets,
                                       const struct inb_tensor *argmax,
                                       const struct inb_roi_pool_options *options,
                                       size_t *out_workspace_bytes);

// The gradient of the offsets of `roi_pool`, with the same bits on every run and device.
//
//   input         real [N, C, H, W]
//   boxes         real [K, 5 or 6]; the image, and then the box
//   offsets       real [K, 2, PH, PW]; each bin's step across, and then down
//   grad_out      as input [K, C / volume(groups), PH, PW]
//   grad_offsets  as offsets [K, 2, PH, PW]; out
//
// It does not read `pooled_height` or `pooled_width`.
inb_status inb_roi_pool_backward_offsets(const struct inb_tensor *input,
                                         const struct inb_tensor *boxes,
                                         const struct inb_tensor *offsets,
                                         const struct inb_tensor *grad_out,
                                         const struct inb_roi_pool_options *options,
                                         const struct inb_tensor *grad_offsets,
                                         const struct inb_call *call);

// The workspace size for `inb_roi_pool_backward_offsets`.
inb_status inb_roi_pool_backward_offsets_query(const struct inb_tensor *input,
                                               const struct inb_tensor *boxes,
                                               const struct inb_tensor *offsets,
                                               const struct inb_tensor *grad_out,
                                               const struct inb_roi_pool_options *options,
                                               size_t *out_workspace_bytes);

// The cells of a strided or transposed layer: every cell of the new grid that has a link to one of
// `cells`, in ascending order.
//
//   cells      i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item
//                of -1 marks padding
//   new_cells  as cells [M, D + 1]; out, with room for N * volume(kernel) rows
//   count      i64 [1]; out: M
//
// Along each axis, tap j links the coarse cell c with the fine cell c * stride - padding + j *
// dilation. A row of `cells` that is outside its grid, and is not padding, is out of range. The
// query's capacity is smaller than that where there is a stride.
inb_status inb_sparse_cells(const struct inb_tensor *cells,
                            const struct inb_sparse_window_options *options,
                            const struct inb_tensor *new_cells,
                            const struct inb_tensor *count,
                            const struct inb_call *call);

// The workspace size for `inb_sparse_cells`. `out_capacity` is the number of rows that `new_cells`
// needs.
inb_status inb_sparse_cells_query(const struct inb_tensor *cells,
                                  const struct inb_sparse_window_options *options,
                                  int64_t *out_capacity,
                                  size_t *out_workspace_bytes);

// `sparse_cells` with a fixed number of rows, so that nothing waits for their count.
//
//   cells      i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item
//                of -1 marks padding
//   new_cells  as cells [capacity, D + 1]; out
//   found      i64 [1]; out: the number of new cells, even if they do not fit
//
// Padding follows the new cells, with -1 in every column. If they do not fit, `capacity` is out of
// range, and the first ones are kept.
inb_status inb_sparse_cells_padded(const struct inb_tensor *cells,
                                   const struct inb_sparse_cells_padded_options *options,
                                   const struct inb_tensor *new_cells,
                                   const struct inb_tensor *found,
                                   const struct inb_call *call);

// The workspace size for `inb_sparse_cells_padded`.
inb_status inb_sparse_cells_padded_query(const struct inb_tensor *cells,
                                         const struct inb_sparse_cells_padded_options *options,
                                         size_t *out_workspace_bytes);

// Sparse convolution: row m of the result is the sum, over its taps k that have a link, of
// `weight[:, k]` times `features[links[m, k]]`. That is multiplied by `scale`, and `bias` and
// `residual` are added.
//
//   features  real [N, I]
//   weight    real [O, K, I]
//   links     i32 [M, K]; the input row of each output row and tap, or -1
//   order     i32 [M, 2], or null; the row at each position, and the position of each row
//   scale     real [O], or null
//   bias      real [O], or null
//   residual  as features [M, O], or null
//   out       as features [M, O]; out
//
// The weight is rounded to the dtype of the features, and sums are in f32, or in f64 for f64
// features. Only those take an f64 weight, scale or bias. A link that is neither -1 nor a row is
// out of range, and makes its output row NaN. So is a row on which the columns of `order`
// disagree. The order changes no finite result.
//
// The gradient of the features is this operator over `reverse_links`, with the first and last axes
// of the weight exchanged. For `submanifold_links`, the same table serves, with `mirrored`.
inb_status inb_sparse_conv(const struct inb_tensor *features,
                           const struct inb_tensor *weight,
                           const struct inb_tensor *links,
                           const struct inb_tensor *order,
                           const struct inb_tensor *scale,
                           const struct inb_tensor *bias,
                           const struct inb_tensor *residual,
                           const struct inb_sparse_conv_options *options,
                           const struct inb_tensor *out,
                           const struct inb_call *call);

// The workspace size for `inb_sparse_conv`.
inb_status inb_sparse_conv_query(const struct inb_tensor *features,
                                 const struct inb_tensor *weight,
                                 const struct inb_tensor *links,
                                 const struct inb_tensor *order,
                                 const struct inb_tensor *scale,
                                 const struct inb_tensor *bias,
                                 const struct inb_tensor *residual,
                                 const struct inb_sparse_conv_options *options,
                                 size_t *out_workspace_bytes);

// `sparse_conv` and an inference batch norm in one kernel, with no gradient.
//
//   features  real [N, I]
//   weight    real [O, K, I]
//   links     i32 [M, K]; the input row of each output row and tap, or -1
//   order     i32 [M, 2], or null; the row at each position, and the position of each row
//   mean      real [O]
//   variance  real [O]
//   scale     real [O], or null
//   bias      real [O], or null
//   residual  as features [M, O], or null
//   out       as features [M, O]; out
//
// Each sum becomes (sum - mean) / sqrt(variance + epsilon), before `scale` and the rest. The
// statistics are read in every call, so nothing is folded beforehand that could go stale.
inb_status inb_sparse_conv_batch_norm(const struct inb_tensor *features,
                                      const struct inb_tensor *weight,
                                      const struct inb_tensor *links,
                                      const struct inb_tensor *order,
                                      const struct inb_tensor *mean,
                                      const struct inb_tensor *variance,
                                      const struct inb_tensor *scale,
                                      const struct inb_tensor *bias,
                                      const struct inb_tensor *residual,
                                      const struct inb_sparse_conv_batch_norm_options *options,
                                      const struct inb_tensor *out,
                                      const struct inb_call *call);

// The workspace size for `inb_sparse_conv_batch_norm`.
inb_status inb_sparse_conv_batch_norm_query(const struct inb_tensor *features,
                                            const struct inb_tensor *weight,
                                            const struct inb_tensor *links,
                                            const struct inb_tensor *order,
                                            const struct inb_tensor *mean,
                                            const struct inb_tensor *variance,
                                            const struct inb_tensor *scale,
                                            const struct inb_tensor *bias,
                                            const struct inb_tensor *residual,
                                            const struct inb_sparse_conv_batch_norm_options *options,
                                            size_t *out_workspace_bytes);

// The gradient of the weight of `sparse_conv`, given that of its sums.
//
//   features     real [N, I]
//   links        i32 [M, K]; the input row of each output row and tap, or -1
//   grad_out     as features [M, O]
//   grad_weight  f32 or f64 [O, K, I]; out
//
// A link that is out of range makes the gradient of its tap NaN.
inb_status inb_sparse_conv_backward_weight(const struct inb_tensor *features,
                                           const struct inb_tensor *links,
                                           const struct inb_tensor *grad_out,
                                           const struct inb_sparse_conv_backward_weight_options *options,
                                           const struct inb_tensor *grad_weight,
                                           const struct inb_call *call);

// The workspace size for `inb_sparse_conv_backward_weight`.
inb_status inb_sparse_conv_backward_weight_query(const struct inb_tensor *features,
                                                 const struct inb_tensor *links,
                                                 const struct inb_tensor *grad_out,
                                                 const struct inb_sparse_conv_backward_weight_options *options,
                                                 size_t *out_workspace_bytes);

// Puts each row of features at its cell of a dense tensor, and zeros elsewhere.
//
//   features  real [N, C]
//   cells     i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item of
//               -1 marks padding
//   dense     as features [batch, C, volume(grid)]; out: with the grid's axes merged, the last
//               fastest
//
// Of several rows with one cell, the first is taken. Padding is left out. Any other row outside
// the grid is out of range.
inb_status inb_sparse_to_dense(const struct inb_tensor *features,
                               const struct inb_tensor *cells,
                               const struct inb_sparse_dense_options *options,
                               const struct inb_tensor *dense,
                               const struct inb_call *call);

// The workspace size for `inb_sparse_to_dense`.
inb_status inb_sparse_to_dense_query(const struct inb_tensor *features,
                                     const struct inb_tensor *cells,
                                     const struct inb_sparse_dense_options *options,
                                     size_t *out_workspace_bytes);

// Takes each row of features from its cell of a dense tensor.
//
//   dense     real [batch, C, volume(grid)]; with the grid's axes merged, the last fastest
//   cells     i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item of
//               -1 marks padding
//   features  as dense [N, C]; out
//
// As the gradient of `sparse_to_dense`, it gives zeros for padding, and for a row that repeats an
// earlier row's cell. Any other row outside the grid is out of range, and is NaN.
inb_status inb_sparse_from_dense(const struct inb_tensor *dense,
                                 const struct inb_tensor *cells,
                                 const struct inb_sparse_dense_options *options,
                                 const struct inb_tensor *features,
                                 const struct inb_call *call);

// The workspace size for `inb_sparse_from_dense`.
inb_status inb_sparse_from_dense_query(const struct inb_tensor *dense,
                                       const struct inb_tensor *cells,
                                       const struct inb_sparse_dense_options *options,
                                       size_t *out_workspace_bytes);

// Links each of `new_cells` to the rows of `cells` that its window covers, with the geometry of
// `sparse_cells`.
//
//   cells      i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item
//                of -1 marks padding
//   new_cells  i32 or i64 [M, D + 1]; likewise
//   links      i32 [M, volume(kernel)]; out: the row of `cells` for each new cell and tap, or -1
//   order      i32 [M, 2], or null; out: an order of those rows in which `sparse_conv` is fast
//
// Taps are numbered with the last axis fastest. Of several rows of `cells` with one cell, only the
// first is linked. Padding has no links. Any other row outside its grid is out of range.
inb_status inb_sparse_links(const struct inb_tensor *cells,
                            const struct inb_tensor *new_cells,
                            const struct inb_sparse_window_options *options,
                            const struct inb_tensor *links,
                            const struct inb_tensor *order,
                            const struct inb_call *call);

// The workspace size for `inb_sparse_links`.
inb_status inb_sparse_links_query(const struct inb_tensor *cells,
                                  const struct inb_tensor *new_cells,
                                  const struct inb_sparse_window_options *options,
                                  size_t *out_workspace_bytes);

// Links each of `cells` to the rows that a window centred on it covers. The kernel's lengths must
// be odd.
//
//   cells  i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item of -1
//            marks padding
//   links  i32 [N, volume(kernel)]; out: the row for each row and tap, or -1
//   order  i32 [N, 2], or null; out: an order of those rows in which `sparse_conv` is fast
//
// A row that repeats an earlier row's cell is linked only to itself, at the centre. So the table
// with its taps mirrored is its own reverse. Otherwise this is `sparse_links`.
inb_status inb_submanifold_links(const struct inb_tensor *cells,
                                 const struct inb_submanifold_links_options *options,
                                 const struct inb_tensor *links,
                                 const struct inb_tensor *order,
                                 const struct inb_call *call);

// The workspace size for `inb_submanifold_links`.
inb_status inb_submanifold_links_query(const struct inb_tensor *cells,
                                       const struct inb_submanifold_links_options *options,
                                       size_t *out_workspace_bytes);

// The same links as seen from the input rows, for inverse layers and for gradients.
//
//   links    i32 [M, K]; the input row of each output row and tap, or -1
//   reverse  i32 [rows, K]; out: the output row that reads each input row at each tap, or -1
//   order    i32 [rows, 2], or null; out: an order of those rows in which `sparse_conv` is fast
//
// A link is out of range if it is neither -1 nor below `rows`, or if another row has the same link
// at the same tap.
inb_status inb_reverse_links(const struct inb_tensor *links,
                             const struct inb_reverse_links_options *options,
                             const struct inb_tensor *reverse,
                             const struct inb_tensor *order,
                             const struct inb_call *call);

// The workspace size for `inb_reverse_links`.
inb_status inb_reverse_links_query(const struct inb_tensor *links,
                                   const struct inb_reverse_links_options *options,
                                   size_t *out_workspace_bytes);

// Sparse pooling: combines the input rows that each output row is linked to, in the order of their
// taps. Needs no workspace.
//
//   features  real [N, C]
//   links     i32 [M, K]; the input row of each output row and tap, or -1
//   out       as features [M, C]; out
//   winners   i32 [M, C], or null; out: the first tap that has the maximum or minimum, or else -1
//   counts    i32 [M], or null; out: each row's links
//
// A row with no links is 0, for a maximum and a minimum too. A link that is neither -1 nor a row
// is out of range, and makes its output row NaN.
inb_status inb_sparse_pool(const struct inb_tensor *features,
                           const struct inb_tensor *links,
                           const struct inb_sparse_pool_options *options,
                           const struct inb_tensor *out,
                           const struct inb_tensor *winners,
                           const struct inb_tensor *counts,
                           const struct inb_call *call);

// The gradient of the features of `sparse_pool`. Needs no workspace.
//
//   grad_out       real [M, C]
//   reverse        i32 [N, K]; from `reverse_links`
//   winners        i32 [M, C], or null; a maximum or minimum needs them
//   counts         i32 [M], or null; a mean needs them
//   grad_features  as grad_out [N, C]; out
//
// Links are checked as there. For a row that is linked, a winner that is no tap is out of range,
// and so is a count outside 1 to K.
inb_status inb_sparse_pool_backward(const struct inb_tensor *grad_out,
                                    const struct inb_tensor *reverse,
                                    const struct inb_tensor *winners,
                                    const struct inb_tensor *counts,
                                    const struct inb_sparse_pool_options *options,
                                    const struct inb_tensor *grad_features,
                                    const struct inb_call *call);

// The library's version, as "major.minor.patch".
const char *inb_version(void);

// The message of this thread's latest failure, or "". The next failure overwrites it.
const char *inb_last_error(void);

// Writes text for a bug report: version, driver, devices and the code that each runs, or why there
// is no GPU. It finds out by doing `inb_preload` on every device.
//
// Writes at most `capacity` bytes, the final NUL included. `out_bytes`, unless null, receives the
// capacity that the whole text needs.
inb_status inb_report(char *out_text, size_t capacity, size_t *out_bytes);

// Starts CUDA and counts the devices. Without a usable one it stores 0, and the status says why.
inb_status inb_device_count(int32_t *out_count);

// Loads every operator on `device` now. An operator's first use does so otherwise, which can
// synchronise the device.
inb_status inb_preload(int32_t device);

// Returns the idle memory of the library's scratch pools to the driver. Never starts CUDA.
inb_status inb_trim(void);

// Allocates uninitialised memory on `device`. Zero bytes give null.
inb_status inb_allocate(int32_t device, size_t bytes, void **out_data);

// Frees memory from `inb_allocate`, after the work queued so far on `stream`. Null does nothing.
inb_status inb_free(void *data, void *stream);

// Finds the device that holds `data`, or that allocated it if it is pinned or managed.
inb_status inb_device_of(const void *data, int32_t *out_device);

// Copies bytes to, from or within one device, in order on `stream`. If either side is on the host,
// it waits for the copy, and then reports like `inb_stream_wait`. Device extents are checked, and
// the two sides cannot overlap.
inb_status inb_copy(void *destination, const void *source, size_t bytes, void *stream);

// Creates a stream on `device` that does not synchronise with the default stream.
inb_status inb_stream_create(int32_t device, void **out_stream);

// Creates a stream on `device` that waits for the default stream's earlier work, as the default
// stream does for its. So `inb_free` on the default stream is safe for memory that it uses.
inb_status inb_stream_create_blocking(int32_t device, void **out_stream);

// Destroys a stream that this library created. Its queued work still finishes.
inb_status inb_stream_destroy(void *stream);

// Waits for the work queued on a stream of `device`. Null is its default stream. Afterwards it
// gives `INB_ERROR_OUT_OF_RANGE` if a call of this thread has met such a value on the device.
inb_status inb_stream_wait(int32_t device, void *stream);

// Stores 1 if `inb_stream_wait` would have nothing to wait for, or else 0.
inb_status inb_stream_is_idle(int32_t device, void *stream, int32_t *out_is_idle);

// Writes the six entries of the affine matrix with which `inb_warp` is `cv::cuda::rotate`: a turn
// about (0, 0), counter-clockwise on the screen, and then a shift. Quarter turns are exact.
inb_status inb_rotation_matrix(double degrees, double x_shift, double y_shift, double *out_matrix);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* INBOUNDS_H */
