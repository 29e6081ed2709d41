//! The live boxes of one group, in a tree whose nodes know their extent and their best box. A pick
//! visits only the leaves that it may lower.

use super::decay::{Corners, DecayRule, nowhere};
use super::score::Score;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::reserved;
use std::array::from_fn;

const LEAF: usize = 16;

#[derive(Clone, Copy)]
pub struct Entry<R> {
    pub corners: Corners<R>,
    pub score: R,
    pub index: u32,
}

/// Columns, for vector instructions. A score of 0 is an empty lane.
struct Leaf<R> {
    sides: [[R; LEAF]; 4],
    scores: [R; LEAF],
    indices: [u32; LEAF],
}

impl<R: Score> Leaf<R> {
    #[inline]
    fn key(&self, lane: usize) -> R::Key {
        self.scores[lane].key(self.indices[lane])
    }

    fn best(&self) -> R::Key {
        (0..LEAF).map(|lane| self.key(lane)).fold(R::Key::default(), Ord::max)
    }
}

#[derive(Clone, Copy)]
struct Node<R: Score> {
    bounds: Corners<R>,
    best: R::Key,
}

impl<R: Score> Node<R> {
    fn is_live(&self) -> bool {
        self.best > R::ZERO.key(0)
    }
}

/// A run of leaves. Nodes are in preorder, so a subtree's are consecutive too.
#[derive(Clone, Copy)]
struct Subtree {
    node: usize,
    first_leaf: usize,
    leaves: usize,
}

impl Subtree {
    fn halves(self) -> Option<[Self; 2]> {
        let Self { node, first_leaf, leaves } = self;
        let half = leaves / 2;
        (half > 0).then_some([
            Self { node: node + 1, first_leaf, leaves: half },
            Self { node: node + 2 * half, first_leaf: first_leaf + half, leaves: leaves - half },
        ])
    }
}

pub struct Tree<R: Score> {
    decay: DecayRule<R>,
    nodes: Vec<Node<R>>,
    leaves: Vec<Leaf<R>>,
}

/// The least and the greatest of each coordinate.
fn ranges<R: Score>(entries: &[Entry<R>]) -> [Corners<R>; 2] {
    entries.iter().fold(
        [f32::INFINITY, f32::NEG_INFINITY].map(|end| [R::from(end); 4]),
        |[low, high], entry| {
            [from_fn(|k| low[k].min(entry.corners[k])), from_fn(|k| high[k].max(entry.corners[k]))]
        },
    )
}

impl<R: Score> Tree<R> {
    pub fn new(decay: DecayRule<R>, most_entries: usize) -> Result<Self> {
        let leaves = most_entries.div_ceil(LEAF).max(1);
        Ok(Self { decay, nodes: reserved(2 * leaves)?, leaves: reserved(leaves)? })
    }

    /// Replaces the content. Scores are positive and finite.
    pub fn fill(&mut self, entries: &mut [Entry<R>], call: &Call) -> Result<()> {
        self.nodes.clear();
        self.leaves.clear();
        self.append(entries, call)
    }

    /// Removes the best box.
    pub fn pop(&mut self) -> Option<Entry<R>> {
        self.nodes[0].is_live().then(|| self.pop_from(self.root()))
    }

    pub fn lower_around(&mut self, pick: Corners<R>) {
        self.lower(self.root(), pick);
    }

    fn root(&self) -> Subtree {
        Subtree { node: 0, first_leaf: 0, leaves: self.leaves.len() }
    }

    fn append(&mut self, entries: &mut [Entry<R>], call: &Call) -> Result<()> {
        call.check_stop()?;
        let leaves = entries.len().div_ceil(LEAF).max(1);
        let subtree = Subtree { node: self.nodes.len(), first_leaf: self.leaves.len(), leaves };
        let [low, high] = ranges(entries);
        self.nodes
            .push(Node { bounds: [low[0], low[1], high[2], high[3]], best: R::Key::default() });
        if let Some([left, _]) = subtree.halves() {
            // A box that is nowhere makes every spread infinite, so ties take turns.
            let spread = |side: &usize| (high[*side] - low[*side]).key(0);
            let sides = (0..4).map(|side| (side + leaves.ilog2() as usize) % 4);
            let side = sides.max_by_key(spread).unwrap_or(0);
            let middle = left.leaves * LEAF;
            let place = |entry: &Entry<R>| -> f64 { entry.corners[side].into() };
            entries.select_nth_unstable_by(middle, |a, b| place(a).total_cmp(&place(b)));
            let (left, right) = entries.split_at_mut(middle);
            self.append(left, call)?;
            self.append(right, call)?;
        } else {
            let empty = Entry { corners: nowhere(), score: R::ZERO, index: 0 };
            let entry = |lane: usize| entries.get(lane).unwrap_or(&empty);
            self.leaves.push(Leaf {
                sides: from_fn(|side| from_fn(|lane| entry(lane).corners[side])),
                scores: from_fn(|lane| entry(lane).score),
                indices: from_fn(|lane| entry(lane).index),
            });
        }
        self.refresh(subtree);
        Ok(())
    }

    #[inline]
    fn refresh(&mut self, subtree: Subtree) {
        self.nodes[subtree.node].best = match subtree.halves() {
            Some([left, right]) => self.nodes[left.node].best.max(self.nodes[right.node].best),
            None => self.leaves[subtree.first_leaf].best(),
        };
    }

    fn pop_from(&mut self, subtree: Subtree) -> Entry<R> {
        let best = self.nodes[subtree.node].best;
        let entry = if let Some([left, right]) = subtree.halves() {
            self.pop_from(if self.nodes[left.node].best == best { left } else { right })
        } else {
            let leaf = &mut self.leaves[subtree.first_leaf];
            let lane = (0..LEAF).find(|&lane| leaf.key(lane) == best).expect("a leaf has its best");
            let score = std::mem::take(&mut leaf.scores[lane]);
            Entry { corners: leaf.sides.map(|side| side[lane]), score, index: leaf.indices[lane] }
        };
        self.refresh(subtree);
        entry
    }

    fn lower(&mut self, subtree: Subtree, pick: Corners<R>) {
        let (node, decay) = (&self.nodes[subtree.node], self.decay);
        if !node.is_live() || !decay.may_reach(pick, node.bounds) {
            return;
        }
        if let Some(halves) = subtree.halves() {
            halves.into_iter().for_each(|half| self.lower(half, pick));
        } else {
            let leaf = &mut self.leaves[subtree.first_leaf];
            decay.lower(&mut leaf.scores, &leaf.sides, pick);
        }
        self.refresh(subtree);
    }
}
