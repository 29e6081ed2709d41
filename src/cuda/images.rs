//! The embedded kernel images, and loading one into the current context.

use super::device::{Device, Shared};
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
#[derive(Clone, Copy)]
pub struct Image {
    pub(super) name: &'static str,
    pub(super) compressed: &'static [u8],
    /// The length and the CRC-32 of the fatbin itself.
    pub(super) bytes: usize,
    pub(super) checksum: u32,
    pub(super) kernels: &'static [&'static CStr],
    pub(super) uses_dynamic_shared: bool,
}

/// A kernel whose one parameter is a `P`.
#[derive(Clone, Copy)]
pub struct Kernel<P> {
    pub(super) image: usize,
    pub(super) index: usize,
    pub(super) shared_bytes: usize,
    params: PhantomData<P>,
}

impl<P> Kernel<P> {
    const fn new(image: usize, index: usize) -> Self {
        Self { image, index, shared_bytes: 0, params: PhantomData }
    }

    /// The same kernel, to be launched with this much dynamic shared memory for each block.
    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}

pub struct Function {
    pub handle: Shared<CUfunc_st>,
    /// The kernel's launch bound, which is the block size that it is written for.
    pub threads: u32,
    /// The most dynamic shared memory that a launch may ask for.
    pub most_shared_bytes: usize,
}

pub struct Module {
    pub functions: Vec<Function>,
}

impl Function {
    fn find(device: &Device, image: &Image, module: CUmodule, name: &CStr) -> Result<Self> {
        let (driver, mut handle) = (device.driver, null_mut());
        // SAFETY: the module is loaded, and the pointer is to a local.
        unsafe { call!(driver, cuModuleGetFunction(&mut handle, module, name.as_ptr())) }?;
        let mut function = Self { handle: Shared(handle), threads: 0, most_shared_bytes: 0 };
        function.threads =
            function.attribute(driver, Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        if image.uses_dynamic_shared {
            function.allow_all_shared(device)?;
        }
        Ok(function)
    }

    /// Opts in to all the shared memory that the device gives a block. No other thread has seen the
    /// function yet, and the limit never changes again, so launches cannot race with this.
    fn allow_all_shared(&mut self, device: &Device) -> Result<()> {
        let fixed =
            self.attribute(device.driver, Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        // The dynamic part starts on a 16-byte boundary.
        self.most_shared_bytes = device.shared.of_block - fixed.next_multiple_of(16) as usize;
        let (limit, bytes) = (
            Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            self.most_shared_bytes as i32,
        );
        // SAFETY: the function is loaded.
        unsafe { call!(device.driver, cuFuncSetAttribute(self.handle.0, limit, bytes)) }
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
    pub fn load(device: &Device, image: &Image) -> Result<Self> {
        let driver = device.driver;
        let (fatbin, mut module) = (Fatbin::inflate(image)?, null_mut());
        // SAFETY: the fatbin is whole, the driver copies what it keeps of it, and the pointer is to a
        // local.
        unsafe { call!(driver, cuModuleLoadData(&mut module, fatbin.as_ptr().cast())) }?;
        let functions =
            image.kernels.iter().map(|name| Function::find(device, image, module, name));
        let functions = functions.collect::<Result<_>>().inspect_err(|_| {
            // SAFETY: nothing was launched from the module.
            unsafe { (driver.cuModuleUnload)(module) };
        })?;
        Ok(Self { functions })
    }
}
