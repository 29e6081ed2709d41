// Sparse convolution as one matrix product, whose rows are gathered straight into registers.
//
// A block owns up to 128 output rows, taken in the table's order, by up to 128 output channels. Its
// depth is every input channel of every tap that one of those rows has. A warp skips the taps that
// its own rows lack, and other missing links are read as zeros. So an element has one writer and is
// summed by ascending tap and channel, whatever the order and the size of the tile.
//
// The features of a link are read once for each tile of channels. A tap's weights are read once for
// each block that uses them, into shared memory. Both mostly come from the L2 cache.
#pragma once

#include "sparse/conv_feed.cuh"

// While this many steps are multiplied, as many more are fetched. Each has a slot for its weights.
constexpr u32 kStepsAtOnce = 2;
FOR_HOST constexpr u32 kSlots = 2 * kStepsAtOnce;

struct TiledConvolution : PackedConvolution {
  u32 tiles_down, tiles_across;
  bool stores_vectors;  // Whether the rows of `out` and `residual` are aligned runs of fours.
};

struct WarpShared {
  LaneLinks links[kWarpRows / 2];
  u32 bundles;  // Those that some row has.
};
FOR_HOST constexpr u32 kWarpSharedBytes = 1864;
static_assert(sizeof(WarpShared) == kWarpSharedBytes);

template <typename T, u32 kColumns, u32 kWarps>
class ConvTile {
 public:
  // A warp's first lanes look for the row at each of its positions. The others check that the rows
  // of the same numbers are placed, since a row that is not has no other writer.
  DEVICE ConvTile(const TiledConvolution& p, u32 first_position, u32 first_column)
      : p_(p),
        first_column_(first_column),
        number_(first_position + warp_id() * kWarpRows + lane_id() % kWarpRows),
        claimed_(number_ < p.links.rows() ? p.order.claimed(number_, lane_id() / kWarpRows)
                                          : kNone),
        claimed_back_(p.order.claimed_back(claimed_, lane_id() / kWarpRows)) {}

  DEVICE void add_taps(u32 first_tap) {
    const u32 own = load_links(first_tap);
    if (lane_id() == 0) shared().warps[warp_id()].bundles = own;
    __syncthreads();
    u32 of_block = 0, of_warpgroup = 0;
#pragma unroll
    for (u32 warp = 0; warp < kWarps; ++warp) {
      of_block |= shared().warps[warp].bundles;
      if (warp / kWarpgroup == warp_id() / kWarpgroup) of_warpgroup |= shared().warps[warp].bundles;
    }
    // The vote shows the compiler that all lanes agree.
    of_block = lanes_where(columns() != 0 && (of_block >> lane_id() & 1));
    multiply({first_tap, of_block, has_warpgroup_products() ? of_warpgroup : own});
    __syncthreads();
  }

