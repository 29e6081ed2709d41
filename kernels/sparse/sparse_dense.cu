// Between rows of features and a dense tensor. Every element of the output has one writer.
//
// A hash table says which row stands for each cell. A warp then moves a tile of 32 cells by 32
// channels, with its lanes along whichever of the two the output keeps closer together.

#include "sparse/cell_table.cuh"

struct DenseParams {
  View<2> features, cells;
  View<3> dense;
  CellGrid grid;
  CellTable table;
  GridSpace space;
  Alarm stray_cell;
  bool lanes_take_channels;
};

// Where one cell's channels come from and go to. With no source, they become zeros.
struct Move {
  const u8* from;
  u8* to;
};

DEVICE Move* moves_of_warp() {
  __shared__ Move moves[kBlockWarps][kLanes];
  return moves[warp_id()];
}

// `move_of(i)` is asked for each i below `count`. The steps are the bytes between channels.
template <typename Bits, typename MoveOf>
DEVICE void move_cells(const Grid& grid, const DenseParams& p, u64 count, i64 from_step,
                       i64 to_step, MoveOf move_of) {
  Move* const moves = moves_of_warp();
  const u32 channels = p.features.shape[1], runs = ceil_div(channels, kLanes);
  grid.for_each_by_warp(ceil_div(count, u64{kLanes}) * runs, [&](u64 tile) {
    const u64 first_cell = tile / runs * kLanes;
    const u32 first_channel = tile % runs * kLanes;
    const u32 cells = min(count - first_cell, u64{kLanes}),
              width = min(channels - first_channel, kLanes);
    __syncwarp();
    if (lane_id() < cells) moves[lane_id()] = move_of(first_cell + lane_id());
    __syncwarp();
    if (lane_id() >= (p.lanes_take_channels ? width : cells)) return;
#pragma unroll 4
    for (u32 i = 0; i < (p.lanes_take_channels ? cells : width); ++i) {
      const Move move = moves[p.lanes_take_channels ? i : lane_id()];
      const u32 channel = first_channel + (p.lanes_take_channels ? lane_id() : i);
      store_element<Bits>(move.to + channel * to_step,
                          move.from ? load_element<Bits>(move.from + channel * from_step) : 0);
    }
  });
}

template <typename... Arguments>
DEVICE void move_cells_of_size(u32 item_size, const Arguments&... arguments) {
  if (item_size == 2) return move_cells<u16>(arguments...);
  item_size == 4 ? move_cells<u32>(arguments...) : move_cells<u64>(arguments...);
}

DEVICE u8* first_channel_of(const View<3>& dense, u64 key) {
  return dense.address(key / dense.shape[2], 0, key % dense.shape[2]);
}

INB_KERNEL(sparse_to_dense, DenseParams, kBlockThreads, 1) {
  const Grid grid(p.space);
  p.table.build(grid, p.cells, p.grid, p.stray_cell);
  move_cells_of_size(p.dense.item_size, grid, p, p.dense.shape[0] * p.dense.shape[2],
                     p.features.strides[1], p.dense.strides[1], [&](u64 key) {
                       const u32 row = p.table.find(key);
                       return Move{row == kNone ? nullptr : p.features.address(row, 0),
                                   first_channel_of(p.dense, key)};
                     });
}

INB_KERNEL(sparse_from_dense, DenseParams, kBlockThreads, 1) {
  const Grid grid(p.space);
  p.table.build(grid, p.cells, p.grid, p.stray_cell);
  move_cells_of_size(p.dense.item_size, grid, p, p.cells.shape[0], p.dense.strides[1],
                     p.features.strides[1], [&](u64 row) {
                       const u64 key = p.table.keys[row];
                       return Move{
                           p.table.find(key) == row ? first_channel_of(p.dense, key) : nullptr,
                           p.features.address(row, 0)};
                     });
  // A row outside the grid has no value. The barrier puts its NaN after the zeros from above.
  grid.sync();
  grid.for_each(static_cast<u32>(p.cells.shape[0]), [&](u32 row) {
    if (p.table.keys[row] != kNoKey || p.cells.get_integer(row, 0) == -1) return;
    for (u32 channel = 0; channel < p.features.shape[1]; ++channel) {
      p.features.set_real<kInlineNone>(NAN, row, channel);
    }
  });
}
