//! The operators of one area, and their checked options.
//! Generated from the operators' declarations by `make generate`. Do not edit.

pub mod cell_table;
pub mod cells;
pub mod conv;
pub mod dense;
pub mod geometry;
pub mod link_table;
pub mod links;
pub mod pair_product;
pub mod pool;

pub struct SparseWindowOptions {
    pub batch: i32,
    pub grid: [i32; 4],
    pub new_grid: [i32; 4],
    pub kernel: [i32; 4],
    pub stride: [i32; 4],
    pub padding: [i32; 4],
    pub dilation: [i32; 4],
    pub transposed: bool,
}

pub struct SparseCellsPaddedOptions {
    pub batch: i32,
    pub grid: [i32; 4],
    pub new_grid: [i32; 4],
    pub kernel: [i32; 4],
    pub stride: [i32; 4],
    pub padding: [i32; 4],
    pub dilation: [i32; 4],
    pub transposed: bool,
    pub capacity: i32,
}

pub struct SparseConvOptions {
    pub mirrored: bool,
    pub relu: bool,
}

pub struct SparseConvBatchNormOptions {
    pub relu: bool,
    pub epsilon: f64,
}

pub struct SparseConvBackwardWeightOptions {
    pub mirrored: bool,
}

pub struct SparseDenseOptions {
    pub batch: i32,
    pub grid: [i32; 4],
}

pub struct SubmanifoldLinksOptions {
    pub batch: i32,
    pub grid: [i32; 4],
    pub kernel: [i32; 4],
    pub dilation: [i32; 4],
}

pub struct ReverseLinksOptions {
    pub rows: i32,
}

pub struct SparsePoolOptions {
    pub reduce: crate::ops::points::segments::Reduce,
}
