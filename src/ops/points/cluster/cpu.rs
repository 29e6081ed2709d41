//! Clustering on the CPU.

use super::graph::{Edges, Graph};
use super::{Cluster, Clusters, cells, search};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::points::groups::Groups;
use crate::ops::points::neighbors::cpu::Candidates;

pub fn run(cluster: &Cluster, out: &Clusters, call: &Call) -> Result<()> {
    let found = components(&cluster.graph, call)?;
    out.write(found.clusters.iter().filter(|list| list.len() >= cluster.min_size as usize), call)
}

pub struct Components {
    /// By their lowest point.
    pub clusters: Groups,
    pub cluster_of: Vec<u32>,
}

pub fn components(graph: &Graph, call: &Call) -> Result<Components> {
    let cloud = graph.view();
    let (cluster_of, clusters) = match &graph.edges {
        Edges::Within(_) => cells::number_clusters(&cloud, call)?,
        Edges::Cut(cut) => {
            let mut candidates = Candidates::new(&cloud, *cut, call)?;
            search::number_clusters(&cloud, call, |i, reach| {
                candidates.neighbors(i).iter().for_each(|&j| reach(j as usize))
            })?
        }
        Edges::Given(lists) => search::number_given(&cloud, lists, call)?,
    };
    Ok(Components { clusters: Groups::new(&cluster_of, clusters, call)?, cluster_of })
}
