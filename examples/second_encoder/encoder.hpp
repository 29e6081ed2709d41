// SECOND's sparse encoder, from a lidar scan to a dense map of features.
//
// Every tensor has a fixed capacity, and rows that a scan does not need are padding. So no call
// waits for a count or allocates, and one captured graph serves every scan.
#pragma once

#include <cmath>
#include <functional>
#include <inbounds.hpp>
#include <random>
#include <vector>

#include "scan.hpp"

namespace second {

namespace inb = inbounds;

// Along z, y and x.
using Lengths = std::array<std::int32_t, 3>;

// Submanifold layers of 3 x 3 x 3 taps, and the strided layer that follows them.
struct Stage {
  int submanifold_channels, strided_channels;
  Lengths kernel, stride, padding;
  // The room for the new cells, as a multiple of that for voxels. A stride can add cells.
  int growth;
};

inline constexpr int kSubmanifoldLayers = 2;
inline constexpr Stage kStages[] = {
    {16, 32, {3, 3, 3}, {2, 2, 2}, {1, 1, 1}, 3},
    {32, 64, {3, 3, 3}, {2, 2, 2}, {1, 1, 1}, 2},
    {64, 64, {3, 3, 3}, {2, 2, 2}, {0, 1, 1}, 1},
    {64, 128, {3, 1, 1}, {2, 1, 1}, {0, 0, 0}, 1},
};

class Encoder {
 public:
  // The grid reaches `reach` metres ahead, and `side` to the left and right.
  struct Limits {
    float reach, side;
    std::int32_t voxels;
  };

  // Allocates everything, on a device or on `inb::kHost`. The weights are the same on each.
  Encoder(int device, const Limits& limits, std::int64_t most_points) : device_(device) {
    Rows rows = add_voxelization(limits, most_points);
    for (const Stage& stage : kStages) {
      const Table table = add_submanifold_table(rows);
      for (int layer = 0; layer < kSubmanifoldLayers; ++layer) {
        rows.features = add_convolution(rows.features, table, stage.submanifold_channels);
      }
      rows = add_strided_layer(rows, stage, stage.growth * limits.voxels);
    }
    add_dense_map(rows);
    workspace_ = empty(INB_U8, {static_cast<std::int64_t>(workspace_bytes_)});
  }

  void load(const Scan& scan, const inb::Call& call) const {
    const std::vector<std::int64_t> length = {points_in(scan)};
    inb::copy(inb::View(scan, {length[0], kPointColumns}), points_.slice(0, 0, length[0]), call);
    inb::copy(length, length_, call);
  }

  // On a device, this only queues work.
  void run(inb::Call call) const {
    call.workspace = workspace_.data(), call.workspace_bytes = workspace_bytes_;
    for (const auto& step : steps_) step(call);
  }

  // [1, channels, z * y * x]
  const inb::Tensor& map() const { return map_; }

  // The number of voxels, and then of cells after each stage.
  std::vector<std::int64_t> counts(const inb::Call& call) const {
    std::vector<std::int64_t> values;
    for (const auto& count : counts_)
      values.push_back(inb::to_vector<std::int64_t>(count, call)[0]);
    return values;
  }

 private:
  struct Rows {
    inb::Tensor features, cells;
    Lengths grid;
  };

  struct Table {
    inb::Tensor links, order;
  };

  static void set(std::int32_t (&option)[4], const Lengths& lengths) {
    std::copy(lengths.begin(), lengths.end(), option);
  }

  // The fields that the options of `sparse_cells_padded` and of `sparse_links` share.
  template <typename Options>
  static Options window(const Stage& stage, const Lengths& grid, const Lengths& new_grid) {
    Options options{};
    options.batch = 1;
    set(options.grid, grid);
    set(options.new_grid, new_grid);
    set(options.kernel, stage.kernel);
    set(options.stride, stage.stride);
    set(options.padding, stage.padding);
    set(options.dilation, {1, 1, 1});
    return options;
  }

  inb::Tensor empty(inb_dtype dtype, const inb::Axes& shape) const {
    return inb::Tensor(dtype, shape, device_);
  }

  Table empty_table(std::int64_t rows, const Lengths& kernel) const {
    return {empty(INB_I32, {rows, kernel[0] * kernel[1] * kernel[2]}), empty(INB_I32, {rows, 2})};
  }

  inb::Tensor new_count() { return counts_.emplace_back(empty(INB_I64, {1})); }

  // Steps run one after another, so they share a workspace. Each holds its tensors alive.
  void add_step(const inb::Needs& needs, std::function<void(const inb::Call&)> step) {
    workspace_bytes_ = std::max(workspace_bytes_, needs.workspace_bytes);
    steps_.push_back(std::move(step));
  }

