//! Splits a warp into ones that the kernels take: of a pixel type, with a fill of four f32 that
//! repeats along the channels.

use super::Warp;
use crate::error::Result;
use crate::ops::image::fill::Fill;
use crate::ops::image::shapes::is_label;
use crate::ops::image::words;
use crate::tensor::Dtype;

/// Gives each part of a warp that has pixels to `run`. Most warps are one part.
pub fn for_each(whole: &Warp, fill: &Fill, run: &impl Fn(&Warp) -> Result<()>) -> Result<()> {
    let &Warp { image, out, dtype, .. } = whole;
    if !is_label(dtype) {
        return match fill.exact {
            None => run(whole),
            Some(_) => for_each_run_of_channels(whole, |channel| fill.real(channel) as f32, run),
        };
    }
    // Nearest does no arithmetic on an f32, nor on its fill, so any four bytes can pass as one.
    let word = if dtype.size() == 1 { Dtype::U8 } else { Dtype::F32 };
    let as_channels = [image, out].iter().all(|view| words::can_be_channels(view, word));
    words::passes(dtype, word, as_channels).try_for_each(|pass| {
        let fill_of = |channel| {
            let bits = pass.word_of(channel, |element| fill.label(dtype, element));
            if word == Dtype::U8 { bits as f32 } else { f32::from_bits(bits) }
        };
        let own = Warp { image: pass.view(image), out: pass.view(out), dtype: word, ..*whole };
        for_each_run_of_channels(&own, fill_of, run)
    })
}

/// A run goes on for as long as its first four fills repeat.
fn for_each_run_of_channels(
    warp: &Warp,
    fill_of: impl Fn(usize) -> f32,
    run: &impl Fn(&Warp) -> Result<()>,
) -> Result<()> {
    let (channels, mut first) = (warp.out.shape()[3], 0);
    while first < channels {
        let fill: [f32; 4] = std::array::from_fn(|k| fill_of((first + k).min(channels - 1)));
        let differs = |&c: &usize| fill_of(c).to_bits() != fill[(c - first) % 4].to_bits();
        let end = (first + fill.len()..channels).find(differs).unwrap_or(channels);
        let [image, out] = [warp.image, warp.out].map(|view| view.narrowed(3, first..end));
        run(&Warp { image, out, sampling: warp.sampling.with_fill(fill), ..*warp })?;
        first = end;
    }
    Ok(())
}
