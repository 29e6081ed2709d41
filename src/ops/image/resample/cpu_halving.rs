//! Halving u8 on the CPU. The general sums are exact there, so integers give the same bits.

use super::{Axis, Filter, Source, Target};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::filled;
use crate::tensor::Dtype;
use multiversion::multiversion;

fn halves(axis: &Axis) -> bool {
    let is_mean_of_two =
        matches!(axis.filter, Filter::Triangle | Filter::Overlap) && axis.most_taps == 2;
    is_mean_of_two
        && axis.from == 2 * axis.to
        && [axis.step, axis.origin, axis.divisor] == [2.0, 1.0, 1.0]
}

pub fn applies(Source { image, axes: [down, across], .. }: &Source, target: &Target) -> bool {
    image.dtype() == Dtype::U8 && target.rounds_between == 0 && halves(down) && halves(across)
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn halve(upper: &[u8], lower: &[u8], channels: usize, means: &mut [u8], out: &mut [u8]) {
    let column = |(&a, &b): (&u8, &u8)| u16::from(a) + u16::from(b);
    let columns = |from: usize| upper[from..].iter().zip(&lower[from..]).map(column);
    // At every pixel, which vectorises, though only every second one is kept.
    for (mean, (left, right)) in means.iter_mut().zip(columns(0).zip(columns(channels))) {
        *mean = ((left + right + 2) / 4) as u8;
    }
    let mut keep = |channels: usize| {
        for (pixel, pair) in out.chunks_exact_mut(channels).zip(means.chunks_exact(2 * channels)) {
            pixel.copy_from_slice(&pair[..channels]);
        }
    };
    match channels {
        1 => out
            .iter_mut()
            .zip(means.as_chunks().0)
            .for_each(|(pixel, &pair)| *pixel = u16::from_le_bytes(pair) as u8),
        3 => keep(3),
        4 => keep(4),
        _ => keep(channels),
    }
}

/// Gives each finished row, with its image, plane and index, to `write`.
pub fn run(source: &Source, call: &Call, write: impl Fn([usize; 3], &[u8]) + Sync) -> Result<()> {
    let [.., width, channels] = source.image.shape();
    let row = || filled(width * channels, 0);
    let make = || Ok(([row()?, row()?], row()?, filled(width / 2 * channels, 0)?));
    call.workers(source.rows(), make)?.run(|(pair, means, out), rows| {
        for ([n, plane], rows) in source.bands(rows) {
            for y in rows {
                for (k, row) in pair.iter_mut().enumerate() {
                    source.image.read_pixels([n, plane, 2 * y + k, 0, 0], channels, row);
                }
                halve(&pair[0], &pair[1], channels, means, out);
                write([n, plane, y], out);
            }
        }
        Ok(())
    })
}
