//! The shape of a kernel that is built on `collective/sequence.cuh`, and of its grid.

use reduce_core::algebra::order::LEAF;
use reduce_core::device::ir::Program;

use super::scratch_size::ScratchSize;
use super::{SHARED_BYTES, WARP, power_within};
use crate::compile::instruction_estimate;
use crate::compile::layout::Layout;
use crate::compile::parts::{Part, TallySharing};
use crate::compile::slicing::Slicing;
use crate::compile::tuning::{
    LIGHT_MERGE_INSTRUCTIONS, MAX_INLINED_INSTRUCTIONS, MAX_KEPT_BYTES, MAX_KEPT_WARPS,
    MAX_SPAN_INSTRUCTIONS, MAX_SPAN_ITEMS, RAGGED_BYTES, RAGGED_INSTRUCTIONS, SHORT_BLOCK_TO_STATE,
    SHORT_BLOCKS_NODE_BYTES, STOPPING_BLOCK_BYTES, TALLY_BLOCK_BYTES, TALLY_BLOCK_STATES,
    TALLY_BYTES, Tuning, WAITING_STATE_BYTES,
};

/// A thread that keeps tallies reads so much at once however heavy its code, or memory would stand idle.
const MIN_TALLIED_BYTES: usize = 128;

/// The bytes of one copy to shared memory.
const WORD: usize = 16;

/// A larger step would not fit a lane's registers.
const MAX_STEP_BYTES: usize = 512;

/// A multiprocessor gets at least one warp for each of its schedulers.
const MIN_WARPS: usize = 4;

/// A longer run's count would not fit 32 bits.
const MAX_TILES: usize = 1 << 14;

/// The `Plan` of the kernel templates, which say what each value means.
#[derive(Clone, Copy, Debug)]
pub struct SequencePlan {
    pub warps: usize,
    pub leaves: usize,
    pub step_items: usize,
    pub batch: usize,
    pub fan: usize,
    pub tally_copies: usize,
    pub staged: bool,
    pub skewed: bool,
    /// Whether the arrays of a whole input lie in parts.
    chained: bool,
    /// Whether `push` is inlined into the templates.
    pub inlines_push: bool,
    /// Whether a warp leaves out its items once an earlier one has settled.
    stops: bool,
    /// The size of the totals of any tallies, or of the word that names such a warp.
    total_bytes: usize,
    blocks: Blocks,
    /// Whether one long block might outlast a watchdog.
    has_short_blocks: bool,
    /// The bytes of one item of each array.
    row_bytes: usize,
    node_bytes: usize,
    pub tuning: Tuning,
}

/// How long blocks are.
#[derive(Clone, Copy, Debug)]
enum Blocks {
    /// A block reads about so many bytes, in a power of two of tiles.
    OfBytes(usize),
    /// Blocks are so long that all run at once, with at most so many on each multiprocessor.
    OneWave { max_resident: usize },
}

/// The sequences of a grid.
#[derive(Clone, Copy)]
pub struct Extent {
    pub sequences: usize,
    /// The items of each sequence.
    pub len: usize,
    /// The length of each stretch of consecutive items, unless all are consecutive.
    ///
    /// It is a multiple of [`SequencePlan::longest_tile`].
    pub stretch: Option<usize>,
}

impl Extent {
    pub fn whole(len: usize) -> Self {
        Self { sequences: 1, len, stretch: None }
    }
}

/// The blocks of one sequence.
pub struct Grid {
    pub blocks: usize,
    /// The items of each warp.
    pub run: usize,
    pub scratch: ScratchSize,
}

