//! Tracks the kernels of one call, and the memory that they use, until they have ended.

use std::time::Instant;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUdeviceptr;
use reduce_core::Error;

use super::cuda::Cuda;
use super::kernel::{Kernel, Operands, ReducerKernel};
use crate::compile::parameters::{GridSlice, Sliced, Status};
use crate::compile::plan::narrow;
use crate::compile::reducer::ReducerInfo;
use crate::compile::signature::{AfterReducer, Alone};
use crate::compile::slicing::{Slicing, Workload};
use crate::driver::{self, failed};
use crate::memory::buffer::Buffer;
use crate::memory::scratch::Scratch;

/// How much a grid has to do.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub blocks: usize,
    /// The rows that the grid pushes, and the groups that it finishes.
    pub steps: usize,
    pub reducer: &'a ReducerInfo,
}

/// The kernels of one call, which may still be running. Unless they are a queue's, dropping it waits
/// for them.
pub struct Launch<'a> {
    pub cuda: &'a Cuda,
    /// The working memory, which is held until the kernels are done or it goes back to its queue.
    pub scratch: Scratch,
    /// The reducer's slices, which are freed once the kernels are done with them.
    pub uploads: Vec<Buffer>,
    /// Whether the kernels may report an error.
    pub may_fail: bool,
    /// Where a queue keeps the scratch, and the address of its report.
    queue: Option<(&'a mut Scratch, CUdeviceptr)>,
    is_running: bool,
}

impl<'a> Launch<'a> {
    /// Makes the context current, and the stream wait for what is queued on `streams`.
    pub fn after<'b>(
        cuda: &'a Cuda,
        streams: impl IntoIterator<Item = &'b CudaStream>,
    ) -> Result<Self, Error> {
        cuda.bind()?;
        cuda.follow(streams)?;
        let scratch = cuda.context.pool.take();
        Ok(Self {
            cuda,
            scratch,
            uploads: Vec::new(),
            may_fail: false,
            queue: None,
            is_running: false,
        })
    }

    /// Starts a launch with the scratch and the report of a queue.
    pub fn queued(cuda: &'a Cuda, home: &'a mut Scratch, report: CUdeviceptr) -> Self {
        let (scratch, queue) = (std::mem::take(home), Some((home, report)));
        Self { cuda, scratch, uploads: Vec::new(), may_fail: false, queue, is_running: false }
    }

    /// Whether the launch is a queue's, and so must wait for nothing.
    pub fn is_queued(&self) -> bool {
        self.queue.is_some()
    }

    /// Returns the address for a fault. It lies in the queue's report, or else in the mailbox, which is
    /// emptied.
    pub fn fault_word(&mut self) -> Result<CUdeviceptr, Error> {
        match self.queue {
            Some((_, report)) => Ok(report),
            None => self.scratch.mailbox(0).map(|(fault, _)| fault),
        }
    }

    /// Returns a status with no error of this call in it.
    pub fn status(&mut self) -> Result<Status, Error> {
        self.fault_word().and_then(|fault| self.scratch.status(fault))
    }

    /// Queues the clearing of so many bytes of working memory.
    ///
    /// # Safety
    ///
    /// The bytes lie in the scratch.
    pub unsafe fn clear(&mut self, address: CUdeviceptr, bytes: usize) -> Result<(), Error> {
        self.is_running = true;
        // SAFETY: passed on from the caller.
        unsafe {
            cudarc::driver::result::memset_d8_async(address, 0, bytes, self.cuda.stream.cu_stream())
        }
        .map_err(failed("clearing working memory"))
    }

    /// Queues a kernel that takes no reducer.
    ///
    /// # Safety
    ///
    /// The grid and the values are those that the kernel needs. All memory that it touches stays until
    /// `self` is dropped, or for a queue until the kernel has ended.
    pub unsafe fn run<P: Alone>(
        &mut self,
        kernel: &Kernel<P>,
        blocks: usize,
        parameters: &P,
    ) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe { kernel.launch(&self.cuda.stream, blocks, parameters) }?;
        self.is_running = true;
        Ok(())
    }

    /// Queues a kernel that takes a reducer and an input.
    ///
    /// # Safety
    ///
    /// The operands are of the types that the kernel was compiled for, and the rest is as [`Self::run`] asks.
    pub unsafe fn run_on<P: AfterReducer>(
        &mut self,
        kernel: &Kernel<P>,
        blocks: usize,
        operands: Operands,
        parameters: &P,
    ) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe { kernel.launch_on(&self.cuda.stream, blocks, operands, parameters) }?;
        self.is_running = true;
        Ok(())
    }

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
        let mut run_slice = |launch: &mut Launch, first: usize, blocks: usize| {
            *parameters.slice() =
                GridSlice { first_block: narrow(first), grid_blocks: narrow(work.blocks) };
            // SAFETY: passed on from the caller. A slice is less than the grid only if the kernel takes slices.
            unsafe { launch.run_on(&kernel.kernel, blocks, operands, parameters) }
        };
        if work.blocks == 0 {
            return Ok(());
        }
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

    /// Waits until all kernels so far have ended.
    pub fn wait(&mut self) -> Result<(), Error> {
        if self.is_running {
            driver::synchronize(&self.cuda.stream).map_err(failed("running a kernel"))?;
            self.is_running = false;
        }
        Ok(())
    }

    /// Waits for the kernels, and gives up their working memory. The launch is no queue's.
    pub fn into_scratch(mut self) -> Result<Scratch, Error> {
        self.wait()?;
        let scratch = std::mem::take(&mut self.scratch);
        // Nothing else that it holds has to be dropped, and the pool is not to get an empty scratch.
        self.uploads = Vec::new();
        std::mem::forget(self);
        Ok(scratch)
    }

    /// Waits until the last kernel has ended, or has written a host result of so many bytes with no fault.
    /// After that the kernel touches no memory.
    pub fn wait_for_host_result(&mut self, bytes: usize) -> Result<(), Error> {
        let start = Instant::now();
        while self.is_running && start.elapsed() < self.cuda.tuning.watch {
            // A fault arrives before the result, so it is read after.
            let has_host_result = self.scratch.has_host_result(bytes);
            if self.scratch.fault() != 0 {
                break;
            }
            self.is_running = !has_host_result;
        }
        self.wait()
    }
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        if let Some((home, _)) = &mut self.queue {
            **home = std::mem::take(&mut self.scratch);
        } else if self.wait().is_ok() {
            // After a failure the tickets may not be zero, so that scratch is freed and not reused.
            self.cuda.context.pool.keep(std::mem::take(&mut self.scratch));
        }
    }
}
