//! Carving scratch memory. One routine per operator both sizes and carves it, so they cannot differ.

use crate::tensor::{Dtype, View};
use std::marker::PhantomData;

const ALIGNMENT: usize = 256;

/// `Array` of `kernels/common/view.cuh`. The simulator checks indices against `length`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Array<T> {
    data: usize,
    length: usize,
    element: PhantomData<T>,
}

// Asserts that the kernels lay it out likewise.
include!(concat!(env!("OUT_DIR"), "/Array.rs"));

impl<T> Array<T> {
    pub fn empty() -> Self {
        Self { data: 0, length: 0, element: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn first(self, length: usize) -> Self {
        assert!(length <= self.length);
        Self { length, ..self }
    }

    pub fn address(&self) -> usize {
        self.data
    }

    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.data..self.data + self.length * size_of::<T>()
    }
}

impl Array<u32> {
    pub fn view(&self) -> View<1> {
        View::on_device(self.data, [self.length], Dtype::I32)
    }
}

pub struct Arena {
    next: usize,
    copies: usize,
}

impl Arena {
    pub(super) fn at(address: usize) -> Self {
        Self { next: address, copies: 1 }
    }

    /// The bytes that `carve` needs, starting at any address.
    pub fn measure<T>(carve: impl Fn(&mut Self) -> T) -> usize {
        let mut arena = Self::at(0);
        carve(&mut arena);
        arena.next.saturating_add(ALIGNMENT - 1)
    }

    /// Gives each array from here on this many copies, one after another.
    pub fn with_copies(&mut self, copies: usize) -> &mut Self {
        self.copies = copies;
        self
    }

    /// Saturates, so that an absurd size is refused instead of wrapping.
    pub fn take<T>(&mut self, length: usize) -> Array<T> {
        let data = self.next.checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX);
        self.next = data.saturating_add(length.saturating_mul(self.copies * size_of::<T>()));
        Array { data, length, element: PhantomData }
    }
}
