//! Valid descriptors in any layout, ways to damage them, and the bytes that they describe.

use crate::choices::Choices;
use crate::memory::{Memory, POISON};
use inbounds::ffi::{INB_DEVICE, INB_HOST, inb_tensor};
use std::ops::Range;
use std::ptr::{null, null_mut};

// The header's values. The crate does not export them to Rust.
pub const U8: i32 = 1;
pub const U16: i32 = 3;
pub const I16: i32 = 4;
pub const I32: i32 = 5;
pub const I64: i32 = 6;
pub const F16: i32 = 7;
pub const BF16: i32 = 8;
pub const F32: i32 = 9;
pub const REALS: &[i32] = &[F32, F16, BF16, F64];
pub const PIXELS: &[i32] = &[U8, F32, U16, I16, F16, BF16, I32, I64, F64, BOOL, U32, U64];
pub const F64: i32 = 10;
pub const BOOL: i32 = 11;
pub const U32: i32 = 12;
pub const U64: i32 = 13;
const ITEM_BYTES: [usize; 13] = [1, 1, 2, 2, 4, 8, 2, 2, 4, 8, 1, 4, 8];
pub const MAX_RANK: usize = 8;

/// An axis that would take a buffer past this is broadcast.
const MOST_ELEMENTS: i64 = 1 << 14;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
}

fn item_bytes(dtype: i32) -> usize {
    ITEM_BYTES[dtype as usize - 1]
}

/// Returns the strides, the position of element zero, and the length of the buffer, in elements.
fn lay_out(choose: &mut Choices, shape: &[i64], role: Role) -> ([i64; MAX_RANK], usize, usize) {
    let mut axes: Vec<usize> = (0..shape.len()).rev().collect();
    let unusual = choose.sometimes();
    if unusual && !axes.is_empty() {
        let (a, b) = (choose.below(axes.len()), choose.below(axes.len()));
        axes.swap(a, b);
    }
    let (mut strides, mut first, mut span) = ([0; MAX_RANK], 0, 1);
    for axis in axes {
        let least = if role == Role::Input { 0 } else { 1 };
        let step = if unusual { choose.one_of(&[1, -1, 2, -2, least]) } else { 1i64 };
        let gap = if unusual { choose.one_of(&[0, 1]) } else { 0 };
        if (1..=MOST_ELEMENTS / span).contains(&shape[axis]) {
            strides[axis] = step * (span + gap);
            let reach = strides[axis] * (shape[axis] - 1);
            first -= reach.min(0);
            span += reach.abs();
        }
    }
    (strides, first as usize, span as usize)
}

/// Values that are close enough to meet each other, among a few that the fuzzer picks.
fn fill(choose: &mut Choices, elements: &mut [u8], dtype: i32) {
    let mut state = u64::from(choose.any::<u16>());
    let scale = choose.float(1.0);
    let picked: Vec<u64> = (0..choose.below(5))
        .map(|_| match dtype {
            F32 => choose.wild_float().to_bits().into(),
            _ => choose.wild_integer() as u64,
        })
        .collect();
    let picked_in_256 = u64::from(choose.any::<u8>());
    for element in elements.chunks_exact_mut(item_bytes(dtype)) {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let random = state >> 32;
        let bits = match dtype {
            _ if !picked.is_empty() && random >> 24 <= picked_in_256 => {
                picked[random as usize % picked.len()]
            }
            F32 => ((random % 256) as f32 * scale / 16.0).to_bits().into(),
            U8 => random,
            _ => random % 3,
        };
        element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
    }
}

