//! The shape of a kernel and of its launch. Neither ever changes a result's bits.

use reduce_core::algebra::order::LEAF;
use reduce_core::device::ir::Program;

use crate::layout::Layout;
use crate::parts::Part;
use crate::scratch::Needs;
use crate::tuning::{
    MAX_INLINED_WEIGHT, SHORT_BLOCK_TO_STATE, SHORT_BLOCKS_NODE_BYTES, WAITING_STATE_BYTES,
};
use crate::{Slicing, Tuning, weight};

pub const WARP: usize = 32;

/// A thread that keeps tallies reads so much at once however heavy its code, or memory would stand idle.
const MIN_TALLIED_BYTES: usize = 128;

/// The unit of a copy to shared memory.
pub const WORD: usize = 16;

/// A line of the cache. An input that is not aligned to it is *skewed*.
pub const LINE: usize = 128;

/// The shared memory that a block has without asking for more, less some for alignment.
pub const SHARED_BYTES: usize = (48 << 10) - 256;

/// A larger step would not fit a lane's registers.
const MAX_STEP_BYTES: usize = 512;

/// One for each scheduler of a multiprocessor.
const MIN_WARPS: usize = 4;

/// A longer run's count would not fit 32 bits.
const MAX_TILES: usize = 1 << 14;

/// The `Plan` of the kernel templates, which say what each value means.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub warps: usize,
    pub leaves: usize,
    pub step_items: usize,
    pub batch: usize,
    pub fan: usize,
    pub tally_copies: usize,
    pub staged: bool,
    pub skewed: bool,
    /// Whether `push` is inlined into the templates.
    pub inlines_push: bool,
    /// The size of a whole state if it has tallies, and else 0.
    total_bytes: usize,
    blocks: Blocks,
    /// Whether one long block might outlast a watchdog.
    has_short_blocks: bool,
    /// Those of all arrays together.
    item_bytes: usize,
    node_bytes: usize,
    pub tuning: Tuning,
}

/// How long blocks are.
#[derive(Clone, Copy, Debug)]
enum Blocks {
    /// About so long, in a power of two of tiles.
    OfBytes(usize),
    /// So long that all run at once, with at most so many on each multiprocessor.
    OneWave { most_resident: usize },
}

/// The rows of a launch.
#[derive(Clone, Copy)]
pub struct Extent {
    pub rows: usize,
    /// The items of each.
    pub len: usize,
    /// If they are not all consecutive, so many are. That is a multiple of [`Plan::longest_tile`].
    pub stretch: Option<usize>,
}

impl Extent {
    pub fn whole(len: usize) -> Self {
        Self { rows: 1, len, stretch: None }
    }
}

/// The blocks of a whole array, or of one row.
pub struct Grid {
    pub blocks: usize,
    /// The items of each warp.
    pub run: usize,
    pub needs: Needs,
}

/// The greatest power of two that is at most `limit`, or 1.
pub fn power_within(limit: usize) -> usize {
    1 << limit.max(1).ilog2()
}

