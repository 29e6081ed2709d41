//! The operators of one area, and their checked options.
//! Generated from the operators' declarations by `make generate`. Do not edit.

pub mod attention;
pub mod bilinear;
pub mod crews;
pub mod levels;
pub mod spread;

pub struct DeformAttentionOptions {
    pub open_border: bool,
}
