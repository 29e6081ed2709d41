//! The embedded kernel images, and loading one into the current context.

use super::device::Shared;
use super::driver::{Driver, call};
use super::inflate::Fatbin;
use crate::error::Result;
use cudarc::driver::sys::{CUfunc_st, CUfunction_attribute as Attribute, CUmodule};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::null_mut;

pub use kernels::IMAGES;

/// What build.rs derives from `kernels/`: `IMAGES`, a constant for each `INB_KERNEL`, and for each
/// file a module with the types and constants that it shares with the host.
pub mod kernels {
    use super::{Image, Kernel};
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

/// A fatbin in Brotli's format.
pub struct Image {
    pub(super) name: &'static str,
    pub(super) compressed: &'static [u8],
    /// The length and the CRC-32 of the fatbin itself.
    pub(super) bytes: usize,
    pub(super) checksum: u32,
    kernels: &'static [&'static CStr],
}

/// A kernel whose one parameter is a `P`.
#[derive(Clone, Copy)]
pub struct Kernel<P> {
    pub(super) image: usize,
    pub(super) index: usize,
    params: PhantomData<P>,
}

impl<P> Kernel<P> {
    const fn new(image: usize, index: usize) -> Self {
        Self { image, index, params: PhantomData }
    }
}

pub struct Function {
    pub handle: Shared<CUfunc_st>,
    /// The kernel's launch bound, which is the block size that it is written for.
    pub threads: u32,
}

pub struct Module {
    pub functions: Vec<Function>,
}

impl Function {
    fn find(driver: &Driver, module: CUmodule, name: &CStr) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the module is loaded, and the pointer is to a local.
        unsafe { call!(driver, cuModuleGetFunction(&mut handle, module, name.as_ptr())) }?;
        let mut function = Self { handle: Shared(handle), threads: 0 };
        function.threads =
            function.attribute(driver, Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        Ok(function)
    }

    pub fn attribute(&self, driver: &Driver, attribute: Attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the function is loaded, and the pointer is to a local.
        unsafe { call!(driver, cuFuncGetAttribute(&mut value, attribute, self.handle.0)) }?;
        Ok(value as u32)
    }
}

impl Module {
    /// Resolves every kernel now, so that no later launch of an operator finds one missing.
    pub fn load(driver: &Driver, image: &Image) -> Result<Self> {
        let (fatbin, mut module) = (Fatbin::inflate(image)?, null_mut());
        // SAFETY: the fatbin is whole, the driver copies what it keeps of it, and the pointer is to a
        // local.
        unsafe { call!(driver, cuModuleLoadData(&mut module, fatbin.as_ptr().cast())) }?;
        let functions = image.kernels.iter().map(|name| Function::find(driver, module, name));
        let functions = functions.collect::<Result<_>>().inspect_err(|_| {
            // SAFETY: nothing was launched from the module.
            unsafe { (driver.cuModuleUnload)(module) };
        })?;
        Ok(Self { functions })
    }
}
