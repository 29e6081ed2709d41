//! RoIAlign over a feature pyramid: the boxes get their levels, and each map then pools its own.

use super::bins::Roi;
use super::{Backward, IMAGE_RULE, Pooling, Sampling, cpu, gpu, is_wide, roi_align_backward};
use crate::cuda::kernels::boxes::roi_levels::{CHOOSING_THREADS, LevelChoice, MOST_MAPS};
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::{Alarm, kernels};
use crate::error::{RangeRule, Result};
use crate::ops::boxes::{RoiAlignLevelBackwardOptions, RoiAlignOptions, RoiAlignPyramidOptions};
use crate::ops::heap::{collected, reserved};
use crate::ops::precision::Precision;
use crate::ops::{Call, Operands, Path};
use crate::tensor::Axis::{Any, Is};
use crate::tensor::{Dtype, INTEGERS, REALS, Tensor, View};

const PYRAMID_IMAGE_RULE: RangeRule = RangeRule { operator: "roi_align_pyramid", ..IMAGE_RULE };
const LEVEL_RULE: RangeRule = RangeRule {
    argument: "levels",
    requirement: "each must be the number of a map, or -1 for none",
    ..PYRAMID_IMAGE_RULE
};

impl LevelChoice {
    /// As in `kernels/boxes/roi_levels.cu`.
    fn level<R: Precision>(&self, roi: usize) -> i64 {
        if self.given.is_present() {
            return self.given.get_integer([roi]);
        }
        let [width, height] = [0, 1].map(|axis| {
            let length =
                R::read(&self.boxes, [roi, 3 + axis]) - R::read(&self.boxes, [roi, 1 + axis]);
            if self.counts_last_pixel { length + R::ONE } else { length }
        });
        let (area, least): (f64, _) = ((width * height).into(), &self.least_areas);
        if area.is_nan() {
            return if least[0] == f64::NEG_INFINITY { 0 } else { -1 };
        }
        least[..self.maps as usize].iter().filter(|&&least| area >= least).count() as i64 - 1
    }
}

fn on_cpu<R: Precision>(choice: &LevelChoice, poolings: &[Pooling], call: &Call) -> Result<()> {
    let [rois, channels, rows, columns] = choice.out.shape();
    let is_wide = choice.boxes.dtype() == Dtype::F64;
    let level = |roi| if is_wide { choice.level::<f64>(roi) } else { choice.level::<f32>(roi) };
    let is_stray = |level: i64| !(-1..choice.maps.into()).contains(&level);
    let mut levels = (0..rois).map(|roi| (roi, level(roi)));
    call.check_range(LEVEL_RULE, levels.clone().find(|&(_, level)| is_stray(level)))?;
    if channels * rows * columns != 0 {
        let any_map = Pooling { levels: View::absent(), ..poolings[0] };
        let stray_image = |(roi, level): (usize, i64)| {
            let image = Roi::<R>::read(&any_map, roi).stray_image?;
            (level != -1 && !is_stray(level)).then_some((roi, image))
        };
        call.check_range(PYRAMID_IMAGE_RULE, levels.clone().find_map(stray_image))?;
    }
    for (roi, level) in &mut levels {
        choice.levels.set_integer([roi], if is_stray(level) { -1 } else { level });
        let value = if is_stray(level) { f32::NAN } else { 0.0 };
        for i in 0..if is_stray(level) || level == -1 { channels * rows * columns } else { 0 } {
            choice.out.set_f32([roi, i / columns / rows, i / columns % rows, i % columns], value);
        }
    }
    poolings.iter().try_for_each(|pooling| cpu::forward::<R>(pooling, call))
}

