//! Deformable convolution on the CPU: the columns of a block of places, and a product for each group.

use super::{Backward, DeformConv, Gradients};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled};
use crate::ops::precision::{Precision, rounded_to};
use crate::ops::sampling::bilinear::Bilinear;
use crate::ops::sampling::levels::Level;
use crate::ops::sampling::limits::product;
use crate::ops::sampling::pixels::{Pixels, add_weighted, dot, ungrouped};
use crate::ops::threads::Tasks;
use crate::tensor::{Dtype, View};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Array3, LinalgScalar, s};
use std::ops::Range;

/// Enough that a product repays the packing of the weight, and few enough for the cache.
const BLOCK_PLACES: usize = 256;

pub trait Scalar: Precision + LinalgScalar {}
impl<T: Precision + LinalgScalar> Scalar for T {}

/// By place or output channel, group, and then tap and input channel.
fn zeros<R: Scalar>(shape: [usize; 3]) -> Result<Array3<R>> {
    Ok(Array3::from_shape_vec(shape, filled(product(&shape), R::ZERO)?).expect("the sizes agree"))
}

/// One tap of a place, for one offset group.
struct Sample<R> {
    /// In the mask.
    index: [usize; 4],
    at: Bilinear<R>,
    mask: R,
    corners: [Option<(usize, usize)>; 4],
}

/// A segment's channels in a pixel, and its columns in a block.
type Segment = (Range<usize>, Range<usize>);

impl DeformConv {
    /// The groups, and the columns of each.
    fn depth(&self) -> [usize; 2] {
        [self.channels.groups as usize, self.deformation.taps() * self.weight.shape()[1]]
    }

    /// The blocks of an image.
    fn tasks(&self) -> Tasks {
        let ([groups, depth], outputs) = (self.depth(), self.channels.outputs as usize);
        Tasks::new(self.blocks(), &[BLOCK_PLACES, groups, depth, 2 + outputs / 32])
    }

    fn blocks(&self) -> usize {
        self.deformation.places().div_ceil(BLOCK_PLACES)
    }

    fn places_of(&self, block: usize) -> Range<usize> {
        block * BLOCK_PLACES..self.deformation.places().min((block + 1) * BLOCK_PLACES)
    }

    fn block<R: Scalar>(&self, length: usize) -> Result<Array3<R>> {
        let images = self.deformation.offsets.shape()[0];
        zeros([
            (self.deformation.places() * images.min(1)).min(BLOCK_PLACES),
            self.depth()[0],
            length,
        ])
    }

    fn in_weight(&self, (group, output, column): (usize, usize, usize)) -> [usize; 4] {
        let [_, inputs, _, across] = self.weight.shape();
        let tap = column / inputs;
        [
            group * self.channels.outputs as usize + output,
            column % inputs,
            tap / across,
            tap % across,
        ]
    }

    /// By group, output channel and column.
    fn rounded_weight<R: Scalar>(&self) -> Result<Array3<R>> {
        let [groups, depth] = self.depth();
        let mut weight = zeros([groups, self.channels.outputs as usize, depth])?;
        for (index, value) in weight.indexed_iter_mut() {
            *value = rounded_to(self.input.dtype(), R::read(&self.weight, self.in_weight(index)));
        }
        Ok(weight)
    }

    #[inline(always)]
    fn sample<R: Precision>(&self, index @ [image, channel, y, x]: [usize; 4]) -> Sample<R> {
        let (own, [height, width]) = (&self.deformation, self.deformation.sides());
        let (tap, across) = (channel % own.taps(), own.kernel[1] as usize);
        let position = |axis: usize, place: usize, step: usize| {
            let whole = place * own.stride[axis] as usize + step * own.dilation[axis] as usize;
            R::rounded(whole as f64 - f64::from(own.padding[axis]))
                + R::read(&own.offsets, [image, 2 * channel + axis, y, x])
        };
        let (down, across) = (position(0, y, tap / across), position(1, x, tap % across));
        let mut at =
            Bilinear::new(across, down, Level { start: 0, height, width }, own.has_open_border);
        if !own.has_open_border && (across.is_nan() || down.is_nan()) {
            (at.across, at.down) = (f32::NAN.into(), f32::NAN.into());
        }
        let mask = if own.mask.is_present() { R::read(&own.mask, index) } else { R::ONE };
        Sample {
            index,
            at,
            mask,
            corners: at.pixels.map(|it| it.map(|it| (it / width, it % width))),
        }
    }

