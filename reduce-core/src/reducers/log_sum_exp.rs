//! `LogSumExp`.

use num_traits::{Float, Zero};
use reduce_derive::{Reducible, device};

use crate::Reducer;
use crate::math::ln;
use crate::number::{Real, Widen};

/// The logarithm of the sum of `e^item`, with no overflow. No items give minus infinity.
///
/// It is an `f32` for floats of up to 32 bits, and else an `f64`. NaN propagates.
///
/// ```
/// use reducible::prelude::*;
///
/// assert_eq!(over(&[1000.0_f32, 0.0]).reduce(LogSumExp)?, 1000.0);
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct LogSumExp;

/// The sum `e^peak (1 + rest)`. With the 1 left out, a small rest keeps its digits.
#[derive(Clone, Copy, Reducible)]
pub struct Exponentials<F> {
    peak: F,
    rest: F,
}

#[device]
impl<F: Real> Exponentials<F> {
    fn add(&mut self, next: Self) {
        // Two equal infinities differ by NaN, for which this is 0.
        let factor = F::portable_decay(next.peak - self.peak);
        let rises = next.peak > self.peak;
        let (high, low) = if rises { (next.rest, self.rest) } else { (self.rest, next.rest) };
        self.rest = high + (low + F::one()) * factor;
        self.peak = self.peak.greater(next.peak);
    }
}

#[device]
impl<T: Widen<Wide: Real>> Reducer<T> for LogSumExp {
    type State = Exponentials<T::Wide>;
    type Output = T::Wide;

    fn identity(&self) -> Self::State {
        Exponentials { peak: T::Wide::neg_infinity(), rest: T::Wide::zero() }
    }

    fn push(&self, state: &mut Self::State, item: T, _index: usize) {
        state.add(Exponentials { peak: item.to_wide(), rest: T::Wide::zero() });
    }

    fn merge(&self, state: &mut Self::State, next: &Self::State) {
        state.add(*next);
    }

    fn finish(&self, state: Self::State) -> T::Wide {
        let rest = state.rest.to_double();
        let total = 1.0 + rest;
        // The second term puts back what rounding the total took away.
        let logarithm = ln(total) + (rest - (total - 1.0)) / total;
        T::Wide::from_double(state.peak.to_double() + logarithm)
    }
}
