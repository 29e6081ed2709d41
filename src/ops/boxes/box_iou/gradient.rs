//! The gradient of the overlaps: `kernels/boxes/box_iou_backward.cu`, operation for operation.

use super::solid::{BoxPairs, Divisor, Overlap, Solid};
use crate::cuda::kernels::boxes::box_iou_backward::{GRADIENT_THREADS, PairGradients};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::{BOX_IOU_BACKWARD_F32, BOX_IOU_BACKWARD_F64};
use crate::error::Result;
use crate::ops::boxes::rotated::Rotated;
use crate::ops::heap::collected;
use crate::ops::precision::{Precision, summed_by_lanes};
use crate::ops::threads::Tasks;
use crate::ops::{Call, Path};
use crate::tensor::Dtype;

pub fn run(p: &PairGradients, call: &Call, path: Path) -> Result<()> {
    let is_f64 = p.grad_out.dtype() == Dtype::F64;
    let gpu = match path {
        Path::Cpu if is_f64 => return on_cpu::<f64>(p, call),
        Path::Cpu => return on_cpu::<f32>(p, call),
        Path::Gpu(gpu) => gpu,
    };
    let boxes = p.grad_a.shape()[0] + p.grad_b.shape()[0];
    let blocks = (boxes * if p.is_row_wise { 1 } else { LANES }).div_ceil(GRADIENT_THREADS);
    gpu.launch(if is_f64 { BOX_IOU_BACKWARD_F64 } else { BOX_IOU_BACKWARD_F32 }, blocks as u64, p)?;
    gpu.finish()
}

fn share_inside<T: Precision>(own: T, limit: T) -> T {
    match () {
        () if own < limit => T::ONE,
        () if own == limit => T::HALF,
        () => T::ZERO,
    }
}

fn area_slopes<T: Precision>(own: &Rotated<T>, other: &Rotated<T>) -> [T; 5] {
    let (dx, dy) = (own.x - other.x, own.y - other.y);
    let (x, y) = (dx * other.cos + dy * other.sin, dy * other.cos - dx * other.sin);
    let mut across = own.cos * other.cos + own.sin * other.sin;
    let mut down = own.sin * other.cos - own.cos * other.sin;
    if down == T::ZERO {
        across = if across < T::ZERO { -T::ONE } else { T::ONE };
    }
    let (mut lengths, mut torque) = ([T::ZERO; 4], T::ZERO);
    let sides = [(own.half_w, own.half_h), (own.half_h, own.half_w)].into_iter().cycle();
    for (length, (out, half)) in lengths.iter_mut().zip(sides) {
        let (mut from, mut to, mut weight) = (-half, half, T::ONE);
        let limits =
            [(x + across * out, -down, other.half_w), (y + down * out, across, other.half_h)];
        for (start, slope, limit) in limits {
            if slope == T::ZERO {
                weight = weight * share_inside(start.abs(), limit);
            } else {
                let (low, high) = ((-limit - start) / slope, (limit - start) / slope);
                (from, to) = (from.max(low.min(high)), to.min(low.max(high)));
            }
        }
        if from < to {
            *length = weight * (to - from);
            torque = torque - *length * (T::HALF * (from + to));
        }
        (across, down) = (-down, across);
    }
    let (along, aside) = (lengths[0] - lengths[2], lengths[1] - lengths[3]);
    [
        along * own.cos - aside * own.sin,
        along * own.sin + aside * own.cos,
        T::HALF * (lengths[0] + lengths[2]),
        T::HALF * (lengths[1] + lengths[3]),
        torque,
    ]
}

fn ratio_slopes<T: Precision>(
    p: &BoxPairs,
    own: &Solid<T>,
    other: &Solid<T>,
    is_first: bool,
) -> [T; 7] {
    let mut slopes = [T::ZERO; 7];
    let overlap = if is_first { Overlap::new(p, own, other) } else { Overlap::new(p, other, own) };
    if overlap.volume == T::ZERO {
        return slopes;
    }
    let Overlap { area, height, unit, whole, .. } = overlap;
    let by_shared =
        if p.divisor == Divisor::Union { T::ONE + overlap.ratio() } else { T::ONE } / whole;
    let mut of_area = area_slopes(&own.base, &other.base);
    of_area[4] = of_area[4] * p.turn.into();
    slopes[..5].copy_from_slice(&of_area.map(|slope| slope * (by_shared * height)));
    let top = share_inside(own.top(p, own.z), other.top(p, own.z));
    let bottom = share_inside(other.bottom(p, own.z), own.bottom(p, own.z));
    slopes[5] = by_shared * area * (top - bottom) / unit;
    slopes[6] = by_shared * area * (top * (1.0 - p.sunk).into() + bottom * p.sunk.into()) / unit;
    if p.divisor == Divisor::Union || (p.divisor == Divisor::FirstBox && is_first) {
        let (by_own, height, two) =
            (own.sign() * overlap.ratio() / whole, own.height / unit, T::from(2.0));
        slopes[2] = slopes[2] - by_own * height * (two * own.base.half_h);
        slopes[3] = slopes[3] - by_own * height * (two * own.base.half_w);
        slopes[6] = slopes[6] - by_own * own.base.area() / unit;
    }
    for (slope, is_flipped) in slopes[2..].iter_mut().zip(own.is_flipped) {
        *slope = if is_flipped { -*slope } else { *slope };
    }
    slopes
}

fn on_cpu<T: Precision>(job: &PairGradients, call: &Call) -> Result<()> {
    let p = &job.box_pairs;
    let [a, b] = [p.a, p.b].map(|boxes| {
        collected((0..boxes.shape()[0]).map(|row| Solid::<T>::read(p, &boxes, row, call)))
    });
    let (a, b) = (a?, b?);
    for (is_first, boxes, others, out) in [(true, &a, &b, job.grad_a), (false, &b, &a, job.grad_b)]
    {
        let pairs = if job.is_row_wise { 8 } else { others.len() };
        let tasks = Tasks::new(if out.is_present() { boxes.len() } else { 0 }, &[pairs, 40]);
        call.for_each(tasks, |number| {
            let (own, mut sums) = (&boxes[number], [[T::ZERO; LANES]; 7]);
            let partners = if job.is_row_wise { number..number + 1 } else { 0..others.len() };
            for (lane, other) in (0..LANES).cycle().zip(partners) {
                let [row, column] = if is_first { [number, other] } else { [other, number] };
                let weight =
                    T::read(&job.grad_out, [row, if job.is_row_wise { 0 } else { column }]);
                let slopes = match own.as_ref().zip(others[other].as_ref()) {
                    Some((own, other)) => ratio_slopes(p, own, other, is_first),
                    None => [f32::NAN.into(); 7],
                };
                sums.iter_mut()
                    .zip(slopes)
                    .for_each(|(sum, it)| sum[lane] = sum[lane] + weight * it);
            }
            for (field, &column) in p.columns().iter().enumerate() {
                let sum = if field < p.fields() { summed_by_lanes(sums[field]) } else { T::ZERO };
                sum.write(&out, [number, column]);
            }
        })?;
    }
    Ok(())
}
