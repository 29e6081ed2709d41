//! Segment reductions and their gradients on the CPU, a strip of channels at a time.

use super::{Reduction, SegmentBackward, SegmentReduce, Upstream, rules};
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::ops::heap::{collected, filled};
use crate::ops::points::segments::Reduce;
use crate::ops::points::segments::cpu::{NO_ROW, Strip, read_run, write_run};
use crate::ops::precision::Precision;
use crate::ops::threads::Tasks;
use crate::tensor::{Dtype, Element, Tensor, View};
use std::hint::select_unpredictable;
use std::ops::Range;

/// Runs `$body` with `$first` and the constant `$W` set to strips that cover the channels.
macro_rules! for_each_strip {
    ($channels:expr, |$first:ident, $W:ident| $body:expr) => {{
        let mut $first = 0;
        for_each_strip!(@ $channels, $first, $W, $body, 32, 4, 1);
    }};
    (@ $channels:expr, $first:ident, $W:ident, $body:expr, $($width:literal),*) => {$(
        while $channels - $first >= $width {
            const $W: usize = $width;
            $body;
            $first += $W;
        }
    )*};
}

/// Returns `None` for offsets that are out of range, if the caller takes that as a warning.
fn read_starts(
    offsets: &Tensor,
    positions: usize,
    rule: RangeRule,
    call: &Call,
) -> Result<Option<Vec<u32>>> {
    let (offsets, mut least) = (offsets.view::<1>(), 0);
    let stray = offsets.integers().find(|&(_, offset)| {
        !(std::mem::replace(&mut least, offset)..=positions as i64).contains(&offset)
    });
    let starts = offsets.integers().map(|(_, offset)| offset as u32);
    call.check_range(rule, stray)?.then(|| collected(starts)).transpose()
}

fn fill_with_nan(reals: &View<2>, winners: &View<2>) {
    let [rows, channels] = reals.shape();
    for at in (0..rows * channels).map(|i| [i / channels, i % channels]) {
        reals.set_f64(at, f64::NAN);
        winners.set_integer(at, -1);
    }
}

pub(super) fn reduce_segments(
    job: &SegmentReduce,
    reduction: &Reduction,
    call: &Call,
) -> Result<()> {
    let Some(starts) =
        read_starts(&job.offsets, job.positions, rules::offsets(job.operator), call)?
    else {
        fill_with_nan(&reduction.reduced, &reduction.winners);
        return Ok(());
    };
    let rows = job.members.as_ref().map(Tensor::view::<1>).map(|members| {
        let is_row = |row: i64| (0..job.rows as i64).contains(&row);
        let as_row = |(_, row): (usize, i64)| if is_row(row) { row as u32 } else { NO_ROW };
        let rows = collected(members.integers().map(as_row))?;
        let mut covered = starts[0] as usize..starts[job.segments] as usize;
        let stray = covered.find(|&i| rows[i] == NO_ROW).map(|i| (i, members.get_integer([i])));
        call.check_range(rules::members(job.operator), stray).map(|_| rows)
    });
    reduce(reduction, &starts, rows.transpose()?.as_deref(), call)
}

/// Without `rows`, position i is row i.
pub(in crate::ops::points) fn reduce(
    reduction: &Reduction,
    starts: &[u32],
    rows: Option<&[u32]>,
    call: &Call,
) -> Result<()> {
    match (reduction.dtype == Dtype::F64, reduction.winners.is_present()) {
        (false, false) => reduce_as::<f32, false>(reduction, starts, rows, call),
        (false, true) => reduce_as::<f32, true>(reduction, starts, rows, call),
        (true, false) => reduce_as::<f64, false>(reduction, starts, rows, call),
        (true, true) => reduce_as::<f64, true>(reduction, starts, rows, call),
    }
}

fn reduce_as<T: Precision + Element, const TRACKS: bool>(
    &Reduction { ref values, ref reduced, ref winners, dtype, reduce }: &Reduction,
    starts: &[u32],
    rows: Option<&[u32]>,
    call: &Call,
) -> Result<()> {
    /// One strip of this many rows repays a look for a stop.
    const LONG_SEGMENT: usize = 1024;
    let row_at = |position: usize| rows.map_or(position as u32, |rows| rows[position]);
    let segments = starts.len() - 1;
    let length = (starts[segments] - starts[0]) as usize / segments.max(1);
    let reduce_segment = |segment: usize| {
        let positions = starts[segment] as usize..starts[segment + 1] as usize;
        for_each_strip!(values.shape()[1], |channel, W| {
            if positions.len() >= LONG_SEGMENT {
                call.check_stop()?;
            }
            let strip = Strip::<_, W, TRACKS> { reduce, values, dtype, channel, row_at };
            let result = strip.reduce::<T>(positions.clone());
            write_run(reduced, dtype, [segment, channel], result.reals);
            let rows = result.winners.map(u32::cast_signed);
            if TRACKS && !winners.set_run([segment, channel], rows) {
                (0..W).for_each(|c| winners.set_integer([segment, channel + c], rows[c].into()));
            }
        });
        Ok(())
    };
    let tasks = Tasks::new(segments, &[length + 1, 4 + values.shape()[1] / 2]);
    call.share(tasks, |mut range| range.try_for_each(reduce_segment))
}

