//! Tilings for `kernels/image/resample_wide.cu`, whose first comment defines a chunk and the ring.
//! A job's tables, which `wide_tables.cuh` lays out, must fit the block's pool of shared memory.

use super::Source;
use super::staging::{self, MOST_SLOT_BYTES};
use super::tiling::Share;
use crate::cuda::kernels::RESAMPLE_WIDE;
use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::image::resample::Tiling;
use crate::cuda::kernels::image::wide_across::{WARP_COLUMNS, WARP_ROWS};
use crate::cuda::kernels::image::wide_tables::*;
use crate::error::Result;
use crate::ops::image::pool::Pool;

/// The kernel has a loop over bytes for each number of channels up to this.
const MOST_CHANNELS: usize = 4;

/// The widths to try. A block sums 32 columns at once, so narrower strips leave warps idle.
const STRIPS: [usize; 7] = [128, 96, 64, 32, 24, 16, 8];
/// Bands may be made this short to give every multiprocessor a job.
const LEAST_BAND: usize = 4;

/// Takes the widest strip that fits, if the wide kernel can serve the source.
pub fn tiling(source: &Source, share: Share) -> Result<Option<Tiling>> {
    let Source { image, axes: [down, _], .. } = source;
    // The kernel sums every source row across, even those that are in no window.
    let skips_most_rows = down.ratio() > 2.0 * f64::from(down.most_taps);
    if image.shape()[4] > MOST_CHANNELS || skips_most_rows {
        return Ok(None);
    }
    let best = Pool { bytes: POOL_BYTES, blocks: RESIDENT_BLOCKS };
    Ok(best.choices(share.gpu, RESAMPLE_WIDE)?.into_iter().find_map(|pool| {
        STRIPS.into_iter().find_map(|strip| tiling_with_strip(source, strip, pool, share))
    }))
}

/// Shares out the pool. What the strip and a band of some height need comes first. Slots may then
/// grow to avoid bank conflicts, and the remainder allows a taller band.
fn tiling_with_strip(source: &Source, strip: usize, pool: Pool, share: Share) -> Option<Tiling> {
    const STAGED_SLOTS: usize = STAGED_CHUNKS * CHUNK_ROWS;
    let taps_across = (source.across().most_taps as usize).next_multiple_of(GROUP_TAPS);
    let taps_down = source.down().most_taps as usize;
    // The ring holds the latest chunk, and whole chunks for a window that ends in its first row.
    let ring_rows = CHUNK_ROWS + (taps_down - 1).next_multiple_of(CHUNK_ROWS);
    let least_slot = staging::slot_bytes(source, strip, taps_across);
    // Neighbouring bands sum some of the same source rows, so a wide strip is only worth having if
    // it leaves room for a tall band.
    let reserved_band = 8 * (1 + strip / 32);

    let needed = STAGED_CHUNKS * staging::run_bytes(CHUNK_ROWS, least_slot)
        + ring_rows * (strip * source.image.shape()[4] + RING_PADDING) * size_of::<f32>()
        + strip * table_entry_bytes(taps_across)
        + reserved_band * table_entry_bytes(taps_down);
    let spare = pool.bytes.checked_sub(needed)?;

    let most_slot = MOST_SLOT_BYTES.min(least_slot + spare / STAGED_SLOTS);
    let slot_bytes = least_conflicting_slot(source, least_slot, most_slot)?;
    let spare = spare - STAGED_SLOTS * (slot_bytes - least_slot);

    let most_band =
        preferred_band(source).min(reserved_band + spare / table_entry_bytes(taps_down));
    Some(Tiling {
        pool_bytes: pool.bytes as u32,
        slot_bytes: slot_bytes as u32,
        ring_rows: ring_rows as u32,
        ..Tiling::new(source, strip, LEAST_BAND..=most_band, share.wave_jobs(pool.blocks))
    })
}

/// The bytes for one output row or column: its window's start and length, and its weights.
fn table_entry_bytes(taps: usize) -> usize {
    2 * size_of::<u32>() + taps * size_of::<f32>()
}

/// A band tall enough to repay finding the job's weights, and short enough to balance the load.
fn preferred_band(source: &Source) -> usize {
    const SOURCE_ROWS: f64 = 200.0;
    ((SOURCE_ROWS / source.down().ratio()) as usize).clamp(16, 256)
}

/// Shared memory has this many banks. Consecutive words are in consecutive banks, and each bank
/// serves one word at a time.
const BANKS: usize = 32;
const WORD_BYTES: usize = 4;

/// The slot size from `least` to `most` with which a block's first two warps wait least for banks.
/// Sizes go up by whole pieces, which keeps the rows' alignment.
fn least_conflicting_slot(source: &Source, least: usize, most: usize) -> Option<usize> {
    /// Slots that are larger by a word in every bank conflict in the same way.
    const DISTINCT_SIZES: usize = BANKS * WORD_BYTES / PIECE;
    let (ratio, pixel_bytes) = (source.across().ratio(), staging::pixel_bytes(source));
    let window_offsets: [usize; 2 * WARP_COLUMNS] =
        std::array::from_fn(|column| (column as f64 * ratio) as usize * pixel_bytes);
    (least..=most).step_by(PIECE).take(DISTINCT_SIZES).min_by_key(|&slot_bytes| {
        let warps = window_offsets.chunks(WARP_COLUMNS);
        warps.map(|offsets| busiest_bank(slot_bytes, offsets)).sum::<u8>()
    })
}

/// The most words that one bank must serve when a warp reads at these offsets in each of its rows.
fn busiest_bank(slot_bytes: usize, offsets: &[usize]) -> u8 {
    let mut words_of_bank = [0u8; BANKS];
    let mut previous_word = usize::MAX;
    for row in 0..WARP_ROWS {
        for offset in offsets {
            let word = (row * slot_bytes + offset) / WORD_BYTES;
            // Lanes that read the same word are served together.
            words_of_bank[word % BANKS] += u8::from(word != previous_word);
            previous_word = word;
        }
    }
    words_of_bank.into_iter().fold(0, u8::max)
}
