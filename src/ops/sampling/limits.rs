//! The limits that let the kernels count in 32 bits.

use crate::cuda::kernels::sampling::levels::LONGEST_SIDE;
use crate::error::Result;
use crate::tensor::{INB_MAX_LENGTH, Tensor};

pub fn product(lengths: &[usize]) -> usize {
    lengths.iter().copied().fold(1, usize::saturating_mul)
}

pub fn check_count(tensor: &Tensor, what: &str, count: usize) -> Result<()> {
    ensure!(
        count <= INB_MAX_LENGTH as usize,
        INB_ERROR_TOO_LARGE,
        "{} has shape {:?}, which makes {count} {what}; the limit is {INB_MAX_LENGTH}",
        tensor.name,
        tensor.shape()
    );
    Ok(())
}

/// For a tensor of [N, C, H, W] whose pixels are sampled.
pub fn check_map(map: &Tensor) -> Result<()> {
    let [_, _, height, width] = map.view().shape();
    ensure!(
        height.max(width) <= LONGEST_SIDE,
        INB_ERROR_TOO_LARGE,
        "{} has shape {:?}; the limit for its height and width is {LONGEST_SIDE}",
        map.name,
        map.shape()
    );
    check_count(map, "pixels in an image", height * width)
}
