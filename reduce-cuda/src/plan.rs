//! The shape of a kernel and of its launch. Neither ever changes a result's bits.

use reduce_core::ir::Program;
use reduce_core::order::LEAF;

use crate::layout::{Layout, scalar_count};
use crate::{Tuning, weight};

const WARP: usize = 32;

/// The unit of a copy to shared memory. An input that is not aligned to it is *skewed*.
pub const WORD: usize = 16;

/// The shared memory that a block has without asking for more, less some for alignment.
const SHARED_BYTES: usize = (48 << 10) - 128;

/// A larger step would not fit a lane's registers.
const MOST_STEP_BYTES: usize = 512;

/// A larger state lies in local memory, where unrolled code only takes long to compile.
const MOST_REGISTER_BYTES: usize = 256;
const MOST_REGISTER_SCALARS: usize = 64;

/// Beside a heavier `push`, a call costs little, and its copies would take long to compile.
const MOST_INLINED_WEIGHT: usize = 1024;

/// What a lane may spend on states that wait to be merged.
const WAITING_STATE_BYTES: usize = 192;

/// The `Plan` of the kernel templates, which say what each value means.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub warps: usize,
    pub leaves: usize,
    pub step_items: usize,
    pub fan: usize,
    pub staged: bool,
    pub skewed: bool,
    /// Whether the reducer's functions are inlined into the templates.
    pub inlined: bool,
    /// Those of all arrays together.
    item_bytes: usize,
    state_bytes: usize,
    pub tuning: Tuning,
}

/// One launch.
pub struct Grid {
    pub blocks: usize,
    /// The items of each warp.
    pub run: usize,
    /// The room for the nodes of all levels, and their groups' tickets.
    pub node_bytes: usize,
    pub tickets: usize,
}

/// The greatest power of two that is at most `limit`, or 1.
fn power_within(limit: usize) -> usize {
    1 << limit.max(1).ilog2()
}

impl Plan {
    pub fn new(program: &Program, tuning: Tuning, skewed: bool) -> Self {
        let sizes = || program.arrays.iter().map(|array| Layout::of(array.ty).size);
        let item_bytes: usize = sizes().sum();
        let state_bytes = Layout::of(program.state).size.max(1);
        let waiting = power_within(WAITING_STATE_BYTES / state_bytes);

        // With nothing to read, a long span would only be more code.
        let span = tuning.span_bytes.checked_div(item_bytes).unwrap_or(0).min(tuning.span_items);
        let push_weight = weight::of_push(program);
        let span = span.min(tuning.span_weight / push_weight.max(1));
        let leaves = power_within(span / LEAF).min(waiting);
        let whole_words = sizes().map(|size| WORD >> size.trailing_zeros().min(WORD.ilog2())).max();
        let step_items = power_within(tuning.step_bytes / item_bytes.max(1))
            .clamp(whole_words.unwrap_or(1), leaves * LEAF);

        let in_registers = state_bytes <= MOST_REGISTER_BYTES
            && scalar_count(program.state) <= MOST_REGISTER_SCALARS;
        let inlined = in_registers && push_weight <= MOST_INLINED_WEIGHT;
        let staged = in_registers && step_items * item_bytes <= MOST_STEP_BYTES;
        let skewed = skewed && staged;
        let row_words = step_items * item_bytes / WORD + usize::from(skewed) * sizes().len();
        let stage_bytes = WORD * if staged { WARP * row_words } else { sizes().len() }.max(1);
        let warp_bytes = stage_bytes + state_bytes.next_multiple_of(WORD);
        let warps = tuning.warps.min(power_within(SHARED_BYTES / warp_bytes));

        let fan = tuning.fan.min(waiting);
        Self {
            warps,
            leaves,
            step_items,
            fan,
            staged,
            skewed,
            inlined,
            item_bytes,
            state_bytes,
            tuning,
        }
    }

    pub fn threads(&self) -> usize {
        self.warps * WARP
    }

    pub fn grid(&self, len: usize, multiprocessors: usize) -> Grid {
        let tile = WARP * self.leaves * LEAF;
        let tile_in_each_warp = self.warps * tile;
        // A large state gets a long block, so that the nodes stay small beside the input.
        let block_bytes = self.tuning.block_bytes.max(self.state_bytes << 10);
        let full = (multiprocessors * self.tuning.blocks_per_multiprocessor).max(1);
        let tiles = block_bytes.checked_div(self.item_bytes).unwrap_or(len).min(len / full)
            / tile_in_each_warp;
        let run = tile * power_within(tiles).min(WARP);

        let blocks = len.div_ceil(self.warps * run).max(1);
        let (mut level, mut nodes, mut tickets) = (blocks, 0, 0);
        while level > 1 {
            nodes += level;
            level = level.div_ceil(WARP * self.fan);
            tickets += level;
        }
        Grid { blocks, run, node_bytes: nodes * self.state_bytes, tickets }
    }
}
