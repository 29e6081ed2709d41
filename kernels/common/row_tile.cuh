// One warp's part of a product whose left operand is gathered: 16 rows in registers, times columns
// that the whole block shares.
//
// The depth is taken in *steps* of four pieces. A lane holds piece `lane % 4` of two rows, as it
// loaded them, and has the sums of those rows that common/matrix.cuh gives it. The words of a piece
// are not where a fragment has them. But the order of the depth is free if both operands agree on
// it, so the columns lie in shared memory in the matching order: each eight as an `Octet`.
#pragma once

#include "common/element.cuh"
#include "common/matrix.cuh"
#include "common/ptx_warpgroup.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kStepPieces = 4;
FOR_HOST constexpr u32 kWarpRows = 16;
// With `has_warpgroup_products`, this many warps in a row must add the same steps.
constexpr u32 kWarpgroup = 4;

// One step of eight columns. Floats have two parts, the high and the low one of a `Fragment`.
template <typename T>
struct alignas(kPiece) Octet {
  static constexpr u32 kParts = sizeof(T) / 2;

  u32 words[kParts][4][8][kStepPieces];  // By part, word of a piece, column, and piece.

  DEVICE void set(u32 column, u32 piece, const u32 (&loaded)[4]) {
    const Fragment<T, 4> fragment(loaded);
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      if constexpr (kParts == 1) {
        words[0][i][column][piece] = fragment.words[i];
      } else {
        words[0][i][column][piece] = fragment.high[i];
        words[1][i][column][piece] = fragment.low[i];
      }
    }
  }
};

// A lane's two pieces of a step, as the fragments of its two halves.
template <typename T>
struct RowPieces {
  Fragment<T, 4> halves[2];

  RowPieces() = default;
  DEVICE RowPieces(const uint4& upper, const uint4& lower) {
    const u32 first[4] = {upper.x, lower.x, upper.y, lower.y};
    const u32 second[4] = {upper.z, lower.z, upper.w, lower.w};
    halves[0] = Fragment<T, 4>(first);
    halves[1] = Fragment<T, 4>(second);
    // The compiler would otherwise do this work between a warpgroup's products, and stall them.
#pragma unroll
    for (u32 i = 0; i < 8; ++i) {
      if constexpr (sizeof(T) == 4) {
        ptx::hide_here(halves[i / 4].high[i % 4]);
        ptx::hide_here(halves[i / 4].low[i % 4]);
      }
    }
  }
};

template <typename T, u32 kColumns>
class RowTile {
 public:
  static constexpr u32 kOctets = kColumns / 8;

  // The threads that wrote `octets` must have called `publish_octets` before their barrier.
  // `meanwhile` is work that a warpgroup can do while its products run. It may not touch `a`.
  template <typename Work>
  DEVICE void add_step(const RowPieces<T>& a, const Octet<T>* octets, Work meanwhile) {
    if (has_warpgroup_products()) return add_by_warpgroup(a, shared_address(octets), meanwhile);
    meanwhile();
    if (has_tensor_cores<T>()) return add_by_warp(a.halves, shared_address(octets));
    add_plainly(a.halves, octets);
  }

  DEVICE void add_step(const RowPieces<T>& a, const Octet<T>* octets) {
    add_step(a, octets, [] {});
  }

  DEVICE static void publish_octets() {
    if (has_warpgroup_products()) ptx::fence_proxy_async();
  }

  float sums[kOctets][4] = {};

 private:
  static constexpr bool kIsSplit = Octet<T>::kParts == 2;
  static constexpr u32 kTileBytes = 8 * kPiece, kPartBytes = 4 * kTileBytes;
  using Halves = Fragment<T, 4>[2];

