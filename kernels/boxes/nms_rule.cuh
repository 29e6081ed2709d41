// The rule by which one box suppresses another, for each kind of box, and the cores that rule out
// most pairs cheaply. src/ops/boxes/nms/rule.rs has the same arithmetic, and derives the bounds.
#pragma once

#include "boxes/rotated.cuh"

enum BoxKind : u32 { kUpright32, kUpright64, kRotated32, kRotated64 };
// How the IoU of upright boxes is rounded and compared. With I the shared area, A the better box's,
// and w and h the worse one's sides, the union U is fma(w, h, A) - I unless it is unfused.
enum Arithmetic : u32 {
  kFused,    // I / U > t
  kUnfused,  // The same, with w * h rounded before it is added.
  kProduct,  // I > t * U
};

struct Rule {
  double wide_threshold;  // For f64 boxes. For any others, it is rounded to f32.
  BoxKind kind;
  Arithmetic arithmetic;
  float threshold;
  float offset;            // Added to an upright box's sides.
  float turn;              // Multiplies a rotated box's angle.
  float shrink;            // From a box's extent to its core's.
  float least_ratio;       // Of a side, between the cores of a pair that is over the threshold.
  float least_area_ratio;  // Likewise of their areas.
  u32 takes_disjoint;      // Whether the threshold is below 0.
};

// An upright middle part of a box. A pair can be over the threshold only if their cores overlap.
struct alignas(16) Core {
  float x, y, half_w, half_h;

  DEVICE static Core none() { return {0.f, 0.f, NAN, NAN}; }
  // Below a threshold of 0, disjoint boxes suppress each other too.
  DEVICE static Core common() { return {0.f, 0.f, 1.f, 1.f}; }

  template <typename T>
  DEVICE static Core around(T x, T y, T half_w, T half_h, float offset) {
    const auto centre = [](T at) { return min(max(static_cast<float>(at), -0x1p120f), 0x1p120f); };
    const auto padded = [=](T half, float at) {
      return min(static_cast<float>(half), 0x1p122f) + ((fabsf(at) + offset) * 0x1p-21f + FLT_MIN);
    };
    return {centre(x), centre(y), padded(half_w, centre(x)), padded(half_h, centre(y))};
  }

  DEVICE bool exists() const { return !isnan(half_w); }
  DEVICE bool overlaps(const Core& other) const {
    return (fabsf(x - other.x) < half_w + other.half_w) &
           (fabsf(y - other.y) < half_h + other.half_h);
  }
};

template <typename T>
struct alignas(16) Upright {
  T x1, y1, x2, y2;

  DEVICE T width(float offset) const { return x2 - x1 + offset; }
  DEVICE T height(float offset) const { return y2 - y1 + offset; }

  DEVICE Core core(const Rule& rule) const {
    constexpr T kTinyArea = sizeof(T) == 4 ? 0x1p-90 : 0x1p-900;
    const T w = width(rule.offset), h = height(rule.offset), area = w * h, half = 0.5f;
    if (rule.takes_disjoint) return isnan(area) ? Core::none() : Core::common();
    if (!(w > 0 && area > 0 && isfinite(area))) return Core::none();
    const T scale = half * (area < kTinyArea ? 1.01f : rule.shrink);
    return Core::around(half * x1 + half * x2, half * y1 + half * y2, w * scale, h * scale,
                        rule.offset);
  }

  DEVICE bool suppresses(const Upright& worse, T threshold, float offset,
                         Arithmetic arithmetic) const {
    const Upright both = {max(x1, worse.x1), max(y1, worse.y1), min(x2, worse.x2),
                          min(y2, worse.y2)};
    const T shared = max(both.width(offset), T{0}) * max(both.height(offset), T{0});
    const T w = worse.width(offset), h = worse.height(offset),
            area = width(offset) * height(offset);
    const T joint = (arithmetic == kUnfused ? area + w * h : fma(w, h, area)) - shared;
    return arithmetic == kProduct ? shared > threshold * joint : shared / joint > threshold;
  }
};

// A rotated box, with half of the sides of its upright hull.
template <typename T>
struct alignas(16) Turned {
  Rotated<T> box;
  T half_across, half_down;

  DEVICE static Turned of(const Rotated<T>& box) {
    const T cos = fabs(box.cos), sin = fabs(box.sin);
    return {box, cos * box.half_w + sin * box.half_h, sin * box.half_w + cos * box.half_h};
  }

  DEVICE Core core(const Rule& rule) const {
    if (rule.takes_disjoint) return Core::common();
    if (box.half_w == 0) return Core::none();
    return Core::around(box.x, box.y, half_across * rule.shrink, half_down * rule.shrink, 0.f);
  }

  DEVICE bool suppresses(const Turned& worse, T threshold) const {
    const T ratio = 0.499f * min(threshold, T{1});
    const auto alike = [=](T a, T b) { return min(a, b) >= ratio * max(a, b); };
    return alike(half_across, worse.half_across) && alike(half_down, worse.half_down) &&
           rotated_iou(box, worse.box) > threshold;
  }
};

union WideBox {
  Upright<double> upright;
  Turned<float> turned;
};

// Out of line, so that one kernel serves every kind and f32 pays nothing for the others.
__device__ __noinline__ inline bool wide_box_suppresses(const WideBox& better, const WideBox& worse,
                                                        BoxKind kind, double threshold,
                                                        float offset, Arithmetic arithmetic) {
  return kind == kRotated32
             ? better.turned.suppresses(worse.turned, static_cast<float>(threshold))
             : better.upright.suppresses(worse.upright, threshold, offset, arithmetic);
}

__device__ __noinline__ inline bool turned_f64_suppresses(const Turned<double>& better,
                                                          const Turned<double>& worse,
                                                          double threshold) {
  return better.suppresses(worse, threshold);
}
