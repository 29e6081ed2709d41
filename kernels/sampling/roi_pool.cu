// Pools the bins of sampling/roi_bins.cuh.
//
// A crew takes one bin through its samples, row by row, for each of a few chunks of channels. The
// results of a block's bins pass through shared memory, so that they are written in the output's
// order.

#include "sampling/roi_bins.cuh"

FOR_HOST constexpr u32 kBlockBins = kLanes;
// Samples are worked out once for this many chunks. Windows need no such work, and read so much
// that the cache should hold only one chunk at a time.
FOR_HOST constexpr u32 kSampledChunks = 4;
constexpr u32 kPoolThreads = kBlockBins * kCrewLanes;

struct PoolParams : RoiBins {
  View<4> input;  // By image, pixel, group and channel.
  View<4> out, argmax;
};

enum class Pooling { kSum, kMax, kMaxOfNumbers };

template <typename Real>
struct Reduction {
  Real values[kLaneChannels];
  u32 numbers[kLaneChannels];

  DEVICE explicit Reduction(const RoiBins& p) {
    const Real least = p.has_quirks ? -FLT_MAX : -INFINITY;
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) values[i] = p.takes_max ? least : 0, numbers[i] = kNone;
  }

  // The first greatest sample wins, or else the first NaN, unless only numbers count.
  template <Pooling kPooling, bool kKeepsNumber = true>
  DEVICE void add(u32 i, Real value, u32 number) {
    if (kPooling == Pooling::kSum) {
      values[i] += value;
    } else if (kPooling == Pooling::kMax ? !(value <= values[i]) && !isnan(values[i])
                                         : value > values[i]) {
      values[i] = value;
      if (kKeepsNumber) numbers[i] = number;
    }
  }
};

// Past the window's end, a sum adds zeros and a maximum meets the last pixel again.
template <Pooling kPooling, bool kKeepsNumber, typename Rows, typename Real>
DEVICE void add_window(const RoiBins& p, const Rectangle& window, const Rows& rows,
                       Reduction<Real>& reduction) {
  constexpr u32 kAtOnce = Rows::kIsLoose ? 2 : 6;
  const u32 width = pinned(p.map[0]), gap = width - window.length(0);
  const u32 last = (window.end[1] - 1) * width + window.end[0] - 1;
  u32 next = window.first[1] * width + window.first[0], row_end = next + window.length(0);
#pragma unroll 1
  while (next <= last) {
    u32 pixels[kAtOnce];
    typename Rows::Loaded loaded[kAtOnce];
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      pixels[k] = kPooling == Pooling::kSum && next > last ? kNone : min(next, last);
      loaded[k] = kPooling == Pooling::kSum ? rows.load(pixels[k]) : rows.load_existing(pixels[k]);
      if (++next == row_end) next += gap, row_end += width;
    }
#pragma unroll
    for (u32 k = 0; k < kAtOnce * kLaneChannels; ++k) {
      const u32 pixel = k / kLaneChannels, i = k % kLaneChannels;
      reduction.template add<kPooling, kKeepsNumber>(i, Rows::channel(loaded[pixel], i),
                                                     pixels[pixel]);
    }
  }
}

// A crew's bin. All of a warp's crews call each member together.
template <typename Rows, bool kIsWindow>
class PooledBin {
 public:
  using Real = typename Rows::Real;

  // A crew past the last bin has an empty one.
  DEVICE PooledBin(const PoolParams& p, u32 number)
      : p_(p), bin_(p.record<Real>(min(number, p.count() - 1))) {
    const bool has_samples = number < p.count() && !bin_.is_lost;
    count_ = has_samples ? bin_.on_map.length(0) * bin_.on_map.length(1) : 0;
    most_ = kIsWindow ? 0 : warp_max(count_);
    // Upstream leaves its starting value in a bin that has no samples.
    const bool keeps_start =
        p.has_quirks && !kIsWindow && bin_.image != kNone && bin_.samples[0] * bin_.samples[1] == 0;
    is_constant_ = bin_.is_lost || (count_ == 0 && !keeps_start);
  }

