//! What the indices of a reduction, and of its gradient, must be.

use crate::error::RangeRule;
use crate::ops::points::segments::Reduce;

pub fn offsets(operator: &'static str) -> RangeRule {
    let requirement = "they must not fall, and must be from 0 to the number of rows or members";
    RangeRule { operator, argument: "offsets", requirement }
}

pub fn members(operator: &'static str) -> RangeRule {
    let requirement = "each one that is in a segment must be a row of values";
    RangeRule { operator, argument: "members", requirement }
}

/// cbindgen:ignore
pub const POINT_TO_VOXEL: RangeRule = RangeRule {
    operator: "scatter_backward",
    argument: "point_to_voxel",
    requirement: "each must be a row of grad_reduced, or -1",
};

/// For what the gradient of a mean divides by, or what routes that of a minimum or maximum.
pub fn source(operator: &'static str, reduce: Reduce) -> RangeRule {
    let (argument, requirement) = match reduce.selects() {
        true => ("winners", "each must be one of the rows that were reduced to it, or -1"),
        false => ("voxel_counts", "that of a voxel with points must be positive"),
    };
    RangeRule { operator, argument, requirement }
}
