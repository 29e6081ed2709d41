// The products of sampling/deform_product.cuh. The forward one blends each sample's corners in
// registers, so its columns never reach memory.
//
// A block owns 64 or 128 places by up to 128 columns of one group. An element has one writer, and
// is summed by ascending step whatever the tile.
#pragma once

#include "common/divisor.cuh"
#include "sampling/deform_product.cuh"

// The weights of a step are fetched two steps ahead.
FOR_HOST constexpr u32 kWeightSlots = 3;

struct TiledPlaces : PlaceProduct {
  View<2> source;   // Packed rows.
  View<4> out;      // Forward.
  View<3> columns;  // Backward: by image and place, tap, and padded channel.
  u32 tiles_down, tiles_across;
  Divisor offset_group_pieces;
};

// A lane's piece of one row of the source, or zeros for kNone.
DEVICE uint4 load_piece(const View<2>& source, uintptr_t of_first_row, u32 row) {
  assert(row == kNone || row < source.shape[0]);
  // Inside the condition, the address would take five instructions instead of one.
  const uintptr_t address = pinned(of_first_row + u64{row} * pinned<u32>(pitch_of(source)));
  return row == kNone ? uint4{} : __ldg(reinterpret_cast<const uint4*>(address));
}

// A *feed* has a lane's pieces of its two rows for one step. `take` moves it to the next step, and
// `load` then starts on the one after that. Past the last step, it loads nothing.
template <typename T>
class SampleFeed {
 public:
  DEVICE SampleFeed(const TiledPlaces& p, u32 group, u32 first_row) : p_(p), group_(group) {
#pragma unroll
    for (u32 i = 0; i < 2; ++i) rows_[i] = pinned(min(first_row + 8 * i, p.rows() - 1));
    find_piece();
    find_corners();
    load();
  }

  DEVICE void take() { blend(0), blend(1); }

  DEVICE void load() {
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      const u32 rows[kCorners] = {corners_[i].x, corners_[i].y, corners_[i].z, corners_[i].w};
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner)
        loaded_[i][corner] = load_piece(p_.source, of_first_row_, rows[corner]);
      weights_[i] = entry_ == kNone ? float4{} : __ldg(&p_.corners[entry_ + rows_[i]].weights);
    }
    if (++bundle_ == p_.bundles) bundle_ = 0, ++round_, find_piece();
    find_corners();
  }

  DEVICE uint4 piece(u32 i) const {
    return bit_cast<uint4>(narrow_vector(Format<T>{}, samples_[i]));
  }

 private:
  static constexpr u32 kWidth = kPiece / sizeof(T);

  DEVICE void find_piece() {
    const u32 of_group = p_.packed.tap_pieces;
    const u32 own = round_ * kStepPieces + p_.packed.piece_in_tap(lane_id() % kStepPieces);
    u32 piece = group_ * of_group + own;
    of_first_row_ = reinterpret_cast<uintptr_t>(p_.source.data) + piece * kPiece;
    p_.offset_group_pieces.take_from(piece);
    first_channel_ = own < of_group ? piece * p_.deformation.taps() : kNone;
  }

  DEVICE void find_corners() {
    const u32 tap = (bundle_ << p_.packed.bundle_shift) + p_.packed.tap_of(lane_id() % kStepPieces);
    const bool exists = first_channel_ != kNone && tap < p_.deformation.taps();
    entry_ = exists ? (first_channel_ + tap) * p_.rows() : kNone;
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      corners_[i] = {kNone, kNone, kNone, kNone};
      if (exists) corners_[i] = __ldg(&p_.corners[entry_ + rows_[i]].rows);
    }
  }

  DEVICE void blend(u32 i) {
    const float weights[kCorners] = {weights_[i].x, weights_[i].y, weights_[i].z, weights_[i].w};
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      const auto values = bit_cast<Vector<T, kWidth>>(loaded_[i][corner]);
#pragma unroll
      for (u32 k = 0; k < kWidth; ++k) {
        float& sum = samples_[i][k];
        sum = fmaf(weights[corner], widen(values.values[k]), corner == 0 ? 0.f : sum);
      }
    }
  }

  const TiledPlaces& p_;
  const u32 group_;
  u32 rows_[2];
  // These are two steps ahead of the pieces.
  u32 bundle_ = 0, round_ = 0;  // A round takes four pieces through all bundles.
  uintptr_t of_first_row_;      // This lane's piece, if it has one.
  u32 first_channel_;           // Of the mask, for that piece, or kNone.
  u32 entry_;                   // The first of the tap's corners, or kNone.
  uint4 corners_[2];
  // These are one step ahead.
  uint4 loaded_[2][kCorners];
  float4 weights_[2];
  float samples_[2][kWidth];
};

