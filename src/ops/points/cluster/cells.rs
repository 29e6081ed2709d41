//! Connected components on the CPU, by the kernel's method: cells whose points are all neighbours,
//! joined by union-find.

use super::bounds::any_near;
use crate::error::Result;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::{collected, reserved};
use crate::ops::points::cloud::{CloudView, cell_at, is_finite};
use crate::ops::points::groups::Groups;
use crate::ops::{Call, INB_WARN_NOT_FINITE};

/// x, y, z, label and scene.
type CellKey = [i64; 5];

/// Numbered by their lowest point. A non-finite point has a cell of its own, without a key.
struct Cells {
    keys: Vec<Option<CellKey>>,
    chains: Chains,
}

impl Cells {
    fn find(&self, key: CellKey) -> Option<usize> {
        self.chains.items(hash(key)).find(|&cell| self.keys[cell] == Some(key))
    }

    fn find_or_add(&mut self, key: Option<CellKey>) -> usize {
        key.and_then(|key| self.find(key)).unwrap_or_else(|| {
            if let Some(key) = key {
                self.chains.insert(hash(key), self.keys.len());
            }
            self.keys.push(key);
            self.keys.len() - 1
        })
    }
}

/// A set's root is its lowest member.
fn root(parents: &mut [u32], mut node: usize) -> usize {
    while parents[node] as usize != node {
        parents[node] = parents[parents[node] as usize];
        node = parents[node] as usize;
    }
    node
}

/// Half of the cells within two steps, the other half being mirrored; nearest first, since those
/// join most of a blob and spare the others their tests.
fn offsets() -> [[i64; 3]; 62] {
    let mut offsets =
        std::array::from_fn(|k| [1, 5, 25].map(|unit| (k as i64 + 63) / unit % 5 - 2));
    offsets.sort_unstable_by_key(|offset| offset.iter().map(|step| step * step).sum::<i64>());
    offsets
}

/// Each point's cluster, and how many there are.
pub fn number_clusters(cloud: &CloudView, call: &Call) -> Result<(Vec<u32>, usize)> {
    let size = cloud.size as usize;
    let mut cells = Cells { keys: reserved(size)?, chains: Chains::new(size)? };
    let mut cell_of = collected((0..size).map(|i| {
        let point = cloud.point(i);
        let [x, y, z] = point.map(|position| cell_at(position, cloud.cells_per_unit));
        let key = is_finite(point).then(|| [x, y, z, cloud.labels.key(i), cloud.scenes.key(i)]);
        cells.find_or_add(key) as u32
    }))?;
    let by_cell = Groups::new(&cell_of, cells.keys.len())?;
    let mut points = collected(by_cell.items().iter().map(|&i| cloud.point(i as usize)))?;

    let mut parents = collected(0..cells.keys.len() as u32)?;
    for [dx, dy, dz] in offsets() {
        for (a, key) in cells.keys.iter().enumerate() {
            if a % 256 == 0 {
                call.check_stop()?;
            }
            let shifted = key.map(|[x, y, z, label, scene]| [x + dx, y + dy, z + dz, label, scene]);
            let Some(b) = shifted.and_then(|key| cells.find(key)) else { continue };
            let roots = [root(&mut parents, a), root(&mut parents, b)];
            let [left, right] = points
                .get_disjoint_mut([by_cell.span(a), by_cell.span(b)])
                .expect("cells do not share points");
            if roots[0] != roots[1] && any_near(left, right, cloud.squared_radius) {
                parents[roots[0].max(roots[1])] = roots[0].min(roots[1]) as u32;
            }
        }
    }

    // A parent comes before its child, so one pass turns parents into cluster numbers.
    let mut clusters = 0;
    for cell in 0..parents.len() {
        let parent = parents[cell] as usize;
        parents[cell] = if parent == cell { clusters } else { parents[parent] };
        clusters += u32::from(parent == cell);
    }
    cell_of.iter_mut().for_each(|cell| *cell = parents[*cell as usize]);
    call.warn_if(cells.keys.contains(&None), INB_WARN_NOT_FINITE);
    Ok((cell_of, clusters as usize))
}
