//! Choosing the context that a call runs in, entering it, and what the library keeps in each.

use super::alarm::IdleLines;
use super::device::{Device, devices};
use super::driver::{Driver, Stream, call};
use super::images::{Function, IMAGES, Kernel, Module};
use super::mailbox::Mailboxes;
use super::spare::SpareBlocks;
use crate::error::Result;
use cudarc::driver::sys::{CUcontext, CUstreamCaptureMode};
use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;
use std::ptr::null_mut;

/// What dies with a context. Keyed by its id, which a reset changes and the driver never reuses.
struct Resources {
    id: u64,
    modules: Vec<OnceCell<Module>>,
    mailboxes: Mailboxes,
    idle_lines: IdleLines,
    spare_blocks: SpareBlocks,
    next: OnceBox<Resources>,
}

impl Resources {
    /// Walks a list that only grows, so that the hot path takes no lock.
    fn of(id: u64) -> &'static Self {
        static FIRST: OnceBox<Resources> = OnceBox::new();
        let mut link = &FIRST;
        loop {
            let resources = link.get_or_init(|| {
                let modules = IMAGES.iter().map(|_| OnceCell::new()).collect();
                Box::new(Self {
                    id,
                    modules,
                    mailboxes: Mailboxes::default(),
                    idle_lines: IdleLines::default(),
                    spare_blocks: SpareBlocks::default(),
                    next: OnceBox::new(),
                })
            });
            if resources.id == id {
                return resources;
            }
            link = &resources.next;
        }
    }
}

/// Restores the thread's context and capture mode when dropped. A failure of that is ignored: the
/// work is queued by then, and a second pop could take the caller's own context.
struct Guard {
    driver: &'static Driver,
    capture_mode: Option<u32>,
    pushed: bool,
}

impl Guard {
    fn push(driver: &'static Driver, context: CUcontext) -> Result<Self> {
        let mut guard = Self { driver, capture_mode: None, pushed: false };
        // SAFETY: `context` came from the driver during this call.
        unsafe { call!(driver, cuCtxPushCurrent_v2(context)) }?;
        guard.pushed = true;
        // In the default mode, loading a module or waiting would break any thread's graph capture.
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32;
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuThreadExchangeStreamCaptureMode(&mut mode)) }?;
        guard.capture_mode = Some(mode);
        Ok(guard)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(mode) = &mut self.capture_mode {
            // SAFETY: the mode is the one that the driver gave us.
            unsafe { (self.driver.cuThreadExchangeStreamCaptureMode)(mode) };
        }
        if self.pushed {
            // SAFETY: this pops what `push` pushed, on the same thread.
            unsafe { (self.driver.cuCtxPopCurrent_v2)(&mut null_mut()) };
        }
    }
}

/// A context that is current for as long as this value lives.
pub struct Entered {
    pub device: &'static Device,
    pub(super) driver: &'static Driver,
    pub(super) context: CUcontext,
    resources: &'static Resources,
    _guard: Guard,
}

impl Entered {
    fn context(driver: &'static Driver, context: CUcontext) -> Result<Self> {
        let _guard = Guard::push(driver, context)?;
        let (mut ordinal, mut id) = (0, 0);
        // SAFETY: the pointers are to locals, and the context is current.
        unsafe {
            call!(driver, cuCtxGetDevice(&mut ordinal))?;
            call!(driver, cuCtxGetId(context, &mut id))?;
        }
        let (device, resources) = (Device::get(ordinal)?, Resources::of(id));
        Ok(Self { device, driver, context, resources, _guard })
    }

    /// Enters the context that `stream` belongs to, which may be on any device. A special handle
    /// belongs to the caller's current context if that is on `device`, and otherwise to `owner`,
    /// the context that allocated the data, or else to the device's primary one.
    pub(super) fn for_stream(stream: Stream, device: &Device, owner: CUcontext) -> Result<Self> {
        let driver = device.driver;
        let context = if !stream.is_special() {
            stream_context(driver, stream)?
        } else if let Some((current, _)) = current(driver)?.filter(|c| c.1 == device.ordinal) {
            current
        } else if !owner.is_null() {
            owner
        } else {
            device.primary_context()?
        };
        Self::context(driver, context)
    }

    /// Enters the context in which the caller's default stream on `device` lives.
    pub fn device(device: &Device) -> Result<Self> {
        Self::for_stream(Stream::DEFAULT, device, null_mut())
    }

