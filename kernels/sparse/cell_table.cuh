// A hash table from each cell to the first row that has it. Which slot a cell gets varies from run
// to run, but the row that a search finds does not.
#pragma once

#include "common/grid.cuh"
#include "sparse/geometry.cuh"

// A search whose first load is under way, so that a thread can have several in flight.
struct Search {
  u64 key, entry;
  u32 slot;
};

constexpr u64 kEmptySlot = ~u64{0};
// Neighbouring cells start in neighbouring slots. This step keeps them out of each other's way, and
// is odd, so that it comes to every slot.
constexpr u32 kProbeStep = 5;

struct CellTable {
  Array<u64> slots;  // A power of two of them. Each has the low half of a key, and then a row.
  Array<u64> keys;   // Of each row.
  bool has_short_keys;

  // Ends with a barrier.
  DEVICE void build(const Grid& grid, const View<2>& cells, const CellGrid& cell_grid,
                    const Alarm& stray) const {
    const u32 rows = cells.shape[0];
    grid.for_each(
        rows, [&](u32 row) { keys[row] = cell_grid.key_of(cell_grid.read(cells, row, stray)); });
    grid.for_each(slots.length, [&](u64 slot) { slots[slot] = kEmptySlot; });
    grid.sync();
    grid.for_each(rows, [&](u32 row) {
      if (keys[row] != kNoKey) insert(keys[row], row);
    });
    grid.sync();
  }

  DEVICE Search start(u64 key) const {
    const u32 slot = first_slot(key);
    return {key, key == kNoKey ? kEmptySlot : slots[slot], slot};
  }

  // The row, or kNone.
  DEVICE u32 finish(Search search) const {
    while (search.entry != kEmptySlot && !holds(search.entry, search.key)) {
      search.slot = wrapped(search.slot + kProbeStep);
      search.entry = slots[search.slot];
    }
    return low_of(search.entry);
  }

  DEVICE u32 find(u64 key) const { return finish(start(key)); }

 private:
  DEVICE u32 wrapped(u32 slot) const { return slot & static_cast<u32>(slots.length - 1); }

  // Four cells in a line share a hash, so that a window's searches read few sectors.
  DEVICE u32 first_slot(u64 key) const {
    u64 hash = key / 4 * 0x9E3779B97F4A7C15ull;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ull;
    return wrapped(high_of(hash) + low_of(key) % 4);
  }

  DEVICE bool holds(u64 entry, u64 key) const {
    return high_of(entry) == low_of(key) && (has_short_keys || keys[low_of(entry)] == key);
  }

  DEVICE void insert(u64 key, u32 row) const {
    const u64 own = pack(low_of(key), row);
    for (u32 slot = first_slot(key);; slot = wrapped(slot + kProbeStep)) {
      const u64 entry = atomicCAS(&slots[slot], kEmptySlot, own);
      if (entry == kEmptySlot) return;
      if (!holds(entry, key)) continue;
      if (own < entry) atomicMin(&slots[slot], own);
      return;
    }
  }
};
