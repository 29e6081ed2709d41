//! The operators. Each has its checks in `mod.rs`, beside `cpu.rs` and `gpu.rs`.

mod call;
mod delivery;
mod exponential;
mod grid;
mod hash;
pub mod heap;
mod precision;

pub use call::*;
pub use delivery::{Allocator, Delivery, Wanted};

pub mod boxes {
    pub mod box_iou;
    pub mod focal_loss;
    pub mod nms;
    pub mod roi_align;
    mod rotated;
    mod score_key;
    pub mod soft_nms;
}

pub mod image {
    pub mod conventions;
    pub mod convert;
    mod divisor;
    pub mod fill;
    pub mod letterbox;
    mod pixel;
    mod resample;
    pub mod resize;
    mod shapes;
    pub mod warp;
    mod words;
}

pub mod points {
    pub mod aggregate;
    pub mod cloud;
    pub mod cluster;
    mod groups;
    pub mod neighbors;
    pub mod scatter;
    pub mod segment_reduce;
    pub mod segments;
    pub mod voxel_coords;
    pub mod voxelize;
}
