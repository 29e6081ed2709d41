// The second pass of resample_wide.cu, which sums down the ring, into the output.
#pragma once

#include "image/wide_tables.cuh"

// A thread takes this many consecutive elements of an output row, as one float4 of the ring.
constexpr u32 kThreadElements = 4;

// Rows of a job's output, counted from its first.
struct OutputRows {
  u32 begin, end;
};

// Sums down one output row's window, for the four elements from `element` on. Row 0 of the ring
// holds source row `ring_top`, and the source rows before that one are at the ring's end.
DEVICE float4 sum_window(const Tables& tables, u32 row, u32 element, u32 ring_top, Dtype dtype) {
  const Window window = tables.row_windows[row];
  const float* weight = tables.row_weights + row * tables.taps_down;
  const float* const end = weight + window.count;
  const u32 ring_row = window.first - ring_top + (window.first < ring_top ? tables.ring_rows : 0);
  assert(ring_row < tables.ring_rows);
  const u32 ring_floats = tables.ring_rows * tables.ring_pitch;
  const float start = sum_start(dtype);
  float4 sums = make_float4(start, start, start, start);
  u32 place = ring_row * tables.ring_pitch + element;
#pragma unroll 4
  do {
    const float4 values = *reinterpret_cast<const float4*>(tables.ring + place);
    sums.x = add_weighted(sums.x, *weight, values.x);
    sums.y = add_weighted(sums.y, *weight, values.y);
    sums.z = add_weighted(sums.z, *weight, values.z);
    sums.w = add_weighted(sums.w, *weight, values.w);
    place += tables.ring_pitch;
    // This is `place % ring_floats`: inside the ring, the difference wraps to a huge number.
    place = min(place, place - ring_floats);
  } while (++weight < end);
  return sums;
}

// Stores the first `count` bytes of a word.
DEVICE void store_bytes(u8* to, u32 word, u32 count) {
  if (count == sizeof(word) && misalignment(to) % sizeof(word) == 0) {
    return store_element<u32, kAligned>(to, word);
  }
#pragma unroll
  for (u32 k = 0; k < sizeof(word); ++k) {
    if (k < count) to[k] = word >> 8 * k;
  }
}

// Writes the four elements from `element` on, or as many as the job's row has left. `corner` is the
// address of the job's first pixel in the output.
DEVICE void write_sums(const ResampleParams& p, const Job& job, u8* corner, u32 row, u32 element,
                       float4 sums, Dtype dtype, u32 channels) {
  const u32 count = min(job.columns * channels - element, kThreadElements), size = p.out.item_size;
  const bool is_packed = p.tilings[job.which].stores_rows;
  u8* const to = corner + (row * p.out.strides[1] + element * size);
  if (is_packed && dtype == kU8) {
    return store_bytes(to, to_bytes(sums.x, sums.y, sums.z, sums.w), count);
  }
#pragma unroll 1
  for (u32 k = 0; k < count; ++k) {
    const u32 bits = encode(dtype, sums.x);
    if (is_packed) {
      store_bits<kAligned>(size, to + k * size, bits);
    } else {
      const Writer<kAligned> writer(p, job, (element + k) % channels);
      writer.write(row, (element + k) / channels, dtype, bits);
    }
    // Registers cannot be indexed by `k`, so the next sum moves to the front.
    sums = make_float4(sums.y, sums.z, sums.w, 0.f);
  }
}

// Sums and writes output rows whose windows are in the ring.
DEVICE void sum_down(const ResampleParams& p, const Job& job, const Tables& tables, u8* corner,
                     OutputRows rows, u32 ring_top, Dtype dtype) {
  const u32 row_items = ceil_div(job.columns * tables.channels, kThreadElements);
#pragma unroll 1
  for (u32 item = threadIdx.x; item < (rows.end - rows.begin) * row_items; item += kTunedThreads) {
    const u32 rows_before = small_quotient(item, row_items), row = rows.begin + rows_before;
    const u32 element = (item - rows_before * row_items) * kThreadElements;
    const float4 sums = sum_window(tables, row, element, ring_top, dtype);
    write_sums(p, job, corner, row, element, sums, dtype, tables.channels);
  }
}
