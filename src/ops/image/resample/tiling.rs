//! Picks a kernel for a source, and cuts its output into jobs that fit that kernel's shared memory.

use super::{Axis, Filter, Source, Target, direct};
use crate::cuda::kernels::image::resample::{MOST_SOURCES, Tiling};
use crate::ops::image::divisor::Divisor;
use crate::tensor::Dtype;
use std::ops::RangeInclusive;

const PIECE: usize = 16;
/// Of a block of the narrow and wide kernels, which has a thread for each piece of a row.
const WARPS: usize = 4;
const MOST_SLOT_BYTES: usize = WARPS * 32 * PIECE;
/// The narrow and wide kernels take a block for each job.
const MOST_TUNED_JOBS: u64 = i32::MAX as u64 / MOST_SOURCES as u64;

pub enum Plan {
    Direct,
    Tiled(Route, Tiling),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    TwoTaps,
    FourTaps,
    Wide,
    General,
    Long,
}

impl Tiling {
    /// Equal bands within `heights`, whose jobs fill whole waves of `resident` ones.
    fn new(source: &Source, strip: usize, heights: [usize; 2], resident: f64) -> Self {
        let [images, planes, ..] = source.image.shape();
        let (height, strips) = (source.down().to, source.across().to.div_ceil(strip as u32));
        let [least, most] = heights.map(|rows| rows as u32);
        let bands_a_wave = resident / ((images * planes) as f64 * f64::from(strips));
        let fewest = height.div_ceil(most);
        let bands = ((f64::from(fewest) / bands_a_wave).ceil() * bands_a_wave) as u32;
        let band = height.div_ceil(bands.min(height / least).max(fewest));
        let [strips, planes] = [strips as usize, planes].map(Divisor::new);
        Self { strip: strip as u32, strips, planes, ..Self::default() }.with_band(source, band)
    }

    fn with_band(self, source: &Source, band: u32) -> Self {
        Self { band, bands: Divisor::new(source.down().to.div_ceil(band) as usize), ..self }
    }

    pub fn starting_at(self, first_job: u64) -> Self {
        Self { first_job, ..self }
    }

    pub fn jobs(&self, source: &Source) -> u64 {
        let [images, planes, ..] = source.image.shape();
        (images * planes) as u64 * u64::from(self.bands.value) * u64::from(self.strips.value)
    }
}

/// The most pixels from the start of the first of `count` windows to that of the last. It has room
/// for positions that are rounded.
fn spread(axis: &Axis, count: usize) -> usize {
    (((count - 1) as f64 * axis.ratio()) as usize + 2).min(axis.from as usize - 1)
}

/// From one staged row of `strip` windows to the next. It has room for the pieces at a row's ends,
/// and equals the image's pitch modulo a piece.
fn slot_bytes(
    Source { image, axes: [_, across], .. }: &Source,
    strip: usize,
    taps: usize,
) -> usize {
    let pixels = spread(across, strip.min(across.to as usize)) + taps;
    let least = pixels * image.shape()[4] * image.dtype().size() + 2 * (PIECE - 1);
    least + (image.strides()[2] as usize).wrapping_sub(least) % PIECE
}

/// The whole pieces that hold `rows` slots, at any misalignment.
fn run_bytes(rows: usize, slot: usize) -> usize {
    (rows * slot).next_multiple_of(PIECE) + PIECE
}

/// Whether the narrow and wide kernels can read the source's rows and write the target.
fn has_packed_rows(Source { image, .. }: &Source, Target { out, .. }: &Target) -> bool {
    let readable = image.is_packed(2) && image.is_aligned(image.dtype().size(), 0);
    let pitch_fits = u32::try_from(image.strides()[2]).is_ok();
    readable && pitch_fits && out.is_aligned(out.dtype().size(), 0)
}

/// Whether rows of the output are packed, and take the pixels as they are.
fn stores_rows(Source { image, .. }: &Source, Target { out, is_letterbox, .. }: &Target) -> bool {
    let packed_planes = image.shape()[4] == 1 && out.transposed(2, 3).is_packed(1);
    *is_letterbox == 0 && (packed_planes || image.shape()[1] == 1 && out.is_packed(2))
}

