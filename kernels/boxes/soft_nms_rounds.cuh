// Soft-NMS of a large group, by a team of one block or of all.
//
// A round takes the best live boxes as its window. The rest cannot be picked before those that stay
// above them, so every block decides the window for itself, and then lowers its own share of the
// group by the picks, in order. That takes two barriers.
#pragma once

#include "boxes/soft_nms_window.cuh"

// Keys are binned by their distance below a bound, at 16 bins an octave. Bins are finest where the
// window is, and tell equal scores apart.
DEVICE u32 bin_of(u64 distance) {
  const u32 shift = max(bit_length(distance), 5u) - 5;
  return shift * 16 + static_cast<u32>(distance >> shift);
}

DEVICE u64 least_distance_in(u32 bin) {
  return bin < 16 ? bin : u64{bin % 16 + 16} << (bin / 16 - 1);
}

// The work of one block. A barrier must come between this and the first round.
DEVICE void clear(Board& board) {
  board.bins[threadIdx.x] = 0;
  if (threadIdx.x == 0) board.best = board.entries = 0;
}

class Rounds {
 public:
  DEVICE Rounds(const Grid& grid, const SoftNmsParams& p, Window& window, Board& board, Span group,
                bool whole_grid)
      : grid_(grid),
        p_(p),
        window_(window),
        board_(board),
        group_(group),
        blocks_(whole_grid ? grid.blocks() : 1),
        block_(whole_grid ? grid.block() : 0) {
    const u32 even_share = ceil_div(group.end - group.begin, blocks_ * kBlockWarps);
    width_ = even_share <= kFewBoxes ? even_share : kLanes;
  }

  // No live box's key is above `bound`. Returns this thread's part of the count.
  DEVICE u32 run(u64 bound) {
    u32 counted = 0, fresh_picks = 0;
    for (u32 picks = 0;;) {
      lower_and_bin(fresh_picks, bound);
      sync();
      const Choice choice = choose_window(bound);
      if (choice.size == 0 && choice.cutoff == 0) return counted;
      if (choice.size == 0) {
        // The best boxes are too many for a window and all in one bin, which is coarse because it
        // is far below the bound. A tighter bound splits it.
        bound = find_best();
        fresh_picks = 0;
        continue;
      }
      gather_window(choice);
      decide_window(p_.decay, window_, choice.size, choice.cutoff);
      // The last block has the least else to do.
      if (block_ == blocks_ - 1) counted += record_picks(p_, window_);
      if (choice.cutoff == 0) return counted;
      fresh_picks = order_picks(window_);
      picks += fresh_picks;
      if (picks >= p_.limit) return counted;
      bound = choice.cutoff;
    }
  }

 private:
  // The boxes with keys above `cutoff`, which is 0 if they are all that is left.
  struct Choice {
    u64 cutoff;
    u32 size;
  };

  // A warp with no more live boxes than this lowers one at a time, with a lane for each pick.
  static constexpr u32 kFewBoxes = 4;

  DEVICE void sync() const {
    if (blocks_ == 1) {
      __syncthreads();
    } else {
      grid_.sync();
    }
  }

  // Calls visit(position, score, box) with whole warps; spare lanes get a score of 0. A box always
  // has the same thread, so its score needs no barrier.
  template <typename Visit>
  DEVICE void for_each_own(Visit visit) const {
    const u32 first = group_.begin + (warp_id() * blocks_ + block_) * width_;
    for (u32 row = first; row < group_.end; row += blocks_ * kBlockWarps * width_) {
      const bool valid = lane_id() < width_ && row + lane_id() < group_.end;
      const u32 position = valid ? row + lane_id() : row;
      visit(position, valid ? p_.scratch.scores[position] : 0.f, p_.scratch.boxes[position]);
    }
  }

  DEVICE float lowered_by_warp(float score, float4 box, u32 picks) const {
    for (u32 first = 0; first < picks && score != 0.f; first += kLanes) {
      const float weight = p_.decay.weight(window_.later.picks[first + lane_id()], box);
      for (u32 lanes = lanes_where(weight != 1.f); lanes != 0; lanes &= lanes - 1) {
        score = p_.decay.lowered(score, from_lane(weight, first_lane(lanes)));
      }
    }
    return score;
  }

