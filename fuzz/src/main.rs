//! Fuzzes every operator, query and constructor of the C ABI on the CPU path.
//!
//! A new operator joins with one function that is listed in `TARGETS`.

#![no_main]

mod box_iou;
mod choices;
mod cluster;
mod constructors;
mod convert;
mod descriptors;
mod focal_loss;
mod image;
mod memory;
mod nms;
mod roi_align;
mod scatter;
mod scene;
mod soft_nms;
mod tally;
mod voxels;
mod warp;

use scene::Scene;

const TARGETS: &[fn(&mut Scene)] = &[
    nms::of_image,
    nms::of_batch,
    box_iou::upright,
    box_iou::rotated,
    focal_loss::forward,
    focal_loss::backward,
    voxels::voxel_coords,
    voxels::voxelize,
    scatter::scatter,
    cluster::neighbors,
    scatter::scatter_backward,
    scatter::group_points,
    scatter::segment_reduce,
    scatter::segment_reduce_backward,
    cluster::cluster,
    cluster::cluster_lists,
    cluster::aggregate,
    image::resize,
    image::pyramid,
    image::letterbox,
    soft_nms::soft_nms,
    roi_align::forward,
    roi_align::backward,
    warp::warp,
    warp::remap,
    warp::maps,
    warp::rotation_matrix,
    convert::convert,
    constructors::packed,
    constructors::from_dlpack,
];

libfuzzer_sys::fuzz_target!(init: tally::print_at_exit(), |bytes: &[u8]| {
    let mut scene = Scene::new(bytes);
    scene.choose.one_of(TARGETS)(&mut scene);
});
