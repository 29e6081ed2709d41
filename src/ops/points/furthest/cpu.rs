//! Furthest point sampling on the CPU. A pick goes only into the nodes that it can change.

use super::{FromPoints, PickRule};
use crate::cuda::kernels::points::pick_order::{POINTNET2_ORIGIN, UPSTREAM_START};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled};
use crate::ops::points::kd_tree::{KdTree, Node, is_finite, squared_distance, squared_length};
use crate::ops::threads::Tasks;
use crate::tensor::View;
use std::ops::Range;

const OUT_OF_PLAY: f32 = f32::NEG_INFINITY;

/// A point that may be picked next.
#[derive(Clone, Copy)]
struct Candidate {
    nearest: f32,
    rank: u32,
    position: usize,
}

fn better(a: Option<Candidate>, b: Option<Candidate>) -> Option<Candidate> {
    let (Some(first), Some(second)) = (a, b) else { return a.or(b) };
    let wins = (second.nearest, first.rank) > (first.nearest, second.rank);
    if wins { b } else { a }
}

/// As in `kernels/points/pick_order.cuh`.
struct PickOrder {
    rule: PickRule,
    first: u32,
    thread_bits: u32,
}

impl PickOrder {
    fn new(rule: PickRule, rows: &Range<usize>) -> Self {
        let of_size = rows.len().max(1).ilog2();
        let thread_bits = match rule {
            PickRule::Exact => 0,
            PickRule::Mmcv => of_size.min(10),
            PickRule::Stacked => 10,
            PickRule::Pointnet2 => of_size.min(9),
        };
        Self { rule, first: rows.start as u32, thread_bits }
    }

    fn is_exact(&self) -> bool {
        self.rule == PickRule::Exact
    }

    fn start(&self) -> f32 {
        if self.is_exact() { f32::INFINITY } else { UPSTREAM_START }
    }

    fn takes_part(&self, at: [f32; 3]) -> bool {
        let is_at_origin = f64::from(squared_length(at)) <= POINTNET2_ORIGIN;
        !(self.rule == PickRule::Pointnet2 && is_at_origin) && (!self.is_exact() || is_finite(at))
    }

    #[inline(always)]
    fn candidate(&self, nearest: f32, index: u32, position: usize) -> Option<Candidate> {
        let own = index - self.first;
        let thread = own & ((1 << self.thread_bits) - 1);
        let rank = thread.reverse_bits() | own >> self.thread_bits;
        let floor = if self.is_exact() { OUT_OF_PLAY } else { -1.0 };
        (nearest > floor).then_some(Candidate { nearest, rank, position })
    }
}

struct Sampler {
    tree: KdTree,
    order: PickOrder,
    nearest: Vec<f32>,
    /// Of each node.
    best: Vec<Option<Candidate>>,
}

/// `picked` is the last pick, and its position if it leaves play. At first there is none.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn update(sampler: &mut Sampler, node: Node, picked: Option<([f32; 3], Option<usize>)>) {
    let Sampler { tree, order, nearest, best } = sampler;
    if let Some((at, position)) = picked {
        let gap = tree.bounds[node.number].squared_gap(at);
        let is_near = best[node.number].is_some_and(|best| gap < best.nearest);
        if !is_near && !position.is_some_and(|position| node.points.contains(&position)) {
            return;
        }
    }
    let Some([left, right]) = node.children() else {
        let mut found = None;
        for position in node.points {
            let (point, own) = (tree.points[position], &mut nearest[position]);
            *own = picked.map_or(*own, |(at, _)| own.min(squared_distance(point.at, at)));
            found = better(found, order.candidate(*own, point.index, position));
        }
        best[node.number] = found;
        return;
    };
    let numbers = (left.number, right.number);
    update(sampler, left, picked);
    update(sampler, right, picked);
    sampler.best[node.number] = better(sampler.best[numbers.0], sampler.best[numbers.1]);
}

fn sample(
    job: &FromPoints,
    item: usize,
    rows: Range<usize>,
    out: View<1>,
    call: &Call,
) -> Result<()> {
    let (tree, order) = (
        KdTree::of_cloud(&job.clouds, item, rows.clone(), 0.0, call)?,
        PickOrder::new(job.rule, &rows),
    );
    let start = |at| if order.takes_part(at) { order.start() } else { OUT_OF_PLAY };
    let nearest = collected(tree.points.iter().map(|point| start(point.at)))?;
    let (best, root, is_exact) = (filled(tree.bounds.len(), None)?, tree.root(), order.is_exact());
    let (mut sampler, mut picked) = (Sampler { tree, order, nearest, best }, None);
    for round in 0..out.shape()[0] {
        call.check_stop()?;
        update(&mut sampler, root.clone(), picked);
        let mut index = -1;
        if let Some(best) = sampler.best[root.number].filter(|_| is_exact || round != 0) {
            let point = sampler.tree.points[best.position];
            if is_exact {
                sampler.nearest[best.position] = OUT_OF_PLAY;
            }
            (index, picked) =
                (point.index.into(), Some((point.at, is_exact.then_some(best.position))));
        } else if !is_exact && !rows.is_empty() {
            (index, picked) = (rows.start as i64, Some((job.clouds.point(item, rows.start), None)));
        } else {
            // Nothing is in play, so no place is near.
            picked = Some(([0.0; 3], None));
        }
        out.set_integer([round], index);
    }
    Ok(())
}

pub fn from_points(job: &FromPoints, out: &View<2>, call: &Call) -> Result<()> {
    let ([items, count], (clouds, _)) = (out.shape(), job.clouds.rows(call)?);
    let steps = (job.clouds.points.shape()[1] + 8 * count) / clouds.len().max(1);
    call.share(Tasks::new(items * clouds.len() * count.min(1), &[steps, 200]), |mut tasks| {
        tasks.try_for_each(|task| {
            let (item, (rows, picks)) = (task / clouds.len(), clouds[task % clouds.len()].clone());
            sample(job, item, rows, out.at([item]).narrowed(0, picks), call)
        })
    })
}

pub fn from_matrix(distances: &View<3>, rule: PickRule, out: &View<2>, call: &Call) -> Result<()> {
    let ([items, size, _], count) = (distances.shape(), out.shape()[1]);
    let (order, tasks) =
        (PickOrder::new(rule, &(0..size)), Tasks::new(items * count.min(1), &[size, count, 4]));
    call.workers(tasks, || filled(size, 0.0))?.run(|nearest, items| {
        for item in items {
            nearest.fill(order.start());
            let mut last = None;
            for round in 0..count {
                call.check_stop()?;
                let mut best = None;
                for (i, own) in
                    nearest.iter_mut().enumerate().filter(|_| round == 0 || last.is_some())
                {
                    *own = match last {
                        Some(last) if order.is_exact() && i == last => OUT_OF_PLAY,
                        Some(last) => own.min(distances.get([item, last, i])),
                        None => *own,
                    };
                    best = better(best, order.candidate(*own, i as u32, i));
                }
                last = best
                    .map(|best| best.position)
                    .or((!order.is_exact() && size != 0).then_some(0));
                out.set_integer([item, round], last.map_or(-1, |last| last as i64));
            }
        }
        Ok(())
    })
}
