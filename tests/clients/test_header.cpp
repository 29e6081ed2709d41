// Every function of inbounds.hpp, against answers worked out by hand, on the CPU and on each GPU.

#include <cmath>
#include <inbounds.hpp>

#include "check.hpp"

namespace {

namespace inb = inbounds;
using inb::Tensor;
using inb::View;
using Floats = std::vector<float>;
using Longs = std::vector<std::int64_t>;

int device = inb::kHost;

template <typename T>
Tensor placed(const std::vector<T>& values, const inb::Axes& shape) {
  return inb::copy_to(device, View(values, shape));
}

template <typename T>
Tensor placed(const std::vector<T>& values) {
  return inb::copy_to(device, values);
}

Tensor reals(const inb::Axes& shape) { return Tensor(INB_F32, shape, device); }
Tensor indices(const inb::Axes& shape) { return Tensor(INB_I64, shape, device); }
Longs longs(const View& view) { return inb::to_vector<std::int64_t>(view); }
Longs head(const View& view, std::int64_t rows) { return longs(view.slice(0, 0, rows)); }

bool near(const View& view, const Floats& expected) {
  const Floats values = inb::to_vector<float>(view);
  return std::equal(values.begin(), values.end(), expected.begin(), expected.end(),
                    [](float a, float b) { return std::abs(a - b) < 1e-5f; });
}

void test_views_and_copies() {
  const Tensor matrix = placed(Floats{1, 2, 3, 4, 5, 6}, {2, 3});
  CHECK(inb::device_of(matrix) == device);
  CHECK(near(matrix.transposed(0, 1), {1, 4, 2, 5, 3, 6}));
  CHECK(near(matrix.slice(1, 1, 3), {2, 3, 5, 6}));
  CHECK(near(matrix.select(0, 1), {4, 5, 6}));
  inb::copy(Longs{7, 8}, matrix.select(1, 0));
  CHECK(near(matrix, {7, 2, 3, 8, 5, 6}));
  CHECK(longs(indices({0, 4})).empty());
  CHECK(near(inb::copy_to(inb::device_count() - 1, matrix.select(1, 0)), {7, 8}));
  Tensor moved = placed(Floats{5});
  {
    const Tensor taker = std::move(moved);
  }
  CHECK(near(moved, {5}));
  inb::Call warning;
  const Tensor word(INB_I32, {1}, device);
  warning.warnings = word;
  CHECK(inb::to_vector<int>(moved, warning) == std::vector<int>{5});

  CHECK_THROWS(inb::Error, "leaves an axis", matrix.slice(0, 1, 3));
  CHECK_THROWS(inb::Error, "leaves an axis", matrix.select(0, 2));
  CHECK_THROWS(inb::Error, "the rank is 2", matrix.shape(2));
  CHECK_THROWS(inb::Error, "storage", longs(matrix.strided({4, 1})));
  CHECK_THROWS(inb::Error, "storage", placed(Floats(5), {2, 3}));
  CHECK_THROWS(inb::Error, "shape", inb::copy(Floats(6), matrix));
  CHECK_THROWS(inb::Error, "negative", reals({-1}));
  CHECK_THROWS(inb::Error, "overflow", reals({1ll << 40, 1ll << 40}));
}

void test_suppression() {
  const Tensor boxes = placed(Floats{0, 0, 10, 10, 0, 0, 10, 8, 20, 20, 30, 30}, {3, 4});
  const Tensor scores = placed(Floats{0.8f, 0.9f, 0.7f});
  inb_nms_options options{};
  options.iou_threshold = 0.5f;
  const inb::Needs needs = inb::nms_query(boxes, scores, {}, options);
  const Tensor keep = indices({needs.capacity}), count = indices({1});
  CHECK(head(keep, inb::nms(boxes, scores, {}, options, keep)) == Longs{1, 2});

  const Tensor workspace(INB_U8, {static_cast<std::int64_t>(needs.workspace_bytes)}, device);
  inb::Call call;
  call.workspace = workspace.data(), call.workspace_bytes = needs.workspace_bytes;
  inb::nms(boxes, scores, placed(Longs{0, 1, 0}), options, keep, count, {});
  CHECK(longs(count) == Longs{3});
  CHECK(inb::nms(boxes, scores, {}, options, keep, call) == 2);

  const auto batch = [](const View& view, const inb::Axes& shape) {
    return View(view.data(), view.dtype(), view.memory(), shape);
  };
  const View images = batch(boxes, {1, 3, 4}), ranks = batch(scores, {1, 3});
  CHECK(inb::nms_batch_query(images, ranks, {}, {}, options).capacity == 0);
  inb::nms_batch(images, ranks, {}, {}, options, batch(keep, {1, 3}), count);
  CHECK(longs(keep) == Longs{1, 2, -1});

  inb_soft_nms_options soft{};
  soft.iou_threshold = 0.3f;
  const Tensor decayed = reals({inb::soft_nms_query(boxes, scores, {}, soft).capacity});
  CHECK(inb::soft_nms(boxes, scores, {}, soft, keep, decayed) == 3);
  CHECK(near(decayed, {0.9f, 0.7f, 0.16f}));

  try {
    inb::nms(boxes, scores.slice(0, 0, 2), {}, options, keep);
    CHECK(false);
  } catch (const inb::Error& error) {
    CHECK(error.status() == INB_ERROR_SHAPE && std::string(error.what()).find("scores") == 0);
  }
}

void test_overlaps_and_losses() {
  const Tensor out = reals({1, 1});
  inb::box_iou(placed(Floats{0, 0, 4, 2}, {1, 4}), placed(Floats{2, 0, 6, 2}, {1, 4}), {}, out);
  CHECK(near(out, {1.f / 3}));
  const Tensor turned = placed(Floats{0, 0, 4, 2, 0, 0, 0, 4, 2, 1.5707964f}, {2, 5});
  inb::box_iou_rotated(turned.slice(0, 0, 1), turned.slice(0, 1, 2), {}, out);
  CHECK(near(out, {1.f / 3}));

  inb_sigmoid_focal_loss_options focal{};
  focal.alpha = 0.25;
  const Tensor logit = placed(Floats{0}, {1, 1}), target = placed(Longs{0});
  inb::sigmoid_focal_loss(logit, target, {}, focal, out);
  CHECK(near(out, {0.25f * std::log(2.f)}));
  inb::sigmoid_focal_loss_backward(logit, target, {}, placed(Floats{2}, {1, 1}), focal, out);
  CHECK(near(out, {-0.25f}));

  inb_roi_align_options roi{};
  roi.spatial_scale = 1, roi.sampling_ratio = 1;
  const Tensor box = placed(Floats{0, 0, 0, 1, 1}, {1, 5});
  const Tensor map = placed(Floats{1, 2, 3, 6}, {1, 1, 2, 2}), bin = reals({1, 1, 1, 1});
  inb::roi_align(map, box, roi, bin);
  CHECK(near(bin, {3}));
  CHECK((inb::roi_align_backward_query(bin, box, roi).workspace_bytes > 0) == (device >= 0));
  inb::roi_align_backward(bin, box, roi, map);
  CHECK(near(map, Floats(4, 0.75f)));
}

void test_voxels() {
  const Tensor points = placed(Floats{1.5, 0, 0, 0.5, 0, 0, 1.25, 0, 0}, {3, 3});
  const Tensor coords = indices({3, 3}), cells = indices({3, 3}), map = indices({3});
  inb::voxel_coords(points, {0, {1, 1, 1}, {0, 0, 0, 2, 1, 1}, {}, {}}, coords);
  CHECK(longs(coords) == Longs{0, 0, 1, 0, 0, 0, 0, 0, 1});

  const inb_voxelize_options grid = {0, {1, 1, 1}, {0, 0, 0, 2, 1, 1}, 2, 9, {}, {}, 0, 0};
  const Tensor means = reals({inb::voxelize_query(points, {}, grid).capacity, 3});
  CHECK(inb::voxelize(points, {}, grid, {}, cells, {}, means, {}) == 2);
  CHECK(near(means.select(1, 0).slice(0, 0, 2), {1.375, 0.5}));

  const View x = points.slice(1, 0, 1);
  const Tensor sums = reals({inb::scatter_query(x, coords, {}).capacity, 1}), back = reals({3, 1});
  CHECK(inb::scatter(x, coords, {}, sums, {}, map, {}) == 2);
  const View two = sums.slice(0, 0, 2);
  CHECK(near(two, {0.5, 2.75}));
  inb::scatter_backward(two, map, {}, {}, {}, back);
  CHECK(near(back, {2.75, 0.5, 2.75}));

  const Tensor room = indices({inb::group_points_query(coords, {}).offsets_capacity});
  const Tensor members = indices({3}), winners = indices({2, 1});
  CHECK(inb::group_points(coords, {}, {}, {}, {}, members, room) == inb::Counts{2, 3});
  const View offsets = room.slice(0, 0, 3);
  const inb_segment_reduce_options least = {0, INB_MIN};
  CHECK(inb::segment_reduce_query(x, offsets, members, least).capacity == 0);
  inb::segment_reduce(x, offsets, members, least, two);
  CHECK(near(two, {0.5, 1.25}));
  CHECK(inb::segment_select_query(x, offsets, members, least).capacity == 0);
  inb::segment_select(x, offsets, members, least, two, winners);
  CHECK(longs(winners) == Longs{1, 2});
  const inb_segment_reduce_backward_options three_rows = {0, INB_SUM, 3};
  CHECK(inb::segment_reduce_backward_query(two, offsets, {}, three_rows).capacity == 0);
  inb::segment_reduce_backward(two, offsets, {}, three_rows, back);
  CHECK(near(back, {0.5, 1.25, 1.25}));
}

void test_clusters() {
  const Tensor xyz = placed(Floats{0, 0, 0, 9, 0, 0, 0.5, 0, 0}, {3, 3});
  const Tensor labels = placed(Longs{0, 0, 0}), sizes = placed(Floats{5}),
               radii = placed(Floats{20});
  const Tensor spans = indices({3, 2}), lists = indices({5});
  CHECK(inb::neighbors_query(xyz, {}, {0, 1, 0}).capacity == 0);
  CHECK(inb::neighbors(xyz, {}, {0, 1, 0}, spans, lists) == 5);
  CHECK(longs(lists) == Longs{0, 2, 1, 0, 2});

  const inb_aggregate_options joining = {0, 1, 0, INB_JOIN_ONLY, 0, 0, 0};
  const inb::Needs needs = inb::aggregate_query(xyz, labels, {}, sizes, radii, joining);
  CHECK(needs.capacity == 6 && needs.offsets_capacity == 4);
  const Tensor members = indices({needs.capacity}), offsets = indices({needs.offsets_capacity});
  CHECK(inb::aggregate(xyz, labels, {}, sizes, radii, joining, members, offsets) ==
        inb::Counts{1, 3});
  CHECK(inb::aggregate_lists_query(xyz, labels, {}, spans, lists, sizes, radii, {}).capacity == 6);
  CHECK(inb::aggregate_lists(xyz, labels, {}, spans, lists, sizes, radii, joining, members,
                             offsets) == inb::Counts{1, 3});

  const inb_cluster_options near_ones = {0, 1, 1, 0};
  CHECK(inb::cluster_query(xyz, {}, {}, near_ones).capacity == 3);
  CHECK(inb::cluster(xyz, {}, {}, near_ones, members, offsets) == inb::Counts{2, 3});
  CHECK(head(members, 3) == Longs{0, 2, 1});
  const inb_cluster_options pairs = {0, 1, 2, 0};
  CHECK(inb::cluster_lists_query(spans, lists, {}, pairs).offsets_capacity == 4);
  CHECK(inb::cluster_lists(spans, lists, {}, pairs, members, offsets) == inb::Counts{1, 2});
}

// A line of six cells holds 1, 10 and 100 at 0, 1 and 4.
struct Line {
  Tensor cells = placed(Longs{0, 0, 0, 1, 0, 4}, {3, 2});
  Tensor features = placed(Floats{1, 10, 100}, {3, 1});
  // Three taps, with a stride of 2 and a padding of 1.
  inb_sparse_window_options window = {0, 1, {6}, {3}, {3}, {2}, {1}, {1}, 0};
  Longs strided_links = {-1, 0, 1, 1, -1, -1, -1, 2, -1};
};

Tensor table(const inb::Axes& shape) { return Tensor(INB_I32, shape, device); }

bool needs_scratch_on_a_device(const inb::Needs& needs) {
  return needs.capacity == 0 && (needs.workspace_bytes > 0) == (device >= 0);
}

void test_sparse_tables() {
  const Line line;
  const Tensor new_cells = indices({inb::sparse_cells_query(line.cells, line.window).capacity, 2});
  CHECK(inb::sparse_cells(line.cells, line.window, new_cells) == 3);
  CHECK(longs(new_cells) == Longs{0, 0, 0, 1, 0, 2});
  const Tensor found = indices({1}), padded = indices({4, 2});
  inb::sparse_cells(line.cells.slice(0, 0, 2), line.window, padded, found, {});
  CHECK(longs(found) == Longs{2});

  inb_sparse_cells_padded_options fixed = {0, 1, {6}, {3}, {3}, {2}, {1}, {1}, 0, 4};
  CHECK(needs_scratch_on_a_device(inb::sparse_cells_padded_query(line.cells, fixed)));
  inb::sparse_cells_padded(line.cells, fixed, padded, found);
  CHECK(longs(padded) == Longs{0, 0, 0, 1, 0, 2, -1, -1} && longs(found) == Longs{3});
  fixed.capacity = 2;
  CHECK_THROWS(inb::Error, "sparse_cells_padded: found", {
    inb::sparse_cells_padded(line.cells, fixed, padded.slice(0, 0, 2), found);
    longs(found);
  });

  const Tensor links = table({3, 3}), reverse = table({3, 3}), order = table({3, 2});
  CHECK(needs_scratch_on_a_device(inb::sparse_links_query(line.cells, new_cells, line.window)));
  inb::sparse_links(line.cells, new_cells, line.window, links, order);
  CHECK(longs(links) == line.strided_links);
  const Longs rows = longs(order.select(1, 0)), positions = longs(order.select(1, 1));
  for (int row = 0; row < 3; ++row) CHECK(rows.at(positions[row]) == row);

  CHECK(needs_scratch_on_a_device(inb::reverse_links_query(links, {0, 3})));
  inb::reverse_links(links, {0, 3}, reverse);
  CHECK(longs(reverse) == Longs{-1, 0, -1, 1, -1, 0, -1, 2, -1});

  const inb_submanifold_links_options centred = {0, 1, {6}, {3}, {1}};
  CHECK(needs_scratch_on_a_device(inb::submanifold_links_query(line.cells, centred)));
  inb::submanifold_links(line.cells, centred, links);
  CHECK(longs(links) == Longs{-1, 0, 1, 0, 1, -1, -1, 2, -1});
}

void test_deformable_convolution() {
  const Tensor input = placed(Floats{2, 6}, {1, 1, 1, 2}), weight = placed(Floats{2}, {1, 1, 1, 1});
  const Tensor offsets = placed(Floats{0, 0, 0.5, 0.5}, {1, 2, 1, 2}), out = reals({1, 1, 1, 2});
  inb_deform_conv_options options = {};
  options.stride[0] = options.stride[1] = options.dilation[0] = options.dilation[1] = 1;
  inb::deform_conv(input, offsets, weight, {}, {}, options, out);
  CHECK(near(out, {8, 6}));
}

void test_points() {
  const Tensor points = placed(Floats{0, 0, 0, 1, 0, 0, 3, 0, 0}, {1, 3, 3});
  const Tensor picks = placed(Longs(2), {1, 2}), first = placed(Longs(3), {1, 3});
  inb_furthest_points_options sampling = {};
  sampling.count = 2;
  inb::furthest_points(points, {}, {}, sampling, picks);
  CHECK(longs(picks) == Longs{0, 2});
  inb::points_in_boxes(points, placed(Floats{2.5, 0, 0, 4, 1, 1, 0}, {1, 1, 7}), {}, first, {});
  CHECK(longs(first) == Longs{-1, 0, 0});
}

void test_pyramid() {
  const Tensor fine = placed(Floats{3}, {1, 1, 1, 1}), coarse = placed(Floats{5}, {1, 1, 1, 1});
  const Tensor boxes = placed(Floats{0, 0, 0, 2, 2, 0, 0, 0, 1, 1}, {2, 5});
  const Tensor out = reals({2, 1, 1, 1}), chosen = placed(std::vector<std::int32_t>(2));
  inb_roi_align_pyramid_options options = {};
  options.scales[0] = 1, options.scales[1] = 0.5, options.least_areas[1] = 4;
  inb::roi_align_pyramid({fine, coarse}, boxes, {}, options, out, chosen);
  CHECK(near(out, {5, 3}));
}

void test_attention() {
  const Tensor values = placed(Floats{2, 6}, {1, 2, 1, 1}), out = reals({1, 1, 1, 1});
  const Tensor shapes = placed(Longs{1, 2}, {1, 2}), starts = placed(Longs{0});
  const Tensor locations = placed(Floats{0.5, 0.5}, {1, 1, 1, 1, 1, 2});
  const Tensor weights = placed(Floats{3}, {1, 1, 1, 1, 1}), gradient = reals({1, 2, 1, 1});
  inb::deform_attention(values, shapes, starts, locations, weights, {}, out);
  CHECK(near(out, {12}));
  inb::deform_attention_backward(values, shapes, starts, locations, weights, out, {}, gradient, {});
  CHECK(near(gradient, {18, 18}));
}

void test_sparse_layers() {
  const Line line;
  const Tensor links = table({3, 3}), reverse = table({3, 3}), out = reals({3, 1});
  inb::copy(View(line.strided_links, {3, 3}), links);
  inb::reverse_links(links, {0, 3}, reverse);

  const Tensor weight = placed(Floats{1, 2, 3}, {1, 3, 1}), grad_weight = reals({1, 3, 1});
  CHECK(needs_scratch_on_a_device(
      inb::sparse_conv_query(line.features, weight, links, {}, {}, {}, {}, {})));
  inb::sparse_conv(line.features, weight, links, {}, {}, {}, {}, {}, out);
  CHECK(near(out, {32, 10, 200}));
  const Tensor scale = placed(Floats{-1}), bias = placed(Floats{40});
  const inb_sparse_conv_options with_relu = {0, 0, 1};
  inb::sparse_conv(line.features, weight, links, {}, scale, bias, line.features, with_relu, out);
  CHECK(near(out, {9, 40, 0}));

  const Tensor grad = placed(Floats{2, 4, 8}, {3, 1});
  inb::sparse_conv(grad, weight.transposed(0, 2), reverse, {}, {}, {}, {}, {}, out);
  CHECK(near(out, {4, 10, 16}));
  CHECK(needs_scratch_on_a_device(
      inb::sparse_conv_backward_weight_query(line.features, links, grad, {})));
  inb::sparse_conv_backward_weight(line.features, links, grad, {}, grad_weight);
  CHECK(near(grad_weight, {40, 802, 20}));

  const Tensor winners = table({3, 1}), counts = table({3});
  inb::sparse_pool(line.features, links, {0, INB_MAX}, out, winners, counts);
  CHECK(near(out, {10, 10, 100}));
  CHECK(longs(winners) == Longs{2, 0, 1} && longs(counts) == Longs{2, 1, 1});
  inb::sparse_pool_backward(grad, reverse, winners, {}, {0, INB_MAX}, out);
  CHECK(near(out, {0, 6, 8}));
  inb::sparse_pool_backward(grad, reverse, {}, counts, {0, INB_MEAN}, out);
  CHECK(near(out, {1, 5, 8}));

  const inb_sparse_dense_options grid = {0, 1, {6}};
  const Tensor dense = reals({1, 1, 6});
  CHECK(needs_scratch_on_a_device(inb::sparse_to_dense_query(line.features, line.cells, grid)));
  inb::sparse_to_dense(line.features, line.cells, grid, dense);
  CHECK(near(dense, {1, 10, 0, 0, 100, 0}));
  CHECK(needs_scratch_on_a_device(inb::sparse_from_dense_query(dense, line.cells, grid)));
  inb::sparse_from_dense(dense, line.cells, grid, out);
  CHECK(near(out, {1, 10, 100}));
}

// On a device, the error comes from the call that reads the result.
void test_a_value_out_of_range() {
  const Tensor values = placed(Floats{1, 1, 1}, {3, 1}), sums = reals({2, 1});
  const Tensor offsets = placed(Longs{0, 3, 2}, {3});
  CHECK_THROWS(inb::Error, "segment_reduce: offsets", {
    inb::segment_reduce(values, offsets, {}, {0, INB_SUM}, sums);
    inb::to_vector<float>(sums);
  });
  inb::segment_reduce(values, placed(Longs{0, 2, 3}, {3}), {}, {0, INB_SUM}, sums);
  CHECK(near(sums, {2, 1}));
}

void test_images() {
  const Tensor row = placed(Floats{0, 10, 20, 30}, {1, 4}), half = reals({1, 2});
  inb_resize_options linear{};
  linear.interpolation = INB_LINEAR;
  inb::resize(row, linear, half);
  CHECK(near(half, {5, 25}));
  inb::pyramid(row, {}, half);
  CHECK(near(half, {7.5, 18.75}));

  const Tensor out = reals({1, 4}), x = reals({1, 4}), y = reals({1, 4});
  inb::warp(row, {}, {}, inb::rotation(180, 3, 0), out);
  CHECK(near(out, {30, 20, 10, 0}));
  inb::warp_maps({}, inb::rotation(0, 1, 0), x, y);
  inb::remap(row, x, y, {}, {}, out);
  CHECK(near(out, {0, 0, 10, 20}));
  inb::convert(row, {}, {0, 1, 0.5, 1}, out);
  CHECK(near(out, {1, 6, 11, 16}));

  inb_letterbox_options box{};
  box.interpolation = INB_LINEAR, box.fit = INB_FIT_CORNER, box.fill[0] = 8, box.std[0] = 1;
  const Tensor batch = reals({2, 2, 2, 1});
  inb::letterbox({row, half}, box, batch);
  CHECK(near(batch, {5, 25, 8, 8, 7.5, 18.75, 8, 8}));
}

void test_a_tensor_may_die_while_its_stream_works() {
  const inb::Stream stream(device);
  const Tensor out = reals({3});
  inb::convert(placed(Longs{1, 2, 3}), {}, {}, out, stream);
  CHECK(near(out, {1, 2, 3}));
  stream.wait();
  CHECK(stream.is_idle());
}

}  // namespace

int main() {
  CHECK(inb::report().find(inb::version()) != std::string::npos);
  for (; device < inb::device_count(); ++device) {
    if (device >= 0) inb::preload(device);
    test_views_and_copies();
    test_suppression();
    test_overlaps_and_losses();
    test_voxels();
    test_clusters();
    test_sparse_tables();
    test_sparse_layers();
    test_attention();
    test_deformable_convolution();
    test_points();
    test_pyramid();
    test_a_value_out_of_range();
    test_images();
    if (device >= 0) test_a_tensor_may_die_while_its_stream_works();
  }
  inb::trim();
  std::printf("%d checks passed, with %d GPUs\n", checks_passed, inb::device_count());
}
