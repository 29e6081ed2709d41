//! Launches the kernels that run `kernels/boxes/nms_run.cuh`.

use super::rule::Kind;
use super::{LENGTH_RULE, Nms, Order, Views};
use crate::cuda::kernels::boxes::box_index::IndexSpace;
use crate::cuda::kernels::boxes::nms_state::{FATES_AT_ONCE, NmsParams, NmsScratch};
use crate::cuda::kernels::boxes::nms_wave::{BANDS, WAVE};
use crate::cuda::kernels::common::grid::MOST_BLOCKS;
use crate::cuda::kernels::common::warp::LANES;
use crate::cuda::{Arena, Array, Gpu, kernels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::grid::{BoundsTree, Buckets, GridSpace, SortSpace, carve_arrivals};
use crate::tensor::{Dtype, Tensor, View};

/// Up to this many boxes, waves are about as quick as the sparse route even if they drop nothing.
const ONLY_WAVES: usize = 4 * WAVE;
/// Up to this many boxes, one block is done before several would have passed their barriers.
const ONE_BLOCK: usize = 32;
const BOXES_A_BLOCK: usize = 8;

/// The kernel's scratch, and room to stage one image's result.
pub fn carve(arena: &mut Arena, nms: &Nms) -> (Array<u64>, NmsScratch) {
    let scratch = NmsScratch::carve(arena, nms, false);
    (arena.take(if nms.is_batch() { 0 } else { nms.limit }), scratch)
}

impl NmsScratch {
    /// With `always_indexes`, there is room for the index even if NMS does not need it.
    pub(super) fn carve(arena: &mut Arena, nms: &Nms, always_indexes: bool) -> Self {
        let (size, teams) = (nms.size, nms.images.min(MOST_BLOCKS));
        let ranks_a_team = size.next_multiple_of(FATES_AT_ONCE);
        let ranks = teams * ranks_a_team;
        let only_if = |needed: bool, length: usize| if needed { length } else { 0 };
        let (kind, sparse) = (nms.rule.kind, size > ONLY_WAVES);
        let rows = size.min(WAVE).next_multiple_of(LANES);
        let indexed = only_if(sparse || always_indexes, size);
        let in_tree = only_if(indexed > WAVE && nms.rule.may_need_tree(), size);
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
            blockers: arena.take(only_if(sparse || in_tree != 0, ranks)),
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
            tree: BoundsTree::carve(arena, in_tree),
            ranks_a_team: ranks_a_team as u32,
        }
    }
}

/// Returns the kernel's parameter, and the blocks that it asked for.
pub fn launch(
    gpu: &mut Gpu,
    nms: &Nms,
    scratch: NmsScratch,
    keep: View<2>,
    counts: View<1>,
    call: &Call,
) -> Result<(NmsParams, usize)> {
    let Views { boxes, scores, groups, lengths } = nms.views();
    let params = NmsParams {
        boxes,
        scores,
        groups,
        keep,
        lengths,
        counts,
        warnings: call.warnings_view(),
        bad_lengths: call.alarm_if(lengths.is_present(), gpu, LENGTH_RULE)?,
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
        Kind::Rotated64 => kernels::NMS_ROTATED_F64,
        _ if scratch.tree.nodes.len() != 0 => kernels::NMS_WITH_TREE,
        _ if plain => kernels::NMS_PLAIN,
        _ => kernels::NMS,
    };
    if nms.images > 0 {
        gpu.launch_together(kernel, nms.images * blocks_an_image, &params)?;
    }
    Ok((params, blocks_an_image))
}

pub fn run(mut gpu: Gpu, nms: &Nms, keep: &Tensor, counts: &Tensor, call: &Call) -> Result<()> {
    let counts = gpu.count(counts)?;
    let (staging, scratch) = gpu.scratch(|arena| carve(arena, nms))?;
    let keep = if nms.is_batch() { keep.clone() } else { call.staged(keep, staging, nms.limit)? };
    launch(&mut gpu, nms, scratch, nms.by_image(&keep), counts, call)?;
    if nms.is_batch() { gpu.finish() } else { call.deliver(gpu, [Some(&keep)], |[kept, _]| [kept]) }
}
