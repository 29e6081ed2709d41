//! The arguments of the image operators.

use crate::descriptors::{F32, U8};
use crate::scene::Scene;
use inbounds::ffi::*;

pub fn resize(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (dtype, axes) = (choose.one_of(&[U8, F32]), choose.one_of(&[(1, 4), (1, 3), (0, 4)]));
    let (images, channels) = (choose.length(3), choose.length(5));
    let [from, to] = [(); 2].map(|()| [images, choose.length(12), choose.length(12), channels]);
    let interpolation = choose.enumeration(&[INB_NEAREST, INB_LINEAR]);
    let options = scene.options(|size| inb_resize_options { size, interpolation });
    let image = scene.input(dtype, &from[axes.0..axes.1]);
    let (out, call) = (scene.output(dtype, &to[axes.0..axes.1]), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("resize", || unsafe { inb_resize(image, options, out, call) });
}
