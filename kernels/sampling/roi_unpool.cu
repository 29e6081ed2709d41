// The gradient of the map of sampling/roi_bins.cuh, as a gather in the order of the bins and their
// samples. Their number depends on the boxes, so they cannot be listed beforehand.
//
// A block owns a tile of the map by 128 channels, in shared memory. It finds the bands, runs and
// bins that reach the tile. Each thread then works out one of their samples, as a *visit*. Each
// warp lists the visits that reach its own pixels, and adds them. Those pixels are every other one
// of every fourth row, so a sample reaches at most one, and a crowded spot keeps four warps busy.
//
// The maximum of a window reaches one pixel for each channel. There, a thread owns a channel.

#include "common/crowds.cuh"
#include "common/shared_memory.cuh"
#include "sampling/roi_bins.cuh"

FOR_HOST constexpr u32 kTileRows = 8;
FOR_HOST constexpr u32 kTileColumns = 8;
FOR_HOST constexpr u32 kTileColumnsOfF64 = 2;
FOR_HOST constexpr u32 kUnpoolSharedBytes = 48 * 1024;
constexpr u32 kUnpoolThreads = kTileRows * kLanes;

struct UnpoolParams : RoiBins {
  View<4> gradient, argmax;  // Packed, with a row for each bin.
  View<5> planes;            // By image, group, channel, y and x.
  Divisor width;             // The map's.
  Crowds crowds;
};

struct alignas(8) Visit {
  u32 bin, number;  // That of a sample.
};

// A bit for each that a visit reaches in the tile.
struct alignas(2) Lines {
  u8 columns, rows;
};

// A fraction is negated if the second of its lines is the even one.
template <typename Real>
struct Shares {
  Real across, down, of_bin;

  DEVICE Real weight(u32 column, u32 row) const {
    const auto share = [](Real fraction, u32 line) {
      return signbit(fraction) == (line % 2 == 0) ? fabs(fraction) : 1 - fabs(fraction);
    };
    return share(down, row) * share(across, column) * of_bin;
  }
};

// A visit to one pixel.
template <typename Real>
struct alignas(16) Term {
  Visit visit;
  u32 pixel;
  Real weight;
};

constexpr u32 kMostAtOnce = 8;

// Whether a channel takes every visit, or only that of its greatest sample.
enum class Choice { kAll, kSample };

// The samples of one bin that may reach the tile.
struct Candidates {
  u32 bin;
  u16 left, top, columns;
};

template <typename Real>
struct TileShared {
  static constexpr u32 kColumns = sizeof(Real) == 8 ? kTileColumnsOfF64 : kTileColumns;

  struct alignas(kPiece) LaneSums {
    Real values[kLaneChannels];
  };