/// A view of a new buffer. It is valid unless a length is negative or huge.
pub fn describe(
    choose: &mut Choices,
    memory: &mut Memory,
    role: Role,
    dtype: i32,
    lengths: &[i64],
) -> inb_tensor {
    let (strides, first, span) = lay_out(choose, lengths, role);
    // Without guard bytes, the sanitizer's own come right after the storage.
    let guard = choose.one_of(&[0, 16, 1, 19]);
    let size = span * item_bytes(dtype);
    let mut bytes = vec![POISON; guard + size + guard];
    if role == Role::Input {
        fill(choose, &mut bytes[guard..guard + size], dtype);
    }
    let storage = memory.add(bytes).wrapping_add(guard);
    inb_tensor {
        data: storage.wrapping_add(first * item_bytes(dtype)).cast(),
        dtype,
        memory: INB_HOST,
        rank: lengths.len() as i32,
        flags: 0,
        shape: std::array::from_fn(|axis| lengths.get(axis).copied().unwrap_or(0)),
        strides,
        storage: storage.cast(),
        storage_bytes: size as u64,
        reserved: [0; 3],
    }
}

/// Moves a view into the storage of another, where the two may overlap or interleave.
pub fn move_into(choose: &mut Choices, tensor: &mut inb_tensor, other: &inb_tensor) {
    if !other.storage.is_null() {
        let offset = tensor.data.addr() - tensor.storage.addr() + choose.below(17);
        (tensor.storage, tensor.storage_bytes) = (other.storage, other.storage_bytes);
        tensor.data = other.storage.cast_mut().wrapping_byte_add(offset);
    }
}

/// Changes one field. The storage stays within a real buffer, so no change excuses a stray access.
pub fn damage(choose: &mut Choices, tensor: &mut inb_tensor) {
    let axis = choose.below(MAX_RANK);
    match choose.below(13) {
        0 => tensor.shape[axis] = choose.wild_integer(),
        1 => tensor.shape[axis] = tensor.shape[axis].wrapping_add(choose.one_of(&[-1, 1])),
        2 => tensor.strides[axis] = choose.wild_integer(),
        3 => tensor.strides[axis] = choose.one_of(&[0, 1, -1, 2, 3]),
        4 => tensor.rank = choose.wild_integer() as i32,
        5 => tensor.dtype = choose.wild_integer() as i32,
        6 => tensor.memory = choose.enumeration(&[INB_DEVICE, 0]),
        7 => tensor.flags = choose.any(),
        8 => tensor.reserved[axis % 3] = choose.any(),
        9 => tensor.data = tensor.data.wrapping_byte_offset(choose.wild_integer() as isize),
        10 => tensor.data = null_mut(),
        11 if !tensor.storage.is_null() => {
            tensor.storage_bytes = tensor.storage_bytes.saturating_sub(choose.any::<u8>().into());
        }
        // Null storage with no size would mean that the caller vouches for the memory.
        12 if tensor.storage_bytes > 0 => tensor.storage = null(),
        _ => {}
    }
}

/// Visits the bytes of each element of an accepted descriptor, with arithmetic of its own.
/// A broadcast axis, which may be huge, counts as two elements long.
pub fn for_each_element(tensor: &inb_tensor, visit: &mut impl FnMut(Range<usize>)) {
    fn walk(axes: &[(i64, i128)], at: i128, visit: &mut impl FnMut(i128)) {
        match axes {
            [] => visit(at),
            [(length, step), rest @ ..] => {
                let length = if *step == 0 { 2.min(*length) } else { *length };
                (0..length).for_each(|index| walk(rest, at + i128::from(index) * step, visit));
            }
        }
    }
    let (item, shape) = (item_bytes(tensor.dtype), &tensor.shape[..tensor.rank as usize]);
    if shape.contains(&0) {
        return;
    }
    let steps = tensor.strides.map(|stride| i128::from(stride) * item as i128);
    let axes: Vec<_> = shape.iter().copied().zip(steps).collect();
    let start = tensor.storage.addr() as i128;
    let last = start + i128::from(tensor.storage_bytes) - item as i128;
    walk(&axes, tensor.data.addr() as i128, &mut |at| {
        let inside = tensor.storage.is_null() || (start..=last).contains(&at);
        assert!(inside, "an accepted element lies outside its storage");
        visit(at as usize..at as usize + item);
    });
}
