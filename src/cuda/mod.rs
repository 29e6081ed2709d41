//! Everything that talks to the NVIDIA driver. No CUDA runtime is linked.

mod alarm;
mod context;
mod device;
mod driver;
mod fork;
mod graph;
pub mod helpers;
mod images;
mod inflate;
mod launch;
mod mailbox;
mod pointer;
mod scratch;
mod spare;

pub use device::{Device, devices};
pub use driver::{Stream, driver};
pub use images::{Kernel, kernels};
pub use kernels::common::alarm::Alarm;
pub use launch::Gpu;
pub use pointer::check_host_pointers;
pub use scratch::{Arena, Array};
