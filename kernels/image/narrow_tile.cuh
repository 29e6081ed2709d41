// A job of resample_narrow.cuh in shared memory: its weights, and every source pixel that it reads.
#pragma once

#include "image/row_copier.cuh"

constexpr u32 kMostStrip = 256;
constexpr u32 kMostLaneWords = 3;

// Where the first row of an output row's window is staged, and the row after its last.
struct __align__(8) Reach {
  u32 begin, end;
};

template <u32 kTaps>
struct Tile {
  // Each warp also sums the rows that its first window starts with, so long ones need a tall band.
  static constexpr u32 kRows = kTaps == 8 ? 256 : 128;

  // The newest source row has the last weight.
  __align__(16) float down[kRows][kTaps];
  Reach reaches[kRows];
  Window windows[kRows];
  union {
    // The columns' tables are needed only until the lanes have taken them into registers.
    struct {
      __align__(16) float weights[kTaps][kMostStrip];
      u32 firsts[kMostStrip];
      u32 end;
    } columns;
    __align__(16) u32 finished[kTunedWarps][kLanes * kMostLaneWords + 4];
  };

  // The source rows take the rest of the block's pool. If the tables were static, the compiler
  // would find the pool's address again in every loop.
  DEVICE u8* staged() { return reinterpret_cast<u8*>(this + 1); }
};

// Starts the tile's source on its way while the weights, which say exactly what it is, are found.
DEVICE void prefetch_tile(const ResampleParams& p, const Job& job) {
  constexpr u32 kLine = 128;
  const Tiling& tiling = p.tilings[job.which];
  const View<5>& image = p.sources[job.which].image;
  if (tiling.group_shift != kShared) return;
  const auto scaled = [&](u32 index, u32 axis) {
    return min(static_cast<u32>(index * tiling.ratios[axis]),
               static_cast<u32>(image.shape[2 + axis]) - 1);
  };
  const u32 top = scaled(job.top, 0), rows = scaled(job.top + job.rows, 0) - top;
  const u32 left = scaled(job.left, 1);
  const u32 spanned =
      (scaled(job.left + job.columns, 1) - left) * static_cast<u32>(image.strides[3]);
  // One output column can span any width, and read only a few pixels of it.
  const u32 bytes = min(spanned, tiling.slot_bytes);
  const u8* corner = image.address(job.image, job.plane, top, left, 0);
  const u32 lines = max(ceil_div(bytes, kLine), 1u);
#pragma unroll 1
  for (u32 item = threadIdx.x; item < rows * lines; item += kTunedThreads) {
    const u32 row = small_quotient(item, lines);
    prefetch(corner +
             (u64{row} * static_cast<u32>(image.strides[2]) + (item - row * lines) * kLine));
  }
}

// Fills the tables. Those of the columns repeat the last one up to a multiple of the lanes.
template <u32 kTaps>
DEVICE void weigh_tile(const ResampleParams& p, const Job& job, Tile<kTaps>& tile) {
  const Source& source = p.sources[job.which];
  const Tiling& tiling = p.tilings[job.which];
  const u32 column_laps = ceil_div(job.columns, kLanes);
#pragma unroll 1
  for (u32 lap = own_warp(); lap < column_laps + ceil_div(job.rows, kLanes); lap += kTunedWarps) {
    const bool across = lap < column_laps;
    const u32 index = (across ? lap : lap - column_laps) * kLanes + lane_id();
    const u32 last = (across ? job.columns : job.rows) - 1;
    const float gain = source.image.dtype == kU8 ? (across ? kByteGain : kByteLoss) : 1.f;
    float weights[kTaps];
    const Window window = source.axes[across].weigh_few(
        (across ? job.left : job.top) + min(index, last), gain, weights);
    if (across) {
      tile.columns.firsts[index] = window.first;
      if (index == last) tile.columns.end = window.end();
#pragma unroll
      for (u32 k = 0; k < kTaps; ++k) tile.columns.weights[k][index] = weights[k];
      continue;
    }
    u32 begin = window.first * tiling.slot_bytes;
    if (tiling.group_shift != kShared) {
      const u32 group_bytes =
          (ceil_div(tiling.slot_bytes << tiling.group_shift, kPiece) + 1) * kPiece;
      begin = index * group_bytes + begin % kPiece;
    }
    tile.reaches[index] = {begin, begin + window.count * tiling.slot_bytes};
    tile.windows[index] = window;
#pragma unroll
    for (u32 k = 0; k < kTaps; ++k)
      tile.down[index][(k + kTaps - window.count) % kTaps] = weights[k];
  }
}

