//! Exports for point clouds.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::aggregate::Aggregate;
use crate::ops::points::cluster::{Cloud, Cluster, Clusters};
use crate::ops::points::scatter::{Scatter, Voxels};
use crate::ops::points::segments::Reduce;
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
