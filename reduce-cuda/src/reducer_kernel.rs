//! The launch of a kernel that runs a reducer's code, and so may take any time and any local memory.

use std::ffi::c_void;
use std::time::Instant;

use arrayvec::ArrayVec;
use cudarc::driver::CudaFunction;
use reduce_core::Error;
use reduce_core::backend::ReducerType;

use crate::argument::Parameter;
use crate::context::Context;
use crate::driver::{self, failed, keeping_deferred_error};
use crate::launch::{Launch, narrow};
use crate::local_memory::Reservation;
use crate::watchdog::{GridSlice, Slicing, Workload};

/// No kernel has more parameters.
const MAX_ARGUMENTS: usize = 12;

/// Its last parameter is a `GridSlice`.
pub struct ReducerKernel {
    function: CudaFunction,
    threads: usize,
    /// The blocks that a multiprocessor holds at once.
    pub resident: usize,
    pub reservation: Reservation,
}

/// The size of a launch.
#[derive(Clone, Copy)]
pub struct Size<'a> {
    pub blocks: usize,
    /// The rows that it pushes, and the groups that it finishes.
    pub steps: usize,
    pub reducer: &'a Parameter,
}

impl ReducerKernel {
    /// For blocks of so many `threads`. The question of tallies is asked only of a large reservation.
    pub fn new(
        context: &Context,
        function: CudaFunction,
        threads: usize,
        reducer: &ReducerType,
    ) -> Result<Self, Error> {
        let query = || {
            let local_bytes = function.local_size_bytes()?;
            let blocks =
                function.occupancy_max_active_blocks_per_multiprocessor(narrow(threads), 0, None);
            blocks.map(|blocks| (local_bytes.unsigned_abs() as usize, blocks.max(1) as usize))
        };
        let (local_bytes, resident) =
            keeping_deferred_error(&context.cuda, query).map_err(failed("querying a kernel"))?;
        let reservation = Reservation::new(local_bytes * context.resident_threads, reducer);
        Ok(Self { function, threads, resident, reservation })
    }

    /// Queues the kernel. Under a watchdog it may wait for all but the last slice, unless the launch is a
    /// queue's.
    ///
    /// # Safety
    ///
    /// As for [`Launch::run`], with all `arguments` but the last.
    pub unsafe fn run(
        &self,
        launch: &mut Launch,
        size: Size,
        arguments: &[*mut c_void],
    ) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe {
            match launch.cuda.tuning.slicing {
                Slicing::Off => self.run_slice(launch, 0, size.blocks, size, arguments),
                // Without its last blocks, a grid leaves its tickets taken.
                slicing => (self.run_slices(launch, slicing, size, arguments))
                    .inspect_err(|_| launch.scratch.has_stale_counters = true),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::run`].
    unsafe fn run_slices(
        &self,
        launch: &mut Launch,
        slicing: Slicing,
        size: Size,
        arguments: &[*mut c_void],
    ) -> Result<(), Error> {
        let workload = Workload {
            blocks: size.blocks,
            instructions: size.reducer.step_weight.map(|weight| weight.saturating_mul(size.steps)),
            multiprocessors: launch.cuda.context.multiprocessors,
            resident: self.resident,
        };
        let (mut first, mut blocks) = (0, slicing.first_slice(workload));
        while blocks < size.blocks - first {
            let start = Instant::now();
            // SAFETY: passed on from the caller.
            unsafe { self.run_slice(launch, first, blocks, size, arguments) }?;
            first += blocks;
            if launch.is_queued() {
                driver::flush(&launch.cuda.stream);
            } else {
                launch.wait()?;
                blocks = slicing.next_slice(workload, blocks, start.elapsed());
            }
        }
        // SAFETY: passed on from the caller.
        unsafe { self.run_slice(launch, first, size.blocks - first, size, arguments) }
    }

    /// # Safety
    ///
    /// As for [`Self::run`]. The slice lies in the grid, and is all of it unless the kernel is `SLICED`.
    unsafe fn run_slice(
        &self,
        launch: &mut Launch,
        first: usize,
        blocks: usize,
        size: Size,
        arguments: &[*mut c_void],
    ) -> Result<(), Error> {
        let mut slice = GridSlice { first_block: narrow(first), grid_blocks: narrow(size.blocks) };
        let mut all = ArrayVec::<_, MAX_ARGUMENTS>::from_iter(arguments.iter().copied());
        all.push((&raw mut slice).cast());
        // SAFETY: passed on from the caller.
        unsafe { launch.run(&self.function, blocks, self.threads, &mut all) }
    }
}
