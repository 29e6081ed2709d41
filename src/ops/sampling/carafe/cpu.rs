//! CARAFE on the CPU, summed in the order of `kernels/sampling/carafe.cuh`.

use super::{Reassembly, Wanted};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::reserved;
use crate::ops::precision::Precision;
use crate::ops::sampling::pixels::{Pixels, add_weighted, ungrouped};
use crate::ops::threads::{Tasks, even_parts};
use std::ops::Range;

/// The input, the masks and the output.
type Images<R> = [Pixels<R>; 3];

/// Goes through a row of source pixels, then their output pixels, and then the taps. That keeps the order
/// of each result's sums.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn add_row<R: Precision>(
    job: &Reassembly,
    wanted: Wanted,
    y: usize,
    [input, masks, out]: &mut Images<R>,
) {
    let ([_, channels, height, width], groups) = (job.input.shape(), job.groups as usize);
    let (side, scale, of_group) = (job.side as usize, job.scale as usize, channels / groups);
    let window =
        |at: usize, length: usize| at.saturating_sub(side / 2)..length.min(at + side / 2 + 1);
    for x in 0..width {
        for (i, group) in (0..scale * scale).flat_map(|i| (0..groups).map(move |group| (i, group)))
        {
            let (down, across) = (y * scale + i / scale, x * scale + i % scale);
            let own = group * of_group..(group + 1) * of_group;
            let (masks, out) =
                (masks.at_mut(down, across), &mut out.at_mut(down, across)[own.clone()]);
            for row in window(y, height) {
                for column in window(x, width) {
                    let tap = (group * side + row + side / 2 - y) * side + column + side / 2 - x;
                    let input = &mut input.at_mut(row, column)[own.clone()];
                    match wanted {
                        Wanted::Out => add_weighted(out, masks[tap], input),
                        Wanted::Input => add_weighted(input, masks[tap], out),
                        Wanted::Masks => {
                            let pairs = out.iter().zip(input);
                            masks[tap] = pairs.fold(R::ZERO, |sum, (a, b)| a.mul_add(*b, sum));
                        }
                    }
                }
            }
        }
    }
}

const PARTS: [Wanted; 3] = [Wanted::Input, Wanted::Masks, Wanted::Out];

/// One thread's rows of the source, with the margins that their windows reach.
struct Band<R> {
    job: Reassembly,
    /// Among the rows of that job.
    own: Range<usize>,
    images: Images<R>,
}

impl<R: Precision> Band<R> {
    fn new(whole: &Reassembly, wanted: Wanted, rows: Range<usize>) -> Result<Self> {
        let (margin, scale) = (whole.side as usize / 2, whole.scale as usize);
        let (top, bottom) =
            (rows.start.saturating_sub(margin), whole.input.shape()[2].min(rows.end + margin));
        let [masks, out] =
            [whole.masks, whole.out].map(|it| it.narrowed(2, top * scale..bottom * scale));
        let job = Reassembly { input: whole.input.narrowed(2, top..bottom), masks, out, ..*whole };
        let [input, masks, out] = PARTS.map(|part| {
            let planes = ungrouped(job.result(part));
            if part == wanted { Pixels::to_write(planes) } else { Pixels::to_read(planes) }
        });
        Ok(Self { job, own: rows.start - top..rows.end - top, images: [input?, masks?, out?] })
    }

    fn fill(&mut self, wanted: Wanted, call: &Call) -> Result<()> {
        let (Self { job, own, images }, is_input) = (self, wanted == Wanted::Input);
        let ([count, _, height, _], scale) =
            (job.input.shape(), if is_input { 1 } else { job.scale as usize });
        for image in 0..count {
            for (pixels, part) in images.iter_mut().zip(PARTS) {
                pixels.turn_to(image);
                pixels.prepare(0..job.result(part).shape()[2]);
            }
            for y in if is_input { 0..height } else { own.clone() } {
                call.check_stop()?;
                add_row(job, wanted, y, images);
            }
            let result = images.iter().zip(PARTS).filter(|&(_, part)| part == wanted);
            result.for_each(|(pixels, _)| {
                pixels.store_rows(own.start * scale..own.end * scale, R::ZERO)
            });
        }
        Ok(())
    }
}

pub fn run<'a, R: Precision>(
    jobs: impl Iterator<Item = &'a (Reassembly, Wanted)>,
    call: &Call,
) -> Result<()> {
    // All memory is taken before anything is written.
    let mut prepared = reserved(2)?;
    for (job, wanted) in jobs {
        let ([images, channels, height, width], side) = (job.input.shape(), job.side as usize);
        let scale = job.scale as usize;
        // A band is no thinner than its margins.
        let steps = [images, channels, width, side, scale * scale, 4 + side * side / 8];
        let threads = call.threads_for(Tasks::new(height / side, &steps));
        let bands_for = |threads| -> Result<_> {
            let mut bands = reserved(threads)?;
            for rows in even_parts(height, threads) {
                bands.push(Band::<R>::new(job, *wanted, rows)?);
            }
            Ok(bands)
        };
        // Each band has margins, so one alone needs the least memory.
        prepared.push((*wanted, bands_for(threads).or_else(|_| bands_for(1))?));
    }
    prepared.into_iter().try_for_each(|(wanted, mut bands)| {
        call.in_parallel(&mut bands, |band| band.fill(wanted, call))
    })
}
