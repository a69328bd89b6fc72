//! Many groups.
//!
//! Equally long ones go to the kernel for `rows` if they have long stretches of consecutive items, and
//! else to that for `axes`. `segments` has the rest, once `partition` has made segments of keys or runs. The last
//! two kernels share the `profile` of a reducer.

mod axes;
mod masked_keys;
mod partition;
mod profile;
mod rows;
mod segments;
mod view;

use std::any::TypeId;

use cudarc::driver::CudaFunction;
use reduce_core::Error;
use reduce_core::backend::{Groups, Job, RawArray, ReducerType};
use reduce_core::data::Kind;
use reduce_core::device::ir::Program;
use reduce_core::shape::Axes;

pub use self::partition::offsets_of_runs;
use self::profile::Profile;
use crate::argument::{Argument, check_size};
use crate::cache::Cache;
use crate::cuda::streams_of;
use crate::launch::{Launch, integer_kind};
use crate::layout::Codec;
use crate::local_memory::Limit;
use crate::planned::Planned;
use crate::reducer_kernel::ReducerKernel;
use crate::scratch::Status;
use crate::{Cuda, Tuning, report, transfer};

/// Outputs that have to be converted are downloaded in parts of this size.
const PART_BYTES: usize = 4 << 20;

/// What a context keeps for groups.
#[derive(Default)]
pub struct Caches {
    profiles: Cache<TypeId, Profile>,
    axes: Cache<(TypeId, axes::Plan), ReducerKernel>,
    segments: Cache<(TypeId, segments::Plan), segments::Kernels>,
    masked_keys: Cache<(TypeId, Kind), [CudaFunction; 1]>,
    partitions: Cache<partition::Plan, partition::Kernels>,
}

impl Caches {
    pub fn kernel_count(&self) -> usize {
        self.axes.count()
            + self.segments.count()
            + self.partitions.count()
            + self.masked_keys.count()
    }
}

/// What every kernel for groups begins with.
struct Common {
    reducer: Argument,
    results: KernelResults,
}

/// The `Results` of `results.cuh`.
#[repr(C)]
struct KernelResults {
    outputs: u64,
    status: Status,
}

fn lower(reducer: &ReducerType) -> Result<Program, Error> {
    check_size(reducer).and_then(|()| reducer.program_without_tallies())
}

