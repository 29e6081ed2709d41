//! Clusters of a directed graph on the CPU: a search from each point that no earlier one reached.

use super::graph::GivenLists;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::points::cloud::CloudView;
use std::cell::Cell;

const UNREACHED: u32 = u32::MAX;

/// Takes one point of a list.
pub type Reach<'a> = &'a mut dyn FnMut(usize);

/// Each point's cluster, and how many there are.
pub fn number_clusters(
    cloud: &CloudView,
    call: &Call,
    mut follow_list: impl FnMut(usize, Reach),
) -> Result<(Vec<u32>, usize)> {
    let size = cloud.size as usize;
    let (mut cluster_of, mut waiting) = (filled(size, UNREACHED)?, reserved(size)?);
    let mut clusters = 0;
    for seed in 0..size {
        if cluster_of[seed] != UNREACHED {
            continue;
        }
        cluster_of[seed] = clusters;
        waiting.push(seed as u32);
        while let Some(i) = waiting.pop() {
            call.check_stop()?;
            follow_list(i as usize, &mut |j| {
                if cluster_of[j] == UNREACHED && cloud.labels.key(j) == cloud.labels.key(seed) {
                    cluster_of[j] = clusters;
                    waiting.push(j as u32);
                }
            });
        }
        clusters += 1;
    }
    Ok((cluster_of, clusters as usize))
}

/// The same for a caller's lists, which may hold anything.
pub fn number_given(
    cloud: &CloudView,
    lists: &GivenLists,
    call: &Call,
) -> Result<(Vec<u32>, usize)> {
    let (neighbors, spans) = (lists.neighbors.view::<1>(), lists.spans.view::<2>());
    let (size, room) = (cloud.size as usize, neighbors.shape()[0]);
    let span_of = |i: usize| [0, 1].map(|column| spans.get_integer([i, column]));
    let checked = collected((0..size).map(|i| match span_of(i).map(|value| value as usize) {
        [_, 0] => Some(0..0),
        [start, length] => (start <= room && length <= room - start).then(|| start..start + length),
    }))?;
    let stray_span = checked.iter().position(Option::is_none).map(|i| (i, span_of(i)));
    call.check_range(lists.span_rule(), stray_span)?;

    let first_stray = Cell::new(usize::MAX);
    let point_at = |n: usize| {
        let point = neighbors.get_integer([n]) as usize;
        if point >= size {
            first_stray.set(first_stray.get().min(n));
        }
        (point < size).then_some(point)
    };
    let found = number_clusters(cloud, call, |i, reach| {
        checked[i].clone().unwrap_or(0..0).filter_map(point_at).for_each(reach)
    })?;
    let stray = Some(first_stray.get()).filter(|&n| n < room);
    call.check_range(lists.neighbor_rule(), stray.map(|n| (n, neighbors.get_integer([n]))))?;
    Ok(found)
}
