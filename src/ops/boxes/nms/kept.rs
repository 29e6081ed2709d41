//! The CPU path's kept boxes, which are scanned while they are few and searched after that.

use super::rule::{Core, Rule, Shape};
use super::suspects::{self, Suspects};
use super::tree::{Member, Tree};
use super::window;
use crate::cuda::kernels::boxes::box_tree::MOST_HASHED_OCTAVES;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::{collected, reserved};
use std::cell::Cell;

/// Up to this many kept boxes, testing them all is quicker than a search.
const FEW: usize = 512;
const LANES: usize = 8;

/// The fields of consecutive cores side by side, so that a scan vectorises. Spare lanes are NaN.
struct Lanes {
    centre: [[f32; LANES]; 2],
    half: [[f32; LANES]; 2],
}

impl Lanes {
    const EMPTY: Self = Self { centre: [[f32::NAN; LANES]; 2], half: [[f32::NAN; LANES]; 2] };

    fn core(&self, lane: usize) -> Core {
        let ([x, y], [w, h]) = (&self.centre, &self.half);
        Core { centre: [x[lane], y[lane]], half: [w[lane], h[lane]] }
    }

    fn any_overlaps(&self, core: &Core) -> bool {
        (0..LANES).fold(false, |any, lane| any | self.core(lane).overlaps(core))
    }
}

/// An image's boxes, and those of them that are kept and could suppress another. A box's *rank* is
/// its place in the order of the scores.
pub struct Kept<S> {
    rule: Rule,
    limit: usize,
    /// By rank, with their groups.
    shapes: Vec<(S, i64)>,
    lanes: Vec<Lanes>,
    /// The core, the group and the rank of each.
    boxes: Vec<(Core, i64, usize)>,
    chains: Chains,
    /// The least and the greatest present, across and down.
    octaves: [[u32; 2]; 2],
    /// Takes the place of the scan and of the chains.
    tree: Option<Tree<S>>,
    /// With a tree, by rank.
    suspects: Vec<Option<Suspects>>,
}

const NO_OCTAVES: [[u32; 2]; 2] = [[255, 0]; 2];

fn include(octaves: &mut [[u32; 2]; 2], core: &Core) {
    for (present, octave) in octaves.iter_mut().zip(core.half.map(window::octave)) {
        *present = [present[0].min(octave), present[1].max(octave)];
    }
}

fn row_hash(group: i64, across: u32, down: u32, row: i64) -> u32 {
    hash([group, row << 16 | i64::from(across << 8 | down)])
}

fn home_bucket(core: &Core, group: i64) -> u32 {
    let [(across, column), (down, row)] = window::home(core);
    row_hash(group, across, down, row).wrapping_add(column as u32)
}

impl<S: Shape> Kept<S> {
    /// For images of up to `size` boxes, of which at most `limit` are kept.
    pub fn new(size: usize, limit: usize, rule: Rule) -> Result<Self> {
        let most = size.min(limit);
        Ok(Self {
            rule,
            limit,
            shapes: reserved(size)?,
            lanes: reserved(most.div_ceil(LANES))?,
            boxes: reserved(most)?,
            chains: Chains::new(most)?,
            octaves: NO_OCTAVES,
            tree: None,
            suspects: Vec::new(),
        })
    }

    /// Takes the boxes and groups of an image, best first, and keeps none yet.
    pub fn start(&mut self, shapes: impl Iterator<Item = (S, i64)>, call: &Call) -> Result<()> {
        if self.boxes.len() > FEW {
            self.chains.clear();
            self.octaves = NO_OCTAVES;
        }
        self.shapes.clear();
        call.in_turn(shapes, |shape| self.shapes.push(shape))?;
        self.lanes.clear();
        self.boxes.clear();
        self.tree = None;
        let (rule, ranks) = (self.rule, self.shapes.len());
        // With a low limit, few boxes are ever kept.
        if ranks.min(self.limit) <= FEW || !rule.may_need_tree() {
            return Ok(());
        }
        let with_cores = (self.shapes.iter().enumerate())
            .filter_map(|(rank, (shape, group))| Some((rank, *group, shape.core(&rule)?, shape)));
        let (mut octaves, mut is_aslant) = (NO_OCTAVES, false);
        for (.., core, shape) in with_cores.clone() {
            include(&mut octaves, &core);
            is_aslant |= shape.lies_aslant();
        }
        let are_unlike =
            octaves.iter().any(|&[least, most]| most > least + MOST_HASHED_OCTAVES as u32);
        if is_aslant || (are_unlike && rule.pairs_unlike_sizes()) {
            let members =
                with_cores.map(|(rank, group, core, &shape)| Member::new(rank, group, core, shape));
            let tree = Tree::new(collected(members)?, ranks, rule, call)?;
            // Boxes beyond the limit may never have their turn.
            self.suspects = suspects::find(&tree, ranks.min(self.limit), call)?;
            self.tree = Some(tree);
        }
        Ok(())
    }

