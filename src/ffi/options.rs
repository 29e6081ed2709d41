//! Checks of the fields of an options struct.

use crate::error::{Error, Result};
use std::fmt::Display;

pub fn bad_option(name: &str, value: impl Display, rule: &str) -> Error {
    error!(INB_ERROR_INVALID_ARGUMENT, "options.{name} is {value}; it must be {rule}")
}

pub fn read_flag(name: &str, value: i32) -> Result<bool> {
    if value == 0 || value == 1 { Ok(value == 1) } else { Err(bad_option(name, value, "0 or 1")) }
}

pub fn read_limit(name: &str, value: impl Into<i64>) -> Result<Option<usize>> {
    match value.into() {
        0 => Ok(None),
        limit @ 1.. => Ok(Some(limit as usize)),
        negative => Err(bad_option(name, negative, "positive, or 0 for no limit")),
    }
}

pub fn check_reserved(value: u32) -> Result<()> {
    if value == 0 { Ok(()) } else { Err(bad_option("reserved", value, "zero")) }
}

/// The product of an option that has a number for each axis, and zeros after them.
pub fn volume<const AXES: usize>(lengths: [i32; AXES]) -> i64 {
    lengths.into_iter().fold(1, |product, length| product.saturating_mul(length.max(1).into()))
}

/// An f32 field, whose f64 twin takes its place unless that is zero.
pub trait Narrow<Wide> {
    fn or_wider(self, wide: Wide) -> Wide;
}

impl Narrow<f64> for f32 {
    fn or_wider(self, wide: f64) -> f64 {
        if wide == 0.0 { self.into() } else { wide }
    }
}

impl<const N: usize> Narrow<[f64; N]> for [f32; N] {
    fn or_wider(self, wide: [f64; N]) -> [f64; N] {
        if wide == [0.0; N] { self.map(f64::from) } else { wide }
    }
}
