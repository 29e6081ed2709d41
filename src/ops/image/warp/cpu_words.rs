//! The CPU's fast way to write a run, for an image of a few channels or of planes. It reads every
//! window first, so that the arithmetic can then take many pixels at once.

use super::Warp;
use super::cpu::{RUN, Run, write_at_border};
use super::sampling::Border;
use crate::ops::image::pixel::Pixel;
use crate::tensor::Windows;

const MOST_CHANNELS: usize = 4;
/// Of a cubic window of f32.
const MOST_WORDS: usize = 4 * 4 * MOST_CHANNELS;

pub struct Blender<T> {
    /// Those that lie side by side in the image.
    channels: usize,
    words: [[u32; RUN]; MOST_WORDS],
    planes: [[T; RUN]; MOST_CHANNELS],
    pixels: [T; RUN * MOST_CHANNELS],
}

impl<T: Pixel> Blender<T> {
    /// None for an image whose layout it does not serve.
    pub fn new<const K: usize>(warp: &Warp) -> Option<Self> {
        let serves =
            |&count: &usize| count <= MOST_CHANNELS && warp.image.windows(0, 0..count, K).is_some();
        let channels = [warp.image.shape()[3], 1].into_iter().find(serves)?;
        let (planes, pixels) = ([[T::default(); RUN]; _], [T::default(); _]);
        Some(Self { channels, words: [[0; RUN]; _], planes, pixels })
    }

    /// Whether each window is left to the slow way, and whether it has nothing but the fill.
    #[inline(always)]
    fn sort<const K: usize>(
        warp: &Warp,
        windows: &Windows,
        run: &Run<K>,
    ) -> ([bool; RUN], [bool; RUN]) {
        let (mut at_border, mut is_fill) = ([false; RUN], [false; RUN]);
        let ([_, height, width, _], is_constant) =
            (warp.image.shape(), warp.sampling.border == Border::Constant);
        let is_outside =
            |first: i32, length: usize| (first <= -(K as i32)) | (first >= length as i32);
        for i in 0..RUN {
            let (top, left) = (run.down.first[i], run.across.first[i]);
            is_fill[i] = is_constant & (is_outside(top, height) | is_outside(left, width));
            let is_inside =
                (top as u32 <= windows.last[0] as u32) & (left as u32 <= windows.last[1] as u32);
            at_border[i] = !is_inside & !is_fill[i];
        }
        (at_border, is_fill)
    }

    #[inline(always)]
    fn blend<const K: usize>(&mut self, run: &Run<K>, words_a_row: usize, channel: usize) {
        // The words that hold a tap's element, and its first bit in them.
        let tap = |row: usize, column: usize| {
            let byte = (column * self.channels + channel) * size_of::<T>();
            (&self.words[row * words_a_row + byte / 4], 8 * (byte % 4) as u32)
        };
        let (plane, mut sums) = (&mut self.planes[channel], [T::SUM_START; RUN]);
        if K == 1 {
            let (words, shift) = tap(0, 0);
            return plane
                .iter_mut()
                .zip(words)
                .for_each(|(out, word)| *out = T::of_low_bits(word >> shift));
        }
        for (row, down) in run.down.weights.iter().enumerate() {
            let taps: [_; K] = std::array::from_fn(|column| tap(row, column));
            for i in 0..RUN {
                for ((words, shift), across) in taps.iter().zip(&run.across.weights) {
                    let value = T::of_low_bits(words[i] >> shift).decode();
                    sums[i] = T::add_weighted(sums[i], down[i] * across[i], value);
                }
            }
        }
        plane.iter_mut().zip(sums).for_each(|(out, sum)| *out = T::encode(sum));
    }

    #[inline(always)]
    fn interleave<const C: usize>(&mut self) {
        for (i, pixel) in self.pixels.as_chunks_mut::<C>().0.iter_mut().take(RUN).enumerate() {
            *pixel = std::array::from_fn(|channel| self.planes[channel][i]);
        }
    }

    /// Four vectorise where three do not, and then each pixel overwrites the one before's surplus.
    #[inline(always)]
    fn interleave_three(&mut self) {
        self.interleave::<4>();
        for i in 1..RUN {
            self.pixels.copy_within(4 * i..4 * i + 4, 3 * i);
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn write<T: Pixel, const K: usize>(warp: &Warp, run: &Run<K>, blender: &mut Blender<T>) {
    let ([image, row, left], count) = (run.start, blender.channels);
    let is_any = |flags: &[bool; RUN]| flags.iter().fold(false, |any, flag| any | flag);
    for first in (0..warp.image.shape()[3]).step_by(count) {
        let windows =
            warp.image.windows(image, first..first + count, K).expect("all planes are alike");
        let (at_border, is_fill) = Blender::<T>::sort(warp, &windows, run);
        windows.read(&run.down.first, &run.across.first, &mut blender.words);
        for channel in 0..count {
            blender.blend(run, windows.words, channel);
            if is_any(&is_fill) {
                let fill = warp.sampling.fill(first + channel);
                for (value, is_fill) in blender.planes[channel].iter_mut().zip(is_fill) {
                    *value = if is_fill { fill } else { *value };
                }
            }
        }
        match count {
            1 => blender.interleave::<1>(),
            2 => blender.interleave::<2>(),
            3 => blender.interleave_three(),
            _ => blender.interleave::<4>(),
        }
        warp.out.write_pixels(
            [image, row, left, first],
            count,
            &blender.pixels[..run.length * count],
        );
        if is_any(&at_border) {
            for i in (0..run.length).filter(|&i| at_border[i]) {
                write_at_border::<T, K>(warp, run, i, first..first + count);
            }
        }
    }
}
