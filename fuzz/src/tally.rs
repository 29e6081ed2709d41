//! How many calls of each function got past its checks. Few would mean a shallow run.

use std::collections::BTreeMap;
use std::sync::Mutex;

static ACCEPTED_AND_MADE: Mutex<BTreeMap<&str, (u64, u64)>> = Mutex::new(BTreeMap::new());

pub fn record(name: &'static str, accepted: bool) {
    let mut tally = ACCEPTED_AND_MADE.lock().unwrap();
    let counts = tally.entry(name).or_default();
    *counts = (counts.0 + u64::from(accepted), counts.1 + 1);
}

pub fn print_at_exit() {
    extern "C" fn print() {
        for (name, (accepted, made)) in ACCEPTED_AND_MADE.lock().unwrap().iter() {
            eprintln!("{name}: {accepted} of {made} calls succeeded");
        }
    }
    // SAFETY: the handler uses only a static, which is never dropped.
    unsafe { libc::atexit(print) };
}
