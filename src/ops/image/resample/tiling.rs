//! Picks a kernel for a source, and cuts its output into jobs that fit that kernel's shared memory.

use super::{Axis, Filter, Source, Target};
use crate::tensor::Dtype;

const PIECE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    TwoTaps,
    FourTaps,
    Wide,
    General,
    Long,
}

/// Laid out as `Tiling` in `kernels/image/resample.cuh`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Tiling {
    first_job: u64,
    band: u32,
    strip: u32,
    bands: u32,
    strips: u32,
    slot_bytes: u32,
    ring_rows: u32,
    stores_rows: u32,
}

impl Tiling {
    /// Equal bands within `heights`, whose jobs fill whole waves of `resident` ones.
    fn new(source: &Source, strip: usize, heights: [usize; 2], resident: f64) -> Self {
        let [images, planes, ..] = source.image.shape();
        let (height, strips) = (source.down.to, source.across.to.div_ceil(strip as u32));
        let [least, most] = heights.map(|rows| rows as u32);
        let bands_a_wave = resident / ((images * planes) as f64 * f64::from(strips));
        let fewest = height.div_ceil(most);
        let bands = ((f64::from(fewest) / bands_a_wave).ceil() * bands_a_wave) as u32;
        let band = height.div_ceil(bands.min(height / least).max(fewest));
        Self { band, strip: strip as u32, bands: height.div_ceil(band), strips, ..Self::default() }
    }

    pub fn starting_at(self, first_job: u64) -> Self {
        Self { first_job, ..self }
    }

    pub fn jobs_a_plane(&self) -> u64 {
        u64::from(self.bands) * u64::from(self.strips)
    }
}

/// The bytes of a slot for `columns` windows of `taps`. It has room for a row's misalignment, for
/// positions that are rounded, and for words that are read past a window.
fn slot_bytes(across: &Axis, columns: usize, taps: usize, pixel_bytes: usize) -> usize {
    let last_window =
        (((columns - 1) as f64 * across.ratio()) as usize + 3).min(across.from as usize);
    (last_window + taps) * pixel_bytes + PIECE + 8
}

/// The bytes of a pixel, if the tuned kernels can read the source's rows and write the target.
fn packed_pixel_bytes(Source { image, .. }: &Source, Target { out, .. }: &Target) -> Option<usize> {
    let (size, channels) = (image.dtype().size(), image.shape()[4]);
    let readable = image.is_packed(2) && image.is_aligned(size, 0);
    let pitch_fits = u32::try_from(image.strides()[2]).is_ok();
    (readable && pitch_fits && out.is_aligned(out.dtype().size(), 0)).then_some(size * channels)
}

/// Whether rows of the output are packed, and take the pixels as they are.
fn stores_rows(Source { image, .. }: &Source, Target { out, is_letterbox, .. }: &Target) -> bool {
    let packed_planes = image.shape()[4] == 1 && out.transposed(2, 3).is_packed(1);
    *is_letterbox == 0 && (packed_planes || image.shape()[1] == 1 && out.is_packed(2))
}

