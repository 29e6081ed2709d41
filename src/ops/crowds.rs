//! The host's side of `kernels/common/crowds.cuh`.

use super::divisor::Divisor;
use crate::cuda::Arena;
use crate::cuda::kernels::common::crowds::MOST_OF_TIER;
pub use crate::cuda::kernels::common::crowds::{Crowds, Tier, VOTES_OF_PATCH};

impl Tier {
    /// cbindgen:ignore
    pub const EMPTY: Self = Self { votes: 0, begin: 0, end: 0 };

    /// The tier after this one, for tiles that hold at least `least` of the patches.
    pub fn next(self, least: usize, patches: usize) -> Self {
        let least = least.max(patches.div_ceil(MOST_OF_TIER)).max(1);
        let votes = least.saturating_mul(VOTES_OF_PATCH).try_into().unwrap_or(u32::MAX);
        Self { votes, begin: self.end, end: self.end + (patches / least) as u32 }
    }

    pub fn blocks(self, slices: Divisor) -> u64 {
        u64::from(self.end - self.begin) * u64::from(slices.value)
    }
}

impl Crowds {
    /// It has room for any tiers.
    pub fn carve(arena: &mut Arena, patches: usize) -> Self {
        const MOST_COUNTERS: usize = 1 << 16;
        let tiers = [Tier::EMPTY; 2];
        Self {
            votes: arena.take((patches * VOTES_OF_PATCH).min(MOST_COUNTERS)),
            filled: arena.take(tiers.len()),
            listed: arena.take(tiers.len() * patches.min(MOST_OF_TIER)),
            tiers,
        }
    }

    pub fn with_tiers(self, tiers: [Tier; 2]) -> Self {
        Self { tiers, listed: self.listed.first(tiers[1].end as usize), ..self }
    }
}
