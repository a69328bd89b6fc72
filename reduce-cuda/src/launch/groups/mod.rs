//! Runs jobs that have many groups.
//!
//! `finished` has the kernels that give one result for each group. `per_row` has those for prefixes and windows, which
//! take a `walk`, and `streamed` brings a long one to them in chunks. `select` takes a walk too.

mod apart;
pub mod cover;
mod finished;
mod grids;
mod keys;
mod leaves;
mod outcome;
mod partition;
mod per_row;
mod select;
mod strands;
mod streamed;
mod tallies;
mod walk;
mod wide;

use reduce_core::Error;
use reduce_core::backend::{Groups, Job, RawArray, Stage};

use self::finished::FinishedKernels;
use self::grids::Common;
pub use self::partition::{Words, order_words};
use self::per_row::PerRowKernels;
use self::select::SelectKernels;
pub use self::streamed::{is_streamed, run as run_streamed};
pub use self::walk::count_windows;
use super::argument::Argument;
use super::cuda::{Cuda, streams_of};
use super::in_flight::Launch;
use super::input::input_of;
use super::kernel::Operands;
use super::local_memory::Limit;
use crate::compile::parameters::{Results, placements_of};
use crate::compile::plan::profile::Profile;
use crate::compile::reducer::check_size;
use crate::memory::transfer;

/// Runs `job`, and waits for its results.
///
/// # Safety
///
/// The job is valid, lies on the GPU, and is none for the kernel of a whole input. `output` has an item for each result.
pub unsafe fn run(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    // SAFETY: passed on from the caller.
    unsafe { run_from(cuda, job, limit, Origin::default(), output) }
}

/// The position and the index that a job's first row has in a longer input.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub position: usize,
    pub index: usize,
}

/// Runs `job` as [`run`] does, on rows from any `origin`.
///
/// # Safety
///
/// As for that. Only a selection from a whole input has another origin than the default.
pub unsafe fn run_from(
    cuda: &Cuda,
    job: &Job,
    limit: Limit,
    origin: Origin,
    output: RawArray,
) -> Result<(), Error> {
    let kernels = GroupKernels::load(cuda, job, Some(&output))?;
    kernels.admit(limit)?;
    let mut launch = Launch::after(cuda, streams_of(job, &output))?;
    // SAFETY: passed on from the caller. With no error, the kernels have written valid outputs.
    unsafe {
        let written = kernels.start(&mut launch, job, origin, output)?;
        launch.wait()?;
        outcome::check_status(&launch, job)?;
        match output.device {
            Some(_) if written == transfer::address(&output) => Ok(()),
            Some(_) => transfer::copy_on_gpu(&cuda.stream, written, output),
            None if output.item.ty.is_plain() && output.item.size() > 0 => {
                transfer::download(&cuda.stream, written, output)
            }
            None => {
                outcome::download(cuda, job.reducer.ty, &kernels.profile.output, written, output)
            }
        }
    }
}

/// Queues `job` as a part of a queue's `launch`.
///
/// # Safety
///
/// The arguments are as [`run`] asks. `output` lies on the GPU and holds no enum, and all arrays stay until
/// the kernels have ended.
pub unsafe fn enqueue(
    launch: &mut Launch,
    job: &Job,
    limit: Limit,
    output: RawArray,
) -> Result<(), Error> {
    let (cuda, integers) = (launch.cuda, job.integers());
    let kernels = GroupKernels::load(cuda, job, Some(&output))?;
    kernels.admit(limit)?;
    // A selection that stands for a ranking needs items, as that does.
    let may_report = integers.is_some()
        || job.reducer.host.needs_items()
        || output.item.size() != job.result_type().size();
    let reporter = may_report.then(|| cuda.context.kernels.report()).transpose()?;
    let status = launch.status()?;
    // SAFETY: passed on from the caller.
    let started = unsafe { kernels.start(launch, job, Origin::default(), output) }.map(drop);
    let Some(reporter) = reporter else { return started };
    launch.may_fail = true;
    // Even if only some kernels were queued, what they find must not stay for the next job.
    // SAFETY: the launch is a queue's, and the status and the integers are those of its kernels.
    started.and(unsafe {
        grids::report(launch, reporter, status, integers.as_ref(), job.group_count(), job.len)
    })
}

