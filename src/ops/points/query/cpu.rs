//! Queries on the CPU, with the keys of `kernels/points/query_points.cu`.

use super::{Query, QueryOrder};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::reserved;
use crate::ops::points::kd_tree::{
    Bounds, KdTree, Key, NO_KEY, Point, Search, is_finite, squared_distance,
};
use crate::ops::threads::Tasks;
use crate::tensor::View;
use std::hint::select_unpredictable;
use std::ops::Range;

impl Query {
    /// It also takes a key apart.
    fn ordered(&self, (index, bits): Key) -> Key {
        if self.options.order == QueryOrder::Index { (index, bits) } else { (bits, index) }
    }

    #[inline(always)]
    fn key(&self, distance: f32, index: u32) -> Key {
        let is_inside = distance < self.squared_radii[1];
        select_unpredictable(is_inside, self.ordered((index, distance.to_bits())), NO_KEY)
    }

    #[inline(always)]
    fn key_of_point(&self, query: [f32; 3], at: [f32; 3], index: u32) -> Key {
        let (distance, hole) = (squared_distance(query, at), self.squared_radii[0]);
        if distance >= hole || distance == 0.0 { self.key(distance, index) } else { NO_KEY }
    }

    /// The order in which mmcv lists a tie depends on every point that has passed through its heap.
    fn follow_heap(&self, query: [f32; 3], item: usize, rows: Range<usize>, heap: &mut [Key]) {
        heap.fill(NO_KEY);
        for row in rows {
            let key = self.key_of_point(query, self.clouds.point(item, row), row as u32);
            if key.0 < heap[0].0 {
                replace_root(heap, key);
            }
        }
        for last in (1..heap.len()).rev() {
            let moved = heap[last];
            heap[last] = heap[0];
            replace_root(&mut heap[..last], moved);
        }
    }
}

fn replace_root(heap: &mut [Key], key: Key) {
    let mut at = 0;
    while 2 * at + 1 < heap.len() {
        let left = 2 * at + 1;
        let child = left + usize::from(heap.get(left + 1).is_some_and(|it| it.0 > heap[left].0));
        if key.0 > heap[child].0 {
            break;
        }
        (heap[at], at) = (heap[child], child);
    }
    heap[at] = key;
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn search(job: &Query, tree: &KdTree, query: [f32; 3], keys: &mut Vec<Key>) {
    let key_of_point = |point: &Point| job.key_of_point(query, point.at, point.index);
    let key_of_bounds = |bounds: &Bounds| job.key(bounds.squared_gap(query), bounds.least_index);
    Search { most: job.kept(), key_of_point, key_of_bounds }.run(tree, keys);
}

pub fn answer(job: &Query, indices: View<3>, distances: View<3>, call: &Call) -> Result<()> {
    let [items, queries, count] = indices.shape();
    let (clouds, is_sound) = job.clouds.rows(call)?;
    let nothing = if is_sound { f32::INFINITY } else { f32::NAN };
    let reach =
        if job.options.order == QueryOrder::Index { job.squared_radii[1].sqrt() } else { 0.0 };
    for item in 0..if queries * count == 0 { 0 } else { items } {
        for (rows, asking) in &clouds {
            let tree = KdTree::of_cloud(&job.clouds, item, rows.clone(), reach, call)?;
            let tasks = Tasks::new(asking.len(), &[count + 16, 50]);
            call.workers(tasks, || reserved(job.kept()))?.run(|keys, tasks| {
                for row in tasks.map(|task| asking.start + task) {
                    call.check_stop()?;
                    let query = [0, 1, 2].map(|axis| job.queries.get([item, row, axis]));
                    keys.clear();
                    if is_finite(query) {
                        search(job, &tree, query, keys);
                    }
                    let has_tie = || keys.windows(2).any(|pair| pair[0].0 == pair[1].0);
                    if job.options.order == QueryOrder::Heap && has_tie() {
                        let found = keys.len();
                        keys.resize(count, NO_KEY);
                        job.follow_heap(query, item, rows.clone(), keys);
                        keys.truncate(found);
                    }
                    for i in 0..count {
                        let key =
                            keys.get(i).or(keys.first().filter(|_| job.options.repeats_first));
                        let found = key.map(|&key| job.ordered(key));
                        indices.set_integer([item, row, i], found.map_or(-1, |it| it.0.into()));
                        if distances.is_present() {
                            distances.set(
                                [item, row, i],
                                found.map_or(nothing, |it| f32::from_bits(it.1)),
                            );
                        }
                    }
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}
