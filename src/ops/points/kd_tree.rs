//! A k-d tree of one cloud for the CPU path, with the arithmetic of `kernels/points/point_tree.cuh`.

use super::clouds::Clouds;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use std::collections::BinaryHeap;
use std::ops::Range;

const LEAF_POINTS: usize = 32;
/// Indices run along an axis if a node's first point and its last are this much of that side apart.
/// In a shuffled cloud they seldom are.
const NEARLY_ALL: f32 = 0.9;
/// Along such an axis, a node of depth d is made √(this · reach · d) wide. With 8, it would have the
/// shape of a ball's cap. A node holds more points than a search wants, so it is flatter.
const FLATNESS: f32 = 32.0;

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

    /// Of a point without an index.
    pub fn of(at: [f32; 3]) -> Self {
        Self { low: at, high: at, least_index: 0 }
    }

    pub fn around(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self::NOTHING, |all, part| Self {
            low: [0, 1, 2].map(|axis| all.low[axis].min(part.low[axis])),
            high: [0, 1, 2].map(|axis| all.high[axis].max(part.high[axis])),
            least_index: all.least_index.min(part.least_index),
        })
    }

    fn sides(&self) -> [f32; 3] {
        [0, 1, 2].map(|axis| self.high[axis] - self.low[axis])
    }

    /// The longest side, as a rule. But where the indices run along an axis, the lowest within
    /// `reach` of a query lie in a cap of its ball, and flat nodes of that cap's shape serve best.
    fn axis_to_cut(&self, points: &[Point], reach: f32) -> usize {
        let mut sides = self.sides();
        if reach > 0.0 {
            let by_index = |point: &&Point| point.index;
            let ends = [points.iter().min_by_key(by_index), points.iter().max_by_key(by_index)];
            let [first, last] = ends.map(|end| end.expect("a node has points").at);
            for (axis, side) in sides.iter_mut().enumerate() {
                if (last[axis] - first[axis]).abs() > NEARLY_ALL * *side {
                    *side = side.max((FLATNESS * reach * *side).sqrt());
                }
            }
        }
        (1..3).fold(0, |best, axis| if sides[axis] > sides[best] { axis } else { best })
    }

    /// Along each axis, no point is nearer.
    #[inline(always)]
    pub fn gaps(&self, at: [f32; 3]) -> [f32; 3] {
        [0, 1, 2].map(|axis| (self.low[axis] - at[axis]).max(at[axis] - self.high[axis]).max(0.0))
    }

    #[inline(always)]
    pub fn squared_gap(&self, at: [f32; 3]) -> f32 {
        squared_length(self.gaps(at))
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
    /// `reach` is the radius within which searches will want the lowest indices, or else 0.
    pub fn of_cloud(
        clouds: &Clouds,
        item: usize,
        rows: Range<usize>,
        reach: f32,
        call: &Call,
    ) -> Result<Self> {
        Self::new(
            rows.map(|row| Point { at: clouds.point(item, row), index: row as u32 }),
            reach,
            call,
        )
    }

    fn new(points: impl Iterator<Item = Point>, reach: f32, call: &Call) -> Result<Self> {
        let points = collected(points)?;
        let nodes = 2 * points.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let mut tree = Self { points, bounds: filled(nodes, Bounds::NOTHING)? };
        tree.split(tree.root(), reach, call)?;
        Ok(tree)
    }

    pub fn root(&self) -> Node {
        Node { number: 1, points: 0..self.points.len() }
    }

    /// At a median. Ties go by index, so equal points keep their order.
    fn split(&mut self, node: Node, reach: f32, call: &Call) -> Result<()> {
        let points = &mut self.points[node.points.clone()];
        let finite = points.iter().filter(|point| is_finite(point.at));
        let bounds =
            Bounds::around(finite.map(|it| Bounds { least_index: it.index, ..Bounds::of(it.at) }));
        self.bounds[node.number] = bounds;
        let Some(children) = node.children() else { return Ok(()) };
        call.check_stop()?;
        // A wider ball would make slabs of the whole cloud, which prune nothing across them.
        let reach = reach.min(self.bounds[1].sides().into_iter().fold(0.0, f32::max));
        let axis = bounds.axis_to_cut(points, reach);
        points.select_nth_unstable_by(children[0].points.len(), |a, b| {
            a.at[axis].total_cmp(&b.at[axis]).then(a.index.cmp(&b.index))
        });
        children.into_iter().try_for_each(|child| self.split(child, reach, call))
    }
}

