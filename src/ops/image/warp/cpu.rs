//! Warping on the CPU, with the arithmetic of the kernels. The taps of a run of pixels are found
//! first, in loops that vectorise, and then gathered.
//!
//! Without the instruction, `mul_add` is a library call, hence the versions for FMA.

use super::Warp;
use super::mapping::Mapping;
use super::sampling::{Filter, Sampling};
use crate::ops::image::pixel::{Pixel, for_pixel};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;
use std::array::from_fn;
use std::ops::Range;

const RUN: usize = 64;

/// For each pixel of a run, `K` consecutive taps on one axis.
struct Axis<const K: usize> {
    first: [i32; RUN],
    weights: [[f32; RUN]; K],
}

/// Consecutive pixels of a row of the output.
struct Run<const K: usize> {
    /// The image, row and column of the first.
    start: [usize; 3],
    length: usize,
    down: Axis<K>,
    across: Axis<K>,
}

pub fn warp(warp: &Warp, call: &Call) {
    for_pixel!(warp.dtype, warp_as(warp, call));
}

fn warp_as<T: Pixel>(warp: &Warp, call: &Call) {
    let channels = warp.out.shape()[3];
    match warp.sampling.taps {
        Filter::Nearest => warp_with(warp, gather_for::<T, 1>(channels), call),
        Filter::Linear => warp_with(warp, gather_for::<T, 2>(channels), call),
        Filter::Cubic => warp_with(warp, gather_for::<T, 4>(channels), call),
    }
}

fn warp_with<const K: usize>(warp: &Warp, gather: Gather<K>, call: &Call) {
    let axis = || Axis { first: [0; RUN], weights: [[0.0; RUN]; K] };
    let mut run = Run { start: [0; 3], length: 0, down: axis(), across: axis() };
    let [images, height, width, _] = warp.out.shape();
    for_each_run(&warp.mapping, [images, height, width], call, &mut |start, [xs, ys]| {
        (run.start, run.length) = (start, xs.len());
        find_taps(&warp.sampling, xs, &mut run.across);
        find_taps(&warp.sampling, ys, &mut run.down);
        gather(warp, &run);
    });
}

