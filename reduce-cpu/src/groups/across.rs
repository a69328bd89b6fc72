//! Many groups at a time, with one in each vector lane. The loops are shaped as those of `lanes`.

use std::mem::MaybeUninit;
use std::ops::Range;

use reduce_core::algebra::order::LEAF;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Axes, Dimension, Placement};
use reduce_core::{Reducer, Reducible};

use super::Context;
use super::mixed::Mixed;
use crate::Level;
use crate::simd::batch::{Batches, CHUNK_LEAVES, LANES, prefetch_rows};
use crate::simd::columns::Columns;
use crate::simd::lanes::{self, for_each_position};
use crate::simd::level::on_level;
use crate::simd::transpose::{Transposed, Vector};
use crate::tuning::{ACROSS_BYTES, MAX_ACROSS, MAX_DENSE_BYTES, SHARING_GROUPS, SHORT_COLUMNS};

/// A node of each of the groups that are taken together.
pub type Nodes<S> = Columns<S, MAX_ACROSS>;

/// The unit in which room for [`Nodes`] of any state is reserved.
#[repr(align(64))]
pub struct Line(#[expect(dead_code)] MaybeUninit<[u8; 64]>);

/// The loops for going across groups, of one reducer. Each pointer is to the [`Nodes`] of its state.
pub struct AcrossLoops {
    lines: usize,
    /// The bytes that are read for a row.
    bytes: usize,
    push: unsafe fn(&Context, &Leaves, *mut Line),
    merge: unsafe fn(&Context, *mut Line, *const Line, usize),
    deliver: unsafe fn(&Context, *const Line, Range<usize>, Target),
}

impl AcrossLoops {
    /// The loops for `R`, if it takes vector lanes.
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Option<Self> {
        if !lanes::fit::<L::Row, R::State>() || R::__DESCRIPTOR.table_bytes > 0 {
            return None;
        }
        Some(Self {
            lines: size_of::<Nodes<R::State>>() / size_of::<Line>(),
            bytes: L::BYTES,
            push: push_on_level::<L, R>,
            merge: merge_on_level::<L::Row, R>,
            deliver: deliver::<L::Row, R>,
        })
    }
}

/// Where the states of a strip of groups go.
#[derive(Clone, Copy)]
pub enum Target {
    /// Each is finished, to the results from the number `first` on.
    Results { first: usize, step: Dimension },
    /// Each is stored, `step` states after the one before.
    Nodes { first: *mut u8, step: usize },
}

/// Goes across the groups of one task.
pub struct Across<'a> {
    context: &'a Context<'a>,
    loops: &'a AcrossLoops,
    axes: &'a Axes,
    /// Room for the nodes that wait for their right neighbours.
    waiting: Vec<Line>,
    /// Pushes the leaves if the view is mixed.
    mixed: Option<Mixed<'a>>,
}

/// The leaf at one index in each of `groups.len` groups.
pub struct Leaves {
    pub groups: Dimension,
    /// Where the first group's items lie.
    pub positions: [usize; LEAF],
    pub indices: Range<usize>,
    /// Whether those items lie one after the other.
    is_contiguous: bool,
    /// Whether the groups do so too, and are short and read whole.
    is_dense: bool,
}

impl<'a> Across<'a> {
    /// # Safety
    ///
    /// The loops were made for the context's reducer, and the axes lie in its rows. If they have placements, `mixed` is theirs.
    pub unsafe fn new(
        context: &'a Context<'a>,
        loops: &'a AcrossLoops,
        axes: &'a Axes,
        mixed: Option<Mixed<'a>>,
    ) -> Self {
        Self { context, loops, axes, waiting: Vec::new(), mixed }
    }

    /// How many groups are taken together, if they are columns.
    pub fn columns(axes: &Axes) -> usize {
        match axes.placements() {
            placements @ [_, ..] if !placements.iter().any(Placement::varies) => SHARING_GROUPS,
            _ => MAX_ACROSS,
        }
    }

