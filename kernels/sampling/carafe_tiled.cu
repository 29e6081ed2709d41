// CARAFE as models use it: windows of 5 x 5 and a scale of 2, on aligned elements of up to 32 bits.
//
// A thread owns a source pixel, and so a *quad* of four output pixels. It keeps a hundred masks, or
// their gradients, in registers while it goes through the channels. A block's pixels and their
// border pass through shared memory a few channels at a time, while the next ones are fetched.

#include "common/warp.cuh"
#include "sampling/carafe.cuh"

FOR_HOST constexpr u32 kTiledSide = 5;
FOR_HOST constexpr u32 kTiledScale = 2;
FOR_HOST constexpr u32 kPatchRows = 4;
constexpr u32 kTaps = kTiledSide * kTiledSide, kQuad = kTiledScale * kTiledScale;
constexpr u32 kBorder = kTiledSide / 2, kPatchThreads = kPatchRows * kLanes;

struct TiledReassembly : Reassembly {
  u32 slice;  // The channels that a block takes.
};

struct Patch {
  u32 image, group, top, left, first, end;

  DEVICE u32 y() const { return top + warp_id(); }
  DEVICE u32 x() const { return left + lane_id(); }
};

template <typename Use>
DEVICE void for_each_patch(const TiledReassembly& p, Use use) {
  const u32 across = ceil_div<u32>(p.input.shape[3], kLanes);
  const u32 down = ceil_div<u32>(p.input.shape[2], kPatchRows);
  const u32 channels = p.group_channels(), slices = ceil_div(channels, p.slice);
  const u32 tasks = static_cast<u32>(p.input.shape[0]) * p.groups * slices * down * across;
#pragma unroll 1
  for (u32 task = blockIdx.x; task < tasks; task += gridDim.x) {
    const u32 strip = task / across, slab = strip / down, plane = slab / slices;
    const u32 group = plane % p.groups, first = slab % slices * p.slice;
    use(Patch{plane / p.groups, group, strip % down * kPatchRows, task % across * kLanes,
              group * channels + first, group * channels + min(first + p.slice, channels)});
  }
}

// Neighbours in a row, or zeros unless they exist.
template <typename AnyFormat, u32 kLength>
DEVICE BitsVector<AnyFormat, kLength> load_strip(const View<4>& view, bool exists,
                                                 uintptr_t first) {
  BitsVector<AnyFormat, kLength> strip = {};
#pragma unroll
  for (u32 x = 0; x < kLength; ++x) {
    const uintptr_t address = pinned(first + x * view.strides[3]);
    if (exists) strip.values[x] = AnyFormat::load_read_only(reinterpret_cast<const u8*>(address));
  }
  return strip;
}

// A patch and its border, with `kScale` elements along each side of a pixel. They move in *strips*,
// each a pixel's part of one row.
template <typename AnyFormat, u32 kScale, u32 kAtOnce>
class Bordered {
 public:
  using Pixel = Vector<float, kScale * kScale>;

  DEVICE Bordered(const View<4>& view, const Patch& patch) : view_(view), patch_(patch) {
#pragma unroll
    for (u32 i = 0; i < kOwn; ++i) {
      const u32 strip = thread_id() + i * kPatchThreads, pixel = strip / kScale;
      const u32 y = (patch.top - kBorder + pixel / kColumns) * kScale + strip % kScale;
      const u32 x = (patch.left - kBorder + pixel % kColumns) * kScale;
      const bool exists = strip < kStrips && y < view.shape[2] && x < view.shape[3];
      strips_[i] =
          exists ? reinterpret_cast<uintptr_t>(view.address(patch.image, patch.first, y, x)) : 0;
    }
  }

