//! `MinMax`.

use reduce_derive::{Reducible, device};

use crate::Reducer;
use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::number::Ordered;

/// The least and the greatest item, as [`Min`](super::Min) and [`Max`](super::Max) give them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct MinMax;

#[device]
impl<T: Ordered> Reducer<T> for MinMax {
    type State = (T, T);
    type Output = (T, T);
    const ANY_ORDER: bool = true;
    const NEEDS_ITEMS: bool = true;
    const __FIELDWISE: Fieldwise =
        Fieldwise::Struct(&[Fieldwise::Scalar(Operator::Min), Fieldwise::Scalar(Operator::Max)]);

    fn identity(&self) -> (T, T) {
        (T::GREATEST, T::LEAST)
    }

    fn push(&self, state: &mut (T, T), item: T, _index: usize) {
        self.merge(state, &(item, item));
    }

    fn merge(&self, state: &mut (T, T), next: &(T, T)) {
        *state = (state.0.lesser(next.0), state.1.greater(next.1));
    }

    fn finish(&self, state: (T, T)) -> (T, T) {
        state
    }
}
