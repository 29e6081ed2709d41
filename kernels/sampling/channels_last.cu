// Copies a map between a caller's planes and rows in scratch, which have each pixel's channels side
// by side. A block moves a square of pixels by channels through shared memory.

#include "common/shared_memory.cuh"
#include "common/view.cuh"

FOR_HOST constexpr u32 kSquareSide = 64;
// The elements whose room a block needs in shared memory.
FOR_HOST constexpr u32 kSquareRoom = (kSquareSide + 5) * kSquareSide;
constexpr u32 kSquareThreads = 256;
// A thread moves this many channels of a row at once.
constexpr u32 kRowVector = 4;

struct Relayout {
  View<5> planes;  // By image, group, channel, y and x.
  View<4> rows;    // By image, pixel, group and channel. Zeros pad a group to whole vectors.
  bool to_rows, are_planes_aligned;
};

template <typename Bits>
class Square {
 public:
  DEVICE Square(const Relayout& p, u32 image, u32 first_pixel, u32 first_channel)
      : p_(p), first_pixel_(first_pixel), first_channel_(first_channel), image_(image) {
    if (thread_id() >= kSquareSide) return;
    const u32 padded = p.rows.shape[3], own = first_channel + thread_id();
    const u32 group = own / padded, channel = own % padded;
    const bool exists = group < p.planes.shape[1] && channel < p.planes.shape[2];
    shared().planes[thread_id()] = exists ? p.planes.address(image, group, channel, 0, 0) : nullptr;
  }

  DEVICE void read_planes() const {
    if (!p_.are_planes_aligned) {
      return for_each_element<1>([&](u32, u8* address, Bits& value) {
        value = address == nullptr ? 0 : load_element<Bits>(address);
      });
    }
    Bits loaded[kElements];
    for_each_element<kElements>([&](u32 i, u8* address, Bits&) {
      loaded[i] = address == nullptr ? 0 : __ldg(reinterpret_cast<const Bits*>(address));
    });
    for_each_element<kElements>([&](u32 i, u8*, Bits& value) { value = loaded[i]; });
  }

  DEVICE void write_planes() const {
    for_each_element<2>([&](u32, u8* address, Bits& value) {
      if (address != nullptr) store_element(address, value);
    });
  }

  template <bool kToRows>
  DEVICE void move_rows() const {
    constexpr u32 kAcross = kSquareSide / kRowVector;
    const u32 channel = thread_id() % kAcross * kRowVector;
    if (first_channel_ + channel >= p_.rows.shape[2] * p_.rows.shape[3]) return;
#pragma unroll
    for (u32 first = 0; first < kSquareSide; first += kSquareThreads / kAcross) {
      const u32 pixel = first + thread_id() / kAcross;
      if (first_pixel_ + pixel >= p_.rows.shape[1]) continue;
      auto* const row = reinterpret_cast<Vector<Bits, kRowVector>*>(
          p_.rows.address(image_, first_pixel_ + pixel, 0, 0) +
          u64{first_channel_ + channel} * sizeof(Bits));
      Vector<Bits, kRowVector> vector;
      if (!kToRows) vector = *row;
#pragma unroll
      for (u32 i = 0; i < kRowVector; ++i) {
        if (kToRows) vector.values[i] = shared().values[channel + i][pixel];
        if (!kToRows) shared().values[channel + i][pixel] = vector.values[i];
      }
      if (kToRows) *row = vector;
    }
  }

 private:
  static constexpr u32 kElements = kSquareSide * kSquareSide / kSquareThreads;

  struct Shared {
    u8* planes[kSquareSide];  // Null for padding.
    Bits values[kSquareSide][kSquareSide + 1];
  };

  static_assert(sizeof(Shared) <= kSquareRoom * sizeof(Bits));

  DEVICE static Shared& shared() { return *dynamic_shared<Shared>(); }

  // Calls visit(i, address or null, place in shared memory) for some channels of one pixel.
  template <u32 kUnrolled, typename Visit>
  DEVICE void for_each_element(Visit visit) const {
    const u32 own = thread_id() % kSquareSide, pixel = first_pixel_ + own;
    if (pixel >= p_.rows.shape[1]) return;
    const u32 width = p_.planes.shape[4];
    const i64 offset = pixel / width * p_.planes.strides[3] + pixel % width * p_.planes.strides[4];
#pragma unroll kUnrolled
    for (u32 i = 0; i < kElements; ++i) {
      const u32 channel = i * (kSquareSide / kElements) + thread_id() / kSquareSide;
      u8* const plane = shared().planes[channel];
      visit(i, plane == nullptr ? plane : plane + offset, shared().values[channel][own]);
    }
  }

  const Relayout& p_;
  const u32 first_pixel_, first_channel_, image_;
};

template <typename Bits>
DEVICE void relayout(const Relayout& p) {
  const u32 down = ceil_div<u32>(p.rows.shape[1], kSquareSide);
  const u32 across = ceil_div<u32>(p.rows.shape[2] * p.rows.shape[3], kSquareSide);
  // The host has checked that the squares are fewer than 2^31.
  const u32 squares = static_cast<u32>(p.rows.shape[0]) * down * across;
#pragma unroll 1
  for (u32 index = blockIdx.x; index < squares; index += gridDim.x) {
    const u32 strip = index / across;
    const Square<Bits> square(p, strip / down, strip % down * kSquareSide,
                              index % across * kSquareSide);
    __syncthreads();
    p.to_rows ? square.read_planes() : square.template move_rows<false>();
    __syncthreads();
    p.to_rows ? square.template move_rows<true>() : square.write_planes();
    __syncthreads();
  }
}

INB_KERNEL(relayout_16, Relayout, kSquareThreads, 4) { relayout<u16>(p); }
INB_KERNEL(relayout_32, Relayout, kSquareThreads, 4) { relayout<u32>(p); }
INB_KERNEL(relayout_64, Relayout, kSquareThreads, 2) { relayout<u64>(p); }
