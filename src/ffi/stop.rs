//! Asks the caller whether to stop, no more often than it can bear.

use crate::ops::threads::{BETWEEN_QUESTIONS, Stop};
use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Returns nonzero to end the call that asks.
pub type inb_stop_check = Option<unsafe extern "C" fn(context: *mut c_void) -> i32>;

/// From the coarse clock, which is cheap enough to read for every box or point.
fn milliseconds() -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut now) };
    now.tv_sec * 1000 + now.tv_nsec / 1_000_000
}

/// # Safety
/// `ask` may be called with `context` for as long as the result lives.
pub(super) unsafe fn wrap(ask: inb_stop_check, context: *mut c_void) -> Option<Stop> {
    let (ask, context, due) = (ask?, context.expose_provenance(), AtomicI64::new(0));
    Some(Stop::new(Box::new(move || {
        let last_due = due.load(Relaxed);
        if milliseconds() < last_due {
            return false;
        }
        // The first look only starts the clock, so a short call never asks.
        // SAFETY: the caller's contract.
        let is_wanted = last_due != 0 && unsafe { ask(with_exposed_provenance_mut(context)) } != 0;
        due.store(milliseconds() + BETWEEN_QUESTIONS.as_millis() as i64, Relaxed);
        is_wanted
    })))
}
