//! Checking descriptors against what the driver knows of their memory.

use super::context::{Entered, current};
use super::device::{Device, devices};
use super::driver::{Code, Driver, Stream, driver_if_loaded};
use super::graph::captured_allocation;
use crate::error::Result;
use crate::tensor::Tensor;
use cudarc::driver::sys::{CUcontext, CUmemorytype, CUpointer_attribute as Attribute, CUresult};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Not the driver's: ordinary host memory, or nothing at all.
    Unknown,
    /// Pinned or managed: the host and any device can reach it.
    Shared,
    Device,
}

pub struct Allocation {
    pub kind: Kind,
    pub ordinal: i32,
    /// Null for memory from a pool or mapped by hand, which belongs to the device.
    pub owner: CUcontext,
    pub range: Range<usize>,
    /// Allocated by the capture under way, and so not mapped yet.
    captured: bool,
}

impl Allocation {
    fn query(driver: &Driver, address: usize) -> std::result::Result<Self, Code> {
        let (mut memory, mut managed, mut ordinal) = (0u32, 0u32, 0i32);
        let (mut owner, mut start, mut size): (CUcontext, usize, usize) = (null_mut(), 0, 0);
        let fields: [(Attribute, *mut c_void); 6] = [
            (Attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (&raw mut memory).cast()),
            (Attribute::CU_POINTER_ATTRIBUTE_IS_MANAGED, (&raw mut managed).cast()),
            (Attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (&raw mut ordinal).cast()),
            (Attribute::CU_POINTER_ATTRIBUTE_CONTEXT, (&raw mut owner).cast()),
            (Attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, (&raw mut start).cast()),
            (Attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE, (&raw mut size).cast()),
        ];
        let (which, mut values) = (fields.map(|field| field.0), fields.map(|field| field.1));
        // SAFETY: each value is a local of its attribute's type. The address is only looked up.
        let code = unsafe {
            (driver.cuPointerGetAttributes)(6, which.as_ptr(), values.as_mut_ptr(), address)
        };
        if !code.is_success() {
            return Err(code);
        }
        let kind = match memory {
            0 => Kind::Unknown,
            _ if managed == 0 && memory == CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 => {
                Kind::Device
            }
            _ => Kind::Shared,
        };
        Ok(Self { kind, ordinal, owner, range: start..start.saturating_add(size), captured: false })
    }

    pub fn at(driver: &Driver, address: usize) -> Result<Self> {
        Self::query(driver, address).map_err(|code| driver.explain("cuPointerGetAttributes", code))
    }

    /// As `at`, for work on `stream`, which may be under capture.
    pub fn seen_by(driver: &Driver, stream: Stream, address: usize) -> Result<Self> {
        let allocation = Self::at(driver, address)?;
        if allocation.owner.is_null()
            && let Some((ordinal, range)) = captured_allocation(driver, stream, address)?
        {
            return Ok(Self { kind: Kind::Device, ordinal, range, captured: true, ..allocation });
        }
        Ok(allocation)
    }
}

/// Refuses host tensors that are device memory, if CUDA is running. Never starts it.
pub fn check_host_pointers<'a>(tensors: impl Iterator<Item = &'a Tensor>) -> Result<()> {
    let Some(driver) = driver_if_loaded() else { return Ok(()) };
    for tensor in tensors.filter(|tensor| !tensor.extent().is_empty()) {
        // A driver that is idle or broken must not stop the CPU path.
        let Ok(allocation) = Allocation::query(driver, tensor.extent().start) else { break };
        ensure!(
            allocation.kind != Kind::Device,
            INB_ERROR_MEMORY_KIND,
            "{} is described as host memory, but {:#x} is on device {}",
            tensor.name,
            tensor.data(),
            allocation.ordinal
        );
    }
    Ok(())
}

/// Only a list of tensors has more, and takes the heap.
const USUAL_TENSORS: usize = 16;

