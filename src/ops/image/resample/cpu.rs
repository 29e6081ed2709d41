//! Resampling on the CPU: each source row is summed across once, and kept while output rows need it.

use super::cpu_across::{Across, GROUP};
use super::cpu_bands::{Band, ROWS};
use super::{Source, Target, cpu_halving, cpu_long};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::filled;
use crate::ops::image::pixel::{Pixel, for_pixel};
use crate::ops::threads::{Tasks, by_rows};
use multiversion::multiversion;
use std::ops::Range;

pub fn run(work: impl Iterator<Item = (Target, Source)>, call: &Call) -> Result<()> {
    for (target, source) in work {
        let dtype = source.image.dtype();
        if source.is_long() {
            for_pixel!(dtype, run_long(&source, &target, call))?;
        } else if cpu_halving::applies(&source, &target) {
            cpu_halving::run(&source, call, |at, row| write(&source, &target, at, row))?;
        } else {
            for_pixel!(dtype, run_short(&source, &target, call))?;
        }
        if target.is_letterbox != 0 {
            for_pixel!(target.out.dtype(), pad(&source, &target));
        }
    }
    Ok(())
}

fn run_long<T: Pixel>(source: &Source, target: &Target, call: &Call) -> Result<()> {
    cpu_long::run(source, target.rounds_between != 0, call, |at, row: &[T]| {
        write(source, target, at, row)
    })
}

impl Source {
    /// The output's rows, through all planes and images.
    pub(super) fn rows(&self) -> Tasks {
        let ([images, planes, .., channels], [down, across]) = (self.image.shape(), &self.axes);
        let read =
            down.from.div_ceil(down.to).min(down.most_taps) as usize * across.most_taps as usize;
        let steps = [across.to as usize, channels, (read + down.most_taps as usize).div_ceil(4)];
        Tasks::new(images * planes * down.to as usize, &steps)
    }

    /// The image and the plane of some of those, and their range there.
    pub(super) fn bands(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = ([usize; 2], Range<usize>)> {
        let planes = self.image.shape()[1];
        by_rows(rows, self.down().to as usize)
            .map(move |(plane, rows)| ([plane / planes, plane % planes], rows))
    }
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

fn run_short<T: Pixel>(source: &Source, target: &Target, call: &Call) -> Result<()> {
    let Source { image, axes: [down, across], .. } = source;
    let channels = image.shape()[4];
    let (columns, elements) = (Across::new(across, channels)?, across.to as usize * channels);
    let make = || {
        let band = Band::<T>::new(source, &columns)?;
        let rows = down.most_taps as usize + if band.is_some() { ROWS } else { 0 };
        let ring = (0..rows).map(|_| filled(elements + GROUP, 0.0)).collect::<Result<Vec<_>>>()?;
        Ok((
            band,
            columns.line::<T>()?,
            ring,
            filled(elements, 0.0)?,
            filled(elements, T::default())?,
        ))
    };
    call.workers(source.rows(), make)?.run(|(band, line, ring, sums, finished), rows| {
        let (mut weights, slots) = (vec![0.0; down.most_taps as usize], ring.len());
        for ([n, plane], rows) in source.bands(rows) {
            let mut summed = 0;
            for y in rows {
                let window = down.weigh(y, &mut weights);
                summed = summed.max(window.start);
                while summed < window.end {
                    band.iter_mut().for_each(|band| band.sum(source, &columns, [n, plane, summed]));
                    for row in 0..if band.is_some() { ROWS } else { 1 } {
                        let across = &mut ring[summed % slots];
                        match band {
                            Some(band) => band.copy_row(row, across),
                            None => columns.sum(image, [n, plane, summed], line, across),
                        }
                        if target.rounds_between != 0 {
                            round_row::<T>(across);
                        }
                        summed += 1;
                    }
                }
                sum_down(ring, window, &weights, sums, finished);
                write(source, target, [n, plane, y], finished);
            }
        }
        Ok(())
    })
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
