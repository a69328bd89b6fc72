//! The one place where a kernel is launched, and where its result is collected.

use std::any::type_name;
use std::ffi::c_void;
use std::marker::PhantomData;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaStream, result};
use reduce_core::ir::Program;
use reduce_core::{Error, Reducer, Reducible};

use crate::context::{Context, Kernel, Key, lock};
use crate::driver::failed;
use crate::layout::Layout;
use crate::plan::WORD;
use crate::scratch::{Addresses, Scratch};
use crate::{Cuda, DeviceItems};

/// A kernel's arguments may take 4 KiB in all.
const REDUCER_LIMIT: usize = 3 << 10;

/// A launch that may still be running. Dropping it waits for it.
#[must_use]
pub struct Pending<'a, O> {
    launch: Launch<'a>,
    output: PhantomData<O>,
}

/// The part of [`Pending`] that is compiled once.
struct Launch<'a> {
    stream: &'a CudaStream,
    context: &'static Context,
    kernel: &'static Kernel,
    /// Ours until the stream has been waited for.
    scratch: Scratch,
    is_running: bool,
}

impl Cuda {
    /// Queues a reduction on the stream of `items`, which must belong to this context.
    pub fn launch<'a, T: Reducible, R: Reducer<T>>(
        &self,
        items: &'a DeviceItems<T>,
        reducer: &R,
    ) -> Result<Pending<'a, R::Output>, Error> {
        const { reduce_core::assert_readable::<T>() };
        let skewed = !items.address.is_multiple_of(WORD as CUdeviceptr);
        let key = Key { types: typeid::of::<(T, R)>(), tuning: self.tuning, skewed };
        let kernel = self.context.kernel(key, || match Layout::of(R::TYPE).size {
            ..=REDUCER_LIMIT => Program::of::<T, R>(),
            bytes => {
                let name = type_name::<R>();
                Err(Error::TooLarge { role: "reducer", name, bytes, limit: REDUCER_LIMIT })
            }
        })?;
        let mut argument = [0; REDUCER_LIMIT];
        kernel.reducer.encode(reducer, &mut argument);

        // SAFETY: the kernel was compiled for `T` and `R`, and `items` is borrowed for as long as
        // the launch lives.
        let launch =
            unsafe { self.start(kernel, &argument, items.stream, items.address, items.len) }?;
        Ok(Pending { launch, output: PhantomData })
    }

    /// # Safety
    ///
    /// `reducer` starts with the kernel's reducer, and `len` of its items lie at `items` until
    /// the launch is dropped.
    unsafe fn start<'a>(
        &self,
        kernel: &'static Kernel,
        reducer: &[u8],
        stream: &'a CudaStream,
        items: CUdeviceptr,
        len: usize,
    ) -> Result<Launch<'a>, Error> {
        let context = self.context;
        assert!(*stream.context() == context.cuda, "the items belong to another context");
        stream.context().bind_to_thread().map_err(failed("binding the context"))?;

        let scratch = lock(&context.idle_scratch).pop().unwrap_or_default();
        let mut launch = Launch { stream, context, kernel, scratch, is_running: false };
        let grid = kernel.plan.grid(len, context.multiprocessors);
        let Addresses { nodes, tickets, output, fault } =
            launch.scratch.prepare(stream, &grid, kernel.output.size)?;

        fn argument<A: ?Sized>(value: &A) -> *mut c_void {
            std::ptr::from_ref(value).cast_mut().cast()
        }
        let narrow = |value: usize| u32::try_from(value).expect("no GPU holds so many items");
        let (len, run) = (len as u64, narrow(grid.run));
        let mut arguments = [
            argument(reducer),
            argument(&items),
            argument(&len),
            argument(&run),
            argument(&nodes),
            argument(&tickets),
            argument(&output),
            argument(&fault),
        ];
        let (blocks, threads) =
            ((narrow(grid.blocks), 1, 1), (narrow(kernel.plan.threads()), 1, 1));
        let function = kernel.function.cu_function();
        // SAFETY: the arguments are those of `reduce_whole`, the grid is that of its plan, and the
        // scratch has room for that grid and is ours until the stream has been waited for.
        unsafe {
            result::launch_kernel(function, blocks, threads, 0, stream.cu_stream(), &mut arguments)
        }
        .map_err(failed("launching a kernel"))?;
        launch.is_running = true;
        Ok(launch)
    }
}

impl<O: Reducible> Pending<'_, O> {
    /// Waits for the stream, and gives the output.
    pub fn wait(mut self) -> Result<O, Error> {
        let kernel = self.launch.kernel;
        self.launch.output().map(|bytes| kernel.output.decode(bytes))
    }
}

impl Launch<'_> {
    fn finish(&mut self) -> Result<(), Error> {
        if self.is_running {
            self.stream.synchronize().map_err(failed("running a kernel"))?;
            self.is_running = false;
        }
        Ok(())
    }

    fn output(&mut self) -> Result<&[u8], Error> {
        self.finish()?;
        // The numbers are those of `Fault` in `scalar.cuh`.
        match self.scratch.results() {
            (0, bytes) => Ok(bytes),
            (1, _) => Err(Error::BadIndex),
            _ => Err(Error::BadDivision),
        }
    }
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        // After a failure the tickets may not be zero, so that scratch is freed and not reused.
        if self.finish().is_ok() {
            lock(&self.context.idle_scratch).push(std::mem::take(&mut self.scratch));
        }
    }
}
