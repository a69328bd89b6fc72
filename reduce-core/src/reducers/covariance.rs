//! `Covariance` and `Correlation`.

use reduce_derive::{Reducible, device};

use super::power_sums::{PowerSums, corrected, freedom};
use crate::Reducer;
use crate::number::{Measure, Position, Promote, Real};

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
/// It is NaN if there is no item, one that is NaN or infinite, or a side that is constant.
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
        let (x_factor, next_x_factor) = self.x.share_unit(&mut next.x);
        let (y_factor, next_y_factor) = self.y.share_unit(&mut next.y);
        self.products = self.products * x_factor * y_factor;
        next.products = next.products * next_x_factor * next_y_factor;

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
            // The co-moment takes the steps of `PowerSums::central`, so two equal sides give its squares.
            let (count, x_sum, y_sum) = (self.x.count, self.x.sums[0], self.y.sums[0]);
            let (dx, dy) = (x_sum / count, y_sum / count);
            self.products - dx * y_sum - dy * (x_sum - dx * count)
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
            type Output = <X::Float as Promote>::Beside<Y::Float>;

            fn identity(&self) -> Self::State {
                Paired::NONE
            }

            fn push(&self, state: &mut Self::State, (x, y): (X, Y), _index: usize) {
                let ((x_factor, dx), (y_factor, dy)) =
                    (state.x.push(x.position()), state.y.push(y.position()));
                state.products = state.products * x_factor * y_factor + dx * dy;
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
    // One unit may be huge and the other tiny. With their mean, no step goes past the result.
    let unit = state.x.unit().sqrt() * state.y.unit().sqrt();
    state.central() / freedom(state.x.count, reducer.correction) * unit * unit
});

of_pairs!(Correlation, 2, |_, state| {
    let squares = state.x.squares() * state.y.squares();
    if squares > 0.0 { (state.central() / squares.sqrt()).clamp(-1.0, 1.0) } else { f64::NAN }
});
