//! Decides which groups are reduced as whole arrays are: long ones with long stretches of consecutive items.

use reduce_core::backend::ReducerType;
use reduce_core::shape::Axes;

use super::profile::Profile;
use super::sequence::SequencePlan;
use crate::compile::tuning::Tuning;

/// A group takes this many times the bytes of its state, at least, as each has totals of its own.
const GROUP_TO_STATE: usize = 16;

/// Whether the kernel for contiguous groups suits `axes`.
///
/// Among the kernels for groups, only that one has tallies beside other members, and reads narrow items many at a time. So it
/// takes shorter groups if the items are narrow, or if the reducer has a table.
pub fn suit(reducer: &ReducerType, profile: &Profile, tuning: Tuning, axes: &Axes) -> bool {
    let is_favoured = reducer.descriptor.table_bytes > 0 || profile.row_bytes() < size_of::<u32>();
    let least =
        (tuning.long_row_bytes >> u8::from(is_favoured)).max(GROUP_TO_STATE * profile.state_bytes);
    // A warp takes a power of two of items within one stretch, which has to be worth its state.
    let run = SequencePlan::longest_tile(profile.row_bytes(), tuning).max(profile.min_piece());
    let items = axes.items();
    let is_consecutive = match axes.placements() {
        [] => items.inner().stride == 1,
        placements => {
            placements.iter().all(|own| own.item_step == 1)
                && (items.inner().stride == 1 || !profile.reads_position)
        }
    };
    is_consecutive
        && items.is_whole()
        && items.count() * profile.row_bytes() >= least.max(1)
        && stretch(axes).is_none_or(|stretch| stretch.is_multiple_of(run))
}

/// The length of each stretch of consecutive items in a group, unless all its items are consecutive.
pub fn stretch(axes: &Axes) -> Option<usize> {
    (axes.items().dimensions().len() > 1).then(|| axes.items().inner().len)
}
