// Moves a strip of an image's rows to shared memory in aligned pieces, whatever the image's own
// alignment, without touching a byte outside a row.
//
// A piece is 16 aligned bytes, and a slot is the shared memory for one row. A staged row keeps its
// misalignment. Slots are spaced as the image's rows are, modulo a piece, so where a row starts is
// linear in its number. The host's sizes fit every window; the limits here are a second guard.
#pragma once

#include "image/pieces.cuh"
#include "image/resample.cuh"

FOR_HOST constexpr u32 kTunedWarps = 4;
FOR_HOST constexpr u32 kTunedThreads = kTunedWarps * kLanes;
// What a slot has to spare, for the pieces at a row's ends.
FOR_HOST constexpr u32 kSlotMargin = 2 * (kPiece - 1);

// Consecutive rows of the image, and where the first wanted byte of the first is staged.
struct Run {
  u32 row, count, start;
};

enum RowEnd : u32 { kHead, kTail };

// A byte on its way through a register. Loading several before storing one saves waiting for each.
struct LooseByte {
  u32 place = kNone, value = 0;

  DEVICE void store(u8* staged) const {
    if (place != kNone) staged[place] = value;
  }
};
constexpr u32 kLooseRows = kTunedThreads / kPiece;

// The block's threads form teams, each with a thread for every piece of a row.
struct Share {
  u32 team;
  u32 offset;  // Of this thread's piece.
};

// The same for all threads of a block.
class __align__(16) RowCopier {
 public:
  RowCopier() = default;

  // For pixels `first` to `end` of each row.
  DEVICE RowCopier(const ResampleParams& p, const Job& job, u32 first, u32 end, u32 staged_bytes)
      : slot_bytes_(p.tilings[job.which].slot_bytes), first_(first) {
    const View<5>& image = p.sources[job.which].image;
    top_ = image.address(job.image, job.plane, 0, first, 0);
    pitch_ = image.strides[2];
    pixel_bytes_ = static_cast<u32>(image.shape[4]) * image.item_size;
    last_start_ = staged_bytes - slot_bytes_;
    bytes_ = min((end - first) * pixel_bytes_, slot_bytes_ - kSlotMargin);
    const i32 before = min(first, kPiece) * pixel_bytes_;
    const i32 after = min(static_cast<u32>(image.shape[3]) - end, kPiece) * pixel_bytes_;
    least_ = -before, most_ = min(bytes_ - 1, bytes_ + after - i32{kPiece});

    const i32 head = rows_align_alike() ? misalignment(top_) : kPiece - 1;
    const i32 tail = rows_align_alike() ? -static_cast<u32>(head + bytes_) % kPiece : kPiece - 1;
    cut_ends_ = (head > before) << kHead | (tail > after) << kTail;
    pieces_ = ceil_div(static_cast<u32>(head + bytes_), kPiece);
    assert(pieces_ <= kTunedThreads);
    teams_ = small_quotient(kTunedThreads, pieces_);
  }

  DEVICE Share own_share() const {
    const u32 team = small_quotient(threadIdx.x, pieces_);
    return {team < teams_ ? team : kIdle, (threadIdx.x - team * pieces_) * kPiece};
  }

  DEVICE u32 pixel_bytes() const { return pixel_bytes_; }
  DEVICE u32 slot_bytes() const { return slot_bytes_; }
  DEVICE u32 last_start() const { return last_start_; }

  // How far into a piece a row's first wanted byte is.
  DEVICE u32 shift_of(u32 row) const { return (misalignment(top_) + row * pitch_) % kPiece; }

  // Where a window of `taps` that starts at this pixel is in a staged row.
  DEVICE u32 offset_of(u32 pixel, u32 taps) const {
    const u32 offset = (pixel - first_) * pixel_bytes_;
    const u32 limit = slot_bytes_ - kSlotMargin - taps * pixel_bytes_;
    assert(offset <= limit);
    return min(offset, limit);
  }

