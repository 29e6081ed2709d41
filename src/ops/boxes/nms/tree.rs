//! A tree of bounds over all of an image's boxes, for those that the spatial hash serves badly, as in
//! `kernels/boxes/box_tree.cuh`.

use super::rule::{Core, Rule, Shape};
use super::window;
use crate::cuda::kernels::boxes::box_tree::{OCTAVES_A_CLASS, SLANTS};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{filled, reserved};
use std::ops::Range;

const LEAF_BOXES: usize = 8;
/// A *patch* is a largest node with at most this many boxes.
const PATCH_BOXES: usize = 64;
pub(super) const ROOT: usize = 0;

/// A rectangle at any angle. Two boxes whose rectangles lie apart are under every threshold.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub centre: [f64; 2],
    pub half: [f64; 2],
    /// The cosine and the sine of its first axis.
    pub direction: [f64; 2],
}

impl Rectangle {
    pub fn of_core(core: &Core) -> Self {
        let [centre, half] = [core.centre, core.half].map(|it| it.map(f64::from));
        Self { centre, half, direction: [1.0, 0.0] }
    }

    /// Where it starts and ends along the two axes of a frame, with room for any rounding.
    fn shadow(&self, frame: [f64; 2]) -> [[f64; 2]; 2] {
        let ([x, y], [w, h]) = (self.centre, self.half);
        let [cos, sin] = in_frame(self.direction, frame).map(f64::abs);
        let margin = (x.abs() + y.abs() + w + h) / f64::from(1 << 18);
        let (centre, reach) =
            (in_frame(self.centre, frame), [cos * w + sin * h, sin * w + cos * h]);
        [0, 1].map(|axis| [-1.0, 1.0].map(|side| centre[axis] + side * (reach[axis] + margin)))
    }

    /// Which way it points if it is long and thin, and otherwise 0.
    fn slant(&self) -> u32 {
        let ([cos, sin], [w, h]) = (self.direction, self.half);
        let angle = if w > h { sin.atan2(cos) } else { cos.atan2(-sin) };
        let slant = (angle / std::f64::consts::PI * SLANTS as f64).round() as i32;
        if w.max(h) > 8.0 * w.min(h) { 1 + slant.rem_euclid(SLANTS as i32) as u32 } else { 0 }
    }
}

fn in_frame([x, y]: [f64; 2], [cos, sin]: [f64; 2]) -> [f64; 2] {
    [x * cos + y * sin, y * cos - x * sin]
}

pub struct Member<S> {
    /// Boxes of one class are alike, and so have tight bounds together. It starts with the group.
    class: (i64, [u8; 3]),
    shape: S,
    core: Core,
    rank: u32,
}

impl<S: Shape> Member<S> {
    pub fn new(rank: usize, group: i64, core: Core, shape: S) -> Self {
        let [across, down] = core.half.map(|half| window::octave(half) / OCTAVES_A_CLASS as u32);
        let class = [across, down, shape.rectangle(&core).slant()].map(|it| it as u8);
        Self { class: (group, class), shape, core, rank: rank as u32 }
    }

    pub fn rank(&self) -> usize {
        self.rank as usize
    }

    fn rectangle(&self) -> Rectangle {
        self.shape.rectangle(&self.core)
    }

    /// For a pair whose cores overlap.
    pub fn suppresses(&self, other: &Self, rule: &Rule) -> bool {
        (self.rank < other.rank) & (self.class.0 == other.class.0)
            && self.shape.suppresses(&other.shape, rule)
    }
}

struct Node {
    frame: [f64; 2],
    shadow: [[f64; 2]; 2],
    /// The least and the greatest.
    groups: [i64; 2],
    core_halves: [[f32; 2]; 2],
    members: Range<usize>,
    /// The nodes below this one come next, and this is the first that is not among them.
    after: usize,
}

