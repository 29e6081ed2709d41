// Nearest and linear resizing. Every kernel here gives the same bits as the others and as the CPU.

#include "common/warp.cuh"
#include "image/taps.cuh"
#include "image/tile_io.cuh"

// Laid out as `Params` in src/ops/image/resize/gpu.rs. Axes: image, plane, row, column, channel.
struct ResizeParams {
  View<5> in, out;
  u64 tiles;
  u32 tiles_across, tiles_down;
  u32 tile_rows;
  u32 staged_pitch;  // In pieces.
  Interpolation interpolation;

  DEVICE Tap row_tap(u32 y) const { return find_tap(interpolation, y, in.shape[2], out.shape[2]); }
  DEVICE Tap column_tap(u32 x) const {
    return find_tap(interpolation, x, in.shape[3], out.shape[3]);
  }
};

struct Tile {
  u32 image, plane, top, rows, across;

  DEVICE Tile(const ResizeParams& p, u64 index) {
    const auto take = [&](u32 count) {
      const u64 rest = index / count;
      const u32 own = index - rest * count;
      index = rest;
      return own;
    };
    across = take(p.tiles_across);
    top = take(p.tiles_down) * p.tile_rows;
    plane = take(p.out.shape[1]);
    image = index;
    rows = min(p.tile_rows, static_cast<u32>(p.out.shape[2]) - top);
  }
};

// The general path, for any strides and channels. A thread takes one element of a few rows, so a
// warp's accesses are consecutive in a packed image.

constexpr u32 kGeneralThreads = 256;
constexpr u32 kGeneralRows = 8;

// A zero weight copies, so that a NaN or an infinity does not spread to where it has no share.
DEVICE float lerp(float a, float b, float weight) {
  return weight == 0.f ? a : a * (1.f - weight) + b * weight;
}

DEVICE float blend(float a, float b, float c, float d, Tap x, Tap y) {
  return lerp(lerp(a, b, x.weight), lerp(c, d, x.weight), y.weight);
}

DEVICE u8 blend(u8 a, u8 b, u8 c, u8 d, Tap x, Tap y) {
  const u32 right = x.fixed_weight(), down = y.fixed_weight();
  const u32 upper = a * (kWeightOne - right) + b * right;
  const u32 lower = c * (kWeightOne - right) + d * right;
  return (upper * (kWeightOne - down) + lower * down + kRoundingHalf) >> (2 * kWeightBits);
}

template <typename T, Alignment kAlignment>
DEVICE void resize_general(const ResizeParams& p) {
  __shared__ Tap row_taps[kGeneralRows];
  const u32 channels = p.out.shape[4];
  for (u64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    const Tile tile(p, index);
    __syncthreads();
    if (threadIdx.x < kGeneralRows) {
      row_taps[threadIdx.x] = p.row_tap(tile.top + min(threadIdx.x, tile.rows - 1));
    }
    __syncthreads();
    const u64 element = u64{tile.across} * kGeneralThreads + threadIdx.x;
    const u64 column = element / channels;
    if (column >= static_cast<u64>(p.out.shape[3])) continue;
    const u32 channel = element - column * channels;
    const Tap x = p.column_tap(column);
    const u8* left = p.in.address(tile.image, tile.plane, 0, x.first, channel);
    const u8* right = p.in.address(tile.image, tile.plane, 0, x.second(), channel);
    u8* out = p.out.address(tile.image, tile.plane, tile.top, column, channel);

    T results[kGeneralRows];
#pragma unroll
    for (u32 row = 0; row < kGeneralRows; ++row) {
      const Tap y = row_taps[row];
      const i64 upper = y.first * p.in.strides[2], lower = y.second() * p.in.strides[2];
      const auto load = [](const u8* address) { return load_element<T, kAlignment>(address); };
      results[row] = blend(load(left + upper), load(right + upper), load(left + lower),
                           load(right + lower), x, y);
    }
#pragma unroll
    for (u32 row = 0; row < kGeneralRows; ++row) {
      if (row < tile.rows) store_element<T, kAlignment>(out + row * p.out.strides[2], results[row]);
    }
  }
}

