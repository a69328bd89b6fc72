//! The numbers that statistics are taken of. All of them compute in `f64`.

use half::{bf16, f16};
use reduce_derive::device;

use super::{Position, Real, Squares, Widen};
use crate::Reducible;

#[device]
pub trait Measure: Reducible {
    /// The type that a statistic is returned as.
    type Float: Real;

    /// A type with room for a sum of this number's squares.
    type Squares: Squares;

    /// A type that holds all of this number's digits, and has room for the powers of its distances.
    type Position: Position;

    /// Whether this number is an `f64`, whose products may not fit an `f64`.
    const IS_DOUBLE: bool = false;

    /// Returns the nearest `f64`.
    fn double(self) -> f64;

    fn position(self) -> Self::Position;
}

#[device]
impl<T: Real> Measure for T {
    type Float = T;
    type Squares = <T as Real>::Squares;
    type Position = <T as Real>::Position;
    const IS_DOUBLE: bool = size_of::<T>() == size_of::<f64>();

    fn double(self) -> f64 {
        self.to_double()
    }

    fn position(self) -> <T as Real>::Position {
        self.to_position()
    }
}

macro_rules! measures {
    ($($ty:ty),+: $float:ty, |$x:ident| $position:expr) => {$(
        #[device]
        impl Measure for $ty {
            type Float = $float;
            type Squares = f64;
            type Position = f64;

            fn double(self) -> f64 {
                self.position()
            }

            fn position(self) -> f64 {
                let $x = self;
                $position
            }
        }
    )+};
    ($($ty:ty),+) => {$(
        #[device]
        impl Measure for $ty {
            type Float = f64;
            type Squares = f64;
            type Position = Self;

            fn double(self) -> f64 {
                self as f64
            }

            fn position(self) -> Self {
                self
            }
        }
    )+};
}

measures!(f16, bf16: f32, |x| x.to_wide() as f64);
measures!(bool: f64, |x| x as u8 as f64);
measures!(u8, u16, u32, i8, i16, i32: f64, |x| x as f64);
measures!(u64, usize, i64, isize);