  DEVICE Reduction<Real> pool(u32 chunk) {
    Reduction<Real> reduction(p_);
    const Rows rows(p_.input, bin_.image, bin_.group, chunk);
    if (!p_.takes_max) {
      add<Pooling::kSum>(rows, reduction);
#pragma unroll
      for (Real& value : reduction.values) value /= bin_.divisor;
    } else {
      p_.has_quirks ? add<Pooling::kMaxOfNumbers>(rows, reduction)
                    : add<Pooling::kMax>(rows, reduction);
    }
    if (!is_constant_) return reduction;
#pragma unroll
    for (Real& value : reduction.values) value = bin_.is_lost ? NAN : 0;
    return reduction;
  }

 private:
  template <typename T>
  DEVICE static Vector<T, kCorners>& of_corners(u32 member) {
    return on_board<T, kCorners, kPoolThreads>(member);
  }

  // Each lane works out one sample. A bin of few keeps them for all chunks.
  DEVICE void post_samples(u32 first) {
    if (first == posted_) return;
    posted_ = first;
    const u32 own = first + member_id(), across = max(bin_.on_map.length(0), 1u);
    const u32 column = bin_.on_map.first[0] + own % across;
    const u32 row = bin_.on_map.first[1] + own / across;
    const auto sample = BinSample<Real>::of(p_, bin_, column, row);
    const bool is_inside = own < count_ && sample.is_inside();
    own_number_ = is_inside ? row * bin_.samples[0] + column : kNone;
    Vector<u32, kCorners> pixels;
    Vector<Real, kCorners> shares;
#pragma unroll
    for (u32 corner = 0; corner < kCorners; ++corner) {
      pixels.values[corner] = is_inside ? sample.pixel(corner, p_.map[0]) : kNone;
      shares.values[corner] = sample.share(corner);
    }
    __syncwarp();
    of_corners<u32>(member_id()) = pixels, of_corners<Real>(member_id()) = shares;
    __syncwarp();
  }

  // A sample past the last one is 0, which changes no sum.
  template <Pooling kPooling>
  DEVICE void add_two_samples(u32 first, const Rows& rows, Reduction<Real>& reduction) const {
    typename Rows::Loaded loaded[2][kCorners];
#pragma unroll
    for (u32 k = 0; k < 2; ++k) {
      const auto pixels = of_corners<u32>(first % kCrewLanes + k);
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner)
        loaded[k][corner] = rows.load(pixels.values[corner]);
    }
#pragma unroll
    for (u32 k = 0; k < 2; ++k) {
      const auto shares = of_corners<Real>(first % kCrewLanes + k);
      Real values[kLaneChannels] = {};
#pragma unroll
      for (u32 corner = 0; corner < kCorners; ++corner)
        Rows::add(values, shares.values[corner], loaded[k][corner]);
      const u32 number = kPooling == Pooling::kSum ? 0 : from_member(own_number_, first + k);
      if (kPooling != Pooling::kSum && first + k >= count_) continue;
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i)
        reduction.template add<kPooling>(i, values[i], number);
    }
  }

  template <Pooling kPooling>
  DEVICE void add(const Rows& rows, Reduction<Real>& reduction) {
    if constexpr (kIsWindow) {
      if (count_ == 0 || !rows.has_channels()) return;
      kPooling != Pooling::kSum&& p_.argmax.present()
          ? add_window<kPooling, kPooling != Pooling::kSum>(p_, bin_.on_map, rows, reduction)
          : add_window<kPooling, false>(p_, bin_.on_map, rows, reduction);
    } else {
#pragma unroll 1
      for (u32 first = 0; first < most_; first += 2) {
        post_samples(first / kCrewLanes * kCrewLanes);
        add_two_samples<kPooling>(first, rows, reduction);
      }
    }
  }

  const PoolParams& p_;
  const RoiBin<Real>& bin_;
  u32 count_, most_;  // The samples of this bin, and of the warp's largest.
  u32 posted_ = kNone, own_number_;
  bool is_constant_;
};

// By channel, and then bin. Chunks take turns with two, so that one barrier is enough.
template <typename T>
DEVICE auto& results(u32 chunk) {
  __shared__ T results[2][kCrewChannels][kBlockBins + 1];
  return results[chunk % 2];
}

