//! Launches `attention_forward.cu` and `attention_backward.cu` of `kernels/sampling`.

use super::{Attention, Backward, Gradients};
use crate::cuda::kernels::sampling::attention as on_device;
use crate::cuda::kernels::sampling::attention_backward::AttendBackParams;
use crate::cuda::kernels::sampling::attention_forward::AttendParams;
use crate::cuda::{Gpu, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::sampling::crews::{blocks_for, chunks_of, kernel_for};
use crate::tensor::View;

fn for_kernel(gpu: &mut Gpu, job: &Attention, call: &Call) -> Result<on_device::Attention> {
    let &Attention { values, locations, weights, has_open_border, .. } = job;
    let levels = job.levels.for_kernel(gpu, call)?;
    Ok(on_device::Attention { values, locations, weights, levels, has_open_border })
}

pub fn attend(mut gpu: Gpu, job: &Attention, out: View<4>, call: &Call) -> Result<()> {
    let attention = for_kernel(&mut gpu, job, call)?;
    let kernels = [k::ATTEND_F32, k::ATTEND_F16, k::ATTEND_BF16, k::ATTEND_LOOSE, k::ATTEND_F64];
    let blocks = blocks_for(&gpu, out.shape(), chunks_of(out.shape()[3]));
    gpu.launch(kernel_for(kernels, [&job.values, &out]), blocks, &AttendParams { attention, out })?;
    gpu.finish()
}

pub fn attend_back(mut gpu: Gpu, job: &Backward, out: Gradients, call: &Call) -> Result<()> {
    let (attention, grad_out) = (for_kernel(&mut gpu, &job.attention, call)?, job.grad_out.view());
    let spreading = gpu.scratch(|arena| job.carve(arena))?;
    let params = AttendBackParams {
        attention,
        grad_out,
        grad_locations: out.locations,
        grad_weights: out.weights,
        lists: spreading.lists(),
        notes_samples: out.values.is_present(),
    };
    let kernels = [
        k::ATTEND_BACK_F32,
        k::ATTEND_BACK_F16,
        k::ATTEND_BACK_BF16,
        k::ATTEND_BACK_LOOSE,
        k::ATTEND_BACK_F64,
    ];
    let kernel = kernel_for(kernels, [&attention.values, &grad_out]);
    gpu.launch(kernel, blocks_for(&gpu, grad_out.shape(), 1), &params)?;
    if out.values.is_present() {
        spreading.launch(&gpu, grad_out, out.values, attention.levels)?;
    }
    gpu.finish()
}
