//! Pixels of every type are computed as f32, as in `kernels/image/pixel.cuh`.

use crate::tensor::Element;
use half::{bf16, f16};

pub trait Pixel: Element {
    const IS_INTEGER: bool;
    /// What a weighted sum starts from. Integers are floored on the way out, so they round half up.
    const SUM_START: f32 = if Self::IS_INTEGER { 0.5 } else { -0.0 };

    /// How many fill 32 bits.
    const IN_A_WORD: usize = 4 / size_of::<Self>();

    fn of_low_bits(word: u32) -> Self;
    /// Of `IN_A_WORD` pixels, with the first in the low bits.
    fn word_of(pixels: &[Self]) -> u32;
    fn decode(self) -> f32;
    /// The pixel that a finished sum becomes. Integers saturate, and NaN gives 0.
    fn encode(sum: f32) -> Self;

    /// A zero weight passes nothing on, not even a NaN.
    #[inline(always)]
    fn add_weighted(sum: f32, weight: f32, value: f32) -> f32 {
        if !Self::IS_INTEGER && weight == 0.0 { sum } else { weight.mul_add(value, sum) }
    }
}

macro_rules! pixel {
    ($type:ty, $is_integer:literal, $decode:expr, $encode:expr) => {
        impl Pixel for $type {
            const IS_INTEGER: bool = $is_integer;

            #[inline(always)]
            fn of_low_bits(word: u32) -> Self {
                Self::from_le_bytes(std::array::from_fn(|byte| word.to_le_bytes()[byte]))
            }
            #[inline(always)]
            fn word_of(pixels: &[Self]) -> u32 {
                let size = size_of::<Self>();
                u32::from_le_bytes(std::array::from_fn(|byte| {
                    pixels[byte / size].to_le_bytes()[byte % size]
                }))
            }
            #[inline(always)]
            fn decode(self) -> f32 {
                $decode(self)
            }
            #[inline(always)]
            fn encode(sum: f32) -> Self {
                $encode(sum)
            }
        }
    };
}

/// Leaves the integer in the low bits. Unlike a cast, this vectorises.
#[inline(always)]
fn floored(sum: f32, greatest: f32) -> u32 {
    let positive = if sum > 0.0 { sum } else { 0.0 };
    (if positive < greatest { positive } else { greatest }.floor() + 8_388_608.0).to_bits()
}

pixel!(u8, true, f32::from, |sum| floored(sum, 255.0) as u8);
pixel!(u16, true, f32::from, |sum| floored(sum, 65535.0) as u16);
pixel!(i16, true, f32::from, |sum: f32| sum.floor() as i16);
pixel!(f16, false, f16::to_f32, f16::from_f32);
pixel!(bf16, false, bf16::to_f32, bf16::from_f32);
pixel!(f32, false, f32::from, f32::from);

/// Calls a function that is generic over `Pixel`, for a dtype that the checks have allowed.
macro_rules! for_pixel {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {{
        use $crate::tensor::Dtype;
        match $dtype {
            Dtype::U8 => $function::<u8>($($argument),*),
            Dtype::U16 => $function::<u16>($($argument),*),
            Dtype::I16 => $function::<i16>($($argument),*),
            Dtype::F16 => $function::<half::f16>($($argument),*),
            Dtype::Bf16 => $function::<half::bf16>($($argument),*),
            Dtype::F32 => $function::<f32>($($argument),*),
            other => unreachable!("{other} is not a type of pixel"),
        }
    }};
}
pub(super) use for_pixel;
