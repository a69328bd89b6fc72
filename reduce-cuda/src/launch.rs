//! The one place where kernels are launched and waited for.

use std::ffi::c_void;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaFunction, result};
use reduce_core::Error;
use reduce_core::input::MOST_ARRAYS;

use crate::cache::lock;
use crate::driver::failed;
use crate::scratch::Scratch;
use crate::{Cuda, DeviceArray, DeviceBuffer};

/// The address of each array, as the kernels' `Input`.
pub type Input = [CUdeviceptr; MOST_ARRAYS];

pub fn input_of(arrays: &[DeviceArray]) -> Input {
    std::array::from_fn(|n| arrays.get(n).map_or(0, |array| array.address))
}

/// The arguments of [`Launch::run`]. A kernel reads only as much of each as its parameter takes.
macro_rules! arguments {
    ($($value:expr),+ $(,)?) => {
        &mut [$(std::ptr::from_ref(&$value).cast_mut().cast()),+]
    };
}

pub(crate) use arguments;

/// The kernels of one call, which may still be running. Dropping it waits for them.
pub struct Launch<'a> {
    pub cuda: &'a Cuda,
    /// Ours until the stream has been waited for.
    pub scratch: Scratch,
    /// The reducer's slices, which are freed after the kernels have ended.
    pub uploads: Vec<DeviceBuffer>,
    is_running: bool,
}

impl<'a> Launch<'a> {
    /// Makes the context current, and the stream wait for what is queued on those of `arrays`.
    pub fn after<'b>(
        cuda: &'a Cuda,
        arrays: impl IntoIterator<Item = &'b DeviceArray<'b>>,
    ) -> Result<Self, Error> {
        cuda.context.cuda.bind_to_thread().map_err(failed("binding the context"))?;
        for DeviceArray { stream, .. } in arrays {
            assert!(*stream.context() == cuda.context.cuda, "the items belong to another context");
            if stream.cu_stream() != cuda.stream.cu_stream() {
                cuda.stream.join(stream).map_err(failed("waiting for another stream"))?;
            }
        }
        let scratch = lock(&cuda.context.idle_scratch).pop().unwrap_or_default();
        Ok(Self { cuda, scratch, uploads: Vec::new(), is_running: false })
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
            self.cuda.stream.synchronize().map_err(failed("running a kernel"))?;
            self.is_running = false;
        }
        Ok(())
    }
}

pub fn narrow(count: usize) -> u32 {
    u32::try_from(count).expect("no input has so many items")
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        // After a failure the tickets may not be zero, so that scratch is freed and not reused.
        if self.wait().is_ok() {
            self.cuda.context.keep(std::mem::take(&mut self.scratch));
        }
    }
}
