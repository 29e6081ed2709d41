//! Outputs whose length depends on the data. The caller either gives them room for the worst case,
//! or gives an allocator and gets them at their exact size.
//!
//! In the second case a kernel needs somewhere to write before the length is known. Large outputs
//! are written by a later launch. Small ones are *staged* in scratch, and then copied.

use super::Call;
pub use crate::cuda::kernels::common::delivery::Delivery;
use crate::cuda::kernels::common::delivery::{DELIVERY_THREADS, Transfer};
use crate::cuda::{Array, Gpu, kernels};
use crate::error::Result;
use crate::tensor::{Axis, Tensor};

/// Given outputs without rows, and a number of rows for each, returns packed tensors like them.
pub type Allocator = Box<dyn Fn(&[(&Tensor, usize)]) -> Result<Vec<Tensor>> + Sync>;

/// An output that may be left out, and the rows that it needs.
pub type Wanted<'a> = (Option<&'a Tensor>, usize);

const VECTOR_BYTES: usize = 16;
const BYTES_A_BLOCK: usize = DELIVERY_THREADS * VECTOR_BYTES;

impl Delivery {
    /// Of each staged tensor to its output, where both exist.
    pub fn new(staged: &[Option<&Tensor>], outputs: &[Option<Tensor>]) -> Self {
        let pairs = staged.iter().zip(outputs).filter_map(|(from, to)| from.zip(to.as_ref()));
        let mut delivery = Self::default();
        for (copy, (from, to)) in delivery.copies.iter_mut().zip(pairs) {
            assert!(to.extent().len() <= from.extent().len());
            *copy = Transfer { from: from.data(), to: to.data(), bytes: to.extent().len() as u64 };
        }
        delivery
    }

    pub fn launch(&self, gpu: &Gpu) -> Result<()> {
        match self.copies.iter().map(|copy| copy.bytes).max() {
            None | Some(0) => Ok(()),
            Some(most) => gpu.launch(kernels::DELIVER, most.div_ceil(BYTES_A_BLOCK as u64), self),
        }
    }
}

impl Call {
    /// The rule for the first axis of an output that needs at most `capacity` rows.
    pub fn room(&self, capacity: i64) -> Axis {
        if self.allocator.is_some() { Axis::Is(0) } else { Axis::Holds(capacity) }
    }

    /// The tensors to write the outputs to: new ones, or else those that the caller gave.
    pub fn allocate<const N: usize>(&self, wanted: [Wanted; N]) -> Result<[Option<Tensor>; N]> {
        let given: Vec<_> = wanted.iter().filter_map(|&(like, rows)| Some((like?, rows))).collect();
        let mut made = match &self.allocator {
            Some(allocate) if !given.is_empty() => allocate(&given)?.into_iter(),
            _ => return Ok(wanted.map(|(like, _)| like.cloned())),
        };
        Ok(wanted.map(|(like, _)| like.and_then(|_| made.next())))
    }

    /// `allocate` for one required output.
    pub fn sized(&self, output: &Tensor, rows: usize) -> Result<Tensor> {
        let [sized] = self.allocate([(Some(output), rows)])?;
        Ok(sized.expect("the output was given"))
    }

    /// `allocate` for a call that has an allocator, with the checks that kernels need.
    pub fn allocate_on<const N: usize>(
        &self,
        gpu: &Gpu,
        wanted: [Wanted; N],
    ) -> Result<[Option<Tensor>; N]> {
        let outputs = self.allocate(wanted)?;
        for output in outputs.iter().flatten() {
            ensure!(
                output.extent().start.is_multiple_of(VECTOR_BYTES),
                INB_ERROR_INVALID_ARGUMENT,
                "call.allocate_outputs put {} at {:#x}; it must be aligned to {VECTOR_BYTES} bytes",
                output.name,
                output.data()
            );
            gpu.check_reachable(output)?;
        }
        Ok(outputs)
    }

    /// Where a kernel writes `output`: to `space`, which holds `rows` of it, if it must be staged.
    pub fn staged(&self, output: &Tensor, space: Array<u64>, rows: usize) -> Result<Tensor> {
        if self.allocator.is_none() {
            return Ok(output.clone());
        }
        let staged = output.with_rows_at(space.bytes().start, rows)?;
        assert!(staged.extent().end <= space.bytes().end);
        Ok(staged)
    }

    /// Ends a call whose outputs came from `staged`. `rows` gives their lengths from the counts.
    pub fn deliver<const N: usize>(
        &self,
        mut gpu: Gpu,
        staged: [Option<&Tensor>; N],
        rows: impl Fn([usize; 2]) -> [usize; N],
    ) -> Result<()> {
        if self.allocator.is_some() {
            let rows = rows(gpu.await_counts()?);
            let wanted: [Wanted; N] = std::array::from_fn(|k| (staged[k], rows[k]));
            Delivery::new(&staged, &self.allocate_on(&gpu, wanted)?).launch(&gpu)?;
        }
        gpu.finish()
    }
}
