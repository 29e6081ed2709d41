//! The arguments of one call, and the checks that hold for every call.

use crate::choices::Choices;
use crate::descriptors::{self, I32, I64, MAX_RANK, Role, for_each_element};
use crate::memory::{Memory, POISON, Snapshot};
use crate::tally;
use inbounds::ffi::{INB_HOST, inb_call, inb_device_count, inb_last_error, inb_tensor};
use std::ffi::{CStr, CString};
use std::ops::{Range, RangeInclusive};
use std::ptr::{null, null_mut, without_provenance_mut};

const OK: i32 = 0;
const INTERNAL: i32 = 19;
const HIGHEST_STATUS: i32 = 20;
/// Past the largest struct size that the library reads.
const MOST_STRUCT_BYTES: usize = 2048;

/// Lengths of a broadcast input that are only queried, where no output bounds the work.
pub const LEGAL_BUT_SLOW: RangeInclusive<i64> = 1 << 14..=1 << 30;
const SLOW_ELEMENTS: i64 = 1 << 18;

pub struct Scene<'a> {
    pub choose: Choices<'a>,
    pub memory: Memory,
    tensors: Vec<(Role, inb_tensor)>,
    results: Vec<Range<usize>>,
    query_refused: bool,
}

fn last_error() -> CString {
    // SAFETY: the message is a C string that lasts until this thread's next failure.
    unsafe { CStr::from_ptr(inb_last_error()) }.into()
}

