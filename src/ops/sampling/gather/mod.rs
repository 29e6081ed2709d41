//! Weighted sums of listed rows, and their gradient.

mod cpu;
mod gpu;

use super::WeightedGatherBackwardOptions;
use super::limits::{check_count, product};
use super::pixels::ungrouped;
use super::staging::check_stageable;
use crate::cuda::kernels::sampling::levels::LONGEST_SIDE;
use crate::error::{RangeRule, Result};
use crate::ops::precision::check_not_narrowed;
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};

#[derive(Clone, Copy)]
struct Terms {
    indices: View<3>,
    weights: View<3>,
    rule: RangeRule,
}

impl Terms {
    fn new(
        operator: &'static str,
        values: &Tensor,
        indices: &Tensor,
        weights: Option<&Tensor>,
    ) -> Result<Self> {
        check_not_narrowed(&[weights], values)?;
        check_count(indices, "terms", product(&indices.view::<3>().shape()))?;
        let requirement = "each must be the number of a point, or -1 for no term";
        let rule = RangeRule { operator, argument: "indices", requirement };
        Ok(Self { indices: indices.view(), weights: View::optional(weights), rule })
    }
}

/// A tensor of [B, C, N] as maps of one row.
fn planes_of(view: View<3>) -> View<5> {
    ungrouped(view.split(2, [1, view.shape()[2]]))
}

pub fn weighted_gather(
    features: Tensor,
    indices: Tensor,
    weights: Option<Tensor>,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let terms = Terms::new("weighted_gather", &features, &indices, weights.as_ref())?;
    let [items, channels, rows] = out.view().shape();
    let tiles = product(&[items, rows, channels.max(1).div_ceil(256)]).max(product(&[
        items,
        rows.div_ceil(32),
        channels.div_ceil(8),
    ]));
    check_count(&out, "tiles of 256 elements", tiles)?;
    let (features, out) = (features.view(), out.view());
    match path {
        Path::Cpu if out.dtype() == Dtype::F64 => cpu::gather::<f64>(&terms, features, out, call),
        Path::Cpu => cpu::gather::<f32>(&terms, features, out, call),
        Path::Gpu(gpu) => gpu::gather(gpu, &terms, features, out, call),
    }
}

pub fn weighted_gather_backward_weights(
    features: Tensor,
    indices: Tensor,
    grad_out: Tensor,
    grad_weights: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let terms = Terms::new("weighted_gather_backward_weights", &features, &indices, None)?;
    let views = [features, grad_out, grad_weights].map(|it| it.view());
    match path {
        Path::Cpu if views[0].dtype() == Dtype::F64 => cpu::weigh::<f64>(&terms, views, call),
        Path::Cpu => cpu::weigh::<f32>(&terms, views, call),
        Path::Gpu(gpu) => gpu::weigh(gpu, &terms, views, call),
    }
}

pub struct Backward {
    terms: Terms,
    grad_out: Tensor,
    sources: usize,
}

pub fn weighted_gather_backward(
    grad_out: Tensor,
    indices: Tensor,
    weights: Option<Tensor>,
    options: WeightedGatherBackwardOptions,
) -> Result<Backward> {
    let terms = Terms::new("weighted_gather_backward", &grad_out, &indices, weights.as_ref())?;
    let sources = checked_length("points", options.points)?;
    ensure!(
        sources <= LONGEST_SIDE,
        INB_ERROR_TOO_LARGE,
        "options.points is {sources}; the limit is {LONGEST_SIDE}"
    );
    let [items, channels, _] = grad_out.view().shape();
    check_count(&grad_out, "points over all items", product(&[items, sources + 1]))?;
    let tiles = product(&[items, sources.div_ceil(64), channels.div_ceil(32)]);
    check_count(&grad_out, "tiles of 64 points by 32 channels", tiles)?;
    check_stageable(&grad_out, &planes_of(grad_out.view()))?;
    Ok(Backward { terms, grad_out, sources })
}

impl Backward {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.grad_out, |arena| gpu::carve(arena, self))
    }

    pub fn run(&self, grad_features: Tensor, call: &Call, path: Path) -> Result<()> {
        let out = grad_features.view();
        match path {
            Path::Cpu if out.dtype() == Dtype::F64 => cpu::spread::<f64>(self, out, call),
            Path::Cpu => cpu::spread::<f32>(self, out, call),
            Path::Gpu(gpu) => gpu::spread(gpu, self, out, call),
        }
    }
}
