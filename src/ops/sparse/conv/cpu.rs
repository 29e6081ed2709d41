//! For each block of output rows and each tap: gather the linked rows, and multiply them at once.

use super::{BackwardWeight, SparseConv};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::precision::{Precision, rounded_to};
use crate::ops::sparse::link_table::LinkTable;
use crate::ops::threads::Tasks;
use crate::tensor::{Element, View};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, LinalgScalar};
use std::ops::Range;

/// Enough that a tap's product repays the packing of its weights, and few enough for the cache.
const BLOCK_ROWS: usize = 1024;

pub trait Scalar: Precision + LinalgScalar + Element {}
impl<T: Precision + LinalgScalar + Element> Scalar for T {}

/// A packed matrix with room for a block's rows.
struct Matrix<T> {
    values: Vec<T>,
    columns: usize,
}

impl<T: Scalar> Matrix<T> {
    fn zeros(rows: usize, columns: usize) -> Result<Self> {
        Ok(Self { values: filled(rows * columns, T::ZERO)?, columns })
    }

    fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    fn rows(&self, rows: Range<usize>) -> ArrayView2<'_, T> {
        let values = &self.values[rows.start * self.columns..rows.end * self.columns];
        ArrayView2::from_shape((rows.len(), self.columns), values).expect("the rows are packed")
    }

    fn first_rows_mut(&mut self, rows: usize) -> ArrayViewMut2<'_, T> {
        let values = &mut self.values[..rows * self.columns];
        ArrayViewMut2::from_shape((rows, self.columns), values).expect("the rows are packed")
    }

    /// Copies some rows of a tensor to the first rows.
    fn gather(&mut self, source: &View<2>, rows: impl Iterator<Item = usize>) {
        for (own, row) in rows.enumerate() {
            let values = self.row_mut(own);
            if source.item_size() == size_of::<T>() && !values.is_empty() {
                source.read_pixels([row, 0], values.len(), values);
            } else {
                values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(k, value)| *value = T::read(source, [row, k]));
            }
        }
    }
}

/// One thread's: a tap's pairs in a block, a row for each on either side, and what they add up to.
struct Scratch<T> {
    pairs: Vec<(usize, usize)>,
    of_inputs: Matrix<T>,
    of_outputs: Matrix<T>,
    sums: Matrix<T>,
}

impl<T: Scalar> Scratch<T> {
    fn new(pairs: usize, [inputs, outputs]: [usize; 2], sums: [usize; 2]) -> Result<Self> {
        Ok(Self {
            pairs: reserved(pairs)?,
            of_inputs: Matrix::zeros(pairs, inputs)?,
            of_outputs: Matrix::zeros(pairs, outputs)?,
            sums: Matrix::zeros(sums[0], sums[1])?,
        })
    }
}

fn block_of(number: usize, rows: usize) -> Range<usize> {
    number * BLOCK_ROWS..rows.min((number + 1) * BLOCK_ROWS)
}

/// On average, where most links are missing.
fn steps_of_link(inputs: usize, outputs: usize) -> usize {
    4 + inputs * outputs / 64
}

/// Replaces `pairs` by the output and input rows that one tap links in a block.
fn list_pairs(pairs: &mut Vec<(usize, usize)>, links: &LinkTable, block: Range<usize>, tap: usize) {
    pairs.clear();
    pairs.extend(block.filter_map(|row| Some((row, links.link(row, tap)?))));
}

fn mirrored_if(is_mirrored: bool, tap: usize, links: &LinkTable) -> usize {
    if is_mirrored { links.taps - 1 - tap } else { tap }
}

/// The weight at the precision of the features, with a row for each tap of the links and output channel.
fn rounded_weight<T: Scalar>(job: &SparseConv) -> Result<Matrix<T>> {
    let weight = job.weight.view::<3>();
    let [outputs, taps, inputs] = weight.shape();
    let mut matrix = Matrix::zeros(taps * outputs, inputs)?;
    for row in 0..if inputs == 0 { 0 } else { taps * outputs } {
        let (tap, output) =
            (mirrored_if(job.options.mirrored, row / outputs, &job.links), row % outputs);
        for (input, value) in matrix.row_mut(row).iter_mut().enumerate() {
            *value = rounded_to(job.features.dtype(), T::read(&weight, [output, tap, input]));
        }
    }
    Ok(matrix)
}

/// A channel's scale and bias, with the batch norm folded in if there is one.
fn affine_of<T: Scalar>(job: &SparseConv, channel: usize) -> (T, T) {
    let read = |view: &View<1>, unless: T| {
        if view.is_present() { T::read(view, [channel]) } else { unless }
    };
    let (scale, bias) = (read(&job.scale, T::ONE), read(&job.bias, T::ZERO));
    if !job.mean.is_present() {
        return (scale, bias);
    }
    let variance: f64 = (read(&job.variance, T::ZERO) + T::rounded(job.epsilon)).into();
    let factor = scale / T::rounded(variance.sqrt());
    (factor, bias - read(&job.mean, T::ZERO) * factor)
}

