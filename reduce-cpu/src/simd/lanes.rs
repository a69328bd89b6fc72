//! Reduces a tile with one leaf in each vector lane.
//!
//! The loops here are plain Rust over the user's scalar `push` and `merge`. They are shaped for
//! the compiler's loop vectoriser: no turn depends on another, and each field of each turn lies
//! next to that of the turn before.

use std::mem::MaybeUninit;

use reduce_core::algebra::order::LEAF;
use reduce_core::backend::HostReducer;
use reduce_core::shape::table::{RawRows, Rows, Table};
use reduce_core::{Reducer, Reducible};

use crate::Level;
use crate::simd::batch::{Batches, CHUNK, CHUNK_LEAVES, LANES, Prefetch, STREAMS};
use crate::simd::columns::Columns;
use crate::simd::level::on_level;
use crate::simd::transpose::{Transposed, Vector};
use crate::tuning::{MAX_LANE_ITEM_BYTES, MAX_LANE_STATE_BYTES, TILE_LEAVES};

/// The most items that a tile of an ordered reducer has in each stream.
pub const LONGEST: usize = TILE_LEAVES / STREAMS * LEAF;

/// Whether such items and states take vector lanes.
pub const fn fit<T, S: Reducible>() -> bool {
    super::IS_AVAILABLE
        && size_of::<T>() <= MAX_LANE_ITEM_BYTES
        && size_of::<S>() <= MAX_LANE_STATE_BYTES
        && align_of::<S>() <= align_of::<StreamStates>()
        && Columns::<S, TILE_LEAVES>::FITS
}

/// A node of the tree in each stream. All have the same power of two of items, at least `CHUNK`.
#[derive(Clone, Copy)]
pub struct Tile {
    /// Stream `s` is `len` rows from `start + s * stride` on.
    pub start: usize,
    pub stride: usize,
    pub len: usize,
    /// How many bytes past the end of each chunk memory is asked for.
    pub ahead: usize,
}

impl Tile {
    #[inline(always)]
    fn assert_within(&self, rows: usize) {
        assert!(self.len.is_power_of_two() && self.len >= CHUNK);
        assert!(self.start + (STREAMS - 1) * self.stride + self.len <= rows);
    }
}

/// Room for an array with a state for each stream, of any type that [fits](fit).
#[repr(align(64))]
pub struct StreamStates(MaybeUninit<[u8; STREAMS * MAX_LANE_STATE_BYTES]>);

impl StreamStates {
    pub const EMPTY: Self = Self(MaybeUninit::uninit());

    /// Where each state lies, given their size.
    #[inline(always)]
    pub fn addresses(&mut self, size: usize) -> [*mut u8; STREAMS] {
        let start = self.0.as_mut_ptr().cast::<u8>();
        std::array::from_fn(|stream| start.wrapping_add(stream * size))
    }
}

/// Sets the state of each stream of a tile.
///
/// The reducer and the rows have the types that the function was made for. For a reducer that says
/// `ANY_ORDER`, the items are shared among the states in some other way.
pub type TileFn = unsafe fn(Level, HostReducer, &RawRows, &Tile, &mut StreamStates);

/// The [`TileFn`] for `R`, whose rows and state have to [`fit`].
///
/// # Safety
///
/// As that type describes.
pub unsafe fn tile<L: Table, R: Reducer<L::Row>>(
    level: Level,
    reducer: HostReducer,
    rows: &RawRows,
    tile: &Tile,
    states: &mut StreamStates,
) {
    // SAFETY: passed on from the caller. The states fit their room.
    let (reducer, rows, states) = unsafe {
        (
            reducer.typed::<R>(),
            rows.typed::<L>(),
            &mut *states.0.as_mut_ptr().cast::<Roots<R::State>>(),
        )
    };
    if const { R::__DESCRIPTOR.adds && R::ANY_ORDER && L::BYTES == 1 } {
        on_level!(level, add_bytes::<L: Table, R: Reducer<L::Row>>(
            reducer: &R, rows: &Rows<L>, tile: &Tile, states: &mut Roots<R::State>
        ));
    } else if const { R::ANY_ORDER } {
        let mut room = Columns::EMPTY;
        let totals = &mut room;
        // SAFETY: `accumulate` needs only the instruction set.
        on_level!(unsafe level, accumulate::<L: Table, R: Reducer<L::Row>>(
            reducer: &R, rows: &Rows<L>, tile: &Tile, totals: &mut Columns<R::State, LANES>
        ));
        // SAFETY: each lane has a total, and there is room for each root.
        unsafe {
            for stream in 0..STREAMS {
                let mut root = totals.get(stream);
                for other in 1..LANES / STREAMS {
                    reducer.merge(&mut root, &totals.get(stream + other * STREAMS));
                }
                states.as_mut_ptr().cast::<R::State>().add(stream).write(root);
            }
        }
    } else {
        let mut room = Columns::EMPTY;
        let nodes = &mut room;
        // SAFETY: `fill_leaves` needs only the instruction set.
        on_level!(unsafe level, fill_leaves::<L: Table, R: Reducer<L::Row>>(
            reducer: &R, rows: &Rows<L>, tile: &Tile, nodes: &mut Nodes<R::State>
        ));
        // SAFETY: every leaf is set.
        unsafe { merge_tile(level, reducer, nodes, STREAMS * tile.len / LEAF, states) };
    }
}

