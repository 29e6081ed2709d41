//! Launches `kernels/points/segment_reduce.cu`.

use super::{Reduction, SegmentBackward, SegmentReduce, Upstream, rules};
use crate::cuda::kernels::points::segment_reduce::{
    OffsetsParams, ROW_THREADS, ReduceParams, SpreadParams, VECTOR,
};
use crate::cuda::kernels::points::segments::ListSpace;
use crate::cuda::{Alarm, Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::grid::{BLOCK_THREADS, GridSpace};
use crate::ops::points::segments::gpu::{Room, Segments};
use crate::ops::points::segments::{CHUNK, Reduce};
use crate::ops::{Call, Delivery};
use crate::tensor::{Dtype, View};

impl ListSpace {
    pub fn carve(arena: &mut Arena, room: Room) -> Self {
        let (grid, lists) = (GridSpace::carve(arena), Segments::with_room(arena, room));
        Self { grid, lists, totals: arena.take(2) }
    }
}

/// The most words that a channel of a partial result takes: a value, and a winner padded to match.
pub fn partial_words(dtype: Dtype) -> usize {
    if dtype == Dtype::F64 { 4 } else { 2 }
}

/// The channels that a thread takes: a vector's worth if all of the tensors allow it.
fn width(dtype: Dtype, reals: [&View<2>; 2], winners: &View<2>) -> usize {
    let suits = |rows: &View<2>, item_size: usize| {
        rows.strides()[1] == item_size as i64 && rows.is_aligned(VECTOR * item_size, 1)
    };
    let vectors = dtype != Dtype::F64
        && reals[0].shape()[1].is_multiple_of(VECTOR)
        && reals.iter().all(|rows| suits(rows, dtype.size()))
        && (!winners.is_present() || winners.is_packed(1) && suits(winners, size_of::<i32>()));
    if vectors { VECTOR } else { 1 }
}

/// The blocks in which a thread has a few jobs, and each lane has a thread.
fn blocks_for(jobs: usize, lanes: usize) -> u64 {
    const JOBS_EACH: usize = 4;
    const MOST_THREADS: usize = 1 << 30;
    /// Enough to fill any device, before a thread takes a second job.
    const FIRST_THREADS: usize = 1 << 18;
    let threads = (jobs.div_ceil(JOBS_EACH) * lanes).max(FIRST_THREADS.min(jobs * lanes));
    threads.min(MOST_THREADS).div_ceil(ROW_THREADS) as u64
}

impl OffsetsParams {
    fn launch(&self, gpu: &Gpu) -> Result<()> {
        let items = self.offsets.shape()[0].max(self.positions as usize);
        gpu.launch_together(kernels::READ_OFFSETS, items.div_ceil(BLOCK_THREADS), self)
    }
}

impl Reduction {
    pub fn width(&self) -> usize {
        width(self.dtype, [&self.values, &self.reduced], &self.winners)
    }

    /// Reduces the lists that an earlier kernel made, and writes their `sizes` if that is present.
    /// It also makes a `delivery` of one output.
    pub fn launch(
        &self,
        gpu: &Gpu,
        scratch: &ListSpace,
        room: Room,
        sizes: View<1>,
        delivery: Delivery,
    ) -> Result<()> {
        let (&Self { values, reduced, winners, dtype, reduce }, width) = (self, self.width());
        if room.lists == 0 || room.channels == 0 {
            return Ok(());
        }
        let aligned = values.is_aligned(4, 2) && reduced.is_aligned(4, 2);
        let kernel = match (dtype, width, winners.is_present()) {
            (Dtype::F64, ..) => kernels::REDUCE_F64,
            (Dtype::F32, 1, false) if aligned => kernels::REDUCE_F32,
            (_, 1, _) => kernels::REDUCE_ANY,
            (Dtype::F32, _, false) => kernels::REDUCE_F32_BY_4,
            (Dtype::F32, _, true) => kernels::SELECT_F32_BY_4,
            (.., false) => kernels::REDUCE_HALF_BY_4,
            (.., true) => kernels::SELECT_HALF_BY_4,
        };
        let &ListSpace { lists, totals, .. } = scratch;
        let params =
            ReduceParams { values, reduced, winners, sizes, lists, totals, delivery, reduce };
        let jobs = room.lists + room.positions.div_ceil(CHUNK);
        let blocks = blocks_for(jobs, room.channels / width);
        gpu.launch(kernel, blocks, &params)
    }
}

impl SegmentReduce {
    pub(super) fn room(&self) -> Room {
        Room {
            lists: self.segments,
            positions: self.positions,
            indirect: self.members.is_some(),
            channels: self.channels,
            words: partial_words(self.values.dtype()),
        }
    }
}

pub(super) fn reduce_segments(
    mut gpu: Gpu,
    job: &SegmentReduce,
    reduction: &Reduction,
    call: &Call,
) -> Result<()> {
    let scratch = gpu.scratch(|arena| ListSpace::carve(arena, job.room()))?;
    let params = OffsetsParams {
        offsets: job.offsets.view(),
        members: View::optional(job.members.as_ref()),
        sizes: View::absent(),
        bad_offsets: call.alarm(&mut gpu, rules::offsets(job.operator))?,
        bad_members: call.alarm_if(
            job.members.is_some(),
            &mut gpu,
            rules::members(job.operator),
        )?,
        scratch,
        rows: job.rows as u32,
        positions: job.positions as u32,
        spacing: CHUNK as u32,
        width: reduction.width() as u32,
    };
    params.launch(&gpu)?;
    reduction.launch(&gpu, &scratch, job.room(), View::absent(), Delivery::default())?;
    gpu.finish()
}

pub fn spread_by_map(
    mut gpu: Gpu,
    upstream: &Upstream,
    segment_of: View<1>,
    sizes: View<1>,
    out: View<2>,
    call: &Call,
) -> Result<()> {
    let (rule, reduce) = (rules::POINT_TO_VOXEL, upstream.reduce);
    let alarms = [
        call.alarm(&mut gpu, rule)?,
        call.alarm_if(reduce != Reduce::Sum, &mut gpu, rules::source(rule.operator, reduce))?,
    ];
    spread(&gpu, upstream, segment_of, sizes, out, alarms)?;
    gpu.finish()
}

fn spread(
    gpu: &Gpu,
    &Upstream { ref gradient, ref winners, reduce, channels, .. }: &Upstream,
    segment_of: View<1>,
    sizes: View<1>,
    out: View<2>,
    [bad_segments, bad_source]: [Alarm; 2],
) -> Result<()> {
    let [rows] = segment_of.shape();
    if rows == 0 || channels == 0 {
        return Ok(());
    }
    let upstream = gradient.view();
    let winners = View::optional(winners.as_ref().filter(|_| reduce.selects()));
    let is_aligned = segment_of.is_aligned(segment_of.item_size(), 1);
    let width = if is_aligned { width(gradient.dtype(), [&upstream, &out], &winners) } else { 1 };
    let kernel = match (gradient.dtype(), width) {
        (Dtype::F64, _) => kernels::SPREAD_F64,
        (_, 1) => kernels::SPREAD_ANY,
        (Dtype::F32, _) => kernels::SPREAD_F32_BY_4,
        _ => kernels::SPREAD_HALF_BY_4,
    };
    let params = SpreadParams {
        upstream,
        winners,
        out,
        segment_of,
        sizes,
        bad_segments,
        bad_source,
        reduce,
    };
    gpu.launch(kernel, blocks_for(rows, channels / width), &params)
}

impl SegmentBackward {
    /// The lists, and the size of each.
    pub(super) fn carve(&self, arena: &mut Arena) -> (ListSpace, Array<u32>) {
        let lists = self.upstream.segments;
        let room = Room { lists, positions: self.rows, indirect: false, channels: 0, words: 0 };
        (ListSpace::carve(arena, room), arena.take(lists))
    }
}

pub(super) fn spread_by_offsets(
    mut gpu: Gpu,
    job: &SegmentBackward,
    out: View<2>,
    call: &Call,
) -> Result<()> {
    let (scratch, sizes) = gpu.scratch(|arena| job.carve(arena))?;
    let params = OffsetsParams {
        offsets: job.offsets.view(),
        members: View::absent(),
        sizes: sizes.view(),
        bad_offsets: call.alarm(&mut gpu, rules::offsets(SegmentBackward::OPERATOR))?,
        bad_members: Alarm::UNUSED,
        scratch,
        rows: job.rows as u32,
        positions: job.rows as u32,
        spacing: 1,
        width: 1,
    };
    let reduce = job.upstream.reduce;
    let winners = rules::source(SegmentBackward::OPERATOR, reduce);
    let alarms = [Alarm::UNUSED, call.alarm_if(reduce.selects(), &mut gpu, winners)?];
    params.launch(&gpu)?;
    spread(&gpu, &job.upstream, scratch.lists.segment_at.view(), sizes.view(), out, alarms)?;
    gpu.finish()
}
