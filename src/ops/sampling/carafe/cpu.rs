//! CARAFE on the CPU, summed in the order of `kernels/sampling/carafe.cuh`.

use super::{Reassembly, Wanted};
use crate::error::Result;
use crate::ops::heap::reserved;
use crate::ops::precision::Precision;
use crate::ops::sampling::pixels::{Pixels, add_weighted, ungrouped};

/// The input, the masks and the output.
type Images<R> = [Pixels<R>; 3];

/// Goes through the source pixels, then their output pixels, and then the taps. That keeps the order
/// of each result's sums.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn add_image<R: Precision>(job: &Reassembly, wanted: Wanted, [input, masks, out]: &mut Images<R>) {
    let ([_, channels, height, width], groups) = (job.input.shape(), job.groups as usize);
    let (side, scale, of_group) = (job.side as usize, job.scale as usize, channels / groups);
    let window =
        |at: usize, length: usize| at.saturating_sub(side / 2)..length.min(at + side / 2 + 1);
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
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

pub fn run<'a, R: Precision>(jobs: impl Iterator<Item = &'a (Reassembly, Wanted)>) -> Result<()> {
    const PARTS: [Wanted; 3] = [Wanted::Input, Wanted::Masks, Wanted::Out];
    // All memory is taken before anything is written.
    let mut prepared = reserved(2)?;
    for (job, wanted) in jobs {
        let [input, masks, out] = PARTS.map(|part| {
            let planes = ungrouped(job.result(part));
            if part == *wanted { Pixels::<R>::to_write(planes) } else { Pixels::to_read(planes) }
        });
        prepared.push((job, *wanted, [input?, masks?, out?]));
    }
    for (job, wanted, mut images) in prepared {
        for image in 0..job.input.shape()[0] {
            for (pixels, part) in images.iter_mut().zip(PARTS) {
                pixels.turn_to(image);
                pixels.prepare(0..job.result(part).shape()[2]);
            }
            add_image(job, wanted, &mut images);
            let result = images.iter().zip(PARTS).filter(|&(_, part)| part == wanted);
            result.for_each(|(pixels, _)| pixels.store(R::ZERO));
        }
    }
    Ok(())
}