    /// Does `work` in the caller's context on `device`, or else in the primary one. Unlike `device`,
    /// this keeps no reference to that, which would hold hundreds of megabytes.
    pub(super) fn briefly(device: &Device, work: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let driver = device.driver;
        if let Some((context, _)) = current(driver)?.filter(|c| c.1 == device.ordinal) {
            return work(&Self::context(driver, context)?);
        }
        let mut context = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut context, device.ordinal)) }?;
        let outcome = Self::context(driver, context).and_then(|entered| work(&entered));
        // SAFETY: this gives up the reference from above, whose context is no longer current.
        outcome.and(unsafe { call!(driver, cuDevicePrimaryCtxRelease_v2(device.ordinal)) })
    }

    /// Enters the context of `stream`, for a call whose tensors name no device.
    pub(super) fn by_stream_alone(stream: Stream) -> Result<Self> {
        let ordinal = current(devices()?[0].driver)?.map_or(0, |(_, ordinal)| ordinal);
        Self::for_stream(stream, Device::get(ordinal)?, null_mut())
    }

    /// Refuses a stream of another device than `device`, where `what` is.
    pub(super) fn check_device(&self, device: &Device, what: &str) -> Result<()> {
        ensure!(
            self.device.ordinal == device.ordinal,
            INB_ERROR_DEVICE_MISMATCH,
            "the stream belongs to device {}, but {what} is on device {}",
            self.device.ordinal,
            device.ordinal
        );
        Ok(())
    }

    pub(super) fn module(&self, image: usize) -> Result<&'static Module> {
        self.resources.modules[image].get_or_try_init(|| Module::load(self.device, &IMAGES[image]))
    }

    pub(super) fn function<P>(&self, kernel: &Kernel<P>) -> Result<&'static Function> {
        Ok(&self.module(kernel.image)?.functions[kernel.index])
    }

    pub(super) fn mailboxes(&self) -> &'static Mailboxes {
        &self.resources.mailboxes
    }

    pub(super) fn idle_lines(&self) -> &'static IdleLines {
        &self.resources.idle_lines
    }

    pub(super) fn spare_blocks(&self) -> &'static SpareBlocks {
        match self.device.has_pools {
            true => &self.device.pooled_spares,
            false => &self.resources.spare_blocks,
        }
    }

    pub(super) fn is_capturing(&self, stream: Stream) -> Result<bool> {
        let mut status = 0;
        // SAFETY: the stream is live, and the pointer is to a local.
        unsafe { call!(self.driver, cuStreamIsCapturing(stream.handle(), &mut status)) }?;
        Ok(status != 0)
    }

    /// Refuses `what`, which waits, while the stream is captured: waiting would break the capture.
    pub(super) fn check_can_wait(&self, stream: Stream, what: &str) -> Result<()> {
        ensure!(
            !self.is_capturing(stream)?,
            INB_ERROR_CAPTURING,
            "{what} waits for the stream, which is being captured into a graph"
        );
        Ok(())
    }

    pub(super) fn wait(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(self.driver, cuStreamSynchronize(stream.handle())) }
    }

    /// Enters the context of a stream that is not a special handle.
    pub(super) fn stream(stream: Stream) -> Result<Self> {
        let driver = devices()?[0].driver;
        Self::context(driver, stream_context(driver, stream)?)
    }
}

fn stream_context(driver: &Driver, stream: Stream) -> Result<CUcontext> {
    let mut context = null_mut();
    // SAFETY: the stream is live, and the pointer is to a local.
    unsafe { call!(driver, cuStreamGetCtx(stream.handle(), &mut context)) }?;
    Ok(context)
}

/// The calling thread's context and its device, unless it has none or that one was destroyed.
pub(super) fn current(driver: &Driver) -> Result<Option<(CUcontext, i32)>> {
    let (mut context, mut ordinal) = (null_mut(), 0);
    // SAFETY: the pointer is to a local.
    unsafe { call!(driver, cuCtxGetCurrent(&mut context)) }?;
    // SAFETY: the context is current.
    if context.is_null() || !unsafe { driver.is_live(context) }? {
        return Ok(None);
    }
    // SAFETY: the pointer is to a local.
    unsafe { call!(driver, cuCtxGetDevice(&mut ordinal)) }?;
    Ok(Some((context, ordinal)))
}
