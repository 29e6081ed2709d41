//! NMS on the CPU: visit boxes best first, and test each against the kept boxes near it.

use super::kept::Kept;
use super::rule::{Kind, Rule, Shape, Turned, Upright};
use super::{LENGTH_RULE, Nms, Order, Views};
use crate::error::Result;
use crate::ops::boxes::score_key::score_key;
use crate::ops::heap::reserved;
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::{Tensor, View};

pub fn run(nms: &Nms, keep: &Tensor, counts: &View<1>, call: &Call) -> Result<()> {
    let lengths = nms.views().lengths;
    let is_stray = |&(_, length): &(usize, i64)| !(0..=nms.size as i64).contains(&length);
    call.check_range(LENGTH_RULE, lengths.integers().find(is_stray))?;
    match nms.rule.kind {
        Kind::Upright32 => run_on::<Upright<f32>>(nms, keep, counts, call),
        Kind::Upright64 => run_on::<Upright<f64>>(nms, keep, counts, call),
        Kind::Rotated32 => run_on::<Turned<f32>>(nms, keep, counts, call),
        Kind::Rotated64 => run_on::<Turned<f64>>(nms, keep, counts, call),
    }
}

impl Views {
    /// A box and its group.
    pub fn read<S: Shape>(&self, [image, i]: [usize; 2], rule: &Rule, call: &Call) -> (S, i64) {
        let (shape, is_finite) = S::read(&self.boxes, image, i, rule);
        call.warn_if(!is_finite, INB_WARN_NOT_FINITE);
        (shape, if self.groups.is_present() { self.groups.get_integer([image, i]) } else { 0 })
    }
}

fn run_on<S: Shape>(nms: &Nms, keep: &Tensor, counts: &View<1>, call: &Call) -> Result<()> {
    let views @ Views { scores, lengths, .. } = nms.views();
    let most = if nms.images == 0 { 0 } else { nms.size };
    let (mut ranked, mut kept) = (reserved(most)?, Kept::<S>::new(most, nms.limit, nms.rule)?);
    for image in 0..nms.images {
        call.check_stop()?;
        let given = if lengths.is_present() { lengths.key(image) } else { nms.size as i64 };
        let length = given.clamp(0, nms.size as i64);

        ranked.clear();
        for i in 0..length as usize {
            let score = scores.get_f64([image, i]);
            call.warn_if(score.is_nan(), INB_WARN_NOT_FINITE);
            if nms.score_threshold.is_none_or(|threshold| score > threshold) {
                ranked.push((score_key(score), i));
            }
        }
        call.sort(&mut ranked)?;

        kept.start(ranked.iter().map(|&(_, i)| views.read([image, i], &nms.rule, call)), call)?;
        let mut count = 0;
        for rank in 0..ranked.len() {
            call.check_stop()?;
            ranked[count] = ranked[rank];
            count += usize::from(count < nms.limit && kept.leader_of::<false>(rank) == rank);
        }
        ranked.truncate(count);

        if nms.order == Order::Index {
            call.sort_by_key(&mut ranked, |&(_, i)| i)?;
        }
        let allocated = if nms.is_batch() { None } else { Some(call.sized(keep, ranked.len())?) };
        let keep = nms.by_image::<2>(allocated.as_ref().unwrap_or(keep));
        for position in 0..if nms.is_batch() { keep.shape()[1] } else { ranked.len() } {
            keep.set_integer(
                [image, position],
                ranked.get(position).map_or(-1, |&(_, i)| i as i64),
            );
        }
        counts.set_integer([image], ranked.len() as i64);
    }
    Ok(())
}
