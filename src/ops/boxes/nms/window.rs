//! Where a box's possible partners are. `kernels/boxes/box_index.cuh` follows the same bounds.
//!
//! An IoU above t > 0 is also above t along each axis alone. So two lengths, and the two areas, are
//! within a factor t of each other, and the centres are less than
//! (length a + length b) / 2 × (1 − t) / (1 + t) apart. Every bound is widened for rounding, since a
//! pair that is missed would change the answer, and one too many only costs a test.

use std::ops::RangeInclusive;

pub type Corners = [f32; 4];

/// Under this area, products can be subnormal, and a computed IoU far from the true one.
const TINY_AREA: f32 = 1.0 / (1u64 << 60) as f32;
/// Under this threshold, a subnormal intersection can pass between boxes that are not tiny.
const TINY_THRESHOLD: f32 = 1.0 / (1 << 20) as f32;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reach {
    /// Just under the threshold; negative when even disjoint boxes suppress.
    least_ratio: f32,
    /// A cell's side is 2^cell_shift times its octave's least length: about half of a window.
    cell_shift: i32,
}

impl Reach {
    pub fn new(threshold: f32) -> Self {
        let least_ratio = match threshold {
            t if t < 0.0 => -1.0,
            t if t < TINY_THRESHOLD => 0.0,
            // Rounding can put the IoU of equal boxes above 1, so no threshold excludes them.
            t => t.min(1.0) * 0.999,
        };
        let window = 6.0 * spread(least_ratio.max(0.0));
        Self { least_ratio, cell_shift: (window.log2().round() as i32).max(-6) }
    }

    pub fn ignores_position(self) -> bool {
        self.least_ratio < 0.0
    }

    fn cell(self, position: f32, octave: u32) -> i64 {
        let inverse = (254 - octave as i32 - self.cell_shift).clamp(1, 254);
        let scaled = position * octave_start(inverse as u32);
        // `floor` is a library call on plain x86-64.
        let truncated = scaled as i32;
        i64::from(truncated) - i64::from(truncated as f32 > scaled)
    }

    /// The octave and the cell under which a box is filed, across and down.
    pub fn home(self, [x1, y1, x2, y2]: Corners) -> [(u32, i64); 2] {
        [(x1, x2), (y1, y2)].map(|(low, high)| {
            let octave = octave(high - low);
            (octave, self.cell(centre(low, high), octave))
        })
    }

    pub fn axes(self, [x1, y1, x2, y2]: Corners) -> [Axis; 2] {
        let ratio = if (x2 - x1) * (y2 - y1) < TINY_AREA { 0.0 } else { self.least_ratio };
        [(x1, x2), (y1, y2)].map(|(low, high)| Axis {
            reach: self,
            middle: centre(low, high),
            length: high - low,
            longest: (high - low) / ratio,
            spread: spread(ratio),
            ratio,
        })
    }
}

pub struct Axis {
    reach: Reach,
    middle: f32,
    length: f32,
    longest: f32,
    spread: f32,
    ratio: f32,
}

impl Axis {
    /// The octaves that a partner can have, among those present.
    pub fn octaves(&self, [least, most]: [u32; 2]) -> RangeInclusive<u32> {
        octave(self.length * self.ratio).max(least)..=octave(self.longest).min(most)
    }

    /// The cells in which the centre of a partner of this octave can be.
    pub fn cells(&self, octave: u32) -> RangeInclusive<i64> {
        let partner = octave_start(octave + 1).min(self.longest);
        let rounding = self.middle.abs() / (1 << 21) as f32 + f32::MIN_POSITIVE;
        let distance = (self.length + partner) * self.spread + rounding;
        let cell = |position| self.reach.cell(position, octave);
        cell(self.middle - distance)..=cell(self.middle + distance)
    }
}

/// Whether the box can be over a threshold of 0 with anything.
pub fn has_area([x1, y1, x2, y2]: Corners) -> bool {
    let area = (x2 - x1) * (y2 - y1);
    x2 - x1 > 0.0 && area > 0.0 && area.is_finite()
}

fn spread(ratio: f32) -> f32 {
    0.505 * (1.0 - ratio) / (1.0 + ratio)
}

fn centre(low: f32, high: f32) -> f32 {
    0.5 * low + 0.5 * high
}

fn octave(length: f32) -> u32 {
    length.to_bits() >> 23
}

fn octave_start(octave: u32) -> f32 {
    f32::from_bits(octave << 23)
}
