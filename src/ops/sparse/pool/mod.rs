//! Pooling over a table of links, and its gradient.

mod cpu;
mod gpu;

use super::SparsePoolOptions;
use super::link_table::LinkTable;
use crate::cuda::kernels;
use crate::error::{RangeRule, Result};
use crate::ops::points::segments::Reduce;
use crate::ops::{Call, Path};
use crate::tensor::{Dtype, Tensor, View};

const BACKWARD: &str = "sparse_pool_backward";

/// A call in either direction. `winners` and `counts` may be absent.
struct Pooling {
    source: View<2>,
    out: View<2>,
    winners: View<2>,
    counts: View<1>,
    links: LinkTable,
    reduce: Reduce,
}

pub fn sparse_pool(
    features: Tensor,
    links: Tensor,
    options: SparsePoolOptions,
    out: Tensor,
    winners: Option<Tensor>,
    counts: Option<Tensor>,
    call: &Call,
    path: Path,
) -> Result<()> {
    let job = Pooling {
        source: features.view(),
        out: out.view(),
        winners: View::optional(winners.as_ref()),
        counts: View::optional(counts.as_ref()),
        links: LinkTable::new("sparse_pool", &links, features.shape()[0] as usize)?,
        reduce: options.reduce,
    };
    match path {
        Path::Cpu if out.dtype() == Dtype::F64 => cpu::pool::<f64>(&job, call),
        Path::Cpu => cpu::pool::<f32>(&job, call),
        Path::Gpu(gpu) => gpu::run(gpu, kernels::SPARSE_POOL, &job, None, call),
    }
}

/// The rule for what a reduction's gradient needs from the forward call, if anything.
fn note_rule(reduce: Reduce) -> Option<RangeRule> {
    let (argument, requirement) = match reduce {
        Reduce::Sum => return None,
        Reduce::Mean => ("counts", "the count of a linked row must be 1 to the number of taps"),
        Reduce::Max | Reduce::Min => ("winners", "the winner of a linked row must be a tap"),
    };
    Some(RangeRule { operator: BACKWARD, argument, requirement })
}

pub fn sparse_pool_backward(
    grad_out: Tensor,
    reverse: Tensor,
    winners: Option<Tensor>,
    counts: Option<Tensor>,
    options: SparsePoolOptions,
    grad_features: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let reduce = options.reduce;
    reduce.check_winners(winners.as_ref())?;
    ensure!(
        counts.is_some() || reduce != Reduce::Mean,
        INB_ERROR_NULL_POINTER,
        "counts is null; the gradient of a mean requires it"
    );
    let job = Pooling {
        source: grad_out.view(),
        out: grad_features.view(),
        winners: View::optional(winners.as_ref()),
        counts: View::optional(counts.as_ref()),
        links: LinkTable::new(BACKWARD, &reverse, grad_out.shape()[0] as usize)?,
        reduce,
    };
    match path {
        Path::Cpu if grad_out.dtype() == Dtype::F64 => cpu::spread::<f64>(&job, call),
        Path::Cpu => cpu::spread::<f32>(&job, call),
        Path::Gpu(gpu) => {
            gpu::run(gpu, kernels::SPARSE_POOL_BACKWARD, &job, note_rule(reduce), call)
        }
    }
}
