//! The CPU's first pass: one source row, summed across.

use super::Axis;
use crate::error::Result;
use crate::ops::heap::{collected, filled};
use crate::ops::image::pixel::Pixel;
use crate::tensor::View;
use multiversion::multiversion;

/// Sums of this many channels are made at once, so rows need room for the surplus.
pub(super) const GROUP: usize = 4;

/// Every window across, padded with zero weights to the longest.
pub struct Across {
    pub taps: usize,
    channels: usize,
    pub weights: Vec<f32>,
    /// Where each window starts in a line, in pixels.
    pub starts: Vec<u32>,
    /// If windows leave nearly all of a row out, a line holds only these pixels of it.
    picks: Option<Vec<u32>>,
    line_pixels: usize,
}

/// One thread's copy of a source row.
pub struct Line<T> {
    pixels: Vec<T>,
    /// For one channel and two taps, each window's pixels.
    pairs: Vec<[T; 2]>,
}

impl Across {
    pub fn new(axis: &Axis, channels: usize) -> Result<Self> {
        let (taps, width, last) = (axis.most_taps.max(2) as usize, axis.to as usize, axis.from - 1);
        let mut weights = filled(width * taps, 0.0)?;
        let windows = weights.chunks_mut(taps).enumerate().map(|(x, slots)| axis.weigh(x, slots));
        let mut starts = collected(windows.map(|window| window.start as u32))?;
        let mut picks = None;
        if 64 * width * taps < axis.from as usize {
            let pixel = |i: usize| (starts[i / taps] + (i % taps) as u32).min(last);
            picks = Some(collected((0..width * taps).map(pixel))?);
            starts.iter_mut().enumerate().for_each(|(x, start)| *start = (x * taps) as u32);
        }
        let line_pixels = picks.as_ref().map_or(axis.from as usize, Vec::len) + taps;
        Ok(Self { taps, channels, weights, starts, picks, line_pixels })
    }

    pub fn line<T: Pixel>(&self) -> Result<Line<T>> {
        let pixels = filled(self.line_pixels.saturating_mul(self.channels) + GROUP, T::default())?;
        let pairs = if (self.taps, self.channels) == (2, 1) { self.starts.len() } else { 0 };
        Ok(Line { pixels, pairs: filled(pairs, Default::default())? })
    }

    pub fn sum<T: Pixel>(
        &self,
        image: &View<5>,
        [n, plane, row]: [usize; 3],
        line: &mut Line<T>,
        sums: &mut [f32],
    ) {
        let channels = self.channels;
        if let Some(picks) = &self.picks {
            for (pixel, &x) in line.pixels.chunks_mut(channels).zip(picks) {
                image.read_pixels([n, plane, row, x as usize, 0], channels, pixel);
            }
        } else {
            let pixels = &mut line.pixels[..image.shape()[3] * channels];
            image.read_pixels([n, plane, row, 0, 0], channels, pixels);
        }
        sum_line(self, line, sums);
    }

    /// Gathering first lets the arithmetic vectorise.
    #[inline(always)]
    fn sum_pairs<T: Pixel>(&self, line: &mut Line<T>, sums: &mut [f32]) {
        for (pair, &start) in line.pairs.iter_mut().zip(&self.starts) {
            pair.copy_from_slice(&line.pixels[start as usize..start as usize + 2]);
        }
        let windows = line.pairs.iter().zip(self.weights.as_chunks::<2>().0);
        for (sum, (pair, weights)) in sums.iter_mut().zip(windows) {
            let first = T::add_weighted(-0.0, weights[0], pair[0].decode());
            *sum = T::add_weighted(first, weights[1], pair[1].decode());
        }
    }

    /// Sums `WIDTH` channels of every pixel, from `channel` on.
    #[inline(always)]
    fn sum_group<T: Pixel, const WIDTH: usize>(
        &self,
        line: &Line<T>,
        taps: usize,
        channels: usize,
        channel: usize,
        sums: &mut [f32],
    ) {
        let mut place = channel;
        for (&start, weights) in self.starts.iter().zip(self.weights.chunks_exact(taps)) {
            let first = start as usize * channels + channel;
            let window = &line.pixels[first..first + (taps - 1) * channels + WIDTH];
            let mut group = [-0.0; WIDTH];
            for (tap, &weight) in weights.iter().enumerate() {
                let pixels = &window[tap * channels..tap * channels + WIDTH];
                group =
                    std::array::from_fn(|c| T::add_weighted(group[c], weight, pixels[c].decode()));
            }
            sums[place..place + WIDTH].copy_from_slice(&group);
            place += channels;
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn sum_line<T: Pixel>(across: &Across, line: &mut Line<T>, sums: &mut [f32]) {
    // Constants let the compiler unroll the usual cases.
    match (across.taps, across.channels) {
        (2, 1) => across.sum_pairs(line, sums),
        (2, 3) => across.sum_group::<T, GROUP>(line, 2, 3, 0, sums),
        (2, 4) => across.sum_group::<T, GROUP>(line, 2, 4, 0, sums),
        (4, 3) => across.sum_group::<T, GROUP>(line, 4, 3, 0, sums),
        (taps, 1) => across.sum_group::<T, 1>(line, taps, 1, 0, sums),
        // The last group goes first, since its surplus lands on the next pixel.
        (taps, channels) => {
            for channel in (0..channels).step_by(GROUP).rev() {
                across.sum_group::<T, GROUP>(line, taps, channels, channel, sums);
            }
        }
    }
}