/// Whether the two columns of the order agree on a row.
fn is_placed(order: &View<2>, row: usize) -> bool {
    let listed_at = |position: usize| {
        position < order.shape()[0] && order.get::<i32>([position, 0]) == row as i32
    };
    !order.is_present() || listed_at(order.get::<i32>([row, 1]) as usize)
}

pub fn convolve<T: Scalar>(job: &SparseConv, out: &View<2>, call: &Call) -> Result<()> {
    let (links, features, [rows, outputs]) = (&job.links, job.features.view::<2>(), out.shape());
    let misplaced = (0..rows).find(|&row| !is_placed(&job.order, row));
    let shown = |row| (row, [0, 1].map(|column| job.order.get::<i32>([row, column])));
    let is_sound = links.check(call)? & call.check_range(job.order_rule(), misplaced.map(shown))?;
    if rows == 0 {
        return Ok(());
    }
    let affine = collected((0..outputs).map(|channel| affine_of::<T>(job, channel)))?;
    let (weight, most) = (rounded_weight::<T>(job)?, rows.min(BLOCK_ROWS));
    let inputs = features.shape()[1];
    let tasks =
        Tasks::new(rows.div_ceil(BLOCK_ROWS), &[most, links.taps, steps_of_link(inputs, outputs)]);
    let mut workers =
        call.workers(tasks, || Scratch::new(most, [inputs, outputs], [most, outputs]))?;

    let convolve_block = |scratch: &mut Scratch<T>, block: Range<usize>| {
        let Scratch { pairs, of_inputs: gathered, of_outputs: products, sums } = scratch;
        sums.values.fill(T::ZERO);
        for tap in 0..links.taps {
            list_pairs(pairs, links, block.clone(), tap);
            if pairs.is_empty() {
                continue;
            }
            gathered.gather(&features, pairs.iter().map(|&(_, link)| link));
            let (a, b) =
                (gathered.rows(0..pairs.len()), weight.rows(tap * outputs..(tap + 1) * outputs));
            general_mat_mul(T::ONE, &a, &b.t(), T::ZERO, &mut products.first_rows_mut(pairs.len()));
            for (pair, &(row, _)) in pairs.iter().enumerate() {
                let terms = sums.row_mut(row - block.start).iter_mut().zip(products.row_mut(pair));
                terms.for_each(|(sum, product)| *sum = *sum + *product);
            }
        }
        for row in block.clone() {
            let is_broken =
                !is_sound && (links.stray_in(row).is_some() || !is_placed(&job.order, row));
            for (channel, sum) in sums.row_mut(row - block.start).iter().enumerate() {
                let (factor, term) = affine[channel];
                let mut value = *sum * factor + term;
                if job.residual.is_present() {
                    value = value + T::read(&job.residual, [row, channel]);
                }
                if job.options.relu && value < T::ZERO {
                    value = T::ZERO;
                }
                if is_broken { T::from(f32::NAN) } else { value }.write(out, [row, channel]);
            }
        }
    };
    workers.run(|scratch, numbers| {
        numbers.for_each(|number| convolve_block(scratch, block_of(number, rows)));
        Ok(())
    })
}

pub fn weight_gradient<T: Scalar>(job: &BackwardWeight, out: &View<3>, call: &Call) -> Result<()> {
    let (links, [outputs, taps, inputs]) = (&job.links, out.shape());
    let is_sound = links.check(call)?;
    if outputs * inputs == 0 {
        return Ok(());
    }
    let tasks = Tasks::new(taps, &[links.rows, steps_of_link(inputs, outputs)]);
    let make =
        || Scratch::<T>::new(links.rows.min(BLOCK_ROWS), [inputs, outputs], [outputs, inputs]);
    call.workers(tasks, make)?.run(|scratch, taps| {
        let Scratch { pairs, of_inputs: features, of_outputs: gradients, sums } = scratch;
        for tap in taps {
            let is_broken = !is_sound && (0..links.rows).any(|row| links.is_stray(row, tap));
            sums.values.fill(if is_broken { T::from(f32::NAN) } else { T::ZERO });
            for number in 0..links.rows.div_ceil(BLOCK_ROWS) {
                call.check_stop()?;
                list_pairs(pairs, links, block_of(number, links.rows), tap);
                if pairs.is_empty() {
                    continue;
                }
                gradients.gather(&job.grad_out.view(), pairs.iter().map(|&(row, _)| row));
                features.gather(&job.features.view(), pairs.iter().map(|&(_, link)| link));
                let (a, b) = (gradients.rows(0..pairs.len()), features.rows(0..pairs.len()));
                general_mat_mul(T::ONE, &a.t(), &b, T::ONE, &mut sums.first_rows_mut(outputs));
            }
            for output in 0..outputs {
                let first = [output, mirrored_if(job.is_mirrored, tap, links), 0];
                out.write_pixels(first, inputs, sums.row_mut(output));
            }
        }
        Ok(())
    })
}