/// Receives the image, row and column at which a run starts, and the x and y of its points.
type Visit<'a> = &'a mut dyn FnMut([usize; 3], [&[f32]; 2]);

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn for_each_run(mapping: &Mapping, shape: [usize; 3], call: &Call, visit: Visit) {
    let ([images, height, width], mapping) = (shape, *mapping);
    let (mut xs, mut ys) = ([0.0; RUN], [0.0; RUN]);
    for image in 0..images {
        let matrix = mapping.matrix_of(image);
        for row in 0..height {
            for left in (0..width).step_by(RUN) {
                let length = RUN.min(width - left);
                let (xs, ys) = (&mut xs[..length], &mut ys[..length]);
                mapping.find_points(&matrix, [image, row, left], xs, ys);
                let all_finite = |all: &[f32]| all.iter().fold(true, |all, x| all & x.is_finite());
                call.warn_if(!(all_finite(xs) && all_finite(ys)), INB_WARN_NOT_FINITE);
                visit([image, row, left], [xs, ys]);
            }
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn find_taps<const K: usize>(sampling: &Sampling, coordinates: &[f32], axis: &mut Axis<K>) {
    for (i, &coordinate) in (0..RUN).zip(coordinates) {
        let (first, weights) = sampling.taps::<K>(coordinate);
        axis.first[i] = first;
        for (table, weight) in axis.weights.iter_mut().zip(weights) {
            table[i] = weight;
        }
    }
}

type Gather<const K: usize> = fn(&Warp, &Run<K>);

fn gather_for<T: Pixel, const K: usize>(channels: usize) -> Gather<K> {
    match channels {
        _ if channels.is_multiple_of(4) => gather::<T, K, 4>,
        _ if channels.is_multiple_of(3) => gather::<T, K, 3>,
        _ => gather::<T, K, 1>,
    }
}

/// Writes a run, `C` channels at a time.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn gather<T: Pixel, const K: usize, const C: usize>(warp: &Warp, run: &Run<K>) {
    // Copies, which the compiler knows that no store to `out` changes.
    let (Warp { image: source, out, .. }, [image, row, left]) = (*warp, run.start);
    let [_, height, width, channels] = source.shape();
    for first in (0..channels).step_by(C) {
        for i in 0..run.length.min(RUN) {
            // A negative index becomes one that is beyond any axis.
            let [top, near] = [&run.down, &run.across].map(|axis| axis.first[i] as u32 as usize);
            if top + K > height || near + K > width {
                write_at_border::<T, K>(warp, run, i, first..first + C);
                continue;
            }
            let mut pixels = [[[T::default(); C]; K]; K];
            for (y, pixels) in (top..).zip(&mut pixels) {
                for (x, pixel) in (near..).zip(pixels) {
                    *pixel = match source.get_run([image, y, x, first]) {
                        Some(pixel) => pixel,
                        None => read_strided(&warp.image, [image, y, x, first]),
                    };
                }
            }
            let pixel = blend(&pixels, run, i);
            if !out.set_run([image, row, left + i, first], pixel) {
                write_strided(&warp.out, [image, row, left + i, first], pixel);
            }
        }
    }
}

#[inline(never)]
fn read_strided<T: Pixel, const C: usize>(view: &View<4>, [n, y, x, first]: [usize; 4]) -> [T; C] {
    from_fn(|c| view.get([n, y, x, first + c]))
}

#[inline(never)]
fn write_strided<T: Pixel, const C: usize>(view: &View<4>, index: [usize; 4], pixel: [T; C]) {
    let [n, y, x, first] = index;
    (first..).zip(pixel).for_each(|(c, value)| view.set([n, y, x, c], value));
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn write_at_border<T: Pixel, const K: usize>(
    warp: &Warp,
    run: &Run<K>,
    i: usize,
    channels: Range<usize>,
) {
    let (Warp { image: source, out, sampling, .. }, [image, row, left]) = (warp, run.start);
    let [_, height, width, _] = source.shape();
    let rows = sampling.source_indices::<K>(run.down.first[i], height);
    let columns = sampling.source_indices::<K>(run.across.first[i], width);
    // Weights may not add up to exactly 1.
    let is_fill = rows == [None; K] || columns == [None; K];
    for c in channels {
        let mut value: T = sampling.fill(c);
        if !is_fill {
            let tap = |y, x| Option::zip(y, x).map_or(value, |(y, x)| source.get([image, y, x, c]));
            [value] = blend(&rows.map(|y| columns.map(|x| [tap(y, x)])), run, i);
        }
        out.set([image, row, left + i, c], value);
    }
}

#[inline(always)]
fn blend<T: Pixel, const K: usize, const C: usize>(
    pixels: &[[[T; C]; K]; K],
    Run { down, across, .. }: &Run<K>,
    i: usize,
) -> [T; C] {
    let mut result = pixels[0][0];
    if K == 1 {
        return result;
    }
    let mut sums = [T::SUM_START; C];
    for (row, down) in pixels.iter().zip(&down.weights) {
        for (pixel, across) in row.iter().zip(&across.weights) {
            for (sum, value) in sums.iter_mut().zip(pixel) {
                *sum = T::add_weighted(*sum, down[i] * across[i], value.decode());
            }
        }
    }
    for (value, sum) in result.iter_mut().zip(sums) {
        *value = T::encode(sum);
    }
    result
}

pub fn build_maps(mapping: &Mapping, maps: &[View<3>; 2], call: &Call) {
    for_each_run(mapping, maps[0].shape(), call, &mut |[image, row, left], points| {
        for (map, coordinates) in maps.iter().zip(points) {
            (left..).zip(coordinates).for_each(|(x, &value)| map.set([image, row, x], value));
        }
    });
}
