//! The fuzzer's bytes as choices. Zero bytes, and running out of them, give a valid call.

use arbitrary::{Arbitrary, Unstructured};

pub struct Choices<'a>(Unstructured<'a>);

pub trait Real {
    fn rounded(value: f64) -> Self;
}

impl Real for f32 {
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn rounded(value: f64) -> Self {
        value
    }
}

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn any<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.choose_index(limit).unwrap_or(0)
    }

    pub fn one_of<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.below(values.len())]
    }

    pub fn sometimes(&mut self) -> bool {
        self.any::<u8>() % 4 == 1
    }

    /// A call has dozens of chances to go wrong, and should often take none. Mutations favour 0xFF,
    /// so that is not among the bytes that say yes.
    pub fn rarely(&mut self) -> bool {
        self.any::<u8>() % 32 == 17
    }

    /// Usually next to a power of two, where arithmetic overflows and limits lie.
    pub fn wild_integer(&mut self) -> i64 {
        match self.below(4) {
            0 => self.any::<i8>().into(),
            1 => self.any(),
            kind => {
                let near = (1i64 << self.below(64)).wrapping_add(self.one_of(&[0, -1, 1]));
                if kind == 2 { near } else { near.wrapping_neg() }
            }
        }
    }

    pub fn wild_float(&mut self) -> f32 {
        const EDGES: &[f32] =
            &[0.0, 1.0, 1e-15, 1e15, 1e-45, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN];
        if self.any() { self.any() } else { self.one_of(EDGES) * self.one_of(&[1.0, -1.0]) }
    }

    /// `usual`, or now and then anything.
    pub fn integer(&mut self, usual: i64) -> i64 {
        if self.rarely() { self.wild_integer() } else { usual }
    }

    /// One of `usual`, or now and then anything.
    pub fn enumeration(&mut self, usual: &[i32]) -> i32 {
        let usual = self.one_of(usual);
        self.integer(usual.into()) as i32
    }

    /// Usually 0, 1, `usual` or a larger number.
    pub fn whole<T: TryFrom<i64> + Default>(&mut self, usual: i64) -> T {
        let usual = self.one_of(&[usual, usual, usual, 1, 9, 40, 0]);
        T::try_from(self.integer(usual)).unwrap_or_default()
    }

    /// A number up to `most` for each of a grid's axes, and usually zeros after them.
    pub fn per_axis(&mut self, axes: i64, most: usize) -> [i32; 4] {
        [0, 1, 2, 3].map(|axis| {
            let usual = if axis < axes { most - self.below(most.max(1)) } else { 0 };
            if self.sometimes() { self.integer(usual as i64) as i32 } else { usual as i32 }
        })
    }

    /// As `float`, in either width. An f64 is now and then far outside the range of f32.
    pub fn near<T: Real>(&mut self, most: f32) -> T {
        let scale = if self.rarely() { self.one_of(&[1e-200, 1e200]) } else { 1.0 };
        T::rounded(f64::from(self.float(most)) * scale)
    }

    /// For a field that is usually left at zero.
    pub fn or_zero<T: Default>(&mut self, pick: impl FnOnce(&mut Self) -> T) -> T {
        if self.sometimes() { pick(self) } else { T::default() }
    }

    /// Up to `most`, or sometimes anything.
    pub fn float(&mut self, most: f32) -> f32 {
        if self.sometimes() { self.wild_float() } else { most / (1 + self.below(32)) as f32 }
    }

    /// Up to `most`, or now and then anything.
    pub fn length(&mut self, most: usize) -> i64 {
        let usual = (self.below(most + 1) + 3) % (most + 1);
        self.integer(usual as i64)
    }

    /// A number of boxes or points.
    pub fn items(&mut self) -> i64 {
        let most = if self.rarely() { 1500 } else { 48 };
        self.length(most)
    }
}

/// The number of cells or taps that the result of `per_axis` describes.
pub fn volume<const AXES: usize>(lengths: [i32; AXES]) -> i64 {
    lengths.into_iter().fold(1, |product, length| product.saturating_mul(length.max(1).into()))
}