// A tile's source rows: getting them, and walking down them.
template <u32 kTaps>
class Staging {
 public:
  // Starts the copies, which `finish` waits for.
  DEVICE Staging(const ResampleParams& p, const Job& job, Tile<kTaps>& tile)
      : tile_(tile),
        copier_(p, job, tile.columns.firsts[0], tile.columns.end,
                p.tilings[job.which].pool_bytes - sizeof tile),
        bias_(copier_.shift_of(0) - tile.reaches[0].begin / kPiece * kPiece) {
    const auto window_of = [&](u32 row) {
      return Run{tile.windows[row].first, tile.windows[row].count, tile.reaches[row].begin + bias_};
    };
    const u32 shift = p.tilings[job.which].group_shift;
    const Share share = copier_.own_share();
    Run all = window_of(0);
    all.count = tile.windows[job.rows - 1].end() - all.row;
    if (shift == kShared) {
      copier_.start(tile.staged(), share, all);
    } else {
      copier_.start_each(tile.staged(), share, job.rows, window_of);
    }
    group_copies();

    const u32 slots = shift == kShared ? all.count : job.rows << shift;
#pragma unroll 1
    for (RowEnd end = kHead; end <= kTail; end = RowEnd(end + 1)) {
      if (!copier_.cuts(end)) continue;
      constexpr u32 kInFlight = 3;
#pragma unroll 1
      for (u32 first = threadIdx.x / kPiece; first < slots; first += kInFlight * kLooseRows) {
        LooseByte bytes[kInFlight];
#pragma unroll
        for (u32 k = 0; k < kInFlight; ++k) {
          const u32 slot = first + k * kLooseRows, row = min(slot >> shift, job.rows - 1);
          bytes[k] = copier_.load_loose(shift == kShared ? all : window_of(row),
                                        slot - (row << shift), end);
        }
#pragma unroll
        for (LooseByte byte : bytes) byte.store(tile.staged());
      }
    }
  }

  DEVICE u32 pixel_bytes() const { return copier_.pixel_bytes(); }
  DEVICE u32 offset_of(u32 pixel) const { return copier_.offset_of(pixel, kTaps); }

  DEVICE void finish() const {
    finish_copies<0>();
    __syncthreads();
  }

  // Walks down output rows `row` to `end`. Each source row goes to `sum_across` once, and then each
  // output row whose window it ends goes to `sum_down`. Both learn which of `kTurns` turns it is.
  template <u32 kTurns, typename Across, typename Down>
  DEVICE void walk(u32 row, u32 end, Across sum_across, Down sum_down) const {
    Reach reach = tile_.reaches[row];
    u32 start = reach.begin + bias_;
    const auto goes_on = [&](u32 turn) {
      assert(start <= copier_.last_start());
      if (start > copier_.last_start()) return false;
      sum_across(turn, start);
      start += copier_.slot_bytes();
#pragma unroll 1
      while (reach.end + bias_ <= start) {
        sum_down(turn, tile_.down[row]);
        if (++row == end) return false;
        reach = tile_.reaches[row];
        start = max(start, reach.begin + bias_);
      }
      return true;
    };
    while (goes_on_from<0, kTurns>(goes_on)) {
    }
  }

 private:
  // The compiler does not unroll a loop with these exits.
  template <u32 kTurn, u32 kTurns, typename GoesOn>
  DEVICE static bool goes_on_from(const GoesOn& goes_on) {
    if constexpr (kTurn == kTurns) {
      return true;
    } else {
      return goes_on(kTurn) && goes_on_from<kTurn + 1, kTurns>(goes_on);
    }
  }

  const Tile<kTaps>& tile_;
  RowCopier copier_;
  u32 bias_;  // From a `Reach` to the staged bytes, modulo 2^32.
};

// This warp's share of a job's rows.
struct OwnRows {
  u32 begin, end;

  DEVICE explicit OwnRows(const Job& job) {
    const u32 each = ceil_div(job.rows, kTunedWarps);
    begin = own_warp() * each, end = min(begin + each, job.rows);
  }
};
