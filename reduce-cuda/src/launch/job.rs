//! The path of every job: it reserves the output, brings the arrays to the GPU, and picks the kernels.

use reduce_core::Error;
use reduce_core::backend::{Groups, Job, Output, RawArray, Stage, Values, Wanted};

use super::cuda::{Cuda, stream_of, streams_of};
use super::groups::{self, GroupKernels};
use super::local_memory::Limit;
use super::queue::QueueState;
use super::uploads::Uploads;
use super::{chains, members, nodes, rankings, whole};
use crate::compile::strands::Written;
use crate::memory::transfer;

/// A longer whole input on the host streams through the ring. The driver copies a shorter one before
/// other threads would wake.
const STREAMED_ABOVE_BYTES: usize = 1 << 20;

/// Runs `job` and waits for it.
///
/// # Safety
///
/// The arguments are as `Backend::run` asks.
#[inline]
pub unsafe fn run(cuda: &Cuda, job: &Job, output: Output) -> Result<usize, Error> {
    let limit = Limit::of(job);
    // SAFETY: passed on from the caller. `with_resident` keeps the job valid.
    unsafe {
        if !job.chains.is_empty() && !reads_parts(job) && !streams_parts(job) {
            chains::with_joined(cuda, job, |job| run(cuda, job, output))
        } else if rankings::has_any(job) {
            run_rankings(cuda, job, limit, output)
        } else if let Stage::States { first_index, nodes } = job.stage {
            let states = output.reserve(nodes.len())?;
            nodes::states(cuda, job, limit, first_index, nodes, states).map(|()| states.len)
        } else if let (Stage::Prefixes(_) | Stage::Windows(_), Groups::Whole, Some(count)) =
            (job.stage, job.groups, job.result_count())
        {
            let output = output.reserve(count)?;
            match groups::is_streamed(cuda, job, &output) {
                true => groups::run_streamed(cuda, job, limit, output).map(|()| count),
                false => with_resident(cuda, job, limit, Output::Array(output), |job, output| {
                    groups::run(cuda, job, limit, output)
                }),
            }
        } else if let Stage::Select(_) = job.stage {
            with_resident(cuda, job, limit, output, |job, output| {
                groups::run(cuda, job, limit, output)
            })
        } else if is_streamed(job) {
            let output = output.reserve(1)?;
            by_way_of_host(cuda, output, &|output| nodes::finish(cuda, job, limit, output))?;
            Ok(1)
        } else {
            with_resident(cuda, job, limit, output, |job, output| {
                match is_one_sequence(cuda, job)? {
                    // After a fault an output may hold a stand-in, which need not be a valid enum.
                    true if output.device.is_some() && output.item.ty.holds_enum() => {
                        by_way_of_host(cuda, output, &|output| whole::run(cuda, job, limit, output))
                    }
                    true => whole::run(cuda, job, limit, output),
                    false => groups::run(cuda, job, limit, output),
                }
            })
        }
    }
}

/// Runs a job whose reducer has a long ranking.
///
/// # Safety
///
/// As for [`run`].
unsafe fn run_rankings(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    output: Output,
) -> Result<usize, Error> {
    // SAFETY: passed on from the caller. `with_resident` keeps the job valid.
    unsafe {
        let finish = |job: &Job, output: RawArray| {
            by_way_of_host(cuda, output, &|output| rankings::finish(cuda, job, limit, output))
        };
        if let Stage::States { first_index, nodes } = job.stage {
            let states = output.reserve(nodes.len())?;
            rankings::of_nodes(cuda, job, limit, (first_index, nodes), states).map(|()| states.len)
        } else if is_streamed(job) {
            finish(job, output.reserve(1)?).map(|()| 1)
        } else {
            with_resident(cuda, job, limit, output, |job, output| match rankings::is_direct(job) {
                true => {
                    rankings::with_selection(job, &mut |job| groups::run(cuda, job, limit, output))
                }
                false => finish(job, output),
            })
        }
    }
}

