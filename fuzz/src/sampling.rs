//! The operators whose lengths depend on each other in ways that a declared shape does not say.

use crate::choices::Choices;
use crate::descriptors::*;
use crate::scene::Scene;
use inbounds::ffi::*;

/// From 1 to `most`.
fn some(choose: &mut Choices, most: usize) -> i64 {
    1 + choose.below(most) as i64
}

/// Usually the shape itself.
fn near<const R: usize>(choose: &mut Choices, mut shape: [i64; R]) -> [i64; R] {
    if choose.sometimes() {
        let axis = choose.below(R);
        shape[axis] = choose.length(2);
    }
    shape
}

fn input<const R: usize>(scene: &mut Scene, dtype: i32, shape: [i64; R]) -> *const inb_tensor {
    let shape = near(&mut scene.choose, shape);
    scene.input(dtype, &shape)
}

fn convolve(scene: &mut Scene, is_backward: bool) {
    let choose = &mut scene.choose;
    let [groups, offset_groups, inputs, outputs, rows, columns] = [(); 6].map(|()| some(choose, 3));
    let (images, sides) = (choose.below(3) as i64, [(); 2].map(|()| choose.below(9) as i64));
    let [stride, padding, dilation] = [(); 3].map(|()| [(); 2].map(|()| some(choose, 2)));
    let [down, across] = [(0, rows), (1, columns)].map(|(axis, kernel)| {
        let room = sides[axis] + 2 * padding[axis] - dilation[axis] * (kernel - 1) - 1;
        if room < 0 { 0 } else { room / stride[axis] + 1 }
    });
    let [stride, padding, dilation] =
        [stride, padding, dilation].map(|pair| pair.map(|usual| choose.integer(usual) as i32));
    let (dtype, open_border) = (choose.one_of(REALS), choose.enumeration(&[0, 1]));
    let options = scene.options(|size| inb_deform_conv_options {
        size,
        stride,
        padding,
        dilation,
        open_border,
    });
    let (inputs, taps) = (inputs * offset_groups, offset_groups * rows * columns);
    let shapes = [
        [images, groups * inputs, sides[0], sides[1]],
        [images, 2 * taps, down, across],
        [groups * outputs, inputs, rows, columns],
        [images, taps, down, across],
    ];
    let [map, offsets, weight] = [0, 1, 2].map(|i| input(scene, dtype, shapes[i]));
    let mask = scene.optional(|scene| input(scene, dtype, shapes[3]));
    let (result, channels) = ([images, groups * outputs, down, across], [groups * outputs]);
    let (call, bytes) = (scene.call(), scene.result());
    if is_backward {
        let grad = input(scene, dtype, result);
        let [a, b, c, d] = shapes.map(|shape| scene.optional(|scene| scene.output(dtype, &shape)));
        let bias =
            scene.optional(|scene| scene.output(if dtype == F64 { F64 } else { F32 }, &channels));
        // SAFETY: every pointer is null or into the scene's memory.
        scene.query("deform_conv_backward_query", || unsafe {
            inb_deform_conv_backward_query(map, offsets, weight, grad, mask, options, bytes)
        });
        // SAFETY: likewise.
        scene.run_unless_slow("deform_conv_backward", || unsafe {
            inb_deform_conv_backward(
                map, offsets, weight, grad, mask, options, a, b, c, d, bias, call,
            )
        });
        return;
    }
    let (bias, out) =
        (scene.optional(|scene| input(scene, dtype, channels)), scene.output(dtype, &result));
    // SAFETY: every pointer is null or into the scene's memory.
    scene.query("deform_conv_query", || unsafe {
        inb_deform_conv_query(map, offsets, weight, mask, bias, options, bytes)
    });
    // SAFETY: likewise.
    scene.run_unless_slow("deform_conv", || unsafe {
        inb_deform_conv(map, offsets, weight, mask, bias, options, out, call)
    });
}

pub fn deform_conv(scene: &mut Scene) {
    convolve(scene, false);
}

pub fn deform_conv_backward(scene: &mut Scene) {
    convolve(scene, true);
}

fn reassemble(scene: &mut Scene, is_backward: bool) {
    let choose = &mut scene.choose;
    let [images, groups, channels, scale, height, width] =
        [2, 2, 3, 3, 6, 6].map(|most| some(choose, most));
    let (side, dtype) = (choose.one_of(&[1, 3, 5]), choose.one_of(REALS));
    let kernel_size = choose.integer(side) as i32;
    let options = scene.options(|size| inb_carafe_options { size, kernel_size });
    let large = |channels| [images, groups * channels, scale * height, scale * width];
    let shapes = [[images, groups * channels, height, width], large(side * side)];
    let ([map, masks], call) = (shapes.map(|shape| input(scene, dtype, shape)), scene.call());
    if is_backward {
        let grad = input(scene, dtype, large(channels));
        let [a, b] = shapes.map(|shape| scene.optional(|scene| scene.output(dtype, &shape)));
        // SAFETY: every pointer is null or into the scene's memory.
        scene.run_unless_slow("carafe_backward", || unsafe {
            inb_carafe_backward(map, masks, grad, options, a, b, call)
        });
        return;
    }
    let out = scene.output(dtype, &large(channels));
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("carafe", || unsafe { inb_carafe(map, masks, options, out, call) });
}

pub fn carafe(scene: &mut Scene) {
    reassemble(scene, false);
}

pub fn carafe_backward(scene: &mut Scene) {
    reassemble(scene, true);
}

pub fn roi_align_pyramid(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let ([images, channels, height, width, rows, columns], rois) =
        ([(); 6].map(|()| choose.length(9)), choose.items());
    let given = inb_roi_align_pyramid_options {
        size: 0,
        // A greater number would promise descriptors that are not there.
        descriptors: choose.enumeration(&[1]).min(1),
        sampling_ratio: choose.whole(2),
        variant: choose.enumeration(&[0, 1, 2]),
        scales: [(); 8].map(|()| choose.near(2.0)),
        least_areas: [(); 8].map(|()| choose.near(9.0)),
        counts_last_pixel: choose.enumeration(&[0, 1]),
        reserved: choose.integer(0) as u32,
    };
    let [dtype, of_boxes] = [(); 2].map(|()| choose.one_of(REALS));
    let options = scene.options(|size| inb_roi_align_pyramid_options { size, ..given });
    let (maps, boxes) =
        (scene.input(dtype, &[images, channels, height, width]), scene.input(of_boxes, &[rois, 5]));
    let index = scene.index_type();
    let levels = scene.optional(|scene| scene.input(index, &[rois]));
    let (out, chosen) =
        (scene.output(dtype, &[rois, channels, rows, columns]), scene.output(I32, &[rois]));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run_unless_slow("roi_align_pyramid", || unsafe {
        inb_roi_align_pyramid(maps, boxes, levels, options, out, chosen, call)
    });
}
