//! The shape of the kernel for windows that fit a block.

use reduce_core::algebra::order::LEAF;

use super::profile::Profile;
use super::walk::{Sequences, WalkPlan, slot_bytes};
use super::{SHARED_BYTES, WARP};
use crate::compile::tuning::{MAX_SPAN_INSTRUCTIONS, Tuning};

/// A thread keeps two states for each of its starts, and each set has about so many bytes.
const HELD_BYTES: usize = 112;

/// The `Plan` of `entry/windows.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WindowsPlan {
    pub walk: WalkPlan,
    held: usize,
    unrolled: usize,
    is_guarded: bool,
    reads_index: bool,
}

impl WindowsPlan {
    /// The plan for a `walk` of these sequences, unless no block has room for windows of this `width`.
    pub fn new(
        profile: &Profile,
        tuning: Tuning,
        sequences: Sequences,
        walk: WalkPlan,
        width: usize,
    ) -> Option<Self> {
        let slot = slot_bytes(profile, &[profile.state_bytes, profile.output.size]);
        let is_guarded = profile.may_fail_or_loop();
        let held_bytes = slot.max(size_of::<u32>())
            + 4 * usize::from(is_guarded)
            + 8 * usize::from(profile.reads_index);
        let instructions = profile
            .merge_instructions
            .saturating_add(profile.finish_instructions)
            .saturating_add(profile.push_instructions);
        let fits = |held: &usize| {
            held * held_bytes <= HELD_BYTES && instructions <= MAX_SPAN_INSTRUCTIONS / 2 / held
        };
        let held = [15, 7, 3].into_iter().find(fits).unwrap_or(1);
        let unrolls =
            walk.inlines_push && profile.push_instructions <= MAX_SPAN_INSTRUCTIONS / LEAF / held;

        // Fewer columns have room for wider windows, and more threads compute less twice.
        let halved = |most: usize| {
            std::iter::successors(Some(most), |&count| (count > 1).then_some(count / 2))
        };
        let walk = halved(sequences.columns(tuning.side_by_side_bytes / 2 / slot)).find_map(
            |columns| {
                let capacity = |threads: usize| threads / columns * held;
                let has_room = |&threads: &usize| {
                    (capacity(threads) + 2 * LEAF) * columns * slot <= SHARED_BYTES
                };
                let sizes = halved(tuning.window_warps).map(|warps| warps * WARP).filter(has_room);
                let threads = sizes.reduce(|more, fewer| {
                    if fewer >= 4 * WARP && width <= capacity(fewer) / 8 { fewer } else { more }
                })?;
                let widest =
                    if columns > 1 { capacity(threads) / 2 } else { capacity(threads) / 8 * 7 };
                (profile.suits_walk() && width <= widest).then_some(WalkPlan {
                    threads,
                    columns,
                    ..walk
                })
            },
        )?;
        Some(Self {
            walk,
            held,
            unrolled: if unrolls { LEAF } else { 1 },
            is_guarded,
            reads_index: profile.reads_index,
        })
    }

    /// The members of the C++ `Plan`, beside those of the walk.
    pub fn members(&self) -> String {
        let Self { held, unrolled, is_guarded, reads_index, .. } = self;
        format!(
            "static constexpr u32 HELD = {held}, UNROLLED = {unrolled};
    static constexpr bool GUARDED = {is_guarded}, READS_INDEX = {reads_index};"
        )
    }

    /// The blocks for windows of `width` in so many places.
    pub fn blocks(&self, places: usize, width: usize) -> usize {
        places.div_ceil(self.walk.threads / self.walk.columns * self.held - (width - 1))
    }
}
