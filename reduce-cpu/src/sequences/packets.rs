//! Rows of states, and the loops over them that prefixes and windows share.
//!
//! A *packet* has a state for each vector lane, stored as one array for each scalar. Every node of the tree
//! is whole leaves, and a leaf has as many items as a packet has lanes. So the loops only ever pair a lane
//! with the same lane of another packet.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::{ItemType, RawArray};
use reduce_core::data::Value;
use reduce_core::shape::table::{Rows, Table};

use super::track::Strip;
use crate::groups::Context;
use crate::groups::results::Results;
use crate::simd::batch::{CACHE_LINE, LANES, prefetch};
use crate::simd::columns::{read_row, write_row};
use crate::simd::level::on_level;
use crate::strategy::tree::has_lanes;
use crate::tuning::SCANNED_AHEAD;

const _: () = assert!(LANES == LEAF);

/// The bytes of some packets. As a parameter, a reference to them tells the compiler that they overlap no others.
pub type Bytes = [MaybeUninit<u8>];

/// How the states of `R` lie in packets. Those that take no vector lanes lie as in an array.
pub struct Packet<L, R>(PhantomData<(L, R)>);

impl<L: Table, R: Reducer<L::Row>> Packet<L, R> {
    pub const IS_VECTOR: bool = has_lanes::<L, R>();

    const LAYOUT: Layout = match Layout::from_size_align(LANES * R::State::TYPE.packed_size(), 64) {
        Ok(columns) if Self::IS_VECTOR => columns.pad_to_align(),
        _ => Layout::new::<[R::State; LANES]>(),
    };

    /// # Safety
    ///
    /// That lane of that packet has been set.
    #[inline(always)]
    pub unsafe fn get(packets: &Bytes, packet: usize, lane: usize) -> R::State {
        // SAFETY: passed on from the caller.
        unsafe {
            let first = packets.as_ptr().add(packet * Self::LAYOUT.size());
            if const { Self::IS_VECTOR } {
                read_row::<_, LANES>(first.cast(), lane)
            } else {
                first.cast::<R::State>().add(lane).read()
            }
        }
    }

    /// # Safety
    ///
    /// The bytes are aligned packets of this type, and have that packet. The lane is below `LANES`.
    #[inline(always)]
    pub unsafe fn set(packets: &mut Bytes, packet: usize, lane: usize, state: &R::State) {
        // SAFETY: passed on from the caller.
        unsafe {
            let first = packets.as_mut_ptr().add(packet * Self::LAYOUT.size());
            if const { Self::IS_VECTOR } {
                write_row::<_, LANES>(first.cast(), lane, state);
            } else {
                first.cast::<R::State>().add(lane).write(*state);
            }
        }
    }
}

#[inline(always)]
pub fn bytes_of(packets: RawArray) -> *mut Bytes {
    std::ptr::slice_from_raw_parts_mut(packets.address.cast(), packets.bytes())
}

/// Calls a function of `L` and `R` as `on_level!` does, or as it is if their states take no vector lanes.
macro_rules! in_lanes {
    ($level:expr, $function:ident($($name:ident: $ty:ty),+)) => {
        if const { Packet::<L, R>::IS_VECTOR } {
            on_level!(scalar $level, $function::<L: Table, R: Reducer<L::Row>>($($name: $ty),+));
        } else {
            $function::<L, R>($($name),+);
        }
    };
}
pub(super) use in_lanes;

/// Consecutive rows or results for the lanes of each packet.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The position for the first lane of the first packet.
    pub first: usize,
    /// How far apart the positions of neighbouring packets lie. It wraps.
    pub packet_step: usize,
}

/// The rows that each lane of some packets pushes.
pub struct Pushes {
    /// The first row of each lane.
    pub grid: Grid,
    pub count: usize,
    /// How far apart the rows of one lane lie. It wraps.
    pub step: usize,
    /// The index of the first row, and what each packet and each lane adds to that.
    pub indices: [usize; 3],
    /// Whether the lanes start from the identity, and not from their states.
    pub starts: bool,
}

/// The loops over packets, of one reducer. Each takes the packets of that reducer, and its context.
pub struct PacketLoops {
    pub packet: &'static ItemType,
    /// Pushes to every lane of the packets.
    pub push: unsafe fn(&Context, RawArray, &Pushes),
    /// Sets so many states of the first packets to those of the second merged with those of the third.
    pub merge: unsafe fn(&Context, [RawArray; 3], usize),
    /// Finishes every lane of the packets, given whether the states have rows.
    pub finish: unsafe fn(&Context, RawArray, Grid, bool),
    /// Finishes the states with these numbers, which have rows, to the places with the same numbers.
    pub finish_each: unsafe fn(&Context, RawArray, std::ops::Range<usize>, &Strip),
}

impl PacketLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        Self {
            packet: const { &ItemType { ty: R::State::TYPE, layout: Packet::<L, R>::LAYOUT } },
            push: push_erased::<L, R>,
            merge: merge_erased::<L, R>,
            finish: finish_erased::<L, R>,
            finish_each: finish_each::<L, R>,
        }
    }

    /// Finishes the first `count` states, which have rows, to the places of a strip.
    ///
    /// # Safety
    ///
    /// The loops were made for the context's reducer, and those states are set. No other thread has the places.
    pub unsafe fn finish_along(
        &self,
        context: &Context,
        packets: RawArray,
        count: usize,
        places: &Strip,
    ) {
        let whole = if places.step == 1 { count / LANES } else { 0 };
        // SAFETY: passed on from the caller.
        unsafe {
            if whole > 0 {
                (self.finish)(
                    context,
                    packets.part(0..whole),
                    Grid { first: places.first, packet_step: LANES },
                    true,
                );
            }
            if whole * LANES < count {
                (self.finish_each)(context, packets, whole * LANES..count, places);
            }
        }
    }
}

