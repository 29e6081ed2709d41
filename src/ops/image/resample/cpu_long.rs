//! Long windows on the CPU, summed in the precision and the order of `resample_long`.

use super::cpu::rounded_between;
use super::{Axis, Source};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::image::resample_long::{HUGE_SUM, STRETCH_TAPS};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::image::pixel::Pixel;
use crate::ops::precision::{Precision, summed_by_lanes};
use std::ops::Range;

/// As a warp adds them: each lane takes every 32nd.
fn total_of(weights: &[f32]) -> f64 {
    let mut lanes = [-0.0; LANES];
    weights.iter().enumerate().for_each(|(k, &weight)| lanes[k % LANES] += f64::from(weight));
    summed_by_lanes(lanes)
}

/// The weighted sum of a stretch, as a warp makes it.
#[inline(always)]
fn sum_stretch<R: Precision>(weights: &[f32], values: &[f32]) -> R {
    let mut lanes = [-R::ZERO; LANES];
    for (weights, values) in weights.chunks(LANES).zip(values.chunks(LANES)) {
        for ((sum, &weight), &value) in lanes.iter_mut().zip(weights).zip(values) {
            *sum = if weight == 0.0 { *sum } else { R::from(weight).mul_add(value.into(), *sum) };
        }
    }
    summed_by_lanes(lanes)
}

// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn sum_across(weights: &[f32], values: &[f32]) -> f64 {
    let mut total = -0.0;
    for (weights, values) in weights.chunks(STRETCH_TAPS).zip(values.chunks(STRETCH_TAPS)) {
        let single = sum_stretch::<f32>(weights, values);
        total += if single.abs() < HUGE_SUM {
            single.into()
        } else {
            sum_stretch::<f64>(weights, values)
        };
    }
    total
}

/// A zero weight passes nothing on.
fn weighted(weight: f32, value: f32) -> f64 {
    if weight == 0.0 { -0.0 } else { f64::from(weight) * f64::from(value) }
}

struct Window {
    pixels: Range<usize>,
    weights: Vec<f32>,
}

impl Window {
    fn new(axis: &Axis, index: usize) -> Result<Self> {
        let taps = axis.taps(index);
        let weights = collected((0..taps.window.len()).map(|k| axis.weight(&taps, k)))?;
        Ok(Self { pixels: taps.window, weights })
    }
}

/// Gives each finished row, with its image, plane and index, to `write`.
pub fn run<T: Pixel>(
    source: &Source,
    rounds_between: bool,
    call: &Call,
    write: impl Fn([usize; 3], &[T]),
) -> Result<()> {
    let Source { image, axes: [down, across], .. } = source;
    let [images, planes, _, source_width, channels] = image.shape();
    let mut columns = reserved(across.to as usize)?;
    for x in 0..across.to as usize {
        let window = Window::new(across, x)?;
        columns.push((total_of(&window.weights), window));
    }
    let mut line = filled(source_width * channels, T::default())?;
    // That line, one channel after another.
    let mut reals = filled(line.len(), 0.0)?;
    let elements = columns.len() * channels;
    // Source row r, summed across, is at r modulo the longest window.
    let mut ring = filled(down.most_taps as usize * elements, 0.0)?;
    let place = |row: usize| row % down.most_taps as usize * elements;
    let (mut sums, mut finished) = (filled(elements, 0.0)?, filled(elements, T::default())?);

    for (n, plane) in (0..images).flat_map(|n| (0..planes).map(move |plane| (n, plane))) {
        let mut summed = 0;
        for y in 0..down.to as usize {
            let Window { pixels: rows, weights } = Window::new(down, y)?;
            for row in rows.start.max(summed)..rows.end {
                call.check_stop()?;
                image.read_pixels([n, plane, row, 0, 0], channels, &mut line);
                for (channel, reals) in reals.chunks_exact_mut(source_width).enumerate() {
                    let pixels = line.chunks_exact(channels);
                    reals
                        .iter_mut()
                        .zip(pixels)
                        .for_each(|(real, it)| *real = it[channel].decode());
                }
                for (element, mean) in ring[place(row)..][..elements].iter_mut().enumerate() {
                    let (total, window) = &columns[element / channels];
                    let values = &reals[element % channels * source_width..][window.pixels.clone()];
                    *mean = (sum_across(&window.weights, values) / total) as f32;
                    if rounds_between {
                        *mean = rounded_between::<T>(*mean);
                    }
                }
            }
            summed = rows.end;
            sums.fill(-0.0);
            for (row, &weight) in rows.zip(&weights) {
                for (sum, &value) in sums.iter_mut().zip(&ring[place(row)..]) {
                    *sum += weighted(weight, value);
                }
            }
            let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
            for (pixel, sum) in finished.iter_mut().zip(&sums) {
                *pixel = T::encode((sum / total) as f32 + T::SUM_START);
            }
            write([n, plane, y], &finished);
        }
    }
    Ok(())
}
