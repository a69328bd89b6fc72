//! Many groups.
//!
//! Equally long ones go to the kernel for `rows` if they have long stretches of consecutive items, and
//! else to that for `axes`. `segments` has the rest, once `partition` has made segments of keys or runs. The last
//! two kernels share the `profile` of a reducer, and `outcome` collects what any of them gives.

mod axes;
mod masked_keys;
mod outcome;
mod partition;
mod profile;
mod rows;
mod segments;
mod view;

use std::any::TypeId;

use cudarc::driver::CudaFunction;
use reduce_core::data::{Kind, Value};
use reduce_core::device::ir::Program;
use reduce_core::shape::Groups;
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer};

use self::outcome::Outcome;
pub use self::outcome::{PendingGroups, Results};
use self::profile::Profile;
use crate::argument::{Argument, Parameter, check_size};
use crate::cache::Cache;
use crate::context::Context;
use crate::launch::Launch;
use crate::layout::Codec;
use crate::local_memory::has_only_large_tallies;
use crate::reducer_kernel::ReducerKernel;
use crate::scratch::Status;
use crate::{
    Cuda, DeviceArray, DeviceBuffer, DeviceQueue, DeviceRoom, DeviceRows, Tuning, planned, report,
};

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

/// A call, with its types hidden, so that what follows is compiled once.
struct Call<'a> {
    /// That of the input and the reducer together.
    types: TypeId,
    lower: fn() -> Result<Program, Error>,
    lower_with_tallies: fn() -> Result<Program, Error>,
    encode: &'a Encode<'a>,
    has_table: bool,
    has_mask: bool,
    arrays: &'a [DeviceArray<'a>],
    len: usize,
}

/// `Argument::set`, for the call's reducer.
type Encode<'a> = dyn Fn(&mut Argument, &Parameter) -> Result<Vec<DeviceBuffer>, Error> + 'a;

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

fn lower<L: Table, R: Reducer<L::Row>>() -> Result<Program, Error> {
    check_size::<R>().and_then(|()| Program::without_tallies::<L, R>())
}

impl Cuda {
    /// Queues a reduction of groups, after the work on the arrays' streams. The outputs go to `room`, or else
    /// stay in scratch memory.
    ///
    /// # Panics
    ///
    /// As `Backend::reduce_groups` does.
    pub fn launch_groups<'a, L: Table, R: Reducer<L::Row>>(
        &'a self,
        rows: &'a DeviceRows<L>,
        groups: Groups<&'a DeviceArray<'a>>,
        reducer: &R,
        room: Option<&'a DeviceRoom<'a, R::Output>>,
    ) -> Result<PendingGroups<'a, R::Output>, Error> {
        let encode = |argument: &mut _, parameter: &_| {
            Argument::set(argument, reducer, parameter, self, &rows.captured)
        };
        let call = Call::new::<L, R>(rows, &encode);
        let (integers, room) = (groups.integers().copied(), room.map(DeviceRoom::array));
        let read = rows.arrays.iter().chain(&rows.captured).chain(integers).chain(&room);
        let mut launch = Launch::after(self, read)?;
        // SAFETY: the call describes `L` and `R`, and all its arrays outlive the launch.
        let (results, output) = unsafe { call.start(&mut launch, groups, room.as_ref()) }?;
        let (count, len) = (groups.count(|integers| integers.len), rows.len);
        let (outputs, room) = (results.outputs, room.map(|room| room.address));
        Ok(PendingGroups::new(Outcome { launch, outputs, room, count, output, integers, len }))
    }
}

impl DeviceQueue {
    /// Queues a reduction of groups, whose outputs go to `room`.
    ///
    /// # Panics
    ///
    /// As `Backend::reduce_groups` does.
    pub fn push_groups<L: Table, R: Reducer<L::Row>>(
        &mut self,
        rows: &DeviceRows<L>,
        groups: Groups<&DeviceArray>,
        reducer: &R,
        room: &DeviceRoom<R::Output>,
    ) -> Result<(), Error> {
        let (integers, room) = (groups.integers().copied(), room.array());
        let arrays = rows.arrays.iter().chain(&rows.captured).chain(integers).chain([&room]);
        self.submit(arrays, R::Output::TYPE, |launch| {
            let cuda = launch.cuda;
            let encode = |argument: &mut _, parameter: &_| {
                Argument::set(argument, reducer, parameter, cuda, &rows.captured)
            };
            let reporter =
                (integers.is_some() || R::NEEDS_ITEMS).then(|| report::kernel(cuda)).transpose()?;
            let (call, status) = (Call::new::<L, R>(rows, &encode), launch.status()?);
            // SAFETY: the call describes `L` and `R`, and the queue keeps its arrays from being freed.
            let started = unsafe { call.start(launch, groups, Some(&room)) }.map(drop);
            let Some(reporter) = reporter else { return started };
            launch.may_fail = true;
            // Even if only some kernels were queued, what they find must not stay for the next call.
            let count = groups.count(|integers| integers.len);
            // SAFETY: the launch is the queue's, and the status and the integers are its kernels'.
            started
                .and(unsafe { report::start(launch, reporter, status, integers, count, rows.len) })
        })
    }
}

