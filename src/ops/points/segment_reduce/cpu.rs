//! Segment reductions and their gradients on the CPU, a strip of channels at a time.

use super::{Reduction, SegmentBackward, SegmentReduce, Upstream};
use crate::error::Result;
use crate::ops::heap::collected;
use crate::ops::points::segments::Reduce;
use crate::ops::points::segments::cpu::{NO_ROW, Strip, read_run, write_run};
use crate::ops::precision::Precision;
use crate::ops::{Call, INB_WARN_OUT_OF_RANGE};
use crate::tensor::{Dtype, Element, Tensor, View};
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

/// Offsets clamped to the positions, or all zero if they then fall anywhere.
fn read_starts(offsets: &Tensor, positions: usize, call: &Call) -> Result<Vec<u32>> {
    let offsets = offsets.view::<1>();
    let mut starts = collected((0..offsets.shape()[0]).map(|segment| {
        let offset = offsets.get_integer([segment]);
        call.warn_if(!(0..=positions as i64).contains(&offset), INB_WARN_OUT_OF_RANGE);
        offset.clamp(0, positions as i64) as u32
    }))?;
    if !starts.is_sorted() {
        call.warn_if(true, INB_WARN_OUT_OF_RANGE);
        starts.fill(0);
    }
    Ok(starts)
}

pub(super) fn reduce_segments(
    job: &SegmentReduce,
    reduction: &Reduction,
    call: &Call,
) -> Result<()> {
    let starts = read_starts(&job.offsets, job.positions, call)?;
    let members = job.members.as_ref().map(Tensor::view::<1>).map(|members| {
        collected((0..job.positions).map(|position| {
            let row = members.get_integer([position]);
            let inside = (0..job.rows as i64).contains(&row);
            call.warn_if(!inside, INB_WARN_OUT_OF_RANGE);
            if inside { row as u32 } else { NO_ROW }
        }))
    });
    reduce(reduction, &starts, members.transpose()?.as_deref());
    Ok(())
}

/// Without `rows`, position i is row i.
pub(in crate::ops::points) fn reduce(reduction: &Reduction, starts: &[u32], rows: Option<&[u32]>) {
    match (reduction.dtype == Dtype::F64, reduction.winners.is_present()) {
        (false, false) => reduce_as::<f32, false>(reduction, starts, rows),
        (false, true) => reduce_as::<f32, true>(reduction, starts, rows),
        (true, false) => reduce_as::<f64, false>(reduction, starts, rows),
        (true, true) => reduce_as::<f64, true>(reduction, starts, rows),
    }
}

fn reduce_as<T: Precision + Element, const TRACKS: bool>(
    &Reduction { ref values, ref reduced, ref winners, dtype, reduce }: &Reduction,
    starts: &[u32],
    rows: Option<&[u32]>,
) {
    let row_at = |position: usize| rows.map_or(position as u32, |rows| rows[position]);
    for (segment, positions) in spans(starts).enumerate() {
        for_each_strip!(values.shape()[1], |channel, W| {
            let strip = Strip::<_, W, TRACKS> { reduce, values, dtype, channel, row_at };
            let result = strip.reduce::<T>(positions.clone());
            write_run(reduced, dtype, [segment, channel], result.reals);
            let rows = result.winners.map(u32::cast_signed);
            if TRACKS && !winners.set_run([segment, channel], rows) {
                (0..W).for_each(|c| winners.set_integer([segment, channel + c], rows[c].into()));
            }
        });
    }
}

fn spans(starts: &[u32]) -> impl Iterator<Item = Range<usize>> {
    starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

/// A row's segment, and that segment's size.
type Source = Option<(usize, i64)>;

pub(super) fn spread_by_map(
    upstream: &Upstream,
    segment_of: View<1>,
    sizes: View<1>,
    out: &View<2>,
    call: &Call,
) {
    let sources = (0..out.shape()[0]).map(|row| {
        let segment = segment_of.get_integer([row]);
        let inside = (0..upstream.segments as i64).contains(&segment);
        call.warn_if(!inside && segment != -1, INB_WARN_OUT_OF_RANGE);
        inside.then(|| (segment as usize, sizes.key(segment as usize)))
    });
    spread(upstream, sources, out);
}

pub(super) fn spread_by_offsets(job: &SegmentBackward, out: &View<2>, call: &Call) -> Result<()> {
    let starts = read_starts(&job.offsets, job.rows, call)?;
    let of_segments = spans(&starts).enumerate().flat_map(|(segment, rows)| {
        std::iter::repeat_n(Some((segment, rows.len() as i64)), rows.len())
    });
    let before = std::iter::repeat_n(None, starts[0] as usize);
    let sources = before.chain(of_segments).chain(std::iter::repeat(None));
    spread(&job.upstream, sources.take(job.rows), out);
    Ok(())
}

fn spread(upstream: &Upstream, sources: impl Iterator<Item = Source>, out: &View<2>) {
    match upstream.gradient.dtype() {
        _ if upstream.channels == 0 => {}
        Dtype::F64 => spread_as(upstream, sources, out, |size| size as f64),
        _ => spread_as(upstream, sources, out, |size| size as f32),
    }
}

fn spread_as<T: Precision + Element>(
    upstream: &Upstream,
    sources: impl Iterator<Item = Source>,
    out: &View<2>,
    to_real: impl Fn(i64) -> T,
) {
    let (gradient, dtype) = (upstream.gradient.view::<2>(), upstream.gradient.dtype());
    let winners = View::<2>::optional(upstream.winners.as_ref());
    let zero = T::from(0.0);
    for (row, source) in sources.enumerate() {
        for_each_strip!(upstream.channels, |channel, W| {
            let reals = source.map_or([zero; W], |(segment, size)| {
                let reals: [T; W] = read_run(&gradient, dtype, [segment, channel]);
                match upstream.reduce {
                    Reduce::Sum => reals,
                    Reduce::Mean => reals.map(|real| real / to_real(size)),
                    Reduce::Max | Reduce::Min => {
                        let rows = winners_at::<W>(&winners, [segment, channel]);
                        let mut reals = reals;
                        for (real, winner) in reals.iter_mut().zip(rows) {
                            *real =
                                std::hint::select_unpredictable(winner == row as i32, *real, zero);
                        }
                        reals
                    }
                }
            });
            write_run(out, dtype, [row, channel], reals);
        });
    }
}

#[inline(always)]
fn winners_at<const W: usize>(winners: &View<2>, at: [usize; 2]) -> [i32; W] {
    let one = |c| winners.get_integer([at[0], at[1] + c]).try_into().unwrap_or(-1);
    winners.get_run(at).unwrap_or_else(|| std::array::from_fn(one))
}