fn narrow(source: &Source, target: &Target, multiprocessors: f64) -> Option<(Route, Tiling)> {
    const SLOT_BYTES: usize = 1280;
    const MOST_BAND: usize = 128;
    const MOST_STEPS: usize = 159;
    let Source { image, down, across, .. } = source;
    let (route, taps, blocks) = match down.taps_with_outside().max(across.taps_with_outside()) {
        _ if across.filter == Filter::Lanczos => return None,
        1..=2 => (Route::TwoTaps, 2, 20),
        3..=4 => (Route::FourTaps, 4, 16),
        _ => return None,
    };
    let (pixel_bytes, stores_rows) =
        (packed_pixel_bytes(source, target)?, stores_rows(source, target));
    let widest = match (image.dtype(), image.shape()[4], stores_rows) {
        (Dtype::U8, 1, _) => 256,
        (Dtype::U8, 2, true) | (Dtype::U8, 3, _) => 128,
        (Dtype::U8, 4, true) | (Dtype::F32, 1, true) => 96,
        (Dtype::F32, 3, true) => 32,
        _ => return None,
    };
    // Below 16 columns, most of what is staged would go unused.
    let fits = |&strip: &usize| slot_bytes(across, strip, taps, pixel_bytes) <= SLOT_BYTES;
    let strip = (16..=widest).rev().step_by(16).find(fits)?;
    let steps_a_row = down.ratio().min(taps as f64);
    let most_band = (((MOST_STEPS - taps - 3) as f64 / steps_a_row) as usize).min(MOST_BAND);
    // Where memory is the bound, many short jobs use it best. Otherwise long ones share their set-up.
    let best_band = match (image.dtype(), route) {
        (Dtype::F32, _) => (12.0 / down.ratio()).max(8.0) as usize,
        (_, Route::TwoTaps) if stores_rows && down.ratio() > 1.2 => 20,
        _ => MOST_BAND,
    };
    let heights = [4, most_band.min(best_band)];
    let tiling = Tiling::new(source, strip, heights, multiprocessors * blocks as f64);
    Some((route, Tiling { stores_rows: stores_rows.into(), ..tiling }))
}

fn wide(source: &Source, target: &Target, multiprocessors: f64) -> Option<(Route, Tiling)> {
    const POOL_BYTES: usize = 36 << 10;
    const CHUNK_ROWS: usize = 8;
    const LEAST_BAND: usize = 8;
    /// Source rows: enough to share a job's set-up, and few enough to balance the load.
    const JOB_ROWS: f64 = 160.0;
    let Source { image, down, across, .. } = source;
    let (pixel_bytes, channels) = (packed_pixel_bytes(source, target)?, image.shape()[4]);
    // Every source row is summed, so most of them should count.
    if channels > 4 || image.dtype() == Dtype::I32 || down.ratio() > 2.0 * f64::from(down.most_taps)
    {
        return None;
    }
    let (taps_across, taps_down) =
        (across.most_taps.next_multiple_of(4) as usize, down.most_taps as usize);
    let ring_rows = (taps_down - 1).next_multiple_of(CHUNK_ROWS) + CHUNK_ROWS;
    let bytes_a_row = 8 + 4 * taps_down;
    [128, 96, 64, 32, 24, 16, 8].into_iter().find_map(|strip: usize| {
        // The four rows that a warp reads at once start eight banks apart.
        let slot =
            (slot_bytes(across, strip, taps_across, pixel_bytes) - 1).next_multiple_of(64) + 32;
        let ring = ring_rows * (strip * channels + 4) * 4;
        let fixed = 2 * CHUNK_ROWS * slot + strip * (8 + 4 * taps_across) + ring;
        let most_band = POOL_BYTES.checked_sub(fixed)? / bytes_a_row;
        (most_band >= LEAST_BAND * (1 + strip / 32)).then(|| {
            let heights = [
                LEAST_BAND / 2,
                most_band.min(((JOB_ROWS / down.ratio()) as usize).clamp(2 * LEAST_BAND, 256)),
            ];
            let tiling = Tiling::new(source, strip, heights, multiprocessors * 6.0);
            let (slot_bytes, ring_rows, stores_rows) =
                (slot as u32, ring_rows as u32, stores_rows(source, target).into());
            (Route::Wide, Tiling { slot_bytes, ring_rows, stores_rows, ..tiling })
        })
    })
}

/// `multiprocessors` is the source's share of the device.
pub fn plan(source: &Source, target: &Target, multiprocessors: f64) -> (Route, Tiling) {
    if source.is_long() {
        return (Route::Long, Tiling::new(source, 1, [1, 256], multiprocessors * 16.0));
    }
    let tuned = narrow(source, target, multiprocessors);
    tuned.or_else(|| wide(source, target, multiprocessors)).unwrap_or_else(|| {
        let strip = (512 / source.image.shape()[4]).clamp(1, 32);
        (Route::General, Tiling::new(source, strip, [8, 32], multiprocessors * 6.0))
    })
}
