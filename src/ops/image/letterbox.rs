//! A model's input from images of any sizes: resized, padded, normalised and converted.

use super::conventions::{Lengths, Method};
use super::pixel::{Pixel, for_pixel};
use super::resample::{self, Channel, Source, Target};
use super::shapes::{PIXELS, check_image};
use crate::error::Result;
use crate::ops::heap::{collected, reserved};
use crate::ops::{Call, Operands};
use crate::tensor::Axis::{Any, Between, Is};
use crate::tensor::{FLOAT32, Tensor, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Centre,
    Corner,
    Stretch,
}

/// `fill`, `mean` and `deviation` are in the order of the output's channels.
pub struct Options {
    pub method: Method,
    pub fit: Fit,
    pub enlarge: bool,
    pub swap_red_blue: bool,
    pub fill: [f32; 4],
    pub mean: [f32; 4],
    pub deviation: [f32; 4],
}

impl Options {
    fn check(&self, channels: usize) -> Result<()> {
        self.method.check()?;
        ensure!(
            !self.swap_red_blue || channels >= 3,
            INB_ERROR_INVALID_ARGUMENT,
            "options.swap_red_blue is set; it needs 3 or 4 channels, not {channels}"
        );
        let (mean, deviation) = (&self.mean[..channels], &self.deviation[..channels]);
        ensure!(
            mean.iter().all(|value| value.is_finite()),
            INB_ERROR_INVALID_ARGUMENT,
            "options.mean is {mean:?}; it must be finite"
        );
        ensure!(
            deviation.iter().all(|value| value.is_normal()),
            INB_ERROR_INVALID_ARGUMENT,
            "options.std is {deviation:?}; it must be finite and not zero"
        );
        Ok(())
    }

    /// The height and width that an image takes in the frame.
    fn fitted(&self, from: [usize; 2], frame: [usize; 2]) -> [usize; 2] {
        let most = if self.enlarge { f64::INFINITY } else { 1.0 };
        let scales = [0, 1].map(|k| (frame[k] as f64 / from[k] as f64).min(most));
        [0, 1].map(|k| {
            let scale = if self.fit == Fit::Stretch { scales[k] } else { scales[0].min(scales[1]) };
            ((from[k] as f64 * scale).round_ties_even() as usize).clamp(1, frame[k])
        })
    }
}

fn channels_of<Out: Pixel>(options: &Options) -> [Channel; 4] {
    let order = if options.swap_red_blue { [2, 1, 0, 3] } else { [0, 1, 2, 3] };
    order.map(|c| {
        let (mean, scale) = (options.mean[c], 1.0 / options.deviation[c]);
        let padding = (options.fill[c] - mean).mul_add(scale, Out::SUM_START);
        Channel { mean, scale, padding, destination: c as u32 }
    })
}

/// Returns the shape of one descriptor's images, with all four axes.
fn check_images(images: &Tensor, first: &Tensor, channels: usize) -> Result<[usize; 4]> {
    let shape = images.view_of(check_image(images, PIXELS)?).shape();
    images.check_dtype(&[first.dtype()])?;
    ensure!(
        shape[3] == channels && (shape[0] == 0 || shape[1] * shape[2] > 0),
        INB_ERROR_SHAPE,
        "images has shape {:?}; it needs a pixel, and the {channels} channels of out",
        images.shape()
    );
    Ok(shape)
}

/// There is at least one descriptor.
pub fn run(
    images: &[Tensor],
    options: &Options,
    out: &Tensor,
    placements: Option<&Tensor>,
    call: &Call,
) -> Result<()> {
    let shape = out.check(PIXELS, [Any("N"), Any("H"), Any("W"), Between(1, 4)])?;
    let [count, height, width, channels] = shape.map(|length| length as usize);
    placements.map(|tensor| tensor.check(FLOAT32, [Is(shape[0]), Is(4)])).transpose()?;
    options.check(channels)?;
    ensure!(height * width > 0, INB_ERROR_SHAPE, "out has shape {shape:?}; it needs a pixel");

    let (mut sources, mut found) = (reserved(images.len())?, 0);
    for (index, tensor) in images.iter().enumerate() {
        let checked = check_images(tensor, &images[0], channels);
        let [own, rows, columns, _] = checked.map_err(|error| error.at_index(index))?;
        if own > 0 {
            let (from, to) = ([rows, columns], options.fitted([rows, columns], [height, width]));
            let axes = options.method.axes([0, 1].map(|k| Lengths {
                from: from[k],
                to: to[k],
                factor: None,
            }));
            let margin = |spare: usize| if options.fit == Fit::Corner { 0 } else { spare / 2 };
            let source = Source::new(tensor, check_image(tensor, PIXELS)?, axes);
            sources.push(source.placed(found, margin(height - to[0]), margin(width - to[1])));
        }
        found += own;
    }
    ensure!(found == count, INB_ERROR_SHAPE, "out has shape {shape:?}; there are {found} images");

    let inputs = &collected(images.iter().map(Some))?;
    let path = call.path(Operands { inputs, outputs: &[Some(out), placements], count: None })?;
    let target = Target::new(out.view(), options.method.rounds_between(images[0].dtype()));
    let channels = for_pixel!(out.dtype(), channels_of(options));
    resample::run(path, &sources, &target.letterboxed(channels, View::optional(placements)))
}
