//! Exports that put points into the cells of a grid.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, inb_tensor};
use crate::error::inb_status;
use crate::ops::points::voxel_coords;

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
