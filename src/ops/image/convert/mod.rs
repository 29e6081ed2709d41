//! Copying a tensor into another of any strides and type.

mod cpu;
mod gpu;

use super::ConvertOptions;
use crate::cuda::kernels::image::convert::Conversion;
use crate::error::Result;
use crate::ops::{Call, Operands, Path};
use crate::tensor::{Dtype, INB_MAX_LENGTH, Tensor, View};

const RANK: usize = 4;
/// The kernel has no arithmetic for these.
const ONLY_COPIED: &[Dtype] = &[Dtype::Bool, Dtype::U32, Dtype::U64];

impl Conversion {
    fn change(self, change: impl Fn(View<RANK>) -> Option<View<RANK>>) -> Option<Self> {
        let mask = if self.mask.is_present() { change(self.mask)? } else { self.mask };
        Some(Self { source: change(self.source)?, mask, out: change(self.out)?, ..self })
    }

    /// The same work in the order of the output's memory, with as long a last axis as there can be.
    fn in_runs(mut self) -> Self {
        let mut axes: [usize; RANK] = std::array::from_fn(|axis| axis);
        // An axis of length 1 has a stride of zero, and goes first.
        axes.sort_by_key(|&axis| self.out.strides()[axis].unsigned_abs().wrapping_neg());
        self = self.change(|view| Some(view.permuted(axes))).unwrap_or(self);
        for axis in (0..RANK - 1).rev() {
            self = self.change(|view| view.merged_into_last(axis)).unwrap_or(self);
        }
        self
    }

    /// The same copy of bits, in the largest elements that the views allow.
    fn in_words(self) -> Self {
        let words = [Dtype::I64, Dtype::I32, Dtype::U16].into_iter();
        let size = self.out.dtype().size();
        let mut usable = words.filter(|word| word.size() > size && !self.mask.is_present());
        usable.find_map(|word| self.change(|view| view.reinterpreted(word))).unwrap_or(self)
    }
}

/// The kernel takes four axes. With more, each index of the shortest ones is a part of its own.
fn parts_of(
    source: &Tensor,
    mask: Option<&Tensor>,
    out: &Tensor,
) -> impl Iterator<Item = [View<RANK>; 3]> {
    const ALL: usize = 2 * RANK;
    let mut axes: [Option<usize>; ALL] =
        std::array::from_fn(|axis| (axis < out.shape().len()).then_some(axis));
    axes.sort_by_key(|axis| axis.map(|axis| out.shape()[axis]));
    let views = [Some(source), mask, Some(out)].map(|tensor| tensor.map(|it| it.view_of(axes)));
    let outer = axes.map(|axis| axis.map_or(1, |axis| out.shape()[axis] as usize));
    (0..outer[..RANK].iter().copied().fold(1, usize::saturating_mul)).map(move |mut part| {
        let index: [usize; RANK] = std::array::from_fn(|axis| {
            let position = part % outer[axis];
            part /= outer[axis];
            position
        });
        views.map(|view| view.map_or(View::absent(), |view| view.at(index)))
    })
}

pub fn convert(
    source: Tensor,
    mask: Option<Tensor>,
    options: ConvertOptions,
    out: Tensor,
    call: &Call,
) -> Result<()> {
    let (source, mask, out) = (&source, mask.as_ref(), &out);
    let scaling = options.is_scaled.then_some([options.scale, options.shift]);
    for tensor in [out, source].into_iter().chain(mask) {
        let (name, shape) = (tensor.name, tensor.shape());
        ensure!(
            shape.iter().all(|&length| length <= INB_MAX_LENGTH),
            INB_ERROR_TOO_LARGE,
            "{name} has shape {shape:?}; the limit for an axis is {INB_MAX_LENGTH}"
        );
        ensure!(
            shape == out.shape(),
            INB_ERROR_SHAPE,
            "{name} has shape {shape:?}; it must be that of out, which has shape {:?}",
            out.shape()
        );
    }
    if let Some(mask) = mask {
        mask.check_dtype(&[Dtype::U8, Dtype::Bool])?;
    }
    let copies_bits = scaling.is_none() && source.dtype() == out.dtype();
    for tensor in [source, out] {
        ensure!(
            copies_bits || !ONLY_COPIED.contains(&tensor.dtype()),
            INB_ERROR_DTYPE,
            "{} has dtype {}, which can be copied, but not scaled or converted",
            tensor.name,
            tensor.dtype()
        );
    }

    // Adding -0 changes no number.
    let [scale, shift] = scaling.unwrap_or([1.0, -0.0]);
    let mut parts = parts_of(source, mask, out).map(|[source, mask, out]| {
        let runs = Conversion { source, mask, out, scale, shift }.in_runs();
        if copies_bits { runs.in_words() } else { runs }
    });
    let inputs = &[Some(source), mask];
    match call.path(Operands { inputs, outputs: &[Some(out)], count: None })? {
        _ if out.extent().is_empty() => Ok(()),
        Path::Cpu => parts.try_for_each(|part| cpu::run(&part, copies_bits, call)),
        Path::Gpu(gpu) => gpu::run(gpu, parts, copies_bits),
    }
}
