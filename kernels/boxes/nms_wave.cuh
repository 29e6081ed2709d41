// A wave decides the best undecided boxes, one for each thread of a block, whatever their geometry.
// The team builds their bit matrix together. Every block then solves it for itself, which is quicker
// than a barrier, and drops what the survivors suppress among its share of the remaining boxes.
#pragma once

#include "boxes/nms_state.cuh"

constexpr u32 kWave = kBlockThreads;

// Every block of a team holds the same.
struct Wave {
  // The wave's boxes, and later its survivors. Spare entries have no core.
  Core cores[kWave];
  alignas(16) u32 tags[kWave];
  u32 ranks[kWave];
  alignas(16) u32 kept[2][kBlockWarps];
  // These are the block's own: remaining boxes, and a bit for each that is dropped.
  u32 listed[kBlockThreads];
  u32 dropped[kBlockWarps];
};

// A bit for each of the fates from `first` on that is undecided.
DEVICE u32 undecided_bits(const Image& image, u32 first) {
  const uint4 fates = load_element<uint4, kAligned>(&image.fate(first));
  const auto gather = [](u32 four) { return (four & 0x01010101) * 0x10204080 >> 28; };
  return gather(fates.x) | gather(fates.y) << 4 | gather(fates.z) << 8 | gather(fates.w) << 12;
}

// Takes the best undecided boxes from `cursor` on, moves it past them, and returns their number.
DEVICE u32 pick_wave(const Image& image, Wave& wave, u32& cursor, bool none_decided) {
  u32 size = 0, rank = threadIdx.x;
  if (none_decided) {
    cursor = size = min(image.size, kWave);
  } else {
    while (size < kWave && cursor < image.size) {
      const u32 start = cursor - cursor % kFatesAtOnce, first = start + threadIdx.x * kFatesAtOnce;
      u32 bits = first < image.size ? undecided_bits(image, first) : 0;
      if (threadIdx.x == 0) bits &= ~0u << (cursor - start);
      const Prefix<u32> found = block_scan(__popc(bits));
      for (u32 at = size + found.before; bits != 0 && at < kWave; bits &= bits - 1) {
        wave.ranks[at++] = first + first_lane(bits);
      }
      size = min(size + found.total, kWave);
      cursor = min(start + kBlockThreads * kFatesAtOnce, image.size);
    }
    __syncthreads();
    if (size == kWave) cursor = wave.ranks[kWave - 1] + 1;
    rank = threadIdx.x < size ? wave.ranks[threadIdx.x] : 0;
  }
  if (none_decided) wave.ranks[threadIdx.x] = rank;
  wave.cores[threadIdx.x] = threadIdx.x < size ? image.core(rank) : Core::none();
  wave.tags[threadIdx.x] = threadIdx.x < size ? image.tag(rank) : 0;
  __syncthreads();
  return size;
}

// Bit j of mask[word * stride + i] says that box 32 * word + j of the wave suppresses box i.
DEVICE u32 mask_stride(u32 size) { return ceil_div(size, kLanes) * kLanes; }

// A warp tests one box against all better ones.
DEVICE void compare_wave(const Grid& grid, const Image& image, const Wave& wave, u32 size) {
  const Array<u32> mask = image.p.scratch.mask.copy(image.team);
  grid.for_each_by_warp(size, [&](u32 i) {
    const Core core = wave.cores[i];
    const u32 tag = wave.tags[i], rank = wave.ranks[i], last_word = i / kLanes;
    u32 near = 0;
    for (u32 first_word = 0; first_word <= last_word; first_word += 4) {
#pragma unroll
      for (u32 k = 0; k < 4; ++k) {
        const u32 word = first_word + k, j = word * kLanes + lane_id();
        const u32 votes = lanes_where((j < i) & core.overlaps(wave.cores[j]) & (tag == wave.tags[j]));
        if (word == lane_id()) near = votes;
      }
    }
    u32 bits = 0;
    for (; near != 0; near &= near - 1) {
      const u32 j = first_lane(near);
      bits |= u32{image.suppresses(wave.ranks[lane_id() * kLanes + j], rank)} << j;
    }
    if (lane_id() <= last_word) mask[lane_id() * mask_stride(size) + i] = bits;
  });
}

