//! Picks a kernel of `kernels/image/resize.cu`, and the tiles that it works in.

use super::{Interpolation, Resize};
use crate::cuda::{Gpu, Kernel, kernels};
use crate::error::Result;
use crate::tensor::{Dtype, View};

const GENERAL_ELEMENTS: usize = 256;
const GENERAL_ROWS: usize = 8;

const TILE_COLUMNS: usize = 128;
const TILE_WARPS: usize = 4;
const MOST_TILE_ROWS: usize = 64;
const PIECE: usize = 16;
const STAGED_PIECES: usize = 1280;

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    image: View<5>,
    out: View<5>,
    tiles: u64,
    tiles_across: u32,
    tiles_down: u32,
    tile_rows: u32,
    staged_pitch: u32,
    interpolation: Interpolation,
}

struct Plan {
    kernel: Kernel,
    tiles_across: usize,
    tile_rows: usize,
    staged_pitch: usize,
}

/// The most source pixels that `count` consecutive output pixels read.
fn footprint(count: usize, from: usize, to: usize) -> usize {
    ((count - 1) * from / to + 3).min(from)
}

/// For u8 rows of packed pixels, unless a strong shrink would stage mostly unused bytes.
fn tiled(&Resize { image, out, dtype, .. }: &Resize) -> Option<Plan> {
    use kernels::{RESIZE_TILED_C1, RESIZE_TILED_C2, RESIZE_TILED_C3, RESIZE_TILED_C4};
    let ([_, _, source_height, source_width, _], [_, _, height, width, channels]) =
        (image.shape(), out.shape());
    let by_channels = [RESIZE_TILED_C1, RESIZE_TILED_C2, RESIZE_TILED_C3, RESIZE_TILED_C4];
    let kernel = *by_channels.get(channels - 1)?;
    if dtype != Dtype::U8 || !image.is_packed(2) || !out.is_packed(2) || source_height > 3 * height
    {
        return None;
    }
    // One piece for the row's misalignment, and one for words read past a last pixel.
    let staged_pitch =
        (footprint(TILE_COLUMNS, source_width, width) * channels).div_ceil(PIECE) + 2;
    let fits =
        |&rows: &usize| footprint(rows, source_height, height) * staged_pitch <= STAGED_PIECES;
    let tile_rows = (1..=MOST_TILE_ROWS / TILE_WARPS).rev().map(|k| k * TILE_WARPS).find(fits)?;
    Some(Plan { kernel, tiles_across: width.div_ceil(TILE_COLUMNS), tile_rows, staged_pitch })
}

fn general(&Resize { image, out, dtype, .. }: &Resize) -> Plan {
    let kernel = match dtype {
        Dtype::U8 => kernels::RESIZE_U8,
        _ if image.is_aligned(4, 5) && out.is_aligned(4, 5) => kernels::RESIZE_F32,
        _ => kernels::RESIZE_F32_UNALIGNED,
    };
    let [.., width, channels] = out.shape();
    let tiles_across = (width * channels).div_ceil(GENERAL_ELEMENTS);
    Plan { kernel, tiles_across, tile_rows: GENERAL_ROWS, staged_pitch: 0 }
}

pub fn run(gpu: Gpu, resize: &Resize) -> Result<()> {
    let plan = tiled(resize).unwrap_or_else(|| general(resize));
    let [images, planes, height, ..] = resize.out.shape();
    let tiles_down = height.div_ceil(plan.tile_rows);
    let params = Params {
        image: resize.image,
        out: resize.out,
        tiles: (images * planes * tiles_down * plan.tiles_across) as u64,
        tiles_across: plan.tiles_across.try_into().expect("no device holds a row of 2^40 elements"),
        tiles_down: tiles_down as u32,
        tile_rows: plan.tile_rows as u32,
        staged_pitch: plan.staged_pitch as u32,
        interpolation: resize.interpolation,
    };
    gpu.launch(plan.kernel, params.tiles, &params)?;
    gpu.finish()
}
