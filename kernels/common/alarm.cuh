// How a kernel says that an argument holds a value outside its range.
#pragma once

#include "common/view.cuh"

// Each checked argument has one.
struct Alarm {
  // Pinned memory that the calling thread reads, or the caller's warnings word if `tag` is zero.
  // Null for an argument that was left out.
  u8* word;
  u64 tag;

  DEVICE void raise() const {
    if (word == nullptr) return;
    if (tag == 0) {
      atomicOr(reinterpret_cast<u32*>(word), u32{kOutOfRange});
      return;
    }
    store_fresh(*reinterpret_cast<u64*>(word), tag);
    // A host that has seen a count written after this must see the tag too.
    __threadfence_system();
  }
};
