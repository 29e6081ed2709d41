//! Sorting for the CPU path, which a caller can stop.

use super::Call;
use crate::error::Result;

/// Sorting this many takes some tens of milliseconds.
const SORTED_AT_ONCE: usize = 1 << 20;

impl Call {
    pub fn sort<T: Ord + Copy>(&self, items: &mut [T]) -> Result<()> {
        self.sort_by_key(items, |&item| item)
    }

    /// Items with equal keys end up in any order, but in the same one on every run.
    pub fn sort_by_key<T, Key: Ord>(
        &self,
        items: &mut [T],
        key: impl Fn(&T) -> Key + Copy,
    ) -> Result<()> {
        if items.len() <= SORTED_AT_ONCE {
            items.sort_unstable_by_key(key);
            return Ok(());
        }
        self.check_stop()?;
        let (low, _, high) = items.select_nth_unstable_by_key(items.len() / 2, key);
        self.sort_by_key(low, key)?;
        self.sort_by_key(high, key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::threads::Stop;

    fn scrambled() -> Vec<u32> {
        (0..SORTED_AT_ONCE as u32 + 5).map(|i| i.wrapping_mul(0x9E37_79B9) >> 14).collect()
    }

    #[test]
    fn a_long_list_is_sorted_in_parts() {
        let (mut items, mut expected) = (scrambled(), scrambled());
        Call::PLAIN.sort(&mut items).unwrap();
        expected.sort_unstable();
        assert!(items == expected);
    }

    #[test]
    fn a_long_sort_can_be_stopped() {
        let call = Call { stop: Some(Stop::new(Box::new(|| true))), ..Call::PLAIN };
        assert!(call.sort(&mut scrambled()).is_err());
    }
}
