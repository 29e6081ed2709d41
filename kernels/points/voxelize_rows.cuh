// Writing the padded voxels.
#pragma once

#include "points/voxelize_state.cuh"

// Copies an element of any width and alignment, or zeroes it if `from` is null. It is not inlined,
// to keep the kernel small.
__device__ __noinline__ inline void move_element(const u8* from, u8* to, u32 item_size) {
  const auto move = [&](auto zero) {
    store_element(to, from ? load_element<decltype(zero)>(from) : zero);
  };
  if (item_size == 2) move(u16{});
  if (item_size == 4) move(u32{});
  if (item_size == 8) move(u64{});
}

DEVICE void clear_voxels(const Grid& grid, const VoxelizeParams& p, u32 voxels) {
  const View<3>& out = p.voxels;
  if (!out.present()) return;
  const u64 rows = u64{voxels} * p.max_points;
  if (p.packed_voxels) {
    const u64 bytes = rows * out.shape[2] * out.item_size;
    const Array<uint4> vectors = {reinterpret_cast<uint4*>(out.data), bytes / 16};
    grid.for_each(vectors.length, [&](u64 i) { vectors[i] = make_uint4(0, 0, 0, 0); });
    if (grid.block() == 0 && thread_id() < bytes % 16) out.data[bytes - 1 - thread_id()] = 0;
    return;
  }
  grid.for_each(rows, [&](u64 row) {
    const u32 voxel = row / p.max_points, rank = row - u64{voxel} * p.max_points;
#pragma unroll 1
    for (u32 column = 0; column < out.shape[2]; ++column) {
      move_element(nullptr, out.address(voxel, rank, column), out.item_size);
    }
  });
}

// Walks the rows of a warp's 32 points, with lanes across the pieces of a row.
class RowWalk {
 public:
  struct Move {
    const u8* from;
    u8* to;  // Null if there is nothing to move.
  };

  // Each lane gives its own point's destination, or null. A piece is 2^shift columns.
  DEVICE RowWalk(const VoxelizeParams& p, u32 point, u8* destination, u32 shift)
      : p_(p),
        destination_(reinterpret_cast<uintptr_t>(destination)),
        first_point_(point - lane_id()),
        shift_(shift),
        pieces_(static_cast<u32>(p.points.shape[1]) >> shift),
        row_(lane_id() / pieces_),
        piece_(lane_id() % pieces_) {}

  DEVICE u32 steps() const { return pieces_; }

  DEVICE Move next() {
    Move move = {nullptr, reinterpret_cast<u8*>(from_lane(destination_, row_))};
    if (move.to) {
      move.from = p_.points.address(first_point_ + row_, piece_ << shift_);
      move.to += (piece_ << shift_) * p_.voxels.strides[2];
    }
    row_ += kLanes / pieces_;
    piece_ += kLanes % pieces_;
    if (piece_ >= pieces_) piece_ -= pieces_, ++row_;
    return move;
  }

 private:
  const VoxelizeParams& p_;
  const u64 destination_;
  const u32 first_point_, shift_, pieces_;
  u32 row_, piece_;
};

template <typename Piece, u32 kInFlight>
DEVICE void copy_pieces(RowWalk& walk) {
#pragma unroll 1
  for (u32 step = 0; step < walk.steps(); step += kInFlight) {
    Piece pieces[kInFlight] = {};
    u8* to[kInFlight] = {};
#pragma unroll
    for (u32 k = 0; k < kInFlight; ++k) {
      if (step + k == walk.steps()) break;
      const RowWalk::Move move = walk.next();
      to[k] = move.to;
      if (move.to) pieces[k] = load_element<Piece, kAligned>(move.from);
    }
#pragma unroll
    for (u32 k = 0; k < kInFlight; ++k) {
      if (to[k]) store_element<Piece, kAligned>(to[k], pieces[k]);
    }
  }
}

// A whole warp calls this, with consecutive points.
DEVICE void copy_rows(const VoxelizeParams& p, u32 point, u32 voxel, u32 rank) {
  const bool is_kept = voxel != kNone && rank < p.max_points;
  const u32 shift = p.piece == kVector ? 5 - __ffs(p.points.item_size) : 0;
  RowWalk walk(p, point, is_kept ? p.voxels.address(voxel, rank, 0) : nullptr, shift);
  if (p.piece == kVector) return copy_pieces<uint4, 1>(walk);
  if (p.piece == kWord) return copy_pieces<u32, 3>(walk);
#pragma unroll 1
  for (u32 step = 0; step < walk.steps(); ++step) {
    const RowWalk::Move move = walk.next();
    if (move.to) move_element(move.from, move.to, p.points.item_size);
  }
}
