//! Pushes a leaf of many groups at a time, if each array has a placement of its own.
//!
//! Each array's batch is transposed by itself, and only when it changes. So of all pairs, one side is transposed once for
//! all leaves, and the other once for all groups that are taken together.

use std::ops::Range;

use arrayvec::ArrayVec;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{RawArray, copy_each};
use reduce_core::shape::table::{Cells, MAX_ARRAYS, Table, Visitor};
use reduce_core::shape::{Axes, Dimension};
use reduce_core::{Reducer, Reducible};

use super::Context;
use super::across::{Leaves, Line, Nodes};
use crate::Level;
use crate::simd::batch::{BATCH, Batches, CACHE_LINE, CHUNK_LEAVES, LANES, prefetch};
use crate::simd::columns::Columns;
use crate::simd::lanes::for_each_position;
use crate::simd::level::on_level;
use crate::simd::transpose::{Turned, Vector};
use crate::tuning::COLUMNS_AHEAD;

/// Transposes the leaves that lie so many items apart from an address on.
type TurnFn = unsafe fn(Level, *const u8, usize, *mut Line);

/// The loops for going across the groups of a mixed view, of one reducer.
pub struct MixedLoops {
    turns: fn() -> ArrayVec<TurnFn, MAX_ARRAYS>,
    push_batch: unsafe fn(&Context, &Leaves, &[*const u8; MAX_ARRAYS], usize, *mut Line),
    push_rest: unsafe fn(&Context, &Leaves, &[Lane], Range<usize>, *mut Line),
}

impl MixedLoops {
    /// The loops for `R`, which takes vector lanes.
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        Self { turns: turns::<L>, push_batch: push_on_level::<L, R>, push_rest: push_rest::<L, R> }
    }
}

/// Where one array has the leaf of the first group.
struct Lane {
    items: [*const u8; LEAF],
    /// The bytes from there to the leaf of the next group.
    step: isize,
}

/// One array's transposed batches.
struct Turner {
    turn: TurnFn,
    lines: Vec<Line>,
    /// For each batch in the lines, the address of the item that it starts with, if that settles all the others.
    firsts: Vec<Option<*const u8>>,
}

/// Pushes the leaves of one task.
pub struct Mixed<'a> {
    context: &'a Context<'a>,
    loops: &'a MixedLoops,
    arrays: &'a [RawArray<'a>],
    axes: &'a Axes,
    turners: Vec<Turner>,
    /// Room for a batch whose leaves have to be brought together first.
    gathered: Vec<Line>,
}

