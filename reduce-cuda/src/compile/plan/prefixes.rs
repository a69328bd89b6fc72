//! The shape of the kernel for the prefixes of a small state, and of its grid.

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::Carry;

use super::profile::Profile;
use super::walk::{Sequences, WalkPlan, slot_bytes};
use super::{LINE, SHARED_BYTES, WARP, narrow, power_within};
use crate::compile::parameters::{Divisor, Tiling, Walk};
use crate::compile::tuning::{LIGHT_MERGE_INSTRUCTIONS, MAX_SPAN_INSTRUCTIONS, Tuning};

/// A thread's own leaf of larger rows or outputs fills whole lines, so they need no shared memory.
const MAX_SLOT_BYTES: usize = 32;

/// The cells of a tile whose rows are not in shared memory.
const UNSTAGED_CELLS: usize = 256;

/// With fewer cells, the nodes that pieces publish would not be small beside the rows.
const MIN_SHARED_CELLS: usize = 64;

const MAX_THREADS: usize = 256;
const MAX_RADIX: usize = 32;

/// The shared memory and the registers of a multiprocessor since Ampere's largest, which the bounds aim at.
const RESIDENT_SHARED_BYTES: usize = 227 << 10;
const RESIDENT_REGISTERS: usize = 64 << 10;

/// Among segments, a block has the pieces that start within a tile less this share of it. It then seldom needs
/// a second tile for them.
const SPARE_SHARE: usize = 8;

/// The `Plan` of `collective/scan.cuh` and `entry/prefixes.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PrefixesPlan {
    pub walk: WalkPlan,
    leaf: LeafPlan,
    cells: usize,
    held: usize,
    unrolled: usize,
    radix: usize,
    /// The blocks that should fit a multiprocessor, which bounds the registers.
    blocks: usize,
    /// The places whose rows fill a cache line.
    line: usize,
    state_bytes: usize,
    is_staged: bool,
    is_aligned: bool,
    is_guarded: bool,
}

/// The part of the C++ `Plan` that `collective/leaf_prefixes.cuh` reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LeafPlan {
    pub is_exclusive: bool,
    pub regroups: bool,
}

impl LeafPlan {
    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        format!(
            "static constexpr bool EXCLUSIVE = {}, REGROUPS = {};",
            self.is_exclusive, self.regroups
        )
    }
}

impl PrefixesPlan {
    /// The plan for a `walk` of these sequences, unless no block has room for its nodes.
    pub fn new(
        profile: &Profile,
        tuning: Tuning,
        sequences: Sequences,
        walk: WalkPlan,
        leaf: LeafPlan,
    ) -> Option<Self> {
        let (slot, state_bytes) =
            (slot_bytes(profile, &[profile.output.size, size_of::<u32>()]), profile.state_bytes);
        let is_staged = slot <= MAX_SLOT_BYTES;
        let most = if is_staged {
            // Among segments, a block searches for long before it reads, so more and smaller blocks keep memory busier.
            power_within(
                tuning.scan_bytes / if walk.offset.is_some() { 2 } else { 1 } / LEAF / slot,
            )
            .max(WARP)
        } else {
            UNSTAGED_CELLS
        };
        let columns = sequences.columns(if is_staged {
            tuning.side_by_side_bytes / slot.max(state_bytes / 2)
        } else {
            1
        });
        let stage_bytes =
            |cells: usize| usize::from(is_staged) * (cells * (LEAF + 1) + columns) * slot;
        let shared_bytes =
            |cells: usize| stage_bytes(cells) + (cells + earlier(columns) * columns) * state_bytes;
        let mut halved = std::iter::successors(Some(most), |&cells| {
            (cells > MIN_SHARED_CELLS).then_some(cells / 2)
        });
        let cells =
            halved.find(|&cells| profile.suits_walk() && shared_bytes(cells) <= SHARED_BYTES)?;

        let per_thread = power_within(tuning.scan_thread_bytes / LEAF / slot.max(state_bytes));
        let threads = (cells / per_thread).clamp(WARP, MAX_THREADS);
        let instructions =
            [profile.push_instructions, profile.merge_instructions, profile.finish_instructions];
        let instructions = instructions.into_iter().fold(0, usize::saturating_add);
        let held = power_within(
            (tuning.scan_held_bytes / state_bytes).min(MAX_SPAN_INSTRUCTIONS / 4 / instructions),
        )
        .min(LEAF);
        let is_light = is_staged && profile.merge_instructions <= LIGHT_MERGE_INSTRUCTIONS;
        // A thread holds its prefixes, a node and a merge, beside its places.
        let registers =
            (if walk.is_single { 28 } else { 32 } + held * state_bytes / 8 + state_bytes)
                .next_multiple_of(8)
                + if walk.dimensions == [1, 1, 0] { 0 } else { 16 };
        let is_aligned = match sequences {
            Sequences::Whole => true,
            Sequences::Axes(axes) => {
                let len = axes.items().count();
                len.is_multiple_of(LEAF)
                    || len > cells / columns * LEAF
                    || axes.groups().count() <= columns
            }
            Sequences::Segments(_) | Sequences::Keys(_) => false,
        };
        let registers = registers + if is_aligned { 0 } else { 8 };
        Some(Self {
            walk: WalkPlan { threads, columns, ..walk },
            leaf,
            cells,
            held,
            unrolled: if walk.inlines_push {
                power_within(MAX_SPAN_INSTRUCTIONS / 4 / profile.push_instructions).min(LEAF)
            } else {
                1
            },
            radix: power_within(
                (tuning.look_back_bytes * state_bytes.min(16) / 4 / state_bytes)
                    .min(MAX_SPAN_INSTRUCTIONS / 8 / profile.merge_instructions),
            )
            .clamp(2, MAX_RADIX),
            blocks: match is_light {
                true => (RESIDENT_SHARED_BYTES / (shared_bytes(cells) + (1 << 10)))
                    .min(RESIDENT_REGISTERS / threads / registers)
                    .clamp(1, 16),
                false => 1,
            },
            line: (LINE / columns / profile.sizes.iter().copied().fold(1, usize::max)).max(1),
            state_bytes,
            is_staged,
            is_aligned,
            is_guarded: profile.may_fail_or_loop() || profile.needs_items,
        })
    }

