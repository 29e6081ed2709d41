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
// `start`s and `finish`es a search for each of those rows, which it knows by their position in the
// warp.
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
      for (u32 first = 0; first < count; first += kRowsInFlight) {
        decltype(finder.start(0)) searches[kRowsInFlight];
#pragma unroll
        for (u32 i = 0; i < kRowsInFlight; ++i)
          searches[i] = finder.start(min(first + i, count - 1));
#pragma unroll
        for (u32 i = 0; i < kRowsInFlight; ++i) {
          if (first + i >= count) break;
          const i32 link = finder.finish(searches[i], first + i);
          if (tap < taps) out.links.set(link, first_row + first + i, tap);
          const u32 votes = lanes_where(tap < taps && link >= 0);
          if (lane_id() == first + i) linked_taps = votes;
        }
      }
      for (; linked_taps != 0; linked_taps &= linked_taps - 1) {
        mask |= 1 << (first_tap + first_lane(linked_taps)) * bits / taps;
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
struct Terms {
  i32 steps[kAxes];
  u32 remainders;

  DEVICE void set(const Window& window, u32 axis, Term term) {
    steps[axis] = term.steps;
    remainders = remainders * window.stride[axis] + term.remainder;
  }
};

struct OutputRow {
  Terms terms;
  i32 item;
};

// The item of a row that repeats an earlier row's cell, in a submanifold table. No row reads it, so
// it reads only itself. The table's mirror image then remains its reverse.
constexpr i32 kRepeated = -2;

class CellFinder {
 public:
  DEVICE CellFinder(const LinksParams& p, OutputRow* rows) : p_(p), rows_(rows) {}

  DEVICE void take_rows(u32 first_row, u32 count) {
    first_row_ = first_row;
    __syncwarp();
    if (lane_id() < count) {
      const u32 row = first_row + lane_id();
      const Cell cell = p_.new_grid.read(p_.new_cells, row, p_.stray_new_cell);
      OutputRow own = {{}, cell.item};
#pragma unroll
      for (u32 axis = kAxes; axis-- > 0;) {
        own.terms.set(p_.window, axis, p_.window.of_cell(axis, cell.at[axis]));
      }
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
  }

  DEVICE Search start(u32 position) const {
    const OutputRow& row = rows_[position];
    Cell cell = {row.terms.remainders == tap_.remainders ? row.item : -1};
#pragma unroll
    for (u32 axis = 0; axis < kAxes; ++axis)
      cell.at[axis] = row.terms.steps[axis] + tap_.steps[axis];
    return p_.table.start(p_.grid.key_of(cell));
  }

  DEVICE u32 finish(const Search& search, u32 position) const {
    if (is_centre_ && rows_[position].item == kRepeated) return first_row_ + position;
    return p_.table.finish(search);
  }

 private:
  const LinksParams& p_;
  OutputRow* rows_;
  Terms tap_ = {};
  u32 first_row_ = 0;
  bool is_centre_ = false;
};

INB_KERNEL(sparse_links, LinksParams, kBlockThreads, 1) {
  __shared__ union {
    OutputRow rows[kBlockWarps][kLanes];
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
  DEVICE u32 start(u32 position) const { return readers[(first_row + position) * taps + tap]; }
  DEVICE u32 finish(u32 reader, u32) const { return reader; }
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
