//! Memory, streams and start-up, for callers without a CUDA toolkit.

use super::alarm::Watch;
use super::context::Entered;
use super::device::{Device, devices, devices_in_use};
use super::driver::{Stream, call};
use super::images::IMAGES;
use super::pointer::{Allocation, Kind, enter_for};
use crate::error::Result;
use crate::tensor::{Dtype, Layout, Memory, Tensor, check_disjoint};
use cudarc::driver::sys::{CUfunction_attribute as Attribute, CUresult, CUstream, CUstream_flags};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

pub fn allocate(ordinal: i32, bytes: usize) -> Result<usize> {
    let entered = Entered::device(Device::get(ordinal)?)?;
    let mut address = 0;
    if bytes > 0 {
        // SAFETY: the pointer is to a local.
        unsafe { call!(entered.driver, cuMemAlloc_v2(&mut address, bytes)) }?;
    }
    Ok(address)
}

/// # Safety
/// Nothing uses the memory once `stream` has finished the work queued so far.
pub unsafe fn free(address: usize, stream: Stream) -> Result<()> {
    let allocation = Allocation::at(devices()?[0].driver, address)?;
    ensure!(
        allocation.kind == Kind::Device && allocation.range.start == address,
        INB_ERROR_INVALID_ARGUMENT,
        "data is {address:#x}; it must be the start of a live device allocation"
    );
    let device = Device::get(allocation.ordinal)?;
    let entered = Entered::for_stream(stream, device, allocation.owner)?;
    entered.check_device(device, "data")?;
    // SAFETY: the caller's contract. `cuMemFree` waits for the device, so it is the last resort.
    unsafe {
        if device.has_pools {
            call!(entered.driver, cuMemFreeAsync(address, stream.handle()))
        } else {
            call!(entered.driver, cuMemFree_v2(address))
        }
    }
}

pub fn device_of(address: usize) -> Result<i32> {
    let allocation = Allocation::at(devices()?[0].driver, address)?;
    ensure!(
        allocation.kind != Kind::Unknown,
        INB_ERROR_MEMORY_KIND,
        "data is {address:#x}, where the driver knows no memory"
    );
    Ok(allocation.ordinal)
}

/// # Safety
/// A side that is ordinary host memory is valid for `bytes` bytes.
pub unsafe fn copy(destination: usize, source: usize, bytes: i64, stream: Stream) -> Result<()> {
    let driver = devices()?[0].driver;
    let describe = |name, data| {
        let (dtype, memory) = (Dtype::U8, Memory::Device);
        let tensor =
            Tensor::new(name, &Layout { data, dtype, memory, shape: &[bytes], strides: &[1] })?;
        Ok((tensor, Allocation::seen_by(driver, stream, data)?.kind))
    };
    let sides = [describe("destination", destination)?, describe("source", source)?];
    check_disjoint([&sides[1].0].into_iter(), [&sides[0].0].into_iter())?;

    let known = sides.iter().filter(|side| side.1 != Kind::Unknown).map(|side| &side.0);
    let entered = enter_for(known, stream)?.ok_or_else(|| {
        error!(
            INB_ERROR_MEMORY_KIND,
            "neither destination {destination:#x} nor source {source:#x} is device memory"
        )
    })?;
    let waits = sides.iter().any(|side| side.1 != Kind::Device);
    if waits {
        entered.check_can_wait(stream, "a copy to or from the host")?;
    }
    // SAFETY: the driver's sides were checked, and a host side lasts until the wait below ends.
    unsafe { call!(driver, cuMemcpyAsync(destination, source, bytes as usize, stream.handle())) }?;
    if waits { wait_and_report(&entered, stream) } else { Ok(()) }
}

/// A program whose last operator met a bad value learns of it when it waits for the results.
fn wait_and_report(entered: &Entered, stream: Stream) -> Result<()> {
    entered.wait(stream)?;
    Watch::begin(entered).check()
}

pub fn create_stream(ordinal: i32, blocks: bool) -> Result<CUstream> {
    let entered = Entered::device(Device::get(ordinal)?)?;
    let flags = if blocks { 0 } else { CUstream_flags::CU_STREAM_NON_BLOCKING as u32 };
    let mut stream = std::ptr::null_mut();
    // SAFETY: the pointer is to a local.
    unsafe { call!(entered.driver, cuStreamCreate(&mut stream, flags)) }?;
    Ok(stream)
}

/// # Safety
/// The stream is not used again.
pub unsafe fn destroy_stream(stream: Stream) -> Result<()> {
    ensure!(
        !stream.is_special(),
        INB_ERROR_INVALID_ARGUMENT,
        "stream is {:p}; a default stream cannot be destroyed",
        stream.handle()
    );
    let entered = Entered::stream(stream)?;
    // SAFETY: the caller's contract.
    unsafe { call!(entered.driver, cuStreamDestroy_v2(stream.handle())) }
}

/// Enters a stream's context for `export`, which would break a capture.
fn enter_to_watch(ordinal: i32, stream: Stream, export: &str) -> Result<Entered> {
    let device = Device::get(ordinal)?;
    let entered = Entered::for_stream(stream, device, std::ptr::null_mut())?;
    entered.check_device(device, "the wait")?;
    entered.check_can_wait(stream, export)?;
    Ok(entered)
}

pub fn wait(ordinal: i32, stream: Stream) -> Result<()> {
    wait_and_report(&enter_to_watch(ordinal, stream, "inb_stream_wait")?, stream)
}

pub fn is_idle(ordinal: i32, stream: Stream) -> Result<bool> {
    let entered = enter_to_watch(ordinal, stream, "inb_stream_is_idle")?;
    // SAFETY: the stream is live.
    let code = unsafe { (entered.driver.cuStreamQuery)(stream.handle()) };
    if code.is(CUresult::CUDA_ERROR_NOT_READY) {
        return Ok(false);
    }
    entered.driver.check("cuStreamQuery", code).map(|()| true)
}

/// Does everything that a first call might do and that can synchronise the device.
pub fn preload(ordinal: i32) -> Result<()> {
    let entered = Entered::device(Device::get(ordinal)?)?;
    for image in 0..IMAGES.len() {
        entered.module(image)?;
    }
    if entered.device.has_pools {
        entered.device.pool()?;
    }
    entered.mailboxes().take(entered.driver).map(drop)
}

pub fn trim() -> Result<()> {
    for device in devices_in_use()? {
        let mut freed = Ok(());
        if !device.pooled_spares.is_empty() || device.has_unpooled_spares.load(Relaxed) {
            freed = Entered::briefly(device, |it| it.spare_blocks().free_all(device.driver));
        }
        freed.and(device.trim())?;
    }
    Ok(())
}

/// The architectures, such as 90, that the code loaded on `device` was compiled to and from. They
/// differ when the driver compiled the embedded PTX. Images with other targets may give other pairs.
pub fn loaded_code(device: &Device) -> Result<BTreeSet<(u32, u32)>> {
    preload(device.ordinal)?;
    let entered = Entered::device(device)?;
    let of_image = |image| {
        let function = &entered.module(image)?.functions[0];
        Ok((
            function.attribute(entered.driver, Attribute::CU_FUNC_ATTRIBUTE_BINARY_VERSION)?,
            function.attribute(entered.driver, Attribute::CU_FUNC_ATTRIBUTE_PTX_VERSION)?,
        ))
    };
    (0..IMAGES.len()).map(of_image).collect()
}
