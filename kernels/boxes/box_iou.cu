// How much each box of one set overlaps each box of another.
//
// A block fills one tile of the matrix. It prepares the tile's row boxes in shared memory, and each
// thread walks down one column, so a warp's stores are consecutive at any alignment. The traffic is
// the matrix, written once. Every element depends on its two boxes alone.

#include "boxes/solid.cuh"

// Also the most rows, and the most columns, in a tile.
FOR_HOST constexpr u32 kThreads = 256;
// The most rows of a tile that one thread visits.
FOR_HOST constexpr u32 kMostSteps = 32;

struct BoxIouParams : BoxPairs {
  View<2> out;
  u64 tiles;
  u32 tiles_across, tile_rows, tile_columns;
  u32 out_is_aligned_f32;
  float offset;

  DEVICE bool is_over_first() const { return divisor == kFirstBox; }
};

// Tiles -------------------------------------------------------------------------------------------

// A narrow tile has several threads in each column, which take its rows in turn.
struct Tile {
  i64 top, left;
  u32 rows, columns;
  // This thread's elements.
  u32 column, first_row, row_step;

  DEVICE Tile(const BoxIouParams& p, u64 index)
      : top(index / p.tiles_across * p.tile_rows),
        left(index % p.tiles_across * p.tile_columns),
        rows(min(i64{p.tile_rows}, p.out.shape[0] - top)),
        columns(min(i64{p.tile_columns}, p.out.shape[1] - left)),
        column(threadIdx.x % p.tile_columns),
        first_row(threadIdx.x / p.tile_columns),
        row_step(kThreads / p.tile_columns) {}

  DEVICE bool has_work() const { return column < columns && first_row < min(row_step, rows); }

  // Calls `visit(row, address)` for each of this thread's elements.
  template <int kUnroll, typename Visit>
  DEVICE void walk(const View<2>& out, Visit visit) const {
    const i64 stride = row_step * out.strides[0];
    const u32 steps = ceil_div(rows - first_row, row_step);
    u8* address = out.address(top + first_row, left + column);
#pragma unroll kUnroll
    for (u32 step = 0, row = first_row; step < steps; ++step, row += row_step, address += stride) {
      assert(address == out.address(top + row, left + column));
      visit(row, address);
    }
  }
};

// Upright boxes -----------------------------------------------------------------------------------

template <typename Real>
struct alignas(16) Upright {
  Real x1, y1, x2, y2, area;
};

template <typename Real>
DEVICE Upright<Real> read_upright(const BoxIouParams& p, const View<2>& boxes, i64 box) {
  Real at[4];
#pragma unroll
  for (u32 i = 0; i < 4; ++i) at[i] = boxes.get_real<Real, kInlineUsual>(box, i);
  if (!(isfinite(at[0]) & isfinite(at[1]) & isfinite(at[2]) & isfinite(at[3])))
    warn(p.warnings, kNotFinite);
  return {at[0], at[1], at[2], at[3], (at[2] - at[0] + p.offset) * (at[3] - at[1] + p.offset)};
}

// Over the first box's area, the second's adds nothing but a NaN.
template <typename Real>
DEVICE Upright<Real> read_second_upright(const BoxIouParams& p, i64 box) {
  Upright<Real> second = read_upright<Real>(p, p.b, box);
  if (p.is_over_first() && !isnan(second.area)) second.area = 0;
  return second;
}

// torchvision's arithmetic. The fused product is exact, and a NaN arrives through an area.
template <typename Real, typename Divide>
DEVICE Real upright_ratio(const BoxIouParams& p, const Upright<Real>& a, const Upright<Real>& b,
                          Divide divide) {
  const Real width = max(min(a.x2, b.x2) - max(a.x1, b.x1) + p.offset, Real{0});
  const Real height = max(min(a.y2, b.y2) - max(a.y1, b.y1) + p.offset, Real{0});
  const Real shared = width * height;
  return divide(shared, fma(shared, p.is_over_first() ? Real{0} : Real{-1}, a.area + b.area));
}

struct AnyQuotient {
  // Most pairs are apart, and the compiler's division takes its slow route for a zero.
  template <typename Real>
  DEVICE Real operator()(Real shared, Real whole) const {
    return shared == 0 && whole > 0 ? 0 : shared / whole;
  }
};

