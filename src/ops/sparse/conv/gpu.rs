//! Launches the convolution of `kernels/sparse/conv_tile.cuh`, or that of f64.

use super::SparseConv;
use super::tiles::{carve_operand, is_in_pieces, needs_copy, repack, with_stages};
use crate::cuda::kernels::sparse::conv::Convolution;
use crate::cuda::kernels::sparse::conv_tile::{LINE_BYTES, TILE_ROWS, TiledConvolution};
use crate::cuda::kernels::sparse::links::RowOrder;
use crate::cuda::kernels::sparse::sparse_conv_f64::PLAIN_THREADS;
use crate::cuda::kernels::sparse::sparse_repack::RepackParams;
use crate::cuda::{Arena, Gpu, Kernel, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::{Dtype, View};

/// The columns of each kernel's tile, and how many of its blocks should share a multiprocessor.
const TILES: [(usize, usize); 5] = [(16, 4), (32, 4), (64, 3), (96, 2), (128, 2)];
/// Gathering a tile's rows takes about as long as multiplying them by this many columns.
const GATHER_COLUMNS: usize = 64;

fn kernels_for(dtype: Dtype) -> [Kernel<TiledConvolution>; TILES.len()] {
    match dtype {
        Dtype::F16 => [
            k::SPARSE_CONV_F16_16,
            k::SPARSE_CONV_F16_32,
            k::SPARSE_CONV_F16_64,
            k::SPARSE_CONV_F16_96,
            k::SPARSE_CONV_F16_128,
        ],
        Dtype::Bf16 => [
            k::SPARSE_CONV_BF16_16,
            k::SPARSE_CONV_BF16_32,
            k::SPARSE_CONV_BF16_64,
            k::SPARSE_CONV_BF16_96,
            k::SPARSE_CONV_BF16_128,
        ],
        _ => [
            k::SPARSE_CONV_F32_16,
            k::SPARSE_CONV_F32_32,
            k::SPARSE_CONV_F32_64,
            k::SPARSE_CONV_F32_96,
            k::SPARSE_CONV_F32_128,
        ],
    }
}

impl SparseConv {
    /// f64 needs none.
    pub(super) fn carve(&self, arena: &mut Arena) -> Option<(View<2>, View<3>, RepackParams)> {
        let dtype = Some(self.features.dtype()).filter(|&dtype| dtype != Dtype::F64)?;
        let (features, first) = carve_operand(arena, &self.features, dtype);
        let (weight, second) = carve_operand(arena, &self.weight, dtype);
        Some((features, weight, RepackParams { first, second }))
    }
}

fn launch_tiles(gpu: &Gpu, convolution: Convolution) -> Result<()> {
    let Convolution { out, residual, .. } = convolution;
    let [rows, outputs] = out.shape();
    let blocks = |columns: usize| rows.div_ceil(TILE_ROWS) * outputs.max(1).div_ceil(columns);
    // Wide tiles gather each row less often, and narrow ones spread few rows over more of the device.
    // Every width gives the same bits.
    let time = |columns: usize| {
        blocks(columns).div_ceil(gpu.multiprocessors()) * (columns + GATHER_COLUMNS)
    };
    let choices = TILES.into_iter().zip(kernels_for(out.dtype()));
    let ((columns, resident_blocks), kernel) =
        choices.min_by_key(|&((columns, _), _)| time(columns)).expect("there are tiles");
    let resident_blocks =
        resident_blocks.min(blocks(columns).div_ceil(gpu.multiprocessors()).max(1));
    let (kernel, stages) =
        with_stages(gpu, kernel, (TILE_ROWS + columns) * LINE_BYTES, resident_blocks)?;
    let stores_pieces = is_in_pieces(&out) && (!residual.is_present() || is_in_pieces(&residual));
    gpu.launch(
        kernel,
        blocks(columns) as u64,
        &TiledConvolution { convolution, stages, stores_pieces },
    )
}

pub fn run(mut gpu: Gpu, job: &SparseConv, out: View<2>, call: &Call) -> Result<()> {
    let &SparseConv { mean, variance, epsilon, scale, bias, residual, .. } = job;
    let misplaced = call.alarm_if(job.order.is_present(), &mut gpu, job.order_rule())?;
    let mut convolution = Convolution {
        features: job.features.view(),
        residual,
        out,
        weight: job.weight.view(),
        mean,
        variance,
        epsilon,
        scale,
        bias,
        links: job.links.for_kernel(&mut gpu, call)?,
        order: RowOrder { table: job.order, misplaced },
        is_mirrored: job.options.mirrored,
        has_relu: job.options.relu,
    };
    if out.dtype() == Dtype::F64 {
        let blocks = job.links.blocks_for(out.shape()[1], PLAIN_THREADS);
        gpu.launch(k::SPARSE_CONV_F64, blocks, &convolution)?;
        return gpu.finish();
    }
    // Most calls need no scratch, but a workspace that is too small is refused whatever the addresses.
    let copies = needs_copy(&job.features, out.dtype()) || needs_copy(&job.weight, out.dtype());
    if copies || call.workspace.is_some() {
        let repacking;
        (convolution.features, convolution.weight, repacking) =
            gpu.scratch(|arena| job.carve(arena))?.expect("the dtype is not f64");
        repack(&gpu, &repacking)?;
    }
    launch_tiles(&gpu, convolution)?;
    gpu.finish()
}
