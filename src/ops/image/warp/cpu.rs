//! Warping on the CPU, with the arithmetic of the kernels. The taps of a run of pixels are found
//! first, in loops that vectorise, and then gathered.
//!
//! Without the instruction, `mul_add` is a library call, hence the versions for FMA.

use super::Warp;
use super::cpu_words::{self, Blender};
use super::mapping::Mapping;
use super::sampling::{Filter, Sampling};
use crate::error::Result;
use crate::ops::image::pixel::{Pixel, for_pixel};
use crate::ops::threads::{Tasks, by_rows};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;
use std::array::from_fn;
use std::ops::Range;

pub(super) const RUN: usize = 64;
/// Runs above one another read much the same lines of the cache, however the image is turned.
const TILE_ROWS: usize = 16;

/// For each pixel of a run, `K` consecutive taps on one axis.
pub struct Axis<const K: usize> {
    pub first: [i32; RUN],
    pub weights: [[f32; RUN]; K],
}

/// Consecutive pixels of a row of the output.
pub struct Run<const K: usize> {
    /// The image, row and column of the first.
    pub start: [usize; 3],
    pub length: usize,
    pub down: Axis<K>,
    pub across: Axis<K>,
}

pub fn warp(warp: &Warp, call: &Call) -> Result<()> {
    for_pixel!(warp.dtype, warp_as(warp, call))
}

fn warp_as<T: Pixel>(warp: &Warp, call: &Call) -> Result<()> {
    match warp.sampling.taps {
        Filter::Nearest => warp_with::<T, 1>(warp, call),
        Filter::Linear => warp_with::<T, 2>(warp, call),
        Filter::Cubic => warp_with::<T, 4>(warp, call),
    }
}

fn warp_with<T: Pixel, const K: usize>(warp: &Warp, call: &Call) -> Result<()> {
    let [images, height, width, channels] = warp.out.shape();
    call.share(Tasks::new(images * height, &[width, channels, K * K]), |rows| {
        let (mut blender, gather) = (Blender::<T>::new::<K>(warp), gather_for::<T, K>(channels));
        let axis = || Axis { first: [0; RUN], weights: [[0.0; RUN]; K] };
        let mut run = Run { start: [0; 3], length: 0, down: axis(), across: axis() };
        for_each_run(&warp.mapping, [height, width], rows, call, &mut |start, [xs, ys]| {
            (run.start, run.length) = (start, xs.len());
            find_taps(&warp.sampling, xs, &mut run.across);
            find_taps(&warp.sampling, ys, &mut run.down);
            match &mut blender {
                Some(blender) => cpu_words::write(warp, &run, blender),
                None => gather(warp, &run),
            }
        });
        Ok(())
    })
}

/// Receives the image, row and column at which a run starts, and the x and y of its points.
type Visit<'a> = &'a mut dyn FnMut([usize; 3], [&[f32]; 2]);

/// `rows` counts through all images.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn for_each_run(
    mapping: &Mapping,
    sides: [usize; 2],
    rows: Range<usize>,
    call: &Call,
    visit: Visit,
) {
    let ([height, width], mapping) = (sides, *mapping);
    let (mut xs, mut ys) = ([0.0; RUN], [0.0; RUN]);
    for (image, rows) in by_rows(rows, height) {
        let matrix = mapping.matrix_of(image);
        let tiles = rows
            .clone()
            .step_by(TILE_ROWS)
            .flat_map(|top| (0..width).step_by(RUN).map(move |left| (top, left)));
        for (top, left) in tiles {
            for row in top..rows.end.min(top + TILE_ROWS) {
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
pub fn write_at_border<T: Pixel, const K: usize>(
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

pub fn build_maps(mapping: &Mapping, maps: &[View<3>; 2], call: &Call) -> Result<()> {
    let [images, height, width] = maps[0].shape();
    call.share(Tasks::new(images * height, &[width, 2]), |rows| {
        for_each_run(mapping, [height, width], rows, call, &mut |[image, row, left], points| {
            for (map, coordinates) in maps.iter().zip(points) {
                (left..).zip(coordinates).for_each(|(x, &value)| map.set([image, row, x], value));
            }
        });
        Ok(())
    })
}
