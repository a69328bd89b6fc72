//! The floats that results are given in.

use reduce_derive::device;

use super::Ordered;
use super::average::{Pool, TwoScales};
use super::position::{Position, ScaledPosition};
use super::squares::{BlueSums, Squares};
use crate::algebra::monoid::Merge;
use crate::math;
use crate::reducers::{Product, Sum};

/// A float that results are given in, which is `f32` or `f64`. The two share one impl of each other
/// trait here, so that rustc can infer the type of float literals from that of a result.
#[device]
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number that this reducer takes")]
pub trait Real:
    Merge<Sum> + Merge<Product> + Ordered + math::Float + math::Decay + num_traits::Float
{
    /// The wider of `Self` and `Other`.
    type Beside<Other: Real>: Real;

    /// A type with room for a sum of this float's squares.
    type Squares: Squares;

    /// A type with room for a sum of these floats.
    type Pool: Pool;

    /// A type with room for the powers of this float's distances.
    type Position: Position;

    fn to_position(self) -> Self::Position;

    fn to_double(self) -> f64;

    fn from_double(value: f64) -> Self;
}

macro_rules! reals {
    ($($ty:ty: $beside:ty, $squares:ty, $pool:ty, $position:ty, |$x:ident| $positioned:expr;)+) => {$(
        #[device]
        impl Real for $ty {
            type Beside<Other: Real> = $beside;
            type Squares = $squares;
            type Pool = $pool;
            type Position = $position;

            fn to_position(self) -> $position {
                let $x = self;
                $positioned
            }

            fn to_double(self) -> f64 {
                self as f64
            }

            fn from_double(value: f64) -> Self {
                value as Self
            }
        }
    )+};
}

reals! {
    f32: Other, f64, f64, f64, |x| x.into();
    f64: f64, BlueSums, TwoScales, ScaledPosition, |x| ScaledPosition::of(x);
}
