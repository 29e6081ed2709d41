// Sorting a cloud into cells so small that the points of one are all neighbours.
//
// A cell is known by its leader, its lowest point. A hash table finds the leader from the cell's
// key, so memory follows the points and not the volume that they span.
#pragma once

#include "common/buckets.cuh"
#include "points/cloud.cuh"

struct alignas(16) CellKey {
  i32 x, y, z;
  u32 finite;
  i64 label, scene;

  DEVICE u32 hash() const {
    return mix(mix(mix(mix(mix_wide(mix_wide(0, label), scene), x), y), z), 0);
  }

  DEVICE bool operator==(const CellKey& other) const {
    return x == other.x && y == other.y && z == other.z && label == other.label &&
           scene == other.scene;
  }
};

struct Cells {
  Array<CellKey> keys;   // Of each point.
  Array<u32> table;      // Leaders. A power of two of slots, at most half of them used.
  Array<u32> leader_of;  // Of each point. A non-finite point leads a cell of its own.
  Buckets buckets;       // One for each possible leader.
  Array<float4> points;  // In the order of the buckets.
  Array<u32> leaders;    // Of the cells, ascending.

  DEVICE u32 next_slot(u32 slot) const { return (slot + 1) & (table.length - 1); }

  // The leader of the cell, or kNone.
  DEVICE u32 find(const CellKey& key) const {
    for (u32 slot = next_slot(key.hash());; slot = next_slot(slot)) {
      const u32 leader = table[slot];
      if (leader == kNone || keys[leader] == key) return leader;
    }
  }

  // Returns the slot of the point's cell.
  DEVICE u32 insert(const CellKey& key, u32 point) const {
    for (u32 slot = next_slot(key.hash());; slot = next_slot(slot)) {
      u32 holder = load_fresh(table[slot]);
      if (holder == kNone) holder = atomicCAS(&table[slot], kNone, point);
      if (holder == kNone) return slot;
      if (keys[holder] == key) {
        if (point < holder) atomicMin(&table[slot], point);
        return slot;
      }
    }
  }

  // Returns the number of cells. Ends with a barrier.
  DEVICE u32 build(Grid& grid, const Cloud& cloud, const View<1>& warnings) const {
    const u32 size = cloud.size;
    grid.for_each(table.length, [&](u64 slot) { table[slot] = kNone; });
    buckets.clear(grid, size);
    grid.for_each(size, [&](u32 i) {
      const float4 point = cloud.point(i);
      CellKey key = {
          0, 0, 0, is_finite(point), cloud.labels.get_integer(i), cloud.scenes.get_integer(i)};
      if (key.finite) {
        key.x = cloud.cell(point.x), key.y = cloud.cell(point.y), key.z = cloud.cell(point.z);
      } else {
        warn(warnings, kNotFinite);
      }
      keys[i] = key;
    });
    grid.sync();

    // Until the leaders are final, `leader_of` holds slots.
    grid.for_each(size, [&](u32 i) {
      const CellKey key = keys[i];
      leader_of[i] = key.finite ? insert(key, i) : kNone;
    });
    grid.sync();
    buckets.fill(
        grid, size, size,
        [&](u32 i) { return leader_of[i] = leader_of[i] == kNone ? i : table[leader_of[i]]; },
        [&](u32 position, u32 i) { points[position] = cloud.point(i); });
    const u32 count = grid.scan(
        size, [&](u32 i) -> u32 { return leader_of[i] == i; },
        [&](u32 i, u32 before, u32 leads) {
          if (leads) leaders[before] = i;
        });
    grid.sync();
    return count;
  }
};
