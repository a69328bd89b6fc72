//! `Variance` and `StdDev`.

use super::power_sums::{PowerSums, corrected, freedom, of_powers};
use crate::number::{Measure, Real};

corrected! {
    /// The variance: `Variance::SAMPLE` or `Variance::POPULATION`.
    ///
    /// It is an `f32` for floats of up to 32 bits, and else an `f64`. A large mean costs no digits.
    /// An item that is NaN or infinite gives NaN. Nothing overflows or underflows on the way.
    ///
    /// ```
    /// use reducible::prelude::*;
    ///
    /// assert_eq!(over(&[1e9_f64, 1e9 + 2.0]).reduce((Variance::SAMPLE, Variance::POPULATION))?, (2.0, 1.0));
    /// # Ok::<(), reducible::Error>(())
    /// ```
    Variance
}

corrected! {
    /// The root of the [`Variance`]: `StdDev::SAMPLE` or `StdDev::POPULATION`.
    StdDev
}

of_powers!(Variance, 2 {
    type Output = T::Float;

    fn finish(&self, state: Self::State) -> T::Float {
        let variance = state.squares() / freedom(state.count, self.correction);
        T::Float::from_double(variance * state.unit() * state.unit())
    }
});

of_powers!(StdDev, 2 {
    type Output = T::Float;

    fn finish(&self, state: Self::State) -> T::Float {
        let variance = state.squares() / freedom(state.count, self.correction);
        T::Float::from_double(variance.sqrt() * state.unit())
    }
});
