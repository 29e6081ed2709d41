// Tables of links: for each output row and tap, the input row that it reads, or -1.
//
// The input cells go into a hash table. Then a warp takes a few output rows, and each of its lanes
// looks up one tap of them, so that a row's links are written together. Last, the rows are sorted
// by which taps they have. The convolution takes them in that order, and so finds whole groups of
// rows that lack a tap. On lidar scans that halves its work.

#include "common/sort.cuh"
#include "sparse/cell_table.cuh"

// Neighbouring taps share a bit of a row's mask if there are more than this. The sort then takes
// two passes, and on real scans groups the rows as well as a bit for each of 27 taps does.
FOR_HOST constexpr u32 kMaskBits = 16;
constexpr u32 kRowsInFlight = 4;

struct LinkOutputs {
  View<2> links, order;
  GridSpace grid;
  SortSpace sort;
  Array<u32> ranks;  // The sort's key for each row.
};

struct LinksParams {
  View<2> cells, new_cells;
  CellGrid grid, new_grid;
  Window window;  // From the new cells.
  CellTable table;
  LinkOutputs out;
  Alarm stray_cell, stray_new_cell;
  bool is_submanifold;
};

struct ReverseParams {
  View<2> links;
  Array<u32> readers;  // The reversed table, in memory that atomics can use.
  LinkOutputs out;
  Alarm bad_link;
};

// A mask's position in the Gray code, in which neighbours differ by one bit.
DEVICE u32 gray_rank(u32 mask) {
#pragma unroll
  for (u32 shift = 1; shift < kMaskBits; shift *= 2) mask ^= mask >> shift;
  return mask;
}

// `finder` is told a warp's rows by `take_rows`, and each lane's tap by `take_tap`. Then it
// `find`s the links of a few of those rows at a time, which it knows by their position in the warp.
template <typename Finder>
DEVICE void write_links(const Grid& grid, const LinkOutputs& out, Finder finder) {
  const u32 rows = out.links.shape[0], taps = out.links.shape[1], bits = min(taps, kMaskBits);
  const u32 rows_of_warp = min(max(ceil_div(rows, grid.warps()), 1u), kLanes);
  grid.for_each_by_warp(ceil_div(rows, rows_of_warp), [&](u32 turn) {
    const u32 first_row = turn * rows_of_warp, count = min(rows_of_warp, rows - first_row);
    finder.take_rows(first_row, count);
    u32 mask = 0;
    for (u32 first_tap = 0; first_tap < taps; first_tap += kLanes) {
      const u32 tap = first_tap + lane_id();
      finder.take_tap(min(tap, taps - 1));
      u32 linked_taps = 0;
      u8* const column = out.links.address(first_row, min(tap, taps - 1));
      for (u32 first = 0; first < count; first += kRowsInFlight) {
        u32 positions[kRowsInFlight], links[kRowsInFlight];
#pragma unroll
        for (u32 i = 0; i < kRowsInFlight; ++i) positions[i] = min(first + i, count - 1);
        finder.find(positions, links);
#pragma unroll
        for (u32 i = 0; i < kRowsInFlight; ++i) {
          if (first + i >= count) break;
          const i32 link = links[i];
          if (tap < taps) store_element(column + (first + i) * out.links.strides[0], link);
          const u32 votes = lanes_where(tap < taps && link >= 0);
          if (lane_id() == first + i) linked_taps = votes;
        }
      }
      const u32 own_bit = tap * bits / taps;
#pragma unroll 4
      for (u32 bit = 0; bit < kMaskBits; ++bit) {
        if ((linked_taps & lanes_where(own_bit == bit)) != 0) mask |= 1 << bit;
      }
    }
    if (out.order.present() && lane_id() < count)
      out.ranks[first_row + lane_id()] = gray_rank(mask);
  });
}

DEVICE void write_order(const Grid& grid, const LinkOutputs& out, SortShared& shared) {
  if (!out.order.present()) return;
  grid.sync();
  sort(
      grid, out.sort, shared, out.links.shape[0],
      min(static_cast<u32>(out.links.shape[1]), kMaskBits),
      [&](u32 row, u32) { return out.ranks[row]; },
      [&](u32 position, u32 row, u32) {
        out.order.set(row, position, 0);
        out.order.set(position, row, 1);
      });
}

// The terms of a cell or a tap along every axis, with their remainders as the digits of one number.
struct alignas(16) Terms {
  i32 steps[kAxes];
  u64 key;
  u32 remainders;
  i32 item;  // Of a cell.

  DEVICE void set(const Window& window, u32 axis, Term term) {
    steps[axis] = term.steps;
    remainders = remainders * window.stride[axis] + term.remainder;
  }
};