pub struct Tree<S> {
    pub rule: Rule,
    nodes: Vec<Node>,
    members: Vec<Member<S>>,
    // These two are by node.
    parents: Vec<u32>,
    has_kept: Vec<bool>,
    // These two are by rank.
    leaves: Vec<u32>,
    is_kept: Vec<bool>,
}

impl<S: Shape> Tree<S> {
    pub fn new(mut members: Vec<Member<S>>, ranks: usize, rule: Rule, call: &Call) -> Result<Self> {
        call.sort_by_key(&mut members, |it| it.class)?;
        let classes = members.chunk_by(|a, b| a.class == b.class).count();
        let most_nodes = 2 * (classes + 2 * members.len() / LEAF_BOXES);
        let mut tree = Self {
            rule,
            nodes: reserved(most_nodes)?,
            members: Vec::new(),
            parents: reserved(most_nodes)?,
            has_kept: filled(most_nodes, false)?,
            leaves: filled(ranks, 0)?,
            is_kept: filled(ranks, false)?,
        };
        tree.add(&mut members, 0, 0, call)?;
        Ok(Self { members, ..tree })
    }

    fn add(
        &mut self,
        members: &mut [Member<S>],
        first: usize,
        parent: u32,
        call: &Call,
    ) -> Result<()> {
        call.check_stop()?;
        let (number, frame) = (self.nodes.len(), members[0].rectangle().direction);
        self.nodes.push(Node::around(members, first));
        self.parents.push(parent);
        if members.len() <= LEAF_BOXES {
            for member in members {
                self.leaves[member.rank()] = number as u32;
            }
        } else {
            let middle = divide(members, frame);
            let (low, high) = members.split_at_mut(middle);
            self.add(low, first, number as u32, call)?;
            self.add(high, first + middle, number as u32, call)?;
        }
        self.nodes[number].after = self.nodes.len();
        Ok(())
    }

    /// The number of each patch, and its members.
    pub fn patches(&self) -> impl Iterator<Item = (usize, &[Member<S>])> {
        let first_from =
            |number| (number..self.nodes.len()).find(|&it| self.nodes[it].is_in_a_patch());
        std::iter::successors(first_from(ROOT), move |&patch| first_from(self.nodes[patch].after))
            .map(|patch| (patch, &self.members[self.nodes[patch].members.clone()]))
    }

    /// Whether `test` holds for some patch under `root` whose bounds meet those of `patch`.
    pub fn any_patch_near(
        &self,
        patch: usize,
        root: usize,
        test: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        let (own, node) = (&self.nodes[patch], &self.nodes[root]);
        if !node.meets(own.rectangle().shadow(node.frame), own.groups) {
            return false;
        } else if node.is_in_a_patch() {
            return test(root);
        }
        let children = [root + 1, self.nodes[root + 1].after];
        children.into_iter().any(|child| self.any_patch_near(patch, child, test))
    }

    pub fn keep(&mut self, rank: usize) {
        self.is_kept[rank] = true;
        let mut node = self.leaves[rank] as usize;
        while !std::mem::replace(&mut self.has_kept[node], true) {
            node = self.parents[node] as usize;
        }
    }

    pub fn is_kept(&self, rank: usize) -> bool {
        self.is_kept[rank]
    }

    /// Whether `accept` holds for the rank of some kept box that suppresses this one.
    pub fn any_suppressor(&self, own: &Member<S>, accept: impl Fn(usize) -> bool) -> bool {
        let test = |other: &Member<S>| {
            self.is_kept[other.rank()] && other.suppresses(own, &self.rule) && accept(other.rank())
        };
        self.any(own, &[ROOT], |number| self.has_kept[number], test)
    }

