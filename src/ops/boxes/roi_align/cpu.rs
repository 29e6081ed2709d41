//! RoIAlign on the CPU, summed in the kernels' order. Several channels share each pass over the
//! taps, and all memory is taken before anything is written.

use super::bins::{Place, Roi, Tap};
use super::lopsided::Lopsided;
use super::tables::{
    ByImage, TapTable, list_by_pixel, list_by_sample, make_tables, most_taps, read_rois, report,
};
use super::{IMAGE_RULE, IMAGE_RULE_BACKWARD, Pooling};
use crate::cuda::kernels::boxes::roi_align_bins::GROUP;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::filled;
use crate::ops::precision::Precision;
use crate::ops::threads::{Tasks, by_rows};
use crate::tensor::View;
use std::array::from_fn;
use std::ops::Range;

const AT_ONCE: usize = 8;

/// One value for each of `AT_ONCE` channels.
type Values<R> = [R; AT_ONCE];

/// From `index` on along the last axis, with zeros past its end.
#[inline(always)]
fn read_values<R: Precision>(view: &View<4>, index: [usize; 4]) -> Values<R> {
    if R::IS_F32 {
        return view.get_f32s(index).map(R::from);
    }
    let ([a, b, c, first], channels) = (index, view.shape()[3]);
    from_fn(|i| if first + i < channels { R::read(view, [a, b, c, first + i]) } else { R::ZERO })
}

#[inline(always)]
fn add_weighted<R: Precision>(sums: &mut Values<R>, weight: R, values: &Values<R>) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = weight.mul_add(*value, *sum);
    }
}

fn slices(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..length).step_by(step.max(1)).map(move |first| first..length.min(first + step))
}

fn channels_last(view: &View<4>) -> View<4> {
    view.permuted([0, 2, 3, 1])
}

/// `map` has its channels last, and the sums are for those from `channel` on.
#[inline(always)]
fn pool_bin<R: Precision>(
    map: &View<4>,
    image: usize,
    channel: usize,
    down: &[Tap<R>],
    across: &[Tap<R>],
) -> Values<R> {
    let mut sums = Values::<R>::default();
    for rows in down.chunks(GROUP) {
        for columns in across.chunks(GROUP) {
            let mut terms = [Values::default(); GROUP];
            for (term, x) in terms.iter_mut().zip(columns).filter(|(_, x)| x.weight != R::ZERO) {
                for y in rows.iter().filter(|y| y.weight != R::ZERO) {
                    add_weighted(
                        term,
                        y.weight,
                        &read_values(map, [image, y.pixel, x.pixel, channel]),
                    );
                }
                *term = term.map(|sum| x.weight * sum);
            }
            let [a, b, c, d] = terms;
            sums = from_fn(|k| sums[k] + ((a[k] + b[k]) + (c[k] + d[k])));
        }
    }
    sums
}

// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn pool_roi<R: Precision>(
    pooling: &Pooling,
    k: usize,
    roi: &Roi<R>,
    slices: Range<usize>,
    [down, across]: &mut [TapTable<R>; 2],
) {
    let (map, pooled) = (channels_last(&pooling.map), pooling.pooled);
    let [_, channels, rows, columns] = pooled.shape();
    if roi.image().is_some() {
        down.fill(roi.down, list_by_sample);
        across.fill(roi.across, list_by_sample);
    }
    for slice in slices.map(|it| it * AT_ONCE..channels.min((it + 1) * AT_ONCE)) {
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |c| (row, c))) {
            let sums = match roi.place {
                Place::OnImage(image) => {
                    pool_bin(&map, image, slice.start, down.of(row), across.of(column))
                }
                Place::Padding => Values::default(),
                Place::SomewhereOn(_) | Place::Unknown => [f32::NAN.into(); AT_ONCE],
            };
            for (channel, sum) in slice.clone().zip(sums) {
                sum.write(&pooled, [k, channel, row, column]);
            }
        }
    }
}

pub fn forward<R: Precision>(pooling: &Pooling, call: &Call) -> Result<()> {
    if let Some(job) = Lopsided::of(pooling, !R::IS_F32) {
        return job.forward_on_cpu::<R>(call);
    }
    let ([_, channels, rows, columns], rois) = (pooling.pooled.shape(), read_rois::<R>(pooling)?);
    let taps @ [down, across] = most_taps(pooling, &rois);
    let slices = channels.div_ceil(AT_ONCE);
    let tasks = Tasks::new(
        rois.len() * slices,
        &[(8 * rows * columns).saturating_add(down.saturating_mul(across)), 4],
    );
    let mut workers = call.workers(tasks, || make_tables(pooling, taps))?;
    report(call, IMAGE_RULE, &rois)?;
    workers.run(|tables, range| {
        for (k, own) in by_rows(range, slices).filter(|(k, _)| !pooling.is_elsewhere(*k)) {
            pool_roi(pooling, k, &rois[k], own, tables);
        }
        Ok(())
    })
}

