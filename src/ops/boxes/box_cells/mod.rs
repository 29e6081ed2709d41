//! Lists or pools the first points in each cell of each rotated 3-D box.

mod cpu;

use super::box_frame::{BOXED_POINTS, BoxGrids, PointsAndBoxes};
use super::{ListPointsInBoxesOptions, PoolPointsInBoxesBackwardOptions, PoolPointsInBoxesOptions};
use crate::cuda::kernels::boxes::box_cells::{
    FillingCells, Listing, Pooling, UNPOOLED_CHANNELS, Unpooling,
};
use crate::cuda::{Alarm, Arena, kernels as k};
use crate::error::{RangeRule, Result};
use crate::ops::points::segments::Reduce;
use crate::ops::sampling::limits::{check_count, product};
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::{Dtype, INB_MAX_LENGTH, Tensor, View};

impl BoxGrids {
    fn new(points_and_boxes: PointsAndBoxes, boxes: &Tensor, grid: [i32; 3]) -> Result<Self> {
        ensure!(
            grid.iter().all(|&cells| cells > 0),
            INB_ERROR_INVALID_ARGUMENT,
            "options.grid is {grid:?}; each must be at least 1"
        );
        let ([items, count, _], [x, y, z]) = (boxes.view().shape(), grid.map(|it| it as usize));
        check_count(boxes, "cells", product(&[product(&[items, count]).max(1), x, y, z]))?;
        Ok(Self { points_and_boxes, grid: grid.map(|cells| cells as u32) })
    }

    fn boxes(&self) -> usize {
        product(&self.points_and_boxes.boxes.shape()[..2])
    }

    fn cells(&self) -> usize {
        self.grid.iter().product::<u32>() as usize
    }
}

pub fn list_points_in_boxes(
    points: Tensor,
    boxes: Tensor,
    options: ListPointsInBoxesOptions,
    indices: Tensor,
    counts: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let ListPointsInBoxesOptions { stands_on_z, margin, quirks, grid, count, repeats } = options;
    let both = PointsAndBoxes::new(&points, &boxes, stands_on_z, margin, quirks)?;
    let (box_grids, most) = (BoxGrids::new(both, &boxes, grid)?, checked_length("count", count)?);
    let tallies = counts.view_of([Some(0), Some(1), Some(2), None]);
    let filling_cells = FillingCells { box_grids, tallies, most: most as u32 };
    let params = Listing { filling_cells, indices: indices.view(), repeats };
    let Path::Gpu(gpu) = path else { return cpu::list(&params, call) };
    gpu.launch(k::LIST_POINTS_IN_BOXES, box_grids.boxes() as u64, &params)?;
    gpu.finish()
}

pub struct Pool {
    grids: BoxGrids,
    features: Tensor,
    reduce: Reduce,
    most: usize,
}

pub fn pool_points_in_boxes(
    points: Tensor,
    boxes: Tensor,
    features: Tensor,
    options: PoolPointsInBoxesOptions,
) -> Result<Pool> {
    let PoolPointsInBoxesOptions { stands_on_z, margin, quirks, grid, reduce, max_points } =
        options;
    let both = PointsAndBoxes::new(&points, &boxes, stands_on_z, margin, quirks)?;
    let most = max_points.unwrap_or(usize::MAX).min(INB_MAX_LENGTH as usize);
    let (grids, channels) = (BoxGrids::new(both, &boxes, grid)?, features.view::<3>().shape()[2]);
    let pieces = product(&[grids.boxes().max(1), grids.cells(), channels]).div_ceil(1024);
    check_count(&features, "times 1,024 results", pieces)?;
    Ok(Pool { grids, features, reduce, most })
}

impl Pool {
    fn is_f64(&self) -> bool {
        self.features.dtype() == Dtype::F64
    }

    fn carve(&self, arena: &mut Arena) -> View<4> {
        let ([items, boxes, _], channels) =
            (self.grids.points_and_boxes.boxes.shape(), self.features.view::<3>().shape()[2]);
        let shape = [items, boxes, self.grids.cells(), channels];
        let (dtype, words) = if self.is_f64() { (Dtype::F64, 2) } else { (Dtype::F32, 1) };
        View::on_device(arena.take::<u32>(product(&shape) * words).address(), shape, dtype)
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.features, |arena| self.carve(arena))
    }

    pub fn run(
        &self,
        out: Tensor,
        tallies: Tensor,
        winners: Option<Tensor>,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let (box_grids, tallies) = (self.grids, tallies.view());
        let params = Pooling {
            filling_cells: FillingCells { box_grids, tallies, most: self.most as u32 },
            features: self.features.view(),
            out: out.view(),
            winners: View::optional(winners.as_ref()),
            so_far: View::absent(),
            reduce: self.reduce,
        };
        let mut gpu = match path {
            Path::Cpu if self.is_f64() => return cpu::pool::<f64>(&params, call),
            Path::Cpu => return cpu::pool::<f32>(&params, call),
            Path::Gpu(gpu) => gpu,
        };
        let params = Pooling { so_far: gpu.scratch(|arena| self.carve(arena))?, ..params };
        let kernel =
            if self.is_f64() { k::POOL_POINTS_IN_BOXES_F64 } else { k::POOL_POINTS_IN_BOXES_F32 };
        gpu.launch(kernel, box_grids.boxes() as u64, &params)?;
        gpu.finish()
    }
}

pub fn pool_points_in_boxes_backward(
    points: Tensor,
    boxes: Tensor,
    grad_out: Tensor,
    tallies: Tensor,
    winners: Option<Tensor>,
    options: PoolPointsInBoxesBackwardOptions,
    grad_features: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let PoolPointsInBoxesBackwardOptions { stands_on_z, margin, quirks, grid, reduce } = options;
    reduce.check_winners(winners.as_ref())?;
    let both = PointsAndBoxes::new(&points, &boxes, stands_on_z, margin, quirks)?;
    let [items, rows, channels] = grad_features.view().shape();
    let tiles =
        product(&[items, rows.div_ceil(BOXED_POINTS), channels.div_ceil(UNPOOLED_CHANNELS)]);
    check_count(&grad_features, "tiles of 256 points by 8 channels", tiles)?;
    let params = Unpooling {
        box_grids: BoxGrids::new(both, &boxes, grid)?,
        grad_out: grad_out.view(),
        tallies: tallies.view(),
        winners: View::optional(winners.as_ref()),
        grad_features: grad_features.view(),
        stray: Alarm::UNUSED,
        reduce,
    };
    let rule = RangeRule {
        operator: "pool_points_in_boxes_backward",
        argument: if reduce.selects() { "winners" } else { "tallies" },
        requirement: "they must be what the forward call gave",
    };
    let is_f64 = grad_out.dtype() == Dtype::F64;
    let mut gpu = match path {
        Path::Cpu if is_f64 => return cpu::unpool::<f64>(&params, rule, call),
        Path::Cpu => return cpu::unpool::<f32>(&params, rule, call),
        Path::Gpu(gpu) => gpu,
    };
    let params = Unpooling { stray: call.alarm(&mut gpu, rule)?, ..params };
    gpu.launch(
        if is_f64 { k::UNPOOL_POINTS_F64 } else { k::UNPOOL_POINTS_F32 },
        tiles as u64,
        &params,
    )?;
    gpu.finish()
}