/// The most columns that a warp of a narrow kernel takes.
fn widest_narrow_strip(source: &Source, target: &Target) -> Option<usize> {
    const ELEMENTS: usize = 192;
    let (dtype, channels) = (source.image.dtype(), source.image.shape()[4]);
    let out_reach = |axis: usize, count: usize| {
        count.saturating_mul(target.out.strides()[axis].unsigned_abs() as usize)
    };
    match (dtype, channels, stores_rows(source, target)) {
        (Dtype::U8, 1, true) => Some(256),
        (Dtype::U8, 2 | 3, true) => Some(128),
        (Dtype::U8, 4, true) => Some(64),
        // Offsets into a row of the output are i32.
        _ => (out_reach(2, ELEMENTS).max(out_reach(3, target.out.shape()[3])) < 1 << 30)
            .then_some(ELEMENTS / channels),
    }
}

fn narrow(source: &Source, target: &Target, multiprocessors: f64) -> Option<(Route, Tiling)> {
    const MOST_BAND: usize = 128;
    const SHARED: u32 = crate::cuda::kernels::image::resample::SHARED as u32;
    let Source { axes: [down, across], .. } = source;
    let (route, taps, staged_bytes, blocks) =
        match down.taps_with_outside().max(across.taps_with_outside()) {
            _ if across.filter == Filter::Lanczos => return None,
            1..=2 => (Route::TwoTaps, 2, 25 << 10, 7.0),
            3..=4 => (Route::FourTaps, 4, 34 << 10, 5.0),
            _ => return None,
        };
    let widest = widest_narrow_strip(source, target)?;
    // Where windows leave rows out, each output row has a group of slots to itself.
    let group = down.most_taps.next_power_of_two() as usize;
    let group_shift = if down.ratio() > group as f64 { group.ilog2() } else { SHARED };
    // Below 16 columns, most of what is staged would go unused.
    (1..=widest / 16).rev().map(|sixteens| 16 * sixteens).find_map(|strip| {
        let slot = slot_bytes(source, strip, taps);
        let room = staged_bytes - 2 * PIECE;
        let fits = |band: usize| match group_shift {
            SHARED => (spread(down, band) + down.most_taps as usize) * slot <= room,
            _ => band * run_bytes(group, slot) <= room,
        };
        let bands: [usize; MOST_BAND / WARPS] = std::array::from_fn(|k| (k + 1) * WARPS);
        let most_band = WARPS * bands.partition_point(|&band| fits(band));
        if slot > MOST_SLOT_BYTES || most_band == 0 {
            return None;
        }
        let tiling = Tiling::new(source, strip, [WARPS, most_band], multiprocessors * blocks);
        let tiling = tiling.with_band(source, tiling.band.next_multiple_of(WARPS as u32));
        let (slot_bytes, stores_rows) = (slot as u32, stores_rows(source, target).into());
        let ratios = [down, across].map(|axis| axis.ratio() as f32);
        Some((route, Tiling { ratios, slot_bytes, group_shift, stores_rows, ..tiling }))
    })
}

/// The slot size with which the eight columns of four rows that a warp of the wide kernel reads
/// queue least for the banks of shared memory.
fn least_conflicting(source: &Source, slots: RangeInclusive<usize>) -> Option<usize> {
    const BANKS: usize = 32;
    let pixel = source.image.shape()[4] * source.image.dtype().size();
    let ratio = source.across().ratio();
    let columns: [usize; 16] = std::array::from_fn(|k| (k as f64 * ratio) as usize * pixel);
    let longest_queue = |slot: usize, columns: &[usize]| {
        let (mut queues, mut last) = ([0u8; BANKS], usize::MAX);
        for word in (0..4).flat_map(|row| columns.iter().map(move |at| (row * slot + at) / 4)) {
            // Lanes that read the same word are served together.
            queues[word % BANKS] += u8::from(std::mem::replace(&mut last, word) != word);
        }
        queues.into_iter().fold(0, u8::max)
    };
    let cost = |&slot: &usize| columns.chunks(8).map(|warp| longest_queue(slot, warp)).sum::<u8>();
    slots.step_by(PIECE).take(BANKS * 4 / PIECE).min_by_key(cost)
}

