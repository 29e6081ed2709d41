// The gradient of the map of sampling/roi_bins.cuh, as a gather in the order of the bins and their
// samples. Their number depends on the boxes, so they cannot be listed beforehand.
//
// A block owns a tile of the map by 128 channels, in shared memory, and each warp one row of it.
// The block finds the bands, runs and bins that reach the tile. Each thread then works out one of
// their samples or windows, as a *visit*. Each warp adds the visits that reach its row. The most
// crowded row bounds the launch, so that step keeps the row in registers and has no branch.

#include "common/shared_memory.cuh"
#include "sampling/roi_bins.cuh"

FOR_HOST constexpr u32 kTileRows = 8;
// The bytes of one channel in a row of the tile.
FOR_HOST constexpr u32 kTileRowBytes = 32;
FOR_HOST constexpr u32 kUnpoolSharedBytes = 48 * 1024;
constexpr u32 kUnpoolThreads = kTileRows * kLanes;

struct UnpoolParams : RoiBins {
  View<4> gradient, argmax;  // Packed, with a row for each bin.
  View<5> planes;            // By image, group, channel, y and x.
};

struct Visit {
  u32 bin, number;   // That of a sample.
  u8 columns, rows;  // A bit for each that it reaches in the tile.
};

// The place of one that adds nothing.
constexpr u32 kNoVisit = kUnpoolThreads;

// How a channel finds its part of a visit.
enum class Choice { kAll, kSample, kPixel };

// The samples of one bin that may reach the tile.
struct Candidates {
  u32 bin;
  u16 left, top, columns;
};

template <typename Real>
struct TileShared {
  static constexpr u32 kColumns = kTileRowBytes / sizeof(Real);

  // A lane's channels are 32 apart here. The padding spreads the pixels over the banks.
  Real sums[kTileRows][kColumns][kWarpChannels + 1];
  // A visit's weight in an even or odd row, and an even or odd column.
  Vector<Real, 2> weights[kNoVisit + 1][2];
  Visit visits[kNoVisit + 1];
  Candidates candidates[kUnpoolThreads];
  u32 ends[kUnpoolThreads];  // Of each bin's visits.
  u32 of_warps[kTileRows];
  u32 runs[kLanes];  // A bit for each run of each band.
  u32 is_lost;
};

template <typename Real, typename T>
class MapTile {
 public:
  using Shared = TileShared<Real>;
  static_assert(sizeof(Shared) <= kUnpoolSharedBytes);
  static constexpr u32 kColumns = Shared::kColumns;

  DEVICE MapTile(const UnpoolParams& p, u32 image, u32 group, u32 chunk, u32 left, u32 top)
      : p_(p),
        image_(image),
        group_(group),
        chunk_(chunk),
        pixels_(p.whole_map().within({{left, top}, {left + kColumns, top + kTileRows}})) {
#pragma unroll
    for (u32 i = 0; i < kColumns * kLaneChannels; ++i)
      sum(i / kLaneChannels, i % kLaneChannels) = 0;
    if (thread_id() == 0) shared().is_lost = false, shared().visits[kNoVisit] = {kNone, 0, 0, 0};
  }

  // Every warp finds the same bands.
  DEVICE void add_bands() {
#pragma unroll 1
    for (u32 first = 0; first < p_.of_bands.length; first += kLanes) {
      const u32 band = first + lane_id();
      const u32 bands =
          lanes_where(band < p_.of_bands.length && p_.of_bands[band].reaches(image_, pixels_));
      if (bands != 0) add_runs(first * kBandOfRuns, bands);
    }
    __syncthreads();
  }

  // Neighbouring threads write neighbouring pixels, or channels if those lie side by side.
  DEVICE void store() const {
    const View<5>& planes = p_.planes;
    const Format<T, kAnyAlignment> format;
    constexpr u32 kPixels = kTileRows * kColumns;
    const bool by_channel = planes.strides[2] == sizeof(T), is_lost = shared().is_lost;
    const u32 first = chunk_ * kWarpChannels;
    const u32 channels = min(static_cast<u32>(planes.shape[2]) - first, kWarpChannels);
    u8* const corner = planes.address(image_, group_, first, pixels_.first[1], pixels_.first[0]);
#pragma unroll 2
    for (u32 i = thread_id(); i < kPixels * (by_channel ? kWarpChannels : channels);
         i += kUnpoolThreads) {
      const u32 pixel = by_channel ? i / kWarpChannels : i % kPixels;
      const u32 channel = by_channel ? i % kWarpChannels : i / kPixels;
      const u32 y = pixel / kColumns, x = pixel % kColumns;
      if (channel >= channels || x >= pixels_.length(0) || y >= pixels_.length(1)) continue;
      const Real sum =
          shared().sums[y][x][channel % kLaneChannels * kLanes + channel / kLaneChannels];
      format.store(
          corner + channel * planes.strides[2] + y * planes.strides[3] + x * planes.strides[4],
          format.narrow(is_lost ? NAN : sum));
    }
    __syncthreads();
  }