/// Finds the device that holds the tensors, enters the context for `stream` there, and checks that
/// its kernels can reach every byte. Returns `None` if the tensors have no bytes.
pub fn enter_for<'a>(
    tensors: impl Iterator<Item = &'a Tensor>,
    stream: Stream,
) -> Result<Option<Entered>> {
    let driver = devices()?[0].driver;
    let (mut found, mut more) = ([const { None }; USUAL_TENSORS], Vec::new());
    for (index, tensor) in tensors.filter(|tensor| !tensor.extent().is_empty()).enumerate() {
        let allocation = allocation_of(driver, stream, tensor)?;
        match found.get_mut(index) {
            Some(place) => *place = Some((tensor, allocation)),
            None => more.push((tensor, allocation)),
        }
    }
    let found = found.iter().flatten().chain(&more);

    let mut resident = found.clone().filter(|(_, allocation)| allocation.kind == Kind::Device);
    let entered = if let Some((first, home)) = resident.next() {
        if let Some((other, away)) = resident.find(|(_, away)| away.ordinal != home.ordinal) {
            return Err(error!(
                INB_ERROR_DEVICE_MISMATCH,
                "{} is on device {}, but {} is on device {}",
                other.name,
                away.ordinal,
                first.name,
                home.ordinal
            ));
        }
        let device = Device::get(home.ordinal)?;
        let entered = Entered::for_stream(stream, device, home.owner)?;
        entered.check_device(device, first.name)?;
        entered
    } else if let Some((_, shared)) = found.clone().next() {
        let ordinal = current(driver)?.map_or(shared.ordinal, |(_, ordinal)| ordinal);
        Entered::for_stream(stream, Device::get(ordinal)?, shared.owner)?
    } else {
        return Ok(None);
    };

    for (tensor, allocation) in found {
        check_access(&entered, tensor, allocation)?;
    }
    Ok(Some(entered))
}

/// The checks of `enter_for`, for a tensor that did not exist when the context was entered.
pub fn check_latecomer(entered: &Entered, stream: Stream, tensor: &Tensor) -> Result<()> {
    if tensor.extent().is_empty() {
        return Ok(());
    }
    let allocation = allocation_of(entered.driver, stream, tensor)?;
    if allocation.kind == Kind::Device {
        entered.check_device(Device::get(allocation.ordinal)?, tensor.name)?;
    }
    check_access(entered, tensor, &allocation)
}

/// The allocation that holds every byte of a tensor that has some.
fn allocation_of(driver: &Driver, stream: Stream, tensor: &Tensor) -> Result<Allocation> {
    let allocation = Allocation::seen_by(driver, stream, tensor.extent().start)?;
    ensure!(
        allocation.kind != Kind::Unknown,
        INB_ERROR_MEMORY_KIND,
        "{} is described as device memory, but the driver knows no memory at {:#x}",
        tensor.name,
        tensor.extent().start
    );
    tensor.check_within("allocation", allocation.range.clone())?;
    Ok(allocation)
}

fn check_access(entered: &Entered, tensor: &Tensor, allocation: &Allocation) -> Result<()> {
    if allocation.captured {
        Ok(())
    } else if allocation.owner.is_null() {
        check_mappings(entered, tensor)
    } else if allocation.owner != entered.context || allocation.kind == Kind::Shared {
        check_reachable(entered, tensor, tensor.extent().start)
    } else {
        Ok(())
    }
}

/// Memory mapped by hand reports its whole reservation as its range, holes included.
fn check_mappings(entered: &Entered, tensor: &Tensor) -> Result<()> {
    let (driver, extent) = (entered.driver, tensor.extent());
    let mut address = extent.start;
    while address < extent.end {
        let (mut start, mut size) = (0, 0);
        // SAFETY: the pointers are to locals. The address is only looked up.
        let code = unsafe { (driver.cuMemGetAddressRange_v2)(&mut start, &mut size, address) };
        if !code.is(CUresult::CUDA_ERROR_NOT_FOUND) && !code.is(CUresult::CUDA_ERROR_INVALID_VALUE)
        {
            driver.check("cuMemGetAddressRange_v2", code)?;
        }
        if !code.is_success() || start + size <= address {
            return tensor.check_within("mapped memory", extent.start..address);
        }
        check_reachable(entered, tensor, address)?;
        address = start + size;
    }
    Ok(())
}

fn check_reachable(entered: &Entered, tensor: &Tensor, address: usize) -> Result<()> {
    let mut on_device = 0usize;
    let attribute = Attribute::CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    // SAFETY: the attribute is pointer-sized. The address is only looked up.
    let code = unsafe {
        (entered.driver.cuPointerGetAttribute)((&raw mut on_device).cast(), attribute, address)
    };
    if !code.is(CUresult::CUDA_ERROR_INVALID_VALUE) {
        entered.driver.check("cuPointerGetAttribute", code)?;
    }
    ensure!(
        on_device == address,
        INB_ERROR_DEVICE_MISMATCH,
        "{} at {address:#x} cannot be reached from the stream's context on device {}",
        tensor.name,
        entered.device.ordinal
    );
    Ok(())
}
