//! Resampling on the CPU: each source row is summed across once, and kept while output rows need it.

use super::cpu_across::{Across, GROUP};
use super::{Source, Target, cpu_halving, cpu_long};
use crate::error::Result;
use crate::ops::heap::filled;
use crate::ops::image::pixel::{Pixel, for_pixel};
use multiversion::multiversion;
use std::ops::Range;

pub fn run(work: impl Iterator<Item = (Target, Source)>) -> Result<()> {
    for (target, source) in work {
        let dtype = source.image.dtype();
        if source.is_long() {
            for_pixel!(dtype, run_long(&source, &target))?;
        } else if cpu_halving::applies(&source, &target) {
            cpu_halving::run(&source, |at, row| write(&source, &target, at, row))?;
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

/// `ring` holds source row r at r modulo its length.
#[multiversion(targets("x86_64+avx2+fma"))]
fn sum_down<T: Pixel>(
    ring: &[Vec<f32>],
    window: Range<usize>,
    weights: &[f32],
    sums: &mut [f32],
    out: &mut [T],
) {
    if let (2, &[upper, lower, ..]) = (window.len(), weights) {
        let rows =
            ring[window.start % ring.len()].iter().zip(&ring[(window.start + 1) % ring.len()]);
        for (pixel, (&above, &below)) in out.iter_mut().zip(rows) {
            let first = T::add_weighted(T::SUM_START, upper, above);
            *pixel = T::encode(T::add_weighted(first, lower, below));
        }
        return;
    }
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
    let Source { image, axes: [down, across], .. } = source;
    let [images, planes, _, _, channels] = image.shape();
    let mut columns = Across::<T>::new(across, channels)?;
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
                let across = &mut ring[row % weights.len()];
                columns.sum(image, [n, plane, row], across);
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
    let &Source { image, axes: [down, across], first_image, top, left } = source;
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