/// A tree for each family of points.
pub struct Forest<Family>(Vec<(Family, KdTree)>);

impl<Family: Ord + Copy> Forest<Family> {
    pub fn new(points: impl Iterator<Item = (Family, Point)>, call: &Call) -> Result<Self> {
        let mut points = collected(points)?;
        call.sort_by_key(&mut points, |it| it.0)?;
        let families = || points.chunk_by(|a, b| a.0 == b.0);
        let mut trees = reserved(families().count())?;
        for family in families() {
            trees.push((family[0].0, KdTree::new(family.iter().map(|it| it.1), 0.0, call)?));
        }
        Ok(Self(trees))
    }

    pub fn tree_of(&self, family: Family) -> Option<&KdTree> {
        Some(&self.0[self.0.binary_search_by_key(&family, |it| it.0).ok()?].1)
    }
}

/// An index and the bits of a squared distance. The one that decides comes first.
pub type Key = (u32, u32);
/// cbindgen:ignore
pub const NO_KEY: Key = (u32::MAX, u32::MAX);

/// A search for the points with the least keys. One that is not wanted has `NO_KEY`.
pub struct Search<OfPoint, OfBounds> {
    pub most: usize,
    pub key_of_point: OfPoint,
    /// No point inside has a lesser one.
    pub key_of_bounds: OfBounds,
}

impl<OfPoint: Fn(&Point) -> Key, OfBounds: Fn(&Bounds) -> Key> Search<OfPoint, OfBounds> {
    /// Replaces `keys`, which has room for them, by those that it finds, in order.
    pub fn run(&self, tree: &KdTree, keys: &mut Vec<Key>) {
        keys.clear();
        let mut kept = BinaryHeap::from(std::mem::take(keys));
        descend(self, tree, tree.root(), &mut kept);
        *keys = kept.into_sorted_vec();
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn descend<OfPoint: Fn(&Point) -> Key, OfBounds: Fn(&Bounds) -> Key>(
    search: &Search<OfPoint, OfBounds>,
    tree: &KdTree,
    node: Node,
    kept: &mut BinaryHeap<Key>,
) {
    let limit = |kept: &BinaryHeap<Key>| {
        kept.peek().copied().filter(|_| kept.len() == search.most).unwrap_or(NO_KEY)
    };
    let Some(children) = node.children() else {
        // Without branches first, since few points get in, and nobody can tell which.
        let (points, mut keys, mut count) = (&tree.points[node.points], [NO_KEY; LEAF_POINTS], 0);
        let packed = |(high, low): Key| u64::from(high) << 32 | u64::from(low);
        let worst = packed(limit(kept));
        for point in points {
            let key = (search.key_of_point)(point);
            keys[count % LEAF_POINTS] = key;
            count += usize::from(packed(key) < worst);
        }
        for &key in &keys[..count] {
            if kept.len() < search.most {
                kept.push(key);
            } else if let Some(mut worst) = kept.peek_mut().filter(|worst| key < **worst) {
                *worst = key;
            }
        }
        return;
    };
    let [left, right] = children;
    let mut children = [
        ((search.key_of_bounds)(&tree.bounds[left.number]), left),
        ((search.key_of_bounds)(&tree.bounds[right.number]), right),
    ];
    if children[1].0 < children[0].0 {
        children.swap(0, 1);
    }
    for (least, child) in children {
        if least < limit(kept) {
            descend(search, tree, child, kept);
        }
    }
}
