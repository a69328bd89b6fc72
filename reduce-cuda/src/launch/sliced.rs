//! Launches the grid of a reducer's kernel, in slices if the GPU has a watchdog.

use std::time::Instant;

use reduce_core::Error;

use super::in_flight::Launch;
use super::kernel::{Operands, ReducerKernel};
use crate::compile::parameters::{GridSlice, Sliced};
use crate::compile::plan::narrow;
use crate::compile::reducer::ReducerInfo;
use crate::compile::slicing::{Slicing, Workload};
use crate::driver;

/// How much a grid has to do.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub blocks: usize,
    /// The rows that the grid pushes, and the groups that it finishes.
    pub steps: usize,
    pub reducer: &'a ReducerInfo,
}

impl Launch<'_> {
    /// Queues a grid, and sets the `slice` of its parameters for each launch. Under a watchdog it may wait
    /// for all but the last slice, unless the grid is a queue's.
    ///
    /// # Safety
    ///
    /// The arguments are as [`Launch::run_on`] asks, and the kernel was compiled for this handle's tuning.
    #[inline]
    pub unsafe fn run_grid<P: Sliced>(
        &mut self,
        kernel: &ReducerKernel<P>,
        work: Work,
        operands: Operands,
        parameters: &mut P,
    ) -> Result<(), Error> {
        let mut run_slice = |launch: &mut Launch, first, blocks| {
            *parameters.slice() =
                GridSlice { first_block: narrow(first), grid_blocks: narrow(work.blocks) };
            // SAFETY: passed on from the caller. A slice is less than the grid only if the tuning says
            // so, and the kernel is then `SLICED`.
            unsafe { launch.run_on(&kernel.kernel, blocks, operands, parameters) }
        };
        match self.cuda.tuning.slicing {
            Slicing::Off => run_slice(self, 0, work.blocks),
            // Without its last blocks, a grid leaves its tickets taken.
            slicing => (self.run_slices(slicing, work, kernel.resident, &mut run_slice))
                .inspect_err(|_| self.scratch.has_stale_counters = true),
        }
    }

    /// Calls `run_slice` with the first block and the number of blocks of each slice.
    fn run_slices(
        &mut self,
        slicing: Slicing,
        work: Work,
        resident: usize,
        run_slice: &mut dyn FnMut(&mut Launch, usize, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let workload = Workload {
            blocks: work.blocks,
            instructions: work
                .reducer
                .step_instructions
                .map(|each| each.saturating_mul(work.steps)),
            multiprocessors: self.cuda.context.gpu.multiprocessors,
            resident,
        };
        let (mut first, mut blocks) = (0, slicing.first_slice(workload));
        while blocks < work.blocks - first {
            let start = Instant::now();
            run_slice(self, first, blocks)?;
            first += blocks;
            if self.is_queued() {
                driver::flush(&self.cuda.stream);
            } else {
                self.wait()?;
                blocks = slicing.next_slice(workload, blocks, start.elapsed());
            }
        }
        run_slice(self, first, work.blocks - first)
    }
}