impl SequencePlan {
    pub fn new(program: &Program, tuning: Tuning, skewed: bool) -> Self {
        let sizes = || program.arrays.iter().map(|array| Layout::of(array.ty).size);
        let row_bytes: usize = sizes().sum();
        let (leaf, kept) = (Part::leaf(program), Part::kept(program));
        let node_bytes = Part::node(program).bytes;
        let waiting = |bytes| power_within(WAITING_STATE_BYTES / bytes);
        let estimates = instruction_estimate::of_functions(program);

        let longest_span = Self::longest_tile(row_bytes, tuning) / WARP;
        let has_tallies = !Part::tallies(program).is_empty();
        let min_span =
            if has_tallies { (MIN_TALLIED_BYTES / row_bytes.max(1)).min(4 * LEAF) } else { 0 };
        let span = (MAX_SPAN_INSTRUCTIONS / estimates[program.push].max(1)).max(min_span);
        let span = span.min(longest_span);
        let leaves = power_within(span / LEAF).min(waiting(leaf.bytes));
        let whole_words = sizes().map(|size| WORD >> size.trailing_zeros().min(WORD.ilog2())).max();
        let step_items = power_within(tuning.step_bytes / row_bytes.max(1))
            .clamp(whole_words.unwrap_or(1), leaves * LEAF);

        let inlines_push =
            leaf.fits_registers() && estimates[program.push] <= MAX_INLINED_INSTRUCTIONS;
        let batch = (RAGGED_BYTES.checked_div(row_bytes).unwrap_or(1))
            .min(RAGGED_INSTRUCTIONS / estimates[program.push].max(1))
            .min(if inlines_push { LEAF } else { 1 });

        let copy_bytes = if has_tallies { Layout::of(program.state).size } else { 0 };
        let (TallySharing { max_copies, planes }, stops) =
            (Part::tallies(program).sharing(), program.may_stop());
        let tally_copies = power_within(TALLY_BYTES / copy_bytes.max(1)).min(max_copies);
        let tally_bytes = tally_copies * (copy_bytes + 4) * usize::from(has_tallies);
        let total_bytes = if stops { size_of::<u32>() } else { planes * copy_bytes };

        let staged = leaf.fits_registers() && step_items * row_bytes <= MAX_STEP_BYTES;
        let skewed = skewed && staged;
        let strip_words = step_items * row_bytes / WORD + usize::from(skewed) * sizes().len();
        let stage_bytes = WORD * if staged { WARP * strip_words } else { sizes().len() }.max(1);
        let warp_bytes = stage_bytes + node_bytes.next_multiple_of(WORD);
        let fitting = (SHARED_BYTES - tally_bytes) / warp_bytes;
        let max_warps = (MAX_KEPT_BYTES / (WARP * kept.bytes)).clamp(MIN_WARPS, MAX_KEPT_WARPS);
        let warps = tuning.warps.min(power_within(fitting.min(max_warps)));

        let is_heavy = leaf.merge_instructions(&estimates) > LIGHT_MERGE_INSTRUCTIONS;
        let doublings = u8::from(is_heavy) + u8::from(is_heavy && span < longest_span);
        let keeps_much = !kept.fits_registers()
            || kept.merge_instructions(&estimates) > 4 * LIGHT_MERGE_INSTRUCTIONS;
        // A large state gets a long block, so that the nodes stay small beside the input.
        let block_bytes = (tuning.block_bytes << doublings).max(node_bytes << 10);
        let blocks = match (keeps_much, leaf.is_empty() && !has_tallies) {
            (true, true) => Blocks::OneWave { max_resident: max_warps / warps },
            (true, false) => Blocks::OfBytes(usize::MAX),
            (false, _) if has_tallies => Blocks::OfBytes(block_bytes.max(TALLY_BLOCK_BYTES)),
            (false, _) if stops => Blocks::OfBytes(block_bytes.max(STOPPING_BLOCK_BYTES)),
            (false, _) => Blocks::OfBytes(block_bytes),
        };
        Self {
            warps,
            leaves,
            step_items,
            batch: power_within(batch),
            fan: tuning.fan.min(waiting(node_bytes)),
            tally_copies,
            staged,
            skewed,
            chained: false,
            inlines_push,
            stops,
            total_bytes,
            blocks,
            has_short_blocks: matches!(tuning.slicing, Slicing::Timed(_))
                && (program.has_loop() || matches!(blocks, Blocks::OneWave { .. })),
            row_bytes,
            node_bytes,
            tuning,
        }
    }

