// Runs each operator of inbounds forwards: on the GPU if there is one, and otherwise on the CPU.
//
//   demo [scan.bin]    a lidar scan in KITTI's format: rows of x, y, z and reflectance, as f32

#define _POSIX_C_SOURCE 199309L

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "inbounds.h"

enum { DEVICE = 0, POINT_COLUMNS = 4 };

// Where the tensors live. This alone decides whether the GPU or the CPU runs a call.
static inb_memory memory = INB_HOST;

static void fail(const char* subject, const char* reason) {
  fprintf(stderr, "demo: %s: %s\n", subject, reason);
  exit(EXIT_FAILURE);
}

#define CHECK(call) ((call) == INB_OK ? (void)0 : fail(#call, inb_last_error()))

// Tensors ---------------------------------------------------------------------------------------

static void* host_allocate(size_t bytes) {
  void* data = malloc(bytes > 0 ? bytes : 1);
  if (!data) fail("malloc", "out of memory");
  return data;
}

static void copy(void* destination, const void* source, size_t bytes) {
  if (memory == INB_DEVICE) {
    CHECK(inb_copy(destination, source, bytes, NULL));
  } else {
    memcpy(destination, source, bytes);
  }
}

// A packed tensor in new memory, holding `values` unless that is null.
static inb_tensor new_tensor(inb_dtype dtype, int rank, const int64_t* shape, const void* values) {
  size_t bytes = dtype == INB_U8 ? 1 : 4;  // The demo uses u8, i32 and f32.
  for (int axis = 0; axis < rank; axis++) bytes *= (size_t)shape[axis];

  void* data;
  if (memory == INB_DEVICE) {
    CHECK(inb_allocate(DEVICE, bytes, &data));
  } else {
    data = host_allocate(bytes);
  }
  if (values) copy(data, values, bytes);

  inb_tensor tensor;
  CHECK(inb_tensor_packed(data, dtype, memory, rank, shape, &tensor));
  tensor.storage = data;  // With these bounds, the library refuses any view that leaves them.
  tensor.storage_bytes = bytes;
  return tensor;
}

static void free_tensor(inb_tensor* tensor) {
  if (memory == INB_DEVICE) {
    CHECK(inb_free(tensor->data, NULL));
  } else {
    free(tensor->data);
  }
}

// A count may be on the host even in a GPU call, which then waits for its result.
static inb_tensor host_count(int64_t* values, int64_t length) {
  inb_tensor tensor;
  CHECK(inb_tensor_packed(values, INB_I64, INB_HOST, 1, &length, &tensor));
  return tensor;
}

// Timing ----------------------------------------------------------------------------------------

