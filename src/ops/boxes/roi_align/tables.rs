//! What the CPU paths work out before they sum: the RoIs, their taps, and those of each image.

use super::Pooling;
use super::bins::{Bin, Extent, Place, Roi, Tap};
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::precision::Precision;
use std::ops::Range;

/// The taps of every bin along one axis of an RoI.
pub struct TapTable<R> {
    taps: Vec<Tap<R>>,
    bins: Vec<Range<usize>>,
    size: usize,
}

impl<R: Precision> TapTable<R> {
    fn new(bins: usize, size: usize, room: usize) -> Result<Self> {
        Ok(Self { taps: reserved(room)?, bins: filled(bins, 0..0)?, size })
    }

    pub fn fill(&mut self, extent: Extent<R>, list: impl Fn(Bin<R>, &mut Vec<Tap<R>>)) {
        self.taps.clear();
        let bins = self.bins.len();
        for (index, range) in self.bins.iter_mut().enumerate() {
            let start = self.taps.len();
            list(extent.bin(index, bins, self.size), &mut self.taps);
            *range = start..self.taps.len();
        }
    }

    pub fn of(&self, bin: usize) -> &[Tap<R>] {
        &self.taps[self.bins[bin].clone()]
    }
}

pub fn list_by_sample<R: Precision>(bin: Bin<R>, taps: &mut Vec<Tap<R>>) {
    taps.extend(bin.taps());
}

pub fn list_by_pixel<R: Precision>(bin: Bin<R>, taps: &mut Vec<Tap<R>>) {
    taps.extend(
        bin.pixels.clone().map(|pixel| bin.tap_at(pixel)).filter(|tap| tap.weight != R::ZERO),
    );
}

pub fn read_rois<R: Precision>(pooling: &Pooling) -> Result<Vec<Roi<R>>> {
    collected((0..pooling.boxes.shape()[0]).map(|k| Roi::read(pooling, k)))
}

/// The most taps that the bins of one RoI have, down and across.
pub fn most_taps<R: Precision>(pooling: &Pooling, rois: &[Roi<R>]) -> [usize; 2] {
    let ([.., height, width], [.., rows, columns]) = (pooling.map.shape(), pooling.pooled.shape());
    let room = |bins: usize, size: usize, extent: fn(&Roi<R>) -> Extent<R>| {
        let reach = |roi| (0..bins).map(|i| extent(roi).bin(i, bins, size).pixels.len()).sum();
        rois.iter().filter(|roi| roi.image().is_some()).map(reach).max().unwrap_or(0)
    };
    [room(rows, height, |it| it.down), room(columns, width, |it| it.across)]
}

pub fn make_tables<R: Precision>(
    pooling: &Pooling,
    [down, across]: [usize; 2],
) -> Result<[TapTable<R>; 2]> {
    let ([.., height, width], [.., rows, columns]) = (pooling.map.shape(), pooling.pooled.shape());
    Ok([TapTable::new(rows, height, down)?, TapTable::new(columns, width, across)?])
}

/// The last step before anything is written.
pub fn report<R>(call: &Call, rule: RangeRule, rois: &[Roi<R>]) -> Result<()> {
    call.check_range(rule, (0..).zip(rois).find_map(|(k, roi)| Some((k, roi.stray_image?))))?;
    let warnings = rois.iter().fold(0, |all, roi| all | roi.warnings);
    call.warn_if(warnings != 0, warnings);
    Ok(())
}

/// The RoIs whose gradients go to each image.
pub struct ByImage {
    /// An image and an RoI, ascending.
    pairs: Vec<(usize, usize)>,
    /// Those on which an RoI has no place, ascending.
    lost: Vec<usize>,
    all_are_lost: bool,
}

impl ByImage {
    pub fn new<R: Precision>(rois: &[Roi<R>], call: &Call) -> Result<Self> {
        let lost_on = |roi: &Roi<R>| match roi.place {
            Place::SomewhereOn(image) => Some(image),
            _ => None,
        };
        let mut pairs =
            collected(rois.iter().zip(0..).filter_map(|(it, k)| Some((it.image()?, k))))?;
        let mut lost = collected(rois.iter().filter_map(lost_on))?;
        call.sort(&mut pairs)?;
        call.sort(&mut lost)?;
        Ok(Self { pairs, lost, all_are_lost: rois.iter().any(|roi| roi.place == Place::Unknown) })
    }

    /// Their numbers, ascending, or `None` if the image's gradient is NaN.
    pub fn on(&self, image: usize) -> Option<impl Iterator<Item = usize>> {
        let start_of = |image| self.pairs.partition_point(|&(other, _)| other < image);
        let own = self.pairs[start_of(image)..start_of(image + 1)].iter().map(|&(_, k)| k);
        (!self.all_are_lost && self.lost.binary_search(&image).is_err()).then_some(own)
    }
}
