//! Launches `kernels/boxes/nms.cu`. The structs are laid out as in `nms_state.cuh`.

use super::rule::{Core, Kind, Rule};
use super::{LENGTH_RULE, Nms, Order, Views};
use crate::cuda::{Alarm, Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{BLOCK_THREADS, Buckets, GridSpace, SortSpace, carve_arrivals};
use crate::tensor::{Dtype, Tensor, View};

const WAVE: usize = BLOCK_THREADS;
/// Up to this many boxes, waves are about as quick as the sparse route even if they drop nothing.
const ONLY_WAVES: usize = 4 * WAVE;
/// Up to this many boxes, one block is done before several would have passed their barriers.
const ONE_BLOCK: usize = 32;
const BANDS: usize = WAVE / 128;
const BOXES_A_BLOCK: usize = 8;
const BLOCKERS: usize = 16;
const FATES_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
struct IndexSpace {
    buckets: Buckets,
    cores: Array<Core>,
    ranks: Array<u32>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scratch {
    grid: GridSpace,
    arrivals: Array<u32>,
    original: Array<u32>,
    boxes: Array<[f32; 4]>,
    wide_boxes: Array<[f64; 4]>,
    turned_f64: Array<[f64; 8]>,
    cores: Array<Core>,
    groups: Array<i64>,
    fates: Array<u8>,
    blockers: Array<[u32; BLOCKERS]>,
    blocker_counts: Array<u8>,
    sort: SortSpace,
    candidates: Array<u32>,
    chosen: Array<u8>,
    bands: Array<[u32; 4]>,
    own_words: Array<u32>,
    filtered: Array<u32>,
    index: IndexSpace,
    ranks_a_team: u32,
}

/// The kernel's scratch, and room to stage one image's result.
pub fn carve(arena: &mut Arena, nms: &Nms) -> (Array<u64>, Scratch) {
    let scratch = Scratch::carve(arena, nms);
    (arena.take(if nms.is_batch() { 0 } else { nms.limit }), scratch)
}

impl Scratch {
    fn carve(arena: &mut Arena, nms: &Nms) -> Self {
        let (size, teams) = (nms.size, nms.images.min(Gpu::MAX_BLOCKS));
        let ranks_a_team = size.next_multiple_of(FATES_AT_ONCE);
        let ranks = teams * ranks_a_team;
        let only_if = |needed: bool, length: usize| if needed { length } else { 0 };
        let (kind, sparse) = (nms.rule.kind, size > ONLY_WAVES);
        let (rows, indexed) = (size.min(WAVE).next_multiple_of(32), only_if(sparse, size));
        Self {
            grid: GridSpace::carve(arena),
            arrivals: carve_arrivals(arena, teams),
            original: arena.take(ranks),
            boxes: arena.take(only_if(kind == Kind::Upright32, ranks)),
            wide_boxes: arena
                .take(only_if(matches!(kind, Kind::Upright64 | Kind::Rotated32), ranks)),
            turned_f64: arena.take(only_if(kind == Kind::Rotated64, ranks)),
            cores: arena.take(ranks),
            groups: arena.take(only_if(nms.inputs.groups.is_some(), ranks)),
            fates: arena.take(ranks),
            blockers: arena.take(only_if(sparse, ranks)),
            blocker_counts: arena.take(only_if(sparse, ranks)),
            sort: SortSpace::carve(arena.with_copies(teams), size),
            candidates: arena.take(only_if(nms.score_threshold.is_some(), size)),
            chosen: arena.take(only_if(nms.order == Order::Index, size)),
            bands: arena.take(rows * BANDS),
            own_words: arena.take(rows),
            filtered: arena.take(1),
            index: IndexSpace {
                buckets: Buckets::carve(arena, (2 * indexed).next_power_of_two(), indexed),
                cores: arena.take(indexed),
                ranks: arena.take(indexed),
            },
            ranks_a_team: ranks_a_team as u32,
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Params {
    boxes: View<3>,
    scores: View<2>,
    groups: View<2>,
    keep: View<2>,
    lengths: View<1>,
    counts: View<1>,
    warnings: View<1>,
    bad_lengths: Alarm,
    scratch: Scratch,
    score_threshold: f64,
    rule: Rule,
    limit: u32,
    pads: u32,
}

pub fn run(mut gpu: Gpu, nms: &Nms, keep: &Tensor, counts: &Tensor, call: &Call) -> Result<()> {
    let Views { boxes, scores, groups, lengths } = nms.views();
    let counts = gpu.count(counts)?;
    let (staging, scratch) = gpu.scratch(|arena| carve(arena, nms))?;
    let keep = if nms.is_batch() { keep.clone() } else { call.staged(keep, staging, nms.limit)? };
    let params = Params {
        boxes,
        scores,
        groups,
        keep: nms.by_image(&keep),
        lengths,
        counts,
        warnings: call.warnings_view(),
        bad_lengths: call.alarm_if(lengths.is_present(), &mut gpu, LENGTH_RULE)?,
        scratch,
        score_threshold: nms.score_threshold.unwrap_or(0.0),
        rule: nms.rule,
        limit: nms.limit as u32,
        pads: nms.is_batch().into(),
    };
    let blocks_an_image = if nms.size <= ONE_BLOCK { 1 } else { nms.size.div_ceil(BOXES_A_BLOCK) };
    let plain_scores = nms.inputs.scores.dtype() == Dtype::F32 && scores.is_aligned(4, 2);
    let plain = !nms.is_batch() && nms.rule.kind == Kind::Upright32 && plain_scores;
    let kernel = match nms.rule.kind {
        _ if plain => kernels::NMS_PLAIN,
        Kind::Rotated64 => kernels::NMS_ROTATED_F64,
        _ => kernels::NMS,
    };
    if nms.images > 0 {
        gpu.launch_together(kernel, nms.images * blocks_an_image, &params)?;
    }
    if nms.is_batch() { gpu.finish() } else { call.deliver(gpu, [Some(&keep)], |[kept, _]| [kept]) }
}
