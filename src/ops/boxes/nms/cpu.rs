//! NMS on the CPU: visit boxes best first, and test each against the kept boxes near it.

use super::Nms;
use super::window::{Corners, Reach, has_area};
use crate::error::Result;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::{collected, reserved};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::{Tensor, View};

/// Up to this many kept boxes, testing them all is quicker than a search.
const FEW: usize = 128;

pub fn run(nms: &Nms, keep: &Tensor, count: &Tensor, call: &Call) -> Result<()> {
    let (boxes, scores) = (nms.boxes.view::<2>(), nms.scores.view::<1>());
    let groups = View::optional(nms.groups.as_ref());
    let mut order = collected((0..nms.size).map(|i| (score_key(scores.get([i])), i as u32)))?;
    order.sort_unstable();
    let mut kept = Kept::new(nms.size, nms.threshold)?;

    let (keep, mut length) = (keep.view::<1>(), 0);
    for (key, i) in order {
        let corners: Corners = std::array::from_fn(|side| boxes.get([i as usize, side]));
        let finite = key != score_key(f32::NAN) && corners.iter().all(|side| side.is_finite());
        call.warn_if(!finite, INB_WARN_NOT_FINITE);
        if kept.admit(corners, groups.key(i as usize)) {
            keep.set_integer([length], i.into());
            length += 1;
        }
    }
    count.view::<1>().set([0], length as i64);
    Ok(())
}

/// Ascending keys are falling scores. NaN comes first, and the two zeros tie.
fn score_key(score: f32) -> u32 {
    match score {
        _ if score.is_nan() => 0,
        _ if score < 0.0 => score.to_bits(),
        _ => score.abs().to_bits() ^ 0x7FFF_FFFF,
    }
}

/// torchvision's GPU arithmetic, which fuses the worse box's area into the sum.
#[inline]
fn suppresses(better: Corners, worse: Corners, threshold: f32) -> bool {
    let overlap =
        |low: usize| (better[low + 2].min(worse[low + 2]) - better[low].max(worse[low])).max(0.0);
    let apart = |low: usize| (better[low] >= worse[low + 2]) | (worse[low] >= better[low + 2]);
    if (apart(0) | apart(1)) && threshold >= 0.0 {
        return false;
    }
    let shared = overlap(0) * overlap(1);
    let area = (better[2] - better[0]) * (better[3] - better[1]);
    let areas = (worse[2] - worse[0]).mul_add(worse[3] - worse[1], area);
    shared / (areas - shared) > threshold
}

/// The kept boxes that could suppress another.
struct Kept {
    threshold: f32,
    reach: Reach,
    boxes: Vec<(Corners, i64)>,
    chains: Chains,
    /// The least and the greatest present, across and down.
    octaves: [[u32; 2]; 2],
}

fn row_hash(group: i64, across: u32, down: u32, row: i64) -> u32 {
    hash([group, row << 16 | i64::from(across << 8 | down)])
}

impl Kept {
    fn new(most: usize, threshold: f32) -> Result<Self> {
        let (boxes, chains) = (reserved(most)?, Chains::new(most)?);
        Ok(Self { threshold, reach: Reach::new(threshold), boxes, chains, octaves: [[255, 0]; 2] })
    }

    /// Keeps the box unless a kept one suppresses it, and says whether it did.
    fn admit(&mut self, corners: Corners, group: i64) -> bool {
        let suppressed_by = |&(other, other_group): &(Corners, i64)| {
            other_group == group && suppresses(other, corners, self.threshold)
        };
        let in_bucket = |bucket| self.chains.items(bucket).any(|i| suppressed_by(&self.boxes[i]));
        let bucket = if self.reach.ignores_position() {
            if corners.iter().any(|side| side.is_nan()) {
                return true;
            }
            if in_bucket(hash([group])) {
                return false;
            }
            hash([group])
        } else {
            if !has_area(corners) {
                return true;
            }
            let found = self.search(corners, group, in_bucket);
            if found.unwrap_or_else(|| self.boxes.iter().any(suppressed_by)) {
                return false;
            }
            let [(across, column), (down, row)] = self.reach.home(corners);
            for (present, octave) in self.octaves.iter_mut().zip([across, down]) {
                *present = [present[0].min(octave), present[1].max(octave)];
            }
            row_hash(group, across, down, row).wrapping_add(column as u32)
        };
        self.chains.insert(bucket, self.boxes.len());
        self.boxes.push((corners, group));
        true
    }

    /// Whether `test` holds for a bucket of the box's window, or `None` if it has too many.
    fn search(&self, corners: Corners, group: i64, test: impl Fn(u32) -> bool) -> Option<bool> {
        let mut budget = self.boxes.len().checked_sub(FEW)? as i64 + FEW as i64;
        let [x, y] = self.reach.axes(corners);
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
