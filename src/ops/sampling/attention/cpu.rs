//! Deformable attention on the CPU. Each head's values are first copied side by side.

use super::{Attention, Backward, Gradients};
use crate::error::Result;
use crate::ops::precision::Precision;
use crate::ops::sampling::bilinear::Bilinear;
use crate::ops::sampling::levels::Level;
use crate::ops::sampling::limits::product;
use crate::ops::sampling::pixels::dot;
use crate::ops::threads::{Tasks, by_rows};
use crate::ops::{Call, heap};
use crate::tensor::View;

/// The values of one image and head, with a row of zeros after them for corners that are missing.
struct Plane<R> {
    values: Vec<R>,
    pixels: usize,
    channels: usize,
    loaded: Option<(usize, usize)>,
}

impl<R: Precision> Plane<R> {
    fn new(values: &View<4>) -> Result<Self> {
        let [_, pixels, _, channels] = values.shape();
        Ok(Self {
            values: heap::filled((pixels + 1) * channels, R::ZERO)?,
            pixels,
            channels,
            loaded: None,
        })
    }

    fn load(&mut self, values: &View<4>, image: usize, head: usize) {
        if self.loaded.replace((image, head)) == Some((image, head)) {
            return;
        }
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
    /// The image and the head of a plane.
    fn plane(&self, number: usize) -> (usize, usize) {
        (number / self.values.shape()[2], number % self.values.shape()[2])
    }

    fn steps_of_query(&self) -> usize {
        product(&[self.values.shape()[3] + 32, self.weights.shape()[3], self.weights.shape()[4]])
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
    let [images, queries, heads, channels] = out.shape();
    let Some(levels) = job.levels.read(call)? else {
        spoil(out);
        return Ok(());
    };
    if out.shape().contains(&0) {
        return Ok(());
    }
    let loading = job.values.shape()[1] * channels / queries;
    let tasks =
        Tasks::new(images * heads * queries, &[job.steps_of_query().saturating_add(loading)]);
    let make = || Ok((Plane::<R>::new(&job.values)?, heap::filled(channels, R::ZERO)?));
    call.workers(tasks, make)?.run(|(plane, sums), tasks| {
        for (number, queries) in by_rows(tasks, queries) {
            let (image, head) = job.plane(number);
            plane.load(&job.values, image, head);
            for query in queries {
                sums.fill(R::ZERO);
                job.for_each_sample(&levels, [image, query, head], |_, _, weight: R, at| {
                    let ([a, b, c, d], w) =
                        (at.pixels.map(|it| plane.row(it)), at.shares().map(|it| weight * it));
                    for ((((sum, &a), &b), &c), &d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                        *sum = *sum + (w[0] * a + w[1] * b + w[2] * c + w[3] * d);
                    }
                });
                write_row(out, [image, query, head], sums);
            }
        }
        Ok(())
    })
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
    let [images, pixels, heads, channels] = attention.values.shape();
    // Without samples, the queries may be many more than any tensor has elements.
    let queries = if attention.weights.shape().contains(&0) { 0 } else { grad_out.shape()[1] };
    if images * heads == 0 || (queries == 0 && pixels * channels == 0) {
        return Ok(());
    }
    let steps = product(&[queries, attention.steps_of_query()]).saturating_add(pixels * channels);
    let make = || {
        // One pixel may take any number of samples, so it sums them in f64.
        let sums = heap::filled(if out.values.is_present() { pixels * channels } else { 0 }, 0.0)?;
        Ok((Plane::<R>::new(&attention.values)?, heap::filled(channels, R::ZERO)?, sums))
    };
    let mut workers = call.workers(Tasks::new(images * heads, &[steps, 3]), make)?;
    workers.run(|(plane, gradient, sums), planes| {
        for (image, head) in planes.map(|number| attention.plane(number)) {
            plane.load(&attention.values, image, head);
            sums.fill(0.0);
            for query in 0..queries {
                call.check_stop()?;
                read_row(&grad_out, [image, query, head], gradient);
                attention.for_each_sample(
                    &levels,
                    [image, query, head],
                    |index, level, weight: R, at| {
                        let [value, across, down] =
                            at.value_and_slopes(at.pixels.map(|it| dot(plane.row(it), gradient)));
                        let (width, height) = (R::of_index(level.width), R::of_index(level.height));
                        let own = [value, weight * (width * across), weight * (height * down)];
                        store_gradients(
                            out,
                            index,
                            if at.is_inside || !attention.has_open_border {
                                own
                            } else {
                                [R::ZERO; 3]
                            },
                        );
                        for (pixel, share) in at.pixels.into_iter().zip(at.shares()) {
                            let Some(pixel) = pixel.filter(|_| !sums.is_empty()) else { continue };
                            for (sum, &term) in sums[pixel * channels..].iter_mut().zip(&*gradient)
                            {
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
    })
}
