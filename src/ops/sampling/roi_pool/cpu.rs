//! `roi_pool` and its gradients on the CPU, summed in the kernels' order.

use super::bins::{AxisSample, Bin, Image};
use super::{ARGMAX_RULE, Backward, BinRule, Pooling, Sampling, image_rule};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sampling::crews::LANE_CHANNELS;
use crate::cuda::kernels::sampling::roi_bins::{RoiBins, WARP_CHANNELS};
use crate::error::Result;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::precision::Precision;
use crate::ops::sampling::pixels::{Pixels, add_weighted};
use crate::ops::threads::{Tasks, even_parts};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;
use std::ops::Range;

impl Pooling {
    /// Each RoI's image and number, in that order.
    fn rois_by_image<R: Precision>(&self, call: &Call) -> Result<Vec<(Image, usize)>> {
        let (p, rois) =
            (&self.locating, if self.count() == 0 { 0 } else { self.locating.boxes.shape()[0] });
        let mut rois = collected((0..rois).map(|roi| (Image::of::<R>(p, roi), roi)))?;
        let named = rois.iter().map(|&(image, roi)| (image, roi, p.boxes.get_f64([roi, 0])));
        let stray = named
            .into_iter()
            .find(|&(image, _, value)| image == Image::Unknown && value.is_finite());
        call.check_range(image_rule(self.operator), stray.map(|(_, roi, value)| (roi, value)))?;
        call.sort(&mut rois)?;
        Ok(rois)
    }

    /// The row and column of each bin of an RoI, and the bin unless it is lost. Padding is empty.
    fn bins_of<R: Precision>(
        &self,
        (image, roi): (Image, usize),
        call: &Call,
    ) -> impl Iterator<Item = (usize, usize, Option<Bin<R>>)> {
        let [columns, rows] = self.locating.roi_bins.shape.map(|count| count as usize);
        (0..rows * columns).map(move |index| {
            let (row, column) = (index / columns, index % columns);
            if image == Image::Padding {
                return (row, column, Some(Bin { divisor: R::ONE, ..Bin::default() }));
            }
            let bin = Bin::locate(&self.locating, roi, [column, row]);
            call.warn_if(bin.is_none(), INB_WARN_NOT_FINITE);
            (row, column, bin.filter(|_| image != Image::Unknown))
        })
    }
}

/// Turns to an RoI's image, unless the previous RoI had it.
fn follow<R: Precision>(pixels: &mut Pixels<R>, current: &mut Image, image: Image) {
    if let (Image::Number(number), true) = (image, image != *current) {
        pixels.turn_to(number);
    }
    *current = image;
}

fn channels_of<R>(bin: &Bin<R>, count: usize) -> Range<usize> {
    bin.group * count..(bin.group + 1) * count
}

/// Readies a sample's rows, and gives each corner's y, x and share.
#[inline(always)]
fn corners<R: Precision>(
    pixels: &mut Pixels<R>,
    [x, y]: [AxisSample<R>; 2],
) -> [(usize, usize, R); 4] {
    pixels.prepare(y.pixels[0]..y.pixels[1] + 1);
    [0, 1, 2, 3].map(|k| (y.pixels[k / 2], x.pixels[k % 2], y.share(k / 2) * x.share(k % 2)))
}

struct Reduction<R> {
    values: Vec<R>,
    numbers: Vec<i32>,
}

