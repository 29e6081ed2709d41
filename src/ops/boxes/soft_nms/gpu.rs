//! What the launches of the two Soft-NMS kernels share.

use super::{Picks, SoftNms};
use crate::cuda::kernels::boxes::soft_nms_decay::SoftNmsViews;
use crate::cuda::{Arena, Array, Gpu};
use crate::error::Result;
use crate::ops::Call;
use crate::tensor::View;

/// The scratch of one kernel.
pub trait KernelScratch {
    fn carve(arena: &mut Arena, nms: &SoftNms) -> Self;
    fn launch(self, gpu: &Gpu, nms: &SoftNms, views: SoftNmsViews) -> Result<()>;
}

/// Room to stage `keep` and `decayed`, and the kernel's scratch.
pub fn carve<S: KernelScratch>(arena: &mut Arena, nms: &SoftNms) -> ([Array<u64>; 2], S) {
    ([arena.take(nms.limit), arena.take(nms.limit)], S::carve(arena, nms))
}

pub fn run<S: KernelScratch>(
    mut gpu: Gpu,
    nms: &SoftNms,
    picks: &Picks,
    call: &Call,
) -> Result<()> {
    let count = gpu.count(&picks.count)?;
    let (staging, scratch) = gpu.scratch(|arena| carve::<S>(arena, nms))?;
    let keep = call.staged(&picks.keep, staging[0], nms.limit)?;
    let decayed = call.staged(&picks.decayed, staging[1], nms.limit)?;
    let views = SoftNmsViews {
        boxes: nms.boxes.view(),
        scores: nms.scores.view(),
        groups: View::optional(nms.groups.as_ref()),
        keep: keep.view(),
        decayed: decayed.view(),
        count,
        warnings: call.warnings_view(),
    };
    scratch.launch(&gpu, nms, views)?;
    call.deliver(gpu, [Some(&keep), Some(&decayed)], |[kept, _]| [kept; 2])
}
