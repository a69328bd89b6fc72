//! `WeightedMean`.

use reduce_derive::{Reducible, device};

use super::Sum;
use crate::Reducer;
use crate::algebra::monoid::Merge;
use crate::number::{Extended, Measure, Real};

/// The mean of `(value, weight)` pairs, as in `over((&values, &weights))`.
///
/// It accumulates in `f64`, with no overflow or underflow on the way, and has the type of the values'
/// [`Mean`](super::Mean). No items, or weights that are all zero, give NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct WeightedMean;

#[device]
impl<T: Measure, W: Measure> Reducer<(T, W)> for WeightedMean {
    /// The sums of the weighted values and of the weights.
    type State = [Extended; 2];
    type Output = T::Float;

    fn identity(&self) -> Self::State {
        <Self::State as Merge<Sum>>::neutral()
    }

    fn push(&self, state: &mut Self::State, (value, weight): (T, W), _index: usize) {
        if T::IS_DOUBLE || W::IS_DOUBLE {
            let weight = Extended::of(weight.double());
            <Self::State as Merge<Sum>>::absorb(
                state,
                &[Extended::of(value.double()).times(weight), weight],
            );
        } else {
            state[0].add_unscaled(value.double() * weight.double());
            state[1].add_unscaled(weight.double());
        }
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        if T::IS_DOUBLE || W::IS_DOUBLE {
            <Self::State as Merge<Sum>>::absorb(state, next);
        } else {
            state[0].add_unscaled(next[0].unscaled());
            state[1].add_unscaled(next[1].unscaled());
        }
    }

    fn finish(&self, [values, weights]: Self::State) -> T::Float {
        T::Float::from_double(values.over(weights))
    }
}
