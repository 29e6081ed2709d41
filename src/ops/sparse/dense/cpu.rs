//! Copies each element's bits.

use super::{DenseConversion, Direction};
use crate::error::Result;
use crate::ops::Call;
use crate::ops::sparse::cell_table::HostTable;
use crate::ops::threads::Tasks;
use crate::tensor::{Element, View};

fn to_dense<Bits: Element>(
    table: &HostTable,
    features: View<2>,
    dense: View<3>,
    call: &Call,
) -> Result<()> {
    let ([batch, channels, volume], [rows, _]) = (dense.shape(), features.shape());
    call.for_each(Tasks::new(batch * channels, &[volume]), |plane| {
        let plane = dense.at::<2, 1>([plane / channels, plane % channels]);
        (0..volume).for_each(|place| plane.set([place], Bits::default()));
    })?;
    call.for_each(Tasks::new(rows, &[channels, 5]), |row| {
        let Some(key) = table.key_if_first(row).map(|key| key as usize) else { return };
        for channel in 0..channels {
            dense.set([key / volume, channel, key % volume], features.get::<Bits>([row, channel]));
        }
    })
}

fn from_dense<Bits: Element>(
    table: &HostTable,
    features: View<2>,
    dense: View<3>,
    call: &Call,
) -> Result<()> {
    let ([_, channels, volume], [rows, _]) = (dense.shape(), features.shape());
    call.for_each(Tasks::new(rows, &[channels, 5]), |row| {
        let key = table.key_if_first(row).map(|key| key as usize);
        for channel in 0..channels {
            let bits = key.map(|key| dense.get::<Bits>([key / volume, channel, key % volume]));
            features.set([row, channel], bits.unwrap_or_default());
        }
    })
}

pub fn run(job: &DenseConversion, features: View<2>, dense: View<3>, call: &Call) -> Result<()> {
    let (cells, [rows, channels]) = (job.cells.view(), features.shape());
    job.grid.check(&cells, job.rule(), call)?;
    if channels == 0 {
        return Ok(());
    }
    let convert = match (job.direction, dense.item_size()) {
        (Direction::ToDense, 2) => to_dense::<u16>,
        (Direction::ToDense, 4) => to_dense::<i32>,
        (Direction::ToDense, _) => to_dense::<i64>,
        (Direction::FromDense, 2) => from_dense::<u16>,
        (Direction::FromDense, 4) => from_dense::<i32>,
        (Direction::FromDense, _) => from_dense::<i64>,
    };
    convert(&HostTable::new(&cells, &job.grid)?, features, dense, call)?;
    if job.direction == Direction::FromDense {
        for row in (0..rows).filter(|&row| job.grid.is_stray(&cells, row)) {
            (0..channels).for_each(|channel| features.set_f32([row, channel], f32::NAN));
        }
    }
    Ok(())
}
