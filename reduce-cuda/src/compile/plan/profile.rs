//! What the kernels for groups need to know of a reducer, and what follows for a lane.

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::ReducerType;
use reduce_core::device::ir::Program;
use reduce_core::shape::Axes;

use super::{WARP, power_within};
use crate::compile::codec::Codec;
use crate::compile::fields::Fields;
use crate::compile::instruction_estimate;
use crate::compile::layout::Layout;
use crate::compile::parts::{Part, TallySharing};
use crate::compile::reducer::{ReducerInfo, lower_without_tallies};
use crate::compile::slicing::Slicing;
use crate::compile::tuning::{
    GROUP_WAITING_BYTES, LIGHT_MERGE_INSTRUCTIONS, MAX_INLINED_INSTRUCTIONS, MAX_SPAN_INSTRUCTIONS,
    Tuning,
};

/// A leaf of larger rows would not fit a lane's registers.
pub const MAX_HELD_ROW_BYTES: usize = 32;

/// The states of so many groups take less memory than the driver would reserve for a few in each thread.
const FEW_GROUPS: usize = 1 << 18;

/// With a larger state, a kernel for prefixes or windows would spill a kilobyte of registers.
const MAX_WALKED_STATE_BYTES: usize = 176;

/// The bytes that a lane may spend on nodes that wait in local memory, which the driver reserves for every
/// thread.
const STACK_BYTES: usize = 16 << 10;

/// A piece's rows take this many times the bytes of its node and ticket, if [`STACK_BYTES`] allows.
const PIECE_TO_NODE: usize = 32;

pub struct Profile {
    pub reducer: ReducerInfo,
    pub output: Codec,
    pub state: Codec,
    pub outputs_enum: bool,
    /// The size of each array's items.
    pub sizes: Vec<usize>,
    pub state_bytes: usize,
    pub state_alignment: usize,
    /// The size of the ordered members, if there are any.
    pub leaf_bytes: Option<usize>,
    pub leaf_fits: bool,
    kept_fits: bool,
    /// Whether the whole state fits registers.
    pub state_fits: bool,
    /// The fields of the state, if all merge by atomics.
    pub fields: Option<Fields>,
    /// How threads can share the state, if all members are tallies. Only [`Self::of_reducer`] finds that out.
    pub tallies: Option<TallySharing>,
    /// Whether large tallies stand beside other members, and the members' states can be put together byte for byte. Likewise.
    pub has_mixed_tallies: bool,
    pub needs_items: bool,
    pub reads_index: bool,
    pub reads_position: bool,
    /// Whether `push` has to know where a row came from.
    pub reads_place: bool,
    pub push_instructions: usize,
    pub merge_instructions: usize,
    pub finish_instructions: usize,
}

/// The part of the C++ `Plan` that the kernels for axes and for segments share. `collective/piece.cuh` says
/// what each value means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PiecePlan {
    pub span: usize,
    pub depth: u32,
    pub unrolls: bool,
    pub spreads: bool,
    fan: usize,
    pub inlines_push: bool,
    is_sliced: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

impl Profile {
    pub fn of_reducer(reducer: &ReducerType) -> Result<Self, Error> {
        let program = lower_without_tallies(reducer)?;
        let profile = Self::of(&program);
        let shared = program.with_tallies();
        let (tallies, descriptor) = (Part::tallies(&shared), &reducer.descriptor);
        let is_plain = shared.state.is_plain() && !shared.state.holds_enum();
        let may_go_apart = descriptor.may_go_apart() && !descriptor.has_long_ranking && is_plain;
        Ok(Self {
            tallies: (tallies.is_whole && descriptor.table_bytes > 0).then(|| tallies.sharing()),
            has_mixed_tallies: may_go_apart && !tallies.is_whole && !tallies.fits_registers(),
            ..profile
        })
    }

    pub fn of(program: &Program) -> Self {
        let (leaf, estimates) = (Part::leaf(program), instruction_estimate::of_functions(program));
        let merges = program.members.iter().map(|member| estimates[member.merge]);
        Self {
            reducer: ReducerInfo::of(program),
            output: Codec::of(program.output),
            state: Codec::of(program.state),
            outputs_enum: program.output.holds_enum(),
            sizes: program.arrays.iter().map(|array| Layout::of(array.ty).size).collect(),
            state_bytes: Part::node(program).bytes,
            state_alignment: Layout::of(program.state).align,
            leaf_bytes: (!leaf.is_empty()).then_some(leaf.bytes),
            leaf_fits: leaf.fits_registers(),
            kept_fits: Part::kept(program).fits_registers(),
            state_fits: Part::node(program).fits_registers(),
            fields: Fields::of(program),
            tallies: None,
            has_mixed_tallies: false,
            needs_items: program.may_need_items,
            reads_index: program.reads_index,
            reads_position: !program.positions.is_empty(),
            reads_place: program.reads_index || !program.positions.is_empty(),
            push_instructions: estimates[program.push].max(1),
            merge_instructions: merges.fold(1, usize::saturating_add),
            finish_instructions: estimates[program.finish].max(1),
        }
    }