pub fn roi_align_pyramid(
    maps: Vec<Tensor>,
    boxes: Tensor,
    levels: Option<Tensor>,
    options: RoiAlignPyramidOptions,
    out: Tensor,
    chosen: Tensor,
    call: &Call,
) -> Result<()> {
    let RoiAlignPyramidOptions { sampling_ratio, variant, scales, least_areas, .. } = options;
    let count = maps.len();
    ensure!(
        count <= MOST_MAPS,
        INB_ERROR_TOO_LARGE,
        "there are {count} maps; the limit is {MOST_MAPS}"
    );
    let first = maps[0].check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")]);
    let ([images, channels, ..], dtype) =
        (first.map_err(|error| error.at_index(0))?, maps[0].dtype());
    for (index, map) in maps.iter().enumerate() {
        let checked = map.check(&[dtype], [Is(images), Is(channels), Any("H"), Any("W")]);
        checked.map_err(|error| error.at_index(index))?;
    }
    let [rois, _] = boxes.check(REALS, [Any("K"), Is(5)])?;
    levels.as_ref().map(|levels| levels.check(INTEGERS, [Is(rois)])).transpose()?;
    out.check(&[dtype], [Is(rois), Is(channels), Any("PH"), Any("PW")])?;
    chosen.check(&[Dtype::I32], [Is(rois)])?;
    let areas = &least_areas[..count];
    ensure!(
        levels.is_some() || (areas.is_sorted() && !areas[0].is_nan()),
        INB_ERROR_INVALID_ARGUMENT,
        "options.least_areas is {areas:?}; they must be numbers that do not fall"
    );
    let inputs = &collected(maps.iter().map(Some).chain([Some(&boxes), levels.as_ref()]))?;
    let path =
        call.path(Operands { inputs, outputs: &[Some(&out), Some(&chosen)], count: None })?;
    let mut poolings = reserved(count)?;
    for (level, (map, spatial_scale)) in (0..).zip(maps.iter().zip(scales)) {
        let sampling = Sampling::new(RoiAlignOptions { spatial_scale, sampling_ratio, variant })?;
        let pooling = Pooling::new(map, &out, &boxes, sampling, call);
        if !out.extent().is_empty() {
            poolings.push(Pooling { levels: chosen.view(), level, ..pooling });
        }
    }
    let mut choice = LevelChoice {
        boxes: boxes.view(),
        given: View::optional(levels.as_ref()),
        levels: chosen.view(),
        out: out.view(),
        stray: Alarm::UNUSED,
        least_areas,
        maps: count as u32,
        counts_last_pixel: options.counts_last_pixel,
    };
    match (path, is_wide(&out, &boxes)) {
        _ if rois == 0 => Ok(()),
        (Path::Cpu, false) => on_cpu::<f32>(&choice, &poolings, call),
        (Path::Cpu, true) => on_cpu::<f64>(&choice, &poolings, call),
        (Path::Gpu(mut gpu), is_wide) => {
            choice.stray = call.alarm_if(levels.is_some(), &mut gpu, LEVEL_RULE)?;
            let bad_images = call.alarm(&mut gpu, PYRAMID_IMAGE_RULE)?;
            let blocks = (rois as usize).div_ceil(CHOOSING_THREADS / LANES);
            gpu.launch(kernels::CHOOSE_LEVELS, blocks as u64, &choice)?;
            for pooling in poolings {
                gpu::forward(&gpu, Pooling { bad_images, ..pooling }, is_wide)?;
            }
            gpu.finish()
        }
    }
}

pub fn roi_align_level_backward(
    grad_out: Tensor,
    boxes: Tensor,
    chosen: Tensor,
    options: RoiAlignLevelBackwardOptions,
) -> Result<Backward> {
    let RoiAlignLevelBackwardOptions { level, spatial_scale, sampling_ratio, variant } = options;
    ensure!(
        level >= 0,
        INB_ERROR_INVALID_ARGUMENT,
        "options.level is {level}; it must not be negative"
    );
    let options = RoiAlignOptions { spatial_scale, sampling_ratio, variant };
    Ok(Backward { levels: (chosen.view(), level), ..roi_align_backward(grad_out, boxes, options)? })
}
