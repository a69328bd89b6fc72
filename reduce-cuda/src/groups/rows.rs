//! Long groups of consecutive items, or of long stretches of them. Each is reduced as a whole array is.

use reduce_core::Error;
use reduce_core::shape::Axes;

use super::profile::Profile;
use super::view::View;
use super::{Call, Common};
use crate::Tuning;
use crate::launch::{Launch, arguments, input_of, narrow};
use crate::plan::{Extent, LINE, Plan};
use crate::planned::{Kernel, Key, Planned};
use crate::reducer_kernel::Size;

/// A row takes this many times the bytes of its state, at least, as each has totals of its own.
const ROW_TO_STATE: usize = 16;

/// Only this kernel has tallies, and reads narrow items many at a time. So those come here with shorter
/// rows, and so does a reducer that `has_table`.
pub fn suit(has_table: bool, profile: &Profile, tuning: Tuning, axes: &Axes) -> bool {
    let is_favoured = has_table || profile.row_bytes() < size_of::<u32>();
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

/// The `Sizes` of `rows.cuh`.
#[repr(C)]
struct Sizes([u64; 3]);

/// # Safety
///
/// `common` is that of the call, and the axes lie in its arrays.
pub unsafe fn start(
    launch: &mut Launch,
    call: &Call,
    common: &Common,
    axes: &Axes,
) -> Result<(), Error> {
    let (cuda, groups) = (launch.cuda, axes.groups());
    let outer = axes.items().dimensions().iter().rev().skip(1);
    let strides = groups.dimensions().iter().chain(outer).filter(|d| d.len > 1);
    let strides = strides.map(|dimension| dimension.stride.unsigned_abs());
    let steps = strides.fold(groups.offset(), |all, stride| all | stride);
    let skewed = (call.arrays.iter())
        .any(|array| !(array.address as usize | (steps * array.item.bytes)).is_multiple_of(LINE));
    let key = Key { types: call.types, tuning: cuda.tuning(), skewed, kernel: kernel(axes) };
    let Planned { kernel, plan, reducer, .. } =
        cuda.context.planned(key, call.lower_with_tallies)?;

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
    let input = input_of(call.arrays);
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