    /// Whether `test` holds for some box under `roots` that could be over the threshold with this
    /// one. It goes only into the nodes that `is_open` allows.
    #[inline(always)]
    pub fn any(
        &self,
        own: &Member<S>,
        roots: &[usize],
        is_open: impl Fn(usize) -> bool,
        mut test: impl FnMut(&Member<S>) -> bool,
    ) -> bool {
        let (Member { class: (group, _), core, .. }, rectangle) = (own, own.rectangle());
        let sides = window::axes(core, &self.rule);
        let (mut frame, mut shadow) = (rectangle.direction, rectangle.shadow(rectangle.direction));
        for &root in roots {
            let (nodes, mut number) = (&self.nodes[..self.nodes[root].after], root);
            while let Some(node) = nodes.get(number) {
                if node.frame != frame {
                    (frame, shadow) = (node.frame, rectangle.shadow(node.frame));
                }
                let is_alike = |axis: usize| sides[axis].can_pair_with(node.core_halves[axis]);
                let enters =
                    is_open(number) & node.meets(shadow, [*group; 2]) & is_alike(0) & is_alike(1);
                let is_leaf = node.after == number + 1;
                if enters
                    && is_leaf
                    && self.members[node.members.clone()]
                        .iter()
                        .any(|it| it.core.overlaps(core) && test(it))
                {
                    return true;
                }
                number = if enters { number + 1 } else { node.after };
            }
        }
        false
    }
}

impl Node {
    fn around<S: Shape>(members: &[Member<S>], first: usize) -> Self {
        let frame = members[0].rectangle().direction;
        let (mut shadow, mut core_halves) =
            ([[f64::INFINITY, f64::NEG_INFINITY]; 2], [[f32::INFINITY, 0.0]; 2]);
        for member in members {
            for (axis, [low, high]) in member.rectangle().shadow(frame).into_iter().enumerate() {
                let ([least, most], half) = (core_halves[axis], member.core.half[axis]);
                shadow[axis] = [shadow[axis][0].min(low), shadow[axis][1].max(high)];
                core_halves[axis] = [least.min(half), most.max(half)];
            }
        }
        let groups = [0, members.len() - 1].map(|i| members[i].class.0);
        let members = first..first + members.len();
        Self { frame, shadow, groups, core_halves, members, after: 0 }
    }

    fn is_in_a_patch(&self) -> bool {
        self.members.len() <= PATCH_BOXES
    }

    fn rectangle(&self) -> Rectangle {
        let [cos, sin] = self.frame;
        let centre = in_frame(self.shadow.map(|[low, high]| (low + high) / 2.0), [cos, -sin]);
        Rectangle {
            centre,
            half: self.shadow.map(|[low, high]| (high - low) / 2.0),
            direction: self.frame,
        }
    }

    /// `shadow` is in this node's frame. A NaN, from an overflow, separates nothing.
    #[inline(always)]
    fn meets(&self, shadow: [[f64; 2]; 2], [least, most]: [i64; 2]) -> bool {
        let is_apart = |axis: usize| {
            (shadow[axis][0] > self.shadow[axis][1]) | (shadow[axis][1] < self.shadow[axis][0])
        };
        (self.groups[0] <= most) & (least <= self.groups[1]) & !is_apart(0) & !is_apart(1)
    }
}

/// Where to cut: between classes, and then across the axis along which the most boxes would fit.
fn divide<S: Shape>(members: &mut [Member<S>], frame: [f64; 2]) -> usize {
    let (middle, count) = (members.len() / 2, members.len());
    if members[0].class != members[count - 1].class {
        let class = members[middle].class;
        let [start, end] = [
            members.partition_point(|it| it.class < class),
            members.partition_point(|it| it.class <= class),
        ];
        return if middle - start <= end - middle && start != 0 || end == count {
            start
        } else {
            end
        };
    }
    let along = |member: &Member<S>, axis: usize| in_frame(member.rectangle().centre, frame)[axis];
    let [first, second] = [0, 1].map(|axis| {
        let places = members.iter().map(|it| along(it, axis));
        let spread = places.clone().fold(f64::MIN, f64::max) - places.fold(f64::MAX, f64::min);
        spread / members[0].rectangle().half[axis]
    });
    let axis = usize::from(second > first);
    members.select_nth_unstable_by(middle, |a, b| along(a, axis).total_cmp(&along(b, axis)));
    middle
}