// A lane stores one bin, for a few channels of each chunk.
class ResultWriter {
 public:
  DEVICE ResultWriter(const PoolParams& p, u32 number) : p_(p) {
    if (number >= p.count()) return;
    const u32 roi = number / p.of_roi(), bin = number % p.of_roi();
    out_ = p.out.address(roi, 0, bin / p.shape[0], bin % p.shape[0]);
    if (p.argmax.present()) argmax_ = p.argmax.address(roi, 0, bin / p.shape[0], bin % p.shape[0]);
  }

  template <typename Rows>
  DEVICE void store(u32 chunk) const {
#pragma unroll
    for (u32 i = 0; i < kLaneChannels; ++i) {
      const u32 own = warp_id() * kLaneChannels + i, channel = chunk * kCrewChannels + own;
      if (out_ == nullptr || channel >= static_cast<u32>(p_.out.shape[1])) return;
      Rows::store_one(out_ + channel * p_.out.strides[1], p_.out.dtype,
                      results<typename Rows::Real>(chunk)[own][lane_id()]);
      if (argmax_ != nullptr)
        store_element(argmax_ + channel * p_.argmax.strides[1],
                      results<u32>(chunk)[own][lane_id()]);
    }
  }

 private:
  const PoolParams& p_;
  u8 *out_ = nullptr, *argmax_ = nullptr;
};

template <typename Rows, bool kAreWindows>
DEVICE void pool_bins(const PoolParams& p) {
  constexpr u32 kChunks = kAreWindows ? 1 : kSampledChunks;
  const u32 blocks = ceil_div(p.count(), kBlockBins), chunks = chunks_of(p.input);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < blocks * ceil_div(chunks, kChunks); task += gridDim.x) {
    const u32 first = task % blocks * kBlockBins, first_chunk = task / blocks * kChunks;
    PooledBin<Rows, kAreWindows> bin(p, first + crew_id());
    const ResultWriter writer(p, first + lane_id());
#pragma unroll 1
    for (u32 chunk = first_chunk; chunk < min(first_chunk + kChunks, chunks); ++chunk) {
      const auto reduction = bin.pool(chunk);
#pragma unroll
      for (u32 i = 0; i < kLaneChannels; ++i) {
        const u32 channel = member_id() * kLaneChannels + i;
        results<typename Rows::Real>(chunk)[channel][crew_id()] = reduction.values[i];
        results<u32>(chunk)[channel][crew_id()] = reduction.numbers[i];
      }
      __syncthreads();
      writer.store<Rows>(chunk);
    }
    __syncthreads();
  }
}

INB_KERNEL(pool_windows_f32, PoolParams, kPoolThreads, 4) {
  pool_bins<LaneRows<float, float>, true>(p);
}
INB_KERNEL(pool_windows_f16, PoolParams, kPoolThreads, 4) {
  pool_bins<LaneRows<float, f16>, true>(p);
}
INB_KERNEL(pool_windows_bf16, PoolParams, kPoolThreads, 4) {
  pool_bins<LaneRows<float, bf16>, true>(p);
}
INB_KERNEL(pool_windows_loose, PoolParams, kPoolThreads, 2) {
  pool_bins<LaneRows<float, void>, true>(p);
}
INB_KERNEL(pool_windows_f64, PoolParams, kPoolThreads, 1) {
  pool_bins<LaneRows<double, void>, true>(p);
}

INB_KERNEL(pool_samples_f32, PoolParams, kPoolThreads, 3) {
  pool_bins<LaneRows<float, float>, false>(p);
}
INB_KERNEL(pool_samples_f16, PoolParams, kPoolThreads, 3) {
  pool_bins<LaneRows<float, f16>, false>(p);
}
INB_KERNEL(pool_samples_bf16, PoolParams, kPoolThreads, 3) {
  pool_bins<LaneRows<float, bf16>, false>(p);
}
INB_KERNEL(pool_samples_loose, PoolParams, kPoolThreads, 2) {
  pool_bins<LaneRows<float, void>, false>(p);
}
INB_KERNEL(pool_samples_f64, PoolParams, kPoolThreads, 1) {
  pool_bins<LaneRows<double, void>, false>(p);
}
