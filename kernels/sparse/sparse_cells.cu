// The cells that a window reaches from some others, in ascending order.
//
// Where the new grid is small beside the input, each reached cell sets a bit of a bitmap, and a
// scan lists the set bits. Otherwise the reached cells are listed with their repeats, sorted, and
// thinned. Either way their keys are left in scratch, and a second kernel turns them into rows.

#include "common/sort.cuh"
#include "sparse/geometry.cuh"

FOR_HOST constexpr u32 kWriteThreads = 256;

struct CellsScratch {
  GridSpace grid;
  Array<u32> bitmap;  // Empty if the cells are sorted instead.
  SortSpace sort;
  Array<u64> reached, sorted;
  Array<u64> keys;  // Of the new cells.
  Array<u32> count;
};

struct FindCellsParams {
  View<2> cells;
  View<1> count;
  CellGrid grid, new_grid;
  Window window;  // From the given cells.
  CellsScratch scratch;
  Alarm stray_cell;
  u32 key_bits;
};

struct WriteCellsParams {
  View<2> new_cells;
  CellGrid new_grid;
  Array<u64> keys;
  Array<u32> count;
  Alarm too_many;
  bool pads;
};

// Calls visit(key) for each cell that is reached, given the key of the axes before `kAxis`.
template <u32 kAxis, typename Visit>
DEVICE void for_each_reached(const FindCellsParams& p, const Cell& cell, u64 key, Visit visit) {
  if constexpr (kAxis == kAxes) {
    visit(key);
  } else {
    const Term own = p.window.of_cell(kAxis, cell.at[kAxis]);
    const u32 length = p.new_grid.lengths[kAxis];
#pragma unroll 1
    for (u32 tap = 0; tap < p.window.kernel[kAxis]; ++tap) {
      const Term term = p.window.of_tap(kAxis, tap);
      const u32 at = own.steps + term.steps;
      if (own.remainder != term.remainder || at >= length) continue;
      for_each_reached<kAxis + 1>(p, cell, key * length + at, visit);
    }
  }
}

template <typename Visit>
DEVICE void for_each_reached(const FindCellsParams& p, u32 row, Visit visit) {
  const Cell cell = p.grid.read(p.cells, row, p.stray_cell);
  if (cell.item >= 0) for_each_reached<0>(p, cell, cell.item, visit);
}

DEVICE u32 find_by_bitmap(Grid& grid, const FindCellsParams& p) {
  const Array<u32>& bitmap = p.scratch.bitmap;
  const u32 words = bitmap.length;
  grid.for_each(words, [&](u32 word) { bitmap[word] = 0; });
  grid.sync();
  grid.for_each(static_cast<u32>(p.cells.shape[0]), [&](u32 row) {
    for_each_reached(p, row, [&](u64 key) { atomicOr(&bitmap[key / 32], 1u << key % 32); });
  });
  grid.sync();
  return grid.scan(
      words, [&](u32 word) -> u32 { return __popc(bitmap[word]); },
      [&](u32 word, u32 position, u32 count) {
        for (u32 bits = count == 0 ? 0 : bitmap[word]; bits != 0; bits &= bits - 1) {
          p.scratch.keys[position++] = u64{word} * 32 + first_lane(bits);
        }
      });
}

DEVICE u32 find_by_sorting(Grid& grid, const FindCellsParams& p) {
  __shared__ SortShared shared;
  const CellsScratch& scratch = p.scratch;
  const u32 reached = grid.scan(
      p.cells.shape[0],
      [&](u32 row) {
        u32 count = 0;
        for_each_reached(p, row, [&](u64) { ++count; });
        return count;
      },
      [&](u32 row, u32 position, u32) {
        for_each_reached(p, row, [&](u64 key) { scratch.reached[position++] = key; });
      });
  grid.sync();
  sort(
      grid, scratch.sort, shared, reached, p.key_bits,
      [&](u32 item, u32 word) { return low_of(scratch.reached[item] >> 32 * word); },
      [&](u32 position, u32 item, u32) { scratch.sorted[position] = scratch.reached[item]; });
  grid.sync();
  return grid.scan(
      reached, [&](u32 i) -> u32 { return i == 0 || scratch.sorted[i] != scratch.sorted[i - 1]; },
      [&](u32 i, u32 position, u32 is_new) {
        if (is_new) scratch.keys[position] = scratch.sorted[i];
      });
}

INB_KERNEL(find_sparse_cells, FindCellsParams, kBlockThreads, 1) {
  Grid grid(p.scratch.grid);
  const u32 count =
      p.scratch.bitmap.length != 0 ? find_by_bitmap(grid, p) : find_by_sorting(grid, p);
  if (!grid.is_first_thread()) return;
  p.scratch.count[0] = count;
  p.count.set(i64{count}, 0);
}

INB_KERNEL(write_sparse_cells, WriteCellsParams, kWriteThreads, 1) {
  const u32 count = p.count[0], first = blockIdx.x * kWriteThreads + threadIdx.x;
  if (first == 0 && count > p.new_cells.shape[0]) p.too_many.raise();
  const u32 rows = p.pads ? p.new_cells.shape[0] : count;
  for (u32 row = first; row < rows; row += gridDim.x * kWriteThreads) {
    if (row >= count) {
      for (u32 column = 0; column < p.new_cells.shape[1]; ++column) {
        p.new_cells.set_integer(-1, row, column);
      }
    } else if (const u64 key = p.keys[row]; high_of(key) == 0) {
      p.new_grid.write(p.new_cells, row, low_of(key));
    } else {
      p.new_grid.write(p.new_cells, row, key);
    }
  }
}
