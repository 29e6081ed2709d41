//! Connected components on the CPU, by the kernel's method: cells whose points are all neighbours,
//! joined by union-find.

use super::bounds::any_near;
use crate::error::Result;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::points::cloud::{CloudView, cell_at, is_finite};
use crate::ops::points::groups::Groups;
use crate::ops::{Call, INB_WARN_NOT_FINITE};

/// The bits that each coordinate gets in a place. No cell's coordinate needs more than 33.
const AXIS_BITS: u32 = 40;
/// Neighbours are at most this many cells apart along each axis.
const MOST_STEPS: i64 = 2;
const NO_CELL: u32 = u32::MAX;

/// The label and the scene, and then the place.
type Key = ([i64; 2], i128);

/// Places are ordered by z, then y, then x, and they add as their coordinates do.
fn place([x, y, z]: [i64; 3]) -> i128 {
    [z, y, x].into_iter().fold(0, |place, step| (place << AXIS_BITS) + i128::from(step))
}

/// The keys of the occupied cells, ascending, and each point's cell. One that is not finite has none.
fn find_cells(cloud: &CloudView, call: &Call) -> Result<(Vec<Key>, Vec<u32>)> {
    let size = cloud.size as usize;
    let (mut cells, mut chains) = (reserved::<(Key, u32)>(size)?, Chains::new(size)?);
    let mut cell_of = filled(size, NO_CELL)?;
    let finite = (0..size).map(|i| (i, cloud.point(i))).filter(|it| is_finite(it.1));
    call.in_turn(finite, |(i, point)| {
        let at = point.map(|position| cell_at(position, cloud.cells_per_unit));
        let family = [cloud.labels.key(i), cloud.scenes.key(i)];
        let (key, hash) = ((family, place(at)), hash(at.into_iter().chain(family)));
        let found = chains.items(hash).find(|&cell| cells[cell].0 == key);
        cell_of[i] = found.unwrap_or_else(|| {
            chains.insert(hash, cells.len());
            cells.push((key, cells.len() as u32));
            cells.len() - 1
        }) as u32;
    })?;
    call.sort_by_key(&mut cells, |it| it.0)?;
    let mut sorted_cell = filled(cells.len(), 0)?;
    (0..).zip(&cells).for_each(|(sorted, &(_, cell))| sorted_cell[cell as usize] = sorted);
    for cell in cell_of.iter_mut().filter(|cell| **cell != NO_CELL) {
        *cell = sorted_cell[*cell as usize];
    }
    Ok((collected(cells.iter().map(|it| it.0))?, cell_of))
}

/// Visits each pair of cells whose greatest distance along an axis is `steps`, once. For each row
/// around a cell, one pass through the keys finds that row for all cells.
fn for_each_pair(
    keys: &[Key],
    steps: i64,
    call: &Call,
    mut visit: impl FnMut(usize, usize),
) -> Result<()> {
    let rows = (0..=steps).flat_map(|z| (-steps..=steps).map(move |y| (z, y)));
    for (z, y) in rows.filter(|&row| row >= (0, 0)) {
        let first = place([if (z, y) == (0, 0) { steps } else { -steps }, y, z]);
        let (last, is_outer_row) = (place([steps, y, z]), z.max(y.abs()) == steps);
        let mut start = 0;
        call.in_turn(keys.iter().enumerate(), |(a, &(family, own))| {
            start += keys[start..].iter().take_while(|&&it| it < (family, own + first)).count();
            for b in (start..keys.len()).take_while(|&b| keys[b] <= (family, own + last)) {
                // In an inner row, only the two ends are that far away.
                if is_outer_row || [first, last].contains(&(keys[b].1 - own)) {
                    visit(a, b);
                }
            }
        })?;
    }
    Ok(())
}

fn root(parents: &mut [u32], mut node: usize) -> usize {
    while parents[node] as usize != node {
        parents[node] = parents[parents[node] as usize];
        node = parents[node] as usize;
    }
    node
}

/// Each point's cluster, and how many there are.
pub fn number_clusters(cloud: &CloudView, call: &Call) -> Result<(Vec<u32>, usize)> {
    let (keys, mut cell_of) = find_cells(cloud, call)?;
    call.warn_if(cell_of.contains(&NO_CELL), INB_WARN_NOT_FINITE);
    let by_cell = Groups::new(&cell_of, keys.len(), call)?;
    let mut points = reserved(by_cell.items().len())?;
    call.in_turn(by_cell.items().iter(), |&i| points.push(cloud.point(i as usize)))?;

    let mut parents = collected(0..keys.len() as u32)?;
    // Cells that touch come first, since they join most of a blob and spare the others their tests.
    for steps in 1..=MOST_STEPS {
        for_each_pair(&keys, steps, call, |a, b| {
            let roots = [root(&mut parents, a), root(&mut parents, b)];
            let [left, right] = points
                .get_disjoint_mut([by_cell.span(a), by_cell.span(b)])
                .expect("cells do not share points");
            if roots[0] != roots[1] && any_near(left, right, cloud.squared_radius) {
                parents[roots[0].max(roots[1])] = roots[0].min(roots[1]) as u32;
            }
        })?;
    }

    // A cluster gets its number at its lowest point.
    let (mut numbers, mut clusters) = (filled(keys.len(), None)?, 0..);
    for cell in &mut cell_of {
        let mut alone = None;
        let number = if *cell == NO_CELL {
            &mut alone
        } else {
            &mut numbers[root(&mut parents, *cell as usize)]
        };
        *cell = *number.get_or_insert_with(|| clusters.next().expect("it has no end"));
    }
    Ok((cell_of, clusters.start as usize))
}
