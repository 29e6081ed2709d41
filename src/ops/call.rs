//! The checks that all operators share, and the choice between CPU and GPU.

use super::Allocator;
use super::threads::Stop;
use crate::cuda::kernels::common::view::Warning;
use crate::cuda::{self, Alarm, Arena, Gpu, Stream};
use crate::error::{RangeRule, Result};
use crate::tensor::{Axis, Dtype, INB_MAX_LENGTH, Memory, Tensor, View, check_disjoint};
use std::fmt::Debug;

/// A coordinate was NaN or infinite, or a score was NaN. For Soft-NMS, an infinite score too.
pub const INB_WARN_NOT_FINITE: i32 = 1;
/// A label, index, length or offset was outside its range. Or an RoI had too many samples.
pub const INB_WARN_OUT_OF_RANGE: i32 = 2;

// cbindgen needs the values spelled out here, so the kernels' are checked against them.
const _: () = assert!(Warning::NotFinite as i32 == INB_WARN_NOT_FINITE);
const _: () = assert!(Warning::OutOfRange as i32 == INB_WARN_OUT_OF_RANGE);

pub struct Call {
    pub stream: Stream,
    pub workspace: Option<Tensor>,
    pub warnings: Option<Tensor>,
    pub early_count: bool,
    pub allocator: Option<Allocator>,
    /// The most that the CPU path may use.
    pub threads: usize,
    pub stop: Option<Stop>,
}

/// The tensors of one call, with `None` for an optional one that was left out.
pub struct Operands<'a> {
    /// The first one decides where the call runs, or else the first output.
    pub inputs: &'a [Option<&'a Tensor>],
    pub outputs: &'a [Option<&'a Tensor>],
    /// The lengths of the outputs. Unlike them, it may be on the host in a device call.
    pub count: Option<&'a Tensor>,
}

// Boxing the larger would cost every call an allocation.
#[allow(clippy::large_enum_variant)]
pub enum Path {
    /// Also for a device call without a single element, which at most writes a host count.
    Cpu,
    Gpu(Gpu),
}

impl Call {
    /// cbindgen:ignore
    pub const PLAIN: Self = Self {
        stream: Stream::DEFAULT,
        workspace: None,
        warnings: None,
        early_count: false,
        allocator: None,
        threads: 1,
        stop: None,
    };

    /// Makes every check that involves more than one tensor, or the driver.
    pub fn path(&self, operands: Operands) -> Result<Path> {
        let Operands { inputs, outputs, count } = operands;
        self.check_warnings()?;
        let inputs = inputs.iter().flatten().copied();
        let outputs = outputs.iter().flatten().copied().chain(&self.warnings);
        let first = inputs.clone().chain(outputs.clone()).next().expect("a call has a tensor");
        let on_device = first.memory() == Memory::Device;

        let device_count = count.filter(|count| count.memory() == Memory::Device);
        let allocates = self.allocator.is_some() && count.is_some();
        ensure!(
            !allocates || device_count.is_none(),
            INB_ERROR_INVALID_ARGUMENT,
            "count is on a device; with call.allocate_outputs it must be on the host"
        );
        let mut together = inputs.clone().chain(outputs.clone()).chain(device_count);
        if let Some(other) = together.find(|tensor| tensor.memory() != first.memory()) {
            let (device, host) = if on_device { (first, other) } else { (other, first) };
            return Err(error!(
                INB_ERROR_DEVICE_MISMATCH,
                "{} is on a device, but {} is on the host", device.name, host.name
            ));
        }

        let workspace = self.workspace.as_ref().filter(|_| on_device);
        let outputs = outputs.chain(count).chain(workspace);
        check_disjoint(inputs.clone(), outputs.clone())?;

        let tensors = inputs.chain(outputs);
        let living_on = |memory| tensors.clone().filter(move |tensor| tensor.memory() == memory);
        let gpu = on_device.then(|| {
            Gpu::enter(
                living_on(Memory::Device),
                self.stream,
                workspace,
                self.early_count,
                allocates,
            )
        });
        let gpu = gpu.transpose()?.flatten();
        cuda::check_host_pointers(living_on(Memory::Host))?;
        Ok(gpu.map_or(Path::Cpu, Path::Gpu))
    }

    fn check_warnings(&self) -> Result<()> {
        let Some(warnings) = &self.warnings else { return Ok(()) };
        check_scalars(warnings, Dtype::I32, 1)?;
        ensure!(
            warnings.data().is_multiple_of(4),
            INB_ERROR_INVALID_ARGUMENT,
            "warnings is at {:#x}; it is updated atomically, so it must be aligned",
            warnings.data()
        );
        Ok(())
    }

    /// For kernels.
    pub fn warnings_view(&self) -> View<1> {
        View::optional(self.warnings.as_ref())
    }

    /// What a kernel raises if it finds `rule` broken.
    pub fn alarm(&self, gpu: &mut Gpu, rule: RangeRule) -> Result<Alarm> {
        match &self.warnings {
            Some(word) => Ok(Alarm::as_warning(word.data())),
            None => gpu.alarm(rule),
        }
    }

    /// `alarm`, for an argument that is checked only if it is `present`.
    pub fn alarm_if(&self, present: bool, gpu: &mut Gpu, rule: RangeRule) -> Result<Alarm> {
        if present { self.alarm(gpu, rule) } else { Ok(Alarm::UNUSED) }
    }

    /// For the CPU path, before it writes anything. `stray` is the first position and value that
    /// break `rule`. Returns whether there is none; only a caller with a warnings word gets false.
    pub fn check_range(&self, rule: RangeRule, stray: Option<(usize, impl Debug)>) -> Result<bool> {
        let Some((position, value)) = stray else { return Ok(true) };
        if self.warnings.is_none() {
            return Err(rule.broken(format_args!("{}[{position}] is {value:?}", rule.argument)));
        }
        self.warn_if(true, INB_WARN_OUT_OF_RANGE);
        Ok(false)
    }

    /// For the CPU path.
    #[inline]
    pub fn warn_if(&self, condition: bool, warning: i32) {
        if condition && self.warnings.is_some() {
            self.warnings_view().or_atomically(warning);
        }
    }
}

/// Checks an option that is the length of an axis.
pub fn checked_length(name: &str, value: impl Into<i64>) -> Result<usize> {
    let value = value.into();
    ensure!(
        (0..=INB_MAX_LENGTH).contains(&value),
        INB_ERROR_INVALID_ARGUMENT,
        "options.{name} is {value}; it must be 0 to {INB_MAX_LENGTH}"
    );
    Ok(value as usize)
}

/// Checks a tensor of `length` counts. A single one may have rank 0.
pub fn check_count(count: &Tensor, length: i64) -> Result<()> {
    check_scalars(count, Dtype::I64, length)
}

fn check_scalars(tensor: &Tensor, dtype: Dtype, length: i64) -> Result<()> {
    if length == 1 && tensor.shape().is_empty() {
        return tensor.check_dtype(&[dtype]);
    }
    tensor.check(&[dtype], [Axis::Is(length)]).map(drop)
}

/// The workspace for a call on `input`. The CPU path uses the heap.
pub fn workspace_bytes<T>(input: &Tensor, carve: impl Fn(&mut Arena) -> T) -> usize {
    if input.memory() == Memory::Device { Arena::measure(carve) } else { 0 }
}