/// # Safety
///
/// The context is that of `L` and `R`, and the rest is as for [`push`].
unsafe fn push_erased<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    packets: RawArray,
    pushes: &Pushes,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, rows) = (context.walker.reducer.typed::<R>(), context.rows.typed::<L>());
        let (count, packets) = (packets.len, &mut *bytes_of(packets));
        in_lanes!(context.walker.level, push(reducer: &R, rows: &Rows<L>, pushes: &Pushes, packets: &mut Bytes, count: usize));
    }
}

/// # Safety
///
/// There are `count` packets, which are set unless the pushes start them. The pushes lie in the rows.
#[inline(always)]
unsafe fn push<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    pushes: &Pushes,
    packets: &mut Bytes,
    count: usize,
) {
    let &Pushes { grid, step, indices: [index, packet_indices, lane_indices], .. } = pushes;
    // SAFETY: passed on from the caller.
    unsafe {
        for packet in 0..count {
            if pushes.starts {
                (0..LANES).for_each(|lane| {
                    Packet::<L, R>::set(packets, packet, lane, &reducer.identity())
                });
            }
            let mut position = grid.first.wrapping_add(packet.wrapping_mul(grid.packet_step));
            for turn in 0..pushes.count {
                let index = index + packet * packet_indices + turn;
                for lane in 0..LANES {
                    let mut state = Packet::<L, R>::get(packets, packet, lane);
                    reducer.push(
                        &mut state,
                        rows.get(position + lane),
                        index + lane * lane_indices,
                    );
                    Packet::<L, R>::set(packets, packet, lane, &state);
                }
                position = position.wrapping_add(step);
            }
        }
    }
}

/// # Safety
///
/// The context's reducer is an `R`. The first packets overlap no others, and the rest is as for [`merge`].
unsafe fn merge_erased<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    all: [RawArray; 3],
    count: usize,
) {
    assert!(all.iter().all(|packets| count <= packets.len * LANES));
    // SAFETY: passed on from the caller.
    unsafe {
        let reducer = context.walker.reducer.typed::<R>();
        let (to, left, right) = (&mut *bytes_of(all[0]), &*bytes_of(all[1]), &*bytes_of(all[2]));
        in_lanes!(context.walker.level, merge(reducer: &R, to: &mut Bytes, left: &Bytes, right: &Bytes, count: usize));
    }
}

/// # Safety
///
/// All three have `count` states, and those of `left` and `right` are set.
#[inline(always)]
unsafe fn merge<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    to: &mut Bytes,
    left: &Bytes,
    right: &Bytes,
    count: usize,
) {
    for_each_lane(
        count,
        // SAFETY: passed on from the caller.
        #[inline(always)]
        |packet, lane| unsafe {
            let mut state = Packet::<L, R>::get(left, packet, lane);
            reducer.merge(&mut state, &Packet::<L, R>::get(right, packet, lane));
            Packet::<L, R>::set(to, packet, lane, &state);
        },
    );
}

/// Calls `each` with the packet and the lane of `count` states. A whole packet's loop has a constant length.
#[inline(always)]
fn for_each_lane(count: usize, mut each: impl FnMut(usize, usize)) {
    for packet in 0..count / LANES {
        for lane in 0..LANES {
            each(packet, lane);
        }
    }
    for lane in 0..count % LANES {
        each(count / LANES, lane);
    }
}

/// # Safety
///
/// The context's reducer is an `R`, and the rest is as for [`finish`].
unsafe fn finish_erased<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    packets: RawArray,
    grid: Grid,
    has_rows: bool,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, results) = (context.walker.reducer.typed::<R>(), context.results);
        let (count, packets) = (packets.len, &*bytes_of(packets));
        in_lanes!(context.walker.level, finish(reducer: &R, results: &Results, grid: Grid, packets: &Bytes, count: usize, has_rows: bool));
    }
}

/// # Safety
///
/// There are `count` packets, which are set. The results are those of `R`, and no other thread has these.
#[inline(always)]
unsafe fn finish<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    results: &Results,
    grid: Grid,
    packets: &Bytes,
    count: usize,
    has_rows: bool,
) {
    for packet in 0..count {
        let place = grid.first.wrapping_add(packet.wrapping_mul(grid.packet_step));
        let outputs = results.first_of(place.saturating_add(LANES));
        if grid.packet_step == LANES {
            let later =
                results.first_of::<R::Output>(0).wrapping_add(place + SCANNED_AHEAD).cast::<u8>();
            (0..LANES * size_of::<R::Output>())
                .step_by(CACHE_LINE)
                .for_each(|offset| prefetch(later.wrapping_add(offset)));
        }
        for lane in 0..LANES {
            // SAFETY: the place is in bounds, and the rest is passed on from the caller.
            unsafe {
                results.finish_at(
                    reducer,
                    outputs,
                    place + lane,
                    &Packet::<L, R>::get(packets, packet, lane),
                    has_rows,
                )
            };
        }
    }
}

/// # Safety
///
/// The context's reducer is an `R`, and those states are set. No other thread has the places.
unsafe fn finish_each<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    packets: RawArray,
    numbers: std::ops::Range<usize>,
    places: &Strip,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, packets) = (context.walker.reducer.typed::<R>(), &*bytes_of(packets));
        for number in numbers {
            let state = Packet::<L, R>::get(packets, number / LANES, number % LANES);
            context.results.finish(reducer, places.at(number), &state, true);
        }
    }
}