impl Plan {
    pub fn new(program: &Program, tuning: Tuning, skewed: bool) -> Self {
        let sizes = || program.arrays.iter().map(|array| Layout::of(array.ty).size);
        let item_bytes: usize = sizes().sum();
        let (leaf, kept) = (Part::leaf(program), Part::kept(program));
        let node_bytes = Part::node(program).bytes;
        let waiting = |bytes| power_within(WAITING_STATE_BYTES / bytes);
        let weights = weight::of_functions(program);

        let longest_span = Self::longest_tile(item_bytes, tuning) / WARP;
        let has_tallies = !Part::tallies(program).is_empty();
        let least_span =
            if has_tallies { (MIN_TALLIED_BYTES / item_bytes.max(1)).min(4 * LEAF) } else { 0 };
        let span = (tuning.span_weight / weights[program.push].max(1)).max(least_span);
        let span = span.min(longest_span);
        let leaves = power_within(span / LEAF).min(waiting(leaf.bytes));
        let whole_words = sizes().map(|size| WORD >> size.trailing_zeros().min(WORD.ilog2())).max();
        let step_items = power_within(tuning.step_bytes / item_bytes.max(1))
            .clamp(whole_words.unwrap_or(1), leaves * LEAF);

        let inlines_push = leaf.fits_registers() && weights[program.push] <= MAX_INLINED_WEIGHT;
        let batch = (tuning.ragged_bytes.checked_div(item_bytes).unwrap_or(1))
            .min(tuning.ragged_weight / weights[program.push].max(1))
            .min(if inlines_push { LEAF } else { 1 });

        let total_bytes = if has_tallies { Layout::of(program.state).size } else { 0 };
        let tally_copies = power_within(tuning.tally_bytes / total_bytes.max(1)).min(WARP);
        let tally_bytes = tally_copies * (total_bytes + 4) * usize::from(has_tallies);

        let staged = leaf.fits_registers() && step_items * item_bytes <= MAX_STEP_BYTES;
        let skewed = skewed && staged;
        let row_words = step_items * item_bytes / WORD + usize::from(skewed) * sizes().len();
        let stage_bytes = WORD * if staged { WARP * row_words } else { sizes().len() }.max(1);
        let warp_bytes = stage_bytes + node_bytes.next_multiple_of(WORD);
        let fitting = (SHARED_BYTES - tally_bytes) / warp_bytes;
        let most_warps =
            (tuning.kept_bytes / (WARP * kept.bytes)).min(tuning.kept_warps).max(MIN_WARPS);
        let warps = tuning.warps.min(power_within(fitting.min(most_warps)));

        let is_heavy = leaf.merge_weight(&weights) > tuning.light_merge_weight;
        let doublings = u8::from(is_heavy) + u8::from(is_heavy && span < longest_span);
        let keeps_much =
            !kept.fits_registers() || kept.merge_weight(&weights) > 4 * tuning.light_merge_weight;
        // A large state gets a long block, so that the nodes stay small beside the input.
        let block_bytes = (tuning.block_bytes << doublings).max(node_bytes << 10);
        let blocks = match (keeps_much, leaf.is_empty() && !has_tallies) {
            (true, true) => Blocks::OneWave { most_resident: most_warps / warps },
            (true, false) => Blocks::OfBytes(usize::MAX),
            (false, _) if has_tallies => Blocks::OfBytes(block_bytes.max(tuning.tally_block_bytes)),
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
            inlines_push,
            total_bytes,
            blocks,
            has_short_blocks: matches!(tuning.slicing, Slicing::Timed(_))
                && (weight::has_loop(program) || matches!(blocks, Blocks::OneWave { .. })),
            item_bytes,
            node_bytes,
            tuning,
        }
    }

    /// The items of a tile for the lightest reducer. Those for any other divide it.
    pub fn longest_tile(item_bytes: usize, tuning: Tuning) -> usize {
        // With nothing to read, a long span would only be more code.
        let span = tuning.span_bytes.checked_div(item_bytes).unwrap_or(0).min(tuning.span_items);
        WARP * LEAF * power_within(span / LEAF)
    }

    pub fn threads(&self) -> usize {
        self.warps * WARP
    }

    /// The fewest items of a block, in a grid of so many `items`.
    fn shortest_block(&self, items: usize) -> usize {
        let state_bytes = self.node_bytes + self.total_bytes;
        let worth_a_state =
            SHORT_BLOCK_TO_STATE * state_bytes / self.item_bytes.max(size_of::<usize>());
        worth_a_state.max(items / (SHORT_BLOCKS_NODE_BYTES / self.node_bytes))
    }

    /// For each row. Each of the `multiprocessors` holds `resident` blocks at once.
    pub fn grid(&self, extent: Extent, multiprocessors: usize, resident: usize) -> Grid {
        let Extent { rows, len, stretch } = extent;
        let tile = WARP * self.leaves * LEAF;
        let tile_in_each_warp = self.warps * tile;
        let full = (multiprocessors * self.tuning.blocks_per_multiprocessor).max(1);
        let is_lone = rows >= full && len * self.item_bytes <= self.tuning.lone_row_bytes;
        let tiles = match self.blocks {
            Blocks::OfBytes(_) if is_lone => {
                len.div_ceil(tile_in_each_warp).next_power_of_two().min(WARP)
            }
            Blocks::OfBytes(bytes) => {
                let items = bytes.checked_div(self.item_bytes).unwrap_or(len);
                let least = (self.total_bytes * self.tuning.tally_block_states
                    / self.item_bytes.max(1))
                .min(len * rows / multiprocessors);
                let items = items.min(len).min((len * rows / full).max(least));
                power_within(items / tile_in_each_warp).min(WARP)
            }
            Blocks::OneWave { most_resident } => {
                let blocks =
                    (full.min(multiprocessors * resident.min(most_resident)) / rows).max(1);
                len.div_ceil(blocks * tile_in_each_warp).clamp(1, MAX_TILES)
            }
        };
        let tiles = match self.has_short_blocks {
            true => tiles.min(
                self.shortest_block(len * rows).div_ceil(tile_in_each_warp).next_power_of_two(),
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
        Grid { blocks, run, needs: Needs { nodes, node_bytes, tickets, total_bytes } }
    }
}
