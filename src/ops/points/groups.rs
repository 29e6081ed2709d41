//! Grouping by counting, for the CPU path.

use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::filled;

/// Items grouped by key, ascending within each list.
pub struct Groups {
    items: Vec<u32>,
    starts: Vec<u32>,
}

impl Groups {
    /// An item whose key is not below `lists` is left out.
    pub fn new(keys: &[u32], lists: usize, call: &Call) -> Result<Self> {
        let listed = || keys.iter().enumerate().filter(|&(_, &key)| (key as usize) < lists);
        let mut starts = filled(lists + 1, 0u32)?;
        call.in_turn(listed(), |(_, &key)| starts[key as usize] += 1)?;
        (0..lists).for_each(|list| starts[list + 1] += starts[list]);
        let mut items = filled(starts[lists] as usize, 0)?;
        call.in_turn(listed().rev(), |(item, &key)| {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item as u32;
        })?;
        Ok(Self { items, starts })
    }

    pub fn items(&self) -> &[u32] {
        &self.items
    }

    pub fn span(&self, list: usize) -> std::ops::Range<usize> {
        self.starts[list] as usize..self.starts[list + 1] as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> + Clone {
        (0..self.starts.len() - 1).map(|list| &self.items[self.span(list)])
    }
}
