//! How the CPU path uses several threads, and how its caller can stop it.
//!
//! The helpers live only as long as one piece of work. So a call never waits for another's, a fork
//! or an unload finds none, and they inherit the caller's signal mask and the call's float mode.
//! Each result has one writer, whose order of sums does not depend on how the tasks were split.

use super::Call;
use super::heap::reserved;
use crate::error::Result;
use parking_lot::Mutex;
use std::cell::Cell;
use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

// Costs are in steps of about a nanosecond.
/// The caller starts its helpers in turn, so the best number is the root of the work over this.
const STEPS_TO_START_A_THREAD: usize = 50_000;
/// A thread looks for a stop after about this much work.
const MOST_STEPS_A_TURN: usize = 10_000_000;
/// A loop of quick items looks for one after this many.
const QUICK_ITEMS: usize = 256;
/// Enough that threads end together although their tasks differ.
const TURNS_A_THREAD: usize = 8;
/// An interpreter may need milliseconds to get its lock, and so to answer.
pub const BETWEEN_QUESTIONS: Duration = Duration::from_millis(100);
/// What a thread may allocate with no way to fail: a matrix product's packed operands.
const SPARE_BYTES: usize = 4 << 20;
/// A helper also has a stack, and the C library gives it an arena of 64 MiB.
const HELPER_BYTES: usize = SPARE_BYTES + (68 << 20);

thread_local! {
    static IS_HELPER: Cell<bool> = const { Cell::new(false) };
}

pub fn is_helper() -> bool {
    IS_HELPER.get()
}

/// The caller's way to end a long call.
pub struct Stop {
    /// Cheap, and only for the calling thread.
    is_wanted: Box<dyn Fn() -> bool + Sync>,
    has_come: AtomicBool,
}

impl Stop {
    pub fn new(is_wanted: Box<dyn Fn() -> bool + Sync>) -> Self {
        Self { is_wanted, has_come: AtomicBool::new(false) }
    }
}

/// Holds address space, which it never touches.
fn set_aside(bytes: usize) -> Result<Vec<u8>> {
    reserved(bytes).map(black_box)
}

/// A number of independent tasks, and a rough cost for each.
#[derive(Clone, Copy)]
pub struct Tasks {
    count: usize,
    steps: usize,
}

impl Tasks {
    /// A task's steps are the product of `factors`.
    pub fn new(count: usize, factors: &[usize]) -> Self {
        let steps = factors.iter().fold(1usize, |all, &factor| all.saturating_mul(factor.max(1)));
        Self { count, steps }
    }
}

/// The threads of some tasks, each with scratch of its own.
pub struct Workers<'a, Scratch> {
    call: &'a Call,
    tasks: Tasks,
    scratch: Vec<Scratch>,
}

impl<Scratch: Send> Workers<'_, Scratch> {
    /// Calls `work` with ranges that cover the tasks once. A thread gets its own in rising order.
    pub fn run(
        &mut self,
        work: impl Fn(&mut Scratch, Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let (Tasks { count, steps }, threads) = (self.tasks, self.scratch.len());
        let even = if threads == 1 { count } else { count / (threads * TURNS_A_THREAD) };
        let (turn, next) = (even.min(MOST_STEPS_A_TURN / steps).max(1), AtomicUsize::new(0));
        self.call.in_parallel(&mut self.scratch, |scratch| {
            while let Some(first) = Some(next.fetch_add(turn, Relaxed)).filter(|&it| it < count) {
                self.call.check_stop()?;
                work(scratch, first..count.min(first + turn))?;
            }
            Ok(())
        })
    }
}

impl Call {
    /// Fails once the caller wants the call to end. It takes a few nanoseconds.
    pub fn check_stop(&self) -> Result<()> {
        let Some(stop) = &self.stop else { return Ok(()) };
        if !stop.has_come.load(Relaxed) && !is_helper() && (stop.is_wanted)() {
            stop.has_come.store(true, Relaxed);
        }
        ensure!(!stop.has_come.load(Relaxed), INB_ERROR_STOPPED, "call.should_stop ended the call");
        Ok(())
    }

    /// A loop on this thread that can be stopped, for items too quick to look for a stop after each.
    #[inline(always)]
    pub fn in_turn<T>(
        &self,
        items: impl Iterator<Item = T>,
        mut work: impl FnMut(T),
    ) -> Result<()> {
        items.enumerate().try_for_each(|(done, item)| {
            work(item);
            if done % QUICK_ITEMS == QUICK_ITEMS - 1 { self.check_stop() } else { Ok(()) }
        })
    }

    /// How many threads the tasks repay, and at least one.
    pub fn threads_for(&self, Tasks { count, steps }: Tasks) -> usize {
        let best = (count.saturating_mul(steps) / STEPS_TO_START_A_THREAD).isqrt();
        self.threads.min(count).min(best).max(1)
    }