/// The nodes of one level of a tile.
type Nodes<S> = Columns<S, TILE_LEAVES>;

/// Room for the state of each stream.
type Roots<S> = MaybeUninit<[S; STREAMS]>;

/// A vector holds only eight sums of bytes, but chips can add up all the bytes of one. The compiler does
/// that for a plain sum of one chunk, and makes slow code of most other reducers in this form.
#[inline(always)]
fn add_bytes<L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    tile: &Tile,
    roots: &mut Roots<R::State>,
) {
    let Tile { start, stride, len, ahead } = *tile;
    tile.assert_within(rows.count());
    let mut states = [reducer.identity(); STREAMS];
    for start in (start..start + len).step_by(CHUNK) {
        let batches = Batches { arrays: rows.addresses(), start, stride, step: LEAF, ahead };
        L::visit(&mut Prefetch(batches));
        for (stream, state) in states.iter_mut().enumerate() {
            let (first, mut chunk) = (start + stream * stride, reducer.identity());
            for number in (0..CHUNK).map(|offset| first + offset) {
                // SAFETY: the row lies in the tile, which lies in the rows.
                reducer.push(&mut chunk, unsafe { rows.get(number) }, rows.index(number));
            }
            reducer.merge(state, &chunk);
        }
    }
    roots.write(states);
}

/// Repeats `$body` for each position in a leaf. The vectoriser takes only innermost loops.
macro_rules! for_each_position {
    ($position:ident => $body:expr) => {
        for_each_position!($position => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($position:ident => $body:expr; $($value:literal)+) => {$({
        const $position: usize = $value;
        $body
    })+};
}

pub(crate) use for_each_position;

/// Sets `states` to those of each lane's leaf, for the batch from the row `start` on.
///
/// # Safety
///
/// The chip has the instruction set of `V`, and the batch lies in the rows.
#[inline(always)]
unsafe fn reduce_batch<V: Vector, L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    &Tile { stride, ahead, .. }: &Tile,
    start: usize,
    states: &mut Columns<R::State, LANES>,
) {
    let batches = Batches { arrays: rows.addresses(), start, stride, step: LEAF, ahead };
    if const { R::ANY_ORDER && L::HOLDS_SCALARS } {
        // Any 16 items will do for a leaf, so each lane takes those that lie in it anyway.
        const { assert!(LANES == LEAF) };
        L::visit(&mut Prefetch(batches));
        for lane in 0..LANES {
            let mut state = reducer.identity();
            for_each_position!(POSITION => {
                let first = start + POSITION % STREAMS * stride + POSITION / STREAMS * LANES;
                // The mask shows the compiler that the lanes lie side by side in one leaf.
                let index = rows.index(first) & !(LEAF - 1) | lane;
                // SAFETY: the row lies in the batch.
                reducer.push(&mut state, unsafe { rows.get(first + lane) }, index);
            });
            // SAFETY: each lane has a row.
            unsafe { states.set(lane, &state) };
        }
    } else {
        let mut room = MaybeUninit::uninit();
        // SAFETY: passed on from the caller.
        let leaves = unsafe { Transposed::<L>::new::<V>(batches, &mut room) };
        // Items widen in fewer steps from memory than from the registers that they were in.
        if const { align_of::<R::State>() > align_of::<L::Row>() && align_of::<R::State>() >= 8 } {
            std::hint::black_box(leaves);
        }
        for lane in 0..LANES {
            let first = start + lane / CHUNK_LEAVES * stride + lane % CHUNK_LEAVES * LEAF;
            // A leaf is aligned, and this shows the compiler that the high bits of its indices stay.
            let (index, position) = (rows.index(first) & !(LEAF - 1), rows.position(first));
            let mut state = reducer.identity();
            for_each_position!(POSITION => {
                // SAFETY: the position and the lane are those of a batch.
                reducer.push(&mut state, unsafe { leaves.row(POSITION, lane, position) }, index | POSITION);
            });
            // SAFETY: each lane has a row.
            unsafe { states.set(lane, &state) };
        }
    }
}

/// Reduces a tile for a reducer that says `ANY_ORDER`. Each lane keeps one state for all its leaves.
///
/// # Safety
///
/// The chip has the instruction set of `V`.
#[inline(always)]
unsafe fn accumulate<V: Vector, L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    tile: &Tile,
    totals: &mut Columns<R::State, LANES>,
) {
    tile.assert_within(rows.count());
    // SAFETY: the caller vouches for `V`, and the tile lies in the rows. Each lane's row is set first.
    unsafe {
        for lane in 0..LANES {
            totals.set(lane, &reducer.identity());
        }
        for chunk in 0..tile.len / CHUNK {
            let mut states = Columns::EMPTY;
            reduce_batch::<V, L, R>(reducer, rows, tile, tile.start + chunk * CHUNK, &mut states);
            // In a loop of its own, a merge that does not vectorise leaves the pushes in their lanes.
            for lane in 0..LANES {
                let mut total = totals.get(lane);
                reducer.merge(&mut total, &states.get(lane));
                totals.set(lane, &total);
            }
        }
    }
}

