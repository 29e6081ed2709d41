//! The CPU's floating-point mode. A caller may flush subnormals, round another way or trap, and any
//! of those would change the bits of the CPU path and of the numbers that kernels are given.

use std::arch::asm;

#[cfg(target_arch = "x86_64")]
mod register {
    use super::asm;

    /// Every exception is masked, and results are rounded to nearest.
    pub(super) const STANDARD: u64 = 0x1F80;
    /// The other bits of MXCSR only record which exceptions have happened.
    pub(super) const CONTROLS: u64 = 0xFFC0;

    pub(super) fn read() -> u64 {
        let mut value = 0u32;
        // SAFETY: this stores four bytes to a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack)) };
        value.into()
    }

    /// # Safety
    /// `value` is `STANDARD` or came from `read`, and Rust code runs only under the former.
    pub(super) unsafe fn write(value: u64) {
        let value = value as u32;
        // SAFETY: the caller's contract.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const value, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use super::asm;

    pub(super) const STANDARD: u64 = 0;
    pub(super) const CONTROLS: u64 = u64::MAX;

    pub(super) fn read() -> u64 {
        let value;
        // SAFETY: this only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) value, options(nostack)) };
        value
    }

    /// # Safety
    /// `value` is `STANDARD` or came from `read`, and Rust code runs only under the former.
    pub(super) unsafe fn write(value: u64) {
        // SAFETY: the caller's contract.
        unsafe { asm!("msr fpcr, {}", in(reg) value, options(nostack)) };
    }
}

/// Runs `body`, which does not unwind, in IEEE 754's default mode.
pub fn in_standard_mode<T>(body: impl FnOnce() -> T) -> T {
    // Out of line, so that the compiler moves none of its arithmetic across a change of mode.
    #[inline(never)]
    fn run<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    let callers = register::read();
    if callers & register::CONTROLS == register::STANDARD {
        return run(body);
    }
    // SAFETY: this is the mode that Rust assumes.
    unsafe { register::write(register::STANDARD) };
    let result = std::hint::black_box(run(body));
    // SAFETY: the mode is the caller's own, and no arithmetic follows before the return to C.
    unsafe { register::write(callers) };
    result
}
