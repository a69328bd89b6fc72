//! Reduces a tile with one leaf in each vector lane.
//!
//! The loops here are plain Rust over the user's scalar `push` and `merge`. They are shaped for
//! the compiler's loop vectoriser: no turn depends on another, and each field of each turn lies
//! next to that of the turn before.

use reduce_core::order::LEAF;
use reduce_core::{Reducer, Reducible};

use crate::Level;
use crate::columns::Columns;
use crate::level::Isa;
use crate::transpose::{LANES, Transposed, prefetch_ahead};

/// The items that are transposed together.
pub const BATCH: usize = LANES * LEAF;

/// The leaves of a tile. The last merges of a tile fill no vector, so it should be large.
const LEAVES: usize = 256;

/// The items of a whole tile.
pub const TILE: usize = LEAVES * LEAF;

/// Whether a batch of items and a tile of states stay near the first-level cache.
pub const fn fit<T, S: Reducible>() -> bool {
    size_of::<T>() <= 64 && size_of::<S>() <= 192 && Columns::<S, LEAVES>::FITS
}

/// The state of `items`: a power of two of them, from [`BATCH`] to [`TILE`].
pub fn tile<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: &R,
    items: &[T],
    start: usize,
) -> R::State {
    macro_rules! version {
        ($($compile:ident)::+, $name:ident) => {
            $($compile)::+! {
                #[inline(never)]
                fn $name<T: Reducible, R: Reducer<T>>(l: Level, r: &R, x: &[T], at: usize) -> R::State {
                    reduce(l, r, x, at)
                }
            }
        };
    }
    macro_rules! for_baseline {
        ($function:item) => {
            $function
        };
    }

    version!(for_baseline, baseline);
    #[cfg(target_arch = "x86_64")]
    version!(crate::level::for_avx2, avx2);
    #[cfg(target_arch = "x86_64")]
    version!(crate::level::for_avx512, avx512);

    match level.isa() {
        // SAFETY: the level proves that the chip has the features.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 => unsafe { avx512(level, reducer, items, start) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { avx2(level, reducer, items, start) },
        #[cfg(target_arch = "x86_64")]
        Isa::Sse2 => baseline(level, reducer, items, start),
        Isa::Portable => baseline(level, reducer, items, start),
    }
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

#[inline(always)]
fn reduce<T: Reducible, R: Reducer<T>>(
    level: Level,
    reducer: &R,
    items: &[T],
    start: usize,
) -> R::State {
    assert!(items.len().is_power_of_two() && (BATCH..=TILE).contains(&items.len()));
    let (mut a, mut b) = (Columns::<R::State, LEAVES>::EMPTY, Columns::EMPTY);
    let (mut nodes, mut parents) = (&mut a, &mut b);
    let mut room = std::mem::MaybeUninit::uninit();

    for (number, batch) in items.as_chunks::<BATCH>().0.iter().enumerate() {
        let (first_leaf, start) = (number * LANES, start + number * BATCH);
        if const { R::ANY_ORDER && T::TYPE.scalar().is_some() } {
            // Any 16 items will do for a leaf, so each lane takes those that lie in it anyway.
            prefetch_ahead(batch);
            for lane in 0..LANES {
                let mut state = reducer.identity();
                for_each_position!(POSITION => {
                    let offset = POSITION * LANES + lane;
                    reducer.push(&mut state, batch[offset], start + offset);
                });
                // SAFETY: a tile has at most `LEAVES` leaves.
                unsafe { nodes.set(first_leaf + lane, &state) };
            }
        } else {
            let leaves = Transposed::new(level, batch, &mut room);
            for lane in 0..LANES {
                let mut state = reducer.identity();
                for_each_position!(POSITION => {
                    let item = leaves.item::<POSITION>(lane);
                    reducer.push(&mut state, item, start + lane * LEAF + POSITION);
                });
                // SAFETY: a tile has at most `LEAVES` leaves.
                unsafe { nodes.set(first_leaf + lane, &state) };
            }
        }
    }

    let mut count = items.len() / LEAF;
    while count > 1 {
        count /= 2;
        // SAFETY: the first `2 * count` nodes are set.
        unsafe { merge_pairs(reducer, nodes, parents, count) };
        std::mem::swap(&mut nodes, &mut parents);
    }
    // SAFETY: one node is left.
    unsafe { nodes.get(0) }
}

/// Sets the first `count` parents.
///
/// # Safety
///
/// The first `2 * count` nodes are set.
#[inline(always)]
unsafe fn merge_pairs<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    nodes: &Columns<R::State, LEAVES>,
    parents: &mut Columns<R::State, LEAVES>,
    count: usize,
) {
    for parent in 0..count {
        let (left, right) =
            if R::ANY_ORDER { (parent, parent + count) } else { (2 * parent, 2 * parent + 1) };
        // SAFETY: both are below `2 * count`, which is at most `LEAVES`.
        unsafe {
            let mut state = nodes.get(left);
            reducer.merge(&mut state, &nodes.get(right));
            parents.set(parent, &state);
        }
    }
}
