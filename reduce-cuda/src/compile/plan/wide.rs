//! The shapes of the kernels for the prefixes and windows that fit no block, and of their grids.

use reduce_core::algebra::order::LEAF;

use super::profile::Profile;
use super::scratch_size::ScratchSize;
use super::strands::{PLACES_STEP, THREADS};
use super::walk::WalkPlan;
use super::{SHARED_BYTES, WARP};
use crate::compile::strands::Strands;
use crate::compile::tuning::Tuning;

/// The kinds of states in `collective/working.cuh`.
const WORKING_STATES: usize = 3;

/// The rows and the results of long prefixes take at least this many times the bytes of their nodes.
const WALK_TO_NODES: usize = 2;

/// The `Plan` of `entry/wide_prefixes.cuh` or of `entry/wide_windows.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WidePlan {
    pub walk: WalkPlan,
    pub is_split: bool,
    /// The threads of each task, and the bytes of the states of them all.
    strands: usize,
    pub node_bytes: usize,
    /// The bytes of a row and of its result.
    place_bytes: usize,
}

/// How the kernel for wide prefixes cuts a walk.
pub struct Cells {
    pub count: usize,
    /// A cell has 2 to this power of leaves.
    pub depth: u32,
    /// Is enough for any shorter walk too.
    pub scratch: ScratchSize,
}

/// How the kernel for wide windows goes through a walk.
pub struct Passes {
    /// The places whose windows are found together.
    pub places: usize,
    /// The places of each leaf that a launch takes.
    pub phases: usize,
    /// The slots for the nodes of one size, and for all states.
    pub nodes: usize,
    pub states: usize,
}

impl WidePlan {
    /// The plan for a `walk`, in which the threads have any `strands`.
    pub fn new(profile: &Profile, strands: Option<&Strands>, walk: WalkPlan) -> Self {
        // With an odd number of words between them, the states of a warp start in different banks.
        let word = profile.state_alignment.max(size_of::<u32>());
        let is_shared = strands.is_none() && !profile.suits_walk();
        let state_pitch =
            if is_shared { (profile.state_bytes.div_ceil(word) | 1) * word } else { 0 };
        let threads = SHARED_BYTES.checked_div(WORKING_STATES * state_pitch).unwrap_or(THREADS);
        Self {
            walk: WalkPlan {
                threads: threads.clamp(1, THREADS),
                state_pitch,
                is_wide: false,
                ..walk
            },
            is_split: strands.is_some(),
            strands: strands.map_or(1, |strands| strands.count),
            node_bytes: strands.map_or(profile.state_bytes, |strands| strands.node_bytes),
            place_bytes: profile.row_bytes() + profile.output.size.max(1),
        }
    }

    pub fn shared_bytes(&self) -> usize {
        self.walk.threads * WORKING_STATES * self.walk.state_pitch
    }

    /// The blocks for so many tasks.
    pub fn blocks(&self, tasks: usize) -> usize {
        (tasks.next_multiple_of(WARP) * self.strands).div_ceil(self.walk.threads)
    }

    /// The shortest cells for so many `places` whose nodes have room.
    pub fn cells(&self, tuning: Tuning, places: usize) -> Cells {
        let count = |depth: u32| places.div_ceil(LEAF << depth).next_multiple_of(PLACES_STEP);
        let bytes =
            tuning.spilled_bytes.max(places.saturating_mul(self.place_bytes) / WALK_TO_NODES);
        let room = (bytes / self.node_bytes).max(PLACES_STEP * u32::BITS as usize).min(count(0));
        let fits = |&depth: &u32| count(depth) * (depth as usize + 1) <= room;
        let depth = (0..u32::BITS).find(fits).expect("the nodes of the longest cells have room");
        let scratch = ScratchSize {
            tickets: room * self.strands,
            ..ScratchSize::of_pieces(room, self.node_bytes)
        };
        Cells { count: count(depth), depth, scratch }
    }

    /// The passes for windows of `width` in so many `places`.
    pub fn passes(&self, tuning: Tuning, places: usize, width: usize) -> Passes {
        // Each place has two nodes and a window's end, and each place of the last window has two more nodes.
        let room = tuning.spilled_bytes / self.node_bytes;
        let phases = if 5 * width <= room { LEAF } else { 1 };
        let fitting = (room * (LEAF / phases)).saturating_sub(2 * width) / 3;
        let passes = Passes { places: fitting.max(width).min(places), phases, nodes: 0, states: 0 };
        let nodes = passes.slots(passes.places + width);
        let states = (2 * nodes + passes.slots(passes.places)).next_multiple_of(PLACES_STEP);
        Passes { nodes, states, ..passes }
    }
}

impl Passes {
    /// The tasks of a launch over so many places.
    pub fn slots(&self, places: usize) -> usize {
        places.div_ceil(LEAF / self.phases)
    }
}