    /// The same plan, for arrays that lie in parts if it is `chained`.
    pub fn chained(self, chained: bool) -> Self {
        Self { chained, ..self }
    }

    /// The items of a tile for the lightest reducer. Any other reducer's tile divides that.
    pub fn longest_tile(row_bytes: usize, tuning: Tuning) -> usize {
        // With nothing to read, a long span would only be more code.
        let span = tuning.span_bytes.checked_div(row_bytes).unwrap_or(0).min(MAX_SPAN_ITEMS);
        WARP * LEAF * power_within(span / LEAF)
    }

    pub fn threads(&self) -> usize {
        self.warps * WARP
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let Self {
            warps,
            leaves,
            step_items,
            batch,
            fan,
            tally_copies,
            staged,
            skewed,
            chained,
            stops,
            ..
        } = self;
        let is_sliced = self.tuning.slicing != Slicing::Off;
        format!(
            "static constexpr u32 WARPS = {warps}, LEAVES = {leaves}, FAN = {fan};
    static constexpr u32 STEP_ITEMS = {step_items}, BATCH = {batch}, TALLY_COPIES = {tally_copies};
    static constexpr bool STAGED = {staged}, SKEWED = {skewed}, CHAINED = {chained}, SLICED = {is_sliced}, STOPS = {stops};"
        )
    }

    /// The fewest items of a block, in a grid of so many `items`.
    fn shortest_block(&self, items: usize) -> usize {
        let state_bytes = self.node_bytes + self.total_bytes;
        let worth_a_state =
            SHORT_BLOCK_TO_STATE * state_bytes / self.row_bytes.max(size_of::<usize>());
        worth_a_state.max(items / (SHORT_BLOCKS_NODE_BYTES / self.node_bytes))
    }

    /// Plans the blocks of each sequence. Each of the `multiprocessors` holds `resident` blocks at once.
    pub fn grid(&self, extent: Extent, multiprocessors: usize, resident: usize) -> Grid {
        let Extent { sequences, len, stretch } = extent;
        let tile = WARP * self.leaves * LEAF;
        let tile_in_each_warp = self.warps * tile;
        let full = (multiprocessors * self.tuning.blocks_per_multiprocessor).max(1);
        let is_lone = sequences >= full && len * self.row_bytes <= self.tuning.lone_row_bytes;
        let tiles = match self.blocks {
            Blocks::OfBytes(_) if is_lone => {
                len.div_ceil(tile_in_each_warp).next_power_of_two().min(WARP)
            }
            Blocks::OfBytes(bytes) => {
                let items = bytes.checked_div(self.row_bytes).unwrap_or(len);
                let least = (self.total_bytes * TALLY_BLOCK_STATES / self.row_bytes.max(1))
                    .min(len * sequences / multiprocessors);
                let items = items.min(len).min((len * sequences / full).max(least));
                power_within(items / tile_in_each_warp).min(WARP)
            }
            Blocks::OneWave { max_resident } => {
                let blocks =
                    (full.min(multiprocessors * resident.min(max_resident)) / sequences).max(1);
                len.div_ceil(blocks * tile_in_each_warp).clamp(1, MAX_TILES)
            }
        };
        let tiles = match self.has_short_blocks {
            true => tiles.min(
                self.shortest_block(len * sequences)
                    .div_ceil(tile_in_each_warp)
                    .next_power_of_two(),
            ),
            false => tiles,
        };
        let run = match stretch {
            Some(stretch) => (tile * power_within(tiles)).min(1 << stretch.trailing_zeros()),
            None => tile * tiles,
        };

        let blocks = len.div_ceil(self.warps * run).max(1);
        let (mut level, mut nodes, mut tickets) = (blocks, 0, 0);
        while level > 1 {
            nodes += level;
            level = level.div_ceil(WARP * self.fan);
            tickets += level;
        }
        let Self { node_bytes, total_bytes, .. } = *self;
        Grid { blocks, run, scratch: ScratchSize { nodes, node_bytes, tickets, total_bytes } }
    }
}
