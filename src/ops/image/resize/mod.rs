//! Resizing to the height and width of an output, and the two steps of an image pyramid.

use super::conventions::{Lengths, Method};
use super::resample::{self, Axis, Edge, Filter, Source, Target};
use super::shapes::{Axes, check_image_and_out, is_label};
use super::{Convention, Direction, PyramidOptions, ResizeOptions};
use crate::error::Result;
use crate::ops::{Call, Operands};
use crate::tensor::Tensor;

const SIDES: [&str; 2] = ["height", "width"];

/// Down and across.
fn lengths(image: &Tensor, out: &Tensor, axes: Axes, factors: [Option<f64>; 2]) -> [Lengths; 2] {
    let (from, to) = (image.view_of(axes).shape(), out.view_of(axes).shape());
    [0, 1].map(|k| Lengths { from: from[k + 1], to: to[k + 1], factor: factors[k] })
}

/// `filters` is called only if there are pixels.
fn run(
    image: &Tensor,
    out: &Tensor,
    axes: Axes,
    call: &Call,
    rounds_between: bool,
    filters: impl Fn() -> [Axis; 2],
) -> Result<()> {
    let path =
        call.path(Operands { inputs: &[Some(image)], outputs: &[Some(out)], count: None })?;
    if out.extent().is_empty() {
        return Ok(());
    }
    let target = Target::new(out.view_of(axes), rounds_between);
    let sources = &[Source::new(image, axes, filters())];
    if is_label(image.dtype()) {
        return resample::labels::run(path, sources, &target, call, |_| 0);
    }
    resample::run(path, sources, &target, call)
}

fn check_factor(side: &str, Lengths { from, to, factor }: Lengths, method: Method) -> Result<()> {
    let Some(factor) = factor else { return Ok(()) };
    ensure!(
        method.convention != Convention::Pillow,
        INB_ERROR_INVALID_ARGUMENT,
        "the scale of the {side} is {factor:?}; Pillow's convention has none"
    );
    // So every position lies in the image.
    let surplus = to as f64 - from as f64 * factor;
    ensure!(
        factor > 0.0 && (-1.0..=0.5).contains(&surplus),
        INB_ERROR_INVALID_ARGUMENT,
        "the scale of the {side} is {factor:?}; {from} times it must round or floor to {to}"
    );
    Ok(())
}

pub fn resize(image: Tensor, options: ResizeOptions, out: Tensor, call: &Call) -> Result<()> {
    let ResizeOptions { interpolation, convention, antialias, scale_y, scale_x } = options;
    let (image, out, method) = (&image, &out, Method { interpolation, convention, antialias });
    let factors = [scale_y, scale_x].map(|factor| (factor != 0.0).then_some(factor));
    method.check()?;
    let axes = check_image_and_out(image, method.copies(), out)?;
    let mut both = lengths(image, out, axes, factors);
    SIDES.into_iter().zip(both).try_for_each(|(side, own)| check_factor(side, own, method))?;
    // Each library copies then.
    if both.iter().all(|own| own.from == own.to) {
        both.iter_mut().for_each(|own| own.factor = None);
    }
    run(image, out, axes, call, method.rounds_between(image.dtype()), || method.axes(both))
}

pub fn pyramid(image: Tensor, options: PyramidOptions, out: Tensor, call: &Call) -> Result<()> {
    let (image, out, direction) = (&image, &out, options.direction);
    let axes = check_image_and_out(image, false, out)?;
    let both = lengths(image, out, axes, [None; 2]);
    for (side, Lengths { from, to, .. }) in SIDES.into_iter().zip(both) {
        let wanted = if direction == Direction::Down { from.div_ceil(2) } else { 2 * from };
        ensure!(
            to == wanted,
            INB_ERROR_SHAPE,
            "out has shape {:?}; its {side} must be {wanted}",
            out.shape()
        );
    }
    let filter = |own: Lengths| match direction {
        Direction::Down => {
            own.picking(2.0, 0.5, 1.0).filtered(Filter::Binomial, 0.0, 2.5, Edge::Mirror)
        }
        Direction::Up => {
            let axis =
                own.picking(0.5, 0.5, 1.0).filtered(Filter::Binomial, 0.0, 1.5, Edge::MirrorStart);
            Axis { inverse_width: 2.0, ..axis }
        }
    };
    run(image, out, axes, call, false, || both.map(filter))
}
