// The rule by which one box suppresses another, for each kind of box, and the cores that rule out
// most pairs cheaply. src/ops/boxes/nms/rule.rs has the same arithmetic, and derives the bounds.
#pragma once

#include "boxes/rotated.cuh"

enum BoxKind : u32 { kUpright32, kUpright64, kRotated };

// Laid out as `Rule` in src/ops/boxes/nms/rule.rs.
struct Rule {
  BoxKind kind;
  float threshold;
  float offset;            // Added to an upright box's sides.
  float turn;              // Multiplies a rotated box's angle.
  float shrink;            // From a box's extent to its core's.
  float least_ratio;       // Of a side, between the cores of a pair that is over the threshold.
  float least_area_ratio;  // Likewise of their areas.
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
    if (rule.threshold < 0.f) return isnan(area) ? Core::none() : Core::common();
    if (!(w > 0 && area > 0 && isfinite(area))) return Core::none();
    const T scale = half * (area < kTinyArea ? 1.01f : rule.shrink);
    return Core::around(half * x1 + half * x2, half * y1 + half * y2, w * scale, h * scale,
                        rule.offset);
  }

  // torchvision's GPU arithmetic, which fuses the worse box's area into the sum.
  DEVICE bool suppresses(const Upright& worse, float threshold, float offset) const {
    const Upright both = {max(x1, worse.x1), max(y1, worse.y1), min(x2, worse.x2),
                          min(y2, worse.y2)};
    const T shared = max(both.width(offset), T{0}) * max(both.height(offset), T{0});
    const T areas = fma(worse.width(offset), worse.height(offset), width(offset) * height(offset));
    return shared / (areas - shared) > threshold;
  }
};

// A rotated box, with half of the sides of its upright hull.
struct alignas(16) Turned {
  Rotated box;
  float half_across, half_down;

  DEVICE static Turned of(const Rotated& box) {
    const float cos = fabsf(box.cos), sin = fabsf(box.sin);
    return {box, cos * box.half_w + sin * box.half_h, sin * box.half_w + cos * box.half_h};
  }

  DEVICE Core core(const Rule& rule) const {
    if (rule.threshold < 0.f) return Core::common();
    if (box.half_w == 0.f) return Core::none();
    return Core::around(box.x, box.y, half_across * rule.shrink, half_down * rule.shrink, 0.f);
  }

  DEVICE bool suppresses(const Turned& worse, float threshold) const {
    const float ratio = 0.499f * fminf(threshold, 1.f);
    const auto alike = [=](float a, float b) { return fminf(a, b) >= ratio * fmaxf(a, b); };
    return alike(half_across, worse.half_across) && alike(half_down, worse.half_down) &&
           rotated_iou(box, worse.box) > threshold;
  }
};

union WideBox {
  Upright<double> upright;
  Turned turned;
};

// Out of line, so that one kernel serves every kind and f32 pays nothing for the others.
__device__ __noinline__ inline bool wide_box_suppresses(const WideBox& better, const WideBox& worse,
                                                        BoxKind kind, float threshold,
                                                        float offset) {
  return kind == kRotated ? better.turned.suppresses(worse.turned, threshold)
                          : better.upright.suppresses(worse.upright, threshold, offset);
}
