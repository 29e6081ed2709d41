//! The operators of one area, and their checked options.
//! Generated from the operators' declarations by `make generate`. Do not edit.

pub mod conventions;
pub mod convert;
pub mod fill;
pub mod letterbox;
pub mod pixel;
pub mod pool;
pub mod resample;
pub mod resize;
pub mod shapes;
pub mod warp;
pub mod words;

pub struct ConvertOptions {
    pub is_scaled: bool,
    pub scale: f64,
    pub shift: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Centre = 0,
    Corner = 1,
    Stretch = 2,
}

pub struct LetterboxOptions {
    pub descriptors: i32,
    pub interpolation: crate::ops::image::Interpolation,
    pub convention: crate::ops::image::Convention,
    pub antialias: bool,
    pub fit: crate::ops::image::Fit,
    pub shrink_only: bool,
    pub swap_red_blue: bool,
    pub fill: [f32; 4],
    pub mean: [f32; 4],
    pub std: [f32; 4],
    pub exact_fill: Option<crate::tensor::Tensor>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    Nearest = 0,
    Linear = 1,
    Cubic = 2,
    Area = 3,
    Lanczos = 4,
    NearestExact = 6,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    Opencv = 0,
    OpencvCuda = 1,
    Pytorch = 2,
    PytorchAlignCorners = 3,
    Pillow = 4,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Down = 0,
    Up = 1,
}

pub struct ResizeOptions {
    pub interpolation: crate::ops::image::Interpolation,
    pub convention: crate::ops::image::Convention,
    pub antialias: bool,
    pub scale_y: f64,
    pub scale_x: f64,
}

pub struct PyramidOptions {
    pub direction: crate::ops::image::Direction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MatrixKind {
    Affine = 0,
    Perspective = 1,
}

pub struct WarpOptions {
    pub transform: crate::ops::image::MatrixKind,
    pub inverse: bool,
    pub interpolation: crate::ops::image::Interpolation,
    pub border: crate::ops::image::warp::Border,
    pub convention: crate::ops::image::Convention,
    pub fill: [f32; 4],
    pub matrix: [f64; 9],
    pub exact_fill: Option<crate::tensor::Tensor>,
}

pub struct RemapOptions {
    pub relative: bool,
    pub interpolation: crate::ops::image::Interpolation,
    pub border: crate::ops::image::warp::Border,
    pub convention: crate::ops::image::Convention,
    pub fill: [f32; 4],
    pub exact_fill: Option<crate::tensor::Tensor>,
}
