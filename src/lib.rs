//! GPU operators for detection, point clouds and image warping, behind a C ABI.
//!
//! Calls go one way: [`ffi`] converts arguments, `ops` checks them and picks a path, `cuda` talks to
//! the driver. `docs/architecture.md` is the tour.

#![deny(unsafe_code)]

#[macro_use]
mod error;

#[allow(unsafe_code)]
mod cuda;
#[allow(unsafe_code)]
pub mod ffi;
mod ops;
mod report;
mod tensor;
