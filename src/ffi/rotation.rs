//! The matrix of a rotation, for warps.

use super::barrier::guard;
use super::check_not_null;
use crate::error::inb_status;
use crate::ops::image::warp;

/// Writes the six entries of the affine matrix with which `inb_warp` is `cv::cuda::rotate`: a turn
/// about (0, 0), counter-clockwise on the screen, and then a shift. Quarter turns are exact.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_rotation_matrix(
    degrees: f64,
    x_shift: f64,
    y_shift: f64,
    out_matrix: *mut f64,
) -> inb_status {
    guard(|| {
        check_not_null("out_matrix", out_matrix)?;
        let entries = warp::rotation(degrees, x_shift, y_shift)?;
        // SAFETY: the header's contract.
        unsafe { out_matrix.cast::<[f64; 6]>().write_unaligned(entries) };
        Ok(())
    })
}
