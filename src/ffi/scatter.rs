//! Exports that combine the features of points.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::scatter::{Grouping, Scatter, Voxels};
use crate::ops::points::segment_reduce::Upstream;
use crate::ops::points::segments::Reduce;

/// How the rows of a voxel or a segment are combined.
pub type inb_reduce = i32;
/// Their sum, in a fixed order.
pub const INB_SUM: inb_reduce = 0;
/// That sum over their number.
pub const INB_MEAN: inb_reduce = 1;
/// The greatest, or NaN if one is. Of no rows, minus infinity.
pub const INB_MAX: inb_reduce = 2;
/// The least, or NaN if one is. Of no rows, infinity.
pub const INB_MIN: inb_reduce = 3;

pub(super) fn read_reduce(reduce: inb_reduce) -> Result<Reduce> {
    match reduce {
        INB_SUM => Ok(Reduce::Sum),
        INB_MEAN => Ok(Reduce::Mean),
        INB_MAX => Ok(Reduce::Max),
        INB_MIN => Ok(Reduce::Min),
        other => Err(error!(
            INB_ERROR_INVALID_ARGUMENT,
            "options.reduce is {other}; it must be INB_SUM, INB_MEAN, INB_MAX or INB_MIN"
        )),
    }
}

/// Options of `inb_scatter` and `inb_scatter_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_scatter_options {
    /// `sizeof(inb_scatter_options)`.
    pub size: u32,
    /// `INB_SUM`, `INB_MEAN`, `INB_MAX` or `INB_MIN`.
    pub reduce: inb_reduce,
}

/// Options of `inb_group_points`. There are none yet.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_group_points_options {
    /// `sizeof(inb_group_points_options)`.
    pub size: u32,
}

unsafe fn read_scatter(
    reader: Reader,
    features: *const inb_tensor,
    coords: *const inb_tensor,
    options: *const inb_scatter_options,
) -> Result<Scatter> {
    // SAFETY: the header's contract.
    unsafe {
        let reduce = read_reduce(read_sized("options", options)?.reduce)?;
        let features = reader.required("features", features)?;
        Scatter::new(features, reader.required("coords", coords)?, reduce)
    }
}

/// Combines the features of points with equal coordinates, as mmcv's DynamicScatter does. Voxels
/// come in lexicographic order. A point with a negative coordinate is dropped.
///
///   features        any real type [N, C]
///   coords          i32 or i64 [N, D]                  D is 1 to 4
///   reduced         as features [at least N, C]        out: each voxel's features
///   voxel_coords    as coords [at least N, D], or null out: each voxel's coordinates
///   point_to_voxel  i32 or i64 [N], or null            out: each point's voxel, or -1
///   voxel_counts    i32 or i64 [at least N], or null   out: each voxel's number of points
///   count           i64 [1]                            out: the number of voxels
///
/// A NaN or infinite feature shows in its voxel's result, and sets no warning.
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
        let reduced = CALL.required("reduced", reduced)?;
        let voxels = Voxels {
            coords: CALL.optional("voxel_coords", voxel_coords)?,
            point_to_voxel: CALL.optional("point_to_voxel", point_to_voxel)?,
            counts: CALL.optional("voxel_counts", voxel_counts)?,
            members: None,
            offsets: None,
            count: CALL.required("count", count)?,
        };
        scatter.run(&reduced, &voxels, &read_call(call)?)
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

/// The gradient of the features of `inb_scatter`, or of a reduction over a grouping's members.
///
///   grad_reduced    any real type [M, C]
///   point_to_voxel  i32 or i64 [N]
///   voxel_counts    i32 or i64 [M], or null     a mean needs it
///   winners         i32 or i64 [M, C], or null  from `inb_segment_select`; a minimum or maximum needs it
///   grad_features   as grad_reduced [N, C]      out: every row
///
/// A point whose voxel is -1 gets 0. These are out of range, and give NaN: any other voxel outside 0
/// to M - 1, a count below 1, and a winner that is neither -1 nor a point of its voxel. A voxel
/// without points is not read. It needs no workspace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_scatter_backward(
    grad_reduced: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_scatter_options,
    grad_features: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let reduce = read_reduce(read_sized("options", options)?.reduce)?;
        let gradient = CALL.required("grad_reduced", grad_reduced)?;
        Upstream::new(gradient, CALL.optional("winners", winners)?, reduce)?.spread_by_map(
            &CALL.required("point_to_voxel", point_to_voxel)?,
            CALL.optional("voxel_counts", voxel_counts)?.as_ref(),
            &CALL.required("grad_features", grad_features)?,
            &read_call(call)?,
        )
    })
}

unsafe fn read_grouping(
    reader: Reader,
    coords: *const inb_tensor,
    options: *const inb_group_points_options,
) -> Result<Grouping> {
    // SAFETY: the header's contract.
    unsafe {
        read_sized("options", options)?;
        Grouping::new(reader.required("coords", coords)?)
    }
}

/// The grouping of `inb_scatter` alone. With its members and offsets, `inb_segment_reduce` gives the
/// bits that `inb_scatter` would, for any number of feature tensors.
///
///   coords, voxel_coords, point_to_voxel and voxel_counts are as for `inb_scatter`
///   members  i32 or i64 [at least N], or null      out: each voxel's points, ascending
///   offsets  i32 or i64 [at least N + 1], or null  out: where each voxel starts in `members`, and
///                                                  where the last one ends
///   count    i64 [2]                               out: the numbers of voxels and of members
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_group_points(
    coords: *const inb_tensor,
    options: *const inb_group_points_options,
    voxel_coords: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let grouping = read_grouping(CALL, coords, options)?;
        let voxels = Voxels {
            coords: CALL.optional("voxel_coords", voxel_coords)?,
            point_to_voxel: CALL.optional("point_to_voxel", point_to_voxel)?,
            counts: CALL.optional("voxel_counts", voxel_counts)?,
            members: CALL.optional("members", members)?,
            offsets: CALL.optional("offsets", offsets)?,
            count: CALL.required("count", count)?,
        };
        grouping.run(&voxels, &read_call(call)?)
    })
}

/// For `inb_group_points`: the rows that `members` and each per-voxel output need, the length that
/// `offsets` needs, and the workspace size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_group_points_query(
    coords: *const inb_tensor,
    options: *const inb_group_points_options,
    out_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let grouping = read_grouping(QUERY, coords, options)?;
        store(out_capacity, grouping.capacity());
        store(out_offsets_capacity, grouping.capacity() + 1);
        store(out_workspace_bytes, grouping.workspace_bytes());
        Ok(())
    })
}
