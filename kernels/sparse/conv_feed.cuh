// Fetches the operands of a convolution's product, step by step: a lane's pieces of the features to
// its registers, and the weights to shared memory.
#pragma once

#include "sparse/packed_weight.cuh"

// The links of this many taps are in shared memory at once. It is a whole number of bundles.
constexpr u32 kTapsAtOnce = 28;
// Those of the two rows that a lane has. The padding spreads a warp's lanes over the banks.
using LaneLinks = Vector<u32, 2>[kTapsAtOnce + 1];

// In a set of bundles, each has the bit of its first tap, counted from `first_tap`.
struct Bundles {
  u32 first_tap, of_block, of_warp;
};

// The position of the set bit that has `rank` others below it.
DEVICE u32 bit_of_rank(u32 bits, u32 rank) {
  u32 position = 0;
#pragma unroll
  for (u32 half = kLanes / 2; half != 0; half /= 2) {
    if (static_cast<u32>(__popc(bits & ((1u << (position + half)) - 1))) <= rank) position += half;
  }
  return position;
}

// Steps are numbered through the block's bundles. The lanes plan 32 of them at a time, which leaves
// each fetch few instructions and no branch.
template <typename T, u32 kOctets, u32 kThreads>
class ConvFeed {
 public:
  DEVICE ConvFeed(const PackedConvolution& p, u32 first_octet, const LaneLinks& links,
                  Bundles bundles)
      : p_(p), bundles_(bundles) {
    const PackedWeight& packed = p.packed;
    steps_ = __popc(bundles.of_block) * packed.bundle_steps;
    const u32 piece = packed.piece_in_tap(lane_id() % kStepPieces);
    links_ = pinned(shared_address(links + packed.tap_of(lane_id() % kStepPieces)));
    features_ = pinned(reinterpret_cast<uintptr_t>(p.features.data) + piece * kPiece);
    pitch_ = pinned(pitch_of(p.features));
    bytes_left_ = pinned((packed.tap_pieces - min(piece, packed.tap_pieces)) * kPiece);
    const u64 first_piece = u64{first_octet} * (sizeof(Octet<T>) / kPiece) + thread_id();
    weights_ = pinned(reinterpret_cast<const u8*>(packed.pieces.data + first_piece));
    // An octet past the last one is never stored, so it is not copied.
    weight_bytes_ = min(packed.octets - first_octet, kOctets) * sizeof(Octet<T>);
  }

  DEVICE u32 steps() const { return steps_; }

  // Returns a bit for each step from `first` on in which this warp has a part.
  DEVICE u32 plan(u32 first) {
    const PackedWeight& packed = p_.packed;
    const u32 step = min(first + lane_id(), steps_ - 1), in_bundle = step % packed.bundle_steps;
    const u32 tap = bit_of_rank(bundles_.of_block, step / packed.bundle_steps);
    const bool is_own = first + lane_id() < steps_ && (bundles_.of_warp >> tap & 1);
    const u32 bundle = (bundles_.first_tap + tap) >> packed.bundle_shift;
    planned_octet_ = (bundle * packed.bundle_steps + in_bundle) * packed.octets;
    planned_place_ = is_own ? in_bundle * kStepBytes + tap : kNone - kStepBytes + 1;
    return lanes_where(is_own);
  }

  // One of the planned steps. `to` is where this thread's first piece of the weights goes.
  DEVICE void fetch(u32 step, uint4 (&pieces)[2], SharedAddress to) const {
    const u32 place = from_lane(planned_place_, step), tap = place % kStepBytes, byte = place - tap;
    const auto links = static_cast<const Vector<u32, 2>*>(__cvta_shared_to_generic(links_))[tap];
    // A number, since it is no address unless the piece exists.
    const uintptr_t features = pinned(features_ + byte);
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      pieces[i] = {};
      if (byte >= bytes_left_ || !p_.links.is_row(links.values[i])) continue;
      pieces[i] = __ldg(reinterpret_cast<const uint4*>(features + u64{links.values[i]} * pitch_));
    }
    const u8* const weights = weights_ + u64{from_lane(planned_octet_, step)} * sizeof(Octet<T>);
#pragma unroll
    for (u32 byte = 0; byte < kOctets * sizeof(Octet<T>); byte += kThreads * kPiece) {
      if (byte + thread_id() * kPiece < weight_bytes_) start_copy(to + byte, weights + byte);
    }
  }

 private:
  static constexpr u32 kStepBytes = kStepPieces * kPiece;

  const PackedConvolution& p_;
  const Bundles bundles_;
  u32 steps_;
  SharedAddress links_;
  uintptr_t features_;
  u32 pitch_;
  const u8* weights_;
  u32 bytes_left_;  // In a row of the features, from this lane's first piece on.
  u32 weight_bytes_;
  // This lane's step: its first octet, and the sum of its first byte in a row and its tap.
  u32 planned_octet_, planned_place_;
};
