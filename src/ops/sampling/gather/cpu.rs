//! Weighted sums and their gradient on the CPU, a channel at a time and in the kernels' order.

use super::{Backward, Terms};
use crate::cuda::kernels::sampling::spread_samples::{RUN_SAMPLES, RUNS_OF_PARTIAL_SUM};
use crate::cuda::kernels::sampling::weighted_gather::TERM_LANES;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{filled, reserved};
use crate::ops::precision::{Precision, summed_by_lanes};
use crate::ops::threads::Tasks;
use crate::tensor::View;

#[derive(Clone, Copy)]
struct Term<R> {
    row: u32,
    source: u32,
    weight: R,
}

impl Terms {
    fn indices_of(&self, item: usize) -> impl Iterator<Item = (usize, usize, i64)> {
        let [_, rows, each] = self.indices.shape();
        (0..rows * each).map(move |i| {
            (i / each, i % each, self.indices.get_integer([item, i / each, i % each]))
        })
    }

    fn check(&self, sources: usize, call: &Call) -> Result<()> {
        let [items, rows, each] = self.indices.shape();
        let all = (0..if rows * each == 0 { 0 } else { items }).flat_map(|it| self.indices_of(it));
        let mut numbered = all.map(|(.., index)| index).enumerate();
        let stray = numbered.find(|(_, index)| !(-1..sources as i64).contains(index));
        call.check_range(self.rule, stray).map(drop)
    }

    /// In order. A stray one takes the first point, with a weight of NaN.
    fn list<R: Precision>(&self, item: usize, sources: usize, terms: &mut Vec<Term<R>>) {
        terms.clear();
        for (row, k, index) in self.indices_of(item).filter(|&(.., index)| index != -1) {
            let (source, weight) = match (0..sources as i64).contains(&index) {
                false => (0, f32::NAN.into()),
                true if self.weights.is_present() => {
                    (index, R::read(&self.weights, [item, row, k]))
                }
                true => (index, R::ONE),
            };
            terms.push(Term { row: row as u32, source: source as u32, weight });
        }
    }

    fn room<R>(&self) -> Result<Vec<Term<R>>> {
        let [items, rows, each] = self.indices.shape();
        reserved(items.min(1) * rows * each)
    }
}

fn read_channel<R: Precision>(view: &View<3>, item: usize, channel: usize, values: &mut [R]) {
    (0..view.shape()[2]).for_each(|i| values[i] = R::read(view, [item, channel, i]));
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn gather<R: Precision>(
    job: &Terms,
    features: View<3>,
    out: View<3>,
    call: &Call,
) -> Result<()> {
    let ([items, channels, rows], sources) = (out.shape(), features.shape()[2]);
    job.check(sources, call)?;
    let tasks = Tasks::new(channels, &[rows, job.indices.shape()[2], 3]);
    let mut terms = job.room::<R>()?;
    for item in 0..if channels * rows == 0 { 0 } else { items } {
        job.list(item, sources, &mut terms);
        call.for_each(tasks, |channel| {
            let (values, mut rest) =
                (features.at::<2, 1>([item, channel]), terms.iter().peekable());
            for row in 0..rows {
                let mut sum = None;
                while let Some(term) = rest.next_if(|term| term.row as usize == row) {
                    let value = if sources == 0 {
                        R::ZERO
                    } else {
                        R::read(&values, [term.source as usize])
                    };
                    sum = Some(term.weight.mul_add(value, sum.unwrap_or(-R::ZERO)));
                }
                sum.unwrap_or(R::ZERO).write(&out, [item, channel, row]);
            }
        })?;
    }
    Ok(())
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn weigh<R: Precision>(job: &Terms, views: [View<3>; 3], call: &Call) -> Result<()> {
    let [features, grad_out, grad_weights] = views;
    let ([items, channels, sources], [_, rows, each]) = (features.shape(), job.indices.shape());
    job.check(sources, call)?;
    call.for_each(Tasks::new(items * rows * each.min(1), &[each, channels, 4]), |task| {
        let (item, row) = (task / rows, task % rows);
        for k in 0..each {
            let index = job.indices.get_integer([item, row, k]);
            let is_point = (0..sources as i64).contains(&index);
            let mut sums =
                [if is_point || index == -1 { R::ZERO } else { f32::NAN.into() }; TERM_LANES];
            for channel in 0..if is_point { channels } else { 0 } {
                let (value, sum) = (
                    R::read(&features, [item, channel, index as usize]),
                    &mut sums[channel % TERM_LANES],
                );
                *sum = value.mul_add(R::read(&grad_out, [item, channel, row]), *sum);
            }
            summed_by_lanes(sums).write(&grad_weights, [item, row, k]);
        }
    })
}

/// As `kernels/sampling/spread_samples.cu` adds one list.
#[inline(always)]
fn sum_of_list<R: Precision>(list: &[Term<R>], gradient: &[R]) -> R {
    let chain = |terms: &[Term<R>]| {
        terms.iter().fold(R::ZERO, |sum, it| it.weight.mul_add(gradient[it.row as usize], sum))
    };
    let (runs, loose) = list.split_at(list.len() / RUN_SAMPLES * RUN_SAMPLES);
    runs.chunks(RUN_SAMPLES * RUNS_OF_PARTIAL_SUM).fold(chain(loose), |sum, runs| {
        sum + runs.chunks(RUN_SAMPLES).fold(R::ZERO, |partial, run| partial + chain(run))
    })
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn spread<R: Precision>(job: &Backward, out: View<3>, call: &Call) -> Result<()> {
    let ([items, channels, sources], grad_out) = (out.shape(), job.grad_out.view::<3>());
    job.terms.check(sources, call)?;
    if items * channels * sources == 0 {
        return Ok(());
    }
    let (mut terms, mut sorted) = (job.terms.room::<R>()?, job.terms.room::<R>()?);
    let (mut ends, rows) = (filled(sources + 1, 0)?, grad_out.shape()[2]);
    let tasks = Tasks::new(channels, &[sources + terms.capacity(), 3]);
    let mut workers = call.workers(tasks, || filled(rows, R::ZERO))?;
    for item in 0..items {
        job.terms.list(item, sources, &mut terms);
        // A counting sort, after which each entry is the end of its point's list.
        ends.fill(0);
        terms.iter().for_each(|term| ends[term.source as usize + 1] += 1);
        (0..sources).for_each(|point| ends[point + 1] += ends[point]);
        sorted.clone_from(&terms);
        for &term in &terms {
            sorted[ends[term.source as usize]] = term;
            ends[term.source as usize] += 1;
        }
        workers.run(|gradient, channels| {
            for channel in channels {
                read_channel(&grad_out, item, channel, gradient);
                let mut begin = 0;
                for (point, &end) in ends[..sources].iter().enumerate() {
                    sum_of_list(&sorted[begin..end], gradient).write(&out, [item, channel, point]);
                    begin = end;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}
