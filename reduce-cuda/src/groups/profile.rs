//! What the kernels for axes and segments need to know of a reducer, and what follows for a lane.

use reduce_core::algebra::order::LEAF;
use reduce_core::device::ir::Program;

use crate::argument::Parameter;
use crate::layout::{Codec, Layout};
use crate::parts::Part;
use crate::plan::{WARP, power_within};
use crate::tuning::{GROUP_WAITING_BYTES, MAX_INLINED_WEIGHT};
use crate::{Slicing, Tuning, emit, weight};

/// A leaf of larger rows would not fit a lane's registers.
const MAX_HELD_ROW_BYTES: usize = 32;

/// What a lane may spend on nodes that wait in local memory, which the driver reserves for every thread.
const STACK_BYTES: usize = 16 << 10;

/// A piece's rows take this many times the bytes of its node and ticket, if that stack allows.
const PIECE_TO_NODE: usize = 32;

pub struct Profile {
    pub reducer: Parameter,
    pub output: Codec,
    pub outputs_enum: bool,
    /// That of each array's items.
    pub sizes: Vec<usize>,
    pub state_bytes: usize,
    /// That of the ordered members, if there are any.
    pub leaf_bytes: Option<usize>,
    pub leaf_fits: bool,
    kept_fits: bool,
    /// Whether `push` has to know where a row came from.
    reads_place: bool,
    push_weight: usize,
    merge_weight: usize,
    finish_weight: usize,
}

/// What both kernels' `Plan` has. The templates say what each value means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane {
    pub span: usize,
    pub depth: u32,
    pub unrolls: bool,
    pub spreads: bool,
    fan: usize,
    inlines_push: bool,
    is_sliced: bool,
    only_sm_75: bool,
    no_int128: bool,
}

impl Profile {
    pub fn of(program: &Program) -> Self {
        let (leaf, weights) = (Part::leaf(program), weight::of_functions(program));
        let merges = program.members.iter().map(|member| weights[member.merge]);
        Self {
            reducer: Parameter::of(program),
            output: Codec::of(program.output),
            outputs_enum: program.output.holds_enum(),
            sizes: program.arrays.iter().map(|array| Layout::of(array.ty).size).collect(),
            state_bytes: Part::node(program).bytes,
            leaf_bytes: (!leaf.is_empty()).then_some(leaf.bytes),
            leaf_fits: leaf.fits_registers(),
            kept_fits: Part::kept(program).fits_registers(),
            reads_place: program.reads_index || !program.positions.is_empty(),
            push_weight: weights[program.push].max(1),
            merge_weight: merges.fold(1, usize::saturating_add),
            finish_weight: weights[program.finish].max(1),
        }
    }

    pub fn row_bytes(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// Whether a partition moves the rows themselves, and not only their positions.
    pub fn moves_rows(&self) -> bool {
        !self.reads_place && self.row_bytes() <= MAX_HELD_ROW_BYTES
    }

    /// The fewest rows of a piece that is not a whole group.
    pub fn least_piece(&self) -> usize {
        let bytes = PIECE_TO_NODE * (self.state_bytes + size_of::<u32>());
        bytes.div_ceil(self.row_bytes().max(1)).next_power_of_two()
    }

    /// The fewest rows for which a lane starts and merges a state, if that is large and in any order.
    pub fn least_share(&self) -> Option<usize> {
        (!self.kept_fits).then(|| (self.least_piece() / WARP).max(LEAF))
    }

    /// Whether some member is ordered, and a node takes long to merge.
    pub fn merges_slowly(&self, tuning: Tuning) -> bool {
        self.leaf_bytes.is_some() && self.merge_weight > tuning.light_merge_weight
    }

    /// The most groups that a lane finishes, each with code of its own.
    pub fn most_turns(&self, tuning: Tuning) -> usize {
        power_within(tuning.span_weight / self.finish_weight)
    }

    /// The levels that nodes can wait on.
    pub fn most_depth(&self) -> u32 {
        self.leaf_bytes.map_or(usize::MAX, |bytes| STACK_BYTES / bytes).clamp(1, 14) as u32
    }

    /// A lane that takes one tile, and holds about so many bytes of it.
    pub fn lane(&self, tuning: Tuning, held_bytes: usize) -> Lane {
        let unrolls = self.leaf_fits && self.row_bytes() <= MAX_HELD_ROW_BYTES;
        let held = (held_bytes / self.row_bytes().max(size_of::<u32>()))
            .min(tuning.span_weight / self.push_weight);
        let span = match self.leaf_bytes {
            _ if !unrolls => LEAF,
            None => held,
            Some(bytes) => held.min(LEAF * power_within(GROUP_WAITING_BYTES / bytes)),
        };
        let fan = (GROUP_WAITING_BYTES / self.state_bytes)
            .min(tuning.span_weight / 2 / self.merge_weight);
        Lane {
            span: power_within(span).max(LEAF),
            depth: 0,
            unrolls,
            spreads: false,
            fan: power_within(fan.min(4 * tuning.fan)).max(2),
            inlines_push: self.leaf_fits && self.push_weight <= MAX_INLINED_WEIGHT,
            is_sliced: tuning.slicing != Slicing::Off,
            only_sm_75: tuning.only_sm_75,
            no_int128: tuning.no_int128,
        }
    }
}

impl Lane {
    /// The source of `kernel`, whose `Plan` has these values and `others`.
    pub fn source(&self, program: &Program, others: &str, kernel: &str) -> String {
        let Self {
            span,
            depth,
            unrolls,
            spreads,
            fan,
            inlines_push,
            is_sliced,
            only_sm_75,
            no_int128,
        } = *self;
        let plan = format!(
            "static constexpr u32 SPAN = {span}, DEPTH = {depth}, FAN = {fan};
    static constexpr bool UNROLLS = {unrolls}, SPREADS = {spreads}, SLICED = {is_sliced};
    {others}"
        );
        let operator = emit::operator(program, inlines_push);
        let source = emit::assemble(only_sm_75, emit::GROUP_LAYERS, &operator, &plan, kernel);
        if no_int128 { emit::without_int128(&source) } else { source }
    }
}
