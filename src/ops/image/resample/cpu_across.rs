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
pub struct Across<T> {
    taps: usize,
    channels: usize,
    weights: Vec<f32>,
    /// Where each window starts in `line`, in pixels.
    starts: Vec<u32>,
    /// If windows leave nearly all of a row out, `line` holds only these pixels of it.
    picks: Option<Vec<u32>>,
    line: Vec<T>,
    /// For one channel and two taps, each window's pixels.
    pairs: Vec<[T; 2]>,
}

impl<T: Pixel> Across<T> {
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
        let pixels = picks.as_ref().map_or(axis.from as usize, Vec::len);
        let line = filled((pixels + taps).saturating_mul(channels) + GROUP, T::default())?;
        let pairs = filled(if (taps, channels) == (2, 1) { width } else { 0 }, Default::default())?;
        Ok(Self { taps, channels, weights, starts, picks, line, pairs })
    }

    pub fn sum(&mut self, image: &View<5>, [n, plane, row]: [usize; 3], sums: &mut [f32]) {
        let channels = self.channels;
        if let Some(picks) = &self.picks {
            for (pixel, &x) in self.line.chunks_mut(channels).zip(picks) {
                image.read_pixels([n, plane, row, x as usize, 0], channels, pixel);
            }
        } else {
            let pixels = &mut self.line[..image.shape()[3] * channels];
            image.read_pixels([n, plane, row, 0, 0], channels, pixels);
        }
        sum_line(self, sums);
    }

    /// Gathering first lets the arithmetic vectorise.
    #[inline(always)]
    fn sum_pairs(&mut self, sums: &mut [f32]) {
        for (pair, &start) in self.pairs.iter_mut().zip(&self.starts) {
            pair.copy_from_slice(&self.line[start as usize..start as usize + 2]);
        }
        let windows = self.pairs.iter().zip(self.weights.as_chunks::<2>().0);
        for (sum, (pair, weights)) in sums.iter_mut().zip(windows) {
            let first = T::add_weighted(-0.0, weights[0], pair[0].decode());
            *sum = T::add_weighted(first, weights[1], pair[1].decode());
        }
    }

    /// Sums `WIDTH` channels of every pixel, from `channel` on.
    #[inline(always)]
    fn sum_group<const WIDTH: usize>(
        &self,
        taps: usize,
        channels: usize,
        channel: usize,
        sums: &mut [f32],
    ) {
        let mut place = channel;
        for (&start, weights) in self.starts.iter().zip(self.weights.chunks_exact(taps)) {
            let first = start as usize * channels + channel;
            let window = &self.line[first..first + (taps - 1) * channels + WIDTH];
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
fn sum_line<T: Pixel>(across: &mut Across<T>, sums: &mut [f32]) {
    // Constants let the compiler unroll the usual cases.
    match (across.taps, across.channels) {
        (2, 1) => across.sum_pairs(sums),
        (2, 3) => across.sum_group::<GROUP>(2, 3, 0, sums),
        (2, 4) => across.sum_group::<GROUP>(2, 4, 0, sums),
        (4, 3) => across.sum_group::<GROUP>(4, 3, 0, sums),
        (taps, 1) => across.sum_group::<1>(taps, 1, 0, sums),
        // The last group goes first, since its surplus lands on the next pixel.
        (taps, channels) => {
            for channel in (0..channels).step_by(GROUP).rev() {
                across.sum_group::<GROUP>(taps, channels, channel, sums);
            }
        }
    }
}
