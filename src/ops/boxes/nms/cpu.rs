//! NMS on the CPU: visit boxes best first, and test each against the kept boxes near it.

use super::rule::{Core, Kind, Rule, Shape, Turned, Upright};
use super::{Nms, Order, Views, window};
use crate::error::Result;
use crate::ops::boxes::score_key::wide_score_key;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::reserved;
use crate::ops::{Call, INB_WARN_NOT_FINITE, INB_WARN_OUT_OF_RANGE};
use crate::tensor::View;

/// Up to this many kept boxes, testing them all is quicker than a search.
const FEW: usize = 128;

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

/// The kept boxes that could suppress another.
struct Kept<S> {
    rule: Rule,
    cores: Vec<Core>,
    boxes: Vec<(S, i64)>,
    chains: Chains,
    /// The least and the greatest present, across and down.
    octaves: [[u32; 2]; 2],
}

const NO_OCTAVES: [[u32; 2]; 2] = [[255, 0]; 2];

fn row_hash(group: i64, across: u32, down: u32, row: i64) -> u32 {
    hash([group, row << 16 | i64::from(across << 8 | down)])
}

impl<S: Shape> Kept<S> {
    fn new(most: usize, rule: Rule) -> Result<Self> {
        let (cores, boxes, chains) = (reserved(most)?, reserved(most)?, Chains::new(most)?);
        Ok(Self { rule, cores, boxes, chains, octaves: NO_OCTAVES })
    }

    fn clear(&mut self) {
        if !self.cores.is_empty() {
            self.cores.clear();
            self.boxes.clear();
            self.chains.clear();
            self.octaves = NO_OCTAVES;
        }
    }

    /// Keeps the box unless a kept one suppresses it, and says whether it did.
    fn admit(&mut self, shape: S, group: i64) -> bool {
        let Some(core) = shape.core(&self.rule) else { return true };
        let suppresses = |(other, other_group): &(S, i64)| {
            *other_group == group && other.suppresses(&shape, &self.rule)
        };
        let by_item = |i: usize| self.cores[i].overlaps(&core) && suppresses(&self.boxes[i]);
        let found = self.search(&core, group, |bucket| self.chains.items(bucket).any(by_item));
        if found.unwrap_or_else(|| (0..self.cores.len()).any(by_item)) {
            return false;
        }
        let [(across, column), (down, row)] = window::home(&core);
        for (present, octave) in self.octaves.iter_mut().zip([across, down]) {
            *present = [present[0].min(octave), present[1].max(octave)];
        }
        let bucket = row_hash(group, across, down, row).wrapping_add(column as u32);
        self.chains.insert(bucket, self.cores.len());
        self.cores.push(core);
        self.boxes.push((shape, group));
        true
    }

    /// Whether `test` holds for a bucket of the core's window, or `None` if it has too many.
    fn search(&self, core: &Core, group: i64, test: impl Fn(u32) -> bool) -> Option<bool> {
        let mut budget = self.cores.len().checked_sub(FEW)? as i64 + FEW as i64;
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
