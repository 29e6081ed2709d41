//! Plans and launches the two products of `kernels/sampling/deform_product.cuh`, in batches of images.

use super::DeformConv;
use crate::cuda::kernels::common::row_tile::{STEP_PIECES, WARP_ROWS};
use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::sampling::deform_conv_f64::{WIDE_THREADS, WideProduct};
use crate::cuda::kernels::sampling::deform_prepare::{PREPARING_THREADS, Preparation};
use crate::cuda::kernels::sampling::deform_product::{Corners, PlaceProduct};
use crate::cuda::kernels::sampling::deform_tile::{TiledPlaces, WEIGHT_SLOTS};
use crate::cuda::kernels::sampling::deformation::{Channels, Deformation};
use crate::cuda::kernels::sampling::sample_lists::SampleLists;
use crate::cuda::kernels::sparse::packed_weight::{PackedWeight, RUN_COLUMNS};
use crate::cuda::kernels::sparse::pairs::PairList;
use crate::cuda::{Arena, Array, Gpu, Kernel, kernels as k};
use crate::error::Result;
use crate::ops::divisor::Divisor;
use crate::ops::sampling::limits::product;
use crate::ops::sparse::conv::column_pieces;
use crate::tensor::{Dtype, View};
use std::ops::Range;

/// A batch has as many images as keep its scratch to about this. That also keeps its counts in range.
const BATCH_BYTES: usize = 1 << 29;
/// The scratch of a sample's lists, or of a pixel's.
const LIST_BYTES: usize = 64;
/// The columns and the warps of each kernel's tile: those of the forward product, and then the others.
const TILES: [(usize, usize); 6] = [(16, 4), (64, 4), (128, 4), (128, 8), (64, 4), (128, 8)];
const FORWARD_TILES: usize = 4;
/// Sampling a tile's rows takes about as long as multiplying them by this many bytes of columns.
const SAMPLING_BYTES: usize = 512;
/// A step takes at least as long as it does for this many warps, which wait for its loads.
const LEAST_WARPS: usize = 6;

fn kernels_for(dtype: Dtype) -> [Kernel<TiledPlaces>; TILES.len()] {
    match dtype {
        Dtype::F16 => [
            k::DEFORM_F16_16,
            k::DEFORM_F16_64,
            k::DEFORM_F16_128_SHORT,
            k::DEFORM_F16_128,
            k::DEFORM_COLUMNS_F16_64,
            k::DEFORM_COLUMNS_F16_128,
        ],
        Dtype::Bf16 => [
            k::DEFORM_BF16_16,
            k::DEFORM_BF16_64,
            k::DEFORM_BF16_128_SHORT,
            k::DEFORM_BF16_128,
            k::DEFORM_COLUMNS_BF16_64,
            k::DEFORM_COLUMNS_BF16_128,
        ],
        _ => [
            k::DEFORM_F32_16,
            k::DEFORM_F32_64,
            k::DEFORM_F32_128_SHORT,
            k::DEFORM_F32_128,
            k::DEFORM_COLUMNS_F32_64,
            k::DEFORM_COLUMNS_F32_128,
        ],
    }
}

/// Some images of a tensor, which may be absent.
pub fn images_of(view: View<4>, images: &Range<usize>) -> View<4> {
    if view.is_present() && view.shape()[0] != 0 { view.narrowed(0, images.clone()) } else { view }
}

/// Packed rows, by image and pixel, as one matrix.
pub fn as_matrix(rows: View<4>) -> View<2> {
    let joined = rows.joined::<3>(2).and_then(|rows| rows.joined(0));
    joined.expect("the rows are packed")
}

impl DeformConv {
    pub(super) fn padded_channels(&self) -> usize {
        self.channels.groups as usize * self.channels.padded_inputs as usize
    }

    /// Of the narrowest kernel, in either product.
    pub(super) fn tiles_of_image(&self) -> usize {
        let Channels { groups, padded_inputs, outputs, .. } = self.channels;
        let columns = (self.deformation.taps() * padded_inputs as usize).max(outputs as usize);
        let (width, warps) = TILES[0];
        let down = self.deformation.places().div_ceil(warps * WARP_ROWS);
        product(&[down, groups as usize, columns.div_ceil(width)])
    }

