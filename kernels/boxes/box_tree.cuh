// A tree of bounds over boxes, for those that the spatial hash serves badly: sizes far apart at a
// low threshold, and long boxes that lie aslant. src/ops/boxes/nms/tree.rs is the CPU's.
//
// Boxes are ordered by their *class*, which is their tag, size and slant, and then along a curve
// through their centres. A node's bounds are a rectangle that is turned like its first box.
#pragma once

#include "boxes/nms_rule.cuh"
#include "common/bounds_tree.cuh"
#include "points/curve.cuh"

FOR_HOST constexpr u32 kOctavesAClass = 3;
// The directions in half a turn that classes tell apart.
FOR_HOST constexpr u32 kSlants = 16;
// A box whose upright hull is this many times as large lies aslant.
FOR_HOST constexpr float kLooseHull = 16.f;
// A search of the hash reads few cells while its partners' sides are within this many octaves.
FOR_HOST constexpr u32 kMostHashedOctaves = 5;

// What some boxes have in common. Two boxes whose rectangles lie apart are under every threshold.
struct alignas(16) BoxBounds {
  float cos, sin;  // Of the frame in which the rectangle is upright.
  float low[2], high[2];
  float least_half[2], most_half[2];  // Of the cores.
  u32 least_tag, most_tag;

  DEVICE static BoxBounds nothing() {
    return {1.f,   0.f, {INFINITY, INFINITY}, {-INFINITY, -INFINITY}, {INFINITY, INFINITY}, {},
            kNone, 0};
  }

  DEVICE static BoxBounds of(const Rotated<float>& box, const Core& core, u32 tag) {
    const float along = box.x * box.cos + box.y * box.sin,
                aside = box.y * box.cos - box.x * box.sin;
    return {box.cos,
            box.sin,
            {along - box.half_w, aside - box.half_h},
            {along + box.half_w, aside + box.half_h},
            {core.half_w, core.half_h},
            {core.half_w, core.half_h},
            tag,
            tag};
  }

  // With a rectangle that is upright in another frame, and has room for any rounding.
  DEVICE BoxBounds turned_to(float new_cos, float new_sin) const {
    if (least_tag > most_tag) return nothing();
    const float c = cos * new_cos + sin * new_sin, s = cos * new_sin - sin * new_cos;
    const float x = 0.5f * low[0] + 0.5f * high[0], w = 0.5f * high[0] - 0.5f * low[0];
    const float y = 0.5f * low[1] + 0.5f * high[1], h = 0.5f * high[1] - 0.5f * low[1];
    const float margin = (fabsf(x) + fabsf(y) + w + h) * 0x1p-19f + FLT_MIN;
    const float centre[] = {x * c + y * s, y * c - x * s};
    const float reach[] = {fabsf(c) * w + fabsf(s) * h + margin,
                           fabsf(s) * w + fabsf(c) * h + margin};
    BoxBounds turned = *this;
    turned.cos = new_cos, turned.sin = new_sin;
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      turned.low[axis] = centre[axis] - reach[axis], turned.high[axis] = centre[axis] + reach[axis];
    }
    return turned;
  }

  // The first lane has a box.
  DEVICE BoxBounds with_all_lanes() const {
    BoxBounds all = turned_to(from_lane(cos, 0), from_lane(sin, 0));
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      all.low[axis] = least_real_in_warp(all.low[axis]);
      all.high[axis] = greatest_real_in_warp(all.high[axis]);
      all.least_half[axis] = least_real_in_warp(least_half[axis]);
      all.most_half[axis] = greatest_real_in_warp(most_half[axis]);
    }
    all.least_tag = ~warp_max(~least_tag), all.most_tag = warp_max(most_tag);
    return all;
  }

  // For one box, whose partners' sides are within `ratio` of its own.
  DEVICE bool can_pair_with(const BoxBounds& node, float ratio) const {
    const BoxBounds own = turned_to(node.cos, node.sin);
    bool can = node.least_tag <= least_tag && least_tag <= node.most_tag;
#pragma unroll
    for (u32 axis = 0; axis < 2; ++axis) {
      can &= own.low[axis] <= node.high[axis] && own.high[axis] >= node.low[axis] &&
             least_half[axis] * ratio <= node.most_half[axis] &&
             node.least_half[axis] * ratio <= least_half[axis];
    }
    return can;
  }
};

DEVICE bool lies_aslant(const Rotated<float>& box) {
  const float cos = fabsf(box.cos), sin = fabsf(box.sin), w = box.half_w, h = box.half_h;
  return (cos * w + sin * h) * (sin * w + cos * h) > kLooseHull * w * h;
}

constexpr u32 kClassBits = 24;

DEVICE u32 class_of(const Rotated<float>& box, const Core& core) {
  const auto size = [](float half) { return (__float_as_uint(half) >> 23) / kOctavesAClass; };
  const bool is_wide = box.half_w > box.half_h;
  const float across = is_wide ? box.cos : -box.sin, down = is_wide ? box.sin : box.cos;
  // From 0 to 2 in half a turn, and much like the angle.
  const float turn = 1.f - (down < 0 ? -across : across) / (fabsf(across) + fabsf(down));
  const bool is_long = fmaxf(box.half_w, box.half_h) > 8 * fminf(box.half_w, box.half_h);
  const u32 slant = is_long ? 1 + __float2int_rd(turn * (kSlants / 2) + 0.5f) % kSlants : 0;
  return size(core.half_w) << 16 | size(core.half_h) << 8 | slant;
}
