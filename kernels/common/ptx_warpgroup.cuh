// Hopper's matrix instructions, which four warps run together. As for common/ptx.cuh, each has a
// twin in tests/sim/ptx_on_host.h. Guard them with `if (has_warpgroup_products())`, and list sm_90a
// in the file's targets. common/row_tile.cuh explains them.
#pragma once

#include <type_traits>

#include "common/half.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kIsBuiltForWarpgroups = true;
#else
constexpr bool kIsBuiltForWarpgroups = false;
#endif

#ifdef __CUDACC__

__device__ constexpr bool has_warpgroup_products() { return kIsBuiltForWarpgroups; }

namespace ptx {

// Lets the tensor cores read what this thread has put in shared memory, after a barrier.
DEVICE void fence_proxy_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Comes between a write to registers and a product that uses them.
DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

// Follows the products that one `wgmma_finish` is to wait for.
DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for this warp's products. The compiler takes a product to be over once it has started, so
// this also holds their registers until here.
template <u32 kOctets, u32 kWords>
DEVICE void wgmma_finish(float (&sums)[kOctets][4], const u32 (&a)[kWords]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (u32 i = 0; i < 4 * kOctets; ++i) asm volatile("" : "+f"(sums[i / 4][i % 4]));
#pragma unroll
  for (u32 i = 0; i < kWords; ++i) asm volatile("" ::"r"(a[i]));
}

// The instruction names every sum, so each width is spelled out.
#define INB_OCTET(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define INB_SUMS_16 INB_OCTET(0), INB_OCTET(1)
#define INB_SUMS_32 INB_SUMS_16, INB_OCTET(2), INB_OCTET(3)
#define INB_SUMS_48 INB_SUMS_32, INB_OCTET(4), INB_OCTET(5)
#define INB_SUMS_64 INB_SUMS_48, INB_OCTET(6), INB_OCTET(7)
#define INB_SUMS_96 INB_SUMS_64, INB_OCTET(8), INB_OCTET(9), INB_OCTET(10), INB_OCTET(11)
#define INB_SUMS_128 INB_SUMS_96, INB_OCTET(12), INB_OCTET(13), INB_OCTET(14), INB_OCTET(15)
#define INB_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define INB_NAMES_32 INB_NAMES_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define INB_NAMES_48 INB_NAMES_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define INB_NAMES_64 INB_NAMES_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define INB_NAMES_80 INB_NAMES_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define INB_NAMES_96 INB_NAMES_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define INB_NAMES_112 INB_NAMES_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define INB_NAMES_128 INB_NAMES_112 ", %56, %57, %58, %59, %60, %61, %62, %63"

#define INB_WGMMA_OF(columns, types, operands)                                             \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns types " {" INB_NAMES_##columns \
               "}, " operands ";"                                                          \
               : INB_SUMS_##columns                                                        \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int{kAdds}))

// Starts one step of common/matrix.cuh for `columns` columns. `b` describes where they lie in
// shared memory. Unless it `kAdds`, the product replaces the sums.
#define INB_WGMMA(columns, operands)                                          \
  template <typename T, bool kAdds>                                           \
  DEVICE void wgmma(float (&sums)[columns / 8][4], const u32(&a)[4], u64 b) { \
    if constexpr (std::is_same_v<T, f16>) {                                   \
      INB_WGMMA_OF(columns, "k16.f32.f16.f16", operands ", 1, 1, 0");         \
    } else if constexpr (std::is_same_v<T, bf16>) {                           \
      INB_WGMMA_OF(columns, "k16.f32.bf16.bf16", operands ", 1, 1, 0");       \
    } else {                                                                  \
      INB_WGMMA_OF(columns, "k8.f32.tf32.tf32", operands ", 1, 1");           \
    }                                                                         \
  }
INB_WGMMA(16, "{%8, %9, %10, %11}, %12, %13")
INB_WGMMA(32, "{%16, %17, %18, %19}, %20, %21")
INB_WGMMA(48, "{%24, %25, %26, %27}, %28, %29")
INB_WGMMA(64, "{%32, %33, %34, %35}, %36, %37")
INB_WGMMA(96, "{%48, %49, %50, %51}, %52, %53")
INB_WGMMA(128, "{%64, %65, %66, %67}, %68, %69")

}  // namespace ptx

#endif