    /// The samples of a block, each with its segments.
    #[inline(always)]
    fn samples<R: Precision>(
        &self,
        image: usize,
        block: Range<usize>,
    ) -> impl Iterator<Item = (Sample<R>, impl Iterator<Item = Segment> + Clone)> {
        let ([_, steps, _, across], taps) =
            (self.deformation.offsets.shape(), self.deformation.taps());
        let (channels, inputs) = (self.input.shape()[1] as usize, self.weight.shape()[1]);
        let (segment, of_group) = (self.channels.segment as usize, channels / (steps / 2 / taps));
        let pairs =
            block.enumerate().flat_map(move |it| (0..steps / 2).map(move |channel| (it, channel)));
        pairs.map(move |((row, place), channel)| {
            let firsts = (channel / taps * of_group..).step_by(segment).take(of_group / segment);
            let segments = firsts.map(move |first| {
                let column = (row * channels + first / inputs * inputs) * taps
                    + channel % taps * inputs
                    + first % inputs;
                (first..first + segment, column..column + segment)
            });
            (self.sample([image, channel, place / across, place % across]), segments)
        })
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn fill_columns<R: Scalar>(
    job: &DeformConv,
    input: &Pixels<R>,
    image: usize,
    block: Range<usize>,
    columns: &mut Array3<R>,
) {
    let (columns, dtype) = (columns.as_slice_mut().expect("it is packed"), job.input.dtype());
    for (sample, segments) in job.samples::<R>(image, block) {
        let weights = sample.at.shares().map(|share| sample.mask * share);
        for (channels, own) in segments {
            let own = &mut columns[own];
            own.fill(R::ZERO);
            for (corner, weight) in sample.corners.into_iter().zip(weights) {
                match corner {
                    Some((y, x)) => add_weighted(own, weight, &input.at(y, x)[channels.clone()]),
                    None if weight.is_finite() => {}
                    None => own.fill(f32::NAN.into()),
                }
            }
            round_all(dtype, own);
        }
    }
}

fn round_all<R: Precision>(dtype: Dtype, values: &mut [R]) {
    if dtype.size() == 2 {
        values.iter_mut().for_each(|value| *value = rounded_to(dtype, *value));
    }
}

fn whole_image<R: Precision>(job: &DeformConv, pixels: &mut Pixels<R>, image: usize) {
    pixels.turn_to(image);
    pixels.prepare(0..job.deformation.height as usize);
}

pub fn convolve<R: Scalar>(job: &DeformConv, out: View<4>, call: &Call) -> Result<()> {
    let ([images, _, _, across], [groups, depth]) = (out.shape(), job.depth());
    let (weight, outputs) = (job.rounded_weight::<R>()?, job.channels.outputs as usize);
    let mut input = Pixels::to_read(ungrouped(job.input.view()))?;
    let mut workers = call.workers(job.tasks(), || {
        let sums: Array2<R> = job.block(outputs)?.slice_move(s![.., 0, ..]);
        Ok((job.block(depth)?, sums))
    })?;
    for image in 0..images {
        whole_image(job, &mut input, image);
        workers.run(|(columns, sums), blocks| {
            for block in blocks.map(|number| job.places_of(number)) {
                fill_columns(job, &input, image, block.clone(), columns);
                for group in 0..groups {
                    let (a, b) = (
                        columns.slice(s![..block.len(), group, ..]),
                        weight.slice(s![group, .., ..]),
                    );
                    let mut sums = sums.slice_mut(s![..block.len(), ..]);
                    general_mat_mul(R::ONE, &a, &b.t(), R::ZERO, &mut sums);
                    for (channel, sums) in (group * outputs..).zip(sums.columns()) {
                        let bias = if job.bias.is_present() {
                            R::read(&job.bias, [channel])
                        } else {
                            R::ZERO
                        };
                        for (place, &sum) in block.clone().zip(sums) {
                            (sum + bias)
                                .write(&out, [image, channel, place / across, place % across]);
                        }
                    }
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Takes the gradient of a block's columns to the input, the offsets and the mask.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn spread_columns<R: Scalar>(
    job: &DeformConv,
    out: &Gradients,
    (input, grad_input): (&Pixels<R>, &mut Option<Pixels<R>>),
    image: usize,
    block: Range<usize>,
    columns: &[R],
) {
    for (Sample { index, at, mask, corners }, segments) in job.samples::<R>(image, block) {
        let mut products = [R::ZERO; 4];
        for (channels, own) in segments {
            let gradient = &columns[own];
            for ((corner, share), product) in
                corners.into_iter().zip(at.shares()).zip(&mut products)
            {
                let Some((y, x)) = corner else {
                    // Zeros times a gradient that is not finite.
                    *product = gradient.iter().fold(*product, |sum, &term| sum + term * R::ZERO);
                    continue;
                };
                if out.are_of_samples() {
                    *product = *product + dot(&input.at(y, x)[channels.clone()], gradient);
                }
                if let Some(sums) = grad_input {
                    add_weighted(&mut sums.at_mut(y, x)[channels.clone()], mask * share, gradient);
                }
            }
        }
        let ([value, across, down], [_, channel, y, x]) = (at.value_and_slopes(products), index);
        if out.mask.is_present() {
            value.write(&out.mask, index);
        }
        if out.offsets.is_present() {
            (mask * down).write(&out.offsets, [image, 2 * channel, y, x]);
            (mask * across).write(&out.offsets, [image, 2 * channel + 1, y, x]);
        }
    }
}

/// The gradients of one block's products, which depend on no other block.
struct BlockGradients<R> {
    places: Range<usize>,
    of_out: Array3<R>,
    of_columns: Array3<R>,
    of_weight: Array3<R>,
}

impl<R: Scalar> BlockGradients<R> {
    fn new(job: &DeformConv, out: &Gradients) -> Result<Self> {
        let ([groups, depth], outputs) = (job.depth(), job.channels.outputs as usize);
        let of_weight = zeros([if out.weight.is_present() { groups } else { 0 }, outputs, depth])?;
        Ok(Self {
            places: 0..0,
            of_out: job.block(outputs)?,
            of_columns: job.block(depth)?,
            of_weight,
        })
    }

    fn find(
        &mut self,
        Backward { job, grad_out }: &Backward,
        out: &Gradients,
        weight: &Array3<R>,
        input: &Pixels<R>,
        image: usize,
    ) {
        let Self { places, of_out, of_columns: columns, of_weight } = self;
        let ([_, channels, _, across], outputs) = (grad_out.shape(), job.channels.outputs as usize);
        for channel in 0..channels {
            for (row, place) in places.clone().enumerate() {
                of_out[[row, channel / outputs, channel % outputs]] =
                    R::read(grad_out, [image, channel, place / across, place % across]);
            }
        }
        let of_group = |group: usize| s![..places.len(), group, ..];
        if out.weight.is_present() {
            fill_columns(job, input, image, places.clone(), columns);
            for (group, mut sums) in of_weight.outer_iter_mut().enumerate() {
                let (a, b) = (of_out.slice(of_group(group)), columns.slice(of_group(group)));
                general_mat_mul(R::ONE, &a.t(), &b, R::ZERO, &mut sums);
            }
        }
        if out.need_grad_columns() {
            for (group, b) in weight.outer_iter().enumerate() {
                let a = of_out.slice(of_group(group));
                general_mat_mul(R::ONE, &a, &b, R::ZERO, &mut columns.slice_mut(of_group(group)));
            }
            round_all(job.input.dtype(), columns.as_slice_mut().expect("it is packed"));
        }
    }
}

/// Each thread multiplies one block, and then the caller adds those blocks' terms in order.
pub fn gradients<R: Scalar>(backward: &Backward, out: &Gradients, call: &Call) -> Result<()> {
    let Backward { job, grad_out } = backward;
    let ([images, channels, ..], [groups, depth]) = (grad_out.shape(), job.depth());
    let (weight, outputs) = (job.rounded_weight::<R>()?, job.channels.outputs as usize);
    let mut input = Pixels::to_read(ungrouped(job.input.view()))?;
    let grad_input = out.input.is_present().then(|| Pixels::to_write(ungrouped(out.input)));
    let (mut grad_input, mut of_weight) =
        (grad_input.transpose()?, zeros::<R>([groups, outputs, depth])?);
    let mut of_bias = collected((0..channels).map(|_| 0.0))?;
    let mut parts = call.scratch_for(job.tasks(), || BlockGradients::<R>::new(job, out))?;
    let has_work = job.deformation.places() != 0 || out.input.is_present();
    for image in 0..if has_work { images } else { 0 } {
        whole_image(job, &mut input, image);
        grad_input.iter_mut().for_each(|sums| whole_image(job, sums, image));
        for first in (0..job.blocks()).step_by(parts.len()) {
            call.check_stop()?;
            let count = parts.len().min(job.blocks() - first);
            let parts = &mut parts[..count];
            parts
                .iter_mut()
                .zip(first..)
                .for_each(|(part, block)| part.places = job.places_of(block));
            call.in_parallel(parts, |part| {
                part.find(backward, out, &weight, &input, image);
                Ok(())
            })?;
            for part in parts {
                for row in part.of_out.outer_iter().take(part.places.len()) {
                    of_bias.iter_mut().zip(row).for_each(|(sum, &term)| *sum += term.into());
                }
                if out.weight.is_present() {
                    of_weight.zip_mut_with(&part.of_weight, |sum, &term| *sum = *sum + term);
                }
                if out.need_grad_columns() {
                    let (maps, columns) = ((&input, &mut grad_input), part.of_columns.as_slice());
                    let columns = columns.expect("it is packed");
                    spread_columns(job, out, maps, image, part.places.clone(), columns);
                }
            }
        }
        grad_input.iter().for_each(|sums| sums.store(R::ZERO));
    }
    for (index, sum) in of_weight.indexed_iter().filter(|_| out.weight.is_present()) {
        sum.write(&out.weight, job.in_weight(index));
    }
    for (channel, sum) in of_bias.into_iter().enumerate().filter(|_| out.bias.is_present()) {
        out.bias.set_f64([channel], sum);
    }
    Ok(())
}
