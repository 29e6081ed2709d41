// Lists or pools the first points in each cell of each rotated 3-D box.
//
// A block owns a box, and goes through the points in order. Those inside wait in a queue, where
// each learns its place in its cell and the next point there. So a cell's points are combined in
// order with no list of them in memory. For the gradient, a thread takes a point through the boxes.

#include "boxes/box_frame.cuh"
#include "common/alarm.cuh"
#include "points/segments.cuh"

// A queue takes time by the square of its length, and each one costs some barriers.
constexpr u32 kEnoughQueued = 256;
constexpr u32 kQueueRoom = kEnoughQueued + kBlockThreads;
FOR_HOST constexpr u32 kUnpooledChannels = 8;

struct FillingCells : BoxGrids {
  // For each cell, how many points it has kept. Any second column is one past the last of them.
  View<4> tallies;
  u32 most;
};

struct alignas(uint4) Queue {
  u32 cells[kQueueRoom], rows[kQueueRoom], places[kQueueRoom];
  u32 next[kQueueRoom];    // Of those that its cell keeps, or kNone.
  bool leads[kQueueRoom];  // Whether it is kept, and is the first of its cell here.
};

// After it, any thread may read the queue.
DEVICE void link(const FillingCells& p, u32 item, u32 box, Queue& queue, u32 size) {
  __syncthreads();
  for (u32 own = thread_id(); own < size; own += kBlockThreads) {
    const u32 cell = queue.cells[own], before = p.tallies.get<u32>(item, box, cell, 0);
    u32 rank = 0, previous = 0;
    const auto pass = [&](u32 other, u32 its_cell) {
      if (its_cell == cell) ++rank, previous = other;
    };
#pragma unroll 2
    for (u32 other = 0; other + 4 <= own; other += 4) {
      const uint4 four = reinterpret_cast<const uint4&>(queue.cells[other]);
      pass(other, four.x), pass(other + 1, four.y), pass(other + 2, four.z),
          pass(other + 3, four.w);
    }
#pragma unroll 1
    for (u32 other = own / 4 * 4; other < own; ++other) pass(other, queue.cells[other]);
    queue.places[own] = before + rank, queue.leads[own] = rank == 0 && before < p.most;
    if (rank != 0 && before + rank < p.most) queue.next[previous] = own;
  }
  __syncthreads();
  for (u32 own = thread_id(); own < size; own += kBlockThreads) {
    if (queue.next[own] != kNone || queue.places[own] >= p.most) continue;
    p.tallies.set(queue.places[own] + 1, item, box, queue.cells[own], 0);
    if (p.tallies.shape[3] == 2) p.tallies.set(queue.rows[own] + 1, item, box, queue.cells[own], 1);
  }
}

// Calls `use(queue, size)` with the whole block for each queue. A barrier comes before and after.
template <typename Use>
DEVICE void for_each_queue(const FillingCells& p, u32 item, u32 box, Use use) {
  __shared__ Queue queue;
  __shared__ BoxFrame frame;
  const u32 cells = p.tallies.shape[2], rows = p.points.shape[1];
  for (u32 cell = thread_id(); cell < cells; cell += kBlockThreads) {
    for (u32 column = 0; column < p.tallies.shape[3]; ++column)
      p.tallies.set(0, item, box, cell, column);
  }
  if (thread_id() == 0) frame = BoxFrame::of(p, item, box);
  float4 coming = p.point(item, thread_id());
  __syncthreads();
  u32 size = 0, held = 0;
#pragma unroll 1
  for (u32 top = 0; top < rows && (cells > 1 || held < p.most); top += kBlockThreads) {
    const float4 point = coming;
    coming = p.point(item, top + kBlockThreads + thread_id());
    const bool is_held = frame.holds(p, point);
    const auto [before, total] = block_count(is_held);
    if (is_held) {
      queue.cells[size + before] = cells == 1 ? 0 : p.cell_of(frame, item, box, point);
      queue.rows[size + before] = top + thread_id(), queue.next[size + before] = kNone;
    }
    size += total, held += total;
    const bool is_last = top + kBlockThreads >= rows || (cells == 1 && held >= p.most);
    if (size < (is_last ? 1 : kEnoughQueued)) continue;
    link(p, item, box, queue, size);
    use(queue, size);
    size = 0;
  }
  __syncthreads();
}

