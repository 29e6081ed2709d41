// Sigmoid focal loss and its gradient. Each element depends on its own logit and its row's target.
//
// Packed tensors are taken as one run, in pieces of 16 bytes that may span rows. Each logit and
// upstream gradient is read once, and each result written once. Any other view goes element by
// element, through the same arithmetic.

#include "boxes/focal_loss.cuh"
#include "common/alarm.cuh"

FOR_HOST constexpr u32 kThreads = 256;
FOR_HOST constexpr u32 kPieceBytes = 16;

struct FocalLossParams {
  View<2> logits, upstream, out;  // `upstream` is left out in the forward pass.
  View<1> targets, weight;
  Alarm bad_targets;
  i64 ignore_index, background;
  u64 counted_classes;  // No column below this is that of the `ignore_index`.
  i64 step_rows;  // With `step_columns`, how far a thread goes from one piece or element to its
                  // next.
  double gamma, alpha;
  float gamma_f32, alpha_f32, beta_f32;  // beta is 1 - alpha.
  u32 first_label;
  u32 has_ignore_index;
  u32 counts_background;  // Whether `background` differs from `ignore_index`.
  u32 step_columns;

  DEVICE bool ignores(i64 target) const {
    return (first_label == 1 && target < 0) || (has_ignore_index && target == ignore_index);
  }
};

// Rows --------------------------------------------------------------------------------------------

// In place of a target's column.
constexpr i32 kNoColumn = -1, kIgnored = -2;

// What a target means for its row.
template <typename Real>
struct Row {
  i32 target_column;
  Real target_factor, other_factor;
};

template <Alignment kAlignment>
DEVICE i64 read_target(const FocalLossParams& p, i64 row) {
  return load_integer<kAlignment>(p.targets.address(row), p.targets.item_size);
}

// Sets `stray` for a target that is out of range, and gives its row factors of NaN.
template <typename Real>
DEVICE Row<Real> interpret(const FocalLossParams& p, i64 target, bool& stray) {
  constexpr bool kWide = sizeof(Real) == 8;
  const u64 classes = p.logits.shape[1], column = static_cast<u64>(target) - p.first_label;
  Row<Real> result{kNoColumn, Real(kWide ? p.alpha : p.alpha_f32),
                   Real(kWide ? 1 - p.alpha : p.beta_f32)};
  // The kernels are bound by their instructions, so the usual targets take one or two tests.
  if (column >= p.counted_classes) {
    if ((target == p.background) & (p.counts_background != 0)) return result;
    const bool ignored = p.ignores(target), is_stray = !ignored & (column >= classes);
    if (ignored) result.target_column = kIgnored;
    if (is_stray) stray = true, result.other_factor = NAN;
    if (ignored | is_stray) return result;
  }
  result.target_column = static_cast<i32>(column);
  if (p.weight.present()) {
    const Real weight = p.weight.get_real<Real, kInlineNone>(column);
    result.target_factor *= weight;
    result.other_factor *= weight;
  }
  return result;
}

// After the loop over rows. With an atomic inside it, the compiler lets the lanes of a warp part
// there, and each group then does the arithmetic separately.
DEVICE void report(const FocalLossParams& p, bool stray) {
  if (stray) p.bad_targets.raise();
}

// An element of the matrix, which steps through it in row-major order without dividing.
struct Place {
  i64 row;
  u32 column;

  DEVICE Place(u64 element, u32 classes) : row(element / classes), column(element % classes) {}

  DEVICE void advance(const FocalLossParams& p, u32 classes) {
    row += p.step_rows;
    column += p.step_columns;
    if (column >= classes) column -= classes, ++row;
  }
};

// Replaces consecutive logits, the first at `place`, by their losses or the derivatives of those.
// For more than one, the targets must be aligned.
template <bool kDerivative, typename Real, int kCount>
DEVICE void transform(const FocalLossParams& p, Place place, i64 first_target,
                      Real (&values)[kCount], bool& stray) {
  const i32 classes = static_cast<i32>(p.logits.shape[1]);
  Row<Real> row = interpret<Real>(p, first_target, stray);
  Real factors[kCount];
#pragma unroll
  for (i32 i = 0; i < kCount; ++i) factors[i] = row.other_factor;

  // `start` is where the row begins, counted from the first value.
#pragma unroll 1
  for (i32 start = -static_cast<i32>(place.column);;) {
    const i32 target = start + row.target_column, end = start + classes;
    if (row.target_column == kIgnored) {
#pragma unroll
      for (i32 i = 0; i < kCount; ++i) values[i] = (start <= i) & (i < end) ? -INFINITY : values[i];
    } else if (row.target_column >= 0 && target >= 0 && target < kCount) {
      const Real factor = kDerivative ? -row.target_factor : row.target_factor;
#pragma unroll
      for (i32 i = 0; i < kCount; ++i) {
        values[i] = i == target ? -values[i] : values[i];
        factors[i] = i == target ? factor : factors[i];
      }
    }
    if (kCount == 1 || end >= kCount) break;
    start = end;
    row = interpret<Real>(p, read_target<kAligned>(p, ++place.row), stray);
#pragma unroll
    for (i32 i = 1; i < kCount; ++i) factors[i] = i >= start ? row.other_factor : factors[i];
  }

  const Real gamma = sizeof(Real) == 8 ? p.gamma : p.gamma_f32;
  if (gamma == 2) {
#pragma unroll
    for (i32 i = 0; i < kCount; ++i) values[i] = focal<kDerivative, true>(values[i], gamma);
  } else {
#pragma unroll
    for (i32 i = 0; i < kCount; ++i) values[i] = focal<kDerivative, false>(values[i], gamma);
  }
#pragma unroll
  for (i32 i = 0; i < kCount; ++i) values[i] *= factors[i];
}

