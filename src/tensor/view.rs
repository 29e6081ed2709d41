//! The one strided view. The CPU path reads and writes through it; kernels receive it as it is.

use super::{Dtype, INB_BF16, INB_F16, INB_F32, INB_MAX_LENGTH, Memory, Tensor, Windows};
use half::{bf16, f16};
use std::sync::atomic::{AtomicI32, Ordering};

/// A plain number, for which every bit pattern is a value.
pub trait Element: Copy + Default + Send + Sync + sealed::Plain {}
impl<T: Copy + Default + Send + Sync + sealed::Plain> Element for T {}

mod sealed {
    pub trait Plain {}
    impl Plain for u8 {}
    impl Plain for u16 {}
    impl Plain for i16 {}
    impl Plain for i32 {}
    impl Plain for i64 {}
    impl Plain for f32 {}
    impl Plain for f64 {}
    impl Plain for half::f16 {}
    impl Plain for half::bf16 {}
}

/// `View` of `kernels/common/view.cuh`. Nothing is assumed about alignment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct View<const R: usize> {
    data: usize,
    shape: [i64; R],
    /// In bytes.
    strides: [i64; R],
    /// Zero for an optional tensor that was left out.
    item_size: u32,
    dtype: u16,
    on_host: u16,
}

// Asserts that the kernels lay it out likewise.
include!(concat!(env!("OUT_DIR"), "/View.rs"));

impl Tensor {
    /// The tensor as a view of its own rank; a scalar becomes one element.
    pub fn view<const R: usize>(&self) -> View<R> {
        assert!(self.rank == R || self.rank == 0);
        self.view_of(std::array::from_fn(|axis| (axis < self.rank).then_some(axis)))
    }

    /// A view whose axes are these of the tensor, with an axis of length 1 for each `None`.
    pub fn view_of<const R: usize>(&self, axes: [Option<usize>; R]) -> View<R> {
        for axis in 0..self.rank {
            assert_eq!(axes.iter().filter(|&&a| a == Some(axis)).count(), 1);
        }
        View {
            data: self.data,
            shape: axes.map(|axis| axis.map_or(1, |a| self.shape()[a])),
            strides: axes.map(|axis| axis.map_or(0, |a| self.strides[a])),
            item_size: self.dtype.size() as u32,
            dtype: self.dtype as u16,
            on_host: (self.memory == Memory::Host).into(),
        }
    }
}

impl View<1> {
    /// Element `i` of an optional integer tensor, or 0 if it was left out.
    pub fn key(&self, i: usize) -> i64 {
        if self.is_present() { self.get_integer([i]) } else { 0 }
    }

    /// Sets bits of the first element, an aligned i32 that other threads may be changing too.
    pub fn or_atomically(&self, bits: i32) {
        let word = self.pointer::<i32>([0]);
        assert!(word.is_aligned());
        // SAFETY: as in `set`. The word is aligned, and during a call it is changed only in this way.
        unsafe { AtomicI32::from_ptr(word) }.fetch_or(bits, Ordering::Relaxed);
    }

    /// Each position and value of an integer tensor, or none if it was left out.
    pub fn integers(&self) -> impl Iterator<Item = (usize, i64)> + Clone {
        (0..self.shape()[0]).map(|i| (i, self.get_integer([i])))
    }
}

impl View<4> {
    /// For some channels of one host image of [N, H, W, C], if its rows hold nothing between them.
    #[inline]
    pub fn windows(
        &self,
        image: usize,
        channels: std::ops::Range<usize>,
        side: usize,
    ) -> Option<Windows> {
        assert!(self.on_host != 0);
        let [_, height, width, _] = self.shape();
        let plane = self.narrowed(0, image..image + 1).narrowed(3, channels.clone());
        let pixel_bytes = channels.len() * self.item_size();
        // SAFETY: as in `get`. Each row is one run of elements.
        plane.is_packed(2).then(|| unsafe {
            Windows::new(plane.data, [height, width], self.strides[1], pixel_bytes, side)
        })?
    }
}

impl<const R: usize> View<R> {
    /// Packed memory that only kernels touch.
    pub fn on_device(data: usize, shape: [usize; R], dtype: Dtype) -> Self {
        let step = |axis: usize| shape[axis + 1..].iter().product::<usize>() * dtype.size();
        Self {
            data,
            shape: shape.map(|length| length as i64),
            strides: std::array::from_fn(|axis| step(axis) as i64),
            item_size: dtype.size() as u32,
            dtype: dtype as u16,
            on_host: 0,
        }
    }

    pub fn absent() -> Self {
        Self { data: 0, shape: [0; R], strides: [0; R], item_size: 0, dtype: 0, on_host: 0 }
    }

