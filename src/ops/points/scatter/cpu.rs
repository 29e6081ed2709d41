//! Scatter on the CPU: sort the points by their coordinates, and reduce each run.

use super::{Combining, Grouping, MOST_COLUMNS, Voxels};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, reserved};
use crate::ops::points::segment_reduce;
use crate::tensor::View;

type Voxel = [i64; MOST_COLUMNS];

/// The kept points in order, and where each voxel starts among them and the last one ends.
struct Lists {
    rows: Vec<u32>,
    starts: Vec<u32>,
}

impl Lists {
    fn of<Entry: Ord + Copy>(
        entries: impl Iterator<Item = Entry>,
        same_voxel: impl Fn(&Entry, &Entry) -> bool,
        point: impl Fn(&Entry) -> u32,
        call: &Call,
    ) -> Result<Self> {
        let mut sorted = collected(entries)?;
        call.sort(&mut sorted)?;
        let mut starts = reserved(sorted.len() + 1)?;
        starts.push(0);
        for run in sorted.chunk_by(same_voxel) {
            starts.push(starts[starts.len() - 1] + run.len() as u32);
        }
        Ok(Self { rows: collected(sorted.iter().map(point))?, starts })
    }
}

/// Sorts single words where the coordinates and the index fit in one, as they nearly always do.
fn sort(points: usize, call: &Call, voxel_of: impl Fn(usize) -> Voxel) -> Result<Lists> {
    let all = (0..points).map(|point| (voxel_of(point), point as u32));
    let kept = all.filter(|(voxel, _)| voxel.iter().all(|&column| column >= 0));
    let used = kept
        .clone()
        .fold(Voxel::default(), |used, (voxel, _)| std::array::from_fn(|c| used[c] | voxel[c]));
    let bits = |value: i64| i64::BITS - value.leading_zeros();
    let (widths, index_bits) = (used.map(bits), bits(points as i64));
    if widths.iter().sum::<u32>() + index_bits > u64::BITS {
        return Lists::of(kept, |a, b| a.0 == b.0, |entry| entry.1, call);
    }
    let words = kept.map(|(voxel, point)| {
        let key = (0..MOST_COLUMNS).fold(0, |key, c| key << widths[c] | voxel[c] as u64);
        key << index_bits | u64::from(point)
    });
    Lists::of(
        words,
        |a, b| (a ^ b) >> index_bits == 0,
        |&word| word as u32 & ((1 << index_bits) - 1),
        call,
    )
}

pub fn run(
    grouping: &Grouping,
    combining: Option<Combining>,
    out: &Voxels,
    call: &Call,
) -> Result<()> {
    let coords = grouping.coords.view::<2>();
    let [points, columns] = coords.shape();
    let Lists { rows, starts } = sort(points, call, |point| {
        std::array::from_fn(|c| if c < columns { coords.get_integer([point, c]) } else { 0 })
    })?;

    let totals = [starts.len() - 1, rows.len()];
    let [reduced, voxel_coords, counts, members, offsets] =
        call.allocate(out.wanted(combining, totals))?;
    let voxel_coords = View::<2>::optional(voxel_coords.as_ref());
    let [point_to_voxel, counts, members, offsets] =
        [&out.point_to_voxel, &counts, &members, &offsets]
            .map(|indices| View::<1>::optional(indices.as_ref()));
    (0..points).for_each(|point| point_to_voxel.set_integer([point], -1));
    call.in_turn(starts.windows(2).enumerate(), |(voxel, ends)| {
        let list = &rows[ends[0] as usize..ends[1] as usize];
        for c in 0..columns {
            voxel_coords.set_integer([voxel, c], coords.get_integer([list[0] as usize, c]));
        }
        list.iter().for_each(|&point| point_to_voxel.set_integer([point as usize], voxel as i64));
        counts.set_integer([voxel], list.len() as i64);
    })?;
    for (values, destination) in [(&rows, members), (&starts, offsets)] {
        values
            .iter()
            .enumerate()
            .for_each(|(i, &value)| destination.set_integer([i], value.into()));
    }
    if let Some((combining, reduced)) = combining.zip(reduced) {
        segment_reduce::cpu::reduce(
            &combining.reduction_into(&reduced),
            &starts,
            Some(&rows),
            call,
        )?;
    }
    let count = out.count.view::<1>();
    (0..count.shape()[0]).for_each(|i| count.set([i], totals[i] as i64));
    Ok(())
}
