//! How a value that a kernel finds out of range becomes an error, with no wait for the kernel.
//!
//! A thread has a line of pinned memory in each context that it uses. A kernel that meets a bad
//! value stores a tag there, which names the call and the rule. Each later call of the thread in
//! that context looks at the line first.

use super::Alarm;
use super::context::Entered;
use super::driver::Stream;
use super::mailbox::SLOT_WORDS;
use crate::error::{Error, RangeRule, Result};
use crossbeam_queue::SegQueue;
use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

impl Alarm {
    /// For an argument that was left out. Raising it does nothing.
    /// cbindgen:ignore
    pub const UNUSED: Self = Self { word: 0, tag: 0 };

    /// Sets a bit of the caller's warnings word, which is at `word`, instead of making an error.
    pub fn as_warning(word: usize) -> Self {
        Self { word, tag: 0 }
    }
}

// From the lowest bit up, a tag holds the number of the rule, this flag, and that of the call.
const RULE_BITS: u32 = 15;
/// The call was captured in a graph, so its tag can come again with each replay.
const REPLAYABLE: u64 = 1 << RULE_BITS;
const CALL_SHIFT: u32 = RULE_BITS + 1;

/// The lines of one context whose threads have ended, each with the number of its next call. A
/// queued kernel or a graph may still write to one, so it can never serve as anything else.
#[derive(Default)]
pub struct IdleLines(SegQueue<(usize, u64)>);

struct Line {
    home: &'static IdleLines,
    address: usize,
    /// Lower numbers are those of an earlier thread's calls.
    first_call: u64,
    next_call: u64,
    rules: Vec<RangeRule>,
    /// The last calls to be reported. Their kernels may still be running, and write again.
    reported: [u64; SLOT_WORDS],
}

impl Line {
    fn new(entered: &Entered) -> Result<Self> {
        let home = entered.idle_lines();
        let (address, next_call) = match home.0.pop() {
            Some(idle) => idle,
            None => (entered.mailboxes().take(entered.driver)?.keep_forever(), 1),
        };
        let (rules, reported) = (Vec::new(), [0; SLOT_WORDS]);
        let line = Self { home, address, first_call: next_call, next_call, rules, reported };
        (0..SLOT_WORDS).for_each(|index| line.word(index).store(0, Relaxed));
        Ok(line)
    }

    /// Only while the line's context is current.
    fn word(&self, index: usize) -> &AtomicU64 {
        assert!(index < SLOT_WORDS);
        let words = std::ptr::with_exposed_provenance_mut::<u64>(self.address);
        // SAFETY: the line is aligned, and lasts as long as its context, which is in use. A kernel
        // writes a word in one aligned store.
        unsafe { AtomicU64::from_ptr(words.add(index)) }
    }

    /// Empties the line, and returns the earliest call and rule in it that is news.
    fn take_news(&mut self) -> Option<(u64, RangeRule)> {
        let words = (0..SLOT_WORDS).map(|index| self.word(index));
        let tags = words.filter(|word| word.load(Acquire) != 0).map(|word| word.swap(0, Acquire));
        let (call, rule) = tags
            .filter(|tag| tag & REPLAYABLE != 0 || !self.reported.contains(&(tag >> CALL_SHIFT)))
            .map(|tag| (tag >> CALL_SHIFT, (tag % REPLAYABLE) as usize))
            .filter(|&(call, _)| call >= self.first_call)
            .min_by_key(|&(call, _)| call)?;
        self.reported.rotate_right(1);
        self.reported[0] = call;
        Some((call, *self.rules.get(rule)?))
    }

    fn number_of(&mut self, rule: RangeRule) -> u64 {
        let known = self.rules.iter().position(|&other| other == rule);
        known.unwrap_or_else(|| {
            self.rules.push(rule);
            self.rules.len() - 1
        }) as u64
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.home.0.push((self.address, self.next_call));
    }
}

thread_local! {
    static LINES: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

/// One call's use of its thread's line. It holds the line, since the call may come from a
/// destructor that runs after that of `LINES`.
pub struct Watch {
    line: Option<Line>,
    /// The tag without its rule, once the call has an alarm.
    stem: Option<u64>,
    alarms: usize,
}

impl Watch {
    pub fn begin(entered: &Entered) -> Self {
        let take = |lines: &RefCell<Vec<Line>>| {
            let mut lines = lines.borrow_mut();
            let is_here = |line: &Line| std::ptr::eq(line.home, entered.idle_lines());
            lines.iter().position(is_here).map(|index| lines.swap_remove(index))
        };
        Self { line: LINES.try_with(take).ok().flatten(), stem: None, alarms: 0 }
    }

    /// Each of a call's alarms has a word of its own, so timing never decides which is reported.
    pub fn alarm(&mut self, entered: &Entered, stream: Stream, rule: RangeRule) -> Result<Alarm> {
        let line = match &mut self.line {
            Some(line) => line,
            none => none.insert(Line::new(entered)?),
        };
        let stem = match self.stem {
            Some(stem) => stem,
            None => {
                let replayable = !stream.is_legacy() && entered.is_capturing(stream)?;
                let call = line.next_call;
                line.next_call += 1;
                *self.stem.insert(call << CALL_SHIFT | if replayable { REPLAYABLE } else { 0 })
            }
        };
        let word = line.word(self.alarms).as_ptr().addr();
        self.alarms += 1;
        Ok(Alarm { word, tag: stem | line.number_of(rule) })
    }

    /// Fails if a kernel of this thread has raised an alarm that was not reported yet.
    pub fn check(&mut self) -> Result<()> {
        let Some((call, rule)) = self.line.as_mut().and_then(Line::take_news) else {
            return Ok(());
        };
        let error = rule.broken(format_args!("{} holds a value out of range", rule.argument));
        if self.stem.is_some_and(|stem| stem >> CALL_SHIFT == call) {
            return Err(error);
        }
        let message = format!("in an earlier call of {}", error.message);
        Err(Error { message, ..error })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(line) = self.line.take() {
            // If the thread is ending, the line goes to the idle ones.
            let _ = LINES.try_with(|lines| lines.borrow_mut().push(line));
        }
    }
}
