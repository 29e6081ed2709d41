//! The bits of `kernels/sparse/sparse_pool.cu`, one element at a time.

use super::{Pooling, note_rule};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::reserved;
use crate::ops::points::segments::Reduce;
use crate::ops::precision::Precision;
use crate::ops::threads::Tasks;

/// Writes `element(row, channel, the row's taps and links)` to each element of the output.
fn fill<T: Precision>(
    job: &Pooling,
    call: &Call,
    element: impl Fn(usize, usize, &[(usize, usize)]) -> T + Sync,
) -> Result<()> {
    let ([rows, channels], taps) = (job.out.shape(), job.links.taps);
    call.workers(Tasks::new(rows, &[channels, taps]), || reserved(taps))?.run(|links, rows| {
        for row in rows {
            links.clear();
            links.extend(job.links.links_of(row));
            let is_broken = job.links.stray_in(row).is_some();
            for channel in 0..channels {
                let value = element(row, channel, links);
                if is_broken { T::from(f32::NAN) } else { value }.write(&job.out, [row, channel]);
            }
        }
        Ok(())
    })
}

pub fn pool<T: Precision>(job: &Pooling, call: &Call) -> Result<()> {
    job.links.check(call)?;
    fill(job, call, |row, channel, links| {
        let (mut result, mut winner) = (T::ZERO, -1);
        for &(tap, link) in links {
            let value = T::read(&job.source, [link, channel]);
            let is_better = value.is_nan()
                || if job.reduce == Reduce::Max { value > result } else { value < result };
            if !job.reduce.selects() {
                result = result + value;
            } else if winner == -1 || is_better && !result.is_nan() {
                (result, winner) = (value, tap as i64);
            }
        }
        job.winners.set_integer([row, channel], winner);
        if job.reduce == Reduce::Mean { result / T::of_index(links.len().max(1)) } else { result }
    })?;
    for row in 0..job.counts.shape()[0] {
        job.counts.set_integer([row], job.links.links_of(row).count() as i64);
    }
    Ok(())
}

/// The count or the winner that the forward call noted for an element, as an error if it cannot be one.
fn note(job: &Pooling, row: usize, channel: usize) -> std::result::Result<usize, i64> {
    let taps = job.links.taps as i64;
    let (value, range) = match job.reduce {
        Reduce::Sum => return Ok(0),
        Reduce::Mean => (job.counts.get_integer([row]), 1..taps + 1),
        Reduce::Max | Reduce::Min => (job.winners.get_integer([row, channel]), 0..taps),
    };
    if range.contains(&value) { Ok(value as usize) } else { Err(value) }
}

pub fn spread<T: Precision>(job: &Pooling, call: &Call) -> Result<()> {
    job.links.check(call)?;
    if let Some(rule) = note_rule(job.reduce) {
        let [rows, channels] = job.out.shape();
        let stray = (0..rows).flat_map(|row| job.links.links_of(row)).find_map(|(_, link)| {
            Some((link, (0..channels).find_map(|channel| note(job, link, channel).err())?))
        });
        call.check_range(rule, stray)?;
    }
    fill(job, call, |_, channel, links| {
        links.iter().fold(T::ZERO, |sum, &(tap, link)| {
            let gradient = T::read(&job.source, [link, channel]);
            match (note(job, link, channel), job.reduce) {
                (Err(_), _) => T::from(f32::NAN),
                (Ok(_), Reduce::Sum) => sum + gradient,
                (Ok(count), Reduce::Mean) => sum + gradient / T::of_index(count),
                (Ok(winner), _) if winner == tap => sum + gradient,
                (Ok(_), _) => sum,
            }
        })
    })
}
