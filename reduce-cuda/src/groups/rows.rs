//! Long groups of consecutive items, or of long stretches of them. Each is reduced as a whole array is.

use reduce_core::Error;
use reduce_core::backend::{Job, ReducerType};
use reduce_core::shape::Axes;

use super::Common;
use super::profile::Profile;
use super::view::View;
use crate::launch::{Launch, arguments, input_of, is_skewed, narrow};
use crate::plan::{Extent, Plan};
use crate::planned::{Kernel, Planned};
use crate::reducer_kernel::Size;
use crate::{Cuda, Tuning};

/// A row takes this many times the bytes of its state, at least, as each has totals of its own.
const ROW_TO_STATE: usize = 16;

/// Only this kernel has tallies, and reads narrow items many at a time. So those come here with shorter
/// rows, and so does a reducer with a table.
pub fn suit(reducer: &ReducerType, profile: &Profile, tuning: Tuning, axes: &Axes) -> bool {
    let is_favoured = reducer.descriptor.table_bytes > 0 || profile.row_bytes() < size_of::<u32>();
    let least =
        (tuning.long_row_bytes >> u8::from(is_favoured)).max(ROW_TO_STATE * profile.state_bytes);
    // A warp takes a power of two of items within one stretch, which has to be worth its state.
    let run = Plan::longest_tile(profile.row_bytes(), tuning).max(profile.least_piece());
    let items = axes.items();
    items.inner().stride == 1
        && items.count() * profile.row_bytes() >= least.max(1)
        && stretch(axes).is_none_or(|stretch| stretch.is_multiple_of(run))
}

/// So many items of a group are consecutive, unless all are.
fn stretch(axes: &Axes) -> Option<usize> {
    (axes.items().dimensions().len() > 1).then(|| axes.items().inner().len)
}

pub fn kernel(axes: &Axes) -> Kernel {
    Kernel::Rows { dimensions: [axes.groups(), axes.items()].map(|view| view.dimensions().len()) }
}

pub fn load(cuda: &Cuda, job: &Job, axes: &Axes) -> Result<&'static Planned, Error> {
    let groups = axes.groups();
    let outer = axes.items().dimensions().iter().rev().skip(1);
    let strides = groups.dimensions().iter().chain(outer).filter(|d| d.len > 1);
    let strides = strides.map(|dimension| dimension.stride.unsigned_abs());
    let steps = strides.fold(groups.offset(), |all, stride| all | stride);
    let skewed = job.arrays.iter().any(|array| is_skewed(array, steps));
    cuda.planned(job.reducer.ty, kernel(axes), skewed)
}

/// The `Sizes` of `rows.cuh`.
#[repr(C)]
struct Sizes([u64; 3]);

/// # Safety
///
/// `common` is that of the call, and the axes lie in its arrays.
pub unsafe fn start(
    launch: &mut Launch,
    job: &Job,
    Planned { kernel, plan, reducer, .. }: &Planned,
    common: &Common,
    axes: &Axes,
) -> Result<(), Error> {
    let (cuda, groups) = (launch.cuda, axes.groups());
    let (count, len) = (groups.count(), axes.items().count());
    let grid = plan.grid(
        Extent { rows: count, len, stretch: stretch(axes) },
        cuda.context.multiprocessors,
        kernel.resident,
    );
    let meeting = launch.scratch.meeting(grid.needs.times(count))?;
    let needs = grid.needs;
    let sizes =
        Sizes([needs.nodes, needs.tickets, needs.total_bytes / size_of::<u32>()].map(|n| n as u64));
    let input = input_of(job.arrays, 0);
    let [groups, items, numbers] = [groups, axes.items(), axes.results()].map(View::new);
    let size = Size { blocks: count * grid.blocks, steps: count * len, reducer };
    let (len, run, blocks) = (len as u64, narrow(grid.run), narrow(grid.blocks));
    let arguments = arguments![
        common.reducer.0,
        input,
        common.results,
        groups,
        items,
        numbers,
        len,
        run,
        blocks,
        meeting,
        sizes
    ];
    // SAFETY: the arguments are those of `rows.cuh`, and the scratch has room for each row's grid.
    unsafe { kernel.run(launch, size, arguments) }
}
