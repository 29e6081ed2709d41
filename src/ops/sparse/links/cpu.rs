//! The tables and orders of `kernels/sparse/sparse_links.cu`, one row at a time.

use super::{Outputs, REVERSE_RULE, SparseLinks};
use crate::cuda::kernels::sparse::sparse_links::MASK_BITS;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled};
use crate::ops::sparse::cell_table::HostTable;
use crate::ops::sparse::geometry::Geometry;
use crate::ops::sparse::link_table::{LinkTable, Linked};
use crate::ops::threads::Tasks;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The position in the Gray code of the mask of a row's taps.
fn rank_of(links: &[i32]) -> u32 {
    let (taps, bits) = (links.len(), links.len().min(MASK_BITS));
    let linked = (0..taps).filter(|&tap| links[tap] >= 0);
    let mask = linked.fold(0u32, |mask, tap| mask | 1 << (tap * bits / taps));
    (0..bits).fold(0, |rank, shift| rank ^ mask >> shift)
}

/// `find` fills in the links of a row, which start as -1.
fn write(out: Outputs, call: &Call, find: impl Fn(usize, &mut [i32]) + Sync) -> Result<()> {
    let [rows, taps] = out.links.shape();
    // A rank, and below it a row.
    let mut ranked =
        collected((0..if out.order.is_present() { rows } else { 0 }).map(|_| AtomicU64::new(0)))?;
    call.workers(Tasks::new(rows, &[taps, 15]), || filled(taps, -1))?.run(|links, rows| {
        for row in rows {
            links.fill(-1);
            find(row, links);
            out.links.write_pixels([row, 0], taps, links);
            if let Some(entry) = ranked.get(row) {
                entry.store(u64::from(rank_of(links)) << 32 | row as u64, Relaxed);
            }
        }
        Ok(())
    })?;
    call.sort_by_key(&mut ranked, |entry| entry.load(Relaxed))?;
    for (position, row) in ranked.into_iter().map(|entry| entry.into_inner() as i32).enumerate() {
        out.order.set([position, 0], row);
        out.order.set([row as usize, 1], position as i32);
    }
    Ok(())
}

pub fn link(job: &SparseLinks, out: Outputs, call: &Call) -> Result<()> {
    let Geometry { grid, new_grid, window } = job.geometry;
    let (cells, new_cells, [rule, new_rule]) = (job.cells.view(), job.output_cells(), job.rules());
    grid.check(&cells, rule, call)?;
    new_grid.check(&new_cells, new_rule, call)?;
    let (table, window) = (HostTable::new(&cells, &grid)?, window.reversed());
    write(out, call, |row, links| {
        let Some(cell) = new_grid.read(&new_cells, row) else { return };
        if job.new_cells.is_none() && table.key_if_first(row).is_none() {
            links[links.len() / 2] = row as i32;
            return;
        }
        window.for_each_reached(cell, &grid, &mut |tap, key| {
            links[tap] = table.find(key).map_or(-1, |link| link as i32);
        });
    })
}

pub fn reverse(table: &LinkTable, out: Outputs, call: &Call) -> Result<()> {
    let taps = table.taps;
    let (mut readers, mut stray) = (filled(table.input_rows * taps, -1)?, None);
    for row in 0..table.rows {
        let mut bad_link = table.stray_in(row);
        for (tap, link) in table.links_of(row) {
            match &mut readers[link * taps + tap] {
                reader @ -1 => *reader = row as i32,
                _ => bad_link = Some(link as i32),
            }
        }
        stray = stray.or(bad_link.map(|link| (row, Linked(link))));
    }
    call.check_range(REVERSE_RULE, stray)?;
    write(out, call, |row, links| links.copy_from_slice(&readers[row * taps..][..taps]))
}