  // By the whole block. Calls use(k) for the kth channel of those in shared memory.
  template <typename Use>
  DEVICE void for_each_channel(Use use) {
    fetch(patch_.first);
#pragma unroll 1
    for (u32 first = patch_.first; first < patch_.end; first += kAtOnce) {
      __syncthreads();
      publish();
      __syncthreads();
      fetch(first + kAtOnce);
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        if (first + k < patch_.end) use(k);
      }
    }
  }

  DEVICE static Pixel at(u32 k, u32 tap) {
    return pixels()[k][(warp_id() + tap / kTiledSide) * kColumns + lane_id() + tap % kTiledSide];
  }

 private:
  static constexpr u32 kRows = kPatchRows + 2 * kBorder, kColumns = kLanes + 2 * kBorder;
  static constexpr u32 kStrips = kRows * kColumns * kScale;
  static constexpr u32 kOwn = (kStrips + kPatchThreads - 1) / kPatchThreads;
  using Pixels = Pixel[kAtOnce][kOwn * kPatchThreads / kScale];
  using Loaded = BitsVector<AnyFormat, kScale>;

  DEVICE static Pixels& pixels() {
    __shared__ Pixels pixels;
    return pixels;
  }

  DEVICE void fetch(u32 first) {
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) {
      const u64 channel = pinned((first + k - patch_.first) * static_cast<u64>(view_.strides[1]));
#pragma unroll
      for (u32 i = 0; i < kOwn; ++i) {
        loaded_[k][i] = load_strip<AnyFormat, kScale>(
            view_, strips_[i] != 0 && first + k < patch_.end, strips_[i] + channel);
      }
    }
  }

  DEVICE void publish() const {
    using Strip = Vector<float, kScale>;
    const AnyFormat format(view_.dtype);
#pragma unroll
    for (u32 i = 0; i < kAtOnce * kOwn; ++i) {
      Strip strip;
#pragma unroll
      for (u32 x = 0; x < kScale; ++x)
        strip.values[x] = format.widen(loaded_[i / kOwn][i % kOwn].values[x]);
      reinterpret_cast<Strip*>(pixels()[i / kOwn])[thread_id() + i % kOwn * kPatchThreads] = strip;
    }
  }

  const View<4>& view_;
  const Patch& patch_;
  uintptr_t strips_[kOwn];  // In the first channel, or 0 outside the map.
  Loaded loaded_[kAtOnce][kOwn];
};

// One pixel's quads, channel by channel.
template <typename AnyFormat>
class Quads {
 public:
  // A number, since it is no address unless the pixel and the channel exist.
  DEVICE Quads(const View<4>& view, u32 image, u32 channel, u32 y, u32 x)
      : view_(view),
        format_(view.dtype),
        next_(reinterpret_cast<uintptr_t>(view.data) + image * stride(0) + channel * stride(1) +
              2 * (static_cast<i32>(y) * stride(2) + static_cast<i32>(x) * stride(3))) {}

  // Zeros unless it `exists`.
  DEVICE void load(bool exists, float (&quad)[kQuad]) {
#pragma unroll
    for (u32 row = 0; row < 2; ++row) {
      const auto half = load_strip<AnyFormat, 2>(view_, exists, next_ + row * stride(2));
      quad[2 * row] = format_.widen(half.values[0]);
      quad[2 * row + 1] = format_.widen(half.values[1]);
    }
    next_ = pinned(next_ + stride(1));
  }

  // The host has checked that each half of a quad is an aligned vector.
  DEVICE void store(bool exists, const float (&quad)[kQuad]) {
#pragma unroll
    for (u32 row = 0; row < 2; ++row) {
      const float half[2] = {quad[2 * row], quad[2 * row + 1]};
      u8* const to = reinterpret_cast<u8*>(next_ + row * stride(2));
      if (exists) store_vector(format_, to, narrow_vector(format_, half));
    }
    next_ = pinned(next_ + stride(1));
  }

 private:
  DEVICE u64 stride(u32 axis) const { return view_.strides[axis]; }

  const View<4>& view_;
  const AnyFormat format_;
  uintptr_t next_;
};

DEVICE u32 row_of(const Patch& patch, u32 tap) { return patch.y() + tap / kTiledSide - kBorder; }
DEVICE u32 column_of(const Patch& patch, u32 tap) { return patch.x() + tap % kTiledSide - kBorder; }

template <typename AnyFormat>
DEVICE void reassemble(const TiledReassembly& p) {
  for_each_patch(p, [&](const Patch& patch) {
    const bool exists = p.has_pixel(patch.y(), patch.x());
    float masks[kTaps][kQuad];
    Quads<AnyFormat> of_masks(p.masks, patch.image, patch.group * kTaps, patch.y(), patch.x());
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap)
      of_masks.load(exists && p.has_pixel(row_of(patch, tap), column_of(patch, tap)), masks[tap]);
    Quads<AnyFormat> out(p.out, patch.image, patch.first, patch.y(), patch.x());
    Bordered<AnyFormat, 1, 4> input(p.input, patch);
    const auto weigh = [&](u32 k) {
      float sums[kQuad] = {};
#pragma unroll
      for (u32 i = 0; i < kTaps * kQuad; ++i) {
        float& sum = sums[i % kQuad];
        sum = fmaf(masks[i / kQuad][i % kQuad], input.at(k, i / kQuad).values[0], sum);
      }
      out.store(exists, sums);
    };
    input.for_each_channel(weigh);
  });
}

