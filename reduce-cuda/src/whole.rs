//! Reduces a whole input that lies on the GPU, in one grid.

use cudarc::driver::sys::CUdeviceptr;
use reduce_core::Error;
use reduce_core::backend::{Job, RawArray};

use crate::argument::Argument;
use crate::cuda::{Cuda, streams_of};
use crate::launch::{Launch, arguments, input_of, is_skewed, narrow};
use crate::local_memory::Limit;
use crate::plan::Extent;
use crate::planned::{Kernel, Planned};
use crate::reducer_kernel::Size;
use crate::report::check_fault;
use crate::transfer;

/// Finds or compiles the kernel for `job`, and checks that `limit` allows it.
#[inline]
pub fn kernel(cuda: &Cuda, job: &Job, limit: Limit) -> Result<&'static Planned, Error> {
    let skewed = job.arrays.iter().any(|array| is_skewed(array, 0));
    let planned = cuda.planned(job.reducer.ty, Kernel::Whole, skewed)?;
    planned.kernel.reservation.admit(limit).map(|()| planned)
}

/// Runs `job`, and waits for its result.
///
/// # Safety
///
/// The job is valid, and its rows lie on the GPU. `output` has room for the result, which holds no enum
/// if it goes to the GPU.
pub unsafe fn run(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    let planned = kernel(cuda, job, limit)?;
    let mut launch = Launch::after(cuda, streams_of(job, &output))?;
    if output.device.is_some() {
        let (target, fault) = (Target::Gpu(transfer::address(&output)), launch.fault_word()?);
        // SAFETY: the arrays outlive the launch, which owns the fault word.
        unsafe { start(&mut launch, planned, job, target, fault) }?;
        launch.wait()?;
        return check_fault(launch.scratch.fault());
    }
    let bytes = planned.output.size;
    let (fault, host_result) = launch.scratch.post_box(bytes)?;
    // SAFETY: the arrays outlive the launch, which owns the mapped memory.
    unsafe { start(&mut launch, planned, job, Target::Host(host_result), fault) }?;
    launch.wait_for_post(bytes)?;
    check_fault(launch.scratch.fault())?;
    // SAFETY: with no fault, all of the result has arrived, and it is a valid output.
    unsafe {
        planned.output.decode_output(
            job.reducer.ty,
            launch.scratch.open_post(bytes),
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
    let (planned, fault) = (kernel(launch.cuda, job, limit)?, launch.fault_word()?);
    launch.may_fail = planned.reducer.can_fault || job.reducer.host.needs_items();
    // SAFETY: passed on from the caller.
    unsafe { start(launch, planned, job, Target::Gpu(transfer::address(&output)), fault) }
}

/// Where the kernel writes its output.
enum Target {
    /// Mapped host memory, in which each word stands beside a mark.
    Host(CUdeviceptr),
    Gpu(CUdeviceptr),
}

/// # Safety
///
/// The kernel is the one for `job`. The job's arrays, the target and `fault` stay until it has ended.
unsafe fn start(
    launch: &mut Launch,
    Planned { kernel, plan, reducer, .. }: &Planned,
    job: &Job,
    target: Target,
    fault: CUdeviceptr,
) -> Result<(), Error> {
    let mut argument = Argument::EMPTY;
    // SAFETY: the job is valid.
    launch.uploads = unsafe { argument.set(job, reducer, &launch.cuda.stream) }?;
    let grid =
        plan.grid(Extent::whole(job.len), launch.cuda.context.multiprocessors, kernel.resident);
    let meeting = launch.scratch.meeting(grid.needs)?;
    let (input, len, run) = (input_of(job.arrays, 0), job.len as u64, narrow(grid.run));
    let (post, output) = match target {
        Target::Host(address) => (address, 0),
        Target::Gpu(address) => (0, address),
    };
    let arguments = arguments![argument.0, input, len, run, meeting, post, output, fault];
    let size = Size { blocks: grid.blocks, steps: job.len, reducer };
    // SAFETY: the arguments are those of `whole.cuh`, and the scratch has room for the grid.
    unsafe { kernel.run(launch, size, arguments) }
}
