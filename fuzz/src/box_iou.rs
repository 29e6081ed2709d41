//! The arguments of the overlap matrices.

use crate::descriptors::{BF16, F16, F32, F64};
use crate::scene::Scene;
use inbounds::ffi::*;

/// `a`, `b` and `out`.
fn tensors(scene: &mut Scene, fields: i64, aligned: i32) -> [*const inb_tensor; 3] {
    let choose = &mut scene.choose;
    let dtypes = [(); 2].map(|()| choose.one_of(&[F32, F64, F16, BF16]));
    let rows = choose.items();
    let columns = if aligned == 1 { rows } else { choose.items() };
    let out_shape = &[rows, columns][..if aligned == 1 { 1 } else { 2 }];
    [
        scene.input(dtypes[0], &[rows, fields]),
        scene.input(dtypes[1], &[columns, fields]),
        scene.output(if dtypes.contains(&F64) { F64 } else { F32 }, out_shape),
    ]
}

pub fn upright(scene: &mut Scene) {
    let [mode, aligned, offset] = [(); 3].map(|()| scene.choose.enumeration(&[0, 1]));
    let options = scene.options(|size| inb_box_iou_options { size, mode, aligned, offset });
    let ([a, b, out], call) = (tensors(scene, 4, aligned), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("box_iou", || unsafe { inb_box_iou(a, b, options, out, call) });
}

pub fn rotated(scene: &mut Scene) {
    let [mode, aligned, counter_clockwise] = [(); 3].map(|()| scene.choose.enumeration(&[0, 1]));
    let options = scene.options(|size| inb_box_iou_rotated_options {
        size,
        mode,
        aligned,
        counter_clockwise,
    });
    let ([a, b, out], call) = (tensors(scene, 5, aligned), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("box_iou_rotated", || unsafe { inb_box_iou_rotated(a, b, options, out, call) });
}
