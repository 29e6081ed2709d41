//! Launches both kernels of `kernels/points/cluster.cu`. The structs are as in `aggregate.cuh`.

use super::{Aggregate, Joining};
use crate::cuda::{Alarm, Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{Buckets, GridSpace, SortSpace, blocks_for};
use crate::ops::points::cloud::CloudView;
use crate::ops::points::cluster::{Clusters, gpu as cluster};
use crate::ops::points::segments::gpu::Segments;
use crate::tensor::View;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    sort: SortSpace,
    clusters: Segments,
    counts: Array<u32>,
    cluster_of: Array<u32>,
    centres: Array<[f32; 4]>,
    roles: Array<u32>,
    numbers: Array<u32>,
    targets: Array<u32>,
    sizes: Array<u32>,
    longest_reaches: Array<f32>,
    buckets: Buckets,
    filed: Array<u32>,
}

/// Every point may be a cluster, and a primary.
pub fn carve(
    arena: &mut Arena,
    aggregate: &Aggregate,
) -> (cluster::Staging, cluster::Scratch, Scratch) {
    let points = aggregate.graph.cloud.size;
    let first = cluster::Scratch::carve(arena, &aggregate.graph);
    let (grid, sort) = first.spare();
    let second = Scratch {
        grid,
        sort,
        clusters: Segments::carve(arena, points, 3),
        counts: arena.take(2),
        cluster_of: arena.take(points),
        centres: arena.take(points),
        roles: arena.take(points),
        numbers: arena.take(points),
        targets: arena.take(points),
        sizes: arena.take(points),
        longest_reaches: arena.take(aggregate.classes),
        buckets: Buckets::carve(arena, (points + 1).next_power_of_two(), points),
        filed: arena.take(points),
    };
    (cluster::Staging::carve(arena, aggregate.capacity()), first, second)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    cloud: CloudView,
    class_sizes: View<1>,
    class_radii: View<1>,
    members: View<1>,
    offsets: View<1>,
    count: View<1>,
    bad_labels: Alarm,
    bad_tables: Alarm,
    ignore_index: i64,
    scratch: Scratch,
    joining: Joining,
    has_ignore_index: u32,
}

pub fn run(mut gpu: Gpu, aggregate: &Aggregate, out: &Clusters, call: &Call) -> Result<()> {
    let (cloud, points) = (aggregate.graph.view(), aggregate.graph.cloud.size);
    let (count, warnings) = (gpu.count(&out.count)?, call.warnings_view());
    let (staging, first, scratch) = gpu.scratch(|arena| carve(arena, aggregate))?;
    let clustering = cluster::Outputs {
        members: scratch.clusters.rows.view(),
        offsets: scratch.clusters.starts.view(),
        count: scratch.counts.view(),
        warnings,
        cluster_at: scratch.clusters.segment_at.view(),
        cluster_of: scratch.cluster_of.view(),
    };
    staging.run(gpu, out, call, |gpu, [members, offsets]| {
        first.launch(gpu, &aggregate.graph, 1, clustering, call)?;
        let params = Params {
            cloud,
            class_sizes: aggregate.class_sizes.view(),
            class_radii: aggregate.class_radii.view(),
            members,
            offsets,
            count,
            bad_labels: call.alarm(gpu, aggregate.label_rule())?,
            bad_tables: call.alarm(gpu, aggregate.table_rule())?,
            ignore_index: aggregate.ignore_index.unwrap_or(0),
            scratch,
            joining: aggregate.joining,
            has_ignore_index: aggregate.ignore_index.is_some().into(),
        };
        gpu.launch_together(kernels::AGGREGATE, blocks_for(points), &params)
    })
}
