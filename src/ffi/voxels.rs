//! Exports that put points into the cells of a grid.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::voxel_coords;
use crate::ops::points::voxelize::{Limits, Outputs, Voxelize};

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
}

/// The cell of each point, floor((p - least) / size) in f32, as in mmcv. Needs no workspace.
///
///   points  f32 [N, at least 3]  x, y, z, and columns that are not read
///   coords  i32 or i64 [N, 3]    out: z, y, x, or -1, -1, -1 for a point outside the grid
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
        let options = read_sized("options", options)?;
        voxel_coords::run(
            &CALL.required("points", points)?,
            voxel_coords::Grid::new(options.voxel_size, options.point_range)?,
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
}

unsafe fn read_voxelize(
    reader: Reader,
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_voxelize_options,
) -> Result<Voxelize> {
    // SAFETY: the header's contract.
    unsafe {
        let options = read_sized("options", options)?;
        Voxelize::new(
            reader.required("points", points)?,
            reader.optional("lengths", lengths)?,
            voxel_coords::Grid::new(options.voxel_size, options.point_range)?,
            Limits::new(options.max_points, options.max_voxels)?,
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
/// M is at least the smaller of N and B * max_voxels. Positions are taken as f32. One that is not
/// finite is in no voxel, and sets `INB_WARN_NOT_FINITE`. Points after the last cloud are not read.
/// A length that is negative or passes N is clamped, and sets `INB_WARN_OUT_OF_RANGE`.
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
