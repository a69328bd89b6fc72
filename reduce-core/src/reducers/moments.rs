//! `Moments`.

use reduce_derive::Reducible;

use super::power_sums::{PowerSums, of_powers};
use crate::number::{Measure, Real};

/// The count, mean, variance, skewness and kurtosis, as a [`Summary`].
///
/// They are `f32` for floats of up to 32 bits, and else `f64`. A large mean costs no digits.
///
/// ```
/// use reducible::prelude::*;
///
/// let summary = over(&[1.0_f32, 3.0]).reduce(Moments)?;
/// assert_eq!((summary.count, summary.mean, summary.variance, summary.skewness), (2, 2.0, 1.0, 0.0));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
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
        let variance = state.squares() / state.count;
        let mean = if variance.is_nan() { variance } else { state.mean() };
        let [_, _, third, fourth] = state.central();
        let standardised =
            |sum: f64, scale: f64| if scale > 0.0 { sum / state.count / scale } else { f64::NAN };
        Summary {
            count: state.count as usize,
            mean: T::Float::from_double((mean * state.unit()).clamp(f64::MIN, f64::MAX)),
            variance: T::Float::from_double(variance * state.unit() * state.unit()),
            skewness: T::Float::from_double(standardised(third, variance * variance.sqrt())),
            excess_kurtosis: T::Float::from_double(standardised(fourth, variance * variance) - 3.0),
        }
    }
});
