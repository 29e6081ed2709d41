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
    /// A bit for each of eight times as many hashes as buckets. Most searches find nothing, and
    /// this tells them so from the cache.
    present: Vec<u8>,
}

impl Chains {
    /// For items below `items`, each inserted at most once.
    pub fn new(items: usize) -> Result<Self> {
        let buckets = (2 * items).next_power_of_two();
        let (heads, next) = (filled(buckets, END)?, filled(items, END)?);
        Ok(Self { heads, next, present: filled(buckets, 0)? })
    }

    pub fn clear(&mut self) {
        self.heads.fill(END);
        self.present.fill(0);
    }

    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.heads.len() - 1)
    }

    pub fn insert(&mut self, hash: u32, item: usize) {
        let (bucket, byte) = (self.bucket(hash), self.bucket(hash / 8));
        self.present[byte] |= 1 << (hash % 8);
        self.next[item] = std::mem::replace(&mut self.heads[bucket], item as u32);
    }

    pub fn items(&self, hash: u32) -> impl Iterator<Item = usize> {
        let item = |link: u32| (link != END).then_some(link as usize);
        let present = self.present[self.bucket(hash / 8)] >> (hash % 8) & 1 != 0;
        let head = if present { item(self.heads[self.bucket(hash)]) } else { None };
        std::iter::successors(head, move |&previous| item(self.next[previous]))
    }
}
