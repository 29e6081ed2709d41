//! The tree on the CPU, several channels at a time.

use super::{CHUNK, Reduce};
use crate::ops::precision::Precision;
use crate::tensor::{Dtype, Element, View};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use std::ops::Range;

/// In a list, a row that does not exist, which counts as NaN. As a winner, none.
/// cbindgen:ignore
pub const NO_ROW: u32 = u32::MAX;

/// The result of some rows in `W` channels, and the row that each value came from.
pub struct Folded<T, const W: usize> {
    pub reals: [T; W],
    pub winners: [u32; W],
}

/// `W` channels of a list. Only with `TRACKS` are its winners found.
pub struct Strip<'a, Rows, const W: usize, const TRACKS: bool> {
    pub reduce: Reduce,
    pub values: &'a View<2>,
    pub dtype: Dtype,
    pub channel: usize,
    pub row_at: Rows,
}

impl Reduce {
    /// One channel of the listed rows, on the CPU.
    pub fn rows(self, values: &View<2>, rows: &[u32], channel: usize) -> f32 {
        let (dtype, row_at) = (Dtype::F32, |i| rows[i]);
        let strip = Strip::<_, 1, false> { reduce: self, values, dtype, channel, row_at };
        strip.reduce::<f32>(0..rows.len()).reals[0]
    }
}

impl<Rows: Fn(usize) -> u32, const W: usize, const TRACKS: bool> Strip<'_, Rows, W, TRACKS> {
    #[inline]
    pub fn reduce<T: Precision + Element>(&self, positions: Range<usize>) -> Folded<T, W> {
        let size = positions.len();
        let mut result =
            if size <= CHUNK { self.chunk::<T>(positions) } else { self.tree(positions) };
        if self.reduce == Reduce::Mean && size > 1 {
            result.reals = result.reals.map(|sum| sum / T::rounded(size as f64));
        } else if self.reduce == Reduce::Min {
            result.reals = result.reals.map(|real| -real);
        }
        result
    }

    fn tree<T: Precision + Element>(&self, positions: Range<usize>) -> Folded<T, W> {
        if positions.len() <= CHUNK {
            return self.chunk(positions);
        }
        let (step, end) = (CHUNK.pow((positions.len() - 1).ilog(CHUNK)), positions.end);
        let mut result = self.nothing();
        for first in positions.step_by(step) {
            self.absorb(&mut result, &self.tree(first..end.min(first + step)));
        }
        result
    }

    /// A minimum is the negated maximum of the negated values.
    #[inline(always)]
    fn chunk<T: Precision + Element>(&self, positions: Range<usize>) -> Folded<T, W> {
        let mut result = self.nothing();
        for row in positions.map(&self.row_at) {
            let mut reals: [T; W] = match row {
                NO_ROW => [f32::NAN.into(); W],
                _ => read_run(self.values, self.dtype, [row as usize, self.channel]),
            };
            if self.reduce == Reduce::Min {
                reals = reals.map(|real| -real);
            }
            self.absorb(&mut result, &Folded { reals, winners: [row; W] });
        }
        result
    }

    #[inline(always)]
    fn nothing<T: Precision>(&self) -> Folded<T, W> {
        let start = if self.reduce.selects() { f32::NEG_INFINITY } else { 0.0 };
        Folded { reals: [start.into(); W], winners: [NO_ROW; W] }
    }

    /// Selects without branches, which random values would defeat, so that it vectorises.
    #[inline(always)]
    fn absorb<T: Precision>(&self, result: &mut Folded<T, W>, part: &Folded<T, W>) {
        if !self.reduce.selects() {
            (0..W).for_each(|c| result.reals[c] = result.reals[c] + part.reals[c]);
            return;
        }
        if TRACKS {
            for c in 0..W {
                let (so_far, next, winner) = (result.reals[c], part.reals[c], result.winners[c]);
                // The first NaN beats everything.
                let beats = !mask(next <= so_far) & !mask(so_far.is_nan());
                let wins = beats | mask(next == so_far) & mask(winner == NO_ROW);
                result.winners[c] = part.winners[c] & wins | winner & !wins;
            }
        }
        for (so_far, &next) in result.reals.iter_mut().zip(&part.reals) {
            *so_far = if (next > *so_far) | next.is_nan() { next } else { *so_far };
        }
    }
}

#[inline(always)]
fn mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// `W` channels of a row of any real type.
#[inline(always)]
pub fn read_run<T: Precision + Element, const W: usize>(
    view: &View<2>,
    dtype: Dtype,
    at: [usize; 2],
) -> [T; W] {
    let packed = match dtype {
        Dtype::F16 => view.get_run::<f16, W>(at).map(|halves| {
            let mut reals = [0.0; W];
            halves.convert_to_f32_slice(&mut reals);
            reals.map(T::from)
        }),
        Dtype::Bf16 => {
            view.get_run::<bf16, W>(at).map(|halves| halves.map(|half| half.to_f32().into()))
        }
        _ => view.get_run(at),
    };
    packed.unwrap_or_else(|| std::array::from_fn(|c| T::read(view, [at[0], at[1] + c])))
}

#[inline(always)]
pub fn write_run<T: Precision + Element, const W: usize>(
    view: &View<2>,
    dtype: Dtype,
    at: [usize; 2],
    reals: [T; W],
) {
    let singles = || reals.map(|real| real.into() as f32);
    let packed = match dtype {
        Dtype::F16 => {
            let mut halves = [f16::ZERO; W];
            halves.convert_from_f32_slice(&singles());
            view.set_run(at, halves)
        }
        Dtype::Bf16 => view.set_run(at, singles().map(bf16::from_f32)),
        _ => view.set_run(at, reals),
    };
    if !packed {
        (0..W).for_each(|c| reals[c].write(view, [at[0], at[1] + c]));
    }
}
