// Sparse convolution as one matrix product, whose rows are gathered on the way in.
//
// A block owns 128 output rows, taken in the table's order, by up to 128 output channels. Its depth
// is every input channel of every tap that one of those rows has. Each group of 16 rows skips the
// taps that it lacks, and other missing links are read as zeros. So an element has one writer and
// is summed by ascending tap and channel, whatever the order and the size of the tile.
//
// The features of a link are read once for each tile of channels, and a tap's weights once for each
// block that uses them. Both mostly come from the L2 cache.
#pragma once

#include "common/warp_tile.cuh"
#include "sparse/conv.cuh"

constexpr u32 kConvThreads = 128;
FOR_HOST constexpr u32 kTileRows = 128;
// A stage has two slabs for each of the tile's rows, and then for each of its columns.
FOR_HOST constexpr u32 kLineBytes = 2 * kSlabBytes;
constexpr u32 kMostColumns = 128;
constexpr u32 kConvWarps = kConvThreads / kLanes;
constexpr u32 kLinePieces = kLineBytes / kPiece;
constexpr u32 kLinesAtOnce = kConvThreads / kLinePieces;
constexpr u32 kThreadLines = kTileRows / kLinesAtOnce;
// The links of this many taps are in shared memory at once. With two stages, they fit 48 KiB.
constexpr u32 kTapsAtOnce = 27;

struct TiledConvolution : Convolution {
  u32 stages;
  bool stores_pieces;  // Whether the rows of `out` and `residual` are whole, aligned pieces.
};

struct ConvShared {
  // A thread loads the links of its four lines at once. The padding spreads taps over the banks.
  Vector<u32, kThreadLines> links[kTapsAtOnce][kLinesAtOnce + 1];
  u32 rows[kTileRows];  // Or kNone.
  float scale[kMostColumns], bias[kMostColumns];
  bool is_broken[kTileRows];
  // Each warp loads the links of two groups, and notes which of them have each tap.
  u8 groups_by_warp[kTapsAtOnce][kConvWarps];
  u8 groups_of_tap[kTapsAtOnce];
  Vector<u8, 2> groups_of_slabs[kMostStages];
};

DEVICE ConvShared& conv_shared() {
  __shared__ ConvShared shared;
  return shared;
}

// Where a piece of a line lies in its stage. The same piece of eight lines covers all banks.
DEVICE u32 offset_in_stage(u32 line, u32 piece) {
  return line * kLineBytes + (piece ^ line / 2 % kLinePieces) * kPiece;
}

template <typename T, u32 kColumns>
class ConvTile {
 public:
  DEVICE ConvTile(const TiledConvolution& p, ConvShared& shared, u32 first_position,
                  u32 first_column)
      : p_(p), shared_(shared), first_column_(first_column) {
    const u32 position = first_position + thread_id();
    const bool exists = position < p.links.rows();
    shared.rows[thread_id()] = exists ? p.order.row_at(position) : kNone;
    shared.is_broken[thread_id()] = false;
    // A row that is not placed has no other writer.
    if (exists && !p.order.check_placed(position)) spoil(position);
    if (thread_id() < columns()) {
      p.find_affine(first_column + thread_id(), shared.scale[thread_id()],
                    shared.bias[thread_id()]);
    }
    __syncwarp();
  }

  DEVICE void add_taps(u32 first_tap) {
    const u32 present = load_links(first_tap);
    if (columns() == 0) return;
    const u32 tap_bytes = ceil_div(row_bytes(), kSlabBytes) * kSlabBytes;
    // The taps' channels follow each other, and this thread copies one piece of every line.
    u32 taps_left = present, byte = own_piece() * kPiece;
    const Places places = find_places();
    run_pipeline(
        p_.stages, ceil_div(u64{tap_bytes} * __popc(present), u64{kLineBytes}),
        [&](u32 stage) {
#pragma unroll
          for (u32 slab = 0; slab < 2; ++slab) {
            if (byte < tap_bytes) continue;
            byte -= tap_bytes;
            taps_left &= taps_left - 1;
          }
          const u32 tap = first_lane(taps_left);
          if (thread_id() < kLinePieces && thread_id() % 2 == 0) {
            shared_.groups_of_slabs[stage].values[thread_id() / 2] =
                taps_left == 0 ? 0 : shared_.groups_of_tap[tap];
          }
          if (taps_left != 0) fill(places, stage, first_tap, tap, byte);
          byte += kLineBytes;
        },
        [&](u32 stage) {
          const Vector<u8, 2> groups = shared_.groups_of_slabs[stage];
#pragma unroll
          for (u32 slab = 0; slab < 2; ++slab) {
            add_slab(places, stage, slab, groups.values[slab] >> warp_row() * kWarpGroups);
          }
        });
  }

