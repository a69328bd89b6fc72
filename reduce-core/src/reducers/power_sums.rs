//! The state behind variances, moments and covariances.

use std::marker::PhantomData;

use reduce_derive::{Reducible, device};

use crate::number::Measure;

/// The sums of the first `P` powers of the items' distances from an origin.
///
/// A leaf's origin is its first item, so a push needs no division. A merge moves both origins to
/// their joint mean. The first sum keeps what rounding that mean leaves over, so that, unlike in
/// Welford's update, a large mean costs no digits. Only a leaf's move can cancel, and little.
#[derive(Clone, Copy, Reducible)]
pub struct PowerSums<T, const P: usize> {
    pub count: f64,
    origin: f64,
    pub sums: [f64; P],
    items: PhantomData<T>,
}

#[device]
impl<T: Measure, const P: usize> PowerSums<T, P> {
    pub const NONE: Self = Self { count: 0.0, origin: 0.0, sums: [0.0; P], items: PhantomData };

    /// What one step of a distance stands for. A leaf's squares can come to 16 times those about
    /// its mean, and twice that during a move, for which this leaves an `f64` room.
    pub const UNIT: f64 = if T::FILLS_DOUBLE { 8.0 } else { 1.0 };

    /// Returns the item's distance.
    pub fn push(&mut self, item: T) -> f64 {
        let position = item.double() * const { 1.0 / Self::UNIT };
        if self.count == 0.0 {
            self.origin = position;
        }
        self.count += 1.0;
        let distance = position - self.origin + item.remainder();
        let mut power = 1.0;
        for place in 0..P {
            power *= distance;
            self.sums[place] += power;
        }
        distance
    }

    /// Gives both the same origin, at their joint mean, and returns how far each moved.
    pub fn meet(&mut self, next: &mut Self) -> (f64, f64) {
        // Beside an empty side, the other stays where it is.
        let origin = if self.count == 0.0 { next.origin } else { self.origin };
        let share =
            if self.count * next.count == 0.0 { 0.0 } else { 1.0 / (self.count + next.count) };
        let mean =
            origin + (self.sums[0] + next.sums[0] + next.count * (next.origin - origin)) * share;
        (self.move_to(mean), next.move_to(mean))
    }

    /// Adds sums about the same origin.
    pub fn add(&mut self, next: &Self) {
        self.count += next.count;
        for power in 0..P {
            self.sums[power] += next.sums[power];
        }
    }

    pub fn merge(&mut self, mut next: Self) {
        self.meet(&mut next);
        self.add(&next);
    }

    fn move_to(&mut self, origin: f64) -> f64 {
        let step = origin - self.origin;
        self.origin = origin;
        self.shift(step);
        step
    }

    /// Takes `step` off each distance. The passes build the binomial terms, as in Horner's scheme.
    fn shift(&mut self, step: f64) {
        for pass in 0..P {
            for power in (1..P).rev() {
                if power >= pass {
                    self.sums[power] -= step * self.sums[power - 1];
                }
            }
            if pass == 0 {
                self.sums[0] -= step * self.count;
            }
        }
    }

    /// The mean, or NaN for no items.
    pub fn mean(&self) -> f64 {
        (self.origin + self.sums[0] / self.count) * Self::UNIT
    }

    /// The sums about the exact mean. They are NaN if there is no item, or one that is not finite.
    pub fn central(mut self) -> [f64; P] {
        self.shift(self.sums[0] / self.count);
        self.sums
    }

    /// The sum of the squared deviations, in units. An overflow is infinite, and no NaN.
    pub fn squares(self) -> f64 {
        let squares = self.central()[1];
        match self.mean().is_finite() {
            true if !squares.is_finite() => f64::INFINITY,
            true => squares.max(0.0),
            false => f64::NAN,
        }
    }
}

/// What a sum of deviations is divided by: the count less `correction`, or NaN if that leaves none.
#[device]
pub fn freedom(count: f64, correction: u8) -> f64 {
    if count > correction as f64 { count - correction as f64 } else { f64::NAN }
}

/// Declares a reducer with the constants `SAMPLE` and `POPULATION`.
macro_rules! corrected {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, reduce_derive::Reducible)]
        pub struct $name {
            correction: u8,
        }

        impl $name {
            /// Divides by one less than the count. Fewer than two items give NaN.
            pub const SAMPLE: Self = Self { correction: 1 };

            /// Divides by the count. No items give NaN.
            pub const POPULATION: Self = Self { correction: 0 };
        }
    };
}

/// `impl Reducer` over the sums of so many powers, with its output and its `finish`.
macro_rules! of_powers {
    ($name:ident, $powers:literal { $($rest:tt)+ }) => {
        #[reduce_derive::device]
        impl<T: Measure> crate::Reducer<T> for $name {
            type State = PowerSums<T, $powers>;

            fn identity(&self) -> Self::State {
                PowerSums::NONE
            }

            fn push(&self, state: &mut Self::State, item: T, _index: usize) {
                state.push(item);
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                state.merge(*next);
            }

            $($rest)+
        }
    };
}

pub(super) use {corrected, of_powers};
