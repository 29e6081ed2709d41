//! The CPU path's spatial hash: items chained by bucket.

use super::heap::filled;
use crate::error::Result;

const END: u32 = u32::MAX;

/// Folds words into a hash.
pub fn hash(words: impl IntoIterator<Item = i64>) -> u32 {
    let mix = |hash: u64, word: i64| {
        let hash = (hash ^ word as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        hash ^ (hash >> 32)
    };
    words.into_iter().fold(0, mix) as u32
}

/// Different keys can share a bucket, so a user checks each item that it finds.
pub struct Chains {
    heads: Vec<u32>,
    next: Vec<u32>,
}

impl Chains {
    /// For items below `items`, each inserted at most once.
    pub fn new(items: usize) -> Result<Self> {
        Ok(Self { heads: filled((2 * items).next_power_of_two(), END)?, next: filled(items, END)? })
    }

    pub fn insert(&mut self, hash: u32, item: usize) {
        let bucket = hash as usize & (self.heads.len() - 1);
        self.next[item] = std::mem::replace(&mut self.heads[bucket], item as u32);
    }

    pub fn items(&self, hash: u32) -> impl Iterator<Item = usize> {
        let item = |link: u32| (link != END).then_some(link as usize);
        let head = self.heads[hash as usize & (self.heads.len() - 1)];
        std::iter::successors(item(head), move |&previous| item(self.next[previous]))
    }
}