  // Starts the copies of one run's whole pieces.
  DEVICE void start(u8* staged, Share share, Run run) const {
    Steps steps = steps_of(staged, share.offset, run, share.team, teams_);
    if (!rows_align_alike()) return start_whole_pieces(steps, share.offset);
    if (!is_whole(share.offset - run.start % kPiece)) return;
    steps.from = piece_of(steps.from), steps.to -= steps.to % kPiece;
    steps.end -= run.start % kPiece;
    constexpr u32 kAtOnce = 4;
#pragma unroll 1
    while (steps.to + (kAtOnce - 1) * steps.to_step < steps.end) {
#pragma unroll
      for (u32 k = 0; k < kAtOnce; ++k, steps.advance()) start_copy(steps.to, steps.from);
    }
#pragma unroll 1
    for (; steps.to < steps.end; steps.advance()) start_copy(steps.to, steps.from);
  }

  // Likewise for `run_of(0)` to `run_of(runs - 1)`, which are short.
  template <typename RunOf>
  DEVICE void start_each(u8* staged, Share share, u32 runs, RunOf run_of) const {
#pragma unroll 1
    for (u32 k = share.team; k < runs; k += teams_) {
      start_whole_pieces(steps_of(staged, share.offset, run_of(k), 0, 1), share.offset);
    }
  }

  // Whether the piece at this end of some row reaches outside it, and so must be copied by bytes.
  DEVICE bool cuts(RowEnd end) const { return cut_ends_ >> end & 1; }
  DEVICE bool cuts_any() const { return cut_ends_ != 0; }

  // Shortens the wait of `load_loose`, for a run of up to half as many rows as there are threads.
  DEVICE void prefetch_ends(Run run) const {
    const u32 k = threadIdx.x / 2;
    if (k < run.count)
      prefetch(top_ + (u64{run.row + k} * pitch_ + threadIdx.x % 2 * (bytes_ - 1)));
  }

  // This thread's byte of such a piece of a run's `k`th row, if it has one. Sixteen threads share
  // it.
  DEVICE LooseByte load_loose(Run run, u32 k, RowEnd end) const {
    const u32 start = run.start + k * slot_bytes_;
    const i32 first = -static_cast<i32>(start % kPiece);
    const i32 piece =
        end == kHead ? first : first + static_cast<i32>((bytes_ - 1 - first) & -kPiece);
    const i32 at = piece + static_cast<i32>(threadIdx.x % kPiece);
    const bool is_repeat = end == kTail && piece == first && cuts(kHead);
    const bool is_loose = !is_whole(piece) && !is_repeat && 0 <= at && at < bytes_;
    if (k >= run.count || start > last_start_ || !is_loose) return {};
    return {start + at, __ldg(top_ + (u64{run.row + k} * pitch_ + at))};
  }

 private:
  // The team of a thread that is left over, which is above any count of rows.
  static constexpr u32 kIdle = 1 << 16;

  // A thread's way down some rows. Both addresses are as far into a piece as the row is.
  struct Steps {
    const u8* from;
    u64 from_step;
    SharedAddress to, end;
    u32 to_step;

    DEVICE void advance() { from += from_step, to += to_step; }
  };

  DEVICE bool rows_align_alike() const { return pitch_ % kPiece == 0; }

  // Whether a piece that starts this far after a row's first wanted byte is wanted, and in the row.
  DEVICE bool is_whole(i32 at) const { return least_ <= at && at <= most_; }

  // For every `step`th row from the `first`th on.
  DEVICE Steps steps_of(u8* staged, u32 offset, Run run, u32 first, u32 step) const {
    assert(run.count == 0 || run.start + (run.count - 1) * slot_bytes_ <= last_start_);
    const SharedAddress own = opaque(shared_address(staged) + offset);
    return {top_ + (u64{run.row + first} * pitch_ + offset), opaque(u64{step} * pitch_),
            own + (run.start + first * slot_bytes_),
            own + min(run.start + run.count * slot_bytes_, last_start_ + 1),
            opaque(step * slot_bytes_)};
  }

  DEVICE void start_whole_pieces(Steps steps, u32 offset) const {
#pragma unroll 1
    for (; steps.to < steps.end; steps.advance()) {
      if (is_whole(offset - steps.to % kPiece)) {
        start_copy(steps.to / kPiece * kPiece, piece_of(steps.from));
      }
    }
  }

  const u8* top_;  // The first wanted byte of the image's first row.
  u32 pitch_, slot_bytes_, last_start_, teams_;
  i32 least_, most_;
  u32 first_, pixel_bytes_;
  i32 bytes_;
  u32 cut_ends_;  // A bit for each `RowEnd`.
  u32 pieces_;
};