  // Each warp passes its sums through shared memory, so that it writes whole runs of a row.
  DEVICE void store() const {
    constexpr u32 kPitch = kWarpColumns + 8, kRowPieces = kWarpColumns / kWidth;
    static_assert(kConvWarps * kGroupRows * kPitch * sizeof(float) <= kFewestStages * kStageBytes);
    float* const sums = dynamic_shared<float>() + warp_id() * kGroupRows * kPitch;
#pragma unroll 1
    for (u32 group = 0; group < kWarpGroups; ++group) {
      __syncwarp();
      tile_.for_each_pair(group, [&](u32 row, u32 column, float2 pair) {
        *reinterpret_cast<float2*>(sums + row * kPitch + column) = pair;
      });
      __syncwarp();
#pragma unroll 1
      for (u32 piece = lane_id(); piece < kGroupRows * kRowPieces; piece += kLanes) {
        const u32 row = piece / kRowPieces, column = piece % kRowPieces * kWidth;
        store_piece(sums + row * kPitch + column, first_line_of(group) + row,
                    warp_column() + column);
      }
    }
  }

 private:
  static constexpr u32 kWidth = kPiece / sizeof(T);
  static constexpr u32 kStageBytes = (kTileRows + kColumns) * kLineBytes;
  static constexpr u32 kWarpsAcross = kColumns > 64 ? 2 : 1, kWarpsDown = kConvWarps / kWarpsAcross;
  static constexpr u32 kWeightLines = (kColumns + kLinesAtOnce - 1) / kLinesAtOnce;
  static constexpr u32 kWarpColumns = kColumns / kWarpsAcross;
  static constexpr u32 kWarpGroups = kTileRows / kGroupRows / kWarpsDown;

  DEVICE u32 columns() const {
    return min(static_cast<u32>(p_.out.shape[1]) - first_column_, kColumns);
  }
  DEVICE u32 row_bytes() const { return p_.features.shape[1] * sizeof(T); }
  DEVICE static u32 own_piece() { return thread_id() % kLinePieces; }
  DEVICE static u32 warp_column() { return warp_id() % kWarpsAcross * kWarpColumns; }
  DEVICE static u32 warp_row() { return warp_id() / kWarpsAcross; }
  // Warps take the groups in turn. Neighbouring groups have similar taps, so the work is even.
  DEVICE static u32 first_line_of(u32 group) {
    return (group * kWarpsDown + warp_row()) * kGroupRows;
  }
  // In a set of groups, each warp's bits lie side by side.
  DEVICE static u32 bit_of_line(u32 line) {
    const u32 group = line / kGroupRows;
    return 1 << (group % kWarpsDown * kWarpGroups + group / kWarpsDown);
  }

  // This thread's addresses for the first stage and tap. Lines that are 16 apart have their pieces
  // in the same places, so the others are at fixed distances from these.
  struct Places {
    SharedAddress copy, a[2], b[2];
    const u8* weights[kWeightLines];
  };

  DEVICE Places find_places() const {
    const SharedAddress start = shared_address(dynamic_shared<u8>());
    const u32 lane = lane_id(), first_line = thread_id() / kLinePieces;
    Places places = {pinned(start + offset_in_stage(first_line, own_piece()))};
#pragma unroll
    for (u32 slab = 0; slab < 2; ++slab) {
      const u32 a_line = first_line_of(0) + lane % 16;
      const u32 b_line = kTileRows + warp_column() + lane / 16 * 8 + lane % 8;
      places.a[slab] = pinned(start + offset_in_stage(a_line, 2 * slab + lane / 16));
      places.b[slab] = pinned(start + offset_in_stage(b_line, 2 * slab + lane / 8 % 2));
    }
#pragma unroll
    for (u32 i = 0; i < kWeightLines; ++i) {
      // A column past the last one is never stored, so it may repeat that one.
      const u32 column = first_column_ + min(first_line + i * kLinesAtOnce, columns() - 1);
      places.weights[i] = pinned(p_.weight.data + column * p_.weight.strides[0]);
    }
    return places;
  }

  DEVICE void spoil(u32 row) const {
#pragma unroll 1
    for (u32 column = 0; column < columns(); ++column) {
      p_.out.set_real<kInlineNone>(NAN, row, first_column_ + column);
    }
  }

  // A warp loads the links of 32 rows, with a lane for each tap. Returns a bit for each tap that
  // some row of the tile has.
  DEVICE u32 load_links(u32 first_tap) {
    constexpr u32 kInFlight = 8;
    const bool has_tap = lane_id() < min(p_.links.taps() - first_tap, kTapsAtOnce);
    u32 groups = 0;
    if (has_tap) {
#pragma unroll 1
      for (u32 first = warp_id() * kLanes; first < (warp_id() + 1) * kLanes; first += kInFlight) {
        u32 links[kInFlight];
#pragma unroll
        for (u32 i = 0; i < kInFlight; ++i) {
          const u32 row = shared_.rows[first + i];
          links[i] = row == kNone ? kNone : p_.links.unchecked(row, first_tap + lane_id());
        }
#pragma unroll
        for (u32 i = 0; i < kInFlight; ++i) {
          const u32 link = p_.links.checked(links[i], shared_.is_broken[first + i]);
          shared_.links[lane_id()][first % kLinesAtOnce + i].values[first / kLinesAtOnce] = link;
          if (link != kNone) groups |= bit_of_line(first);
        }
      }
      shared_.groups_by_warp[lane_id()][warp_id()] = groups;
    }
    __syncthreads();
    if (has_tap) {
#pragma unroll
      for (const u8 of_warp : shared_.groups_by_warp[lane_id()]) groups |= of_warp;
      if (warp_id() == 0) shared_.groups_of_tap[lane_id()] = groups;
    }
    __syncthreads();
    return lanes_where(groups != 0);
  }

