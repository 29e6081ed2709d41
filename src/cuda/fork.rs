//! CUDA is unusable in a child forked after it started. Such a child is refused before any lock.

use crate::error::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static STARTED: AtomicBool = AtomicBool::new(false);
static IS_CHILD: AtomicBool = AtomicBool::new(false);
static INHERITED_CUDA: AtomicBool = AtomicBool::new(false);

extern "C" fn in_child() {
    IS_CHILD.store(true, SeqCst);
    INHERITED_CUDA.store(STARTED.load(SeqCst), SeqCst);
}

extern "C" fn watch_forks() {
    // SAFETY: the handler only stores atomics.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// Runs when the library is loaded, since a program may fork before its first call.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = watch_forks;

/// Refuses a child that inherited CUDA.
pub fn check_usable() -> Result<()> {
    if INHERITED_CUDA.load(SeqCst) { Err(refusal()) } else { Ok(()) }
}

/// Call before initialising CUDA, or taking any lock on the way there.
pub fn note_start() {
    STARTED.store(true, SeqCst);
}

pub fn is_child() -> bool {
    IS_CHILD.load(SeqCst)
}

pub fn refusal() -> Error {
    error!(
        INB_ERROR_FORKED,
        "this process was forked after CUDA started, so it cannot use a GPU; \
         use host tensors, or start workers with spawn"
    )
}