    pub fn optional(tensor: Option<&Tensor>) -> Self {
        tensor.map_or(Self::absent(), Tensor::view)
    }

    pub fn is_present(&self) -> bool {
        self.item_size != 0
    }

    pub fn shape(&self) -> [usize; R] {
        self.shape.map(|length| length as usize)
    }

    pub fn dtype(&self) -> Dtype {
        Dtype::from_code(self.dtype.into()).expect("the view is present")
    }

    pub fn transposed(mut self, axis: usize, other: usize) -> Self {
        self.shape.swap(axis, other);
        self.strides.swap(axis, other);
        self
    }

    /// `axes` names each axis once.
    pub fn permuted(self, axes: [usize; R]) -> Self {
        assert!((0..R).all(|axis| axes.contains(&axis)));
        Self { shape: axes.map(|a| self.shape[a]), strides: axes.map(|a| self.strides[a]), ..self }
    }

    /// The same elements with `axis` folded into the last one, if it continues that.
    pub fn merged_into_last(mut self, axis: usize) -> Option<Self> {
        let length = self.shape[axis].checked_mul(self.shape[R - 1])?;
        let continues = self.strides[R - 1].checked_mul(self.shape[R - 1])? == self.strides[axis];
        (axis < R - 1 && continues && length <= INB_MAX_LENGTH).then(|| {
            (self.shape[axis], self.strides[axis], self.shape[R - 1]) = (1, 0, length);
            self
        })
    }

    /// The same elements with `axis` cut into two of these lengths.
    pub fn split<const MORE: usize>(self, axis: usize, [outer, inner]: [usize; 2]) -> View<MORE> {
        const { assert!(MORE == R + 1) };
        assert_eq!(outer * inner, self.shape()[axis]);
        let Self { data, item_size, dtype, on_host, .. } = self;
        let source = |own: usize| own - usize::from(own > axis);
        let mut shape: [i64; MORE] = std::array::from_fn(|own| self.shape[source(own)]);
        let mut strides: [i64; MORE] = std::array::from_fn(|own| self.strides[source(own)]);
        (shape[axis], shape[axis + 1]) = (outer as i64, inner as i64);
        strides[axis] = strides[axis].wrapping_mul(if outer > 1 { inner as i64 } else { 0 });
        strides[axis + 1] *= i64::from(inner > 1);
        View { data, shape, strides, item_size, dtype, on_host }
    }

    /// The same elements with `axis` and the next one as one, if a single stride reaches them all.
    pub fn joined<const FEWER: usize>(self, axis: usize) -> Option<View<FEWER>> {
        const { assert!(FEWER + 1 == R) };
        let Self { data, item_size, dtype, on_host, .. } = self;
        let (outer, inner) = (self.shape[axis], self.shape[axis + 1]);
        let continues = self.strides[axis + 1].checked_mul(inner) == Some(self.strides[axis]);
        let source = |own: usize| own + usize::from(own > axis || (own == axis && inner != 1));
        let mut shape: [i64; FEWER] = std::array::from_fn(|own| self.shape[source(own)]);
        let strides = std::array::from_fn(|own| self.strides[source(own)]);
        shape[axis] = outer.checked_mul(inner)?;
        (continues || outer <= 1 || inner <= 1 || self.shape.contains(&0)).then_some(View {
            data,
            shape,
            strides,
            item_size,
            dtype,
            on_host,
        })
    }

    /// The same bytes as aligned elements of `dtype`, if the last axis is a whole number of them.
    pub fn reinterpreted(mut self, dtype: Dtype) -> Option<Self> {
        let (size, bytes) = (dtype.size(), self.shape()[R - 1] * self.item_size as usize);
        (self.is_packed(1) && self.is_aligned(size, R - 1) && bytes.is_multiple_of(size)).then(
            || {
                (self.shape[R - 1], self.strides[R - 1]) = ((bytes / size) as i64, size as i64);
                Self { item_size: size as u32, dtype: dtype as u16, ..self }
            },
        )
    }

    /// Of each element, the `part`th run of bytes that has the size of a `dtype`.
    pub fn part_of_each(self, dtype: Dtype, part: usize) -> Self {
        let size = dtype.size();
        assert!((part + 1) * size <= self.item_size as usize);
        Self { data: self.data + part * size, item_size: size as u32, dtype: dtype as u16, ..self }
    }

