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
    origin: Vector,
    normal: Vector,
    height: f64,
}

type Vector = [f64; 3];

fn from(origin: Vector, point: Point) -> Vector {
    [0, 1, 2].map(|axis| f64::from(point[axis]) - origin[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [[1, 2], [2, 0], [0, 1]].map(|[i, j]| a[i] * b[j] - a[j] * b[i])
}

fn longest(vectors: impl Iterator<Item = Vector>) -> Vector {
    let measured = vectors.map(|vector| (dot(vector, vector), vector));
    measured.fold((0.0, [0.0; 3]), |best, next| if next.0 > best.0 { next } else { best }).1
}

impl Front {
    /// The better of two: one that faces the mean of `points`, and one that lies as `others` do if
    /// they are flat.
    fn new(others: &[Point], points: &[Point]) -> Self {
        let mean = |points: &[Point], origin: Vector| {
            let add = |sum: Vector, next: Vector| [0, 1, 2].map(|axis| sum[axis] + next[axis]);
            let sum = points.iter().map(|&it| from(origin, it)).fold([0.0; 3], add);
            sum.map(|sum| sum / points.len() as f64)
        };
        let origin = mean(others, [0.0; 3]);
        let (ahead, around) = (mean(points, origin), others.iter().map(|&it| from(origin, it)));
        let along = longest(around.clone());
        let upright = longest(around.clone().map(|it| cross(along, it)));
        let [facing, flat] = [ahead, upright].map(|direction| {
            let length = dot(direction, direction).sqrt().copysign(dot(direction, ahead));
            let normal = direction.map(|it| it / length);
            let height = around.clone().map(|it| dot(it, normal)).fold(0.0, f64::max);
            (dot(ahead, normal) - height, Self { origin, normal, height })
        });
        if flat.0 > facing.0 { flat.1 } else { facing.1 }
    }

    /// NaN if the two means are one point.
    fn gap(&self, point: Point) -> f64 {
        dot(from(self.origin, point), self.normal) - self.height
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
