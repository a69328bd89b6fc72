//! One thread's descent of the tree, down to tiles for the vector lanes or to single leaves.

use reduce_core::order::LEAF;
use reduce_core::{Reducer, Reducible};

use crate::Level;
use crate::batch::{BATCH, STREAMS};
use crate::lanes::{self, Tile};

/// The state of `items`, which make up one node of the tree and begin at the index `start`.
pub fn node<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: &R,
    items: &[T],
    start: usize,
) -> R::State {
    let len = items.len();
    // A constant condition, so that the lanes are not even compiled for large types.
    if const { lanes::fit::<T, R::State>() } && len >= BATCH {
        if len.is_power_of_two() && size_of_val(items) / STREAMS <= level.longest_stream_bytes() {
            return in_quarters(level, reducer, items, start);
        }
    } else if len <= LEAF || R::ANY_ORDER {
        return in_sequence(reducer, items, start);
    }
    join(reducer, items, |half, offset| node(level, reducer, half, start + offset))
}

fn in_quarters<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: &R,
    items: &[T],
    start: usize,
) -> R::State {
    let len = items.len() / STREAMS;
    let [mut a, b, mut c, d] = streams(level, reducer, Tile { items, stride: len, len, start });
    merge(reducer, &mut a, &b);
    merge(reducer, &mut c, &d);
    merge(reducer, &mut a, &c);
    a
}

/// Descends four subtrees in step, so that memory is read along four streams.
fn streams<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: &R,
    tile: Tile<T>,
) -> [R::State; STREAMS] {
    if tile.len <= lanes::LONGEST {
        return lanes::tile(level, reducer, tile);
    }
    let left = Tile { len: tile.len / 2, ..tile };
    let right = Tile { items: &tile.items[left.len..], start: tile.start + left.len, ..left };
    let mut states = streams(level, reducer, left);
    for (state, next) in states.iter_mut().zip(&streams(level, reducer, right)) {
        merge(reducer, state, next);
    }
    states
}

/// Merges the two children of the node over `parts`, each given by `child(parts, offset)`.
///
/// The left child is the largest whole tree that leaves something for the right one. Built from
/// the top like this, the tree is the one in which an odd last node moves up.
#[inline(always)]
pub fn join<T: Reducible, R: Reducer<T>, P>(
    reducer: &R,
    parts: &[P],
    child: impl Fn(&[P], usize) -> R::State,
) -> R::State {
    let (left, right) = parts.split_at(parts.len().next_power_of_two() / 2);
    let mut state = child(left, 0);
    merge(reducer, &mut state, &child(right, left.len()));
    state
}

// These two are functions of their own, so that the temporaries of user code, which can be many
// times a large state, are not part of each frame of the recursion.

fn merge<T: Reducible, R: Reducer<T>>(reducer: &R, state: &mut R::State, next: &R::State) {
    reducer.merge(state, next);
}

fn in_sequence<T: Reducible, R: Reducer<T>>(reducer: &R, items: &[T], start: usize) -> R::State {
    let mut state = reducer.identity();
    for (offset, &item) in items.iter().enumerate() {
        reducer.push(&mut state, item, start + offset);
    }
    state
}
