// The products of sampling/deform_product.cuh. The forward one blends each sample's corners in
// registers, so its columns never reach memory.
//
// A block owns 64 or 128 places by up to 128 columns of one group. An element has one writer, and
// is summed by ascending step whatever the tile.
#pragma once

#include "sampling/deform_product.cuh"

// The weights of a step are fetched two steps ahead.
FOR_HOST constexpr u32 kWeightSlots = 3;

struct TiledPlaces : PlaceProduct {
  View<2> source;   // Packed rows.
  View<4> out;      // Forward.
  View<3> columns;  // Backward: by image and place, tap, and padded channel.
  u32 tiles_down, tiles_across;
};

// Fetches a lane's pieces of its two rows, step by step.
template <typename T>
class SampleFeed {
 public:
  DEVICE SampleFeed(const TiledPlaces& p, u32 group, u32 first_row) : p_(p), group_(group) {
#pragma unroll
    for (u32 i = 0; i < 2; ++i) rows_[i] = min(first_row + 8 * i, p.rows() - 1);
    find_piece();
  }

  DEVICE void fetch() {
    const u32 tap = (bundle_ << p_.packed.bundle_shift) + p_.packed.tap_of(lane_id() % kStepPieces);
    const bool exists = first_channel_ != kNone && tap < p_.taps();
    entry_ = exists ? (first_channel_ + tap) * p_.rows() : kNone;
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      uint4 rows = {exists ? rows_[i] : kNone, kNone, kNone, kNone};
      if (exists && p_.is_forward) rows = __ldg(&p_.corners[entry_ + rows_[i]].rows);
      loaded_[i][0] = load(rows.x), loaded_[i][1] = load(rows.y);
      loaded_[i][2] = load(rows.z), loaded_[i][3] = load(rows.w);
    }
    if (++bundle_ != p_.bundles) return;
    bundle_ = 0, ++round_;
    find_piece();
  }

  // Of the last fetch.
  DEVICE RowPieces<T> pieces() const {
    uint4 pieces[2] = {loaded_[0][0], loaded_[1][0]};
    if (p_.is_forward) pieces[0] = blended(0), pieces[1] = blended(1);
    return {pieces[0], pieces[1]};
  }

 private:
  static constexpr u32 kWidth = kPiece / sizeof(T);

  DEVICE void find_piece() {
    const u32 of_group = p_.packed.tap_pieces;
    const u32 own = round_ * kStepPieces + p_.packed.piece_in_tap(lane_id() % kStepPieces);
    const u32 piece = group_ * of_group + own;
    pieces_ = reinterpret_cast<uintptr_t>(p_.source.data) + piece * kPiece;
    first_channel_ = own < of_group ? 0 : kNone;
    if (own < of_group && p_.is_forward && p_.deformation.offset_groups > 1) {
      const u32 of_offset_group = p_.channels.groups * of_group / p_.deformation.offset_groups;
      first_channel_ = piece / of_offset_group * p_.taps();
    }
  }

  DEVICE uint4 load(u32 row) const {
    if (row == kNone) return {};
    assert(row < p_.source.shape[0]);
    return __ldg(reinterpret_cast<const uint4*>(pieces_ + u64{row} * pitch_of(p_.source)));
  }

  DEVICE uint4 blended(u32 i) const {
    const float4 own = entry_ == kNone ? float4{} : __ldg(&p_.corners[entry_ + rows_[i]].weights);
    const float weights[kCorners] = {own.x, own.y, own.z, own.w};
    float sums[kWidth];
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      const auto values = bit_cast<Vector<T, kWidth>>(loaded_[i][corner]);
#pragma unroll
      for (u32 k = 0; k < kWidth; ++k) {
        sums[k] = fmaf(weights[corner], widen(values.values[k]), corner == 0 ? 0.f : sums[k]);
      }
    }
    return bit_cast<uint4>(narrow_vector(Format<T>{}, sums));
  }

  const TiledPlaces& p_;
  const u32 group_;
  u32 rows_[2];
  u32 bundle_ = 0, round_ = 0;  // A round takes four pieces through all bundles.
  uintptr_t pieces_;            // This lane's piece of the first row, if it has one.
  u32 first_channel_;           // Of the mask, for that piece, or kNone.
  u32 entry_;                   // The first of the fetched tap's corners, or kNone.
  uint4 loaded_[2][kCorners];
};

template <typename T, u32 kColumns, u32 kWarps>
class PlaceTile {
 public:
  DEVICE PlaceTile(const TiledPlaces& p, u32 group, u32 first_row, u32 first_column)
      : p_(p),
        group_(group),
        row_(first_row + warp_id() * kWarpRows + lane_id() / 4),
        first_column_(first_column) {}