    /// Whether the reducer's code must see no rows but the real ones.
    pub fn may_fail_or_loop(&self) -> bool {
        self.reducer.can_fault || self.reducer.step_instructions.is_none()
    }

    /// Whether a thread has registers for the several states that prefixes or windows take at once.
    pub fn suits_walk(&self) -> bool {
        self.state_fits && self.state_bytes <= MAX_WALKED_STATE_BYTES
    }

    pub fn row_bytes(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// Whether `axes` have so few bytes that the time to compile a kernel counts for more than its speed.
    pub fn is_small(&self, axes: &Axes, tuning: Tuning) -> bool {
        let rows = axes.groups().count().saturating_mul(axes.items().count().max(1));
        rows.saturating_mul(self.row_bytes().max(size_of::<u32>())) <= tuning.small_bytes
    }

    /// Whether so many `groups` with `len` rows in all are reduced member by member. Each state then lies in global memory twice.
    pub fn goes_apart(&self, groups: usize, len: usize) -> bool {
        let are_long =
            groups.saturating_mul(2 * self.state_bytes) <= len.saturating_mul(self.row_bytes());
        self.has_mixed_tallies && (groups <= FEW_GROUPS || are_long)
    }

    /// Whether a partition moves the rows themselves, and not only their positions.
    pub fn moves_rows(&self) -> bool {
        !self.reads_place && self.row_bytes() <= MAX_HELD_ROW_BYTES
    }

    /// The fewest rows of a piece that is not a whole group.
    pub fn min_piece(&self) -> usize {
        let bytes = PIECE_TO_NODE * (self.state_bytes + size_of::<u32>());
        bytes.div_ceil(self.row_bytes().max(1)).next_power_of_two()
    }

    /// The fewest rows for which a lane starts and merges a state, if that is large and in any order.
    pub fn min_share(&self) -> Option<usize> {
        (!self.kept_fits).then(|| (self.min_piece() / WARP).max(LEAF))
    }

    /// Whether some member is ordered, and a node takes long to merge.
    pub fn merges_slowly(&self) -> bool {
        self.leaf_bytes.is_some() && self.merge_instructions > LIGHT_MERGE_INSTRUCTIONS
    }

    /// The most groups that a lane finishes, each with code of its own.
    pub fn max_turns(&self) -> usize {
        power_within(MAX_SPAN_INSTRUCTIONS / self.finish_instructions)
    }

    /// The levels that nodes can wait on.
    pub fn max_depth(&self) -> u32 {
        self.leaf_bytes.map_or(usize::MAX, |bytes| STACK_BYTES / bytes).clamp(1, 14) as u32
    }

    /// The nodes that a thread merges at once, which are a power of two.
    pub fn fan(&self, tuning: Tuning) -> usize {
        let fan = (GROUP_WAITING_BYTES / self.state_bytes)
            .min(MAX_SPAN_INSTRUCTIONS / 2 / self.merge_instructions);
        power_within(fan.min(4 * tuning.fan)).max(2)
    }

    /// The plan for a lane that takes one tile, and holds about so many bytes of it.
    pub fn piece_plan(&self, tuning: Tuning, held_bytes: usize) -> PiecePlan {
        let unrolls = self.leaf_fits && self.row_bytes() <= MAX_HELD_ROW_BYTES;
        let held = (held_bytes / self.row_bytes().max(size_of::<u32>()))
            .min(MAX_SPAN_INSTRUCTIONS / self.push_instructions);
        let span = match self.leaf_bytes {
            _ if !unrolls => LEAF,
            None => held,
            Some(bytes) => held.min(LEAF * power_within(GROUP_WAITING_BYTES / bytes)),
        };
        PiecePlan {
            span: power_within(span).max(LEAF),
            depth: 0,
            unrolls,
            spreads: false,
            fan: self.fan(tuning),
            inlines_push: self.leaf_fits && self.push_instructions <= MAX_INLINED_INSTRUCTIONS,
            is_sliced: tuning.slicing != Slicing::Off,
            only_sm_75: tuning.only_sm_75,
            no_int128: tuning.no_int128,
        }
    }
}

impl PiecePlan {
    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        let Self { span, depth, unrolls, spreads, fan, is_sliced, .. } = self;
        format!(
            "static constexpr u32 SPAN = {span}, DEPTH = {depth}, FAN = {fan};
    static constexpr bool UNROLLS = {unrolls}, SPREADS = {spreads}, SLICED = {is_sliced};"
        )
    }
}
