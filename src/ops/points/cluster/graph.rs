//! What a cloud's clusters follow from: which points list which.

use crate::error::{RangeRule, Result};
use crate::ops::points::cloud::{Cloud, CloudView, check_radius};
use crate::ops::points::neighbors::Search;
use crate::tensor::{Axis, INTEGERS, Tensor};

pub enum Edges {
    /// Between all points that are closer than this.
    Within(f32),
    Cut(Search),
    Given(Box<GivenLists>),
}

pub struct GivenLists {
    pub neighbors: Tensor,
    pub spans: Tensor,
    /// The one that was given them, for messages.
    pub operator: &'static str,
}

impl GivenLists {
    pub fn span_rule(&self) -> RangeRule {
        let requirement = "each start and length must give a part of neighbors";
        RangeRule { operator: self.operator, argument: "spans", requirement }
    }

    pub fn neighbor_rule(&self) -> RangeRule {
        let requirement = "each one that is in a list must be the number of a point";
        RangeRule { operator: self.operator, argument: "neighbors", requirement }
    }
}

pub struct Graph {
    pub cloud: Cloud,
    pub edges: Edges,
}

impl Graph {
    pub fn by_search(cloud: Cloud, radius: f32, max_neighbors: i64) -> Result<Self> {
        // No list is cut that has room for every point.
        let edges = if max_neighbors == 0 || max_neighbors >= cloud.size as i64 {
            Edges::Within(check_radius(radius)?)
        } else {
            Edges::Cut(Search::new(&cloud, radius, max_neighbors)?)
        };
        Ok(Self { cloud, edges })
    }

    /// `cloud` is given the number of points that have a list.
    pub fn by_lists(lists: GivenLists, cloud: impl FnOnce(usize) -> Result<Cloud>) -> Result<Self> {
        let [size, _] = lists.spans.check(INTEGERS, [Axis::Any("N"), Axis::Is(2)])?;
        lists.neighbors.check(INTEGERS, [Axis::Holds(0)])?;
        let cloud = cloud(size as usize)?;
        lists.spans.check(INTEGERS, [Axis::Is(cloud.size as i64), Axis::Is(2)])?;
        Ok(Self { cloud, edges: Edges::Given(Box::new(lists)) })
    }

    pub fn view(&self) -> CloudView {
        self.cloud.view(match self.edges {
            Edges::Within(radius) | Edges::Cut(Search { radius, .. }) => radius,
            Edges::Given(_) => 0.0,
        })
    }

    pub fn tensors(&self) -> [Option<&Tensor>; 5] {
        let Cloud { xyz, labels, scenes, .. } = &self.cloud;
        let lists = if let Edges::Given(lists) = &self.edges { Some(lists) } else { None };
        let (spans, neighbors) = lists.map(|lists| (&lists.spans, &lists.neighbors)).unzip();
        [xyz.as_ref(), spans, neighbors, labels.as_ref(), scenes.as_ref()]
    }

    pub fn first_tensor(&self) -> &Tensor {
        self.tensors().into_iter().flatten().next().expect("there are points or lists")
    }
}