// The item of a row that repeats an earlier row's cell, in a submanifold table. No row reads it, so
// it reads only itself. The table's mirror image then remains its reverse.
constexpr i32 kRepeated = -2;

class CellFinder {
 public:
  DEVICE CellFinder(const LinksParams& p, Terms* rows) : p_(p), rows_(rows) {}

  DEVICE void take_rows(u32 first_row, u32 count) {
    first_row_ = first_row;
    __syncwarp();
    if (lane_id() < count) {
      const u32 row = first_row + lane_id();
      const Cell cell = p_.new_grid.read(p_.new_cells, row, p_.stray_new_cell);
      Terms own = {};
      own.item = cell.item;
#pragma unroll
      for (u32 axis = kAxes; axis-- > 0;) {
        own.set(p_.window, axis, p_.window.of_cell(axis, cell.at[axis]));
      }
      own.key = p_.grid.linear_key(cell.item, own.steps);
      if (p_.is_submanifold && cell.item >= 0 && p_.table.find(p_.table.keys[row]) != row) {
        own.item = kRepeated;
      }
      rows_[lane_id()] = own;
    }
    __syncwarp();
  }

  DEVICE void take_tap(u32 tap) {
    is_centre_ = tap == p_.out.links.shape[1] / 2;
    tap_ = {};
#pragma unroll
    for (u32 axis = kAxes; axis-- > 0;) {
      tap_.set(p_.window, axis, p_.window.of_tap(axis, tap % p_.window.kernel[axis]));
      tap /= p_.window.kernel[axis];
    }
    tap_.key = p_.grid.linear_key(0, tap_.steps);
  }

  DEVICE void find(const u32 (&positions)[kRowsInFlight], u32 (&links)[kRowsInFlight]) const {
    u64 keys[kRowsInFlight];
#pragma unroll
    for (u32 i = 0; i < kRowsInFlight; ++i) keys[i] = key_reached(rows_[positions[i]]);
    p_.table.find(keys, links);
#pragma unroll
    for (u32 i = 0; i < kRowsInFlight; ++i) {
      if (is_centre_ && rows_[positions[i]].item == kRepeated) links[i] = first_row_ + positions[i];
    }
  }

 private:
  // Keys are linear in positions, so the row's and the tap's parts are each worked out once.
  DEVICE u64 key_reached(const Terms& row) const {
    bool is_inside = row.item >= 0 && row.remainders == tap_.remainders;
#pragma unroll
    for (u32 axis = 0; axis < kAxes; ++axis) {
      is_inside &= static_cast<u32>(row.steps[axis] + tap_.steps[axis]) < p_.grid.lengths[axis];
    }
    return is_inside ? row.key + tap_.key : kNoKey;
  }

  const LinksParams& p_;
  Terms* rows_;
  Terms tap_ = {};
  u32 first_row_ = 0;
  bool is_centre_ = false;
};

INB_KERNEL(sparse_links, LinksParams, kBlockThreads, 1) {
  __shared__ union {
    Terms rows[kBlockWarps][kLanes];
    SortShared sort;
  } shared;
  const Grid grid(p.out.grid);
  p.table.build(grid, p.cells, p.grid, p.stray_cell);
  write_links(grid, p.out, CellFinder(p, shared.rows[warp_id()]));
  write_order(grid, p.out, shared.sort);
}

struct ReaderFinder {
  Array<u32> readers;
  u32 taps, first_row, tap;

  DEVICE void take_rows(u32 first, u32) { first_row = first; }
  DEVICE void take_tap(u32 own) { tap = own; }
  DEVICE void find(const u32 (&positions)[kRowsInFlight], u32 (&links)[kRowsInFlight]) const {
#pragma unroll
    for (u32 i = 0; i < kRowsInFlight; ++i)
      links[i] = readers[(first_row + positions[i]) * taps + tap];
  }
};

INB_KERNEL(reverse_links, ReverseParams, kBlockThreads, 1) {
  __shared__ SortShared shared;
  const Grid grid(p.out.grid);
  const u32 rows = p.out.links.shape[0], taps = p.links.shape[1];
  grid.for_each(rows * taps, [&](u32 entry) { p.readers[entry] = kNone; });
  grid.sync();
  grid.for_each(static_cast<u32>(p.links.shape[0]) * taps, [&](u32 entry) {
    const u32 reader = entry / taps, tap = entry % taps, link = p.links.get<u32>(reader, tap);
    if (link == kNone) return;
    if (link >= rows || atomicMin(&p.readers[link * taps + tap], reader) != kNone)
      p.bad_link.raise();
  });
  grid.sync();
  write_links(grid, p.out, ReaderFinder{p.readers, taps});
  write_order(grid, p.out, shared);
}
