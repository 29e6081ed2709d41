// out = a times b, through everything in common/matrix.cuh and common/shared_memory.cuh.
//
// A block is one warp, and computes 16 x 16 of the output. It stages the operands in dynamic shared
// memory, one step of the depth ahead, with zeros beyond their edges.

#include "common/matrix.cuh"
#include "common/warp.cuh"

// Each row starts on a piece.
struct Operand {
  const u8* data;
  u32 rows, row_bytes, pitch;

  DEVICE void stage(SharedAddress to, u32 row, u32 first_byte) const {
    const bool is_inside = row < rows && first_byte < row_bytes;
    start_copy(to, is_inside ? data + row * pitch + first_byte : data,
               is_inside ? min(row_bytes - first_byte, kPiece) : 0);
  }
};

struct ProductParams {
  // 16-bit types have b with a row for each element of the depth, and load it transposed. That
  // cannot be done for floats, which have b with a row for each column of the output.
  Operand a, b;
  float* out;
  u32 columns;
};

constexpr u32 kSide = 16;

// Both operands are staged as 16 rows of two pieces.
template <typename T>
struct Stage {
  static constexpr u32 kDepth = 2 * kPiece / sizeof(T);
  static constexpr bool kTransposesB = sizeof(T) == 2;

  alignas(kPiece) T a[kSide][kDepth], b[kSide][kDepth];
};

// `sums` has the left and the right eight columns.
template <typename T>
DEVICE void add_on_tensor_cores(float (&sums)[2][4], const Stage<T>& stage) {
  const u32 lane = lane_id(), half_depth = Stage<T>::kDepth / 2;
  u32 a[4], b[4];
  load_tiles(a, shared_address(&stage.a[lane % 16][lane / 16 * half_depth]));
  if constexpr (Stage<T>::kTransposesB) {
    load_tiles_transposed(b, shared_address(&stage.b[lane % 16][lane / 16 * 8]));
  } else {
    load_tiles(b, shared_address(&stage.b[lane / 16 * 8 + lane % 8][lane / 8 % 2 * half_depth]));
  }
  multiply_add(sums[0], Fragment<T, 4>(a), Fragment<T, 2>(b));
  multiply_add(sums[1], Fragment<T, 4>(a), Fragment<T, 2>(b + 2));
}

// Calls visit(sum, row, column) for each sum that this lane holds.
template <typename Visit>
DEVICE void for_each_sum(float (&sums)[2][4], Visit visit) {
#pragma unroll
  for (u32 i = 0; i < 8; ++i) {
    visit(sums[i / 4][i % 4], lane_id() / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane_id() % 4 * 2 + i % 2);
  }
}

template <typename T>
DEVICE void add_plainly(float (&sums)[2][4], const Stage<T>& stage) {
  for_each_sum(sums, [&](float& sum, u32 row, u32 column) {
    for (u32 k = 0; k < Stage<T>::kDepth; ++k) {
      const T b = Stage<T>::kTransposesB ? stage.b[k][column] : stage.b[column][k];
      sum = fmaf(widen(stage.a[row][k]), widen(b), sum);
    }
  });
}

template <typename T>
DEVICE void tiled_product(const ProductParams& p) {
  Stage<T>* stages = dynamic_shared<Stage<T>>();
  const u32 across = ceil_div(p.columns, kSide);
  const u32 top = blockIdx.x / across * kSide, left = blockIdx.x % across * kSide;
  const auto start_step = [&](u32 step) {
    const u32 row = lane_id() / 2, byte = lane_id() % 2 * kPiece, own = lane_id() * kPiece;
    const SharedAddress a = shared_address(stages[step % 2].a) + own;
    const SharedAddress b = shared_address(stages[step % 2].b) + own;
    p.a.stage(a, top + row, step * 2 * kPiece + byte);
    if constexpr (Stage<T>::kTransposesB) {
      p.b.stage(b, step * kSide + row, left * sizeof(T) + byte);
    } else {
      p.b.stage(b, left + row, step * 2 * kPiece + byte);
    }
  };

  float sums[2][4] = {};
  const u32 steps = ceil_div(p.a.row_bytes, 2 * kPiece);
  start_step(0);
  group_copies();
  for (u32 step = 0; step < steps; ++step) {
    if (step + 1 < steps) start_step(step + 1);
    group_copies();
    finish_copies<1>();
    __syncthreads();
    const Stage<T>& stage = stages[step % 2];
    has_tensor_cores<T>() ? add_on_tensor_cores(sums, stage) : add_plainly(sums, stage);
    __syncthreads();
  }
  for_each_sum(sums, [&](float sum, u32 row, u32 column) {
    if (top + row < p.a.rows && left + column < p.columns) {
      p.out[(top + row) * p.columns + left + column] = sum;
    }
  });
}

INB_KERNEL(tiled_product_float16, ProductParams, kLanes, 1) { tiled_product<f16>(p); }
INB_KERNEL(tiled_product_bfloat16, ProductParams, kLanes, 1) { tiled_product<bf16>(p); }
INB_KERNEL(tiled_product_float32, ProductParams, kLanes, 1) { tiled_product<float>(p); }
