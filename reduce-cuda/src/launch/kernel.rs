//! Loaded kernels, each typed by its parameters, and the one place where the driver launches any.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;

use arrayvec::ArrayVec;
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, result};
use cudarc::nvrtc::Ptx;
use reduce_core::Error;
use reduce_core::backend::ReducerType;

use super::argument::Argument;
use super::local_memory::Reservation;
use crate::compile::parameters::Address;
use crate::compile::plan::narrow;
use crate::compile::signature::{AfterReducer, Alone, Parameters};
use crate::driver::{DEFAULT_SHARED_BYTES, Gpu, failed, keeping_deferred_error};

/// No kernel has more parameters.
const MAX_ARGUMENTS: usize = 14;

/// The code of one source, loaded on a GPU.
pub struct Module<'a> {
    gpu: &'a Gpu,
    module: Arc<CudaModule>,
}

/// The kernel that takes a `P`.
pub struct Kernel<P> {
    function: CudaFunction,
    /// The threads of each block.
    threads: u32,
    /// The shared memory that a launch asks for, beside what the kernel declares.
    shared_bytes: u32,
    parameters: PhantomData<fn(P)>,
}

/// A kernel that runs a reducer's code, and so may take any time and any local memory.
pub struct ReducerKernel<P> {
    pub kernel: Kernel<P>,
    /// The blocks that a multiprocessor holds at once.
    pub resident: usize,
    pub reservation: Reservation,
}

/// The two parameters that a reducer's kernel takes before the fields of its struct.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub reducer: &'a Argument,
    /// The address of each array, and then any placements.
    pub input: &'a [Address],
}

impl<'a> Module<'a> {
    pub fn load(gpu: &'a Gpu, code: Vec<u8>) -> Result<Self, Error> {
        let load = || gpu.context.load_module(Ptx::from_binary(code));
        let module = keeping_deferred_error(&gpu.context, load);
        Ok(Self { gpu, module: module.map_err(failed("loading a kernel"))? })
    }

    /// Finds the kernel of `P`, to be launched in blocks of so many `threads`.
    pub fn kernel<P: Parameters>(&self, threads: usize) -> Result<Kernel<P>, Error> {
        let function = self.module.load_function(P::KERNEL).map_err(failed("loading a kernel"))?;
        Ok(Kernel { function, threads: narrow(threads), shared_bytes: 0, parameters: PhantomData })
    }

    /// Finds the kernel of `P`, which runs `reducer`, and asks the driver what it takes of the GPU.
    pub fn reducer_kernel<P: AfterReducer>(
        &self,
        threads: usize,
        reducer: &ReducerType,
    ) -> Result<ReducerKernel<P>, Error> {
        self.reducer_kernel_sharing(threads, 0, reducer)
    }

    /// Finds a kernel as [`Self::reducer_kernel`] does, whose launches ask for so many bytes of shared memory.
    pub fn reducer_kernel_sharing<P: AfterReducer>(
        &self,
        threads: usize,
        shared_bytes: usize,
        reducer: &ReducerType,
    ) -> Result<ReducerKernel<P>, Error> {
        let kernel = Kernel { shared_bytes: narrow(shared_bytes), ..self.kernel(threads)? };
        let Kernel { function, threads, .. } = &kernel;
        let query = || {
            // What the kernel declares itself counts towards the default too.
            if shared_bytes > DEFAULT_SHARED_BYTES / 2 {
                let bytes = kernel.shared_bytes.cast_signed();
                function.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes)?;
            }
            let local_bytes = function.local_size_bytes()?;
            let blocks = function.occupancy_max_active_blocks_per_multiprocessor(
                *threads,
                shared_bytes,
                None,
            );
            blocks.map(|blocks| (local_bytes.unsigned_abs() as usize, blocks.max(1) as usize))
        };
        let (local_bytes, resident) = keeping_deferred_error(&self.gpu.context, query)
            .map_err(failed("querying a kernel"))?;
        let reservation = Reservation::new(local_bytes * self.gpu.resident_threads, reducer);
        Ok(ReducerKernel { kernel, resident, reservation })
    }
}

impl<P: Alone> Kernel<P> {
    /// Queues so many `blocks` on `stream`, whose context must be current.
    ///
    /// # Safety
    ///
    /// The grid and the values are those that the kernel needs. All memory that it touches stays until it
    /// has ended.
    pub unsafe fn launch(
        &self,
        stream: &CudaStream,
        blocks: usize,
        parameters: &P,
    ) -> Result<(), Error> {
        // SAFETY: the source asserts that the kernel takes just the fields. The rest is the caller's duty.
        unsafe { self.launch_untyped(stream, blocks, &[], parameters) }
    }
}

impl<P: AfterReducer> Kernel<P> {
    /// Queues so many `blocks` on `stream`, whose context must be current.
    ///
    /// # Safety
    ///
    /// The operands are of the types that the kernel was compiled for, and the grid and the values are
    /// those that it needs. All memory that it touches stays until it has ended.
    pub unsafe fn launch_on(
        &self,
        stream: &CudaStream,
        blocks: usize,
        Operands { reducer, input }: Operands,
        parameters: &P,
    ) -> Result<(), Error> {
        let leading = &[untyped(reducer), untyped(input)];
        // SAFETY: the source asserts that the kernel takes these two and then the fields. The driver reads
        // only as much of each as its C++ type has, which is never more than the Rust one.
        unsafe { self.launch_untyped(stream, blocks, leading, parameters) }
    }
}

impl<P: Parameters> Kernel<P> {
    /// # Safety
    ///
    /// `leading` points to the kernel's parameters before the fields, and the launch is as
    /// [`Self::launch`] asks.
    unsafe fn launch_untyped(
        &self,
        stream: &CudaStream,
        blocks: usize,
        leading: &[*mut c_void],
        parameters: &P,
    ) -> Result<(), Error> {
        const { assert!(2 + P::FIELDS.len() <= MAX_ARGUMENTS) };
        let fields =
            P::FIELDS.iter().map(|field| untyped(parameters).wrapping_byte_add(field.offset));
        let arguments =
            &mut ArrayVec::<_, MAX_ARGUMENTS>::from_iter(leading.iter().copied().chain(fields));
        let (blocks, threads) = ((narrow(blocks), 1, 1), (self.threads, 1, 1));
        let (function, stream) = (self.function.cu_function(), stream.cu_stream());
        // SAFETY: passed on from the caller.
        unsafe {
            result::launch_kernel(function, blocks, threads, self.shared_bytes, stream, arguments)
        }
        .map_err(failed("launching a kernel"))
    }
}

fn untyped<T: ?Sized>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}
