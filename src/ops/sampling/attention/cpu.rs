//! Deformable attention on the CPU. Each head's values are first copied side by side.

use super::{Attention, Backward, Gradients};
use crate::error::Result;
use crate::ops::precision::Precision;
use crate::ops::sampling::bilinear::Bilinear;
use crate::ops::sampling::levels::Level;
use crate::ops::sampling::limits::product;
use crate::ops::sampling::pixels::dot;
use crate::ops::{Call, heap};
use crate::tensor::View;

/// The values of one image and head, with a row of zeros after them for corners that are missing.
struct Plane<R> {
    values: Vec<R>,
    pixels: usize,
    channels: usize,
}

impl<R: Precision> Plane<R> {
    fn new(values: &View<4>) -> Result<Self> {
        let [_, pixels, _, channels] = values.shape();
        Ok(Self { values: heap::filled((pixels + 1) * channels, R::ZERO)?, pixels, channels })
    }

    fn load(&mut self, values: &View<4>, image: usize, head: usize) {
        for (pixel, row) in
            self.values.chunks_mut(self.channels.max(1)).take(self.pixels).enumerate()
        {
            read_row(values, [image, pixel, head], row);
        }
    }

    fn row(&self, pixel: Option<usize>) -> &[R] {
        &self.values[pixel.unwrap_or(self.pixels) * self.channels..][..self.channels]
    }
}

fn read_row<R: Precision>(view: &View<4>, [image, row, head]: [usize; 3], values: &mut [R]) {
    for (channel, value) in values.iter_mut().enumerate() {
        *value = R::read(view, [image, row, head, channel]);
    }
}

fn write_row<R: Precision>(view: &View<4>, [image, row, head]: [usize; 3], values: &[R]) {
    for (channel, value) in values.iter().enumerate() {
        value.write(view, [image, row, head, channel]);
    }
}

fn spoil<const N: usize>(view: &View<N>) {
    let shape = view.shape();
    for mut rest in 0..if view.is_present() { product(&shape) } else { 0 } {
        let index = shape.map(|length| {
            let position = rest % length;
            rest /= length;
            position
        });
        view.set_f32(index, f32::NAN);
    }
}

impl Attention {
    /// Each image and head.
    fn planes(&self) -> impl Iterator<Item = (usize, usize)> {
        let [images, _, heads, _] = self.values.shape();
        (0..images * heads).map(move |plane| (plane / heads, plane % heads))
    }

    /// Calls `visit(index in weights, level, weight, position)` for each sample of a query.
    #[inline]
    fn for_each_sample<R: Precision>(
        &self,
        levels: &[Level],
        [image, query, head]: [usize; 3],
        mut visit: impl FnMut([usize; 5], Level, R, Bilinear<R>),
    ) {
        for (number, &level) in levels.iter().enumerate() {
            for point in 0..self.weights.shape()[4] {
                let index = [image, query, head, number, point];
                let [x, y] = [0, 1].map(|axis| {
                    R::read(&self.locations, [image, query, head, number, point, axis])
                });
                let position =
                    |location: R, length| location.mul_add(R::of_index(length), -R::HALF);
                let (across, down) = (position(x, level.width), position(y, level.height));
                let mut at = Bilinear::new(across, down, level, self.has_open_border);
                let mut weight = R::read(&self.weights, index);
                if self.has_open_border && !at.is_inside {
                    weight = R::ZERO;
                } else if !x.is_finite() || !y.is_finite() {
                    (at.across, at.down) = (f32::NAN.into(), f32::NAN.into());
                }
                visit(index, level, weight, at);
            }
        }
    }
}

pub fn attend<R: Precision>(job: &Attention, out: &View<4>, call: &Call) -> Result<()> {
    let [_, queries, _, channels] = out.shape();
    let Some(levels) = job.levels.read(call)? else {
        spoil(out);
        return Ok(());
    };
    if out.shape().contains(&0) {
        return Ok(());
    }
    let (mut plane, mut sums) = (Plane::<R>::new(&job.values)?, heap::filled(channels, R::ZERO)?);
    for (image, head) in job.planes() {
        plane.load(&job.values, image, head);
        for query in 0..queries {
            sums.fill(R::ZERO);
            job.for_each_sample(&levels, [image, query, head], |_, _, weight: R, at| {
                let ([a, b, c, d], w) =
                    (at.pixels.map(|it| plane.row(it)), at.shares().map(|it| weight * it));
                for ((((sum, &a), &b), &c), &d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *sum = *sum + (w[0] * a + w[1] * b + w[2] * c + w[3] * d);
                }
            });
            write_row(out, [image, query, head], &sums);
        }
    }
    Ok(())
}

/// The gradients of one sample's location and weight.
fn store_gradients<R: Precision>(
    out: &Gradients,
    index: [usize; 5],
    [of_weight, of_x, of_y]: [R; 3],
) {
    let [image, query, head, level, point] = index;
    if out.weights.is_present() {
        of_weight.write(&out.weights, index);
    }
    if out.locations.is_present() {
        of_x.write(&out.locations, [image, query, head, level, point, 0]);
        of_y.write(&out.locations, [image, query, head, level, point, 1]);
    }
}

pub fn attend_back<R: Precision>(job: &Backward, out: &Gradients, call: &Call) -> Result<()> {
    let (attention, grad_out) = (&job.attention, job.grad_out.view());
    let Some(levels) = attention.levels.read(call)? else {
        spoil(&out.values);
        spoil(&out.locations);
        spoil(&out.weights);
        return Ok(());
    };
    let [_, pixels, _, channels] = attention.values.shape();
    // Without samples, the queries may be many more than any tensor has elements.
    let queries = if attention.weights.shape().contains(&0) { 0 } else { grad_out.shape()[1] };
    if attention.planes().next().is_none() || (queries == 0 && pixels * channels == 0) {
        return Ok(());
    }
    let (mut plane, mut gradient) =
        (Plane::<R>::new(&attention.values)?, heap::filled(channels, R::ZERO)?);
    // One pixel may take any number of samples, so it sums them in f64.
    let mut sums = heap::filled(if out.values.is_present() { pixels * channels } else { 0 }, 0.0)?;
    for (image, head) in attention.planes() {
        plane.load(&attention.values, image, head);
        sums.fill(0.0);
        for query in 0..queries {
            read_row(&grad_out, [image, query, head], &mut gradient);
            attention.for_each_sample(
                &levels,
                [image, query, head],
                |index, level, weight: R, at| {
                    let [value, across, down] =
                        at.value_and_slopes(at.pixels.map(|it| dot(plane.row(it), &gradient)));
                    let (width, height) = (R::of_index(level.width), R::of_index(level.height));
                    let own = [value, weight * (width * across), weight * (height * down)];
                    store_gradients(
                        out,
                        index,
                        if at.is_inside || !attention.has_open_border { own } else { [R::ZERO; 3] },
                    );
                    for (pixel, share) in at.pixels.into_iter().zip(at.shares()) {
                        let Some(pixel) = pixel.filter(|_| !sums.is_empty()) else { continue };
                        for (sum, &term) in sums[pixel * channels..].iter_mut().zip(&gradient) {
                            *sum += (weight * share * term).into();
                        }
                    }
                },
            );
        }
        for (pixel, row) in sums.chunks(channels.max(1)).enumerate() {
            write_row::<f64>(&out.values, [image, pixel, head], row);
        }
    }
    Ok(())
}