 private:
  using Rows = LaneRows<Real, std::conditional_t<sizeof(T) == 8, void, T>>;
  using Numbers = LaneRows<float, float>;
  using Row = Real[kColumns][kLaneChannels];

  DEVICE static Shared& shared() { return *dynamic_shared<Shared>(); }
  DEVICE static Real& sum(u32 column, u32 i) {
    return shared().sums[warp_id()][column][i * kLanes + lane_id()];
  }

  // By the whole block. The sum of `own` up to this thread, and of all.
  DEVICE static uint2 scan(u32 own) {
    uint2 sums = {warp_inclusive_sum(own), 0};
    __syncthreads();
    if (lane_id() == kLanes - 1) shared().of_warps[warp_id()] = sums.x;
    __syncthreads();
#pragma unroll
    for (u32 warp = 0; warp < kTileRows; ++warp) {
      if (warp < warp_id()) sums.x += shared().of_warps[warp];
      sums.y += shared().of_warps[warp];
    }
    return sums;
  }

  // By the whole block. Gives each lane the runs of one of 32 bands that reach the tile.
  DEVICE u32 find_runs(u32 first_run, u32 bands) const {
    constexpr u32 kEach = kLanes / kTileRows;
    Footprint own[kEach];
#pragma unroll
    for (u32 i = 0; i < kEach; ++i) {
      const u32 band = warp_id() * kEach + i;
      own[i] = bands >> band & 1 ? p_.of_runs[first_run + band * kBandOfRuns + lane_id()]
                                 : Footprint::nothing();
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < kEach; ++i) {
      const u32 runs = lanes_where(own[i].reaches(image_, pixels_));
      if (lane_id() == 0) shared().runs[warp_id() * kEach + i] = runs;
    }
    __syncthreads();
    return shared().runs[lane_id()];
  }

  // The warps take those runs in turn.
  DEVICE void add_runs(u32 first_run, u32 bands) {
    const u32 own = find_runs(first_run, bands), end = warp_inclusive_sum<u32>(__popc(own));
    const u32 count = from_lane(end, kLanes - 1);
#pragma unroll 1
    for (u32 i = warp_id(); i - warp_id() < count; i += kTileRows) {
      u32 number = kNone;
      if (i < count) {
        const u32 band = first_lane(lanes_where(end > i)), runs = from_lane(own, band);
        const u32 later = from_lane(end, band) - 1 - i;
        const u32 run = first_lane(lanes_where(u32(__popc(runs >> lane_id() >> 1)) == later));
        number = p_.in_run(first_run + band * kBandOfRuns + run);
      }
      add_bins(number);
    }
  }

  DEVICE void add_bins(u32 number) {
    Rectangle near = {};
    if (number != kNone && Footprint(p_.of_bins[number]).reaches(image_, pixels_)) {
      const RoiBin<Real> bin = p_.template record<Real>(number);
      if (bin.is_lost) atomicOr(&shared().is_lost, 1u);
      if (!bin.is_lost && bin.group == group_)
        near = p_.are_windows() ? Rectangle{{0, 0}, {1, 1}} : bin.samples_near(pixels_);
    }
    const uint2 found = scan(near.length(0) * near.length(1));
    if (found.y == 0) return;
    shared().candidates[thread_id()] = {number, static_cast<u16>(near.first[0]),
                                        static_cast<u16>(near.first[1]),
                                        static_cast<u16>(near.length(0))};
    shared().ends[thread_id()] = found.x;
#pragma unroll 1
    for (u32 done = 0; done < found.y; done += kUnpoolThreads) {
      __syncthreads();
      if (done + thread_id() < found.y) note_visit(done + thread_id());
      __syncthreads();
      const u32 count = min(found.y - done, kUnpoolThreads);
      if (!p_.takes_max) {
        add_visits<Choice::kAll>(count);
      } else {
        p_.are_windows() ? add_visits<Choice::kPixel>(count) : add_visits<Choice::kSample>(count);
      }
    }
  }

  DEVICE u8 lines_of(const Rectangle& reached, u32 axis) const {
    const Rectangle own = reached.within(pixels_);
    if (own.is_empty()) return 0;
    return ((1 << own.length(axis)) - 1) << (own.first[axis] - pixels_.first[axis]);
  }

  DEVICE void note_visit(u32 index) const {
    u32 owner = 0;
#pragma unroll
    for (u32 step = kUnpoolThreads / 2; step != 0; step /= 2) {
      if (shared().ends[owner + step - 1] <= index) owner += step;
    }
    if (owner != 0) index -= shared().ends[owner - 1];
    const Candidates own = shared().candidates[owner];
    const RoiBin<Real> bin = p_.template record<Real>(own.bin);
    const Real share = p_.takes_max ? 1 : 1 / bin.divisor;
    const u32 column = own.left + index % own.columns, row = own.top + index / own.columns;
    Vector<Real, 2>* const weights = shared().weights[thread_id()];
    Rectangle reached = bin.on_map;
    if (p_.are_windows()) {
      weights[0] = weights[1] = {share, share};
    } else {
      const auto [x, y] = BinSample<Real>::of(p_, bin, column, row);
      reached = {{x.low, y.low}, {x.is_inside && y.is_inside ? x.high + 1 : 0, y.high + 1}};
#pragma unroll
      for (u32 odd = 0; odd < 2; ++odd) {
        const Real down = y.share((y.low + odd) % 2);
        weights[odd] = {down * x.share(x.low % 2) * share, down * x.share(1 - x.low % 2) * share};
      }
    }
    shared().visits[thread_id()] = {own.bin, row * bin.samples[0] + column, lines_of(reached, 0),
                                    lines_of(reached, 1)};
  }

