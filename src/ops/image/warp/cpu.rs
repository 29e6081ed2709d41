//! Warping on the CPU, pixel by pixel, with the arithmetic of the kernels.

use super::Warp;
use super::mapping::Mapping;
use super::sampling::{Filter, Taps};
use crate::ops::image::pixel::{Pixel, for_pixel};
use crate::ops::{Call, INB_WARN_NOT_FINITE};
use crate::tensor::View;
use std::array::from_fn;

pub fn warp(warp: &Warp, call: &Call) {
    call.warn_if(!for_pixel!(warp.dtype, warp_as(warp)), INB_WARN_NOT_FINITE);
}

/// Like the functions that it calls, returns whether every point was finite.
fn warp_as<T: Pixel>(warp: &Warp) -> bool {
    match warp.sampling.filter {
        Filter::Nearest => warp_with::<T, 1>(warp),
        Filter::Linear => warp_with::<T, 2>(warp),
        Filter::Cubic => warp_with::<T, 4>(warp),
    }
}

fn warp_with<T: Pixel, const K: usize>(warp: &Warp) -> bool {
    match warp.out.shape()[3] {
        channels if channels % 4 == 0 => warp_pixels::<T, K, 4>(warp),
        channels if channels % 3 == 0 => warp_pixels::<T, K, 3>(warp),
        _ => warp_pixels::<T, K, 1>(warp),
    }
}

/// With `K` taps on each axis, and `C` channels at a time.
// Without the instruction, `mul_add` is a library call.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn warp_pixels<T: Pixel, const K: usize, const C: usize>(warp: &Warp) -> bool {
    // A copy, which the compiler knows that no store to `out` changes.
    let warp = *warp;
    let Warp { out, mapping, sampling, .. } = &warp;
    let [images, height, width, channels] = out.shape();
    let mut all_finite = true;
    for image in 0..images {
        let matrix = mapping.matrix_of(image);
        for row in 0..height {
            for column in 0..width {
                let [x, y] = mapping.point(&matrix, [image, row, column]);
                all_finite &= x.is_finite() & y.is_finite();
                let taps = [sampling.taps::<K>(y), sampling.taps::<K>(x)];
                for first in (0..channels / C).map(|group| group * C) {
                    let pixel: [T; C] = sample(&warp, image, &taps, first);
                    if !out.set_run([image, row, column, first], pixel) {
                        (0..C).for_each(|c| out.set([image, row, column, first + c], pixel[c]));
                    }
                }
            }
        }
    }
    all_finite
}

#[inline(always)]
fn sample<T: Pixel, const K: usize, const C: usize>(
    Warp { image: source, sampling, .. }: &Warp,
    image: usize,
    [down, across]: &[Taps<K>; 2],
    first: usize,
) -> [T; C] {
    let [_, height, width, _] = source.shape();
    let mut pixels = [[[T::default(); C]; K]; K];
    let is_inside = |taps: &Taps<K>, length| taps.first >= 0 && taps.first as usize + K <= length;
    if is_inside(down, height) && is_inside(across, width) {
        for (y, row) in (down.first as usize..).zip(&mut pixels) {
            for (x, pixel) in (across.first as usize..).zip(row) {
                *pixel = read(source, [image, y, x, first]);
            }
        }
    } else {
        let mut fill = [T::default(); C];
        for (channel, value) in (first..).zip(&mut fill) {
            *value = sampling.fill(channel);
        }
        let rows: [_; K] = from_fn(|k| sampling.source_index(down.first + k as i64, height));
        let columns: [_; K] = from_fn(|k| sampling.source_index(across.first + k as i64, width));
        // Weights may not add up to exactly 1.
        if rows == [None; K] || columns == [None; K] {
            return fill;
        }
        for (y, row) in rows.into_iter().zip(&mut pixels) {
            for (x, pixel) in columns.into_iter().zip(row) {
                *pixel = y.zip(x).map_or(fill, |(y, x)| read(source, [image, y, x, first]));
            }
        }
    }
    if K == 1 { pixels[0][0] } else { blend(&pixels, down, across) }
}

#[inline(always)]
fn read<T: Pixel, const C: usize>(source: &View<4>, index: [usize; 4]) -> [T; C] {
    let [image, y, x, first] = index;
    match source.get_run(index) {
        Some(pixel) => pixel,
        None => from_fn(|c| source.get([image, y, x, first + c])),
    }
}

#[inline(always)]
fn blend<T: Pixel, const K: usize, const C: usize>(
    pixels: &[[[T; C]; K]; K],
    down: &Taps<K>,
    across: &Taps<K>,
) -> [T; C] {
    let mut sums = [T::SUM_START; C];
    for (row, row_weight) in pixels.iter().zip(down.weights) {
        for (pixel, column_weight) in row.iter().zip(across.weights) {
            for (sum, value) in sums.iter_mut().zip(pixel) {
                *sum = T::add_weighted(*sum, row_weight * column_weight, value.decode());
            }
        }
    }
    let mut pixel = [T::default(); C];
    for (value, sum) in pixel.iter_mut().zip(sums) {
        *value = T::encode(sum);
    }
    pixel
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn build_maps(mapping: &Mapping, maps: &[View<3>; 2], call: &Call) {
    let [images, height, width] = maps[0].shape();
    for image in 0..images {
        let matrix = mapping.matrix_of(image);
        for row in 0..height {
            for column in 0..width {
                let point = mapping.point(&matrix, [image, row, column]);
                for (map, coordinate) in maps.iter().zip(point) {
                    call.warn_if(!coordinate.is_finite(), INB_WARN_NOT_FINITE);
                    map.set([image, row, column], coordinate);
                }
            }
        }
    }
}