INB_KERNEL(resize_u8, ResizeParams, kGeneralThreads, 4) { resize_general<u8, kAligned>(p); }
INB_KERNEL(resize_f32, ResizeParams, kGeneralThreads, 4) { resize_general<float, kAligned>(p); }
INB_KERNEL(resize_f32_unaligned, ResizeParams, kGeneralThreads, 4) {
  resize_general<float, kAnyAlignment>(p);
}

// The tiled path, for u8 rows of packed pixels. A block stages its source rows in shared memory, so
// each byte is read once, in 16-byte pieces. A lane takes four columns and walks down, blending
// each source row across once and keeping it for the next output row.

constexpr u32 kTileWarps = 4;
constexpr u32 kTileThreads = kTileWarps * kLanes;
constexpr u32 kLanePixels = 4;
constexpr u32 kTileColumns = kLanePixels * kLanes;
constexpr u32 kStagedPieces = 1280;

struct TileShared {
  uint4 staged[kStagedPieces];
  uint4 finished[kTileWarps][kTileColumns * 4 / kPiece + 1];
  // Each: the first source pixel, and the two weights as 16-bit halves.
  uint2 columns[kTileColumns], rows[kTileThreads];
};

// Two 16-bit weights times the low or the high two bytes.
template <bool kHigh>
DEVICE u32 weigh(u32 weights, u32 bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 610
  const u32 pair = kHigh ? bytes >> 16 : bytes;
  return (weights & 0xFFFF) * (pair & 255) + (weights >> 16) * (pair >> 8 & 255);
#else
  return kHigh ? __dp2a_hi(weights, bytes, 0u) : __dp2a_lo(weights, bytes, 0u);
#endif
}

template <u32 kChannels>
struct BlendedRow {
  u32 values[kLanePixels * kChannels];

  // `start` is where the staged row's first pixel is, in bytes. The byte after a tap's last may be
  // one that was never staged, but then its weight is zero.
  DEVICE void blend(const TileShared& shared, u32 start, const uint2 (&columns)[kLanePixels]) {
#pragma unroll
    for (u32 k = 0; k < kLanePixels; ++k) {
      const u32 byte = start + columns[k].x, weights = columns[k].y;
      assert(byte / 4 + 2 < 4 * kStagedPieces);
      const u32* words = &shared.staged[0].x + byte / 4;
      const u32 low = __funnelshift_r(words[0], words[1], byte * 8);
      const u32 high = kChannels > 2 ? __funnelshift_r(words[1], words[2], byte * 8) : 0;
#pragma unroll
      for (u32 c = 0; c < kChannels; c += 2) {
        const u32 pair = c | (c + kChannels) << 4;
        const u32 bytes = __byte_perm(low, high, pair | (c + 1 < kChannels ? pair + 0x11 : 0) << 8);
        values[k * kChannels + c] = weigh<false>(weights, bytes);
        if (c + 1 < kChannels) values[k * kChannels + c + 1] = weigh<true>(weights, bytes);
      }
    }
  }
};

DEVICE uint2 pack_tap(Tap tap) {
  return make_uint2(tap.first, (kWeightOne - tap.fixed_weight()) | tap.fixed_weight() << 16);
}

