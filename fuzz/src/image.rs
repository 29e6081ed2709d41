//! The arguments of the operators that resize images.

use crate::choices::Choices;
use crate::descriptors::{F32, F64, I64, PIXELS, U64};
use crate::scene::{LEGAL_BUT_SLOW, Scene};
use inbounds::ffi::*;

/// Which of the image, row, column and channel axes a tensor has.
const RANKS: &[(usize, usize)] = &[(1, 4), (1, 3), (0, 4)];

/// Sometimes enough for the longest kind of window.
fn side(choose: &mut Choices) -> i64 {
    let most = if choose.rarely() { 300 } else { 12 };
    choose.length(most)
}

/// A shrink reads every pixel of a broadcast image, which for a huge one is legal but slow.
fn is_slow(shape: [i64; 4]) -> bool {
    let is_legal = shape.iter().all(|length| (1..=*LEGAL_BUT_SLOW.end()).contains(length));
    is_legal && shape.into_iter().fold(1, i64::saturating_mul) > 1 << 20
}

/// The interpolation, the convention, and whether to antialias.
fn method(choose: &mut Choices) -> [i32; 3] {
    [&[0, 1, 2, 3, 4, 6][..], &[0, 1, 2, 3, 4], &[0, 1]].map(|usual| choose.enumeration(usual))
}

/// Usually null.
pub fn exact_fill(scene: &mut Scene, channels: i64) -> *const inb_tensor {
    if !scene.choose.sometimes() {
        return std::ptr::null();
    }
    let (dtype, rank) = (scene.choose.one_of(&[I64, U64, F64]), scene.choose.below(2));
    scene.input(dtype, &[channels][..rank])
}

pub fn resize(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (dtype, axes) = (choose.one_of(PIXELS), choose.one_of(RANKS));
    let (images, channels) = (choose.length(3), choose.length(5));
    let [from, to] = [(); 2].map(|()| [images, side(choose), side(choose), channels]);
    if is_slow(from) {
        return;
    }
    let [interpolation, convention, antialias] = method(choose);
    let [scale_y, scale_x] = [1, 2].map(|k| {
        let near = (to[k] as f64 + f64::from(choose.float(1.5)) - 0.5) / from[k] as f64;
        if choose.sometimes() { near } else { 0.0 }
    });
    let options = scene.options(|size| inb_resize_options {
        size,
        interpolation,
        convention,
        antialias,
        scale_y,
        scale_x,
    });
    let image = scene.input(dtype, &from[axes.0..axes.1]);
    let (out, call) = (scene.output(dtype, &to[axes.0..axes.1]), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("resize", || unsafe { inb_resize(image, options, out, call) });
}

pub fn pyramid(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (dtype, axes) = (choose.one_of(PIXELS), choose.one_of(RANKS));
    let from = [choose.length(3), choose.length(12), choose.length(12), choose.length(5)];
    let direction = choose.enumeration(&[INB_PYRAMID_DOWN, INB_PYRAMID_UP]);
    let step = |side: i64| {
        if direction == INB_PYRAMID_UP { side.wrapping_mul(2) } else { side - side / 2 }
    };
    let to = [from[0], step(from[1]), step(from[2]), from[3]];
    let options = scene.options(|size| inb_pyramid_options { size, direction });
    let image = scene.input(dtype, &from[axes.0..axes.1]);
    let (out, call) = (scene.output(dtype, &to[axes.0..axes.1]), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("pyramid", || unsafe { inb_pyramid(image, options, out, call) });
}

pub fn letterbox(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let [dtype, out_dtype] = [(); 2].map(|()| choose.one_of(PIXELS));
    let (count, channels) = (choose.length(3), choose.length(4));
    let [from, to] = [(); 2].map(|()| [count, side(choose), side(choose), channels]);
    if is_slow(from) {
        return;
    }
    let [interpolation, convention, antialias] = method(choose);
    let [fit, shrink_only, swap_red_blue] =
        [&[0, 1, 2][..], &[0, 1], &[0, 1]].map(|usual| choose.enumeration(usual));
    let [fill, mean, std] = [(); 3].map(|()| [300.0; 4].map(|most| 1.0 + choose.float(most)));
    // Label images can only be copied.
    let (out_dtype, mean, std) =
        if choose.any() { (dtype, [0.0; 4], [1.0; 4]) } else { (out_dtype, mean, std) };
    // A greater number would promise descriptors that are not there.
    let descriptors = choose.enumeration(&[1]).min(1);
    let exact_fill = exact_fill(scene, channels);
    let options = scene.options(|size| inb_letterbox_options {
        size,
        descriptors,
        interpolation,
        convention,
        antialias,
        fit,
        shrink_only,
        swap_red_blue,
        fill,
        mean,
        std,
        exact_fill,
    });
    let (images, out) = (scene.input(dtype, &from), scene.output(out_dtype, &to));
    let (placements, call) = (scene.optional(|scene| scene.output(F32, &[count, 4])), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("letterbox", || unsafe { inb_letterbox(images, options, out, placements, call) });
}
