//! `Moments`.

use reduce_derive::Reducible;

use super::power_sums::{PowerSums, of_powers};
use crate::number::{Measure, Real};

/// The count, mean, variance, skewness and kurtosis, as a [`Summary`].
///
/// They are `f32` for floats of up to 32 bits, and else `f64`. A large mean costs no digits.
#[derive(Clone, Copy, Debug, Reducible)]
pub struct Moments;

/// What [`Moments`] gives: those of the population, with no correction for a sample.
///
/// Each float is NaN if there is no item, or one that is NaN or infinite.
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
#[non_exhaustive]
pub struct Summary<F> {
    /// The number of items.
    pub count: usize,
    /// Their mean.
    pub mean: F,
    /// The mean of their squared deviations.
    pub variance: F,
    /// The third standardised moment. It is NaN if all items are equal.
    pub skewness: F,
    /// The fourth standardised moment less 3, so 0 for a normal distribution. It is NaN if all items
    /// are equal.
    pub excess_kurtosis: F,
}

of_powers!(Moments, 4 {
    type Output = Summary<T::Float>;

    fn finish(&self, state: Self::State) -> Self::Output {
        let (unit, variance) = (PowerSums::<T, 4>::UNIT, state.squares() / state.count);
        let [_, _, third, fourth] = state.central();
        Summary {
            count: state.count as usize,
            mean: T::Float::from_double(if variance.is_nan() { variance } else { state.mean() }),
            variance: T::Float::from_double(variance * unit * unit),
            skewness: T::Float::from_double(third / state.count / variance / variance.sqrt()),
            excess_kurtosis: T::Float::from_double(fourth / state.count / variance / variance - 3.0),
        }
    }
});
