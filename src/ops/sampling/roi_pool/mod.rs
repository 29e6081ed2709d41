//! RoIPool and its relatives, and their gradients.

mod bins;
mod cpu;
mod gpu;

use super::crews::chunks_of;
use super::limits::{check_count, check_map, product};
use super::pixels::ungrouped;
use super::staging::check_stageable;
use super::{Mode, RoiPoolOptions};
use crate::cuda::kernels::sampling::roi_bins::RoiBins;
pub use crate::cuda::kernels::sampling::roi_bins::{BinRule, Rotation};
use crate::cuda::kernels::sampling::roi_locate::Locating;
use crate::cuda::kernels::sampling::roi_pool::BLOCK_BINS;
use crate::cuda::{Alarm, Array};
use crate::error::{RangeRule, Result};
use crate::ops::divisor::Divisor;
use crate::ops::precision::check_not_narrowed;
use crate::ops::{Call, Path, checked_length, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};

/// More would only slow a small box down.
const MOST_RATIO: i32 = 64;

fn image_rule(operator: &'static str) -> RangeRule {
    let requirement = "the first column must be the number of an image, or -1 for padding";
    RangeRule { operator, argument: "boxes", requirement }
}

const ARGMAX_RULE: RangeRule = RangeRule {
    operator: "roi_pool_backward",
    argument: "argmax",
    requirement: "each must be -1, or name a sample of its bin",
};

impl BinRule {
    fn gives_windows(self) -> bool {
        matches!(self, Self::Rounded | Self::RoundedOpen | Self::Unrounded)
    }
}

/// The boxes, and how they are pooled. Its shapes are set once all tensors are known.
#[derive(Clone, Copy)]
struct Pooling {
    operator: &'static str,
    locating: Locating,
}

fn check_options(options: &RoiPoolOptions, has_offsets: bool) -> Result<()> {
    let &RoiPoolOptions {
        spatial_scale, offset_scale, sampling_ratio: ratio, bins, groups, ..
    } = options;
    let is_finite = |scale: f64| (scale as f32).is_finite();
    ensure!(
        is_finite(spatial_scale) && is_finite(offset_scale),
        INB_ERROR_INVALID_ARGUMENT,
        "spatial_scale is {spatial_scale} and offset_scale {offset_scale}; they must be finite, also as f32"
    );
    ensure!(
        bins.gives_windows() || ratio <= MOST_RATIO,
        INB_ERROR_INVALID_ARGUMENT,
        "sampling_ratio is {ratio}; it must be at most {MOST_RATIO}"
    );
    ensure!(
        bins != BinRule::Rfcn || (ratio > 0 && options.mode == Mode::Mean),
        INB_ERROR_INVALID_ARGUMENT,
        "the bins are those of R-FCN; they need the mean, and a positive sampling_ratio"
    );
    ensure!(
        groups.iter().all(|&count| count >= 1),
        INB_ERROR_INVALID_ARGUMENT,
        "groups is {groups:?}; each must be at least 1"
    );
    let is_upright = options.rotation == Rotation::Upright;
    ensure!(
        is_upright || matches!(bins, BinRule::Unaligned | BinRule::HalfPixel),
        INB_ERROR_INVALID_ARGUMENT,
        "the boxes are rotated; their bins must be those of RoIAlign, aligned or not"
    );
    ensure!(
        !has_offsets || (is_upright && !bins.gives_windows() && options.mode == Mode::Mean),
        INB_ERROR_INVALID_ARGUMENT,
        "offsets is given; it needs the mean, upright boxes and bins that are sampled"
    );
    Ok(())
}

