//! A first look around each box of a tree, for its *suspects*: the better boxes that suppress it if
//! they are kept.
//!
//! Searches in the order of the scores would land all over a large tree, and miss the cache. These
//! go in the tree's own order, and the boxes of a patch share the way down. Only a box in a crowd
//! then needs a search among the kept ones.

use super::rule::Shape;
use super::tree::{Member, ROOT, Tree};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{filled, reserved};
use std::cell::Cell;

/// A look gives up after this many steps, each to a node.
const MOST_STEPS: usize = 512;
/// What a box with an overlapping core counts for.
const STEPS_A_TEST: usize = 8;
/// With more patches than this near its own, a look starts at the root.
const MOST_PATCHES: usize = 64;
/// In a crowd, looks give up one after another, so ever more are left out, up to this many in a row.
const MOST_LEFT_OUT: usize = 63;

#[derive(Clone, Copy, Default)]
pub struct Suspects {
    ranks: [u32; 3],
    count: u8,
}

impl Suspects {
    pub fn ranks(&self) -> impl Iterator<Item = usize> {
        self.ranks[..usize::from(self.count)].iter().map(|&rank| rank as usize)
    }

    /// Returns whether there was room.
    fn add(&mut self, rank: usize) -> bool {
        let Some(free) = self.ranks.get_mut(usize::from(self.count)) else { return false };
        (*free, self.count) = (rank as u32, self.count + 1);
        true
    }
}

/// `None` if it gives up, or finds too many.
fn look_around<S: Shape>(tree: &Tree<S>, own: &Member<S>, roots: &[usize]) -> Option<Suspects> {
    let (steps, mut suspects) = (Cell::new(0), Suspects::default());
    let has_time_for = |more: usize| steps.replace(steps.get() + more) < MOST_STEPS;
    let is_suspect =
        |other: &Member<S>| has_time_for(STEPS_A_TEST) && other.suppresses(own, &tree.rule);
    let is_one_too_many = |other: &Member<S>| is_suspect(other) && !suspects.add(other.rank());
    let are_too_many = tree.any(own, roots, |_| has_time_for(1), is_one_too_many);
    (!are_too_many && has_time_for(0)).then_some(suspects)
}

/// For each of the first `ranks`, all its suspects if they were found.
pub fn find<S: Shape>(tree: &Tree<S>, ranks: usize, call: &Call) -> Result<Vec<Option<Suspects>>> {
    let (mut found, mut near) = (filled(ranks, None)?, reserved(MOST_PATCHES)?);
    let (mut to_leave_out, mut after_next_failure) = (0, 0);
    for (patch, members) in tree.patches() {
        call.check_stop()?;
        near.clear();
        let are_too_many = tree.any_patch_near(patch, ROOT, &mut |other| {
            near.push(other);
            near.len() == MOST_PATCHES
        });
        let roots = if are_too_many { &[ROOT] } else { &near[..] };
        for member in members.iter().filter(|it| it.rank() < ranks) {
            if to_leave_out > 0 {
                to_leave_out -= 1;
                continue;
            }
            found[member.rank()] = look_around(tree, member, roots);
            (to_leave_out, after_next_failure) = match found[member.rank()] {
                Some(_) => (0, 0),
                None => (after_next_failure, MOST_LEFT_OUT.min(2 * after_next_failure + 1)),
            };
        }
    }
    Ok(found)
}
