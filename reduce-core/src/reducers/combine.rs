//! `Combine`.

use reduce_derive::{Reducible, device};

use crate::algebra::fieldwise::Fieldwise;
use crate::{Monoid, Reducer};

/// All items combined by their [`Monoid`], or its identity for no items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Combine;

#[device]
impl<M: Monoid> Reducer<M> for Combine {
    type State = M;
    type Output = M;
    const ANY_ORDER: bool = M::ANY_ORDER;
    const __FIELDWISE: Fieldwise = M::__FIELDWISE;

    fn identity(&self) -> M {
        M::identity()
    }

    fn push(&self, state: &mut M, item: M, _index: usize) {
        *state = M::combine(*state, item);
    }

    fn merge(&self, state: &mut M, next: &M) {
        *state = M::combine(*state, *next);
    }

    fn finish(&self, state: M) -> M {
        state
    }
}
