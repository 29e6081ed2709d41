//! Vectors for the CPU path. Rust's own abort when memory runs out; these return a status.

use crate::error::Result;
use std::collections::TryReserveError;

fn check_taken<T>(outcome: std::result::Result<(), TryReserveError>, items: usize) -> Result<()> {
    ensure!(
        outcome.is_ok(),
        INB_ERROR_OUT_OF_MEMORY,
        "the host is out of memory: {} bytes of scratch could not be allocated",
        items.saturating_mul(size_of::<T>())
    );
    Ok(())
}

pub fn reserved<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    check_taken::<T>(vector.try_reserve_exact(capacity), capacity)?;
    Ok(vector)
}

/// Appends `items`, of which the most that there can be must be known.
pub fn extend<T>(vector: &mut Vec<T>, items: impl Iterator<Item = T>) -> Result<()> {
    let most = items.size_hint().1.expect("the iterator is bounded");
    check_taken::<T>(vector.try_reserve(most), vector.len().saturating_add(most))?;
    vector.extend(items);
    Ok(())
}

pub fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    collected((0..length).map(|_| value.clone()))
}

/// Takes room for the most that `items` can yield, which must be known.
pub fn collected<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut vector = reserved(items.size_hint().1.expect("the iterator is bounded"))?;
    vector.extend(items);
    Ok(vector)
}
