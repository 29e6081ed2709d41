//! Exports for neighbour lists.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::cluster::read_cloud;
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::neighbors::{Lists, Neighbors};
use std::ptr::null;

/// Options of `inb_neighbors`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_neighbors_options {
    /// `sizeof(inb_neighbors_options)`.
    pub size: u32,
    /// As for `inb_cluster`.
    pub radius: f32,
    /// Each list stops at its lowest this many, or 0 for no limit. HAIS stops at 1000.
    pub max_neighbors: i64,
}

unsafe fn read_neighbors(
    reader: Reader,
    [xyz, scenes]: [*const inb_tensor; 2],
    options: *const inb_neighbors_options,
) -> Result<Neighbors> {
    // SAFETY: the header's contract.
    let (options, cloud) =
        unsafe { (read_sized("options", options)?, read_cloud(reader, [xyz, null(), scenes])?) };
    Neighbors::new(cloud, options.radius, options.max_neighbors)
}

/// Lists the points of its scene that are neighbours of each point, ascending and with itself.
///
///   xyz        f32 [N, 3]               N is at most 2^28
///   scenes     i32 or i64 [N], or null  in any order
///   spans      i32 or i64 [N, 2]        out: the start and length of each whole list
///   neighbors  i32 or i64 [any length]  out: the lists one after another, as far as they fit
///   count      i64 [1]                  out: the total length
///
/// If the count is above the length of `neighbors`, call again with a longer one. i32 spans need
/// that length to be under 2^31, and a start that does not fit them is INT32_MAX. With
/// `call.allocate_outputs`, spans must be i64. A non-finite point has an empty list,
/// and sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_neighbors(
    xyz: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_neighbors_options,
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let search = read_neighbors(CALL, [xyz, scenes], options)?;
        let lists = Lists {
            neighbors: CALL.required("neighbors", neighbors)?,
            spans: CALL.required("spans", spans)?,
            count: CALL.required("count", count)?,
        };
        search.run(&lists, &read_call(call)?)
    })
}

/// The workspace size for `inb_neighbors`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_neighbors_query(
    xyz: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_neighbors_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        store(
            out_workspace_bytes,
            read_neighbors(QUERY, [xyz, scenes], options)?.workspace_bytes(),
        );
        Ok(())
    })
}
