// Union-find without locks. A parent is never above its child, so whatever the timing, a set's root
// is its lowest member.
#pragma once

#include "common/view.cuh"

struct Forest {
  Array<u32> parents;

  // Halves the path as it goes. A lost update only leaves a longer path.
  DEVICE u32 root(u32 node) const {
    u32 parent = load_fresh(parents[node]);
    while (parent != node) {
      const u32 grandparent = load_fresh(parents[parent]);
      if (grandparent == parent) return parent;
      store_fresh(parents[node], grandparent);
      node = grandparent;
      parent = load_fresh(parents[node]);
    }
    return node;
  }

  DEVICE bool joined(u32 a, u32 b) const { return root(a) == root(b); }

  // Whether the two had one parent at the last barrier or since. It reads through the cache, so
  // that a large set's root does not become a queue.
  DEVICE bool known_joined(u32 a, u32 b) const { return parents[a] == parents[b]; }

  DEVICE void join(u32 a, u32 b) const {
    for (a = root(a), b = root(b); a != b; a = root(a), b = root(b)) {
      const u32 high = max(a, b);
      if (atomicCAS(&parents[high], high, min(a, b)) == high) return;
    }
  }
};
