//! Exports that reduce segments of rows.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, Reader, inb_tensor};
use super::scatter::{inb_reduce, read_reduce};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::points::segment_reduce::{SegmentBackward, SegmentReduce, Upstream};

/// Options of `inb_segment_reduce` and `inb_segment_select`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_segment_reduce_options {
    /// `sizeof(inb_segment_reduce_options)`.
    pub size: u32,
    /// `INB_SUM`, `INB_MEAN`, `INB_MAX` or `INB_MIN`.
    pub reduce: inb_reduce,
}

/// Options of `inb_segment_reduce_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_segment_reduce_backward_options {
    /// `sizeof(inb_segment_reduce_backward_options)`.
    pub size: u32,
    /// That of the forward call.
    pub reduce: inb_reduce,
    /// N, the number of rows that the forward call's `values` had.
    pub rows: i64,
}

unsafe fn read_forward(
    reader: Reader,
    [values, offsets, members]: [*const inb_tensor; 3],
    options: *const inb_segment_reduce_options,
    tracks: bool,
) -> Result<SegmentReduce> {
    // SAFETY: the header's contract.
    unsafe {
        let reduce = read_reduce(read_sized("options", options)?.reduce)?;
        let values = reader.required("values", values)?;
        let offsets = reader.required("offsets", offsets)?;
        SegmentReduce::new(values, offsets, reader.optional("members", members)?, reduce, tracks)
    }
}

unsafe fn read_backward(
    reader: Reader,
    [grad_reduced, offsets, winners]: [*const inb_tensor; 3],
    options: *const inb_segment_reduce_backward_options,
) -> Result<SegmentBackward> {
    // SAFETY: the header's contract.
    unsafe {
        let options = read_sized("options", options)?;
        let gradient = reader.required("grad_reduced", grad_reduced)?;
        let winners = reader.optional("winners", winners)?;
        let upstream = Upstream::new(gradient, winners, read_reduce(options.reduce)?)?;
        SegmentBackward::new(upstream, reader.required("offsets", offsets)?, options.rows)
    }
}

/// Reduces each segment of rows, as HAIS's sec_mean, sec_min and sec_max do. Segment p is rows
/// `offsets[p]` up to `offsets[p + 1]`, or the rows that `members` lists at those positions.
///
///   values   any real type [N, C]
///   offsets  i32 or i64 [P + 1]
///   members  i32 or i64 [S], or null   as from `inb_group_points` or `inb_cluster`
///   reduced  as values [P, C]          out
///
/// An empty segment's sum and mean are 0. Offsets that fall, or leave 0 to N (or S), are out of
/// range, and make every result NaN. So is a segment's member that is not a row, which counts as NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    reduced: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let job = read_forward(CALL, [values, offsets, members], options, false)?;
        job.run(&CALL.required("reduced", reduced)?, None, &read_call(call)?)
    })
}

/// The workspace size for `inb_segment_reduce`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce_query(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let job = read_forward(QUERY, [values, offsets, members], options, false)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `inb_segment_reduce` for `INB_MAX` or `INB_MIN`, with what their gradient needs, as HAIS's roipool.
///
///   winners  i32 or i64 [P, C]   out: the segment's first row that has the result, or -1 if it is
///                                empty. i32 is faster
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_select(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    reduced: *const inb_tensor,
    winners: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let job = read_forward(CALL, [values, offsets, members], options, true)?;
        let reduced = CALL.required("reduced", reduced)?;
        job.run(&reduced, Some(&CALL.required("winners", winners)?), &read_call(call)?)
    })
}

/// The workspace size for `inb_segment_select`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_select_query(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let job = read_forward(QUERY, [values, offsets, members], options, true)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the values of `inb_segment_reduce` without `members`. For a grouping's members,
/// use `inb_scatter_backward`.
///
///   grad_reduced  any real type [P, C]
///   offsets       i32 or i64 [P + 1]          checked as in the forward call
///   winners       i32 or i64 [P, C], or null  from `inb_segment_select`; a minimum or maximum needs it
///   grad_values   as grad_reduced [N, C]      out: every row, with 0 for those in no segment
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce_backward(
    grad_reduced: *const inb_tensor,
    offsets: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_segment_reduce_backward_options,
    grad_values: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let job = read_backward(CALL, [grad_reduced, offsets, winners], options)?;
        job.run(&CALL.required("grad_values", grad_values)?, &read_call(call)?)
    })
}

/// The workspace size for `inb_segment_reduce_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce_backward_query(
    grad_reduced: *const inb_tensor,
    offsets: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_segment_reduce_backward_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let job = read_backward(QUERY, [grad_reduced, offsets, winners], options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}