    /// Whether `accept` holds for the rank of some kept box that suppresses this one. It may see a
    /// box twice.
    #[inline(always)]
    fn any_suppressor(&self, rank: usize, core: &Core, accept: impl Fn(usize) -> bool) -> bool {
        let (shape, group) = &self.shapes[rank];
        if let Some(tree) = &self.tree {
            return match self.suspects.get(rank) {
                Some(Some(all)) => all.ranks().any(|other| tree.is_kept(other) && accept(other)),
                _ => tree.any_suppressor(&Member::new(rank, *group, *core, *shape), accept),
            };
        }
        let suppresses = |item: usize| {
            let (other_core, other_group, other) = &self.boxes[item];
            (other_core.overlaps(core) & (other_group == group))
                && self.shapes[*other].0.suppresses(shape, &self.rule)
                && accept(*other)
        };
        let in_bucket = |bucket| self.chains.items(bucket).any(suppresses);
        let scan = || {
            let items = |run: usize| run * LANES..self.boxes.len().min((run + 1) * LANES);
            let mut runs = self.lanes.iter().enumerate();
            runs.any(|(run, lanes)| lanes.any_overlaps(core) && items(run).any(suppresses))
        };
        self.search(core, *group, in_bucket).unwrap_or_else(scan)
    }

    /// Keeps the box unless a kept one suppresses it, and gives the rank of that one or else its
    /// own. With `THE_BEST`, it is the best of those that suppress it. Ranks come in order.
    pub fn leader_of<const THE_BEST: bool>(&mut self, rank: usize) -> usize {
        let Some(core) = self.shapes[rank].0.core(&self.rule) else { return rank };
        let leader = Cell::new(rank);
        self.any_suppressor(rank, &core, |other| {
            leader.set(leader.get().min(other));
            !THE_BEST
        });
        if leader.get() == rank {
            self.push(rank, core);
        }
        leader.get()
    }

    fn push(&mut self, rank: usize, core: Core) {
        if let Some(tree) = &mut self.tree {
            return tree.keep(rank);
        }
        let item = self.boxes.len();
        if item.is_multiple_of(LANES) {
            self.lanes.push(Lanes::EMPTY);
        }
        for axis in 0..2 {
            self.lanes[item / LANES].centre[axis][item % LANES] = core.centre[axis];
            self.lanes[item / LANES].half[axis][item % LANES] = core.half[axis];
        }
        self.boxes.push((core, self.shapes[rank].1, rank));
        if item >= FEW {
            (if item == FEW { 0 } else { item }..=item).for_each(|item| self.file(item));
        }
    }

    fn file(&mut self, item: usize) {
        let (core, group, _) = &self.boxes[item];
        include(&mut self.octaves, core);
        self.chains.insert(home_bucket(core, *group), item);
    }

    /// Whether `test` holds for a bucket of the core's window, or `None` if it has too many.
    fn search(&self, core: &Core, group: i64, test: impl Fn(u32) -> bool) -> Option<bool> {
        let mut budget = (self.boxes.len() > FEW).then_some(self.boxes.len() as i64)?;
        // A box is most often dropped by one that is much like it.
        if test(home_bucket(core, group)) {
            return Some(true);
        }
        let [x, y] = window::axes(core, &self.rule);
        for down in y.octaves(self.octaves[1]) {
            let rows = y.cells(down);
            for across in x.octaves(self.octaves[0]) {
                let columns = x.cells(across);
                let width = columns.end() - columns.start() + 1;
                budget -= width.checked_mul(rows.end() - rows.start() + 1)?;
                if budget < 0 {
                    return None;
                }
                for row in rows.clone() {
                    let start = row_hash(group, across, down, row);
                    if columns.clone().any(|column| test(start.wrapping_add(column as u32))) {
                        return Some(true);
                    }
                }
            }
        }
        Some(false)
    }
}