/// All kernels of a job with groups. They are compiled before the first is launched.
pub struct GroupKernels {
    profile: &'static Profile,
    route: Route,
}

/// The kernels that reduce one layout of groups.
#[expect(clippy::large_enum_variant, reason = "a route lives on the stack for one call")]
enum Route {
    /// The axes have no group, so nothing is launched.
    Nothing,
    Finished(FinishedKernels),
    PerRow(PerRowKernels),
    Select(SelectKernels),
}

impl GroupKernels {
    /// Finds or compiles the kernels for `job`, and reads none of its items. Without an `output`, it takes
    /// that to be aligned.
    pub fn load(cuda: &Cuda, job: &Job, output: Option<&RawArray>) -> Result<Self, Error> {
        let (reducer, cache) = (job.reducer.ty, &cuda.context.kernels);
        let profile = cache.profile(reducer)?;
        if let (Groups::Axes(axes), [_, ..]) = (job.groups, job.placements()) {
            check_size(reducer, size_of_val(&placements_of(axes)[..]))?;
        }
        let route = match (job.stage, job.groups) {
            (Stage::Select(selection), _) => {
                Route::Select(SelectKernels::load(cuda, job, profile, selection)?)
            }
            (stage, _) if !matches!(stage, Stage::Finished) => {
                Route::PerRow(PerRowKernels::load(cuda, job, profile, output)?)
            }
            (_, Groups::Axes(axes)) if axes.groups().count() == 0 => Route::Nothing,
            _ => Route::Finished(FinishedKernels::load(cuda, job, profile)?),
        };
        Ok(Self { profile, route })
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        match &self.route {
            Route::Nothing => Ok(()),
            Route::PerRow(kernels) => kernels.admit(limit),
            Route::Select(kernels) => kernels.admit(limit),
            Route::Finished(kernels) => kernels.admit(limit),
        }
    }

    /// Queues the kernels, and returns the address of their outputs. That is `output` if it lies on the
    /// GPU and holds no enum, and else working memory.
    ///
    /// # Safety
    ///
    /// The kernels were loaded for `job`, and the other arguments are as [`run_from`] asks.
    unsafe fn start(
        &self,
        launch: &mut Launch,
        job: &Job,
        origin: Origin,
        output: RawArray,
    ) -> Result<u64, Error> {
        let profile = self.profile;
        // After a fault an output may hold a stand-in, which for an enum need not be a valid value.
        let outputs = if output.device.is_some() && !profile.outputs_enum {
            transfer::address(&output)
        } else {
            // Kernels write no padding, and compute-sanitizer would report its copy to the host.
            launch.scratch.outputs.reserve_zeros(
                output.len.saturating_mul(profile.output.size.max(output.item.size())),
            )?
        };
        let results = Results { outputs, status: launch.status()? };
        let mut argument = Argument::EMPTY;
        // SAFETY: the job is valid.
        launch.uploads = unsafe { argument.set(job, &profile.reducer, &launch.cuda.stream) }?;
        launch.may_fail = profile.reducer.can_fault;
        let input = input_of(job.arrays, origin.position.wrapping_neg());
        let placed = match job.groups {
            Groups::Axes(axes) if !axes.placements().is_empty() => {
                Some([&input[..job.arrays.len()], &placements_of(axes)].concat())
            }
            _ => None,
        };
        let common = &Common {
            job,
            profile,
            operands: Operands { reducer: &argument, input: placed.as_deref().unwrap_or(&input) },
            results,
        };

        // SAFETY: passed on from the caller. The outputs have room for each group.
        unsafe {
            match (&self.route, job.stage) {
                (Route::Finished(kernels), _) => kernels.start(launch, common)?,
                (Route::PerRow(kernels), _) if output.len > 0 || job.integers().is_some() => {
                    kernels.start(launch, common)?
                }
                (Route::Select(kernels), Stage::Select(selection)) => {
                    kernels.start(launch, common, (selection, origin), (output.item, output.len))?
                }
                (Route::Select(_), _) => unreachable!("it is a selection's route"),
                (Route::Nothing | Route::PerRow(_), _) => {}
            }
        }
        Ok(outputs)
    }
}
