//! Furthest point sampling, from coordinates or from a matrix of distances.

mod cpu;

use super::FurthestPointsOptions;
use super::clouds::Clouds;
use crate::cuda::kernels::points::furthest_of_few::PickingFew;
use crate::cuda::kernels::points::furthest_points::{Picking, PickingPoints, PickingRows};
pub use crate::cuda::kernels::points::pick_order::PickRule;
use crate::cuda::kernels::points::point_bounds::TreePoint;
use crate::cuda::kernels::points::point_tree::TreeBuilding;
use crate::cuda::{Arena, Array, Gpu, Kernel, kernels as k};
use crate::error::Result;
use crate::ops::sampling::limits::{check_count, product};
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::Axis::Is;
use crate::tensor::{Dtype, Tensor};

pub struct FromPoints {
    points: Tensor,
    clouds: Clouds,
    rule: PickRule,
}

pub fn furthest_points(
    points: Tensor,
    lengths: Option<Tensor>,
    counts: Option<Tensor>,
    options: FurthestPointsOptions,
) -> Result<FromPoints> {
    let count = checked_length("count", options.count)?;
    let clouds =
        Clouds::new("furthest_points", &points, [lengths.as_ref(), counts.as_ref()], count)?;
    Ok(FromPoints { points, clouds, rule: options.rule })
}

impl FromPoints {
    /// The one that needs no tree, if the clouds fit it.
    fn kernel_for_few(&self, gpu: &Gpu) -> Result<Option<Kernel<PickingFew>>> {
        let kernels =
            [(1024, k::PICK_FROM_1024), (2048, k::PICK_FROM_2048), (4096, k::PICK_FROM_4096)];
        let found = kernels.into_iter().find(|&(most, _)| self.clouds.are_whole_and_within(most));
        let Some((most, kernel)) = found else { return Ok(None) };
        let bytes = most * size_of::<TreePoint>();
        Ok((bytes <= gpu.shared_room(kernel, 1)?).then(|| kernel.with_shared_bytes(bytes)))
    }

    fn carve(&self, arena: &mut Arena) -> (TreeBuilding, Array<f32>) {
        let building = self.clouds.carve_tree(arena);
        (building, arena.take(building.tree.points.len()))
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.points, |arena| self.carve(arena))
    }

    pub fn run(&self, indices: Tensor, call: &Call, path: Path) -> Result<()> {
        let (out, rule) = (indices.view(), self.rule);
        let Path::Gpu(mut gpu) = path else { return cpu::from_points(self, &out, call) };
        if let Some(kernel) = self.kernel_for_few(&gpu)? {
            let params = PickingFew { points: self.clouds.points, out, rule };
            gpu.launch(kernel, self.clouds.count() as u64, &params)?;
            return gpu.finish();
        }
        let (building, nearest) = gpu.scratch(|arena| self.carve(arena))?;
        self.clouds.build_tree(&mut gpu, building, call)?;
        let params = PickingPoints { picking: Picking { nearest, out, rule }, tree: building.tree };
        gpu.launch(k::PICK_FURTHEST, self.clouds.count() as u64, &params)?;
        gpu.finish()
    }
}

pub struct FromMatrix {
    distances: Tensor,
    rule: PickRule,
}

pub fn furthest_points_by_matrix(
    distances: Tensor,
    options: FurthestPointsOptions,
) -> Result<FromMatrix> {
    checked_length("count", options.count)?;
    let [items, size, _] = distances.view().shape();
    distances.check(&[Dtype::F32], [items, size, size].map(|length| Is(length as i64)))?;
    check_count(&distances, "points", product(&[items, size]))?;
    Ok(FromMatrix { distances, rule: options.rule })
}

impl FromMatrix {
    fn carve(&self, arena: &mut Arena) -> Array<f32> {
        arena.take(product(&self.distances.view::<3>().shape()[..2]))
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.distances, |arena| self.carve(arena))
    }

    pub fn run(&self, indices: Tensor, call: &Call, path: Path) -> Result<()> {
        let (out, distances, rule) = (indices.view(), self.distances.view(), self.rule);
        let Path::Gpu(mut gpu) = path else {
            return cpu::from_matrix(&distances, rule, &out, call);
        };
        let picking = Picking { nearest: gpu.scratch(|arena| self.carve(arena))?, out, rule };
        let params = PickingRows { picking, distances };
        gpu.launch(k::PICK_FURTHEST_BY_MATRIX, out.shape()[0] as u64, &params)?;
        gpu.finish()
    }
}