  template <Choice kChoice>
  DEVICE void add_visits(u32 count) const {
    constexpr u32 kAtOnce = sizeof(Real) == 8 ? 1 : kChoice == Choice::kAll ? 8 : 4;
    const Rows gradient(p_.gradient, 0, 0, chunk_, kLanes);
    const Numbers argmax(p_.argmax, 0, 0, chunk_, kLanes);
    Row sums;
#pragma unroll
    for (u32 i = 0; i < kColumns * kLaneChannels; ++i)
      sums[i / kLaneChannels][i % kLaneChannels] = sum(i / kLaneChannels, i % kLaneChannels);
#pragma unroll 1
    for (u32 first = 0; first < count; first += kLanes) {
      const u32 own = first + lane_id();
      u32 waiting = lanes_where(own < count && (shared().visits[own].rows >> warp_id() & 1));
      while (waiting != 0) {
        typename Rows::Loaded terms[kAtOnce];
        Numbers::Loaded numbers[kAtOnce] = {};
        u32 taken[kAtOnce];
#pragma unroll
        for (u32 k = 0; k < kAtOnce; ++k, waiting &= waiting - 1) {
          taken[k] = waiting == 0 ? kNoVisit : first + first_lane(waiting);
          const u32 bin = shared().visits[taken[k]].bin;
          terms[k] = gradient.load(bin);
          if (kChoice != Choice::kAll) numbers[k] = argmax.load(bin);
        }
#pragma unroll
        for (u32 k = 0; k < kAtOnce; ++k) add_visit<kChoice>(taken[k], terms[k], numbers[k], sums);
      }
    }
#pragma unroll
    for (u32 i = 0; i < kColumns * kLaneChannels; ++i)
      sum(i / kLaneChannels, i % kLaneChannels) = sums[i / kLaneChannels][i % kLaneChannels];
  }

  template <Choice kChoice>
  DEVICE void add_visit(u32 index, const typename Rows::Loaded& terms,
                        const Numbers::Loaded& numbers, Row& sums) const {
    const Visit visit = shared().visits[index];
    const Vector<Real, 2> weights = shared().weights[index][warp_id() % 2];
    const u32 first_pixel = (pixels_.first[1] + warp_id()) * p_.map[0] + pixels_.first[0];
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) {
      // Adding -0 changes no sum. Nor does a column past the map's edge, which is never stored.
      const bool counts = kChoice != Choice::kSample || numbers.values[i] == visit.number;
      const Real term = counts ? Rows::channel(terms, i) : -Real{0};
#pragma unroll
      for (u32 column = 0; column < kColumns; ++column) {
        Real& sum = sums[column][i];
        if (kChoice == Choice::kPixel) {
          if (numbers.values[i] - first_pixel == column) sum += term;
        } else if (visit.columns >> column & 1) {
          sum = fma(weights.values[column % 2], term, sum);
        }
      }
    }
  }

  const UnpoolParams& p_;
  const u32 image_, group_, chunk_;
  const Rectangle pixels_;
};

template <typename T>
DEVICE void unpool_bins(const UnpoolParams& p) {
  using Tile = MapTile<typename Format<T>::Real, T>;
  const u32 across = ceil_div(p.map[0], Tile::kColumns), down = ceil_div(p.map[1], kTileRows);
  const u32 chunks = ceil_div<u32>(p.planes.shape[2], kWarpChannels), groups = p.planes.shape[1];
  // The host has checked that the tiles are fewer than 2^31.
#pragma unroll 1
  for (u32 task = blockIdx.x; task < p.images * groups * chunks * down * across;
       task += gridDim.x) {
    const u32 strip = task / across, slab = strip / down, plane = slab / chunks;
    Tile tile(p, plane / groups, plane % groups, slab % chunks, task % across * Tile::kColumns,
              strip % down * kTileRows);
    tile.add_bands();
    tile.store();
  }
}

INB_KERNEL(unpool_bins_f32, UnpoolParams, kUnpoolThreads, 2) { unpool_bins<float>(p); }
INB_KERNEL(unpool_bins_f16, UnpoolParams, kUnpoolThreads, 2) { unpool_bins<f16>(p); }
INB_KERNEL(unpool_bins_bf16, UnpoolParams, kUnpoolThreads, 2) { unpool_bins<bf16>(p); }
INB_KERNEL(unpool_bins_f64, UnpoolParams, kUnpoolThreads, 1) { unpool_bins<double>(p); }
