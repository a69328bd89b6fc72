//! Tracks the kernels of one call, and the memory that they use, until they have ended.

use std::time::Instant;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUdeviceptr;
use reduce_core::Error;

use super::cuda::Cuda;
use super::kernel::{Kernel, Operands};
use crate::compile::parameters::Status;
use crate::compile::signature::{AfterReducer, Alone};
use crate::driver::{self, failed};
use crate::memory::buffer::Buffer;
use crate::memory::scratch::Scratch;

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

    /// Waits until all kernels so far have ended.
    pub fn wait(&mut self) -> Result<(), Error> {
        if self.is_running {
            driver::synchronize(&self.cuda.stream).map_err(failed("running a kernel"))?;
            self.is_running = false;
        }
        Ok(())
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