    /// The elements at some indices of `axis`, of which there is at least one.
    pub fn narrowed(mut self, axis: usize, indices: std::ops::Range<usize>) -> Self {
        assert!(!indices.is_empty() && indices.end <= self.shape()[axis]);
        self.data = self.data.wrapping_add((indices.start as i64 * self.strides[axis]) as usize);
        self.shape[axis] = indices.len() as i64;
        self.strides[axis] *= i64::from(indices.len() > 1);
        self
    }

    /// `narrowed`, for a tensor that may have been left out.
    pub fn narrowed_if_present(self, axis: usize, indices: std::ops::Range<usize>) -> Self {
        if self.is_present() { self.narrowed(axis, indices) } else { self }
    }

    /// The other axes, at one index of the first ones.
    pub fn at<const FIRST: usize, const REST: usize>(self, index: [usize; FIRST]) -> View<REST> {
        const { assert!(FIRST + REST == R) };
        let Self { data, shape, strides, item_size, dtype, on_host } =
            (0..FIRST).fold(self, |view, axis| view.narrowed(axis, index[axis]..index[axis] + 1));
        let rest = |values: [i64; R]| std::array::from_fn(|axis| values[FIRST + axis]);
        View { data, shape: rest(shape), strides: rest(strides), item_size, dtype, on_host }
    }

    pub fn item_size(&self) -> usize {
        self.item_size as usize
    }

    /// In bytes; zero on an axis of length 1.
    pub fn strides(&self) -> [i64; R] {
        self.strides
    }

    /// Whether the data and every stride of the first `axes` axes are multiples of `bytes`.
    pub fn is_aligned(&self, bytes: usize, axes: usize) -> bool {
        let strides = self.strides[..axes].iter().map(|&stride| stride as usize);
        strides.chain([self.data]).all(|value| value.is_multiple_of(bytes))
    }

    /// Whether the last `axes` axes together are one run of consecutive elements.
    pub fn is_packed(&self, axes: usize) -> bool {
        let mut run = i64::from(self.item_size);
        (R - axes..R).rev().all(|axis| {
            let packed = self.shape[axis] == 1 || self.strides[axis] == run;
            run = run.saturating_mul(self.shape[axis]);
            packed
        })
    }

    #[inline]
    fn pointer<T: Element>(&self, index: [usize; R]) -> *mut T {
        assert!(self.on_host != 0 && self.item_size as usize == size_of::<T>());
        let mut address = self.data;
        for ((i, length), stride) in index.into_iter().zip(self.shape).zip(self.strides) {
            assert!(i < length as usize);
            address = address.wrapping_add((i as i64 * stride) as usize);
        }
        std::ptr::with_exposed_provenance_mut(address)
    }

    #[inline]
    pub fn get<T: Element>(&self, index: [usize; R]) -> T {
        // SAFETY: `pointer` yields an element of a host tensor, which the C caller vouched for.
        unsafe { self.pointer::<T>(index).read_unaligned() }
    }

    #[inline]
    pub fn set<T: Element>(&self, index: [usize; R], value: T) {
        // SAFETY: as in `get`. No Rust reference to the caller's memory exists.
        unsafe { self.pointer::<T>(index).write_unaligned(value) }
    }

    /// `W` elements along the last axis, if they are consecutive and have the size of a `T`.
    #[inline]
    fn run<T: Element, const W: usize>(&self, index: [usize; R]) -> Option<*mut [T; W]> {
        assert!(index[R - 1] + W <= self.shape[R - 1] as usize);
        let packed = W == 1 || self.strides[R - 1] == size_of::<T>() as i64;
        (packed && self.item_size as usize == size_of::<T>())
            .then(|| self.pointer::<T>(index).cast())
    }

    #[inline]
    pub fn get_run<T: Element, const W: usize>(&self, index: [usize; R]) -> Option<[T; W]> {
        // SAFETY: as in `get`, for each element of the run.
        self.run::<T, W>(index).map(|run| unsafe { run.read_unaligned() })
    }

    /// Returns false, and stores nothing, where `get_run` returns `None`.
    #[inline]
    pub fn set_run<T: Element, const W: usize>(&self, index: [usize; R], values: [T; W]) -> bool {
        // SAFETY: as in `set`, for each element of the run.
        self.run::<T, W>(index).map(|run| unsafe { run.write_unaligned(values) }).is_some()
    }

    /// `length` elements from `index` on, in runs of `channels` along the last axis that step along
    /// the one before, if they are consecutive.
    fn pixels<T: Element>(
        &self,
        index: [usize; R],
        channels: usize,
        length: usize,
    ) -> Option<*mut u8> {
        let (size, columns) = (size_of::<T>() as i64, length.div_ceil(channels));
        assert!(index[R - 2] + columns <= self.shape[R - 2] as usize);
        assert!(index[R - 1] + channels <= self.shape[R - 1] as usize);
        let packed = (channels == 1 || self.strides[R - 1] == size)
            && (columns == 1 || self.strides[R - 2] == size * channels as i64);
        packed.then(|| self.pointer::<T>(index).cast())
    }