/// Queues `job` on the queue that is made of `cuda` and `queue`.
///
/// # Safety
///
/// The arguments are as `Queue::push` asks.
pub unsafe fn push(
    cuda: &Cuda,
    queue: &mut QueueState,
    job: &Job,
    output: RawArray,
) -> Result<usize, Error> {
    let limit = Limit::of(job);
    // SAFETY: passed on from the caller. The queue makes any freeing of the arrays follow the kernels.
    unsafe {
        chains::check_not_captured(cuda, job)?;
        if !job.chains.is_empty() && !reads_parts(job) {
            return chains::with_joined(cuda, job, |job| push(cuda, queue, job, output));
        }
        // The host has to put the members beside a long ranking together, which a graph cannot hold.
        if rankings::has_any(job) && !rankings::is_direct(job) && !queue.allows_capture {
            return queue
                .submit(cuda, streams_of(job, &output), output.item.ty, |_| Ok(()))
                .and_then(|()| run(cuda, job, Output::Array(output)));
        }
        with_resident(cuda, job, limit, Output::Array(output), |job, output| {
            queue.submit(cuda, streams_of(job, &output), output.item.ty, |launch| {
                if rankings::is_direct(job) {
                    rankings::with_selection(job, &mut |job| {
                        groups::enqueue(launch, job, limit, output)
                    })
                } else if is_one_sequence(cuda, job)? {
                    whole::enqueue(launch, job, limit, output)
                } else {
                    groups::enqueue(launch, job, limit, output)
                }
            })
        })
    }
}

/// Compiles each kernel that [`run`] would launch, and refuses what `run` would refuse.
pub fn prepare(cuda: &Cuda, job: &Job) -> Result<(), Error> {
    let limit = Limit::of(job);
    if chains::are_resident(job) {
        cuda.context.kernels.join()?;
    }
    let job = &Job { chains: if reads_parts(job) { job.chains } else { &[] }, ..*job };
    let resident = || match is_one_sequence(cuda, job)? {
        true => whole::kernel(cuda, job, limit).map(drop),
        false => GroupKernels::load(cuda, job, None)?.admit(limit),
    };
    match (job.stage, job.groups) {
        (Stage::States { nodes: [], .. }, _) => Ok(()),
        _ if rankings::is_direct(job) => {
            rankings::with_selection(job, &mut |job| prepare(cuda, job))
        }
        _ if rankings::has_any(job) => {
            members::for_each_member(job, Wanted::Counted, &mut |_, job| prepare(cuda, job))
        }
        (Stage::States { first_index, nodes }, _) => {
            nodes::kernel(cuda, job, limit, first_index, nodes).map(drop)
        }
        (Stage::Finished, Groups::Whole) if rows_are_on_host(job) => {
            side_by_side(&resident, &|| nodes::kernel(cuda, job, limit, 0, &[]).map(drop))
        }
        _ => resident(),
    }
}

/// Whether the job is for the kernel of a whole input. The kernels for groups take one whose state is split into strands.
#[inline]
fn is_one_sequence(cuda: &Cuda, job: &Job) -> Result<bool, Error> {
    Ok(is_whole(job) && cuda.context.kernels.split(job.reducer, Written::Outputs)?.is_none())
}

#[inline]
fn is_whole(job: &Job) -> bool {
    matches!((job.groups, job.stage), (Groups::Whole, Stage::Finished))
}

/// Whether a kernel reads the job's chains where they lie.
fn reads_parts(job: &Job) -> bool {
    is_whole(job) && chains::are_resident(job) && !rankings::has_any(job)
}

/// Whether the job's chains go from the host through the ring.
fn streams_parts(job: &Job) -> bool {
    matches!(job.stage, Stage::Finished | Stage::States { .. })
        && is_streamed(job)
        && !rankings::has_any(job)
}

