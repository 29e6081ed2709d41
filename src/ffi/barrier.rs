//! The one barrier between Rust's errors and panics and the C caller.

use super::float_mode::in_standard_mode;
use crate::error::{INB_OK, Result, inb_status};
use crate::ops::threads::is_helper;
use std::cell::Cell;
use std::ffi::c_char;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

const MESSAGE_BYTES: usize = 512;

// Neither has a destructor, so both still work while a thread exits.
thread_local! {
    static MESSAGE: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub fn guard(body: impl FnOnce() -> Result<()>) -> inb_status {
    silence_our_panics();
    // A caller's allocator may call the library again.
    let was_inside = INSIDE.replace(true);
    let outcome = in_standard_mode(|| panic::catch_unwind(AssertUnwindSafe(body)));
    INSIDE.set(was_inside);
    let error = match outcome {
        Ok(Ok(())) => return INB_OK,
        Ok(Err(error)) => error,
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            error!(INB_ERROR_INTERNAL, "a bug in inbounds: {text}")
        }
    };
    let mut message = [0; MESSAGE_BYTES];
    let length = error.message.floor_char_boundary(MESSAGE_BYTES - 1);
    message[..length].copy_from_slice(&error.message.as_bytes()[..length]);
    MESSAGE.set(message);
    error.status
}

pub fn last_message() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast())
}

/// Rust's default hook prints. A Rust program that links the library keeps it for its own panics.
fn silence_our_panics() {
    static HOOK: Once = Once::new();
    if !HOOK.is_completed() && !std::thread::panicking() {
        HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !INSIDE.get() && !is_helper() {
                    previous(info);
                }
            }));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::INB_ERROR_INTERNAL;
    use std::ffi::CStr;

    fn message() -> String {
        CStr::from_bytes_until_nul(&MESSAGE.get()).unwrap().to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_a_status_and_the_next_call_works() {
        assert_eq!(guard(|| panic!("index {} is wild", 7)), INB_ERROR_INTERNAL);
        assert_eq!(message(), "a bug in inbounds: index 7 is wild");
        assert_eq!(guard(|| Ok(())), INB_OK);
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        guard(|| Err(error!(INB_ERROR_SHAPE, "{}", "é".repeat(400))));
        assert_eq!(message(), "é".repeat(255));
    }
}
