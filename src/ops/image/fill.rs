//! The constant around an image, which is refused unless the image's dtype can hold it.

use super::shapes::is_label;
use crate::cuda::check_host_pointers;
use crate::error::Result;
use crate::tensor::Axis::Is;
use crate::tensor::{Dtype, Memory, Tensor, check_disjoint};
use half::{bf16, f16};
use std::ops::RangeInclusive;

/// From here on, an f32 may be the rounding of another whole number.
const FIRST_AMBIGUOUS_F32: f32 = (1 << 24) as f32;

/// A fill as the caller gave it.
#[derive(Clone, Copy)]
pub struct Fill<'a> {
    /// Channel c has entry c % 4.
    pub short: [f32; 4],
    /// Takes the place of `short`. It has one number, or one for each channel.
    pub exact: Option<&'a Tensor>,
}

#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Whole(value) => write!(f, "{value}"),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}

impl Number {
    fn to_f64(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    /// A real that saturates here is outside every dtype's range.
    fn to_whole(self) -> Option<i128> {
        match self {
            Self::Whole(value) => Some(value),
            Self::Real(value) => (value.fract() == 0.0).then_some(value as i128),
        }
    }

    /// The bits of the element of a label image that equals this number, if there is one.
    fn to_label(self, dtype: Dtype) -> Option<u64> {
        let Some(range) = range_of(dtype) else {
            let is_rounded = matches!(self, Self::Whole(value) if value as f64 as i128 != value);
            return (!is_rounded).then_some(self.to_f64().to_bits());
        };
        self.to_whole().filter(|whole| range.contains(whole)).map(|whole| whole as u64)
    }
}

/// `None` for a real type.
fn range_of(dtype: Dtype) -> Option<RangeInclusive<i128>> {
    let values = 1i128 << (8 * dtype.size());
    match dtype {
        Dtype::Bool => Some(0..=1),
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Some(0..=values - 1),
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Some(-values / 2..=values / 2 - 1),
        Dtype::F16 | Dtype::Bf16 | Dtype::F32 | Dtype::F64 => None,
    }
}

/// Whether a number is only rounded on its way into a pixel, and not saturated.
pub fn fits_pixel(value: f64, dtype: Dtype) -> bool {
    let narrowed = value as f32;
    let rounds_within = |least: f32, most: f32| least - 0.5 < narrowed && narrowed < most + 0.5;
    match dtype {
        Dtype::U8 => rounds_within(0.0, u8::MAX.into()),
        Dtype::U16 => rounds_within(0.0, u16::MAX.into()),
        Dtype::I16 => rounds_within(i16::MIN.into(), i16::MAX.into()),
        _ if !value.is_finite() => true,
        Dtype::F16 => f16::from_f32(narrowed).is_finite(),
        Dtype::Bf16 => bf16::from_f32(narrowed).is_finite(),
        _ => narrowed.is_finite(),
    }
}

impl Fill<'_> {
    pub const ZERO: Self = Self { short: [0.0; 4], exact: None };

    /// Checks the tensor, which every other method then reads.
    pub fn check_tensor(&self, channels: usize, outputs: &[Option<&Tensor>]) -> Result<()> {
        const WIDEST: &[Dtype] = &[Dtype::I64, Dtype::U64, Dtype::F64];
        let Some(exact) = self.exact else { return Ok(()) };
        exact.check_dtype(WIDEST)?;
        if !exact.shape().is_empty() {
            exact.check(WIDEST, [Is(channels as i64)])?;
        }
        ensure!(
            exact.memory() == Memory::Host,
            INB_ERROR_MEMORY_KIND,
            "exact_fill is on a device; it must be on the host"
        );
        check_disjoint([exact].into_iter(), outputs.iter().flatten().copied())?;
        check_host_pointers([exact].into_iter())
    }

    /// Refuses a fill that a pixel would saturate, or that a label would change at all.
    pub fn check_fits(&self, dtype: Dtype, channels: usize) -> Result<()> {
        let given = self.exact.map_or(channels.min(4), |exact| exact.view::<1>().shape()[0]);
        for channel in 0..given {
            let number = self.number(channel);
            if !is_label(dtype) {
                ensure!(
                    fits_pixel(number.to_f64(), dtype),
                    INB_ERROR_INVALID_ARGUMENT,
                    "the fill is {number}; it must be within the range of {dtype}"
                );
                continue;
            }
            ensure!(
                number.to_label(dtype).is_some(),
                INB_ERROR_INVALID_ARGUMENT,
                "the fill is {number}; it must be a number that {dtype} holds exactly"
            );
            ensure!(
                self.exact.is_some()
                    || dtype == Dtype::F64
                    || self.short[channel].abs() < FIRST_AMBIGUOUS_F32,
                INB_ERROR_INVALID_ARGUMENT,
                "options.fill is {number}, which f32 may have rounded; use options.exact_fill"
            );
        }
        Ok(())
    }

    fn number(&self, channel: usize) -> Number {
        let Some(exact) = self.exact else { return Number::Real(self.short[channel % 4].into()) };
        let (view, index) = (exact.view(), [if exact.shape().is_empty() { 0 } else { channel }]);
        match exact.dtype() {
            Dtype::I64 => Number::Whole(view.get::<i64>(index).into()),
            Dtype::U64 => Number::Whole(view.get::<i64>(index).cast_unsigned().into()),
            _ => Number::Real(view.get(index)),
        }
    }

    pub fn real(&self, channel: usize) -> f64 {
        self.number(channel).to_f64()
    }

    /// The bits of a channel of a label image, in the low bytes. `check_fits` has passed.
    pub fn label(&self, dtype: Dtype, channel: usize) -> u64 {
        self.number(channel).to_label(dtype).expect("the fill was checked")
    }
}