fn rows_are_on_host(job: &Job) -> bool {
    job.arrays.first().is_some_and(|array| array.device.is_none())
}

fn is_streamed(job: &Job) -> bool {
    matches!(job.groups, Groups::Whole)
        && rows_are_on_host(job)
        && job.arrays.iter().map(RawArray::bytes).sum::<usize>() > STREAMED_ABOVE_BYTES
}

/// Calls `work` with the reserved output, and with a job like `job` whose rows and integers all lie on
/// the GPU. Returns the number of results.
///
/// # Safety
///
/// The job is valid. `work` waits for its kernels, or queues them on the stream of `cuda`.
#[inline]
unsafe fn with_resident(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    output: Output,
    mut work: impl FnMut(&Job, RawArray) -> Result<(), Error>,
) -> Result<usize, Error> {
    let is_resident =
        !rows_are_on_host(job) && job.integers().is_none_or(|array| array.device.is_some());
    match job.result_count() {
        Some(count) if is_resident => work(job, output.reserve(count)?).map(|()| count),
        // SAFETY: passed on from the caller.
        _ => unsafe { with_uploads(cuda, job, limit, output, &mut work) },
    }
}

/// Does the work of [`with_resident`] for a job that has windows to count, or arrays on the host.
///
/// # Safety
///
/// The arguments are as `with_resident` asks.
unsafe fn with_uploads<'a>(
    cuda: &'a Cuda,
    job: &Job<'a>,
    limit: Limit,
    output: Output,
    work: &mut dyn FnMut(&Job, RawArray) -> Result<(), Error>,
) -> Result<usize, Error> {
    let mut uploads = Uploads::new(cuda);
    let output = match job.result_count() {
        Some(count) => Output::Array(output.reserve(count)?),
        None => output,
    };
    // Kernels count the windows, so a refusal has to come first. Any other error of the reducer's code
    // comes back below, after that of a short output.
    if job.is_automatic
        && job.result_count().is_none()
        && !rankings::has_any(job)
        && let Ok(kernels) = GroupKernels::load(cuda, job, None)
    {
        kernels.admit(limit)?;
    }
    // SAFETY: the arrays are those of a valid job.
    let (arrays, groups) = unsafe {
        let groups = match job.groups {
            Groups::Segments(offsets) => Groups::Segments(uploads.on_gpu(offsets)?),
            Groups::Keys(keys, count) => Groups::Keys(uploads.on_gpu(keys)?, count),
            groups => groups,
        };
        (uploads.all_on_gpu(job.arrays)?, groups)
    };
    let job = &Job { arrays: &arrays, groups, ..*job };
    let output = output.reserve(match (job.stage, groups) {
        (Stage::Windows(width), Groups::Segments(offsets)) => {
            // SAFETY: the job is valid, and its offsets lie on the GPU.
            unsafe { groups::count_windows(cuda, job, &offsets, width) }?
        }
        _ => job.result_count().expect("only windows of segments are counted"),
    })?;
    work(job, output).map(|()| output.len)
}

/// Has `write` set results on the host, and copies them to `output` if that lies on the GPU.
///
/// # Safety
///
/// Nothing else uses `output`, and `write` sets each item of its array unless it fails.
unsafe fn by_way_of_host(
    cuda: &Cuda,
    output: RawArray,
    write: &dyn Fn(RawArray) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(stream) = stream_of(&output) else { return write(output) };
    let values = Values::new(output.item, output.len)?;
    write(values.array())?;
    cuda.bind()?;
    cuda.follow([stream])?;
    // SAFETY: the values are set, and the output has room for as many.
    unsafe { transfer::upload(&cuda.stream, values.array(), transfer::address(&output)) }
}

type Compile<'a> = dyn Fn() -> Result<(), Error> + Sync + 'a;

/// Calls both functions, on two threads if the system gives a second.
fn side_by_side(first: &Compile, second: &Compile) -> Result<(), Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, second);
        first().and(match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => second(),
        })
    })
}
