//! Reductions over lists of rows, and their gradients. Scatter runs them on lists of its own.

pub(super) mod cpu;
pub(super) mod gpu;
mod rules;

use super::segments::Reduce;
use crate::cuda::kernels::points::segments::ListSpace;
use crate::error::Result;
use crate::ops::{Call, Operands, Path, workspace_bytes};
use crate::tensor::{Axis, Dtype, INB_MAX_LENGTH, INTEGERS, REALS, Tensor, View};

/// The tensors of a reduction. `winners` may be absent.
#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub values: View<2>,
    pub reduced: View<2>,
    pub winners: View<2>,
    pub dtype: Dtype,
    pub reduce: Reduce,
}

pub struct SegmentReduce {
    values: Tensor,
    offsets: Tensor,
    members: Option<Tensor>,
    reduce: Reduce,
    operator: &'static str,
    rows: usize,
    channels: usize,
    segments: usize,
    positions: usize,
}

/// The number of segments.
fn check_offsets(offsets: &Tensor) -> Result<usize> {
    offsets.check(INTEGERS, [Axis::Any("P + 1")])?;
    let [length] = offsets.check(INTEGERS, [Axis::Between(1, INB_MAX_LENGTH)])?;
    Ok(length as usize - 1)
}

impl SegmentReduce {
    /// A reduction that `tracks` is to be run with winners.
    pub fn new(
        values: Tensor,
        offsets: Tensor,
        members: Option<Tensor>,
        reduce: Reduce,
        tracks: bool,
    ) -> Result<Self> {
        ensure!(
            !tracks || reduce.selects(),
            INB_ERROR_INVALID_ARGUMENT,
            "options.reduce is {}; only INB_MAX and INB_MIN select a row",
            reduce as u32
        );
        let shape = values.check(REALS, [Axis::Any("N"), Axis::Any("C")])?;
        let [rows, channels] = shape.map(|length| length as usize);
        let segments = check_offsets(&offsets)?;
        let positions = match &members {
            Some(members) => members.check(INTEGERS, [Axis::Any("S")])?[0] as usize,
            None => rows,
        };
        let operator = if tracks { "segment_select" } else { "segment_reduce" };
        Ok(Self { values, offsets, members, reduce, operator, rows, channels, segments, positions })
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.values, |arena| ListSpace::carve(arena, self.room()))
    }

    pub fn run(&self, reduced: &Tensor, winners: Option<&Tensor>, call: &Call) -> Result<()> {
        let (dtype, reduce) = (self.values.dtype(), self.reduce);
        let shape = [self.segments, self.channels].map(|length| Axis::Is(length as i64));
        reduced.check(&[dtype], shape)?;
        winners.map(|winners| winners.check(INTEGERS, shape)).transpose()?;

        let inputs = &[Some(&self.values), Some(&self.offsets), self.members.as_ref()];
        let path =
            call.path(Operands { inputs, outputs: &[Some(reduced), winners], count: None })?;
        let (values, reduced, winners) =
            (self.values.view(), reduced.view(), View::optional(winners));
        let reduction = Reduction { values, reduced, winners, dtype, reduce };
        match path {
            Path::Cpu => cpu::reduce_segments(self, &reduction, call),
            Path::Gpu(gpu) => gpu::reduce_segments(gpu, self, &reduction, call),
        }
    }
}

/// The gradient of a reduction's result, and for a minimum or maximum the row of each result.
pub struct Upstream {
    gradient: Tensor,
    winners: Option<Tensor>,
    reduce: Reduce,
    segments: usize,
    channels: usize,
}

impl Upstream {
    pub fn new(gradient: Tensor, winners: Option<Tensor>, reduce: Reduce) -> Result<Self> {
        let shape = gradient.check(REALS, [Axis::Any("M"), Axis::Any("C")])?;
        ensure!(
            winners.is_some() || !reduce.selects(),
            INB_ERROR_NULL_POINTER,
            "winners is null; the gradient of a minimum or maximum requires it"
        );
        winners.as_ref().map(|winners| winners.check(INTEGERS, shape.map(Axis::Is))).transpose()?;
        let [segments, channels] = shape.map(|length| length as usize);
        Ok(Self { gradient, winners, reduce, segments, channels })
    }

    fn check_out(&self, out: &Tensor, rows: usize) -> Result<()> {
        let shape = [rows, self.channels].map(|length| Axis::Is(length as i64));
        out.check(&[self.gradient.dtype()], shape).map(drop)
    }

    /// Writes the gradient of rows whose segments are given one by one.
    pub fn spread_by_map(
        &self,
        segment_of: &Tensor,
        sizes: Option<&Tensor>,
        out: &Tensor,
        call: &Call,
    ) -> Result<()> {
        let [rows] = segment_of.check(INTEGERS, [Axis::Any("N")])?;
        ensure!(
            sizes.is_some() || self.reduce != Reduce::Mean,
            INB_ERROR_NULL_POINTER,
            "voxel_counts is null; the gradient of a mean requires it"
        );
        sizes.map(|sizes| sizes.check(INTEGERS, [Axis::Is(self.segments as i64)])).transpose()?;
        self.check_out(out, rows as usize)?;

        let inputs = &[Some(&self.gradient), Some(segment_of), sizes, self.winners.as_ref()];
        let path = call.path(Operands { inputs, outputs: &[Some(out)], count: None })?;
        let (segment_of, sizes, out) = (segment_of.view(), View::optional(sizes), out.view());
        match path {
            Path::Cpu => cpu::spread_by_map(self, segment_of, sizes, &out, call),
            Path::Gpu(gpu) => gpu::spread_by_map(gpu, self, segment_of, sizes, out, call),
        }
    }
}

/// The gradient of `rows` rows that `offsets` cut into segments.
pub struct SegmentBackward {
    upstream: Upstream,
    offsets: Tensor,
    rows: usize,
}

impl SegmentBackward {
    /// cbindgen:ignore
    const OPERATOR: &str = "segment_reduce_backward";

    pub fn new(upstream: Upstream, offsets: Tensor, rows: i64) -> Result<Self> {
        offsets.check(INTEGERS, [Axis::Is(upstream.segments as i64 + 1)])?;
        ensure!(
            (0..=INB_MAX_LENGTH).contains(&rows),
            INB_ERROR_INVALID_ARGUMENT,
            "options.rows is {rows}; it must be 0 to {INB_MAX_LENGTH}"
        );
        Ok(Self { upstream, offsets, rows: rows as usize })
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.upstream.gradient, |arena| self.carve(arena))
    }

    pub fn run(&self, out: &Tensor, call: &Call) -> Result<()> {
        let Self { upstream, offsets, rows } = self;
        upstream.check_out(out, *rows)?;
        let inputs = &[Some(&upstream.gradient), Some(offsets), upstream.winners.as_ref()];
        match call.path(Operands { inputs, outputs: &[Some(out)], count: None })? {
            Path::Cpu => cpu::spread_by_offsets(self, &out.view(), call),
            Path::Gpu(gpu) => gpu::spread_by_offsets(gpu, self, out.view(), call),
        }
    }
}
