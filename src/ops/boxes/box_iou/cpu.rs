//! Overlaps on the CPU, with the arithmetic of `kernels/boxes/box_iou.cu`.

use super::Pairing;
use super::solid::{Divisor, Overlap, Solid};
use crate::error::Result;
use crate::ops::precision::Precision;
use crate::ops::threads::{Tasks, by_rows};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;

/// How many boxes of the second set are prepared at a time.
const BAND: usize = 512;

pub fn run<T: Precision>(pairing: &Pairing, out: View<2>, call: &Call) -> Result<()> {
    if let Some(offset) = pairing.upright_offset {
        return upright(pairing, out, T::from(offset), call);
    }
    let p = &pairing.pairs;
    let read = |boxes: &View<2>, row: usize| Solid::<T>::read(p, boxes, row, call);
    fill(pairing, out, call, read, |a, b| match a.as_ref().zip(b.as_ref()) {
        Some((a, b)) => Overlap::new(p, a, b).ratio(),
        None => T::from(f32::NAN),
    })
}

fn upright<T: Precision>(pairing: &Pairing, out: View<2>, offset: T, call: &Call) -> Result<()> {
    let with_area = |boxes: &View<2>, row: usize| {
        let at: [T; 4] = std::array::from_fn(|field| T::read(boxes, [row, field]));
        call.warn_if(!at.into_iter().all(T::is_finite), INB_WARN_NOT_FINITE);
        (at, (at[2] - at[0] + offset) * (at[3] - at[1] + offset))
    };
    let over_first = pairing.pairs.divisor == Divisor::FirstBox;
    fill(pairing, out, call, with_area, |&(a, a_area), &(b, b_area)| {
        let side =
            |low: usize| (a[low + 2].min(b[low + 2]) - a[low].max(b[low]) + offset).max(T::ZERO);
        let shared = side(0) * side(1);
        match over_first {
            false => shared / (a_area + b_area - shared),
            true if b_area.is_nan() => b_area,
            true => shared / a_area,
        }
    })
}

fn fill<T: Precision, Prepared: Copy>(
    pairing: &Pairing,
    out: View<2>,
    call: &Call,
    read: impl Fn(&View<2>, usize) -> Prepared + Sync,
    ratio: impl Fn(&Prepared, &Prepared) -> T + Sync,
) -> Result<()> {
    let ([rows, columns], a, b) = (out.shape(), pairing.pairs.a, pairing.pairs.b);
    let steps = if pairing.upright_offset.is_some() { 4 } else { 30 };
    if pairing.row_wise {
        let pair = |i| ratio(&read(&a, i), &read(&b, i)).write(&out, [i, 0]);
        return call.for_each(Tasks::new(rows, &[4 * steps]), pair);
    }
    call.share(Tasks::new(columns.div_ceil(BAND) * rows, &[columns.min(BAND), steps]), |tasks| {
        let mut prepared = [read(&b, 0); BAND];
        for (left, rows) in by_rows(tasks, rows).map(|(band, rows)| (band * BAND, rows)) {
            let band = &mut prepared[..BAND.min(columns - left)];
            band.iter_mut().zip(left..).for_each(|(second, column)| *second = read(&b, column));
            for row in rows {
                let first = read(&a, row);
                for (second, column) in band.iter().zip(left..) {
                    ratio(&first, second).write(&out, [row, column]);
                }
            }
        }
        Ok(())
    })
}
