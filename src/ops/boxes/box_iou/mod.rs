//! How much each box of one set overlaps each box of another.

mod cpu;
mod gpu;

use crate::error::Result;
use crate::ops::{Call, Operands, Path};
use crate::tensor::{Axis, Dtype, REALS, Tensor, View};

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

pub fn run(a: &Tensor, b: &Tensor, options: Options, out: &Tensor, call: &Call) -> Result<()> {
    let fields = Axis::Is(if let Shape::Upright { .. } = options.shape { 4 } else { 5 });
    let [rows, _] = a.check(REALS, [Axis::Any("N"), fields])?;
    let is_f64 = a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64;
    let out_dtype = &[if is_f64 { Dtype::F64 } else { Dtype::F32 }];
    let out_view = if options.row_wise {
        b.check(REALS, [Axis::Is(rows), fields])?;
        out.check(out_dtype, [Axis::Is(rows)])?;
        out.view_of([Some(0), None])
    } else {
        let [columns, _] = b.check(REALS, [Axis::Any("M"), fields])?;
        out.check(out_dtype, [Axis::Is(rows), Axis::Is(columns)])?;
        out.view()
    };

    let iou = BoxIou { a: a.view(), b: b.view(), out: out_view, is_f64, options };
    match call.path(Operands { inputs: &[Some(a), Some(b)], outputs: &[Some(out)], count: None })? {
        _ if out.extent().is_empty() => Ok(()),
        Path::Cpu => {
            cpu::run(&iou, call);
            Ok(())
        }
        Path::Gpu(gpu) => gpu::run(gpu, &iou, call),
    }
}
