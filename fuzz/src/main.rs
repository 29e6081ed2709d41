//! Fuzzes every operator, query and constructor of the C ABI on the CPU path.

#![no_main]

mod choices;
mod constructors;
mod convert;
mod descriptors;
mod generated;
mod image;
mod memory;
mod sampling;
mod scene;
mod tally;
mod warp;

use scene::Scene;

const OTHERS: &[fn(&mut Scene)] =
    &[warp::rotation_matrix, constructors::packed, constructors::from_dlpack];

libfuzzer_sys::fuzz_target!(init: tally::print_at_exit(), |bytes: &[u8]| {
    let mut scene = Scene::new(bytes);
    scene.choose.one_of(&[generated::OPERATORS, OTHERS].concat())(&mut scene);
});