  DEVICE void store() {
    const bool is_placed = claimed_back_ == number_;
    if (lane_id() >= kWarpRows && number_ < p_.links.rows() && !is_placed) spoil(number_);
    u32 rows[2];
    bool is_broken[2];
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      rows[i] = from_lane(is_placed ? claimed_ : kNone, lane_id() / 4 * 2 + i);
      is_broken[i] = broken_rows_ >> (lane_id() / 4 * 2 + i) & 1;
    }
    if (p_.stores_vectors && broken_rows_ == 0) return store_vectors(rows);
#pragma unroll 1
    for (u32 run = 0; run * kRunColumns < columns(); ++run) {
#pragma unroll
      for (u32 i = 0; i < 8; ++i) {
        const u32 row = rows[i / 4], channel = own_channel(run) + i % 4;
        if (row == kNone || channel >= p_.out.shape[1]) continue;
        const float residual = p_.residual.present()
                                   ? p_.residual.template get_real<float, kInlineNone>(row, channel)
                                   : 0;
        const float value =
            finished(sum_in_run(0, i / 4, i % 4), p_.packed.affine[channel], residual);
        p_.out.template set_real<kInlineNone>(is_broken[i / 4] ? NAN : value, row, channel);
      }
      // Registers take no index that varies, so the next run moves to the front.
#pragma unroll
      for (u32 i = 8; i < 4 * Tile::kOctets; ++i)
        tile_.sums[i / 4 - 2][i % 4] = tile_.sums[i / 4][i % 4];
    }
  }

 private:
  using Tile = RowTile<T, kColumns>;
  using Slot = Octet<T>[Tile::kOctets];

  struct Shared {
    Slot slots[kSlots];
    WarpShared warps[kWarps];
  };

  DEVICE static Shared& shared() { return *dynamic_shared<Shared>(); }

  DEVICE u32 columns() const {
    return min(static_cast<u32>(p_.out.shape[1]) - first_column_, kColumns);
  }

  // Returns the bundles that some row of the warp has.
  DEVICE u32 load_links(u32 first_tap) {
    auto& links = shared().warps[warp_id()].links;
    const bool has_tap = lane_id() < kTapsAtOnce;
    // A position without a row is never stored, so it may take the links of any.
    const u32 row = min(claimed_, p_.links.rows() - 1);
    u32 rows_needed = 0;
    p_.links.template load<kWarpRows>(row, has_tap ? first_tap + lane_id() : kNone,
                                      [&](u32 i, u32 link) {
                                        if (has_tap) links[i / 2][lane_id()].values[i % 2] = link;
                                        rows_needed = max(rows_needed, link + 1);
                                      });
    if (lanes_where(rows_needed > p_.links.input_rows) != 0) {
      p_.links.stray.raise();
#pragma unroll 1
      for (u32 i = 0; i < kWarpRows; ++i) {
        const bool is_stray = has_tap && p_.links.is_stray(links[i / 2][lane_id()].values[i % 2]);
        if (lanes_where(is_stray) != 0) broken_rows_ |= 1 << i;
      }
    }
    u32 taps = lanes_where(rows_needed != 0);
    if (p_.packed.bundle_shift >= 1) taps = (taps | taps >> 1) & 0x55555555;
    if (p_.packed.bundle_shift == 2) taps = (taps | taps >> 2) & 0x11111111;
    return taps;
  }

  DEVICE void multiply(Bundles bundles) {
    ConvFeed<T, Tile::kOctets, kWarps * kLanes> feed(
        p_, first_column_ / 8, shared().warps[warp_id()].links[lane_id() / 4], bundles);
    if (feed.steps() == 0) return;
    const SharedAddress copies = pinned(shared_address(shared().slots) + thread_id() * kPiece);
    uint4 pieces[kStepsAtOnce][2];
    u32 planned = 0, own_steps = 0;
    const auto fetch = [&](u32 first) {
      if (first % kLanes == 0) planned = feed.plan(first);
      own_steps = planned >> first % kLanes;
#pragma unroll
      for (u32 i = 0; i < kStepsAtOnce; ++i) {
        feed.fetch(first % kLanes + i, pieces[i], copies + (first % kSlots + i) * sizeof(Slot));
      }
      group_copies();
    };
    fetch(0);
#pragma unroll 1
    for (u32 first = 0; first < feed.steps(); first += kStepsAtOnce) {
      finish_copies<0>();
      Tile::publish_octets();
      __syncthreads();
      RowPieces<T> arrived[kStepsAtOnce];
#pragma unroll
      for (u32 i = 0; i < kStepsAtOnce; ++i) arrived[i] = {pieces[i][0], pieces[i][1]};
      const u32 wanted = own_steps;
      if (first + kStepsAtOnce < feed.steps()) fetch(first + kStepsAtOnce);
#pragma unroll
      for (u32 i = 0; i < kStepsAtOnce; ++i) {
        if (wanted >> i & 1) tile_.add_step(arrived[i], shared().slots[first % kSlots + i]);
      }
    }
  }

  DEVICE void spoil(u32 row) const {
    p_.order.misplaced.raise();
#pragma unroll 1
    for (u32 column = 0; column < columns(); ++column) {
      p_.out.template set_real<kInlineNone>(NAN, row, first_column_ + column);
    }
  }

  // The first of the four channels that this lane has in a run, and the sum of one of them.
  DEVICE u32 own_channel(u32 run) const {
    return first_column_ + run * kRunColumns + lane_id() % 4 * 4;
  }
  DEVICE float sum_in_run(u32 run, u32 row, u32 i) const {
    return tile_.sums[2 * run + i / 2][2 * row + i % 2];
  }

  DEVICE float finished(float sum, float2 affine, float residual) const {
    return p_.activated(fmaf(sum, affine.x, affine.y) + residual);
  }

  DEVICE void store_vectors(const u32 (&rows)[2]) const {
    const Format<T> format;
    const auto start_of = [&](const View<2>& view, u32 row) {
      return view.data + (row == kNone ? 0 : row) * view.strides[0] + own_channel(0) * sizeof(T);
    };
    u8* const outs[2] = {start_of(p_.out, rows[0]), start_of(p_.out, rows[1])};
    const u8* const residuals[2] = {start_of(p_.residual, rows[0]), start_of(p_.residual, rows[1])};
#pragma unroll
    for (u32 run = 0; run < kColumns / kRunColumns; ++run) {
      const u32 byte = run * kRunColumns * sizeof(T);
      if (own_channel(run) >= p_.out.shape[1]) break;
      const float4* const twos =
          reinterpret_cast<const float4*>(&p_.packed.affine[own_channel(run)]);
      const float4 left = __ldg(twos), right = __ldg(twos + 1);
      const float2 affine[4] = {
          {left.x, left.y}, {left.z, left.w}, {right.x, right.y}, {right.z, right.w}};
#pragma unroll
      for (u32 row = 0; row < 2; ++row) {
        if (rows[row] == kNone) continue;
        BitsVector<Format<T>, 4> residual = {};
        if (p_.residual.present()) residual = load_vector<4>(format, residuals[row] + byte);
        float values[4];
#pragma unroll
        for (u32 i = 0; i < 4; ++i) {
          values[i] =
              finished(sum_in_run(run, row, i), affine[i], format.widen(residual.values[i]));
        }
        store_vector(format, outs[row] + byte, narrow_vector(format, values));
      }
    }
  }

  const TiledConvolution& p_;
  const u32 first_column_, number_, claimed_, claimed_back_;
  u32 broken_rows_ = 0;
  Tile tile_;
};

// How many blocks should fit a multiprocessor. Other GPUs need registers for the weights too.
template <u32 kOnHopper>
constexpr u32 kResident = kIsBuiltForWarpgroups ? kOnHopper : (3 * kOnHopper + 3) / 4;

// The rows with the most taps tend to come last in the order, so the tiles start from there.
template <typename T, u32 kColumns, u32 kWarps>
DEVICE void convolve(const TiledConvolution& p) {
#pragma unroll 1
  for (u32 index = blockIdx.x; index < p.tiles_down * p.tiles_across; index += gridDim.x) {
    const u32 down = p.tiles_across == 1 ? index : index / p.tiles_across;
    ConvTile<T, kColumns, kWarps> tile(p, (p.tiles_down - 1 - down) * kWarps * kWarpRows,
                                       (index - down * p.tiles_across) * kColumns);
#pragma unroll 1
    for (u32 tap = 0; tap < p.links.taps(); tap += kTapsAtOnce) tile.add_taps(tap);
    tile.store();
  }
}
