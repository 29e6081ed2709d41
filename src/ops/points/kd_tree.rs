//! A k-d tree of one cloud for the CPU path, with the arithmetic of `kernels/points/point_tree.cuh`.

use super::clouds::Clouds;
use crate::error::Result;
use crate::ops::heap::{collected, filled};
use std::ops::Range;

const LEAF_POINTS: usize = 32;

#[derive(Clone, Copy)]
pub struct Point {
    pub at: [f32; 3],
    pub index: u32,
}

pub fn is_finite(at: [f32; 3]) -> bool {
    at.iter().all(|value| value.is_finite())
}

#[inline(always)]
pub fn squared_length([x, y, z]: [f32; 3]) -> f32 {
    z.mul_add(z, x.mul_add(x, y * y))
}

#[inline(always)]
pub fn squared_distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    squared_length([0, 1, 2].map(|axis| a[axis] - b[axis]))
}

/// Of a node's finite points.
#[derive(Clone, Copy)]
pub struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
    pub least_index: u32,
}

impl Bounds {
    const NOTHING: Self =
        Self { low: [f32::INFINITY; 3], high: [f32::NEG_INFINITY; 3], least_index: u32::MAX };

    fn with(self, point: &Point) -> Self {
        Self {
            low: [0, 1, 2].map(|axis| self.low[axis].min(point.at[axis])),
            high: [0, 1, 2].map(|axis| self.high[axis].max(point.at[axis])),
            least_index: self.least_index.min(point.index),
        }
    }

    /// No point's squared distance is less.
    #[inline(always)]
    pub fn squared_gap(&self, at: [f32; 3]) -> f32 {
        let gap = |axis: usize| (self.low[axis] - at[axis]).max(at[axis] - self.high[axis]);
        squared_length([0, 1, 2].map(|axis| gap(axis).max(0.0)))
    }
}

#[derive(Clone)]
pub struct Node {
    pub number: usize,
    pub points: Range<usize>,
}

impl Node {
    /// None for a leaf.
    pub fn children(&self) -> Option<[Self; 2]> {
        let Range { start, end } = self.points;
        let middle = start.midpoint(end);
        (end - start > LEAF_POINTS).then_some([
            Self { number: 2 * self.number, points: start..middle },
            Self { number: 2 * self.number + 1, points: middle..end },
        ])
    }
}

pub struct KdTree {
    pub points: Vec<Point>,
    /// By the number of a node.
    pub bounds: Vec<Bounds>,
}

impl KdTree {
    pub fn new(clouds: &Clouds, item: usize, rows: Range<usize>) -> Result<Self> {
        let nodes = 2 * rows.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let points = rows.map(|row| Point { at: clouds.point(item, row), index: row as u32 });
        let mut tree = Self { points: collected(points)?, bounds: filled(nodes, Bounds::NOTHING)? };
        tree.split(tree.root());
        Ok(tree)
    }

    pub fn root(&self) -> Node {
        Node { number: 1, points: 0..self.points.len() }
    }

    /// At the median of the longest side. Ties go by index, so equal points keep their order.
    fn split(&mut self, node: Node) {
        let points = &mut self.points[node.points.clone()];
        let finite = points.iter().filter(|point| is_finite(point.at));
        let bounds = finite.fold(Bounds::NOTHING, Bounds::with);
        self.bounds[node.number] = bounds;
        let Some(children) = node.children() else { return };
        let side = |axis: usize| bounds.high[axis] - bounds.low[axis];
        let axis = (1..3).fold(0, |best, axis| if side(axis) > side(best) { axis } else { best });
        points.select_nth_unstable_by(children[0].points.len(), |a, b| {
            a.at[axis].total_cmp(&b.at[axis]).then(a.index.cmp(&b.index))
        });
        children.into_iter().for_each(|child| self.split(child));
    }
}
