//! Exports that put points into the cells of a grid.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::{check_reserved, read_flag, store};
use crate::error::{Result, inb_status};
use crate::ops::points::voxel_coords::{self, Bounds};
use crate::ops::points::voxelize::{Limits, Outputs, Voxelize};
use std::mem::offset_of;

/// Options of `inb_voxel_coords`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_voxel_coords_options {
    /// `sizeof(inb_voxel_coords_options)`.
    pub size: u32,
    /// A cell's size along x, y and z.
    pub voxel_size: [f32; 3],
    /// The least x, y and z, then the greatest. Each axis has round((greatest - least) / size)
    /// cells, which must be 1 to `INB_MAX_LENGTH`.
    pub point_range: [f32; 6],
    /// Unless it is all zeros, this and `point_range_f64` replace the two fields above. They are
    /// rounded to f32 unless the points are f64.
    pub voxel_size_f64: [f64; 3],
    /// See `voxel_size_f64`.
    pub point_range_f64: [f64; 6],
}

/// Reads the four fields of a grid from either struct of options.
macro_rules! bounds_of {
    ($options:ident) => {
        if $options.voxel_size_f64 == [0.0; 3] {
            let (size, range) = ($options.voxel_size, $options.point_range);
            Bounds { size: size.map(f64::from), range: range.map(f64::from) }
        } else {
            Bounds { size: $options.voxel_size_f64, range: $options.point_range_f64 }
        }
    };
}

/// The cell of each point, floor((p - least) / size), as in mmcv. The arithmetic is f64 for f64
/// points, and else f32. Needs no workspace.
///
///   points  real [N, at least 3]  x, y, z, and columns that are not read
///   coords  i32 or i64 [N, 3]     out: z, y, x, or -1, -1, -1 for a point outside the grid
///
/// A non-finite point is outside the grid, and sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_voxel_coords(
    points: *const inb_tensor,
    options: *const inb_voxel_coords_options,
    coords: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let first_size = offset_of!(inb_voxel_coords_options, voxel_size_f64);
        let options = read_grown("options", options, first_size)?;
        voxel_coords::run(
            &CALL.required("points", points)?,
            bounds_of!(options),
            &CALL.required("coords", coords)?,
            &read_call(call)?,
        )
    })
}

/// Options of `inb_voxelize`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_voxelize_options {
    /// `sizeof(inb_voxelize_options)`.
    pub size: u32,
    /// As in `inb_voxel_coords_options`.
    pub voxel_size: [f32; 3],
    /// As in `inb_voxel_coords_options`.
    pub point_range: [f32; 6],
    /// The most points in a voxel: 1 to `INB_MAX_LENGTH`.
    pub max_points: i32,
    /// The most voxels in a cloud: 1 to `INB_MAX_LENGTH`.
    pub max_voxels: i32,
    /// As in `inb_voxel_coords_options`.
    pub voxel_size_f64: [f64; 3],
    /// As in `inb_voxel_coords_options`.
    pub point_range_f64: [f64; 6],
    /// 1 if rows of padding may follow the last cloud. They are not read. Otherwise 0.
    pub padded: i32,
    /// Must be zero.
    pub reserved: u32,
}

unsafe fn read_voxelize(
    reader: Reader,
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_voxelize_options,
) -> Result<Voxelize> {
    // SAFETY: the header's contract.
    unsafe {
        let first_size = offset_of!(inb_voxelize_options, voxel_size_f64);
        let options = read_grown("options", options, first_size)?;
        check_reserved(options.reserved)?;
        Voxelize::new(
            reader.required("points", points)?,
            reader.optional("lengths", lengths)?,
            bounds_of!(options),
            Limits::new(options.max_points, options.max_voxels)?,
            read_flag("padded", options.padded)?,
        )
    }
}

/// Hard voxelization, with the result of mmcv's repeatable mode and the cells of
/// `inb_voxel_coords`. Voxels come in order of first appearance, and hold their earliest points in
/// order. Once a cloud has `max_voxels`, new cells are refused while existing ones still fill.
///
///   points          real [N, C]                          x, y, z, and any further columns
///   lengths         i32 or i64 [B], or null              the sizes of B consecutive clouds
///   voxels          as points [M, max_points, C], or null  out: each voxel's points, then zeros
///   coords          i32 or i64 [M, 3]                    out: z, y, x; with lengths [M, 4], cloud first
///   voxel_counts    i32 or i64 [M], or null              out: the points that each voxel holds
///   means           as points [M, C], or null            out: their mean
///   point_to_voxel  i32 or i64 [N], or null              out: the voxel of each point's cell, or -1
///   count           i64 [1]                              out: the number of voxels
///
/// M is at least the smaller of N and B * max_voxels. A point that is not finite is in no voxel, and
/// sets `INB_WARN_NOT_FINITE`. Lengths are out of range if one is negative, or if their sum is not N;
/// with `padded` it may be less. They are then clamped, and `voxels` and `means` are NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_voxelize(
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_voxelize_options,
    voxels: *const inb_tensor,
    coords: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    means: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let voxelize = read_voxelize(CALL, points, lengths, options)?;
        let outputs = Outputs {
            voxels: CALL.optional("voxels", voxels)?,
            coords: CALL.required("coords", coords)?,
            counts: CALL.optional("voxel_counts", voxel_counts)?,
            means: CALL.optional("means", means)?,
            point_to_voxel: CALL.optional("point_to_voxel", point_to_voxel)?,
            count: CALL.required("count", count)?,
        };
        voxelize.run(&outputs, &read_call(call)?)
    })
}

/// The rows that each per-voxel output needs, and the workspace size, for `inb_voxelize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_voxelize_query(
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_voxelize_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let voxelize = read_voxelize(QUERY, points, lengths, options)?;
        store(out_capacity, voxelize.capacity());
        store(out_workspace_bytes, voxelize.workspace_bytes());
        Ok(())
    })
}
