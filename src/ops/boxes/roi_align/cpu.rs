//! RoIAlign on the CPU, summed in the kernels' order. Several channels share each pass over the
//! taps, and all memory is taken before anything is written.

use super::bins::{Bin, Extent, Place, Roi, Tap};
use super::{IMAGE_RULE, IMAGE_RULE_BACKWARD, Pooling};
use crate::cuda::kernels::boxes::roi_align_bins::GROUP;
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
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

/// The taps of every bin along one axis of an RoI.
struct TapTable<R> {
    taps: Vec<Tap<R>>,
    bins: Vec<Range<usize>>,
    size: usize,
}

impl<R: Precision> TapTable<R> {
    fn new(bins: usize, size: usize, room: usize) -> Result<Self> {
        Ok(Self { taps: reserved(room)?, bins: filled(bins, 0..0)?, size })
    }

    fn fill(&mut self, extent: Extent<R>, list: impl Fn(Bin<R>, &mut Vec<Tap<R>>)) {
        self.taps.clear();
        let bins = self.bins.len();
        for (index, range) in self.bins.iter_mut().enumerate() {
            let start = self.taps.len();
            list(extent.bin(index, bins, self.size), &mut self.taps);
            *range = start..self.taps.len();
        }
    }

    fn of(&self, bin: usize) -> &[Tap<R>] {
        &self.taps[self.bins[bin].clone()]
    }
}

fn read_rois<R: Precision>(pooling: &Pooling) -> Result<Vec<Roi<R>>> {
    collected((0..pooling.boxes.shape()[0]).map(|k| Roi::read(pooling, k)))
}

/// The most taps that the bins of one RoI have, down and across.
fn most_taps<R: Precision>(pooling: &Pooling, rois: &[Roi<R>]) -> [usize; 2] {
    let ([.., height, width], [.., rows, columns]) = (pooling.map.shape(), pooling.pooled.shape());
    let room = |bins: usize, size: usize, extent: fn(&Roi<R>) -> Extent<R>| {
        let reach = |roi| (0..bins).map(|i| extent(roi).bin(i, bins, size).pixels.len()).sum();
        rois.iter().filter(|roi| roi.image().is_some()).map(reach).max().unwrap_or(0)
    };
    [room(rows, height, |it| it.down), room(columns, width, |it| it.across)]
}

fn make_tables<R: Precision>(
    pooling: &Pooling,
    [down, across]: [usize; 2],
) -> Result<[TapTable<R>; 2]> {
    let ([.., height, width], [.., rows, columns]) = (pooling.map.shape(), pooling.pooled.shape());
    Ok([TapTable::new(rows, height, down)?, TapTable::new(columns, width, across)?])
}

/// The last step before anything is written.
fn report<R>(call: &Call, rule: RangeRule, rois: &[Roi<R>]) -> Result<()> {
    call.check_range(rule, (0..).zip(rois).find_map(|(k, roi)| Some((k, roi.stray_image?))))?;
    let warnings = rois.iter().fold(0, |all, roi| all | roi.warnings);
    call.warn_if(warnings != 0, warnings);
    Ok(())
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
        down.fill(roi.down, |bin, taps| taps.extend(bin.taps()));
        across.fill(roi.across, |bin, taps| taps.extend(bin.taps()));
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

fn list_by_pixel<R: Precision>(bin: Bin<R>, taps: &mut Vec<Tap<R>>) {
    taps.extend(
        bin.pixels.clone().map(|pixel| bin.tap_at(pixel)).filter(|tap| tap.weight != R::ZERO),
    );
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
    let Pooling { map, pooled, patches, .. } = *pooling;
    let ([images, channels, height, width], [.., rows, columns]) = (map.shape(), pooled.shape());
    let rois = if patches.total(1) > 0 { read_rois::<R>(pooling)? } else { Vec::new() };
    let on_an_image = |(roi, k): (&Roi<R>, usize)| match roi.place {
        Place::OnImage(image) | Place::SomewhereOn(image) => Some((image, k)),
        Place::Padding | Place::Unknown => None,
    };
    let mut by_image = collected(rois.iter().zip(0..).filter_map(on_an_image))?;
    by_image.sort_unstable();
    let (zeros, taps) =
        (|length| filled(length, Values::<R>::default()), most_taps(pooling, &rois));
    let (slices, bins) = (channels.div_ceil(AT_ONCE), by_image.len() * rows * columns / images);
    let tasks = Tasks::new(images * slices, &[height * width + 4 * bins, 2 * AT_ONCE]);
    let mut workers = call.workers(tasks, || {
        Ok(Planes {
            sums: zeros(height * width)?,
            line: zeros(width)?,
            tables: make_tables(pooling, taps)?,
        })
    })?;
    report(call, IMAGE_RULE_BACKWARD, &rois)?;
    let all_are_lost = rois.iter().any(|roi| roi.place == Place::Unknown);

    workers.run(|planes, range| {
        for (image, first) in range.map(|task| (task / slices, task % slices * AT_ONCE)) {
            let start_of = |image| by_image.partition_point(|&(other, _)| other < image);
            let own = &by_image[start_of(image)..start_of(image + 1)];
            let is_lost = all_are_lost || own.iter().any(|&(_, k)| rois[k].image().is_none());
            if is_lost {
                planes.sums.fill([f32::NAN.into(); AT_ONCE]);
            }
            for &(_, k) in own.iter().filter(|_| !is_lost) {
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
