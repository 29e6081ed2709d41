//! The arguments of the warps.

use crate::choices::Choices;
use crate::descriptors::{F32, F64, PIXELS};
use crate::image::exact_fill;
use crate::scene::Scene;
use inbounds::ffi::*;

/// An image, and what must match it.
struct Pictures {
    image: *const inb_tensor,
    fills: *const inb_tensor,
    exact_fill: *const inb_tensor,
    out: *const inb_tensor,
    /// The number of images, if they are a batch with a matrix or maps for each.
    tables: Vec<i64>,
    size: [i64; 2],
}

fn pictures(scene: &mut Scene) -> Pictures {
    let choose = &mut scene.choose;
    let (dtype, axes) = (choose.one_of(PIXELS), choose.one_of(&[(1, 4), (1, 3), (0, 4)]));
    let (images, channels) = (choose.length(3), if axes.1 == 4 { choose.length(6) } else { 1 });
    let [from, to] = [(); 2].map(|()| [images, choose.length(12), choose.length(12), channels]);
    let tables = if axes.0 == 0 && choose.any() { vec![images] } else { vec![] };
    let image = scene.input(dtype, &from[axes.0..axes.1]);
    let fills = scene.optional(|scene| scene.input(F32, &[channels]));
    let out = scene.output(dtype, &to[axes.0..axes.1]);
    let exact_fill = exact_fill(scene, channels);
    Pictures { image, fills, exact_fill, out, tables, size: [to[1], to[2]] }
}

fn any_options(choose: &mut Choices) -> inb_warp_options {
    inb_warp_options {
        size: 0,
        transform: choose.enumeration(&[INB_AFFINE, INB_PERSPECTIVE]),
        inverse: choose.enumeration(&[0, 1]),
        interpolation: choose.enumeration(&[INB_LINEAR, INB_NEAREST, INB_CUBIC]),
        border: choose.enumeration(&[0, 1, 2, 3, 4]),
        convention: choose.enumeration(&[INB_OPENCV, INB_OPENCV_CUDA]),
        fill: [300.0; 4].map(|most| choose.float(most)),
        matrix: [2.0, -1.0, 9.0, 1.0, 2.0, -9.0, 0.1, -0.1, 2.0]
            .map(|most| choose.float(most).into()),
        exact_fill: std::ptr::null(),
    }
}

fn transform(
    scene: &mut Scene,
    tables: &[i64],
    exact_fill: *const inb_tensor,
) -> (*const inb_tensor, *const inb_warp_options) {
    let options = any_options(&mut scene.choose);
    let rows = if options.transform == INB_AFFINE { 2 } else { 3 };
    let dtype = scene.choose.one_of(&[F32, F64]);
    let matrices = scene.optional(|scene| scene.input(dtype, &[tables, &[rows, 3]].concat()));
    (matrices, scene.options(|size| inb_warp_options { size, exact_fill, ..options }))
}

pub fn warp(scene: &mut Scene) {
    let Pictures { image, fills, exact_fill, out, tables, .. } = pictures(scene);
    let ((matrices, options), call) = (transform(scene, &tables, exact_fill), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("warp", || unsafe { inb_warp(image, matrices, fills, options, out, call) });
}

pub fn remap(scene: &mut Scene) {
    let Pictures { image, fills, exact_fill, out, tables, size } = pictures(scene);
    let [map_x, map_y] = [(); 2].map(|()| scene.input(F32, &[&tables[..], &size].concat()));
    let inb_warp_options { inverse: relative, interpolation, border, convention, fill, .. } =
        any_options(&mut scene.choose);
    let options = scene.options(|size| inb_remap_options {
        size,
        relative,
        interpolation,
        border,
        convention,
        fill,
        reserved: 0,
        exact_fill,
    });
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("remap", || unsafe { inb_remap(image, map_x, map_y, fills, options, out, call) });
}

pub fn warp_maps(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (shape, first) = ([3, 12, 12].map(|most| choose.length(most)), choose.below(2));
    let (matrices, options) = transform(scene, &shape[first..1], std::ptr::null());
    let [map_x, map_y] = [(); 2].map(|()| scene.output(F32, &shape[first..]));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("warp_maps", || unsafe { inb_warp_maps(matrices, options, map_x, map_y, call) });
}

pub fn rotation_matrix(scene: &mut Scene) {
    let [degrees, x_shift, y_shift] = [720.0; 3].map(|most| scene.choose.float(most).into());
    let matrix = scene.result::<[f64; 6]>().cast();
    // SAFETY: the pointer is null or into the scene's memory.
    scene.query("rotation_matrix", || unsafe {
        inb_rotation_matrix(degrees, x_shift, y_shift, matrix)
    });
}
