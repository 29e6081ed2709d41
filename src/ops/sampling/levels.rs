//! A caller's table of the maps that lie along the pixel axis of one tensor.

use crate::cuda::kernels::sampling::levels::{self as on_device, LONGEST_SIDE, MOST_LEVELS};
use crate::cuda::{Alarm, Gpu};
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::tensor::{Tensor, View};

#[derive(Clone, Copy)]
pub struct Level {
    pub start: usize,
    pub height: usize,
    pub width: usize,
}

impl Level {
    fn end(&self) -> usize {
        self.start + self.height * self.width
    }
}

impl on_device::LevelTable {
    pub fn of_one_map([height, width]: [usize; 2]) -> Self {
        let (shapes, starts, stray) = (View::absent(), View::absent(), Alarm::UNUSED);
        Self { shapes, starts, pixels: (height * width) as u32, width: width as u32, stray }
    }
}

#[derive(Clone, Copy)]
pub struct LevelTable {
    shapes: View<2>,
    starts: View<1>,
    pixels: usize,
    rule: RangeRule,
}

impl LevelTable {
    pub fn new(operator: &'static str, shapes: &Tensor, starts: &Tensor, pixels: usize) -> Self {
        assert!(shapes.shape()[0] as usize <= MOST_LEVELS, "the declaration limits the levels");
        let requirement = "from its entry in starts, each level must lie within the pixels of values \
                           and overlap no other, with sides of at most 2^24";
        let rule = RangeRule { operator, argument: "shapes", requirement };
        Self { shapes: shapes.view(), starts: starts.view(), pixels, rule }
    }

    pub fn for_kernel(&self, gpu: &mut Gpu, call: &Call) -> Result<on_device::LevelTable> {
        let (Self { shapes, starts, pixels, .. }, stray) = (*self, call.alarm(gpu, self.rule)?);
        Ok(on_device::LevelTable { shapes, starts, pixels: pixels as u32, width: 0, stray })
    }

    fn level(&self, number: usize, earlier: &[Level]) -> Option<Level> {
        let up_to = |value: i64, most: usize| usize::try_from(value).ok().filter(|&it| it <= most);
        let side = |axis| up_to(self.shapes.get_integer([number, axis]), LONGEST_SIDE);
        let start = up_to(self.starts.get_integer([number]), self.pixels)?;
        let level = Level { start, height: side(0)?, width: side(1)? };
        let overlaps = |other: &Level| start.max(other.start) < level.end().min(other.end());
        (level.end() <= self.pixels && !earlier.iter().any(overlaps)).then_some(level)
    }

    /// For the CPU path, as `Call::check_range`. None if a level is out of range.
    pub fn read(&self, call: &Call) -> Result<Option<Vec<Level>>> {
        let mut levels = Vec::new();
        for number in 0..self.shapes.shape()[0] {
            let Some(level) = self.level(number, &levels) else {
                let shape = [0, 1].map(|axis| self.shapes.get_integer([number, axis]));
                return call.check_range(self.rule, Some((number, shape))).map(|_| None);
            };
            levels.push(level);
        }
        Ok(Some(levels))
    }
}
