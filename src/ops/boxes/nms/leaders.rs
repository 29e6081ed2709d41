//! `nms_match`: NMS, and then the leader of each box.

use super::kept::Kept;
use super::rule::{Kind, Shape, Turned, Upright};
use super::{Nms, NmsOptions, Order, Views, gpu, nms};
use crate::cuda::kernels::boxes::nms_match::MatchParams;
use crate::cuda::kernels::boxes::nms_state::NmsScratch;
use crate::cuda::{Gpu, kernels};
use crate::error::Result;
use crate::ops::boxes::NmsMatchOptions;
use crate::ops::boxes::score_key::score_key;
use crate::ops::heap::collected;
use crate::ops::{Call, INB_WARN_NOT_FINITE, Path, workspace_bytes};
use crate::tensor::{Tensor, View};

pub struct Matching(Nms);

pub fn nms_match(
    boxes: Tensor,
    scores: Tensor,
    groups: Option<Tensor>,
    options: NmsMatchOptions,
) -> Result<Matching> {
    let NmsMatchOptions { format, iou_threshold, arithmetic } = options;
    // In this order, the kernel also marks the kept boxes in its scratch.
    let (order, score_threshold, limit) = (Order::Index, None, None);
    let options = NmsOptions { iou_threshold, format, order, limit, score_threshold, arithmetic };
    nms(boxes, scores, groups, options).map(Matching)
}

impl Matching {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.0.inputs.boxes, |arena| NmsScratch::carve(arena, &self.0, true))
    }

    pub fn run(&self, leaders: Tensor, call: &Call, path: Path) -> Result<()> {
        match (path, self.0.rule.kind) {
            _ if self.0.size == 0 => Ok(()),
            (Path::Gpu(gpu), _) => self.on_gpu(gpu, &leaders, call),
            (_, Kind::Upright32) => self.on_cpu::<Upright<f32>>(&leaders.view(), call),
            (_, Kind::Upright64) => self.on_cpu::<Upright<f64>>(&leaders.view(), call),
            (_, Kind::Rotated32) => self.on_cpu::<Turned<f32>>(&leaders.view(), call),
            (_, Kind::Rotated64) => self.on_cpu::<Turned<f64>>(&leaders.view(), call),
        }
    }

    fn on_gpu(&self, mut gpu: Gpu, leaders: &Tensor, call: &Call) -> Result<()> {
        let scratch = gpu.scratch(|arena| NmsScratch::carve(arena, &self.0, true))?;
        let unwanted = (View::absent(), View::absent());
        let (nms_params, blocks) =
            gpu::launch(&mut gpu, &self.0, scratch, unwanted.0, unwanted.1, call)?;
        let params = MatchParams { nms_params, leaders: leaders.view() };
        gpu.launch_together(kernels::NMS_MATCH, blocks, &params)?;
        gpu.finish()
    }

    fn on_cpu<S: Shape>(&self, leaders: &View<1>, call: &Call) -> Result<()> {
        let (views @ Views { scores, .. }, Nms { size, rule, .. }) = (self.0.views(), &self.0);
        let mut ranked = collected((0..*size).map(|i| {
            let score = scores.get_f64([0, i]);
            call.warn_if(score.is_nan(), INB_WARN_NOT_FINITE);
            (score_key(score), i)
        }))?;
        call.sort(&mut ranked)?;
        let mut kept = Kept::<S>::new(*size, *size, *rule)?;
        kept.start(ranked.iter().map(|&(_, i)| views.read([0, i], rule, call)), call)?;
        for (rank, &(_, i)) in ranked.iter().enumerate() {
            call.check_stop()?;
            leaders.set_integer([i], ranked[kept.leader_of::<true>(rank)].1 as i64);
        }
        Ok(())
    }
}
