//! The CPU's `kernels/image/convert.cu`.

use super::{Conversion, RANK};
use crate::tensor::{Dtype, Element, View};

type Place = [usize; RANK];

fn each_place(work: &Conversion, visit: impl Fn(Place)) {
    let [first, second, third, last] = work.out.shape();
    for row in 0..first * second * third {
        let (a, b, c) = (row / third / second, row / third % second, row % third);
        let is_wanted = |place: &Place| !work.mask.is_present() || work.mask.get::<u8>(*place) != 0;
        (0..last).map(|d| [a, b, c, d]).filter(is_wanted).for_each(&visit);
    }
}

fn copy<T: Element>(work: &Conversion) {
    each_place(work, |place| work.out.set(place, work.source.get::<T>(place)));
}

fn load(view: &View<RANK>, dtype: Dtype, place: Place) -> f64 {
    match dtype {
        Dtype::U8 => view.get::<u8>(place).into(),
        Dtype::I8 => view.get::<u8>(place).cast_signed().into(),
        Dtype::U16 => view.get::<u16>(place).into(),
        Dtype::I16 => view.get::<i16>(place).into(),
        Dtype::I32 | Dtype::I64 => view.get_integer(place) as f64,
        _ => view.get_f64(place),
    }
}

fn store(view: &View<RANK>, dtype: Dtype, place: Place, number: f64) {
    // Casts to an integer saturate, and give 0 for NaN.
    let whole = || number.round_ties_even();
    match dtype {
        Dtype::U8 => view.set(place, whole() as u8),
        Dtype::I8 => view.set(place, (whole() as i8).cast_unsigned()),
        Dtype::U16 => view.set(place, whole() as u16),
        Dtype::I16 => view.set(place, whole() as i16),
        Dtype::I32 => view.set(place, whole() as i32),
        Dtype::I64 => view.set(place, whole() as i64),
        Dtype::F64 => view.set(place, number),
        _ => view.set_f32(place, number as f32),
    }
}

pub fn run(work: &Conversion, copies_bits: bool) {
    let (from, to) = (work.source.dtype(), work.out.dtype());
    match to.size() {
        _ if !copies_bits => each_place(work, |place| {
            let number = load(&work.source, from, place).mul_add(work.scale, work.shift);
            store(&work.out, to, place, number);
        }),
        1 => copy::<u8>(work),
        2 => copy::<u16>(work),
        4 => copy::<i32>(work),
        _ => copy::<i64>(work),
    }
}
