//! The caller's function that allocates outputs once their length is known.

use super::descriptor::inb_tensor;
use crate::error::{INB_OK, Result, inb_status};
use crate::ops::Allocator;
use crate::tensor::Tensor;
use std::ffi::c_void;

/// Sets `data` in each of `count` descriptors to new memory for it: packed, beside the call's other
/// tensors, and on a device aligned to 16 bytes. An empty one needs none. Returns `INB_OK`, or any
/// other status if it cannot.
pub type inb_output_allocator = Option<
    unsafe extern "C" fn(context: *mut c_void, outputs: *mut inb_tensor, count: i32) -> inb_status,
>;

/// # Safety
/// For as long as the result is used, `function` does what its type says with `context`.
pub(super) unsafe fn wrap(
    function: inb_output_allocator,
    context: *mut c_void,
) -> Option<Allocator> {
    let (function, context) = (function?, context.expose_provenance());
    Some(Box::new(move |wanted: &[(&Tensor, usize)]| -> Result<Vec<Tensor>> {
        let outline = |&(like, rows): &(&Tensor, usize)| inb_tensor::with_rows(like, rows);
        let mut outputs: Vec<inb_tensor> = wanted.iter().map(outline).collect();
        let context = std::ptr::with_exposed_provenance_mut(context);
        // SAFETY: the caller's contract, and the pointer is to that many descriptors.
        let status = unsafe { function(context, outputs.as_mut_ptr(), outputs.len() as i32) };
        ensure!(
            status == INB_OK,
            INB_ERROR_OUT_OF_MEMORY,
            "call.allocate_outputs returned {status} for {} with {} rows",
            wanted[0].0.name,
            wanted[0].1
        );
        // Only the addresses are taken, whatever else the function has changed.
        let placed = |(&(like, rows), output): (&(&Tensor, usize), &inb_tensor)| {
            like.with_rows_at(output.data.expose_provenance(), rows)
        };
        wanted.iter().zip(&outputs).map(placed).collect()
    }))
}
