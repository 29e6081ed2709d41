//! Clusters of a directed graph on the CPU: a search from each point that no earlier one reached.

use super::graph::GivenLists;
use crate::error::Result;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::points::cloud::CloudView;
use crate::ops::{Call, INB_WARN_OUT_OF_RANGE};

const UNREACHED: u32 = u32::MAX;

/// Each point's cluster, and how many there are.
pub fn number_clusters<List: Iterator<Item = usize>>(
    cloud: &CloudView,
    list_of: impl Fn(usize) -> List,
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
            for j in list_of(i as usize) {
                if cluster_of[j] == UNREACHED && cloud.labels.key(j) == cloud.labels.key(seed) {
                    cluster_of[j] = clusters;
                    waiting.push(j as u32);
                }
            }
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
    let (size, room, mut total) = (cloud.size as usize, neighbors.shape()[0], 0);
    let checked = collected((0..size).map(|i| {
        let [start, length] = [0, 1].map(|column| spans.get_integer([i, column]) as usize);
        let is_inside = start <= room && length <= size.min(room - start);
        total += if is_inside { length } else { 0 };
        // Lists that overlap could make the work quadratic.
        let is_used = is_inside && total <= room;
        call.warn_if(!is_used && length != 0, INB_WARN_OUT_OF_RANGE);
        if is_used { start..start + length } else { 0..0 }
    }))?;
    number_clusters(cloud, |i| {
        let points = checked[i].clone().map(|n| neighbors.get_integer([n]) as usize);
        points.inspect(|&j| call.warn_if(j >= size, INB_WARN_OUT_OF_RANGE)).filter(|&j| j < size)
    })
}
