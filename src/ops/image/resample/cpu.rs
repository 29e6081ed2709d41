//! Resampling on the CPU: each source row is summed across once, and kept while output rows need it.

use super::{Axis, Source, Target, cpu_long};
use crate::error::Result;
use crate::ops::heap::{collected, filled};
use crate::ops::image::pixel::{Pixel, for_pixel};
use multiversion::multiversion;
use std::ops::Range;

/// Sums of up to this many channels are made at once. Buffers have room for the surplus.
const GROUP: usize = 4;

pub fn run(work: impl Iterator<Item = (Target, Source)>) -> Result<()> {
    for (target, source) in work {
        let dtype = source.image.dtype();
        if source.is_long() {
            for_pixel!(dtype, run_long(&source, &target))?;
        } else {
            for_pixel!(dtype, run_short(&source, &target))?;
        }
        if target.is_letterbox != 0 {
            for_pixel!(target.out.dtype(), pad(&source, &target));
        }
    }
    Ok(())
}

fn run_long<T: Pixel>(source: &Source, target: &Target) -> Result<()> {
    cpu_long::run(source, target.rounds_between != 0, |at, row: &[T]| {
        write(source, target, at, row)
    })
}

/// Pillow's rounding of an integer image after the first pass.
#[inline(always)]
pub fn rounded_between<T: Pixel>(sum: f32) -> f32 {
    T::encode(sum + 0.5).decode()
}

/// Every window across, padded with zero weights to the longest.
struct Columns {
    taps: usize,
    weights: Vec<f32>,
    /// Where each window starts in a line.
    starts: Vec<u32>,
    /// If windows leave most of a row out, a line holds only these pixels of it.
    picks: Option<Vec<u32>>,
    line_pixels: usize,
}

impl Columns {
    fn new(axis: &Axis) -> Result<Self> {
        let (taps, width, last) = (axis.most_taps as usize, axis.to as usize, axis.from - 1);
        let mut weights = filled(width * taps, 0.0)?;
        let windows = weights.chunks_mut(taps).enumerate().map(|(x, slots)| axis.weigh(x, slots));
        let mut starts = collected(windows.map(|window| window.start as u32))?;
        let mut picks = None;
        if 8 * width * taps < axis.from as usize {
            let pixels =
                (0..width * taps).map(|i| (starts[i / taps] + (i % taps) as u32).min(last));
            picks = Some(collected(pixels)?);
            starts.iter_mut().enumerate().for_each(|(x, start)| *start = (x * taps) as u32);
        }
        let line_pixels = picks.as_ref().map_or(axis.from as usize, Vec::len);
        Ok(Self { taps, weights, starts, picks, line_pixels })
    }