  // By pixel. The padding spreads the pixels over the banks.
  LaneSums sums[kTileRows * kColumns][kLanes + 1];
  Shares<Real> shares[kUnpoolThreads];
  Visit visits[kUnpoolThreads];
  Lines lines[kUnpoolThreads];
  Term<Real> terms[kTileRows][kLanes + kMostAtOnce];  // Each warp's.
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
    for (u32 i = 0; i < kColumns; ++i) shared().sums[warp_id() * kColumns + i][lane_id()] = {};
    if (thread_id() == 0) shared().is_lost = false;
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
    for (u32 i = thread_id(); i < kPixels * kLanes; i += kUnpoolThreads) {
      const u32 pixel = by_channel ? i / kLanes : i % kPixels;
      const u32 lane = by_channel ? i % kLanes : i / kPixels, channel = lane * kLaneChannels;
      const u32 y = pixel / kColumns, x = pixel % kColumns;
      if (channel >= channels || x >= pixels_.length(0) || y >= pixels_.length(1)) continue;
      const auto sums = shared().sums[pixel][lane];
      u8* const own =
          corner + channel * planes.strides[2] + y * planes.strides[3] + x * planes.strides[4];
#pragma unroll
      for (u32 k = 0; k < kLaneChannels; ++k) {
        if (channel + k < channels)
          format.store(own + k * planes.strides[2], format.narrow(is_lost ? NAN : sums.values[k]));
      }
    }
    __syncthreads();
  }

 private:
  using Rows = LaneRows<Real, std::conditional_t<sizeof(T) == 8, void, T>>;
  using Numbers = LaneRows<float, float>;

  DEVICE static Shared& shared() { return *dynamic_shared<Shared>(); }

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

  // A window's are counted from the tile's corner.
  DEVICE Rectangle candidates_of(const RoiBin<Real>& bin) const {
    if (!p_.are_windows()) return bin.samples_near(pixels_);
    if (p_.takes_max) return {{0, 0}, {1, 1}};
    const Rectangle own = bin.on_map.within(pixels_);
    const u32 left = pixels_.first[0], top = pixels_.first[1];
    return {{own.first[0] - left, own.first[1] - top}, {own.end[0] - left, own.end[1] - top}};
  }

  DEVICE void add_bins(u32 number) {
    Rectangle near = {};
    if (number != kNone && Footprint(p_.of_bins[number]).reaches(image_, pixels_)) {
      const RoiBin<Real> bin = p_.template record<Real>(number);
      if (bin.is_lost) atomicOr(&shared().is_lost, 1u);
      if (!bin.is_lost && bin.group == group_) near = candidates_of(bin);
    }
    const uint2 found = scan(near.length(0) * near.length(1));
    if (found.y == 0) return;
    if (p_.takes_max && p_.are_windows()) {
      if (!near.is_empty()) shared().ends[found.x - 1] = number;
      __syncthreads();
      return add_greatest_pixels(shared().ends, found.y);
    }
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
      p_.takes_max ? add_visits<Choice::kSample>(count) : add_visits<Choice::kAll>(count);
    }
  }

  // Asks the cache for a quarter of the tile's channels of a bin.
  DEVICE void prefetch(u32 bin, u32 quarter) const {
    const u32 channel = chunk_ * kWarpChannels + quarter * kCrewChannels;
    if (channel >= p_.planes.shape[2]) return;
    ptx::prefetch(p_.gradient.address(0, bin, 0, channel));
    if (p_.takes_max) ptx::prefetch(p_.argmax.address(0, bin, 0, channel));
  }

  DEVICE void add_greatest_pixels(const u32* bins, u32 count) const {
    constexpr u32 kAtOnce = 16;
    // Otherwise each batch after the first would wait for memory in its turn.
#pragma unroll 1
    for (u32 i = 4 * kAtOnce + thread_id(); i < 4 * count; i += kUnpoolThreads)
      prefetch(bins[i / 4], i % 4);
    const u32 channel = chunk_ * kWarpChannels + thread_id();
    if (thread_id() >= kWarpChannels || channel >= p_.planes.shape[2]) return;
    const u8* const terms = pinned(p_.gradient.address(0, 0, 0, channel));
    const u8* const numbers = pinned(p_.argmax.address(0, 0, 0, channel));
#pragma unroll 1
    for (u32 first = 0; first < count; first += kAtOnce) {
      typename Format<T>::Bits loaded[kAtOnce];
      u32 pixels[kAtOnce];
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        const u64 bin = bins[min(first + k, count - 1)];
        loaded[k] = Format<T>::load_read_only(terms + bin * pinned<u32>(p_.gradient.strides[1]));
        pixels[k] =
            Format<float>::load_read_only(numbers + bin * pinned<u32>(p_.argmax.strides[1]));
      }
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        u32 y = min(pixels[k], u32{INT32_MAX});
        const u32 column = p_.width.take_from(y) - pixels_.first[0], row = y - pixels_.first[1];
        if (first + k >= count || column >= kColumns || row >= kTileRows) continue;
        shared()
            .sums[row * kColumns + column][thread_id() / kLaneChannels]
            .values[thread_id() % kLaneChannels] += Format<T>::widen(loaded[k]);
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
    // Four visits between them prefetch the bin.
    prefetch(own.bin, index % 4);
    shared().visits[thread_id()] = {own.bin, row * bin.samples[0] + column};
    if (p_.are_windows()) {
      shared().shares[thread_id()] = {column % 2 ? -Real{0} : 0, row % 2 ? -Real{0} : 0, share};
      shared().lines[thread_id()] = {static_cast<u8>(1 << column), static_cast<u8>(1 << row)};
      return;
    }
    const auto [x, y] = BinSample<Real>::of(p_, bin, column, row);
    const Rectangle reached = {{x.low, y.low},
                               {x.is_inside && y.is_inside ? x.high + 1 : 0, y.high + 1}};
    const auto marked = [](const AxisSample<Real>& at) {
      return at.low % 2 ? -fabs(at.fraction) : fabs(at.fraction);
    };
    shared().shares[thread_id()] = {marked(x), marked(y), share};
    shared().lines[thread_id()] = {lines_of(reached, 0), lines_of(reached, 1)};
  }

  // Adds the warp's terms of 32 visits to its list, and returns the new length.
  DEVICE static u32 list_terms(u32 own, u32 count, u32 length) {
    const Lines lines = own < count ? shared().lines[own] : Lines{};
    const u32 rows = lines.rows & 0x11 << warp_id() / 2;
    const u32 columns = lines.columns & 0x55 << warp_id() % 2;
    const u32 lanes = lanes_where(rows != 0 && columns != 0);
    if (rows != 0 && columns != 0) {
      const u32 column = 31 - __clz(columns), row = 31 - __clz(rows);
      shared().terms[warp_id()][length + __popc(lanes & lanes_below())] = {
          shared().visits[own], row * kColumns + column, shared().shares[own].weight(column, row)};
    }
    __syncwarp();
    return length + __popc(lanes);
  }

  // The most crowded warp bounds the launch, so this takes terms in whole batches while it can.
  template <Choice kChoice>
  DEVICE void add_visits(u32 count) const {
    constexpr u32 kAtOnce = sizeof(Real) == 8 ? 1 : kChoice == Choice::kAll ? kMostAtOnce : 4;
    const Rows gradient(p_.gradient, 0, 0, chunk_, kLanes);
    const Numbers argmax(p_.argmax, 0, 0, chunk_, kLanes);
    Term<Real>* const terms = shared().terms[warp_id()];
    u32 length = 0;
#pragma unroll 1
    for (u32 own = lane_id(); own - lane_id() < count; own += kLanes) {
      length = list_terms(own, count, length);
      const u32 end = own - lane_id() + kLanes >= count ? length : length / kAtOnce * kAtOnce;
      if (end == 0) continue;
      if (lane_id() < -length % kAtOnce) terms[length + lane_id()].visit.bin = kNone;
      __syncwarp();
#pragma unroll 1
      for (u32 first = 0; first < end; first += kAtOnce) {
        typename Rows::Loaded loaded[kAtOnce];
        Numbers::Loaded numbers[kAtOnce] = {};
#pragma unroll
        for (u32 k = 0; k < kAtOnce; ++k) {
          loaded[k] = gradient.load(terms[first + k].visit.bin);
          if (kChoice != Choice::kAll) numbers[k] = argmax.load(terms[first + k].visit.bin);
        }
#pragma unroll
        for (u32 k = 0; k < kAtOnce; ++k) {
          if (first + k < end) add_term<kChoice>(terms[first + k], loaded[k], numbers[k]);
        }
      }
      length -= end;
      __syncwarp();
      if (lane_id() < length) terms[lane_id()] = terms[end + lane_id()];
      __syncwarp();
    }
  }

  template <Choice kChoice>
  DEVICE void add_term(const Term<Real> term, const typename Rows::Loaded& loaded,
                       const Numbers::Loaded& numbers) const {
    auto sums = shared().sums[term.pixel][lane_id()];
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) {
      if (kChoice == Choice::kAll || numbers.values[i] == term.visit.number)
        sums.values[i] = fma(term.weight, Rows::channel(loaded, i), sums.values[i]);
    }
    shared().sums[term.pixel][lane_id()] = sums;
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
  const u32 turns = p.crowds.listed.length + p.images * groups * down * across;
  // The host has checked that the tasks are fewer than 2^32.
#pragma unroll 1
  for (u64 task = blockIdx.x; task < turns * chunks; task += gridDim.x) {
    const u32 turn = static_cast<u32>(task) / chunks, chunk = static_cast<u32>(task) % chunks;
    const u64 chosen = p.crowds.tile_in_turn<kUnpoolThreads>(turn);
    if (chosen == Crowds::kNoTile) continue;
    const u32 number = chosen, strip = number / across, plane = strip / down;
    Tile tile(p, plane / groups, plane % groups, chunk, number % across * Tile::kColumns,
              strip % down * kTileRows);
    tile.add_bands();
    tile.store();
  }
}

INB_KERNEL(unpool_bins_f32, UnpoolParams, kUnpoolThreads, 3) { unpool_bins<float>(p); }
INB_KERNEL(unpool_bins_f16, UnpoolParams, kUnpoolThreads, 3) { unpool_bins<f16>(p); }
INB_KERNEL(unpool_bins_bf16, UnpoolParams, kUnpoolThreads, 3) { unpool_bins<bf16>(p); }
INB_KERNEL(unpool_bins_f64, UnpoolParams, kUnpoolThreads, 1) { unpool_bins<double>(p); }
