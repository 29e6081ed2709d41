//! The embedded kernel images, and loading one into the current context.

use super::device::Shared;
use super::driver::{Driver, call};
use crate::error::Result;
use cudarc::driver::sys::{CUfunc_st, CUfunction_attribute as Attribute, CUmodule};
use std::ffi::CStr;
use std::ptr::null_mut;

pub use kernels::IMAGES;

/// `IMAGES`, and a constant for each `INB_KERNEL` in the sources, named in upper case.
pub mod kernels {
    use super::{Aligned, Image, Kernel};
    include!(concat!(env!("OUT_DIR"), "/images.rs"));
}

/// The driver reads a fatbin's headers in place.
#[repr(C, align(16))]
struct Aligned<T: ?Sized>(T);

pub struct Image {
    fatbin: &'static Aligned<[u8]>,
    kernels: &'static [&'static CStr],
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub(super) image: usize,
    pub(super) index: usize,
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
        let mut module = null_mut();
        // SAFETY: the image is a whole fatbin, and the pointer is to a local.
        unsafe { call!(driver, cuModuleLoadData(&mut module, image.fatbin.0.as_ptr().cast())) }?;
        let functions = image.kernels.iter().map(|name| Function::find(driver, module, name));
        let functions = functions.collect::<Result<_>>().inspect_err(|_| {
            // SAFETY: nothing was launched from the module.
            unsafe { (driver.cuModuleUnload)(module) };
        })?;
        Ok(Self { functions })
    }
}