    /// Gives `target` the state of `indices`, which make up a node, in each of `count` groups.
    ///
    /// # Safety
    ///
    /// Those are a strip of the groups that begins at `start`. No other thread has the target's places.
    pub unsafe fn nodes(
        &mut self,
        start: usize,
        count: usize,
        indices: Range<usize>,
        target: Target,
    ) {
        let step = self.axes.groups().inner();
        let width = match self.axes.are_columns() {
            true => Self::columns(self.axes),
            false => {
                (ACROSS_BYTES / (indices.len() * self.loops.bytes.max(1))).next_multiple_of(LANES)
            }
        }
        .clamp(if self.mixed.is_some() { SHARING_GROUPS } else { LANES }, MAX_ACROSS);
        for first in (0..count).step_by(width) {
            let groups = Dimension { len: width.min(count - first), ..step };
            // SAFETY: passed on from the caller. A root is set for each group.
            unsafe {
                let roots = self.roots(step.advance(start, first), groups, indices.clone());
                (self.loops.deliver)(self.context, roots, first..first + groups.len, target);
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::nodes`], with at most `MAX_ACROSS` groups.
    unsafe fn roots(
        &mut self,
        start: usize,
        groups: Dimension,
        indices: Range<usize>,
    ) -> *const Line {
        let (&Self { context, loops, axes, .. }, count) = (&*self, indices.len().div_ceil(LEAF));
        self.waiting.reserve((count.ilog2() as usize + 1) * loops.lines);
        let lowest = self.waiting.as_mut_ptr();
        let level = |number: usize| lowest.wrapping_add(number * loops.lines);

        let is_contiguous = axes.are_rows();
        let is_dense = indices == (0..groups.stride.cast_unsigned())
            && indices.len() * loops.bytes <= MAX_DENSE_BYTES;
        let mut waiting = 0;
        for leaf in 0..count {
            let first = indices.start + leaf * LEAF;
            let indices = first..indices.end.min(first + LEAF);
            let mut positions = [0; LEAF];
            for (position, index) in positions.iter_mut().zip(indices.clone()) {
                *position = start.wrapping_add(axes.items().position(index));
            }
            let leaves = Leaves { groups, positions, indices, is_contiguous, is_dense };
            // SAFETY: passed on from the caller. There is room for each level that waits.
            unsafe {
                match &mut self.mixed {
                    Some(mixed) => mixed.push(&leaves, level(waiting)),
                    None => (loops.push)(context, &leaves, level(waiting)),
                }
            }

            // Each trailing one of a leaf's number stands for a node that it completes.
            let merges = if leaf + 1 == count { waiting } else { leaf.trailing_ones() as usize };
            for right in (waiting + 1 - merges..=waiting).rev() {
                // SAFETY: both levels have a node for each group.
                unsafe { (loops.merge)(context, level(right - 1), level(right), groups.len) };
            }
            waiting = waiting + 1 - merges;
        }
        lowest
    }
}

/// # Safety
///
/// The context is that of `L` and `R`, and the rest is as for [`push`].
unsafe fn push_on_level<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    leaves: &Leaves,
    nodes: *mut Line,
) {
    let level = context.walker.level;
    // SAFETY: passed on from the caller.
    let (reducer, rows, nodes) = unsafe {
        (context.walker.reducer.typed::<R>(), context.rows.typed::<L>(), &mut *nodes.cast())
    };
    // SAFETY: passed on from the caller.
    on_level!(unsafe level, push::<L: Table, R: Reducer<L::Row>>(
        level: Level, reducer: &R, rows: &Rows<L>, leaves: &Leaves, nodes: &mut Nodes<R::State>
    ));
}

/// # Safety
///
/// The context's reducer is an `R`, and the rest is as for [`merge`].
unsafe fn merge_on_level<T: Reducible, R: Reducer<T>>(
    context: &Context,
    left: *mut Line,
    right: *const Line,
    width: usize,
) {
    // SAFETY: passed on from the caller.
    let (reducer, left, right) =
        unsafe { (context.walker.reducer.typed::<R>(), &mut *left.cast(), &*right.cast()) };
    // SAFETY: passed on from the caller.
    on_level!(unsafe context.walker.level, merge::<T: Reducible, R: Reducer<T>>(
        reducer: &R, left: &mut Nodes<R::State>, right: &Nodes<R::State>, width: usize
    ));
}

/// Hands the first nodes to the target, as those of the strip's `groups`.
///
/// # Safety
///
/// The context's reducer is an `R`, and so many nodes are set. No other thread has the target's places.
unsafe fn deliver<T: Reducible, R: Reducer<T>>(
    context: &Context,
    nodes: *const Line,
    groups: Range<usize>,
    target: Target,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, nodes) =
            (context.walker.reducer.typed::<R>(), &*nodes.cast::<Nodes<R::State>>());
        for lane in 0..groups.end - groups.start {
            let (group, state) = (groups.start + lane, nodes.get(lane));
            match target {
                Target::Results { first, step } => {
                    context.results.finish(reducer, step.advance(first, group), &state, true);
                }
                Target::Nodes { first, step } => {
                    first.cast::<R::State>().add(group * step).write(state)
                }
            }
        }
    }
}

/// Sets a row of `nodes` for each of the leaves.
///
/// # Safety
///
/// The chip has the instruction set of `V`. The leaves lie in the rows, and are at most `MAX_ACROSS`.
#[inline(always)]
unsafe fn push<V: Vector, L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: &R,
    rows: &Rows<L>,
    leaves: &Leaves,
    nodes: &mut Nodes<R::State>,
) {
    let &Leaves { groups, positions, ref indices, is_contiguous, .. } = leaves;
    // The bound shows the compiler that no column runs into the next.
    let (width, first) = (groups.len.min(MAX_ACROSS), indices.start & !(LEAF - 1));
    let mut done = 0;
    // SAFETY: each row that is read is an item of a leaf, and each lane's row is set before it is read.
    unsafe {
        if indices.len() == LEAF && groups.stride == 1 {
            for lane in 0..width {
                let mut state = reducer.identity();
                for_each_position!(POSITION => {
                    reducer.push(&mut state, rows.get(positions[POSITION] + lane), first | POSITION);
                });
                nodes.set(lane, &state);
            }
            return;
        }

        let step = groups.stride.cast_unsigned();
        while indices.len() == LEAF && is_contiguous && done + LANES <= width {
            let start = positions[0] + done * step;
            let (mut room, mut states) = (MaybeUninit::uninit(), Columns::<R::State, LANES>::EMPTY);
            let turned = &mut room;
            on_level!(unsafe level, transpose::<L: Table>(
                rows: &Rows<L>, leaves: &Leaves, done: usize, turned: &mut MaybeUninit<Transposed<L>>
            ));
            let turned = room.assume_init_ref();
            for lane in 0..LANES {
                let (mut state, position) =
                    (reducer.identity(), rows.position(start + lane * step));
                for_each_position!(POSITION => {
                    reducer.push(&mut state, turned.row(POSITION, lane, position), first | POSITION);
                });
                states.set(lane, &state);
            }
            nodes.set_all(done, &states);
            done += LANES;
        }

        for start in (done..width).step_by(SHORT_COLUMNS) {
            let lanes = start..width.min(start + SHORT_COLUMNS);
            lanes.clone().for_each(|lane| nodes.set(lane, &reducer.identity()));
            for (index, position) in indices.clone().zip(positions) {
                // A constant step makes whole vectors of the reads.
                if step == 1 {
                    prefetch_rows(rows, position + start + 2 * SHORT_COLUMNS, SHORT_COLUMNS);
                    push_one(reducer, rows, (position, 1), index, lanes.clone(), nodes);
                } else {
                    push_one(reducer, rows, (position, step), index, lanes.clone(), nodes);
                }
            }
        }
    }
}

/// Transposes the contiguous leaves of `LANES` groups from the lane `done` on, and asks for the memory of
/// later ones. It is compiled once for all reducers of a table.
///
/// # Safety
///
/// The chip has the instruction set of `V`, and those leaves lie in the rows.
#[inline(always)]
unsafe fn transpose<V: Vector, L: Table>(
    rows: &Rows<L>,
    leaves: &Leaves,
    done: usize,
    room: &mut MaybeUninit<Transposed<L>>,
) {
    let (width, step, first) =
        (leaves.groups.len, leaves.groups.stride.cast_unsigned(), leaves.indices.start);
    let start = leaves.positions[0] + done * step;
    if leaves.is_dense {
        // As much of the next groups as is read of these, in the order that memory serves best.
        let next = leaves.positions[0] - first + width * step;
        prefetch_rows(rows, next + first * width + done * LEAF, LANES * LEAF);
    } else {
        (0..LANES).for_each(|lane| prefetch_rows(rows, start + (width + lane) * step, LEAF));
    }
    let batches =
        Batches { arrays: rows.addresses(), start, stride: CHUNK_LEAVES * step, step, ahead: 0 };
    // SAFETY: passed on from the caller.
    unsafe { Transposed::<L>::new::<V>(batches, room) };
}

/// Pushes the item `index` of each of `lanes`. The item of lane `l` lies at `position + l * step`.
///
/// # Safety
///
/// Those lie in the rows, and the lanes' rows of `nodes` are set.
#[inline(always)]
unsafe fn push_one<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    (position, step): (usize, usize),
    index: usize,
    lanes: Range<usize>,
    nodes: &mut Nodes<R::State>,
) {
    for lane in lanes {
        // SAFETY: passed on from the caller.
        unsafe {
            let mut state = nodes.get(lane);
            reducer.push(&mut state, rows.get(position + lane * step), index);
            nodes.set(lane, &state);
        }
    }
}

/// Merges the node of each group in `right` into that in `left`.
///
/// # Safety
///
/// Both have `width` rows set.
#[inline(always)]
unsafe fn merge<V: Vector, T: Reducible, R: Reducer<T>>(
    reducer: &R,
    left: &mut Nodes<R::State>,
    right: &Nodes<R::State>,
    width: usize,
) {
    for lane in 0..width.min(MAX_ACROSS) {
        // SAFETY: passed on from the caller.
        unsafe {
            let mut state = left.get(lane);
            reducer.merge(&mut state, &right.get(lane));
            left.set(lane, &state);
        }
    }
}
