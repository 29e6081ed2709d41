//! Convolution over a table of links, and the gradient of its weight.

mod cpu;
mod gpu;
mod gpu_gradient;
mod gpu_tiled;
mod rows;

pub use gpu_tiled::column_pieces;

use super::link_table::LinkTable;
use super::{SparseConvBackwardWeightOptions, SparseConvBatchNormOptions, SparseConvOptions};
use crate::error::{RangeRule, Result};
use crate::ops::precision::check_not_narrowed;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};

/// So that the bytes of a row fit 32 bits.
const MOST_CHANNELS: i64 = 1 << 29;

fn check_channels(rows: &Tensor) -> Result<()> {
    ensure!(
        rows.shape()[1] <= MOST_CHANNELS,
        INB_ERROR_TOO_LARGE,
        "{} has shape {:?}; the limit is {MOST_CHANNELS} channels",
        rows.name,
        rows.shape()
    );
    Ok(())
}

/// The views may be absent.
pub struct SparseConv {
    features: Tensor,
    weight: Tensor,
    links: LinkTable,
    order: View<2>,
    mean: View<1>,
    variance: View<1>,
    epsilon: f64,
    scale: View<1>,
    bias: View<1>,
    residual: View<2>,
    options: SparseConvOptions,
}

pub fn sparse_conv(
    features: Tensor,
    weight: Tensor,
    links: Tensor,
    order: Option<Tensor>,
    scale: Option<Tensor>,
    bias: Option<Tensor>,
    residual: Option<Tensor>,
    options: SparseConvOptions,
) -> Result<SparseConv> {
    check_channels(&features)?;
    check_not_narrowed(&[Some(&weight), scale.as_ref(), bias.as_ref()], &features)?;
    Ok(SparseConv {
        links: LinkTable::new("sparse_conv", &links, features.shape()[0] as usize)?,
        order: View::optional(order.as_ref()),
        mean: View::absent(),
        variance: View::absent(),
        epsilon: 0.0,
        scale: View::optional(scale.as_ref()),
        bias: View::optional(bias.as_ref()),
        residual: View::optional(residual.as_ref()),
        features,
        weight,
        options,
    })
}

pub fn sparse_conv_batch_norm(
    features: Tensor,
    weight: Tensor,
    links: Tensor,
    order: Option<Tensor>,
    mean: Tensor,
    variance: Tensor,
    scale: Option<Tensor>,
    bias: Option<Tensor>,
    residual: Option<Tensor>,
    options: SparseConvBatchNormOptions,
) -> Result<SparseConv> {
    let SparseConvBatchNormOptions { relu, epsilon } = options;
    ensure!(
        epsilon.is_finite() && epsilon >= 0.0,
        INB_ERROR_INVALID_ARGUMENT,
        "options.epsilon is {epsilon}; it must be finite, and not negative"
    );
    check_not_narrowed(&[Some(&mean), Some(&variance)], &features)?;
    let options = SparseConvOptions { mirrored: false, relu };
    let mut job = sparse_conv(features, weight, links, order, scale, bias, residual, options)?;
    job.links.rule.operator = "sparse_conv_batch_norm";
    Ok(SparseConv { mean: mean.view(), variance: variance.view(), epsilon, ..job })
}

impl SparseConv {
    fn order_rule(&self) -> RangeRule {
        let requirement =
            "its first column must list every row once, and its second say where each is listed";
        RangeRule { argument: "order", requirement, ..self.links.rule }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.features, |arena| self.carve(arena, true))
    }

    pub fn run(&self, out: Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            Path::Cpu if out.dtype() == Dtype::F64 => cpu::convolve::<f64>(self, &out.view(), call),
            Path::Cpu => cpu::convolve::<f32>(self, &out.view(), call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out.view(), call),
        }
    }
}

pub struct BackwardWeight {
    features: Tensor,
    grad_out: Tensor,
    links: LinkTable,
    is_mirrored: bool,
}

pub fn sparse_conv_backward_weight(
    features: Tensor,
    links: Tensor,
    grad_out: Tensor,
    options: SparseConvBackwardWeightOptions,
) -> Result<BackwardWeight> {
    check_channels(&features)?;
    check_channels(&grad_out)?;
    let links =
        LinkTable::new("sparse_conv_backward_weight", &links, features.shape()[0] as usize)?;
    Ok(BackwardWeight { features, grad_out, links, is_mirrored: options.mirrored })
}

impl BackwardWeight {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.features, |arena| self.carve(arena, true))
    }

    pub fn run(&self, grad_weight: Tensor, call: &Call, path: Path) -> Result<()> {
        let out = grad_weight.view();
        match path {
            Path::Cpu if out.dtype() == Dtype::F64 => cpu::weight_gradient::<f64>(self, &out, call),
            Path::Cpu => cpu::weight_gradient::<f32>(self, &out, call),
            Path::Gpu(gpu) => gpu_gradient::run(gpu, self, out, call),
        }
    }
}
