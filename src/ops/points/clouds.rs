//! Batches of points, cut into clouds, and the launch of `kernels/points/point_tree.cu`.

use crate::cuda::kernels::points::point_tree::{Cuts, PointTree, TreeBuilding};
use crate::cuda::{Alarm, Arena, Gpu, kernels as k};
use crate::error::{RangeRule, Result};
use crate::ops::Call;
use crate::ops::grid::{self, BoundsTree, GridSpace, SortSpace};
use crate::ops::heap::collected;
use crate::ops::sampling::limits::{check_count, product};
use crate::tensor::Axis::Is;
use crate::tensor::{INTEGERS, Tensor, View};
use std::ops::Range;

/// How the rows of each batch item are cut into clouds.
#[derive(Clone, Copy)]
pub struct Lengths {
    lengths: View<1>,
    rows: usize,
    rule: RangeRule,
}

impl Lengths {
    fn new(operator: &'static str, lengths: Option<&Tensor>, rows: usize) -> Self {
        let argument = lengths.map_or("lengths", |lengths| lengths.name);
        let requirement = "they must not be negative, and must add up to the rows of a batch item";
        Self {
            lengths: View::optional(lengths),
            rows,
            rule: RangeRule { operator, argument, requirement },
        }
    }

    pub fn clouds(&self) -> usize {
        if self.lengths.is_present() { self.lengths.shape()[0] } else { 1 }
    }

    /// For the CPU path, as `Call::check_range`. Each cloud's rows, unless the lengths are wrong.
    fn ranges(&self, call: &Call) -> Result<Option<Vec<Range<usize>>>> {
        let (rows, count) = (self.rows as i64, self.clouds());
        let (mut end, mut stray) = (0, (count == 0 && rows != 0).then_some((0, 0)));
        let ranges = collected((0..count).map(|i| {
            let length =
                if self.lengths.is_present() { self.lengths.get_integer([i]) } else { rows };
            let least = if i + 1 == count { rows - end } else { 0 };
            if !(least..=rows - end).contains(&length) {
                stray = stray.or(Some((i, length)));
                return 0..0;
            }
            end += length;
            (end - length) as usize..end as usize
        }))?;
        Ok(call.check_range(self.rule, stray)?.then_some(ranges))
    }

    fn carve(&self, arena: &mut Arena) -> Cuts {
        let (lengths, rows) = (self.lengths, self.rows as u32);
        Cuts { lengths, starts: arena.take(self.clouds() + 1), stray: Alarm::UNUSED, rows }
    }

    fn alarm(&self, gpu: &mut Gpu, call: &Call) -> Result<Alarm> {
        call.alarm_if(self.lengths.is_present(), gpu, self.rule)
    }
}

/// The rows of one cloud's points, and those of its results.
pub type CloudRows = (Range<usize>, Range<usize>);

#[derive(Clone, Copy)]
pub struct Clouds {
    pub points: View<3>,
    of_points: Lengths,
    of_results: Lengths,
}

impl Clouds {
    /// A batch item has `results` rows of results, which the second of `lengths` cuts.
    pub fn new(
        operator: &'static str,
        points: &Tensor,
        lengths: [Option<&Tensor>; 2],
        results: usize,
    ) -> Result<Self> {
        ensure!(
            lengths[0].is_some() == lengths[1].is_some(),
            INB_ERROR_INVALID_ARGUMENT,
            "{} is given alone; the points and the results must both be cut into clouds",
            lengths[0].or(lengths[1]).map_or("", |alone| alone.name)
        );
        if let [Some(first), Some(second)] = lengths {
            second.check(INTEGERS, [Is(first.shape()[0])])?;
        }
        let [items, rows, _] = points.view().shape();
        let of_points = Lengths::new(operator, lengths[0], rows);
        check_count(points, "points", product(&[items, rows]))?;
        check_count(points, "clouds", product(&[items, of_points.clouds()]))?;
        check_count(points, "rows of results", product(&[items, results]))?;
        let of_results = Lengths::new(operator, lengths[1], results);
        Ok(Self { points: points.view(), of_points, of_results })
    }

    pub fn count(&self) -> usize {
        self.points.shape()[0] * self.of_points.clouds()
    }

    /// Whether each batch item is one cloud, of at most this many points.
    pub fn are_whole_and_within(&self, most: usize) -> bool {
        !self.of_points.lengths.is_present() && self.points.shape()[1] <= most
    }

    pub fn point(&self, item: usize, row: usize) -> [f32; 3] {
        [0, 1, 2].map(|axis| self.points.get([item, row, axis]))
    }

    /// For the CPU path. The clouds that have results, and whether the lengths are sound. If they
    /// are not, all results are of one cloud without points.
    pub fn rows(&self, call: &Call) -> Result<(Vec<CloudRows>, bool)> {
        let ranges = self.of_points.ranges(call)?.zip(self.of_results.ranges(call)?);
        let Some((points, results)) = ranges else {
            return Ok((vec![(0..0, 0..self.of_results.rows)], false));
        };
        Ok((collected(points.into_iter().zip(results).filter(|it| !it.1.is_empty()))?, true))
    }

    pub fn carve_tree(&self, arena: &mut Arena) -> TreeBuilding {
        let [items, rows, _] = self.points.shape();
        let (count, given, cuts) = (items * rows, self.points, self.of_points.carve(arena));
        let result_cuts = self.of_results.carve(arena);
        let (points, bounds) = (arena.take(count), BoundsTree::carve(arena, count));
        TreeBuilding {
            tree: PointTree { given, cuts, result_cuts, points, bounds },
            grid: GridSpace::carve(arena),
            sort: SortSpace::carve(arena, count),
            curve: grid::carve_curve(arena, count.max(self.count())),
        }
    }

    pub fn build_tree(&self, gpu: &mut Gpu, mut params: TreeBuilding, call: &Call) -> Result<()> {
        params.tree.cuts.stray = self.of_points.alarm(gpu, call)?;
        params.tree.result_cuts.stray = self.of_results.alarm(gpu, call)?;
        let items = params.tree.points.len().max(self.of_points.clouds());
        gpu.launch_together(k::BUILD_POINT_TREE, grid::blocks_for(items / 8), &params)
    }
}
