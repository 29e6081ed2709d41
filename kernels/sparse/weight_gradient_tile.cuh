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

  // Adds the part of a tap's pairs that falls to one of its shares.
  DEVICE void add_pairs(u32 tap, u32 share, u32 shares) {
    const u32 begin = p_.list.starts[tap] + share * kStagePairs, end = p_.list.starts[tap + 1];
    if (begin >= end) return;
    const u32 step = shares * kStagePairs;
    u32 position = begin + own_line();
    const auto next_pair = [&] {
      return position < end ? p_.list.pairs[position] : make_uint2(kNone, kNone);
    };
    // Loaded a step early, since the copies' addresses depend on it.
    uint2 pair = next_pair();
    const SharedAddress first_stage = pinned(shared_address(&stage_at(0)));
    const Source gradients(p_.grad_out, first_output_), features(p_.features, first_input_);
    const u32 to = pinned(first_stage + (own_line() * kPitch + own_channel()) * u32{sizeof(T)});
    // For 16-bit types: this lane's line and column in a fragment of each operand.
    const u32 lane = lane_id();
    const u32 a = (lane / 16 * 8 + lane % 8) * kPitch + warp_row() + lane / 8 % 2 * 8;
    const u32 b = (kStagePairs + lane % 16) * kPitch + warp_column() + lane / 16 * 8;
    const SharedAddress fragments[2] = {pinned(first_stage + 2 * a), pinned(first_stage + 2 * b)};
    run_pipeline(
        p_.stages, ceil_div(end - begin, step),
        [&](u32 stage) {
          gradients.copy_line(to + stage * sizeof(Stage), pair.x);
          features.copy_line(to + stage * sizeof(Stage) + sizeof(Stage::gradients), pair.y);
          position += step;
          pair = next_pair();
        },
        [&](u32 stage) {
          // Two slabs of split floats at once would not fit the registers.
          constexpr u32 kSlabsAtOnce = sizeof(T) == 2 ? 2 : 1;
#pragma unroll kSlabsAtOnce
          for (u32 slab = 0; slab < 2; ++slab) add_slab(fragments, stage, slab * Tile::kSlabDepth);
        });
  }

  DEVICE void store(u32 share) const {
    tile_.for_each_pair([&](u32 row, u32 column, float2 sums) {
      const u32 output = first_output_ + warp_row() + row;
      const u32 input = first_input_ + warp_column() + column;
      if (output < p_.outputs && input < p_.inputs) p_.partial_sum(share, output, input) = sums;
    });
  }

 private:
  static constexpr u32 kHalf = kSide / 2, kGroups = kHalf / kGroupRows;
  using Tile = WarpTile<T, kGroups, kHalf>;
  static constexpr u32 kWidth = kPiece / sizeof(T);
  static constexpr u32 kStagePairs = 2 * Tile::kSlabDepth, kLineThreads = kSumThreads / kStagePairs;

  static constexpr u32 kPitch = kSide + kLinePadding;

  struct alignas(kPiece) Stage {
    T gradients[kStagePairs][kPitch], features[kStagePairs][kPitch];
  };

  // One operand, as this thread copies it: from its first channel on, in steps of a line's threads.
  class Source {
   public:
    DEVICE Source(const View<2>& view, u32 first_channel) : pitch_(pitch_of(view)) {
      const u32 own = min(first_channel + own_channel(), static_cast<u32>(view.shape[1]));
      channels_ = pinned(static_cast<u32>(view.shape[1]) - own);
      data_ = pinned(view.data + (channels_ == 0 ? 0 : own) * sizeof(T));
    }

    // A channel past the last one is never stored, so it is not copied.
    DEVICE void copy_line(SharedAddress to, u32 row) const {
      const u8* const from = data_ + u64{row == kNone ? 0 : row} * pitch_;
#pragma unroll
      for (u32 step = 0; step < kSide; step += kLineThreads * kWidth) {
        if (step >= channels_) break;
        start_copy(to + step * sizeof(T), from + step * sizeof(T), row == kNone ? 0 : kPiece);
      }
    }

   private:
    const u8* data_;
    u32 pitch_, channels_;
  };

  DEVICE static Stage& stage_at(u32 stage) { return dynamic_shared<Stage>()[stage]; }
  DEVICE static u32 own_line() { return thread_id() / kLineThreads; }
  DEVICE static u32 own_channel() { return thread_id() % kLineThreads * kWidth; }
  DEVICE static u32 warp_row() { return warp_id() / 2 * kHalf; }
  DEVICE static u32 warp_column() { return warp_id() % 2 * kHalf; }

  // Both operands lie with the depth down their lines. Only 16-bit elements can be loaded
  // transposed, so floats are loaded one by one.
  DEVICE void add_slab(const SharedAddress (&fragments)[2], u32 stage, u32 first_pair) {
    const auto gradient = [&](u32 group, u32 row, u32 depth) {
      return stage_at(stage).gradients[first_pair + depth][warp_row() + group * kGroupRows + row];
    };
    const auto feature = [&](u32 column, u32 depth) {
      return stage_at(stage).features[first_pair + depth][warp_column() + column];
    };
    if (!has_tensor_cores<T>()) return tile_.add_plainly(gradient, feature);

    if constexpr (sizeof(T) == 2) {
      const u32 slab = stage * sizeof(Stage) + first_pair * kPitch * sizeof(T);
      const auto load = [&](u32 operand, u32 channel, u32(&words)[4]) {
        load_tiles_transposed(words, fragments[operand] + slab + channel * sizeof(T));
      };
      tile_.add_on_tensor_cores(
          [&](u32 group, u32(&words)[4]) { load(0, group * kGroupRows, words); },
          [&](u32 column, u32(&words)[4]) { load(1, column, words); });
    } else {
      const u32 across = lane_id() / 4, down = lane_id() % 4;
      tile_.add_on_tensor_cores(
          [&](u32 group, u32(&words)[4]) {
#pragma unroll
            for (u32 i = 0; i < 4; ++i) {
              words[i] = __float_as_uint(gradient(group, across + i % 2 * 8, down + i / 2 * 4));
            }
          },
          [&](u32 column, u32(&words)[4]) {
#pragma unroll
            for (u32 i = 0; i < 4; ++i) {
              words[i] = __float_as_uint(feature(column + across + i / 2 * 8, down + i % 2 * 4));
            }
          });
    }
  }

  const PairSums& p_;
  const u32 first_output_, first_input_;
  Tile tile_;
};

