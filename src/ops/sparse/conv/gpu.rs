//! Launches a convolution: the plain one of f64, or else the tiled one.

use super::{SparseConv, gpu_tiled};
use crate::cuda::kernels::sparse::conv::Convolution;
use crate::cuda::kernels::sparse::links::RowOrder;
use crate::cuda::kernels::sparse::sparse_conv_f64::PLAIN_THREADS;
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::{Dtype, View};

pub fn run(mut gpu: Gpu, job: &SparseConv, out: View<2>, call: &Call) -> Result<()> {
    let &SparseConv { mean, variance, epsilon, scale, bias, residual, .. } = job;
    let misplaced = call.alarm_if(job.order.is_present(), &mut gpu, job.order_rule())?;
    let convolution = Convolution {
        features: job.features.view(),
        residual,
        out,
        weight: job.weight.view(),
        mean,
        variance,
        epsilon,
        scale,
        bias,
        links: job.links.for_kernel(&mut gpu, call)?,
        order: RowOrder { table: job.order, misplaced },
        is_mirrored: job.options.mirrored,
        has_relu: job.options.relu,
    };
    if out.dtype() == Dtype::F64 {
        let blocks = job.links.blocks_for(out.shape()[1], PLAIN_THREADS);
        gpu.launch(kernels::SPARSE_CONV_F64, blocks, &convolution)?;
    } else {
        gpu_tiled::launch(&mut gpu, job, convolution, call)?;
    }
    gpu.finish()
}
