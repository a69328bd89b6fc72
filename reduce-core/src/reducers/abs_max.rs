//! `AbsMax`.

use reduce_derive::{Reducible, device};

use crate::Reducer;
use crate::algebra::fieldwise::{Fieldwise, Operator};
use crate::number::{Magnitude, Ordered};

/// The greatest absolute value. NaN propagates. No items give `Error::Empty`.
///
/// It is unsigned for integers, so that `i32::MIN` has one, and real for complex numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct AbsMax;

#[device]
impl<T: Magnitude> Reducer<T> for AbsMax {
    type State = T::Absolute;
    type Output = T::Absolute;
    const ANY_ORDER: bool = true;
    const NEEDS_ITEMS: bool = true;
    const __FIELDWISE: Fieldwise = Fieldwise::Scalar(Operator::Max);

    fn identity(&self) -> T::Absolute {
        <T::Absolute as Ordered>::LEAST
    }

    fn push(&self, state: &mut T::Absolute, item: T, _index: usize) {
        *state = state.greater(item.magnitude());
    }

    fn merge(&self, state: &mut T::Absolute, next: &T::Absolute) {
        *state = state.greater(*next);
    }

    fn finish(&self, state: T::Absolute) -> T::Absolute {
        state
    }
}
