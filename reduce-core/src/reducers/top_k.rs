//! `TopK` and `BottomK`.

use std::ops::Deref;

use reduce_derive::{Reducible, device};

use super::extreme::{Direction, Max, Min};
use super::picked::{Leading, turned};
use crate::Reducer;
use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::{LongRanking, Visitor};
use crate::backend::OUTPUT_LIMIT;
use crate::number::Ordered;

/// The `K` greatest items with their indices, as a [`Ranking`]. Write `TopK::<8>`.
///
/// They are ordered as for [`ArgMax`](super::ArgMax): NaNs come first, and so does the first of
/// equals. No items give `Error::Empty`. `K` is from 1 to 512, or to 256 for 128-bit items. A
/// ranking past the limit for outputs does not build: the terminal `top_k` takes any number, also at run time.
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[3, 9, 1, 7]).reduce(TopK::<2>)?[..], [(1, 9), (3, 7)]);
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// ```compile_fail,E0080
/// reducible::over(&[3, 9, 1, 7]).reduce(reducible::TopK::<1000>);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct TopK<const K: usize>;

/// The `K` least items with their indices, as a [`Ranking`]. Write `BottomK::<8>`.
///
/// They are ordered as for [`ArgMin`](super::ArgMin), so NaNs come first here too. All else is as for
/// [`TopK`].
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[5, i32::MIN, -3, 9]).reduce(BottomK::<2>)?[..], [(1, i32::MIN), (2, -3)]);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct BottomK<const K: usize>;

/// What [`TopK`] and [`BottomK`] give: a slice of `(index, item)`, with the winner first. It is shorter
/// than `K` only if the input is.
#[derive(Clone, Copy, Reducible)]
pub struct Ranking<T, const K: usize> {
    entries: [(usize, T); K],
    len: usize,
}

impl<T, const K: usize> Deref for Ranking<T, K> {
    type Target = [(usize, T)];

    fn deref(&self) -> &Self::Target {
        &self.entries[..self.len]
    }
}

impl<'a, T, const K: usize> IntoIterator for &'a Ranking<T, K> {
    type Item = &'a (usize, T);
    type IntoIter = std::slice::Iter<'a, (usize, T)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T, const K: usize> IntoIterator for Ranking<T, K> {
    type Item = (usize, T);
    type IntoIter = std::iter::Take<std::array::IntoIter<(usize, T), K>>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter().take(self.len)
    }
}

impl<T: PartialEq, const K: usize> PartialEq for Ranking<T, K> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Eq, const K: usize> Eq for Ranking<T, K> {}

impl<T: std::fmt::Debug, const K: usize> std::fmt::Debug for Ranking<T, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}

/// The index of a free place. With the least rank, it loses to every item.
const FREE: usize = usize::MAX;

/// A GPU keeps a list of this length in registers, where nothing has a run-time index.
const LONGEST_SORTED: usize = 20;

/// The best so far, with the worst of them first. A short list is sorted, and a long one is a heap.
#[derive(Clone, Copy, Reducible)]
pub struct Leaders<T, Rank, const K: usize> {
    ranks: [Rank; K],
    indices: [usize; K],
    /// The worst value. One comparison with it turns most items away.
    floor: T,
}

#[device]
impl<T: Ordered, const K: usize> Leaders<T, T::Rank, K> {
    fn loses_to(&self, place: usize, rank: T::Rank, index: usize) -> bool {
        (rank > self.ranks[place]) | (rank == self.ranks[place]) & (index < self.indices[place])
    }

    /// Puts an item in place of the worst if it is better, and returns whether it is.
    ///
    /// It is rarely reached, and inlined it would make a CPU copy the list for every item.
    #[inline(never)]
    fn offer(&mut self, rank: T::Rank, index: usize) -> bool {
        if !self.loses_to(0, rank, index) {
            return false;
        }
        if K <= LONGEST_SORTED {
            (self.ranks[0], self.indices[0]) = (rank, index);
            // With no early exit, each step is a few selections.
            for place in 1..K {
                if self.loses_to(place, rank, index) {
                    (self.ranks[place - 1], self.indices[place - 1]) =
                        (self.ranks[place], self.indices[place]);
                    (self.ranks[place], self.indices[place]) = (rank, index);
                }
            }
        } else {
            self.sift(K, rank, index);
        }
        self.floor = T::from_rank(self.ranks[0]);
        true
    }

    /// Puts an item in place of the root of the heap in the first `len` places.
    fn sift(&mut self, len: usize, rank: T::Rank, index: usize) {
        let mut place = 0;
        while 2 * place + 1 < len {
            let (left, right) = (2 * place + 1, (2 * place + 2).min(len - 1));
            let worse = if self.loses_to(right, self.ranks[left], self.indices[left]) {
                right
            } else {
                left
            };
            if !self.loses_to(worse, rank, index) {
                break;
            }
            (self.ranks[place], self.indices[place]) = (self.ranks[worse], self.indices[worse]);
            place = worse;
        }
        (self.ranks[place], self.indices[place]) = (rank, index);
    }
}