  DEVICE void multiply() {
    SampleFeed<T> feed(p_, group_, row_);
    const u32 steps = p_.steps();
    if (steps == 0) return;
    fetch_weights(0, 0);
    fetch_weights(1, 1);
    feed.fetch();
    u32 slot = 0;
#pragma unroll 1
    for (u32 step = 0; step < steps; ++step) {
      const RowPieces<T> pieces = feed.pieces();
      if (step + 1 < steps) feed.fetch();
      finish_copies<1>();
      Tile::publish_octets();
      __syncthreads();
      fetch_weights(step + 2, slot == 0 ? kWeightSlots - 1 : slot - 1);
      tile_.add_step(pieces, slots()[slot]);
      slot = slot == kWeightSlots - 1 ? 0 : slot + 1;
    }
    __syncthreads();
  }

  DEVICE void store_output() {
    const View<4>& out = p_.out;
    const Deformation& deformation = p_.deformation;
    u8* starts[2] = {};
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      const u32 row = row_ + 8 * i;
      if (row >= p_.rows()) continue;
      const OutputPlace place = deformation.place_in_turn(row % deformation.places());
      starts[i] = out.address(row / deformation.places(), 0, place.y, place.x);
    }
    const Format<T, kAnyAlignment> format;
    const u32 outputs = p_.channels.outputs, end = min(first_column_ + kColumns, outputs);
#pragma unroll 1
    for (u32 first = first_column_ + lane_id() % 4 * 4; first < end; first += kRunColumns) {
#pragma unroll
      for (u32 k = 0; k < 4; ++k) {
        if (first + k >= outputs) continue;
        const u32 channel = group_ * outputs + first + k;
        const float bias = p_.packed.affine[channel].y;
#pragma unroll
        for (u32 i = 0; i < 2; ++i) {
          if (starts[i] == nullptr) continue;
          format.store(starts[i] + channel * out.strides[1], format.narrow(sum(0, i, k) + bias));
        }
      }
      // Registers take no index that varies, so the next run moves to the front.
#pragma unroll
      for (u32 i = 8; i < 4 * Tile::kOctets; ++i)
        tile_.sums[i / 4 - 2][i % 4] = tile_.sums[i / 4][i % 4];
    }
  }

  DEVICE void store_columns() const {
    const u32 inputs = p_.channels.padded_inputs;
#pragma unroll
    for (u32 run = 0; run < kColumns / kRunColumns; ++run) {
      const u32 column = first_column_ + run * kRunColumns + lane_id() % 4 * 4;
      const u32 tap = column / inputs, channel = group_ * inputs + column % inputs;
#pragma unroll
      for (u32 i = 0; i < 2; ++i) {
        if (tap >= p_.columns.shape[1] || row_ + 8 * i >= p_.rows()) continue;
        const float sums[4] = {sum(run, i, 0), sum(run, i, 1), sum(run, i, 2), sum(run, i, 3)};
        store_vector(Format<T>{}, p_.columns.address(row_ + 8 * i, tap, channel),
                     narrow_vector(Format<T>{}, sums));
      }
    }
  }

 private:
  using Tile = RowTile<T, kColumns>;
  using Slot = Octet<T>[Tile::kOctets];

  DEVICE static Slot* slots() { return dynamic_shared<Slot>(); }

  // One of the four neighbouring columns that this lane has in a run.
  DEVICE float sum(u32 run, u32 row, u32 k) const {
    return tile_.sums[2 * run + k / 2][2 * row + k % 2];
  }

  // An octet past the last one is never stored, so it is not copied.
  DEVICE void fetch_weights(u32 step, u32 slot) const {
    const PackedWeight& packed = p_.packed;
    const u32 first_octet = first_column_ / 8, own = thread_id() * kPiece;
    const u32 bytes = step < p_.steps()
                          ? min(packed.octets - first_octet, Tile::kOctets) * u32{sizeof(Octet<T>)}
                          : 0;
    const u64 octet = u64{group_ * p_.steps() + step} * packed.octets + first_octet;
    const uintptr_t from =
        reinterpret_cast<uintptr_t>(packed.pieces.data) + octet * sizeof(Octet<T>) + own;
    const SharedAddress to = shared_address(slots()) + slot * sizeof(Slot) + own;
#pragma unroll
    for (u32 byte = 0; byte < sizeof(Slot); byte += kWarps * kLanes * kPiece) {
      if (byte + own < bytes) start_copy(to + byte, reinterpret_cast<const u8*>(from + byte));
    }
    group_copies();
  }

  const TiledPlaces& p_;
  const u32 group_, row_, first_column_;
  Tile tile_;
};

template <typename T, u32 kColumns, u32 kWarps>
DEVICE void multiply_places(const TiledPlaces& p) {
  const u32 across = p.tiles_across * p.channels.groups;
#pragma unroll 1
  for (u32 index = blockIdx.x; index < p.tiles_down * across; index += gridDim.x) {
    const u32 down = index / across, rest = index % across;
    PlaceTile<T, kColumns, kWarps> tile(p, rest / p.tiles_across, down * kWarps * kWarpRows,
                                        rest % p.tiles_across * kColumns);
    tile.multiply();
    p.is_forward ? tile.store_output() : tile.store_columns();
  }
}
