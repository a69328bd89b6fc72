//! `WeightedMean`.

use reduce_derive::{Reducible, device};

use crate::Reducer;
use crate::number::{Measure, Real};

/// The mean of `(value, weight)` pairs, as in `over((&values, &weights))`.
///
/// It accumulates in `f64`, and has the type of the values' [`Mean`](super::Mean). No items, or
/// weights that are all zero, give NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct WeightedMean;

#[device]
impl<T: Measure, W: Measure> Reducer<(T, W)> for WeightedMean {
    /// The sums of the weighted values and of the weights.
    type State = (f64, f64);
    type Output = T::Float;

    fn identity(&self) -> (f64, f64) {
        (0.0, 0.0)
    }

    fn push(&self, state: &mut (f64, f64), (value, weight): (T, W), _index: usize) {
        *state = (state.0 + value.double() * weight.double(), state.1 + weight.double());
    }

    fn merge(&self, state: &mut (f64, f64), next: &(f64, f64)) {
        *state = (state.0 + next.0, state.1 + next.1);
    }

    fn finish(&self, (values, weights): (f64, f64)) -> T::Float {
        T::Float::from_double(values / weights)
    }
}
