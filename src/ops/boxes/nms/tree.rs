//! A tree of bounds over all of an image's boxes, for those that the spatial hash serves badly, as in
//! `kernels/boxes/box_tree.cuh`. A search goes only into the nodes that hold a kept box.

use super::rule::{Core, Rule};
use super::window;
use crate::cuda::kernels::boxes::box_tree::{OCTAVES_A_CLASS, SLANTS};
use crate::error::Result;
use crate::ops::heap::{filled, reserved};
use std::ops::Range;

const LEAF_BOXES: usize = 8;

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

pub struct Member {
    /// Boxes of one class are alike, and so have tight bounds together.
    class: (i64, [u32; 3]),
    rectangle: Rectangle,
    core_half: [f32; 2],
    rank: usize,
}

impl Member {
    pub fn new(rank: usize, group: i64, core: &Core, rectangle: Rectangle) -> Self {
        let [across, down] = core.half.map(|half| window::octave(half) / OCTAVES_A_CLASS as u32);
        Self {
            class: (group, [across, down, rectangle.slant()]),
            rectangle,
            core_half: core.half,
            rank,
        }
    }
}

struct Node {
    frame: [f64; 2],
    shadow: [[f64; 2]; 2],
    /// The least and the greatest.
    groups: [i64; 2],
    core_halves: [[f32; 2]; 2],
    members: Range<usize>,
    parent: usize,
    /// The nodes below this one come next, and this is the first that is not among them.
    after: usize,
    has_kept: bool,
}

pub struct Tree {
    nodes: Vec<Node>,
    /// By rank: a box's leaf, and its place among the members.
    places: Vec<(usize, usize)>,
    /// For each member, its core and its number if it is kept. The core saves most visits to the box.
    kept: Vec<(Core, u32)>,
}

impl Tree {
    pub fn new(mut members: Vec<Member>, ranks: usize) -> Result<Self> {
        members.sort_unstable_by_key(|it| it.class);
        let classes = members.chunk_by(|a, b| a.class == b.class).count();
        let nodes = reserved(2 * (classes + 2 * members.len() / LEAF_BOXES))?;
        let mut tree = Self {
            nodes,
            places: filled(ranks, (0, 0))?,
            kept: filled(members.len(), (Core::NONE, 0))?,
        };
        tree.add(&mut members, 0, 0);
        Ok(tree)
    }

    fn add(&mut self, members: &mut [Member], first: usize, parent: usize) {
        let (number, frame) = (self.nodes.len(), members[0].rectangle.direction);
        self.nodes.push(Node::around(members, first, parent));
        if members.len() <= LEAF_BOXES {
            members
                .iter()
                .zip(first..)
                .for_each(|(it, place)| self.places[it.rank] = (number, place));
        } else {
            let middle = divide(members, frame);
            let (low, high) = members.split_at_mut(middle);
            self.add(low, first, number);
            self.add(high, first + middle, number);
        }
        self.nodes[number].after = self.nodes.len();
    }

    pub fn keep(&mut self, rank: usize, core: Core, item: usize) {
        let (mut node, place) = self.places[rank];
        self.kept[place] = (core, item as u32);
        while !std::mem::replace(&mut self.nodes[node].has_kept, true) {
            node = self.nodes[node].parent;
        }
    }

    /// Whether `test` holds for some kept box that could be over the threshold with this one.
    pub fn any(
        &self,
        own: &Rectangle,
        core: &Core,
        group: i64,
        rule: &Rule,
        test: impl Fn(usize) -> bool,
    ) -> bool {
        let (sides, mut number) = (window::axes(core, rule), 0);
        let (mut frame, mut shadow) = (own.direction, own.shadow(own.direction));
        while let Some(node) = self.nodes.get(number) {
            if node.frame != frame {
                (frame, shadow) = (node.frame, own.shadow(node.frame));
            }
            // A NaN, from an overflow, separates nothing.
            let is_apart = |axis: usize| {
                let (own, theirs) = (shadow[axis], node.shadow[axis]);
                (own[0] > theirs[1])
                    | (own[1] < theirs[0])
                    | !sides[axis].can_pair_with(node.core_halves[axis])
            };
            let has_group = (node.groups[0] <= group) & (group <= node.groups[1]);
            let is_near = node.has_kept & has_group & !is_apart(0) & !is_apart(1);
            let is_leaf = node.after == number + 1;
            if is_near
                && is_leaf
                && self.kept[node.members.clone()]
                    .iter()
                    .any(|it| it.0.overlaps(core) && test(it.1 as usize))
            {
                return true;
            }
            number = if is_near { number + 1 } else { node.after };
        }
        false
    }
}

impl Node {
    fn around(members: &[Member], first: usize, parent: usize) -> Self {
        let frame = members[0].rectangle.direction;
        let (mut shadow, mut core_halves) =
            ([[f64::INFINITY, f64::NEG_INFINITY]; 2], [[f32::INFINITY, 0.0]; 2]);
        for member in members {
            for (axis, [low, high]) in member.rectangle.shadow(frame).into_iter().enumerate() {
                let ([least, most], half) = (core_halves[axis], member.core_half[axis]);
                shadow[axis] = [shadow[axis][0].min(low), shadow[axis][1].max(high)];
                core_halves[axis] = [least.min(half), most.max(half)];
            }
        }
        let groups = [0, members.len() - 1].map(|i| members[i].class.0);
        let members = first..first + members.len();
        Self { frame, shadow, groups, core_halves, members, parent, after: 0, has_kept: false }
    }
}

/// Where to cut: between classes, and then across the axis along which the most boxes would fit.
fn divide(members: &mut [Member], frame: [f64; 2]) -> usize {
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
    let along = |member: &Member, axis: usize| in_frame(member.rectangle.centre, frame)[axis];
    let [first, second] = [0, 1].map(|axis| {
        let places = members.iter().map(|it| along(it, axis));
        let spread = places.clone().fold(f64::MIN, f64::max) - places.fold(f64::MAX, f64::min);
        spread / members[0].rectangle.half[axis]
    });
    let axis = usize::from(second > first);
    members.select_nth_unstable_by(middle, |a, b| along(a, axis).total_cmp(&along(b, axis)));
    middle
}
