//! The operators of one area, and their checked options.
//! Generated from the operators' declarations by `make generate`. Do not edit.

pub mod aggregate;
pub mod cloud;
pub mod clouds;
pub mod cluster;
pub mod furthest;
pub mod groups;
pub mod kd_tree;
pub mod neighbors;
pub mod query;
pub mod query_voxels;
pub mod scatter;
pub mod segment_reduce;
pub mod segments;
pub mod voxel_coords;
pub mod voxelize;

pub struct AggregateOptions {
    pub radius: f32,
    pub max_neighbors: Option<usize>,
    pub joining: crate::ops::points::aggregate::Joining,
    pub ignore_index: Option<i64>,
}

pub struct ClusterOptions {
    pub radius: f32,
    pub min_size: i64,
    pub max_neighbors: Option<usize>,
}

pub struct FurthestPointsOptions {
    pub count: i32,
    pub rule: crate::ops::points::furthest::PickRule,
}

pub struct NeighborsOptions {
    pub radius: f32,
    pub max_neighbors: Option<usize>,
}

pub struct QueryPointsOptions {
    pub count: i32,
    pub radius: Option<f32>,
    pub order: crate::ops::points::query::QueryOrder,
    pub min_radius: f32,
    pub repeats_first: bool,
}

pub struct QueryVoxelsOptions {
    pub count: i32,
    pub radius: f32,
    pub reach: [i32; 3],
    pub repeats_first: bool,
}

pub struct ScatterOptions {
    pub reduce: crate::ops::points::segments::Reduce,
}

pub struct SegmentReduceOptions {
    pub reduce: crate::ops::points::segments::Reduce,
}

pub struct SegmentReduceBackwardOptions {
    pub reduce: crate::ops::points::segments::Reduce,
    pub rows: i64,
}

pub struct VoxelCoordsOptions {
    pub voxel_size: [f64; 3],
    pub point_range: [f64; 6],
}

pub struct VoxelizeOptions {
    pub voxel_size: [f64; 3],
    pub point_range: [f64; 6],
    pub max_points: i32,
    pub max_voxels: i32,
    pub padded: bool,
}
