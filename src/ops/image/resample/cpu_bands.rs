//! The CPU's first pass for long windows: a band of source rows at once, with a row in each lane of
//! a vector. Every sum keeps its order.

use super::Source;
use super::cpu_across::Across;
use crate::error::Result;
use crate::ops::heap::filled;
use crate::ops::image::pixel::Pixel;
use std::array::from_fn;

pub(super) const ROWS: usize = 8;
/// For each channel. Windows with no more taps do not repay turning the band on its side.
const FEW_TAPS: usize = 2;
const MOST_CHANNELS: usize = 4;

pub struct Band<T> {
    /// Each is a whole number of words.
    rows: Vec<T>,
    /// By element, with zeros after the last.
    columns: Vec<[f32; ROWS]>,
    sums: Vec<[f32; ROWS]>,
}

impl<T: Pixel> Band<T> {
    /// None if it would not be faster, as when the windows down leave rows out.
    pub fn new(
        Source { image, axes: [down, own], .. }: &Source,
        across: &Across,
    ) -> Result<Option<Self>> {
        let [.., width, channels] = image.shape();
        let reads_most =
            [down, own].iter().all(|axis| axis.from.div_ceil(axis.to) <= axis.most_taps);
        if across.taps <= FEW_TAPS * channels
            || channels > MOST_CHANNELS
            || !reads_most
            || (down.from as usize) < ROWS
        {
            return Ok(None);
        }
        let elements = (width * channels).next_multiple_of(T::IN_A_WORD);
        Ok(Some(Self {
            rows: filled(ROWS * elements, T::default())?,
            columns: filled(elements + across.taps * channels, [0.0; ROWS])?,
            sums: filled(across.starts.len() * channels, [0.0; ROWS])?,
        }))
    }

    /// Sums the rows from this one on. Past the image's end, the last repeats.
    pub fn sum(&mut self, source: &Source, across: &Across, [n, plane, first]: [usize; 3]) {
        let ([.., height, width, channels], length) =
            (source.image.shape(), self.rows.len() / ROWS);
        for (row, pixels) in (first..).zip(self.rows.chunks_exact_mut(length)) {
            source.image.read_pixels(
                [n, plane, row.min(height - 1), 0, 0],
                channels,
                &mut pixels[..width * channels],
            );
        }
        turn(&self.rows, &mut self.columns);
        match channels {
            1 => sum_windows::<T, 1>(across, &self.columns, &mut self.sums),
            2 => sum_windows::<T, 2>(across, &self.columns, &mut self.sums),
            3 => sum_windows::<T, 3>(across, &self.columns, &mut self.sums),
            _ => sum_windows::<T, 4>(across, &self.columns, &mut self.sums),
        }
    }

    pub fn copy_row(&self, row: usize, out: &mut [f32]) {
        out.iter_mut().zip(&self.sums).for_each(|(value, sums)| *value = sums[row % ROWS]);
    }
}

/// Moves whole words between lanes, which is quicker than moving each element.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn turn<T: Pixel>(rows: &[T], columns: &mut [[f32; ROWS]]) {
    // A vector that is read just after its lanes were stored would stall, so many are stored first.
    const AT_ONCE: usize = 64;
    let (length, mut words) = (rows.len() / ROWS, [[0; ROWS]; AT_ONCE]);
    for first in (0..length).step_by(AT_ONCE * T::IN_A_WORD) {
        for (row, pixels) in rows.chunks_exact(length).take(ROWS).enumerate() {
            for (words, pixels) in words.iter_mut().zip(pixels[first..].chunks_exact(T::IN_A_WORD))
            {
                words[row] = T::word_of(pixels);
            }
        }
        for (columns, words) in columns[first..length].chunks_exact_mut(T::IN_A_WORD).zip(&words) {
            for (part, column) in columns.iter_mut().enumerate() {
                *column = from_fn(|row| {
                    T::of_low_bits(words[row] >> (8 * size_of::<T>() * part)).decode()
                });
            }
            // Otherwise the compiler vectorises across the words, and moves each lane again.
            std::hint::black_box(());
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn sum_windows<T: Pixel, const C: usize>(
    across: &Across,
    columns: &[[f32; ROWS]],
    sums: &mut [[f32; ROWS]],
) {
    let (pixels, windows) = (
        columns.as_chunks::<C>().0,
        across.starts.iter().zip(across.weights.chunks_exact(across.taps)),
    );
    for (out, (&start, weights)) in sums.as_chunks_mut::<C>().0.iter_mut().zip(windows) {
        let mut own = [[-0.0; ROWS]; C];
        for (pixel, &weight) in pixels[start as usize..].iter().zip(weights) {
            for (sums, values) in own.iter_mut().zip(pixel) {
                *sums = from_fn(|row| T::add_weighted(sums[row], weight, values[row]));
            }
        }
        *out = own;
    }
}
