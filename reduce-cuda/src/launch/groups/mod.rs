//! Runs jobs that have many groups.
//!
//! Equally long groups go to the kernel for contiguous groups if they have long stretches of consecutive
//! items, and else to the kernel for axes. `keys` and `leaves` have the kernels that need no partition. The
//! kernel for segments takes the rest, once `partition` has made segments of keys. `per_row` has the
//! kernels for prefixes and windows, which take a `walk`, and `streamed` brings a long one to them in chunks.
//! `select` takes a walk too.

pub mod cover;
mod grids;
mod keys;
mod leaves;
mod outcome;
mod partition;
mod per_row;
mod select;
mod streamed;
mod walk;

use reduce_core::Error;
use reduce_core::backend::{Groups, Job, RawArray, Stage};

use self::grids::{Common, Segments};
use self::partition::Sorter;
pub use self::partition::order_words;
use self::per_row::PerRowKernels;
use self::select::SelectKernels;
pub use self::streamed::{is_streamed, run as run_streamed};
pub use self::walk::count_windows;
use super::argument::Argument;
use super::cuda::{Cuda, streams_of};
use super::in_flight::Launch;
use super::input::{input_of, integer_kind};
use super::kernel::Operands;
use super::kernel_cache::{AxesKernel, KeysKernels, SegmentsKernels, SequenceKernel};
use super::local_memory::Limit;
use crate::compile::parameters::{ContiguousParameters, Results, placements_of};
use crate::compile::plan::axes::AxesPlan;
use crate::compile::plan::contiguous::suit;
use crate::compile::plan::keys::KeysPlan;
use crate::compile::plan::position_for;
use crate::compile::plan::profile::Profile;
use crate::compile::plan::segments::SegmentsPlan;
use crate::compile::reducer::check_size;
use crate::compile::tuning::Tuning;
use crate::memory::transfer;

/// Runs `job`, and waits for its results.
///
/// # Safety
///
/// The job is valid, has many results, and lies on the GPU. `output` has an item for each result.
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
enum Route {
    /// The axes have no group, so nothing is launched.
    Nothing,
    Contiguous(&'static SequenceKernel<ContiguousParameters>),
    Axes(&'static AxesKernel),
    Segments(&'static SegmentsKernels),
    Keys(&'static KeysKernels),
    Partition(Sorter, &'static SegmentsKernels),
    PerRow(PerRowKernels),
    Select(SelectKernels),
}

impl GroupKernels {
    /// Finds or compiles the kernels for `job`, and reads none of its items. Without an `output`, it takes
    /// that to be aligned.
    pub fn load(cuda: &Cuda, job: &Job, output: Option<&RawArray>) -> Result<Self, Error> {
        let (reducer, tuning, cache) = (job.reducer.ty, cuda.tuning(), &cuda.context.kernels);
        let tuning = Tuning {
            shared_bytes: tuning.shared_bytes.min(cuda.context.gpu.shared_bytes),
            ..tuning
        };
        let (profile, position) = (cache.profile(reducer)?, position_for(job.len, tuning));
        if let (Groups::Axes(axes), [_, ..]) = (job.groups, job.placements()) {
            check_size(reducer, size_of_val(&placements_of(axes)[..]))?;
        }
        let segments = |offset, reorders| {
            cache.segments(reducer, SegmentsPlan::new(profile, tuning, offset, reorders))
        };
        let route = match (job.stage, job.groups) {
            (Stage::Select(selection), _) => {
                Route::Select(SelectKernels::load(cuda, job, profile, selection)?)
            }
            (stage, _) if !matches!(stage, Stage::Finished) => {
                Route::PerRow(PerRowKernels::load(cuda, job, profile, output)?)
            }
            (_, Groups::Whole) => unreachable!("a whole input has a kernel of its own"),
            (_, Groups::Axes(axes)) if axes.groups().count() == 0 => Route::Nothing,
            (_, Groups::Axes(axes)) if suit(reducer, profile, tuning, axes) => {
                Route::Contiguous(grids::contiguous_kernel(cuda, job, axes)?)
            }
            (_, Groups::Axes(axes)) => {
                Route::Axes(cache.axes(reducer, AxesPlan::new(profile, tuning, axes))?)
            }
            (_, Groups::Segments(offsets)) => {
                Route::Segments(segments(integer_kind(&offsets), false)?)
            }
            (_, Groups::Keys(keys, count)) => {
                let of_keys = (integer_kind(&keys), count, job.may_lack_keys);
                match KeysPlan::new((profile, &reducer.descriptor), tuning, of_keys, job.len) {
                    Some(plan) => Route::Keys(cache.keys(reducer, plan)?),
                    None => Route::Partition(
                        Sorter::load(cuda, job, &keys)?,
                        segments(position, !profile.moves_rows())?,
                    ),
                }
            }
        };
        Ok(Self { profile, route })
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        match &self.route {
            Route::Nothing => Ok(()),
            Route::PerRow(kernels) => kernels.admit(limit),
            Route::Select(kernels) => kernels.admit(limit),
            Route::Contiguous(kernel) => kernel.reduce.reservation.admit(limit),
            Route::Keys(kernels) => kernels.admit(limit),
            Route::Axes(kernel) => kernel.reduce.reservation.admit(limit),
            Route::Segments(segments) | Route::Partition(_, segments) => {
                segments.reduce.reservation.admit(limit)
            }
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
            match (&self.route, job.groups) {
                (Route::Nothing, _) => {}
                (Route::Contiguous(kernel), Groups::Axes(axes)) => {
                    assert!(axes.span().end <= job.len);
                    grids::contiguous(launch, common, kernel, axes)?;
                }
                (Route::Axes(kernel), Groups::Axes(axes)) => {
                    assert!(axes.span().end <= job.len);
                    grids::axes(launch, common, kernel, axes)?;
                }
                (Route::Segments(kernels), Groups::Segments(offsets)) => {
                    grids::segments(launch, common, kernels, &Segments::of(input, &offsets))?;
                }
                (Route::Keys(kernels), Groups::Keys(keys, count)) => {
                    kernels.start(launch, common, &keys, count)?;
                }
                (Route::Partition(sorter, segments), Groups::Keys(keys, count)) => {
                    let sorted =
                        sorter.start(launch, common, (&keys, count), profile.moves_rows())?;
                    grids::segments(launch, common, segments, &sorted)?;
                }
                (Route::PerRow(kernels), _) if output.len > 0 || job.integers().is_some() => {
                    kernels.start(launch, common)?
                }
                (Route::PerRow(_), _) => {}
                (Route::Select(kernels), _) => {
                    let Stage::Select(selection) = job.stage else {
                        unreachable!("it is a selection's route")
                    };
                    kernels.start(
                        launch,
                        common,
                        (selection, origin),
                        (output.item, output.len),
                    )?;
                }
                _ => unreachable!("the kernels were loaded for these groups"),
            }
        }
        Ok(outputs)
    }
}
