//! Reduces a whole input that lies on the GPU, in one grid.

use reduce_core::Error;
use reduce_core::backend::{Job, RawArray};

use super::argument::Argument;
use super::chains;
use super::cuda::{Cuda, streams_of};
use super::in_flight::{Launch, Work};
use super::input::{input_of, is_skewed};
use super::kernel::Operands;
use super::kernel_cache::{Cached, Variant};
use super::kernel_sets::SequenceKernel;
use super::local_memory::Limit;
use super::report::check_fault;
use crate::compile::parameters::{Address, GridSlice, Stretches, WholeParameters};
use crate::compile::plan::narrow;
use crate::compile::source::NO_VIEWS;
use crate::memory::transfer;

type WholeKernel = SequenceKernel<WholeParameters>;

/// Finds or compiles the kernel for `job`, and checks that `limit` allows it.
#[inline]
pub fn kernel(cuda: &Cuda, job: &Job, limit: Limit) -> Cached<WholeKernel> {
    let chained = chains::are_resident(job);
    let skewed = chained || job.arrays.iter().any(|array| is_skewed(array, 0));
    let kernel = cuda
        .context
        .kernels
        .whole(job.reducer.ty, Variant { chained, ..cuda.variant(skewed, NO_VIEWS) })?;
    kernel.reduce.reservation.admit(limit).map(|()| kernel)
}

/// Runs `job`, and waits for its result.
///
/// # Safety
///
/// The job is valid, and its rows lie on the GPU. `output` has room for the result, which holds no enum
/// if it goes to the GPU.
pub unsafe fn run(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    let kernel = kernel(cuda, job, limit)?;
    let mut launch = Launch::after(cuda, streams_of(job, &output))?;
    if output.device.is_some() {
        let (target, fault) = (Target::Gpu(transfer::address(&output)), launch.fault_word()?);
        // SAFETY: the arrays outlive the launch, which owns the fault word.
        unsafe { start(&mut launch, kernel, job, target, fault) }?;
        launch.wait()?;
        return check_fault(launch.scratch.fault());
    }
    let bytes = kernel.result.size;
    let (fault, host_result) = launch.scratch.host_result_slot(bytes)?;
    // SAFETY: the arrays outlive the launch, which owns the mapped memory.
    unsafe { start(&mut launch, kernel, job, Target::Host(host_result), fault) }?;
    launch.wait_for_host_result(bytes)?;
    check_fault(launch.scratch.fault())?;
    // SAFETY: with no fault, all of the result has arrived, and it is a valid output.
    unsafe {
        kernel.result.decode_output(
            job.reducer.ty,
            launch.scratch.unpack_host_result(bytes),
            output.address,
        )
    };
    Ok(())
}

/// Queues `job` as a part of a queue's `launch`.
///
/// # Safety
///
/// The job is valid. Its rows and `output` lie on the GPU, and stay until the kernel has ended.
pub unsafe fn enqueue(
    launch: &mut Launch,
    job: &Job,
    limit: Limit,
    output: RawArray,
) -> Result<(), Error> {
    let (kernel, fault) = (kernel(launch.cuda, job, limit)?, launch.fault_word()?);
    launch.may_fail = kernel.reducer.can_fault || job.reducer.host.needs_items();
    // SAFETY: passed on from the caller.
    unsafe { start(launch, kernel, job, Target::Gpu(transfer::address(&output)), fault) }
}

/// Where the kernel writes its output.
enum Target {
    /// Mapped host memory, in which each word stands beside a mark.
    Host(Address),
    /// The GPU's own memory.
    Gpu(Address),
}

/// Queues the grid.
///
/// # Safety
///
/// The kernel is the one for `job`. The job's arrays, the target and `fault` stay until it has ended.
unsafe fn start(
    launch: &mut Launch,
    kernel @ SequenceKernel { reduce, reducer, .. }: &WholeKernel,
    job: &Job,
    target: Target,
    fault: Address,
) -> Result<(), Error> {
    let mut argument = Argument::EMPTY;
    // SAFETY: the job is valid.
    launch.uploads = unsafe { argument.set(job, reducer, &launch.cuda.stream) }?;
    let grid = kernel.grid(launch.cuda, job.len);
    let (host_result, output) = match target {
        Target::Host(address) => (address, 0),
        Target::Gpu(address) => (0, address),
    };
    let stretches = match job.chains {
        [] => Stretches::default(),
        // SAFETY: passed on from the caller.
        _ => unsafe { chains::stretches(launch, job, grid.run) }?,
    };
    let parameters = &mut WholeParameters {
        len: job.len as u64,
        run: narrow(grid.run),
        scratch: launch.scratch.for_grid(grid.scratch)?,
        host_result,
        output,
        fault,
        stretches,
        slice: GridSlice::default(),
    };
    let operands = Operands { reducer: &argument, input: &input_of(job.arrays, 0) };
    let work = Work { blocks: grid.blocks, steps: job.len, reducer };
    // SAFETY: the scratch has room for the grid, and the rest is passed on from the caller.
    unsafe { launch.run_grid(reduce, work, operands, parameters) }
}
