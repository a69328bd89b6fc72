//! Long groups of consecutive items, each of which is reduced as a whole array is.

use reduce_core::Error;
use reduce_core::groups::Axes;

use super::profile::Profile;
use super::view::View;
use super::{Call, Common};
use crate::Tuning;
use crate::launch::{Launch, arguments, input_of, narrow};
use crate::plan::WORD;
use crate::whole::{Kernel, Key, Planned};

/// A row takes this many times the bytes of its state, at least, as each has totals of its own.
const ROW_TO_STATE: usize = 16;

/// Only this kernel has tallies, so a reducer that `has_table` comes here with shorter rows.
pub fn suit(has_table: bool, profile: &Profile, tuning: Tuning, axes: &Axes) -> bool {
    let least = (tuning.long_row_bytes >> (3 * u8::from(has_table)))
        .max(ROW_TO_STATE * profile.state_bytes);
    let bytes = axes.items().count() * profile.row_bytes();
    // Skewed rows cost this kernel more than the other loses on whole words and light merges.
    let is_light =
        profile.row_bytes() >= size_of::<u32>() && !profile.merges_slowly(tuning) && !has_table;
    axes.are_rows() && bytes >= least && (bytes.is_multiple_of(WORD) || !is_light)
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
    let strides = groups.dimensions().iter().filter(|d| d.len > 1).map(|d| d.stride.unsigned_abs());
    let steps = strides.fold(groups.offset(), |all, stride| all | stride);
    let skewed = (call.arrays.iter())
        .any(|array| !(array.address as usize | (steps * array.item.bytes)).is_multiple_of(WORD));
    let kernel = Kernel::Rows { dimensions: groups.dimensions().len() };
    let key = Key { types: call.types, tuning: cuda.tuning, skewed, kernel };
    let Planned { function, plan, resident, .. } =
        cuda.context.planned(key, call.lower_with_tallies)?;

    let (count, len) = (groups.count(), axes.items().count());
    let grid = plan.grid(len, count, cuda.context.multiprocessors, *resident);
    let meeting = launch.scratch.meeting(grid.needs.times(count))?;
    let needs = grid.needs;
    let sizes =
        Sizes([needs.nodes, needs.tickets, needs.total_bytes / size_of::<u32>()].map(|n| n as u64));
    let (input, groups, numbers) =
        (input_of(call.arrays), View::new(groups), View::new(axes.results()));
    let (len, run, blocks) = (len as u64, narrow(grid.run), narrow(grid.blocks));
    let arguments = arguments![
        common.reducer.0,
        input,
        common.results,
        groups,
        numbers,
        len,
        run,
        blocks,
        meeting,
        sizes
    ];
    // SAFETY: the arguments are those of `rows.cuh`, and the scratch has room for each row's grid.
    unsafe { launch.run(function, count * grid.blocks, plan.threads(), arguments) }
}
