//! Reductions over lists of rows, and their gradients. Scatter runs them on lists of its own.

pub(super) mod cpu;
pub(super) mod gpu;
mod rules;

use super::segments::Reduce;
use super::{SegmentReduceBackwardOptions, SegmentReduceOptions};
use crate::cuda::kernels::points::segments::ListSpace;
use crate::error::Result;
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};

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

pub fn segment_reduce(
    values: Tensor,
    offsets: Tensor,
    members: Option<Tensor>,
    options: SegmentReduceOptions,
) -> Result<SegmentReduce> {
    let [rows, channels] = values.view::<2>().shape();
    let segments = offsets.shape()[0] as usize - 1;
    let positions = members.as_ref().map_or(rows, |members| members.shape()[0] as usize);
    let (reduce, operator) = (options.reduce, "segment_reduce");
    Ok(SegmentReduce {
        values,
        offsets,
        members,
        reduce,
        operator,
        rows,
        channels,
        segments,
        positions,
    })
}

/// A reduction that also gives its winners.
pub struct SegmentSelect(SegmentReduce);

pub fn segment_select(
    values: Tensor,
    offsets: Tensor,
    members: Option<Tensor>,
    options: SegmentReduceOptions,
) -> Result<SegmentSelect> {
    ensure!(
        options.reduce.selects(),
        INB_ERROR_INVALID_ARGUMENT,
        "options.reduce is {}; only INB_MAX and INB_MIN select a row",
        options.reduce as u32
    );
    let job = segment_reduce(values, offsets, members, options)?;
    Ok(SegmentSelect(SegmentReduce { operator: "segment_select", ..job }))
}

impl SegmentSelect {
    pub fn workspace_bytes(&self) -> usize {
        self.0.workspace_bytes()
    }

    pub fn run(&self, reduced: Tensor, winners: Tensor, call: &Call, path: Path) -> Result<()> {
        self.0.run_with(&reduced, Some(&winners), call, path)
    }
}

impl SegmentReduce {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.values, |arena| ListSpace::carve(arena, self.room()))
    }

    pub fn run(&self, reduced: Tensor, call: &Call, path: Path) -> Result<()> {
        self.run_with(&reduced, None, call, path)
    }

    fn run_with(
        &self,
        reduced: &Tensor,
        winners: Option<&Tensor>,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let (dtype, reduce) = (self.values.dtype(), self.reduce);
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
        reduce.check_winners(winners.as_ref())?;
        let [segments, channels] = gradient.view::<2>().shape();
        Ok(Self { gradient, winners, reduce, segments, channels })
    }
}

/// The gradient of `rows` rows that `offsets` cut into segments.
pub struct SegmentBackward {
    upstream: Upstream,
    offsets: Tensor,
    rows: usize,
}

pub fn segment_reduce_backward(
    grad_reduced: Tensor,
    offsets: Tensor,
    winners: Option<Tensor>,
    options: SegmentReduceBackwardOptions,
) -> Result<SegmentBackward> {
    let SegmentReduceBackwardOptions { reduce, rows } = options;
    let rows = checked_length("rows", rows)?;
    let upstream = Upstream::new(grad_reduced, winners, reduce)?;
    Ok(SegmentBackward { upstream, offsets, rows })
}

impl SegmentBackward {
    /// cbindgen:ignore
    const OPERATOR: &str = "segment_reduce_backward";

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.upstream.gradient, |arena| self.carve(arena))
    }

    pub fn run(&self, out: Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            Path::Cpu => cpu::spread_by_offsets(self, &out.view(), call),
            Path::Gpu(gpu) => gpu::spread_by_offsets(gpu, self, out.view(), call),
        }
    }
}