impl<'a> Mixed<'a> {
    /// # Safety
    ///
    /// The loops were made for the context's reducer. The arrays are those of its table, with the placements of the axes.
    pub unsafe fn new(
        context: &'a Context<'a>,
        loops: &'a MixedLoops,
        arrays: &'a [RawArray<'a>],
        axes: &'a Axes,
    ) -> Self {
        let turners = (loops.turns)().into_iter().map(|turn| Turner {
            turn,
            lines: Vec::new(),
            firsts: Vec::new(),
        });
        Self { context, loops, arrays, axes, turners: turners.collect(), gathered: Vec::new() }
    }

    /// Sets a row of `nodes` for each of the leaves.
    ///
    /// # Safety
    ///
    /// The leaves are those of some groups of the axes, and `nodes` has room for the [`Nodes`] of the reducer's state.
    pub unsafe fn push(&mut self, leaves: &Leaves, nodes: *mut Line) {
        let (&mut Self { context, loops, arrays, axes, .. }, width) =
            (&mut *self, leaves.groups.len);
        let is_strip = axes.items().is_strip(&leaves.indices);
        let lanes = ArrayVec::<_, MAX_ARRAYS>::from_iter(arrays.iter().zip(axes.placements()).map(
            |(array, own)| {
                let (first, along) = (
                    own.view.position(leaves.positions[0]),
                    Dimension { len: LEAF, stride: own.item_step },
                );
                let position = |n| {
                    if is_strip {
                        along.advance(first, n)
                    } else {
                        own.view.position(leaves.positions[n])
                    }
                };
                let at = |n| {
                    array
                        .address
                        .cast_const()
                        .wrapping_add(position(n).wrapping_mul(array.item.size()))
                };
                Lane {
                    items: std::array::from_fn(at),
                    step: own.group_step.wrapping_mul(array.item.size().cast_signed()),
                }
            },
        ));
        let batches = if leaves.indices.len() == LEAF { width / LANES } else { 0 };
        let mut turned = [std::ptr::null(); MAX_ARRAYS];
        // SAFETY: passed on from the caller. Each lane leads to the items of its array.
        unsafe {
            for batch in 0..batches {
                for (array, lane) in lanes.iter().enumerate() {
                    turned[array] = self.turn(array, lane, [batch, batches], is_strip);
                }
                (loops.push_batch)(context, leaves, &turned, batch * LANES, nodes);
            }
            if batches * LANES < width {
                (loops.push_rest)(context, leaves, &lanes, batches * LANES..width, nodes);
            }
        }
    }

    /// Returns one array's transposed `batch`, out of so many. If the leaf `is_strip`, its items lie equally far apart.
    ///
    /// # Safety
    ///
    /// The lane is the array's, for whole leaves in so many batches of groups.
    unsafe fn turn(
        &mut self,
        array: usize,
        lane: &Lane,
        [batch, batches]: [usize; 2],
        is_strip: bool,
    ) -> *const u8 {
        let (own, item, turner) =
            (&self.axes.placements()[array], self.arrays[array].item, &mut self.turners[array]);
        let (size, level) = (item.size(), self.context.walker.level);
        let lines = BATCH * size / size_of::<Line>();
        let at = |group: usize, n: usize| {
            lane.items[n]
                .wrapping_offset(((batch * LANES + group).cast_signed()).wrapping_mul(lane.step))
        };

        // An array that is the same for all leaves keeps each of its batches.
        let (slot, slots) =
            if own.item_step == 0 && own.group_step != 0 { (batch, batches) } else { (0, 1) };
        if turner.firsts.len() < slots {
            (turner.lines, turner.firsts) = (Vec::with_capacity(slots * lines), vec![None; slots]);
        }
        let (room, first) =
            (turner.lines.as_mut_ptr().wrapping_add(slot * lines), is_strip.then(|| at(0, 0)));
        if std::mem::replace(&mut turner.firsts[slot], first) == first && is_strip {
            return room.cast();
        }
        // SAFETY: passed on from the caller. The room and the gathered batch each have an item for each place of each leaf.
        unsafe {
            if is_strip && own.item_step == 1 && own.group_step >= 0 {
                if own.varies() {
                    // The same leaves of the groups that are taken next.
                    for offset in (0..LEAF * size).step_by(CACHE_LINE) {
                        (0..LANES).for_each(|group| {
                            prefetch(at(batches * LANES + group, 0).wrapping_add(offset))
                        });
                    }
                }
                (turner.turn)(level, at(0, 0), own.group_step.cast_unsigned(), room);
            } else if own.group_step == 1 && size == item.layout.align() && matches!(size, 4 | 8) {
                // Items of one word lie side by side already.
                for offset in (0..LANES * size).step_by(CACHE_LINE) {
                    (0..LEAF).for_each(|n| prefetch(at(COLUMNS_AHEAD, n).wrapping_add(offset)));
                }
                copy_each(LEAF, LANES * size, |n| {
                    (at(0, n), room.cast::<u8>().add(n * LANES * size))
                });
            } else {
                self.gathered.reserve(lines);
                let gathered = self.gathered.as_mut_ptr().cast::<u8>();
                copy_each(BATCH, size, |n| (at(n / LEAF, n % LEAF), gathered.add(n * size)));
                (turner.turn)(level, gathered, LEAF, room);
            }
        }
        room.cast()
    }
}

/// The [`TurnFn`] of each array.
fn turns<L: Table>() -> ArrayVec<TurnFn, MAX_ARRAYS> {
    struct Turns(ArrayVec<TurnFn, MAX_ARRAYS>);

    impl Visitor for Turns {
        fn next<T: Reducible>(&mut self) {
            self.0.push(|level, first, step, room| {
                // SAFETY: the caller of a `TurnFn` vouches for the leaves and the room.
                on_level!(unsafe level, turn::<T: Reducible>(first: *const u8, step: usize, room: *mut Line))
            });
        }
    }

    let mut turns = Turns(ArrayVec::new());
    L::visit(&mut turns);
    turns.0
}