template <u32 kChannels>
DEVICE void resize_tile(const ResizeParams& p, TileShared& shared, const Tile& tile) {
  const u32 left = tile.across * kTileColumns;
  const u32 width = min(kTileColumns, static_cast<u32>(p.out.shape[3]) - left);
  shared.columns[threadIdx.x] = pack_tap(p.column_tap(left + min(threadIdx.x, width - 1)));
  if (threadIdx.x < tile.rows)
    shared.rows[threadIdx.x] = pack_tap(p.row_tap(tile.top + threadIdx.x));
  __syncthreads();

  const auto second = [](uint2 tap) { return tap.x + (tap.y >> 16 != 0); };
  // An earlier tap can reach one further than the last, whose weight may have rounded to zero.
  const auto end_of = [](uint2 last, i64 length) { return min(i64{last.x} + 2, length); };
  const u32 first_column = shared.columns[0].x, first_row = shared.rows[0].x;
  const i64 begin = i64{first_column} * kChannels;
  const i64 end = end_of(shared.columns[width - 1], p.in.shape[3]) * kChannels;
  const u32 staged_rows = end_of(shared.rows[tile.rows - 1], p.in.shape[2]) - first_row;
  assert(staged_rows * p.staged_pitch <= kStagedPieces);
  assert(end - begin + kPiece <= p.staged_pitch * kPiece);
  const u8* source = p.in.address(tile.image, tile.plane, first_row, 0, 0);
  for (u32 row = warp_id(); row < staged_rows; row += kTileWarps) {
    load_row(&shared.staged[row * p.staged_pitch], source + row * p.in.strides[2],
             p.in.shape[3] * kChannels, begin, end, lane_id());
  }
  uint2 columns[kLanePixels];
#pragma unroll
  for (u32 k = 0; k < kLanePixels; ++k) {
    const uint2 tap = shared.columns[lane_id() * kLanePixels + k];
    columns[k] = make_uint2((tap.x - first_column) * kChannels, tap.y);
  }
  finish_copies();

  const u32 first_shift = misalignment(source + begin), row_shift = p.in.strides[2] & (kPiece - 1);
  const auto start_of = [&](u32 source_row) {
    const u32 row = source_row - first_row;
    return row * p.staged_pitch * kPiece + (first_shift + row * row_shift) % kPiece;
  };
  BlendedRow<kChannels> upper = {}, lower = {};
  u32 upper_row = kNone, lower_row = kNone;
  uint4* finished = shared.finished[warp_id()];
  u8* destination = p.out.address(tile.image, tile.plane, tile.top, left, 0);
  const u32 share = ceil_div(tile.rows, kTileWarps);
  for (u32 row = warp_id() * share; row < min((warp_id() + 1) * share, tile.rows); ++row) {
    const uint2 tap = shared.rows[row];
    if (tap.x != upper_row) {
      if (tap.x == lower_row) {
        upper = lower;
      } else {
        upper.blend(shared, start_of(tap.x), columns);
      }
      upper_row = tap.x;
    }
    if (second(tap) != upper_row && second(tap) != lower_row) {
      lower_row = second(tap);
      lower.blend(shared, start_of(lower_row), columns);
    }

    const auto value = [&](u32 i) {
      return upper.values[i] * (tap.y & 0xFFFF) + (lower.values[i] * (tap.y >> 16) + kRoundingHalf);
    };
    __syncwarp();
#pragma unroll
    for (u32 word = 0; word < kChannels; ++word) {
      const u32 low = __byte_perm(value(4 * word), value(4 * word + 1), 0x73);
      const u32 high = __byte_perm(value(4 * word + 2), value(4 * word + 3), 0x73);
      (&finished->x)[lane_id() * kChannels + word] = __byte_perm(low, high, 0x5410);
    }
    __syncwarp();
    store_row(destination + row * p.out.strides[2], finished, width * kChannels, lane_id());
  }
}

template <u32 kChannels>
DEVICE void resize_tiled(const ResizeParams& p) {
  __shared__ TileShared shared;
  for (u64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    if (index != blockIdx.x) __syncthreads();
    resize_tile<kChannels>(p, shared, Tile(p, index));
  }
}

INB_KERNEL(resize_tiled_c1, ResizeParams, kTileThreads, 8) { resize_tiled<1>(p); }
INB_KERNEL(resize_tiled_c2, ResizeParams, kTileThreads, 8) { resize_tiled<2>(p); }
INB_KERNEL(resize_tiled_c3, ResizeParams, kTileThreads, 8) { resize_tiled<3>(p); }
INB_KERNEL(resize_tiled_c4, ResizeParams, kTileThreads, 8) { resize_tiled<4>(p); }