    /// The images of each. There is one even without images.
    pub(super) fn batches(&self, has_columns: bool) -> impl Iterator<Item = Range<usize>> + use<> {
        let (deformation, images) = (&self.deformation, self.input.shape()[0] as usize);
        let lists = LIST_BYTES * self.channels.groups.max(deformation.offset_groups) as usize;
        let (size, outputs) = (self.input.dtype().size(), self.weight.shape()[0]);
        let of_pixel = self.padded_channels() * size + lists;
        let of_tap = if has_columns { of_pixel } else { lists };
        let bytes = product(&[
            deformation.places(),
            product(&[deformation.taps(), of_tap]) + outputs * size,
        ])
        .saturating_add(product(&[product(&deformation.sides()) + 1, of_pixel]));
        let most = (BATCH_BYTES / bytes).max(1);
        let each = images.div_ceil(images.div_ceil(most).max(1)).max(1);
        (0..images.max(1)).step_by(each).map(move |first| first..images.min(first + each))
    }

    pub(super) fn deformation_of(&self, images: &Range<usize>) -> Deformation {
        let Deformation { offsets, mask, .. } = self.deformation;
        let [offsets, mask] = [offsets, mask].map(|view| images_of(view, images));
        Deformation { offsets, mask, ..self.deformation }
    }
}

/// The weight, as one of the products reads it. f64 reads the caller's.
#[derive(Clone, Copy)]
pub struct Product {
    packed: PackedWeight,
    bundles: usize,
    columns: usize,
    is_forward: bool,
}

/// What `Product::prepare` fills for one batch, besides the weight.
pub struct Tables {
    pub corners: Array<Corners>,
    pub lists: SampleLists,
    pub pairs: PairList,
}

impl Tables {
    pub fn empty() -> Self {
        let (corners, none) = (Array::empty(), Array::empty());
        let (notes, list_of) = (Array::empty(), Array::empty());
        let lists = SampleLists { notes, list_of, sorted: none, spans: none, plane_lists: 0 };
        let pairs =
            PairList { pairs: none, starts: list_of, partial_sums: Array::empty(), shares: 0 };
        Self { corners, lists, pairs }
    }
}

impl Product {
    pub fn carve(arena: &mut Arena, job: &DeformConv, is_forward: bool) -> Self {
        let Channels { groups, padded_inputs, outputs, padded_outputs, .. } = job.channels;
        let (taps, dtype) = (job.deformation.taps(), job.input.dtype());
        let (depth, depth_taps, columns) = match is_forward {
            true => (padded_inputs, taps, outputs as usize),
            false => (padded_outputs, 1, taps * padded_inputs as usize),
        };
        let tap_pieces = depth as usize * dtype.size() / PIECE;
        let bundle_taps = if is_forward { (STEP_PIECES / tap_pieces.max(1)).max(1) } else { 1 };
        let (bundles, rounds) =
            (depth_taps.div_ceil(bundle_taps), tap_pieces.div_ceil(STEP_PIECES));
        let padded_columns = columns.next_multiple_of(RUN_COLUMNS);
        let pieces =
            product(&[groups as usize, bundles, rounds, padded_columns, column_pieces(dtype)]);
        let is_packed = dtype != Dtype::F64;
        let packed = PackedWeight {
            pieces: arena.take(if is_packed { pieces } else { 0 }),
            affine: arena.take(if is_packed && is_forward { job.weight.shape()[0] } else { 0 }),
            tap_pieces: tap_pieces as u32,
            bundle_steps: rounds as u32,
            octets: (padded_columns / 8) as u32,
            bundle_shift: bundle_taps.ilog2(),
        };
        Self { packed, bundles, columns, is_forward }
    }

    fn for_kernel(
        &self,
        job: &DeformConv,
        images: &Range<usize>,
        corners: Array<Corners>,
    ) -> PlaceProduct {
        let (deformation, channels) = (job.deformation_of(images), job.channels);
        let Self { packed, bundles, is_forward, .. } = *self;
        PlaceProduct { deformation, channels, corners, packed, bundles: bundles as u32, is_forward }
    }

