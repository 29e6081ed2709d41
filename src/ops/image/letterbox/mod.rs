//! A model's input from images of any sizes: resized, padded, normalised and converted.

use super::conventions::{Lengths, Method};
use super::fill::{Fill, fits_pixel};
use super::pixel::{Pixel, for_pixel};
use super::resample::{self, Channel, Source, Target};
use super::shapes::{PIXELS, check_image, is_label};
use super::{Fit, LetterboxOptions};
use crate::error::Result;
use crate::ops::heap::{collected, reserved};
use crate::ops::{Call, Operands};
use crate::tensor::Axis::{Any, Between, Is};
use crate::tensor::{Dtype, FLOAT32, Tensor, View};

/// `fill`, `mean` and `deviation` are in the order of the output's channels.
struct Options<'a> {
    method: Method,
    fit: Fit,
    enlarge: bool,
    swap_red_blue: bool,
    fill: Fill<'a>,
    mean: [f32; 4],
    deviation: [f32; 4],
}

impl Options<'_> {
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

    /// A label image is only copied, and padding is saturated only where a pixel of its value would be.
    fn check_values(&self, from: Dtype, out: &Tensor, channels: usize) -> Result<()> {
        let (mean, deviation) = (&self.mean[..channels], &self.deviation[..channels]);
        if is_label(from) {
            ensure!(
                mean.iter().all(|&own| own == 0.0) && deviation.iter().all(|&own| own == 1.0),
                INB_ERROR_INVALID_ARGUMENT,
                "options.mean is {mean:?} and options.std is {deviation:?}; images of {from} are \
                 only copied, so they must be 0 and 1"
            );
            return self.fill.check_fits(from, channels);
        }
        for c in 0..channels {
            let fill = self.fill.real(c);
            let padding = (fill - f64::from(mean[c])) / f64::from(deviation[c]);
            ensure!(
                fits_pixel(fill, from)
                    || fits_pixel(fill, Dtype::F32) && fits_pixel(padding, out.dtype()),
                INB_ERROR_INVALID_ARGUMENT,
                "the fill is {fill:?}; it must be within the range of {from}, or within that of {} \
                 once normalised",
                out.dtype()
            );
        }
        Ok(())
    }

    /// The channel of the output that each one of an image goes to.
    fn destinations(&self) -> [usize; 4] {
        if self.swap_red_blue { [2, 1, 0, 3] } else { [0, 1, 2, 3] }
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

fn channels_of<Out: Pixel>(options: &Options, channels: usize) -> [Channel; 4] {
    options.destinations().map(|c| {
        let fill = if c < channels { options.fill.real(c) as f32 } else { 0.0 };
        let (mean, scale) = (options.mean[c], 1.0 / options.deviation[c]);
        let padding = (fill - mean).mul_add(scale, Out::SUM_START);
        Channel { mean, scale, padding, destination: c as u32 }
    })
}

/// Returns the shape of one descriptor's images, with all four axes.
fn check_images(
    images: &Tensor,
    first: &Tensor,
    copies: bool,
    channels: usize,
) -> Result<[usize; 4]> {
    let shape = images.view_of(check_image(images, copies)?).shape();
    images.check_dtype(&[first.dtype()])?;
    ensure!(
        shape[3] == channels && (shape[0] == 0 || shape[1] * shape[2] > 0),
        INB_ERROR_SHAPE,
        "images has shape {:?}; it needs a pixel, and the {channels} channels of out",
        images.shape()
    );
    Ok(shape)
}

pub fn letterbox(
    images: Vec<Tensor>,
    given: LetterboxOptions,
    out: Tensor,
    placements: Option<Tensor>,
    call: &Call,
) -> Result<()> {
    let LetterboxOptions { interpolation, convention, antialias, fit, swap_red_blue, mean, .. } =
        given;
    let method = Method { interpolation, convention, antialias };
    let fill = Fill { short: given.fill, exact: given.exact_fill.as_ref() };
    let (enlarge, deviation) = (!given.shrink_only, given.std);
    let options = &Options { method, fit, enlarge, swap_red_blue, fill, mean, deviation };
    let (images, out, placements) = (&images[..], &out, placements.as_ref());
    let (dtype, copies) = (images[0].dtype(), options.method.copies());
    let out_dtypes = if copies && is_label(dtype) { &[dtype] } else { PIXELS };
    check_image(&images[0], copies).map_err(|error| error.at_index(0))?;
    let shape = out.check(out_dtypes, [Any("N"), Any("H"), Any("W"), Between(1, 4)])?;
    let [count, height, width, channels] = shape.map(|length| length as usize);
    placements.map(|tensor| tensor.check(FLOAT32, [Is(shape[0]), Is(4)])).transpose()?;
    options.check(channels)?;
    options.fill.check_tensor(channels, &[Some(out), placements])?;
    options.check_values(dtype, out, channels)?;
    ensure!(height * width > 0, INB_ERROR_SHAPE, "out has shape {shape:?}; it needs a pixel");

    let (mut sources, mut found) = (reserved(images.len())?, 0);
    for (index, tensor) in images.iter().enumerate() {
        let checked = check_images(tensor, &images[0], copies, channels);
        let [own, rows, columns, _] = checked.map_err(|error| error.at_index(index))?;
        if own > 0 {
            let (from, to) = ([rows, columns], options.fitted([rows, columns], [height, width]));
            let axes = options.method.axes([0, 1].map(|k| Lengths {
                from: from[k],
                to: to[k],
                factor: None,
            }));
            let margin = |spare: usize| if options.fit == Fit::Corner { 0 } else { spare / 2 };
            let source = Source::new(tensor, check_image(tensor, copies)?, axes);
            sources.push(source.placed(found, margin(height - to[0]), margin(width - to[1])));
        }
        found += own;
    }
    ensure!(found == count, INB_ERROR_SHAPE, "out has shape {shape:?}; there are {found} images");

    let inputs = &collected(images.iter().map(Some))?;
    let path = call.path(Operands { inputs, outputs: &[Some(out), placements], count: None })?;
    let target = Target::new(out.view(), options.method.rounds_between(dtype));
    let placements = View::optional(placements);
    if is_label(dtype) {
        let unchanged = |c| Channel { scale: 1.0, destination: c as u32, ..Channel::default() };
        let target = target.letterboxed(options.destinations().map(unchanged), placements);
        return resample::labels::run(path, &sources, &target, call, |c| {
            options.fill.label(dtype, c)
        });
    }
    let channels = for_pixel!(out.dtype(), channels_of(options, channels));
    resample::run(path, &sources, &target.letterboxed(channels, placements), call)
}
