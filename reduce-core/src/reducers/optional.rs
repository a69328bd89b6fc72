//! `Optional`, its form with a fixed layout, and its counterpart within `filtered`.

use reduce_derive::{Reducible, device};

use super::Any;
use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::{List, Visitor};
use crate::data::Zeroed;
use crate::{Reducer, Reducible};

/// Gives `None` exactly where the inner reducer would give `Error::Empty`.
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[f32::NAN]).skip_nan().reduce(Optional(Max))?, None);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Optional<R>(pub R);

impl<R> Optional<R> {
    /// Gives the reducer a [`Flagged`] for its output, which can lie in a GPU's memory.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// let peak = over(&[4, 9]).reduce(Optional(Max).flagged())?;
    /// assert_eq!((peak.value, peak.is_some), (9, true));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    pub fn flagged(self) -> Flagging<R> {
        Flagging(self.0)
    }
}

/// An `Option` with a fixed layout: that of `struct { T value; bool is_some; }` in C.
///
/// It is the output of [`Optional::flagged`], and `into` makes an `Option` of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reducible)]
#[repr(C)]
pub struct Flagged<T> {
    /// The value. If there is none, each number in it is zero.
    pub value: T,
    /// Whether there is one.
    pub is_some: bool,
}

impl<T> From<Flagged<T>> for Option<T> {
    fn from(flagged: Flagged<T>) -> Self {
        flagged.is_some.then_some(flagged.value)
    }
}

/// What [`Optional::flagged`] makes.
#[derive(Clone, Copy, Debug, Reducible)]
pub struct Flagging<R>(R);

/// Tells those around it if the inner reducer needs items and has none.
#[derive(Clone, Copy, Reducible)]
pub struct Required<R>(pub R);

/// `impl Reducer` with the inner state, and whether anything was pushed.
macro_rules! flagged {
    ($name:ident { $($rest:tt)+ }) => {
        #[device]
        impl<T: Reducible, R: Reducer<T>> Reducer<T> for $name<R> {
            type State = (R::State, bool);
            const ANY_ORDER: bool = R::ANY_ORDER;
            const SELECTS: bool = R::SELECTS;

            fn identity(&self) -> Self::State {
                (self.0.identity(), false)
            }

            fn push(&self, (state, pushed): &mut Self::State, item: T, index: usize) {
                self.0.push(state, item, index);
                *pushed = true;
            }

            fn merge(&self, (state, pushed): &mut Self::State, next: &Self::State) {
                self.0.merge(state, &next.0);
                *pushed |= next.1;
            }

            $($rest)+

            fn __overflows(&self, state: &Self::State) -> bool {
                self.0.__overflows(&state.0)
            }

            fn may_change(&self, (state, pushed): &Self::State, item: T, index: usize) -> bool {
                !*pushed | self.0.may_change(state, item, index)
            }

            #[__host]
            #[inline(always)]
            fn __visit(&self, state: &mut Self::State, other: &mut Self::State, visitor: impl Visitor<T>) {
                self.0.__visit(&mut state.0, &mut other.0, visitor);
                visitor.member(&HasItems, &mut state.1, &mut other.1);
            }

            #[__host]
            fn __list(mut list: List) {
                R::__list(list.within(Some(0), Some(0)));
                Any::__list(list.within(None, Some(1)));
            }
        }
    };
}

/// Describes the `inner` members beside the flag, which is one more.
const fn with_flag(inner: Descriptor, may_lack_items: bool) -> Descriptor {
    Descriptor { may_lack_items, ..inner.beside(Descriptor::settling::<bool>(true)) }
}

/// The flag as a member by itself: whether anything was pushed.
#[derive(Clone, Copy, Reducible)]
struct HasItems;

#[device]
impl<T: Reducible> Reducer<T> for HasItems {
    type State = bool;
    type Output = bool;
    const ANY_ORDER: bool = true;
    const SELECTS: bool = true;

    fn identity(&self) -> bool {
        false
    }

    fn push(&self, state: &mut bool, _item: T, _index: usize) {
        *state = true;
    }

    fn merge(&self, state: &mut bool, next: &bool) {
        *state |= *next;
    }

    fn finish(&self, state: bool) -> bool {
        state
    }

    fn may_change(&self, state: &bool, _item: T, _index: usize) -> bool {
        !*state
    }
}

#[device]
fn lacks_items<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    (state, pushed): &(R::State, bool),
) -> bool {
    reducer.__needs_items() & !*pushed | reducer.__lacks_items(state)
}

flagged!(Optional {
    type Output = Option<R::Output>;
    const __DESCRIPTOR: Descriptor = with_flag(R::__DESCRIPTOR, false);

    fn finish(&self, state: Self::State) -> Self::Output {
        if lacks_items(&self.0, &state) { None } else { Some(self.0.finish(state.0)) }
    }
});

flagged!(Flagging {
    type Output = Flagged<R::Output>;
    const __DESCRIPTOR: Descriptor = with_flag(R::__DESCRIPTOR, false);

    fn finish(&self, state: Self::State) -> Self::Output {
        let is_some = !lacks_items(&self.0, &state);
        let value = if is_some { self.0.finish(state.0) } else { <R::Output>::all_zeros() };
        Flagged { value, is_some }
    }
});

flagged!(Required {
    type Output = R::Output;
    const NEEDS_ITEMS: bool = R::NEEDS_ITEMS;
    const __DESCRIPTOR: Descriptor =
        Descriptor { is_long_ranking: R::__DESCRIPTOR.is_long_ranking, ..with_flag(R::__DESCRIPTOR, R::NEEDS_ITEMS) };

    /// Only a wrapper of the user's own gets here without items, and it must not get a sentinel.
    fn finish(&self, state: Self::State) -> R::Output {
        assert!(!lacks_items(&self.0, &state), "`filtered` kept no item: wrap it in `Optional`");
        self.0.finish(state.0)
    }

    fn __needs_items(&self) -> bool {
        self.0.__needs_items()
    }

    fn __lacks_items(&self, state: &Self::State) -> bool {
        lacks_items(&self.0, state)
    }
});