  DEVICE void fill(const Places& places, u32 stage, u32 first_tap, u32 tap, u32 byte) const {
    const bool is_inside = byte < row_bytes();
    const u32 offset = is_inside ? byte : 0, first_line = thread_id() / kLinePieces;
    const SharedAddress to = places.copy + stage * kStageBytes;
    const auto links = shared_.links[tap][first_line];
    const u64 in_weights = u64{p_.weight_tap(first_tap + tap)} * pitch_of(p_.weight, 1) + offset;
#pragma unroll
    for (u32 i = 0; i < kWeightLines; ++i) {
      if (kColumns < kLinesAtOnce && first_line >= kColumns) break;
      start_copy(to + (kTileRows + i * kLinesAtOnce) * kLineBytes, places.weights[i] + in_weights,
                 is_inside ? kPiece : 0);
    }
    const u8* const features = pinned(p_.features.data + offset);
#pragma unroll
    for (u32 i = 0; i < kThreadLines; ++i) {
      const bool exists = is_inside && links.values[i] != kNone;
      const u32 link = exists ? links.values[i] : 0;
      start_copy(to + i * kLinesAtOnce * kLineBytes,
                 features + u64{link} * pitch_of(p_.features, 0), exists ? kPiece : 0);
    }
  }

  DEVICE void add_slab(const Places& places, u32 stage, u32 slab, u32 groups) {
    if (has_tensor_cores<T>()) {
      const SharedAddress a = places.a[slab] + stage * kStageBytes,
                          b = places.b[slab] + stage * kStageBytes;
      tile_.add_on_tensor_cores(
          groups,
          [&](u32 group, u32(&words)[4]) {
            load_tiles(words, a + group * kWarpsDown * kGroupRows * kLineBytes);
          },
          [&](u32 column, u32(&words)[4]) { load_tiles(words, b + column * kLineBytes); });
    } else if (groups % (1 << kWarpGroups) != 0) {
      const auto at = [&](u32 first_line, u32 line, u32 depth) {
        const u8* lines = dynamic_shared<u8>() + stage * kStageBytes + first_line * kLineBytes;
        const u8* piece = lines + offset_in_stage(line, 2 * slab + depth / kWidth);
        return reinterpret_cast<const T*>(piece)[depth % kWidth];
      };
      tile_.add_plainly(
          groups,
          [&](u32 group, u32 row, u32 depth) { return at(first_line_of(group), row, depth); },
          [&](u32 column, u32 depth) { return at(kTileRows + warp_column(), column, depth); });
    }
  }

  DEVICE void store_piece(const float* sums, u32 line, u32 column) const {
    const u32 row = shared_.rows[line], channel = first_column_ + column;
    if (row == kNone || column >= columns()) return;
    const auto finished = [&](u32 i, float residual) {
      const float value = fmaf(sums[i], shared_.scale[column + i], shared_.bias[column + i]);
      return shared_.is_broken[line] ? NAN : p_.activated(value + residual);
    };
    if (p_.stores_pieces) {
      const Format<T> format;
      BitsVector<Format<T>, kWidth> residual = {};
      if (p_.residual.present())
        residual = load_vector<kWidth>(format, p_.residual.address(row, channel));
      float values[kWidth];
#pragma unroll
      for (u32 i = 0; i < kWidth; ++i) values[i] = finished(i, format.widen(residual.values[i]));
      return store_vector(format, p_.out.address(row, channel), narrow_vector(format, values));
    }
    const Format<T, kAnyAlignment> format;
#pragma unroll 1
    for (u32 i = 0; i < min(columns() - column, kWidth); ++i) {
      const auto residual =
          p_.residual.present() ? format.load(p_.residual.address(row, channel + i)) : 0;
      format.store(p_.out.address(row, channel + i),
                   format.narrow(finished(i, format.widen(residual))));
    }
  }

  const TiledConvolution& p_;
  ConvShared& shared_;
  const u32 first_column_;
  WarpTile<T, kWarpGroups, kWarpColumns> tile_;
};

template <typename T, u32 kColumns>
DEVICE void convolve(const TiledConvolution& p) {
  ConvShared& shared = conv_shared();
  // The links are checked even if there is no output channel.
  const u32 across = max(ceil_div(static_cast<u32>(p.out.shape[1]), kColumns), 1u);
  const u32 down = ceil_div(p.links.rows(), kTileRows);
#pragma unroll 1
  for (u32 index = blockIdx.x; index < across * down; index += gridDim.x) {
    ConvTile<T, kColumns> tile(p, shared, index / across * kTileRows, index % across * kColumns);
#pragma unroll 1
    for (u32 tap = 0; tap < p.links.taps(); tap += kTapsAtOnce) tile.add_taps(tap);
    tile.store();
    __syncthreads();
  }
}