/// The gradient of some channels of one image.
struct Planes<R> {
    sums: Vec<Values<R>>,
    /// One row of a patch's bins, spread across. Zero between uses.
    line: Vec<Values<R>>,
    tables: [TapTable<R>; 2],
}

impl<R: Precision> Planes<R> {
    #[inline(always)]
    fn add_row(&mut self, row: usize, columns: Range<usize>, read: impl Fn(usize) -> Values<R>) {
        let (down, across) = (self.tables[0].of(row), &self.tables[1]);
        let (width, mut left, mut right) = (self.line.len(), usize::MAX, 0);
        for column in columns {
            let gradients = read(column);
            for x in across.of(column) {
                add_weighted(&mut self.line[x.pixel], x.weight, &gradients);
                (left, right) = (left.min(x.pixel), right.max(x.pixel + 1));
            }
        }
        let line = &mut self.line[left.min(right)..right];
        for y in down {
            let sums = &mut self.sums[y.pixel * width + left.min(right)..];
            sums.iter_mut().zip(&*line).for_each(|(sum, part)| add_weighted(sum, y.weight, part));
        }
        line.fill(Values::default());
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn add_roi<R: Precision>(
    pooling: &Pooling,
    k: usize,
    roi: &Roi<R>,
    channel: usize,
    planes: &mut Planes<R>,
) {
    let (gradients, [.., rows, columns]) = (channels_last(&pooling.pooled), pooling.pooled.shape());
    let [patch_rows, patch_columns] = pooling.patches.shape.map(|side| side as usize);
    planes.tables[0].fill(roi.down, list_by_pixel);
    planes.tables[1].fill(roi.across, list_by_pixel);
    for band in slices(rows, patch_rows) {
        for part in slices(columns, patch_columns) {
            for row in band.clone() {
                planes
                    .add_row(row, part.clone(), |x| read_values(&gradients, [k, row, x, channel]));
            }
        }
    }
}

pub fn backward<R: Precision>(pooling: &Pooling, call: &Call) -> Result<()> {
    if let Some(job) = Lopsided::of(pooling, !R::IS_F32) {
        return job.backward_on_cpu::<R>(call);
    }
    let Pooling { map, pooled, patches, .. } = *pooling;
    let ([images, channels, height, width], [.., rows, columns]) = (map.shape(), pooled.shape());
    let rois = if patches.total(1) > 0 { read_rois::<R>(pooling)? } else { Vec::new() };
    let by_image = ByImage::new(&rois, call)?;
    let (zeros, taps) =
        (|length| filled(length, Values::<R>::default()), most_taps(pooling, &rois));
    let (slices, bins) = (channels.div_ceil(AT_ONCE), rois.len() * rows * columns / images);
    let tasks = Tasks::new(images * slices, &[height * width + 4 * bins, 2 * AT_ONCE]);
    let mut workers = call.workers(tasks, || {
        Ok(Planes {
            sums: zeros(height * width)?,
            line: zeros(width)?,
            tables: make_tables(pooling, taps)?,
        })
    })?;
    report(call, IMAGE_RULE_BACKWARD, &rois)?;

    workers.run(|planes, range| {
        for (image, first) in range.map(|task| (task / slices, task % slices * AT_ONCE)) {
            let own = by_image.on(image);
            if own.is_none() {
                planes.sums.fill([f32::NAN.into(); AT_ONCE]);
            }
            for k in own.into_iter().flatten() {
                call.check_stop()?;
                add_roi(pooling, k, &rois[k], first, planes);
            }
            for (y, row) in planes.sums.chunks_exact_mut(width).enumerate() {
                for (i, channel) in (first..channels.min(first + AT_ONCE)).enumerate() {
                    for (x, sums) in row.iter().enumerate() {
                        // Adding zero drops the sign of a zero, as the kernel does.
                        (sums[i] + R::ZERO).write(&map, [image, channel, y, x]);
                    }
                }
                row.fill(Values::default());
            }
        }
        Ok(())
    })
}
