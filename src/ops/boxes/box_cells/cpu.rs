//! The cells of boxes on the CPU, with the results of `kernels/boxes/box_cells.cu`.

use super::{FillingCells, Listing, Pooling, Reduce, Unpooling};
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::ops::boxes::box_frame::{BoxFrame, BoxGrids};
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::precision::Precision;
use crate::ops::threads::Tasks;

/// A point that a box holds.
#[derive(Clone, Copy)]
struct Member {
    cell: usize,
    row: usize,
}

/// `members` has room for every point.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn find_members(p: &BoxGrids, frame: &BoxFrame, points: &[[f32; 3]], members: &mut Vec<Member>) {
    members.clear();
    for (row, &point) in points.iter().enumerate() {
        members.extend(frame.cell_of(p, point).map(|cell| Member { cell, row }));
    }
}

/// Calls `visit(item, points, frames)` for each item that has boxes.
fn for_each_item(
    p: &BoxGrids,
    mut visit: impl FnMut(usize, &[[f32; 3]], &[BoxFrame]) -> Result<()>,
) -> Result<()> {
    let both = &p.points_and_boxes;
    (0..if p.boxes() == 0 { 0 } else { both.boxes.shape()[0] })
        .try_for_each(|item| visit(item, &collected(both.points_of(item))?, &both.frames_of(item)?))
}

/// Tallies each cell, and calls `visit([item, box, cell], members)` with those that it keeps.
/// That call writes `width` elements.
fn for_each_cell(
    p: &FillingCells,
    width: usize,
    call: &Call,
    visit: impl Fn([usize; 3], &[Member]) + Sync,
) -> Result<()> {
    let visit_box = |item: usize, number: usize, members: &[Member]| {
        let mut runs = members.chunk_by(|a, b| a.cell == b.cell).peekable();
        for cell in 0..p.box_grids.cells() {
            let all = runs.next_if(|run| run[0].cell == cell).unwrap_or_default();
            let kept = &all[..all.len().min(p.most as usize)];
            let tally = [kept.len(), kept.last().map_or(0, |last| last.row + 1)];
            for (column, &value) in tally[..p.tallies.shape()[3]].iter().enumerate() {
                p.tallies.set([item, number, cell, column], value as i32);
            }
            visit([item, number, cell], kept);
        }
    };
    for_each_item(&p.box_grids, |item, points, frames| {
        let tasks = Tasks::new(frames.len(), &[points.len() + p.box_grids.cells() * width, 3]);
        call.workers(tasks, || reserved(points.len()))?.run(|members, numbers| {
            for number in numbers {
                find_members(&p.box_grids, &frames[number], points, members);
                call.sort_by_key(members, |it| (it.cell, it.row))?;
                visit_box(item, number, members);
            }
            Ok(())
        })
    })
}

pub fn list(p: &Listing, call: &Call) -> Result<()> {
    for_each_cell(
        &p.filling_cells,
        p.filling_cells.most as usize,
        call,
        |[item, number, cell], kept| {
            for place in 0..p.filling_cells.most as usize {
                let listed = kept.get(if p.repeats { place % kept.len().max(1) } else { place });
                p.indices.set_integer(
                    [item, number, cell, place],
                    listed.map_or(-1, |it| it.row as i64),
                );
            }
        },
    )
}

/// The result for some values, and the row that has it if it is one of them.
fn reduced<R: Precision>(p: &Pooling, values: impl Iterator<Item = (R, i32)>) -> (R, i32) {
    if !p.reduce.selects() {
        let (sum, count) = values.fold((R::ZERO, 0), |(sum, count), it| (sum + it.0, count + 1));
        return (if p.reduce == Reduce::Mean { sum / R::of_index(count.max(1)) } else { sum }, -1);
    }
    let sign = if p.reduce == Reduce::Min { -R::ONE } else { R::ONE };
    let has_quirks = p.filling_cells.box_grids.points_and_boxes.has_quirks;
    let beats = |own: R, best: R| !best.is_nan() && (own.is_nan() || sign * own > sign * best);
    values
        .filter(|&(value, _)| !has_quirks || sign * value > f32::NEG_INFINITY.into())
        .reduce(|best, own| if beats(own.0, best.0) { own } else { best })
        .unwrap_or((R::ZERO, -1))
}

pub fn pool<R: Precision>(p: &Pooling, call: &Call) -> Result<()> {
    for_each_cell(&p.filling_cells, p.out.shape()[3], call, |[item, number, cell], kept| {
        for channel in 0..p.out.shape()[3] {
            let read = |it: &Member| (R::read(&p.features, [item, it.row, channel]), it.row as i32);
            let (result, winner) = reduced(p, kept.iter().map(read));
            result.write(&p.out, [item, number, cell, channel]);
            if p.winners.is_present() {
                p.winners.set([item, number, cell, channel], winner);
            }
        }
    })
}

/// What one element of `grad_out` gives a point of its cell, or else the value that is out of range.
fn share<R: Precision>(p: &Unpooling, at: [usize; 4], row: usize) -> std::result::Result<R, i32> {
    let (gradient, row, rows) =
        (R::read(&p.grad_out, at), row as i32, p.grad_features.shape()[1] as i32);
    if p.reduce.selects() {
        return match p.winners.get(at) {
            winner if winner == row => Ok(gradient),
            winner if (-1..rows).contains(&winner) => Ok(R::ZERO),
            winner => Err(winner),
        };
    }
    match [0, 1].map(|column| p.tallies.get::<i32>([at[0], at[1], at[2], column])) {
        [_, end] if end > rows => Err(end),
        [count, end] if !(1..=end).contains(&count) => Err(count),
        [_, end] if row >= end => Ok(R::ZERO),
        [count, _] if p.reduce == Reduce::Mean => Ok(gradient / R::of_index(count as usize)),
        _ => Ok(gradient),
    }
}

pub fn unpool<R: Precision>(p: &Unpooling, rule: RangeRule, call: &Call) -> Result<()> {
    let ([items, rows, channels], mut stray) = (p.grad_features.shape(), None);
    let mut sums = filled(items * rows * channels, R::ZERO)?;
    if sums.is_empty() {
        return Ok(());
    }
    let mut members = reserved(rows)?;
    for_each_item(&p.box_grids, |item, points, frames| {
        for (number, frame) in frames.iter().enumerate() {
            call.check_stop()?;
            find_members(&p.box_grids, frame, points, &mut members);
            for &Member { cell, row } in &members {
                let own = &mut sums[(item * rows + row) * channels..][..channels];
                for (channel, sum) in own.iter_mut().enumerate() {
                    let found = share(p, [item, number, cell, channel], row);
                    stray = stray.or(found.err().map(|value| (item, value)));
                    *sum = *sum + found.unwrap_or(f32::NAN.into());
                }
            }
        }
        Ok(())
    })?;
    call.check_range(rule, stray)?;
    for (i, sum) in sums.into_iter().enumerate() {
        sum.write(&p.grad_features, [i / channels / rows, i / channels % rows, i % channels]);
    }
    Ok(())
}
