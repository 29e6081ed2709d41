//! The descriptor constructors. They never read `data`, so it may be any address.

use crate::descriptors::{F32, I64, MAX_RANK, U8};
use crate::scene::Scene;
use inbounds::ffi::{INB_DEVICE, INB_HOST, inb_tensor_from_dlpack, inb_tensor_packed};
use std::ffi::c_void;
use std::ptr::{null, without_provenance_mut};

#[derive(Clone, Copy)]
#[repr(C)]
struct DlTensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

fn address_and_rank(scene: &mut Scene) -> (*mut c_void, i32) {
    let address = scene.choose.integer(0x1000_0000) as usize;
    (without_provenance_mut(address), scene.choose.length(MAX_RANK) as i32)
}

/// Null, or exactly `rank` values if that is a legal number.
fn per_axis(scene: &mut Scene, rank: i32) -> *const i64 {
    scene.optional(|scene| {
        let values = [(); MAX_RANK].map(|()| scene.choose.length(9));
        let kept = (rank.max(0) as usize).min(MAX_RANK);
        scene.memory.hold_in(values, kept * size_of::<i64>()).cast_const().cast()
    })
}

pub fn packed(scene: &mut Scene) {
    let (data, rank) = address_and_rank(scene);
    let dtype = scene.choose.enumeration(&[U8, F32, I64]);
    let memory = scene.choose.enumeration(&[INB_HOST, INB_DEVICE]);
    let (shape, out) = (per_axis(scene, rank), scene.result());
    // SAFETY: `shape` and `out` are null or into the scene's memory.
    scene.query("tensor_packed", || unsafe {
        inb_tensor_packed(data, dtype, memory, rank, shape, out)
    });
}

pub fn from_dlpack(scene: &mut Scene) {
    let (data, rank) = address_and_rank(scene);
    let source = DlTensor {
        data,
        device_type: scene.choose.enumeration(&[1, 2, 3, 13]),
        device_id: scene.choose.integer(0) as i32,
        rank,
        type_code: scene.choose.enumeration(&[2, 0, 1, 4]) as u8,
        bits: scene.choose.enumeration(&[32, 8, 16, 64]) as u8,
        lanes: scene.choose.integer(1) as u16,
        shape: per_axis(scene, rank),
        strides: per_axis(scene, rank),
        byte_offset: scene.choose.integer(0) as u64,
    };
    let source =
        if scene.choose.rarely() { null() } else { scene.memory.hold(source).cast_const() };
    let out = scene.result();
    // SAFETY: `source`, its arrays and `out` are null or into the scene's memory.
    scene.query("tensor_from_dlpack", || unsafe { inb_tensor_from_dlpack(source.cast(), out) });
}