class GradientFeed {
 public:
  DEVICE GradientFeed(const TiledPlaces& p, u32 group, u32 first_row)
      : p_(p), group_(group), first_row_(first_row) {
    load();
  }

  DEVICE void take() { pieces_[0] = loaded_[0], pieces_[1] = loaded_[1]; }
  DEVICE uint4 piece(u32 i) const { return pieces_[i]; }

  DEVICE void load() {
    const uintptr_t of_first_row = reinterpret_cast<uintptr_t>(p_.source.data) +
                                   (group_ * p_.packed.tap_pieces + piece_) * kPiece;
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      const u32 row = min(first_row_ + 8 * i, p_.rows() - 1);
      loaded_[i] = load_piece(p_.source, of_first_row, piece_ < p_.packed.tap_pieces ? row : kNone);
    }
    piece_ += kStepPieces;
  }

 private:
  const TiledPlaces& p_;
  const u32 group_, first_row_;
  u32 piece_ = lane_id() % kStepPieces;
  uint4 loaded_[2], pieces_[2];
};

template <typename T, u32 kColumns, u32 kWarps>
class PlaceTile {
 public:
  DEVICE PlaceTile(const TiledPlaces& p, u32 group, u32 first_row, u32 first_column)
      : p_(p),
        group_(group),
        row_(first_row + warp_id() * kWarpRows + lane_id() / 4),
        first_column_(first_column) {}

  template <typename Feed>
  DEVICE void multiply() {
    const u32 steps = p_.steps();
    if (steps == 0) return;
    find_weights();
    fetch_weights(true, 0);
    Feed feed(p_, group_, row_);
    // Publishing waits for every load in flight, so the next ones start only after it.
    const auto ready_step = [&](u32 step, u32 free_slot) {
      feed.take();
      finish_copies<0>();
      Tile::publish_octets();
      feed.load();
      fetch_weights(step + 1 < steps, free_slot);
    };
    ready_step(0, 1);
    u32 slot = 0;
#pragma unroll 1
    for (u32 step = 0; step < steps; ++step) {
      const RowPieces<T> pieces(feed.piece(0), feed.piece(1));
      __syncthreads();
      tile_.add_step(pieces, slots()[slot],
                     [&] { ready_step(step + 1, slot == 0 ? kWeightSlots - 1 : slot - 1); });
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
  DEVICE void find_weights() {
    const PackedWeight& packed = p_.packed;
    const u32 first_octet = first_column_ / 8, own = thread_id() * kPiece;
    const u32 bytes = min(packed.octets - first_octet, Tile::kOctets) * u32{sizeof(Octet<T>)};
    const u64 octet = u64{group_ * p_.steps()} * packed.octets + first_octet;
    weights_ = reinterpret_cast<uintptr_t>(packed.pieces.data) + octet * sizeof(Octet<T>) + own;
    weight_bytes_ = bytes - min(own, bytes);
  }

  // Of each step in turn.
  DEVICE void fetch_weights(bool exists, u32 slot) {
    const SharedAddress to =
        pinned<u32>(shared_address(slots()) + slot * sizeof(Slot) + thread_id() * kPiece);
    const u32 bytes = pinned(exists ? weight_bytes_ : 0);
#pragma unroll
    for (u32 byte = 0; byte < sizeof(Slot); byte += kWarps * kLanes * kPiece) {
      if (byte < bytes) start_copy(to + byte, reinterpret_cast<const u8*>(weights_ + byte));
    }
    group_copies();
    weights_ = pinned(weights_ + u64{p_.packed.octets} * sizeof(Octet<T>));
  }

  const TiledPlaces& p_;
  const u32 group_, row_, first_column_;
  uintptr_t weights_;  // This thread's first piece of the next step to fetch.
  u32 weight_bytes_;   // Of a step, from there on.
  Tile tile_;
};

enum class Product { kOutput, kColumns };

template <Product kProduct, typename T, u32 kColumns, u32 kWarps>
DEVICE void multiply_places(const TiledPlaces& p) {
  const u32 across = p.tiles_across * p.channels.groups;
#pragma unroll 1
  for (u32 index = blockIdx.x; index < p.tiles_down * across; index += gridDim.x) {
    const u32 down = index / across, rest = index % across;
    PlaceTile<T, kColumns, kWarps> tile(p, rest / p.tiles_across, down * kWarps * kWarpRows,
                                        rest % p.tiles_across * kColumns);
    if constexpr (kProduct == Product::kOutput) {
      tile.template multiply<SampleFeed<T>>();
      tile.store_output();
    } else {
      tile.template multiply<GradientFeed>();
      tile.store_columns();
    }
  }
}
