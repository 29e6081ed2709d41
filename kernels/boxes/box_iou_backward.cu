// The gradient of the overlaps of rotated and 3-D boxes. src/ops/boxes/box_iou/gradient.rs gives
// the same bits.
//
// As a box moves, the shared area grows by what the part of its outline inside the other box sweeps
// over. So each of its sides is clipped to the other box, and no polygon is built. A side that lies
// on the other's outline counts half, which is the mean of the slopes on both sides of that kink.

#include "boxes/solid.cuh"
#include "common/warp.cuh"

FOR_HOST constexpr u32 kGradientThreads = 128;
// Those of a rotated box, and then z and the height.
constexpr u32 kFields = 7;

struct PairGradients : BoxPairs {
  View<2> grad_out, grad_a, grad_b;
  // If so, a thread takes a box and its one partner. Otherwise a warp's lanes share the partners.
  bool is_row_wise;
};

// How much an end at `own` counts as being inside a limit.
template <typename Real>
DEVICE Real share_inside(Real own, Real limit) {
  return own < limit ? 1 : own == limit ? 0.5 : 0;
}

// A part of a side, measured from the side's middle.
template <typename Real>
struct Stretch {
  Real from, to, weight;

  // Keeps the part whose coordinate, `start` at the middle, is within `limit` of zero.
  DEVICE void clip(Real start, Real slope, Real limit) {
    if (slope == 0) {
      weight *= share_inside(fabs(start), limit);
      return;
    }
    const Real one = (-limit - start) / slope, other = (limit - start) / slope;
    from = max(from, min(one, other)), to = min(to, max(one, other));
  }
};

// Those of the shared area, by the first five fields of `own`.
template <typename Real>
DEVICE void area_slopes(const Rotated<Real>& own, const Rotated<Real>& other,
                        Real (&slopes)[kFields]) {
  const Real dx = own.x - other.x, dy = own.y - other.y;
  const Real x = dx * other.cos + dy * other.sin, y = dy * other.cos - dx * other.sin;
  // The outward normal of each side in turn, in the other's frame.
  Real across = own.cos * other.cos + own.sin * other.sin;
  Real down = own.sin * other.cos - own.cos * other.sin;
  if (down == 0) across = across < 0 ? -1 : 1;
  Real lengths[4], torque = 0;
#pragma unroll
  for (u32 side = 0; side < 4; ++side) {
    const Real out = side % 2 ? own.half_h : own.half_w, half = side % 2 ? own.half_w : own.half_h;
    Stretch<Real> inside = {-half, half, 1};
    inside.clip(x + across * out, -down, other.half_w);
    inside.clip(y + down * out, across, other.half_h);
    lengths[side] = 0;
    if (inside.from < inside.to) {
      lengths[side] = inside.weight * (inside.to - inside.from);
      torque -= lengths[side] * (Real{0.5} * (inside.from + inside.to));
    }
    const Real before = across;
    across = -down, down = before;
  }
  const Real along = lengths[0] - lengths[2], aside = lengths[1] - lengths[3];
  slopes[0] = along * own.cos - aside * own.sin, slopes[1] = along * own.sin + aside * own.cos;
  slopes[2] = Real{0.5} * (lengths[0] + lengths[2]),
  slopes[3] = Real{0.5} * (lengths[1] + lengths[3]);
  slopes[4] = torque;
}

// Those of a pair's result, by the fields of `own`.
template <typename Real>
DEVICE void ratio_slopes(const BoxPairs& p, const Solid<Real>& own, const Solid<Real>& other,
                         bool is_first, Real (&slopes)[kFields]) {
  const bool is_finite = own.is_finite() && other.is_finite();
#pragma unroll
  for (Real& slope : slopes) slope = is_finite ? 0 : NAN;
  const Overlap<Real> overlap(p, is_first ? own : other, is_first ? other : own);
  if (!is_finite || overlap.volume == 0) return;
  const Real by_shared = (p.divisor == kUnion ? 1 + overlap.ratio() : 1) / overlap.whole;
  area_slopes(own.base, other.base, slopes);
  slopes[4] *= p.turn;
#pragma unroll
  for (u32 i = 0; i < 5; ++i) slopes[i] *= by_shared * overlap.height;
  const Real top = share_inside(own.top(p, own.z), other.top(p, own.z));
  const Real bottom = share_inside(other.bottom(p, own.z), own.bottom(p, own.z));
  slopes[5] = by_shared * overlap.area * (top - bottom) / overlap.unit;
  slopes[6] = by_shared * overlap.area * (top * (1 - p.sunk) + bottom * p.sunk) / overlap.unit;
  if (p.divisor == kUnion || (p.divisor == kFirstBox && is_first)) {
    const Real by_own = own.sign() * overlap.ratio() / overlap.whole;
    const Real height = own.height / overlap.unit;
    slopes[2] -= by_own * height * (2 * own.base.half_h);
    slopes[3] -= by_own * height * (2 * own.base.half_w);
    slopes[6] -= by_own * rotated_area(own.base) / overlap.unit;
  }
  if (own.is_flipped[0]) slopes[2] = -slopes[2];
  if (own.is_flipped[1]) slopes[3] = -slopes[3];
}

template <typename Real>
DEVICE void add_up_box(const PairGradients& p, bool is_first, u32 box) {
  const View<2>&boxes = is_first ? p.a : p.b, &others = is_first ? p.b : p.a;
  const auto own = Solid<Real>::read(p, boxes, box);
  Real sums[kFields] = {};
  const u32 end = p.is_row_wise ? box + 1 : others.shape[0];
#pragma unroll 1
  for (u32 other = p.is_row_wise ? box : lane_id(); other < end; other += kLanes) {
    const u32 row = is_first ? box : other, column = p.is_row_wise ? 0 : is_first ? other : box;
    const Real weight = p.grad_out.get<Real>(row, column);
    Real slopes[kFields];
    ratio_slopes(p, own, Solid<Real>::read(p, others, other), is_first, slopes);
#pragma unroll
    for (u32 i = 0; i < kFields; ++i) sums[i] += weight * slopes[i];
  }
  const View<2>& out = is_first ? p.grad_a : p.grad_b;
#pragma unroll
  for (u32 i = 0; i < kFields; ++i) {
    const Real sum = p.is_row_wise ? sums[i] : warp_reduce(sums[i], Sum{});
    const u32 column = i < 5 ? p.column_of(i) : i == 5 ? kColumnOfZ : kColumnOfHeight;
    if (i < out.shape[1] && (p.is_row_wise || lane_id() == 0))
      out.set_real<kInlineUsual>(i < 5 || p.has_heights ? sum : 0, box, column);
  }
}

template <typename Real>
DEVICE void add_up_boxes(const PairGradients& p) {
  // With neither output, the boxes are still read for the warning.
  const u32 firsts = p.grad_a.present() || !p.grad_b.present() ? p.a.shape[0] : 0;
  const u32 count = firsts + (p.grad_b.present() ? p.b.shape[0] : 0);
  const u32 team = p.is_row_wise ? 1 : kLanes, teams = kGradientThreads / team;
#pragma unroll 1
  for (u32 i = blockIdx.x * teams + thread_id() / team; i < count; i += gridDim.x * teams)
    add_up_box<Real>(p, i < firsts, i < firsts ? i : i - firsts);
}

INB_KERNEL(box_iou_backward_f32, PairGradients, kGradientThreads, 1) { add_up_boxes<float>(p); }
INB_KERNEL(box_iou_backward_f64, PairGradients, kGradientThreads, 1) { add_up_boxes<double>(p); }
