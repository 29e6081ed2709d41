//! How much each box of one set overlaps each box of another.

mod cpu;
mod gpu;

use super::{BoxIouOptions, BoxIouRotatedOptions, Overlap};
use crate::error::Result;
use crate::ops::{Call, Path};
use crate::tensor::{Dtype, Tensor, View};

#[derive(Clone, Copy)]
pub enum Shape {
    /// `offset` is added to every width and height.
    Upright { offset: f32 },
    /// `turn` is 1 or -1, and multiplies every angle.
    Rotated { turn: f32 },
}

#[derive(Clone, Copy)]
pub struct Options {
    pub shape: Shape,
    /// Divides by the first box's area instead of the union's.
    pub over_first: bool,
    /// Pairs each box only with the one in the same row of the other set.
    pub row_wise: bool,
}

struct BoxIou {
    a: View<2>,
    b: View<2>,
    /// One column if row-wise.
    out: View<2>,
    is_f64: bool,
    options: Options,
}

pub fn box_iou(
    a: Tensor,
    b: Tensor,
    given: BoxIouOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let shape = Shape::Upright { offset: given.offset.into() };
    let options =
        Options { shape, over_first: given.mode == Overlap::Iof, row_wise: given.aligned };
    run(&a, &b, options, &out, call, path)
}

pub fn box_iou_rotated(
    a: Tensor,
    b: Tensor,
    given: BoxIouRotatedOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let shape = Shape::Rotated { turn: if given.counter_clockwise { -1.0 } else { 1.0 } };
    let options =
        Options { shape, over_first: given.mode == Overlap::Iof, row_wise: given.aligned };
    run(&a, &b, options, &out, call, path)
}

fn run(
    a: &Tensor,
    b: &Tensor,
    options: Options,
    out: &Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let out_view = if options.row_wise { out.view_of([Some(0), None]) } else { out.view() };
    let is_f64 = out.dtype() == Dtype::F64;
    let iou = BoxIou { a: a.view(), b: b.view(), out: out_view, is_f64, options };
    match path {
        _ if out.extent().is_empty() => Ok(()),
        Path::Cpu => {
            cpu::run(&iou, call);
            Ok(())
        }
        Path::Gpu(gpu) => gpu::run(gpu, &iou, call),
    }
}
