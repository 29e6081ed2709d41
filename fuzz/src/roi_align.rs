//! The arguments of RoIAlign and its gradient.

use crate::descriptors::REALS;
use crate::scene::Scene;
use inbounds::ffi::*;

/// A broadcast input with this many elements may be legal, but no output bounds its work.
const SLOW_ELEMENTS: i64 = 1 << 18;

struct Arguments {
    dtype: i32,
    map: [i64; 4],
    pooled: [i64; 4],
    boxes: *const inb_tensor,
    options: *const inb_roi_align_options,
}

fn arguments(scene: &mut Scene) -> Arguments {
    let choose = &mut scene.choose;
    let (dtype, coordinates) = (choose.one_of(REALS), REALS);
    let (rois, channels, coordinates) =
        (choose.length(6), choose.length(9), choose.one_of(coordinates));
    let map = [choose.length(3), channels, choose.length(12), choose.length(12)];
    let pooled = [rois, channels, choose.length(10), choose.length(10)];
    let (spatial_scale, sampling_ratio) =
        (choose.float(2.0), choose.enumeration(&[2, 0, -1, 1, 9]));
    let variant = choose.enumeration(&[INB_ROI_UNALIGNED, INB_ROI_ALIGNED, INB_ROI_MMDET1]);
    let spatial_scale_f64 = choose.wide(2.0);
    let options = scene.options(|size| inb_roi_align_options {
        size,
        spatial_scale,
        sampling_ratio,
        variant,
        spatial_scale_f64,
    });
    Arguments { dtype, map, pooled, boxes: scene.input(coordinates, &[rois, 5]), options }
}

/// Whether some tensor is within every limit, but huge.
fn is_legal_but_slow(scene: &Scene) -> bool {
    scene.tensors().any(|tensor| {
        let shape = &tensor.shape[..4];
        let elements = shape.iter().fold(1i64, |all, &length| all.saturating_mul(length.max(1)));
        elements >= SLOW_ELEMENTS && shape.iter().all(|length| (0..=1 << 30).contains(length))
    })
}

pub fn forward(scene: &mut Scene) {
    let Arguments { dtype, map, pooled, boxes, options } = arguments(scene);
    let (input, out, call) = (scene.input(dtype, &map), scene.output(dtype, &pooled), scene.call());
    if !is_legal_but_slow(scene) {
        // SAFETY: every pointer is null or into the scene's memory.
        scene.run("roi_align", || unsafe { inb_roi_align(input, boxes, options, out, call) });
    }
}

pub fn backward(scene: &mut Scene) {
    let Arguments { dtype, map, pooled, boxes, options } = arguments(scene);
    let (grad_out, grad_input) = (scene.input(dtype, &pooled), scene.output(dtype, &map));
    let (call, bytes) = (scene.call(), scene.result());
    // SAFETY: every pointer is null or into the scene's memory.
    unsafe {
        scene.query("roi_align_backward_query", || {
            inb_roi_align_backward_query(grad_out, boxes, options, bytes)
        });
        if !is_legal_but_slow(scene) {
            scene.run("roi_align_backward", || {
                inb_roi_align_backward(grad_out, boxes, options, grad_input, call)
            });
        }
    }
}
