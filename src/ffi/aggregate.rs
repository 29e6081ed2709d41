//! Exports for hierarchical aggregation.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_grown};
use super::cluster::{read_cloud, read_clusters, read_lists};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::{read_ignore_index, store};
use crate::error::{Result, inb_status};
use crate::ops::points::aggregate::{Aggregate, Joining};
use crate::ops::points::cluster::graph::Graph;
use std::mem::offset_of;

/// What becomes of a fragment that is within reach of a primary.
pub type inb_joining = i32;
/// It joins, and is also listed on its own if it is large enough, as in HAIS.
pub const INB_JOIN_AND_LIST: inb_joining = 0;
/// It joins and is not listed on its own, so no point is in two clusters.
pub const INB_JOIN_ONLY: inb_joining = 1;
/// No fragment joins, as in HAIS without set aggregation.
pub const INB_NO_JOINING: inb_joining = 2;

/// Options of `inb_aggregate`, and of `inb_aggregate_lists`, which has no use for the first two.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_aggregate_options {
    /// `sizeof(inb_aggregate_options)`.
    pub size: u32,
    /// As for `inb_cluster`.
    pub radius: f32,
    /// As for `inb_cluster`.
    pub max_neighbors: i32,
    /// `INB_JOIN_AND_LIST` or another.
    pub joining: inb_joining,
    /// With `has_ignore_index`, points with this label are in no cluster.
    pub ignore_index: i64,
    /// 1 if `ignore_index` applies, or else 0.
    pub has_ignore_index: i32,
    /// Must be zero.
    pub reserved: u32,
}

unsafe fn read_aggregate(
    reader: Reader,
    cloud: [*const inb_tensor; 3],
    lists: Option<[*const inb_tensor; 2]>,
    [class_sizes, class_radii]: [*const inb_tensor; 2],
    options: *const inb_aggregate_options,
) -> Result<Aggregate> {
    // SAFETY: the header's contract.
    unsafe {
        let first_size = offset_of!(inb_aggregate_options, ignore_index);
        let options = read_grown("options", options, first_size)?;
        let ignore_index =
            read_ignore_index(options.ignore_index, options.has_ignore_index, options.reserved)?;
        let joining = match options.joining {
            INB_JOIN_AND_LIST => Joining::JoinAndList,
            INB_JOIN_ONLY => Joining::JoinOnly,
            INB_NO_JOINING => Joining::Never,
            other => Err(error!(
                INB_ERROR_INVALID_ARGUMENT,
                "options.joining is {other}; it must be an inb_joining, from 0 to 2"
            ))?,
        };
        let cloud = read_cloud(reader, cloud)?;
        let graph = match lists {
            Some(lists) => {
                Graph::by_lists(read_lists(reader, lists, "aggregate_lists")?, |_| Ok(cloud))?
            }
            None => Graph::by_search(cloud, options.radius, options.max_neighbors.into())?,
        };
        let class_sizes = reader.required("class_sizes", class_sizes)?;
        Aggregate::new(
            graph,
            class_sizes,
            reader.required("class_radii", class_radii)?,
            joining,
            ignore_index,
        )
    }
}

/// HAIS's hierarchical aggregation of the clusters that `inb_cluster` finds.
///
///   xyz          f32 [N, 3]
///   labels       i32 or i64 [N]               classes, 0 to K - 1
///   scenes       i32 or i64 [N], or null
///   class_sizes  f32 [K]                      the mean number of points in an instance
///   class_radii  f32 [K]                      the mean radius of an instance
///   members      i32 or i64 [at least 2 N]    out: as for `inb_cluster`
///   offsets      i32 or i64 [at least N + 1]  out: likewise
///   count        i64 [2]                      out: the number of clusters, and of members
///
/// A cluster of at least 0.3 of its class's size is a primary. Any other is a fragment, and joins
/// the primary of its class and scene whose centre is nearest to its own, if that is closer than
/// max(class radius, 0.01 * sqrt(the primary's size)) and than 100. The output is the fragments of
/// at least 0.05 of their class's size, joined or not, and then the primaries with what joined them.
///
/// A label that is neither 0 to K - 1 nor the `ignore_index` is out of range, and its point is in no
/// cluster. So is a NaN in the tables for a class that has points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_aggregate(CALL, [xyz, labels, scenes], None, [class_sizes, class_radii], options)?
            .run(&read_clusters([members, offsets, count])?, &read_call(call)?)
    })
}

/// The lengths that `members` and `offsets` need, and the workspace size, for `inb_aggregate`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate_query(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (cloud, tables) = ([xyz, labels, scenes], [class_sizes, class_radii]);
        let aggregate = read_aggregate(QUERY, cloud, None, tables, options)?;
        store(out_members_capacity, aggregate.capacity().members);
        store(out_offsets_capacity, aggregate.capacity().offsets);
        store(out_workspace_bytes, aggregate.workspace_bytes());
        Ok(())
    })
}

/// `inb_aggregate` of the clusters that `inb_cluster_lists` finds. A cluster has the scene of its
/// lowest point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate_lists(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let aggregate = read_aggregate(
            CALL,
            [xyz, labels, scenes],
            Some([spans, neighbors]),
            [class_sizes, class_radii],
            options,
        )?;
        aggregate.run(&read_clusters([members, offsets, count])?, &read_call(call)?)
    })
}

/// The lengths that `members` and `offsets` need, and the workspace size, for `inb_aggregate_lists`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate_lists_query(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let aggregate = read_aggregate(
            QUERY,
            [xyz, labels, scenes],
            Some([spans, neighbors]),
            [class_sizes, class_radii],
            options,
        )?;
        store(out_members_capacity, aggregate.capacity().members);
        store(out_offsets_capacity, aggregate.capacity().offsets);
        store(out_workspace_bytes, aggregate.workspace_bytes());
        Ok(())
    })
}
