//! The CPU's `kernels/image/convert.cu`.

use super::{Conversion, RANK};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::threads::{Tasks, by_rows};
use crate::tensor::{Dtype, Element, View};

type Place = [usize; RANK];

fn each_place(work: &Conversion, call: &Call, visit: impl Fn(Place) + Sync) -> Result<()> {
    let [first, second, third, last] = work.out.shape();
    call.share(Tasks::new(first * second * third * last, &[2]), |elements| {
        for (row, columns) in by_rows(elements, last) {
            let (a, b, c) = (row / third / second, row / third % second, row % third);
            let is_wanted =
                |place: &Place| !work.mask.is_present() || work.mask.get::<u8>(*place) != 0;
            columns.map(|d| [a, b, c, d]).filter(is_wanted).for_each(&visit);
        }
        Ok(())
    })
}

fn copy<T: Element>(work: &Conversion, call: &Call) -> Result<()> {
    each_place(work, call, |place| work.out.set(place, work.source.get::<T>(place)))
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

pub fn run(work: &Conversion, copies_bits: bool, call: &Call) -> Result<()> {
    let (from, to) = (work.source.dtype(), work.out.dtype());
    match to.size() {
        _ if !copies_bits => each_place(work, call, |place| {
            let number = load(&work.source, from, place).mul_add(work.scale, work.shift);
            store(&work.out, to, place, number);
        }),
        1 => copy::<u8>(work, call),
        2 => copy::<u16>(work, call),
        4 => copy::<i32>(work, call),
        _ => copy::<i64>(work, call),
    }
}