    /// One for each thread. Helpers get what memory is left, so take the call's other scratch first.
    pub fn scratch_for<Scratch>(
        &self,
        tasks: Tasks,
        make: impl Fn() -> Result<Scratch>,
    ) -> Result<Vec<Scratch>> {
        let threads = self.threads_for(tasks);
        let mut scratch = reserved(threads)?;
        scratch.push(make()?);
        if threads > 1
            && let Ok(_spare) = set_aside(SPARE_BYTES)
        {
            scratch.extend((1..threads).map_while(|_| make().ok()));
        }
        Ok(scratch)
    }

    /// Takes all scratch now, before anything is written.
    pub fn workers<Scratch>(
        &self,
        tasks: Tasks,
        make: impl Fn() -> Result<Scratch>,
    ) -> Result<Workers<'_, Scratch>> {
        Ok(Workers { call: self, tasks, scratch: self.scratch_for(tasks, make)? })
    }

    /// `Workers::run`, for tasks that need no scratch.
    pub fn share(
        &self,
        tasks: Tasks,
        work: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.workers(tasks, || Ok(()))?.run(|(), range| work(range))
    }

    /// Likewise for one task at a time, which cannot fail.
    pub fn for_each(&self, tasks: Tasks, work: impl Fn(usize) + Sync) -> Result<()> {
        self.share(tasks, |range| {
            range.for_each(&work);
            Ok(())
        })
    }

    /// Calls `work` once with each part, on as many threads as there are parts.
    pub fn in_parallel<Part: Send>(
        &self,
        parts: &mut [Part],
        work: impl Fn(&mut Part) -> Result<()> + Sync,
    ) -> Result<()> {
        let (helpers, left) = (parts.len().saturating_sub(1), Mutex::new(parts.iter_mut()));
        self.with_helpers(helpers, &|| {
            std::iter::from_fn(|| left.lock().next()).try_for_each(&work)
        })
    }

    /// Runs `work` on this thread, and on as many of the helpers as the system will start.
    fn with_helpers(&self, helpers: usize, work: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
        // A thread that starts and then finds no memory would abort the process.
        let has_room = |&count: &usize| set_aside(count * HELPER_BYTES + SPARE_BYTES).is_ok();
        let halves = std::iter::successors(Some(helpers), |count| Some(count / 2));
        let Some(helpers) = halves.take_while(|&count| count > 0).find(has_room) else {
            return work();
        };
        thread::scope(|scope| {
            let (running, all_ended) = channel::<()>();
            let start = |running| {
                thread::Builder::new().name("inbounds".into()).spawn_scoped(scope, move || {
                    let _until_the_end = running;
                    IS_HELPER.set(true);
                    work()
                })
            };
            let started: Vec<_> =
                std::iter::repeat_n(running, helpers).map_while(|it| start(it).ok()).collect();
            let mut outcome = work();
            // Only this thread may ask the caller, so it goes on asking for the others.
            while all_ended.recv_timeout(BETWEEN_QUESTIONS) == Err(RecvTimeoutError::Timeout) {
                outcome = outcome.and(self.check_stop());
            }
            started.into_iter().fold(outcome, |outcome, helper| {
                outcome.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }
}

/// Cuts a length into consecutive parts that differ by at most one.
pub fn even_parts(length: usize, parts: usize) -> impl Iterator<Item = Range<usize>> {
    (0..parts).map(move |part| length * part / parts..length * (part + 1) / parts)
}

/// For tasks that are numbered row by row: each row that a range touches, and the columns there.
pub fn by_rows(tasks: Range<usize>, columns: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    (tasks.start / columns..tasks.end.div_ceil(columns)).map(move |row| {
        let first = row * columns;
        (row, tasks.start.saturating_sub(first)..columns.min(tasks.end - first))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn call_with(threads: usize) -> Call {
        Call { threads, ..Call::PLAIN }
    }

    proptest! {
        #[test]
        fn each_task_runs_once(rows in 0..20usize, columns in 1..30usize, threads in 1..9usize, steps in 0..40u32) {
            let runs = Vec::from_iter((0..rows * columns).map(|_| AtomicUsize::new(0)));
            call_with(threads).share(Tasks::new(runs.len(), &[1 << steps]), |tasks| {
                for (row, own) in by_rows(tasks, columns) {
                    own.for_each(|column| _ = runs[row * columns + column].fetch_add(1, Relaxed));
                }
                Ok(())
            }).unwrap();
            prop_assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
        }
    }

    #[test]
    fn a_helpers_error_or_panic_reaches_the_caller() {
        let meeting = std::sync::Barrier::new(2);
        let on_the_helper = |fail: fn() -> Result<()>| {
            call_with(2).in_parallel(&mut [(); 2], |()| {
                meeting.wait();
                if is_helper() { fail() } else { Ok(()) }
            })
        };
        assert_eq!(on_the_helper(|| Err(error!(INB_ERROR_SHAPE, "no"))).unwrap_err().message, "no");
        let panicking = std::panic::AssertUnwindSafe(|| on_the_helper(|| panic!("wild")));
        assert_eq!(std::panic::catch_unwind(panicking).unwrap_err().downcast_ref(), Some(&"wild"));
    }
}
