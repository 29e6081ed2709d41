//! Tilings for `kernels/image/resample_narrow.cuh`, which takes filters of up to eight taps. A block
//! stages all the source rows of its job at once, so they must fit its shared memory.

use super::staging::{self, MOST_SLOT_BYTES};
use super::tiling::{Route, Share};
use super::{Filter, Source, Target};
use crate::cuda::kernels::common::{shared_memory::PIECE, warp::LANES};
use crate::cuda::kernels::image::narrow_elements::LANE_ELEMENTS;
use crate::cuda::kernels::image::resample::{ResampleParams, SHARED, Tiling};
use crate::cuda::kernels::image::resample_narrow::*;
use crate::cuda::kernels::image::row_copier::TUNED_WARPS as WARPS;
use crate::cuda::kernels::{self, image};
use crate::error::Result;
use crate::ops::image::pool::Pool;
use crate::tensor::Dtype;

/// Strips are multiples of this. In a narrower one, most of what is staged would go unused.
const STRIP_STEP: usize = 16;

pub struct Kernel {
    pub code: crate::cuda::Kernel<ResampleParams>,
    taps: usize,
    /// The start of a pool, before the source rows.
    table_bytes: usize,
    most_band: usize,
    best_pool: Pool,
}

macro_rules! kernel {
    ($taps:literal, $code:ident, $file:ident) => {
        Kernel {
            code: kernels::$code,
            taps: $taps,
            table_bytes: image::$file::TABLE_BYTES,
            most_band: image::$file::MOST_BAND,
            best_pool: Pool {
                bytes: image::$file::POOL_BYTES,
                blocks: image::$file::RESIDENT_BLOCKS,
            },
        }
    };
}

pub const KERNELS: [Kernel; 4] = [
    kernel!(2, RESAMPLE_TWO_TAPS, resample_two_taps),
    kernel!(4, RESAMPLE_FOUR_TAPS, resample_four_taps),
    kernel!(6, RESAMPLE_SIX_TAPS, resample_six_taps),
    kernel!(8, RESAMPLE_EIGHT_TAPS, resample_eight_taps),
];

/// Takes the widest strip that fits, if a narrow kernel can serve the source.
pub fn plan(source: &Source, target: &Target, share: Share) -> Result<Option<(Route, Tiling)>> {
    let [down, across] = &source.axes;
    // The kernels for fewer taps leave out the long code of that filter.
    let least = if across.filter == Filter::Lanczos { 6 } else { 1 };
    let taps = down.taps_with_outside().max(across.taps_with_outside()).max(least) as usize;
    let Some(index) = KERNELS.iter().position(|kernel| kernel.taps >= taps) else {
        return Ok(None);
    };
    let kernel = &KERNELS[index];
    if down.ratio().max(across.ratio()) > kernel.most_ratio(source.image.dtype()) {
        return Ok(None);
    }
    let most_steps = widest_strip(source, target).unwrap_or(0) / STRIP_STEP;
    // Where a large pool would leave one block in a multiprocessor, the wide kernel has several.
    let pools = kernel.best_pool.choices(share.gpu, kernel.code)?.into_iter();
    Ok(pools.filter(|pool| pool.blocks > 1 || kernel.taps <= 4).find_map(|pool| {
        let mut strips = (1..=most_steps).rev().map(|steps| steps * STRIP_STEP);
        let tiling = strips.find_map(|strip| kernel.tiling(source, strip, pool, share))?;
        Some((Route::Narrow(index), tiling))
    }))
}

/// The most columns that a warp can take, since its lanes keep their sums in registers.
fn widest_strip(source: &Source, target: &Target) -> Option<usize> {
    /// What a warp takes of a row, unless it stores packed bytes.
    const WARP_ELEMENTS: usize = LANES * LANE_ELEMENTS;
    /// A warp adds an offset for the column to one for the channel, in an i32.
    const OFFSET_LIMIT: usize = 1 << 30;
    let (channels, out) = (source.image.shape()[4], &target.out);
    if source.image.dtype() == Dtype::U8 && staging::stores_rows(source, target) {
        match channels {
            1 => return Some(LANES * PIXELS_OF_ONE),
            2 | 3 => return Some(LANES * PIXELS_OF_TWO_OR_THREE),
            4 => return Some(LANES * PIXELS_OF_FOUR),
            _ => {}
        }
    }
    let [_, _, column_stride, channel_stride] = out.strides().map(|s| s.unsigned_abs() as usize);
    let column_offsets = WARP_ELEMENTS.saturating_mul(column_stride);
    let channel_offsets = out.shape()[3].saturating_mul(channel_stride);
    (column_offsets.max(channel_offsets) < OFFSET_LIMIT).then_some(WARP_ELEMENTS / channels)
}

/// When an image shrinks so much that no window reads some rows, those are not staged. Each output
/// row then has a group of slots to itself, whose size this gives.
fn group_slots(Source { axes: [down, _], .. }: &Source) -> Option<usize> {
    let slots = down.most_taps.next_power_of_two();
    (down.ratio() > f64::from(slots)).then_some(slots as usize)
}

impl Kernel {
    /// The more an image shrinks, the fewer output rows a tile has, and the more source rows its
    /// warps sum twice. Beyond this ratio the wide kernel, which sums each once, is faster.
    fn most_ratio(&self, dtype: Dtype) -> f64 {
        match (self.taps, dtype.size()) {
            (8, _) => 2.0,
            (6, 4) => 2.25,
            _ => f64::INFINITY,
        }
    }

    /// A tiling with strips of this width, unless even the shortest band would not fit.
    fn tiling(&self, source: &Source, strip: usize, pool: Pool, share: Share) -> Option<Tiling> {
        let slot_bytes = staging::slot_bytes(source, strip, self.taps);
        let most_band = self.tallest_band(source, slot_bytes, pool);
        if slot_bytes > MOST_SLOT_BYTES || most_band == 0 {
            return None;
        }
        let tiling = Tiling::new(source, strip, WARPS..=most_band, share.wave_jobs(pool.blocks));
        Some(Tiling {
            ratios: source.axes.map(|axis| axis.ratio() as f32),
            pool_bytes: pool.bytes as u32,
            slot_bytes: slot_bytes as u32,
            group_shift: group_slots(source).map_or(SHARED as u32, usize::ilog2),
            ..tiling.with_band(source, tiling.band.next_multiple_of(WARPS as u32))
        })
    }

    /// The most output rows whose source rows fit, or zero. The warps share a band equally, so this
    /// is a multiple of their number.
    fn tallest_band(&self, source: &Source, slot_bytes: usize, pool: Pool) -> usize {
        // The first slot may start part of the way into a piece, and the last may end so.
        let room = pool.bytes - self.table_bytes - 2 * PIECE;
        let (down, group_slots) = (source.down(), group_slots(source));
        let bytes_for = |band: usize| match group_slots {
            Some(slots) => band * staging::run_bytes(slots, slot_bytes),
            None => staging::span(down, band, down.most_taps as usize) * slot_bytes,
        };
        const TALLEST: usize = KERNELS[KERNELS.len() - 1].most_band;
        let bands: [usize; TALLEST / WARPS] = std::array::from_fn(|k| (k + 1) * WARPS);
        WARPS * bands[..self.most_band / WARPS].partition_point(|&band| bytes_for(band) <= room)
    }
}