// Any view ----------------------------------------------------------------------------------------

template <typename Real, bool kBackward>
DEVICE void fill_strided(const FocalLossParams& p) {
  const u32 classes = static_cast<u32>(p.logits.shape[1]);
  bool stray = false;
  for (Place at(u64{blockIdx.x} * kThreads + threadIdx.x, classes); at.row < p.logits.shape[0];
       at.advance(p, classes)) {
    Real value[] = {p.logits.get_real<Real, kInlineUsual>(at.row, at.column)};
    const Real upstream =
        kBackward ? p.upstream.get_real<Real, kInlineUsual>(at.row, at.column) : 1;
    transform<kBackward>(p, at, read_target<kAnyAlignment>(p, at.row), value, stray);
    if constexpr (sizeof(Real) == 8) {
      p.out.set(value[0] * upstream, at.row, at.column);
    } else {
      p.out.set_real(value[0] * upstream, at.row, at.column);
    }
  }
  report(p, stray);
}

INB_KERNEL(focal_loss_strided, FocalLossParams, kThreads, 1) { fill_strided<float, false>(p); }
INB_KERNEL(focal_loss_f64, FocalLossParams, kThreads, 1) { fill_strided<double, false>(p); }
INB_KERNEL(focal_gradient_strided, FocalLossParams, kThreads, 1) { fill_strided<float, true>(p); }
INB_KERNEL(focal_gradient_f64, FocalLossParams, kThreads, 1) { fill_strided<double, true>(p); }

// Packed tensors ----------------------------------------------------------------------------------

// `upstream` is packed too, or one value for all, as the gradient of a sum is.
template <typename T, bool kBackward, int kCount>
DEVICE void fill_piece(const FocalLossParams& p, u64 element, Place place, bool& stray) {
  const Format<T> format;
  const auto address_in = [&](const View<2>& view) {
    assert(view.data + element * sizeof(T) == view.address(place.row, place.column));
    assert(element + kCount <= static_cast<u64>(view.shape[0] * view.shape[1]));
    return view.data + element * sizeof(T);
  };
  const auto logits = load_vector<kCount>(format, address_in(p.logits));
  BitsVector<Format<T>, kCount> upstream{};
  if (kBackward && (p.upstream.strides[0] | p.upstream.strides[1]) != 0) {
    upstream = load_vector<kCount>(format, address_in(p.upstream));
  } else if (kBackward) {
    upstream = upstream.all(format.load(p.upstream.address(0, 0)));
  }

  float values[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = format.widen(logits.values[i]);
  transform<kBackward>(p, place, read_target<kAligned>(p, place.row), values, stray);
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] *= kBackward ? format.widen(upstream.values[i]) : 1.f;
  store_vector(format, address_in(p.out), narrow_vector(format, values));
}

template <typename T, bool kBackward>
DEVICE void fill_packed(const FocalLossParams& p) {
  constexpr int kCount = kPieceBytes / sizeof(T);
  const u32 classes = static_cast<u32>(p.logits.shape[1]);
  const u64 elements = p.logits.shape[0] * p.logits.shape[1],
            in_pieces = elements / kCount * kCount;
  const u64 thread = u64{blockIdx.x} * kThreads + threadIdx.x;
  const u64 stride = u64{gridDim.x} * kThreads * kCount;
  Place place(thread * kCount, classes);
  bool stray = false;
  for (u64 element = thread * kCount; element < in_pieces; element += stride) {
    fill_piece<T, kBackward, kCount>(p, element, place, stray);
    place.advance(p, classes);
  }
  if (const u64 left_over = in_pieces + thread; left_over < elements) {
    fill_piece<T, kBackward, 1>(p, left_over, Place(left_over, classes), stray);
  }
  report(p, stray);
}

INB_KERNEL(focal_loss_f32, FocalLossParams, kThreads, 6) { fill_packed<float, false>(p); }
INB_KERNEL(focal_loss_f16, FocalLossParams, kThreads, 6) { fill_packed<f16, false>(p); }
INB_KERNEL(focal_loss_bf16, FocalLossParams, kThreads, 6) { fill_packed<bf16, false>(p); }
INB_KERNEL(focal_gradient_f32, FocalLossParams, kThreads, 6) { fill_packed<float, true>(p); }
INB_KERNEL(focal_gradient_f16, FocalLossParams, kThreads, 5) { fill_packed<f16, true>(p); }
INB_KERNEL(focal_gradient_bf16, FocalLossParams, kThreads, 5) { fill_packed<bf16, true>(p); }
