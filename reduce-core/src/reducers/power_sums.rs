//! The state behind variances, moments and covariances.

use reduce_derive::{Reducible, device};

use crate::number::Position;

/// The sums of the first `P` powers of the items' distances from an origin.
///
/// A leaf's origin is its first item, so a push needs no division. A merge moves both origins to
/// their joint mean. The first sum keeps what rounding that mean leaves over, so that, unlike in
/// Welford's update, a large mean costs no digits. Only a leaf's move can cancel, and little.
///
/// All that it holds and gives is in the origin's [unit](Self::unit), which grows with the items.
#[derive(Clone, Copy, Reducible)]
pub struct PowerSums<Origin, const P: usize> {
    pub(super) count: f64,
    origin: Origin,
    pub(super) sums: [f64; P],
}

#[device]
impl<Origin: Position, const P: usize> PowerSums<Origin, P> {
    pub(super) const NONE: Self = Self { count: 0.0, origin: Origin::ZERO, sums: [0.0; P] };

    pub(super) fn unit(&self) -> f64 {
        self.origin.unit()
    }

    /// Takes a unit that suits `position` too, and returns the factor for distances in the old one.
    fn make_room(&mut self, position: Origin) -> f64 {
        let factor = self.origin.make_room(position);
        if Origin::HAS_UNIT {
            // A power that underflows takes only what the new greatest deviation would round away.
            let mut power = 1.0;
            for place in 0..P {
                power *= factor;
                self.sums[place] *= power;
            }
        }
        factor
    }

    /// Gives both the same unit, and returns the factor of each.
    pub(super) fn share_unit(&mut self, next: &mut Self) -> (f64, f64) {
        (self.make_room(next.origin), next.make_room(self.origin))
    }

    /// Returns the factor of a new unit, and the item's distance.
    pub(super) fn push(&mut self, position: Origin) -> (f64, f64) {
        if self.count == 0.0 {
            self.origin = position;
        }
        self.count += 1.0;
        let factor = self.make_room(position);
        let distance = position.since(self.origin);
        let mut power = 1.0;
        for place in 0..P {
            power *= distance;
            self.sums[place] += power;
        }
        (factor, distance)
    }

    /// Gives both, which have one unit, the same origin, at their joint mean, and returns how far each moved.
    pub(super) fn meet(&mut self, next: &mut Self) -> (f64, f64) {
        // Beside an empty side, the other stays where it is.
        let origin = if self.count == 0.0 { next.origin } else { self.origin };
        let share =
            if self.count * next.count == 0.0 { 0.0 } else { 1.0 / (self.count + next.count) };
        let distances = self.sums[0] + next.sums[0] + next.count * next.origin.since(origin);
        let mean = origin.after(distances * share);
        (self.move_to(mean), next.move_to(mean))
    }

    /// Adds sums about the same origin.
    pub(super) fn add(&mut self, next: &Self) {
        self.count += next.count;
        for power in 0..P {
            self.sums[power] += next.sums[power];
        }
    }

    pub(super) fn merge(&mut self, mut next: Self) {
        self.share_unit(&mut next);
        self.meet(&mut next);
        self.add(&next);
    }

    fn move_to(&mut self, origin: Origin) -> f64 {
        let step = origin.since(self.origin);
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
    pub(super) fn mean(&self) -> f64 {
        self.origin.in_units() + self.sums[0] / self.count
    }

    /// The sums about the exact mean. They are NaN if there is no item, or one that is not finite.
    pub(super) fn central(mut self) -> [f64; P] {
        self.shift(self.sums[0] / self.count);
        self.sums
    }

    /// The sum of the squared deviations.
    pub(super) fn squares(self) -> f64 {
        let squares = self.central()[1];
        match self.mean().is_finite() {
            true if squares > 0.0 => squares,
            true => 0.0,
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
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, reduce_derive::Reducible)]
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
            type State = PowerSums<T::Position, $powers>;

            fn identity(&self) -> Self::State {
                PowerSums::NONE
            }

            fn push(&self, state: &mut Self::State, item: T, _index: usize) {
                state.push(item.position());
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                state.merge(*next);
            }

            $($rest)+
        }
    };
}

pub(super) use {corrected, of_powers};
