//! Separable filtering, which `resize`, `pyramid` and `letterbox` describe their work to.

mod cpu;
mod cpu_across;
mod cpu_bands;
mod cpu_halving;
mod cpu_long;
mod direct;
mod gpu;
pub mod labels;
mod narrow;
mod pyramid_down;
mod staging;
mod taps;
mod tiling;
mod wide;

pub use crate::cuda::kernels::image::resample::{Channel, Source, Target};
pub use taps::{Axis, Edge, Filter, Position};

use super::shapes::Axes;
use crate::cuda::kernels::image::resample_general::MOST_TAPS;
use crate::error::Result;
use crate::ops::{Call, Path};
use crate::tensor::{Tensor, View};

impl Source {
    pub fn new(image: &Tensor, [batch, row, column, channel]: Axes, axes: [Axis; 2]) -> Self {
        let mut image = image.view_of([batch, None, row, column, channel]);
        // Channels that lie further apart than columns are planes, so that accesses stay consecutive.
        let [.., column_stride, channel_stride] = image.strides();
        if channel_stride.abs() > column_stride.abs() && column_stride != 0 {
            image = image.transposed(1, 4);
        }
        Self { image, axes, first_image: 0, top: 0, left: 0 }
    }

    pub fn placed(self, first_image: usize, top: usize, left: usize) -> Self {
        Self { first_image: first_image as u32, top: top as u32, left: left as u32, ..self }
    }

    fn down(&self) -> &Axis {
        &self.axes[0]
    }

    fn across(&self) -> &Axis {
        &self.axes[1]
    }

    fn is_long(&self) -> bool {
        self.axes.iter().any(|axis| axis.most_taps as usize > MOST_TAPS)
    }

    /// Whether to sum down first. Otherwise the first pass could make far more values than there
    /// are in the input and output, or leave a very long sum to one thread.
    fn goes_down_first(&self) -> bool {
        let area = |rows: u32, columns: u32| f64::from(rows) * f64::from(columns);
        let [down, across] = &self.axes;
        let ample =
            16.0 * (area(down.from, across.from) + area(down.to, across.to)) + area(2048, 2048);
        let first_pass = |first: &Axis, second: &Axis| {
            area(second.from, first.to).min(area(second.to, first.to) * f64::from(second.most_taps))
        };
        let very_tall = down.most_taps > across.most_taps.max(1 << 14);
        first_pass(across, down) > ample || very_tall && first_pass(down, across) <= ample
    }

    fn transposed(self) -> Self {
        let Self { image, axes: [down, across], first_image, top, left } = self;
        let image = image.transposed(2, 3);
        Self { image, axes: [across, down], first_image, top: left, left: top }
    }
}

impl Target {
    /// `rounds_between` says whether pixels are rounded and saturated after the first pass.
    pub fn new(out: View<4>, rounds_between: bool) -> Self {
        let (placements, channels) = (View::absent(), Default::default());
        let rounds_between = rounds_between.into();
        Self { out, placements, channels, is_letterbox: 0, rounds_between, transposed: 0 }
    }

    pub fn letterboxed(self, channels: [Channel; 4], placements: View<2>) -> Self {
        Self { channels, placements, is_letterbox: 1, ..self }
    }

    /// Both, with the axis that is summed first across.
    fn oriented(&self, source: &Source) -> (Self, Source) {
        if !source.goes_down_first() {
            return (*self, *source);
        }
        (Self { out: self.out.transposed(1, 2), transposed: 1, ..*self }, source.transposed())
    }
}

/// The sources fill consecutive images of the output. None is empty.
pub fn run(path: Path, sources: &[Source], target: &Target, call: &Call) -> Result<()> {
    let oriented = sources.iter().map(|source| target.oriented(source));
    match path {
        Path::Cpu => cpu::run(oriented, call),
        Path::Gpu(gpu) => gpu::queue(&gpu, oriented).and_then(|()| gpu.finish()),
    }
}
