//! Nearest resampling of label images, as words of 8 or 16 bits, which an f32 sum keeps exactly.

use super::{Channel, Source, Target, cpu, gpu};
use crate::error::Result;
use crate::ops::image::pixel::Pixel;
use crate::ops::image::words::{self, Pass};
use crate::ops::{Call, Path};
use crate::tensor::Dtype;

/// `padding` gives the bits of each channel of a letterbox's output.
fn target_of(pass: Pass, target: &Target, padding: impl Fn(usize) -> u64) -> Target {
    let mut own = Target { out: pass.view(target.out), ..*target };
    if target.is_letterbox != 0 {
        for channel in &mut own.channels[..own.out.shape()[3]] {
            let word = pass.word_of(channel.destination as usize, &padding);
            *channel = Channel { padding: word as f32 + u16::SUM_START, ..*channel };
        }
    }
    own
}

/// As `resample::run`, for axes that pick one pixel, and a target that does not normalise.
pub fn run(
    path: Path,
    sources: &[Source],
    target: &Target,
    call: &Call,
    padding: impl Fn(usize) -> u64,
) -> Result<()> {
    let dtype = target.out.dtype();
    let word = if dtype.size() == 1 { Dtype::U8 } else { Dtype::U16 };
    let words_a_pixel = target.out.shape()[3] * dtype.size() / word.size();
    let is_interleaved = |Source { image, .. }: &Source| {
        image.shape()[1] == 1 && words::can_be_channels(image, word)
    };
    let as_channels = sources.iter().all(is_interleaved)
        && words::can_be_channels(&target.out, word)
        && (target.is_letterbox == 0 || words_a_pixel <= target.channels.len());

    for pass in words::passes(dtype, word, as_channels) {
        let target = target_of(pass, target, &padding);
        let work = sources
            .iter()
            .map(|source| target.oriented(&Source { image: pass.view(source.image), ..*source }));
        match &path {
            Path::Cpu => cpu::run(work, call)?,
            Path::Gpu(gpu) => gpu::queue(gpu, work)?,
        }
    }
    match path {
        Path::Cpu => Ok(()),
        Path::Gpu(gpu) => gpu.finish(),
    }
}
