//! RoIAlign where a map has far more pixels than a box has bins along one axis, and far fewer along
//! the other. Bin by bin, that would cost those pixels times those bins. The CPU path here sums as
//! `kernels/boxes/roi_align_lopsided.cu` does.

use super::bins::{Place, Roi};
use super::tables::{
    ByImage, TapTable, list_by_pixel, list_by_sample, make_tables, most_taps, read_rois, report,
};
use super::{IMAGE_RULE, IMAGE_RULE_BACKWARD, Pooling};
pub use crate::cuda::kernels::boxes::roi_align_lopsided::Lopsided;
use crate::cuda::kernels::boxes::roi_align_lopsided::THREADS;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::filled;
use crate::ops::precision::{Precision, summed_by_lanes};
use crate::ops::threads::{Tasks, by_rows};

/// Far more means over this many times. Below that, a box costs at most a fixed multiple of the
/// map's pixels plus its own bins.
const FAR_MORE: usize = 64;

/// A sum, as the threads of a block share it.
type Parts = [f64; THREADS];

/// Without weight, not even a NaN is added.
fn add_weighted(sum: &mut f64, weight: impl Into<f64>, value: f64) {
    let weight = weight.into();
    if weight != 0.0 {
        *sum = weight.mul_add(value, *sum);
    }
}

impl Lopsided {
    /// Transposes the views if need be, so that the many pixels lie down and the many bins across.
    pub fn of(given: &Pooling, is_wide: bool) -> Option<Self> {
        let ([.., height, width], [.., rows, columns]) = (given.map.shape(), given.pooled.shape());
        let far_more = |many: usize, few: usize| few != 0 && many / FAR_MORE > few;
        let is_transposed = far_more(width, columns) && far_more(rows, height);
        let mut pooling = *given;
        if is_transposed {
            (pooling.map, pooling.pooled) =
                (given.map.transposed(2, 3), given.pooled.transposed(2, 3));
        }
        (is_transposed || far_more(height, rows) && far_more(columns, width)).then_some(Self {
            pooling,
            is_transposed,
            is_wide,
        })
    }

    /// The boxes are the caller's, so they are transposed as they are read.
    fn rois<R: Precision>(&self) -> Result<Vec<Roi<R>>> {
        let mut rois = read_rois::<R>(&self.pooling)?;
        if self.is_transposed {
            rois.iter_mut().for_each(|roi| std::mem::swap(&mut roi.down, &mut roi.across));
        }
        Ok(rois)
    }

    pub fn forward_on_cpu<R: Precision>(&self, call: &Call) -> Result<()> {
        let (pooling @ Pooling { map, pooled, .. }, rois) = (&self.pooling, self.rois::<R>()?);
        let ([.., width], [_, channels, rows, bins]) = (map.shape(), pooled.shape());
        let taps = most_taps(pooling, &rois);
        let tasks = Tasks::new(rois.len() * channels, &[taps[0] * width + rows * bins, 20]);
        let mut workers =
            call.workers(tasks, || Ok((make_tables::<R>(pooling, taps)?, filled(width, None)?)))?;
        report(call, IMAGE_RULE, &rois)?;
        workers.run(|([down, across], columns), tasks| {
            for (k, own) in by_rows(tasks, channels).filter(|(k, _)| !pooling.is_elsewhere(*k)) {
                let rows = own.flat_map(|channel| (0..rows).map(move |row| (channel, row)));
                let Some(image) = rois[k].image() else {
                    let value = if rois[k].place == Place::Padding { 0.0 } else { f32::NAN };
                    for (channel, row) in rows {
                        (0..bins).for_each(|bin| pooled.set_f32([k, channel, row, bin], value));
                    }
                    continue;
                };
                down.fill(rois[k].down, list_by_sample);
                across.fill(rois[k].across, list_by_pixel);
                for (channel, row) in rows {
                    call.check_stop()?;
                    let sum_down = |x| {
                        let mut parts: Parts = [0.0; _];
                        for (i, y) in down.of(row).iter().enumerate() {
                            let value = map.get_f64([image, channel, y.pixel, x]);
                            add_weighted(&mut parts[i % THREADS], y.weight, value);
                        }
                        summed_by_lanes(parts)
                    };
                    columns.fill(None);
                    for bin in 0..bins {
                        let mut sum = 0.0;
                        for x in across.of(bin) {
                            let column = columns[x.pixel].get_or_insert_with(|| sum_down(x.pixel));
                            add_weighted(&mut sum, x.weight, *column);
                        }
                        // Adding zero drops the sign of a zero, as the kernel does.
                        pooled.set_f64([k, channel, row, bin], sum + 0.0);
                    }
                }
            }
            Ok(())
        })
    }

    /// Adds one channel of an RoI's gradient to `plane`. `line` has a sum for each column.
    fn spread<R: Precision>(
        &self,
        [k, channel]: [usize; 2],
        [down, across]: &[TapTable<R>; 2],
        line: &mut [Option<Parts>],
        plane: &mut [f64],
    ) {
        let (width, [.., rows, bins]) = (line.len(), self.pooling.pooled.shape());
        for row in 0..rows {
            for bin in 0..bins {
                let gradient = self.pooling.pooled.get_f64([k, channel, row, bin]);
                for x in across.of(bin) {
                    let parts = line[x.pixel].get_or_insert([0.0; _]);
                    add_weighted(&mut parts[bin % THREADS], x.weight, gradient);
                }
            }
            for (x, parts) in line.iter_mut().enumerate() {
                let Some(sum) = parts.take().map(summed_by_lanes) else { continue };
                for y in down.of(row) {
                    add_weighted(&mut plane[y.pixel * width + x], y.weight, sum);
                }
            }
        }
    }

    pub fn backward_on_cpu<R: Precision>(&self, call: &Call) -> Result<()> {
        let (pooling @ Pooling { map, pooled, .. }, rois) = (&self.pooling, self.rois::<R>()?);
        let ([images, channels, height, width], [.., rows, bins]) = (map.shape(), pooled.shape());
        let (by_image, taps) = (ByImage::new(&rois, call)?, most_taps(pooling, &rois));
        let steps = [rois.len() / images, height * width + rows * bins, 20];
        let mut workers = call.workers(Tasks::new(images * channels, &steps), || {
            Ok((
                make_tables::<R>(pooling, taps)?,
                filled(width, None)?,
                filled(height * width, 0.0)?,
            ))
        })?;
        report(call, IMAGE_RULE_BACKWARD, &rois)?;
        workers.run(|(tables, line, plane), tasks| {
            for (image, channel) in tasks.map(|task| (task / channels, task % channels)) {
                let own = by_image.on(image);
                plane.fill(if own.is_some() { 0.0 } else { f64::NAN });
                for k in own.into_iter().flatten() {
                    call.check_stop()?;
                    tables[0].fill(rois[k].down, list_by_pixel);
                    tables[1].fill(rois[k].across, list_by_pixel);
                    self.spread([k, channel], tables, line, plane);
                }
                for (i, sum) in plane.iter().enumerate() {
                    map.set_f64([image, channel, i / width, i % width], sum + 0.0);
                }
            }
            Ok(())
        })
    }
}
