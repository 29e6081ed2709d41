// A wave decides the best undecided boxes, one for each thread of a block, whatever their geometry.
// The team builds their bit matrix together. Every block then solves it for itself, which is
// quicker than a barrier, and drops what the survivors suppress among its share of the remaining
// boxes.
#pragma once

#include "boxes/nms_state.cuh"

FOR_HOST constexpr u32 kWave = kBlockThreads;

// Every block of a team holds the same.
struct Wave {
  // The wave's boxes, and later its survivors. Spare entries have no core.
  Core cores[kWave];
  alignas(16) u32 tags[kWave];
  u32 ranks[kWave];
  uint4 kept[2][kBlockWarps / 4];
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
  u32 size = 0, rank = thread_id();
  if (none_decided) {
    cursor = size = min(image.size, kWave);
  } else {
    while (size < kWave && cursor < image.size) {
      const u32 start = cursor - cursor % kFatesAtOnce, first = start + thread_id() * kFatesAtOnce;
      u32 bits = first < image.size ? undecided_bits(image, first) : 0;
      if (thread_id() == 0) bits &= ~0u << (cursor - start);
      const Prefix<u32> found = block_scan(__popc(bits));
      for (u32 at = size + found.before; bits != 0 && at < kWave; bits &= bits - 1) {
        wave.ranks[at++] = first + first_lane(bits);
      }
      size = min(size + found.total, kWave);
      cursor = min(start + kBlockThreads * kFatesAtOnce, image.size);
    }
    __syncthreads();
    if (size == kWave) cursor = wave.ranks[kWave - 1] + 1;
    rank = thread_id() < size ? wave.ranks[thread_id()] : 0;
  }
  if (none_decided) wave.ranks[thread_id()] = rank;
  wave.cores[thread_id()] = thread_id() < size ? image.core(rank) : Core::none();
  wave.tags[thread_id()] = thread_id() < size ? image.tag(rank) : 0;
  __syncthreads();
  return size;
}

// A strip is this many consecutive boxes of a wave.
constexpr u32 kStrip = 8;

// A bit for each box in a strip of the wave that is near enough to need the exact test.
DEVICE u32 near_in_strip(const Wave& wave, u32 strip, const Core& core, u32 tag) {
  u32 near = 0;
#pragma unroll
  for (u32 k = 0; k < kStrip; ++k) {
    const u32 j = strip * kStrip + k;
    if (core.overlaps(wave.cores[j]) & (tag == wave.tags[j])) near |= 1u << k;
  }
  return near;
}

constexpr u32 kBand = 8 * sizeof(uint4);
FOR_HOST constexpr u32 kBands = kWave / kBand;

// A bit for each box of the wave that suppresses box i. Those of earlier warps are in bands of 128
// bits, and those of its own warp in one word.
struct Row {
  const Image& image;
  u32 i;

  DEVICE uint4& band(u32 which) const {
    const u64 first = i / kLanes * kBands * kLanes + i % kLanes;
    return image.p.scratch.bands.copy(image.team)[first + which * kLanes];
  }
  DEVICE u32& own_word() const { return image.p.scratch.own_words.copy(image.team)[i]; }
};

// A warp tests 32 boxes against a strip. Strips are narrow so that few exact tests queue in a lane.
DEVICE void compare_wave(const Grid& grid, const Image& image, const Wave& wave, u32 size) {
  constexpr u32 kStripsInBand = kBand / kStrip;
  const u32 strip_bits = bit_length((size - 1) / kStrip | (kStripsInBand - 1));
  grid.for_each_by_warp(ceil_div(size, kLanes) << strip_bits, [&](u32 job) {
    const u32 first_row = (job >> strip_bits) * kLanes, strip = job & ((1u << strip_bits) - 1);
    const u32 i = first_row + lane_id(), first = strip * kStrip;
    if (first / kBand > first_row / kBand) return;
    u32 near = 0, bits = 0;
    if (first < i) near = near_in_strip(wave, strip, wave.cores[i], wave.tags[i]);
    if (i - first < kStrip) near &= (1u << (i - first)) - 1;
    for (; near != 0; near &= near - 1) {
      const u32 k = first_lane(near);
      bits |= u32{image.suppresses(wave.ranks[first + k], wave.ranks[i])} << k;
    }
    const Row row{image, i};
    const bool own = first / kLanes == first_row / kLanes;
    reinterpret_cast<u8*>(&row.band(first / kBand))[strip % kStripsInBand] = own ? 0 : bits;
    if (own) reinterpret_cast<u8*>(&row.own_word())[strip % sizeof(u32)] = bits;
  });
}

