//! Overlaps on the CPU, with the arithmetic of `kernels/boxes/box_iou.cu`.

use super::{BoxIou, Shape};
use crate::ops::boxes::rotated::{self, Rotated};
use crate::ops::precision::Precision;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;

/// How many boxes of the second set are prepared at a time.
const BAND: usize = 512;

pub fn run(iou: &BoxIou, call: &Call) {
    match iou.options.shape {
        Shape::Upright { offset } if iou.is_f64 => upright(iou, f64::from(offset), call),
        Shape::Upright { offset } => upright(iou, offset, call),
        Shape::Rotated { turn } if iou.is_f64 => turned(iou, f64::from(turn), call),
        Shape::Rotated { turn } => turned(iou, turn, call),
    }
}

fn turned<T: Precision>(iou: &BoxIou, turn: T, call: &Call) {
    let prepare = |fields @ [x, y, w, h, angle]: [T; 5]| {
        fields.into_iter().all(T::is_finite).then(|| Rotated::new(x, y, w, h, turn * angle))
    };
    fill(iou, call, prepare, |a, b| match a.as_ref().zip(b.as_ref()) {
        None => T::from(f32::NAN),
        Some((a, b)) if iou.options.over_first => share_of_first(a, b),
        Some((a, b)) => rotated::iou(a, b),
    });
}

fn share_of_first<T: Precision>(a: &Rotated<T>, b: &Rotated<T>) -> T {
    let shared = rotated::overlap(a, b);
    if shared == T::ZERO { T::ZERO } else { shared / a.area() }
}

fn upright<T: Precision>(iou: &BoxIou, offset: T, call: &Call) {
    let zero = T::from(0.0);
    let with_area = |at: [T; 4]| (at, (at[2] - at[0] + offset) * (at[3] - at[1] + offset));
    fill(iou, call, with_area, |&(a, a_area), &(b, b_area)| {
        let side =
            |low: usize| (a[low + 2].min(b[low + 2]) - a[low].max(b[low]) + offset).max(zero);
        let shared = side(0) * side(1);
        match iou.options.over_first {
            false => shared / (a_area + b_area - shared),
            true if b_area.is_nan() => b_area,
            true => shared / a_area,
        }
    });
}

fn fill<T: Precision, Prepared: Copy, const FIELDS: usize>(
    &BoxIou { a, b, out, options, .. }: &BoxIou,
    call: &Call,
    prepare: impl Fn([T; FIELDS]) -> Prepared,
    ratio: impl Fn(&Prepared, &Prepared) -> T,
) {
    let read = |boxes: &View<2>, i: usize| {
        let fields = std::array::from_fn(|field| T::read(boxes, [i, field]));
        call.warn_if(!fields.into_iter().all(T::is_finite), INB_WARN_NOT_FINITE);
        prepare(fields)
    };
    let [rows, columns] = out.shape();
    if options.row_wise {
        return (0..rows).for_each(|i| ratio(&read(&a, i), &read(&b, i)).write(&out, [i, 0]));
    }
    let mut prepared = [read(&b, 0); BAND];
    for left in (0..columns).step_by(BAND) {
        let band = &mut prepared[..BAND.min(columns - left)];
        band.iter_mut().zip(left..).for_each(|(second, column)| *second = read(&b, column));
        for row in 0..rows {
            let first = read(&a, row);
            for (second, column) in band.iter().zip(left..) {
                ratio(&first, second).write(&out, [row, column]);
            }
        }
    }
}
