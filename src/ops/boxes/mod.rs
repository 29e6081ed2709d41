//! The operators of one area, and their checked options.
//! Generated from the operators' declarations by `make generate`. Do not edit.

pub mod box_cells;
pub mod box_frame;
pub mod box_iou;
pub mod focal_loss;
pub mod nms;
pub mod points_in_boxes;
pub mod roi_align;
pub mod rotated;
pub mod score_key;
pub mod soft_nms;

pub struct ListPointsInBoxesOptions {
    pub stands_on_z: bool,
    pub margin: f32,
    pub quirks: bool,
    pub grid: [i32; 3],
    pub count: i32,
    pub repeats: bool,
}

pub struct PoolPointsInBoxesOptions {
    pub stands_on_z: bool,
    pub margin: f32,
    pub quirks: bool,
    pub grid: [i32; 3],
    pub reduce: crate::ops::points::segments::Reduce,
    pub max_points: Option<usize>,
}

pub struct PoolPointsInBoxesBackwardOptions {
    pub stands_on_z: bool,
    pub margin: f32,
    pub quirks: bool,
    pub grid: [i32; 3],
    pub reduce: crate::ops::points::segments::Reduce,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    Iou = 0,
    Iof = 1,
}

pub struct BoxIouOptions {
    pub mode: crate::ops::boxes::Overlap,
    pub aligned: bool,
    pub offset: bool,
}

pub struct BoxIouRotatedOptions {
    pub mode: crate::ops::boxes::Overlap,
    pub aligned: bool,
    pub counter_clockwise: bool,
    pub quirks: bool,
}

pub struct BoxIou3DOptions {
    pub mode: crate::ops::boxes::Overlap,
    pub aligned: bool,
    pub bev: bool,
    pub stands_on_z: bool,
    pub undivided: bool,
    pub quirks: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    ZeroBased = 0,
    OneBased = 1,
}

pub struct SigmoidFocalLossOptions {
    pub labels: crate::ops::boxes::Labels,
    pub gamma: f64,
    pub alpha: f64,
    pub ignore_index: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Corners = 0,
    Pixels = 1,
    Clockwise = 2,
    CounterClockwise = 3,
    Bev = 4,
    UprightBev = 5,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Score = 0,
    Index = 1,
}

pub struct NmsOptions {
    pub iou_threshold: f64,
    pub format: crate::ops::boxes::Format,
    pub order: crate::ops::boxes::Order,
    pub limit: Option<usize>,
    pub score_threshold: Option<f64>,
    pub arithmetic: crate::ops::boxes::nms::Arithmetic,
}

pub struct NmsMatchOptions {
    pub format: crate::ops::boxes::Format,
    pub iou_threshold: f64,
    pub arithmetic: crate::ops::boxes::nms::Arithmetic,
}

pub struct PointsInBoxesOptions {
    pub stands_on_z: bool,
    pub margin: f32,
    pub quirks: bool,
}

pub struct RoiAlignOptions {
    pub spatial_scale: f64,
    pub sampling_ratio: i32,
    pub variant: crate::ops::boxes::roi_align::Variant,
}

pub struct RoiAlignPyramidOptions {
    pub descriptors: i32,
    pub sampling_ratio: i32,
    pub variant: crate::ops::boxes::roi_align::Variant,
    pub scales: [f64; 8],
    pub least_areas: [f64; 8],
    pub counts_last_pixel: bool,
}

pub struct RoiAlignLevelBackwardOptions {
    pub level: i32,
    pub spatial_scale: f64,
    pub sampling_ratio: i32,
    pub variant: crate::ops::boxes::roi_align::Variant,
}

pub struct SoftNmsOptions {
    pub method: crate::ops::boxes::soft_nms::Method,
    pub iou_threshold: f64,
    pub sigma: f64,
    pub min_score: f64,
    pub offset: bool,
    pub strict: bool,
    pub limit: Option<usize>,
}