  DEVICE float lowered_by_thread(float score, float4 box, u32 picks) const {
    const float4* listed = window_.later.picks;
    const float4 reach = p_.decay.reach(box);
    for (u32 first = 0; first < picks && score != 0.f; first += 32) {
      u32 near = 0;
#pragma unroll
      for (u32 bit = 0; bit < 32; ++bit) {
        if (meets(reach, listed[first + bit])) near |= 1u << bit;
      }
      for (; near != 0 && score != 0.f; near &= near - 1) {
        score = p_.decay.lowered(score, p_.decay.weight(listed[first + __ffs(near) - 1], box));
      }
    }
    return score;
  }

  DEVICE float lowered_by_picks(float score, float4 box, u32 picks) const {
    const bool decays = score != 0.f && isfinite(score);
    u32 lanes = lanes_where(decays);
    if (__popc(lanes) > kFewBoxes) return decays ? lowered_by_thread(score, box, picks) : score;
    for (; lanes != 0; lanes &= lanes - 1) {
      const u32 lane = first_lane(lanes);
      const float lowered =
          lowered_by_warp(from_lane(score, lane), box_from_lane(box, lane), picks);
      if (lane == lane_id()) score = lowered;
    }
    return score;
  }

  // Boxes above `bound` were in the last window.
  DEVICE void lower_and_bin(u32 picks, u64 bound) {
    u32* bins = window_.later.bins;
    bins[threadIdx.x] = 0;
    __syncthreads();
    for_each_own([&](u32 position, float before, float4 box) {
      const u64 key = key_of(before, position);
      const bool picked =
          before != 0.f && key > bound && window_.keys[slot_of(window_, position)] != 0;
      const float score = lowered_by_picks(picked ? 0.f : before, box, picks);
      if (before != 0.f) p_.scratch.scores[position] = score;
      if (score != 0.f) atomicAdd(&bins[bin_of(bound - key_of(score, position))], 1u);
    });
    __syncthreads();
    if (bins[threadIdx.x] != 0) atomicAdd(&board_.bins[threadIdx.x], bins[threadIdx.x]);
  }

  // Takes as many whole bins as fit. The first holds at most one box.
  DEVICE Choice choose_window(u64 bound) {
    const u32 ever = load_fresh(board_.bins[threadIdx.x]);
    u32 through = warp_inclusive_sum(ever - binned_before_);
    binned_before_ = ever;
    u32* of_warps = window_.later.of_warps;
    if (lane_id() == kLanes - 1) of_warps[warp_id()] = through;
    __syncthreads();
    through += warp_reduce(lane_id() < warp_id() ? of_warps[lane_id()] : 0, Sum{});
    window_.later.bins[threadIdx.x] = through;
    const u32 bins = __syncthreads_count(through <= kWindow);
    return {bins == kBins ? 0 : bound - least_distance_in(bins), window_.later.bins[bins - 1]};
  }

  // A window follows each search, and resets the maximum for the next.
  DEVICE u64 find_best() const {
    u64 best = 0;
    for_each_own([&](u32 position, float score, float4) {
      if (score != 0.f) best = max(best, key_of(score, position));
    });
    best = warp_reduce(best, Greater{});
    if (lane_id() == 0 && best != 0) atomicMax(&board_.best, best);
    sync();
    return load_fresh(board_.best);
  }

  DEVICE void gather_window(Choice choice) {
    for_each_own([&](u32 position, float score, float4 box) {
      const u64 key = key_of(score, position);
      if (score == 0.f || key <= choice.cutoff) return;
      const u32 slot = atomicAdd(&board_.entries, 1u) - entered_before_;
      assert(slot < choice.size);
      board_.boxes[slot] = box;
      board_.scores[slot] = score;
      board_.positions[slot] = position;
    });
    entered_before_ += choice.size;
    if (block_ == 0 && threadIdx.x == 0) board_.best = 0;
    sync();
    // The board is in no order.
    const bool valid = own_slot() < choice.size;
    const u32 position = valid ? board_.positions[own_slot()] : kNone;
    const float score = valid ? board_.scores[own_slot()] : 0.f;
    const float4 box = valid ? board_.boxes[own_slot()] : nowhere();
    u32* unsorted = window_.later.unsorted;
    if (own_part() == 0) unsorted[own_slot()] = position;
    __syncthreads();
    const u32 rank = count_slots([&](u32 slot) { return unsorted[slot] < position; });
    if (own_part() == 0) fill_slot(window_, valid ? rank : own_slot(), position, score, box);
  }

  const Grid& grid_;
  const SoftNmsParams& p_;
  Window& window_;
  Board& board_;
  const Span group_;
  const u32 blocks_, block_;
  u32 width_;  // The boxes that a warp takes at a time.
  u32 binned_before_ = 0, entered_before_ = 0;
};
