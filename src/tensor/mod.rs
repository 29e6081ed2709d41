//! The checked descriptor: a tensor whose size arithmetic and bounds have been verified.

mod dtype;
mod overlap;
#[allow(unsafe_code)]
mod view;
#[allow(unsafe_code)]
mod windows;

pub use dtype::*;
pub use overlap::check_disjoint;
pub use view::{Element, View};
pub use windows::Windows;

use crate::error::Result;
use std::ops::Range;

/// The most axes that a tensor can have.
pub const INB_MAX_RANK: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Host,
    Device,
}

/// What a caller says about a tensor, before any check. Strides are in elements.
pub struct Layout<'a> {
    pub data: usize,
    pub dtype: Dtype,
    pub memory: Memory,
    pub shape: &'a [i64],
    pub strides: &'a [i64],
}

#[derive(Clone, Debug)]
pub struct Tensor {
    /// The argument's name, for messages.
    pub name: &'static str,
    data: usize,
    dtype: Dtype,
    memory: Memory,
    rank: usize,
    shape: [i64; INB_MAX_RANK],
    /// In bytes, and zero on any axis that is never stepped along.
    strides: [i64; INB_MAX_RANK],
    /// From the lowest byte to one past the highest. Empty if there are no elements.
    extent: Range<usize>,
}

impl Tensor {
    /// Checks a layout's arithmetic. Views of a host tensor dereference it, so only `ffi`, whose
    /// caller vouches for that memory, makes one.
    pub fn new(name: &'static str, layout: &Layout) -> Result<Self> {
        let &Layout { data, dtype, memory, shape, strides } = layout;
        ensure!(
            shape.iter().all(|&length| length >= 0),
            INB_ERROR_SHAPE,
            "{name} has shape {shape:?}; lengths cannot be negative"
        );
        let zeros = [0; INB_MAX_RANK];
        let rank = shape.len();
        let mut tensor =
            Self { name, data, dtype, memory, rank, shape: zeros, strides: zeros, extent: 0..0 };
        tensor.shape[..rank].copy_from_slice(shape);
        if shape.contains(&0) {
            return Ok(tensor);
        }
        ensure!(data != 0, INB_ERROR_NULL_POINTER, "{name} has shape {shape:?} but null data");
        tensor.extent = tensor.measure(strides).ok_or_else(|| {
            error!(
                INB_ERROR_TOO_LARGE,
                "{name} at {data:#x} has shape {shape:?} and strides {strides:?}; \
                 its size or its addresses overflow"
            )
        })?;
        Ok(tensor)
    }

    /// Fills in the byte strides and returns the extent, unless something overflows.
    fn measure(&mut self, strides: &[i64]) -> Option<Range<usize>> {
        let item = self.dtype.size() as i64;
        let (mut bytes, mut low) = (item, i64::try_from(self.data).ok()?);
        let mut high = low.checked_add(item)?;
        for (axis, &stride) in strides.iter().enumerate().filter(|&(a, _)| self.shape[a] > 1) {
            bytes = bytes.checked_mul(self.shape[axis])?;
            self.strides[axis] = stride.checked_mul(item)?;
            let reach = self.strides[axis].checked_mul(self.shape[axis] - 1)?;
            low = low.checked_add(reach.min(0))?;
            high = high.checked_add(reach.max(0))?;
        }
        (low > 0).then_some(low as usize..high as usize)
    }

    /// The shape and strides of a packed tensor like this one, but with `rows` on its first axis.
    pub fn packed_with_rows(&self, rows: usize) -> [[i64; INB_MAX_RANK]; 2] {
        let (mut shape, mut strides, mut step) = (self.shape, [0; INB_MAX_RANK], 1i64);
        shape[0] = rows as i64;
        for axis in (0..self.rank).rev() {
            // As in PyTorch, an empty axis counts as one.
            (strides[axis], step) = (step, step.saturating_mul(shape[axis].max(1)));
        }
        [shape, strides]
    }