    /// The members of the C++ `Plan`, beside those of the walk.
    pub fn members(&self) -> String {
        let Self { cells, held, unrolled, blocks, line, is_staged, is_aligned, is_guarded, .. } =
            self;
        let (earlier, radix_bits) = (earlier(self.walk.columns), self.radix.ilog2());
        format!(
            "static constexpr u32 CELLS = {cells}, EARLIER = {earlier}, HELD = {held}, UNROLLED = {unrolled};
    static constexpr u32 RADIX_BITS = {radix_bits}, BLOCKS = {blocks}, LINE = {line};
    static constexpr bool STAGED = {is_staged}, ALIGNED = {is_aligned}, GUARDED = {is_guarded};
    {}",
            self.leaf.members()
        )
    }

    /// The places of a piece.
    fn piece(&self) -> usize {
        self.cells / self.walk.columns * LEAF
    }

    /// The bytes of the ticket and of the nodes that pieces publish, if any sequence may have several.
    pub fn board_bytes(&self, walk: &Walk) -> Option<usize> {
        let words =
            self.state_bytes / (1 << (self.state_bytes | size_of::<u32>()).trailing_zeros());
        let nodes = (walk.places as usize / self.piece() + 1) * self.walk.columns;
        (walk.len.value as usize > self.piece()).then_some((2 + nodes * words) * size_of::<u64>())
    }

    /// Returns how blocks share out a walk with at least one place, and their number. Rows are asked for so many
    /// bytes `ahead`.
    pub fn grid(&self, walk: &Walk, row_bytes: usize, ahead: usize) -> (Tiling, usize) {
        let (places, len, piece) = (walk.places as usize, walk.len.value as usize, self.piece());
        let (pieces, sequences) = (len.div_ceil(piece), places / len);
        let (each, blocks) = match walk.directory {
            0 if pieces > 1 => (piece, pieces * sequences),
            0 => (piece / len * len, sequences.div_ceil(piece / len)),
            _ => (piece - piece / SPARE_SHARE, places.div_ceil(piece - piece / SPARE_SHARE)),
        };
        let ahead = ahead
            .checked_div(each * self.walk.columns * row_bytes)
            .filter(|_| pieces > 1)
            .unwrap_or(0);
        let neighbours = Divisor::new(if self.walk.columns > 1 { sequences } else { pieces });
        (Tiling { places: narrow(each), ahead: narrow(ahead), neighbours }, blocks)
    }
}

/// The most nodes before a piece. Only a single column can follow a carry, and a grid has fewer than 2^31 pieces.
fn earlier(columns: usize) -> usize {
    if columns == 1 { Carry::PLACES } else { i32::MAX.count_ones() as usize }
}