impl<'a> Call<'a> {
    fn new<L: Table, R: Reducer<L::Row>>(rows: &'a DeviceRows<L>, encode: &'a Encode<'a>) -> Self {
        rows.assert_fit();
        Self {
            types: typeid::of::<(L, R)>(),
            lower: lower::<L, R>,
            lower_with_tallies: planned::lower::<L, R>,
            encode,
            has_table: R::__MAKEUP.table_bytes > 0,
            has_mask: R::__MASKS,
            arrays: &rows.arrays,
            len: rows.len,
        }
    }

    /// The kernel for this call's `function`, in blocks of so many threads.
    fn kernel(
        &self,
        context: &Context,
        function: CudaFunction,
        threads: usize,
    ) -> Result<ReducerKernel, Error> {
        let has_tallies =
            || (self.lower_with_tallies)().is_ok_and(|program| has_only_large_tallies(&program));
        ReducerKernel::new(context, function, threads, &has_tallies)
    }

    /// Returns where the kernels write, and the codec of their outputs.
    ///
    /// # Safety
    ///
    /// The arrays are those of the lowered program, and `room` is for its outputs.
    unsafe fn start(
        &self,
        launch: &mut Launch,
        groups: Groups<&DeviceArray>,
        room: Option<&DeviceArray>,
    ) -> Result<(KernelResults, &'static Codec), Error> {
        let (cuda, count) = (launch.cuda, groups.count(|integers| integers.len));
        assert!(room.is_none_or(|room| room.len >= count));
        let profile = (cuda.context.groups.profiles)
            .get(self.types, &|| (self.lower)().map(|program| Profile::of(&program)))?;

        // After a fault an output may hold a stand-in, which for an enum need not be a valid value.
        let outputs = match room {
            Some(room) if !profile.outputs_enum => room.address,
            // Kernels write no padding, and compute-sanitizer would report its copy to the host.
            _ => launch.scratch.outputs.reserve_zeros(count.saturating_mul(profile.output.size))?,
        };
        let status = launch.status()?;
        let mut common =
            Common { reducer: Argument::EMPTY, results: KernelResults { outputs, status } };
        launch.uploads = (self.encode)(&mut common.reducer, &profile.reducer)?;
        launch.may_fail = profile.reducer.can_fault;

        // SAFETY: passed on from the caller. The outputs have room for the count.
        unsafe {
            match groups {
                Groups::Axes(axes) => {
                    assert!(axes.span().end <= self.len);
                    match count {
                        0 => {}
                        _ if rows::suit(self.has_table, profile, cuda.tuning(), axes) => {
                            rows::start(launch, self, &common, axes)?;
                        }
                        _ => axes::start(launch, self, profile, &common, axes)?,
                    }
                }
                Groups::Segments(offsets) => {
                    let input = segments::Input::new(self.arrays, offsets);
                    segments::start(launch, self, profile, &common, input)?;
                }
                Groups::Keys(keys, count) => {
                    assert!(keys.len == self.len);
                    if self.has_mask {
                        masked_keys::start(launch, self, &common, keys, count)?;
                    }
                    let input = partition::start(launch, self, profile, status, keys, count)?;
                    segments::start(launch, self, profile, &common, input)?;
                }
            }
        }
        Ok((common.results, &profile.output))
    }
}

/// The integer type that numbers `len` rows and their end.
fn position_for(len: usize, tuning: Tuning) -> Kind {
    Kind::Unsigned(if len > i32::MAX as usize || tuning.long_numbers { 8 } else { 4 })
}

/// The sources of the kernels that reduce these groups of `len` rows, given the type of the integers.
pub fn sources<L: Table, R: Reducer<L::Row>>(
    groups: Groups<Kind>,
    len: usize,
    tuning: Tuning,
) -> Result<Vec<String>, Error> {
    let program = lower::<L, R>()?;
    let profile = Profile::of(&program);
    Ok(match groups {
        Groups::Axes(axes) if rows::suit(R::__MAKEUP.table_bytes > 0, &profile, tuning, axes) => {
            let program = planned::lower::<L, R>()?;
            vec![crate::emit::with_plan(
                &program,
                &crate::plan::Plan::new(&program, tuning, true),
                rows::kernel(axes),
            )]
        }
        Groups::Axes(axes) => vec![axes::Plan::new(&profile, tuning, axes).source(&program)],
        Groups::Segments(offset) => {
            vec![segments::Plan::new(&profile, tuning, offset, false).source(&program)]
        }
        Groups::Keys(key, _) => {
            let position = position_for(len, tuning);
            let segments = segments::Plan::new(&profile, tuning, position, !profile.moves_rows());
            let check = R::__MASKS.then(|| masked_keys::source(&program, key));
            [partition::Plan { key, position }.source(), segments.source(&program)]
                .into_iter()
                .chain(check)
                .collect()
        }
    })
}
