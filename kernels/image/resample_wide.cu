// Resampling with filters of many taps, for images whose rows are packed.
//
// A block takes one job, which is a rectangle of the output: a band of rows by a strip of columns.
// An output pixel is a weighted sum of the source pixels in its window. The block first finds the
// windows and weights of its rows and columns. Then it walks down the source rows that the job
// reads, a chunk of eight at a time:
//
// 1. It stages the chunk, which is to copy it to shared memory.
// 2. It sums each row of the chunk across. The sums go to the ring, a circular buffer of the latest
//    rows that is tall enough for any window.
// 3. It sums down the ring for each output row whose window is now complete, and writes that row.
//
// So a job reads each of its source pixels once, and sums each source row across once. Every sum
// is one thread's, in the order of the source, so the bits do not depend on the tiling.

#include "image/wide_across.cuh"
#include "image/wide_down.cuh"

// Stages the source rows of a job. A chunk is named by its `offset`, in rows, from the first.
struct Stager {
  const Tables& tables;
  const RowCopier& copier;
  Share share;
  u32 first_row, row_count;

  DEVICE Stager(const Job& job, const Tables& tables, const RowCopier& copier)
      : tables(tables),
        copier(copier),
        share(copier.own_share()),
        first_row(tables.row_windows[0].first),
        row_count(tables.row_windows[job.rows - 1].end() - first_row) {}

  // A chunk beyond the job's last has no rows.
  DEVICE Run chunk_at(u32 offset) const {
    const u32 row = first_row + offset, rows_left = max(row_count, offset) - offset;
    const u32 buffer = offset / kChunkRows % kStagedChunks;
    return {row, min(rows_left, kChunkRows), buffer * tables.chunk_bytes + copier.shift_of(row)};
  }

  // Starts the asynchronous copies of a chunk's whole pieces.
  DEVICE void start(u32 offset) const {
    const Run chunk = chunk_at(offset);
    copier.start(tables.staged, share, chunk);
    group_copies();
    if (copier.cuts_any()) copier.prefetch_ends(chunk);
  }

  // Copies the bytes at the ends of its rows that are in no whole piece, and waits for the rest.
  DEVICE void finish(Run chunk) const {
    static_assert(kChunkRows == kLooseRows, "each row has a thread for every byte of a piece");
#pragma unroll 1
    for (RowEnd end = kHead; copier.cuts_any() && end <= kTail; end = RowEnd(end + 1)) {
      if (!copier.cuts(end)) continue;
      copier.load_loose(chunk, threadIdx.x / kPiece, end).store(tables.staged);
    }
    finish_copies<kStagedChunks - 1>();
    __syncthreads();
  }
};

// The output rows from `begin` on that read only source rows before `source_end`. Windows never
// move up, so these rows are consecutive. Each warp counts them for itself, a lane for each row.
DEVICE OutputRows complete_rows(const Job& job, const Tables& tables, u32 begin, u32 source_end) {
  u32 end = begin, found;
  do {
    const u32 row = end + lane_id();
    found = __popc(lanes_where(row < job.rows && tables.row_windows[row].end() <= source_end));
    end += found;
  } while (found == kLanes);
  return {begin, end};
}

DEVICE void resample_job(const ResampleParams& p, const Job& job, const Tables& tables) {
  const Dtype dtype = p.sources[job.which].image.dtype;
  // If these were local, the compiler would save registers by computing them again for each chunk.
  __shared__ RowCopier copier;
  __shared__ i64 corner_offset;
  if (threadIdx.x == 0) {
    const Window* const windows = tables.column_windows;
    copier = RowCopier(p, job, windows[0].first, windows[job.columns - 1].end(),
                       kStagedChunks * tables.chunk_bytes);
    corner_offset = p.out.address(job.image, job.top, job.left, job.plane) - p.out.data;
  }
  __syncthreads();

  constexpr u32 kStagedRows = kStagedChunks * kChunkRows;
  const Stager stager(job, tables, copier);
#pragma unroll 1
  for (u32 offset = 0; offset < kStagedRows; offset += kChunkRows) stager.start(offset);

  u32 rows_written = 0, chunk_ring_row = 0;
#pragma unroll 1
  for (u32 offset = 0; offset < stager.row_count; offset += kChunkRows) {
    const Run chunk = stager.chunk_at(offset);
    stager.finish(chunk);
    sum_across(p, job, tables, copier, OwnRows(tables, copier, chunk, chunk_ring_row), dtype);
    __syncthreads();
    // The chunk's buffer is free again.
    stager.start(offset + kStagedRows);

    const OutputRows rows = complete_rows(job, tables, rows_written, chunk.row + kChunkRows);
    sum_down(p, job, tables, p.out.data + corner_offset, rows, chunk.row - chunk_ring_row, dtype);
    rows_written = rows.end;
    chunk_ring_row += kChunkRows;
    if (chunk_ring_row >= tables.ring_rows) chunk_ring_row = 0;
  }
}

INB_KERNEL(resample_wide, ResampleParams, kTunedThreads, kResidentBlocks) {
  // A letterbox may launch more blocks than jobs, to write its padding.
  if (blockIdx.x < p.jobs) {
    const Job job(p, blockIdx.x);
    const Tables tables(p.sources[job.which], p.tilings[job.which]);
    fill_tables(p.sources[job.which], job, tables);
    __syncthreads();
    resample_job(p, job, tables);
  }
  pad<kAligned>(p);
}
