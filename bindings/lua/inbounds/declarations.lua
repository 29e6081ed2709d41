-- Generated from inbounds.h by `make generate`.
return [[
enum { INB_CALL_EARLY_COUNT = 1 };
enum { INB_WARN_NOT_FINITE = 1 };
enum { INB_WARN_OUT_OF_RANGE = 2 };
enum { INB_MAX_RANK = 8 };
enum { INB_MAX_LENGTH = 1073741824 };
typedef int32_t inb_status;
typedef int32_t inb_dtype;
typedef int32_t inb_memory;
typedef struct inb_tensor {
  void *data;
  inb_dtype dtype;
  inb_memory memory;
  int32_t rank;
  uint32_t flags;
  int64_t shape[INB_MAX_RANK];
  int64_t strides[INB_MAX_RANK];
  const void *storage;
  uint64_t storage_bytes;
  uint64_t reserved[3];
} inb_tensor;
typedef struct inb_list_points_in_boxes_options {
  uint32_t size;
  int32_t stands_on_z;
  float margin;
  int32_t quirks;
  int32_t grid[3];
  int32_t count;
  int32_t repeats;
} inb_list_points_in_boxes_options;
typedef inb_status (*inb_output_allocator)(void *context, struct inb_tensor *outputs, int32_t count);
typedef int32_t (*inb_stop_check)(void *context);
typedef struct inb_call {
  uint32_t size;
  uint32_t flags;
  void *stream;
  void *workspace;
  size_t workspace_bytes;
  const struct inb_tensor *warnings;
  inb_output_allocator allocate_outputs;
  void *allocator_context;
  size_t threads;
  inb_stop_check should_stop;
  void *stop_context;
} inb_call;
typedef int32_t inb_reduce;
typedef struct inb_pool_points_in_boxes_options {
  uint32_t size;
  int32_t stands_on_z;
  float margin;
  int32_t quirks;
  int32_t grid[3];
  inb_reduce reduce;
  int32_t max_points;
} inb_pool_points_in_boxes_options;
typedef struct inb_pool_points_in_boxes_backward_options {
  uint32_t size;
  int32_t stands_on_z;
  float margin;
  int32_t quirks;
  int32_t grid[3];
  inb_reduce reduce;
} inb_pool_points_in_boxes_backward_options;
typedef int32_t inb_overlap;
typedef struct inb_box_iou_options {
  uint32_t size;
  inb_overlap mode;
  int32_t aligned;
  int32_t offset;
} inb_box_iou_options;
typedef struct inb_box_iou_rotated_options {
  uint32_t size;
  inb_overlap mode;
  int32_t aligned;
  int32_t counter_clockwise;
  int32_t quirks;
} inb_box_iou_rotated_options;
typedef struct inb_box_iou_3d_options {
  uint32_t size;
  inb_overlap mode;
  int32_t aligned;
  int32_t bev;
  int32_t stands_on_z;
  int32_t undivided;
  int32_t quirks;
} inb_box_iou_3d_options;
typedef int32_t inb_labels;
typedef struct inb_sigmoid_focal_loss_options {
  uint32_t size;
  inb_labels labels;
  double gamma;
  double alpha;
  int64_t ignore_index;
  int32_t has_ignore_index;
  uint32_t reserved;
} inb_sigmoid_focal_loss_options;
typedef struct inb_sigmoid_focal_loss_options inb_sigmoid_focal_loss_backward_options;
typedef int32_t inb_nms_format;
typedef int32_t inb_nms_order;
typedef int32_t inb_nms_arithmetic;
typedef struct inb_nms_options {
  uint32_t size;
  float iou_threshold;
  inb_nms_format format;
  inb_nms_order order;
  int32_t limit;
  int32_t has_score_threshold;
  double score_threshold;
  double iou_threshold_f64;
  inb_nms_arithmetic arithmetic;
  uint32_t reserved;
} inb_nms_options;
typedef struct inb_nms_match_options {
  uint32_t size;
  inb_nms_format format;
  double iou_threshold;
  inb_nms_arithmetic arithmetic;
  uint32_t reserved;
} inb_nms_match_options;
typedef struct inb_points_in_boxes_options {
  uint32_t size;
  int32_t stands_on_z;
  float margin;
  int32_t quirks;
} inb_points_in_boxes_options;
typedef int32_t inb_roi_variant;
typedef struct inb_roi_align_options {
  uint32_t size;
  float spatial_scale;
  int32_t sampling_ratio;
  inb_roi_variant variant;
  double spatial_scale_f64;
} inb_roi_align_options;
typedef struct inb_roi_align_options inb_roi_align_backward_options;
typedef struct inb_roi_align_pyramid_options {
  uint32_t size;
  int32_t descriptors;
  int32_t sampling_ratio;
  inb_roi_variant variant;
  double scales[8];
  double least_areas[8];
  int32_t counts_last_pixel;
  uint32_t reserved;
} inb_roi_align_pyramid_options;
typedef struct inb_roi_align_level_backward_options {
  uint32_t size;
  int32_t level;
  double spatial_scale;
  int32_t sampling_ratio;
  inb_roi_variant variant;
} inb_roi_align_level_backward_options;
typedef int32_t inb_decay;
typedef struct inb_soft_nms_options {
  uint32_t size;
  inb_decay method;
  float iou_threshold;
  float sigma;
  float min_score;
  int32_t offset;
  int32_t strict;
  uint32_t reserved;
  int64_t limit;
  double iou_threshold_f64;
  double sigma_f64;
  double min_score_f64;
} inb_soft_nms_options;
typedef struct inb_convert_options {
  uint32_t size;
  int32_t is_scaled;
  double scale;
  double shift;
} inb_convert_options;
typedef int32_t inb_interpolation;
typedef int32_t inb_convention;
typedef int32_t inb_fit;
typedef struct inb_letterbox_options {
  uint32_t size;
  int32_t descriptors;
  inb_interpolation interpolation;
  inb_convention convention;
  int32_t antialias;
  inb_fit fit;
  int32_t shrink_only;
  int32_t swap_red_blue;
  float fill[4];
  float mean[4];
  float std[4];
  const struct inb_tensor *exact_fill;
} inb_letterbox_options;
typedef struct inb_resize_options {
  uint32_t size;
  inb_interpolation interpolation;
  inb_convention convention;
  int32_t antialias;
  double scale_y;
  double scale_x;
} inb_resize_options;
typedef int32_t inb_pyramid_direction;
typedef struct inb_pyramid_options {
  uint32_t size;
  inb_pyramid_direction direction;
} inb_pyramid_options;
typedef int32_t inb_transform;
typedef int32_t inb_border;
typedef struct inb_warp_options {
  uint32_t size;
  inb_transform transform;
  int32_t inverse;
  inb_interpolation interpolation;
  inb_border border;
  inb_convention convention;
  float fill[4];
  double matrix[9];
  const struct inb_tensor *exact_fill;
} inb_warp_options;
typedef struct inb_remap_options {
  uint32_t size;
  int32_t relative;
  inb_interpolation interpolation;
  inb_border border;
  inb_convention convention;
  float fill[4];
  uint32_t reserved;
  const struct inb_tensor *exact_fill;
} inb_remap_options;
typedef int32_t inb_joining;
typedef struct inb_aggregate_options {
  uint32_t size;
  float radius;
  int32_t max_neighbors;
  inb_joining joining;
  int64_t ignore_index;
  int32_t has_ignore_index;
  uint32_t reserved;
} inb_aggregate_options;
typedef struct inb_cluster_options {
  uint32_t size;
  float radius;
  int64_t min_size;
  int64_t max_neighbors;
} inb_cluster_options;
typedef int32_t inb_pick_rule;
typedef struct inb_furthest_points_options {
  uint32_t size;
  int32_t count;
  inb_pick_rule rule;
} inb_furthest_points_options;
typedef struct inb_neighbors_options {
  uint32_t size;
  float radius;
  int64_t max_neighbors;
} inb_neighbors_options;
typedef int32_t inb_query_order;
typedef struct inb_query_points_options {
  uint32_t size;
  int32_t count;
  int32_t has_radius;
  float radius;
  inb_query_order order;
  float min_radius;
  int32_t repeats_first;
} inb_query_points_options;
typedef struct inb_query_voxels_options {
  uint32_t size;
  int32_t count;
  float radius;
  int32_t reach[3];
  int32_t repeats_first;
} inb_query_voxels_options;
typedef struct inb_scatter_options {
  uint32_t size;
  inb_reduce reduce;
} inb_scatter_options;
typedef struct inb_group_points_options {
  uint32_t size;
} inb_group_points_options;
typedef struct inb_segment_reduce_options {
  uint32_t size;
  inb_reduce reduce;
} inb_segment_reduce_options;
typedef struct inb_segment_reduce_backward_options {
  uint32_t size;
  inb_reduce reduce;
  int64_t rows;
} inb_segment_reduce_backward_options;
typedef struct inb_voxel_coords_options {
  uint32_t size;
  float voxel_size[3];
  float point_range[6];
  double voxel_size_f64[3];
  double point_range_f64[6];
} inb_voxel_coords_options;
typedef struct inb_voxelize_options {
  uint32_t size;
  float voxel_size[3];
  float point_range[6];
  int32_t max_points;
  int32_t max_voxels;
  double voxel_size_f64[3];
  double point_range_f64[6];
  int32_t padded;
  uint32_t reserved;
} inb_voxelize_options;
typedef struct inb_deform_attention_options {
  uint32_t size;
  int32_t open_border;
} inb_deform_attention_options;
typedef struct inb_carafe_options {
  uint32_t size;
  int32_t kernel_size;
} inb_carafe_options;
typedef struct inb_deform_conv_options {
  uint32_t size;
  int32_t stride[2];
  int32_t padding[2];
  int32_t dilation[2];
  int32_t open_border;
} inb_deform_conv_options;
typedef struct inb_weighted_gather_options {
  uint32_t size;
} inb_weighted_gather_options;
typedef struct inb_weighted_gather_backward_options {
  uint32_t size;
  int32_t points;
} inb_weighted_gather_backward_options;
typedef int32_t inb_roi_mode;
typedef int32_t inb_roi_bins;
typedef int32_t inb_roi_rotation;
typedef struct inb_roi_pool_options {
  uint32_t size;
  int32_t pooled_height;
  int32_t pooled_width;
  inb_roi_mode mode;
  double spatial_scale;
  inb_roi_bins bins;
  int32_t sampling_ratio;
  int32_t groups[2];
  double offset_scale;
  inb_roi_rotation rotation;
  int32_t quirks;
} inb_roi_pool_options;
typedef struct inb_sparse_window_options {
  uint32_t size;
  int32_t batch;
  int32_t grid[4];
  int32_t new_grid[4];
  int32_t kernel[4];
  int32_t stride[4];
  int32_t padding[4];
  int32_t dilation[4];
  int32_t transposed;
} inb_sparse_window_options;
typedef struct inb_sparse_cells_padded_options {
  uint32_t size;
  int32_t batch;
  int32_t grid[4];
  int32_t new_grid[4];
  int32_t kernel[4];
  int32_t stride[4];
  int32_t padding[4];
  int32_t dilation[4];
  int32_t transposed;
  int32_t capacity;
} inb_sparse_cells_padded_options;
typedef struct inb_sparse_conv_options {
  uint32_t size;
  int32_t mirrored;
  int32_t relu;
} inb_sparse_conv_options;
typedef struct inb_sparse_conv_batch_norm_options {
  uint32_t size;
  int32_t relu;
  double epsilon;
} inb_sparse_conv_batch_norm_options;
typedef struct inb_sparse_conv_backward_weight_options {
  uint32_t size;
  int32_t mirrored;
} inb_sparse_conv_backward_weight_options;
typedef struct inb_sparse_dense_options {
  uint32_t size;
  int32_t batch;
  int32_t grid[4];
} inb_sparse_dense_options;
typedef struct inb_submanifold_links_options {
  uint32_t size;
  int32_t batch;
  int32_t grid[4];
  int32_t kernel[4];
  int32_t dilation[4];
} inb_submanifold_links_options;
typedef struct inb_reverse_links_options {
  uint32_t size;
  int32_t rows;
} inb_reverse_links_options;
typedef struct inb_sparse_pool_options {
  uint32_t size;
  inb_reduce reduce;
} inb_sparse_pool_options;
enum { INB_OK = 0 };
enum { INB_ERROR_NULL_POINTER = 1 };
enum { INB_ERROR_INVALID_ARGUMENT = 2 };
enum { INB_ERROR_SHAPE = 3 };
enum { INB_ERROR_DTYPE = 4 };
enum { INB_ERROR_TOO_LARGE = 5 };
enum { INB_ERROR_TOO_SMALL = 6 };
enum { INB_ERROR_OUT_OF_BOUNDS = 7 };
enum { INB_ERROR_MEMORY_KIND = 8 };
enum { INB_ERROR_DEVICE_MISMATCH = 9 };
enum { INB_ERROR_OVERLAP = 10 };
enum { INB_ERROR_OUT_OF_MEMORY = 11 };
enum { INB_ERROR_NO_GPU = 12 };
enum { INB_ERROR_DRIVER_TOO_OLD = 13 };
enum { INB_ERROR_UNSUPPORTED_GPU = 14 };
enum { INB_ERROR_CONTEXT_LOST = 15 };
enum { INB_ERROR_FORKED = 16 };
enum { INB_ERROR_CAPTURING = 17 };
enum { INB_ERROR_CUDA = 18 };
enum { INB_ERROR_INTERNAL = 19 };
enum { INB_ERROR_OUT_OF_RANGE = 20 };
enum { INB_ERROR_STOPPED = 21 };
enum { INB_HOST = 1 };
enum { INB_DEVICE = 2 };
enum { INB_IOU = 0 };
enum { INB_IOF = 1 };
enum { INB_ZERO_BASED = 0 };
enum { INB_ONE_BASED = 1 };
enum { INB_NMS_CORNERS = 0 };
enum { INB_NMS_PIXELS = 1 };
enum { INB_NMS_ROTATED = 2 };
enum { INB_NMS_ROTATED_COUNTER_CLOCKWISE = 3 };
enum { INB_NMS_BEV = 4 };
enum { INB_NMS_UPRIGHT_BEV = 5 };
enum { INB_NMS_BY_SCORE = 0 };
enum { INB_NMS_BY_INDEX = 1 };
enum { INB_NMS_FUSED = 0 };
enum { INB_NMS_UNFUSED = 1 };
enum { INB_NMS_PRODUCT = 2 };
enum { INB_ROI_UNALIGNED = 0 };
enum { INB_ROI_ALIGNED = 1 };
enum { INB_ROI_MMDET1 = 2 };
enum { INB_DECAY_LINEAR = 0 };
enum { INB_DECAY_GAUSSIAN = 1 };
enum { INB_DECAY_NAIVE = 2 };
enum { INB_FIT_CENTRE = 0 };
enum { INB_FIT_CORNER = 1 };
enum { INB_FIT_STRETCH = 2 };
enum { INB_NEAREST = 0 };
enum { INB_LINEAR = 1 };
enum { INB_CUBIC = 2 };
enum { INB_AREA = 3 };
enum { INB_LANCZOS = 4 };
enum { INB_NEAREST_EXACT = 6 };
enum { INB_OPENCV = 0 };
enum { INB_OPENCV_CUDA = 1 };
enum { INB_PYTORCH = 2 };
enum { INB_PYTORCH_ALIGN_CORNERS = 3 };
enum { INB_PILLOW = 4 };
enum { INB_PYRAMID_DOWN = 0 };
enum { INB_PYRAMID_UP = 1 };
enum { INB_BORDER_CONSTANT = 0 };
enum { INB_BORDER_REPLICATE = 1 };
enum { INB_BORDER_REFLECT = 2 };
enum { INB_BORDER_WRAP = 3 };
enum { INB_BORDER_REFLECT_101 = 4 };
enum { INB_AFFINE = 0 };
enum { INB_PERSPECTIVE = 1 };
enum { INB_JOIN_AND_LIST = 0 };
enum { INB_JOIN_ONLY = 1 };
enum { INB_NO_JOINING = 2 };
enum { INB_PICK_EXACT = 0 };
enum { INB_PICK_MMCV = 1 };
enum { INB_PICK_STACKED = 2 };
enum { INB_PICK_POINTNET2 = 3 };
enum { INB_QUERY_BY_INDEX = 0 };
enum { INB_QUERY_BY_DISTANCE = 1 };
enum { INB_QUERY_BY_HEAP = 2 };
enum { INB_SUM = 0 };
enum { INB_MEAN = 1 };
enum { INB_MAX = 2 };
enum { INB_MIN = 3 };
enum { INB_ROI_BINS_ROUNDED = 0 };
enum { INB_ROI_BINS_ROUNDED_OPEN = 1 };
enum { INB_ROI_BINS_UNROUNDED = 2 };
enum { INB_ROI_BINS_UNALIGNED = 3 };
enum { INB_ROI_BINS_ALIGNED = 4 };
enum { INB_ROI_BINS_RFCN = 5 };
enum { INB_ROI_UPRIGHT = 0 };
enum { INB_ROI_COUNTER_CLOCKWISE = 1 };
enum { INB_ROI_CLOCKWISE = 2 };
enum { INB_ROI_MAX = 0 };
enum { INB_ROI_MEAN = 1 };
enum { INB_U8 = 1 };
enum { INB_I8 = 2 };
enum { INB_U16 = 3 };
enum { INB_I16 = 4 };
enum { INB_I32 = 5 };
enum { INB_I64 = 6 };
enum { INB_F16 = 7 };
enum { INB_BF16 = 8 };
enum { INB_F32 = 9 };
enum { INB_F64 = 10 };
enum { INB_BOOL = 11 };
enum { INB_U32 = 12 };
enum { INB_U64 = 13 };
inb_status inb_tensor_packed(void *data,
                             inb_dtype dtype,
                             inb_memory memory,
                             int32_t rank,
                             const int64_t *shape,
                             struct inb_tensor *out_tensor);
inb_status inb_tensor_from_dlpack(const void *dl_tensor, struct inb_tensor *out_tensor);
inb_status inb_list_points_in_boxes(const struct inb_tensor *points,
                                    const struct inb_tensor *boxes,
                                    const struct inb_list_points_in_boxes_options *options,
                                    const struct inb_tensor *indices,
                                    const struct inb_tensor *counts,
                                    const struct inb_call *call);
inb_status inb_pool_points_in_boxes(const struct inb_tensor *points,
                                    const struct inb_tensor *boxes,
                                    const struct inb_tensor *features,
                                    const struct inb_pool_points_in_boxes_options *options,
                                    const struct inb_tensor *out,
                                    const struct inb_tensor *tallies,
                                    const struct inb_tensor *winners,
                                    const struct inb_call *call);
inb_status inb_pool_points_in_boxes_query(const struct inb_tensor *points,
                                          const struct inb_tensor *boxes,
                                          const struct inb_tensor *features,
                                          const struct inb_pool_points_in_boxes_options *options,
                                          size_t *out_workspace_bytes);
inb_status inb_pool_points_in_boxes_backward(const struct inb_tensor *points,
                                             const struct inb_tensor *boxes,
                                             const struct inb_tensor *grad_out,
                                             const struct inb_tensor *tallies,
                                             const struct inb_tensor *winners,
                                             const struct inb_pool_points_in_boxes_backward_options *options,
                                             const struct inb_tensor *grad_features,
                                             const struct inb_call *call);
inb_status inb_box_iou(const struct inb_tensor *a,
                       const struct inb_tensor *b,
                       const struct inb_box_iou_options *options,
                       const struct inb_tensor *out,
                       const struct inb_call *call);
inb_status inb_box_iou_rotated(const struct inb_tensor *a,
                               const struct inb_tensor *b,
                               const struct inb_box_iou_rotated_options *options,
                               const struct inb_tensor *out,
                               const struct inb_call *call);
inb_status inb_box_iou_3d(const struct inb_tensor *a,
                          const struct inb_tensor *b,
                          const struct inb_box_iou_3d_options *options,
                          const struct inb_tensor *out,
                          const struct inb_call *call);
inb_status inb_box_iou_rotated_backward(const struct inb_tensor *a,
                                        const struct inb_tensor *b,
                                        const struct inb_tensor *grad_out,
                                        const struct inb_box_iou_rotated_options *options,
                                        const struct inb_tensor *grad_a,
                                        const struct inb_tensor *grad_b,
                                        const struct inb_call *call);
inb_status inb_box_iou_3d_backward(const struct inb_tensor *a,
                                   const struct inb_tensor *b,
                                   const struct inb_tensor *grad_out,
                                   const struct inb_box_iou_3d_options *options,
                                   const struct inb_tensor *grad_a,
                                   const struct inb_tensor *grad_b,
                                   const struct inb_call *call);
inb_status inb_sigmoid_focal_loss(const struct inb_tensor *logits,
                                  const struct inb_tensor *targets,
                                  const struct inb_tensor *weight,
                                  const struct inb_sigmoid_focal_loss_options *options,
                                  const struct inb_tensor *loss,
                                  const struct inb_call *call);
inb_status inb_sigmoid_focal_loss_backward(const struct inb_tensor *logits,
                                           const struct inb_tensor *targets,
                                           const struct inb_tensor *weight,
                                           const struct inb_tensor *grad_loss,
                                           const inb_sigmoid_focal_loss_backward_options *options,
                                           const struct inb_tensor *grad_logits,
                                           const struct inb_call *call);
inb_status inb_nms(const struct inb_tensor *boxes,
                   const struct inb_tensor *scores,
                   const struct inb_tensor *groups,
                   const struct inb_nms_options *options,
                   const struct inb_tensor *keep,
                   const struct inb_tensor *count,
                   const struct inb_call *call);
inb_status inb_nms_query(const struct inb_tensor *boxes,
                         const struct inb_tensor *scores,
                         const struct inb_tensor *groups,
                         const struct inb_nms_options *options,
                         int64_t *out_capacity,
                         size_t *out_workspace_bytes);
inb_status inb_nms_batch(const struct inb_tensor *boxes,
                         const struct inb_tensor *scores,
                         const struct inb_tensor *groups,
                         const struct inb_tensor *lengths,
                         const struct inb_nms_options *options,
                         const struct inb_tensor *keep,
                         const struct inb_tensor *counts,
                         const struct inb_call *call);
inb_status inb_nms_batch_query(const struct inb_tensor *boxes,
                               const struct inb_tensor *scores,
                               const struct inb_tensor *groups,
                               const struct inb_tensor *lengths,
                               const struct inb_nms_options *options,
                               size_t *out_workspace_bytes);
inb_status inb_nms_match(const struct inb_tensor *boxes,
                         const struct inb_tensor *scores,
                         const struct inb_tensor *groups,
                         const struct inb_nms_match_options *options,
                         const struct inb_tensor *leaders,
                         const struct inb_call *call);
inb_status inb_nms_match_query(const struct inb_tensor *boxes,
                               const struct inb_tensor *scores,
                               const struct inb_tensor *groups,
                               const struct inb_nms_match_options *options,
                               size_t *out_workspace_bytes);
inb_status inb_points_in_boxes(const struct inb_tensor *points,
                               const struct inb_tensor *boxes,
                               const struct inb_points_in_boxes_options *options,
                               const struct inb_tensor *first,
                               const struct inb_tensor *flags,
                               const struct inb_call *call);
inb_status inb_roi_align(const struct inb_tensor *input,
                         const struct inb_tensor *boxes,
                         const struct inb_roi_align_options *options,
                         const struct inb_tensor *out,
                         const struct inb_call *call);
inb_status inb_roi_align_backward(const struct inb_tensor *grad_out,
                                  const struct inb_tensor *boxes,
                                  const inb_roi_align_backward_options *options,
                                  const struct inb_tensor *grad_input,
                                  const struct inb_call *call);
inb_status inb_roi_align_backward_query(const struct inb_tensor *grad_out,
                                        const struct inb_tensor *boxes,
                                        const inb_roi_align_backward_options *options,
                                        size_t *out_workspace_bytes);
inb_status inb_roi_align_pyramid(const struct inb_tensor *maps,
                                 const struct inb_tensor *boxes,
                                 const struct inb_tensor *levels,
                                 const struct inb_roi_align_pyramid_options *options,
                                 const struct inb_tensor *out,
                                 const struct inb_tensor *chosen,
                                 const struct inb_call *call);
inb_status inb_roi_align_level_backward(const struct inb_tensor *grad_out,
                                        const struct inb_tensor *boxes,
                                        const struct inb_tensor *chosen,
                                        const struct inb_roi_align_level_backward_options *options,
                                        const struct inb_tensor *grad_input,
                                        const struct inb_call *call);
inb_status inb_roi_align_level_backward_query(const struct inb_tensor *grad_out,
                                              const struct inb_tensor *boxes,
                                              const struct inb_tensor *chosen,
                                              const struct inb_roi_align_level_backward_options *options,
                                              size_t *out_workspace_bytes);
inb_status inb_soft_nms(const struct inb_tensor *boxes,
                        const struct inb_tensor *scores,
                        const struct inb_tensor *groups,
                        const struct inb_soft_nms_options *options,
                        const struct inb_tensor *keep,
                        const struct inb_tensor *decayed,
                        const struct inb_tensor *count,
                        const struct inb_call *call);
inb_status inb_soft_nms_query(const struct inb_tensor *boxes,
                              const struct inb_tensor *scores,
                              const struct inb_tensor *groups,
                              const struct inb_soft_nms_options *options,
                              int64_t *out_capacity,
                              size_t *out_workspace_bytes);
inb_status inb_convert(const struct inb_tensor *source,
                       const struct inb_tensor *mask,
                       const struct inb_convert_options *options,
                       const struct inb_tensor *out,
                       const struct inb_call *call);
inb_status inb_letterbox(const struct inb_tensor *images,
                         const struct inb_letterbox_options *options,
                         const struct inb_tensor *out,
                         const struct inb_tensor *placements,
                         const struct inb_call *call);
inb_status inb_resize(const struct inb_tensor *image,
                      const struct inb_resize_options *options,
                      const struct inb_tensor *out,
                      const struct inb_call *call);
inb_status inb_pyramid(const struct inb_tensor *image,
                       const struct inb_pyramid_options *options,
                       const struct inb_tensor *out,
                       const struct inb_call *call);
inb_status inb_warp(const struct inb_tensor *image,
                    const struct inb_tensor *matrices,
                    const struct inb_tensor *fills,
                    const struct inb_warp_options *options,
                    const struct inb_tensor *out,
                    const struct inb_call *call);
inb_status inb_remap(const struct inb_tensor *image,
                     const struct inb_tensor *map_x,
                     const struct inb_tensor *map_y,
                     const struct inb_tensor *fills,
                     const struct inb_remap_options *options,
                     const struct inb_tensor *out,
                     const struct inb_call *call);
inb_status inb_warp_maps(const struct inb_tensor *matrices,
                         const struct inb_warp_options *options,
                         const struct inb_tensor *map_x,
                         const struct inb_tensor *map_y,
                         const struct inb_call *call);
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
inb_status inb_aggregate_query(const struct inb_tensor *xyz,
                               const struct inb_tensor *labels,
                               const struct inb_tensor *scenes,
                               const struct inb_tensor *class_sizes,
                               const struct inb_tensor *class_radii,
                               const struct inb_aggregate_options *options,
                               int64_t *out_members_capacity,
                               int64_t *out_offsets_capacity,
                               size_t *out_workspace_bytes);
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
inb_status inb_cluster(const struct inb_tensor *xyz,
                       const struct inb_tensor *labels,
                       const struct inb_tensor *scenes,
                       const struct inb_cluster_options *options,
                       const struct inb_tensor *members,
                       const struct inb_tensor *offsets,
                       const struct inb_tensor *count,
                       const struct inb_call *call);
inb_status inb_cluster_query(const struct inb_tensor *xyz,
                             const struct inb_tensor *labels,
                             const struct inb_tensor *scenes,
                             const struct inb_cluster_options *options,
                             int64_t *out_members_capacity,
                             int64_t *out_offsets_capacity,
                             size_t *out_workspace_bytes);
inb_status inb_cluster_lists(const struct inb_tensor *spans,
                             const struct inb_tensor *neighbors,
                             const struct inb_tensor *labels,
                             const struct inb_cluster_options *options,
                             const struct inb_tensor *members,
                             const struct inb_tensor *offsets,
                             const struct inb_tensor *count,
                             const struct inb_call *call);
inb_status inb_cluster_lists_query(const struct inb_tensor *spans,
                                   const struct inb_tensor *neighbors,
                                   const struct inb_tensor *labels,
                                   const struct inb_cluster_options *options,
                                   int64_t *out_members_capacity,
                                   int64_t *out_offsets_capacity,
                                   size_t *out_workspace_bytes);
inb_status inb_furthest_points(const struct inb_tensor *points,
                               const struct inb_tensor *lengths,
                               const struct inb_tensor *counts,
                               const struct inb_furthest_points_options *options,
                               const struct inb_tensor *indices,
                               const struct inb_call *call);
inb_status inb_furthest_points_query(const struct inb_tensor *points,
                                     const struct inb_tensor *lengths,
                                     const struct inb_tensor *counts,
                                     const struct inb_furthest_points_options *options,
                                     size_t *out_workspace_bytes);
inb_status inb_furthest_points_by_matrix(const struct inb_tensor *distances,
                                         const struct inb_furthest_points_options *options,
                                         const struct inb_tensor *indices,
                                         const struct inb_call *call);
inb_status inb_furthest_points_by_matrix_query(const struct inb_tensor *distances,
                                               const struct inb_furthest_points_options *options,
                                               size_t *out_workspace_bytes);
inb_status inb_neighbors(const struct inb_tensor *xyz,
                         const struct inb_tensor *scenes,
                         const struct inb_neighbors_options *options,
                         const struct inb_tensor *spans,
                         const struct inb_tensor *neighbors,
                         const struct inb_tensor *count,
                         const struct inb_call *call);
inb_status inb_neighbors_query(const struct inb_tensor *xyz,
                               const struct inb_tensor *scenes,
                               const struct inb_neighbors_options *options,
                               size_t *out_workspace_bytes);
inb_status inb_query_points(const struct inb_tensor *points,
                            const struct inb_tensor *queries,
                            const struct inb_tensor *lengths,
                            const struct inb_tensor *query_lengths,
                            const struct inb_query_points_options *options,
                            const struct inb_tensor *indices,
                            const struct inb_tensor *distances,
                            const struct inb_call *call);
inb_status inb_query_points_query(const struct inb_tensor *points,
                                  const struct inb_tensor *queries,
                                  const struct inb_tensor *lengths,
                                  const struct inb_tensor *query_lengths,
                                  const struct inb_query_points_options *options,
                                  size_t *out_workspace_bytes);
inb_status inb_query_voxels(const struct inb_tensor *points,
                            const struct inb_tensor *queries,
                            const struct inb_tensor *cells,
                            const struct inb_tensor *table,
                            const struct inb_query_voxels_options *options,
                            const struct inb_tensor *indices,
                            const struct inb_call *call);
inb_status inb_scatter(const struct inb_tensor *features,
                       const struct inb_tensor *coords,
                       const struct inb_scatter_options *options,
                       const struct inb_tensor *reduced,
                       const struct inb_tensor *voxel_coords,
                       const struct inb_tensor *point_to_voxel,
                       const struct inb_tensor *voxel_counts,
                       const struct inb_tensor *count,
                       const struct inb_call *call);
inb_status inb_scatter_query(const struct inb_tensor *features,
                             const struct inb_tensor *coords,
                             const struct inb_scatter_options *options,
                             int64_t *out_capacity,
                             size_t *out_workspace_bytes);
inb_status inb_scatter_backward(const struct inb_tensor *grad_reduced,
                                const struct inb_tensor *point_to_voxel,
                                const struct inb_tensor *voxel_counts,
                                const struct inb_tensor *winners,
                                const struct inb_scatter_options *options,
                                const struct inb_tensor *grad_features,
                                const struct inb_call *call);
inb_status inb_group_points(const struct inb_tensor *coords,
                            const struct inb_group_points_options *options,
                            const struct inb_tensor *voxel_coords,
                            const struct inb_tensor *point_to_voxel,
                            const struct inb_tensor *voxel_counts,
                            const struct inb_tensor *members,
                            const struct inb_tensor *offsets,
                            const struct inb_tensor *count,
                            const struct inb_call *call);
inb_status inb_group_points_query(const struct inb_tensor *coords,
                                  const struct inb_group_points_options *options,
                                  int64_t *out_capacity,
                                  int64_t *out_offsets_capacity,
                                  size_t *out_workspace_bytes);
inb_status inb_segment_reduce(const struct inb_tensor *values,
                              const struct inb_tensor *offsets,
                              const struct inb_tensor *members,
                              const struct inb_segment_reduce_options *options,
                              const struct inb_tensor *reduced,
                              const struct inb_call *call);
inb_status inb_segment_reduce_query(const struct inb_tensor *values,
                                    const struct inb_tensor *offsets,
                                    const struct inb_tensor *members,
                                    const struct inb_segment_reduce_options *options,
                                    size_t *out_workspace_bytes);
inb_status inb_segment_select(const struct inb_tensor *values,
                              const struct inb_tensor *offsets,
                              const struct inb_tensor *members,
                              const struct inb_segment_reduce_options *options,
                              const struct inb_tensor *reduced,
                              const struct inb_tensor *winners,
                              const struct inb_call *call);
inb_status inb_segment_select_query(const struct inb_tensor *values,
                                    const struct inb_tensor *offsets,
                                    const struct inb_tensor *members,
                                    const struct inb_segment_reduce_options *options,
                                    size_t *out_workspace_bytes);
inb_status inb_segment_reduce_backward(const struct inb_tensor *grad_reduced,
                                       const struct inb_tensor *offsets,
                                       const struct inb_tensor *winners,
                                       const struct inb_segment_reduce_backward_options *options,
                                       const struct inb_tensor *grad_values,
                                       const struct inb_call *call);
inb_status inb_segment_reduce_backward_query(const struct inb_tensor *grad_reduced,
                                             const struct inb_tensor *offsets,
                                             const struct inb_tensor *winners,
                                             const struct inb_segment_reduce_backward_options *options,
                                             size_t *out_workspace_bytes);
inb_status inb_voxel_coords(const struct inb_tensor *points,
                            const struct inb_voxel_coords_options *options,
                            const struct inb_tensor *coords,
                            const struct inb_call *call);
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
inb_status inb_voxelize_query(const struct inb_tensor *points,
                              const struct inb_tensor *lengths,
                              const struct inb_voxelize_options *options,
                              int64_t *out_capacity,
                              size_t *out_workspace_bytes);
inb_status inb_deform_attention(const struct inb_tensor *values,
                                const struct inb_tensor *shapes,
                                const struct inb_tensor *starts,
                                const struct inb_tensor *locations,
                                const struct inb_tensor *weights,
                                const struct inb_deform_attention_options *options,
                                const struct inb_tensor *out,
                                const struct inb_call *call);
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
inb_status inb_deform_attention_backward_query(const struct inb_tensor *values,
                                               const struct inb_tensor *shapes,
                                               const struct inb_tensor *starts,
                                               const struct inb_tensor *locations,
                                               const struct inb_tensor *weights,
                                               const struct inb_tensor *grad_out,
                                               const struct inb_deform_attention_options *options,
                                               size_t *out_workspace_bytes);
inb_status inb_carafe(const struct inb_tensor *input,
                      const struct inb_tensor *masks,
                      const struct inb_carafe_options *options,
                      const struct inb_tensor *out,
                      const struct inb_call *call);
inb_status inb_carafe_backward(const struct inb_tensor *input,
                               const struct inb_tensor *masks,
                               const struct inb_tensor *grad_out,
                               const struct inb_carafe_options *options,
                               const struct inb_tensor *grad_input,
                               const struct inb_tensor *grad_masks,
                               const struct inb_call *call);
inb_status inb_deform_conv(const struct inb_tensor *input,
                           const struct inb_tensor *offsets,
                           const struct inb_tensor *weight,
                           const struct inb_tensor *mask,
                           const struct inb_tensor *bias,
                           const struct inb_deform_conv_options *options,
                           const struct inb_tensor *out,
                           const struct inb_call *call);
inb_status inb_deform_conv_query(const struct inb_tensor *input,
                                 const struct inb_tensor *offsets,
                                 const struct inb_tensor *weight,
                                 const struct inb_tensor *mask,
                                 const struct inb_tensor *bias,
                                 const struct inb_deform_conv_options *options,
                                 size_t *out_workspace_bytes);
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
inb_status inb_deform_conv_backward_query(const struct inb_tensor *input,
                                          const struct inb_tensor *offsets,
                                          const struct inb_tensor *weight,
                                          const struct inb_tensor *grad_out,
                                          const struct inb_tensor *mask,
                                          const struct inb_deform_conv_options *options,
                                          size_t *out_workspace_bytes);
inb_status inb_weighted_gather(const struct inb_tensor *features,
                               const struct inb_tensor *indices,
                               const struct inb_tensor *weights,
                               const struct inb_weighted_gather_options *options,
                               const struct inb_tensor *out,
                               const struct inb_call *call);
inb_status inb_weighted_gather_backward(const struct inb_tensor *grad_out,
                                        const struct inb_tensor *indices,
                                        const struct inb_tensor *weights,
                                        const struct inb_weighted_gather_backward_options *options,
                                        const struct inb_tensor *grad_features,
                                        const struct inb_call *call);
inb_status inb_weighted_gather_backward_query(const struct inb_tensor *grad_out,
                                              const struct inb_tensor *indices,
                                              const struct inb_tensor *weights,
                                              const struct inb_weighted_gather_backward_options *options,
                                              size_t *out_workspace_bytes);
inb_status inb_weighted_gather_backward_weights(const struct inb_tensor *features,
                                                const struct inb_tensor *indices,
                                                const struct inb_tensor *grad_out,
                                                const struct inb_weighted_gather_options *options,
                                                const struct inb_tensor *grad_weights,
                                                const struct inb_call *call);
inb_status inb_roi_pool(const struct inb_tensor *input,
                        const struct inb_tensor *boxes,
                        const struct inb_tensor *offsets,
                        const struct inb_roi_pool_options *options,
                        const struct inb_tensor *out,
                        const struct inb_tensor *argmax,
                        const struct inb_call *call);
inb_status inb_roi_pool_query(const struct inb_tensor *input,
                              const struct inb_tensor *boxes,
                              const struct inb_tensor *offsets,
                              const struct inb_roi_pool_options *options,
                              size_t *out_workspace_bytes);
inb_status inb_roi_pool_backward(const struct inb_tensor *grad_out,
                                 const struct inb_tensor *boxes,
                                 const struct inb_tensor *offsets,
                                 const struct inb_tensor *argmax,
                                 const struct inb_roi_pool_options *options,
                                 const struct inb_tensor *grad_input,
                                 const struct inb_call *call);
inb_status inb_roi_pool_backward_query(const struct inb_tensor *grad_out,
                                       const struct inb_tensor *boxes,
                                       const struct inb_tensor *offsets,
                                       const struct inb_tensor *argmax,
                                       const struct inb_roi_pool_options *options,
                                       size_t *out_workspace_bytes);
inb_status inb_roi_pool_backward_offsets(const struct inb_tensor *input,
                                         const struct inb_tensor *boxes,
                                         const struct inb_tensor *offsets,
                                         const struct inb_tensor *grad_out,
                                         const struct inb_roi_pool_options *options,
                                         const struct inb_tensor *grad_offsets,
                                         const struct inb_call *call);
inb_status inb_roi_pool_backward_offsets_query(const struct inb_tensor *input,
                                               const struct inb_tensor *boxes,
                                               const struct inb_tensor *offsets,
                                               const struct inb_tensor *grad_out,
                                               const struct inb_roi_pool_options *options,
                                               size_t *out_workspace_bytes);
inb_status inb_sparse_cells(const struct inb_tensor *cells,
                            const struct inb_sparse_window_options *options,
                            const struct inb_tensor *new_cells,
                            const struct inb_tensor *count,
                            const struct inb_call *call);
inb_status inb_sparse_cells_query(const struct inb_tensor *cells,
                                  const struct inb_sparse_window_options *options,
                                  int64_t *out_capacity,
                                  size_t *out_workspace_bytes);
inb_status inb_sparse_cells_padded(const struct inb_tensor *cells,
                                   const struct inb_sparse_cells_padded_options *options,
                                   const struct inb_tensor *new_cells,
                                   const struct inb_tensor *found,
                                   const struct inb_call *call);
inb_status inb_sparse_cells_padded_query(const struct inb_tensor *cells,
                                         const struct inb_sparse_cells_padded_options *options,
                                         size_t *out_workspace_bytes);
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
inb_status inb_sparse_conv_query(const struct inb_tensor *features,
                                 const struct inb_tensor *weight,
                                 const struct inb_tensor *links,
                                 const struct inb_tensor *order,
                                 const struct inb_tensor *scale,
                                 const struct inb_tensor *bias,
                                 const struct inb_tensor *residual,
                                 const struct inb_sparse_conv_options *options,
                                 size_t *out_workspace_bytes);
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
inb_status inb_sparse_conv_backward_weight(const struct inb_tensor *features,
                                           const struct inb_tensor *links,
                                           const struct inb_tensor *grad_out,
                                           const struct inb_sparse_conv_backward_weight_options *options,
                                           const struct inb_tensor *grad_weight,
                                           const struct inb_call *call);
inb_status inb_sparse_conv_backward_weight_query(const struct inb_tensor *features,
                                                 const struct inb_tensor *links,
                                                 const struct inb_tensor *grad_out,
                                                 const struct inb_sparse_conv_backward_weight_options *options,
                                                 size_t *out_workspace_bytes);
inb_status inb_sparse_to_dense(const struct inb_tensor *features,
                               const struct inb_tensor *cells,
                               const struct inb_sparse_dense_options *options,
                               const struct inb_tensor *dense,
                               const struct inb_call *call);
inb_status inb_sparse_to_dense_query(const struct inb_tensor *features,
                                     const struct inb_tensor *cells,
                                     const struct inb_sparse_dense_options *options,
                                     size_t *out_workspace_bytes);
inb_status inb_sparse_from_dense(const struct inb_tensor *dense,
                                 const struct inb_tensor *cells,
                                 const struct inb_sparse_dense_options *options,
                                 const struct inb_tensor *features,
                                 const struct inb_call *call);
inb_status inb_sparse_from_dense_query(const struct inb_tensor *dense,
                                       const struct inb_tensor *cells,
                                       const struct inb_sparse_dense_options *options,
                                       size_t *out_workspace_bytes);
inb_status inb_sparse_links(const struct inb_tensor *cells,
                            const struct inb_tensor *new_cells,
                            const struct inb_sparse_window_options *options,
                            const struct inb_tensor *links,
                            const struct inb_tensor *order,
                            const struct inb_call *call);
inb_status inb_sparse_links_query(const struct inb_tensor *cells,
                                  const struct inb_tensor *new_cells,
                                  const struct inb_sparse_window_options *options,
                                  size_t *out_workspace_bytes);
inb_status inb_submanifold_links(const struct inb_tensor *cells,
                                 const struct inb_submanifold_links_options *options,
                                 const struct inb_tensor *links,
                                 const struct inb_tensor *order,
                                 const struct inb_call *call);
inb_status inb_submanifold_links_query(const struct inb_tensor *cells,
                                       const struct inb_submanifold_links_options *options,
                                       size_t *out_workspace_bytes);
inb_status inb_reverse_links(const struct inb_tensor *links,
                             const struct inb_reverse_links_options *options,
                             const struct inb_tensor *reverse,
                             const struct inb_tensor *order,
                             const struct inb_call *call);
inb_status inb_reverse_links_query(const struct inb_tensor *links,
                                   const struct inb_reverse_links_options *options,
                                   size_t *out_workspace_bytes);
inb_status inb_sparse_pool(const struct inb_tensor *features,
                           const struct inb_tensor *links,
                           const struct inb_sparse_pool_options *options,
                           const struct inb_tensor *out,
                           const struct inb_tensor *winners,
                           const struct inb_tensor *counts,
                           const struct inb_call *call);
inb_status inb_sparse_pool_backward(const struct inb_tensor *grad_out,
                                    const struct inb_tensor *reverse,
                                    const struct inb_tensor *winners,
                                    const struct inb_tensor *counts,
                                    const struct inb_sparse_pool_options *options,
                                    const struct inb_tensor *grad_features,
                                    const struct inb_call *call);
const char *inb_version(void);
const char *inb_last_error(void);
inb_status inb_report(char *out_text, size_t capacity, size_t *out_bytes);
inb_status inb_device_count(int32_t *out_count);
inb_status inb_preload(int32_t device);
inb_status inb_trim(void);
inb_status inb_allocate(int32_t device, size_t bytes, void **out_data);
inb_status inb_free(void *data, void *stream);
inb_status inb_device_of(const void *data, int32_t *out_device);
inb_status inb_copy(void *destination, const void *source, size_t bytes, void *stream);
inb_status inb_stream_create(int32_t device, void **out_stream);
inb_status inb_stream_create_blocking(int32_t device, void **out_stream);
inb_status inb_stream_destroy(void *stream);
inb_status inb_stream_wait(int32_t device, void *stream);
inb_status inb_stream_is_idle(int32_t device, void *stream, int32_t *out_is_idle);
inb_status inb_rotation_matrix(double degrees, double x_shift, double y_shift, double *out_matrix);
]]
