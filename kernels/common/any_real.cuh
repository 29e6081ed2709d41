// Reading a real of any type and alignment, where one case is usual and the rest should stay small.
#pragma once

#include "common/view.cuh"

// Not inlined: copies of its eight cases would be most of a kernel's image.
template <typename Real>
__device__ __noinline__ Real load_any_real(const u8* address, Dtype dtype) {
  const View<1> element{const_cast<u8*>(address), {1}, {0}, 1, dtype, 0};
  return sizeof(Real) == 8 ? element.get_f64(0) : element.get_f32(0);
}

template <typename Real, int kRank, typename... Index>
DEVICE Real get_real(const View<kRank>& view, Index... index) {
  u8* const address = view.address(index...);
  const bool is_usual =
      view.item_size == sizeof(Real) && reinterpret_cast<uintptr_t>(address) % sizeof(Real) == 0;
  return is_usual ? load_element<Real, kAligned>(address)
                  : load_any_real<Real>(address, view.dtype);
}
