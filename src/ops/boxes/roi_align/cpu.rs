//! RoIAlign on the CPU, summed in the kernels' order. Several channels share each pass over the
//! taps, and all memory is taken before anything is written.

use super::Pooling;
use super::bins::{Bin, Extent, Roi, Tap};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::tensor::View;
use std::array::from_fn;
use std::ops::Range;

const GROUP: usize = 4;
const AT_ONCE: usize = 8;

/// One value for each of `AT_ONCE` channels.
type Values = [f32; AT_ONCE];

#[inline(always)]
fn add_weighted(sums: &mut Values, weight: f32, values: &Values) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = weight.mul_add(*value, *sum);
    }
}

/// The taps of every bin along one axis of an RoI.
struct TapTable {
    taps: Vec<Tap>,
    bins: Vec<Range<usize>>,
    size: usize,
}

impl TapTable {
    /// With room for the taps of any of `rois`.
    fn new(bins: usize, size: usize, rois: impl Iterator<Item = Extent>) -> Result<Self> {
        let ranges = filled(bins, 0..0)?;
        let reach =
            |extent: Extent| (0..bins).map(|i| extent.bin(i, bins, size).pixels.len()).sum();
        Ok(Self { taps: reserved(rois.map(reach).max().unwrap_or(0))?, bins: ranges, size })
    }

    fn fill(&mut self, extent: Extent, list: impl Fn(Bin, &mut Vec<Tap>)) {
        self.taps.clear();
        let bins = self.bins.len();
        for (index, range) in self.bins.iter_mut().enumerate() {
            let start = self.taps.len();
            list(extent.bin(index, bins, self.size), &mut self.taps);
            *range = start..self.taps.len();
        }
    }

    fn of(&self, bin: usize) -> &[Tap] {
        &self.taps[self.bins[bin].clone()]
    }
}

fn read_rois(pooling: &Pooling) -> Result<Vec<Roi>> {
    let (images, rois) = (pooling.map.shape()[0], pooling.boxes.shape()[0]);
    collected((0..rois).map(|k| Roi::read(&pooling.boxes, k, pooling.sampling, images)))
}

/// The tables down and across.
fn make_tables(pooling: &Pooling, rois: &[Roi]) -> Result<[TapTable; 2]> {
    let ([.., height, width], [.., rows, columns]) = (pooling.map.shape(), pooling.pooled.shape());
    let kept = || rois.iter().filter(|roi| roi.image.is_some());
    Ok([
        TapTable::new(rows, height, kept().map(|roi| roi.down))?,
        TapTable::new(columns, width, kept().map(|roi| roi.across))?,
    ])
}

fn warn(call: &Call, rois: &[Roi]) {
    let warnings = rois.iter().fold(0, |all, roi| all | roi.warnings);
    call.warn_if(warnings != 0, warnings);
}

fn slices(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..length).step_by(step.max(1)).map(move |first| first..length.min(first + step))
}

fn channels_last(view: &View<4>) -> View<4> {
    view.permuted([0, 2, 3, 1])
}

/// `map` has its channels last, and the sums are for those from `channel` on.
#[inline(always)]
fn pool_bin(map: &View<4>, image: usize, channel: usize, down: &[Tap], across: &[Tap]) -> Values {
    let mut sums = Values::default();
    for rows in down.chunks(GROUP) {
        for columns in across.chunks(GROUP) {
            let mut terms = [Values::default(); GROUP];
            for (term, x) in terms.iter_mut().zip(columns).filter(|(_, x)| x.weight != 0.0) {
                for y in rows.iter().filter(|y| y.weight != 0.0) {
                    add_weighted(term, y.weight, &map.get_f32s([image, y.pixel, x.pixel, channel]));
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
pub fn forward(pooling: &Pooling, call: &Call) -> Result<()> {
    let (map, pooled) = (channels_last(&pooling.map), pooling.pooled);
    let [_, channels, rows, columns] = pooled.shape();
    let rois = read_rois(pooling)?;
    let [mut down, mut across] = make_tables(pooling, &rois)?;
    for (k, roi) in rois.iter().enumerate() {
        if roi.image.is_some() {
            down.fill(roi.down, |bin, taps| taps.extend(bin.taps()));
            across.fill(roi.across, |bin, taps| taps.extend(bin.taps()));
        }
        for slice in slices(channels, AT_ONCE) {
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |c| (row, c))) {
                let sums = match roi.image {
                    Some(image) => {
                        pool_bin(&map, image, slice.start, down.of(row), across.of(column))
                    }
                    None => Values::default(),
                };
                for (channel, sum) in slice.clone().zip(sums) {
                    pooled.set_f32([k, channel, row, column], sum);
                }
            }
        }
    }
    warn(call, &rois);
    Ok(())
}

/// The gradient of some channels of one image.
struct Planes {
    sums: Vec<Values>,
    /// One row of a patch's bins, spread across. Zero between uses.
    line: Vec<Values>,
}

impl Planes {
    #[inline(always)]
    fn add_row(
        &mut self,
        down: &[Tap],
        across: &TapTable,
        columns: Range<usize>,
        read: impl Fn(usize) -> Values,
    ) {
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

fn list_by_pixel(bin: Bin, taps: &mut Vec<Tap>) {
    taps.extend(bin.pixels.clone().map(|pixel| bin.tap_at(pixel)).filter(|tap| tap.weight != 0.0));
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn backward(pooling: &Pooling, call: &Call) -> Result<()> {
    let Pooling { map, pooled, patches, .. } = *pooling;
    let gradients = channels_last(&pooled);
    let ([images, channels, height, width], [.., rows, columns]) = (map.shape(), pooled.shape());
    let rois = if patches.total(1) > 0 { read_rois(pooling)? } else { Vec::new() };
    let [mut down, mut across] = make_tables(pooling, &rois)?;
    let mut by_image = collected(rois.iter().zip(0..).filter_map(|(r, k)| Some((r.image?, k))))?;
    by_image.sort_unstable();
    let zeros = |length| filled(length, Values::default());
    let mut planes = Planes { sums: zeros(height * width)?, line: zeros(width)? };
    let [patch_rows, patch_columns] = patches.shape.map(|side| side as usize);

    let mut later = &by_image[..];
    for image in 0..images {
        let own;
        (own, later) = later.split_at(later.partition_point(|&(other, _)| other == image));
        for slice in slices(channels, AT_ONCE) {
            for &(_, k) in own {
                down.fill(rois[k].down, list_by_pixel);
                across.fill(rois[k].across, list_by_pixel);
                for band in slices(rows, patch_rows) {
                    for part in slices(columns, patch_columns) {
                        for row in band.clone() {
                            let read = |x| gradients.get_f32s([k, row, x, slice.start]);
                            planes.add_row(down.of(row), &across, part.clone(), read);
                        }
                    }
                }
            }
            for (y, row) in planes.sums.chunks_exact_mut(width).enumerate() {
                for (i, channel) in slice.clone().enumerate() {
                    for (x, sums) in row.iter().enumerate() {
                        // Adding zero drops the sign of a zero, as the kernel does.
                        map.set_f32([image, channel, y, x], sums[i] + 0.0);
                    }
                }
                row.fill(Values::default());
            }
        }
    }
    warn(call, &rois);
    Ok(())
}
