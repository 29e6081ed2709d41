//! Exports for clustering.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::cloud::Cloud;
use crate::ops::points::cluster::graph::{GivenLists, Graph};
use crate::ops::points::cluster::{Cluster, Clusters};

/// Options of `inb_cluster`, and of `inb_cluster_lists`, which reads only `min_size`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_cluster_options {
    /// `sizeof(inb_cluster_options)`.
    pub size: u32,
    /// Points closer than this are neighbours. From 1e-15 to 1e15.
    pub radius: f32,
    /// Smaller clusters are left out. Not negative.
    pub min_size: i64,
    /// Each point lists only its lowest this many neighbours, as in `inb_neighbors`. 0 for all.
    pub max_neighbors: i64,
}

pub(super) unsafe fn read_cloud(
    reader: Reader,
    [xyz, labels, scenes]: [*const inb_tensor; 3],
) -> Result<Cloud> {
    // SAFETY: the header's contract.
    unsafe {
        let (xyz, labels) = (reader.required("xyz", xyz)?, reader.optional("labels", labels)?);
        Cloud::new(xyz, labels, reader.optional("scenes", scenes)?)
    }
}

pub(super) unsafe fn read_lists(
    reader: Reader,
    [spans, neighbors]: [*const inb_tensor; 2],
    operator: &'static str,
) -> Result<GivenLists> {
    // SAFETY: the header's contract.
    unsafe {
        let spans = reader.required("spans", spans)?;
        Ok(GivenLists { spans, neighbors: reader.required("neighbors", neighbors)?, operator })
    }
}

pub(super) unsafe fn read_clusters(
    [members, offsets, count]: [*const inb_tensor; 3],
) -> Result<Clusters> {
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
    let (options, cloud) = unsafe { (read_sized("options", options)?, read_cloud(reader, cloud)?) };
    Cluster::new(Graph::by_search(cloud, options.radius, options.max_neighbors)?, options.min_size)
}

unsafe fn read_cluster_lists(
    reader: Reader,
    lists: [*const inb_tensor; 2],
    labels: *const inb_tensor,
    options: *const inb_cluster_options,
) -> Result<Cluster> {
    // SAFETY: the header's contract.
    let (options, lists, labels) = unsafe {
        (
            read_sized("options", options)?,
            read_lists(reader, lists, "cluster_lists")?,
            reader.optional("labels", labels)?,
        )
    };
    Cluster::new(Graph::by_lists(lists, |size| Cloud::of_labels(size, labels))?, options.min_size)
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
/// `INB_WARN_NOT_FINITE`. With `max_neighbors`, the result is that of `inb_cluster_lists` on the
/// lists of `inb_neighbors`, though none is stored.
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

/// The clusters that a search from each unvisited point in turn finds, following lists through
/// equal labels. So a point belongs to the lowest one that reaches it.
///
///   spans      i32 or i64 [N, 2]        the start and length of each point's list, in any order
///   neighbors  i32 or i64 [E]
///   labels     i32 or i64 [N], or null
///
/// The outputs are those of `inb_cluster`. Lists may overlap. These are out of range: a list that
/// leaves `neighbors`, which then counts as empty, and an entry outside 0 to N - 1, which is skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster_lists(
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    labels: *const inb_tensor,
    options: *const inb_cluster_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let cluster = read_cluster_lists(CALL, [spans, neighbors], labels, options)?;
        cluster.run(&read_clusters([members, offsets, count])?, &read_call(call)?)
    })
}

/// The lengths that `members` and `offsets` need, and the workspace size, for `inb_cluster_lists`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster_lists_query(
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    labels: *const inb_tensor,
    options: *const inb_cluster_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let cluster = read_cluster_lists(QUERY, [spans, neighbors], labels, options)?;
        store(out_members_capacity, cluster.capacity().members);
        store(out_offsets_capacity, cluster.capacity().offsets);
        store(out_workspace_bytes, cluster.workspace_bytes());
        Ok(())
    })
}
