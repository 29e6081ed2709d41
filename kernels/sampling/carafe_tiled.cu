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

// A patch and its border, with `kScale` elements along each side of a pixel.
template <typename AnyFormat, u32 kScale, u32 kAtOnce>
class Bordered {
 public:
  using Pixel = Vector<float, kScale * kScale>;

  DEVICE Bordered(const View<4>& view, const Patch& patch) : view_(view), patch_(patch) {}

  // By the whole block. Calls use(channel, k) for the kth channel of those in shared memory, each
  // time after also(first channel of the next ones).
  template <typename Also, typename Use>
  DEVICE void for_each_channel(Also also, Use use) {
    fetch(patch_.first);
#pragma unroll 1
    for (u32 first = patch_.first; first < patch_.end; first += kAtOnce) {
      __syncthreads();
      publish();
      __syncthreads();
      also(first);
      fetch(first + kAtOnce);
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        if (first + k < patch_.end) use(first + k, k);
      }
    }
  }

  DEVICE static Pixel at(u32 k, u32 tap) {
    return pixels()[k][warp_id() + tap / kTiledSide][lane_id() + tap % kTiledSide];
  }

 private:
  static constexpr u32 kRows = kPatchRows + 2 * kBorder, kColumns = kLanes + 2 * kBorder;
  static constexpr u32 kAcross = kColumns * kScale, kElements = kRows * kScale * kAcross;
  static constexpr u32 kOwn = (kElements + kPatchThreads - 1) / kPatchThreads;
  using Pixels = Pixel[kAtOnce][kRows][kColumns];

  DEVICE static Pixels& pixels() {
    __shared__ Pixels pixels;
    return pixels;
  }

  DEVICE void fetch(u32 first) {
#pragma unroll
    for (u32 i = 0; i < kOwn; ++i) {
      const u32 element = pinned(thread_id()) + i * kPatchThreads;
      const u32 y = (patch_.top - kBorder) * kScale + element / kAcross;
      const u32 x = (patch_.left - kBorder) * kScale + element % kAcross;
      const bool exists = element < kElements && y < view_.shape[2] && x < view_.shape[3];
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        loaded_[i][k] =
            exists && first + k < patch_.end
                ? AnyFormat::load_read_only(view_.address(patch_.image, first + k, y, x))
                : 0;
      }
    }
  }

  DEVICE void publish() const {
    const AnyFormat format(view_.dtype);
#pragma unroll
    for (u32 i = 0; i < kOwn; ++i) {
      const u32 element = pinned(thread_id()) + i * kPatchThreads;
      const u32 y = element / kAcross, x = element % kAcross;
#pragma unroll
      for (u32 k = 0; k < kAtOnce && element < kElements; ++k) {
        pixels()[k][y / kScale][x / kScale].values[y % kScale * kScale + x % kScale] =
            format.widen(loaded_[i][k]);
      }
    }
  }

  const View<4>& view_;
  const Patch& patch_;
  typename AnyFormat::Bits loaded_[kOwn][kAtOnce];
};

// Zeros unless it `exists`.
template <typename AnyFormat>
DEVICE void load_quad(const View<4>& view, bool exists, u32 image, u32 channel, u32 y, u32 x,
                      float (&quad)[kQuad]) {
  const AnyFormat format(view.dtype);
  const u8* const corner = exists ? view.address(image, channel, 2 * y, 2 * x) : nullptr;
#pragma unroll
  for (u32 i = 0; i < kQuad; ++i) {
    const i64 offset = i / 2 * view.strides[2] + i % 2 * view.strides[3];
    quad[i] = format.widen(exists ? format.load_read_only(corner + offset) : 0);
  }
}

// The host has checked that each half of a quad is an aligned vector.
template <typename AnyFormat>
DEVICE void store_quad(const View<4>& view, const Patch& patch, u32 channel,
                       const float (&quad)[kQuad]) {
  const AnyFormat format(view.dtype);
#pragma unroll
  for (u32 row = 0; row < 2; ++row) {
    const float half[2] = {quad[2 * row], quad[2 * row + 1]};
    store_vector(format, view.address(patch.image, channel, 2 * patch.y() + row, 2 * patch.x()),
                 narrow_vector(format, half));
  }
}

DEVICE u32 row_of(const Patch& patch, u32 tap) { return patch.y() + tap / kTiledSide - kBorder; }
DEVICE u32 column_of(const Patch& patch, u32 tap) { return patch.x() + tap % kTiledSide - kBorder; }

