//! One operator call on a GPU: its scratch, its launches, and the wait for a count on the host.

use super::Alarm;
use super::alarm::Watch;
use super::context::Entered;
use super::device::SharedLimits;
use super::driver::{Stream, call};
use super::images::{Function, Kernel};
use super::kernels::common::grid::MOST_BLOCKS;
use super::mailbox::Mailbox;
use super::pointer::{check_latecomer, enter_for};
use super::scratch::Arena;
use super::spare::LARGEST_POOLED_SPARE;
use crate::error::{RangeRule, Result};
use crate::tensor::{Memory, Tensor, View};
use cudarc::driver::sys::CUfunction;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

/// The driver's list of parameters, of which every kernel has one.
fn arguments<P>(params: &P) -> *mut c_void {
    std::ptr::from_ref(params).cast_mut().cast()
}

/// Scratch that the library took for a call without a workspace.
enum OwnScratch {
    Pooled(usize),
    Spare(Range<usize>),
}

pub struct Gpu {
    stream: Stream,
    workspace: Option<Range<usize>>,
    own_scratch: Option<OwnScratch>,
    /// Where kernels write a count that the caller wants on the host, and where it goes from there.
    host_count: Option<(Mailbox, View<1>)>,
    early_count: bool,
    watch: Watch,
    entered: Entered,
}

impl Gpu {
    /// cbindgen:ignore
    pub const MOST_INDEPENDENT_BLOCKS: u64 = i32::MAX as u64;

