//! Whether two sets of points hold a pair of neighbours, on the CPU, without trying every pair.

use crate::ops::points::cloud::{Point, squared_distance, squared_length};

/// Up to this many pairs are simply tried.
const FEW_PAIRS: usize = 256;

struct Bounds {
    low: Point,
    high: Point,
}

impl Bounds {
    fn of(points: &[Point]) -> Self {
        let extreme = |pick: fn(f32, f32) -> f32| {
            points
                .iter()
                .fold(points[0], |so_far, point| [0, 1, 2].map(|a| pick(so_far[a], point[a])))
        };
        Self { low: extreme(f32::min), high: extreme(f32::max) }
    }

    /// Rounding is monotonic, so no point inside gets a smaller squared distance from `point`.
    fn squared_gap(&self, point: Point) -> f32 {
        squared_length(
            [0, 1, 2].map(|a| (self.low[a] - point[a]).max(point[a] - self.high[a]).max(0.0)),
        )
    }

    fn longest_axis(&self) -> usize {
        let side = |axis: usize| self.high[axis] - self.low[axis];
        (0..3).max_by(|&a, &b| side(a).total_cmp(&side(b))).unwrap_or(0)
    }
}

/// A plane that has all of `others` behind it and faces `points`. Between two sheets that are
/// aslant, it rules out what upright bounds cannot.
struct Front {
    origin: [f64; 3],
    normal: [f64; 3],
    height: f64,
}

impl Front {
    fn new(others: &[Point], points: &[Point]) -> Self {
        let mean = |points: &[Point]| {
            let sum = |a: usize| points.iter().map(|point| f64::from(point[a])).sum::<f64>();
            [0, 1, 2].map(|axis| sum(axis) / points.len() as f64)
        };
        let (origin, ahead) = (mean(others), mean(points));
        let step = [0, 1, 2].map(|axis| ahead[axis] - origin[axis]);
        let length = step.iter().map(|it| it * it).sum::<f64>().sqrt();
        let through_mean = Self { origin, normal: step.map(|it| it / length), height: 0.0 };
        let height = others.iter().map(|&it| through_mean.gap(it)).fold(0.0, f64::max);
        Self { height, ..through_mean }
    }

    /// NaN if the two means are one point.
    fn gap(&self, point: Point) -> f64 {
        (0..3).map(|a| (f64::from(point[a]) - self.origin[a]) * self.normal[a]).sum::<f64>()
            - self.height
    }
}

/// Moves the points within reach of `others` to the front, and returns them.
fn within_reach<'a>(
    points: &'a mut [Point],
    others: &[Point],
    squared_radius: f32,
) -> &'a mut [Point] {
    if others.is_empty() {
        return &mut [];
    }
    let (bounds, mut kept) = (Bounds::of(others), 0);
    // Rounding takes less than this from a distance in f32.
    let (front, beyond) =
        (Front::new(others, points), f64::from(squared_radius).sqrt() * (1.0 + 3e-7));
    for i in 0..points.len() {
        let is_beyond = front.gap(points[i]) > beyond;
        if !is_beyond && bounds.squared_gap(points[i]) < squared_radius {
            points.swap(kept, i);
            kept += 1;
        }
    }
    &mut points[..kept]
}

/// Drops the points that are out of the other set's reach, then halves the larger set and recurses.
/// Both sets are reordered.
pub fn any_near(a: &mut [Point], b: &mut [Point], squared_radius: f32) -> bool {
    let near = |&p: &Point, &q: &Point| squared_distance(p, q) < squared_radius;
    if a.len() * b.len() <= FEW_PAIRS {
        return a.iter().any(|p| b.iter().any(|q| near(p, q)));
    }
    if a.iter().zip(&*b).take(FEW_PAIRS).any(|(p, q)| near(p, q)) {
        return true;
    }
    let a = within_reach(a, b, squared_radius);
    let b = within_reach(b, a, squared_radius);
    if b.is_empty() {
        return false;
    }
    let (larger, smaller) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let (axis, middle) = (Bounds::of(larger).longest_axis(), larger.len() / 2);
    larger.select_nth_unstable_by(middle, |p, q| p[axis].total_cmp(&q[axis]));
    let (low, high) = larger.split_at_mut(middle);
    any_near(low, smaller, squared_radius) || any_near(high, smaller, squared_radius)
}
