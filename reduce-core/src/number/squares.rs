//! Sums of squares that neither overflow nor underflow, for the sake of their roots.

use reduce_derive::{Reducible, device};

use super::two_to;
use crate::algebra::monoid::Merge;
use crate::reducers::Sum;

#[device]
pub trait Squares: Merge<Sum> {
    fn add_square(&mut self, x: f64);

    fn root(self) -> f64;
}

/// An `f64` holds the sum of squares of any narrower numbers.
#[device]
impl Squares for f64 {
    fn add_square(&mut self, x: f64) {
        *self += x * x;
    }

    fn root(self) -> f64 {
        self.sqrt()
    }
}

/// The sum of squares of `f64`s, as Blue's three sums: of the small numbers scaled up, of the
/// middling ones, and of the large ones scaled down. It has room for 2^52 items.
#[derive(Clone, Copy, Reducible)]
pub struct BlueSums([f64; 3]);

const SMALL: f64 = two_to(-511);
const LARGE: f64 = two_to(486);
const UP: f64 = two_to(537);
const DOWN: f64 = two_to(-538);

#[device]
impl Merge<Sum> for BlueSums {
    const ANY_ORDER: bool = false;

    fn neutral() -> Self {
        BlueSums([0.0; 3])
    }

    fn absorb(&mut self, next: &Self) {
        <[f64; 3] as Merge<Sum>>::absorb(&mut self.0, &next.0);
    }
}

#[device]
impl Squares for BlueSums {
    fn add_square(&mut self, x: f64) {
        let (is_small, is_large) = (x.abs() < SMALL, x.abs() > LARGE);
        let scaled = x * if is_small {
            UP
        } else if is_large {
            DOWN
        } else {
            1.0
        };
        let only_if = |is_band| if is_band { scaled * scaled } else { 0.0 };
        self.absorb(&BlueSums([
            only_if(is_small),
            only_if(!is_small & !is_large),
            only_if(is_large),
        ]));
    }

    /// A NaN is added to the middle sum, which every case looks at.
    fn root(self) -> f64 {
        let [small, middle, large] = self.0;
        let (sum, scale) = if large > 0.0 {
            (large + middle * DOWN * DOWN, 1.0 / DOWN)
        } else if middle == 0.0 {
            (small, 1.0 / UP)
        } else {
            (middle + small / UP / UP, 1.0)
        };
        sum.sqrt() * scale
    }
}
