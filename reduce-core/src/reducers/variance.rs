//! `Variance` and `StdDev`.

use super::power_sums::{PowerSums, corrected, freedom, of_powers};
use crate::number::{Measure, Real};

corrected! {
    /// The variance: `Variance::SAMPLE` or `Variance::POPULATION`.
    ///
    /// It is an `f32` for floats of up to 32 bits, and else an `f64`. A large mean costs no digits.
    /// An item that is NaN or infinite gives NaN.
    Variance
}

corrected! {
    /// The root of the [`Variance`]: `StdDev::SAMPLE` or `StdDev::POPULATION`.
    StdDev
}

of_powers!(Variance, 2 {
    type Output = T::Float;

    fn finish(&self, state: Self::State) -> T::Float {
        let unit = PowerSums::<T, 2>::UNIT;
        T::Float::from_double(state.squares() / freedom(state.count, self.correction) * unit * unit)
    }
});

of_powers!(StdDev, 2 {
    type Output = T::Float;

    fn finish(&self, state: Self::State) -> T::Float {
        let variance = state.squares() / freedom(state.count, self.correction);
        T::Float::from_double(variance.sqrt() * PowerSums::<T, 2>::UNIT)
    }
});
