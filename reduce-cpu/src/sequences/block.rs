//! The inner loops of prefixes, which are compiled for each reducer.
//!
//! A block of leaves has a packet for each. [`fill`] gives each row the state of its leaf so far. [`spread`]
//! then merges the nodes before each leaf into its packet, from the smallest to the largest.

use reduce_core::Reducer;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::RawArray;
use reduce_core::shape::table::{Rows, Table};

use super::packets::{Bytes, Packet, PacketLoops, bytes_of, in_lanes};
use super::track::{Items, Strip};
use crate::groups::Context;
use crate::simd::batch::prefetch_rows;
use crate::simd::level::on_level;
use crate::tuning::SCANNED_AHEAD;

/// The results of rows that are pushed to one state.
pub enum Outputs<'a> {
    None,
    /// A result after each row.
    Inclusive(Strip<'a>),
    /// A result before each of `len` rows. Only the first may have no rows before it.
    Exclusive {
        places: Strip<'a>,
        len: usize,
        has_rows: bool,
    },
}

/// The loops for prefixes, of one reducer.
pub struct PrefixLoops {
    pub(super) packets: PacketLoops,
    /// Pushes rows to one state, which is right within a leaf, or if the reducer regroups.
    pub(super) run: unsafe fn(&Context, *mut u8, &Items, &Outputs),
    /// The loops for blocks, unless the reducer regroups.
    pub(super) blocks: Option<BlockLoops>,
}

pub(super) struct BlockLoops {
    pub fill: unsafe fn(&Context, RawArray, &Items, Option<*const u8>),
    pub spread: unsafe fn(&Context, RawArray, usize, &[*const u8], *mut u8),
}

impl PrefixLoops {
    pub const fn of<L: Table, R: Reducer<L::Row>>() -> Self {
        let blocks = match R::__DESCRIPTOR.regroups {
            true => None,
            false => Some(BlockLoops { fill: fill_erased::<L, R>, spread: spread_erased::<L, R> }),
        };
        Self { packets: PacketLoops::of::<L, R>(), run: run_erased::<L, R>, blocks }
    }
}

/// # Safety
///
/// The context is that of `L` and `R`, and the state is set. The items lie in its rows, and no other thread
/// has the places of the outputs.
unsafe fn run_erased<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    state: *mut u8,
    items: &Items,
    outputs: &Outputs,
) {
    /// As parameters, the references tell the compiler that the state can stay in registers.
    #[inline(always)]
    unsafe fn run<L: Table, R: Reducer<L::Row>>(
        (context, reducer): (&Context, &R),
        rows: &Rows<L>,
        state: &mut R::State,
        items: &Items,
        outputs: &Outputs,
    ) {
        let len = if let Outputs::Exclusive { len, .. } = *outputs { len } else { items.len };
        for number in 0..len {
            // SAFETY: passed on from the caller. A row is read before its result may replace it.
            unsafe {
                let (row, index) = items.get(rows, number);
                if let Outputs::Exclusive { places, has_rows, .. } = outputs {
                    context.results.finish(
                        reducer,
                        places.at(number),
                        state,
                        *has_rows || number > 0,
                    );
                }
                if number < items.len {
                    reducer.push(state, row, index);
                }
                if let Outputs::Inclusive(places) = outputs {
                    context.results.finish(reducer, places.at(number), state, true);
                }
            }
        }
    }
    // SAFETY: passed on from the caller.
    unsafe {
        run::<L, R>(
            (context, context.walker.reducer.typed()),
            context.rows.typed(),
            &mut *state.cast(),
            items,
            outputs,
        )
    }
}

/// # Safety
///
/// The context is that of `L` and `R`, and the rest is as for [`fill`].
unsafe fn fill_erased<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    packets: RawArray,
    items: &Items,
    open: Option<*const u8>,
) {
    assert!(items.len <= packets.len * LEAF);
    // SAFETY: passed on from the caller.
    unsafe {
        let open = open.map(|state| &*state.cast());
        fill::<L, R>(
            context.walker.reducer.typed(),
            context.rows.typed(),
            &mut *bytes_of(packets),
            items,
            open,
        );
    }
}

