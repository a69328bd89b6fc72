//! `Covariance` and `Correlation`.

use reduce_derive::{Reducible, device};

use super::power_sums::{PowerSums, corrected, freedom};
use crate::Reducer;
use crate::number::{Measure, Position, Real};

corrected! {
    /// The covariance of pairs, as in `over((&xs, &ys))`: `Covariance::SAMPLE` or
    /// `Covariance::POPULATION`.
    ///
    /// It is an `f32` if both are floats of up to 32 bits, and else an `f64`. Large means cost no
    /// digits. An item that is NaN or infinite gives NaN.
    Covariance
}

/// Pearson's correlation of pairs, from -1 to 1, in the type of their [`Covariance`].
///
/// It is NaN if there is no item, one that is NaN or infinite, or a side that is constant. It is
/// also NaN if the squared deviations of a side do not fit an `f64`, which takes `f64` items.
///
/// ```
/// use reducible::prelude::*;
///
/// let pairs = over((&[1.0_f32, 2.0, 3.0], &[6.0_f32, 4.0, 2.0]));
/// assert_eq!(pairs.reduce((Covariance::SAMPLE, Correlation))?, (-2.0, -1.0));
/// # Ok::<(), reducible::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reducible)]
pub struct Correlation;

/// The sums of each side, and that of the products of their distances.
#[derive(Clone, Copy, Reducible)]
pub struct Paired<X, Y, const P: usize> {
    x: PowerSums<X, P>,
    y: PowerSums<Y, P>,
    products: f64,
}

#[device]
impl<X: Position, Y: Position, const P: usize> Paired<X, Y, P> {
    const NONE: Self = Self { x: PowerSums::NONE, y: PowerSums::NONE, products: 0.0 };

    fn merge(&mut self, mut next: Self) {
        let (y_before, next_y_before) = (self.y.sums[0], next.y.sums[0]);
        let (dx, next_dx) = self.x.meet(&mut next.x);
        let (dy, next_dy) = self.y.meet(&mut next.y);
        self.products = (self.products - dx * y_before - dy * self.x.sums[0])
            + (next.products - next_dx * next_y_before - next_dy * next.x.sums[0]);
        self.x.add(&next.x);
        self.y.add(&next.y);
    }

    /// The sum of the products of the deviations, in the units of both sides. It is NaN if an item
    /// is not finite.
    fn central(&self) -> f64 {
        if self.x.mean().is_finite() && self.y.mean().is_finite() {
            self.products - self.x.sums[0] / self.x.count * self.y.sums[0]
        } else {
            f64::NAN
        }
    }
}

macro_rules! of_pairs {
    ($name:ident, $powers:literal, |$reducer:tt, $state:ident| $finish:expr) => {
        #[device]
        impl<X: Measure, Y: Measure> Reducer<(X, Y)> for $name {
            type State = Paired<X::Position, Y::Position, $powers>;
            type Output = <X::Float as Real>::Beside<Y::Float>;

            fn identity(&self) -> Self::State {
                Paired::NONE
            }

            fn push(&self, state: &mut Self::State, (x, y): (X, Y), _index: usize) {
                state.products += state.x.push(x.position()) * state.y.push(y.position());
            }

            fn merge(&self, state: &mut Self::State, next: &Self::State) {
                state.merge(*next);
            }

            fn finish(&self, $state: Self::State) -> Self::Output {
                let $reducer = self;
                Real::from_double($finish)
            }
        }
    };
}

of_pairs!(Covariance, 1, |reducer, state| {
    state.central() / freedom(state.x.count, reducer.correction) * X::UNIT * Y::UNIT
});

of_pairs!(Correlation, 2, |_, state| {
    // Squares that have overflowed or underflowed would give a plausible, wrong number.
    let (xs, ys, count) = (state.x.squares(), state.y.squares(), state.x.count);
    if (xs / count).is_normal() && (ys / count).is_normal() {
        (state.central() / xs.sqrt() / ys.sqrt()).clamp(-1.0, 1.0)
    } else {
        f64::NAN
    }
});