#[device]
impl<T: Ordered, const K: usize> Reducer<T> for TopK<K> {
    type State = Leaders<T, T::Rank, K>;
    type Output = Ranking<T, K>;
    const ANY_ORDER: bool = {
        assert!(K > 0, "`TopK` needs at least one place");
        assert!(
            size_of::<Ranking<T, K>>() <= OUTPUT_LIMIT,
            "`TopK` and `BottomK` have at most 512 places, or 256 for 128-bit items: use `top_k` or `bottom_k`, which take any number"
        );
        true
    };
    const __DESCRIPTOR: Descriptor = {
        let (member, is_long) = (
            Descriptor::member::<Self::State>(<Self as Reducer<T>>::ANY_ORDER, true),
            K > LONGEST_SORTED,
        );
        Descriptor { has_long_ranking: is_long, is_long_ranking: is_long, ..member }
    };
    const NEEDS_ITEMS: bool = true;
    const SELECTS: bool = true;

    fn identity(&self) -> Self::State {
        Leaders { ranks: [T::LEAST.rank(); K], indices: [FREE; K], floor: T::LEAST }
    }

    fn push(&self, state: &mut Self::State, item: T, index: usize) {
        if item < state.floor {
            return;
        }
        state.offer(item.rank(), index);
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        for place in (0..K).rev() {
            if !state.offer(next.ranks[place], next.indices[place]) && K <= LONGEST_SORTED {
                break;
            }
        }
    }

    fn finish(&self, mut state: Self::State) -> Ranking<T, K> {
        let mut ranking = Ranking { entries: [(FREE, T::LEAST); K], len: 0 };
        for left in (0..K).rev() {
            let worst = if K <= LONGEST_SORTED { K - 1 - left } else { 0 };
            ranking.entries[left] = (state.indices[worst], T::from_rank(state.ranks[worst]));
            ranking.len += usize::from(state.indices[worst] != FREE);
            if K > LONGEST_SORTED {
                state.sift(left, state.ranks[left], state.indices[left]);
            }
        }
        ranking
    }

    /// A NaN is not below the floor either.
    #[allow(clippy::neg_cmp_op_on_partial_ord)]
    fn may_change(&self, state: &Self::State, item: T, _index: usize) -> bool {
        !(item < state.floor)
    }

    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut Self::State, other: &mut Self::State, visitor: impl Visitor<T>) {
        visit(self, Max, state, other, visitor);
    }
}

/// The least items are the greatest of their mirror images.
#[device]
impl<T: Ordered, const K: usize> Reducer<T> for BottomK<K> {
    type State = Leaders<T, T::Rank, K>;
    type Output = Ranking<T, K>;
    const ANY_ORDER: bool = <TopK<K> as Reducer<T>>::ANY_ORDER;
    const __DESCRIPTOR: Descriptor = <TopK<K> as Reducer<T>>::__DESCRIPTOR;
    const NEEDS_ITEMS: bool = true;
    const SELECTS: bool = true;

    fn identity(&self) -> Self::State {
        <TopK<K> as Reducer<T>>::identity(&TopK)
    }

    fn push(&self, state: &mut Self::State, item: T, index: usize) {
        TopK::<K>.push(state, item.mirrored(), index);
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        <TopK<K> as Reducer<T>>::merge(&TopK, state, next);
    }

    fn finish(&self, state: Self::State) -> Ranking<T, K> {
        let mut ranking = <TopK<K> as Reducer<T>>::finish(&TopK, state);
        for place in 0..K {
            ranking.entries[place].1 = ranking.entries[place].1.mirrored();
        }
        ranking
    }

    fn may_change(&self, state: &Self::State, item: T, index: usize) -> bool {
        TopK::<K>.may_change(state, item.mirrored(), index)
    }

    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut Self::State, other: &mut Self::State, visitor: impl Visitor<T>) {
        visit(self, Min, state, other, visitor);
    }
}

/// Shows `visitor` a ranking in the direction `D`.
#[inline(always)]
fn visit<
    T: Ordered,
    D: Direction,
    R: Reducer<T, State = Leaders<T, T::Rank, K>>,
    const K: usize,
>(
    reducer: &R,
    direction: D,
    state: &mut R::State,
    other: &mut R::State,
    visitor: impl Visitor<T>,
) {
    if const { K <= LONGEST_SORTED } {
        return visitor.member(reducer, state, other);
    }
    // SAFETY: the caller gives a state of the ranking, and an output of its picker.
    let offer = |state: *mut u8, entry: *const u8, first_index: usize| unsafe {
        let (index, item) = *entry.cast::<(usize, T)>();
        (*state.cast::<R::State>()).offer(turned::<D, T>(item).rank(), first_index + index);
    };
    // SAFETY: the caller gives an output of the picker.
    let index_of = |entry: *const u8| unsafe { (*entry.cast::<(usize, T)>()).0 };
    let ranking =
        LongRanking { k: K, key_bits: 8 * size_of::<T>() as u32, index_of, offer, first_index: 0 };
    visitor.ranking(reducer, &Leading(direction), ranking, state, other);
}
