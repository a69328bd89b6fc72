//! Finds the groups of any keys: the offsets of `runs`, or `labels`. What it finds stays in working memory until it is dropped.

mod labels;
mod runs;
mod sorted;

use std::rc::Rc;

use reduce_core::Error;
use reduce_core::backend::{Found, Grouped, ItemType, Job, RawArray, Stored};
use reduce_core::data::Kind;

use super::argument::Argument;
use super::cuda::{Cuda, stream_of};
use super::held::Held;
use super::in_flight::{Launch, Work};
use super::input::input_of;
use super::kernel::{Operands, ReducerKernel};
use super::local_memory::Limit;
use super::uploads::Uploads;
use crate::compile::parameters::{Address, GridSlice, Numbers, PickRowsParameters, Status};
use crate::compile::plan::find::{FindPlan, THREADS};
use crate::compile::plan::profile::Profile;

/// A larger hash table or list is freed once the groups are found, which leaves its memory to the reduction.
const MAX_KEPT_BYTES: usize = 1 << 30;

/// What all kernels of a picker share.
struct Picker<'a> {
    job: &'a Job<'a>,
    profile: &'a Profile,
    operands: Operands<'a>,
    status: Status,
}

/// The groups that kernels have found.
struct Groups {
    /// The address, the type and the number of the labels or the offsets.
    integers: (Address, Kind, usize),
    count: usize,
    /// The position of a row in each group, and the kernel that reads its key.
    rows: Numbers,
    pick: &'static ReducerKernel<PickRowsParameters>,
}

/// # Safety
///
/// The arguments are as `Backend::find` asks.
pub unsafe fn run(cuda: &Cuda, job: &Job, grouped: Grouped) -> Result<Found, Error> {
    cuda.bind()?;
    let profile = cuda.context.kernels.profile(job.reducer.ty)?;
    let plan = FindPlan::new(profile, cuda.tuning(), grouped, job.len);
    let (mut uploads, mut argument) = (Uploads::new(cuda), Argument::EMPTY);
    // SAFETY: passed on from the caller. The launch ends before the uploads are dropped, and each group has its place for a key.
    unsafe {
        let arrays = uploads.all_on_gpu(job.arrays)?;
        let mut launch =
            Launch::after(cuda, arrays.iter().chain(job.captured).filter_map(stream_of))?;
        launch.uploads = argument.set(job, &profile.reducer, &cuda.stream)?;
        let operands = Operands { reducer: &argument, input: &input_of(&arrays, 0) };
        let picker = &Picker { job, profile, operands, status: launch.status()? };
        let Groups { integers: (address, kind, len), count, rows, pick } = if grouped.in_runs {
            runs::find(&mut launch, picker, plan)
        } else {
            labels::find(&mut launch, picker, plan)
        }?;

        let keys = launch.scratch.outputs.reserve_zeros(count * grouped.key.size())?;
        pick.reservation.admit(Limit::of(job))?;
        let (status, slice) = (picker.status, GridSlice::default());
        let parameters = &mut PickRowsParameters {
            status,
            positions: rows,
            count: count as u64,
            outputs: keys,
            slice,
        };
        let work =
            Work { blocks: count.div_ceil(THREADS), steps: count, reducer: &profile.reducer };
        launch.run_grid(pick, work, operands, parameters)?;
        let mut scratch = launch.into_scratch()?;
        for region in [&mut scratch.partition, &mut scratch.spilled] {
            if region.bytes() > MAX_KEPT_BYTES {
                region.clear()?;
            }
        }
        let held = Rc::new(Held::new(cuda, scratch));
        let stored =
            |address, item, len| Box::new(InScratch { held: held.clone(), address, item, len });
        Ok(Found {
            integers: stored(address, unsigned(kind), len),
            keys: stored(keys, grouped.key, count),
        })
    }
}

/// The type of unsigned integers of a kind's size.
fn unsigned(kind: Kind) -> &'static ItemType {
    [ItemType::of::<u8>(), ItemType::of::<u16>(), ItemType::of::<u32>(), ItemType::of::<u64>()]
        [kind.size().ilog2() as usize]
}

struct InScratch {
    held: Rc<Held>,
    address: Address,
    item: &'static ItemType,
    len: usize,
}

impl Stored for InScratch {
    fn array(&self) -> RawArray<'_> {
        let address = std::ptr::without_provenance_mut(self.address as usize);
        RawArray { address, len: self.len, item: self.item, device: Some(&self.held.cuda) }
    }
}