/// # Safety
///
/// The chip has the instruction set of `V`. A leaf of `T`s lies at each step, and the room is for a batch.
#[inline(always)]
unsafe fn turn<V: Vector, T: Reducible>(first: *const u8, step: usize, room: *mut Line) {
    let mut batches =
        Batches { arrays: &[first], start: 0, stride: CHUNK_LEAVES * step, step, ahead: 0 };
    // SAFETY: passed on from the caller.
    unsafe { Turned::<T>::turn::<V>(&batches.next(), &mut *room.cast()) }
}

/// # Safety
///
/// The context is that of `L` and `R`, and the rest is as for [`push_batch`].
unsafe fn push_on_level<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    leaves: &Leaves,
    turned: &[*const u8; MAX_ARRAYS],
    done: usize,
    nodes: *mut Line,
) {
    // SAFETY: passed on from the caller.
    let (reducer, nodes) = unsafe { (context.walker.reducer.typed::<R>(), &mut *nodes.cast()) };
    // SAFETY: passed on from the caller.
    on_level!(scalar context.walker.level, push_batch::<L: Table, R: Reducer<L::Row>>(
        reducer: &R, leaves: &Leaves, turned: &[*const u8; MAX_ARRAYS], done: usize, nodes: &mut Nodes<R::State>
    ));
}

/// Sets the rows of `nodes` for a batch of the leaves, from the lane `done` on.
///
/// # Safety
///
/// Each array's batch is `turned`, and the nodes have those rows.
#[inline(always)]
unsafe fn push_batch<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    leaves: &Leaves,
    turned: &[*const u8; MAX_ARRAYS],
    done: usize,
    nodes: &mut Nodes<R::State>,
) {
    struct Reader<'a> {
        batches: std::slice::Iter<'a, *const u8>,
        place: [usize; 2],
        position: usize,
    }

    impl Cells for Reader<'_> {
        #[inline(always)]
        fn next<T: Reducible>(&mut self) -> T {
            // SAFETY: the table asks for its arrays in their order, and the place lies in a batch.
            unsafe {
                (*self.batches.next().unwrap_unchecked().cast::<Turned<T>>())
                    .item(self.place[0], self.place[1])
            }
        }

        #[inline(always)]
        fn position(&self) -> usize {
            self.position
        }
    }

    let (first, mut states) =
        (leaves.indices.start & !(LEAF - 1), Columns::<R::State, LANES>::EMPTY);
    for lane in 0..LANES {
        let mut state = reducer.identity();
        for_each_position!(POSITION => {
            let position = leaves.groups.advance(leaves.positions[POSITION], done + lane);
            let row = L::row(&mut Reader { batches: turned.iter(), place: [POSITION, lane], position });
            reducer.push(&mut state, row, first | POSITION);
        });
        // SAFETY: each lane has a row.
        unsafe { states.set(lane, &state) };
    }
    // SAFETY: passed on from the caller.
    unsafe { nodes.set_all(done, &states) };
}

/// Sets the rows of `nodes` for some `groups` of the leaves, straight from the arrays.
///
/// # Safety
///
/// The context is that of `L` and `R`. Each array has its lane, and the nodes have those rows.
unsafe fn push_rest<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    leaves: &Leaves,
    lanes: &[Lane],
    groups: Range<usize>,
    nodes: *mut Line,
) {
    struct Reader<'a> {
        lanes: std::slice::Iter<'a, Lane>,
        place: [usize; 2],
        position: usize,
    }

    impl Cells for Reader<'_> {
        #[inline(always)]
        fn next<T: Reducible>(&mut self) -> T {
            // SAFETY: the table asks for its arrays in their order, and the place is that of a row.
            unsafe {
                let (lane, [n, group]) = (self.lanes.next().unwrap_unchecked(), self.place);
                lane.items[n]
                    .wrapping_offset(group.cast_signed() * lane.step)
                    .cast::<T>()
                    .read_unaligned()
            }
        }

        #[inline(always)]
        fn position(&self) -> usize {
            self.position
        }
    }

    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, nodes) =
            (context.walker.reducer.typed::<R>(), &mut *nodes.cast::<Nodes<R::State>>());
        for group in groups {
            let mut state = reducer.identity();
            for (n, index) in (0..LEAF).zip(leaves.indices.clone()) {
                let position = leaves.groups.advance(leaves.positions[n], group);
                reducer.push(
                    &mut state,
                    L::row(&mut Reader { lanes: lanes.iter(), place: [n, group], position }),
                    index,
                );
            }
            nodes.set(group, &state);
        }
    }
}
