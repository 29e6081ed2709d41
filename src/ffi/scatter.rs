//! Exports that combine the features of points.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::scatter::{Scatter, Voxels};
use crate::ops::points::segments::Reduce;

/// How the features of a voxel's points are combined.
pub type inb_reduce = i32;
/// Their sum, in a fixed order.
pub const INB_SUM: inb_reduce = 0;
/// That sum over their number.
pub const INB_MEAN: inb_reduce = 1;
/// The greatest that is not NaN, or minus infinity.
pub const INB_MAX: inb_reduce = 2;

/// Options of `inb_scatter`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_scatter_options {
    /// `sizeof(inb_scatter_options)`.
    pub size: u32,
    /// `INB_SUM`, `INB_MEAN` or `INB_MAX`.
    pub reduce: inb_reduce,
}

unsafe fn read_scatter(
    reader: Reader,
    features: *const inb_tensor,
    coords: *const inb_tensor,
    options: *const inb_scatter_options,
) -> Result<Scatter> {
    // SAFETY: the header's contract.
    unsafe {
        let reduce = match read_sized("options", options)?.reduce {
            INB_SUM => Reduce::Sum,
            INB_MEAN => Reduce::Mean,
            INB_MAX => Reduce::Max,
            other => Err(error!(
                INB_ERROR_INVALID_ARGUMENT,
                "options.reduce is {other}; it must be INB_SUM, INB_MEAN or INB_MAX"
            ))?,
        };
        let features = reader.required("features", features)?;
        Scatter::new(features, reader.required("coords", coords)?, reduce)
    }
}

/// Combines the features of points with equal coordinates, as mmcv's DynamicScatter does. Voxels
/// come in lexicographic order. A point with a negative coordinate is dropped.
///
///   features        f32 [N, C]
///   coords          i32 or i64 [N, D]                  D is 1 to 4
///   reduced         f32 [at least N, C]                out: each voxel's features
///   voxel_coords    as coords [at least N, D], or null out: each voxel's coordinates
///   point_to_voxel  i32 or i64 [N], or null            out: each point's voxel, or -1
///   voxel_counts    i32 or i64 [at least N], or null   out: each voxel's number of points
///   count           i64 [1]                            out: the number of voxels
///
/// A NaN or infinite feature goes into a sum or a mean like any other, and sets no warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_scatter(
    features: *const inb_tensor,
    coords: *const inb_tensor,
    options: *const inb_scatter_options,
    reduced: *const inb_tensor,
    voxel_coords: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let scatter = read_scatter(CALL, features, coords, options)?;
        let voxels = Voxels {
            reduced: CALL.required("reduced", reduced)?,
            coords: CALL.optional("voxel_coords", voxel_coords)?,
            point_to_voxel: CALL.optional("point_to_voxel", point_to_voxel)?,
            counts: CALL.optional("voxel_counts", voxel_counts)?,
            count: CALL.required("count", count)?,
        };
        scatter.run(&voxels, &read_call(call)?)
    })
}

/// The rows that each per-voxel output needs, and the workspace size, for `inb_scatter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_scatter_query(
    features: *const inb_tensor,
    coords: *const inb_tensor,
    options: *const inb_scatter_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let scatter = read_scatter(QUERY, features, coords, options)?;
        store(out_capacity, scatter.capacity());
        store(out_workspace_bytes, scatter.workspace_bytes());
        Ok(())
    })
}
