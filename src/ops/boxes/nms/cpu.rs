//! NMS on the CPU: visit boxes best first, and test each against the kept boxes near it.

use super::kept::Kept;
use super::rule::{Kind, Shape, Turned, Upright};
use super::{Nms, Order, Views};
use crate::error::Result;
use crate::ops::boxes::score_key::wide_score_key;
use crate::ops::heap::reserved;
use crate::ops::{Call, INB_WARN_NOT_FINITE, INB_WARN_OUT_OF_RANGE};
use crate::tensor::View;

pub fn run(nms: &Nms, keep: &View<2>, counts: &View<1>, call: &Call) -> Result<()> {
    match nms.rule.kind {
        Kind::Upright32 => run_on::<Upright<f32>>(nms, keep, counts, call),
        Kind::Upright64 => run_on::<Upright<f64>>(nms, keep, counts, call),
        Kind::Rotated => run_on::<Turned>(nms, keep, counts, call),
    }
}

fn run_on<S: Shape>(nms: &Nms, keep: &View<2>, counts: &View<1>, call: &Call) -> Result<()> {
    let Views { boxes, scores, groups, lengths } = nms.views();
    let most = if nms.images == 0 { 0 } else { nms.size };
    let (mut ranked, mut kept) = (reserved(most)?, Kept::<S>::new(most.min(nms.limit), nms.rule)?);
    for image in 0..nms.images {
        let given = if lengths.is_present() { lengths.key(image) } else { nms.size as i64 };
        let length = given.clamp(0, nms.size as i64);
        call.warn_if(length != given, INB_WARN_OUT_OF_RANGE);

        ranked.clear();
        for i in 0..length as usize {
            let score = scores.get_f64([image, i]);
            call.warn_if(score.is_nan(), INB_WARN_NOT_FINITE);
            if nms.score_threshold.is_none_or(|threshold| score > threshold) {
                ranked.push((wide_score_key(score), i));
            }
        }
        ranked.sort_unstable();

        kept.clear();
        let mut room = nms.limit;
        ranked.retain(|&(_, i)| {
            let (shape, finite) = S::read(&boxes, image, i, &nms.rule);
            call.warn_if(!finite, INB_WARN_NOT_FINITE);
            let group = if groups.is_present() { groups.get_integer([image, i]) } else { 0 };
            let stays = room > 0 && kept.admit(shape, group);
            room -= usize::from(stays);
            stays
        });

        if nms.order == Order::Index {
            ranked.sort_unstable_by_key(|&(_, i)| i);
        }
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