// With such coordinates, a shared area is 0 or at least 2^-78, and a union under 2^44.
DEVICE bool is_moderate(const Upright<float>& box) {
  const auto fits = [](float at) {
    return (at == 0.f) | ((fabsf(at) >= 0x1p-16f) & (fabsf(at) <= 0x1p20f));
  };
  return fits(box.x1) & fits(box.y1) & fits(box.x2) & fits(box.y2);
}

// The steps of a correctly rounded division, without the branch for extreme exponents that would
// double an element's cost. Between moderate boxes no step overflows or underflows.
struct ModerateQuotient {
  DEVICE float operator()(float shared, float whole) const {
    float inverse = ptx::approximate_reciprocal(whole);
    inverse = fmaf(inverse, fmaf(-whole, inverse, 1.f), inverse);
    const float estimate = shared * inverse;
    return fmaf(fmaf(-whole, estimate, shared), inverse, estimate);
  }
};

template <typename Real>
DEVICE void fill_upright(const BoxIouParams& p) {
  __shared__ Upright<Real> row_boxes[kThreads];
  for (u64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    const Tile tile(p, index);
    Upright<Real> a{}, b{};
    if (tile.has_work()) b = read_second_upright<Real>(p, tile.left + tile.column);
    if (threadIdx.x < tile.rows) a = read_upright<Real>(p, p.a, tile.top + threadIdx.x);
    row_boxes[threadIdx.x] = a;
    bool is_usual = false;
    if constexpr (sizeof(Real) == 4)
      is_usual = p.out_is_aligned_f32 && is_moderate(a) && is_moderate(b);
    is_usual = !__syncthreads_or(!is_usual);

    if (tile.has_work() && !is_usual) {
      tile.walk<1>(p.out, [&](u32 row, u8* address) {
        store_element(address, upright_ratio(p, row_boxes[row], b, AnyQuotient{}));
      });
    } else if constexpr (sizeof(Real) == 4) {
      if (tile.has_work()) {
        tile.walk<4>(p.out, [&](u32 row, u8* address) {
          store_element<float, kAligned>(address,
                                         upright_ratio(p, row_boxes[row], b, ModerateQuotient{}));
        });
      }
    }
    __syncthreads();
  }
}

INB_KERNEL(box_iou_f32, BoxIouParams, kThreads, 6) { fill_upright<float>(p); }
INB_KERNEL(box_iou_f64, BoxIouParams, kThreads, 1) { fill_upright<double>(p); }

// Rotated and 3-D boxes ---------------------------------------------------------------------------

// The centre and half sides of an upright box around a rotated one. Its margin is a hundred times
// what `rotated_overlap` rounds by, so that gives exactly 0 for boxes whose bounds are apart.
DEVICE float4 bounds_of(const Rotated<float>& box) {
  const float cos = fabsf(box.cos) + 1e-4f, sin = fabsf(box.sin) + 1e-4f;
  return make_float4(box.x, box.y, cos * box.half_w + sin * box.half_h,
                     sin * box.half_w + cos * box.half_h);
}

DEVICE bool are_apart(float4 a, float4 b) {
  return (fabsf(a.x - b.x) > a.z + b.z) | (fabsf(a.y - b.y) > a.w + b.w);
}

