//! Picks among `warp_tiled.cu`, `warp_elements.cu` and `warp.cu` of `kernels/image`.

use super::Warp;
use super::mapping::Mapping;
use crate::cuda::kernels::image::warp::{TILE_SIDE, Tiles, WarpMapsParams, WarpParams};
use crate::cuda::kernels::image::warp_elements::{ElementWarpParams, TILE_ELEMENTS, TILE_ROWS};
use crate::cuda::kernels::image::warp_sampler::Filter;
use crate::cuda::kernels::image::warp_tiled::{
    POINT_BYTES, POOL_BYTES, RESIDENT_BLOCKS, TILE_HEIGHT, TILE_WIDTH, TiledWarpParams,
};
use crate::cuda::{Gpu, Kernel, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::{divisor::Divisor, image::pool::Pool};
use crate::tensor::{Dtype, View};

/// The tiled kernel counts rows in f32.
const MOST_TILED_ROWS: usize = 1 << 24;
/// From this many consecutive channels on, several threads share a pixel.
const SHARED_CHANNELS: usize = 8;

impl Tiles {
    fn new(images: usize, height: usize, width: usize) -> Self {
        let [down, across] = [height, width].map(|side| side.div_ceil(TILE_SIDE));
        Self { count: (images * down * across) as u64, across: across as u32, down: down as u32 }
    }
}

/// The blocks and parameters of the tiled kernel, if it applies. They lack `box_words`.
fn tiled(warp: &Warp, warnings: View<1>) -> Option<(u64, TiledWarpParams)> {
    let &Warp { image, out, dtype, mapping, sampling } = warp;
    if dtype != Dtype::U8 || !mapping.maps_are_aligned() || out.shape()[1] > MOST_TILED_ROWS {
        return None;
    }
    let [images, height, width, channels] = out.shape();
    let is_planar = |view: View<4>| view.strides()[2] == 1;
    let (planes, channels) = match channels {
        1 | 3 | 4 if image.is_packed(2) && out.is_packed(2) => (1, channels),
        _ if !(is_planar(image) && is_planar(out)) => return None,
        // Three planes are sampled together, if their rows are aligned alike.
        3 if image.strides()[3] % 4 == 0 => (1, 3),
        _ => (channels, 1),
    };
    let planes_are_aligned = planes == 1 || image.strides()[3] % 4 == 0;
    let (across, down) = (width.div_ceil(TILE_WIDTH), height.div_ceil(TILE_HEIGHT));
    let blocks = i32::try_from(images * planes * down * across).ok()?;
    let params = TiledWarpParams {
        image,
        out,
        mapping,
        sampling,
        warnings,
        tiles_across: Divisor::new(across),
        tiles_down: Divisor::new(down),
        planes: Divisor::new(planes),
        channels: channels as u32,
        has_planes: (channels == 3 && !(image.is_packed(2) && out.is_packed(2))).into(),
        rows_are_aligned: (image.is_aligned(4, 2) && planes_are_aligned).into(),
        box_words: 0,
    };
    Some((blocks as u64, params))
}

/// The kernel that takes an element a thread, with its blocks and parameters, if it applies.
fn by_elements(
    warp: &Warp,
    warnings: View<1>,
) -> Option<(Kernel<ElementWarpParams>, u64, ElementWarpParams)> {
    let &Warp { image, out, dtype, mapping, sampling } = warp;
    let kernel = match (sampling.taps, dtype) {
        (Filter::Linear, Dtype::F32) => kernels::WARP_LINEAR_F32,
        (Filter::Linear, Dtype::F16) => kernels::WARP_LINEAR_F16,
        (Filter::Cubic, Dtype::F32) => kernels::WARP_CUBIC_F32,
        (Filter::Cubic, Dtype::F16) => kernels::WARP_CUBIC_F16,
        _ => return None,
    };
    let ([images, height, width, channels], [_, rows, columns, _]) = (out.shape(), image.shape());
    let is_plain = |view: View<4>| view.is_packed(2) && view.is_aligned(dtype.size(), 4);
    // Threads that have no taps read those of the first pixels.
    let has_taps = rows.min(columns) >= sampling.taps as usize;
    if !(has_taps && channels < SHARED_CHANNELS && is_plain(image) && is_plain(out)) {
        return None;
    }
    let pitch = usize::try_from(image.strides()[1]).ok()?;
    u32::try_from(pitch.checked_mul(rows)? + columns * channels * dtype.size()).ok()?;
    let (across, down) = ((width * channels).div_ceil(TILE_ELEMENTS), height.div_ceil(TILE_ROWS));
    let blocks = i32::try_from(images * down * across).ok()?;
    let [tiles_across, tiles_down, channels] = [across, down, channels].map(Divisor::new);
    let params = ElementWarpParams {
        image,
        out,
        mapping,
        sampling,
        warnings,
        tiles_across,
        tiles_down,
        channels,
    };
    Some((kernel, blocks as u64, params))
}

fn general(warp: &Warp, warnings: View<1>) -> WarpParams {
    let &Warp { image, out, dtype, mapping, sampling } = warp;
    let [images, height, width, channels] = out.shape();
    let is_shared = channels >= SHARED_CHANNELS && image.is_packed(1);
    WarpParams {
        image,
        out,
        mapping,
        sampling,
        warnings,
        tiles: Tiles::new(images, height, width),
        // Each thread keeps four channels or more, to pay for finding its taps.
        lane_bits: if is_shared { (channels / 4).ilog2().min(5) } else { 0 },
        is_aligned: (image.is_aligned(dtype.size(), 4) && out.is_aligned(dtype.size(), 4)).into(),
    }
}

pub fn queue_warp(gpu: &Gpu, warp: &Warp, call: &Call) -> Result<()> {
    if let Some((blocks, params)) = tiled(warp, call.warnings_view()) {
        let best = Pool { bytes: POOL_BYTES, blocks: RESIDENT_BLOCKS };
        let [pool, _] = best.choices(gpu, kernels::WARP_TILED)?;
        let box_bytes = pool.bytes - if warp.mapping.has_maps() { POINT_BYTES } else { 0 };
        let params = TiledWarpParams { box_words: (box_bytes / size_of::<u32>()) as u32, ..params };
        gpu.launch(kernels::WARP_TILED.with_shared_bytes(pool.bytes), blocks, &params)
    } else if let Some((kernel, blocks, params)) = by_elements(warp, call.warnings_view()) {
        gpu.launch(kernel, blocks, &params)
    } else {
        let params = general(warp, call.warnings_view());
        gpu.launch(kernels::WARP_GENERAL, params.tiles.count, &params)
    }
}

pub fn build_maps(
    gpu: Gpu,
    mapping: Mapping,
    [map_x, map_y]: [View<3>; 2],
    call: &Call,
) -> Result<()> {
    let [images, height, width] = map_x.shape();
    let tiles = Tiles::new(images, height, width);
    let params = WarpMapsParams { mapping, map_x, map_y, warnings: call.warnings_view(), tiles };
    gpu.launch(kernels::WARP_MAPS, tiles.count, &params)?;
    gpu.finish()
}