/// Runs `job`, and waits for its results.
///
/// # Safety
///
/// The job is valid, has axes, segments or keys, and lies on the GPU. `output` has an item for each group.
pub unsafe fn run(cuda: &Cuda, job: &Job, limit: Limit, output: RawArray) -> Result<(), Error> {
    let kernels = GroupKernels::load(cuda, job)?;
    kernels.admit(limit)?;
    let mut launch = Launch::after(cuda, streams_of(job, &output))?;
    // SAFETY: passed on from the caller. With no error, the kernels have written valid outputs.
    unsafe {
        let written = kernels.start(&mut launch, job, output)?;
        launch.wait()?;
        check_status(&launch, job, output.len)?;
        match output.device {
            Some(_) if written == transfer::address(&output) => Ok(()),
            Some(_) => transfer::copy_on_gpu(&cuda.stream, written, output),
            None => download(cuda, job.reducer.ty, &kernels.profile.output, written, output),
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
    let kernels = GroupKernels::load(cuda, job)?;
    kernels.admit(limit)?;
    let may_report = integers.is_some() || job.reducer.host.needs_items();
    let reporter = may_report.then(|| report::kernel(cuda)).transpose()?;
    let status = launch.status()?;
    // SAFETY: passed on from the caller.
    let started = unsafe { kernels.start(launch, job, output) }.map(drop);
    let Some(reporter) = reporter else { return started };
    launch.may_fail = true;
    // Even if only some kernels were queued, what they find must not stay for the next job.
    // SAFETY: the launch is a queue's, and the status and the integers are those of its kernels.
    started.and(unsafe {
        report::start(launch, reporter, status, integers.as_ref(), output.len, job.len)
    })
}

/// Gives the error that the kernels for `count` groups have found.
///
/// # Safety
///
/// The kernels were those of `job`, and have ended.
unsafe fn check_status(launch: &Launch, job: &Job, count: usize) -> Result<(), Error> {
    let (stream, mut firsts) = (&launch.cuda.stream, [0_u64; 3]);
    if let Some(address) = launch.scratch.firsts() {
        // SAFETY: three such words lie at that address.
        unsafe { transfer::download(stream, address, RawArray::on_host(&raw mut firsts[..])) }?;
    }
    let value = |index: usize| {
        let bad = job.integers().expect("only integers can be bad").part(index..index + 1);
        // SAFETY: the integer is a part of an array of the job.
        let word = unsafe { transfer::read_integer(stream, transfer::address(&bad), bad.bytes()) }?;
        Ok(report::nearest_i128(integer_kind(&bad), word))
    };
    report::check(launch.scratch.fault(), firsts, count, job.len, value)
}

/// Fills `output` on the host from the GPU's outputs at `from`.
///
/// # Safety
///
/// As many valid outputs of `reducer` lie there, and `codec` is theirs. Nothing else uses `output`.
unsafe fn download(
    cuda: &Cuda,
    reducer: &ReducerType,
    codec: &Codec,
    from: u64,
    output: RawArray,
) -> Result<(), Error> {
    if codec.is_verbatim() {
        // SAFETY: passed on from the caller.
        return unsafe { transfer::download(&cuda.stream, from, output) };
    }
    let (step, mut bytes) = (PART_BYTES.div_ceil(codec.size), Vec::new());
    for first in (0..output.len).step_by(step) {
        bytes.resize(step.min(output.len - first) * codec.size, 0_u8);
        let part = from + (first * codec.size) as u64;
        // SAFETY: the part lies within the outputs, and the rest is passed on from the caller.
        unsafe {
            transfer::download(&cuda.stream, part, RawArray::on_host(&raw mut bytes[..]))?;
            for (number, bytes) in (first..).zip(bytes.chunks(codec.size)) {
                codec.decode_output(reducer, bytes, output.at(number));
            }
        }
    }
    Ok(())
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
    Rows(&'static Planned),
    Axes(axes::Plan, &'static ReducerKernel),
    Segments(&'static segments::Kernels),
    Keys {
        check: Option<&'static CudaFunction>,
        partition: &'static partition::Kernels,
        segments: &'static segments::Kernels,
    },
}

impl GroupKernels {
    /// Finds or compiles the kernels for `job`, and reads none of its items.
    pub fn load(cuda: &Cuda, job: &Job) -> Result<Self, Error> {
        let (reducer, tuning) = (job.reducer.ty, cuda.tuning());
        let profile = (cuda.context.groups.profiles)
            .get((reducer.id)(), &|| lower(reducer).map(|program| Profile::of(&program)))?;
        let segments = |offset, reorders| {
            segments::kernels(cuda, reducer, segments::Plan::new(profile, tuning, offset, reorders))
        };
        let position = position_for(job.len, tuning);
        let partition = |keys| partition::Plan { key: integer_kind(&keys), position }.kernels(cuda);
        let route = match job.groups {
            Groups::Whole => unreachable!("a whole input has a kernel of its own"),
            Groups::Axes(axes) if axes.groups().count() == 0 => Route::Nothing,
            Groups::Axes(axes) if rows::suit(reducer, profile, tuning, axes) => {
                Route::Rows(rows::load(cuda, job, axes)?)
            }
            Groups::Axes(axes) => {
                let plan = axes::Plan::new(profile, tuning, axes);
                Route::Axes(plan, axes::kernel(cuda, reducer, plan)?)
            }
            Groups::Segments(offsets) => Route::Segments(segments(integer_kind(&offsets), false)?),
            Groups::Keys(keys, _) => Route::Keys {
                check: (reducer.descriptor.masks)
                    .then(|| masked_keys::kernel(cuda, reducer, integer_kind(&keys)))
                    .transpose()?,
                partition: partition(keys)?,
                segments: segments(position, !profile.moves_rows())?,
            },
            // Runs become segments before anything is reduced.
            Groups::Runs => {
                partition(job.integers().expect("runs have keys"))?;
                Route::Segments(segments(position, false)?)
            }
        };
        Ok(Self { profile, route })
    }

    /// Fails if `limit` does not allow the kernel that reduces.
    pub fn admit(&self, limit: Limit) -> Result<(), Error> {
        match self.route {
            Route::Nothing => Ok(()),
            Route::Rows(planned) => planned.kernel.reservation.admit(limit),
            Route::Axes(_, kernel) => kernel.reservation.admit(limit),
            Route::Segments(segments) | Route::Keys { segments, .. } => {
                segments.reduce.reservation.admit(limit)
            }
        }
    }

    /// Queues the kernels, and returns the address of their outputs. That is `output` if it lies on the
    /// GPU and holds no enum, and else working memory.
    ///
    /// # Safety
    ///
    /// The kernels were loaded for `job`, and the other arguments are as [`run`] asks.
    unsafe fn start(&self, launch: &mut Launch, job: &Job, output: RawArray) -> Result<u64, Error> {
        let profile = self.profile;
        // After a fault an output may hold a stand-in, which for an enum need not be a valid value.
        let outputs = if output.device.is_some() && !profile.outputs_enum {
            transfer::address(&output)
        } else {
            // Kernels write no padding, and compute-sanitizer would report its copy to the host.
            launch.scratch.outputs.reserve_zeros(output.len.saturating_mul(profile.output.size))?
        };
        let status = launch.status()?;
        let mut common =
            Common { reducer: Argument::EMPTY, results: KernelResults { outputs, status } };
        // SAFETY: the job is valid.
        launch.uploads = unsafe { common.reducer.set(job, &profile.reducer, &launch.cuda.stream) }?;
        launch.may_fail = profile.reducer.can_fault;

        // SAFETY: passed on from the caller. The outputs have room for each group.
        unsafe {
            match (&self.route, job.groups) {
                (Route::Nothing, _) => {}
                (Route::Rows(planned), Groups::Axes(axes)) => {
                    assert!(axes.span().end <= job.len);
                    rows::start(launch, job, planned, &common, axes)?;
                }
                (Route::Axes(plan, kernel), Groups::Axes(axes)) => {
                    assert!(axes.span().end <= job.len);
                    axes::start(launch, job, plan, kernel, profile, &common, axes)?;
                }
                (Route::Segments(kernels), Groups::Segments(offsets)) => {
                    let input = segments::Input::new(job.arrays, &offsets);
                    segments::start(launch, job, kernels, profile, &common, input)?;
                }
                (Route::Keys { check, partition, segments }, Groups::Keys(keys, count)) => {
                    assert!(keys.len == job.len);
                    if let Some(check) = check {
                        masked_keys::start(launch, job, check, &common, &keys, count)?;
                    }
                    let input =
                        partition::start(launch, job, partition, profile, status, &keys, count)?;
                    segments::start(launch, job, segments, profile, &common, input)?;
                }
                _ => unreachable!("the kernels were loaded for these groups"),
            }
        }
        Ok(outputs)
    }
}

/// The integer type that numbers `len` rows and their end.
fn position_for(len: usize, tuning: Tuning) -> Kind {
    Kind::Unsigned(if len > i32::MAX as usize || tuning.long_numbers { 8 } else { 4 })
}

/// All that the kernels for groups depend on, beside the reducer and the number of rows.
#[derive(Clone, Copy)]
pub enum GroupLayout<'a> {
    /// Equally long groups.
    Axes(&'a Axes),
    /// Segments, whose offsets have this type.
    Segments(Kind),
    /// Keys of this type.
    Keys(Kind),
}

/// The sources of the kernels that reduce `groups` of `len` rows.
pub fn sources(
    reducer: &ReducerType,
    groups: GroupLayout,
    len: usize,
    tuning: Tuning,
) -> Result<Vec<String>, Error> {
    let program = lower(reducer)?;
    let profile = Profile::of(&program);
    Ok(match groups {
        GroupLayout::Axes(axes) if rows::suit(reducer, &profile, tuning, axes) => {
            let program = reducer.program()?;
            vec![crate::emit::with_plan(
                &program,
                &crate::plan::Plan::new(&program, tuning, true),
                rows::kernel(axes),
                None,
            )]
        }
        GroupLayout::Axes(axes) => vec![axes::Plan::new(&profile, tuning, axes).source(&program)],
        GroupLayout::Segments(offset) => {
            vec![segments::Plan::new(&profile, tuning, offset, false).source(&program)]
        }
        GroupLayout::Keys(key) => {
            let position = position_for(len, tuning);
            let segments = segments::Plan::new(&profile, tuning, position, !profile.moves_rows());
            let check = reducer.descriptor.masks.then(|| masked_keys::source(&program, key));
            [partition::Plan { key, position }.source(), segments.source(&program)]
                .into_iter()
                .chain(check)
                .collect()
        }
    })
}
