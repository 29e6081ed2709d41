//! Exports for clustering.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::aggregate::Aggregate;
use crate::ops::points::cluster::{Cloud, Cluster, Clusters};

/// Options of `inb_cluster`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_cluster_options {
    /// `sizeof(inb_cluster_options)`.
    pub size: u32,
    /// Points closer than this are neighbours. From 1e-15 to 1e15.
    pub radius: f32,
    /// Smaller clusters are left out. Not negative.
    pub min_size: i64,
}

unsafe fn read_cloud(
    reader: Reader,
    [xyz, labels, scenes]: [*const inb_tensor; 3],
    radius: f32,
) -> Result<Cloud> {
    // SAFETY: the header's contract.
    unsafe {
        let (xyz, labels) = (reader.required("xyz", xyz)?, reader.optional("labels", labels)?);
        Cloud::new(xyz, labels, reader.optional("scenes", scenes)?, radius)
    }
}

unsafe fn read_clusters([members, offsets, count]: [*const inb_tensor; 3]) -> Result<Clusters> {
    // SAFETY: the header's contract.
    unsafe {
        Ok(Clusters {
            members: CALL.required("members", members)?,
            offsets: CALL.required("offsets", offsets)?,
            count: CALL.required("count", count)?,
        })
    }
}

unsafe fn read_cluster(
    reader: Reader,
    cloud: [*const inb_tensor; 3],
    options: *const inb_cluster_options,
) -> Result<Cluster> {
    // SAFETY: the header's contract.
    unsafe {
        let options = read_sized("options", options)?;
        Cluster::new(read_cloud(reader, cloud, options.radius)?, options.min_size)
    }
}

/// The connected components of a cloud, in which points of one label and scene are neighbours when
/// (dx * dx + dy * dy) + dz * dz < radius * radius in f32.
///
///   xyz      f32 [N, 3]
///   labels   i32 or i64 [N], or null
///   scenes   i32 or i64 [N], or null      in any order
///   members  i32 or i64 [at least N]      out: the points of each cluster, ascending
///   offsets  i32 or i64 [at least N + 1]  out: cluster k is members[offsets[k]] up to offsets[k + 1]
///   count    i64 [2]                      out: the number of clusters, and of members
///
/// Clusters are ordered by their lowest point. A non-finite point has no neighbours, and sets
/// `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_cluster_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let cluster = read_cluster(CALL, [xyz, labels, scenes], options)?;
        cluster.run(&read_clusters([members, offsets, count])?, &read_call(call)?)
    })
}

/// The lengths that `members` and `offsets` need, and the workspace size, for `inb_cluster`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster_query(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_cluster_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let cluster = read_cluster(QUERY, [xyz, labels, scenes], options)?;
        store(out_members_capacity, cluster.capacity().members);
        store(out_offsets_capacity, cluster.capacity().offsets);
        store(out_workspace_bytes, cluster.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_aggregate`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_aggregate_options {
    /// `sizeof(inb_aggregate_options)`.
    pub size: u32,
    /// As for `inb_cluster`.
    pub radius: f32,
}

unsafe fn read_aggregate(
    reader: Reader,
    cloud: [*const inb_tensor; 3],
    [class_sizes, class_radii]: [*const inb_tensor; 2],
    options: *const inb_aggregate_options,
) -> Result<Aggregate> {
    // SAFETY: the header's contract.
    unsafe {
        Aggregate::new(
            read_cloud(reader, cloud, read_sized("options", options)?.radius)?,
            reader.required("class_sizes", class_sizes)?,
            reader.required("class_radii", class_radii)?,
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
/// A point whose label is not 0 to K - 1 is in no cluster, and sets `INB_WARN_OUT_OF_RANGE`. A class
/// whose size is NaN has no output, and a radius that is NaN is ignored.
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
        read_aggregate(CALL, [xyz, labels, scenes], [class_sizes, class_radii], options)?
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
        let aggregate = read_aggregate(QUERY, cloud, tables, options)?;
        store(out_members_capacity, aggregate.capacity().members);
        store(out_offsets_capacity, aggregate.capacity().offsets);
        store(out_workspace_bytes, aggregate.workspace_bytes());
        Ok(())
    })
}