// Few pairs are near each other, but most warps meet one. So the tile is first filled with zeros
// while the near pairs are listed, and then all threads share the list.
INB_KERNEL(box_iou_rotated, BoxIouParams, kThreads, 4) {
  // A wide tile is short, so its boxes fit in one list, and two blocks fit in 64 KiB.
  __shared__ Solid<float> boxes[kThreads + kMostSteps];
  assert(p.tile_rows + p.tile_columns <= kThreads + kMostSteps);
  Solid<float>*const row_boxes = boxes, *const column_boxes = boxes + p.tile_rows;
  __shared__ float4 row_bounds[kThreads];
  __shared__ u16 near_pairs[kThreads * kMostSteps];
  __shared__ u32 near_count;
  for (u64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    const Tile tile(p, index);
    if (threadIdx.x == 0) near_count = 0;
    if (threadIdx.x < tile.columns) {
      column_boxes[threadIdx.x] = Solid<float>::read(p, p.b, tile.left + threadIdx.x);
    }
    if (threadIdx.x < tile.rows) {
      row_boxes[threadIdx.x] = Solid<float>::read(p, p.a, tile.top + threadIdx.x);
      row_bounds[threadIdx.x] = bounds_of(row_boxes[threadIdx.x].base);
    }
    __syncthreads();

    if (tile.has_work()) {
      const float4 bounds = bounds_of(column_boxes[tile.column].base);
      u32 near_steps = 0, step_bit = 1;
      const auto note = [&](u32 row) {
        if (!are_apart(row_bounds[row], bounds)) near_steps |= step_bit;
        step_bit <<= 1;
      };
      if (p.out_is_aligned_f32) {
        tile.walk<4>(p.out, [&](u32 row, u8* address) {
          note(row);
          store_element<float, kAligned>(address, 0.f);
        });
      } else {
#pragma unroll 1
        for (u32 row = tile.first_row; row < tile.rows; row += tile.row_step) {
          note(row);
          p.out.set_real(0.f, tile.top + row, tile.left + tile.column);
        }
      }
      u32 slot = atomicAdd(&near_count, u32(__popc(near_steps)));
      for (; near_steps != 0; near_steps &= near_steps - 1) {
        const u32 row = tile.first_row + (__ffs(near_steps) - 1) * tile.row_step;
        near_pairs[slot++] = row * kThreads + tile.column;
      }
    }
    __syncthreads();

    for (u32 slot = threadIdx.x; slot < near_count; slot += kThreads) {
      const u32 row = near_pairs[slot] / kThreads, column = near_pairs[slot] % kThreads;
      const float ratio = overlap_ratio(p, row_boxes[row], column_boxes[column]);
      if (ratio != 0.f) p.out.set_real(ratio, tile.top + row, tile.left + column);
    }
    __syncthreads();
  }
}

// In f64 the list would not fit in shared memory beside the boxes, so each pair is taken in turn.
INB_KERNEL(box_iou_rotated_f64, BoxIouParams, kThreads, 1) {
  __shared__ Solid<double> row_boxes[kThreads];
  for (u64 index = blockIdx.x; index < p.tiles; index += gridDim.x) {
    const Tile tile(p, index);
    if (threadIdx.x < tile.rows) {
      row_boxes[threadIdx.x] = Solid<double>::read(p, p.a, tile.top + threadIdx.x);
    }
    __syncthreads();
    if (tile.has_work()) {
      const auto b = Solid<double>::read(p, p.b, tile.left + tile.column);
      tile.walk<1>(p.out, [&](u32 row, u8* address) {
        store_element(address, overlap_ratio(p, row_boxes[row], b));
      });
    }
    __syncthreads();
  }
}

// Row by row, into one column ---------------------------------------------------------------------

template <typename Visit>
DEVICE void for_each_row(const BoxIouParams& p, Visit visit) {
  for (i64 i = blockIdx.x * kThreads + threadIdx.x; i < p.out.shape[0]; i += gridDim.x * kThreads) {
    visit(i);
  }
}

template <typename Real>
DEVICE void fill_upright_rows(const BoxIouParams& p) {
  for_each_row(p, [&](i64 i) {
    const Upright<Real> a = read_upright<Real>(p, p.a, i), b = read_second_upright<Real>(p, i);
    p.out.set(upright_ratio(p, a, b, AnyQuotient{}), i, 0);
  });
}

template <typename Real>
DEVICE void fill_rotated_rows(const BoxIouParams& p) {
  for_each_row(p, [&](i64 i) {
    p.out.set(overlap_ratio(p, Solid<Real>::read(p, p.a, i), Solid<Real>::read(p, p.b, i)), i, 0);
  });
}

INB_KERNEL(box_iou_rows_f32, BoxIouParams, kThreads, 1) { fill_upright_rows<float>(p); }
INB_KERNEL(box_iou_rows_f64, BoxIouParams, kThreads, 1) { fill_upright_rows<double>(p); }
INB_KERNEL(box_iou_rows_rotated, BoxIouParams, kThreads, 1) { fill_rotated_rows<float>(p); }
INB_KERNEL(box_iou_rows_rotated_f64, BoxIouParams, kThreads, 1) { fill_rotated_rows<double>(p); }
