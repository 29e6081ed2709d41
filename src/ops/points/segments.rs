//! Reducing lists of rows by the fixed tree of `kernels/points/segments.cuh`.

use crate::cuda::{Arena, Array};
use crate::tensor::View;

const CHUNK: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Reduce {
    Sum,
    Mean,
    Max,
}

impl Reduce {
    /// One channel of the listed rows, on the CPU.
    pub fn rows(self, values: &View<2>, rows: &[u32], channel: usize) -> f32 {
        let result = self.tree(values, rows, channel);
        if self == Self::Mean { result / rows.len() as f32 } else { result }
    }

    fn tree(self, values: &View<2>, rows: &[u32], channel: usize) -> f32 {
        if rows.len() <= CHUNK {
            return self.fold(rows.iter().map(|&row| values.get([row as usize, channel])));
        }
        let step = CHUNK.pow((rows.len() - 1).ilog(CHUNK));
        self.fold(rows.chunks(step).map(|part| self.tree(values, part, channel)))
    }

    fn fold(self, parts: impl Iterator<Item = f32>) -> f32 {
        if self == Self::Max {
            parts.fold(f32::NEG_INFINITY, |best, next| if next > best { next } else { best })
        } else {
            parts.fold(0.0, |sum, next| sum + next)
        }
    }
}

/// The lists, in a kernel's scratch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Segments {
    pub rows: Array<u32>,
    pub segment_at: Array<u32>,
    pub starts: Array<u32>,
    partials: Array<f32>,
}

impl Segments {
    pub fn carve(arena: &mut Arena, rows: usize, channels: usize) -> Self {
        Self {
            rows: arena.take(rows),
            segment_at: arena.take(rows),
            starts: arena.take(rows + 1),
            partials: arena.take(if rows > CHUNK {
                2 * rows.div_ceil(CHUNK) * channels
            } else {
                0
            }),
        }
    }
}
