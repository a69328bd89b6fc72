//! The first item with the least or greatest key: `ArgMin`, `ArgMax` and the `_by_key` pair.

use reduce_derive::{Reducible, device};

use super::extreme::{Direction, Max, Min};
use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::algebra::function::Callable;
use crate::data::Zeroed;
use crate::number::Ordered;
use crate::{Reducer, Reducible};

/// The index and value of the least item, ordered as for [`Min`].
///
/// The first of equals wins, and so does the first NaN. No items give `Error::Empty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct ArgMin;

/// The index and value of the greatest item, ordered as for [`Max`].
///
/// The first of equals wins, and so does the first NaN. No items give `Error::Empty`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct ArgMax;

/// The first item whose key under `F` wins in the direction `D`, which is [`Min`] or [`Max`].
#[derive(Clone, Copy, Reducible)]
pub struct ByKey<D, F>(pub D, pub F);

/// The winning key so far, and what came with it.
///
/// This is an `Option` spelt out, so that an update is a few selections and no branch.
#[derive(Clone, Copy, Reducible)]
pub struct Best<K, V> {
    key: K,
    value: V,
    found: bool,
}

#[device]
impl<K: Ordered, V: Reducible> Best<K, V> {
    fn none<D: Direction>() -> Self {
        Best { key: D::worst(), value: V::all_zeros(), found: false }
    }

    fn of(key: K, value: V) -> Self {
        Best { key, value, found: true }
    }

    /// An empty `next` holds the worst key, so it displaces nothing that was found.
    fn absorb<D: Direction>(&mut self, next: &Self) {
        let winner = D::winner(self.key, next.key);
        if !self.found | self.key.lost_to(winner) {
            self.value = next.value;
        }
        self.key = winner;
        self.found |= next.found;
    }

    /// Whether a later item with this key may win.
    fn may_lose_to<D: Direction>(&self, key: K) -> bool {
        // Halves are compared in software, which takes longer than finding the winner.
        let is_rival = match size_of::<K>() {
            2 => self.key.lost_to(D::winner(self.key, key)),
            _ => !(if D::IS_UP { key < self.key } else { key > self.key }) & self.key.lost_to(key),
        };
        !self.found | is_rival
    }
}

macro_rules! indexed {
    ($($name:ident: $direction:ident),+) => {$(
        #[device]
        impl<T: Ordered> Reducer<T> for $name {
            /// With the index in halves, a vector holds twice the leaves, and only the low half moves.
            type State = Best<T, (u32, u32)>;
            type Output = (usize, T);
            const NEEDS_ITEMS: bool = true;
            const SELECTS: bool = true;
            const __FIELDWISE: Fieldwise = Fieldwise::FirstWith(Operator::$direction);

            fn identity(&self) -> Self::State {
                Best::none::<$direction>()
            }

            fn push(&self, state: &mut Self::State, item: T, index: usize) {
                state.absorb::<$direction>(&Best::of(item, (index as u32, (index as u64 >> 32) as u32)));
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                state.absorb::<$direction>(next);
            }

            fn finish(&self, state: Self::State) -> (usize, T) {
                let (low, high) = state.value;
                ((u64::from(high) << 32 | u64::from(low)) as usize, state.key)
            }

            fn may_change(&self, state: &Self::State, item: T, _index: usize) -> bool {
                state.may_lose_to::<$direction>(item)
            }
        }
    )+};
}

indexed!(ArgMin: Min, ArgMax: Max);

#[device]
impl<T: Reducible, D: Direction, F: Callable<T, Output: Ordered>> Reducer<T> for ByKey<D, F> {
    type State = Best<F::Output, T>;
    type Output = T;
    const NEEDS_ITEMS: bool = true;
    const SELECTS: bool = !F::TYPE.is_host_closure();
    const __FIELDWISE: Fieldwise =
        Fieldwise::FirstWith(if D::IS_UP { Operator::Max } else { Operator::Min });

    fn identity(&self) -> Self::State {
        Best::none::<D>()
    }

    fn push(&self, state: &mut Self::State, item: T, _index: usize) {
        state.absorb::<D>(&Best::of(self.1.call(item), item));
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        state.absorb::<D>(next);
    }

    fn finish(&self, state: Self::State) -> T {
        state.value
    }

    fn may_change(&self, state: &Self::State, item: T, _index: usize) -> bool {
        state.may_lose_to::<D>(self.1.call(item))
    }
}
