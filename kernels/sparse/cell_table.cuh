// A hash table from each cell to the first row that has it. Which slot a cell gets varies from run
// to run, but the row that a search finds does not.
#pragma once

#include "common/grid.cuh"
#include "sparse/geometry.cuh"

constexpr u64 kEmptySlot = ~u64{0};
// Stays set in a slot that no other cell had to step over. Most searches find nothing, and this
// ends nearly all of those at their first slot.
constexpr u32 kLast = 1;
// Neighbouring cells start in neighbouring slots. This step keeps them out of each other's way, and
// is odd, so that it comes to every slot.
constexpr u32 kProbeStep = 5;

struct CellTable {
  Array<u64> slots;  // A power of two of them. Each has the low half of a key, a row, and `kLast`.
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

  // The row of each key, or kNone. The searches go on side by side, so that their loads overlap.
  template <u32 kCount>
  DEVICE void find(const u64 (&wanted)[kCount], u32 (&rows)[kCount]) const {
    has_short_keys ? search<true>(wanted, rows) : search<false>(wanted, rows);
  }

  DEVICE u32 find(u64 key) const {
    u32 row[1];
    find({key}, row);
    return row[0];
  }

 private:
  DEVICE u32 wrapped(u32 slot) const { return slot & static_cast<u32>(slots.length - 1); }

  // Four cells in a line share a hash, so that a window's searches read few sectors.
  DEVICE u32 first_slot(u64 key) const {
    u64 hash = key / 4 * 0x9E3779B97F4A7C15ull;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ull;
    return wrapped(high_of(hash) + low_of(key) % 4);
  }

  // kNone for an empty slot.
  DEVICE static u32 row_of(u64 entry) { return static_cast<i32>(low_of(entry)) >> 1; }

  DEVICE bool holds(u64 entry, u64 key, bool is_short) const {
    return high_of(entry) == low_of(key) &&
           (is_short || entry == kEmptySlot || keys[row_of(entry)] == key);
  }

  template <bool kIsShort, u32 kCount>
  DEVICE void search(const u64 (&wanted)[kCount], u32 (&rows)[kCount]) const {
    u32 at[kCount];
    u64 entries[kCount];
#pragma unroll
    for (u32 i = 0; i < kCount; ++i) {
      at[i] = first_slot(wanted[i]);
      entries[i] = wanted[i] == kNoKey ? kEmptySlot : slots[at[i]];
    }
    for (;;) {
      bool goes_on[kCount], any_goes_on = false;
#pragma unroll
      for (u32 i = 0; i < kCount; ++i) {
        const bool is_found = holds(entries[i], wanted[i], kIsShort);
        rows[i] = is_found ? row_of(entries[i]) : kNone;
        goes_on[i] = !is_found && (entries[i] & kLast) == 0;
        any_goes_on |= goes_on[i];
      }
      if (!any_goes_on) return;
#pragma unroll
      for (u32 i = 0; i < kCount; ++i) {
        at[i] = wrapped(at[i] + kProbeStep);
        if (goes_on[i]) entries[i] = slots[at[i]];
      }
    }
  }

  DEVICE void insert(u64 key, u32 row) const {
    const u64 own = pack(low_of(key), row << 1 | kLast);
    for (u32 slot = first_slot(key);; slot = wrapped(slot + kProbeStep)) {
      const u64 entry = atomicCAS(&slots[slot], kEmptySlot, own);
      if (entry == kEmptySlot) return;
      if (holds(entry, key, has_short_keys)) {
        // An earlier row takes the place of a later one, but must not set its bit again.
        if (own < entry && (atomicMin(&slots[slot], own) & kLast) == 0) step_over(slot);
        return;
      }
      if (entry & kLast) step_over(slot);
    }
  }

  DEVICE void step_over(u32 slot) const { atomicAnd(&slots[slot], ~u64{kLast}); }
};
