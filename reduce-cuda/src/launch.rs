//! The one place where kernels are launched and waited for.

use std::ffi::c_void;
use std::time::Instant;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaFunction, CudaStream, result};
use reduce_core::Error;
use reduce_core::backend::RawArray;
use reduce_core::data::Kind;
use reduce_core::shape::table::MAX_ARRAYS;

use crate::buffer::Buffer;
use crate::cache::lock;
use crate::driver::{self, failed};
use crate::plan::LINE;
use crate::scratch::{Scratch, Status};
use crate::{Cuda, transfer};

/// The address of each array, as the kernels' `Input`.
pub type Input = [CUdeviceptr; MAX_ARRAYS];

/// The address of the row `first` in each of `arrays`, which lie on the GPU.
#[inline]
pub fn input_of(arrays: &[RawArray], first: usize) -> Input {
    let mut input = [0; _];
    for (address, array) in input.iter_mut().zip(arrays) {
        *address = transfer::address(array) + (first * array.item.size()) as CUdeviceptr;
    }
    input
}

/// Whether a kernel may start to read `array` off a cache line, if it starts at sums of multiples of
/// the numbers whose bits are joined in `steps`. An array on the host will be uploaded to an aligned place.
#[inline]
pub fn is_skewed(array: &RawArray, steps: usize) -> bool {
    let start = if array.device.is_some() { array.address.addr() } else { 0 };
    !(start | (steps * array.item.size())).is_multiple_of(LINE)
}

/// The type of the offsets or keys in `array`.
pub fn integer_kind(array: &RawArray) -> Kind {
    let kind = array.item.ty.scalar();
    kind.filter(|kind| matches!(kind, Kind::Signed(_) | Kind::Unsigned(_)))
        .expect("offsets and keys are integers")
}

/// The arguments of [`Launch::run`]. A kernel reads only as much of each as its parameter takes.
macro_rules! arguments {
    ($($value:expr),+ $(,)?) => {
        &mut [$(std::ptr::from_ref(&$value).cast_mut().cast()),+]
    };
}

pub(crate) use arguments;

/// The kernels of one call, which may still be running. Unless they are a queue's, dropping it waits
/// for them.
pub struct Launch<'a> {
    pub cuda: &'a Cuda,
    /// Ours until the kernels are done with it, or until it goes back to its queue.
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
        let scratch = lock(&cuda.context.idle_scratch).pop().unwrap_or_default();
        Ok(Self {
            cuda,
            scratch,
            uploads: Vec::new(),
            may_fail: false,
            queue: None,
            is_running: false,
        })
    }

    /// A launch with the scratch and the report of a queue.
    pub fn queued(cuda: &'a Cuda, home: &'a mut Scratch, report: CUdeviceptr) -> Self {
        let (scratch, queue) = (std::mem::take(home), Some((home, report)));
        Self { cuda, scratch, uploads: Vec::new(), may_fail: false, queue, is_running: false }
    }

    /// Whether it is a queue's, and so must wait for nothing.
    pub fn is_queued(&self) -> bool {
        self.queue.is_some()
    }

    /// The address for a fault: in the queue's report, or else in the mailbox, which is emptied.
    pub fn fault_word(&mut self) -> Result<CUdeviceptr, Error> {
        match self.queue {
            Some((_, report)) => Ok(report),
            None => self.scratch.mailbox(0).map(|(fault, _)| fault),
        }
    }

    /// A status with no error of this call in it.
    pub fn status(&mut self) -> Result<Status, Error> {
        self.fault_word().and_then(|fault| self.scratch.status(fault))
    }

    /// Queues a kernel.
    ///
    /// # Safety
    ///
    /// The arguments and the grid are those that it needs, and all memory that it touches stays
    /// until `self` is dropped.
    pub unsafe fn run(
        &mut self,
        function: &CudaFunction,
        blocks: usize,
        threads: usize,
        arguments: &mut [*mut c_void],
    ) -> Result<(), Error> {
        let (blocks, threads) = ((narrow(blocks), 1, 1), (narrow(threads), 1, 1));
        let (function, stream) = (function.cu_function(), self.cuda.stream.cu_stream());
        // SAFETY: passed on from the caller.
        unsafe { result::launch_kernel(function, blocks, threads, 0, stream, arguments) }
            .map_err(failed("launching a kernel"))?;
        self.is_running = true;
        Ok(())
    }

    pub fn wait(&mut self) -> Result<(), Error> {
        if self.is_running {
            driver::synchronize(&self.cuda.stream).map_err(failed("running a kernel"))?;
            self.is_running = false;
        }
        Ok(())
    }

    /// Waits until the last kernel has ended, or has posted so many bytes with no fault. After that it
    /// touches no memory.
    pub fn wait_for_post(&mut self, bytes: usize) -> Result<(), Error> {
        let start = Instant::now();
        while self.is_running && start.elapsed() < self.cuda.tuning.watch {
            // A fault arrives before the post, so it is read after.
            let has_post = self.scratch.has_post(bytes);
            if self.scratch.fault() != 0 {
                break;
            }
            self.is_running = !has_post;
        }
        self.wait()
    }
}

pub fn narrow(count: usize) -> u32 {
    u32::try_from(count).expect("no input has so many items")
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        if let Some((home, _)) = &mut self.queue {
            **home = std::mem::take(&mut self.scratch);
        } else if self.wait().is_ok() {
            // After a failure the tickets may not be zero, so that scratch is freed and not reused.
            self.cuda.context.keep(std::mem::take(&mut self.scratch));
        }
    }
}