// Iterates "keep a box unless a kept one suppresses it" to its one fixed point, and returns the
// kept bits of warp `lane_id()`. Each round makes at least one more warp final.
DEVICE u32 solve_wave(const Image& image, Wave& wave, u32 size) {
  const Array<u32> mask = image.p.scratch.mask.copy(image.team);
  const bool valid = threadIdx.x < size;
  const auto word_of_row = [&](u32 word) { return mask[word * mask_stride(size) + threadIdx.x]; };
  const u32 earlier_words = valid ? warp_id() : 0, own_word = valid ? word_of_row(warp_id()) : 0;
  u32 row[kBlockWarps];
#pragma unroll
  for (u32 word = 0; word < kBlockWarps; ++word) {
    row[word] = word < earlier_words ? word_of_row(word) : 0;
  }

  u32 kept = 0, hits = !valid;
  for (u32 side = 0;; side ^= 1) {
    const u32 before = kept;
    for (u32 guess = ~kept; guess != kept;) {
      guess = kept;
      kept = lanes_where((hits | (own_word & guess)) == 0);
    }
    if (lane_id() == 0) wave.kept[side][warp_id()] = kept;
    if (!__syncthreads_or(kept != before)) return wave.kept[side][lane_id()];
    hits = !valid;
#pragma unroll
    for (u32 word = 0; word < kBlockWarps; word += 8) {
      if (word >= earlier_words) break;
#pragma unroll
      for (u32 k = word; k < word + 8; ++k) hits |= row[k] & wave.kept[side][k];
    }
  }
}

// Whether this thread's box survives, how many before it do, and how many in all.
struct Verdict {
  bool kept;
  u32 position, survivors;
};

DEVICE Verdict decide_wave(const Image& image, Wave& wave, u32 size) {
  const u32 words = solve_wave(image, wave, size), own = from_lane(words, warp_id());
  const u32 before = warp_reduce(lane_id() < warp_id() ? u32(__popc(words)) : 0, Sum{});
  return {(own >> lane_id() & 1) != 0, before + __popc(own & lanes_below()),
          warp_reduce(u32(__popc(words)), Sum{})};
}

DEVICE void leave_survivors(Wave& wave, Verdict verdict) {
  const Core core = wave.cores[threadIdx.x];
  const u32 tag = wave.tags[threadIdx.x], rank = wave.ranks[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= verdict.survivors) wave.cores[threadIdx.x] = Core::none();
  if (verdict.kept) {
    wave.cores[verdict.position] = core;
    wave.tags[verdict.position] = tag;
    wave.ranks[verdict.position] = rank;
  }
  __syncthreads();
}

// Whether one of the survivors in every `parts`-th run of 32 suppresses the box.
DEVICE bool survivors_suppress(const Image& image, const Wave& wave, u32 survivors, u32 part,
                               u32 parts, u32 rank) {
  const Core core = image.core(rank);
  const u32 tag = image.tag(rank);
  bool dropped = false;
  for (u32 first = part * kLanes; first < survivors && !dropped; first += parts * kLanes) {
    u32 near = 0;
#pragma unroll
    for (u32 j = 0; j < kLanes; ++j) {
      if (core.overlaps(wave.cores[first + j]) & (tag == wave.tags[first + j])) near |= 1u << j;
    }
    for (; near != 0 && !dropped; near &= near - 1) {
      dropped = image.suppresses(wave.ranks[first + first_lane(near)], rank);
    }
  }
  return dropped;
}

// Tests every undecided box from `cursor` on against every survivor, and returns how many remain.
// Ends with a barrier.
DEVICE u32 filter_by_survivors(Grid& grid, const Image& image, Wave& wave, u32 survivors,
                               u32 cursor) {
  u32 remaining = 0;
  for (u32 first = cursor; first + grid.block() * kLanes < image.size;
       first += grid.warps() * kLanes) {
    const u32 rank = first + grid.warp() * kLanes + lane_id();
    const bool undecided = rank < image.size && image.fate(rank) == kUndecided;
    const Prefix<u32> list = block_scan(undecided);
    if (list.total == 0) continue;
    if (undecided) wave.listed[list.before] = rank;
    if (threadIdx.x < kBlockWarps) wave.dropped[threadIdx.x] = 0;
    __syncthreads();

    // With few boxes listed, several warps share the survivors for each run of them.
    const u32 runs = ceil_div(list.total, kLanes), parts = kBlockWarps / runs;
    const u32 run = warp_id() % runs, part = warp_id() / runs, i = run * kLanes + lane_id();
    const bool takes_part = part < parts && part * kLanes < survivors && i < list.total;
    const u32 dropped = lanes_where(
        takes_part && survivors_suppress(image, wave, survivors, part, parts, wave.listed[i]));
    if (dropped != 0 && lane_id() == 0) atomicOr(&wave.dropped[run], dropped);
    __syncthreads();

    if (undecided && (wave.dropped[list.before / kLanes] >> list.before % kLanes & 1)) {
      image.fate(rank) = kDropped;
    } else {
      remaining += undecided;
    }
  }
  return grid.reduce(remaining, Sum{});
}