// Iterates "keep a box unless a kept one suppresses it" to its one fixed point, and returns the
// kept bits of warp `lane_id()`. Each round makes at least one more warp final.
DEVICE u32 solve_wave(const Image& image, Wave& wave, u32 size) {
  const Row row{image, thread_id()};
  const bool takes_part = warp_id() * kLanes < size;
  const u32 band_count = takes_part ? ceil_div(warp_id() * kLanes, kBand) : 0;
  const u32 own_word = takes_part ? row.own_word() : 0;
  uint4 bands[kBands];
#pragma unroll
  for (u32 band = 0; band < kBands; ++band) {
    bands[band] = band < band_count ? row.band(band) : uint4{};
  }

  u32 hits = thread_id() >= size, kept = 0;
  for (u32 side = 0;; side ^= 1) {
    const u32 before = kept;
    for (u32 guess = ~kept; guess != kept;) {
      guess = kept;
      kept = lanes_where((hits | (own_word & guess)) == 0);
    }
    u32* words = reinterpret_cast<u32*>(wave.kept[side]);
    if (lane_id() == 0) words[warp_id()] = kept;
    if (!__syncthreads_or(kept != before)) return words[lane_id()];
    hits = thread_id() >= size;
#pragma unroll
    for (u32 band = 0; band < kBands; ++band) {
      if (band % 4 == 0 && band >= band_count) break;
      const uint4 own = bands[band], others = wave.kept[side][band];
      hits |= (own.x & others.x) | (own.y & others.y) | (own.z & others.z) | (own.w & others.w);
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
  const Core core = wave.cores[thread_id()];
  const u32 tag = wave.tags[thread_id()], rank = wave.ranks[thread_id()];
  __syncthreads();
  if (thread_id() >= verdict.survivors) wave.cores[thread_id()] = Core::none();
  if (verdict.kept) {
    wave.cores[verdict.position] = core;
    wave.tags[verdict.position] = tag;
    wave.ranks[verdict.position] = rank;
  }
  __syncthreads();
}

// Whether a survivor in these strips suppresses the box.
DEVICE bool strips_suppress(const Image& image, const Wave& wave, Span strips, u32 rank) {
  constexpr u32 kAtOnce = 32 / kStrip;
  const Core core = image.core(rank);
  const u32 tag = image.tag(rank);
  bool dropped = false;
  for (u32 first = strips.begin; first < strips.end && !dropped; first += kAtOnce) {
    u32 near = 0;
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      if (first + k >= strips.end) break;
      near |= near_in_strip(wave, first + k, core, tag) << k * kStrip;
    }
    for (; near != 0 && !dropped; near &= near - 1) {
      dropped = image.suppresses(wave.ranks[first * kStrip + first_lane(near)], rank);
    }
  }
  return dropped;
}

// Tests every undecided box from `cursor` on against every survivor, and adds those that it drops
// to `image.filtered()`. Ends with a barrier.
DEVICE void filter_by_survivors(const Grid& grid, const Image& image, Wave& wave, u32 survivors,
                                u32 cursor) {
  for (u32 first = cursor; first + grid.block() * kLanes < image.size;
       first += grid.warps() * kLanes) {
    const u32 rank = first + grid.warp() * kLanes + lane_id();
    const bool undecided = rank < image.size && image.fate(rank) == kUndecided;
    const Prefix<u32> list = block_count(undecided);
    if (list.total == 0) continue;
    if (undecided) wave.listed[list.before] = rank;
    if (thread_id() < kBlockWarps) wave.dropped[thread_id()] = 0;
    __syncthreads();

    // With few boxes listed, several warps share the survivors for each run of them.
    const u32 runs = ceil_div(list.total, kLanes), strips = ceil_div(survivors, kStrip);
    const u32 run = warp_id() % runs, part = warp_id() / runs, i = run * kLanes + lane_id();
    const u32 share = ceil_div(strips, kBlockWarps / runs);
    const Span own = {part * share, min((part + 1) * share, strips)};
    const u32 votes = lanes_where(own.begin < own.end && i < list.total &&
                                  strips_suppress(image, wave, own, wave.listed[i]));
    if (votes != 0 && lane_id() == 0) atomicOr(&wave.dropped[run], votes);
    __syncthreads();

    if (undecided && (wave.dropped[list.before / kLanes] >> list.before % kLanes & 1)) {
      image.fate(rank) = kDropped;
    }
    if (warp_id() == 0) {
      const u32 dropped = warp_reduce(u32(__popc(wave.dropped[lane_id()])), Sum{});
      if (lane_id() == 0) atomicAdd(&image.filtered(), dropped);
    }
  }
  grid.sync();
}