    /// The indices of the elements that `pixels` describes.
    fn each_pixel(index: [usize; R], channels: usize) -> impl Iterator<Item = [usize; R]> {
        (0..).flat_map(move |x| (0..channels).map(move |c| (x, c))).map(move |(x, c)| {
            let mut own = index;
            (own[R - 2], own[R - 1]) = (index[R - 2] + x, index[R - 1] + c);
            own
        })
    }

    /// Reads part of an image's row, whose last two axes are the column and the channel.
    pub fn read_pixels<T: Element>(&self, index: [usize; R], channels: usize, values: &mut [T]) {
        match self.pixels::<T>(index, channels, values.len()) {
            // SAFETY: as in `get`, for each element. `values` is Rust's, so it lies elsewhere.
            Some(row) => unsafe {
                row.copy_to_nonoverlapping(values.as_mut_ptr().cast(), size_of_val(values))
            },
            None => values
                .iter_mut()
                .zip(Self::each_pixel(index, channels))
                .for_each(|(value, at)| *value = self.get(at)),
        }
    }

    pub fn write_pixels<T: Element>(&self, index: [usize; R], channels: usize, values: &[T]) {
        match self.pixels::<T>(index, channels, values.len()) {
            // SAFETY: as in `set`, for each element. `values` is Rust's, so it lies elsewhere.
            Some(row) => unsafe {
                row.copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values))
            },
            None => values
                .iter()
                .zip(Self::each_pixel(index, channels))
                .for_each(|(&value, at)| self.set(at, value)),
        }
    }

    /// An element of any real type, widened or rounded to f32.
    #[inline]
    pub fn get_f32(&self, index: [usize; R]) -> f32 {
        match self.dtype.into() {
            INB_F32 => self.get(index),
            INB_F16 => self.get::<f16>(index).to_f32(),
            INB_BF16 => self.get::<bf16>(index).to_f32(),
            _ => self.get::<f64>(index) as f32,
        }
    }

    /// `W` elements along the last axis, as from `get_f32`. Past its end, the last one repeats.
    #[inline(always)]
    pub fn get_f32s<const W: usize>(&self, index: [usize; R]) -> [f32; W] {
        match self.dtype.into() {
            INB_F32 => self.get_along(index),
            INB_F16 => self.get_along(index).map(f16::to_f32),
            INB_BF16 => self.get_along(index).map(bf16::to_f32),
            _ => self.get_along(index).map(|value: f64| value as f32),
        }
    }

    #[inline(always)]
    fn get_along<T: Element, const W: usize>(&self, index: [usize; R]) -> [T; W] {
        let length = self.shape[R - 1] as usize;
        assert!(index[R - 1] < length);
        if index[R - 1] + W <= length
            && let Some(run) = self.get_run(index)
        {
            return run;
        }
        let mut values = [T::default(); W];
        for (step, value) in values.iter_mut().enumerate() {
            let mut own = index;
            own[R - 1] = (index[R - 1] + step).min(length - 1);
            *value = self.get(own);
        }
        values
    }

    #[inline]
    pub fn get_f64(&self, index: [usize; R]) -> f64 {
        if self.item_size == 8 { self.get(index) } else { self.get_f32(index).into() }
    }

    /// Stores to any real type, rounding to nearest even.
    #[inline]
    pub fn set_f32(&self, index: [usize; R], value: f32) {
        match self.dtype.into() {
            INB_F32 => self.set(index, value),
            INB_F16 => self.set(index, f16::from_f32(value)),
            INB_BF16 => self.set(index, bf16::from_f32(value)),
            _ => self.set(index, f64::from(value)),
        }
    }

    /// Stores to any real type. A half type is rounded through f32.
    #[inline]
    pub fn set_f64(&self, index: [usize; R], value: f64) {
        if self.item_size == 8 { self.set(index, value) } else { self.set_f32(index, value as f32) }
    }

    #[inline]
    pub fn get_integer(&self, index: [usize; R]) -> i64 {
        if self.item_size == 4 { self.get::<i32>(index).into() } else { self.get(index) }
    }

    /// Stores a value that the operator's checks have shown to fit, unless the tensor was left out.
    #[inline]
    pub fn set_integer(&self, index: [usize; R], value: i64) {
        match self.item_size {
            0 => {}
            4 => self.set(index, value as i32),
            _ => self.set(index, value),
        }
    }
}
