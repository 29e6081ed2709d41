// The weight gradient of sparse convolution, as a matrix product whose depth is a tap's pairs.
//
// A block takes one share of the list in sparse/pairs.cuh, for a square tile of output and input
// channels. It gathers each pair's row of the gradient and row of the features, and so does no work
// for a link that is missing. Its four warps each own a quarter of the tile.
#pragma once

#include "common/warp_tile.cuh"
#include "sparse/pairs.cuh"

constexpr u32 kSumThreads = 128;
// A stage has two slabs of pairs. Each pair has a line of the gradient and a line of the features,
// and this many elements after each line keep neighbouring lines in different banks.
FOR_HOST constexpr u32 kLinePadding = 8;

template <typename T, u32 kSide>
class GradientTile {
 public:
  DEVICE GradientTile(const PairSums& p, u32 first_output, u32 first_input)
      : p_(p), first_output_(first_output), first_input_(first_input) {}

  DEVICE void add_pairs(u32 begin, u32 end) {
    u32 position = begin + own_line();
    const auto next_pair = [&] {
      return position < end ? p_.list.pairs[position] : make_uint2(kNone, kNone);
    };
    // Loaded a step early, since the copies' addresses depend on it.
    uint2 pair = next_pair();
    run_pipeline(
        p_.stages, ceil_div(end - begin, kStagePairs),
        [&](u32 stage) {
          fill_line(stage_at(stage).gradients[own_line()], p_.grad_out, pair.x, first_output_);
          fill_line(stage_at(stage).features[own_line()], p_.features, pair.y, first_input_);
          position += kStagePairs;
          pair = next_pair();
        },
        [&](u32 stage) {
          add_slab(stage_at(stage), 0);
          add_slab(stage_at(stage), Tile::kSlabDepth);
        });
  }

  DEVICE void store(u32 slot) const {
#pragma unroll
    for (u32 group = 0; group < kGroups; ++group) {
      tile_.for_each_pair(group, [&](u32 row, u32 column, float2 sums) {
        const u32 output = first_output_ + warp_row() + group * kGroupRows + row;
        const u32 input = first_input_ + warp_column() + column;
        if (output < p_.grad_weight.shape[0] && input < p_.grad_weight.shape[2]) {
          p_.partial_sum(slot, output, input) = sums;
        }
      });
    }
  }

 private:
  static constexpr u32 kHalf = kSide / 2, kGroups = kHalf / kGroupRows;
  using Tile = WarpTile<T, kGroups, kHalf>;
  static constexpr u32 kWidth = kPiece / sizeof(T);
  static constexpr u32 kStagePairs = 2 * Tile::kSlabDepth, kLineThreads = kSumThreads / kStagePairs;

  struct alignas(kPiece) Stage {
    T gradients[kStagePairs][kSide + kLinePadding], features[kStagePairs][kSide + kLinePadding];
  };

  DEVICE static Stage& stage_at(u32 stage) { return dynamic_shared<Stage>()[stage]; }
  DEVICE static u32 own_line() { return thread_id() / kLineThreads; }
  DEVICE static u32 warp_row() { return warp_id() / 2 * kHalf; }
  DEVICE static u32 warp_column() { return warp_id() % 2 * kHalf; }

  DEVICE static void fill_line(T* line, const View<2>& source, u32 row, u32 first_channel) {
    const u32 own = thread_id() % kLineThreads * kWidth;
    const u32 channels = row == kNone ? 0 : static_cast<u32>(source.shape[1]) - first_channel;
    const u8* const from = source.address(row == kNone ? 0 : row, first_channel);
#pragma unroll
    for (u32 step = 0; step < kSide; step += kLineThreads * kWidth) {
      const bool exists = own + step < channels;
      start_copy(shared_address(line + own + step), from + (exists ? own + step : 0) * sizeof(T),
                 exists ? kPiece : 0);
    }
  }

  DEVICE void add_slab(const Stage& stage, u32 first_pair) {
    constexpr u32 kAllGroups = (1 << kGroups) - 1;
    const auto gradient = [&](u32 group, u32 row, u32 depth) -> const T& {
      return stage.gradients[first_pair + depth][warp_row() + group * kGroupRows + row];
    };
    const auto feature = [&](u32 column, u32 depth) -> const T& {
      return stage.features[first_pair + depth][warp_column() + column];
    };
    if (!has_tensor_cores<T>()) return tile_.add_plainly(kAllGroups, gradient, feature);

    // Both operands lie with the depth down their lines. Only 16-bit elements can be loaded
    // transposed, so floats are loaded one by one.
    const u32 lane = lane_id();
    tile_.add_on_tensor_cores(
        kAllGroups,
        [&](u32 group, u32(&words)[4]) {
          if constexpr (sizeof(T) == 2) {
            const T& line = gradient(group, lane / 8 % 2 * 8, lane / 16 * 8 + lane % 8);
            load_tiles_transposed(words, shared_address(&line));
          } else {
#pragma unroll
            for (u32 i = 0; i < 4; ++i) {
              words[i] =
                  __float_as_uint(gradient(group, lane / 4 + i % 2 * 8, lane % 4 + i / 2 * 4));
            }
          }
        },
        [&](u32 column, u32(&words)[4]) {
          if constexpr (sizeof(T) == 2) {
            load_tiles_transposed(words,
                                  shared_address(&feature(column + lane / 16 * 8, lane % 16)));
          } else {
#pragma unroll
            for (u32 i = 0; i < 4; ++i) {
              words[i] =
                  __float_as_uint(feature(column + lane / 4 + i / 2 * 8, lane % 4 + i % 2 * 4));
            }
          }
        });
  }

  const PairSums& p_;
  const u32 first_output_, first_input_;
  Tile tile_;
};

// The last tap whose pairs start at or before a position.
DEVICE u32 tap_at(const PairList& list, u32 position) {
  u32 low = 0, high = list.taps();
  while (high - low > 1) {
    const u32 middle = (low + high) / 2;
    (list.starts[middle] <= position ? low : high) = middle;
  }
  return low;
}

template <typename T, u32 kSide>
DEVICE void sum_pairs(const PairSums& p) {
  const PairList& list = p.list;
  const u32 across = ceil_div(static_cast<u32>(p.grad_weight.shape[2]), kSide);
  const u32 tiles = across * ceil_div(static_cast<u32>(p.grad_weight.shape[0]), kSide);
  const u32 length = list.share_length(), total = list.starts[list.taps()];
#pragma unroll 1
  for (u32 index = blockIdx.x; index < list.shares * tiles; index += gridDim.x) {
    const u32 share = index / tiles, place = index % tiles;
    if (u64{share} * length >= total) return;
    const u32 begin = share * length, end = min(begin + length, total);
#pragma unroll 1
    for (u32 tap = tap_at(list, begin); list.starts[tap] < end; ++tap) {
      const u32 own_begin = max(begin, list.starts[tap]), own_end = min(end, list.starts[tap + 1]);
      if (own_begin == own_end) continue;
      GradientTile<T, kSide> tile(p, place / across * kSide, place % across * kSide);
      tile.add_pairs(own_begin, own_end);
      tile.store(share + tap);
    }
  }
}