/// Sets a node for each leaf of a tile.
///
/// The batches lie in the order of their numbers' reversed bits. Once the leaves of each chunk are merged,
/// each level's left nodes are therefore its first half, and its right ones the second.
///
/// # Safety
///
/// The chip has the instruction set of `V`.
#[inline(always)]
unsafe fn fill_leaves<V: Vector, L: Table, R: Reducer<L::Row>>(
    reducer: &R,
    rows: &Rows<L>,
    tile: &Tile,
    nodes: &mut Nodes<R::State>,
) {
    tile.assert_within(rows.count());
    assert!(tile.len <= LONGEST);
    for chunk in 0..tile.len / CHUNK {
        let first_row = chunk.reverse_bits().rotate_left((tile.len / CHUNK).ilog2()) * LANES;
        let mut states = Columns::<R::State, LANES>::EMPTY;
        // SAFETY: the caller vouches for `V`, and the tile lies in the rows. Every lane's row is set, and the
        // tile has at most `TILE_LEAVES` leaves.
        unsafe {
            reduce_batch::<V, L, R>(reducer, rows, tile, tile.start + chunk * CHUNK, &mut states);
            nodes.set_all(first_row, &states);
        }
    }
}

/// Merges the first `count` nodes down to the root of each stream.
///
/// # Safety
///
/// Those nodes are set, and lie as [`fill_leaves`] arranges them.
#[inline(always)]
unsafe fn merge_tile<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: &R,
    nodes: &mut Nodes<R::State>,
    mut count: usize,
    roots: &mut Roots<R::State>,
) {
    let mut other = Columns::EMPTY;
    let (mut nodes, mut parents, chunks) = (nodes, &mut other, count / CHUNK_LEAVES);
    while count > STREAMS {
        let are_adjacent = count > chunks;
        count /= 2;
        // SAFETY: each level sets as many rows as the next one reads.
        on_level!(unsafe level, merge_level::<T: Reducible, R: Reducer<T>>(
            reducer: &R, nodes: &Nodes<R::State>, parents: &mut Nodes<R::State>, count: usize, are_adjacent: bool
        ));
        (nodes, parents) = (parents, nodes);
    }
    for stream in 0..STREAMS {
        // SAFETY: the last level has set this row, and there is room for each root.
        unsafe { roots.as_mut_ptr().cast::<R::State>().add(stream).write(nodes.get(stream)) };
    }
}

/// Merges one level of a tile.
///
/// # Safety
///
/// As for [`merge_pairs`].
#[inline(always)]
unsafe fn merge_level<V: Vector, T: Reducible, R: Reducer<T>>(
    reducer: &R,
    nodes: &Nodes<R::State>,
    parents: &mut Nodes<R::State>,
    count: usize,
    are_adjacent: bool,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        if are_adjacent {
            merge_pairs::<true, T, R>(reducer, nodes, parents, count);
        } else {
            merge_pairs::<false, T, R>(reducer, nodes, parents, count);
        }
    }
}

/// Sets the first `count` parents, from nodes that are `ADJACENT` or else `count` apart.
///
/// # Safety
///
/// The first `2 * count` nodes are set.
#[inline(always)]
unsafe fn merge_pairs<const ADJACENT: bool, T: Reducible, R: Reducer<T>>(
    reducer: &R,
    nodes: &Columns<R::State, TILE_LEAVES>,
    parents: &mut Columns<R::State, TILE_LEAVES>,
    count: usize,
) {
    // The bound shows the compiler that no column runs into the next.
    let count = count.min(TILE_LEAVES / 2);
    for parent in 0..count {
        let (left, right) =
            if ADJACENT { (2 * parent, 2 * parent + 1) } else { (parent, parent + count) };
        // SAFETY: both children are below `2 * count`, which is at most `TILE_LEAVES`.
        unsafe {
            let mut state = nodes.get(left);
            reducer.merge(&mut state, &nodes.get(right));
            parents.set(parent, &state);
        }
    }
}
