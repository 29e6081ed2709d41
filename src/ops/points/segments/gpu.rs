//! The scratch in which kernels hold the lists and their partial results.

use super::CHUNK;
use crate::cuda::Arena;
pub use crate::cuda::kernels::points::segments::Segments;

/// What a set of lists needs room for.
#[derive(Clone, Copy)]
pub struct Room {
    pub lists: usize,
    pub positions: usize,
    /// Whether a table gives the row at each position. If not, position i is row i.
    pub indirect: bool,
    pub channels: usize,
    /// The 32-bit words in a channel of a partial result.
    pub words: usize,
}

impl Segments {
    /// For any lists of these f32 rows.
    pub fn carve(arena: &mut Arena, rows: usize, channels: usize) -> Self {
        Self::with_room(
            arena,
            Room { lists: rows, positions: rows, indirect: true, channels, words: 1 },
        )
    }

    pub fn with_room(arena: &mut Arena, room: Room) -> Self {
        let Room { lists, positions, indirect, channels, words } = room;
        let windows = if positions > CHUNK { positions.div_ceil(CHUNK) } else { 0 };
        Self {
            rows: arena.take(if indirect { positions } else { 0 }),
            segment_at: arena.take(positions),
            starts: arena.take(lists + 1),
            partials: arena.take(2 * windows * channels * words),
            arrivals: arena.take(windows * channels),
        }
    }
}