fn wide(source: &Source, target: &Target, multiprocessors: f64) -> Option<(Route, Tiling)> {
    const POOL_BYTES: usize = 36 << 10;
    const CHUNK_ROWS: usize = 8;
    const LEAST_BAND: usize = 8;
    /// Source rows: enough to share a job's set-up, and few enough to balance the load.
    const JOB_ROWS: f64 = 160.0;
    let Source { image, axes: [down, across], .. } = source;
    let channels = image.shape()[4];
    // Every source row is summed, so most of them should count.
    if channels > 4 || down.ratio() > 2.0 * f64::from(down.most_taps) {
        return None;
    }
    let (taps_across, taps_down) =
        (across.most_taps.next_multiple_of(4) as usize, down.most_taps as usize);
    let ring_rows = (taps_down - 1).next_multiple_of(CHUNK_ROWS) + CHUNK_ROWS;
    let bytes_a_row = 8 + 4 * taps_down;
    [128, 96, 64, 32, 24, 16, 8].into_iter().find_map(|strip: usize| {
        let slot = slot_bytes(source, strip, taps_across);
        let ring = ring_rows * (strip * channels + 4) * 4;
        let fixed = 2 * run_bytes(CHUNK_ROWS, slot) + strip * (8 + 4 * taps_across) + ring;
        let least_band = LEAST_BAND * (1 + strip / 32);
        let spare = POOL_BYTES.checked_sub(fixed + least_band * bytes_a_row)?;
        let most_slot = MOST_SLOT_BYTES.min(slot + spare / (2 * CHUNK_ROWS));
        let widened = least_conflicting(source, slot..=most_slot)?;
        let most_band = least_band + (spare - 2 * CHUNK_ROWS * (widened - slot)) / bytes_a_row;
        let slot = widened;
        let heights = [
            LEAST_BAND / 2,
            most_band.min(((JOB_ROWS / down.ratio()) as usize).clamp(2 * LEAST_BAND, 256)),
        ];
        let tiling = Tiling::new(source, strip, heights, multiprocessors * 6.0);
        let (slot_bytes, ring_rows, stores_rows) =
            (slot as u32, ring_rows as u32, stores_rows(source, target).into());
        Some((Route::Wide, Tiling { slot_bytes, ring_rows, stores_rows, ..tiling }))
    })
}

fn general(source: &Source, multiprocessors: f64) -> Tiling {
    // A job should be large enough to share its set-up, which long windows see to themselves.
    let (elements, least_band) = if source.across().most_taps < 16 { (512, 8) } else { (32, 1) };
    let strip = (elements / source.image.shape()[4]).clamp(1, 32);
    Tiling::new(source, strip, [least_band, 32], multiprocessors * 3.0)
}

/// `multiprocessors` is the source's share of the device.
pub fn plan(source: &Source, target: &Target, multiprocessors: f64) -> Plan {
    if source.is_long() {
        return Plan::Tiled(Route::Long, Tiling::new(source, 1, [1, 64], multiprocessors * 9.0));
    }
    let may_go_direct = direct::can_serve(source, target);
    if may_go_direct && direct::beats_staging(source, multiprocessors) {
        return Plan::Direct;
    }
    let tuned = has_packed_rows(source, target)
        .then(|| {
            narrow(source, target, multiprocessors)
                .or_else(|| wide(source, target, multiprocessors))
        })
        .flatten()
        .filter(|(_, tiling)| tiling.jobs(source) <= MOST_TUNED_JOBS);
    match tuned {
        Some((route, tiling)) => Plan::Tiled(route, tiling),
        None if may_go_direct => Plan::Direct,
        None => Plan::Tiled(Route::General, general(source, multiprocessors)),
    }
}