    /// The weight is packed for the first batch, and stays.
    pub fn prepare(
        &self,
        gpu: &Gpu,
        job: &DeformConv,
        images: &Range<usize>,
        tables: &Tables,
    ) -> Result<()> {
        let mut place_product = self.for_kernel(job, images, tables.corners);
        if images.start != 0 {
            place_product.packed.pieces = Array::empty();
        }
        let (Tables { corners, lists, pairs }, dtype) = (tables, job.input.dtype());
        let items = place_product
            .packed
            .pieces
            .len()
            .max(corners.len())
            .max(lists.list_of.len())
            .max(pairs.pairs.len());
        let (weight, bias, lists, pairs) = (job.weight, job.bias, *lists, *pairs);
        let params = Preparation { place_product, weight, bias, lists, pairs };
        let kernel = match dtype {
            Dtype::F16 => k::PREPARE_DEFORMATION_F16,
            Dtype::Bf16 => k::PREPARE_DEFORMATION_BF16,
            Dtype::F64 => k::PREPARE_DEFORMATION_F64,
            _ => k::PREPARE_DEFORMATION_F32,
        };
        gpu.launch(kernel, items.div_ceil(PREPARING_THREADS) as u64, &params)
    }

    /// Multiplies the rows of `source`, into `out` if it is forward and otherwise into `columns`.
    pub fn launch(
        &self,
        gpu: &Gpu,
        job: &DeformConv,
        images: &Range<usize>,
        corners: Array<Corners>,
        source: View<2>,
        (out, columns): (View<4>, View<3>),
    ) -> Result<()> {
        let (rows, groups) =
            (images.len() * job.deformation.places(), job.channels.groups as usize);
        let dtype = job.input.dtype();
        if rows * self.columns == 0 {
            return Ok(());
        }
        if dtype == Dtype::F64 {
            let (deformation, &DeformConv { channels, weight, bias, .. }) =
                (job.deformation_of(images), job);
            let params = WideProduct { deformation, channels, source, weight, out, bias, columns };
            let kernel =
                if self.is_forward { k::DEFORM_FORWARD_F64 } else { k::DEFORM_COLUMNS_F64 };
            return gpu.launch(
                kernel,
                (rows * groups * self.columns).div_ceil(WIDE_THREADS) as u64,
                &params,
            );
        }
        let counts =
            |(width, warps)| [rows.div_ceil(warps * WARP_ROWS), self.columns.div_ceil(width)];
        let blocks = |tile| product(&counts(tile)) * groups;
        // Wide tiles sample each row less often, and narrow ones spread few rows over more of the
        // device. Every tile gives the same bits.
        let time = |tile @ (width, warps): (usize, usize)| {
            (blocks(tile).div_ceil(gpu.multiprocessors()) * warps).max(LEAST_WARPS)
                * (width * dtype.size() + SAMPLING_BYTES)
        };
        let kernels = kernels_for(dtype);
        let choices = if self.is_forward { 0..FORWARD_TILES } else { FORWARD_TILES..TILES.len() };
        // Of two that take as long, the later one reads the weight less often.
        let chosen = choices.rev().min_by_key(|&i| time(TILES[i])).expect("there are tiles");
        let (tile, kernel) = (TILES[chosen], kernels[chosen]);
        let kernel = kernel.with_shared_bytes(WEIGHT_SLOTS * tile.0 * column_pieces(dtype) * PIECE);
        let [tiles_down, tiles_across] = counts(tile).map(|count| count as u32);
        let place_product = self.for_kernel(job, images, corners);
        let pieces = job.padded_channels() * dtype.size() / PIECE;
        let offset_group_pieces = Divisor::new(pieces / job.deformation.offset_groups as usize);
        let params = TiledPlaces {
            place_product,
            source,
            out,
            columns,
            tiles_down,
            tiles_across,
            offset_group_pieces,
        };
        gpu.launch(kernel, blocks(tile) as u64, &params)
    }
}
