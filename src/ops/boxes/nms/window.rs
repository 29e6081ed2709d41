//! Where the cores are that a given one can pair with, as in `kernels/boxes/box_index.cuh`.

use super::rule::{Core, Rule};
use crate::cuda::kernels::boxes::box_index::window::{CELL_SHIFT, THIN};
use std::ops::RangeInclusive;

/// The octave and the cell under which a core is filed, across and down.
pub fn home(core: &Core) -> [(u32, i64); 2] {
    [0, 1].map(|axis| {
        let octave = octave(core.half[axis]);
        (octave, cell(core.centre[axis], octave))
    })
}

pub fn axes(core: &Core, rule: &Rule) -> [Axis; 2] {
    let ratio = if core.half[0].min(core.half[1]) < THIN { 0.0 } else { rule.least_ratio };
    [0, 1].map(|axis| {
        let (centre, half) = (core.centre[axis], core.half[axis]);
        Axis { centre, half, shortest: half * ratio, longest: half / ratio }
    })
}

pub struct Axis {
    centre: f32,
    half: f32,
    shortest: f32,
    longest: f32,
}

impl Axis {
    /// Whether a partner's half side can be between these two.
    pub fn can_pair_with(&self, [least, most]: [f32; 2]) -> bool {
        (self.shortest <= most) & (least <= self.longest)
    }

    /// The octaves that a partner can have, among those present.
    pub fn octaves(&self, [least, most]: [u32; 2]) -> RangeInclusive<u32> {
        octave(self.shortest).max(least)..=octave(self.longest).min(most)
    }

    /// The cells in which the centre of a partner of this octave can be.
    pub fn cells(&self, octave: u32) -> RangeInclusive<i64> {
        let distance = self.half + octave_start(octave + 1).min(self.longest);
        cell(self.centre - distance, octave)..=cell(self.centre + distance, octave)
    }
}

fn cell(position: f32, octave: u32) -> i64 {
    let scaled = position * octave_start(254 - CELL_SHIFT as u32 - octave);
    // `floor` is a library call on plain x86-64.
    let truncated = scaled as i32;
    i64::from(truncated) - i64::from(truncated as f32 > scaled)
}

pub fn octave(length: f32) -> u32 {
    length.to_bits() >> 23
}

fn octave_start(octave: u32) -> f32 {
    f32::from_bits(octave << 23)
}
