//! The operators of one area, and their checked options.
//! Generated from the operators' declarations by `make generate`. Do not edit.

pub mod attention;
pub mod bilinear;
pub mod carafe;
pub mod crews;
pub mod deform_conv;
pub mod gather;
pub mod levels;
pub mod limits;
pub mod pixels;
pub mod roi_pool;
pub mod spread;
pub mod staging;

pub struct DeformAttentionOptions {
    pub open_border: bool,
}

pub struct CarafeOptions {
    pub kernel_size: i32,
}

pub struct DeformConvOptions {
    pub stride: [i32; 2],
    pub padding: [i32; 2],
    pub dilation: [i32; 2],
    pub open_border: bool,
}

pub struct WeightedGatherBackwardOptions {
    pub points: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Max = 0,
    Mean = 1,
}

pub struct RoiPoolOptions {
    pub pooled_height: i32,
    pub pooled_width: i32,
    pub mode: crate::ops::sampling::Mode,
    pub spatial_scale: f64,
    pub bins: crate::ops::sampling::roi_pool::BinRule,
    pub sampling_ratio: i32,
    pub groups: [i32; 2],
    pub offset_scale: f64,
    pub rotation: crate::ops::sampling::roi_pool::Rotation,
    pub quirks: bool,
}
