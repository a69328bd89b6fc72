//! The floats that results are given in.

use std::fmt::Debug;

use reduce_derive::device;

use super::Ordered;
use super::average::{Pool, TwoScales};
use super::position::{Position, ScaledPosition};
use super::squares::{BlueSums, Squares};
use crate::algebra::monoid::Merge;
use crate::math;
use crate::reducers::{Binned, Product, Sum};

/// `f32` or `f64`: the one bound that generic code needs to call the built-in reducers.
///
/// It brings `num_traits::Float` and `math::Float` with it, for device code and for any other.
///
/// ```
/// use reducible::{Error, Real, math, prelude::*};
///
/// fn softmax_scale<T: Real>(logits: &[T]) -> Result<T, Error> {
///     let peak = over(logits).max()?;
///     over(logits).map(device_fn!([peak] |x: T| math::exp(x - peak))).sum()
/// }
///
/// assert_eq!((softmax_scale(&[3.0_f32, 3.0])?, softmax_scale(&[0.5_f64])?), (2.0, 1.0));
/// # Ok::<(), Error>(())
/// ```
///
/// This trait is sealed.
// The two floats share one impl of each other trait here, so that rustc can infer the type of float literals from that
// of a result.
#[device]
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number that this reducer takes")]
pub trait Real:
    Merge<Sum>
    + Merge<Product>
    + Ordered
    + Promote<Beside<Self> = Self>
    + Binned
    + math::Float
    + math::Decay
    + num_traits::Float
    + Debug
{
    /// A type with room for a sum of this float's squares.
    #[doc(hidden)]
    type Squares: Squares;

    /// A type with room for a sum of these floats.
    #[doc(hidden)]
    type Pool: Pool;

    /// A type with room for the powers of this float's distances.
    #[doc(hidden)]
    type Position: Position;

    #[doc(hidden)]
    fn to_position(self) -> Self::Position;

    #[doc(hidden)]
    fn to_double(self) -> f64;

    #[doc(hidden)]
    fn from_double(value: f64) -> Self;
}

/// Names the float for a result of two. It stands apart from [`Real`], so that generic code knows that of equal ones.
pub trait Promote {
    /// The wider of `Self` and `Other`.
    type Beside<Other: Real>: Real;
}

macro_rules! reals {
    ($($ty:ty: $beside:ty, $squares:ty, $pool:ty, $position:ty, |$x:ident| $positioned:expr;)+) => {$(
        impl Promote for $ty {
            type Beside<Other: Real> = $beside;
        }

        #[device]
        impl Real for $ty {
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