static double milliseconds_when_idle(void) {
  if (memory == INB_DEVICE) CHECK(inb_stream_wait(DEVICE, NULL));
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

// Starts a line with the time of a call. An earlier run keeps one-time set-up out of it.
#define TIMED(name, call)                                              \
  do {                                                                 \
    CHECK(call);                                                       \
    double start = milliseconds_when_idle();                           \
    CHECK(call);                                                       \
    printf("%-15s%9.3f ms  ", name, milliseconds_when_idle() - start); \
  } while (0)

// Input -----------------------------------------------------------------------------------------

typedef struct {
  float* rows;
  int64_t length;
} Scan;

// From 0 to 1, and the same on every machine.
static float uniform(void) {
  static uint32_t state = 1;
  state = state * 1664525u + 1013904223u;
  return (float)(state >> 8) / (1 << 24);
}

// Twelve cars, with a few stray returns around each.
static Scan make_scan(void) {
  enum { POINTS = 8000, CARS = 12 };
  Scan scan = {host_allocate(sizeof(float) * POINTS * POINT_COLUMNS), POINTS};
  for (int i = 0; i < POINTS; i++) {
    float* point = scan.rows + i * POINT_COLUMNS;
    int car = i % CARS;
    float spread = uniform() < 0.02f ? 2 : 1;
    point[0] = 10 + 15 * (car / 3) + (uniform() - 0.5f) * 4 * spread;
    point[1] = -8 + 8 * (car % 3) + (uniform() - 0.5f) * 2 * spread;
    point[2] = uniform() * 1.5f - 1.7f;
    point[3] = uniform();
  }
  return scan;
}

static Scan read_scan(const char* path) {
  const size_t row_bytes = sizeof(float) * POINT_COLUMNS;
  FILE* file = fopen(path, "rb");
  if (!file) fail(path, strerror(errno));
  if (fgetc(file) == EOF) fail(path, ferror(file) ? strerror(errno) : "the file is empty");
  long bytes = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (bytes < 0) fail(path, strerror(errno));
  if (bytes == 0 || bytes % row_bytes != 0) {
    fail(path, "not a KITTI scan, whose size is a multiple of 16 bytes");
  }

  Scan scan = {host_allocate(bytes), bytes / row_bytes};
  rewind(file);
  if (fread(scan.rows, bytes, 1, file) != 1) fail(path, "the file could not be read to its end");
  fclose(file);
  return scan;
}

// Operators -------------------------------------------------------------------------------------

static void suppress_boxes(void) {
  enum { OBJECTS = 40, BOXES = 2000 };
  static float corners[BOXES][4], confidences[BOXES];
  for (int i = 0; i < BOXES; i++) {
    int object = i % OBJECTS;
    corners[i][0] = 120 * (object % 8) + 10 * uniform();
    corners[i][1] = 120 * (object / 8) + 10 * uniform();
    corners[i][2] = corners[i][0] + 80;
    corners[i][3] = corners[i][1] + 80;
    confidences[i] = uniform();
  }
  inb_tensor boxes = new_tensor(INB_F32, 2, (int64_t[]){BOXES, 4}, corners);
  inb_tensor scores = new_tensor(INB_F32, 1, (int64_t[]){BOXES}, confidences);
  inb_tensor keep = new_tensor(INB_I32, 1, (int64_t[]){BOXES}, NULL);
  int64_t kept;
  inb_tensor count = host_count(&kept, 1);

  inb_nms_options options = {.size = sizeof options, .iou_threshold = 0.5f};
  TIMED("nms", inb_nms(&boxes, &scores, NULL, &options, &keep, &count, NULL));

  int32_t best;
  copy(&best, keep.data, sizeof best);
  printf("%d boxes -> %" PRId64 " kept, the best is box %" PRId32 "\n", BOXES, kept, best);

  inb_tensor decayed = new_tensor(INB_F32, 1, (int64_t[]){BOXES}, NULL);
  inb_soft_nms_options soft = {
      .size = sizeof soft, .method = INB_DECAY_GAUSSIAN, .sigma = 0.5f, .min_score = 0.05f};
  TIMED("soft_nms", inb_soft_nms(&boxes, &scores, NULL, &soft, &keep, &decayed, &count, NULL));
  printf("%d boxes -> %" PRId64 " keep a score of at least 0.05\n", BOXES, kept);

  // The same boxes as two images. The counts stay beside the data, so the call does not wait.
  inb_tensor batch = new_tensor(INB_F32, 3, (int64_t[]){2, BOXES / 2, 4}, corners);
  inb_tensor rows = new_tensor(INB_F32, 2, (int64_t[]){2, BOXES / 2}, confidences);
  inb_tensor lists = new_tensor(INB_I32, 2, (int64_t[]){2, BOXES / 2}, NULL);
  inb_tensor counts = new_tensor(INB_I32, 1, (int64_t[]){2}, NULL);
  TIMED("nms_batch", inb_nms_batch(&batch, &rows, NULL, NULL, &options, &lists, &counts, NULL));
  int32_t each[2];
  copy(each, counts.data, sizeof each);
  printf("2 images -> %" PRId32 " and %" PRId32 " kept\n", each[0], each[1]);
  free_tensor(&batch);
  free_tensor(&rows);
  free_tensor(&lists);
  free_tensor(&counts);
  free_tensor(&decayed);
  free_tensor(&boxes);
  free_tensor(&scores);
  free_tensor(&keep);
}

static void compare_boxes(void) {
  const float corners[2][4] = {{0, 0, 4, 2}, {2, 0, 6, 2}};
  const float turned[2][5] = {{0, 0, 4, 2, 0}, {0, 0, 4, 2, 0.5f}};
  inb_tensor upright = new_tensor(INB_F32, 2, (int64_t[]){2, 4}, corners);
  inb_tensor rotated = new_tensor(INB_F32, 2, (int64_t[]){2, 5}, turned);
  inb_tensor matrix = new_tensor(INB_F32, 2, (int64_t[]){2, 2}, NULL);
  float iou[2][2];

  inb_box_iou_options options = {.size = sizeof options};
  TIMED("box_iou", inb_box_iou(&upright, &upright, &options, &matrix, NULL));
  copy(iou, matrix.data, sizeof iou);
  printf("a box and one moved by half its width: %.4f\n", iou[0][1]);

  inb_box_iou_rotated_options turning = {.size = sizeof turning};
  TIMED("rotated IoU", inb_box_iou_rotated(&rotated, &rotated, &turning, &matrix, NULL));
  copy(iou, matrix.data, sizeof iou);
  printf("a box and one turned by half a radian: %.4f\n", iou[0][1]);
  free_tensor(&upright);
  free_tensor(&rotated);
  free_tensor(&matrix);
}

static void score_classes(void) {
  inb_tensor logits = new_tensor(INB_F32, 2, (int64_t[]){1, 3}, (float[]){-1, 2, -4});
  inb_tensor targets = new_tensor(INB_I32, 1, (int64_t[]){1}, (int32_t[]){0});
  inb_tensor loss = new_tensor(INB_F32, 2, (int64_t[]){1, 3}, NULL);
  inb_sigmoid_focal_loss_options options = {.size = sizeof options, .gamma = 2, .alpha = 0.25};
  TIMED("focal loss", inb_sigmoid_focal_loss(&logits, &targets, NULL, &options, &loss, NULL));

  float first;
  copy(&first, loss.data, sizeof first);
  printf("a logit of -1 for the right class costs %.4f\n", first);
  free_tensor(&logits);
  free_tensor(&targets);
  free_tensor(&loss);
}

static void average_voxels(const inb_tensor* points) {
  int64_t length = points->shape[0];
  inb_tensor coords = new_tensor(INB_I32, 2, (int64_t[]){length, 3}, NULL);
  inb_voxel_coords_options grid = {.size = sizeof grid,
                                   .voxel_size = {0.05f, 0.05f, 0.1f},
                                   .point_range = {0, -40, -3, 70.4f, 40, 1}};
  TIMED("voxel_coords", inb_voxel_coords(points, &grid, &coords, NULL));

  int32_t cell[3];
  copy(cell, coords.data, sizeof cell);
  printf("%" PRId64 " points, the first in cell z %" PRId32 ", y %" PRId32 ", x %" PRId32 "\n",
         length, cell[0], cell[1], cell[2]);

  inb_tensor means = new_tensor(INB_F32, 2, (int64_t[]){length, POINT_COLUMNS}, NULL);
  int64_t voxels;
  inb_tensor count = host_count(&voxels, 1);
  inb_scatter_options options = {.size = sizeof options, .reduce = INB_MEAN};
  TIMED("scatter", inb_scatter(points, &coords, &options, &means, NULL, NULL, NULL, &count, NULL));

  printf("%" PRId64 " points -> %" PRId64 " voxels\n", length, voxels);

  // A grouping serves any number of reductions.
  inb_tensor members = new_tensor(INB_I32, 1, &length, NULL);
  inb_tensor offsets = new_tensor(INB_I32, 1, (int64_t[]){length + 1}, NULL);
  int64_t totals[2];
  count = host_count(totals, 2);
  inb_group_points_options grouping = {.size = sizeof grouping};
  TIMED("group_points",
        inb_group_points(&coords, &grouping, NULL, NULL, NULL, &members, &offsets, &count, NULL));
  printf("%" PRId64 " points in %" PRId64 " voxels\n", totals[1], totals[0]);
  offsets.shape[0] = totals[0] + 1;
  members.shape[0] = totals[1];
  inb_tensor tops = new_tensor(INB_F32, 2, (int64_t[]){totals[0], POINT_COLUMNS}, NULL);
  inb_segment_reduce_options highest = {.size = sizeof highest, .reduce = INB_MAX};
  TIMED("segment_reduce", inb_segment_reduce(points, &offsets, &members, &highest, &tops, NULL));

  float top[3] = {0};
  if (totals[0] > 0) copy(top, tops.data, sizeof top);
  printf("the first voxel's highest point is at z %.2f\n", top[2]);
  free_tensor(&members);
  free_tensor(&offsets);
  free_tensor(&tops);
  free_tensor(&coords);
  free_tensor(&means);
}

static void fill_voxels(const inb_tensor* points) {
  inb_voxelize_options options = {.size = sizeof options,
                                  .voxel_size = {0.05f, 0.05f, 0.1f},
                                  .point_range = {0, -40, -3, 70.4f, 40, 1},
                                  .max_points = 5,
                                  .max_voxels = 40000};
  int64_t room = options.max_voxels, found;
  inb_tensor voxels =
      new_tensor(INB_F32, 3, (int64_t[]){room, options.max_points, POINT_COLUMNS}, NULL);
  inb_tensor coords = new_tensor(INB_I32, 2, (int64_t[]){room, 3}, NULL);
  inb_tensor count = host_count(&found, 1);
  TIMED("voxelize",
        inb_voxelize(points, NULL, &options, &voxels, &coords, NULL, NULL, NULL, &count, NULL));

  printf("%" PRId64 " voxels of at most %" PRId32 " points\n", found, options.max_points);
  free_tensor(&voxels);
  free_tensor(&coords);
}

// One tap of weight 2 moves half a pixel to the right, and RoIPool then takes the greatest result.
static void deform(void) {
  inb_tensor input = new_tensor(INB_F32, 4, (int64_t[]){1, 1, 1, 2}, (float[]){2, 6});
  inb_tensor offsets = new_tensor(INB_F32, 4, (int64_t[]){1, 2, 1, 2}, (float[]){0, 0, 0.5, 0.5});
  inb_tensor weight = new_tensor(INB_F32, 4, (int64_t[]){1, 1, 1, 1}, (float[]){2});
  inb_tensor out = new_tensor(INB_F32, 4, (int64_t[]){1, 1, 1, 2}, NULL);
  inb_deform_conv_options options = {.size = sizeof options, .stride = {1, 1}, .dilation = {1, 1}};
  float results[2];
  TIMED("deform_conv",
        inb_deform_conv(&input, &offsets, &weight, NULL, NULL, &options, &out, NULL));
  copy(results, out.data, sizeof results);
  printf("2 and 6 become %g and %g\n", results[0], results[1]);

  inb_tensor box = new_tensor(INB_F32, 2, (int64_t[]){1, 5}, (float[]){0, 0, 0, 1, 0});
  inb_tensor pooled = new_tensor(INB_F32, 4, (int64_t[]){1, 1, 1, 1}, NULL);
  inb_roi_pool_options pooling = {.size = sizeof pooling,
                                  .pooled_height = 1,
                                  .pooled_width = 1,
                                  .spatial_scale = 1,
                                  .groups = {1, 1}};
  TIMED("roi_pool", inb_roi_pool(&out, &box, NULL, &pooling, &pooled, NULL, NULL));
  copy(results, pooled.data, sizeof results[0]);
  printf("the greater is %g\n", results[0]);

  inb_tensor masked = new_tensor(INB_F32, 4, (int64_t[]){1, 1, 1, 2}, NULL);
  inb_carafe_options window = {.size = sizeof window, .kernel_size = 1};
  TIMED("carafe", inb_carafe(&out, &input, &window, &masked, NULL));
  copy(results, masked.data, sizeof results);
  printf("with masks of 2 and 6, those become %g and %g\n", results[0], results[1]);

  inb_tensor* tensors[] = {&input, &offsets, &weight, &out, &box, &pooled, &masked};
  for (size_t i = 0; i < sizeof tensors / sizeof *tensors; ++i) {
    free_tensor(tensors[i]);
  }
}

// PointNet++'s first steps, and the points in a box around the sensor.
static void sample_points(const inb_tensor* scan) {
  enum { PICKS = 256, BALL = 16 };
  inb_tensor cloud = *scan;
  cloud.rank = 3;
  for (int axis = 2; axis > 0; --axis) {
    cloud.shape[axis] = scan->shape[axis - 1], cloud.strides[axis] = scan->strides[axis - 1];
  }
  cloud.shape[0] = 1, cloud.shape[2] = 3;
  inb_tensor picks = new_tensor(INB_I32, 2, (int64_t[]){1, PICKS}, NULL);
  inb_furthest_points_options sampling = {.size = sizeof sampling, .count = PICKS};
  TIMED("furthest", inb_furthest_points(&cloud, NULL, NULL, &sampling, &picks, NULL));
  int32_t found[BALL];
  copy(found, picks.data, sizeof found);
  printf("the second of %d picks is point %d\n", PICKS, (int)found[1]);

  inb_tensor query = new_tensor(INB_F32, 3, (int64_t[]){1, 1, 3}, (float[]){10, 0, 0});
  inb_tensor nearest = new_tensor(INB_I32, 3, (int64_t[]){1, 1, BALL}, NULL);
  inb_query_points_options search = {
      .size = sizeof search, .count = BALL, .order = INB_QUERY_BY_DISTANCE};
  TIMED("query", inb_query_points(&cloud, &query, NULL, NULL, &search, &nearest, NULL, NULL));
  copy(found, nearest.data, sizeof found);
  printf("the nearest to 10 m ahead is point %d\n", (int)found[0]);

  inb_tensor box =
      new_tensor(INB_F32, 3, (int64_t[]){1, 1, 7}, (float[]){0, 0, 0, 30, 20, 9, 0.5f});
  inb_tensor listed = new_tensor(INB_I32, 4, (int64_t[]){1, 1, 1, PICKS}, NULL);
  inb_tensor count = new_tensor(INB_I32, 3, (int64_t[]){1, 1, 1}, NULL);
  inb_list_points_in_boxes_options listing = {
      .size = sizeof listing, .grid = {1, 1, 1}, .count = PICKS};
  TIMED("in boxes", inb_list_points_in_boxes(&cloud, &box, &listing, &listed, &count, NULL));
  copy(found, count.data, sizeof *found);
  printf("a turned box lists %d points\n", (int)found[0]);

  inb_tensor* tensors[] = {&picks, &query, &nearest, &box, &listed, &count};
  for (size_t i = 0; i < sizeof tensors / sizeof *tensors; ++i) {
    free_tensor(tensors[i]);
  }
}

// A query takes three times the point halfway between two pixels.
static void attend(void) {
  inb_tensor values = new_tensor(INB_F32, 4, (int64_t[]){1, 2, 1, 1}, (float[]){2, 6});
  inb_tensor shapes = new_tensor(INB_I32, 2, (int64_t[]){1, 2}, (int32_t[]){1, 2});
  inb_tensor starts = new_tensor(INB_I32, 1, (int64_t[]){1}, (int32_t[]){0});
  inb_tensor locations = new_tensor(INB_F32, 6, (int64_t[]){1, 1, 1, 1, 1, 2}, (float[]){0.5, 0.5});
  inb_tensor weights = new_tensor(INB_F32, 5, (int64_t[]){1, 1, 1, 1, 1}, (float[]){3});
  inb_tensor out = new_tensor(INB_F32, 4, (int64_t[]){1, 1, 1, 1}, NULL);
  inb_deform_attention_options options = {.size = sizeof options};
  TIMED("attention", inb_deform_attention(&values, &shapes, &starts, &locations, &weights, &options,
                                          &out, NULL));

  float result;
  copy(&result, out.data, sizeof result);
  printf("three times the sample between 2 and 6 is %g\n", result);
  free_tensor(&values);
  free_tensor(&shapes);
  free_tensor(&starts);
  free_tensor(&locations);
  free_tensor(&weights);
  free_tensor(&out);
}

// Weights of 1 on features of 1 count each voxel's neighbours, which is exact on every device.
static void convolve_voxels(const inb_tensor* points) {
  enum { TAPS = 27 };
  inb_voxelize_options grid = {.size = sizeof grid,
                               .voxel_size = {0.4f, 0.4f, 0.4f},
                               .point_range = {0, -40, -3, 70.4f, 40, 1},
                               .max_points = 1,
                               .max_voxels = 40000};
  // With lengths, each voxel's coordinates start with its batch item, as a sparse cell's do.
  int64_t voxels;
  inb_tensor lengths = new_tensor(INB_I32, 1, (int64_t[]){1}, (int32_t[]){points->shape[0]});
  inb_tensor cells = new_tensor(INB_I32, 2, (int64_t[]){grid.max_voxels, 4}, NULL);
  inb_tensor count = host_count(&voxels, 1);
  CHECK(inb_voxelize(points, &lengths, &grid, NULL, &cells, NULL, NULL, NULL, &count, NULL));
  cells.shape[0] = voxels;

  inb_tensor links = new_tensor(INB_I32, 2, (int64_t[]){voxels, TAPS}, NULL);
  inb_tensor order = new_tensor(INB_I32, 2, (int64_t[]){voxels, 2}, NULL);
  inb_submanifold_links_options window = {.size = sizeof window,
                                          .batch = 1,
                                          .grid = {10, 200, 176},
                                          .kernel = {3, 3, 3},
                                          .dilation = {1, 1, 1}};
  CHECK(inb_submanifold_links(&cells, &window, &links, &order, NULL));

  inb_tensor features = new_tensor(INB_F32, 2, (int64_t[]){1, 1}, (float[]){1});
  inb_tensor weight = new_tensor(INB_F32, 3, (int64_t[]){1, 1, 1}, (float[]){1});
  features.shape[0] = voxels, features.strides[0] = 0;
  weight.shape[1] = TAPS, weight.strides[1] = 0;
  inb_tensor out = new_tensor(INB_F32, 2, (int64_t[]){voxels, 1}, NULL);
  inb_sparse_conv_options options = {.size = sizeof options};
  TIMED("sparse_conv", inb_sparse_conv(&features, &weight, &links, &order, NULL, NULL, NULL,
                                       &options, &out, NULL));

  float* sums = host_allocate(sizeof(float) * voxels);
  double total = 0;
  if (voxels > 0) copy(sums, out.data, sizeof(float) * voxels);
  for (int64_t row = 0; row < voxels; row++) total += sums[row];
  printf("%" PRId64 " voxels of 0.4 m have %.0f in their 3x3x3 windows\n", voxels, total);
  free(sums);
  free_tensor(&lengths);
  free_tensor(&cells);
  free_tensor(&links);
  free_tensor(&order);
  free_tensor(&features);
  free_tensor(&weight);
  free_tensor(&out);
}

static void find_objects(const inb_tensor* points) {
  const float radius = 0.5f, car_points = 600, car_radius = 3;
  const int32_t car_class = 0;
  int64_t length = points->shape[0];

  // Views need no copy: the first three columns, and one label repeated by a stride of zero.
  inb_tensor xyz = *points;
  xyz.shape[1] = 3;
  inb_tensor labels = new_tensor(INB_I32, 1, (int64_t[]){1}, &car_class);
  labels.shape[0] = length;
  labels.strides[0] = 0;
  inb_tensor sizes = new_tensor(INB_F32, 1, (int64_t[]){1}, &car_points);
  inb_tensor radii = new_tensor(INB_F32, 1, (int64_t[]){1}, &car_radius);

  // A query gives the lengths that the outputs need. Those of aggregate suit cluster too.
  inb_aggregate_options joining = {.size = sizeof joining, .radius = radius};
  int64_t most_members, most_offsets, found[2];
  CHECK(inb_aggregate_query(&xyz, &labels, NULL, &sizes, &radii, &joining, &most_members,
                            &most_offsets, NULL));
  inb_tensor members = new_tensor(INB_I32, 1, &most_members, NULL);
  inb_tensor offsets = new_tensor(INB_I32, 1, &most_offsets, NULL);
  inb_tensor count = host_count(found, 2);

  enum { MOST_NEIGHBORS = 8 };
  inb_tensor spans = new_tensor(INB_I32, 2, (int64_t[]){length, 2}, NULL);
  inb_tensor lists = new_tensor(INB_I32, 1, (int64_t[]){length * MOST_NEIGHBORS}, NULL);
  inb_tensor total = host_count(found, 1);
  inb_neighbors_options near = {
      .size = sizeof near, .radius = radius, .max_neighbors = MOST_NEIGHBORS};
  TIMED("neighbors", inb_neighbors(&xyz, NULL, &near, &spans, &lists, &total, NULL));
  printf("%" PRId64 " points -> %" PRId64 " neighbours, at most %d each\n", length, found[0],
         MOST_NEIGHBORS);
  free_tensor(&spans);
  free_tensor(&lists);

  inb_cluster_options options = {.size = sizeof options, .radius = radius, .min_size = 1};
  TIMED("cluster", inb_cluster(&xyz, NULL, NULL, &options, &members, &offsets, &count, NULL));
  printf("%" PRId64 " points -> %" PRId64 " clusters\n", length, found[0]);

  TIMED("aggregate", inb_aggregate(&xyz, &labels, NULL, &sizes, &radii, &joining, &members,
                                   &offsets, &count, NULL));
  printf("%" PRId64 " points -> %" PRId64 " objects with %" PRId64 " members\n", length, found[0],
         found[1]);
  free_tensor(&labels);
  free_tensor(&sizes);
  free_tensor(&radii);
  free_tensor(&members);
  free_tensor(&offsets);
}

static void pool_region(void) {
  enum { SIDE = 16, BINS = 2 };
  float ramp[SIDE][SIDE], bins[BINS][BINS];
  for (int i = 0; i < SIDE * SIDE; i++) ramp[i / SIDE][i % SIDE] = i % SIDE;
  inb_tensor map = new_tensor(INB_F32, 4, (int64_t[]){1, 1, SIDE, SIDE}, ramp);
  inb_tensor box = new_tensor(INB_F32, 2, (int64_t[]){1, 5}, (float[]){0, 16, 16, 48, 48});
  inb_tensor out = new_tensor(INB_F32, 4, (int64_t[]){1, 1, BINS, BINS}, NULL);

  inb_roi_align_options options = {
      .size = sizeof options, .spatial_scale = 0.25f, .variant = INB_ROI_ALIGNED};
  TIMED("roi_align", inb_roi_align(&map, &box, &options, &out, NULL));

  copy(bins, out.data, sizeof bins);
  printf("1 box -> %dx%d bins, centred on columns %g and %g\n", BINS, BINS, bins[0][0], bins[0][1]);
  free_tensor(&map);
  free_tensor(&box);
  free_tensor(&out);
}

static void shrink_image(void) {
  enum { HEIGHT = 480, WIDTH = 640, OUT_HEIGHT = 240, OUT_WIDTH = 320, CHANNELS = 3 };
  static uint8_t pixels[HEIGHT][WIDTH][CHANNELS], shrunk[OUT_HEIGHT][OUT_WIDTH][CHANNELS];
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) {
      pixels[y][x][0] = 255 * x / WIDTH;
      pixels[y][x][1] = 255 * y / HEIGHT;
      pixels[y][x][2] = (uint8_t)(127.5 + 127.5 * cos(hypot(x, y) / 20));
    }
  }
  inb_tensor image = new_tensor(INB_U8, 3, (int64_t[]){HEIGHT, WIDTH, CHANNELS}, pixels);
  inb_tensor out = new_tensor(INB_U8, 3, (int64_t[]){OUT_HEIGHT, OUT_WIDTH, CHANNELS}, NULL);

  inb_resize_options options = {.size = sizeof options, .interpolation = INB_LINEAR};
  TIMED("resize", inb_resize(&image, &options, &out, NULL));

  copy(shrunk, out.data, sizeof shrunk);
  const uint8_t* centre = shrunk[OUT_HEIGHT / 2][OUT_WIDTH / 2];
  printf("%dx%d -> %dx%d, the centre pixel is %d, %d, %d\n", WIDTH, HEIGHT, OUT_WIDTH, OUT_HEIGHT,
         centre[0], centre[1], centre[2]);

  inb_pyramid_options step = {.size = sizeof step, .direction = INB_PYRAMID_DOWN};
  TIMED("pyramid", inb_pyramid(&image, &step, &out, NULL));
  copy(shrunk, out.data, sizeof shrunk);
  printf("blurred and halved, the centre pixel is %d, %d, %d\n", centre[0], centre[1], centre[2]);

  inb_warp_options turn = {
      .size = sizeof turn, .interpolation = INB_CUBIC, .matrix = {0, 0.5, 0, 0.5, 0, 0}};
  TIMED("warp", inb_warp(&image, NULL, NULL, &turn, &out, NULL));
  copy(shrunk, out.data, sizeof shrunk);
  printf("transposed and halved, the centre pixel is %d, %d, %d\n", centre[0], centre[1],
         centre[2]);

  inb_tensor map_x = new_tensor(INB_F32, 2, (int64_t[]){OUT_HEIGHT, OUT_WIDTH}, NULL);
  inb_tensor map_y = new_tensor(INB_F32, 2, (int64_t[]){OUT_HEIGHT, OUT_WIDTH}, NULL);
  CHECK(inb_warp_maps(NULL, &turn, &map_x, &map_y, NULL));
  inb_remap_options sampling = {.size = sizeof sampling, .interpolation = INB_CUBIC};
  TIMED("remap", inb_remap(&image, &map_x, &map_y, NULL, &sampling, &out, NULL));
  copy(shrunk, out.data, sizeof shrunk);
  printf("by that warp's maps, the centre pixel is %d, %d, %d\n", centre[0], centre[1], centre[2]);
  free_tensor(&map_x);
  free_tensor(&map_y);

  enum { SIDE = 224 };
  float placed[4];
  inb_tensor batch = new_tensor(INB_F16, 4, (int64_t[]){1, SIDE, SIDE, CHANNELS}, NULL);
  inb_tensor placements = new_tensor(INB_F32, 2, (int64_t[]){1, 4}, NULL);
  inb_letterbox_options box = {.size = sizeof box,
                               .descriptors = 1,
                               .interpolation = INB_LINEAR,
                               .antialias = 1,
                               .std = {255, 255, 255}};
  TIMED("letterbox", inb_letterbox(&image, &box, &batch, &placements, NULL));
  copy(placed, placements.data, sizeof placed);
  printf("%dx%d -> %dx%d, scaled by %g, %g rows down\n", WIDTH, HEIGHT, SIDE, SIDE, placed[0],
         placed[3]);
  free_tensor(&batch);
  free_tensor(&placements);
  free_tensor(&image);
  free_tensor(&out);
}

int main(int argc, char** argv) {
  if (argc > 2) fail("usage", "demo [scan.bin]");
  Scan scan = argc == 2 ? read_scan(argv[1]) : make_scan();

  if (inb_preload(DEVICE) == INB_OK) {
    memory = INB_DEVICE;
    printf("inbounds %s, on GPU %d\n", inb_version(), DEVICE);
  } else {
    printf("inbounds %s, on the CPU: %s\n", inb_version(), inb_last_error());
  }

  inb_tensor points = new_tensor(INB_F32, 2, (int64_t[]){scan.length, POINT_COLUMNS}, scan.rows);
  suppress_boxes();
  compare_boxes();
  score_classes();
  pool_region();
  average_voxels(&points);
  fill_voxels(&points);
  convolve_voxels(&points);
  attend();
  deform();
  find_objects(&points);
  sample_points(&points);
  shrink_image();
  free_tensor(&points);
  free(scan.rows);
  return EXIT_SUCCESS;
}
