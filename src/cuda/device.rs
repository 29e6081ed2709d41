//! The device registry. Nothing is created on a device until a call needs it.

use super::driver::{Driver, call, driver};
use super::fork;
use super::spare::SpareBlocks;
use crate::error::Result;
use cudarc::driver::sys::{
    CUcontext, CUdevice_attribute as Attribute, CUmemAllocationHandleType, CUmemAllocationType,
    CUmemLocation, CUmemLocationType, CUmemPool_attribute, CUmemPoolProps, CUmemoryPool, CUresult,
};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

/// A driver handle that any thread may use.
pub struct Shared<T>(pub *mut T);
// SAFETY: the driver's handles are opaque and thread-safe; Rust never dereferences them.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Shared<T> {}

/// The limits on shared memory, in bytes.
pub(super) struct SharedLimits {
    /// For a kernel that has opted in to more than the usual 48 KiB.
    pub of_block: usize,
    pub of_multiprocessor: usize,
    /// What the driver takes of a multiprocessor's for each block.
    pub reserved: usize,
}

pub struct Device {
    pub(super) driver: &'static Driver,
    pub ordinal: i32,
    pub multiprocessors: u32,
    pub(super) shared: SharedLimits,
    pub(super) has_pools: bool,
    /// The spare blocks that came from the pool. Like it, they outlive any context.
    pub(super) pooled_spares: SpareBlocks,
    /// Whether a context has had spare blocks of its own, for want of a pool.
    pub(super) has_unpooled_spares: AtomicBool,
    primary: AtomicPtr<cudarc::driver::sys::CUctx_st>,
    retaining: Mutex<()>,
    pool: OnceCell<Shared<cudarc::driver::sys::CUmemPoolHandle_st>>,
}

static DEVICES: OnceCell<Vec<Device>> = OnceCell::new();

/// Initialises CUDA and lists the devices. There is at least one.
pub fn devices() -> Result<&'static [Device]> {
    let driver = driver()?;
    if DEVICES.get().is_none() {
        fork::note_start();
    }
    let list = || {
        driver.initialise()?;
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuDeviceGetCount(&mut count)) }?;
        ensure!(count > 0, INB_ERROR_NO_GPU, "the driver sees no device");
        (0..count).map(|ordinal| Device::describe(driver, ordinal)).collect()
    };
    Ok(DEVICES.get_or_try_init(list)?)
}

/// The devices, if a call has needed them.
pub fn devices_in_use() -> Result<&'static [Device]> {
    fork::check_usable()?;
    Ok(DEVICES.get().map_or(&[], Vec::as_slice))
}

fn attribute(driver: &Driver, ordinal: i32, attribute: Attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(driver, cuDeviceGetAttribute(&mut value, attribute, ordinal)) }?;
    Ok(value as u32)
}

impl Device {
    pub fn get(ordinal: i32) -> Result<&'static Self> {
        let devices = devices()?;
        usize::try_from(ordinal).ok().and_then(|index| devices.get(index)).ok_or_else(|| {
            let last = devices.len() - 1;
            error!(INB_ERROR_INVALID_ARGUMENT, "device is {ordinal}; it must be 0 to {last}")
        })
    }

    fn describe(driver: &'static Driver, ordinal: i32) -> Result<Self> {
        let read = |which| attribute(driver, ordinal, which);
        let bytes = |which| read(which).map(|bytes| bytes as usize);
        let shared = SharedLimits {
            // A GPU on which there is nothing to opt in to may report 0.
            of_block: bytes(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                .max(48 << 10),
            of_multiprocessor: bytes(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
            )?,
            reserved: bytes(Attribute::CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)?,
        };
        Ok(Self {
            driver,
            shared,
            ordinal,
            multiprocessors: read(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            has_pools: read(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0,
            pooled_spares: SpareBlocks::default(),
            has_unpooled_spares: AtomicBool::new(false),
            primary: AtomicPtr::default(),
            retaining: Mutex::new(()),
            pool: OnceCell::new(),
        })
    }

    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the driver writes at most 255 bytes, so a NUL remains.
        unsafe {
            call!(self.driver, cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.ordinal))
        }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    pub fn compute_capability(&self) -> Result<(u32, u32)> {
        let read = |which| attribute(self.driver, self.ordinal, which);
        Ok((
            read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ))
    }

    pub fn memory_bytes(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.driver, cuDeviceTotalMem_v2(&mut bytes, self.ordinal)) }?;
        Ok(bytes)
    }

    /// The primary context, which the library retains once, and again after someone resets it.
    pub(super) fn primary_context(&self) -> Result<CUcontext> {
        if let Some(context) = self.live_primary()? {
            return Ok(context);
        }
        let _retaining = self.retaining.lock();
        if let Some(context) = self.live_primary()? {
            return Ok(context);
        }
        if !self.primary.load(Ordering::Acquire).is_null() {
            // SAFETY: this gives up our own reference, which a reset leaves in place.
            let code = unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.ordinal) };
            if !code.is(CUresult::CUDA_ERROR_INVALID_CONTEXT) {
                self.driver.check("cuDevicePrimaryCtxRelease_v2", code)?;
            }
            self.primary.store(null_mut(), Ordering::Release);
        }
        let mut context = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.driver, cuDevicePrimaryCtxRetain(&mut context, self.ordinal)) }?;
        self.primary.store(context, Ordering::Release);
        Ok(context)
    }

    fn live_primary(&self) -> Result<Option<CUcontext>> {
        let context = self.primary.load(Ordering::Acquire);
        // SAFETY: the context is retained.
        Ok((!context.is_null() && unsafe { self.driver.is_live(context) }?).then_some(context))
    }

    /// The library's own scratch pool, for a device that has pools. It outlives any context.
    pub(super) fn pool(&self) -> Result<CUmemoryPool> {
        Ok(self.pool.get_or_try_init(|| self.create_pool())?.0)
    }

    fn create_pool(&self) -> Result<Shared<cudarc::driver::sys::CUmemPoolHandle_st>> {
        use CUmemPool_attribute::*;
        let properties = CUmemPoolProps {
            allocType: CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: CUmemLocation {
                type_: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: self.ordinal,
            },
            win32SecurityAttributes: null_mut(),
            reserved: [0; 64],
        };
        let mut pool = null_mut();
        // SAFETY: both pointers are to locals.
        unsafe { call!(self.driver, cuMemPoolCreate(&mut pool, &properties)) }?;
        let set = |attribute, value: u64| {
            // SAFETY: the driver reads at most 8 bytes, and zero is zero at any width.
            unsafe {
                call!(
                    self.driver,
                    cuMemPoolSetAttribute(pool, attribute, (&raw const value).cast())
                )
            }
        };
        // Keep memory between calls, and never make one stream wait for another to reuse some.
        set(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX)
            .and_then(|()| set(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 0))
            .inspect_err(|_| {
                // SAFETY: nobody else has seen the pool.
                unsafe { (self.driver.cuMemPoolDestroy)(pool) };
            })?;
        Ok(Shared(pool))
    }

    /// Gives the pool's idle memory back to the driver.
    pub(super) fn trim(&self) -> Result<()> {
        // SAFETY: the pool is never destroyed once it is in the cell.
        self.pool
            .get()
            .map_or(Ok(()), |pool| unsafe { call!(self.driver, cuMemPoolTrimTo(pool.0, 0)) })
    }
}
