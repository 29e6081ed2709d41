//! The CPU path's kept boxes, which are scanned while they are few and searched after that.

use super::rule::{Core, Rule, Shape};
use super::tree::{Member, Tree};
use super::window;
use crate::cuda::kernels::boxes::box_tree::MOST_HASHED_OCTAVES;
use crate::error::Result;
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

/// The kept boxes that could suppress another.
pub struct Kept<S> {
    rule: Rule,
    lanes: Vec<Lanes>,
    boxes: Vec<(Core, i64, S)>,
    chains: Chains,
    /// The least and the greatest present, across and down.
    octaves: [[u32; 2]; 2],
    /// Takes the place of the scan and of the chains.
    tree: Option<Tree>,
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
    pub fn new(most: usize, rule: Rule) -> Result<Self> {
        let (lanes, boxes) = (reserved(most.div_ceil(LANES))?, reserved(most)?);
        Ok(Self { rule, lanes, boxes, chains: Chains::new(most)?, octaves: NO_OCTAVES, tree: None })
    }

    /// Empties it for an image. `read` gives the box and the group of each rank.
    pub fn start(&mut self, ranks: usize, read: impl Fn(usize) -> (S, i64)) -> Result<()> {
        if self.boxes.len() > FEW {
            self.chains.clear();
            self.octaves = NO_OCTAVES;
        }
        self.lanes.clear();
        self.boxes.clear();
        self.tree = None;
        let rule = self.rule;
        // With a low limit, few boxes are ever kept.
        if ranks.min(self.boxes.capacity()) <= FEW || !rule.may_need_tree() {
            return Ok(());
        }
        let with_cores = (0..ranks).filter_map(|rank| {
            let (shape, group) = read(rank);
            Some((rank, group, shape.core(&rule)?, shape))
        });
        let (mut octaves, mut is_aslant) = (NO_OCTAVES, false);
        for (.., core, shape) in with_cores.clone() {
            include(&mut octaves, &core);
            is_aslant |= shape.lies_aslant();
        }
        let are_unlike =
            octaves.iter().any(|&[least, most]| most > least + MOST_HASHED_OCTAVES as u32);
        if is_aslant || (are_unlike && rule.pairs_unlike_sizes()) {
            let members = with_cores.map(|(rank, group, core, shape)| {
                Member::new(rank, group, &core, shape.rectangle(&core))
            });
            self.tree = Some(Tree::new(collected(members)?, ranks)?);
        }
        Ok(())
    }

    /// Whether `accept` holds for the number of some kept box that suppresses this one. It may see a
    /// box twice.
    #[inline(always)]
    fn any_suppressor(&self, own: &(Core, i64, S), accept: impl Fn(usize) -> bool) -> bool {
        let (core, group, shape) = own;
        let suppresses = |item: usize| {
            let (other_core, other_group, other) = &self.boxes[item];
            (other_core.overlaps(core) & (other_group == group))
                && other.suppresses(shape, &self.rule)
                && accept(item)
        };
        if let Some(tree) = &self.tree {
            return tree.any(&shape.rectangle(core), core, *group, &self.rule, suppresses);
        }
        let in_bucket = |bucket| self.chains.items(bucket).any(suppresses);
        let scan = || {
            let items = |run: usize| run * LANES..self.boxes.len().min((run + 1) * LANES);
            let mut runs = self.lanes.iter().enumerate();
            runs.any(|(run, lanes)| lanes.any_overlaps(core) && items(run).any(suppresses))
        };
        self.search(core, *group, in_bucket).unwrap_or_else(scan)
    }

    /// Keeps the box unless a kept one suppresses it, and says whether it did.
    pub fn admit(&mut self, rank: usize, shape: S, group: i64) -> bool {
        let Some(core) = shape.core(&self.rule) else { return true };
        let dropped = self.any_suppressor(&(core, group, shape), |_| true);
        if !dropped {
            self.push(rank, core, group, shape);
        }
        !dropped
    }

    /// As `admit`, but gives the number of the first kept box that suppresses it, or else its own.
    /// A box that overlaps nothing gets no number.
    pub fn leader_of(&mut self, rank: usize, shape: S, group: i64) -> Option<usize> {
        let (core, first) = (shape.core(&self.rule)?, Cell::new(self.boxes.len()));
        self.any_suppressor(&(core, group, shape), |item| {
            first.set(first.get().min(item));
            false
        });
        if first.get() == self.boxes.len() {
            self.push(rank, core, group, shape);
        }
        Some(first.get())
    }

    fn push(&mut self, rank: usize, core: Core, group: i64, shape: S) {
        let item = self.boxes.len();
        if item.is_multiple_of(LANES) {
            self.lanes.push(Lanes::EMPTY);
        }
        for axis in 0..2 {
            self.lanes[item / LANES].centre[axis][item % LANES] = core.centre[axis];
            self.lanes[item / LANES].half[axis][item % LANES] = core.half[axis];
        }
        self.boxes.push((core, group, shape));
        if let Some(tree) = &mut self.tree {
            tree.keep(rank, core, item);
        } else if item >= FEW {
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
