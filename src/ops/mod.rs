//! The operators. Each has its `declaration.py` beside `mod.rs`, `cpu.rs` and `gpu.rs`.
//!
//! Unless the declaration says otherwise, an operator's tensors arrive with their dtypes, shapes and
//! memory checked, and with the path that they take.

// An operator takes its tensors in the order of the C ABI.
#![allow(clippy::too_many_arguments)]

mod call;
mod crowds;
mod delivery;
mod divisor;
mod exponential;
mod grid;
mod hash;
pub mod heap;
mod precision;
mod sort;
pub mod threads;

pub use call::*;
pub use delivery::{Allocator, Delivery, Wanted};

pub mod boxes;
pub mod image;
pub mod points;
pub mod sampling;
pub mod sparse;
