//! Soft-NMS on the CPU: one pick at a time in each group, and then one sort by final score.

use super::decay::{Corners, DecayRule};
use super::score::Score;
use super::tree::{Entry, Tree};
use super::{Picks, SoftNms};
use crate::error::Result;
use crate::ops::boxes::score_key::score_key;
use crate::ops::heap::{collected, reserved};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;
use std::cmp::Reverse;

pub fn run<R: Score>(nms: &SoftNms, picks: &Picks, call: &Call) -> Result<()> {
    let (boxes, scores) = (nms.boxes.view::<2>(), nms.scores.view::<1>());
    let (decay, keeps_zeros) = (DecayRule::<R>::new(&nms.options), nms.keeps_zeros());
    let groups = View::optional(nms.groups.as_ref());
    let mut order = collected((0..nms.size).map(|i| (groups.key(i), i as u32)))?;
    call.sort(&mut order)?;
    // A box that falls to zero lowers only other zeros, so it needs no turn as a pick.
    let kept_anyway = |score: R| keeps_zeros && (score >= R::ZERO || score.is_nan());
    let mut results =
        collected((0..nms.size).map(|i| kept_anyway(R::read(&scores, [i])).then_some(R::ZERO)))?;
    let mut ranked = reserved(nms.size)?;
    let (mut entries, mut tree) = (reserved(nms.size)?, Tree::new(decay, nms.size)?);

    for group in order.chunk_by(|a, b| a.0 == b.0) {
        entries.clear();
        for &(_, index) in group {
            let corners: Corners<R> = std::array::from_fn(|k| R::read(&boxes, [index as usize, k]));
            let (score, finite) =
                (R::read(&scores, [index as usize]), corners.iter().all(|side| side.is_finite()));
            call.warn_if(!finite || !score.is_finite(), INB_WARN_NOT_FINITE);
            let score = decay.score_stand_in(score);
            if score != R::ZERO {
                entries.push(Entry { corners: decay.box_stand_in(corners, finite), score, index });
            }
        }
        for pick in picks_in(&mut entries, &mut tree, call)?.take(nms.limit) {
            call.check_stop()?;
            results[pick.index as usize] = Some(pick.score);
        }
    }

    let rank = |i: usize, score: R| (score_key(score.into()), i);
    ranked.extend(results.iter().enumerate().filter_map(|(i, score)| Some(rank(i, (*score)?))));
    call.sort(&mut ranked)?;
    ranked.truncate(nms.limit);
    let outputs =
        call.allocate([&picks.keep, &picks.decayed].map(|like| (Some(like), ranked.len())))?;
    let [keep, decayed] = outputs.map(|output| View::<1>::optional(output.as_ref()));
    for (row, &(_, i)) in ranked.iter().enumerate() {
        keep.set_integer([row], i as i64);
        results[i].expect("only picks are ranked").write(&decayed, [row]);
    }
    picks.count.view::<1>().set([0], ranked.len() as i64);
    Ok(())
}

/// The picks of one group, in order. Scores that are not finite never decay, so they come first.
fn picks_in<'a, R: Score>(
    entries: &'a mut [Entry<R>],
    tree: &'a mut Tree<R>,
    call: &Call,
) -> Result<impl Iterator<Item = Entry<R>>> {
    let priority = |entry: &Entry<R>| {
        (!entry.score.is_finite()).then_some((entry.score.is_nan(), Reverse(entry.index)))
    };
    call.sort_by_key(entries, priority)?;
    let (finite, fixed) = entries.split_at_mut(entries.partition_point(|e| priority(e).is_none()));
    tree.fill(finite, call)?;
    let mut first = fixed.iter().rev().copied();
    Ok(std::iter::from_fn(move || {
        let pick = first.next().or_else(|| tree.pop())?;
        tree.lower_around(pick.corners);
        Some(pick)
    }))
}
