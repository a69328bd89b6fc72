//! The one place where a kernel is launched, and where its result is collected.

use std::any::type_name;
use std::ffi::c_void;
use std::marker::PhantomData;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaStream, result};
use reduce_core::data::Slice;
use reduce_core::input::{MOST_ARRAYS, Table};
use reduce_core::ir::Program;
use reduce_core::{Error, Reducer, Reducible};

use crate::context::{Context, Kernel, Key, lock};
use crate::driver::failed;
use crate::input::Item;
use crate::layout::{Layout, Slices};
use crate::plan::WORD;
use crate::scratch::{Addresses, Scratch};
use crate::{Cuda, DeviceArray, DeviceBuffer, DeviceRows};

/// A kernel's arguments may take 4 KiB in all.
const REDUCER_LIMIT: usize = 3 << 10;

/// A launch that may still be running. Dropping it waits for it.
#[must_use]
pub struct Pending<'a, O> {
    launch: Launch<'a>,
    /// The reducer's slices, which are freed after the launch has ended.
    _uploads: Vec<DeviceBuffer>,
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

/// Puts a reducer's slices on the GPU as they are encoded.
struct Borrowed<'a> {
    cuda: &'a Cuda,
    resident: std::slice::Iter<'a, DeviceArray<'a>>,
    uploads: Result<Vec<DeviceBuffer>, Error>,
}

impl Slices for Borrowed<'_> {
    fn locate<T: Reducible>(&mut self, slice: Slice<T>) -> [u64; 2] {
        if let Slice::Opaque(_) = slice {
            let array = self.resident.next().expect("each opaque slice was located");
            assert!(array.item == Item::of::<T>());
            // An empty view may point past the end of its allocation.
            if array.len > 0 {
                return [array.address, array.len as u64];
            }
        }
        match (self.cuda.upload(slice.on_host()), &mut self.uploads) {
            (Ok(buffer), Ok(uploads)) => {
                let location = [buffer.array().address, buffer.count() as u64];
                uploads.push(buffer);
                return location;
            }
            (Err(error), uploads) => *uploads = Err(error),
            _ => {}
        }
        [0; 2]
    }
}

impl Cuda {
    /// Queues a reduction on this stream, after the work on those of the arrays, which must belong
    /// to this context.
    pub fn launch<'a, L: Table, R: Reducer<L::Row>>(
        &'a self,
        rows: &'a DeviceRows<L>,
        reducer: &R,
    ) -> Result<Pending<'a, R::Output>, Error> {
        rows.assert_fit();
        let skewed = rows.arrays.iter().any(|array| array.address % WORD as CUdeviceptr != 0);
        let key = Key { types: typeid::of::<(L, R)>(), tuning: self.tuning, skewed };
        let kernel = self.context.kernel(key, || match Layout::of(R::TYPE).size {
            ..=REDUCER_LIMIT => Program::of::<L, R>(),
            bytes => {
                let name = type_name::<R>();
                Err(Error::TooLarge { role: "reducer", name, bytes, limit: REDUCER_LIMIT })
            }
        })?;
        let mut argument = [0; REDUCER_LIMIT];
        let mut slices =
            Borrowed { cuda: self, resident: rows.captured.iter(), uploads: Ok(vec![]) };
        kernel.reducer.encode(reducer, &mut argument, &mut slices);
        let uploads = slices.uploads?;
        self.follow(&rows.captured)?;

        // SAFETY: the kernel was compiled for `L` and `R`. The rows are borrowed for as long as
        // the launch lives, and the uploads are kept with it.
        let launch = unsafe { self.start(kernel, &argument, &rows.arrays, rows.len) }?;
        Ok(Pending { launch, _uploads: uploads, output: PhantomData })
    }

    /// Makes this stream wait for what is queued on those of `arrays`.
    fn follow(&self, arrays: &[DeviceArray]) -> Result<(), Error> {
        for DeviceArray { stream, .. } in arrays {
            assert!(*stream.context() == self.context.cuda, "the items belong to another context");
            if stream.cu_stream() != self.stream.cu_stream() {
                self.stream.join(stream).map_err(failed("waiting for another stream"))?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `reducer` starts with the kernel's reducer. Its slices, and `len` items in each of the
    /// kernel's `arrays`, stay until the launch is dropped.
    unsafe fn start(
        &self,
        kernel: &'static Kernel,
        reducer: &[u8],
        arrays: &[DeviceArray],
        len: usize,
    ) -> Result<Launch<'_>, Error> {
        let (context, stream) = (self.context, &*self.stream);
        stream.context().bind_to_thread().map_err(failed("binding the context"))?;
        self.follow(arrays)?;
        let input: [_; MOST_ARRAYS] =
            std::array::from_fn(|n| arrays.get(n).map_or(0, |a| a.address));

        let scratch = lock(&context.idle_scratch).pop().unwrap_or_default();
        let mut launch = Launch { stream, context, kernel, scratch, is_running: false };
        let grid = kernel.plan.grid(len, context.multiprocessors, kernel.resident);
        let Addresses { nodes, tickets, totals, output, fault } =
            launch.scratch.prepare(stream, &grid, kernel.output.size)?;

        fn argument<A: ?Sized>(value: &A) -> *mut c_void {
            std::ptr::from_ref(value).cast_mut().cast()
        }
        let narrow = |value: usize| u32::try_from(value).expect("no input has so many items");
        let (len, run) = (len as u64, narrow(grid.run));
        let mut arguments = [
            argument(reducer),
            argument(&input),
            argument(&len),
            argument(&run),
            argument(&nodes),
            argument(&tickets),
            argument(&totals),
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
        let (fault, bytes) = self.scratch.results();
        crate::check_fault(fault).map(|()| bytes)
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