// Calls `visit(row, column)` for each element of a matrix, with a row's elements side by side.
template <typename Visit>
DEVICE void for_each_element(u32 rows, u32 columns, Visit visit) {
  const u32 bits = min(bit_length(max(columns, 1u) - 1), bit_length(kBlockThreads - 1));
#pragma unroll 1
  for (u32 row = thread_id() >> bits; row < rows; row += kBlockThreads >> bits) {
#pragma unroll 1
    for (u32 column = thread_id() & ((1 << bits) - 1); column < columns; column += 1 << bits)
      visit(row, column);
  }
}

template <typename Visit>
DEVICE void for_each_box(const BoxGrids& p, Visit visit) {
  const u32 boxes = p.boxes.shape[1];
#pragma unroll 1
  for (u32 task = blockIdx.x; task < p.boxes.shape[0] * boxes; task += gridDim.x) {
    visit(task / boxes, task % boxes);
    __syncthreads();
  }
}

struct Listing : FillingCells {
  View<4> indices;
  bool repeats;
};

INB_KERNEL(list_points_in_boxes, Listing, kBlockThreads, 1) {
  for_each_box(p, [&](u32 item, u32 box) {
    for_each_queue(p, item, box, [&](const Queue& queue, u32 size) {
      for (u32 own = thread_id(); own < size; own += kBlockThreads) {
        if (queue.places[own] < p.most)
          p.indices.set_integer(queue.rows[own], item, box, queue.cells[own], queue.places[own]);
      }
    });
    for_each_element(p.indices.shape[2], p.most, [&](u32 cell, u32 place) {
      const u32 count = p.tallies.get<u32>(item, box, cell, 0);
      if (place < count) return;
      const bool repeats = p.repeats && count != 0;
      const i64 index = repeats ? p.indices.get_integer(item, box, cell, place % count) : -1;
      p.indices.set_integer(index, item, box, cell, place);
    });
  });
}

struct Pooling : FillingCells {
  View<3> features;
  View<4> out, winners;
  // One for each element of `out`: what a cell has come to, before it is divided or rounded.
  View<4> so_far;
  Reduce reduce;
};

// Takes one channel of a cell through its points in the queue, from `own` on.
template <typename Real>
DEVICE void pool_queued(const Pooling& p, u32 item, u32 box, u32 channel, const Queue& queue,
                        u32 own) {
  constexpr u32 kInFlight = 4;
  const bool selects = p.reduce == kMax || p.reduce == kMin;
  const Real sign = p.reduce == kMin ? -1 : 1;
  const u32 cell = queue.cells[own];
  u32 count = queue.places[own], winner = kNone;
  Real result = count == 0 ? 0 : p.so_far.get<Real, kAligned>(item, box, cell, channel);
  while (own != kNone) {
    u32 rows[kInFlight];
    Real values[kInFlight];
#pragma unroll
    for (u32 i = 0; i < kInFlight; ++i) {
      rows[i] = own == kNone ? kNone : queue.rows[own];
      if (own == kNone) continue;
      values[i] = p.features.get_real<Real, kInlineUsual>(item, rows[i], channel);
      own = queue.next[own];
    }
#pragma unroll
    for (u32 i = 0; i < kInFlight && rows[i] != kNone; ++i, ++count) {
      const Real value = selects && p.has_quirks && isnan(values[i]) ? -sign * INFINITY : values[i];
      if (!selects) {
        result += value;
      } else if (count == 0 || (!isnan(result) && !(sign * value <= sign * result))) {
        result = value, winner = rows[i];
      }
    }
  }
  p.so_far.set<kAligned>(result, item, box, cell, channel);
  if (selects && p.has_quirks && sign * result == -INFINITY) return;
  p.out.set_real<kInlineUsual>(p.reduce == kMean ? result / count : result, item, box, cell,
                               channel);
  if (winner != kNone && p.winners.present()) p.winners.set(winner, item, box, cell, channel);
}