impl Pooling {
    fn new(
        operator: &'static str,
        features: &Tensor,
        boxes: &Tensor,
        offsets: Option<&Tensor>,
        options: RoiPoolOptions,
    ) -> Result<Self> {
        check_options(&options, offsets.is_some())?;
        check_not_narrowed(&[Some(boxes), offsets], features)?;
        let roi_bins = RoiBins {
            records: Array::empty(),
            of_bins: Array::empty(),
            of_runs: Array::empty(),
            of_bands: Array::empty(),
            rois: boxes.shape()[0] as u32,
            images: 0,
            shape: [0; 2],
            map: [0; 2],
            rule: options.bins,
            takes_max: options.mode == Mode::Max,
            has_quirks: options.quirks,
        };
        let locating = Locating {
            roi_bins,
            boxes: boxes.view(),
            offsets: View::optional(offsets),
            argmax: View::absent(),
            warnings: View::absent(),
            bad_images: Alarm::UNUSED,
            bad_argmax: Alarm::UNUSED,
            scale: options.spatial_scale,
            offset_scale: options.offset_scale,
            width: Divisor::new(0),
            ratio: options.sampling_ratio.max(0) as u32,
            groups: [1, 0].map(|axis| options.groups[axis] as u32),
            rotation: options.rotation,
        };
        Ok(Self { operator, locating })
    }

    /// `tensor` has a row for each box.
    fn with_bins(mut self, tensor: &Tensor, [channels, rows, columns]: [usize; 3]) -> Result<Self> {
        let bins = product(&[tensor.shape()[0].max(1) as usize, rows, columns]);
        check_count(tensor, "bins", bins)?;
        let blocks = bins.div_ceil(BLOCK_BINS) * chunks_of(channels);
        check_count(tensor, "tiles of 32 bins by 32 channels", blocks)?;
        self.locating.roi_bins.shape = [columns as u32, rows as u32];
        Ok(self)
    }

    fn with_gradient(self, grad_out: &Tensor) -> Result<Self> {
        let [_, channels, rows, columns] = grad_out.view().shape();
        let pooling = self.with_bins(grad_out, [channels, rows, columns])?;
        check_stageable(grad_out, &ungrouped(grad_out.view())).map(|()| pooling)
    }

    /// Also gives the map by image, group, channel, y and x.
    fn with_map(mut self, map: &Tensor) -> Result<(Self, View<5>)> {
        check_map(map)?;
        let ([images, channels, height, width], groups) = (map.view().shape(), self.groups());
        ensure!(
            channels.is_multiple_of(groups),
            INB_ERROR_SHAPE,
            "{} has {channels} channels; they must be a multiple of the {groups} groups",
            map.name
        );
        let planes = map.view::<4>().split::<5>(1, [channels / groups, groups]).transposed(1, 2);
        check_stageable(map, &planes)?;
        let bins = &mut self.locating.roi_bins;
        (bins.images, bins.map) = (images as u32, [width as u32, height as u32]);
        Ok((self, planes))
    }

    fn groups(&self) -> usize {
        product(&self.locating.groups.map(|count| count as usize))
    }

    fn count(&self) -> usize {
        let RoiBins { rois, shape: [columns, rows], .. } = self.locating.roi_bins;
        (columns * rows * rois) as usize
    }
}

/// The forward pass, or the gradient of the offsets.
pub struct Sampling {
    input: Tensor,
    planes: View<5>,
    pooling: Pooling,
    /// Absent in the forward pass.
    grad_out: View<4>,
}

impl Sampling {
    fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.input, |arena| gpu::carve_sampling(arena, self))
    }
}

pub struct Forward(Sampling);

pub fn roi_pool(
    input: Tensor,
    boxes: Tensor,
    offsets: Option<Tensor>,
    options: RoiPoolOptions,
) -> Result<Forward> {
    let rows = checked_length("pooled_height", options.pooled_height)?;
    let columns = checked_length("pooled_width", options.pooled_width)?;
    let pooling = Pooling::new("roi_pool", &input, &boxes, offsets.as_ref(), options)?;
    let (pooling, planes) = pooling.with_map(&input)?;
    let pooling = pooling.with_bins(&boxes, [planes.shape()[2], rows, columns])?;
    Ok(Forward(Sampling { input, planes, pooling, grad_out: View::absent() }))
}

