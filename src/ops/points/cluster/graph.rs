//! What a cloud's clusters follow from: which points list which.

use crate::error::{RangeRule, Result};
use crate::ops::points::cloud::{Cloud, CloudView, check_radius};
use crate::ops::points::neighbors::Search;
use crate::tensor::Tensor;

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
    pub fn by_search(cloud: Cloud, radius: f32, max_neighbors: Option<usize>) -> Result<Self> {
        // No list is cut that has room for every point.
        let edges = if max_neighbors.is_none_or(|most| most >= cloud.size) {
            Edges::Within(check_radius(radius)?)
        } else {
            Edges::Cut(Search::new(&cloud, radius, max_neighbors)?)
        };
        Ok(Self { cloud, edges })
    }

    pub fn by_lists(cloud: Cloud, lists: GivenLists) -> Self {
        Self { cloud, edges: Edges::Given(Box::new(lists)) }
    }

    pub fn view(&self) -> CloudView {
        self.cloud.view(match self.edges {
            Edges::Within(radius) | Edges::Cut(Search { radius, .. }) => radius,
            Edges::Given(_) => 0.0,
        })
    }

    pub fn first_tensor(&self) -> &Tensor {
        match &self.edges {
            Edges::Given(lists) => &lists.spans,
            _ => self.cloud.xyz.as_ref().expect("a search has points"),
        }
    }
}