impl<'a> Scene<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (choose, memory) = (Choices::new(bytes), Memory::default());
        Self { choose, memory, tensors: Vec::new(), results: Vec::new(), query_refused: false }
    }

    fn tensor(&mut self, role: Role, dtype: i32, shape: &[i64]) -> *const inb_tensor {
        let choose = &mut self.choose;
        let mut tensor = descriptors::describe(choose, &mut self.memory, role, dtype, shape);
        if choose.rarely() {
            if choose.any::<u8>() == 1 {
                return null();
            }
            for _ in 0..=choose.below(4) {
                descriptors::damage(choose, &mut tensor);
            }
        } else if choose.rarely() && !self.tensors.is_empty() {
            let (_, other) = choose.one_of(&self.tensors);
            descriptors::move_into(choose, &mut tensor, &other);
        } else if choose.sometimes() {
            (tensor.storage, tensor.storage_bytes) = (null(), 0);
        }
        self.tensors.push((role, tensor));
        self.memory.hold(tensor)
    }

    pub fn input(&mut self, dtype: i32, shape: &[i64]) -> *const inb_tensor {
        self.tensor(Role::Input, dtype, shape)
    }

    pub fn output(&mut self, dtype: i32, shape: &[i64]) -> *const inb_tensor {
        self.tensor(Role::Output, dtype, shape)
    }

    pub fn index_type(&mut self) -> i32 {
        self.choose.one_of(&[I32, I64])
    }

    /// A length for an output that needs at least `capacity`.
    pub fn room_for(&mut self, capacity: i64) -> i64 {
        capacity.saturating_add(self.choose.one_of(&[0, 1, 5]))
    }

    pub fn optional<T>(&mut self, make: impl FnOnce(&mut Self) -> *const T) -> *const T {
        if self.choose.sometimes() { null() } else { make(self) }
    }

    /// The descriptors made so far, damage included.
    pub fn tensors(&self) -> impl Iterator<Item = &inb_tensor> {
        self.tensors.iter().map(|(_, tensor)| tensor)
    }

    /// Whether some tensor is within every limit, but so large that no output need bound the work.
    pub fn is_legal_but_slow(&self) -> bool {
        self.tensors().any(|tensor| {
            let shape = &tensor.shape[..tensor.rank.clamp(0, MAX_RANK as i32) as usize];
            let elements =
                shape.iter().fold(1i64, |all, &length| all.saturating_mul(length.max(1)));
            let is_long = shape.iter().any(|length| length >= LEGAL_BUT_SLOW.start());
            let is_legal = shape.iter().all(|length| (0..=*LEGAL_BUT_SLOW.end()).contains(length));
            is_legal && (is_long || elements >= SLOW_ELEMENTS)
        })
    }

    pub fn run_unless_slow(&self, name: &'static str, call: impl FnOnce() -> i32) {
        if !self.is_legal_but_slow() {
            self.run(name, call);
        }
    }

    pub fn options<T: Copy>(&mut self, with_size: impl FnOnce(u32) -> T) -> *const T {
        if self.choose.rarely() && self.choose.sometimes() {
            null()
        } else {
            self.hold_sized(with_size)
        }
    }

    /// A struct that starts with its size, in a buffer as long as it claims to be.
    fn hold_sized<T: Copy>(&mut self, with_size: impl FnOnce(u32) -> T) -> *const T {
        let size = self.choose.integer(size_of::<T>() as i64) as u32;
        let bytes = (size as usize).clamp(size_of::<u32>(), MOST_STRUCT_BYTES);
        let held = self.memory.hold_in(with_size(size), bytes);
        if bytes > size_of::<T>() {
            // SAFETY: this is the buffer's last byte.
            unsafe { held.cast::<u8>().add(bytes - 1).write(self.choose.one_of(&[0, 1])) };
        }
        held
    }

    /// Make it after the tensors.
    pub fn call(&mut self) -> *const inb_call {
        self.optional(|scene| {
            let warnings = scene.optional(|scene| scene.output(I32, &[1]));
            // Only a host call promises to ignore its stream.
            let on_host = scene.tensors().all(|tensor| tensor.memory == INB_HOST);
            let mut wild = || scene.choose.integer(0) as usize;
            let (flags, workspace_bytes, threads) = (wild() as u32, wild(), wild());
            let [stream, workspace] =
                [wild(), wild()].map(|at| without_provenance_mut(if on_host { at } else { 0 }));
            scene.hold_sized(|size| inb_call {
                size,
                flags,
                stream,
                workspace,
                workspace_bytes,
                warnings,
                allocate_outputs: None,
                allocator_context: null_mut(),
                threads,
                should_stop: None,
                stop_context: null_mut(),
            })
        })
    }

    /// Null, or a place for the next query or constructor to write.
    pub fn result<T>(&mut self) -> *mut T {
        if self.choose.rarely() {
            return null_mut();
        }
        let place = self.memory.add(vec![POISON; size_of::<T>()]);
        self.results.push(place.addr()..place.addr() + size_of::<T>());
        place.cast()
    }

    /// Checks a refusal. After a success, returns the memory as it was and as it is.
    fn attempt(&self, name: &'static str, call: impl FnOnce() -> i32) -> Option<[Snapshot; 2]> {
        // SAFETY: null is refused before CUDA starts. That leaves a message to tell a new one from.
        unsafe { inb_device_count(null_mut()) };
        let (stale, before) = (last_error(), self.memory.snapshot());
        let status = call();
        let (message, after) = (last_error(), self.memory.snapshot());
        assert!(
            (OK..=HIGHEST_STATUS).contains(&status) && status != INTERNAL,
            "{name} returned {status}: {message:?}"
        );
        tally::record(name, status == OK);
        if status == OK {
            return Some([before, after]);
        }
        assert!(!message.is_empty() && message != stale, "{name} refused without a message");
        assert!(before == after, "{name} wrote something, and refused: {message:?}");
        None
    }

    /// Runs a function that may write only its results.
    pub fn query(&mut self, name: &'static str, call: impl FnOnce() -> i32) {
        let Some([mut before, mut after]) = self.attempt(name, call) else {
            self.query_refused = true;
            return;
        };
        for result in self.results.drain(..) {
            let (old, new) = (before.bytes(result.clone()), after.bytes(result));
            assert!(old != new, "{name} left a result unwritten");
            old.copy_from_slice(new);
        }
        assert!(before == after, "{name} wrote outside its results");
    }

    /// Runs an operator, which may write only the elements of its outputs.
    pub fn run(&self, name: &'static str, call: impl FnOnce() -> i32) {
        let Some([mut before, mut after]) = self.attempt(name, call) else { return };
        assert!(!self.query_refused, "{name} accepted what its query refused");
        let mut written = before.zeroed();
        let with_role = |role| self.tensors.iter().filter(move |tensor| tensor.0 == role);
        for (_, output) in with_role(Role::Output) {
            for_each_element(output, &mut |element| {
                let marks = written.bytes(element.clone());
                assert!(!marks.contains(&1), "{name} accepted outputs that overlap");
                marks.fill(1);
                before.bytes(element.clone()).copy_from_slice(after.bytes(element));
            });
        }
        for (_, input) in with_role(Role::Input) {
            for_each_element(input, &mut |element| {
                assert!(
                    !written.bytes(element).contains(&1),
                    "{name} accepted an output on an input"
                );
            });
        }
        assert!(before == after, "{name} changed an input, a gap or a guard byte");
    }
}
