// Copies the operands of a tiled product that it cannot read in place. In a copy, every row is a
// whole number of aligned pieces, padded with zeros, and has the dtype of the product.

#include "common/shared_memory.cuh"
#include "common/view.cuh"

FOR_HOST constexpr u32 kRepackThreads = 256;

struct Repacking {
  View<3> source, copy;
  u64 pieces;  // Zero for an operand that needs no copy.
};

struct RepackParams {
  Repacking first, second;
};

DEVICE void repack_piece(const Repacking& job, u64 piece) {
  with_format(job.copy.dtype, [&](auto format) {
    constexpr u32 kWidth = kPiece / decltype(format)::item_size;
    const u32 pieces_of_row = job.copy.shape[2] / kWidth, middle_length = job.copy.shape[1];
    const u64 row = piece / pieces_of_row;
    const u32 outer = row / middle_length, middle = row % middle_length;
    const u32 first = piece % pieces_of_row * kWidth;
    float values[kWidth];
#pragma unroll
    for (u32 i = 0; i < kWidth; ++i) {
      const bool exists = first + i < job.source.shape[2];
      values[i] = exists ? job.source.get_real<float, kInlineUsual>(outer, middle, first + i) : 0;
    }
    store_vector(format, job.copy.address(outer, middle, first), narrow_vector(format, values));
  });
}

DEVICE void repack(const Repacking& job) {
  for (u64 piece = u64{blockIdx.x} * kRepackThreads + threadIdx.x; piece < job.pieces;
       piece += u64{gridDim.x} * kRepackThreads) {
    repack_piece(job, piece);
  }
}

INB_KERNEL(sparse_repack, RepackParams, kRepackThreads, 1) {
  repack(p.first);
  repack(p.second);
}