  Rows add_voxelization(const Limits& limits, std::int64_t most_points) {
    // With `padded`, `length` says how many rows of `points` the scan has.
    const inb::Tensor points = points_ = empty(INB_F32, {most_points, kPointColumns});
    const inb::Tensor length = length_ = empty(INB_I64, {1});
    inb_voxelize_options options = {0,
                                    {0.05f, 0.05f, 0.1f},
                                    {0, -limits.side, -3, limits.reach, limits.side, 1},
                                    0,
                                    0,
                                    {},
                                    {},
                                    0,
                                    0};
    options.max_points = 5, options.max_voxels = limits.voxels, options.padded = 1;

    // Voxelization leaves the rows past its count alone, and they may hold an earlier scan's cells.
    const inb::Tensor cells = empty(INB_I32, {limits.voxels, 4});
    const inb::Tensor padding = inb::copy_to(device_, std::vector<std::int32_t>{-1});
    add_step({}, [=](const inb::Call& call) {
      const inb::View repeated(padding.data(), INB_I32, padding.memory(), cells.shape());
      inb::convert(repeated.strided({0, 0}).within(padding.data(), padding.bytes()), {}, {}, cells,
                   call);
    });

    const inb::Tensor means = empty(INB_F32, {limits.voxels, kPointColumns}), count = new_count();
    add_step(inb::voxelize_query(points, length, options), [=](const inb::Call& call) {
      inb::voxelize(points, length, options, {}, cells, {}, means, {}, count, call);
    });

    Lengths grid;
    for (int axis = 0; axis < 3; ++axis) {
      const float extent = options.point_range[axis + 3] - options.point_range[axis];
      grid[2 - axis] = static_cast<std::int32_t>(std::lround(extent / options.voxel_size[axis]));
    }
    grid[0] += 1;  // SECOND adds a plane, so that two are left after its strides.
    return {means, cells, grid};
  }

  Table add_submanifold_table(const Rows& rows) {
    const Lengths kernel = {3, 3, 3};
    inb_submanifold_links_options options{};
    options.batch = 1;
    set(options.grid, rows.grid);
    set(options.kernel, kernel);
    set(options.dilation, {1, 1, 1});
    const Table table = empty_table(rows.cells.shape(0), kernel);
    add_step(inb::submanifold_links_query(rows.cells, options), [=](const inb::Call& call) {
      inb::submanifold_links(rows.cells, options, table.links, table.order, call);
    });
    return table;
  }

  Rows add_strided_layer(const Rows& rows, const Stage& stage, std::int32_t capacity) {
    Lengths grid;
    for (int axis = 0; axis < 3; ++axis) {
      const int span = rows.grid[axis] + 2 * stage.padding[axis] - stage.kernel[axis];
      grid[axis] = span / stage.stride[axis] + 1;
    }

    auto padded = window<inb_sparse_cells_padded_options>(stage, rows.grid, grid);
    padded.capacity = capacity;
    const inb::Tensor cells = empty(INB_I32, {capacity, 4}), found = new_count();
    add_step(inb::sparse_cells_padded_query(rows.cells, padded), [=](const inb::Call& call) {
      inb::sparse_cells_padded(rows.cells, padded, cells, found, call);
    });

    const auto options = window<inb_sparse_window_options>(stage, rows.grid, grid);
    const Table table = empty_table(capacity, stage.kernel);
    add_step(inb::sparse_links_query(rows.cells, cells, options), [=](const inb::Call& call) {
      inb::sparse_links(rows.cells, cells, options, table.links, table.order, call);
    });
    return {add_convolution(rows.features, table, stage.strided_channels), cells, grid};
  }

  // Convolution, batch norm and ReLU, in one call. A trained model would load these parameters.
  inb::Tensor add_convolution(const inb::Tensor& features, const Table& table, int outputs) {
    const std::int64_t taps = table.links.shape(1), inputs = features.shape(1);
    // About a third of a row's taps have links. This keeps the features' size from layer to layer.
    const float bound = std::sqrt(18.0f / static_cast<float>(taps * inputs));
    std::vector<float> weights(outputs * taps * inputs), scales, biases;
    for (float& value : weights) value = uniform(random_, -bound, bound);
    for (int channel = 0; channel < outputs; ++channel) {
      const float gamma = uniform(random_, 0.8f, 1.2f), beta = uniform(random_, -0.1f, 0.1f);
      const float mean = uniform(random_, -0.1f, 0.1f), variance = uniform(random_, 1, 2);
      scales.push_back(gamma / std::sqrt(variance + 1e-3f));
      biases.push_back(beta - mean * scales.back());
    }

    const inb::Tensor weight = inb::copy_to(device_, inb::View(weights, {outputs, taps, inputs}));
    const inb::Tensor scale = inb::copy_to(device_, scales), bias = inb::copy_to(device_, biases);
    const inb::Tensor links = table.links, order = table.order;
    const inb::Tensor out = empty(INB_F32, {links.shape(0), outputs});
    inb_sparse_conv_options options{};
    options.relu = 1;
    add_step(inb::sparse_conv_query(features, weight, links, order, scale, bias, {}, options),
             [=](const inb::Call& call) {
               inb::sparse_conv(features, weight, links, order, scale, bias, {}, options, out,
                                call);
             });
    return out;
  }

  void add_dense_map(const Rows& rows) {
    inb_sparse_dense_options options{};
    options.batch = 1;
    set(options.grid, rows.grid);
    const std::int64_t volume = rows.grid[0] * rows.grid[1] * rows.grid[2];
    const inb::Tensor map = map_ = empty(INB_F32, {1, rows.features.shape(1), volume});
    add_step(inb::sparse_to_dense_query(rows.features, rows.cells, options),
             [=](const inb::Call& call) {
               inb::sparse_to_dense(rows.features, rows.cells, options, map, call);
             });
  }

  int device_;
  std::mt19937 random_;
  std::vector<std::function<void(const inb::Call&)>> steps_;
  std::size_t workspace_bytes_ = 0;
  inb::Tensor points_, length_, map_, workspace_;
  std::vector<inb::Tensor> counts_;
};

}  // namespace second