  // As in common/matrix.cuh, split floats take their small terms first, and are added outside.
  template <typename Work>
  DEVICE void add_by_warpgroup(const RowPieces<T>& pieces, SharedAddress octets, Work meanwhile) {
    const Halves& a = pieces.halves;
    // In pieces: the address, the distance to the next tile of the depth, and that to the next
    // octet.
    const u32 first = kTileBytes / kPiece << 16 | octets / kPiece % (1 << 14);
    const auto b = [&](u32 part, u32 half) {
      const u32 offset = part * kPartBytes + half * 2 * kTileBytes;
      return u64{sizeof(Octet<T>) / kPiece} << 32 | (first + offset / kPiece);
    };
    const auto registers = bit_cast<Vector<u32, sizeof(RowPieces<T>) / 4>>(pieces);
    ptx::wgmma_fence();
    if constexpr (kIsSplit) {
      float step[kOctets][4];
      ptx::wgmma<T, false>(step, a[0].low, b(0, 0));
      ptx::wgmma<T, true>(step, a[0].high, b(1, 0));
      ptx::wgmma<T, true>(step, a[1].low, b(0, 1));
      ptx::wgmma<T, true>(step, a[1].high, b(1, 1));
      ptx::wgmma<T, true>(step, a[0].high, b(0, 0));
      ptx::wgmma<T, true>(step, a[1].high, b(0, 1));
      ptx::wgmma_commit();
      meanwhile();
      ptx::wgmma_finish(step, registers.values);
#pragma unroll
      for (u32 i = 0; i < 4 * kOctets; ++i) sums[i / 4][i % 4] += step[i / 4][i % 4];
    } else {
      ptx::wgmma<T, true>(sums, a[0].words, b(0, 0));
      ptx::wgmma<T, true>(sums, a[1].words, b(0, 1));
      ptx::wgmma_commit();
      meanwhile();
      ptx::wgmma_finish(sums, registers.values);
    }
  }

  DEVICE void add_by_warp(const Halves& a, SharedAddress octets) {
#pragma unroll
    for (u32 octet = 0; octet < kOctets; ++octet) {
      const SharedAddress own = octets + octet * sizeof(Octet<T>) + lane_id() * kPiece;
      u32 words[4], low[4];
      load_tiles(words, own);
      if (kIsSplit) load_tiles(low, own + kPartBytes);
#pragma unroll
      for (u32 half = 0; half < 2; ++half) {
        if constexpr (kIsSplit) {
          multiply_add(sums[octet], a[half], Fragment<T, 2>(words + 2 * half, low + 2 * half));
        } else {
          multiply_add(sums[octet], a[half], Fragment<T, 2>(words + 2 * half));
        }
      }
    }
  }

  // Takes one word of each piece at a time, from the four lanes that have a row's pieces.
  DEVICE void add_plainly(const Halves& a, const Octet<T>* octets) {
#pragma unroll 1
    for (u32 word = 0; word < 4; ++word) {
      u32 rows[2][kStepPieces];
#pragma unroll
      for (u32 i = 0; i < 2 * kStepPieces; ++i) {
        const u32 row = i / kStepPieces, piece = i % kStepPieces;
        const u32 of_half[2] = {whole(word < 2 ? a[0] : a[1], row),
                                whole(word < 2 ? a[0] : a[1], row + 2)};
        rows[row][piece] =
            from_lane(word % 2 == 0 ? of_half[0] : of_half[1], lane_id() / 4 * 4 + piece);
      }
#pragma unroll
      for (u32 i = 0; i < 2 * kOctets; ++i) {
        const auto load = [&](u32 part) {
          const u32* pieces = octets[i / 2].words[part][word][lane_id() % 4 * 2 + i % 2];
          return *reinterpret_cast<const Vector<u32, kStepPieces>*>(pieces);
        };
        const auto high = load(0), low = load(kIsSplit);
#pragma unroll
        for (u32 piece = 0; piece < kStepPieces; ++piece) {
          const u32 b =
              kIsSplit ? joined(high.values[piece], low.values[piece]) : high.values[piece];
          add_word(sums[i / 2][i % 2], rows[0][piece], b);
          add_word(sums[i / 2][i % 2 + 2], rows[1][piece], b);
        }
      }
    }
  }

  DEVICE static u32 joined(u32 high, u32 low) {
    return __float_as_uint(__uint_as_float(high) + __uint_as_float(low));
  }

  DEVICE static u32 whole(Fragment<T, 4> fragment, u32 i) {
    if constexpr (kIsSplit) {
      return joined(fragment.high[i], fragment.low[i]);
    } else {
      return fragment.words[i];
    }
  }

  DEVICE static void add_word(float& sum, u32 a, u32 b) {
    using Elements = Vector<T, sizeof(u32) / sizeof(T)>;
    const Elements left = bit_cast<Elements>(a), right = bit_cast<Elements>(b);
#pragma unroll
    for (u32 i = 0; i < sizeof(u32) / sizeof(T); ++i) {
      sum = fmaf(widen(left.values[i]), widen(right.values[i]), sum);
    }
  }
};