    /// Checks the tensors against the driver, and reports an alarm of an earlier call. Returns
    /// `None` if none of them has an element, unless the call `allocates` further ones.
    pub fn enter<'a>(
        tensors: impl Iterator<Item = &'a Tensor>,
        stream: Stream,
        workspace: Option<&Tensor>,
        early_count: bool,
        allocates: bool,
    ) -> Result<Option<Self>> {
        let entered = match enter_for(tensors, stream)? {
            Some(entered) => entered,
            None if allocates => Entered::by_stream_alone(stream)?,
            None => return Ok(None),
        };
        let mut watch = Watch::begin(&entered);
        watch.check()?;
        let (workspace, own_scratch, host_count) = (workspace.map(Tensor::extent), None, None);
        Ok(Some(Self { stream, workspace, own_scratch, host_count, early_count, watch, entered }))
    }

    /// Checks a tensor that did not exist when the call began.
    pub fn check_reachable(&self, tensor: &Tensor) -> Result<()> {
        check_latecomer(&self.entered, self.stream, tensor)
    }

    /// What a kernel raises if it finds `rule` broken.
    pub fn alarm(&mut self, rule: RangeRule) -> Result<Alarm> {
        self.watch.alarm(&self.entered, self.stream, rule)
    }

    pub fn multiprocessors(&self) -> usize {
        self.entered.device.multiprocessors as usize
    }

    /// The view to which kernels write `count`, each entry once. One on the host is filled in by `finish`.
    pub fn count(&mut self, count: &Tensor) -> Result<View<1>> {
        if count.memory() == Memory::Device {
            return Ok(count.view());
        }
        self.entered.check_can_wait(self.stream, "a call with its count on the host")?;
        let mailbox = self.entered.mailboxes().take(self.entered.driver)?;
        let destination = count.view::<1>();
        let view = mailbox.open(destination.shape()[0]);
        self.host_count = Some((mailbox, destination));
        Ok(view)
    }

    /// Carves the call's scratch from the caller's workspace, or else from the pool.
    pub fn scratch<T>(&mut self, carve: impl Fn(&mut Arena) -> T) -> Result<T> {
        assert!(self.own_scratch.is_none(), "a call takes scratch once");
        let bytes = Arena::measure(&carve);
        let Some(workspace) = &self.workspace else {
            return Ok(carve(&mut Arena::at(self.take_own_scratch(bytes)?)));
        };
        ensure!(
            workspace.len() >= bytes,
            INB_ERROR_TOO_SMALL,
            "workspace has {} bytes; this call needs {bytes}",
            workspace.len()
        );
        Ok(carve(&mut Arena::at(workspace.start)))
    }

    fn take_own_scratch(&mut self, bytes: usize) -> Result<usize> {
        let ends_with_a_wait = self.host_count.is_some() && !self.early_count;
        if !self.entered.device.has_pools {
            let what = "on a device without memory pools, a call without a workspace";
            self.entered.check_can_wait(self.stream, what)?;
            self.entered.device.has_unpooled_spares.store(true, Relaxed);
        } else if !ends_with_a_wait || bytes > LARGEST_POOLED_SPARE {
            let address = self.allocate(bytes)?;
            self.own_scratch = Some(OwnScratch::Pooled(address));
            return Ok(address);
        }
        let block = self.entered.spare_blocks().take(bytes, |bytes| self.allocate(bytes))?;
        self.own_scratch = Some(OwnScratch::Spare(block.clone()));
        Ok(block.start)
    }

    fn allocate(&self, bytes: usize) -> Result<usize> {
        let (driver, device, mut address) = (self.entered.driver, self.entered.device, 0);
        if device.has_pools {
            let (pool, stream) = (device.pool()?, self.stream.handle());
            // SAFETY: the pool and the stream are live, and the pointer is to a local.
            unsafe { call!(driver, cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream)) }?;
        } else {
            // SAFETY: the pointer is to a local.
            unsafe { call!(driver, cuMemAlloc_v2(&mut address, bytes)) }?;
        }
        Ok(address)
    }

    /// The most dynamic shared memory for each block with which this many blocks of the kernel fit
    /// one multiprocessor.
    pub fn shared_room<P>(&self, kernel: Kernel<P>, resident_blocks: usize) -> Result<usize> {
        /// A block's shared memory is rounded up to a multiple of at most this.
        const GRAIN: usize = 256;
        let SharedLimits { of_block, of_multiprocessor, reserved } = self.entered.device.shared;
        let share = (of_multiprocessor / resident_blocks / GRAIN * GRAIN).saturating_sub(reserved);
        let forgone = of_block.saturating_sub(share);
        Ok(self.entered.function(&kernel)?.most_shared_bytes.saturating_sub(forgone))
    }

    /// The kernel's handle, and the threads and dynamic shared bytes of a block.
    fn prepare<P>(&self, kernel: &Kernel<P>) -> Result<(CUfunction, u32, u32)> {
        let &Function { ref handle, threads, most_shared_bytes } = self.entered.function(kernel)?;
        ensure!(
            kernel.shared_bytes <= most_shared_bytes,
            INB_ERROR_UNSUPPORTED_GPU,
            "this call needs {} bytes of dynamic shared memory a block; the limit on this GPU is {most_shared_bytes}",
            kernel.shared_bytes
        );
        Ok((handle.0, threads, kernel.shared_bytes as u32))
    }

    /// Launches independent blocks, at most `MOST_INDEPENDENT_BLOCKS`. A kernel that may need more
    /// loops over its work, or is launched again.
    pub fn launch<P>(&self, kernel: Kernel<P>, blocks: u64, params: &P) -> Result<()> {
        let (driver, stream) = (self.entered.driver, self.stream.handle());
        let (function, threads, shared) = self.prepare(&kernel)?;
        let blocks = blocks.clamp(1, Self::MOST_INDEPENDENT_BLOCKS) as u32;
        let (list, extra) = (&mut arguments(params), null_mut());
        // SAFETY: the driver copies the parameter before it returns. Its views and arrays were
        // checked by `enter` or carved by `scratch`, and kernels stay inside them.
        let code = unsafe {
            (driver.cuLaunchKernel)(
                function, blocks, 1, 1, threads, 1, 1, shared, stream, list, extra,
            )
        };
        driver.check("cuLaunchKernel", code)
    }

    /// Launches blocks for a `Grid`: as many as are useful, at most one a multiprocessor. Those that
    /// find no room beside another stream's work take no part.
    pub fn launch_together<P>(&self, kernel: Kernel<P>, useful: usize, params: &P) -> Result<()> {
        self.launch(kernel, useful.min(MOST_BLOCKS).min(self.multiprocessors()) as u64, params)
    }

    /// The first two counts of a call that has them on the host, as soon as they are known. The
    /// kernel that writes them may still be running.
    pub fn await_counts(&mut self) -> Result<[usize; 2]> {
        let (mailbox, destination) = self.host_count.as_ref().expect("the count is on the host");
        let [length] = destination.shape();
        if !mailbox.fills_soon(length) {
            self.entered.wait(self.stream)?;
        }
        self.watch.check()?;
        Ok([0, 1].map(|i| if i < length { mailbox.read(i) as usize } else { 0 }))
    }

    /// Ends the call. Waits for the stream only if the count is on the host.
    pub fn finish(mut self) -> Result<()> {
        // Releasing a spare block waits for the stream.
        let has_waited = matches!(self.own_scratch, Some(OwnScratch::Spare(_)));
        self.release_scratch()?;
        if let Some((mailbox, destination)) = &self.host_count {
            let [length] = destination.shape();
            if !(has_waited || self.early_count && mailbox.fills_soon(length)) {
                self.entered.wait(self.stream)?;
            }
            let checked = self.watch.check();
            if checked.is_ok() {
                (0..length).for_each(|i| destination.set([i], mailbox.read(i)));
            }
            self.host_count = None;
            return checked;
        }
        Ok(())
    }

    fn release_scratch(&mut self) -> Result<()> {
        match &self.own_scratch {
            // SAFETY: the free is ordered after this call's kernels, the memory's only users.
            Some(OwnScratch::Pooled(address)) => unsafe {
                call!(self.entered.driver, cuMemFreeAsync(*address, self.stream.handle()))?;
            },
            Some(OwnScratch::Spare(block)) => {
                self.entered.wait(self.stream)?;
                self.entered.spare_blocks().give_back(block.clone());
            }
            None => {}
        }
        self.own_scratch = None;
        Ok(())
    }
}

impl Drop for Gpu {
    /// Cleans up after a failure, whose own error is the one to report.
    fn drop(&mut self) {
        let _ = self.release_scratch();
        // A kernel that is still queued may write the mailbox, so no other call can have it yet.
        if self.host_count.is_some() && self.entered.wait(self.stream).is_err() {
            std::mem::forget(self.host_count.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::kernels::{DELIVER, common::delivery::Delivery};

    /// This compiles only if the kernel alone decides what `params` must be.
    #[test]
    fn a_kernel_takes_only_its_own_parameter() {
        fn accepted<P>(_: impl Fn(&Gpu, &P) -> Result<()>) -> &'static str {
            std::any::type_name::<P>()
        }
        let own = std::any::type_name::<Delivery>();
        assert_eq!(accepted(|gpu, params| gpu.launch(DELIVER, 1, params)), own);
        assert_eq!(accepted(|gpu, params| gpu.launch_together(DELIVER, 1, params)), own);
    }
}