    #[inline(always)]
    fn sum<T: Pixel, const WIDTH: usize>(
        &self,
        taps: usize,
        channels: usize,
        line: &[f32],
        sums: &mut [f32],
    ) {
        for (x, (&start, weights)) in
            self.starts.iter().zip(self.weights.chunks_exact(taps)).enumerate()
        {
            for channel in (0..channels).step_by(WIDTH) {
                let window =
                    &line[start as usize * channels + channel..][..(taps - 1) * channels + WIDTH];
                let mut group = [-0.0; WIDTH];
                for (tap, &weight) in weights.iter().enumerate() {
                    for (sum, &value) in group.iter_mut().zip(&window[tap * channels..][..WIDTH]) {
                        *sum = T::add_weighted(*sum, weight, value);
                    }
                }
                sums[x * channels + channel..][..WIDTH].copy_from_slice(&group);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn sum_across<T: Pixel>(
    columns: &Columns,
    channels: usize,
    pixels: &[T],
    line: &mut [f32],
    sums: &mut [f32],
) {
    for (value, pixel) in line.iter_mut().zip(pixels) {
        *value = pixel.decode();
    }
    // Constants let the compiler unroll the usual cases.
    match (columns.taps, channels) {
        (2, 1) => columns.sum::<T, 1>(2, 1, line, sums),
        (2, 3) => columns.sum::<T, GROUP>(2, 3, line, sums),
        (2, 4) => columns.sum::<T, GROUP>(2, 4, line, sums),
        (4, 3) => columns.sum::<T, GROUP>(4, 3, line, sums),
        (taps, 1) => columns.sum::<T, 1>(taps, 1, line, sums),
        (taps, _) => columns.sum::<T, GROUP>(taps, channels, line, sums),
    }
}

/// `ring` holds source row r at r modulo its length.
#[multiversion(targets("x86_64+avx2+fma"))]
fn sum_down<T: Pixel>(
    ring: &[Vec<f32>],
    window: Range<usize>,
    weights: &[f32],
    sums: &mut [f32],
    out: &mut [T],
) {
    sums.fill(T::SUM_START);
    for (row, &weight) in window.zip(weights).filter(|&(_, &weight)| weight != 0.0) {
        for (sum, &value) in sums.iter_mut().zip(&ring[row % ring.len()]) {
            *sum = weight.mul_add(value, *sum);
        }
    }
    for (pixel, &sum) in out.iter_mut().zip(&*sums) {
        *pixel = T::encode(sum);
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn round_row<T: Pixel>(sums: &mut [f32]) {
    for sum in sums {
        *sum = rounded_between::<T>(*sum);
    }
}

fn run_short<T: Pixel>(source: &Source, target: &Target) -> Result<()> {
    let Source { image, down, across, .. } = source;
    let [images, planes, _, _, channels] = image.shape();
    let columns = Columns::new(across)?;
    let mut pixels = filled(columns.line_pixels * channels, T::default())?;
    let mut line = filled(pixels.len() + columns.taps * channels + GROUP, 0.0)?;
    let elements = across.to as usize * channels;
    let (mut sums, mut finished) = (filled(elements, 0.0)?, filled(elements, T::default())?);
    let ring = (0..down.most_taps).map(|_| filled(elements + GROUP, 0.0));
    let mut ring = ring.collect::<Result<Vec<_>>>()?;
    let mut weights = vec![0.0; ring.len()];

    for (n, plane) in (0..images).flat_map(|n| (0..planes).map(move |plane| (n, plane))) {
        let mut summed = 0;
        for y in 0..down.to as usize {
            let window = down.weigh(y, &mut weights);
            for row in window.start.max(summed)..window.end {
                if let Some(picks) = &columns.picks {
                    for (pixel, &x) in pixels.chunks_mut(channels).zip(picks) {
                        image.read_pixels([n, plane, row, x as usize, 0], channels, pixel);
                    }
                } else {
                    image.read_pixels([n, plane, row, 0, 0], channels, &mut pixels);
                }
                let across = &mut ring[row % weights.len()];
                sum_across(&columns, channels, &pixels, &mut line, across);
                if target.rounds_between != 0 {
                    round_row::<T>(across);
                }
            }
            summed = window.end;
            sum_down(&ring, window, &weights, &mut sums, &mut finished);
            write(source, target, [n, plane, y], &finished);
        }
    }
    Ok(())
}

/// Takes one finished row of one plane.
fn write<T: Pixel>(source: &Source, target: &Target, [n, plane, y]: [usize; 3], row: &[T]) {
    let channels = source.image.shape()[4];
    let at =
        [source.first_image as usize + n, source.top as usize + y, source.left as usize, plane];
    if target.is_letterbox == 0 {
        return target.out.write_pixels(at, channels, row);
    }
    for c in 0..channels {
        let mut values = row[c..].iter().step_by(channels).map(|pixel| pixel.decode());
        for_pixel!(target.out.dtype(), normalise(target, at, plane + c, &mut values));
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn normalise<Out: Pixel>(
    target: &Target,
    at: [usize; 4],
    channel: usize,
    values: impl Iterator<Item = f32>,
) {
    let ([n, y, left, _], channel) = (at, target.channels[channel]);
    for (x, value) in values.enumerate() {
        let sum = (value - channel.mean).mul_add(channel.scale, Out::SUM_START);
        target.out.set([n, y, left + x, channel.destination as usize], Out::encode(sum));
    }
}

/// Fills what a letterbox's images leave uncovered, and reports where they went.
fn pad<Out: Pixel>(source: &Source, target: &Target) {
    let &Source { image, down, across, first_image, top, left } = source;
    let [_, height, width, channels] = target.out.shape();
    for n in (first_image as usize..).take(image.shape()[0]) {
        if target.placements.is_present() {
            let [wider, higher] = [across, down].map(|axis| axis.to as f32 / axis.from as f32);
            for (k, value) in [wider, higher, left as f32, top as f32].into_iter().enumerate() {
                target.placements.set([n, k ^ target.transposed as usize], value);
            }
        }
        for y in 0..height {
            let covered = if (top..top + down.to).contains(&(y as u32)) { across.to } else { 0 };
            for channel in &target.channels[..channels] {
                let padding = Out::encode(channel.padding);
                for x in (0..left as usize).chain((left + covered) as usize..width) {
                    target.out.set([n, y, x, channel.destination as usize], padding);
                }
            }
        }
    }
}
