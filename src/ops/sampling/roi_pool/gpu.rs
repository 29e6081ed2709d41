//! Launches `roi_locate.cu`, and then `roi_pool.cu`, `roi_move.cu` or `roi_unpool.cu`, of `kernels/sampling`.

use super::{ARGMAX_RULE, Backward, Pooling, Sampling, image_rule};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::kernels::sampling::roi_bins::{
    BAND_OF_RUNS, BIN_PIECES, RoiBins, WARP_CHANNELS, WIDE_BIN_PIECES,
};
use crate::cuda::kernels::sampling::roi_locate::{Locating, Voting};
use crate::cuda::kernels::sampling::roi_move::{MOVED_BINS, MoveParams};
use crate::cuda::kernels::sampling::roi_pool::{BLOCK_BINS, PoolParams, SAMPLED_CHUNKS};
use crate::cuda::kernels::sampling::roi_unpool::{
    TILE_COLUMNS, TILE_COLUMNS_OF_F64, TILE_ROWS, UNPOOL_SHARED_BYTES, UnpoolParams,
};
use crate::cuda::{Arena, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::crowds::{Crowds, Tier, VOTES_OF_PATCH};
use crate::ops::divisor::Divisor;
use crate::ops::grid::{BLOCK_THREADS, GridSpace};
use crate::ops::sampling::crews::{chunks_of, kernel_for};
use crate::ops::sampling::limits::product;
use crate::ops::sampling::pixels::ungrouped;
use crate::ops::sampling::staging::{Staging, as_rows};
use crate::tensor::{Dtype, View};

/// Pooling a bin from planes takes about as long as staging this many pixels of one group.
const PIXELS_A_BIN: usize = 32;

/// A tile of the gradient that holds this many runs of bins goes before the rest.
const CROWDED_RUNS: usize = 8;

/// With fewer blocks than this for each multiprocessor, none starts late enough to need an order.
const FEW_BLOCKS: usize = 6;

impl Pooling {
    fn runs(&self) -> usize {
        let RoiBins { rois, shape: [columns, rows], .. } = self.locating.roi_bins;
        rois as usize * ((columns * rows) as usize).div_ceil(LANES)
    }

    fn bands(&self) -> usize {
        self.runs().div_ceil(BAND_OF_RUNS)
    }

    fn carve(&self, arena: &mut Arena, dtype: Dtype, has_footprints: bool) -> RoiBins {
        let pieces = if dtype == Dtype::F64 { WIDE_BIN_PIECES } else { BIN_PIECES };
        let if_wanted = |count: usize| if has_footprints { count } else { 0 };
        RoiBins {
            records: arena.take(self.count() * pieces),
            of_bins: arena.take(if_wanted(self.count())),
            of_runs: arena.take(if_wanted(self.bands() * BAND_OF_RUNS)),
            of_bands: arena.take(if_wanted(self.bands())),
            ..self.locating.roi_bins
        }
    }

    fn locate(&self, gpu: &mut Gpu, roi_bins: RoiBins, dtype: Dtype, call: &Call) -> Result<()> {
        let params = Locating {
            roi_bins,
            warnings: call.warnings_view(),
            bad_images: call.alarm(gpu, image_rule(self.operator))?,
            bad_argmax: call.alarm_if(self.locating.argmax.is_present(), gpu, ARGMAX_RULE)?,
            width: Divisor::new(roi_bins.map[0] as usize),
            ..self.locating
        };
        let kernel = if dtype == Dtype::F64 { k::LOCATE_BINS_F64 } else { k::LOCATE_BINS_F32 };
        gpu.launch(kernel, self.bands() as u64, &params)
    }
}

/// Room for a tensor of [K, O, PH, PW], which may be absent, with a row for each bin.
#[derive(Clone, Copy)]
pub struct BinRows(Option<(Staging, View<5>)>);

impl BinRows {
    fn carve(arena: &mut Arena, pooled: View<4>) -> Self {
        let planes = pooled.is_present().then(|| ungrouped(pooled));
        Self(planes.map(|planes| (Staging::carve(arena, &planes), planes)))
    }

    fn read(self, gpu: &Gpu) -> Result<View<4>> {
        let Some((staging, planes)) = self.0 else { return Ok(View::absent()) };
        let rows = staging.read(gpu, planes)?.joined::<3>(0).expect("the rows are packed");
        Ok(rows.split(0, [1, rows.shape()[0]]))
    }
}

pub fn carve_sampling(arena: &mut Arena, job: &Sampling) -> (RoiBins, Staging, BinRows) {
    let bins = job.pooling.carve(arena, job.input.dtype(), false);
    (bins, Staging::carve(arena, &job.planes), BinRows::carve(arena, job.grad_out))
}

/// Locates the bins, and readies what their samples read.
fn prepare(gpu: &mut Gpu, job: &Sampling, call: &Call) -> Result<MoveParams> {
    let (roi_bins, staging, gradient) = gpu.scratch(|arena| carve_sampling(arena, job))?;
    job.pooling.locate(gpu, roi_bins, job.input.dtype(), call)?;
    let is_quicker = |rows: &View<4>| {
        rows.is_packed(1) || job.pooling.count() * PIXELS_A_BIN < product(&rows.shape()[..3])
    };
    let input = match as_rows(&job.planes).filter(is_quicker) {
        Some(rows) => rows,
        None => staging.read(gpu, job.planes)?,
    };
    Ok(MoveParams { roi_bins, input, gradient: gradient.read(gpu)?, grad_offsets: View::absent() })
}

pub fn pool(mut gpu: Gpu, job: &Sampling, [out, argmax]: [View<4>; 2], call: &Call) -> Result<()> {
    let MoveParams { roi_bins, input, .. } = prepare(&mut gpu, job, call)?;
    let params = PoolParams { roi_bins, input, out, argmax };
    let (kernels, task_chunks) = match roi_bins.rule.gives_windows() {
        true => (
            [
                k::POOL_WINDOWS_F32,
                k::POOL_WINDOWS_F16,
                k::POOL_WINDOWS_BF16,
                k::POOL_WINDOWS_LOOSE,
                k::POOL_WINDOWS_F64,
            ],
            1,
        ),
        false => (
            [
                k::POOL_SAMPLES_F32,
                k::POOL_SAMPLES_F16,
                k::POOL_SAMPLES_BF16,
                k::POOL_SAMPLES_LOOSE,
                k::POOL_SAMPLES_F64,
            ],
            SAMPLED_CHUNKS,
        ),
    };
    let blocks =
        job.pooling.count().div_ceil(BLOCK_BINS) * chunks_of(out.shape()[1]).div_ceil(task_chunks);
    gpu.launch(kernel_for(kernels, [&params.input; 2]), blocks as u64, &params)?;
    gpu.finish()
}

pub fn move_bins(mut gpu: Gpu, job: &Sampling, grad_offsets: View<4>, call: &Call) -> Result<()> {
    let params = MoveParams { grad_offsets, ..prepare(&mut gpu, job, call)? };
    let kernels = [
        k::MOVE_BINS_F32,
        k::MOVE_BINS_F16,
        k::MOVE_BINS_BF16,
        k::MOVE_BINS_LOOSE,
        k::MOVE_BINS_F64,
    ];
    let kernel = kernel_for(kernels, [&params.input, &params.gradient]);
    gpu.launch(kernel, job.pooling.count().div_ceil(MOVED_BINS) as u64, &params)?;
    gpu.finish()
}

pub fn carve_backward(
    arena: &mut Arena,
    job: &Backward,
) -> (RoiBins, [BinRows; 2], GridSpace, Crowds) {
    let bins = job.pooling.carve(arena, job.grad_out.dtype(), true);
    let rows =
        [job.grad_out.view(), job.pooling.locating.argmax].map(|it| BinRows::carve(arena, it));
    (bins, rows, GridSpace::carve(arena), Crowds::carve(arena, job.pooling.runs()))
}

/// How the map's gradient is shared among blocks. Pairs are across, and then down.
pub struct Tiling {
    tile: [usize; 2],
    of_image: [usize; 2],
    groups: usize,
    tiles: usize,
    /// The blocks that share the channels of one tile.
    chunks: usize,
}

impl Tiling {
    pub fn of(planes: &View<5>) -> Self {
        let [images, groups, channels, height, width] = planes.shape();
        let columns = if planes.dtype() == Dtype::F64 { TILE_COLUMNS_OF_F64 } else { TILE_COLUMNS };
        let [across, down] = [width.div_ceil(columns), height.div_ceil(TILE_ROWS)];
        Self {
            tile: [columns, TILE_ROWS],
            of_image: [across, down],
            groups,
            tiles: product(&[images, groups, down, across]),
            chunks: channels.div_ceil(WARP_CHANNELS),
        }
    }

    pub fn blocks(&self) -> usize {
        product(&[self.tiles, self.chunks])
    }

    /// The places for tiles that go early. Being no more than the tiles, they at most double the blocks.
    fn early(&self, gpu: &Gpu, runs: usize) -> Tier {
        // Groups divide the bins of a crowd among as many tiles.
        if self.groups > 1 || self.blocks() < FEW_BLOCKS * gpu.multiprocessors() {
            return Tier::EMPTY;
        }
        let tier = Tier::EMPTY.next(CROWDED_RUNS, runs);
        Tier { end: tier.end.min(self.tiles as u32), ..tier }
    }
}

pub fn unpool(mut gpu: Gpu, job: &Backward, planes: View<5>, call: &Call) -> Result<()> {
    let (roi_bins, [gradient, argmax], grid, crowds) =
        gpu.scratch(|arena| carve_backward(arena, job))?;
    job.pooling.locate(&mut gpu, roi_bins, planes.dtype(), call)?;
    let (tiling, runs) = (Tiling::of(&planes), job.pooling.runs());
    let early = tiling.early(&gpu, runs);
    let crowds = crowds.with_tiers([Tier::EMPTY, early]);
    if early.end != 0 {
        let [tile, tiles] = [tiling.tile, tiling.of_image].map(|pair| pair.map(|it| it as u32));
        let params = Voting { grid, of_runs: roi_bins.of_runs, crowds, tile, tiles };
        let blocks = (runs * VOTES_OF_PATCH).div_ceil(BLOCK_THREADS);
        gpu.launch_together(k::FIND_CROWDED_TILES, blocks, &params)?;
    }
    let (gradient, argmax) = (gradient.read(&gpu)?, argmax.read(&gpu)?);
    let kernel = match planes.dtype() {
        Dtype::F16 => k::UNPOOL_BINS_F16,
        Dtype::Bf16 => k::UNPOOL_BINS_BF16,
        Dtype::F64 => k::UNPOOL_BINS_F64,
        _ => k::UNPOOL_BINS_F32,
    };
    let width = Divisor::new(roi_bins.map[0] as usize);
    let params = UnpoolParams { roi_bins, gradient, argmax, planes, width, crowds };
    let blocks = (early.end as usize + tiling.tiles) * tiling.chunks;
    gpu.launch(kernel.with_shared_bytes(UNPOOL_SHARED_BYTES), blocks as u64, &params)?;
    gpu.finish()
}
