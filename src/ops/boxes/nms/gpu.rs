//! Launches `kernels/boxes/nms.cu`. The structs are laid out as in `nms_state.cuh`.

use super::Nms;
use super::window::{Corners, Reach};
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{Buckets, GridSpace, SortSpace, blocks_for};
use crate::tensor::{Tensor, View};

/// Up to this many boxes, comparing all pairs is quicker than building an index.
const ALL_PAIRS: usize = 6144;
/// The boxes that one chunk decides, above that.
const CHUNK: usize = 2048;
const BLOCKERS: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
struct IndexSpace {
    buckets: Buckets,
    boxes: Array<Corners>,
    ranks: Array<u32>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    sort: SortSpace,
    original: Array<u32>,
    boxes: Array<Corners>,
    groups: Array<i64>,
    fates: Array<u8>,
    chunk: Array<u32>,
    mask: Array<u32>,
    index: IndexSpace,
    blockers: Array<[u32; BLOCKERS]>,
    blocker_counts: Array<u8>,
}

impl Scratch {
    pub fn carve(arena: &mut Arena, nms: &Nms) -> Self {
        let size = nms.size;
        let (chunk, indexed) = if size <= ALL_PAIRS { (size, 0) } else { (CHUNK, size) };
        let words = chunk.div_ceil(32);
        Self {
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, size),
            original: arena.take(size),
            boxes: arena.take(size),
            groups: arena.take(if nms.groups.is_some() { size } else { 0 }),
            fates: arena.take(size),
            chunk: arena.take(chunk),
            mask: arena.take(words * words * 32),
            index: IndexSpace {
                buckets: Buckets::carve(arena, (2 * indexed).next_power_of_two(), indexed),
                boxes: arena.take(indexed),
                ranks: arena.take(indexed),
            },
            blockers: arena.take(indexed),
            blocker_counts: arena.take(indexed),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    boxes: View<2>,
    scores: View<1>,
    groups: View<1>,
    keep: View<1>,
    count: View<1>,
    warnings: View<1>,
    scratch: Scratch,
    reach: Reach,
    threshold: f32,
}

pub fn run(mut gpu: Gpu, nms: &Nms, keep: &Tensor, count: &Tensor, call: &Call) -> Result<()> {
    let params = Params {
        boxes: nms.boxes.view(),
        scores: nms.scores.view(),
        groups: View::optional(nms.groups.as_ref()),
        keep: keep.view(),
        count: gpu.count(count)?,
        warnings: call.warnings_view(),
        scratch: gpu.scratch(|arena| Scratch::carve(arena, nms))?,
        reach: Reach::new(nms.threshold),
        threshold: nms.threshold,
    };
    gpu.launch_together(kernels::NMS, blocks_for(nms.size), &params)?;
    gpu.finish()
}
