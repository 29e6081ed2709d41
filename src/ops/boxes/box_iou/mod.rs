//! How much each box of one set overlaps each box of another.

mod cpu;
mod gpu;
mod gradient;
mod solid;

use super::{BoxIou3DOptions, BoxIouOptions, BoxIouRotatedOptions, Overlap};
use crate::cuda::kernels::boxes::box_iou_backward::PairGradients;
use crate::error::Result;
use crate::ops::{Call, Path};
use crate::tensor::{Dtype, Tensor, View};
use solid::{BoxPairs, Divisor};

/// Two sets of boxes, and how they are compared.
struct Pairing {
    pairs: BoxPairs,
    /// For upright boxes, what is added to every width and height.
    upright_offset: Option<f32>,
    /// Pairs each box only with the one in the same row of the other set.
    row_wise: bool,
}

impl Pairing {
    fn new([a, b]: [Tensor; 2], mode: Overlap, row_wise: bool, call: &Call) -> Self {
        let divisor = if mode == Overlap::Iof { Divisor::FirstBox } else { Divisor::Union };
        let (a, b, warnings) = (a.view(), b.view(), call.warnings_view());
        let pairs = BoxPairs {
            a,
            b,
            warnings,
            divisor,
            turn: 1.0,
            sunk: 0.5,
            has_heights: false,
            has_signs: false,
        };
        Self { pairs, upright_offset: None, row_wise }
    }

    fn rotated(sets: [Tensor; 2], given: BoxIouRotatedOptions, call: &Call) -> Self {
        let mut new = Self::new(sets, given.mode, given.aligned, call);
        new.pairs.turn = if given.counter_clockwise { -1.0 } else { 1.0 };
        new.pairs.has_signs = given.quirks;
        new
    }

    fn solid(sets: [Tensor; 2], given: BoxIou3DOptions, call: &Call) -> Self {
        let mut new = Self::new(sets, given.mode, given.aligned, call);
        new.pairs.has_heights = !given.bev;
        new.pairs.has_signs = given.quirks;
        new.pairs.sunk = if given.stands_on_z { 0.0 } else { 0.5 };
        if given.undivided {
            new.pairs.divisor = Divisor::Nothing;
        }
        new
    }

    /// With one column, if row-wise.
    fn matrix(&self, values: &Tensor) -> View<2> {
        if self.row_wise { values.view_of([Some(0), None]) } else { values.view() }
    }

    fn run(&self, out: &Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            _ if out.extent().is_empty() => Ok(()),
            Path::Cpu if out.dtype() == Dtype::F64 => cpu::run::<f64>(self, self.matrix(out), call),
            Path::Cpu => cpu::run::<f32>(self, self.matrix(out), call),
            Path::Gpu(gpu) => gpu::run(gpu, self, self.matrix(out)),
        }
    }

    fn gradients(&self, grad_out: &Tensor, outputs: [Option<Tensor>; 2]) -> PairGradients {
        let [grad_a, grad_b] = outputs.map(|it| View::optional(it.as_ref()));
        let (mut box_pairs, grad_out) = (self.pairs, self.matrix(grad_out));
        if grad_out.shape().contains(&0) {
            // No box then reaches a result.
            box_pairs.warnings = View::absent();
        }
        PairGradients { box_pairs, grad_out, grad_a, grad_b, is_row_wise: self.row_wise }
    }
}

pub fn box_iou(
    a: Tensor,
    b: Tensor,
    given: BoxIouOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let pairing = Pairing::new([a, b], given.mode, given.aligned, call);
    Pairing { upright_offset: Some(given.offset.into()), ..pairing }.run(&out, call, path)
}

pub fn box_iou_rotated(
    a: Tensor,
    b: Tensor,
    given: BoxIouRotatedOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    Pairing::rotated([a, b], given, call).run(&out, call, path)
}

pub fn box_iou_3d(
    a: Tensor,
    b: Tensor,
    given: BoxIou3DOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    Pairing::solid([a, b], given, call).run(&out, call, path)
}

pub fn box_iou_rotated_backward(
    a: Tensor,
    b: Tensor,
    grad_out: Tensor,
    given: BoxIouRotatedOptions,
    grad_a: Option<Tensor>,
    grad_b: Option<Tensor>,
    call: &Call,
    path: Path,
) -> Result<()> {
    let job = Pairing::rotated([a, b], given, call).gradients(&grad_out, [grad_a, grad_b]);
    gradient::run(&job, call, path)
}

pub fn box_iou_3d_backward(
    a: Tensor,
    b: Tensor,
    grad_out: Tensor,
    given: BoxIou3DOptions,
    grad_a: Option<Tensor>,
    grad_b: Option<Tensor>,
    call: &Call,
    path: Path,
) -> Result<()> {
    let job = Pairing::solid([a, b], given, call).gradients(&grad_out, [grad_a, grad_b]);
    gradient::run(&job, call, path)
}
