//! Statuses and the messages that go with them.

#![allow(non_camel_case_types)]

/// What a call returns. Values never change; `inb_last_error` has the details.
pub type inb_status = i32;

/// Success.
pub const INB_OK: inb_status = 0;
/// A required pointer is null.
pub const INB_ERROR_NULL_POINTER: inb_status = 1;
/// An option, enumeration, struct size or reserved field has a value that is not allowed.
pub const INB_ERROR_INVALID_ARGUMENT: inb_status = 2;
/// A tensor has the wrong rank or shape.
pub const INB_ERROR_SHAPE: inb_status = 3;
/// A tensor has the wrong element type.
pub const INB_ERROR_DTYPE: inb_status = 4;
/// A size is over a stated limit, or its arithmetic overflows.
pub const INB_ERROR_TOO_LARGE: inb_status = 5;
/// An output or the workspace is below its queried size.
pub const INB_ERROR_TOO_SMALL: inb_status = 6;
/// A tensor reaches outside its storage or its allocation.
pub const INB_ERROR_OUT_OF_BOUNDS: inb_status = 7;
/// Host memory was described as device memory, or the reverse.
pub const INB_ERROR_MEMORY_KIND: inb_status = 8;
/// The tensors, workspace and stream of a call are not on one device.
pub const INB_ERROR_DEVICE_MISMATCH: inb_status = 9;
/// An output overlaps itself or another argument.
pub const INB_ERROR_OVERLAP: inb_status = 10;
/// Host or device memory ran out.
pub const INB_ERROR_OUT_OF_MEMORY: inb_status = 11;
/// There is no NVIDIA driver, or it sees no usable device.
pub const INB_ERROR_NO_GPU: inb_status = 12;
/// The driver is older than this library or this GPU needs.
pub const INB_ERROR_DRIVER_TOO_OLD: inb_status = 13;
/// The library holds no code that this GPU can run.
pub const INB_ERROR_UNSUPPORTED_GPU: inb_status = 14;
/// An earlier fault made the CUDA context unusable until the process ends.
pub const INB_ERROR_CONTEXT_LOST: inb_status = 15;
/// The process was forked after CUDA started. Host tensors still work.
pub const INB_ERROR_FORKED: inb_status = 16;
/// The call would have to wait for a stream that is being captured into a graph.
pub const INB_ERROR_CAPTURING: inb_status = 17;
/// Any other failure of the driver. The message has its code.
pub const INB_ERROR_CUDA: inb_status = 18;
/// A bug in this library.
pub const INB_ERROR_INTERNAL: inb_status = 19;
/// An index, label, offset or length inside a tensor is outside its range. If an earlier call of
/// this thread only queued its work, the value may be that call's; the message then says so.
pub const INB_ERROR_OUT_OF_RANGE: inb_status = 20;
/// `call.should_stop` ended a call on the host. Its outputs may be partly written.
pub const INB_ERROR_STOPPED: inb_status = 21;

#[derive(Debug)]
pub struct Error {
    pub status: inb_status,
    pub message: String,
}

impl Error {
    /// For an argument that is one of a list.
    pub fn at_index(self, index: usize) -> Self {
        Self { message: format!("at index {index}, {}", self.message), ..self }
    }
}

/// What the values inside one argument of an operator must be.
#[derive(Clone, Copy, PartialEq)]
pub struct RangeRule {
    pub operator: &'static str,
    pub argument: &'static str,
    pub requirement: &'static str,
}

impl RangeRule {
    pub fn broken(&self, finding: std::fmt::Arguments) -> Error {
        let message = format!("{}: {finding}; {}", self.operator, self.requirement);
        Error { status: INB_ERROR_OUT_OF_RANGE, message }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! error {
    ($status:ident, $($message:tt)+) => {
        $crate::error::Error { status: $crate::error::$status, message: format!($($message)+) }
    };
}

macro_rules! ensure {
    ($condition:expr, $status:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(error!($status, $($message)+));
        }
    };
}