// By a whole warp. The tap that has a share, or the number of taps for one that is left over.
DEVICE u32 tap_of(const PairList& list, u32 share, u32 longest) {
  u32 tap = 0, step = 1;
  while (step * kLanes <= list.taps()) step *= kLanes;
  for (; step != 0; step /= kLanes) {
    const u32 tried = tap + lane_id() * step;
    const bool has_begun = tried <= list.taps() && list.first_share(tried, longest) <= share;
    tap += (__popc(lanes_where(has_begun)) - 1) * step;
  }
  return tap;
}

template <typename T, u32 kSide>
DEVICE void sum_pairs(const PairSums& p) {
  const PairList& list = p.list;
  const u32 across = ceil_div(p.inputs, kSide);
  const u32 tiles = across * ceil_div(p.outputs, kSide);
  const u32 longest = list.longest_share();
#pragma unroll 1
  for (u32 index = blockIdx.x; index < list.shares * tiles; index += gridDim.x) {
    const u32 share = index / tiles, place = index % tiles, tap = tap_of(list, share, longest);
    if (tap == list.taps()) return;
    const u32 first = list.first_share(tap, longest);
    GradientTile<T, kSide> tile(p, place / across * kSide, place % across * kSide);
    tile.add_pairs(tap, share - first, list.first_share(tap + 1, longest) - first);
    tile.store(share);
  }
}
