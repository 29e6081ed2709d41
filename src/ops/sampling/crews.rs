//! Choosing and sizing the kernels that are built on `kernels/sampling/crews.cuh`.

use crate::cuda::kernels::sampling::crews::{
    CREW_CHANNELS, CREW_THREADS, CrewTasks, LANE_CHANNELS,
};
use crate::cuda::{Gpu, Kernel};
use crate::ops::divisor::Divisor;
use crate::tensor::{Dtype, View};

const BLOCKS_A_MULTIPROCESSOR: u64 = 4;

/// For aligned vectors of f32, f16 and bf16, for any layout of those, and for f64.
pub type Kernels<P> = [Kernel<P>; 5];

/// The kernel for tensors of one dtype, whose axes are image, row, group and channel.
pub fn kernel_for<P: Copy>(kernels: Kernels<P>, tensors: [&View<4>; 2]) -> Kernel<P> {
    kernels[kind_of(tensors) as usize]
}

/// A kernel's place in `Kernels`. Those from `Loose` on take any layout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    F32,
    F16,
    Bf16,
    Loose,
    F64,
}

pub fn kind_of(tensors: [&View<4>; 2]) -> Kind {
    let is_in_vectors = |view: &&View<4>| {
        view.is_packed(1)
            && view.shape()[3].is_multiple_of(LANE_CHANNELS)
            && view.is_aligned(LANE_CHANNELS * view.item_size(), 3)
            && u32::try_from(view.strides()[1]).is_ok()
    };
    match tensors[0].dtype() {
        Dtype::F64 => Kind::F64,
        _ if !tensors.iter().all(is_in_vectors) => Kind::Loose,
        Dtype::F16 => Kind::F16,
        Dtype::Bf16 => Kind::Bf16,
        _ => Kind::F32,
    }
}

pub fn chunks_of(channels: usize) -> usize {
    channels.div_ceil(CREW_CHANNELS)
}

/// The tasks of a kernel whose crews have `lanes` lanes.
pub fn tasks_of([images, rows, groups, _]: [usize; 4], chunks: usize, lanes: usize) -> usize {
    let blocks = rows.div_ceil(CREW_THREADS / lanes);
    [groups, chunks, blocks].into_iter().fold(images, usize::saturating_mul)
}

impl CrewTasks {
    /// The operator has checked that they are fewer than 2^31.
    pub fn new(shape @ [_, rows, groups, _]: [usize; 4], chunks: usize, lanes: usize) -> Self {
        let count = tasks_of(shape, chunks, lanes);
        let lengths = [rows.div_ceil(CREW_THREADS / lanes), chunks, groups];
        let [blocks, chunks, groups] = lengths.map(Divisor::new);
        Self { blocks, chunks, groups, count: count as u32 }
    }

    /// Each block first waits for the table of levels, so it should have several tasks.
    pub fn blocks_for(&self, gpu: &Gpu) -> u64 {
        u64::from(self.count).min(BLOCKS_A_MULTIPROCESSOR * gpu.multiprocessors() as u64)
    }
}
