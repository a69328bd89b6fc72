//! An `Option` of a reducer.

use reduce_derive::device;

use crate::algebra::descriptor::Descriptor;
use crate::algebra::members::{List, Visitor};
use crate::data::Zeroed;
use crate::{Reducer, Reducible};

/// A member that the program picks at run time. `None` does no work, needs no item, and gives `None`.
///
/// ```
/// use reducible::prelude::*;
///
/// let summary = |wants_peak: bool| over(&[1.0_f32, 4.0]).reduce((Mean, wants_peak.then_some(Max)));
/// assert_eq!((summary(true)?, summary(false)?), ((2.5, Some(4.0)), (2.5, None)));
/// # Ok::<(), reducible::Error>(())
/// ```
#[device]
impl<T: Reducible, R: Reducer<T>> Reducer<T> for Option<R> {
    type State = R::State;
    type Output = Option<R::Output>;
    const ANY_ORDER: bool = R::ANY_ORDER;
    const NEEDS_ITEMS: bool = R::NEEDS_ITEMS;
    const SELECTS: bool = R::SELECTS;
    const __DESCRIPTOR: Descriptor =
        Descriptor { has_option: true, ..Descriptor::NO_MEMBERS.beside(R::__DESCRIPTOR) };

    fn identity(&self) -> R::State {
        if let Some(reducer) = self { reducer.identity() } else { <R::State>::all_zeros() }
    }

    fn push(&self, state: &mut R::State, item: T, index: usize) {
        if let Some(reducer) = self {
            reducer.push(state, item, index);
        }
    }

    fn merge(&self, state: &mut R::State, next: &R::State) {
        if let Some(reducer) = self {
            reducer.merge(state, next);
        }
    }

    fn finish(&self, state: R::State) -> Self::Output {
        self.map(|reducer| reducer.finish(state))
    }

    fn may_change(&self, state: &R::State, item: T, index: usize) -> bool {
        self.is_some_and(|reducer| reducer.may_change(state, item, index))
    }

    fn __needs_items(&self) -> bool {
        self.is_some_and(|reducer| reducer.__needs_items())
    }

    fn __lacks_items(&self, state: &R::State) -> bool {
        self.is_some_and(|reducer| reducer.__lacks_items(state))
    }

    fn __overflows(&self, state: &R::State) -> bool {
        self.is_some_and(|reducer| reducer.__overflows(state))
    }

    #[__host]
    #[inline(always)]
    fn __visit(&self, state: &mut R::State, other: &mut R::State, visitor: impl Visitor<T>) {
        if let Some(reducer) = self {
            reducer.__visit(state, other, visitor);
        }
    }

    #[__host]
    fn __list(list: List) {
        R::__list(list.within_some::<R>());
    }
}
