//! The numbers that statistics are taken of. All of them compute in `f64`.

use half::{bf16, f16};
use reduce_derive::device;

use super::{Position, Real, Squares, Widen};
use crate::Reducible;

#[device]
pub trait Measure: Reducible {
    /// What a statistic is returned as.
    type Float: Real;

    /// What has room for a sum of its squares.
    type Squares: Squares;

    /// What holds all its digits.
    type Position: Position;

    /// What one step of a position stands for. A leaf's squared distances can come to 16 times
    /// those about its mean, and twice that during a move, for which this leaves an `f64` room.
    const UNIT: f64 = 1.0;

    /// The nearest `f64`.
    fn double(self) -> f64;

    fn position(self) -> Self::Position;
}

#[device]
impl<T: Real> Measure for T {
    type Float = T;
    type Squares = <T as Real>::Squares;
    type Position = f64;
    const UNIT: f64 = if size_of::<T>() == size_of::<f64>() { 8.0 } else { 1.0 };

    fn double(self) -> f64 {
        self.to_double()
    }

    fn position(self) -> f64 {
        self.to_double() * const { 1.0 / Self::UNIT }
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
