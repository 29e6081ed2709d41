//! The arguments of the operators that put points into cells.

use crate::descriptors::F32;
use crate::scene::Scene;
use inbounds::ffi::*;

pub fn voxel_coords(scene: &mut Scene) {
    let choose = &mut scene.choose;
    let (items, columns) = (choose.items(), choose.length(6));
    let voxel_size = [1.0; 3].map(|most| choose.float(most));
    let point_range = [-4.0, -4.0, -4.0, 32.0, 32.0, 32.0].map(|most| choose.float(most));
    let options = scene.options(|size| inb_voxel_coords_options { size, voxel_size, point_range });
    let (points, coords) = (scene.input(F32, &[items, columns]), scene.index_output(&[items, 3]));
    let call = scene.call();
    // SAFETY: every pointer is null or into the scene's memory.
    scene.run("voxel_coords", || unsafe { inb_voxel_coords(points, options, coords, call) });
}