/// Gives each row the state of its leaf up to it. The first leaf goes on from `open`, if that is given.
///
/// The last state fills the rest of its packet, where a vector then merges nothing that no row needs.
///
/// # Safety
///
/// The items lie in the rows, and there is a packet for each of their leaves.
#[inline(always)]
unsafe fn fill<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    packets: &mut Bytes,
    items: &Items,
    open: Option<&R::State>,
) {
    let mut done = 0;
    // SAFETY: passed on from the caller.
    unsafe {
        if let (true, None, Some(index), None) =
            (Packet::<L, R>::IS_VECTOR, items.positions.list, items.first_index, open)
        {
            let Strip { first: mut position, step, .. } = items.positions;
            done = items.len / LEAF;
            for leaf in 0..done {
                if step == 1 {
                    prefetch_rows(rows, position + SCANNED_AHEAD, LEAF);
                }
                let mut state = reducer.identity();
                for lane in 0..LEAF {
                    reducer.push(&mut state, rows.get(position), index + leaf * LEAF + lane);
                    Packet::<L, R>::set(packets, leaf, lane, &state);
                    position = position.wrapping_add(step);
                }
            }
        }
        for leaf in done..items.len.div_ceil(LEAF) {
            let (mut state, len) =
                (open.map_or_else(|| reducer.identity(), |open| *open), items.len - leaf * LEAF);
            for lane in 0..lanes_of::<L, R>(len) {
                if lane < len {
                    let (row, index) = items.get(rows, leaf * LEAF + lane);
                    reducer.push(&mut state, row, index);
                }
                Packet::<L, R>::set(packets, leaf, lane, &state);
            }
        }
    }
}

/// The lanes that are set in a packet, if so many rows are left from its first on.
#[inline(always)]
fn lanes_of<L: Table, R: Reducer<L::Row>>(rows: usize) -> usize {
    if const { Packet::<L, R>::IS_VECTOR } { LEAF } else { rows.min(LEAF) }
}

/// # Safety
///
/// The context's reducer is an `R`, and the rest is as for [`spread`].
unsafe fn spread_erased<L: Table, R: Reducer<L::Row>>(
    context: &Context,
    packets: RawArray,
    len: usize,
    nodes: &[*const u8],
    last: *mut u8,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        let (reducer, packets) = (context.walker.reducer.typed::<R>(), &mut *bytes_of(packets));
        in_lanes!(context.walker.level, spread(reducer: &R, packets: &mut Bytes, len: usize, nodes: &[*const u8], last: *mut u8));
    }
}

/// Turns the states of `len` rows from those of their leaves into those of their prefixes.
///
/// `nodes` cover the rows before the block, from the last to the first. `last` gets the state of the block alone.
///
/// # Safety
///
/// [`fill`] has set the packets for at least one row. Each node is a state, and `last` has room for one.
#[inline(always)]
unsafe fn spread<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    packets: &mut Bytes,
    len: usize,
    nodes: &[*const u8],
    last: *mut u8,
) {
    #[inline(always)]
    unsafe fn merge_before<L: Table, R: Reducer<L::Row>>(
        reducer: &R,
        node: R::State,
        packets: &mut Bytes,
        leaf: usize,
        len: usize,
    ) {
        for lane in 0..lanes_of::<L, R>(len - leaf * LEAF) {
            let mut state = node;
            // SAFETY: passed on from the caller.
            unsafe {
                reducer.merge(&mut state, &Packet::<L, R>::get(packets, leaf, lane));
                Packet::<L, R>::set(packets, leaf, lane, &state);
            }
        }
    }

    let (leaves, mut size) = (len.div_ceil(LEAF), 1);
    // SAFETY: passed on from the caller. A leaf that another follows is whole.
    unsafe {
        // The last state of a left child is that child, and goes before each state of its sibling.
        while size < leaves {
            for leaf in (0..leaves / 2 + size)
                .map(|n| n + (n & !(size - 1)) + size)
                .take_while(|&leaf| leaf < leaves)
            {
                let left = Packet::<L, R>::get(packets, (leaf & !(size - 1)) - 1, LEAF - 1);
                merge_before::<L, R>(reducer, left, packets, leaf, len);
            }
            size *= 2;
        }
        last.cast::<R::State>().write(Packet::<L, R>::get(packets, leaves - 1, (len - 1) % LEAF));
        for leaf in 0..leaves {
            for node in nodes {
                merge_before::<L, R>(reducer, *node.cast(), packets, leaf, len);
            }
        }
    }
}