    /// That tensor at `data`. As with `new`, only `ffi` may do this for host memory.
    pub fn with_rows_at(&self, data: usize, rows: usize) -> Result<Self> {
        let (&Self { dtype, memory, rank, .. }, [shape, strides]) =
            (self, self.packed_with_rows(rows));
        let (shape, strides) = (&shape[..rank], &strides[..rank]);
        Self::new(self.name, &Layout { data, dtype, memory, shape, strides })
    }

    pub fn data(&self) -> usize {
        self.data
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn memory(&self) -> Memory {
        self.memory
    }

    pub fn shape(&self) -> &[i64] {
        &self.shape[..self.rank]
    }

    pub fn extent(&self) -> Range<usize> {
        self.extent.clone()
    }

    /// Refuses a tensor that reaches outside `bounds`, which the message calls `what`.
    pub fn check_within(&self, what: &str, bounds: Range<usize>) -> Result<()> {
        let Range { start, end } = self.extent;
        ensure!(
            start == end || (bounds.start <= start && end <= bounds.end),
            INB_ERROR_OUT_OF_BOUNDS,
            "{} with shape {:?} spans bytes {}..{} of its {what}, which has {}",
            self.name,
            self.shape(),
            start as i128 - bounds.start as i128,
            end as i128 - bounds.start as i128,
            bounds.len()
        );
        Ok(())
    }

    pub fn check_dtype(&self, allowed: &[Dtype]) -> Result<()> {
        ensure!(
            allowed.contains(&self.dtype),
            INB_ERROR_DTYPE,
            "{} has dtype {}; it must be {}",
            self.name,
            self.dtype,
            allowed.iter().map(Dtype::to_string).collect::<Vec<_>>().join(" or ")
        );
        Ok(())
    }

    /// Checks the dtype and every axis, and returns the shape.
    pub fn check<const R: usize>(&self, dtypes: &[Dtype], axes: [Axis; R]) -> Result<[i64; R]> {
        self.check_dtype(dtypes)?;
        let (name, shape) = (self.name, self.shape());
        let refusal = || {
            let rule = axes.map(|axis| axis.to_string()).join(", ");
            format!("{name} has shape {shape:?}; it must be [{rule}]")
        };
        ensure!(shape.len() == R, INB_ERROR_SHAPE, "{}", refusal());
        for (&length, axis) in shape.iter().zip(axes) {
            match axis {
                Axis::Is(wanted) => {
                    ensure!(length == wanted, INB_ERROR_SHAPE, "{}", refusal());
                }
                Axis::Between(least, most) => {
                    ensure!((least..=most).contains(&length), INB_ERROR_SHAPE, "{}", refusal());
                }
                Axis::Holds(capacity) => {
                    ensure!(length >= capacity, INB_ERROR_TOO_SMALL, "{}", refusal());
                }
                Axis::Past(_, least) if length < least => {
                    return Err(error!(INB_ERROR_SHAPE, "{}", refusal()));
                }
                Axis::Any(label) | Axis::Past(label, _) => {
                    ensure!(
                        length <= INB_MAX_LENGTH,
                        INB_ERROR_TOO_LARGE,
                        "{name} has shape {shape:?}; the limit for {label} is {INB_MAX_LENGTH}"
                    );
                }
            }
        }
        Ok(std::array::from_fn(|axis| shape[axis]))
    }
}

/// The most boxes, points, channels, images, rows or columns in one call: 2^30.
pub const INB_MAX_LENGTH: i64 = 1073741824;

/// The rule for one axis.
#[derive(Clone, Copy)]
pub enum Axis {
    /// Any length up to the limit, with its name in the documentation.
    Any(&'static str),
    /// Such a length plus a constant, as offsets have: the sum's name, and that constant.
    Past(&'static str, i64),
    Is(i64),
    Between(i64, i64),
    /// An output with room for at least this many.
    Holds(i64),
}

impl std::fmt::Display for Axis {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Any(label) | Self::Past(label, _) => write!(f, "{label}"),
            Self::Is(length) => write!(f, "{length}"),
            Self::Between(least, most) => write!(f, "{least} to {most}"),
            Self::Holds(capacity) => write!(f, "at least {capacity}"),
        }
    }
}
