//! Resizing on the CPU: each source row is blended across once, and kept for the next output row.

use super::Resize;
use super::taps::Tap;
use crate::error::Result;
use crate::ops::heap::{collected, filled};
use crate::tensor::{Dtype, Element};

/// The kernels' arithmetic for one type of pixel.
trait Pixel: Element {
    /// A weight, and a value blended across but not yet down.
    type Wide: Copy + Default;
    fn weight(tap: Tap) -> Self::Wide;
    fn across(left: Self, right: Self, weight: Self::Wide) -> Self::Wide;
    fn down(upper: Self::Wide, lower: Self::Wide, weight: Self::Wide) -> Self;
}

const WEIGHT_BITS: u32 = 12;
const WEIGHT_ONE: u32 = 1 << WEIGHT_BITS;

impl Pixel for u8 {
    type Wide = u32;

    fn weight(tap: Tap) -> u32 {
        (tap.weight * WEIGHT_ONE as f32).round_ties_even() as u32
    }

    fn across(left: u8, right: u8, weight: u32) -> u32 {
        u32::from(left) * (WEIGHT_ONE - weight) + u32::from(right) * weight
    }

    fn down(upper: u32, lower: u32, weight: u32) -> u8 {
        let half = 1 << (2 * WEIGHT_BITS - 1);
        ((upper * (WEIGHT_ONE - weight) + lower * weight + half) >> (2 * WEIGHT_BITS)) as u8
    }
}

impl Pixel for f32 {
    type Wide = f32;

    fn weight(tap: Tap) -> f32 {
        tap.weight
    }

    /// A zero weight copies, so that a NaN or an infinity does not spread to where it has no share.
    fn across(left: f32, right: f32, weight: f32) -> f32 {
        if weight == 0.0 { left } else { left * (1.0 - weight) + right * weight }
    }

    fn down(upper: f32, lower: f32, weight: f32) -> f32 {
        Self::across(upper, lower, weight)
    }
}

pub fn run(resize: &Resize) -> Result<()> {
    if resize.dtype == Dtype::U8 { run_as::<u8>(resize) } else { run_as::<f32>(resize) }
}

fn run_as<T: Pixel>(&Resize { image, out, interpolation, .. }: &Resize) -> Result<()> {
    let [images, planes, height, width, channels] = out.shape();
    let [_, _, source_height, source_width, _] = image.shape();
    let columns = collected((0..width).map(|x| {
        let tap = Tap::new(interpolation, x, source_width, width);
        (tap.first, tap.second(), T::weight(tap))
    }))?;
    // Consecutive source rows go to different halves, so a row stays until it is no longer needed.
    let row = || filled(width * channels, T::Wide::default());
    let mut blended = [row()?, row()?];

    for (n, plane) in (0..images).flat_map(|n| (0..planes).map(move |plane| (n, plane))) {
        let mut held = [None; 2];
        for y in 0..height {
            let tap = Tap::new(interpolation, y, source_height, height);
            for source in [tap.first, tap.second()] {
                if held[source % 2].replace(source) == Some(source) {
                    continue;
                }
                let pixels = blended[source % 2].chunks_exact_mut(channels);
                for (pixel, &(left, right, weight)) in pixels.zip(&columns) {
                    for (c, value) in pixel.iter_mut().enumerate() {
                        let at = |x| image.get([n, plane, source, x, c]);
                        *value = T::across(at(left), at(right), weight);
                    }
                }
            }
            let [upper, lower] = [tap.first, tap.second()].map(|source| &blended[source % 2]);
            let weight = T::weight(tap);
            for x in 0..width {
                for c in 0..channels {
                    let i = x * channels + c;
                    out.set([n, plane, y, x, c], T::down(upper[i], lower[i], weight));
                }
            }
        }
    }
    Ok(())
}
