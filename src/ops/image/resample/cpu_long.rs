//! Long windows on the CPU, summed in f64 and in the order of `resample_long`.

use super::cpu::rounded_between;
use super::{Axis, Source};
use crate::cuda::kernels::common::warp::LANES;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::image::pixel::Pixel;
use std::ops::Range;

/// A sum as a warp makes it: each lane takes every 32nd term, and then halves are added.
fn warp_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let mut lanes = [-0.0; LANES];
    terms.enumerate().for_each(|(k, term)| lanes[k % LANES] += term);
    for half in [16, 8, 4, 2, 1] {
        (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
    }
    lanes[0]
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
        columns.push((warp_sum(window.weights.iter().map(|&weight| weight.into())), window));
    }
    let mut line = filled(source_width * channels, T::default())?;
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
                for (element, mean) in ring[place(row)..][..elements].iter_mut().enumerate() {
                    let (total, window) = &columns[element / channels];
                    let values = &line[window.pixels.start * channels + element % channels..];
                    let taps = window.weights.iter().zip(values.iter().step_by(channels));
                    *mean = (warp_sum(taps.map(|(&w, value)| weighted(w, value.decode()))) / total)
                        as f32;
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
