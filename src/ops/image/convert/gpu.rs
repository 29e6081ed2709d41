//! Launches `kernels/image/convert.cu`.

use super::Conversion;
use crate::cuda::kernels::image::convert::{ConvertParams, THREADS};
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::divisor::Divisor;

const BLOCKS_A_MULTIPROCESSOR: u64 = 32;

pub fn run(gpu: Gpu, parts: impl Iterator<Item = Conversion>, copies_bits: bool) -> Result<()> {
    for part in parts {
        launch(&gpu, part, copies_bits)?;
    }
    gpu.finish()
}

fn launch(gpu: &Gpu, work: Conversion, copies_bits: bool) -> Result<()> {
    let shape @ [_, inner @ ..] = work.out.shape();
    let elements = shape.iter().product::<usize>() as u64;
    let params = ConvertParams {
        conversion: work,
        elements,
        lengths: inner.map(Divisor::new),
        copies_bits: copies_bits.into(),
    };
    let most_blocks = gpu.multiprocessors() as u64 * BLOCKS_A_MULTIPROCESSOR;
    gpu.launch(kernels::CONVERT, elements.div_ceil(THREADS as u64).min(most_blocks), &params)
}