impl Forward {
    pub fn workspace_bytes(&self) -> usize {
        self.0.workspace_bytes()
    }

    pub fn run(&self, out: Tensor, argmax: Option<Tensor>, call: &Call, path: Path) -> Result<()> {
        let results = [out.view(), View::optional(argmax.as_ref())];
        match path {
            _ if out.extent().is_empty() => Ok(()),
            Path::Cpu if out.dtype() == Dtype::F64 => cpu::pool::<f64>(&self.0, results, call),
            Path::Cpu => cpu::pool::<f32>(&self.0, results, call),
            Path::Gpu(gpu) => gpu::pool(gpu, &self.0, results, call),
        }
    }
}

pub struct BackwardOffsets(Sampling);

pub fn roi_pool_backward_offsets(
    input: Tensor,
    boxes: Tensor,
    offsets: Tensor,
    grad_out: Tensor,
    options: RoiPoolOptions,
) -> Result<BackwardOffsets> {
    let pooling =
        Pooling::new("roi_pool_backward_offsets", &input, &boxes, Some(&offsets), options)?;
    let (pooling, planes) = pooling.with_gradient(&grad_out)?.with_map(&input)?;
    Ok(BackwardOffsets(Sampling { input, planes, pooling, grad_out: grad_out.view() }))
}

impl BackwardOffsets {
    pub fn workspace_bytes(&self) -> usize {
        self.0.workspace_bytes()
    }

    pub fn run(&self, grad_offsets: Tensor, call: &Call, path: Path) -> Result<()> {
        let (job, out) = (&self.0, grad_offsets.view());
        match path {
            _ if grad_offsets.extent().is_empty() => Ok(()),
            Path::Cpu if job.input.dtype() == Dtype::F64 => cpu::move_bins::<f64>(job, out, call),
            Path::Cpu => cpu::move_bins::<f32>(job, out, call),
            Path::Gpu(gpu) => gpu::move_bins(gpu, job, out, call),
        }
    }
}

pub struct Backward {
    grad_out: Tensor,
    pooling: Pooling,
}

pub fn roi_pool_backward(
    grad_out: Tensor,
    boxes: Tensor,
    offsets: Option<Tensor>,
    argmax: Option<Tensor>,
    options: RoiPoolOptions,
) -> Result<Backward> {
    let takes_max = options.mode == Mode::Max;
    ensure!(
        argmax.is_some() || !takes_max,
        INB_ERROR_INVALID_ARGUMENT,
        "argmax is missing; the maximum needs it"
    );
    let pooling = Pooling::new("roi_pool_backward", &grad_out, &boxes, offsets.as_ref(), options)?;
    let mut pooling = pooling.with_gradient(&grad_out)?;
    pooling.locating.argmax = View::optional(argmax.filter(|_| takes_max).as_ref());
    Ok(Backward { grad_out, pooling })
}

impl Backward {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.grad_out, |arena| gpu::carve_backward(arena, self))
    }

    pub fn run(&self, grad_input: Tensor, call: &Call, path: Path) -> Result<()> {
        let (pooling, planes) = self.pooling.with_map(&grad_input)?;
        ensure!(
            planes.shape()[2] == self.grad_out.shape()[1] as usize,
            INB_ERROR_SHAPE,
            "grad_input has shape {:?}; its channels must be the {} of grad_out times the {} groups",
            grad_input.shape(),
            self.grad_out.shape()[1],
            pooling.groups()
        );
        check_count(&grad_input, "tiles", gpu::Tiling::of(&planes).blocks())?;
        let job = &Self { grad_out: self.grad_out.clone(), pooling };
        match path {
            _ if grad_input.extent().is_empty() => Ok(()),
            Path::Cpu if planes.dtype() == Dtype::F64 => cpu::unpool::<f64>(job, planes, call),
            Path::Cpu => cpu::unpool::<f32>(job, planes, call),
            Path::Gpu(gpu) => gpu::unpool(gpu, job, planes, call),
        }
    }
}
