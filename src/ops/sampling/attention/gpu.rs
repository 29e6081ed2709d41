//! Launches `attention_forward.cu` and `attention_backward.cu` of `kernels/sampling`.

use super::{Attention, Backward, Gradients};
use crate::cuda::kernels::sampling::attention as on_device;
use crate::cuda::kernels::sampling::attention_backward::AttendBackParams;
use crate::cuda::kernels::sampling::attention_forward::AttendParams;
use crate::cuda::kernels::sampling::crews::{CREW_LANES, CrewTasks};
use crate::cuda::{Gpu, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::divisor::Divisor;
use crate::ops::sampling::crews::{Kind, chunks_of, kind_of};
use crate::tensor::View;

fn for_kernel(
    gpu: &mut Gpu,
    job: &Attention,
    tasks: CrewTasks,
    call: &Call,
) -> Result<on_device::Attention> {
    let &Attention { values, locations, weights, has_open_border, .. } = job;
    let (levels, points) = (job.levels.for_kernel(gpu, call)?, Divisor::new(weights.shape()[4]));
    Ok(on_device::Attention { values, locations, weights, levels, tasks, points, has_open_border })
}

/// The kernel for the values, rows like them, and pairs like the locations and the weights.
fn kind_for(values: &View<4>, rows: &View<4>, of_samples: &[(View<6>, View<5>)]) -> Kind {
    let are_aligned = of_samples.iter().all(|(locations, weights)| {
        locations.is_aligned(locations.item_size().max(1), 6)
            && weights.is_aligned(weights.item_size().max(1), 5)
    });
    let kind = kind_of([values, rows]);
    if are_aligned { kind } else { kind.max(Kind::Loose) }
}

pub fn attend(mut gpu: Gpu, job: &Attention, out: View<4>, call: &Call) -> Result<()> {
    let tasks = CrewTasks::new(out.shape(), chunks_of(out.shape()[3]), CREW_LANES);
    let attention = for_kernel(&mut gpu, job, tasks, call)?;
    let kernels = [k::ATTEND_F32, k::ATTEND_F16, k::ATTEND_BF16, k::ATTEND_LOOSE, k::ATTEND_F64];
    let kernel = kernels[kind_for(&job.values, &out, &[(job.locations, job.weights)]) as usize];
    gpu.launch(kernel, tasks.blocks_for(&gpu), &AttendParams { attention, out })?;
    gpu.finish()
}

pub fn attend_back(mut gpu: Gpu, job: &Backward, out: Gradients, call: &Call) -> Result<()> {
    let grad_out = job.grad_out.view();
    let tasks = CrewTasks::new(grad_out.shape(), 1, CREW_LANES);
    let attention = for_kernel(&mut gpu, &job.attention, tasks, call)?;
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
    let of_samples = [(attention.locations, attention.weights), (out.locations, out.weights)];
    let kernel = kernels[kind_for(&attention.values, &grad_out, &of_samples) as usize];
    gpu.launch(kernel, tasks.blocks_for(&gpu), &params)?;
    if out.values.is_present() {
        spreading.launch(&gpu, grad_out, out.values, attention.levels)?;
    }
    gpu.finish()
}
