// The rules of furthest point sampling: which points are in play, and which one gets a tie.
#pragma once

#include "points/point_tree.cuh"

// All but the first are upstream's, and differ in the threads of its block.
enum PickRule : u32 { kExact, kMmcv, kStacked, kPointnet2 };

FOR_HOST constexpr float kUpstreamStart = 1e10f;
FOR_HOST constexpr double kPointnet2Origin = 1e-3;

// Orders the points of one cloud. The greatest key is picked next, unless it is 0.
class PickOrder {
 public:
  DEVICE PickOrder(PickRule rule, Span rows) : rule_(rule), first_(rows.begin) {
    const u32 of_size = bit_length(max(rows.end - rows.begin, 1u)) - 1;
    thread_bits_ = rule == kExact     ? 0
                   : rule == kStacked ? 10
                                      : min(of_size, rule == kMmcv ? 10u : 9u);
  }

  DEVICE bool is_exact() const { return rule_ == kExact; }
  DEVICE float start() const { return is_exact() ? INFINITY : kUpstreamStart; }

  DEVICE float start(const TreePoint& p) const {
    const bool is_skipped =
        rule_ == kPointnet2 && fused_squared_length(p.x, p.y, p.z) <= kPointnet2Origin;
    return is_skipped || (is_exact() && !is_finite(p)) ? -INFINITY : start();
  }

  // Upstream's tree of threads gives a tie to the least thread number when read backwards.
  DEVICE u64 key(float nearest, u32 index) const {
    const u32 own = index - first_, thread = own & ((1u << thread_bits_) - 1);
    const u32 rank = __brev(thread) | own >> thread_bits_;
    return nearest > (is_exact() ? -INFINITY : -1.f) ? pack(ordered_bits(nearest), ~rank) : 0;
  }

  // Goes through a cloud in the order in which its points get a tie. Some places have no point, and
  // give `size` or more.
  DEVICE u32 point_in_turn(u32 turn, u32 size) const {
    const u32 of_thread = max(ceil_div(size, 1u << thread_bits_), 1u), thread = turn / of_thread;
    if (thread >> thread_bits_ != 0) return kNone;
    return turn % of_thread << thread_bits_ |
           (thread_bits_ == 0 ? 0 : __brev(thread) >> (32 - thread_bits_));
  }

 private:
  const PickRule rule_;
  const u32 first_;
  u32 thread_bits_;
};