template <typename Real>
DEVICE void pool_boxes(const Pooling& p) {
  const u32 channels = p.out.shape[3];
  for_each_box(p, [&](u32 item, u32 box) {
    for_each_element(p.out.shape[2], channels, [&](u32 cell, u32 channel) {
      p.out.set_real<kInlineUsual>(Real{0}, item, box, cell, channel);
      if (p.winners.present()) p.winners.set(kNone, item, box, cell, channel);
    });
    for_each_queue(p, item, box, [&](const Queue& queue, u32 size) {
      for_each_element(size, channels, [&](u32 own, u32 channel) {
        if (queue.leads[own]) pool_queued<Real>(p, item, box, channel, queue, own);
      });
    });
  });
}

INB_KERNEL(pool_points_in_boxes_f32, Pooling, kBlockThreads, 1) { pool_boxes<float>(p); }
INB_KERNEL(pool_points_in_boxes_f64, Pooling, kBlockThreads, 1) { pool_boxes<double>(p); }

struct Unpooling : BoxGrids {
  View<4> grad_out, tallies, winners;
  View<3> grad_features;
  Alarm stray;
  Reduce reduce;

  // What one element of `grad_out` gives a point of its cell.
  template <typename Real>
  DEVICE Real share(u32 item, u32 box, u32 cell, u32 channel, u32 row) const {
    const Real gradient = grad_out.get_real<Real, kInlineUsual>(item, box, cell, channel);
    const u32 rows = points.shape[1];
    if (reduce == kMax || reduce == kMin) {
      const u32 winner = winners.get<u32>(item, box, cell, channel);
      if (winner == kNone || winner < rows) return winner == row ? gradient : 0;
    } else {
      const u32 count = tallies.get<u32>(item, box, cell, 0),
                end = tallies.get<u32>(item, box, cell, 1);
      if (count != 0 && count <= end && end <= rows)
        return row >= end ? 0 : reduce == kMean ? gradient / count : gradient;
    }
    stray.raise();
    return NAN;
  }
};

template <typename Real>
DEVICE void unpool_points(const Unpooling& p) {
  const u32 rows = p.points.shape[1], channels = p.grad_features.shape[2];
  const u32 blocks = ceil_div(rows, kBoxedPoints), chunks = ceil_div(channels, kUnpooledChannels);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < p.points.shape[0] * blocks * chunks; task += gridDim.x) {
    const u32 item = task / chunks / blocks,
              row = task / chunks % blocks * kBoxedPoints + thread_id();
    const u32 channel = task % chunks * kUnpooledChannels;
    const float4 point = p.point(item, row);
    Real sums[kUnpooledChannels] = {};
    with_frames(p, item, [&](const BoxFrame* frames, u32 first, u32 count) {
    // Each lane finds its next box before any reads a gradient, so that their reads overlap.
#pragma unroll 1
      for (u32 base = 0; base < count; base += kLanes) {
        u32 holders = 0;
#pragma unroll 4
        for (u32 i = 0; i < min(count - base, kLanes); ++i)
          holders |= u32{frames[base + i].holds(p, point)} << i;
        for (; holders != 0; holders &= holders - 1) {
          const u32 own = base + first_lane(holders);
          const u32 cell = p.cell_of(frames[own], item, first + own, point);
#pragma unroll
          for (u32 i = 0; i < kUnpooledChannels; ++i)
            sums[i] += p.share<Real>(item, first + own, cell, min(channel + i, channels - 1), row);
        }
      }
    });
#pragma unroll
    for (u32 i = 0; i < kUnpooledChannels; ++i) {
      if (row < rows && channel + i < channels)
        p.grad_features.set_real<kInlineUsual>(sums[i], item, row, channel + i);
    }
  }
}

INB_KERNEL(unpool_points_f32, Unpooling, kBoxedPoints, 1) { unpool_points<float>(p); }
INB_KERNEL(unpool_points_f64, Unpooling, kBoxedPoints, 1) { unpool_points<double>(p); }
