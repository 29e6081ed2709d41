//! Maps with each pixel's channels side by side, by way of `kernels/sampling/channels_last.cu`.

use super::limits::{check_count, product};
use crate::cuda::kernels::common::shared_memory::PIECE;
use crate::cuda::kernels::sampling::channels_last::{Relayout, SQUARE_ROOM, SQUARE_SIDE};
use crate::cuda::{Arena, Gpu, kernels as k};
use crate::error::Result;
use crate::tensor::{Dtype, Tensor, View};

/// Channels are padded to whole pieces, and to the four that a lane takes.
pub fn padded(channels: usize, dtype: Dtype) -> usize {
    channels.next_multiple_of((PIECE / dtype.size()).max(4))
}

fn rows_shape(planes: &View<5>) -> [usize; 4] {
    let [images, groups, channels, height, width] = planes.shape();
    [images, height * width, groups, padded(channels, planes.dtype())]
}

fn squares([images, pixels, groups, channels]: [usize; 4]) -> usize {
    product(&[images, pixels.div_ceil(SQUARE_SIDE), (groups * channels).div_ceil(SQUARE_SIDE)])
}

/// `planes` is a view of `tensor` by image, group, channel, y and x.
pub fn check_stageable(tensor: &Tensor, planes: &View<5>) -> Result<()> {
    let shape @ [_, _, groups, channels] = rows_shape(planes);
    check_count(
        tensor,
        "bytes in a padded pixel",
        product(&[groups, channels, planes.item_size()]),
    )?;
    check_count(tensor, "squares of 64 pixels by 64 channels", squares(shape))
}

/// The same elements by image, pixel, group and channel, if strides can say that.
pub fn as_rows(planes: &View<5>) -> Option<View<4>> {
    planes.permuted([0, 3, 4, 1, 2]).joined(1)
}

/// Room for the packed rows of some planes, or of fewer of their images.
#[derive(Clone, Copy)]
pub struct Staging(usize);

impl Staging {
    pub fn carve(arena: &mut Arena, planes: &View<5>) -> Self {
        Self(
            arena
                .take::<u8>(product(&rows_shape(planes)).saturating_mul(planes.item_size()))
                .address(),
        )
    }

    /// The planes' own memory, if that is laid out as the rows are.
    fn in_place(planes: &View<5>) -> Option<View<4>> {
        let is_ready = |rows: &View<4>| {
            rows.shape() == rows_shape(planes) && rows.is_packed(4) && rows.is_aligned(2 * PIECE, 0)
        };
        as_rows(planes).filter(is_ready)
    }

    pub fn rows(self, planes: &View<5>) -> View<4> {
        Self::in_place(planes)
            .unwrap_or_else(|| View::on_device(self.0, rows_shape(planes), planes.dtype()))
    }

    fn copy(self, gpu: &Gpu, planes: View<5>, to_rows: bool) -> Result<()> {
        let (rows, size) = (self.rows(&planes), planes.item_size());
        if Self::in_place(&planes).is_some() || rows.shape().contains(&0) {
            return Ok(());
        }
        let kernel = match size {
            2 => k::RELAYOUT_16,
            4 => k::RELAYOUT_32,
            _ => k::RELAYOUT_64,
        };
        let params =
            Relayout { planes, rows, to_rows, are_planes_aligned: planes.is_aligned(size, 5) };
        gpu.launch(
            kernel.with_shared_bytes(SQUARE_ROOM * size),
            squares(rows.shape()) as u64,
            &params,
        )
    }

    /// Fills `rows`, and returns them.
    pub fn read(self, gpu: &Gpu, planes: View<5>) -> Result<View<4>> {
        self.copy(gpu, planes, true).map(|()| self.rows(&planes))
    }

    /// Fills the planes from `rows`.
    pub fn write(self, gpu: &Gpu, planes: View<5>) -> Result<()> {
        self.copy(gpu, planes, false)
    }
}