template <typename AnyFormat>
DEVICE void reassemble(const TiledReassembly& p) {
  for_each_patch(p, [&](const Patch& patch) {
    const bool exists = p.has_pixel(patch.y(), patch.x());
    float masks[kTaps][kQuad];
#pragma unroll
    for (u32 tap = 0; tap < kTaps; ++tap) {
      load_quad<AnyFormat>(
          p.masks, exists && p.has_pixel(row_of(patch, tap), column_of(patch, tap)), patch.image,
          patch.group * kTaps + tap, patch.y(), patch.x(), masks[tap]);
    }
    Bordered<AnyFormat, 1, 4> input(p.input, patch);
    input.for_each_channel([](u32) {},
                           [&](u32 channel, u32 k) {
                             float sums[kQuad] = {};
#pragma unroll
                             for (u32 i = 0; i < kTaps * kQuad; ++i) {
                               sums[i % kQuad] =
                                   fmaf(masks[i / kQuad][i % kQuad],
                                        input.at(k, i / kQuad).values[0], sums[i % kQuad]);
                             }
                             if (exists) store_quad<AnyFormat>(p.out, patch, channel, sums);
                           });
  });
}

// A block takes all channels of a group.
template <typename AnyFormat>
DEVICE void gather_masks(const TiledReassembly& p) {
  constexpr u32 kAtOnce = 4;
  for_each_patch(p, [&](const Patch& patch) {
    const bool exists = p.has_pixel(patch.y(), patch.x());
    float sums[kTaps][kQuad] = {}, gradients[kAtOnce][kQuad];
    const auto load_gradients = [&](u32 first) {
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k) {
        load_quad<AnyFormat>(p.out, exists && first + k < patch.end, patch.image, first + k,
                             patch.y(), patch.x(), gradients[k]);
      }
    };
    Bordered<AnyFormat, 1, kAtOnce> input(p.input, patch);
    input.for_each_channel(load_gradients, [&](u32, u32 k) {
#pragma unroll
      for (u32 i = 0; i < kTaps * kQuad; ++i) {
        float& sum = sums[i / kQuad][i % kQuad];
        sum = fmaf(gradients[k][i % kQuad], input.at(k, i / kQuad).values[0], sum);
      }
    });
#pragma unroll
    for (u32 tap = 0; tap < kTaps && exists; ++tap) {
#pragma unroll
      for (float& sum : sums[tap]) {
        if (!p.has_pixel(row_of(patch, tap), column_of(patch, tap))) sum = 0;
      }
      store_quad<AnyFormat>(p.masks, patch, patch.group * kTaps + tap, sums[tap]);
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
      load_quad<AnyFormat>(p.masks, p.has_pixel(y, x), patch.image,
                           (patch.group + 1) * kTaps - 1 - tap, y, x, masks[tap]);
    }
    const AnyFormat format(p.input.dtype);
    Bordered<AnyFormat, kTiledScale, 2> gradient(p.out, patch);
    gradient.for_each_channel([](u32) {},
                              [&](u32 channel, u32 k) {
                                float sum = 0;
#pragma unroll
                                for (u32 tap = 0; tap < kTaps; ++tap) {
                                  const auto quad = gradient.at(k, tap);
#pragma unroll
                                  for (u32 i = 0; i < kQuad; ++i)
                                    sum = fmaf(masks[tap][i], quad.values[i], sum);
                                }
                                if (!p.has_pixel(patch.y(), patch.x())) return;
                                format.store(
                                    p.input.address(patch.image, channel, patch.y(), patch.x()),
                                    format.narrow(sum));
                              });
  });
}

INB_KERNEL(carafe_f32, TiledReassembly, kPatchThreads, 3) { reassemble<Format<float>>(p); }
INB_KERNEL(carafe_half, TiledReassembly, kPatchThreads, 3) { reassemble<HalfFormat>(p); }
INB_KERNEL(carafe_masks_f32, TiledReassembly, kPatchThreads, 3) { gather_masks<Format<float>>(p); }
INB_KERNEL(carafe_masks_half, TiledReassembly, kPatchThreads, 3) { gather_masks<HalfFormat>(p); }
INB_KERNEL(carafe_input_f32, TiledReassembly, kPatchThreads, 3) { gather_input<Format<float>>(p); }
INB_KERNEL(carafe_input_half, TiledReassembly, kPatchThreads, 3) { gather_input<HalfFormat>(p); }