fn spans(starts: &[u32]) -> impl Iterator<Item = Range<usize>> {
    starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

pub fn spread_by_map(
    upstream: &Upstream,
    segment_of: View<1>,
    sizes: View<1>,
    out: &View<2>,
    call: &Call,
) -> Result<()> {
    if upstream.channels == 0 {
        return Ok(());
    }
    let is_stray = |segment: i64| !(-1..upstream.segments as i64).contains(&segment);
    let as_segment =
        |(_, segment): (usize, i64)| if is_stray(segment) { STRAY } else { segment as u32 };
    let segments = collected(segment_of.integers().map(as_segment))?;
    let stray = segments.iter().position(|&segment| segment == STRAY);
    call.check_range(rules::POINT_TO_VOXEL, stray.map(|row| (row, segment_of.get_integer([row]))))?;
    let spread = Spread { upstream, segments, size_of: |segment| sizes.key(segment) };
    spread.run(rules::POINT_TO_VOXEL.operator, out, call)
}

pub(super) fn spread_by_offsets(job: &SegmentBackward, out: &View<2>, call: &Call) -> Result<()> {
    let operator = SegmentBackward::OPERATOR;
    let Some(starts) = read_starts(&job.offsets, job.rows, rules::offsets(operator), call)? else {
        fill_with_nan(out, &View::absent());
        return Ok(());
    };
    let mut segments = filled(job.rows, NO_SEGMENT)?;
    spans(&starts).zip(0..).for_each(|(rows, segment)| segments[rows].fill(segment));
    let size_of = |segment: usize| i64::from(starts[segment + 1] - starts[segment]);
    Spread { upstream: &job.upstream, segments, size_of }.run(operator, out, call)
}

// In place of a row's segment: it has none, or one that is out of range.
const NO_SEGMENT: u32 = u32::MAX;
const STRAY: u32 = NO_SEGMENT - 1;

/// Gives each row its share of its segment's gradient.
struct Spread<'a, Sizes> {
    upstream: &'a Upstream,
    /// For each row.
    segments: Vec<u32>,
    size_of: Sizes,
}

impl<Sizes: Fn(usize) -> i64 + Sync> Spread<'_, Sizes> {
    fn run(&self, operator: &'static str, out: &View<2>, call: &Call) -> Result<()> {
        let rule = rules::source(operator, self.upstream.reduce);
        let in_range = call.check_range(rule, self.stray_source()?)?;
        match self.upstream.gradient.dtype() {
            _ if self.upstream.channels == 0 => Ok(()),
            Dtype::F64 => self.write::<f64>(out, in_range, call),
            _ => self.write::<f32>(out, in_range, call),
        }
    }

    fn may_win(&self, winner: i64, segment: usize) -> bool {
        let own = usize::try_from(winner).ok().and_then(|row| self.segments.get(row));
        winner == -1 || own == Some(&(segment as u32))
    }

    /// The first segment with rows whose size, or one of whose winners, is out of range.
    fn stray_source(&self) -> Result<Option<(usize, i64)>> {
        let &Upstream { ref winners, reduce, segments, channels, .. } = self.upstream;
        if reduce == Reduce::Sum {
            return Ok(None);
        }
        let mut has_rows = filled(segments, false)?;
        for &segment in self.segments.iter().filter(|&&segment| segment < STRAY) {
            has_rows[segment as usize] = true;
        }
        let winners = View::<2>::optional(winners.as_ref());
        Ok((0..segments).filter(|&segment| has_rows[segment]).find_map(|segment| {
            let stray = if reduce.selects() {
                let mut own = (0..channels).map(|channel| winners.get_integer([segment, channel]));
                own.find(|&winner| !self.may_win(winner, segment))
            } else {
                Some((self.size_of)(segment)).filter(|&size| size <= 0)
            };
            Some((segment, stray?))
        }))
    }

    fn write<T: Precision + Element>(
        &self,
        out: &View<2>,
        in_range: bool,
        call: &Call,
    ) -> Result<()> {
        let &Upstream { ref gradient, ref winners, reduce, channels, .. } = self.upstream;
        let (dtype, gradient) = (gradient.dtype(), gradient.view::<2>());
        let (winners, nan) = (View::<2>::optional(winners.as_ref()), T::from(f32::NAN));
        call.for_each(Tasks::new(self.segments.len(), &[4 + channels / 2]), |row| {
            let segment = self.segments[row];
            for_each_strip!(channels, |channel, W| {
                let at = [segment as usize, channel];
                let read = || -> [T; W] { read_run(&gradient, dtype, at) };
                let reals = match (segment, reduce) {
                    (NO_SEGMENT, _) => [T::ZERO; W],
                    (STRAY, _) => [nan; W],
                    (_, Reduce::Sum) => read(),
                    (_, Reduce::Mean) => match (self.size_of)(at[0]) {
                        ..=0 => [nan; W],
                        size => read().map(|real| real / T::of_index(size as usize)),
                    },
                    (_, Reduce::Max | Reduce::Min) => {
                        let mut reals = read();
                        for (real, winner) in reals.iter_mut().zip(winners_at::<W>(&winners, at)) {
                            *real = select_unpredictable(winner == row as i32, *real, T::ZERO);
                        }
                        for (c, real) in reals.iter_mut().enumerate().filter(|_| !in_range) {
                            if !self.may_win(winners.get_integer([at[0], channel + c]), at[0]) {
                                *real = nan;
                            }
                        }
                        reals
                    }
                };
                write_run(out, dtype, [row, channel], reals);
            });
        })
    }
}

#[inline(always)]
fn winners_at<const W: usize>(winners: &View<2>, at: [usize; 2]) -> [i32; W] {
    let one = |c| winners.get_integer([at[0], at[1] + c]).try_into().unwrap_or(-1);
    winners.get_run(at).unwrap_or_else(|| std::array::from_fn(one))
}