impl<R: Precision> Reduction<R> {
    #[inline(always)]
    fn add(&mut self, bins: &RoiBins, values: &[R], number: i32) {
        if !bins.takes_max {
            return self
                .values
                .iter_mut()
                .zip(values)
                .for_each(|(sum, &value)| *sum = *sum + value);
        }
        for ((best, at), &value) in self.values.iter_mut().zip(&mut self.numbers).zip(values) {
            let wins = (value > *best) | (!bins.has_quirks & value.is_nan() & !best.is_nan());
            (*best, *at) = if wins { (value, number) } else { (*best, *at) };
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn reduce<R: Precision>(
    bins: &RoiBins,
    bin: &Bin<R>,
    pixels: &mut Pixels<R>,
    sample: &mut [R],
    reduction: &mut Reduction<R>,
) {
    let channels = channels_of(bin, sample.len());
    if bins.rule.gives_windows() {
        pixels.prepare(bin.on_map[1].clone());
        for y in bin.on_map[1].clone() {
            for x in bin.on_map[0].clone() {
                reduction.add(
                    bins,
                    &pixels.at(y, x)[channels.clone()],
                    (y * bins.map[0] as usize + x) as i32,
                );
            }
        }
        return;
    }
    for (number, at) in bin.samples(bins) {
        sample.fill(R::ZERO);
        for (y, x, share) in at.map(|at| corners(pixels, at)).into_iter().flatten() {
            add_weighted(sample, share, &pixels.at(y, x)[channels.clone()]);
        }
        reduction.add(bins, sample, if at.is_some() { number } else { -1 });
    }
}

/// The channels that one thread takes through every RoI, and its scratch.
struct Share<R> {
    channels: Range<usize>,
    pixels: Pixels<R>,
    sample: Vec<R>,
    reduction: Reduction<R>,
}

impl<R: Precision> Share<R> {
    /// `open` is one of the constructors of `Pixels`.
    fn of_each_thread(
        pooling: &Pooling,
        planes: View<5>,
        open: fn(View<5>) -> Result<Pixels<R>>,
        call: &Call,
    ) -> Result<Vec<Self>> {
        // Each thread locates all bins, which fewer channels would not repay.
        const LEAST_CHANNELS: usize = 16;
        let [images, groups, channels, height, width] = planes.shape();
        let steps = (4 * pooling.count()).saturating_add(images * groups * height * width);
        let threads =
            call.threads_for(Tasks::new(channels / LEAST_CHANNELS, &[LEAST_CHANNELS, steps]));
        let mut shares = reserved(threads)?;
        for channels in even_parts(channels, threads) {
            let (pixels, count) = (open(planes.narrowed(2, channels.clone()))?, channels.len());
            let reduction =
                Reduction { values: filled(count, R::ZERO)?, numbers: filled(count, -1)? };
            shares.push(Self { channels, pixels, sample: filled(count, R::ZERO)?, reduction });
        }
        Ok(shares)
    }
}

pub fn pool<R: Precision>(job: &Sampling, results: [View<4>; 2], call: &Call) -> Result<()> {
    let mut shares = Share::<R>::of_each_thread(&job.pooling, job.planes, Pixels::to_read, call)?;
    let rois = job.pooling.rois_by_image::<R>(call)?;
    call.in_parallel(&mut shares, |share| pool_share(job, &rois, results, share, call))
}

fn pool_share<R: Precision>(
    job: &Sampling,
    rois: &[(Image, usize)],
    results: [View<4>; 2],
    share: &mut Share<R>,
    call: &Call,
) -> Result<()> {
    let (bins, Share { channels, pixels, sample, reduction }) =
        (&job.pooling.locating.roi_bins, share);
    let [out, argmax] = results.map(|it| it.narrowed_if_present(1, channels.clone()));
    let least = R::from(if bins.has_quirks { f32::MIN } else { f32::NEG_INFINITY });
    let mut current = Image::Unknown;
    for &own @ (image, roi) in rois {
        follow(pixels, &mut current, image);
        for (row, column, bin) in job.pooling.bins_of::<R>(own, call) {
            call.check_stop()?;
            let start = match &bin {
                None => f32::NAN.into(),
                Some(_) if !bins.takes_max || image == Image::Padding => R::ZERO,
                // Upstream leaves its starting value in a bin that has no samples.
                Some(bin)
                    if bins.has_quirks
                        && !bins.rule.gives_windows()
                        && bin.samples.contains(&0) =>
                {
                    least
                }
                Some(bin) if bin.is_empty() => R::ZERO,
                Some(_) => least,
            };
            reduction.values.fill(start);
            reduction.numbers.fill(-1);
            let bin = bin.filter(|bin| !bin.is_empty());
            bin.iter().for_each(|bin| reduce(bins, bin, pixels, sample, reduction));
            let divisor = bin.filter(|_| !bins.takes_max).map(|bin| bin.divisor);
            for (channel, (&value, &number)) in
                reduction.values.iter().zip(&reduction.numbers).enumerate()
            {
                divisor
                    .map_or(value, |divisor| value / divisor)
                    .write(&out, [roi, channel, row, column]);
                argmax.set_integer([roi, channel, row, column], number.into());
            }
        }
    }
    Ok(())
}

/// As in `kernels/sampling/roi_move.cu`.
fn line_weights<R: Precision>(
    bins: &RoiBins,
    along: AxisSample<R>,
    other: AxisSample<R>,
) -> [R; 2] {
    if bins.has_quirks && bins.rule != BinRule::Rfcn {
        let [low, high] = other.pixels.map(R::of_index);
        return [high - other.position, other.position - low];
    }
    let moves = if bins.rule == BinRule::Rfcn {
        along.fraction != R::ZERO
    } else {
        along.position >= R::ZERO
    };
    [0, 1].map(|step| if moves { other.share(step) } else { R::ZERO })
}

/// Each of a warp's lanes has sums of its own, which a tree then adds.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn slopes<R: Precision>(
    bins: &RoiBins,
    bin: &Bin<R>,
    pixels: &mut Pixels<R>,
    gradient: &[R],
) -> [R; 2] {
    let mut lanes = [[R::ZERO; 2]; LANES];
    for (first, chunk) in
        channels_of(bin, gradient.len()).step_by(WARP_CHANNELS).zip(gradient.chunks(WARP_CHANNELS))
    {
        for at @ [x, y] in bin.samples(bins).filter_map(|(_, at)| at) {
            let (across, down) = (line_weights(bins, x, y), line_weights(bins, y, x));
            let values = corners(pixels, at).map(|(y, x, _)| &pixels.at(y, x)[first..]);
            for (lane, (sums, terms)) in
                lanes.iter_mut().zip(chunk.chunks(LANE_CHANNELS)).enumerate()
            {
                let [a, b, c, d] = values.map(|values| {
                    let pairs = terms.iter().zip(&values[lane * LANE_CHANNELS..]);
                    pairs.fold(R::ZERO, |sum, (term, &value)| term.mul_add(value, sum))
                });
                sums[0] = sums[0] + (across[0] * (b - a) + across[1] * (d - c));
                sums[1] = sums[1] + (down[0] * (c - a) + down[1] * (d - b));
            }
        }
    }
    for step in (0..LANES.ilog2()).rev().map(|bit| 1 << bit) {
        (0..step)
            .for_each(|i| lanes[i] = [0, 1].map(|axis| lanes[i][axis] + lanes[i + step][axis]));
    }
    lanes[0]
}

pub fn move_bins<R: Precision>(job: &Sampling, out: View<4>, call: &Call) -> Result<()> {
    let (bins, mut current) = (&job.pooling.locating.roi_bins, Image::Unknown);
    let (mut pixels, mut gradient) =
        (Pixels::to_read(job.planes)?, filled(job.grad_out.shape()[1], R::ZERO)?);
    for own @ (image, roi) in job.pooling.rois_by_image::<R>(call)? {
        follow(&mut pixels, &mut current, image);
        for (row, column, bin) in job.pooling.bins_of::<R>(own, call) {
            call.check_stop()?;
            for (channel, term) in gradient.iter_mut().enumerate() {
                *term = R::read(&job.grad_out, [roi, channel, row, column]);
            }
            let found = bin.map_or([f32::NAN.into(); 2], |bin| {
                let slopes = slopes(bins, &bin, &mut pixels, &gradient);
                [0, 1].map(|axis| slopes[axis] * bin.reach[axis] / bin.divisor)
            });
            (0..2).for_each(|axis| found[axis].write(&out, [roi, axis, row, column]));
        }
    }
    Ok(())
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn spread<R: Precision>(
    bins: &RoiBins,
    bin: &Bin<R>,
    pixels: &mut Pixels<R>,
    terms: &Reduction<R>,
) {
    let (channels, width) = (channels_of(bin, terms.values.len()), bins.map[0] as usize);
    let share = if bins.takes_max { R::ONE } else { R::ONE / bin.divisor };
    if bins.rule.gives_windows() {
        pixels.prepare(bin.on_map[1].clone());
        for ((channel, &term), &number) in channels.clone().zip(&terms.values).zip(&terms.numbers) {
            let Ok(pixel) = usize::try_from(number) else { continue };
            let sum = &mut pixels.at_mut(pixel / width, pixel % width)[channel];
            *sum = *sum + term;
        }
        for y in bin.on_map[1].clone().filter(|_| !bins.takes_max) {
            for x in bin.on_map[0].clone() {
                add_weighted(&mut pixels.at_mut(y, x)[channels.clone()], share, &terms.values);
            }
        }
        return;
    }
    for (number, at) in bin.samples(bins) {
        let Some(at) = at else { continue };
        // At the far edges, two corners are one pixel.
        let repeats = |k: usize| {
            (0..2).any(|axis| k >> axis & 1 == 1 && at[axis].pixels[0] == at[axis].pixels[1])
        };
        for (_, (y, x, own)) in
            corners(pixels, at).into_iter().enumerate().filter(|&(k, _)| !repeats(k))
        {
            let sums = pixels.at_mut(y, x)[channels.clone()].iter_mut();
            for ((sum, &term), &chosen) in sums.zip(&terms.values).zip(&terms.numbers) {
                let counts = !bins.takes_max | (chosen == number);
                *sum = if counts { (own * share).mul_add(term, *sum) } else { *sum };
            }
        }
    }
}

impl Backward {
    /// Whether each RoI is lost. It is the last step before anything is written.
    fn find_lost<R: Precision>(&self, rois: &[(Image, usize)], call: &Call) -> Result<Vec<bool>> {
        let (p, mut stray) = (&self.pooling.locating, None);
        let is_lost = collected(rois.iter().map(|&own @ (image, roi)| {
            let bins = self.pooling.bins_of::<R>(own, call).filter(|_| image != Image::Padding);
            bins.fold(false, |is_lost, (row, column, bin)| {
                let Some(bin) = bin else { return true };
                let mut numbers =
                    (0..p.argmax.shape()[1]).map(|c| p.argmax.get::<i32>([roi, c, row, column]));
                let found = numbers.find(|&number| !bin.has_sample(&p.roi_bins, number));
                stray = stray.or(found.map(|number| (roi, number)));
                is_lost || found.is_some()
            })
        }))?;
        call.check_range(ARGMAX_RULE, stray).map(|_| is_lost)
    }
}

pub fn unpool<R: Precision>(job: &Backward, planes: View<5>, call: &Call) -> Result<()> {
    let mut shares = Share::<R>::of_each_thread(&job.pooling, planes, Pixels::to_write, call)?;
    let rois = job.pooling.rois_by_image::<R>(call)?;
    let (is_lost, images) = (job.find_lost::<R>(&rois, call)?, planes.shape()[0]);
    call.in_parallel(&mut shares, |share| unpool_share(job, images, &rois, &is_lost, share, call))
}

fn unpool_share<R: Precision>(
    job: &Backward,
    images: usize,
    rois: &[(Image, usize)],
    is_lost: &[bool],
    share: &mut Share<R>,
    call: &Call,
) -> Result<()> {
    let (p, Share { channels, pixels, reduction: terms, .. }) = (&job.pooling.locating, share);
    let [grad_out, argmax] =
        [job.grad_out.view::<4>(), p.argmax].map(|it| it.narrowed_if_present(1, channels.clone()));
    let all_are_lost = rois.last().is_some_and(|&(image, _)| image == Image::Unknown);
    for image in 0..images {
        let first_of = |image| rois.partition_point(|&(other, _)| other < Image::Number(image));
        let own = first_of(image)..first_of(image + 1);
        pixels.turn_to(image);
        if all_are_lost || is_lost[own.clone()].contains(&true) {
            pixels.store(f32::NAN.into());
            continue;
        }
        for &own @ (_, roi) in &rois[own] {
            for (row, column, bin) in job.pooling.bins_of::<R>(own, call) {
                call.check_stop()?;
                let Some(bin) = bin.filter(|bin| !bin.is_empty()) else { continue };
                for (channel, (term, number)) in
                    terms.values.iter_mut().zip(&mut terms.numbers).enumerate()
                {
                    *term = R::read(&grad_out, [roi, channel, row, column]);
                    if argmax.is_present() {
                        *number = argmax.get([roi, channel, row, column]);
                    }
                }
                spread(&p.roi_bins, &bin, pixels, terms);
            }
        }
        pixels.store(R::ZERO);
    }
    Ok(())
}