// A block takes all channels of a group.
template <typename AnyFormat>
DEVICE void gather_masks(const TiledReassembly& p) {
  constexpr u32 kAtOnce = 4;
  for_each_patch(p, [&](const Patch& patch) {
    const bool exists = p.has_pixel(patch.y(), patch.x());
    float sums[kTaps][kQuad] = {}, gradients[kAtOnce][kQuad];
    Quads<AnyFormat> out(p.out, patch.image, patch.first, patch.y(), patch.x());
#pragma unroll
    for (u32 k = 0; k < kAtOnce; ++k) out.load(exists && patch.first + k < patch.end, gradients[k]);
    u32 ahead = patch.first + kAtOnce;
    Bordered<AnyFormat, 1, kAtOnce> input(p.input, patch);
    input.for_each_channel([&](u32 k) {
#pragma unroll
      for (u32 i = 0; i < kTaps * kQuad; ++i) {
        float& sum = sums[i / kQuad][i % kQuad];
        sum = fmaf(gradients[k][i % kQuad], input.at(k, i / kQuad).values[0], sum);
      }
      out.load(ahead++ < patch.end && exists, gradients[k]);
    });
    Quads<AnyFormat> masks(p.masks, patch.image, patch.group * kTaps, patch.y(), patch.x());
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) {
#pragma unroll
      for (float& sum : sums[tap]) {
        if (!p.has_pixel(row_of(patch, tap), column_of(patch, tap))) sum = 0;
      }
      masks.store(exists, sums[tap]);
    }
  });
}

// A neighbour sees this pixel at the opposite tap.
template <typename AnyFormat>
DEVICE void gather_input(const TiledReassembly& p) {
  for_each_patch(p, [&](const Patch& patch) {
    float masks[kTaps][kQuad];
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) {
      const u32 y = row_of(patch, tap), x = column_of(patch, tap);
      Quads<AnyFormat>(p.masks, patch.image, (patch.group + 1) * kTaps - 1 - tap, y, x)
          .load(p.has_pixel(y, x), masks[tap]);
    }
    const AnyFormat format(p.input.dtype);
    const bool exists = p.has_pixel(patch.y(), patch.x());
    uintptr_t next = reinterpret_cast<uintptr_t>(
        exists ? p.input.address(patch.image, patch.first, patch.y(), patch.x()) : nullptr);
    Bordered<AnyFormat, kTiledScale, 2> gradient(p.out, patch);
    gradient.for_each_channel([&](u32 k) {
      float sum = 0;
#pragma unroll
      for (u32 tap = 0; tap < kTaps; ++tap) {
        const auto quad = gradient.at(k, tap);
#pragma unroll
        for (u32 i = 0; i < kQuad; ++i) sum = fmaf(masks[tap][i], quad.values[i], sum);
      }
      if (exists) format.store(reinterpret_cast<u8*>(next), format.narrow(sum));
      next += p.input.strides[1];
    });
  });
}

INB_KERNEL(carafe_f32, TiledReassembly, kPatchThreads, 3) { reassemble<Format<float>>(p); }
INB_KERNEL(carafe_half, TiledReassembly, kPatchThreads, 3) { reassemble<HalfFormat>(p); }
INB_KERNEL(carafe_masks_f32, TiledReassembly, kPatchThreads, 3) { gather_masks<Format<float>>(p); }
INB_KERNEL(carafe_masks_half, TiledReassembly, kPatchThreads, 3) { gather_masks<HalfFormat>(p); }
INB_KERNEL(carafe_input_f32, TiledReassembly, kPatchThreads, 3) { gather_input<Format<float>>(p); }
INB_KERNEL(carafe_input_half, TiledReassembly, kPatchThreads, 3) { gather_input<HalfFormat>(p); }
