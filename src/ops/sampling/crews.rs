//! Choosing and sizing the kernels that are built on `kernels/sampling/crews.cuh`.

use crate::cuda::kernels::sampling::crews::{BLOCK_CREWS, CREW_CHANNELS, LANE_CHANNELS};
use crate::cuda::{Gpu, Kernel};
use crate::tensor::{Dtype, View};

const BLOCKS_A_MULTIPROCESSOR: u64 = 4;

/// For aligned vectors of f32, f16 and bf16, for any layout of those, and for f64.
pub type Kernels<P> = [Kernel<P>; 5];

/// The kernel for tensors of one dtype, whose axes are image, row, group and channel.
pub fn kernel_for<P: Copy>(kernels: Kernels<P>, tensors: [&View<4>; 2]) -> Kernel<P> {
    let is_in_vectors = |view: &&View<4>| {
        view.is_packed(1)
            && view.shape()[3].is_multiple_of(LANE_CHANNELS)
            && view.is_aligned(LANE_CHANNELS * view.item_size(), 3)
            && u32::try_from(view.strides()[1]).is_ok()
    };
    let [f32, f16, bf16, loose, f64] = kernels;
    match tensors[0].dtype() {
        Dtype::F64 => f64,
        _ if !tensors.iter().all(is_in_vectors) => loose,
        Dtype::F16 => f16,
        Dtype::Bf16 => bf16,
        _ => f32,
    }
}

pub fn chunks_of(channels: usize) -> usize {
    channels.div_ceil(CREW_CHANNELS)
}

/// The tasks of a kernel that loops by `for_each_row`.
pub fn tasks_of([images, rows, groups, _]: [usize; 4], chunks: usize) -> u64 {
    [groups, chunks, rows.div_ceil(BLOCK_CREWS)].into_iter().fold(images, usize::saturating_mul)
        as u64
}

/// Each block first waits for the table of levels, so it should have several tasks.
pub fn blocks_for(gpu: &Gpu, shape: [usize; 4], chunks: usize) -> u64 {
    tasks_of(shape, chunks).min(BLOCKS_A_MULTIPROCESSOR * gpu.multiprocessors() as u64)
}
