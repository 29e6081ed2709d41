//! The arguments of `inb_convert`.

use crate::scene::Scene;
use inbounds::ffi::*;

const U8: i32 = 1;

pub fn convert(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let [from, to] = [(); 2].map(|()| U8 + choose.below(13) as i32);
    let to = if choose.sometimes() { to } else { from };
    let lengths = [3, 4, 9, 16].map(|most| choose.length(most));
    let shape = &lengths[choose.below(5)..];
    let is_scaled = choose.enumeration(&[0, 0, 1]);
    let [scale, shift] = [(); 2].map(|()| choose.float(300.0).into());
    let options = scene.options(|size| inb_convert_options { size, is_scaled, scale, shift });
    let source = scene.input(from, shape);
    let mask = scene.optional(|scene| scene.input(U8, shape));
    let (out, call) = (scene.output(to, shape), scene.call());
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("convert", || unsafe { inb_convert(source, mask, options, out, call) });
}
