//! Launches the kernels of `kernels/points/neighbors.cu` that find each point's seed.

use super::graph::{Edges, Graph};
use crate::cuda::kernels::points::neighbors::{
    CutLists, CutParams, Filing, GivenLists, GivenParams, List,
};
use crate::cuda::kernels::points::{forest::Forest, reach::Reach};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{GridSpace, blocks_for};

/// Empty where the graph does not need it.
#[derive(Clone, Copy)]
pub struct Scratch {
    reach: Reach,
    filing: Filing,
    lasts: Array<u32>,
    checked: Array<List>,
}

impl Scratch {
    /// The result will be in `seeds` and `sizes`.
    pub fn carve(arena: &mut Arena, graph: &Graph, seeds: Array<u32>, sizes: Array<u32>) -> Self {
        let (cut, given) = match graph.edges {
            Edges::Within(_) => (0, 0),
            Edges::Cut(_) => (graph.cloud.size, 0),
            Edges::Given(_) => (0, graph.cloud.size),
        };
        let [parents, sets, lowest, carried] = [(); 4].map(|()| arena.take(cut + given));
        Self {
            reach: Reach { forest: Forest { parents }, sets, lowest, carried, seeds, sizes },
            filing: Filing::carve(arena, cut),
            lasts: arena.take(cut),
            checked: arena.take(given),
        }
    }

    /// Returns whether the graph is directed, and so its seeds were found here.
    pub fn launch(
        self,
        gpu: &mut Gpu,
        graph: &Graph,
        grid: GridSpace,
        call: &Call,
    ) -> Result<bool> {
        let Self { reach, filing, lasts, checked } = self;
        let (cloud, blocks) = (graph.view(), blocks_for(graph.cloud.size));
        match &graph.edges {
            Edges::Within(_) => return Ok(false),
            Edges::Cut(search) => {
                let table = filing.launch(gpu, cloud, *search, call)?;
                let lists = CutLists { cloud, table, lasts, most: search.most };
                let params = CutParams { lists, grid, reach };
                gpu.launch_together(kernels::REACH_IN_CUT_LISTS, blocks, &params)?;
            }
            Edges::Given(lists) => {
                let params = GivenParams {
                    cloud,
                    spans: lists.spans.view(),
                    bad_spans: call.alarm(gpu, lists.span_rule())?,
                    lists: GivenLists {
                        neighbors: lists.neighbors.view(),
                        bad_neighbors: call.alarm(gpu, lists.neighbor_rule())?,
                        checked,
                    },
                    grid,
                    reach,
                };
                gpu.launch_together(kernels::REACH_IN_GIVEN_LISTS, blocks, &params)?;
            }
        }
        Ok(true)
    }
}
