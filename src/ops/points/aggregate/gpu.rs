//! Launches both kernels of `kernels/points/cluster.cu`.

use super::Aggregate;
use crate::cuda::kernels::points::aggregate::{AggregateParams, AggregateScratch};
use crate::cuda::kernels::points::cluster::ClusterOutputs;
use crate::cuda::{Arena, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{BoundsTree, blocks_for, carve_curve};
use crate::ops::points::cluster::{Clusters, gpu as cluster};
use crate::ops::points::segments::gpu::Segments;

/// Every point may be a cluster, and a primary.
pub fn carve(
    arena: &mut Arena,
    aggregate: &Aggregate,
) -> (cluster::Staging, cluster::Scratch, AggregateScratch) {
    let points = aggregate.graph.cloud.size;
    let first = cluster::Scratch::carve(arena, &aggregate.graph);
    let (grid, sort) = first.spare();
    let second = AggregateScratch {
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
        curve: carve_curve(arena, points),
        tree: BoundsTree::carve(arena, points),
    };
    (cluster::Staging::carve(arena, aggregate.capacity()), first, second)
}

pub fn run(mut gpu: Gpu, aggregate: &Aggregate, out: &Clusters, call: &Call) -> Result<()> {
    let (cloud, points) = (aggregate.graph.view(), aggregate.graph.cloud.size);
    let (count, warnings) = (gpu.count(&out.count)?, call.warnings_view());
    let (staging, first, scratch) = gpu.scratch(|arena| carve(arena, aggregate))?;
    let clustering = ClusterOutputs {
        members: scratch.clusters.rows.view(),
        offsets: scratch.clusters.starts.view(),
        count: scratch.counts.view(),
        warnings,
        cluster_at: scratch.clusters.segment_at.view(),
        cluster_of: scratch.cluster_of.view(),
    };
    staging.run(gpu, out, call, |gpu, [members, offsets]| {
        first.launch(gpu, &aggregate.graph, 1, clustering, call)?;
        let params = AggregateParams {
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
