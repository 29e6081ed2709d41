//! Launches `kernels/sparse/sparse_pool.cu`.

use super::Pooling;
use crate::cuda::kernels::sparse::sparse_pool::{POOL_THREADS, PoolParams};
use crate::cuda::{Alarm, Gpu, Kernel};
use crate::error::{RangeRule, Result};
use crate::ops::Call;

pub fn run(
    mut gpu: Gpu,
    kernel: Kernel<PoolParams>,
    job: &Pooling,
    note_rule: Option<RangeRule>,
    call: &Call,
) -> Result<()> {
    let &Pooling { source, out, winners, counts, reduce, .. } = job;
    let links = job.links.for_kernel(&mut gpu, call)?;
    let bad_note = note_rule.map_or(Ok(Alarm::UNUSED), |rule| call.alarm(&mut gpu, rule))?;
    let blocks = job.links.blocks_for(out.shape()[1], POOL_THREADS);
    let params = PoolParams { source, out, winners, counts, links, bad_note, reduce };
    gpu.launch(kernel, blocks, &params)?;
    gpu.finish()
}
